"""The keyword arguments that every way of running takes."""

import os
import re
from collections.abc import Callable, Mapping, Sequence
from typing import Any, TypedDict

from graphynx.dask_limits import limits_of_this_task
from graphynx.errors import PipelineError
from graphynx.report import Progress

PathLike = str | os.PathLike[str]


class RunOptions(TypedDict, total=False):
    """These match the options of `graphynx run`."""

    params: Mapping[str, Any]
    """A value for each `${name}`. A param that is the path of a read, or the name of an `input`, may be a table."""
    device: str
    """"auto", "cpu", "cuda:0" and so on."""
    strict: bool
    threads: int
    memory_limit: int | str
    """In bytes, or as in "2GB"."""
    batch_bytes: int | str
    optimize: bool
    sync: bool
    """By default, a run that succeeds has synced its files to the disk. `sync=False` skips that."""
    trace: PathLike
    progress: Callable[[Progress], object]
    """Called as batches finish. An exception that it raises ends the run."""


def _bytes_in(size: str) -> int:
    found = re.fullmatch(r"\s*(\d+(?:\.\d+)?)\s*(?:([kmgt])(i?))?b?\s*", size.lower())
    if not found:
        raise PipelineError(f"{size!r} is not a size", 'write it as in "500MB" or "2GiB"')
    return int(float(found[1]) * (1024 if found[3] else 1000) ** " kmgt".index(found[2] or " "))


def native_options(options: RunOptions, reserved_files: Sequence[tuple[str, str]] = ()) -> dict[str, Any]:
    """The options in the engine's form, without the params. No output may replace a reserved file."""
    given: dict[str, Any] = {key: value for key, value in options.items() if value is not None and key != "params"}
    for key, value in given.items():
        if key not in RunOptions.__annotations__:
            raise TypeError(f"there is no option {key!r}; the options are {', '.join(RunOptions.__annotations__)}")
        if key in ("memory_limit", "batch_bytes") and isinstance(value, str):
            given[key] = _bytes_in(value)
        elif key in ("memory_limit", "batch_bytes", "threads"):
            given[key] = whole_number(key, value)
        elif key in ("strict", "optimize", "sync"):
            given[key] = bool(value)
        elif key == "device":
            given[key] = str(value)
    if progress := options.get("progress"):
        given["progress"] = lambda *counts: progress(Progress(*counts))
    return limits_of_this_task() | given | {"reserved_files": reserved_files}


def whole_number(name: str, value: Any) -> int:
    if isinstance(value, bool) or not hasattr(value, "__index__") or not 0 <= value < 2**63:
        raise PipelineError(f"`{name}` must be a whole number, not {value!r}")
    return int(value)
