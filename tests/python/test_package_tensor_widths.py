"""A tensor column keeps the width that it was declared or fitted with."""

import graphynx as gx
import numpy as np
import pandas as pd
import pytest


def rows(width):
    x = np.arange(3 * width, dtype=np.float32).reshape(3, width)
    return {"n": np.array([1.0, 2.0, 3.0]), "x": x if width > 1 else x[:, 0]}


@pytest.fixture(params=["declared", "fitted", "saved", "saved with a type"])
def flow(request, tmp_path):
    if request.param == "declared":
        return gx.input({"n": "f64", "x": "f32[4]"})
    if request.param == "fitted":
        return gx.from_dict(rows(4)).impute("n").fit()
    types = {"x": "f32"} if request.param == "saved with a type" else None
    gx.input(types=types).impute("n").fit(tmp_path / "fitted", params={"input": rows(4)})
    return gx.load(tmp_path / "fitted")["main"]


def test_rows_of_that_width_pass(flow, tmp_path):
    expected = {"n": [1, 2, 3], "x": rows(4)["x"].tolist()}
    gx.from_dict(rows(4)).sink_parquet(tmp_path / "rows.parquet")
    for source in rows(4), tmp_path / "rows.parquet", pd.DataFrame(expected):
        given = flow.with_input(source)
        assert given.schema["x"] == "f32[4]"
        assert given.collect().to_dict() == expected


def test_a_scorer_takes_that_width(flow):
    assert flow.scorer().score(rows(4)).rows.to_dict()["x"] == rows(4)["x"].tolist()


@pytest.mark.parametrize("width", [1, 3, 5])
def test_another_width_is_refused(flow, width):
    with pytest.raises(gx.PipelineError, match=r'"x" is f32.* cannot be read as f32\[rows, 4\]'):
        flow.with_input(rows(width)).collect()


def test_a_list_of_another_length_is_a_bad_row(flow):
    frame = pd.DataFrame({"n": [1.0, 2.0], "x": [[1.0, 2.0, 3.0, 4.0], [1.0, 2.0]]})
    with pytest.raises(gx.DataError, match="a list of length 2"):
        flow.with_input(frame).collect()


@pytest.mark.parametrize(("name", "text"), [("in.csv", "n,x\n1,2\n"), ("in.jsonl", '{"n": 1, "x": 2}\n')])
def test_a_text_format_is_refused_only_if_the_tensor_is_used(tmp_path, name, text):
    (tmp_path / name).write_text(text)
    given = gx.input({"n": "f64", "x": "f32[4]"}).with_input(tmp_path / name)
    assert given.select("n").collect().to_dict() == {"n": [1]}
    with pytest.raises(gx.PipelineError, match="only Parquet, Arrow and npy hold tensors"):
        given.collect()


def test_a_plain_column_does_not_become_a_tensor():
    with pytest.raises(gx.PipelineError, match=r"f32\[rows, 4\].* cannot be read as f32"):
        gx.input({"n": "f64", "x": "f32"}).with_input(rows(4)).collect()


def test_a_fixed_type_must_be_a_column():
    with pytest.raises(gx.PipelineError, match='"x" cannot be text'):
        gx.from_dict(rows(4), fixed={"x": "text[2]"}).collect()
