"""Runs from Python: batches, functions as steps, threads, Ctrl-C, scorers and fits."""

import pickle
import signal
import subprocess
import sys
import threading
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import graphynx as gx
import numpy as np
import pandas as pd
import pytest
from graphynx.sklearn import Transformer
from sklearn.base import clone
from sklearn.linear_model import LogisticRegression
from sklearn.model_selection import cross_val_score
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler

COUNT = 10_007


@pytest.fixture
def numbers(here):
    Path("n.csv").write_text("n,word\n" + "".join(f"{n},w{n}\n" for n in range(COUNT)) + "bad,row\n")
    return gx.read("n.csv", types={"n": "i32"}, rejects="bad.csv")


def lists(batches):
    return [batch["n"].to_list() for batch in batches]


def test_batches_have_a_fixed_size_and_keep_the_order(numbers):
    batches = numbers.batches(1000)
    assert lists(batches) == [list(range(at, min(at + 1000, COUNT))) for at in range(0, COUNT, 1000)]
    assert batches.report.rejects == {Path("bad.csv"): 1}
    assert len(lists(numbers.batches(1000, drop_last=True))) == 10
    assert lists(numbers.filter("n < 0").batches(10, shuffle=5)) == []


def test_a_shuffle_depends_only_on_its_seed_and_epoch(numbers):
    batches = numbers.batches(500, shuffle=2000, seed=3)
    first, second = lists(batches), lists(batches)
    assert first != second and sorted(np.concatenate(first)) == sorted(np.concatenate(second)) == list(range(COUNT))
    assert first == lists(numbers.batches(500, shuffle=2000, seed=3, batch_bytes=997, threads=3))
    assert first != lists(numbers.batches(500, shuffle=2000, seed=4))
    # A seed keeps its order from version to version.
    assert first[0][:4] == [625, 297, 902, 1082]
    assert 1500 < max(first[0]) < 2000
    batches.epoch = 1
    assert lists(pickle.loads(pickle.dumps(batches))) == second
    assert all(batch["word"].to_list() == [f"w{n}" for n in batch["n"]] for batch in batches)


@pytest.mark.parametrize("shuffle", [0, 700])
def test_shards_share_out_the_rows(numbers, shuffle):
    shards = [lists(numbers.batches(417, shard=(rank, 4), shuffle=shuffle, batch_bytes=5000)) for rank in range(4)]
    assert sorted(n for shard in shards for batch in shard for n in batch) == list(range(COUNT))
    # Three ranks have 2,502 rows, which is six batches, and the last has one row too few.
    assert [
        len(lists(numbers.batches(417, shard=(rank, 4), shuffle=shuffle, drop_last=True))) for rank in range(4)
    ] == [5] * 4
    with pytest.raises(gx.PipelineError, match="no shard 4"):
        lists(numbers.batches(shard=(4, 4)))


def test_types_are_settled_before_the_first_batch(here):
    Path("late.csv").write_text("n\n" + "1\n" * 400_000 + "2.5\n")
    assert {batch.schema["n"] for batch in gx.read("late.csv").batches(50_000)} == {"f64"}


def test_a_loop_that_breaks_or_fails_leaves_no_file_but_rejects(numbers, here):
    for _ in numbers.write("all.csv").batches(10, batch_bytes=1000):
        break
    assert sorted(path.name for path in here.iterdir()) == ["bad.csv", "n.csv"]
    with pytest.raises(gx.DataError, match=r"n\.csv:10009"):
        lists(gx.read("n.csv", types={"n": "i32"}).batches(10))


def test_batches_stay_on_their_device(numbers, device):
    flow = numbers.derive(flag="n % 3 = 0", small="cast(-(n % 100) as i8)", gap="nullif(n % 5, 0) / 2").tensor(
        "x", "n", "n + 1"
    )
    for options in ({}, {"rows": 700, "shuffle": 3000, "shard": (1, 2)}):
        batches = list(flow.batches(device=device, batch_bytes=20_000, **options))
        place = "cpu" if device.startswith("webgpu") else device
        assert {(column.name, column.device) for batch in batches for column in batch} == {
            (name, "cpu" if name == "word" else place) for name in flow.columns
        }
        expected = [row for batch in flow.batches(device="cpu", **options) for row in batch.to_dicts()]
        assert [row for batch in batches for row in batch.to_dicts()] == expected


def test_a_batch_on_cuda_is_a_tensor_there(numbers, device):
    if not device.startswith("cuda"):
        pytest.skip("DLPack reaches only CUDA and HIP")
    torch = pytest.importorskip("torch")
    x = next(iter(numbers.tensor("x", "n", "n + 1").batches(3, device=device)))["x"].to_torch()
    assert x.is_cuda and x.tolist() == [[0, 1], [1, 2], [2, 3]]
    scorer = gx.input({"x": "f32[2]"}).select(y="x[1] + x[2]").scorer(device=device, resident=True)
    with torch.cuda.stream(torch.cuda.Stream()):
        y = scorer.score({"x": x * 10}).rows["y"].to_torch()
    assert y.is_cuda and y.tolist() == [10, 30, 50]


def test_a_function_is_a_step(numbers, device):
    def split(n, word):
        return {"rest": [text[1:] if text != "w3" else None for text in word], "pair": np.stack([n, -n], 1)}

    flow = numbers.derive(n="nullif(n, 2)").map_batches(split, ["n", "word"], {"pair": "f32[2]", "rest": "text"})
    table = flow.filter("word <> 'w0'").select("rest", y="pair[2]").collect(device=device, batch_bytes=4000)
    assert len(table) == COUNT - 1
    assert table.to_dicts()[:4] == [{"rest": r, "y": y} for r, y in [("1", -1), (None, None), (None, -3), ("4", -4)]]


def test_a_function_may_see_nulls_and_be_saved(graphynx, here):
    flow = gx.from_dict({"n": [1, None]})
    assert flow.map_batches(lambda n: [v or 0 for v in n], "n", {"n": int}, numpy=False).collect().to_dict() == {
        "n": [1, 0]
    }
    assert flow.filter("n is null").map_batches(lambda n: 1 / 0, "n", {"n": str}).collect().to_dict() == {"n": [None]}
    Path("a.csv").write_text("n\n4\n")
    call = "{function: root, inputs: n, outputs: {r: f64}}"
    Path("job.yaml").write_text(f"graphynx: 1\nflows: {{main: [read: a.csv, call: {call}, write: b.csv]}}\n")
    assert gx.load("job.yaml", functions={"root": np.sqrt})["main"].collect().to_dict()["r"] == [2]
    assert "from Python or C++" in graphynx("run", "job.yaml", status=2, cwd=here).stderr


@pytest.mark.parametrize(
    ("function", "kind", "words"),
    [
        (lambda n: {}["mine"], KeyError, "mine"),
        (lambda n: n[1:], gx.PipelineError, "rows, but the function was given"),
        (lambda n: (n, n), gx.PipelineError, "returned 2 columns"),
        (lambda n: n / 2, gx.DataError, "is i32, but this cell holds 0.5"),
        (lambda n: None, gx.DataError, "not a column"),
    ],
)
def test_a_function_that_fails_ends_the_run(numbers, function, kind, words):
    with pytest.raises(kind, match=words):
        numbers.map_batches(function, "n", {"y": "i32"}).write("out.csv").run(batch_bytes=4000, threads=4)
    assert not Path("out.csv").exists()


def test_other_threads_go_on_during_a_run(numbers):
    has_begun, may_end = threading.Event(), threading.Event()
    seen = []

    def wait(progress):
        seen.append(progress.rows_read)
        has_begun.set()
        assert may_end.wait(60)

    with ThreadPoolExecutor(1) as pool:
        running = pool.submit(numbers.collect, progress=wait)
        assert has_begun.wait(60)
        may_end.set()
        assert len(running.result()) == seen[-1] - 1 == COUNT


@pytest.mark.parametrize("call", ["flow.write('out.csv').run()", "list(flow.batches())"])
def test_ctrl_c_stops_a_run_that_would_never_end(here, call):
    script = f"""
import itertools, pyarrow as pa, graphynx as gx
def endless():
    batch = pa.record_batch({{"n": range(1000)}})
    yield batch
    print("running", flush=True)
    yield from itertools.repeat(batch)
flow = gx.from_arrow(pa.RecordBatchReader.from_batches(pa.schema({{"n": pa.int64()}}), endless())).filter("n < 0")
try:
    {call}
except KeyboardInterrupt:
    print("interrupted")
"""
    restore = "import signal; signal.signal(signal.SIGINT, signal.default_int_handler)"
    with subprocess.Popen([sys.executable, "-c", restore + script], stdout=subprocess.PIPE, text=True) as process:
        assert process.stdout.readline() == "running\n"
        process.send_signal(signal.SIGINT)
        assert process.communicate(timeout=60)[0] == "interrupted\n"
    assert process.returncode == 0 and list(here.iterdir()) == []


@pytest.mark.parametrize(
    "rest",
    [
        "kept = np.asarray(next(batches := iter(flow.batches()))['m'])",
        "next(batches := iter(flow.batches(10))); sys.exit(os.wait()[1] != 0 if os.fork() else 0)",
        "forever(lambda: flow.collect())",
        "scorer = flow.scorer(); forever(lambda: scorer.score({'n': [1]}))",
    ],
    ids=["epoch", "fork", "run", "scorer"],
)
def test_python_can_exit_in_the_middle_of_things(here, rest):
    script = """
import os, sys, threading, time, graphynx as gx, numpy as np
flow = gx.from_dict({"n": np.arange(3_000_000)}).map_batches(lambda n: n + 1, "n", {"m": "i64"})
def forever(call):
    threading.Thread(target=lambda: all(iter(call, None)), daemon=True).start()
    time.sleep(0.1)
"""
    command = [sys.executable, "-Wignore::DeprecationWarning", "-c", script + rest]
    done = subprocess.run(command, capture_output=True, text=True, timeout=60)
    assert (done.returncode, done.stderr) == (0, "")


def test_a_scorer_serves_requests_with_no_files(numbers, here):
    Path("side.csv").write_text("word,weight\nw1,10\nw2,20\n")
    scorer = numbers.join(gx.read("side.csv"), on="word").select(y="round(weight * ln(n))").write("y.csv").scorer()
    for path in here.iterdir():
        path.unlink()
    assert (scorer.input_schema, scorer.schema) == ({"n": "i32", "word": "text"}, {"y": "f64"})
    request = [{"n": "12mi", "word": "w1"}, {"n": 3, "word": "w2"}, {"n": 0, "word": "w1"}, {"n": 5}, {"word": "w1"}]
    with ThreadPoolExecutor(4) as pool:
        for rows, positions, bad in pool.map(scorer.score, [request] * 50):
            assert (rows.to_dict(), positions.to_list()) == ({"y": [22, None]}, [1, 4])
            assert (bad["index"].to_list(), bad["step"].to_list()) == ([0, 2], ["main.1", "main.3"])
    assert scorer.score(pd.DataFrame({"word": ["w1"], "n": [1.0], "more": [0]})).rows.to_dict() == {"y": [0]}
    with pytest.raises(gx.PipelineError, match='no column "word"'):
        scorer.score({"n": [1]})
    assert list(here.iterdir()) == []


@pytest.fixture
def people():
    random = np.random.default_rng(1)
    age = random.normal(40, 10, 200)
    frame = pd.DataFrame({"age": age, "city": random.choice(["Oslo", "${Rome}", "Lima"], 200)})
    return frame.mask(random.random((200, 2)) < 0.05), age > 40


def features(flow):
    return flow.impute("age").standardize("age").one_hot("city", unseen="ignore")


def test_a_fit_from_memory_gives_a_folder_for_every_front_end(graphynx, people, here):
    frame, _ = people
    fitted = features(gx.from_arrow(frame)).fit()
    expected = fitted.with_input(frame[:5]).collect().to_dict()
    assert expected == {name: values[:5] for name, values in fitted.collect().to_dict().items()}

    features(gx.input()).write("out.jsonl").fit("fitted", params={"input": frame})
    frame[:5].to_csv("new.csv", index=False)
    graphynx("run", "fitted", "--set", "input=new.csv", cwd=here)
    assert gx.read("fitted/out.jsonl").collect().to_dict() == expected
    flow = gx.load("fitted")["main"]
    assert flow.scorer().score(frame[:5]).rows.to_dict() == expected
    np.testing.assert_array_equal(Transformer(flow).transform(frame[:5])[:, 0], expected["age"])


def test_a_flow_is_a_scikit_learn_transformer(people):
    frame, is_old = people
    transformer = Transformer(features).fit(frame[50:])
    filled = frame[["age"]].fillna(frame["age"][50:].mean())
    expected = StandardScaler().fit(filled[50:]).transform(filled[:50])
    np.testing.assert_allclose(
        pickle.loads(pickle.dumps(transformer)).transform(frame[:50])[:, :1], expected, atol=1e-12
    )
    assert len(pickle.dumps(transformer)) < 2000
    named = clone(transformer).set_output(transform="pandas").fit_transform(frame[50:])
    assert list(named) == ["age", "city_1", "city_2", "city_3"] and named.index[0] == 50
    assert (
        cross_val_score(make_pipeline(Transformer(features(gx.input())), LogisticRegression()), frame, is_old).min()
        > 0.85
    )
    matrix = [[1.0, 5.0], [3.0, 7.0]]
    assert Transformer(lambda flow: flow.min_max("*")).fit_transform(matrix).tolist() == [[0, 0], [1, 1]]
    with pytest.raises(gx.DataError, match="beside their targets"):
        Transformer(lambda flow: flow.filter("age > 40")).fit_transform(frame)


def test_a_transformer_keeps_to_the_columns_of_its_fit(people):
    frame = people[0].dropna().rename_axis("id")
    transformer = Transformer(lambda flow: flow.derive(twice="age * 2")).fit(frame)
    made = transformer.transform(frame[["city", "age"]])
    pd.testing.assert_frame_equal(made, frame.assign(twice=frame["age"] * 2))
    with pytest.raises(gx.DataError, match="but the fit had"):
        transformer.transform(frame.assign(more=1))


def test_no_row_of_a_request_changes_another():
    scorer = gx.input({"zip": "text", "n": "i8", "x": "f32[2]", "ids": "i64[]"}).scorer()
    good = {"zip": 10001, "n": True, "x": [1, 2], "ids": [1]}
    others = [{"zip": float("nan"), "n": 2.0, "x": np.ones(2)}, {"x": "a"}, {"x": [1, "a"]}, {"ids": "a"}, {"n": 0.5}]
    rows, positions, bad = scorer.score([good, *others])
    assert rows.to_dicts()[0] == scorer.score([good]).rows.to_dicts()[0] == good | {"zip": "10001", "n": 1}
    assert rows.to_dicts()[1] == {"zip": None, "n": 2, "x": [1, 1], "ids": None}
    assert (positions.to_list(), bad["column"].to_list()) == ([0, 1], ["x", "x", "ids", "n"])
    assert gx.from_dict({"a": [1]}).aggregate(n="count(*)").scorer().score([{}, {}]).rows.to_dict() == {"n": [2]}


def test_functions_and_tables_are_saved_under_plain_names(here):
    def twice(n):
        return [None if value is None else 2 * value for value in n]

    flow = gx.from_dict({"n": [1, None]}).map_batches(twice, "n", {"n": int}, numpy=False)
    flow.map_batches(lambda n: n + 1, "n", {"n": int}).map_batches(lambda n: n * 10, "n", {"n": int}).save("job.yaml")
    functions = {"twice": twice, "lambda": lambda n: n + 1, "lambda_2": lambda n: n * 10}
    assert gx.load("job.yaml", {"input": {"n": [3, None]}}, functions)["main"].collect().to_dict() == {"n": [70, None]}
    with pytest.warns(UserWarning, match="needs input, input_2"):
        gx.from_dict({"k": [1, 2]}).join(gx.from_dict({"k": [1], "w": [2]}), on="k").min_max("w").fit("fitted")


def test_verify(numbers, device):
    waves = gx.Pipeline([numbers.select(z="tan(n / 7) ^ 3").write("waves.csv")])
    found = waves.verify("cpu", device, tolerance=1e-3)
    assert found and (found.rows_read, found.rows_rejected) == (COUNT + 1, 1) and not Path("waves.csv").exists()
    assert [column[1:4] for column in found.columns if column.column == "z"] == [("z", "f64", COUNT)]
    exact = waves.verify("cpu", device, tolerance=0)
    assert bool(exact) == all(column.largest == 0 for column in found.columns)
    assert exact or exact.divergence.row.startswith("n.csv:")


@pytest.mark.parametrize(
    ("step", "expected"),
    [("standardize", lambda x: (x - x.mean(0)) / x.std(0)), ("codes", lambda x: x.argsort(0).argsort(0))],
)
def test_a_fit_of_many_columns_keeps_each_apart(step, expected):
    matrix = np.random.default_rng(2).normal(size=(5, 2000))
    fitted = getattr(gx.from_numpy(matrix), step)("*").fit(device="cpu")
    given = np.array(list(fitted.collect(device="cpu").to_dict().values())).T
    np.testing.assert_allclose(given, expected(matrix), atol=1e-9)
