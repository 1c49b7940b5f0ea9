"""The group-bys with other tools, which need not keep the groups in order."""

from pathlib import Path

from jobs import peer_tools as tools
from jobs.groups import TOTALS, TYPES


def with_polars(_size: str, path: Path, out: Path) -> None:
    import polars as pl

    groups = tools.polars_scan(path, TYPES).group_by("id")
    tools.polars_write(groups.agg(n=pl.len(), all_items=pl.col("items").sum(), mean_price=pl.col("price").mean()), out)


def with_duckdb(_size: str, path: Path, out: Path) -> None:
    tools.duckdb_write(f"select id, {tools.select_list(TOTALS)} from {tools.duckdb_scan(path, TYPES)} group by id", out)


PEERS = {"polars": with_polars, "duckdb": with_duckdb}
