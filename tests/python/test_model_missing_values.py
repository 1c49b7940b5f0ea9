"""Nulls and NaN in models: bad rows where a model cannot take them, and NaN where it can."""

from pathlib import Path

import numpy as np
import onnx
import pandas as pd
import pytest
from model_runs import assert_scores, export, model_step, read
from onnx import helper, numpy_helper
from scoring import score
from sklearn import compose, ensemble, impute, linear_model, pipeline, preprocessing, tree

pytestmark = pytest.mark.usefixtures("here")
X = np.random.default_rng(1).normal(size=(80, 2)).astype("f4")
GIVEN = np.array([[1, 1], [np.nan, 1], [1, np.nan], [np.nan, 1]], "f4")


@pytest.fixture(autouse=True)
def input_file(here):
    Path("in.csv").write_text("a,b,kind\n1,1,u\n,1,u\n1,,u\nnan,1,u\n")


@pytest.mark.parametrize("runtime", ["native", "onnxruntime"])
@pytest.mark.parametrize(
    "model",
    [tree.DecisionTreeRegressor(), ensemble.ExtraTreesRegressor(3), ensemble.GradientBoostingRegressor(n_estimators=3)],
    ids=str,
)
def test_trees_that_lost_where_nulls_go_reject_them(rows_of, device, model, runtime):
    export(model.fit(X, X.sum(1)), X)
    tensor = {"tensor": {"name": "X", "values": ["a", "b"], "nulls": "nan"}}
    for steps in [[model_step(features=["a", "b"], runtime=runtime)], [tensor, model_step(runtime=runtime)]]:
        assert_scores(rows_of(read(), *steps, options=["--device", device]), model.predict(GIVEN[:1]))
        assert ["missing value" in reason for reason in pd.read_csv("bad.csv")["reason"]] == [True] * 3


@pytest.mark.parametrize("last", [ensemble.RandomForestRegressor(3), linear_model.Ridge()], ids=str)
def test_only_the_columns_that_no_imputer_fills_reject_nulls(rows_of, last):
    columns = compose.make_column_transformer((preprocessing.StandardScaler(), [1]), (impute.SimpleImputer(), [0]))
    model = export(pipeline.make_pipeline(columns, last).fit(X, X.sum(1)), X)
    assert_scores(rows_of(read(), model_step(features=["a", "b"])), model.predict(GIVEN[[0, 1, 3]]))
    assert list(pd.read_csv("bad.csv")["column"]) == ["b"]

    frame = pd.DataFrame(X, columns=["a", "b"]).assign(kind=pd.Series(["u", "v"] * 40, dtype=object))
    columns = compose.make_column_transformer(
        (preprocessing.OneHotEncoder(), ["kind"]), (impute.SimpleImputer(), ["a"]), remainder="passthrough"
    )
    model = export(pipeline.make_pipeline(columns, last).fit(frame, X.sum(1)), frame)
    assert_scores(rows_of(read(), model_step(features="auto")), model.predict(pd.read_csv("in.csv").drop(2)))


def test_a_knn_imputer_fills_nulls_but_a_quantile_transformer_keeps_them(rows_of):
    def exported(*steps):
        return export(pipeline.make_pipeline(*steps, tree.DecisionTreeRegressor(max_depth=3)).fit(X, X.sum(1)), X)

    quantiles = preprocessing.QuantileTransformer(n_quantiles=8)
    for steps, good in [([impute.KNNImputer()], 4), ([quantiles], 1), ([quantiles, impute.SimpleImputer()], 4)]:
        model = exported(*steps)
        assert_scores(rows_of(read(), model_step(features=["a", "b"], batch=1)), model.predict(GIVEN[:good]))


@pytest.mark.parametrize(
    "layers",
    [["Conv", "Relu"], ["Conv", "Relu", "Add"], ["Conv", "Add", "Relu", "MaxPool"], ["MaxPool"], ["AveragePool"]],
    ids="-".join,
)
def test_nan_stays_nan_in_large_layers(program, here, device, layers):
    random = np.random.default_rng(1)
    x = random.standard_normal((4, 16, 40, 40), "f4")
    x[0, 3, 5, 6] = x[2, 15, 39, 0] = np.nan
    weights = random.standard_normal((16, 16, 1, 1), "f4")

    def windows(images):
        return images.reshape(4, 16, 20, 2, 20, 2)

    known = {
        "Conv": (["w"], lambda images: np.einsum("oc,nchw->nohw", weights[:, :, 0, 0], images)),
        "Relu": ([], lambda images: np.maximum(images, 0)),
        "Add": (["x"], lambda images: images + x),
        "MaxPool": ([], lambda images: windows(images).max((3, 5))),
        "AveragePool": ([], lambda images: windows(images).mean((3, 5))),
    }
    nodes, name, wanted = [], "x", x
    for layer in layers:
        others, compute = known[layer]
        sizes = {"kernel_shape": [2, 2], "strides": [2, 2]} if "Pool" in layer else {}
        nodes.append(helper.make_node(layer, [name, *others], [layer], **sizes))
        name, wanted = layer, compute(wanted)
    ports = ([helper.make_tensor_value_info(port, 1, dims)] for port, dims in [("x", x.shape), (name, None)])
    graph = helper.make_graph(nodes, "layers", *ports, [numpy_helper.from_array(weights, "w")])
    onnx.save(helper.make_model(graph, opset_imports=[helper.make_opsetid("", 18)]), "model")
    np.testing.assert_allclose(score(program, here, "model", {"x": x}, device=device)[name], wanted, atol=1e-4)
