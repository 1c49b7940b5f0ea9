"""Rows from Arrow's PyCapsule interface, and their conversion to a table without a flow."""

from typing import Any

from graphynx import _native
from graphynx.dask_limits import limits_of_this_task
from graphynx.notes import Warner


def is_arrow(data: object) -> bool:
    return hasattr(data, "__arrow_c_stream__") or hasattr(data, "__arrow_c_array__")


def rows_of_arrow(name: str, data: Any) -> _native.Rows:
    if hasattr(data, "__arrow_c_stream__"):
        # A pandas frame may be changed in place, so a result must not share its memory.
        is_immutable = type(data).__module__.startswith(("pyarrow", "polars", "graphynx"))
        return _native.Rows.of_stream(name, data.__arrow_c_stream__(), hasattr(data, "__len__"), is_immutable)
    return _native.Rows.of_array(name, *data.__arrow_c_array__())


def collect_rows(rows: _native.Rows, limit: int | None = None, **options: Any) -> _native.Table:
    """What `read(...).collect()` would give on the CPU, for the modules that `Flow` itself imports."""
    steps = [{"read": "<rows>"}, *([] if limit is None else [{"limit": str(limit)}]), {"output": "rows"}]
    job = _native.Steps({"graphynx": "1", "flows": {"main": steps}}, {}, {"<rows>": rows}, {}, False)
    facts = job.run(limits_of_this_task() | options | {"device": "cpu"}, False)
    Warner().warn_of_run(facts)
    table: _native.Table = facts["tables"]["rows"]
    return table
