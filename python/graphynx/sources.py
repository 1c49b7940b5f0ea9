"""The functions that start a flow."""

from collections.abc import Iterable, Mapping, Sequence
from typing import Any

from graphynx.errors import PipelineError
from graphynx.flow import Flow
from graphynx.links import Link
from graphynx.options import PathLike
from graphynx.recipe import plain, source_of
from graphynx.steps import ColumnPolicy, given, step_of, types_of


def _check_header(header: Any) -> None:
    """In pandas, `header=0` and `header=None` have the opposite meanings, so either would silently lose or add a
    row."""
    if header is None or plain(header) == "0":
        raise PipelineError(
            f"`header={header}` is ambiguous",
            "give `header=True` if the first line has the names, or `header=False` if no line has",
        )


def read(
    source: PathLike | Sequence[PathLike] | Any,
    *,
    types: Mapping[str, Any] | None = None,
    rejects: PathLike | None = None,
    **options: Any,
) -> Flow:
    """Reads CSV, JSON, Parquet, Arrow or NumPy files: a path, a pattern, a folder or a list. The source may also be a
    table in memory.

    A cell that is not of its declared type makes a bad row, which stops the run unless there is a `rejects` file. The
    options are those of a `read` step, such as `delimiter`, `encoding`, `skip` and `nulls`.
    """
    if "header" in options:
        _check_header(options["header"])
    path, tables = source_of(source)
    rest = given(types=types_of(types), rejects=rejects, **options)
    link = Link(None, step_of("read", {"path": path, **rest} if rest else path), params=tables)
    for table in tables.values():
        link.is_light = table.is_small and "rejects" not in rest and "schema" not in rest
    return Flow(link)


def scan_csv(source: PathLike | Sequence[PathLike], *, separator: str | None = None, **options: Any) -> Flow:
    """`read`, whatever the extension."""
    return read(source, **{"format": "csv", "delimiter": separator, **options})


def scan_parquet(source: PathLike | Sequence[PathLike], **options: Any) -> Flow:
    """`read`, whatever the extension."""
    return read(source, format="parquet", **options)


def scan_ndjson(source: PathLike | Sequence[PathLike], **options: Any) -> Flow:
    """`read`, whatever the extension."""
    return read(source, format="jsonl", **options)


def from_arrow(data: Any, **options: Any) -> Flow:
    """Reads a table of pandas, Polars, PyArrow, DuckDB or any other library with Arrow's PyCapsule interface, in place.
    A stream with no length, such as a `RecordBatchReader`, is read as the flow runs, and only once."""
    return read(data, **options)


def from_dict(columns: Mapping[str, Any], **options: Any) -> Flow:
    """Reads NumPy arrays, tensors or lists. An array of several dimensions is a tensor column, whose rows are
    flattened. The `shapes` of a `model` step give the dims back."""
    return read(columns, **options)


def from_numpy(matrix: Any, names: Sequence[str] | None = None, **options: Any) -> Flow:
    """Reads the columns of a matrix, as `x0`, `x1` and so on unless they are named."""
    return read(matrix, names=names, **options)


def input(schema: Mapping[str, Any] | None = None, *, name: str = "input", **options: Any) -> Flow:
    """Starts a flow whose rows are given later: as the param of that name, through `with_input`, or as the requests of
    a scorer. With no schema, this is a `read` of that param, and takes the options of `read`."""
    if schema is None:
        return read(f"${{{name}}}", **options)
    return Flow(Link(None, step_of("input", given(name=name, schema=types_of(schema), **options))))


def concat(flows: Iterable[Flow], *, columns: ColumnPolicy = "same") -> Flow:
    """The rows of each flow in turn. Columns are matched by name."""
    first, *others = flows
    return first.concat(*others, columns=columns) if others else first
