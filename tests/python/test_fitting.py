"""Fitted steps against scikit-learn, and the folder that a fit saves."""

import json
import shutil
from pathlib import Path

import duckdb
import numpy as np
import pandas as pd
import pytest
from sklearn import impute, preprocessing

EXAMPLES = Path(__file__).resolve().parents[2] / "examples"
NUMBERS = ["normal", "ties", "constant", "large"]


def make_table(seed, rows):
    rng = np.random.default_rng(seed)
    table = pd.DataFrame(
        {
            "normal": rng.normal(3, 2, rows),
            "ties": rng.choice([0.0, 0, 0, 0, 1, 2, 7], rows),
            "constant": np.full(rows, 0.1),
            "large": 1e9 + rng.random(rows),
            "word": rng.choice(
                ["a", "B", "é", "null", "~", "x: y", "${z}", "rare", "2"], rows, p=[*[0.1225] * 7, 0.02, 0.1225]
            ),
            "code": rng.integers(-3, 12, rows),
        }
    )
    table.loc[rng.random(rows) < 0.1, "normal"] = np.nan
    return table


TRAIN, SERVE = make_table(1, 600), make_table(2, 200)


@pytest.fixture
def fit(graphynx, tmp_path):
    """Fits steps on train.csv, into the folder `fitted`."""
    TRAIN.to_csv(tmp_path / "train.csv", index=False)
    SERVE.to_csv(tmp_path / "serve.csv", index=False, na_rep="nan")

    def run(*steps, status=0, read="train.csv", params=None, options=(), **others):
        flows = {"main": [{"read": read}, *steps, {"write": "${out}"}], **others}
        (tmp_path / "job.yaml").write_text(
            json.dumps({"graphynx": 1, "params": {"out": None, **(params or {})}, "flows": flows})
            .replace("null}", "}")
            .replace("null,", ",")
        )
        return graphynx("fit", "job.yaml", "--output", "fitted", *options, cwd=tmp_path, status=status)

    return run


@pytest.fixture
def serve(graphynx, tmp_path):
    def run(*options, path="serve.csv", status=0):
        done = graphynx(
            "run", "fitted", "--set", f"input={path}", "--set", "out=out.parquet", *options, cwd=tmp_path, status=status
        )
        return done if status else pd.read_parquet(tmp_path / "out.parquet")

    return run


def on(device):
    return ["--device", device] if device != "webgpu:0" else pytest.skip("WebGPU has no f64")


@pytest.mark.filterwarnings("ignore::UserWarning")
def test_numeric_steps_match_scikit_learn(fit, serve, device):
    complete = NUMBERS[1:]
    ordinal = {"encode": "ordinal", "quantile_method": "averaged_inverted_cdf"}
    cases = {
        "mean": ("impute", {"with": "mean"}, NUMBERS, impute.SimpleImputer()),
        "median": ("impute", {"with": "median"}, NUMBERS, impute.SimpleImputer(strategy="median")),
        "mode": ("impute", {"with": "most_frequent"}, NUMBERS, impute.SimpleImputer(strategy="most_frequent")),
        "z": ("standardize", {}, NUMBERS, preprocessing.StandardScaler()),
        "unit": ("min_max", {}, NUMBERS, preprocessing.MinMaxScaler()),
        "fifth": ("buckets", {}, complete, preprocessing.KBinsDiscretizer(5, **ordinal)),
        "seventh": ("buckets", {"count": 7}, complete[1:], preprocessing.KBinsDiscretizer(7, **ordinal)),
    }
    fit(
        *(
            {kind: {"columns": columns, "name": name + "_{}", **options}}
            for name, (kind, options, columns, _) in cases.items()
        )
    )
    got = serve(*on(device), "--strict")
    for name, (_, _, columns, reference) in cases.items():
        want = reference.fit(TRAIN[columns]).transform(SERVE[columns])
        for place, column in enumerate(columns):
            # A spread of 1 around 1e9 leaves 7 digits.
            np.testing.assert_allclose(
                got[f"{name}_{column}"],
                want[:, place],
                rtol=1e-12,
                atol=1e-6 if column == "large" else 1e-12,
                err_msg=f"{name} {column}",
            )


@pytest.mark.parametrize(
    ("ours", "theirs"), [({}, {}), ({"min_count": 38}, {"min_frequency": 38}), ({"max_size": 4}, {"max_categories": 5})]
)
def test_vocabularies_match_scikit_learn(fit, serve, device, ours, theirs):
    columns = ["word", "code"]
    fit(
        {"codes": {"columns": columns, "name": "n_{}", **ours}},
        {"one_hot": {"columns": columns, "name": "is_{}", **ours}},
    )
    got = serve(*on(device), "--strict")
    train, new = (table[columns].astype({"word": object}) for table in (TRAIN, SERVE))
    assert (
        got[["n_word", "n_code"]].to_numpy() == preprocessing.OrdinalEncoder(**theirs).fit(train).transform(new)
    ).all()
    hot = np.hstack([np.stack(got["is_word"]), np.stack(got["is_code"])])
    assert np.array_equal(hot, preprocessing.OneHotEncoder(sparse_output=False, **theirs).fit(train).transform(new))


def test_each_rule_for_unseen_values(fit, serve, tmp_path):
    (tmp_path / "train.csv").write_text("id,k\n1,b\n2,a\n3,\n")
    (tmp_path / "serve.csv").write_text("id,k\n1,b\n2,new\n3,\n")
    fit(
        *(
            {kind: {"columns": "k", "unseen": rule, "name": f"{kind}_{rule}"}}
            for kind in ("codes", "one_hot")
            for rule in ("ignore", "other")
        )
    )
    got = serve()
    assert got["codes_ignore"].fillna(-1).tolist() == [1, -1, -1]
    assert got["codes_other"].fillna(-1).tolist() == [1, 2, -1]
    assert np.stack(got["one_hot_ignore"]).tolist() == [[0, 1], [0, 0], [0, 0]]
    assert np.stack(got["one_hot_other"]).tolist() == [[0, 1, 0], [0, 0, 1], [0, 0, 0]]
    for kind in "codes", "one_hot":
        fit({kind: "k"})
        message = serve(status=1).stderr
        assert "serve.csv:3" in message
        assert '"new" is not among the values that were learned' in message.replace("'", '"')


def test_a_step_learns_from_the_results_of_those_before_it(fit, serve):
    fit({"impute": "normal"}, {"standardize": "normal"})
    filled = impute.SimpleImputer().fit(TRAIN[["normal"]])
    scaler = preprocessing.StandardScaler().fit(filled.transform(TRAIN[["normal"]]))
    np.testing.assert_allclose(
        serve()["normal"], scaler.transform(filled.transform(SERVE[["normal"]]))[:, 0], atol=1e-12
    )


def test_a_bad_row_is_left_out_of_every_step(fit, serve, tmp_path):
    (tmp_path / "train.csv").write_text("a,b\n" + "0,1\n2,3\n" * 50 + "1000,oops\n")
    (tmp_path / "serve.csv").write_text("a,b\n2,3\n")
    done = fit({"min_max": "a"}, {"min_max": "b"}, read={"path": "train.csv", "rejects": "bad.csv"})
    assert "Rejected 1 row" in done.stderr
    assert "oops" in (tmp_path / "bad.csv").read_text()
    assert serve().to_dict("records") == [{"a": 1, "b": 1}]


@pytest.mark.parametrize("name", ["serve.csv", "serve.jsonl", "serve.parquet"])
def test_types_and_selections_are_frozen(fit, serve, tmp_path, name):
    (tmp_path / "train.csv").write_text("x1,x2,zip,label\n0.5,1,A1,1\n1.5,3,007,0\n")
    fit({"standardize": "columns('^x')"}, {"drop": "label"}, {"tensor": {"name": "t", "values": ["* exclude (zip)"]}})
    new = pd.DataFrame({"x3": [9], "zip": ["12"], "x2": [3], "x1": [2]})
    {
        "csv": lambda path: new.to_csv(path, index=False),
        "jsonl": lambda path: new.to_json(path, orient="records", lines=True),
        "parquet": new.to_parquet,
    }[name[6:]](tmp_path / name)
    got = serve(path=name)
    assert list(got) == ["x1", "x2", "zip", "t"]
    assert (got["zip"][0], got["t"][0].tolist()) == ("12", [2, 1])


def test_a_missing_column_and_a_changed_type_are_named(fit, serve, tmp_path):
    (tmp_path / "train.csv").write_text("a,b\n1,2\n3,4\n")
    fit({"min_max": "a"})
    (tmp_path / "serve.csv").write_text("a,c\n1,2\n")
    assert 'the input has no column "b"' in serve(status=2).stderr
    (tmp_path / "serve.csv").write_text("a,b\n1,2.5\n")
    assert 'column "b" is i64' in serve(status=1).stderr


def test_the_spelling_of_dates_and_numbers_is_frozen(fit, serve, tmp_path):
    (tmp_path / "train.csv").write_text("day;x\n25/03/2024;0,5\n01/02/2024;1000,5\n")
    (tmp_path / "serve.csv").write_text("day;x\n01/02/2024;1,000\n")
    fit({"impute": "x"}, {"derive": {"day": "month(day)"}})
    assert serve().to_dict("records") == [{"day": 2, "x": 1}]


def test_the_folder_holds_side_tables_and_other_files_flows(fit, serve, tmp_path):
    (tmp_path / "lib" / "parts").mkdir(parents=True)
    (tmp_path / "lib" / "parts" / "1.csv").write_text("word,weight\na,1\n")
    (tmp_path / "lib" / "parts" / "2.csv").write_text("word,weight\nB,3\n")
    (tmp_path / "lib" / "side.yaml").write_text(
        "graphynx: 1\nparams: {k: 10}\nflows:\n  w:\n  - read: parts/*.csv\n  - derive:\n      weight: weight * ${k}\n"
    )
    steps = {"join": {"with": "lib/side.yaml#w", "key": "word"}}, {"filter": "code >= ${least}"}, {"min_max": "weight"}
    fit(*steps, params={"least": 0}, options=["--set", "least=5"])
    shutil.rmtree(tmp_path / "lib")
    (tmp_path / "train.csv").unlink()
    want = SERVE[SERVE["word"].isin(["a", "B"]) & (SERVE["code"] >= 5)]
    assert serve()["weight"].tolist() == (want["word"] == "B").tolist()


def test_a_side_table_whose_pattern_starts_at_the_root_is_copied(fit, serve, tmp_path):
    (tmp_path / "side.csv").write_text("word,weight\na,1\nB,3\n")
    pattern = "/?" + str(tmp_path / "side.csv")[2:]
    fit({"join": {"with": "side", "key": "word"}}, {"min_max": "weight"}, side=[{"read": pattern}])
    (tmp_path / "side.csv").unlink()
    assert set(serve()["weight"]) == {0, 1}


def test_the_model_may_come_later(fit, serve, tmp_path):
    tensor = {"tensor": {"name": "x", "values": ["ties"] * 32}}
    done = fit({"standardize": "ties"}, tensor, {"model": "models/delay.onnx"}, {"select": ["p"]})
    assert "put it at fitted/delay.onnx" in done.stderr
    shutil.copy(EXAMPLES / "flights" / "delay.onnx", tmp_path / "fitted")
    assert serve()["p"].between(0, 1).sum() == len(SERVE)


def test_what_cannot_be_fitted_is_refused(fit, graphynx, tmp_path):
    assert "there is no step to fit" in fit({"limit": 1}, status=2).stderr
    assert "a number or a bool" in fit({"standardize": "word"}, status=2).stderr
    assert '"normal" has no values' in fit({"filter": "false"}, {"impute": "normal"}, status=1).stderr
    assert "infinite" in fit({"derive": {"x": "1 / ties"}}, {"min_max": "x"}, status=1).stderr
    assert not (tmp_path / "fitted").exists()
    assert "it has not been fitted" in graphynx("run", "job.yaml", "--set", "out=o.csv", cwd=tmp_path, status=2).stderr
    (tmp_path / "fitted").mkdir()
    (tmp_path / "fitted" / "pipeline.yaml").write_text("mine")
    assert "is in use" in fit({"impute": "normal"}, status=2).stderr
    assert (tmp_path / "fitted" / "pipeline.yaml").read_text() == "mine"


def test_the_example_is_fitted_on_one_half_and_applied_to_the_other(graphynx, device, tmp_path):
    flights = EXAMPLES / "flights" / "flights.csv.zst"
    graphynx("fit", EXAMPLES / "features" / "pipeline.yaml", "--output", "fitted", "--set", "out=first", cwd=tmp_path)
    params = [f"input={flights}", "out=second", "from=2013-07-01", "until=2014-01-01"]
    graphynx("run", "fitted", *(f"--set={param}" for param in params), *on(device), cwd=tmp_path)
    got = pd.read_parquet(tmp_path / "second" / "features.parquet")

    graphynx(
        "convert",
        flights,
        "clean.parquet",
        "--read",
        "types: {dep_delay: i32, distance: i32}",
        "--rejects",
        "bad.csv",
        cwd=tmp_path,
    )
    want = duckdb.sql(f"""
        select month, avg(dep_delay) over (partition by tailnum order by epoch(time_hour) + 60 * minute
                                           range between {30 * 86400} preceding and 1 preceding) as delay
        from read_parquet('{tmp_path / "clean.parquet"}', file_row_number = true)
        where dep_delay is not null and tailnum <> 'NA' order by file_row_number""").df()
    first, second = want[want["month"] <= 6]["delay"], want[want["month"] > 6]["delay"]
    first, second = first.fillna(first.median()), second.fillna(first.median())
    np.testing.assert_allclose(got["plane_delay"], second, rtol=1e-12, atol=1e-12)
    np.testing.assert_allclose(np.stack(got["x"])[:, 0], (second - first.mean()) / first.std(ddof=0), atol=1e-5)


def test_a_tie_at_the_top_keeps_its_own_bucket(fit, serve):
    """The sevenths are 0, 0, 0, 1, 2 and 7. scikit-learn before 1.10 drops the last, and joins 2 and 7."""
    fit({"buckets": {"columns": ["ties"], "count": 7}})
    assert serve()["ties"].tolist() == SERVE["ties"].map({0: 0, 1: 1, 2: 2, 7: 3}).tolist()


def test_a_column_that_was_empty_in_training_takes_any_value_later(fit, serve, tmp_path):
    (tmp_path / "few.csv").write_text("age,notes\n30,\n40,\n")
    (tmp_path / "new.csv").write_text("age,notes\n40,hello\n")
    fit({"standardize": "age"}, read="few.csv")
    assert serve(path="new.csv").to_dict("records") == [{"age": 1.0, "notes": "hello"}]
