"""What a fit works out from many rows stays as it was in training, in every front end."""

import base64
import json
import pickle
import random
import re
import shutil
import stat
from datetime import UTC, date, datetime, time
from decimal import Decimal
from pathlib import Path

import graphynx as gx
import numpy as np
import pandas as pd
import pyarrow as pa
import pytest
from graphynx.sklearn import Transformer

TRAINING = "shop,cost,fraud\nnorth,10,0\nnorth,20,0\nnorth,30,0\nnorth,40,1\nsouth,5,1\n,7,1\n,9,0\n"
NEW = {"shop": ["north", "south", "west", None], "cost": [1, 2, 3, 4]}
DELAY_MODEL = Path(__file__).resolve().parents[2] / "examples" / "flights" / "delay.onnx"


def rates(rows):
    return rows.group_by("shop").agg(v="avg(fraud)")


def counts(rows):
    return rows.group_by("shop").agg(n="count(*)")


def left_join(rows, side):
    return rows.join(side, on="shop", how="left")


def worst_rows(rows):
    ranked = rows.window({"place": "row_number()"}, by="shop", order="cost desc")
    return ranked.filter("place = 1").select("shop", v="fraud")


def twice_encoded(rows):
    once = left_join(rows, rates(rows).rename({"v": "rate"}))
    return left_join(once, once.group_by("shop").agg(v="max(fraud - rate)"))


# Each gives its `v` for the new rows.
FEATURES = {
    "aggregate": (lambda t: left_join(t, rates(t)), [0.25, 1, None, None]),
    "after a fitted step": (lambda t: left_join(t.min_max("cost"), rates(t.min_max("cost"))), [0.25, 1, None, None]),
    "before a fitted step": (lambda t: left_join(t, rates(t)).impute("v"), [0.25, 1, 0.4, 0.4]),
    "chain": (twice_encoded, [0.75, 0, None, None]),
    "distinct": (lambda t: left_join(t, t.distinct("shop").select("shop", v="fraud")), [0, 1, None, None]),
    "top k": (lambda t: left_join(t, t.sort("cost desc").limit(1).select("shop", v="fraud")), [1, None, None, None]),
    "top of each group": (lambda t: left_join(t, worst_rows(t)), [1, 1, None, None]),
    "semi": (lambda t: t.join(t.filter("fraud = 0"), on="shop", how="semi").derive(v="cost"), [1]),
    "anti": (lambda t: t.join(t.filter("fraud = 0"), on="shop", how="anti").derive(v="cost"), [2, 3, 4]),
    "second read": (lambda t: left_join(t, rates(gx.read("train.csv"))), [0.25, 1, None, None]),
    "rule on the groups": (lambda t: left_join(t, rates(t).expect({"known": "v >= 0"})), [0.25, 1, None, None]),
    "over": (lambda t: t.derive(v=gx.col("fraud").mean().over("shop")), [0.25, 1, None, 0.5]),
    "over all rows": (lambda t: t.select("*", v="sum(fraud) over ()"), [3, 3, 3, 3]),
    "window step": (lambda t: t.window({"v": "count(*)"}, by="shop"), [4, 1, 0, 2]),
    "median": (lambda t: t.window({"v": "median(cost) + max(fraud)"}, by="shop"), [26, 6, None, 9]),
    "filter": (lambda t: t.filter("avg(fraud) over (partition by shop) > 0.3").derive(v="cost"), [2, 4]),
    "window of a window": (
        lambda t: t.derive(gap="fraud - avg(fraud) over (partition by shop)", v="max(gap) over (partition by shop)"),
        [0.75, 0, None, 0.5],
    ),
    "ordered whole frame": (
        lambda t: t.derive(
            v="first(fraud) over (partition by shop order by cost desc "
            "rows between unbounded preceding and unbounded following)"
        ),
        [1, 1, None, 0],
    ),
}


@pytest.fixture
def training(here):
    Path("train.csv").write_text(TRAINING)
    return gx.read("train.csv")


@pytest.mark.parametrize(("feature", "expected"), FEATURES.values(), ids=FEATURES)
def test_new_rows_meet_the_groups_of_training(graphynx, training, here, feature, expected):
    flow = feature(training).select("v").write("${out}")
    has_fitted_step = "impute" in repr(flow) or "min_max" in repr(flow)
    before = None if has_fitted_step else flow.collect(params={"out": "before.csv"}).to_dict()
    fitted = pickle.loads(pickle.dumps(flow.fit("fitted", params={"out": "unused.csv"})))
    options = {"params": {"out": "again.csv"}}
    assert has_fitted_step or fitted.collect(**options).to_dict() == before
    Path("train.csv").unlink()
    assert [path.name for path in Path("fitted").iterdir()] == ["pipeline.yaml"]

    assert fitted.with_input(NEW).collect(**options)["v"].to_list() == expected
    assert fitted.with_input(NEW | {"fraud": [1, 0, 1, 0]}).collect(**options)["v"].to_list() == expected
    for scorer in fitted.scorer(), gx.load("fitted")["main"].scorer():
        assert "fraud" not in scorer.input_schema
        requests = [[dict(zip(NEW, row, strict=True))] for row in zip(*NEW.values(), strict=True)]
        assert [value for request in requests for value in scorer.score(request).rows["v"].to_list()] == expected
    pd.DataFrame(NEW).to_csv("new.csv", index=False)
    graphynx("run", "fitted", "--set", "input=new.csv", "--set", "out=new.jsonl", cwd=here)
    assert [json.loads(line)["v"] for line in Path("new.jsonl").read_text().splitlines()] == expected


def test_the_command_freezes_with_no_fitted_step_on_each_device(graphynx, here, device):
    if device == "webgpu:0":
        pytest.skip("WebGPU has no f64")
    Path("train.csv").write_text(TRAINING)
    Path("new.csv").write_text("shop,cost\nsouth,1\nwest,1\nnorth,1\n")
    flows = {
        "rates": [{"read": "${input}"}, {"aggregate": {"by": ["shop"], "values": {"rate": "avg(fraud)"}}}],
        "main": [
            {"read": "${input}"},
            {"join": {"with": "rates", "key": "shop", "how": "left"}},
            {"select": ["rate", "count(*) over (partition by shop) as seen"]},
            {"derive": {"today": "count(*) over ()"}, "frozen": False},
            {"write": "-"},
        ],
    }
    Path("job.yaml").write_text(json.dumps({"graphynx": 1, "params": {"input": "train.csv"}, "flows": flows}))
    said = graphynx("fit", "job.yaml", "--output", "fitted", "--device", device, cwd=here).stderr
    assert "Froze main.2" in said and "Froze main.3" in said and "main.4" not in said
    done = graphynx("run", "fitted", "--set", "input=new.csv", "--device", device, cwd=here)
    assert done.stdout == "rate,seen,today\n1.0,1,3\n,0,3\n0.25,4,3\n"


def test_new_rows_replace_each_read_of_the_training_path(training):
    fitted = rates(training).join(gx.read("train.csv"), on="shop").select("cost", "v").fit("fitted")
    for flow in (fitted, gx.load("fitted")["main"]):
        assert flow.with_input(NEW).collect().to_dict() == {"cost": [1, 2], "v": [0.25, 1]}


def test_groups_on_the_left_of_the_join_are_frozen_too(training):
    fitted = rates(training).join(training, on="shop").select("cost", "v").fit()
    assert fitted.with_input(NEW).collect().to_dict() == {"cost": [1, 2], "v": [0.25, 1]}
    with pytest.raises(gx.PipelineError, match="beside their targets"):
        Transformer(lambda rows: rates(rows).join(rows, on="shop")).fit(pd.read_csv("train.csv"))


@pytest.mark.parametrize(
    ("steps", "expected"),
    [
        (lambda t: counts(t).derive(v="n / sum(n) over ()"), [0.25] * 4),
        (lambda t: left_join(counts(t), t.group_by("shop").agg(v="sum(cost)")).min_max("n"), [1, 2, 3, None]),
        (lambda t: t.join(t.select("cost", v="cost * 2"), on="cost"), [2, 4, 6, 8]),
        (lambda t: t.window({"v": "sum(cost)"}, order="cost"), [1, 3, 6, 10]),
        (lambda t: t.derive(v="max(cost) over ()").unfrozen(), [4] * 4),
    ],
    ids=["summary", "table of groups", "join on single rows", "running window", "unfrozen"],
)
def test_what_is_no_feature_of_training_groups_follows_the_new_rows(training, steps, expected):
    fitted = steps(training.min_max("cost", name="unit")).select("v").fit()
    assert fitted.with_input(NEW).collect()["v"].to_list() == expected


def test_frozen_rows_keep_their_types_and_bits(here):
    odd_nan = np.array([0x7FF8_0000_0000_0123, 1 << 63, 1], "u8").view("f8")
    table = pa.table(
        {
            "key": [1, 2, 3],
            "real": odd_nan,
            "half": np.array([0.1, -2, 6e4], "f2"),
            "wide": pa.array([2**64 - 1, None, 0], pa.uint64()),
            "flag": [True, None, False],
            "${text}": ["", None, "é\0\n007 ${x}"],
            "money": pa.array([Decimal("-0.10"), None, Decimal("99.99")], pa.decimal128(4, 2)),
            "day": [date(1, 1, 1), None, date(9999, 12, 31)],
            "clock": [time(9, 5), None, time(23, 59, 59, 999_999)],
            "local": [datetime(2024, 3, 31, 2, 30), None, datetime(1969, 1, 1)],
            "zoned": pa.array([datetime(2024, 1, 1, tzinfo=UTC), None, None], pa.timestamp("us", "Asia/Tokyo")),
            "size": pa.DictionaryArray.from_arrays([1, None, 0], ["small", "it's [large]"], ordered=True),
            "words": [["a", None], None, []],
            "pair": pa.FixedSizeListArray.from_arrays(np.arange(6, dtype="f4"), 2),
        }
    )
    rows = gx.read(table)
    flow = rows.select("key").join(rows.distinct("key"), on="key")
    flow.fit("fitted")
    got, want = gx.load("fitted")["main"].with_input({"key": [1, 2, 3]}).collect(), flow.collect()
    assert got.schema == want.schema
    assert got["real"].to_numpy().tobytes() == odd_nan.tobytes()
    assert pa.table(got).drop(["real"]).equals(pa.table(want).drop(["real"]))


@pytest.mark.parametrize("feature", ["aggregate", "over"])
def test_a_stray_word_among_the_training_keys_hides_no_other_group(here, feature):
    Path("train.csv").write_text("shop,fraud\n1,0\n2,1\n2.0,0\n007,1\nclosed,1\n")
    fitted = FEATURES[feature][0](gx.read("train.csv")).select("v").fit()
    assert fitted.collect()["v"].to_list() == [0, 1, 0, 1, 1]
    assert fitted.with_input({"shop": [1.0, 2.0, 7.0]}).collect()["v"].to_list() == [0, 0, None]
    assert fitted.with_input({"shop": [1, 2]}).collect()["v"].to_list() == [0, 1]


def test_no_groups_are_a_table_too(training):
    fitted = left_join(training, rates(training.filter("cost < 0"))).select("v").fit()
    assert fitted.with_input(NEW).collect()["v"].to_list() == [None] * 4


def test_a_folder_with_no_frozen_rows_runs_but_is_not_served_until_it_is_fitted_again(graphynx, training, here):
    left_join(training, rates(training)).min_max("cost").select("v").fit("old")
    file = Path("old/pipeline.yaml")
    file.write_text(re.sub(r" *frozen:\n.*\n", "", file.read_text()))
    flow, new = gx.load("old")["main"], {"shop": ["north"], "cost": [1], "fraud": [1]}
    with pytest.warns(UserWarning, match="main.2 takes its groups from these rows"):
        assert flow.with_input(new).collect()["v"].to_list() == [1]
    with pytest.raises(gx.PipelineError, match=r"(?s)main\.2 \(join\).*fit the pipeline"):
        flow.scorer()
    graphynx("fit", "old", "--output", "new", "--set", "input=train.csv", cwd=here)
    assert gx.load("new")["main"].scorer().score(new).rows["v"].to_list() == [0.25]


def test_a_transformer_freezes_and_then_needs_no_label(training):
    frame, rows = pd.read_csv("train.csv"), gx.input()
    transformer = Transformer(left_join(rows, rates(rows)).select("v")).fit(frame)
    made = pickle.loads(pickle.dumps(transformer)).transform(pd.DataFrame(NEW)[:2])
    assert made.tolist() == [[0.25], [1]]


def test_damaged_or_outdated_frozen_rows_are_refused(training):
    training.derive(v="avg(fraud) over (partition by shop)").fit("fitted")
    file = Path("fitted/pipeline.yaml")
    text = file.read_text()
    values = text[text.index("f64, ") + 5 :].partition("]")[0]
    changes = [(values, values[:-8]), (values, "not base64"), ("key_1, text", "key_1"), ("by shop", "by shop, cost")]
    for old, new in [*changes, ("avg(fraud)", "count(*)"), ("avg(fraud) over (partition by shop)", "1")]:
        file.write_text(text.replace(old, new))
        with pytest.raises(gx.PipelineError, match=r"main\.2.*frozen"):
            gx.load("fitted")["main"].with_input(NEW).collect()


def test_random_damage_to_frozen_rows_is_refused_or_harmless(here):
    rows = gx.read({"key": [1, 2], "word": ["1", "é"], "words": [["a", None], []], "day": [date(2024, 1, 5), None]})
    rows.select("key").join(rows.distinct("key"), on="key").fit("fitted")
    file = Path("fitted/pipeline.yaml")
    text, rng, refused = file.read_text(), random.Random(1), 0
    for _ in range(300):
        values = rng.choice(re.findall(r"AQAAAA[\w+/=]*", text))
        damaged = bytearray(base64.b64decode(values))
        damaged[rng.randrange(len(damaged))] = rng.choice([0, 1, 2, 0x7F, 0xFF])
        file.write_text(text.replace(values, base64.b64encode(damaged).decode()))
        try:
            gx.load("fitted")["main"].with_input({"key": [1, 2]}).collect(device="cpu").to_dict()
        except gx.PipelineError:
            refused += 1
    assert 50 < refused < 300


def test_groups_after_a_model_need_that_model(training):
    scored = training.tensor("x", ["cost"] * 32).model("delay.onnx").select(v="avg(p) over ()")
    with pytest.raises(gx.PipelineError, match=r"(?s)no delay\.onnx yet.*frozen: false"):
        scored.fit()
    shutil.copy(DELAY_MODEL, "delay.onnx")
    assert scored.fit().with_input(NEW).collect()["v"].to_list() == scored.collect()["v"].to_list()[:4]


def test_the_folder_is_no_more_readable_than_its_sources(training):
    def modes():
        return {path.name: stat.S_IMODE(path.stat().st_mode) & 0o044 for path in Path("fitted").iterdir()}

    Path("private").mkdir(0o700)
    for side in "side.csv", "private/side.csv":
        Path(side).write_text("shop,floor\nnorth,1\n")
    public = stat.S_IMODE(Path("side.csv").stat().st_mode) & 0o044
    left_join(training, gx.read("side.csv")).codes("shop").fit("fitted")
    assert modes() == {"pipeline.yaml": public, "side.csv": public}
    Path("train.csv").chmod(0o600)
    left_join(training, gx.read("side.csv")).codes("shop").fit("fitted")
    assert modes() == {"pipeline.yaml": 0, "side.csv": public}
    Path("train.csv").chmod(0o644)
    shutil.rmtree("fitted")
    left_join(training, gx.read("private/side.csv")).codes("shop").fit("fitted")
    assert modes() == {"pipeline.yaml": 0, "side.csv": 0}
