"""Sorts, their first rows, samples and quantiles of enough rows to be split among threads and spilled."""

import duckdb
import graphynx as gx
import numpy as np
import pyarrow as pa
import pytest

pytestmark = pytest.mark.filterwarnings("ignore:.*temporary files")

ROWS = 300_000
SETTINGS = [{"threads": 1}, {"threads": 5}, {"threads": 3, "memory_limit": "4MB"}]


@pytest.fixture(scope="module")
def rows():
    random = np.random.default_rng(1)

    def with_nulls(values, share=0.05):
        return pa.array(values, mask=random.random(ROWS) < share)

    # A few keys have most of the rows, and most keys have few.
    skewed = np.minimum(random.zipf(1.5, ROWS), 1 << 40)
    words = np.char.add("a prefix that all of them share/", (skewed * 7919 % 5000).astype(str))
    return pa.table(
        {
            "id": np.arange(ROWS),
            "few": with_nulls(random.integers(-3, 4, ROWS, np.int32)),
            "many": random.integers(0, ROWS // 3, ROWS),
            "small": with_nulls(np.minimum(skewed, 200).astype(np.uint8)),
            "skewed": with_nulls(skewed, 0.1),
            "word": with_nulls(words),
            "coded": with_nulls(words).dictionary_encode(),
            "x": with_nulls(random.normal(0, 1000, ROWS).round() / 8),
        }
    )


def results(flow):
    return [pa.table(flow.collect(device="cpu", **settings)) for settings in SETTINGS]


def check(flow, want):
    for settings, got in zip(SETTINGS, results(flow), strict=True):
        assert got.cast(want.schema).equals(want), settings


@pytest.mark.parametrize("keys", ["x desc", "few nulls first, x", "word desc, few", "coded, skewed desc", "id desc"])
def test_sorts_and_their_first_rows(rows, keys):
    want = duckdb.sql(f"select id, word from rows order by {keys}, id").to_arrow_table()
    flow = gx.read(rows).sort(keys.split(", ")).select("id", "word")
    check(flow, want)
    for count, offset in (7, 0), (100, 60_000):
        check(flow.limit(count, offset=offset), want.slice(offset, count))


@pytest.mark.parametrize("keys", [[], ["few"], ["few", "small"], ["many"], ["skewed"], ["coded", "few"]])
def test_quantiles(rows, keys):
    measures = {
        "middle": "median(x)",
        "low": "quantile_cont(x, 0.125)",
        "top": "quantile_disc(x, 1.0)",
        "repeated": "quantile_disc(few, 0.5)",
        "text": "quantile_disc(word, 0.75)",
    }
    columns = ", ".join([*keys, *(f"{measure} as {name}" for name, measure in measures.items())])
    want = duckdb.sql(f"select {columns} from rows group by all order by min(id)").to_arrow_table()
    check(gx.read(rows).aggregate(by=keys, **measures), want)


@pytest.mark.parametrize("count", [10, 100_000])
def test_a_sample_is_the_same_however_it_is_drawn(rows, count):
    flow = gx.read(rows).select("id", "word").sample(count, seed=3)
    first, *others = results(flow)
    ids = first["id"].to_numpy()
    assert len(ids) == count
    assert (np.diff(ids) > 0).all()
    assert first["word"].cast(pa.string()).equals(rows["word"].take(ids))
    assert all(other.equals(first) for other in others)
