"""Converts any kind of Python table to rows that a read step can take."""

import copy
import itertools
import operator
import os
import sys
from collections.abc import Mapping
from typing import Any

from graphynx import _native
from graphynx.arrays import array_of
from graphynx.arrow_rows import collect_rows, is_arrow, rows_of_arrow
from graphynx.errors import DataError, Error
from graphynx.table import Table

UNNAMED_TABLE = "table "
_MOST_ROWS_OF_A_SMALL_TABLE = 1 << 20
_numbers = itertools.count(1)


def param_for_a_table() -> str:
    """Unique also among flows that come from other processes."""
    return f"{UNNAMED_TABLE}{os.getpid():x}-{next(_numbers)}"


def is_table(value: object) -> bool:
    is_array = getattr(value, "ndim", 0) > 0
    return isinstance(value, Held | Mapping | list) or is_array or is_arrow(value)


def _of_columns(name: str, columns: Mapping[Any, Any]) -> _native.Rows:
    arrays = [array_of(str(key), values) for key, values in columns.items()]
    lengths = {str(key): _native.length_of(array) for key, (_, array) in zip(columns, arrays, strict=True)}
    if len(set(lengths.values())) > 1:
        raise DataError(f"the columns of {name} differ in length: {lengths}")
    return _native.Rows.of_array(name, *_native.make_array("+s", "", max(lengths.values(), default=0), [None], arrays))


def _with_index_as_columns(frame: Any) -> Any:
    """Leaves out index levels that are columns already, and unnamed integers, which are only old row numbers."""
    index = frame.index
    is_wanted = [
        name not in frame.columns
        if name is not None
        else index.nlevels > 1 or (index.dtype.kind not in "iu" and len(frame) > 0)
        for name in index.names
    ]
    levels = [level for level, wanted in enumerate(is_wanted) if wanted]
    return (frame.reset_index(level=levels) if levels else frame).reset_index(drop=True)


def rows_of(name: str, data: Any) -> _native.Rows:
    if type(data).__module__.startswith("pandas") and data.ndim == 2:
        data = _with_index_as_columns(data)
        if not _has_pyarrow():
            data = dict(data.items())
    if is_arrow(data):
        return rows_of_arrow(name, data)
    if isinstance(data, Mapping):
        return _of_columns(name, data)
    if isinstance(data, list) and all(isinstance(row, Mapping) for row in data):
        keys = dict.fromkeys(key for row in data for key in row)
        return _of_columns(name, {key: [row.get(key) for row in data] for key in keys})
    if getattr(data, "ndim", 0) == 2:
        data = data.A if type(data).__name__ == "matrix" else data
        return _of_columns(name, {f"x{place}": data[:, place] for place in range(data.shape[1])})
    raise TypeError(
        f"a {type(data).__name__} is not a table: give a data frame, a dict of columns, a list of dicts or a matrix"
    )


def _has_pyarrow() -> bool:
    from importlib.util import find_spec

    return sys.modules.get("pyarrow") is not None or find_spec("pyarrow") is not None


class Held:
    """A caller's table, imported once. A stream could not be imported again, and a data frame would be converted
    again."""

    def __init__(self, name: str, data: Any) -> None:
        data = Table(data) if isinstance(data, _native.Table) else data
        self.name, self.rows = name, rows_of(name, data)
        self.is_stream = hasattr(data, "__arrow_c_stream__") and not hasattr(data, "__len__")
        rows = operator.length_hint(next(iter(data.values()), ()) if isinstance(data, dict) else data, sys.maxsize)
        self.is_small = rows <= _MOST_ROWS_OF_A_SMALL_TABLE and not self.is_stream
        is_frame = type(data).__module__.startswith(("pandas", "polars"))
        self.data = copy.copy(data) if is_frame or isinstance(data, (dict, list)) else data

    def __reduce__(self) -> tuple[Any, ...]:
        """Pickles the rows as they were imported, though the caller may have changed its table since."""
        if self.is_stream:
            raise TypeError(f"{self.name} is a stream, and so cannot be pickled or sent")
        try:
            return Held, (self.name, collect_rows(self.rows))
        except Error:
            # The table has a column or a value that only `types`, `select` or `rejects` can deal with.
            return Held, (self.name, self.data)
