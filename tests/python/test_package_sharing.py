"""What a run shares with its caller's memory, and what it must not."""

import multiprocessing

import graphynx as gx
import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa
import pytest

ROWS = 200_000


def test_an_arrow_column_that_is_only_carried_is_not_copied():
    given = pa.table({"a": np.arange(ROWS), "t": pa.array(map(str, range(ROWS)))})
    result = gx.read(given).with_columns(b="a + 1").collect(device="cpu", threads=1).to_arrow()
    assert result["a"].chunk(0).buffers()[1].address == given["a"].chunk(0).buffers()[1].address
    assert result["t"].to_pylist() == given["t"].to_pylist()
    assert result["b"].to_numpy().tolist() == list(range(1, ROWS + 1))


@pytest.mark.parametrize("wrap", [dict, lambda columns: pd.DataFrame(columns, copy=False)])
def test_a_result_does_not_change_with_the_array_that_it_came_from(wrap):
    given = np.arange(ROWS)
    result = gx.read(wrap({"a": given})).collect(device="cpu")
    given[:] = 0
    assert result.to_arrow()["a"].to_numpy().sum() == result["a"].to_numpy().sum() == ROWS * (ROWS - 1) // 2


def test_a_write_through_dlpack_changes_the_result_and_not_its_input():
    given = pa.table({"a": np.arange(ROWS), "b": np.arange(ROWS)})
    result = gx.read(given).collect(device="cpu")
    np.from_dlpack(result["a"])[-1] = -5
    assert result.to_arrow()["a"][-1].as_py() == result["a"].to_numpy()[-1] == -5
    assert result.to_arrow()["b"].equals(given["b"])
    assert given["a"][-1].as_py() == ROWS - 1


def test_a_result_outlives_its_input():
    result = gx.read(pl.DataFrame({"a": range(ROWS)})).collect(device="cpu").to_arrow()
    pl.DataFrame({"b": np.zeros(ROWS, "i8")}).select(pl.col("b") - 1)
    assert result["a"].to_numpy().tolist() == list(range(ROWS))


def words(count):
    return [None if i % 13 == 0 else f"{'Größe ' * (i % 5)}item-{i % 50}" for i in range(count)]


ENCODINGS = {
    "large": lambda texts: texts.cast(pa.large_string()),
    "view": lambda texts: texts.cast(pa.string_view()),
    "dictionary": lambda texts: texts.dictionary_encode(),
    "small codes": lambda texts: texts.dictionary_encode().cast(pa.dictionary(pa.uint8(), pa.string())),
    "null entry": lambda texts: texts.dictionary_encode(null_encoding="encode"),
    "many dictionaries": lambda texts: pa.chunked_array(
        [texts[at : at + 3000].dictionary_encode() for at in range(0, len(texts), 3000)]
    ),
}


@pytest.mark.parametrize("encoding", ENCODINGS)
def test_each_encoding_of_text_gives_the_same_rows(encoding):
    texts = pa.array(words(40_000))
    prices = gx.read({"t": ["item-5", "Größe item-6", "Größe item-6"], "price": [1, 2, 3]})

    def results(column):
        rows = gx.read(pa.table({"t": column, "n": np.arange(len(column))})[17:])
        derived = rows.filter("n % 3 <> 0").with_columns(u="upper(t) || '!'", e="regexp_extract(t, '[0-9]+$')::int")
        flows = [
            derived.filter("t like '%-1%' or t in ('item-5', 'item-20')").with_columns(size="length(u) + length(t)"),
            derived.join(prices, on="t", how="left").with_columns(again="lower(t)"),
            derived.group_by("t").agg(total="sum(e)", middle="median(n)"),
            rows.sort("t"),
        ]
        return [flow.collect(device="cpu", threads=2).to_arrow() for flow in flows]

    plain = results(texts)
    assert all(len(table) != 0 for table in plain)
    assert results(ENCODINGS[encoding](texts)) == plain


def total():
    return gx.read({"a": np.arange(ROWS)}).sort("a desc").collect(device="cpu", threads=4)["a"].to_numpy()[0]


@pytest.mark.filterwarnings("ignore:.*fork")
def test_the_child_of_a_fork_has_workers_of_its_own():
    assert total() == ROWS - 1
    with multiprocessing.get_context("fork").Pool(1) as pool:
        assert pool.apply_async(total).get(60) == ROWS - 1
