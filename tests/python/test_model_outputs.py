"""An output has a usual name only if it is what the name says."""

import json
from pathlib import Path

import numpy as np
import onnx
import onnxmltools
import pandas as pd
import pytest
import xgboost
from model_runs import assert_scores, export, model_step, read
from onnx import helper
from onnxmltools.convert.common.data_types import FloatTensorType
from sklearn import calibration, ensemble, linear_model, multiclass, naive_bayes, neighbors, svm

X = np.random.default_rng(1).normal(size=(90, 2)).astype("f4")
CLASSES = {2: (X[:, 0] > 0).astype(int), 3: np.digitize(X[:, 0], [-0.5, 0.5])}
FEATURES = {"features": ["a", "b"]}
RAW = {"options": {"raw_scores": True}}


@pytest.fixture(autouse=True)
def input_file(here):
    pd.DataFrame(X, columns=["a", "b"]).to_csv("in.csv", index=False)


@pytest.fixture
def refusal(flow):
    return lambda output: flow(read(), model_step(output=output, **FEATURES), {"write": "out.csv"}, status=2).stderr


@pytest.mark.parametrize("classes", CLASSES)
@pytest.mark.parametrize(
    ("model", "options"),
    [
        (svm.LinearSVC(), {}),
        (svm.SVC(), {}),
        (linear_model.RidgeClassifier(), {}),
        (linear_model.SGDClassifier(random_state=1), {}),
        (linear_model.LogisticRegression(), RAW),
        (ensemble.GradientBoostingClassifier(n_estimators=3), RAW),
        (ensemble.AdaBoostClassifier(n_estimators=3), RAW),
    ],
    ids=str,
)
def test_a_margin_is_not_called_a_probability(rows_of, refusal, model, options, classes):
    export(model.fit(X, CLASSES[classes]), X, **options)
    assert "`margin`" in refusal("probability")
    rows = rows_of(read(), {"model": {"path": "model"} | FEATURES})
    assert not any("probab" in name for name in rows[0])
    assert_scores(rows, model.decision_function(X), "margin")


def test_a_share_of_hard_votes_is_not_called_a_probability(rows_of, refusal):
    voters = [("linear", linear_model.LogisticRegression()), ("bayes", naive_bayes.GaussianNB())]
    model = ensemble.VotingClassifier(voters, flatten_transform=False)
    export(model.fit(X, CLASSES[2]), X)
    assert "`scores`" in refusal("probability")
    export(model.set_params(voting="soft").fit(X, CLASSES[2]), X)
    assert_scores(rows_of(read(), model_step(output="probability", **FEATURES)), model.predict_proba(X)[:, 1])


@pytest.mark.parametrize("classes", CLASSES)
@pytest.mark.parametrize(
    "model",
    [
        calibration.CalibratedClassifierCV(svm.LinearSVC(), cv=2),
        linear_model.SGDClassifier(loss="log_loss", random_state=1),
        linear_model.SGDClassifier(loss="modified_huber", random_state=1),
        ensemble.AdaBoostClassifier(n_estimators=3),
        ensemble.BaggingClassifier(n_estimators=3),
        multiclass.OneVsRestClassifier(linear_model.LogisticRegression()),
        naive_bayes.GaussianNB(),
        neighbors.KNeighborsClassifier(),
    ],
    ids=str,
)
def test_a_probability_keeps_its_name(rows_of, model, classes):
    chances = export(model.fit(X, CLASSES[classes]), X).predict_proba(X)
    rows = rows_of(read(), model_step(output="probability", **FEATURES))
    assert_scores(rows, chances[:, 1] if classes == 2 else chances)


def test_margins_that_add_up_to_one_are_no_probability(refusal):
    export(multiclass.OneVsRestClassifier(svm.LinearSVC()).fit(X, CLASSES[2]), X)
    assert "`scores`" in refusal("probability")


@pytest.mark.parametrize(("objective", "classes"), [("binary:hinge", 2), ("multi:softmax", 3)])
def test_exports_of_xgboost_without_a_probability(refusal, objective, classes):
    model = xgboost.XGBClassifier(n_estimators=3, objective=objective, n_jobs=1).fit(X, CLASSES[classes])
    onnx.save(onnxmltools.convert_xgboost(model, initial_types=[("x", FloatTensorType([None, 2]))]), "model")
    assert "scores that are none" in refusal("probability")


def in_xgboost(change=lambda saved: None, **settings):
    model = xgboost.train({"nthread": 1, "min_child_weight": 0} | settings, xgboost.DMatrix(X, CLASSES[2]), 3)
    saved = json.loads(model.save_raw("json"))
    change(saved)
    Path("model").write_text(json.dumps(saved))
    return model


@pytest.mark.parametrize("objective", ["binary:hinge", "binary:logitraw"])
def test_xgboost_objectives_without_a_probability(rows_of, refusal, objective):
    wanted = in_xgboost(objective=objective).predict(xgboost.DMatrix(X))
    assert "its objective gives none" in refusal("probability")
    assert_scores(rows_of(read(), model_step(**FEATURES)), wanted)


@pytest.mark.parametrize("objective", ["binary:logistic", "reg:logistic", "binary:logitraw", "count:poisson"])
@pytest.mark.parametrize("base", [1e-8, 1 - 1e-7])
def test_xgboost_bounds_a_base_score_that_is_a_probability(rows_of, objective, base):
    wanted = in_xgboost(objective=objective, base_score=base).predict(xgboost.DMatrix(X), output_margin=True)
    assert_scores(rows_of(read(), model_step(output="margin", **FEATURES)), wanted)


def test_xgboost_before_3_2_did_not_bound_it(rows_of):
    in_xgboost(lambda saved: saved.update(version=[3, 1, 3]), objective="binary:logistic", base_score=1e-8, eta=0)
    assert_scores(rows_of(read(), model_step(output="margin", **FEATURES)), np.log(1e-8))


def test_a_missing_value_that_xgboost_stored_is_missing(rows_of):
    def as_in_version_1(saved):
        saved["learner"]["attributes"]["scikit_learn"] = json.dumps({"missing": -999, "gamma": np.nan})

    x = np.where(X > 1, -999, X)
    pd.DataFrame(x, columns=["a", "b"]).to_csv("in.csv", index=False)
    wanted = in_xgboost(as_in_version_1).predict(xgboost.DMatrix(x, missing=-999))
    assert_scores(rows_of(read(), model_step(**FEATURES)), wanted)


def as_catboost_exports(loss):
    """One split, with -1 on one side and 2 on the other."""
    nodes = {"treeids": [0] * 3, "nodeids": [0, 1, 2], "featureids": [0] * 3, "values": [0.0] * 3}
    nodes |= {"modes": ["BRANCH_GT", "LEAF", "LEAF"], "truenodeids": [2, 0, 0], "falsenodeids": [1, 0, 0]}
    leaves = {"treeids": [0, 0], "nodeids": [1, 2], "ids": [0, 0], "weights": [-1.0, 2.0]}
    lists = {f"nodes_{key}": each for key, each in nodes.items()} | {f"target_{key}": leaves[key] for key in leaves}
    trees = helper.make_node("TreeEnsembleRegressor", ["x"], ["predictions"], domain="ai.onnx.ml", n_targets=1, **lists)
    ports = ([helper.make_tensor_value_info(name, 1, ["N", width])] for name, width in [("x", 2), ("predictions", 1)])
    opsets = [helper.make_opsetid("ai.onnx.ml", 2)]
    model = helper.make_model(
        helper.make_graph([trees], "CatBoostModel", *ports),
        producer_name="CatBoost",
        opset_imports=opsets,
        ir_version=8,
    )
    helper.set_model_props(model, {"params": json.dumps({"loss_function": {"type": loss}})} if loss else {})
    onnx.save(model, "model")
    return np.where(X[:, 0] > 0, 2.0, -1.0)


@pytest.mark.parametrize("runtime", ["native", "onnxruntime"])
@pytest.mark.parametrize(("loss", "link"), [("Poisson", np.exp), ("Tweedie", np.exp), ("RMSE", np.positive)])
def test_a_catboost_prediction_is_no_logarithm(rows_of, loss, link, runtime):
    margin, options = as_catboost_exports(loss), {"path": "model", "runtime": runtime} | FEATURES
    rows = rows_of(read(), {"model": options}, {"model": options | {"outputs": {"prediction": "p", "margin": "m"}}})
    for column, wanted in [("predictions", link(margin)), ("p", link(margin)), ("m", margin)]:
        assert_scores(rows, wanted, column)


def test_a_catboost_export_without_its_loss_has_no_prediction(refusal):
    as_catboost_exports(None)
    assert "may be a logarithm" in refusal("prediction")
