"""From dirty files to model scores, in one graph.

`read` or `from_arrow` starts a lazy `Flow`. Its methods add steps, and `collect`, `run` or `batches` runs them.
"""

from typing import TYPE_CHECKING, NamedTuple

from graphynx import _native
from graphynx.batches import Batches
from graphynx.errors import Cancelled, DataError, DeviceError, Error, InternalError, IoError, PipelineError
from graphynx.expr import Expr, col, lit, sql
from graphynx.flow import Flow, GroupBy, one_hot, pad
from graphynx.functions import all, coalesce, exclude, fn, len, when
from graphynx.notes import NoteWarning
from graphynx.options import RunOptions
from graphynx.pipeline import Pipeline, load, run
from graphynx.report import Progress, Report, StepReport
from graphynx.scorer import Scorer, Scores
from graphynx.sources import concat, from_arrow, from_dict, from_numpy, input, read, scan_csv, scan_ndjson, scan_parquet
from graphynx.table import Column, Table
from graphynx.verification import Verification

__version__ = _native.version()

__all__ = [
    "Batches", "Cancelled", "Column", "DataError", "Device", "DeviceError", "Error", "Expr", "Flow", "GroupBy",
    "InternalError", "IoError", "NoteWarning", "Pipeline", "PipelineError", "Progress", "Report", "RunOptions",
    "Scorer", "Scores", "StepReport", "Table", "Verification", "all", "coalesce", "col", "concat", "devices", "exclude",
    "fn", "from_arrow", "from_dict", "from_numpy", "input", "len", "lit", "load", "one_hot", "pad", "read", "run",
    "scan_csv", "scan_ndjson", "scan_parquet", "sql", "when",
]  # fmt: skip


class Device(NamedTuple):
    """`name` is what `device=` takes. The description is of the hardware, or says why it is not usable."""

    name: str
    usable: bool
    is_gpu: bool
    description: str


def devices() -> list[Device]:
    """Every device of every back end. This loads the drivers."""
    return [Device(*facts) for facts in _native.devices()]


if not TYPE_CHECKING:

    def __getattr__(name: str) -> object:
        """These two need their libraries, and so are imported at their first use."""
        if name not in ("dask", "sklearn"):
            raise AttributeError(f"module 'graphynx' has no attribute {name!r}")
        from importlib import import_module

        return import_module(f"graphynx.{name}")
