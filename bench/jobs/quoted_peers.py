"""The quoted text with other tools."""

from pathlib import Path

from jobs import peer_tools as tools
from jobs.quoted import CONDITION, MIN_LENGTH, NEEDLE, TOTALS, TYPES
from jobs.workload import RESULT


def with_polars(path: Path, out: Path) -> None:
    import polars as pl

    body = pl.col("body").str
    found = tools.polars_scan(path, TYPES).filter(body.contains(NEEDLE, literal=True))
    kept = found.select("topic", all_stars="stars", characters=body.len_chars().cast(pl.Int64))
    groups = kept.filter(pl.col("characters") >= MIN_LENGTH).group_by("topic")
    tools.polars_write(groups.agg(pl.len().alias("n"), pl.col("all_stars", "characters").sum()), out)


def with_duckdb(path: Path, out: Path) -> None:
    rows = f"{tools.duckdb_scan(path, TYPES)} where {CONDITION}"
    tools.duckdb_write(f"select topic, {tools.select_list(TOTALS)} from {rows} group by topic", out)


def with_pyarrow(path: Path, out: Path) -> None:
    import pyarrow as pa
    from pyarrow import compute, csv

    def keep(batch: pa.RecordBatch) -> pa.RecordBatch:
        # The regular expression engine is the faster of PyArrow's two searches.
        found = batch.filter(compute.match_substring_regex(batch["body"], NEEDLE))
        lengths = compute.utf8_length(found["body"])
        rows = found.select(["topic", "stars"]).append_column("length", lengths)
        return rows.filter(compute.greater_equal(lengths, MIN_LENGTH))

    kept = pa.Table.from_batches(tools.in_parallel(keep, tools.arrow_read(path, TYPES, multiline=True).to_batches()))
    groups = kept.group_by("topic").aggregate([([], "count_all"), ("stars", "sum"), ("length", "sum")])
    csv.write_csv(groups.rename_columns(["topic", *TOTALS]), out / RESULT)


PEERS: dict[str, tools.Peer] = {"polars": with_polars, "duckdb": with_duckdb, "pyarrow": with_pyarrow}
