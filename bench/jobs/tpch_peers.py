"""The TPC-H queries with other tools."""

from datetime import date
from pathlib import Path

from jobs import peer_tools as tools
from jobs.tpch import query_over, types_of


def with_polars(query: str, path: Path, out: Path) -> None:
    import polars as pl

    def scan(table: str) -> pl.LazyFrame:
        frame: pl.LazyFrame = tools.polars_scan(path.with_name(f"{table}.csv"), types_of(table))
        return frame

    c = pl.col
    lines, revenue = scan("lineitem"), c.l_extendedprice * (1 - c.l_discount)
    year = date(1994, 1, 1), date(1994, 12, 31)
    if query == "q1":
        groups = lines.filter(c.l_shipdate <= date(1998, 9, 2)).group_by("l_returnflag", "l_linestatus")
        result = groups.agg(
            sum_qty=c.l_quantity.sum(),
            sum_base_price=c.l_extendedprice.sum(),
            sum_disc_price=revenue.sum(),
            sum_charge=(revenue * (1 + c.l_tax)).sum(),
            avg_qty=c.l_quantity.mean(),
            avg_price=c.l_extendedprice.mean(),
            avg_disc=c.l_discount.mean(),
            count_order=pl.len(),
        ).sort("l_returnflag", "l_linestatus")
    elif query == "q3":
        day, customers = date(1995, 3, 15), scan("customer").filter(c.c_mktsegment == "BUILDING")
        orders = scan("orders").filter(c.o_orderdate < day).join(customers, left_on="o_custkey", right_on="c_custkey")
        joined = lines.filter(c.l_shipdate > day).join(orders, left_on="l_orderkey", right_on="o_orderkey")
        totals = joined.group_by("l_orderkey", "o_orderdate", "o_shippriority").agg(revenue=revenue.sum())
        result = totals.sort("revenue", "o_orderdate", descending=[True, False]).head(10)
    elif query == "q6":
        kept = lines.filter(c.l_shipdate.is_between(*year), c.l_discount.is_between(0.05, 0.07), c.l_quantity < 24)
        result = kept.select(revenue=(c.l_extendedprice * c.l_discount).sum())
    else:
        is_late = (c.l_commitdate < c.l_receiptdate) & (c.l_shipdate < c.l_commitdate)
        kept = lines.filter(c.l_shipmode.is_in(["MAIL", "SHIP"]), is_late, c.l_receiptdate.is_between(*year))
        is_high = c.o_orderpriority.is_in(["1-URGENT", "2-HIGH"])
        groups = scan("orders").join(kept, left_on="o_orderkey", right_on="l_orderkey").group_by("l_shipmode")
        result = groups.agg(high_line_count=is_high.sum(), low_line_count=(~is_high).sum()).sort("l_shipmode")
    tools.polars_write(result, out)


def with_duckdb(query: str, path: Path, out: Path) -> None:
    tools.duckdb_write(query_over(query, path.parent), out)


PEERS = {"polars": with_polars, "duckdb": with_duckdb}
