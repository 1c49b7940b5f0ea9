"""The group-bys of db-benchmark, and distinct rows, distinct counts and quantiles over the same table."""

import polars as pl
from jobs.peer_tools import select_list
from polars import col as c

from suite.job import Job


def group_by(name: str, keys: list[str], **values: tuple[str, pl.Expr]) -> Job:
    """Each value is given in SQL, which graphynx and DuckDB share, and for Polars."""
    sql = {name: value[0] for name, value in values.items()}
    expressions = {name: value[1] for name, value in values.items()}
    return Job(
        name,
        ("groups",),
        lambda rows: rows.aggregate(sql, by=keys),
        lambda rows: rows.group_by(keys).agg(**expressions) if keys else rows.select(**expressions),
        f"select {', '.join([*keys, select_list(sql)])} from {{groups}} group by all",
    )


def distinct(name: str, keys: list[str]) -> Job:
    return Job(
        name,
        ("groups",),
        lambda rows: rows.select(keys).unique(),
        lambda rows: rows.select(keys).unique(),
        f"select distinct {', '.join(keys)} from {{groups}}",
    )


def total(column: str) -> tuple[str, pl.Expr]:
    return f"sum({column})", c(column).sum()


def mean(column: str) -> tuple[str, pl.Expr]:
    return f"avg({column})", c(column).mean()


def quantile(share: float) -> tuple[str, pl.Expr]:
    return f"quantile_cont(v3, {share})", c.v3.quantile(share, "linear")


def count_distinct(column: str) -> tuple[str, pl.Expr]:
    return f"count(distinct {column})", c(column).n_unique()


JOBS = [
    group_by("group_100_by_text", ["id1"], a=total("v1")),
    group_by("group_two_texts", ["id1", "id2"], a=total("v1")),
    group_by("group_many_by_text", ["id3"], a=total("v1"), b=mean("v3")),
    group_by("group_means_by_integer", ["id4"], a=mean("v1"), b=mean("v2"), c=mean("v3")),
    group_by("group_many_by_integer", ["id6"], a=total("v1"), b=total("v2"), c=total("v3")),
    group_by("group_median_stddev", ["id4", "id5"], a=("median(v3)", c.v3.median()), b=("stddev(v3)", c.v3.std())),
    group_by("group_max_minus_min", ["id3"], a=("max(v1) - min(v2)", c.v1.max() - c.v2.min())),
    Job(
        "group_top_two",
        ("groups",),
        lambda rows: (
            rows.select("id6", "v3")
            .window({"place": "row_number()"}, by="id6", order="v3 desc")
            .filter("place <= 2")
            .drop("place")
        ),
        lambda rows: rows.group_by("id6").agg(c.v3.top_k(2)).explode("v3"),
        "select id6, unnest(max(v3, 2)) as v3 from {groups} group by id6",
    ),
    group_by("group_every_row", [f"id{n}" for n in range(1, 7)], a=total("v3"), b=("count(*)", pl.len())),
    distinct("distinct_few", ["id1", "id4"]),
    distinct("distinct_many", ["id3", "id4"]),
    group_by("count_distinct_whole", [], a=count_distinct("id3")),
    group_by("count_distinct_by_key", ["id4"], a=count_distinct("id6")),
    group_by("quantiles_whole", [], a=quantile(0.5), b=quantile(0.99)),
    group_by("quantiles_by_key", ["id4"], a=quantile(0.1), b=quantile(0.9)),
]
