"""A scorer gives what a batch run gives, or is refused. What a fit has stored decides a column's type."""

import random
from datetime import datetime
from pathlib import Path

import graphynx as gx
import pytest

SIDE = {"card": [1, 2, 9], "limit": [50, 70, 10]}
ROWS = {"card": [1, 1, 2], "t": [1, 2, 3], "amount": [10, 20, 40]}


def means(rows, name):
    return rows.group_by("card").agg(**{name: "avg(amount)"})


def earlier(rows, name):
    return rows.select("card", "t", **{name: "amount"})


# Each takes a flow and a name for what it adds.
ON_SINGLE_ROWS = [
    lambda t, name: t.derive(**{name: "amount * t"}),
    lambda t, name: t.filter("amount <> 20"),
    lambda t, name: t.join(gx.read(SIDE).rename({"limit": name}), on="card", how="left"),
    lambda t, name: t.join_asof(gx.read({"t": [0, 2], name: [5, 6]}), on="t"),
]
FITTED = [
    lambda t, name: t.standardize("amount", name=name),
    lambda t, name: t.codes("card", name=name, unseen="other"),
]
ON_GROUPS = [
    lambda t, name: t.join(means(t, name), on="card", how="left"),
    lambda t, name: t.join(t.filter("amount > 15"), on="card", how="semi"),
    lambda t, name: t.derive(**{name: "amount - avg(amount) over (partition by card)"}),
    lambda t, name: t.window({name: "count(*)"}, by="card"),
]
ON_OTHER_ROWS = [
    lambda t, name: t.window({name: "avg(amount)"}, by="card", order="t", span=7, current=False),
    lambda t, name: t.window({name: "avg(amount)"}, by="card", current=False),
    lambda t, name: t.derive(**{name: "lag(amount) over (order by t) + sum(t) over ()"}),
    lambda t, name: t.derive(**{name: "row_number() over () + count(*) over ()"}),
    lambda t, name: t.filter("rank() over (order by amount) > 1"),
    lambda t, name: t.join(t.select("card", **{name: "amount"}), on="card"),
    lambda t, name: t.join_asof(earlier(t, name), on="t", by="card", allow_exact_matches=False),
    lambda t, name: t.join(gx.read(SIDE).rename({"limit": name}), on="card", how="full"),
    lambda t, name: t.distinct("card"),
    lambda t, name: t.limit(2),
    lambda t, name: t.sample(fraction=0.5),
]


@pytest.mark.parametrize("step", ON_GROUPS + ON_OTHER_ROWS)
def test_a_step_over_other_rows_is_refused_unless_asked_for(step):
    flow = step(gx.read(ROWS), "v").named("scores")
    with pytest.raises(gx.PipelineError, match=r"(?s)step scores\.2 .*within_request"):
        flow.scorer()
    assert flow.scorer(within_request=True).score(ROWS).rows.to_dict() == flow.collect().to_dict()


def test_groups_of_a_request_are_a_summary_but_no_features():
    rows = gx.read(ROWS)
    totals = rows.group_by("card").agg(n="sum(amount)", middle="median(t)")
    for summary in (
        totals.derive(half="n / 2").limit(1),
        totals.join(means(rows, "mean"), on="card"),
        rows.sort("amount desc").limit(2),
        rows.window({"unused": "lag(t)"}, order="t").drop("unused"),
    ):
        assert summary.scorer().score(ROWS).rows.to_dict() == summary.collect().to_dict()
    with pytest.raises(gx.PipelineError, match="its window"):
        totals.window({"before": "lag(n)"}, order="card").scorer()
    with pytest.raises(gx.PipelineError, match=r"\(aggregate\).*features"):
        totals.standardize("n").fit().scorer()


def random_rows(rng, count):
    cards = [rng.choice([1, 2, 3, None]) for _ in range(count)]
    return {
        "card": [1, *cards],
        "t": list(range(count + 1)),
        "amount": [rng.randrange(1, 6) * 10 for _ in range(count + 1)],
    }


def test_one_row_at_a_time_gives_the_batch_or_the_scorer_is_refused():
    served = 0
    for seed in range(150):
        rng = random.Random(seed)
        steps = rng.choices(3 * (ON_SINGLE_ROWS + FITTED + ON_GROUPS) + ON_OTHER_ROWS, k=rng.randint(1, 4))
        flow = gx.read(random_rows(rng, 30))
        for place, step in enumerate(steps):
            flow = step(flow, f"v{place}")
        is_fitted = seed % 4 != 0 or any(step in FITTED for step in steps)
        flow = flow.min_max("t", name="unit").fit(device="cpu") if is_fitted else flow
        try:
            scorer = flow.scorer(device="cpu")
        except gx.PipelineError as error:
            assert "within_request" in str(error), seed
            assert any(step in ON_OTHER_ROWS or (step in ON_GROUPS and not is_fitted) for step in steps), seed
            continue
        new = random_rows(rng, 6)
        requests = [dict(zip(new, row, strict=True)) for row in zip(*new.values(), strict=True)]
        alone = [row for request in requests for row in scorer.score([request]).rows.to_dicts()]
        assert alone == flow.with_input(new).collect(device="cpu").to_dicts(), seed
        served += 1
    assert served > 60


def column_file(name, cells):
    Path(name).write_text("n,k\n" + "".join(f"{place},{cell}\n" for place, cell in enumerate(cells)))
    return name


@pytest.mark.parametrize(
    ("training", "new", "codes"),
    [
        (["1", "2", "X"], ["1.0", "2.00", "2.5", "02", "X", ""], [0, 1, 3, 3, 2, None]),
        (["1.0", "10.0", "?"], ["10", "1", "100", "1.0"], [1, 0, 3, 0]),
        (["1", "1.0", "-"], ["1", "1.0"], [1, 2]),
        (["007", "12", "7a"], ["7", "007", "12.0"], [3, 0, 1]),
        (["1.1", "1.20", "beta"], ["1.10", "1.2", "1.20"], [3, 3, 1]),
        (["True", "False", "maybe"], ["true", "FALSE"], [1, 0]),
        (["2024-01-05", "2024-01-05 09:30:00", "soon"], ["2024-01-05T00:00:00", "2024-01-05T09:30:00"], [0, 1]),
        (["1", "2"], ["2.0", "1"], [1, 0]),
    ],
)
def test_a_vocabulary_knows_a_value_by_any_spelling(here, device, training, new, codes):
    if device == "webgpu:0":
        pytest.skip("WebGPU has no one-hots")
    flow = gx.read(column_file("train.csv", training)).codes("k", name="code", unseen="other")
    fitted = flow.one_hot("k", name="hot", unseen="other").one_hot("k", name="known", unseen="ignore").fit()
    got = fitted.with_input(column_file("new.csv", new)).collect(device=device).to_dict()
    assert got["code"] == codes
    assert got["hot"] == [[float(code == place) for place in range(len(training) + 1)] for code in codes]
    assert got["known"] == [hot[:-1] for hot in got["hot"]]


def test_typed_requests_find_a_vocabulary_of_text(here):
    training = column_file("train.csv", ["1", "2024-01-05", "True", "X"])
    scorer = gx.read(training).codes("k").one_hot("n").select("k").fit().scorer()
    for value, code in (1.0, 0), (1, 0), (datetime(2024, 1, 5), 1), (True, 2):
        assert scorer.score([{"k": value}]).rows["k"].to_list() == [code]
    assert '"3"' in scorer.score([{"k": 3}]).bad_rows["reason"].to_list()[0].replace("'", '"')


@pytest.mark.parametrize(
    ("words", "cells", "codes"), [("'007', '8'", ["7", "8"], ["2", "1"]), ("0.5, 2.5", ["2.50", "oops"], ["1"])]
)
def test_a_vocabulary_decides_the_type_where_none_is_fixed(graphynx, here, words, cells, codes):
    column_file("new.csv", cells)
    coding = f"codes: {{unseen: other, learned: {{k: [{words}]}}}}"
    steps = f"[read: {{path: new.csv, rejects: bad.csv}}, {coding}, select: k, write: '-']"
    Path("job.yaml").write_text(f"graphynx: 1\nflows:\n  main: {steps}\n")
    assert graphynx("run", "job.yaml", cwd=here).stdout.split()[1:] == codes


@pytest.mark.parametrize(
    ("steps", "expected"),
    [
        (lambda t: t.min_max("k"), 0.625),
        (lambda t: t.derive(k="coalesce(k, 0) * 2 + n").impute("k"), 5),
        (lambda t: t.filter("k > 2 or k < 1").standardize("n").derive(k="k / 2"), 1.25),
        (lambda t: t.standardize("n").tensor("x", ["k", "n"]).select(k="x[1]"), 2.5),
    ],
)
@pytest.mark.parametrize("in_memory", [False, True])
def test_whole_numbers_in_training_take_fractions_where_floats_are_used(here, steps, expected, in_memory):
    training = {"n": [0, 1], "k": [0, 4]} if in_memory else column_file("train.csv", [0, 4])
    fitted = steps(gx.read(training)).select("k").fit()
    assert fitted.with_input(column_file("new.csv", [2.5])).collect()["k"].to_list() == [expected]
    assert fitted.scorer().score([{"n": 0, "k": 2.5}]).rows["k"].to_list() == [expected]


@pytest.mark.parametrize(
    "steps",
    [
        lambda t: t.min_max("k", name="unit"),
        lambda t: t.codes("k").min_max("n"),
        lambda t: t.derive(k="k - n").min_max("k"),
        lambda t: t.derive(k="k % 2").min_max("k"),
        lambda t: t.join(gx.read({"k": [0, 4], "w": [1, 2]}), on="k").min_max("k"),
    ],
)
def test_whole_numbers_stay_so_where_a_float_would_differ(steps):
    assert steps(gx.read({"n": [0, 1, 2], "k": [0, 5, 4]})).fit().scorer().input_schema["k"] == "i64"


@pytest.mark.parametrize("steps", [lambda t: t.min_max("n"), lambda t: t.codes("k", unseen="other")])
def test_a_code_is_not_taken_for_a_number_because_training_had_none(here, device, steps):
    steps(gx.read(column_file("train.csv", [0, 1]), rejects="${bad}")).select("k").fit(
        "fitted", params={"bad": "bad.csv"}
    )
    fitted, cells = gx.load("fitted", {"bad": "bad.csv"})["main"], ["1", "001", "1.0", "+1", "0"]
    for new in column_file("new.csv", cells), {"n": [0] * 5, "k": cells}:
        assert fitted.with_input(new).collect(device=device)["k"].to_list() == [1, 1, 0]
        assert "001" in Path("bad.csv").read_text()
    for scorer in fitted.scorer(), gx.read("train.csv").select("k").scorer():
        assert scorer.score({"k": cells}).bad_rows["index"].to_list() == [1, 3]


@pytest.mark.parametrize("stray", [[], ["X"]])
def test_a_stray_word_in_training_does_not_make_a_category_of_na(here, stray):
    rows = gx.read(column_file("train.csv", ["1", "2", "2", "NA", "NA", "NA", *stray]))
    flow = rows.codes("k", name="code").derive(missing="k is null").impute("k", strategy="most_frequent")
    fitted, cells = flow.select("code", "missing", k="cast(k as text)").fit(), ["2", "NA", "null"]
    expected = {"code": [1, None, None], "missing": [False, True, True], "k": ["2"] * 3}
    assert fitted.with_input(column_file("new.csv", cells)).collect().to_dict() == expected
    assert fitted.scorer().score({"k": cells}).rows.to_dict() == expected


def test_integers_that_meet_text_are_fixed_as_text(here):
    side = gx.read(column_file("side.csv", ["7", "A7", "007"])).rename({"n": "w"})
    fitted = gx.read(column_file("train.csv", [7, 8])).join(side, on="k", how="left").min_max("n").select("w").fit()
    assert fitted.with_input(column_file("new.csv", ["007", "7", "A7"])).collect()["w"].to_list() == [2, 0, 1]


@pytest.mark.parametrize(
    ("cells", "step"),
    [(["010", "9", "100"], lambda t: t.sort("k")), (["$1", "$2", "free"], lambda t: t.derive(v="try_cast(k as f64)"))],
)
def test_a_fit_stops_where_a_fixed_type_would_change_the_result(here, cells, step):
    with pytest.raises(gx.PipelineError, match=r'(?s)"k" is text that this step reads as.*types: \{k'):
        step(gx.read(column_file("train.csv", cells))).min_max("n").fit()
    assert len(step(gx.read("train.csv", types={"k": "text"})).min_max("n").fit().collect()) == 3


def test_a_request_is_read_as_the_file_would_be(here):
    cells = ["7"] * 200_000 + ["007", "-999"]
    scorer = gx.read(column_file("batch.csv", cells), nulls=["-999"]).select("k").scorer()
    assert scorer.score({"k": ["007", "-999"]}).rows["k"].to_list() == ["007", None]
    fitted = gx.read(column_file("train.csv", [1, 3, -999]), nulls=["-999"]).impute("k").select("k").fit()
    assert fitted.scorer().score({"k": [-999, 5]}).rows["k"].to_list() == [2, 5]
    assert fitted.scorer().score([{"K": 5}, {}]).rows["k"].to_list() == [5, 2]
