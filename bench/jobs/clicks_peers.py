"""The click log with other tools, each using its own hash."""

from pathlib import Path

from jobs import peer_tools as tools
from jobs.clicks import BUCKETS, CATEGORIES, COUNTS, FEATURES, FILL, KEY, TOTALS, TYPES


def with_polars(path: Path, out: Path) -> None:
    import polars as pl

    weight = pl.sum_horizontal(pl.col(COUNTS).fill_null(0).clip(0).log1p())
    bucket = pl.sum_horizontal(pl.col(CATEGORIES).fill_null(FILL).hash() % BUCKETS) % BUCKETS
    rows = tools.polars_scan(path, TYPES).select(KEY, clicks="label", weights=weight, buckets=bucket)
    tools.polars_write(rows.group_by(KEY).agg(pl.len().alias("n"), pl.col("clicks", "weights", "buckets").sum()), out)


def with_duckdb(path: Path, out: Path) -> None:
    rows = f"select {KEY}, label, {tools.select_list(FEATURES)} from {tools.duckdb_scan(path, TYPES)}"
    tools.duckdb_write(f"select {KEY}, {tools.select_list(TOTALS)} from ({rows}) group by {KEY}", out)


PEERS: dict[str, tools.Peer] = {"polars": with_polars, "duckdb": with_duckdb}
