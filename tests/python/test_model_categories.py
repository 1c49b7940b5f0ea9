"""Stored categories: how they type a column, which feature they belong to, and what matches none."""

import itertools
import json
from pathlib import Path

import graphynx as gx
import lightgbm
import numpy as np
import pandas as pd
import pytest
import xgboost
from model_runs import assert_scores, export, model_step, read, unmatched
from sklearn import compose, ensemble, impute, pipeline, preprocessing

pytestmark = pytest.mark.usefixtures("here")
ROWS = np.arange(240)
CITIES = ["Berlin", "Köln", "London", "Paris", "Rome"]


def frame_of(categories, **options):
    return pd.DataFrame({"k": pd.Categorical.from_codes(ROWS % len(categories), categories, **options), "x": ROWS / 7})


def in_lightgbm(frame, target=None, **options):
    target = frame["k"].cat.codes * 10.0 if target is None else target
    settings = {"verbose": -1, "min_data_per_group": 1, "num_threads": 1}
    model = lightgbm.train(settings, lightgbm.Dataset(frame, target, **options), 8)
    model.save_model("model")
    return model


def in_xgboost(frame, change=lambda saved: None):
    model = xgboost.XGBRegressor(n_estimators=5, enable_categorical=True, n_jobs=1)
    saved = json.loads(model.fit(frame, frame["k"].cat.codes * 10.0).get_booster().save_raw("json"))
    change(saved)
    Path("model").write_text(json.dumps(saved))
    return model


def trees_of(saved):
    return saved["learner"]["gradient_booster"]["model"]


@pytest.fixture
def refusal(flow):
    return lambda *steps: flow(*steps, {"write": "out.csv"}, status=2).stderr


LISTS = [
    [1.0, 2.0, 3.0],
    [0.5, 1.25, 1e-7],
    np.array([0.1, 0.2, 0.7], "f4"),
    [True, False],
    [2**60 + 1, 2**60, 7],
    ["500", "1,000", "2,000"],
    ["007", "7", "7.0", "1E5"],
    ["1.10", "1.1", "1.2"],
    ["true", "True", "NA"],
    ["01/02/2024", "02/01/2024"],
    [1, 2, "3+"],
    ["none", 2.5, 1, "x"],
]


@pytest.mark.parametrize("categories", LISTS, ids=str)
@pytest.mark.parametrize("dirt", ["", "?", "9.75"])
def test_a_stray_cell_changes_no_other_score(rows_of, categories, dirt):
    frame = frame_of(categories)
    model = in_lightgbm(frame)
    Path("in.csv").write_text(frame.to_csv(index=False) + f"{dirt},1.5\n")
    rows = rows_of(read(), model_step())
    assert_scores(rows[: len(frame)], model.predict(frame))
    is_scored = len(rows) > len(frame)
    assert unmatched() == ({"k": 1} if dirt and is_scored else {})
    if is_scored:
        assert_scores(rows[-1:], model.predict(np.array([[np.nan, 1.5]])))


@pytest.mark.parametrize("categories", [[1.0, 2.0, 3.0], [0.5, 1.5], [True, False], ["10", "20", "3+"]], ids=str)
def test_categories_match_in_any_format_and_type(rows_of, categories):
    frame = frame_of(categories)
    wanted = in_lightgbm(frame).predict(frame)
    plain = frame.assign(k=list(frame["k"]))
    plain.to_csv("in.csv", index=False)
    plain.to_json("in.jsonl", orient="records", lines=True)
    frame.to_parquet("in.parquet")
    plain.astype({"k": str}).to_parquet("text.parquet")
    for source in [read(types={"k": "text"}), read("in.jsonl"), read("in.parquet"), read("text.parquet")]:
        assert_scores(rows_of(source, model_step()), wanted)
    np.testing.assert_allclose(gx.read(frame).model("model").collect()["prediction"].to_list(), wanted)
    scorer = gx.read("in.csv").model("model").scorer()
    np.testing.assert_allclose(scorer.score(plain).rows["prediction"].to_list(), wanted)


def test_features_are_numbers_though_another_step_needs_their_text(rows_of):
    frame = frame_of([0.5, 1.5])
    wanted = in_lightgbm(frame).predict(frame)
    frame.astype(float).to_csv("in.csv", index=False, sep=";", decimal=",")
    spelt = {"derive": {"both": "coalesce(k, '') || coalesce(x, '')"}}
    rows = rows_of(read(), spelt, {"tensor": {"name": "t", "values": ["k", "x"]}}, model_step())
    assert_scores(rows, wanted)
    assert (rows[0]["both"], rows[0]["t"]) == ("0,50,0", [0.5, 0])


def test_infinity_is_a_category(rows_of):
    frame = frame_of([-np.inf, 1.5, np.inf])
    frame.to_csv("in.csv", index=False)
    wanted = in_lightgbm(frame).predict(frame)
    assert_scores(rows_of(read(), model_step()), wanted)


def test_a_scorer_takes_categories_that_its_sample_lacked():
    frame = frame_of(["1", "2", "3+"])
    wanted = in_lightgbm(frame).predict(frame[2:3])
    frame[:2].to_csv("in.csv", index=False)
    scores = gx.read("in.csv").model("model").scorer().score([{"k": "3+", "x": 2 / 7}])
    np.testing.assert_allclose(scores.rows["prediction"].to_list(), wanted)


@pytest.mark.parametrize("is_sorted", [False, True])
def test_a_scorer_warns_of_values_that_match_no_category(device, is_sorted, recwarn):
    frame = frame_of(["a", "b"])
    in_lightgbm(frame)
    frame.to_csv("in.csv", index=False)
    flow = gx.read("in.csv").model("model")
    scorer = (flow.sort("x") if is_sorted else flow).scorer(device=device)
    with pytest.warns(gx.NoteWarning, match='values of "k" matched none'):
        scorer.score([{"k": "z", "x": 1}])
    recwarn.clear()
    scorer.score([{"k": "a", "x": 1}, {"k": None, "x": 1}])
    assert not recwarn


def test_values_that_match_no_category_are_counted(flow, device):
    frame = frame_of(["a", "b", "c"]).assign(j=pd.Categorical.from_codes(ROWS % 2, [5, 6]))
    in_xgboost(frame)
    Path("in.csv").write_text("k,x,j\n" + "a,1,5\nz,1,5\n,1,7\nz,1,\ny,-1,7\n" * 300)
    steps = read(), {"filter": "x > 0"}, model_step(), {"write": "out.csv"}
    done = flow(*steps, options=["--device", device])
    assert unmatched() == {"k": 600, "j": 300}
    assert '600 values of "k" matched none' in done.stderr
    assert json.loads(Path("report.json").read_text())["steps"][2]["device"] == device


def test_a_type_that_cannot_tell_the_categories_apart_is_refused(refusal):
    pd.DataFrame({"k": [1, 1000], "x": 1.5}).to_parquet("in.parquet")
    for categories, words in [(["1", "01"], "from another"), (["1", "1,000"], "not clear"), (["a", "b"], "codes")]:
        in_lightgbm(frame_of(categories))
        assert words in refusal(read("in.parquet"), model_step())
    Path("in.csv").write_text("k,x\n0,1\n1,2\n")
    assert "categorical: []" in refusal(read(), model_step())


def test_a_one_hot_is_not_changed_by_a_stray_cell(rows_of):
    Path("in.csv").write_text("a,b\n1.0,1\n2.0,2\n?,1\n")
    values = [{"one_hot": "a", "of": [1, 2]}, {"one_hot": "b", "of": ["1", "2", "3+"]}]
    rows = rows_of(read(), {"tensor": {"name": "t", "values": values}})
    assert [row["t"] for row in rows] == [[1, 0, 1, 0, 0], [0, 1, 0, 1, 0], [0, 0, 1, 0, 0]]


def test_names_that_xgboost_cut_short_must_be_given(rows_of, refusal):
    def as_in_version_3_2(saved):
        saved["version"] = [3, 2, 0]
        stored = trees_of(saved)["cats"]["enc"][0]
        stored["offsets"] = [0, *itertools.accumulate(map(len, CITIES))]
        del stored["values"][stored["offsets"][-1] :]

    frame = frame_of(CITIES)
    frame.to_csv("in.csv", index=False)
    wanted = in_xgboost(frame).predict(frame)
    assert_scores(rows_of(read(), model_step()), wanted)
    in_xgboost(frame, as_in_version_3_2)
    assert "categories: {k: [a, b]}" in refusal(read(), model_step())
    assert "are not the 5" in refusal(read(), model_step(categories={"k": CITIES[::-1]}))
    assert_scores(rows_of(read(), model_step(categories={"k": CITIES})), wanted)


@pytest.mark.parametrize("is_saved_again", [False, True])
def test_an_old_xgboost_model_needs_its_codes_or_categories(rows_of, refusal, is_saved_again):
    def as_before_3_1(saved):
        trees_of(saved)["cats"] = {"enc": [], "feature_segments": [], "sorted_idx": []}
        if not is_saved_again:
            saved["version"] = [3, 0, 5]
            del trees_of(saved)["cats"]

    frame = frame_of([1, 2, 3])
    frame.to_csv("in.csv", index=False)
    wanted = in_xgboost(frame, as_before_3_1).predict(frame)
    assert "categorical: []" in refusal(read(), model_step())
    assert "categorical: []" in refusal(read(), model_step(categorical=["k"]))
    assert_scores(rows_of(read(), {"derive": {"k": "k - 1"}}, model_step(categorical=[])), wanted)
    scored = gx.read("in.csv").model("model", categories={"k": [1, 2, 3]}).collect()
    np.testing.assert_allclose(scored["prediction"].to_list(), wanted, rtol=1e-5)


def test_xgboost_that_was_trained_on_an_array_takes_codes(rows_of):
    x = np.column_stack([ROWS % 3, ROWS / 7])
    model = xgboost.XGBRegressor(n_estimators=3, enable_categorical=True, feature_types=["c", "q"], n_jobs=1)
    model.fit(x, x[:, 0]).save_model("model.json")
    pd.DataFrame(x, columns=["k", "x"]).to_csv("in.csv", index=False)
    assert_scores(rows_of(read(), model_step("model.json", features=["k", "x"])), model.predict(x))


@pytest.mark.parametrize("seed", range(25))
def test_lightgbm_lists_go_to_the_right_columns_or_are_refused(seed):
    random = np.random.default_rng(seed)
    frame = pd.DataFrame({f"c{i}": random.integers(0, random.integers(1, 5), len(ROWS)) for i in range(4)})
    target = frame @ np.array([1, 3, 9, 27])
    listed = sorted(random.choice(frame.columns, random.integers(1, 4), replace=False).tolist())
    for name in listed:
        categories = [[1, 2, 3, 4, 5], [3, 0, 1, 2], list("abcd"), [1, 2, 3, "4+"]][random.integers(4)]
        frame[name] = pd.Categorical.from_codes(frame[name], categories, ordered=bool(random.integers(2)))
    chosen = random.choice(frame.columns, len(listed), replace=False).tolist() if seed % 3 else "auto"
    wanted = in_lightgbm(frame, target, categorical_feature=chosen).predict(frame)
    frame.to_csv("in.csv", index=False)
    try:
        scored = gx.read("in.csv").model("model").collect()
    except gx.PipelineError as error:
        assert "categorical: [a, b]" in str(error)
        scored = gx.read("in.csv").model("model", categorical=listed).collect()
    np.testing.assert_allclose(scored["prediction"].to_list(), wanted)


def test_lightgbm_needs_no_help_where_only_one_assignment_fits(rows_of):
    for categories, other in [(["a", "b", "c"], ROWS % 2), ([0, 1, 2], ROWS % 2), ([4, 5, 6], ROWS % 5 / 4)]:
        frame = frame_of(categories).assign(x=other)
        frame.to_csv("in.csv", index=False)
        wanted = in_lightgbm(frame, frame["k"].cat.codes + 9 * other).predict(frame)
        assert_scores(rows_of(read(), model_step()), wanted)


def forest_after(*columns):
    return pipeline.make_pipeline(compose.make_column_transformer(*columns), ensemble.RandomForestRegressor(3))


def test_an_onnx_encoder_of_text_reads_its_column_as_spelt(rows_of):
    frame = pd.DataFrame({"zip": np.array(["1.10", "1.1", "5"])[ROWS % 3], "size": np.array(["1", "2"])[ROWS % 2]})
    one_hot = pipeline.make_pipeline(
        impute.SimpleImputer(missing_values="", strategy="constant"),
        preprocessing.OneHotEncoder(handle_unknown="ignore"),
    )
    ordinal = preprocessing.OrdinalEncoder(handle_unknown="use_encoded_value", unknown_value=-1)
    frame = frame.astype(object)
    model = export(forest_after((one_hot, ["zip"]), (ordinal, ["size"])).fit(frame, ROWS % 6), frame)
    frame.loc[0], frame.loc[1] = ["5.0", "3"], ["", "3"]
    frame.to_csv("in.csv", index=False)
    for options in [{"features": "auto"}, {}]:
        given = frame if options else frame.drop(1)
        assert_scores(rows_of(read(), model_step(**options)), model.predict(given))
    assert unmatched()["zip"] == 1


@pytest.mark.parametrize("runtime", ["native", "onnxruntime"])
def test_nan_is_no_category_of_an_onnx_encoder(rows_of, device, runtime):
    x = (ROWS % 3).astype("f4")[:, None]
    model = export(forest_after((preprocessing.OneHotEncoder(handle_unknown="ignore"), [0])).fit(x, x[:, 0] == 0), x)
    Path("in.csv").write_text("k,other\n0,1\n,1\nnan,1\n1e30,1\n7,1\n0.5,1\n")
    rows = rows_of(read(), model_step(features=["k"], runtime=runtime), options=["--device", device])
    assert_scores(rows, model.predict([[0], [np.nan], [np.nan], [1e30], [7]]))
    assert unmatched() == {"k": 3}
    assert "0.5 is not a whole number" in Path("bad.csv").read_text()
