"""Each route that groups take, and the functions of two values, against DuckDB."""

import math
from fractions import Fraction

import duckdb
import graphynx as gx
import numpy as np
import pyarrow as pa
import pytest

pytestmark = pytest.mark.filterwarnings("ignore:.*temporary files")

ROWS = 300_000
# One table, partitions, folding or spilling, and partitions that are split again.
SETTINGS = [
    {"threads": 1},
    {"threads": 5},
    {"threads": 2, "memory_limit": "24MB"},
    {"threads": 3, "memory_limit": "2MB"},
]
MEASURES = {
    "n": ("count(*)", "count(*)"),
    "total": ("sum(x)", "sum(x)"),
    "whole": ("sum(id)", "sum(id)::bigint"),
    "mean": ("avg(few)", "avg(few)"),
    "most": ("max(wide)", "max(wide)"),
    "least_word": ("min(word)", "min(word)"),
    "last_word": ("last(word)", "arg_max_null(word, id)"),
    "first_id": ("first(id)", "min(id)"),
    "lowest": ("arg_min(word, few)", "arg_min(word, few * 1000000::bigint + id)"),
    "highest": ("arg_max(x, few)", "arg_max(x, few * 1000000::bigint - id)"),
}


@pytest.fixture(scope="module")
def rows():
    random = np.random.default_rng(2)

    def with_nulls(values, share=0.05):
        return pa.array(values, mask=random.random(ROWS) < share)

    ids = np.arange(ROWS)
    many = random.integers(-ROWS // 6, ROWS // 6, ROWS)
    # A few keys have half of the rows, and most keys have one.
    skewed = np.where(random.random(ROWS) < 0.5, random.integers(0, 3, ROWS), ids)
    words = np.char.add(
        np.array(["", "a", "seven b", "twelve bytes", "a prefix that is long/"])[many % 5], (many % 5003).astype(str)
    )
    words[many % 41 == 0] = ""
    return pa.table(
        {
            "id": ids,
            "few": with_nulls(random.integers(-3, 4, ROWS, np.int32)),
            "many": many,
            "wide": with_nulls(many * 90_000_000_000_000),
            "skewed": with_nulls(skewed),
            "runs": ids // 4 * 3,
            "long_runs": np.maximum(ids, ROWS * 3 // 4),
            "runs_twice": ids % (ROWS // 2) // 3,
            # Its range is small at first, and then keeps growing both ways.
            "spreading": random.integers(-1, 2, ROWS) * (2.0 ** (ids * 40 // ROWS)).astype(np.int64),
            "word": with_nulls(words),
            "coded": with_nulls(words).dictionary_encode(),
            "x": with_nulls(random.normal(0, 1000, ROWS).round() / 8),
        }
    )


def assert_same(flow, query, settings):
    want = query.to_arrow_table()
    assert pa.table(flow.collect(device="cpu", **settings)).cast(want.schema).equals(want)


@pytest.mark.parametrize("settings", SETTINGS)
@pytest.mark.parametrize(
    "keys",
    ["few", "many", "wide", "skewed", "runs", "long_runs", "runs_twice", "spreading, few", "word", "x, coded, few"],
)
def test_each_group_is_right_and_in_its_place(rows, keys, settings):
    values = {name: pair[0] for name, pair in MEASURES.items()}
    theirs = ", ".join(f"{pair[1]} as {name}" for name, pair in MEASURES.items())
    want = duckdb.sql(f"select {keys}, {theirs} from rows where id % 10 <> 3 group by all order by min(id)")
    assert_same(gx.read(rows).filter("id % 10 <> 3").aggregate(values, by=keys.split(", ")), want, settings)


@pytest.mark.filterwarnings("error:.*temporary files")
def test_rows_that_outgrow_the_memory_do_not_spill_if_their_groups_fit(rows):
    repeated = pa.concat_tables([rows] * 8)
    values = {"n": "count(*)", "total": "sum(x)", "most": "max(wide)", "least_word": "min(word)"}
    theirs = ", ".join(f"{value} as {name}" for name, value in values.items())
    want = duckdb.sql(f"select abs(many) % 15000 as k, {theirs} from repeated group by k order by min(id)")
    flow = gx.read(repeated).aggregate(values, by="abs(many) % 15000 as k")
    assert_same(flow, want, {"threads": 8, "memory_limit": "64MB"})


@pytest.mark.parametrize("settings", SETTINGS)
def test_distinct_rows_and_counts(rows, settings):
    want = duckdb.sql("select word, few from rows group by all order by min(id)")
    assert_same(gx.read(rows).select("word", "few").unique(), want, settings)
    values = {"a": "count(distinct word)", "b": "count(distinct many)", "c": "sum(distinct x)"}
    theirs = ", ".join(f"{value} as {name}" for name, value in values.items())
    for key in "few", "skewed":
        want = duckdb.sql(f"select {key}, {theirs} from rows group by all order by min(id)")
        assert_same(gx.read(rows).aggregate(values, by=key), want, settings)
    assert_same(gx.read(rows).aggregate(values), duckdb.sql(f"select {theirs} from rows"), settings)


@pytest.mark.parametrize("settings", SETTINGS[:2])
def test_order_is_kept_wherever_a_later_step_can_tell(rows, settings):
    groups = gx.read(rows).aggregate({"n": "count(*)"}, by=["wide", "few"])
    theirs = "(select wide, few, count(*) as n, min(id) as at_id from rows group by all)"
    for keys in "wide, few", "few":
        want = duckdb.sql(f"select wide, few, n from {theirs} order by {keys}, at_id")
        assert_same(groups.sort(keys.split(", ")), want, settings)
    want = duckdb.sql(f"select arg_max_null(wide, at_id) as w from {theirs}")
    assert_same(groups.aggregate({"w": "last(wide)"}), want, settings)
    want = duckdb.sql(f"select n, count(*) as m from {theirs} group by n order by min(at_id)")
    assert_same(groups.aggregate({"m": "count(*)"}, by="n"), want, settings)
    want = duckdb.sql(f"select wide, few, n from {theirs} where few = 1 order by at_id")
    joined = gx.read(pa.table({"few": pa.array([1], pa.int32())})).join(groups, on="few")
    assert_same(joined.select("wide", "few", "n"), want, settings)


@pytest.mark.parametrize("settings", SETTINGS)
def test_the_first_sum_that_does_not_fit_is_named_though_order_is_free(rows, settings):
    sums = gx.read(rows).aggregate({"total": "sum(4611686018427387904 + id)"}, by="many").sort("many")
    (key,) = duckdb.sql("select many from rows group by all having count(*) > 1 order by min(id)").fetchone()
    with pytest.raises(gx.DataError, match=f"does not fit i64 in the group many = {key}\\b"):
        sums.collect(device="cpu", **settings)


@pytest.mark.parametrize("key", ["few", "many"])
def test_covariances_and_correlations(rows, key):
    calls = ["covar_samp(x, id)", "covar_pop(x, x + few)", "corr(x, x * few)", "corr(id, few * 0)", "var_samp(x + 1e9)"]
    values = {f"v{i}": call for i, call in enumerate(calls)}
    got = pa.table(gx.read(rows).aggregate(values, by=key).collect(device="cpu", threads=3))
    theirs = ", ".join(f"{call.replace(' + 1e9', '')} as {name}" for name, call in values.items())
    want = duckdb.sql(f"select {theirs} from rows group by {key} order by min(id)").to_arrow_table()
    for name in values:
        assert got[name].is_null().equals(want[name].is_null())
        np.testing.assert_allclose(got[name].to_numpy(), want[name].to_numpy(), rtol=1e-9, atol=1e-6)


def test_arg_min_ranks_guessed_cells_by_their_values(tmp_path):
    (tmp_path / "t.csv").write_text("name,code,price\nb,02134,$10\na,7,$9\nc,8,$9\n")
    best = gx.read(str(tmp_path / "t.csv")).aggregate({"low": "arg_min(name, price)", "high": "max_by(code, price)"})
    assert pa.table(best.collect()).to_pylist() == [{"low": "a", "high": "02134"}]


@pytest.mark.parametrize(
    ("call", "message"),
    [
        ("corr(x)", "takes two numbers"),
        ("corr(distinct x, id)", "no `distinct`"),
        ("arg_min(x, word)", "to rank it by"),
    ],
)
def test_wrong_calls_are_refused(rows, call, message):
    with pytest.raises(gx.PipelineError, match=message):
        gx.read(rows).aggregate({"v": call}).collect()


@pytest.mark.parametrize("groups", [1, 5, 300, 20_000])
def test_float_sums_and_means_are_rounded_once(groups):
    random = np.random.default_rng(groups)
    keys = random.integers(0, groups, 40_000)
    # Within a group the values span few enough bits for all of them to count.
    scales = random.integers(-1060, 980, groups) if groups > 5 else np.full(groups, 20)
    x = np.ldexp(
        random.uniform(1, 2, keys.size) * random.choice([-1, 1, 1], keys.size),
        scales[keys] + random.integers(0, 20, keys.size),
    )
    flow = gx.read(pa.table({"k": keys, "x": x})).aggregate({"total": "sum(x)", "mean": "avg(x)"}, by="k")
    values = {}
    for key, value in zip(keys.tolist(), x.tolist(), strict=True):
        values.setdefault(key, []).append(value)
    got = pa.table(flow.collect(device="cpu", threads=3)).to_pydict()
    assert got["total"] == [math.fsum(each) for each in values.values()]
    means = [float(Fraction(math.fsum(each)) / len(each)) for each in values.values()]
    np.testing.assert_allclose(got["mean"], means, rtol=0, atol=5e-324)
