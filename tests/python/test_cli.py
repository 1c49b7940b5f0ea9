"""The command line, as a user meets it."""

import contextlib
import json
import os
import pty
import re
import signal
import subprocess
import time
from pathlib import Path

import onnx
import pytest
from onnx import TensorProto, helper

JOB = """\
graphynx: 1
params:
  input: orders.csv
  out: out
  least: 1
flows:
  shops:
    - read: shops.csv
  big:
    - read:
        path: ${input}
        types: {quantity: i32}
        rejects: ${out}/rejects.csv
    - filter: quantity > ${least}
    - join: {with: shops, key: shop}
    - select: [id, city]
    - write: ${out}/big.csv
"""
BIG = "id,city\n2,Rome\n4,Oslo\n"
CLEAR_LINE = "\r\x1b[K"


@pytest.fixture
def job(tmp_path):
    """A pipeline file, in a folder below the working directory."""
    folder = tmp_path / "job"
    folder.mkdir()
    (folder / "orders.csv").write_text("id,quantity,shop\n1,1,a\n2,5,b\n3,12 pcs,a\n4,3,a\n")
    (folder / "shops.csv").write_text("shop,city\na,Oslo\nb,Rome\n")
    (folder / "job.yaml").write_text(JOB)
    return folder / "job.yaml"


@pytest.fixture(autouse=True)
def working_directory(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("TERM", "xterm")
    monkeypatch.delenv("NO_COLOR", raising=False)


def edit(job, old, new):
    assert old in job.read_text()
    job.write_text(job.read_text().replace(old, new))


def assert_mentions(text, *phrases):
    assert [phrase for phrase in phrases if phrase not in text] == [], text


def watch(program, *arguments, terminal, late_input=None):
    """What the program writes to standard error. `late_input` makes the run last long enough for a progress bar."""
    reader, writer = pty.openpty() if terminal else os.pipe()
    with subprocess.Popen([program, *arguments], stdin=subprocess.PIPE, stderr=writer) as process:
        os.close(writer)
        if late_input:
            time.sleep(1.5)
        process.communicate(late_input, timeout=60)
    shown = b""
    # A terminal reports its end as an error.
    with contextlib.suppress(OSError):
        while chunk := os.read(reader, 4096):
            shown += chunk
    os.close(reader)
    return shown.decode()


def test_version_help_and_devices(graphynx):
    assert re.fullmatch(r"graphynx \d+\.\d+\.\d+\n", graphynx("--version").stdout)
    assert_mentions(graphynx("--help").stdout, "run", "explain", "convert", "devices")
    assert_mentions(graphynx("run", "--help").stdout, "--set", "--device", "--report")
    devices = graphynx("devices").stdout
    assert re.search(r"^cpu +usable", devices, re.MULTILINE)
    assert_mentions(devices, "cuda", "opencl")


@pytest.mark.parametrize(
    ("arguments", "phrase"),
    [
        ([], "--help"),
        (["frobnicate"], "frobnicate"),
        (["run"], "PIPELINE"),
        (["run", "absent.yaml"], "absent.yaml"),
        (["run", "job/job.yaml", "--fast"], "--fast"),
        (["run", "job/job.yaml", "--repeat", "0"], "--repeat"),
        (["run", "job/job.yaml", "--threads", "-1"], "--threads"),
        (["run", "job/job.yaml", "--memory-limit", "2 gallons"], "--memory-limit"),
        (["run", "job/job.yaml", "--set", "input"], "NAME=VALUE"),
        (["run", "job/job.yaml", "--set", "inptu=a.csv"], 'did you mean "input"'),
        (["run", "job/job.yaml", "--flow", "shop"], 'did you mean "shops"'),
        (["explain", "job/job.yaml", "--format", "pdf"], "pdf"),
    ],
)
def test_a_bad_command_exits_with_2(graphynx, job, arguments, phrase):
    result = graphynx(*arguments, status=2)
    assert result.stderr.startswith("error: ")
    assert phrase in result.stderr
    assert result.stdout == ""


def test_a_run_writes_beside_the_file_and_sums_up(graphynx, job):
    result = graphynx("run", job, "--device", "cpu")
    assert (job.parent / "out/big.csv").read_text() == BIG
    assert result.stdout == ""
    for line in [r"Read +6 rows", r"Rejected +1 row .*rejects\.csv", r"Wrote +2 rows .*big\.csv", r"Done .* cpu"]:
        assert re.search(line, result.stderr), result.stderr
    assert graphynx("run", job, "--quiet").stderr == ""


@pytest.mark.parametrize(
    "options", [["--threads", "1"], ["--batch-bytes", "4KiB"], ["--memory-limit", "1.5GB"], ["--no-optimize"]]
)
def test_tuning_leaves_the_result_alone(graphynx, job, options):
    graphynx("run", job, *options)
    assert (job.parent / "out/big.csv").read_text() == BIG


def test_a_path_given_with_set_starts_at_the_working_directory(graphynx, job, tmp_path):
    (tmp_path / "mine.csv").write_text("id,quantity,shop\n7,4,b\n8,5,a\n")
    graphynx("run", "--set", "input=mine.csv", "--set", "out=here", "--set", "least=4", job)
    assert (tmp_path / "here/big.csv").read_text() == "id,city\n8,Oslo\n"


def test_one_flow_goes_to_standard_output(graphynx, job):
    assert graphynx("run", job, "--flow", "shops").stdout == "shop,city\na,Oslo\nb,Rome\n"
    assert not (job.parent / "out/big.csv").exists()


def test_the_report_times_each_repeat_and_counts_the_last(graphynx, job, tmp_path):
    graphynx("run", job, "--device", "cpu", "--repeat", 3, "--report", "new/report.json")
    report = json.loads((tmp_path / "new/report.json").read_text())
    assert [seconds > 0 for seconds in report["seconds"]] == [True] * 3
    counts = {"rows_read": 6, "rows_rejected": 1, "rows_written": 2, "lines_skipped": 0, "bytes_to_device": 0}
    assert {name: report[name] for name in counts} == counts
    assert report.keys() >= {"rows_on_slow_path", "bytes_from_device", "bytes_read", "threads", "notes"}
    steps = {step["name"]: step for step in report["steps"]}
    assert [steps[f"big.{n}"]["kind"] for n in range(1, 6)] == ["read", "filter", "join", "select", "write"]
    assert [steps["big.2"][name] for name in ["device", "rows_in", "rows_out"]] == ["cpu", 3, 2]
    assert [output["rows"] for output in report["outputs"] + report["rejects"]] == [2, 1]


@pytest.mark.parametrize("option", ["--report", "--trace"])
@pytest.mark.parametrize("name", ["orders.csv", "../job/shops.csv", "job.yaml", "out/big.csv", "out/rejects.csv"])
def test_the_report_and_the_trace_replace_no_file_of_the_job(graphynx, job, option, name):
    graphynx("run", job)
    before = {file: file.read_bytes() for file in job.parent.rglob("*.*")}
    result = graphynx("run", job, option, job.parent / name, status=2)
    assert_mentions(result.stderr, "is also", f"the {option[2:]}", name.rpartition("/")[2])
    assert {file: file.read_bytes() for file in job.parent.rglob("*.*")} == before


def test_a_job_cannot_write_over_its_own_file(graphynx, job):
    edit(job, "${out}/big.csv", "job.yaml")
    for command in ("run", "explain"):
        assert "is also the pipeline file" in graphynx(command, job, status=2).stderr
    assert job.read_text().startswith("graphynx: 1")


def test_the_trace_has_a_track_for_each_thread_and_queue(graphynx, job, device, tmp_path):
    graphynx("run", job, "--device", device, "--trace", "trace.json")
    events = json.loads((tmp_path / "trace.json").read_text())["traceEvents"]
    tracks = {event["tid"]: event["args"]["name"] for event in events if event["name"] == "thread_name"}
    spans = {(tracks[event["tid"]], event["name"]) for event in events if event["ph"] == "X" and event["dur"] >= 0}
    assert spans >= {("thread 0", name) for name in ["read", device, "format", "commit"]}
    queued = {name for track, name in spans if track == "queue 0"}
    assert queued >= {"upload", "parse_records", "part0", "download"} if device[:4] in ("open", "cuda") else not queued


def test_auto_weighs_the_input_and_the_work_on_each_row(graphynx, tmp_path):
    def favours_a_gpu(gigabytes, terms, threads):
        with (tmp_path / "in.csv").open("w") as file:
            file.write("note,n\n" + f"{'x' * 97},1\n" * 4000)
            file.truncate(int(gigabytes * 1e9))  # The rest is a hole, which `explain` never reads.
        value = " + ".join(f"sin(n + {term})" for term in range(terms))
        (tmp_path / "job.yaml").write_text(
            f"graphynx: 1\nflows:\n  main:\n    - read: in.csv\n    - select: [{value} as x]\n    - write: out.csv\n"
        )
        plan = graphynx("explain", "job.yaml", "--threads", threads).stdout
        on_cpu, on_gpu = map(float, re.search(r"([\d.]+) s on the CPU, and ([\d.]+) s on a GPU", plan).groups())
        return on_gpu < on_cpu

    assert favours_a_gpu(3, terms=100, threads=2)
    assert not favours_a_gpu(0.01, terms=100, threads=2)
    assert not favours_a_gpu(3, terms=1, threads=2)
    assert not favours_a_gpu(3, terms=100, threads=64)


def test_explain_runs_nothing(graphynx, job):
    assert_mentions(graphynx("explain", job, "--device", "cpu").stdout, "filter", "join", "cpu")
    assert "digraph" in graphynx("explain", job, "--format", "dot").stdout
    assert not (job.parent / "out").exists()


def test_a_bad_row_exits_with_1_and_leaves_no_output(graphynx, job):
    edit(job, "        rejects: ${out}/rejects.csv\n", "")
    assert_mentions(graphynx("run", job, status=1).stderr, "orders.csv:4", "quantity", "12 pcs", "hint:", "rejects")
    assert list(job.parent.glob("out/*")) == []


@pytest.mark.parametrize(
    ("old", "new", "phrases"),
    [
        ("read: shops.csv", "read: stores.csv", ["job.yaml:8", "stores.csv"]),
        ("filter: quantity", "filter: quantiy", ["job.yaml:14", "quantiy", 'did you mean "quantity"']),
        ("rejects: $", "reject: $", ["job.yaml:13", '"reject"', 'did you mean "rejects"']),
        ("key: shop", "key: shpo", ["job.yaml:15", "shpo", 'did you mean "shop"']),
        ("[id, city]", "[*]", ["job.yaml:16", '"*"']),
    ],
)
def test_a_slip_in_the_pipeline_says_where_and_what(graphynx, job, old, new, phrases):
    edit(job, old, new)
    assert_mentions(graphynx("run", job, status=2).stderr, *phrases)


def test_a_model_input_of_the_wrong_width_gives_both_widths(graphynx, job):
    x, y = (helper.make_tensor_value_info(name, TensorProto.FLOAT, ["N", 37]) for name in ["features", "score"])
    graph = helper.make_graph([helper.make_node("Relu", ["features"], ["score"])], "wide", [x], [y])
    onnx.save(helper.make_model(graph), job.with_name("wide.onnx"))
    edit(job, "- select:", "- tensor: {name: features, values: [id, quantity]}\n    - model: wide.onnx\n    - select:")
    message = graphynx("run", job, status=2).stderr.replace(str(job.parent), "")
    assert_mentions(message, "job.yaml:17", "features")
    assert re.search(r"\b37\b", message)
    assert re.search(r"\b2\b", message)


def test_verify_names_the_step_and_the_row(graphynx, device, here):
    if device == "cpu":
        assert "not two devices" in graphynx("verify", "job.yaml", "--devices", "cpu", status=2).stderr
        return
    Path("in.csv").write_text("x\n" + "".join(f"{n / 7}\n" for n in range(1, 3000)))
    Path("job.yaml").write_text(
        "graphynx: 1\nflows: {a: [read: in.csv, derive: {y: x * 2}, derive: {z: tan(y) ^ 3}]}\n"
    )
    options = ["verify", "job.yaml", "--flow=a", f"--devices=cpu,{device}"]
    # It lists the steps that a device has declined.
    if "a.3" not in graphynx(*options).stdout:
        error = graphynx(*options, "--tolerance=0", status=1).stderr
        assert re.match(
            r'error: the devices first differ at job.yaml:2: step a.3 \(derive\), for in.csv:\d+: "z" is', error
        )


def test_convert(graphynx, tmp_path):
    assert graphynx("convert", "-", "-", stdin="a;b\n1.50;x\n").stdout == "a,b\n1.5,x\n"
    assert graphynx("convert", "-", "-", "--text", stdin="a;b\n1.50;x\n").stdout == "a,b\n1.50,x\n"

    (tmp_path / "ragged.csv").write_text("a,b\n1,2\n3,4,5\n6,7\n")
    assert "ragged.csv:3" in graphynx("convert", "ragged.csv", "clean.csv.gz", status=1).stderr
    graphynx("convert", "ragged.csv", "clean.csv.gz", "--rejects", "bad.csv")
    assert graphynx("convert", "clean.csv.gz", "-").stdout == "a,b\n1,2\n6,7\n"
    assert "3,4,5" in (tmp_path / "bad.csv").read_text()


def test_the_progress_bar_is_for_terminals_and_is_wiped(program):
    def shown(*options, terminal):
        return watch(program, "convert", "-", "out.csv", *options, terminal=terminal, late_input=b"a,b\n1,2\n3,4\n")

    bar, _, summary = shown(terminal=True).rpartition(CLEAR_LINE)
    assert "rows" in bar
    assert "Done" in summary
    assert shown("--quiet", terminal=True) == ""
    piped = shown(terminal=False)
    assert "Done" in piped
    assert not {"\r", "\x1b"} & set(piped)


def test_colour_is_for_terminals_and_can_be_refused(program, monkeypatch):
    assert "\x1b[" in watch(program, "run", "absent.yaml", terminal=True)
    assert watch(program, "run", "absent.yaml", terminal=False).startswith("error: ")
    monkeypatch.setenv("NO_COLOR", "1")
    assert watch(program, "run", "absent.yaml", terminal=True).startswith("error: ")


@pytest.mark.parametrize("interruption", [signal.SIGINT, signal.SIGTERM])
def test_an_interrupted_run_leaves_no_output(program, tmp_path, interruption):
    def heed_interruptions():
        signal.signal(interruption, signal.SIG_DFL)

    command = [program, "convert", "-", "out.csv", "--device", "cpu"]
    with subprocess.Popen(command, stdin=subprocess.PIPE, preexec_fn=heed_interruptions) as process:
        # More than a pipe holds, so the program is reading once this returns.
        process.stdin.write(b"a,b\n" + b"1,2\n" * 500_000)
        process.stdin.flush()
        process.send_signal(interruption)
        time.sleep(0.5)
        process.communicate(timeout=60)
    assert process.returncode == -interruption
    assert list(tmp_path.iterdir()) == []


def test_a_closed_pipe_ends_the_run_quietly(program, tmp_path):
    (tmp_path / "long.csv").write_bytes(b"a,b\n" + b"1,2\n" * 500_000)
    command = [program, "convert", "long.csv", "-"]
    with subprocess.Popen(command, stdout=subprocess.PIPE, stderr=subprocess.PIPE) as process:
        assert process.stdout.readline() == b"a,b\n"
        process.stdout.close()
        assert process.stderr.read() == b""
    assert process.returncode == -signal.SIGPIPE


def test_a_flow_of_another_file_does_not_write_its_outputs(graphynx, here):
    Path("in.csv").write_text("n\n1\n")
    Path("other.yaml").write_text("graphynx: 1\nflows: {a: [read: in.csv, write: theirs.csv, derive: {m: n + 1}]}\n")
    Path("job.yaml").write_text("graphynx: 1\nflows: {b: [from: 'other.yaml#a', write: '-']}\n")
    assert graphynx("run", "job.yaml").stdout == "n,m\n1,2\n"
    assert not Path("theirs.csv").exists()
