"""Whatever goes wrong, a run ends in a right result or a clear error, and earlier outputs stay as they were."""

import gzip
import json
import os
import random
import resource
import signal
import subprocess
import time
from pathlib import Path

import pyarrow as pa
import pyarrow.parquet as pq
import pytest

ROWS = b"".join(b"%d,some text %d\n" % (n, n % 7) for n in range(400_000))
PIPELINE = """
graphynx: 1
params: {input: in.csv}
flows:
  rows:
    - read: {path: "${input}", types: {n: i32}, rejects: out/bad.csv}
    - write: out/rows.csv
    - write: {path: out/by/rows.csv, partition_by: s}
    - aggregate: {by: [s], values: {total: sum(n)}}
    - write: out/totals.csv
"""


def outputs():
    return {str(path): path.read_bytes() for path in Path("out").rglob("*") if path.is_file()}


@pytest.fixture
def earlier(graphynx, here):
    """The outputs of a run on other rows."""
    Path("job.yaml").write_text(PIPELINE)
    Path("in.csv").write_bytes(b"n,s\n1,some text 1\nx,y\n")
    graphynx("run", "job.yaml")
    Path("in.csv").write_bytes(b"n,s\n" + ROWS)
    return outputs()


def start(program, *options, **settings):
    def heed_interruptions():
        signal.signal(signal.SIGINT, signal.SIG_DFL)

    command = [program, "run", "job.yaml", "--device=cpu", "--quiet", *options]
    return subprocess.Popen(command, stderr=subprocess.PIPE, preexec_fn=heed_interruptions, **settings)


def wait_for_a_draft(process, folder="out/by"):
    while not list(Path(folder).rglob("*.partial")):
        assert process.poll() is None
        time.sleep(0.001)


def test_a_kill_at_any_moment_leaves_whole_files_and_the_next_run_tidies_up(program, graphynx, earlier):
    seen = []
    for delay in range(0, 120, 8):
        with start(program) as process:
            time.sleep(delay / 1000)
            process.kill()
        seen.append(outputs())
    graphynx("run", "job.yaml")
    right = outputs()
    assert not [name for name in right if Path(name).name.startswith(".")]
    for files in seen:
        assert all(text in (earlier.get(name), right[name]) for name, text in files.items() if name in right)


def test_only_the_drafts_of_dead_processes_are_removed(program, graphynx, earlier):
    def piped():
        process = start(program, "--set=input=-", stdin=subprocess.PIPE)
        process.stdin.write(b"n,s\n" + ROWS * 3)
        process.stdin.flush()
        return process

    with piped() as alive:
        wait_for_a_draft(alive)
        with piped() as killed:
            while not list(Path("out").glob(f".rows.csv.{killed.pid}-*")):
                time.sleep(0.001)
            killed.kill()
        graphynx("run", "job.yaml")
        owners = {path.name.split(".")[-2].partition("-")[0] for path in Path("out").rglob("*.partial")}
        assert owners == {str(alive.pid)}
        assert alive.communicate(timeout=60)[1] == b""
    assert alive.returncode == 0 and len(Path("out/rows.csv").read_bytes()) == 4 + 3 * len(ROWS)


def test_ctrl_c_ends_a_run_that_waits_for_its_input(program, earlier):
    with start(program, "--set=input=-", stdin=subprocess.PIPE) as process:
        process.stdin.write(b"n,s\n" + ROWS * 3)
        process.stdin.flush()
        wait_for_a_draft(process)
        time.sleep(0.3)
        process.send_signal(signal.SIGINT)
        assert process.wait(timeout=60) == -signal.SIGINT
    assert outputs() == earlier


@pytest.mark.parametrize("room", [0, 100_000, len(ROWS)])
def test_a_disk_that_fills_up(program, earlier, room):
    if room == 0 and "thread" in os.environ.get("GRAPHYNX_CXX_FLAGS", ""):
        pytest.skip("ThreadSanitizer writes a file of its own before the program starts")

    def limit():
        resource.setrlimit(resource.RLIMIT_FSIZE, (room, room))

    done = subprocess.run(
        [program, "run", "job.yaml", "--device=cpu"], capture_output=True, text=True, preexec_fn=limit
    )
    assert done.returncode == 1 and "cannot write out/" in done.stderr and "free some space" in done.stderr
    assert outputs() == earlier


def test_a_folder_that_cannot_be_written(graphynx, earlier):
    assert "cannot create /proc/rows.csv" in graphynx("convert", "in.csv", "/proc/rows.csv", status=1).stderr
    assert "cannot create the folder in.csv" in graphynx("convert", "in.csv", "in.csv/rows.csv", status=1).stderr
    assert "No space left" in graphynx("convert", "in.csv", "/dev/full", status=1).stderr


def test_an_input_that_is_cut_during_the_read(program, earlier):
    with subprocess.Popen(
        [program, "convert", "in.csv", "-", "--text", "--threads=1"], stdout=subprocess.PIPE, stderr=subprocess.PIPE
    ) as process:
        # It waits for us to take its first batch.
        process.stdout.read(100)
        os.truncate("in.csv", 2_000_000)
        assert b"in.csv became shorter while it was being read" in process.communicate(timeout=60)[1]
    assert process.returncode == 1


@pytest.mark.parametrize("name", ["in.csv.gz", "in.csv.zst", "in.parquet", "in.arrow"])
def test_a_file_that_is_cut_short(graphynx, earlier, name):
    graphynx("convert", "in.csv", name)
    whole = Path(name).read_bytes()
    draw = random.Random(1)
    for size in [len(whole) - 1, len(whole) - 5, 30, *(draw.randrange(30, len(whole)) for _ in range(4))]:
        Path(name).write_bytes(whole[:size])
        assert name in graphynx("run", "job.yaml", f"--set=input={name}", status=1).stderr
        assert {name: text for name, text in outputs().items() if name != "out/bad.csv"} == {
            name: text for name, text in earlier.items() if name != "out/bad.csv"
        }


def test_damage_inside_a_file(graphynx, earlier):
    pq.write_table(pa.table({"n": range(100_000), "s": ["a"] * 100_000}), "in.parquet", compression="gzip")
    Path("in.gz").write_bytes(gzip.compress(b"n,s\n" + ROWS))
    for name in ("in.parquet", "in.gz"):
        whole = bytearray(Path(name).read_bytes())
        whole[len(whole) // 4] ^= 0x55
        Path(name).write_bytes(whole)
        assert name in graphynx("run", "job.yaml", f"--set=input={name}", status=1).stderr
        assert Path("out/totals.csv").read_bytes() == earlier["out/totals.csv"]


@pytest.mark.parametrize("name", ["in.csv", "./out/../in.csv", "link.csv", "schema.yaml"])
def test_an_output_that_is_also_an_input(graphynx, earlier, name):
    graphynx("inspect", "in.csv", "--save-schema", "schema.yaml")
    Path("link.csv").symlink_to("in.csv")
    before = Path(name).read_bytes()
    assert "is also read by" in graphynx("convert", "in.csv", name, "--read", "schema: schema.yaml", status=2).stderr
    assert Path(name).read_bytes() == before


@pytest.mark.parametrize(
    ("paths", "words"),
    [
        (["n" * 300], "longer than 255 bytes"),
        (["made", "made/more.csv"], "is also the folder of"),
        (["s3://bucket/rows.csv"], "is a URL"),
        (["job.yaml"], "is also the pipeline file"),
    ],
)
def test_an_output_that_cannot_be_made_is_refused_before_the_run(graphynx, earlier, paths, words):
    steps = [{"from": "job.yaml#rows"}, *({"write": path} for path in ["out/totals.csv", *paths])]
    Path("other.yaml").write_text(json.dumps({"graphynx": 1, "flows": {"main": steps}}))
    assert words in graphynx("run", "other.yaml", status=2).stderr
    assert outputs() == earlier and Path("job.yaml").read_text() == PIPELINE


def test_a_tilde_is_the_home_folder(flow, here, monkeypatch):
    monkeypatch.setenv("HOME", str(here / "home"))
    Path("home").mkdir()
    Path("home/in.csv").write_text("n\n1\n")
    flow({"read": "~/in.csv"}, {"write": "~/out.csv"})
    assert Path("home/out.csv").read_text() == "n\n1\n"
