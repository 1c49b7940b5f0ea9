"""The clean flights table, with a total of every column so that each cell has to be converted."""

from datetime import datetime
from pathlib import Path

from jobs.flights import published_rows
from jobs.workload import RESULT, Workload, mapping, read_rows, require, write_input, write_pipeline

NULL = "NA"
TYPES = {
    **dict.fromkeys(["year", "month", "day", "dep_time", "sched_dep_time", "dep_delay"], "i32"),
    **dict.fromkeys(["arr_time", "sched_arr_time", "arr_delay"], "i32"),
    **{"carrier": "text", "flight": "i32", "tailnum": "text", "origin": "text", "dest": "text"},
    **dict.fromkeys(["air_time", "distance", "hour", "minute"], "i32"),
    "time_hour": "timestamp",
}
# These are SQL that DuckDB takes as well.
TOTAL_OF = {"i32": "sum({})", "text": "sum(length({}))", "timestamp": "epoch(max({}))"}
TOTALS = {f"{name}_total": TOTAL_OF[kind].format(name) for name, kind in TYPES.items()}


def reference_total(kind: str, cells: list[bytes], copies: int) -> float:
    values = list(filter(NULL.encode().__ne__, cells))
    if kind == "timestamp":
        return datetime.fromisoformat(max(values).decode()).timestamp()
    return copies * sum(map(len, values) if kind == "text" else map(int, values))


def make(folder: Path, megabytes: float) -> Workload:
    columns, rows = published_rows(megabytes)
    copies = write_input(folder, columns, b"\n".join(rows) + b"\n", megabytes)
    write_pipeline(folder, TYPES, [f"aggregate: {{values: {mapping(TOTALS)}}}"], nulls=NULL)

    cells = b",".join(rows).split(b",")
    want = {
        f"{name}_total": reference_total(TYPES[name], cells[i :: len(columns)], copies)
        for i, name in enumerate(columns)
    }

    def check(out: Path) -> None:
        (row,) = read_rows(out / RESULT)
        got = {name: float(total) for name, total in row.items()}
        require(got == want, f"want {want}, got {got}")

    return Workload(folder, check)
