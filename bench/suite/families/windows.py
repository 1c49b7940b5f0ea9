"""Window functions and as-of joins, by 100 shops and by up to a million customers.

Polars is spared the ordering where the table is in time order already, as its users would do.
"""

from collections.abc import Iterator
from typing import Any

import polars as pl
from polars import col as c

from suite.job import Job

KEYS = {"few": "shop", "many": "customer"}
LAG, ROLLING_MEAN = c.amount.shift(1), c.amount.rolling_mean(10, min_samples=1)
TEN_ROWS = "order by moment rows 9 preceding"


def window(
    name: str, key: str, frame: dict[str, Any], over: str, table: str = "events", **values: tuple[str, pl.Expr]
) -> Job:
    """`frame` holds the options of our step, and `over` says the same in SQL."""
    order_by = None if table == "events" else "moment"
    calls = ", ".join(f"{sql} over w as {column}" for column, (sql, _) in values.items())
    return Job(
        name,
        (table,),
        lambda rows: rows.window({column: sql for column, (sql, _) in values.items()}, by=key, **frame),
        lambda rows: rows.with_columns(
            **{column: value.over(key, order_by=order_by) for column, (_, value) in values.items()}
        ),
        f"select *, {calls} from {{{table}}} window w as (partition by {key} {over})",
    )


def windows(size: str, key: str) -> Iterator[Job]:
    in_time, ten_rows = {"order": "moment"}, {"order": "moment", "rows": 10}
    lag, mean = ("lag(amount)", LAG), ("avg(amount)", ROLLING_MEAN)
    days = 1 if size == "few" else 30
    yield window(f"window_lag_{size}", key, in_time, "order by moment", a=lag)
    yield window(f"window_rolling_rows_{size}", key, ten_rows, TEN_ROWS, a=mean)
    yield window(
        f"window_rolling_time_{size}",
        key,
        in_time | {"span": f"{days} days"},
        f"order by moment range interval {days} days preceding",
        a=("avg(amount)", c.amount.rolling_mean_by("moment", f"{days}d", closed="both")),
    )
    yield window(
        f"window_running_sum_{size}",
        key,
        in_time,
        "order by moment rows unbounded preceding",
        a=("sum(amount)", c.amount.cum_sum()),
    )
    yield window(f"window_rank_{size}", key, {"order": "amount"}, "order by amount", a=("rank()", c.amount.rank("min")))
    yield window(f"window_whole_group_{size}", key, {}, "", a=("avg(amount)", c.amount.mean()))
    yield window(f"window_unordered_{size}", key, ten_rows, TEN_ROWS, "shuffled_events", a=lag, b=mean)


def as_of(size: str, key: str) -> Job:
    columns = key, "moment", "price"
    return Job(
        f"asof_join_{size}",
        ("events", "quotes"),
        lambda events, quotes: events.join_asof(quotes.select(columns), on="moment", by=key),
        lambda events, quotes: events.join_asof(quotes.select(columns), on="moment", by=key, check_sortedness=False),
        f"select events.*, price from {{events}} asof left join {{quotes}} using ({key}, moment)",
    )


JOBS = [
    *(job for size, key in KEYS.items() for job in windows(size, key)),
    *(as_of(size, key) for size, key in KEYS.items()),
]
