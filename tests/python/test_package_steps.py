"""The Python package builds the steps and expressions that it seems to, and loads and saves them."""

import datetime as dt
import pickle
import re
import shutil
import sys
from pathlib import Path

import graphynx as gx
import numpy as np
import polars as pl
import pytest
from polars.testing import assert_frame_equal

ROOT = Path(__file__).resolve().parents[2]
FRAME = pl.DataFrame(
    {
        "k": ["a", "b", "a", None, "c", "b"],
        "n": [1, 2, 3, 4, None, 6],
        "x": [0.5, 1.25, None, 4.0, 9.0, 2.0],
        "s": [" Ada ", "it's", 'say "hi"', "${x}", None, "a-b-c"],
        "t": [dt.datetime(2024, month, 9, 10, 30, tzinfo=dt.UTC) for month in range(1, 7)],
    }
)
SIDE = pl.DataFrame({"k": ["a", "b", "z"], "w": [10, 20, 30]})


def same(ours, theirs):
    assert_frame_equal(ours.collect().to_polars(), theirs.collect(), check_dtypes=False)


@pytest.mark.parametrize(
    "make",
    [
        lambda m: m.col("n") * 2 + m.col("x"),
        lambda m: 1 - m.col("n") / 4,
        lambda m: -(m.col("n") ** 2) - -3,
        lambda m: (np.float64(2) if m is gx else 2) * m.col("x") // 1 % 3,
        lambda m: (m.col("n") > 1) & ~(m.col("k") == "b") | m.col("x").is_null(),
        lambda m: m.col("n").is_in([1, 6]),
        lambda m: m.col("x").is_between(1, 4),
        lambda m: m.col("x").fill_null(0).sqrt().round(2),
        lambda m: m.col("x").log() + m.col("x").log(2) + m.col("x").exp(),
        lambda m: m.col("x").clip(1, 3) + m.col("x").clip(upper_bound=2),
        lambda m: m.col("n").cast(pl.Float32),
        lambda m: m.col("s") == "it's",
        lambda m: m.col("s") + "${x}",
        lambda m: m.col("s").str.strip_chars().str.to_uppercase().str.len_chars(),
        lambda m: m.col("s").str.contains("^[a-z]") & m.col("s").str.contains("-", literal=True),
        lambda m: m.col("s").str.replace_all("[ai]", "_").str.slice(1, 3),
        lambda m: m.col("s").str.extract("([a-z])-"),
        lambda m: m.col("s").str.split("-").list.get(0),
        lambda m: m.col("t").dt.weekday() + m.col("t").dt.month() + m.col("t").dt.hour(),
        lambda m: m.col("t").dt.truncate("1mo") + dt.timedelta(days=2) - dt.timedelta(minutes=1),
        lambda m: m.col("t") >= dt.datetime(2024, 3, 9, 11, 30, tzinfo=dt.timezone(dt.timedelta(hours=1))),
        lambda m: m.col("t").dt.date() == dt.date(2024, 2, 9),
        lambda m: m.col("x") < float("inf"),
        lambda m: m.when(m.col("n") > 3).then("k").when(m.col("n") > 1).then(m.lit("mid")).otherwise(None),
        lambda m: m.when(m.col("n") > 3).then(1),
        lambda m: m.coalesce("x", "n", 0),
        lambda m: m.col("n").max().over("k"),
        lambda m: m.col("n").shift(1).over("k", order_by="t"),
    ],
)
def test_an_expression_gives_what_polars_does(make):
    same(gx.from_arrow(FRAME).select(y=make(gx)), FRAME.lazy().select(y=make(pl)))


@pytest.mark.parametrize(
    "chain",
    [
        lambda m, f, _: f.select("k", m.col("n") + 1, (m.col("x") * 2).alias("twice it")),
        lambda m, f, _: f.select(m.exclude("s", "t")),
        lambda m, f, _: f.with_columns(m.col("^(n|x)$") * 2),
        lambda m, f, _: f.with_columns(n=m.col("x"), x=m.col("n"), y=m.col("n") + 1),
        lambda m, f, _: f.with_columns(1 + m.col("n"), day=dt.date(2020, 1, 2), gap=float("nan"), none=None),
        lambda m, f, _: f.with_columns(m.when(m.col("n") > 1).then(0).otherwise("n")),
        lambda m, f, _: f.select(m.col(["n", "x"])).filter(~m.col("n").is_in([1, None])).drop_nulls(m.col("x")),
        lambda m, f, _: f.select(m.col(["x", "k"]), m.col("t", "n")),
        lambda m, f, _: f.group_by("k", maintain_order=True).agg(m.len()),
        lambda m, f, _: f.group_by("k", maintain_order=True).agg(m.col(["x", "n"]).len()),
        lambda m, f, _: f.select(m.col("s").str.replace_all("([a-z])-", "\\$1$$${1}")),
        lambda m, f, _: f.select("t").join_asof(f.head(1), on="t", tolerance=dt.timedelta(days=40, seconds=1)),
        lambda m, f, _: f.filter(m.col("n") > 1, k="b"),
        lambda m, f, _: f.drop("s").rename({"k": "key"}).drop_nulls(["key", "n"]).head(2),
        lambda m, f, _: f.cast({"n": pl.Float64}),
        lambda m, f, _: f.sort("k", "n", descending=[True, False], nulls_last=True),
        lambda m, f, _: f.unique("k", keep="last").sort("t"),
        lambda m, f, side: f.join(side, on="k", how="left", validate="m:1").sort("t"),
        lambda m, f, side: f.join(side, on="k", how="anti").sort("t"),
        lambda m, f, _: (
            f.group_by("k").agg(m.col("n").sum(), m.len(), top=m.col("x").max()).drop_nulls("top").sort("top").drop("n")
        ),
        lambda m, f, _: m.concat([f, f.filter(m.col("n") < 3)]),
        lambda m, f, _: f.select("n", m.col("s").str.split("-")).explode("s"),
        lambda m, f, _: f.select("t").join_asof(f.filter(m.col("n") > 2).select("t", "n"), on="t"),
    ],
)
def test_a_chain_gives_what_polars_does(chain):
    same(chain(gx, gx.from_arrow(FRAME), gx.from_arrow(SIDE)), chain(pl, FRAME.lazy(), SIDE.lazy()))


def test_strings_are_sql_and_derive_goes_in_order():
    flow = gx.from_dict({"a": [1, 2], "my b": [3, 4]}).derive("a * 10 as a", c='a + "my b"').select("my b", "c")
    assert flow.collect().to_dict() == {"my b": [3, 4], "c": [13, 24]}
    assert flow.schema == {"my b": "i64", "c": "i64"}


def test_odd_names_stay_names():
    names = ['a"b', "${x}", "x) --", "{}", "null"]
    flow = gx.from_dict({name: [at] for at, name in enumerate(names)})
    total = sum(gx.col(name) for name in names)
    assert flow.select(*map(gx.col, names), total.alias("${y}")).collect().to_dicts() == [
        {**dict(zip(names, range(5), strict=True)), "${y}": 10}
    ]


def test_a_list_of_names_is_as_strict_as_one_name():
    flow = gx.from_dict({"a": [1], "b": [2], "c": [3]})
    wrong = gx.col(["a", "typo"])
    for step in (flow.select(wrong), flow.drop(wrong), flow.with_columns(wrong * 2)):
        with pytest.raises(gx.PipelineError, match='no column "typo"'):
            step.collect()
    assert flow.drop(gx.col(["a", "B"])).columns == ["c"]
    with pytest.raises(gx.PipelineError, match="at least one name"):
        gx.col([])


@pytest.mark.parametrize("name", ["a", "A b", 'a"b', "it's", "a.b", "${x}", "x) --", "é"])
def test_with_columns_does_not_see_what_it_makes(name):
    flow = gx.from_dict({name: [1]})
    seen = gx.sql("length('\"') -- it's\n") * gx.col(name)
    assert flow.with_columns(gx.lit(5).alias(name), y=seen).collect().to_dict() == {name: [5], "y": [1]}


@pytest.mark.parametrize(("name", "text"), [("a", "1+A"), ("a.b", "a.b*2"), ("é", "é*2"), ("a_1", "(a_1)*2")])
def test_with_columns_knows_a_bare_name(name, text):
    assert gx.from_dict({name: [1]}).with_columns({name: 5, "y": text}).collect()["y"].to_list() == [2]


def test_steps_take_thousands_of_columns():
    names = [f"c{at}" for at in range(3000)]
    flow = gx.from_dict({name: [at, None] for at, name in enumerate(names)})
    doubled = flow.with_columns(gx.col(name) * 2 for name in names)
    assert repr(doubled) == "<Flow read > derive>"
    table = doubled.drop_nulls(names).select(gx.col(names[::-1])).collect(device="cpu")
    assert table.to_dicts() == [{name: 2 * at for at, name in enumerate(names)}]


def test_an_expression_is_no_condition_for_python():
    with pytest.raises(TypeError, match="use &"):
        _ = gx.col("a") > 1 and gx.col("a") < 3


def test_an_expression_is_not_taken_for_its_column():
    flow = gx.from_arrow(FRAME)
    with pytest.raises(gx.PipelineError, match="a column is needed here"):
        flow.join(flow, on=gx.col("k").str.to_lowercase())
    with pytest.raises(gx.PipelineError, match="a column is needed here"):
        flow.map_batches(abs, gx.col("n") * 2, {"y": int})


def test_every_kind_of_step_has_a_method():
    with pytest.raises(gx.PipelineError, match="unknown step"):
        gx.input().step("nonsense").run(params={"input": "x"})
    table = (ROOT / "docs/pipeline.md").read_text().partition("| Step | Takes |")[2].partition("\n\n")[0]
    kinds = set(re.findall(r"\w+", "".join(line.split("|")[1] for line in table.strip().splitlines())))
    assert len(kinds) > 25
    assert kinds - set(dir(gx.Flow)) - set(dir(gx)) == {"from", "call", "standardise"}


def test_a_step_may_be_given_as_a_pipeline_file_has_it():
    flow = gx.from_dict({"n": [1, 2, 3]})
    assert flow.step("limit", {"rows": 1, "offset": 1}).collect().to_dict() == {"n": [2]}
    with pytest.raises(gx.PipelineError, match='unknown key "row"'):
        flow.step("limit", {"row": 1}).collect()


def test_an_error_names_the_line_that_made_the_step():
    flow = gx.from_dict({"price": [1]})
    flow = flow.filter("prise > 0")
    line = test_an_error_names_the_line_that_made_the_step.__code__.co_firstlineno + 2
    with pytest.raises(gx.PipelineError, match=rf"test_package_steps.py:{line}: step main.2 \(filter\)") as caught:
        flow.collect()
    assert caught.value.hint == 'did you mean "price"?'
    assert str(pickle.loads(pickle.dumps(caught.value))) == str(caught.value)


@pytest.mark.parametrize(
    ("make", "hint"),
    [
        (lambda flow: flow.select(gx.col("n") - gx.col("n").mean()).collect(), "add `.over()`"),
        (lambda flow: flow.select(gx.col("n").shift()).collect(), "add `.over(keys"),
        (lambda flow: flow.standardize("n").collect(), "call `.fit()`"),
        (lambda flow: flow.filter("n > ${least}").collect(), 'pass `params={"least": ...}`'),
        (lambda flow: flow.run(), "call `.collect()`"),
        (lambda flow: flow.collect(device="abacus"), "`graphynx.devices()`"),
    ],
)
def test_a_hint_is_in_the_terms_of_python(make, hint):
    with pytest.raises(gx.Error) as caught:
        make(gx.from_dict({"n": [1]}))
    assert hint in caught.value.hint
    assert pickle.loads(pickle.dumps(caught.value)).hint == caught.value.hint


def test_a_header_that_pandas_reads_otherwise_is_refused(here):
    for header in (0, np.int64(0), None):
        for read in (gx.read, gx.scan_csv):
            with pytest.raises(gx.PipelineError, match=r"`header=True`.*`header=False`"):
                read("a.csv", header=header)
    Path("a.csv").write_text("a\n1\n")
    assert [len(gx.read("a.csv", header=header).collect()) for header in (True, 1, False)] == [1, 1, 2]


def test_options_are_checked():
    flow = gx.from_dict({"a": [1]})
    with pytest.raises(TypeError, match="no option 'thread'"):
        flow.collect(thread=1)
    with pytest.raises(gx.PipelineError, match="whole number"):
        flow.collect(threads=-1)
    with pytest.raises(gx.PipelineError, match='did you mean "delimiter"'):
        gx.read("a.csv", delimeter=";").collect()
    with pytest.raises(gx.PipelineError, match='no param "limit"'):
        flow.collect(params={"limit": 1})
    assert flow.filter("a > ${least}").collect(params={"least": 0}, memory_limit="1 GiB").shape == (1, 1)


@pytest.fixture
def orders(here):
    return shutil.copytree(ROOT / "examples/orders", here / "job", ignore=shutil.ignore_patterns("out")).relative_to(
        here
    )


def test_errors_have_the_words_of_the_command_line(graphynx, orders, here):
    text = (orders / "pipeline.yaml").read_text()
    for name, changed, kind, status in [
        ("strict", text.replace(", rejects: out/rejects.csv", ""), gx.DataError, 1),
        ("typo", text.replace("qty * price", "qty * prise"), gx.PipelineError, 2),
        ("key", text.replace("how:", "hw:"), gx.PipelineError, 2),
    ]:
        (orders / f"{name}.yaml").write_text(changed)
        with pytest.raises(kind) as caught:
            gx.load(orders / f"{name}.yaml").run()
        assert f"error: {caught.value}\n" == graphynx("run", orders / f"{name}.yaml", status=status, cwd=here).stderr


def test_a_loaded_pipeline_runs_as_the_file_does_and_can_be_extended(graphynx, orders, here):
    graphynx("run", orders / "pipeline.yaml", cwd=here)
    expected = {path.name: path.read_text() for path in (orders / "out").iterdir()}
    shutil.rmtree(orders / "out")
    pipeline = gx.load(orders / "pipeline.yaml")
    report = pipeline.run()
    assert {path.name: path.read_text() for path in (orders / "out").iterdir()} == expected
    assert (report.rows_rejected, report.outputs) == (1, {orders / "out/revenue.csv": 3})
    assert pipeline["revenue"].filter("orders > 1").collect().to_dict()["country"] == ["US"]


def test_a_saved_pipeline_keeps_its_params_and_paths(graphynx, orders, here):
    rows = gx.read("${input}", types={"qty": "i32"}, rejects="${out}/bad.csv").filter(gx.col("customer") != "${ada}")
    total = rows.aggregate(n="count(*) * ${factor}").write("${out}/total.csv")
    named = rows.join(gx.read(orders / "customers.csv"), on="customer").write("${out}/named.csv")
    gx.Pipeline({"total": total, "named": named}, {"input": orders / "orders.csv", "out": "o", "factor": 10}).save(
        "a/b/job.yaml"
    )
    gx.load("a/b/job.yaml").save("c/again.yaml")
    assert "input: ../job/orders.csv" in Path("c/again.yaml").read_text()
    graphynx("run", "../c/again.yaml", "--set", "factor=100", cwd=here / "a")
    assert Path("o/total.csv").read_text() == "n\n400\n"
    assert len(Path("o/bad.csv").read_text().splitlines()) == 2
    gx.load("c/again.yaml", {"out": "p"}).run(params={"input": {"customer": ["ada"], "qty": ["x"]}})
    assert "<input>,1,0," in Path("p/bad.csv").read_text()


@pytest.mark.parametrize("opened", ["job/pipeline.yaml", "job"])
def test_a_loaded_pipeline_cannot_write_over_its_own_file(here, opened):
    Path("a.csv").write_text("n\n1\n")
    gx.read("a.csv").write("job/pipeline.yaml", format="csv").save("job/pipeline.yaml")
    text = Path("job/pipeline.yaml").read_text()
    with pytest.raises(gx.PipelineError, match="is also the pipeline file"):
        gx.load(opened).run()
    assert Path("job/pipeline.yaml").read_text() == text


def test_a_leading_tilde_is_the_home(here, monkeypatch):
    monkeypatch.setenv("HOME", str(here / "home"))
    Path("a.csv").write_text("n\n1\n3\n")
    gx.read("a.csv").write("~/b.csv").save("~/jobs/copy.yaml")
    gx.load("~/jobs/copy.yaml").run()
    Path("home/jobs/read.yaml").write_text("graphynx: 1\nflows: {main: [read: ~/b.csv, min_max: n]}\n")
    gx.load(Path("~/jobs/read.yaml")).fit("~/fitted")
    assert gx.load("~/fitted")["main"].with_input({"n": [2]}).collect().to_dict() == {"n": [0.5]}
    assert sorted(path.name for path in here.iterdir()) == ["a.csv", "home"]
    assert "./~/a.csv" in gx.Pipeline(gx.read("./~/a.csv")).to_yaml()


@pytest.mark.parametrize("scheme", ["scheme", "s3", "git+ssh", "my-store", "my.store"])
def test_a_url_is_not_taken_for_a_relative_path(here, scheme):
    flow = gx.read(f"{scheme}://bucket/a.csv")
    flow.save("jobs/job.yaml")
    assert re.search(rf"read: .?{re.escape(scheme)}://bucket/a.csv", Path("jobs/job.yaml").read_text())
    for attempt in (flow.collect, lambda: gx.load("jobs/job.yaml"), lambda: flow.save(f"{scheme}://bucket/job.yaml")):
        with pytest.raises(gx.PipelineError, match="is a URL"):
            attempt()


@pytest.mark.parametrize("folder", ["12:", "at_12:", ".x:"])
def test_a_folder_that_no_scheme_is_named_like_is_no_url(here, folder):
    Path(folder).mkdir()
    Path(folder, "a.csv").write_text("n\n1\n")
    flow = gx.read(f"{folder}//a.csv")
    flow.save(f"{folder}//job.yaml")
    assert flow.collect().to_dict() == {"n": [1]}
    assert re.search(r"read: .?a.csv", Path(folder, "job.yaml").read_text())


def test_a_missing_pyarrow_is_named_with_what_needs_it(here, monkeypatch):
    Path("a.csv").write_text("n\n1\n")
    table = gx.read("a.csv").collect()
    monkeypatch.setitem(sys.modules, "pyarrow", None)
    with pytest.raises(ModuleNotFoundError, match=r"to_pandas.*pip install pyarrow"):
        table.to_pandas()


def test_a_param_with_other_uses_keeps_its_value(here):
    Path("job/2024").mkdir(parents=True)
    Path("job/2024/a.csv").write_text("year,n\n2024,1\n2023,2\n")
    flows = "{main: [read: '${year}/a.csv', filter: 'year = ${year}']}"
    Path("job/p.yaml").write_text(f"graphynx: 1\nparams: {{year: 2024}}\nflows: {flows}\n")
    assert gx.load("job/p.yaml")["main"].collect().to_dict()["n"] == [1]


def test_flows_of_other_files_and_cycles(orders):
    Path("top.yaml").write_text("graphynx: 1\nflows: {main: [from: 'job/pipeline.yaml#customers', limit: 1]}\n")
    gx.load("top.yaml").save("moved/top.yaml")
    assert len(gx.load("moved/top.yaml")["main"].collect()) == 1
    Path("loop.yaml").write_text("graphynx: 1\nflows: {a: [from: b], b: [from: a]}\n")
    with pytest.raises(gx.PipelineError, match="cycle"):
        gx.load("loop.yaml")


def test_an_input_step_takes_a_table(graphynx, here):
    gx.input({"a": "i32", "x": "f32[2]"}, name="rows").select(y="a + x[2]").write("y.csv").save("job.yaml")
    gx.load("job.yaml").run(params={"rows": {"x": np.ones((2, 2)), "a": [1, 2], "more": ["u", "v"]}})
    assert Path("y.csv").read_text() == "y\n2.0\n3.0\n"
    assert 'no table "rows"' in graphynx("run", "job.yaml", status=2, cwd=here).stderr


def test_a_long_chain_needs_no_deep_stack():
    flow = gx.from_dict({"n": [0]})
    for _ in range(3000):
        flow = flow.derive(n="n + 1")
    assert pickle.loads(pickle.dumps(flow)).collect().to_dict() == {"n": [3000]}


def test_a_notebook_gets_the_plan_or_the_reason():
    drawing = gx.from_dict({"a<b": [1]}).filter(gx.col("a<b") > 0)._repr_html_()
    assert drawing.startswith("<style>") and "main.2 filter" in drawing and "a<b" not in drawing
    assert "none.csv" in gx.read("none.csv")._repr_html_()


def test_the_public_api_has_docstrings():
    kinds = [getattr(gx, name) for name in gx.__all__]
    members = [
        getattr(kind, name)
        for kind in (gx.Flow, gx.Expr, gx.Table, gx.Column, gx.Scorer)
        for name in dir(kind)
        if name[0] != "_"
    ]
    assert [each for each in [*kinds, *members] if not each.__doc__] == []
