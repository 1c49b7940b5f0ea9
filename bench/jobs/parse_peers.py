"""Every column of flights, read by other tools."""

from pathlib import Path

from jobs import peer_tools as tools
from jobs.parse import NULL, TOTALS, TYPES


def with_polars(path: Path, out: Path) -> None:
    import polars as pl

    total_of = {
        "i32": lambda column: column.cast(pl.Int64).sum(),
        "text": lambda column: column.str.len_bytes().cast(pl.Int64).sum(),
        "timestamp": lambda column: column.max().dt.epoch("s"),
    }
    totals = [total_of[kind](pl.col(name)).name.suffix("_total") for name, kind in TYPES.items()]
    tools.polars_write(tools.polars_scan(path, TYPES, NULL).select(totals), out)


def with_duckdb(path: Path, out: Path) -> None:
    tools.duckdb_write(f"select {tools.select_list(TOTALS)} from {tools.duckdb_scan(path, TYPES, NULL)}", out)


def with_pyarrow(path: Path, out: Path) -> None:
    from pyarrow import compute

    total_of = {
        "i32": lambda column: compute.sum(column).as_py(),
        "text": lambda column: compute.sum(compute.binary_length(column)).as_py(),
        "timestamp": lambda column: compute.max(column).as_py().timestamp(),
    }
    table = tools.arrow_read(path, TYPES, NULL)
    totals = tools.in_parallel(lambda name: total_of[TYPES[name]](table[name]), TYPES)
    tools.write_row(dict(zip(TOTALS, totals, strict=True)), out)


PEERS: dict[str, tools.Peer] = {"polars": with_polars, "duckdb": with_duckdb, "pyarrow": with_pyarrow}
