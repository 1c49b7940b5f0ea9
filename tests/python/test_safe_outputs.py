"""Outputs are synced, are no more readable than what they came from, and never mix old rows with new."""

import datetime
import os
import re
import shutil
import stat
import struct
import subprocess
import tempfile
import time
from pathlib import Path

import pyarrow as pa
import pyarrow.parquet as pq
import pytest

as_root = pytest.mark.skipif(os.geteuid() != 0, reason="only root can give a file away")
NOBODY, OTHER_GROUP = 65534, 4321


@pytest.fixture(autouse=True)
def usual_umask():
    earlier = os.umask(0o022)
    yield
    os.umask(earlier)


def tree(folder="out"):
    return {str(path): path.is_file() and path.read_text() for path in Path(folder).rglob("*")}


def access(path):
    status = os.stat(path)
    return status.st_uid, status.st_gid, stat.S_IMODE(status.st_mode)


@pytest.fixture
def split(flow, here):
    """Writes rows of `p,q,n` in partitions."""

    def run(rows, *more, status=0, **options):
        Path("in.csv").write_text("p,q,n\n" + rows)
        write = {"path": "out/d.csv", "partition_by": ["p"], **options}
        return flow({"read": "in.csv"}, *more, {"write": write}, status=status)

    return run


@pytest.mark.parametrize("keys", [["p"], ["q"], ["p", "q"]])
def test_earlier_partitions_stop_a_run_before_it_replaces_anything(split, keys):
    split("a,x,1\nb,x,2\n", {"write": "out/all.txt"})
    before = tree()
    message = split("a,y,5\nc,y,6\n", {"write": "out/all.txt"}, partition_by=keys, status=2).stderr
    assert "existing: replace" in message and "existing: keep" in message
    assert tree() == before


def test_the_same_partitions_need_no_option(split):
    split("a,x,1\n")
    split("a,x,2\nb,x,3\n")
    split("z,x,4\n", path="out/other.csv")
    assert tree()["out/p=a/d.csv"] == "q,n\nx,2\n"


def test_keep_leaves_earlier_partitions(split, rows_of):
    split("a,x,1\nb,x,2\n")
    split("a,x,5\n", existing="keep")
    assert [row["n"] for row in rows_of({"read": "out"})] == [5, 2]
    assert "partition_by" in split("a,x,1\n", existing="keep", partition_by=[], status=2).stderr


def test_replace_deletes_only_what_the_write_owns(split):
    split("a,x,1\nb,x,2\nc,y,3\n", partition_by=["p", "q"])
    others = ["out/notes.txt", "out/p=b/other.csv", "out/backup/d.csv", "out/p=b/old/d.csv", "archive/d.csv"]
    for name in others:
        Path(name).parent.mkdir(exist_ok=True)
        Path(name).write_text("mine")
    os.symlink("../archive", "out/p=linked")
    split("a,x,5\n", existing="replace")
    assert all(Path(name).read_text() == "mine" for name in others)
    assert sorted(os.listdir("out")) == ["backup", "notes.txt", "p=a", "p=b"]
    assert os.listdir("out/p=a") == ["d.csv"] and sorted(os.listdir("out/p=b")) == ["old", "other.csv"]


def test_a_run_with_no_rows_has_no_partitions(split):
    split("a,x,1\n")
    split("a,x,1\n", {"filter": "n > 1"}, status=2)
    split("a,x,1\n", {"filter": "n > 1"}, existing="replace")
    assert tree() == {}


def test_replace_never_deletes_an_input(flow, split):
    split("a,x,1\n")
    write = {"path": "out/d.csv", "partition_by": ["q"], "existing": "replace"}
    assert "is also read by" in flow({"read": "out"}, {"write": write}, status=2).stderr


def test_the_parts_of_another_program_are_neither_mixed_in_nor_deleted(split):
    pq.write_to_dataset(pa.table({"p": ["z"], "n": [1]}), "out", partition_cols=["p"])
    for options in ({}, {"existing": "replace"}):
        assert "did not make it" in split("a,x,1\n", path="out/d.parquet", status=2, **options).stderr
    assert os.listdir("out") == ["p=z"]


def test_partitions_that_cannot_have_a_folder_of_their_own(split):
    assert "at most 255" in split(f"a,x,1\n{'b' * 300},x,2\n", status=1).stderr
    assert tree() == {}
    os.mkdir("out/p=a")
    os.symlink("p=a", "out/p=b")
    assert "are one folder" in split("a,x,1\nb,x,2\n", status=1).stderr


def test_a_killed_runs_drafts_go_from_every_partition(program, split):
    command = [program, "convert", "-", "out/d.csv", "--write", "partition_by: p", "--device=cpu"]
    with subprocess.Popen(command, stdin=subprocess.PIPE) as killed:
        killed.stdin.write(b"p,n\n" + (b"y,%s\nz,1\n" % (b"x" * 500)) * 50_000)
        killed.stdin.flush()
        while len(list(Path("out").rglob("*.partial"))) < 2:
            assert killed.poll() is None
            time.sleep(0.01)
        killed.kill()
    split("a,x,1\n")
    assert sorted(tree()) == ["out/p=a", "out/p=a/d.csv"]


def test_a_write_goes_through_a_link_that_leads_to_nothing_yet(graphynx, flow, here):
    Path("in.csv").write_text("n\n1\n")
    os.symlink("second.csv", "first.csv")
    os.symlink("store/real.csv", "second.csv")
    os.symlink("mounted", "folder")
    for path in ("first.csv", "folder/real.csv"):
        graphynx("convert", "in.csv", path)
    assert tree("store") | tree("mounted") == {"store/real.csv": "n\n1\n", "mounted/real.csv": "n\n1\n"}
    assert all(map(os.path.islink, ("first.csv", "second.csv", "folder")))
    os.symlink("new.csv", "alias.csv")
    assert "is also" in flow({"read": "in.csv"}, {"write": "new.csv"}, {"write": "alias.csv"}, status=2).stderr
    os.symlink("loop.csv", "loop.csv")
    assert "symbolic links" in graphynx("convert", "in.csv", "loop.csv", status=1).stderr


@as_root
@pytest.mark.parametrize("mode", [0o640, 0o444])
def test_a_replaced_file_keeps_its_owner_group_and_mode(split, mode):
    rows = "".join(f"{key},x,1\n" for key in range(70))
    split(rows)
    replaced = [*Path("out").rglob("d.csv"), "report.json"]
    for path in replaced:
        os.chown(path, NOBODY, OTHER_GROUP)
        os.chmod(path, mode)
    split(rows)
    assert {access(path) for path in replaced} == {(NOBODY, OTHER_GROUP, mode)}


@as_root
@pytest.mark.parametrize(("mode", "narrowed"), [(0o640, 0o600), (0o604, 0o600), (0o664, 0o644)])
def test_a_group_that_cannot_be_kept_gains_no_reader(program, mode, narrowed):
    with tempfile.TemporaryDirectory() as folder:
        os.chown(folder, NOBODY, NOBODY)
        (out := Path(folder, "out.csv")).write_text("old")
        os.chown(out, NOBODY, OTHER_GROUP)
        out.chmod(mode)
        command = [program, "convert", "-", out, "--device=cpu"]
        try:
            subprocess.run(command, input=b"n\n1\n", user=NOBODY, group=NOBODY, extra_groups=[], check=True)
        except PermissionError:
            pytest.skip("other users cannot run this build")
        assert access(out) == (NOBODY, NOBODY, narrowed)


def test_a_replaced_file_keeps_its_acl(graphynx, here):
    Path("in.csv").write_text("n\n1\n")
    Path("out.csv").write_text("old")
    # The owner and one user may read it, and its group may not, though its mode is 640.
    entries = [(1, 6, -1), (2, 4, NOBODY), (4, 0, -1), (16, 4, -1), (32, 0, -1)]
    acl = struct.pack("<I", 2) + b"".join(struct.pack("<HHi", *entry) for entry in entries)
    try:
        os.setxattr("out.csv", "system.posix_acl_access", acl)
    except OSError:
        pytest.skip("this file system has no ACLs")
    graphynx("convert", "in.csv", "out.csv")
    assert os.getxattr("out.csv", "system.posix_acl_access") == acl


@pytest.fixture
def mode_of_rejects(graphynx, here):
    os.mkdir("in")
    for name in "ab":
        Path(f"in/{name}.csv").write_text("n\n1\nx\n")

    def run():
        graphynx("convert", "in", "-", "--read", "types: {n: i32}", "--rejects", "bad.csv")
        return access("bad.csv")[2]

    return run


@pytest.mark.parametrize("replaces", [False, True])
@pytest.mark.parametrize(
    ("path", "mode", "expected"),
    [("in/b.csv", 0o644, 0o644), ("in/b.csv", 0o640, 0o640), ("in/b.csv", 0o400, 0o600), ("in", 0o700, 0o600)],
)
def test_rejects_are_no_more_readable_than_any_input(mode_of_rejects, replaces, path, mode, expected):
    if replaces:
        assert mode_of_rejects() == 0o644
    os.chmod(path, mode)
    assert mode_of_rejects() == expected


@as_root
def test_rejects_of_another_groups_input_are_private(mode_of_rejects):
    os.chown("in/a.csv", 0, OTHER_GROUP)
    os.chmod("in/a.csv", 0o640)
    assert mode_of_rejects() == 0o600


@pytest.fixture
def calls_of(program, here):
    """The files that a command syncs, and its renames, in order."""
    if not shutil.which("strace") or subprocess.run(["strace", "-o", os.devnull, "true"]).returncode:
        pytest.skip("strace cannot run here")

    def run(*arguments):
        trace = ["strace", "-f", "-y", "-o", "calls.txt", "-e", "trace=fsync,/^rename"]
        environment = os.environ | {"ASAN_OPTIONS": "detect_leaks=0"}
        subprocess.run([*trace, program, *arguments, "--device=cpu", "--quiet"], check=True, env=environment)
        found = re.findall(r"fsync\(\d+<(.*?)>|rename\w*\(", Path("calls.txt").read_text())
        return [re.sub(r"\.\d+-\w{8}\.", ".", os.path.relpath(path)) if path else "rename" for path in found]

    return run


def test_files_are_synced_before_they_appear_and_folders_after(calls_of):
    Path("in.csv").write_text("p,n\na,1\nb,2\n")
    command = [
        "convert",
        "in.csv",
        "new/out/d.csv",
        "--write=partition_by: p",
        "--rejects=bad.csv",
        "--report=r/r.json",
    ]
    calls = calls_of(*command)
    first = calls.index("rename")
    assert set(calls[:first]) == {".bad.csv.partial", "new/out/p=a/.d.csv.partial", "new/out/p=b/.d.csv.partial"}
    assert set(calls[first + 3 :]) >= {"new/out/p=a", "new/out/p=b", "new/out", "new", ".", "r/.r.json.partial", "r"}
    assert set(calls_of(*command, "--no-sync")) == {"rename"}


def test_a_fitted_folder_is_synced(calls_of):
    Path("in.csv").write_text("n\n1\n2\n")
    Path("job.yaml").write_text("graphynx: 1\nflows: {a: [read: in.csv, impute: [n], write: out.csv]}")
    assert {"fitted/pipeline.yaml", "fitted", "."} <= set(calls_of("fit", "job.yaml", "--output=fitted"))
    assert set(calls_of("fit", "job.yaml", "--output=fitted", "--no-sync")) == {"rename"}


KEYS = {
    "text": [
        "",
        " a ",
        "A",
        "a",
        "NA",
        "null",
        "007",
        "7",
        "..",
        ".x",
        "_x",
        "a/b",
        "p=q",
        "100%",
        "%41",
        "é*?[",
        "a\nb",
    ],
    "the name of null": ["__HIVE_DEFAULT_PARTITION__", None],
    "numbers as text": ["1.1", "1.10", "1e5", "+1"],
    "integers": [-1, 0, 2**63 - 1, None],
    "floats": [0.1, -2.0, 1e300, None],
    "bools": [True, False, None],
    "dates": [datetime.date(2024, 2, 29), None],
    "times": [datetime.datetime(2024, 2, 29, 1, 2, 3, 400), None],
}


@pytest.mark.parametrize("extension", ["csv", "jsonl", "parquet"])
@pytest.mark.parametrize("kind", KEYS)
def test_partition_keys_come_back_as_written(flow, here, kind, extension):
    table = pa.table({"n": range(len(KEYS[kind])), ".the key=": KEYS[kind]})
    pq.write_table(table, "in.parquet")
    flow({"read": "in.parquet"}, {"write": {"path": f"out/d.{extension}", "partition_by": [".the key="]}})
    flow({"read": "out"}, {"sort": ["n"]}, {"write": "back.parquet"})
    assert pq.read_table("back.parquet").to_pydict() == table.to_pydict()


def test_a_key_that_a_column_would_hide_is_refused(flow, here):
    pq.write_table(pa.table({"p": ["a"], "P": [1]}), "in.parquet")
    write = {"write": {"path": "out", "partition_by": ["p"]}}
    assert "read back as" in flow({"read": "in.parquet"}, write, status=2).stderr
