"""How columns become a model's inputs: categories, nulls, names and types."""

import os
import subprocess
import sys

import lightgbm
import numpy as np
import onnx.parser
import pandas as pd
import pytest
import skl2onnx
import xgboost
from sklearn import compose, impute, linear_model, pipeline, preprocessing

RANDOM = np.random.default_rng(1)
CODES, ZONES = RANDOM.integers(0, 4, (2, 300))
TARGET = np.array([3.0, -1, 7, 0])[CODES] + ZONES**2


@pytest.fixture
def predict(rows_of, here):
    def run(frame, *steps, output="prediction", **options):
        frame.to_csv("in.csv", index=False)
        read = {"read": {"path": "in.csv", "rejects": "bad.csv"}}
        return [row[output] for row in rows_of(read, *steps, {"model": {"path": "model"} | options})]

    return run


@pytest.fixture
def refusal(flow, here):
    return lambda *steps: flow({"read": "in.csv"}, *steps, {"write": "out.csv"}, status=2).stderr


def in_lightgbm(frame, **settings):
    model = lightgbm.LGBMRegressor(n_estimators=10, verbose=-1).fit(frame, TARGET, **settings)
    model.booster_.save_model("model")
    return model


def in_xgboost(frame):
    model = xgboost.XGBRegressor(n_estimators=10, enable_categorical=True).fit(frame, TARGET)
    with open("model", "wb") as file:
        file.write(model.get_booster().save_raw())
    return model


def in_onnx(frame, *columns):
    model = pipeline.make_pipeline(compose.make_column_transformer(*columns), linear_model.Ridge()).fit(frame, TARGET)
    with open("model", "wb") as file:
        file.write(skl2onnx.to_onnx(model, frame[:1], target_opset=18).SerializeToString())
    return model


def with_categories(values, **options):
    return pd.DataFrame({"kind": pd.Categorical.from_codes(CODES, values, **options), "zone": ZONES})


@pytest.mark.parametrize("train", [in_lightgbm, in_xgboost])
@pytest.mark.parametrize("values", [["3+", "0", "1", "2"], [2**60 + 1, 2**60, 2**60 + 2, 7]])
def test_categories_match_whichever_of_them_a_file_holds(predict, train, values):
    frame = with_categories(values).assign(zone=ZONES + 1)
    model, some = train(frame), frame[CODES != 0]
    np.testing.assert_allclose(predict(some), model.predict(some), rtol=1e-5)


def test_stored_categories_are_not_passed_over_in_silence(predict, refusal):
    frame = with_categories([1, 2, 3, 4])
    model, pack = in_xgboost(frame), {"tensor": {"name": "x", "values": ["kind", "zone"]}}
    codes = predict(frame.assign(kind=CODES), pack, inputs={"input": "x"}, categorical=[])
    np.testing.assert_allclose(codes, model.predict(frame), rtol=1e-5)
    assert "categorical: []" in refusal(pack, {"model": {"path": "model", "inputs": {"input": "x"}}})


def test_lightgbm_does_not_name_its_category_columns(predict, refusal):
    words = with_categories(["low", "mid", "high", "top"], ordered=True)
    model = in_lightgbm(words)
    np.testing.assert_allclose(predict(words), model.predict(words))

    stars = with_categories([1, 2, 3, 4], ordered=True).assign(zone=ZONES * 10)
    model = in_lightgbm(stars, categorical_feature=["zone"])
    np.testing.assert_allclose(predict(stars, categorical=["kind"]), model.predict(stars))
    np.testing.assert_allclose(predict(stars), model.predict(stars))
    assert "of 1 columns" in refusal({"model": {"path": "model", "categorical": ["kind", "zone"]}})
    assert '"kind"?' in refusal({"model": {"path": "model", "categorical": ["kinds"]}})


def test_numbers_that_fit_two_features_of_lightgbm_are_not_guessed(predict, refusal):
    stars = with_categories([1, 2, 3, 4], ordered=True)
    model = in_lightgbm(stars, categorical_feature=["zone"])
    np.testing.assert_allclose(predict(stars, categorical=["kind"]), model.predict(stars))
    assert "categorical: [a, b]" in refusal({"model": "model"})

    beside_a_flag = with_categories([1, 2, 3, 4]).assign(zone=ZONES % 2)
    model = in_lightgbm(beside_a_flag)
    np.testing.assert_allclose(predict(beside_a_flag, categorical=["kind"]), model.predict(beside_a_flag))
    assert "those are kind" in refusal({"model": "model"})


def test_a_scikit_learn_pipeline_takes_its_columns_by_name(predict):
    cities = pd.Series(np.array(["a", "b", "c", ""])[CODES], dtype=object)
    frame = pd.DataFrame({"home city": cities, "2nd zone": ZONES.astype("f4")})
    filled = impute.SimpleImputer(missing_values="", strategy="constant")
    model = in_onnx(
        frame,
        (pipeline.make_pipeline(filled, preprocessing.OneHotEncoder()), ["home city"]),
        (preprocessing.StandardScaler(), ["2nd zone"]),
    )
    np.testing.assert_allclose(predict(frame, features="auto", output="variable"), model.predict(frame), atol=1e-4)


def test_what_a_model_cannot_take_is_a_bad_row(predict):
    frame = pd.DataFrame({"years": CODES, "age": ZONES.astype("f4")})
    model = in_onnx(frame, (preprocessing.StandardScaler(), ["years"]), (preprocessing.StandardScaler(), ["age"]))
    given = pd.DataFrame({"years": [2.0, 1.5, 3], "age": [1, 1, None]})
    np.testing.assert_allclose(predict(given, features="auto", output="variable"), model.predict(given[:1]), atol=1e-4)
    fraction, null = pd.read_csv("bad.csv")["reason"]
    assert "1.5 is not a whole number" in fraction and "missing value" in null


SQUEEZED = """
<ir_version: 9, opset_import: ["" : 17]>
net (float[1, 2] x) => (float y, float[2] pair) <float[2, 1] w = {10, 1}> {
    z = MatMul(x, w)
    y = Squeeze(z)
    pair = Squeeze(x)
}
"""


@pytest.mark.parametrize("runtime", ["native", "onnxruntime"])
def test_a_model_for_one_row_may_squeeze_that_dim_away(predict, runtime):
    onnx.save(onnx.parser.parse_model(SQUEEZED), "model")
    frame, options = pd.DataFrame({"a": [1, 2, 3], "b": [4, 5, 6]}), {"features": ["a", "b"], "runtime": runtime}
    assert predict(frame, output="y", **options) == [14, 25, 36]
    assert predict(frame, output="pair", **options) == [[1, 4], [2, 5], [3, 6]]


CENTRED = """
<ir_version: 9, opset_import: ["" : 17]>
net (float[N, 2] x) => (float[N, 2] y) {
    mean = ReduceMean <axes = [0]> (x)
    y = Sub(x, mean)
}
"""


@pytest.mark.parametrize("runtime", ["native", "onnxruntime"])
def test_a_model_that_mixes_rows_is_refused_in_any_runtime(predict, refusal, runtime):
    onnx.save(onnx.parser.parse_model(CENTRED), "model")
    options = {"features": ["a", "b"], "runtime": runtime}
    assert predict(pd.DataFrame({"a": [1, 2], "b": [4, 6]}), output="y", batch=1, **options) == [[0, 0]] * 2
    assert "batch: 1" in refusal({"model": {"path": "model"} | options})


RECOMMENDER = """
import torch
class Recommender(torch.nn.Module):
    def forward(self, user, item):
        table = torch.arange(8.0).reshape(4, 2)
        return (torch.embedding(table, user) * torch.embedding(table, item)).sum(1)
torch.jit.trace(Recommender(), (torch.tensor([0, 1]),) * 2).save("model")
"""


def test_torchscript_takes_a_plain_column_as_one_dim(predict):
    subprocess.run([os.environ.get("GRAPHYNX_TORCH_PYTHON", sys.executable), "-c", RECOMMENDER], check=True)
    assert predict(pd.DataFrame({"user": [1, 9, 0], "item": [2, 0, 3]}), output="output") == [23, 7]
    assert list(pd.read_csv("bad.csv")["reason"]) == ["libtorch: index out of range in self"]
