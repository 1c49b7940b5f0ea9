"""Trees that are trained on the flights, with their missing values, against their own libraries' predictions."""

import json
from pathlib import Path

import lightgbm
import numpy as np
import onnx
import onnxmltools
import onnxruntime
import pandas as pd
import pyarrow.csv
import pytest
import skl2onnx
import threadpoolctl
import xgboost
from onnxmltools.convert.common.data_types import FloatTensorType
from sklearn import compose, ensemble, impute, linear_model, pipeline, preprocessing

NUMBERS = ["dep_delay", "dep_time", "air_time", "distance", "month", "hour"]
CATEGORIES = ["carrier", "dest", "day"]
# So close that their margins cross.
LEVELS = np.array([0.45, 0.5, 0.55])
TREES = {"n_estimators": 30, "random_state": 1}


@pytest.fixture(autouse=True)
def one_training_thread():
    """OpenMP's threads spin, so beside another suite a fit of a second can take a minute."""
    with threadpoolctl.threadpool_limits(1):
        yield


@pytest.fixture(scope="module")
def flights():
    path = Path(__file__).resolve().parents[2] / "examples/flights/flights.csv.zst"
    table = pyarrow.csv.read_csv(
        path, parse_options=pyarrow.csv.ParseOptions(newlines_in_values=True, invalid_row_handler=lambda _: "skip")
    )
    frame = table.to_pandas().sample(6000, random_state=1).reset_index(drop=True)
    frame[NUMBERS] = frame[NUMBERS].apply(pd.to_numeric, errors="coerce")
    frame = frame[
        frame["carrier"].str.fullmatch(r"\w+") & frame["dest"].str.fullmatch(r"\w+") & frame["distance"].notna()
    ]
    frame = frame.reset_index(drop=True)
    frame.loc[::50, "dest"] = None
    frame["late"] = (frame["arr_delay"].fillna(99) > 15).astype(int)
    frame["delay"] = frame["arr_delay"].fillna(0)
    frame["airport"] = frame["origin"].astype("category").cat.codes
    assert frame[NUMBERS].isna().any().sum() == 3
    return frame.astype(dict.fromkeys(CATEGORIES, "category"))


def features_for(flights, has_categories):
    return flights[NUMBERS + CATEGORIES * has_categories]


class Job:
    """One flow with many models, so that a device compiles once."""

    def __init__(self, folder):
        self.folder, self.steps, self.expected = folder, [], {}

    def path(self, extension):
        return self.folder / f"m{len(self.steps)}{extension}"

    def add(self, path, features="auto", **outputs):
        names = {output: f"{path.stem}_{output}" for output in outputs}
        self.steps.append({"model": {"path": path.name, "features": features, "outputs": names}})
        self.expected |= {names[output]: values for output, values in outputs.items()}

    def check(self, rows_of, flights, device):
        # Columns go by name, so their order is free.
        flights[[*NUMBERS, *CATEGORIES, "origin"][::-1]].to_csv(self.folder / "in.csv", index=False)
        rows = rows_of({"read": "in.csv"}, *self.steps, {"select": list(self.expected)}, options=["--device", device])
        for name, want in self.expected.items():
            got = np.array([row[name] for row in rows])
            if got.dtype.kind == "f":
                np.testing.assert_allclose(got, want, rtol=1e-5, atol=1e-5, err_msg=name)
            else:
                assert list(got) == list(want), name
        report = json.loads((self.folder / "report.json").read_text())
        return {step["device"] for step in report["steps"] if step["kind"] == "model"}


def predictions(model, x):
    if not hasattr(model, "predict_proba"):
        return {"prediction": model.predict(x)}
    chances = model.predict_proba(x)
    return {"probability": chances[:, 1] if chances.shape[1] == 2 else chances, "label": model.predict(x)}


def test_xgboost_files(rows_of, flights, device, tmp_path):
    job = Job(tmp_path)
    watched = {"eval_set": [(features_for(flights, False)[4000:], flights["late"][4000:])], "verbose": False}
    for model, target, extension, settings in [
        (xgboost.XGBClassifier(max_depth=8, **TREES), "late", ".json", {}),
        (xgboost.XGBClassifier(enable_categorical=True, max_depth=5, **TREES), "late", ".json", {}),
        (xgboost.XGBRegressor(enable_categorical=True, max_depth=14, **TREES), "delay", ".ubj", {}),
        (xgboost.XGBClassifier(**TREES), "airport", ".ubj", {}),
        (xgboost.XGBClassifier(multi_strategy="multi_output_tree", **TREES), "airport", ".json", {}),
        (xgboost.XGBRFClassifier(**TREES), "late", ".json", {}),
        (xgboost.XGBRegressor(objective="count:poisson", **TREES), "minute", ".json", {}),
        (
            xgboost.XGBRegressor(objective="binary:logitraw", rate_drop=0.2, booster="dart", **TREES),
            "late",
            ".json",
            {},
        ),
        (xgboost.XGBRegressor(objective="reg:quantileerror", quantile_alpha=LEVELS, **TREES), "minute", ".json", {}),
        (xgboost.XGBRegressor(objective="reg:expectileerror", expectile_alpha=LEVELS, **TREES), "minute", ".ubj", {}),
        (xgboost.XGBClassifier(early_stopping_rounds=3, learning_rate=1, **TREES), "late", ".json", watched),
    ]:
        x = features_for(flights, model.enable_categorical and len(job.steps) in (1, 2))
        model.fit(x[:4000], flights[target][:4000], **settings).save_model(job.path(extension))
        job.add(job.path(extension), margin=model.predict(x, output_margin=True), **predictions(model, x))
    assert job.check(rows_of, flights, device) == {device}


def test_lightgbm_files(rows_of, flights, device, tmp_path):
    job, quiet = Job(tmp_path), TREES | {"verbose": -1}
    for model, target, has_categories in [
        (lightgbm.LGBMClassifier(**quiet), "late", False),
        (lightgbm.LGBMClassifier(sigmoid=0.7, min_data_per_group=10, **quiet), "late", True),
        (lightgbm.LGBMRegressor(num_leaves=200, min_child_samples=2, **quiet), "delay", True),
        (lightgbm.LGBMClassifier(**quiet), "airport", False),
        (lightgbm.LGBMClassifier(boosting_type="rf", subsample=0.6, subsample_freq=1, **quiet), "late", False),
        (lightgbm.LGBMRegressor(zero_as_missing=True, reg_sqrt=True, **quiet), "delay", False),
        (lightgbm.LGBMRegressor(use_missing=False, objective="tweedie", **quiet), "minute", False),
    ]:
        x = features_for(flights, has_categories)
        model.fit(x[:4000], flights[target][:4000]).booster_.save_model(job.path(".txt"))
        job.add(job.path(".txt"), margin=model.predict(x, raw_score=True), **predictions(model, x))
    # WebGPU has no `exp` of f64.
    assert job.check(rows_of, flights, device) == {device, "cpu" if device.startswith("webgpu") else device}


def test_onnx_exports(rows_of, flights, device, tmp_path):
    job, x = Job(tmp_path), flights[NUMBERS].to_numpy("f4")
    types = {"initial_types": [("x", FloatTensorType([None, len(NUMBERS)]))]}

    def from_sklearn(model):
        exported = skl2onnx.to_onnx(model, x[:1], target_opset=18)
        # skl2onnx leaves out where a forest sends missing values.
        for attribute in exported.graph.node[0].attribute:
            if attribute.name == "nodes_missing_value_tracks_true":
                attribute.ints[:] = [int(left) for tree in model.estimators_ for left in tree.tree_.missing_go_to_left]
        return exported

    def filled(*steps):
        return pipeline.make_pipeline(impute.SimpleImputer(strategy="median"), *steps)

    for model, target, export in [
        (ensemble.RandomForestClassifier(n_estimators=31, random_state=1), "late", from_sklearn),
        (ensemble.RandomForestClassifier(max_depth=7, **TREES), "origin", from_sklearn),
        (ensemble.RandomForestRegressor(max_depth=12, **TREES), "delay", from_sklearn),
        (filled(ensemble.RandomForestClassifier(max_depth=9, **TREES)), "late", from_sklearn),
        (filled(ensemble.GradientBoostingClassifier(**TREES)), "late", from_sklearn),
        (filled(ensemble.GradientBoostingClassifier(**TREES)), "airport", from_sklearn),
        (filled(preprocessing.StandardScaler(), linear_model.LogisticRegression()), "origin", from_sklearn),
        (filled(preprocessing.StandardScaler(), linear_model.LogisticRegression()), "late", from_sklearn),
        (xgboost.XGBClassifier(**TREES), "late", lambda model: onnxmltools.convert_xgboost(model, **types)),
        (
            lightgbm.LGBMClassifier(verbose=-1, **TREES),
            "late",
            lambda model: onnxmltools.convert_lightgbm(model, **types),
        ),
    ]:
        job.path(".onnx").write_bytes(
            export(model.fit(x[:4000], flights[target][:4000].to_numpy())).SerializeToString()
        )
        job.add(job.path(".onnx"), NUMBERS, **predictions(model, x))
        job.steps[-1]["model"]["runtime"] = "native"
    assert job.check(rows_of, flights, device) == {device}


def test_histogram_boosting_takes_missing_values(rows_of, flights, device, tmp_path, monkeypatch):
    # skl2onnx 1.20 puts bools in this list, which protobuf refuses.
    def with_integers(key, value, make=onnx.helper.make_attribute):
        return make(key, list(map(int, value)) if key == "nodes_missing_value_tracks_true" else value)

    monkeypatch.setattr(onnx.helper, "make_attribute", with_integers)
    job, x = Job(tmp_path), flights[NUMBERS].to_numpy("f4")
    classifier, regressor = ensemble.HistGradientBoostingClassifier, ensemble.HistGradientBoostingRegressor
    for kind, target in [(classifier, "late"), (classifier, "origin"), (regressor, "delay")]:
        model = kind(max_iter=10).fit(x[:4000], flights[target][:4000].to_numpy())
        onnx.save(skl2onnx.to_onnx(model, x[:1], target_opset=18), job.path(".onnx"))
        job.add(job.path(".onnx"), NUMBERS, **predictions(model, x))
        job.steps[-1]["model"]["runtime"] = "native"
    assert job.check(rows_of, flights, device) == {device}


def test_a_pipeline_with_text_falls_to_onnx_runtime(graphynx, rows_of, flights, tmp_path):
    x = flights[["origin", "dep_delay", "distance"]].astype({"origin": object, "dep_delay": "f4", "distance": "f4"})
    columns = compose.make_column_transformer(
        (preprocessing.OneHotEncoder(), ["origin"]), (impute.SimpleImputer(), ["dep_delay", "distance"])
    )
    model = pipeline.make_pipeline(columns, ensemble.RandomForestClassifier(max_depth=5, **TREES)).fit(
        x, flights["late"].map({0: "no", 1: "yes"})
    )
    job = Job(tmp_path)
    job.path(".onnx").write_bytes(skl2onnx.to_onnx(model, x[:1], target_opset=18).SerializeToString())
    assert onnxruntime.InferenceSession(job.path(".onnx")).get_outputs()[1].type.startswith("seq(map")
    job.add(job.path(".onnx"), **predictions(model, x))
    job.check(rows_of, flights, "cpu")
    assert (
        'in ONNX Runtime, because of this: its input "origin" is text'
        in graphynx("explain", "job.yaml", cwd=tmp_path).stdout
    )


@pytest.mark.parametrize(
    ("header", "model", "words"),
    [
        (
            "a,b c",
            {"features": ["b c", "a"]},
            '"b c" is given as feature 1, but the model was trained with it as feature 2',
        ),
        ("a,b c", {"features": ["a"]}, "has 2 features, but is given 1"),
        ("a,z", {}, "b_c"),
        ("a,b c,label", {}, "would replace a column"),
        ("a,b c", {"outputs": {"probabilty": "p"}}, "probability"),
        ("a,b c", {"runtime": "torch"}, "libtorch has no `trees`"),
    ],
)
def test_a_mismatch_is_refused(flow, tmp_path, header, model, words):
    x = pd.DataFrame(np.random.default_rng(1).random((200, 2)), columns=["a", "b c"])
    lightgbm.LGBMClassifier(n_estimators=2, verbose=-1).fit(x, x["a"] > 0.5).booster_.save_model(tmp_path / "m.txt")
    (tmp_path / "in.csv").write_text(f"{header}\n" + ",".join("1" for _ in header.split(",")) + "\n")
    assert (
        words in flow({"read": "in.csv"}, {"model": {"path": "m.txt"} | model}, {"write": "out.csv"}, status=2).stderr
    )
