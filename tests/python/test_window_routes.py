"""Windows and as-of joins agree with DuckDB, and give the same bits by every route that their rows can take."""

import math
from fractions import Fraction

import duckdb
import graphynx as gx
import numpy as np
import pyarrow as pa
import pytest

ROWS = 20_000
# What the engine hashes in place of a null key.
NULL_WORD = 0x5BD1E9955BD1E995
pytestmark = pytest.mark.filterwarnings("ignore::graphynx.NoteWarning")
ROUTES = [
    {"threads": 1},
    {"threads": 5, "batch_bytes": 30_000},
    {"threads": 3, "batch_bytes": 200_000, "memory_limit": 300_000},
]


def events(rows=ROWS, seed=0):
    rng = np.random.default_rng(seed)

    def nullable(values, share=0.1):
        return pa.array(values, mask=rng.random(rows) < share)

    zipf = np.minimum(rng.zipf(1.6, rows), 3000)
    names = np.array(["", "a", "a long name, first", "a long name, other", "é"])
    floats = rng.integers(-500, 500, rows) / 4
    floats[rng.random(rows) < 0.01] = np.nan
    return pa.table(
        {
            "id": np.arange(rows),
            "few": nullable(rng.integers(0, 2, rows), 0.25),
            "many": rng.integers(0, rows // 5, rows),
            "zipf": nullable(np.where(zipf == 2, NULL_WORD, zipf)),
            "name": nullable(names[rng.integers(0, 5, rows)]),
            "coded": pa.array(np.char.add("customer number ", zipf.astype(str))).dictionary_encode(),
            "clock": np.sort(rng.integers(0, rows // 3, rows)),
            "t": nullable(rng.integers(-3000, 3000, rows), 0.02),
            "f": nullable(floats, 0.02),
            "n": nullable(rng.integers(-1000, 1000, rows)),
            "x": nullable(rng.normal(5, 100, rows)),
            "s": nullable(np.char.add("w", rng.integers(0, 9999, rows).astype(str)), 0.6),
        }
    )


EVENTS = events()


def bits(column):
    column = column.combine_chunks()
    return column.view(pa.int64()) if column.type == pa.float64() else column.cast(plain(column.type))


def plain(kind):
    return pa.large_string() if pa.types.is_dictionary(kind) or "string" in str(kind) else kind


def by_every_route(flow):
    first, *others = (flow.collect(device="cpu", **route).to_arrow() for route in ROUTES)
    for other in others:
        for name in first.column_names:
            assert bits(other[name]).equals(bits(first[name])), name
    return first


def assert_agree(ours, theirs, name):
    if ours.type != pa.float64():
        assert bits(ours).equals(bits(theirs.cast(plain(ours.type)))), name
        return
    assert ours.is_null().equals(theirs.is_null()), name
    np.testing.assert_allclose(ours.to_numpy(), theirs.cast(pa.float64()).to_numpy(), 1e-9, 1e-9, err_msg=name)


def check_window(table, key, calls):
    """Each call is a function, an order and a frame. DuckDB is told to break ties by the order of the input."""
    partition = f"partition by {key}" if key else ""
    ours, theirs = {}, []
    for at, (function, order, frame) in enumerate(calls):
        by_rows = frame.startswith("rows") or function.startswith(("lag", "lead", "row_number"))
        ours[f"v{at}"] = f"{function} over ({partition} order by {order} {frame})"
        theirs.append(f"{function} over ({partition} order by {order}{', id' * by_rows} {frame}) as v{at}")
    result = by_every_route(gx.read(table).derive(**ours).select("id", *ours))
    expected = duckdb.from_arrow(table).query("t", f"select {', '.join(theirs)} from t order by id").to_arrow_table()
    assert result["id"].equals(table["id"])
    for name, call in ours.items():
        assert_agree(result[name], expected[name], call)


KEYS = ["", "few", "many", "zipf", "name, few", "coded"]
ROW_FRAMES = [
    "rows 9 preceding",
    "rows unbounded preceding",
    "rows between current row and unbounded following",
    "rows between 9000 preceding and 3 following",
    "rows between 2 following and 5000 following",
    "rows between 2 preceding and 7 preceding",
    "rows between 3 preceding and 3 following exclude current row",
    "rows between unbounded preceding and unbounded following exclude current row",
]
FOLDS = ["sum(x)", "avg(n)", "sum(n)", "count(n)", "count(*)", "min(x)", "max(f)", "min(s)", "stddev(x)"]
PICKS = ["first_value(s)", "last_value(n)", "first_value(s ignore nulls)", "last_value(n ignore nulls)"]


@pytest.mark.parametrize("key", KEYS)
@pytest.mark.parametrize("order", ["clock", "t desc nulls first, s"])
def test_frames_of_rows(key, order):
    calls = [(function, order, frame) for frame in ROW_FRAMES for function in FOLDS + PICKS]
    # DuckDB counts a negative number of rows in a frame that ends before it starts.
    calls.remove(("count(*)", order, "rows between 2 preceding and 7 preceding"))
    shifts = ["lag(x)", "lead(n)", "lag(n, 3)", "lead(x, 5000)", "lag(s, 2)", "lag(x, 0)", "lead(n, 99999, 7)"]
    rankings = ["row_number()", "rank()", "dense_rank()"]
    # A sample of the calls, which differs with the key.
    check_window(EVENTS, key, calls[KEYS.index(key) % 3 :: 3] + [(each, order, "") for each in shifts + rankings])


@pytest.mark.parametrize("key", KEYS[:4])
@pytest.mark.parametrize("order", ["clock", "t nulls first", "t desc", "f", "f desc nulls first"])
def test_frames_of_values(key, order):
    frames = [
        "range between 3 preceding and current row",
        "range between 2500 preceding and 1 preceding",
        "range between 2 following and unbounded following",
        "range between 5 preceding and 5 following exclude group",
        "range between unbounded preceding and current row exclude group",
        "range between current row and 100 following",
    ]
    check_window(EVENTS, key, [(function, order, frame) for frame in frames for function in ("sum(x)", "count(*)")])


@pytest.mark.parametrize("key", ["", "many", "zipf"])
def test_sliding_quantiles(key):
    functions = ["median(x)", "quantile_disc(n, 0.9)", "quantile_cont(few, 0.3)", "quantile_disc(s, 0.25)"]
    frames = [ROW_FRAMES[at] for at in (0, 1, 3, 5, 7)] + ["range between 900 preceding and 9 following exclude group"]
    check_window(EVENTS, key, [(function, "t", frame) for frame in frames for function in functions])


@pytest.mark.parametrize(
    "kind", [pa.bool_(), pa.int8(), pa.uint16(), pa.uint64(), pa.float32(), pa.date32(), pa.decimal128(12, 2)], ids=str
)
def test_keys_and_values_of_other_types(kind):
    small = pa.array(np.arange(9000, dtype="i4") * 7 % 100, mask=np.arange(9000) % 11 == 0)
    table = EVENTS.slice(0, 9000).append_column("v", small.cast(kind))
    functions = ["min(v)", "first_value(v ignore nulls)", "quantile_disc(v, 0.5)"]
    calls = [(function, "t", "rows 30 preceding") for function in functions] + [("lag(v)", "v desc", "")]
    for key in ("", "v"):
        check_window(table, key, calls)


def test_peers_that_span_blocks():
    frames = ["", "range between current row and unbounded following", "range current row exclude current row"]
    calls = [("sum(n)", "few", frame) for frame in frames] + [("rank()", "name", ""), ("dense_rank()", "name", "")]
    check_window(EVENTS, "", calls)


@pytest.mark.parametrize("key", ["", "few", "many"])
def test_more_rows_than_one_thread_takes(key):
    calls = [("avg(x)", "t", "rows 20 preceding"), ("lag(s)", "t", ""), ("sum(x)", "clock", ""), ("rank()", "n", "")]
    check_window(events(300_000), key, calls)


@pytest.mark.parametrize("key", ["many", "zipf", "name, few"])
def test_rows_that_come_sorted_by_key(key):
    table = events(70_000).sort_by([(name, "ascending") for name in key.split(", ")])
    table = table.set_column(0, "id", pa.array(np.arange(70_000)))
    check_window(table, key, [("avg(x)", "clock", "rows 20 preceding"), ("lag(s)", "t", ""), ("rank()", "clock", "")])


@pytest.mark.parametrize("key", ["", "zipf", "name, few"])
def test_whole_groups(key):
    whole = "rows between unbounded preceding and unbounded following"
    functions = [*FOLDS, *PICKS, "median(x)", "quantile_disc(s, 0.5)", "quantile_cont(x, 0.1)"]
    check_window(EVENTS, key, [(function, "t", whole) for function in functions] + [("lag(x)", "t", "")])


def test_a_whole_groups_sum_is_that_of_the_aggregate():
    rows = gx.read(EVENTS).derive(y="x * pow(10, n / 50)")
    windowed = rows.window({"total": "sum(y)"}, by="few").select("few", "total").distinct().collect().to_arrow()
    assert windowed.equals(rows.aggregate(by="few", total="sum(y)").collect().to_arrow())


def test_a_chain_of_windows_partitions_once():
    flow = (
        gx.read(EVENTS)
        .window({"before": "lag(x)"}, by="zipf", order="t")
        .window({"place": "rank()"}, by="zipf", order="n desc")
        .window({"count": "count(s)"}, by="zipf", order="n desc")
        .derive(gap="x - before")
        .window({"total": "sum(before)", "size": "max(x * 2)"}, by="zipf", order="place", rows=4)
    )
    assert flow.explain(device="cpu").count("done with") == 3
    apart = flow.collect(device="cpu", optimize=False).to_arrow()
    chained = by_every_route(flow)
    for name in apart.column_names:
        assert bits(chained[name]).equals(bits(apart[name])), name


def test_a_sum_that_does_not_fit_names_its_own_step():
    rows = gx.read({"k": [1, 1], "n": [2**62, 2**62]}).window({"a": "lag(n)"}, by="k", order="n")
    for order in ("n", None):
        with pytest.raises(gx.DataError, match=r"main.3.*a sum over the window does not fit i64"):
            rows.window({"b": "sum(n)"}, by="k", order=order).collect()


def test_sums_are_rounded_once_and_outliers_leave_no_trace():
    values = np.random.default_rng(1).normal(0, 1, 9000)
    values[[10, 4090, 5000, 6000, 7000, 7001, 7002]] = 1e300, np.nan, np.inf, -1e17, 1.5e308, 1.5e308, -1.5e308
    flow = gx.read({"i": np.arange(9000), "x": values}).window({"s": "sum(x)", "m": "avg(x)"}, order="i", rows=8)
    result = by_every_route(flow)
    for row, (total, mean) in enumerate(zip(result["s"].to_pylist(), result["m"].to_pylist(), strict=True)):
        frame = values[max(row - 7, 0) : row + 1]
        if not np.isfinite(frame).all():
            np.testing.assert_equal(total, frame.sum())
        elif 7000 <= row < 7010:
            assert mean == pytest.approx(float(sum(map(Fraction, frame)) / 8), abs=1e290)
        else:
            assert total == math.fsum(frame)


def test_a_spread_of_large_close_values():
    flow = gx.read({"i": range(9000), "x": [1e15 + i % 3 for i in range(9000)]})
    assert flow.window({"v": "variance(x)"}, order="i", rows=3).collect()["v"].to_list()[2:] == pytest.approx(
        [1] * 8998
    )


def test_spans_at_the_ends_of_the_integers():
    flow = gx.read({"t": [-(2**63), -(2**63) + 1, 0, 2**63 - 2, 2**63 - 1]})
    for frame, counts in {
        "1 preceding and 1 following": [2, 2, 1, 2, 2],
        "1 following and 5 following": [1, 0, 0, 1, 0],
        "5 preceding and 1 preceding": [0, 1, 0, 0, 1],
    }.items():
        assert flow.select(c=f"count(*) over (order by t range between {frame})").collect()["c"].to_list() == counts


def test_long_texts_in_little_memory():
    rng = np.random.default_rng(2)
    texts = pa.array([f"{n:04}" * 500 for n in rng.integers(0, 9999, 3000)], mask=rng.random(3000) < 0.5)
    table = pa.table({"id": range(3000), "k": rng.integers(0, 2, 3000), "s": texts})
    frames = ["rows unbounded preceding", "rows between 200 preceding and 200 following exclude current row"]
    calls = [(function, "id", frame) for frame in frames for function in ("max(s)", "last_value(s ignore nulls)")]
    check_window(
        table, "k", [*calls, ("lead(s)", "s", ""), ("rank()", "s", ""), ("quantile_disc(s, 0.5)", "id", frames[0])]
    )


@pytest.mark.parametrize("key", [[], ["few"], ["many"], ["zipf"], ["name", "few"], ["coded"]])
@pytest.mark.parametrize(
    ("on", "forward", "strict", "tolerance"),
    [("clock", False, False, None), ("clock", True, True, 40), ("t", False, True, 3), ("f", True, False, 0.25)],
)
def test_as_of_joins(key, on, forward, strict, tolerance):
    left, right = EVENTS, events(ROWS // 4, seed=1)
    ours = by_every_route(
        gx.read(left)
        .select("id", *key, on)
        .join_asof(
            gx.read(right).select(*key, on, "s", match="id"),
            on=on,
            by=key or None,
            strategy="forward" if forward else "backward",
            allow_exact_matches=not strict,
            tolerance=tolerance,
        )
    )
    # DuckDB takes any of the right rows that tie, and lets NaN match.
    same = "".join(f"l.{name} = r.{name} and " for name in key)
    match = f"case when abs(l.{on} - r.{on}) <= {tolerance or 1e9} then r.id end"
    with duckdb.connect() as connection:
        connection.register("lefts", left)
        connection.register("rights", right)
        expected = connection.sql(
            f"""with r as (select {", ".join([*key, on])}, {"min" if forward else "max"}(id) as id from rights
                           where not isnan({on}) group by all),
                     m as (select l.id, {match} as match from lefts l asof left join r
                           on {same} l.{on} {"<" if forward else ">"}{"=" * (not strict)} r.{on})
                select m.id, match, s from m left join rights on match = rights.id order by m.id"""
        ).to_arrow_table()
    for name in expected.column_names:
        assert_agree(ours[name], expected[name], name)


@pytest.mark.parametrize("keys", [1, 3, 50_000])
def test_large_as_of_joins_of_unsorted_sides(keys):
    rng = np.random.default_rng(3)
    left, right = ({"k": rng.integers(0, keys, 150_000), "t": rng.permutation(150_000)} for _ in range(2))
    ours = by_every_route(gx.read(left).join_asof(gx.read(right).derive(found="t"), on="t", by="k"))
    # Key and time as one number, after one that is of no key.
    marks = np.sort(np.append(right["k"] * 150_000 + right["t"], -1))
    found = marks[np.searchsorted(marks, left["k"] * 150_000 + left["t"], "right") - 1] - left["k"] * 150_000
    assert ours["found"].combine_chunks().equals(pa.array(found, mask=found < 0))


@pytest.mark.parametrize("key", [None, "k"])
def test_as_of_joins_with_an_empty_side(key):
    rows = gx.read({"k": [1, 2], "t": [1, 2]})
    other = rows.derive(v="'x'")
    assert rows.join_asof(other.filter("t > 5"), on="t", by=key, suffix="_r").collect()["v"].to_list() == [None, None]
    assert rows.filter("t > 5").join_asof(other, on="t", by=key, suffix="_r").collect()["v"].to_list() == []
