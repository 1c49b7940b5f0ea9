"""A `limit` stops the read. The outcome is that of an input which ends with the last row that was needed."""

import contextlib
import gzip
import itertools
import json
import subprocess

import graphynx as gx
import numpy as np
import pyarrow as pa
import pyarrow.parquet as pq
import pytest

ROWS = 30_000
WAYS = [["--threads", 1], ["--threads", 4, "--batch-bytes", 700], ["--threads", 3, "--batch-bytes", 50_000]]
COUNTS = ["rows_read", "rows_rejected", "rows_written", "lines_skipped"]
SIDE = {"side": [{"read": "side.csv"}]}


def save(path, rows):
    """Every 97th `x` is no number. Text files have blank lines too."""
    cells = [(n, "oops" if n % 97 == 96 else str(n % 10), "a,\nb" if n % 50 == 0 else "c") for n in range(rows)]
    if path.suffix == ".parquet":
        table = pa.table(dict(zip("nxs", map(list, zip(*cells, strict=True)), strict=True)))
        return pq.write_table(table, path, row_group_size=4000)
    if ".jsonl" in path.suffixes:
        head, lines = "", [json.dumps({"n": n, "x": x, "s": s}) for n, x, s in cells]
    else:
        head, lines = "n,x,s", [f'{n},{x},"{s}"' for n, x, s in cells]
    text = head + "".join(("\n\n" if n % 31 == 30 else "\n") + line for n, line in enumerate(lines)) + "\n"
    data = text.lstrip().encode()
    return path.write_bytes(gzip.compress(data, 1) if path.suffix == ".gz" else data)


@pytest.fixture
def outcome(flow, tmp_path):
    def run(name, steps, options):
        read = {"read": {"path": name, "types": {"x": "i32"}, "rejects": "bad.csv"}}
        flow(read, *steps, {"write": "out.csv"}, options=options, **SIDE)
        report = json.loads((tmp_path / "report.json").read_text())
        by_step = [(step["rows_in"], step["rows_out"], step["rows_rejected"]) for step in report["steps"]]
        files = [(tmp_path / each).read_text() for each in ("out.csv", "bad.csv")]
        return files, [report[count] for count in COUNTS], by_step

    (tmp_path / "side.csv").write_text("x,w\n3,1\n3,2\n3,3\n7,4\n")
    return run


# With the number of the last row that each needs.
FLOWS = {
    "plain": ([{"limit": 200}], 201),
    "offset": ([{"limit": {"rows": 3, "offset": 20_000}}], 20_210),
    "filter": ([{"filter": "n % 5000 = 1"}, {"limit": 4}], 15_001),
    "fault": ([{"derive": {"y": "cast(x * 30 as u8)"}}, {"limit": 9}], 8),
    "expect": ([{"expect": {"rows": {"small": "x < 8"}}}, {"limit": 17}], 20),
    "join": ([{"join": {"with": "side", "key": "x"}}, {"limit": 10}], 23),
}


@pytest.mark.parametrize("name", ["in.csv", "in.csv.gz", "in.jsonl", "in.jsonl.gz", "in.parquet"])
@pytest.mark.parametrize("case", FLOWS)
def test_rows_after_the_last_needed_leave_no_trace(outcome, tmp_path, name, case):
    steps, last = FLOWS[case]
    save(tmp_path / name, last + 1)
    # A sort needs all the rows, and changes nothing.
    rows, counts, _ = outcome(name, [*steps[:-1], {"sort": "n"}, steps[-1]], [])
    save(tmp_path / name, ROWS)
    outcomes = [outcome(name, steps, options) for options in WAYS]
    assert outcomes[0][:2] == (rows, counts)
    assert all(each == outcomes[0] for each in outcomes)


@pytest.mark.parametrize("case", ["filter", "fault", "join"])
def test_a_limit_stops_on_every_device(outcome, tmp_path, device, case):
    save(tmp_path / "in.csv", ROWS)
    steps = FLOWS[case][0]
    assert outcome("in.csv", steps, ["--device", device, "--batch-bytes", 30_000]) == outcome("in.csv", steps, [])


CSV = "a,b\n" + "".join(f"{n},{n % 7}\n" for n in range(60_000))
JSON = "".join(f'{{"a":{n},"b":1}}\n' for n in range(60_000))
LATE_FAULTS = {
    "short_record": ("in.csv", CSV + "1\n2,3\n", {}),
    "declared_type": ("in.csv", CSV + "x,1\n", {"types": {"a": "i64"}}),
    "long_record": ("in.csv", CSV + '1,"' + "x" * 9000 + '"\n2,3\n', {"max_record_bytes": 4000}),
    "malformed_json": ("in.jsonl", JSON + '{"a":}\n', {}),
    "long_json": ("in.jsonl", JSON + '{"a":1,"b":"' + "x" * 9000 + '"}\n', {"max_record_bytes": 4000}),
    "unclosed_array": ("in.json", "[" + JSON.replace("\n", ",") + '{"a":', {}),
}


@pytest.mark.parametrize("case", LATE_FAULTS)
def test_a_fault_counts_only_if_its_row_is_needed(flow, tmp_path, case):
    name, text, options = LATE_FAULTS[case]
    (tmp_path / name).write_text(text)
    read = {"read": {"path": name, **options}}
    for way in WAYS:
        flow(read, {"limit": 60_000}, {"write": "out.csv"}, options=way)
    messages = {flow(read, {"limit": 60_001}, {"write": "out.csv"}, options=way, status=1).stderr for way in WAYS}
    assert messages == {flow(read, {"write": "out.csv"}, status=1).stderr}


@pytest.mark.parametrize("path", ["out.csv", "-"])
def test_types_follow_the_sample_and_the_needed_rows(flow, tmp_path, path):
    (tmp_path / "in.csv").write_text(CSV + "0.5,1\n")

    def last_line(rows, way):
        done = flow({"read": "in.csv"}, {"limit": rows}, {"select": ["a + 1 as a"]}, {"write": path}, options=way)
        return (done.stdout if path == "-" else (tmp_path / path).read_text()).splitlines()[60_000]

    assert {last_line(60_000, way) for way in WAYS} == {"60000"}
    assert {last_line(60_001, way) for way in WAYS} == {"60000.0"}


@pytest.mark.parametrize(
    ("before", "after", "others"),
    [
        ([{"write": "all.csv"}], [], {}),
        ([{"expect": {"max_rejected": 0.1}}], [], {}),
        ([], [{"expect": {"max_rejected": 0.1}}], {}),
        ([{"expect": {"unique": ["n"]}}], [], {}),
        ([], [], {"checked": [{"from": "rows"}, {"expect": {"rows": {"known": "n >= 0"}}}]}),
        ([], [], {"counted": [{"from": "rows"}, {"aggregate": {"values": {"c": "count(*)"}}}, {"write": "c.csv"}]}),
    ],
)
def test_all_is_read_if_anything_else_needs_it(flow, tmp_path, before, after, others):
    save(tmp_path / "in.csv", 1000)
    rows = [{"read": {"path": "in.csv", "types": {"x": "i32"}, "rejects": "bad.csv"}}]
    flow({"from": "rows"}, *before, {"limit": 3}, *after, {"write": "out.csv"}, rows=rows, **others)
    report = json.loads((tmp_path / "report.json").read_text())
    assert (report["rows_read"], report["rows_rejected"]) == (1000, 10)


def test_the_read_ends_when_every_limit_is_full(flow, tmp_path):
    (tmp_path / "in.csv").write_text(CSV)
    other = [{"from": "rows"}, {"filter": "b = 6"}, {"limit": 10}, {"write": "other.csv"}]
    flow({"from": "rows"}, {"limit": 3}, {"write": "out.csv"}, rows=[{"read": "in.csv"}], other=other)
    assert json.loads((tmp_path / "report.json").read_text())["rows_read"] == 70
    assert (tmp_path / "out.csv").read_text() == "a,b\n0,0\n1,1\n2,2\n"


@pytest.mark.parametrize(("rows", "wanted"), [(0, []), (2, [1, 2]), (4, [1, 2, 3, 0])])
def test_a_concat_takes_only_what_its_limit_needs(rows_of, tmp_path, rows, wanted):
    (tmp_path / "first.csv").write_text("a,b\n1,1\n2,1\n3,1\n")
    (tmp_path / "in.csv").write_text(CSV)
    found = rows_of({"read": "first.csv"}, {"concat": ["more"]}, {"limit": rows}, more=[{"read": "in.csv"}])
    assert [row["a"] for row in found] == wanted
    assert json.loads((tmp_path / "report.json").read_text())["rows_read"] == rows


def test_one_record_may_give_more_rows_than_can_wait(rows_of, tmp_path):
    (tmp_path / "in.csv").write_text("k,a\n" + "".join(f"1,{n}\n" for n in range(50)))
    (tmp_path / "side.csv").write_text("k,w\n" + "".join(f"1,{n}\n" for n in range(200_000)))
    steps = [{"join": {"with": "side", "key": "k"}}, {"limit": {"rows": 2, "offset": 599_999}}]
    found = rows_of({"read": "in.csv"}, *steps, options=["--memory-limit", "64MB", "--threads", 8], **SIDE)
    assert [(row["a"], row["w"]) for row in found] == [(2, 199_999), (3, 0)]


def job_over_a_pipe(folder, **options):
    steps = [{"read": {"path": "-", **options}}, {"filter": "a > 0"}, {"limit": 2}, {"write": "-"}]
    (folder / "job.yaml").write_text(json.dumps({"graphynx": 1, "flows": {"main": steps}}))
    return ["run", folder / "job.yaml", "--threads", "4"]


@pytest.mark.parametrize(("line", "options"), [("7,8", {"header": False, "names": ["a", "b"]}), ('{"a":7,"b":8}', {})])
def test_an_endless_pipe_ends(program, tmp_path, line, options):
    command = [program, *job_over_a_pipe(tmp_path, **options)]
    with subprocess.Popen(["yes", line + " " * 200], stdout=subprocess.PIPE) as source:
        done = subprocess.run(command, stdin=source.stdout, capture_output=True, text=True, timeout=300)
        source.kill()
    assert (done.returncode, done.stdout.replace(" ", "")) == (0, "a,b\n7,8\n7,8\n"), done.stderr


def test_a_pipe_that_stays_open_does_not_hold_up_the_end(program, tmp_path):
    filler = "0," + "x" * 1000 + "\n"
    text = "a,b\n" + filler * 17_500 + "1,y\n2,z\n" + filler * 800
    command = [program, *job_over_a_pipe(tmp_path)]
    with subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE, bufsize=0) as job:
        try:
            with contextlib.suppress(BrokenPipeError):
                job.stdin.write(text.encode())
            assert job.wait(timeout=60) == 0
            assert job.stdout.read() == b"a,b\n1,y\n2,z\n"
        finally:
            job.kill()


def test_an_endless_arrow_stream_ends():
    batches = (pa.record_batch({"n": np.arange(start, start + 100)}) for start in itertools.count(0, 100))
    stream = pa.RecordBatchReader.from_batches(pa.schema([("n", pa.int64())]), batches)
    rows = gx.read(stream).filter("n % 1000 = 7").head(3).collect(threads=4)
    assert rows.to_arrow()["n"].to_pylist() == [7, 1007, 2007]


def test_a_function_is_not_given_rows_that_are_plainly_not_needed():
    given = []

    def doubled(n):
        given.extend(np.asarray(n))
        return np.asarray(n) * 2

    rows = gx.read({"n": np.arange(500_000)}).map_batches(doubled, "n", {"m": "i64"}).head(4).collect(threads=4)
    assert rows.to_arrow()["m"].to_pylist() == [0, 2, 4, 6]
    assert given == [0, 1, 2, 3]


def test_a_limit_after_a_step_that_blocks():
    flow = gx.read({"k": np.arange(100_000) % 50_000}).group_by("k").agg(c="count(*)").derive(d="cast(k as u8)")
    assert flow.head(256).collect(threads=4).to_arrow()["d"].to_pylist() == list(range(256))
    with pytest.raises(gx.DataError, match="256"):
        flow.head(257).collect(threads=4)


@pytest.mark.parametrize(("rows", "settles"), [(62_000, False), (100_000, True)])
def test_dirty_cells_put_a_type_in_doubt_only_if_they_are_most_of_those_read(flow, tmp_path, rows, settles):
    """Only a scan of the whole file finds the fraction at its end."""
    dirt = "x,1\n" * 30_000
    (tmp_path / "in.csv").write_text(
        "a,b\nx,1\n" + CSV[4:] + dirt + "1,1\n" * 2000 + dirt * 4 + "1,1\n" * 200_000 + "0.5,1\n"
    )
    steps = [{"read": {"path": "in.csv", "rejects": "bad.csv"}}, {"select": ["a + 1 as a"]}, {"limit": rows}]
    for way in WAYS:
        flow(*steps, {"write": "out.csv"}, options=way)
        assert (tmp_path / "out.csv").read_text().splitlines()[1] == ("1.0" if settles else "1")


@pytest.mark.parametrize("way", WAYS)
def test_a_seed_picks_the_rows_that_it_always_has(rows_of, tmp_path, way):
    (tmp_path / "in.csv").write_text("k\n" + "".join(f"{n % 4000}\n" for n in range(40_000)))
    found = rows_of({"read": "in.csv"}, {"sample": {"fraction": 0.0002, "seed": 7}}, options=way)
    assert [row["k"] for row in found] == [1073, 2349, 2542, 3862, 1899, 718, 127, 426, 692, 2278]
