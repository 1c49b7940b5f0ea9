"""Pipes carry every row, and Ctrl-C ends a wait for one."""

import os
import signal
import subprocess
import sys
import time

import graphynx as gx
import pytest

# More than a pipe holds, and than a sample takes.
TEXT = "n\n" + "".join(f"{n}\n" for n in range(100_000))

SCRIPT = """
import signal, sys, graphynx as gx
signal.signal(signal.SIGINT, signal.default_int_handler)
print("ready", file=sys.stderr, flush=True)
try:
    {call}
except KeyboardInterrupt:
    print("interrupted", file=sys.stderr)
"""


@pytest.fixture
def folder(tmp_path):
    os.mkfifo(tmp_path / "pipe")
    (tmp_path / "in.csv").write_text(TEXT)
    return tmp_path


@pytest.mark.parametrize(
    ("call", "sent"),
    [
        ("gx.read('-').schema", ""),
        ("gx.read('-').write('out.csv').run()", "n\n1\n"),
        ("gx.read('-').write('out.csv').run()", TEXT),
        ("list(gx.read('-').batches())", TEXT),
        ("gx.read('pipe').collect()", ""),
        ("gx.read('in.csv').write('pipe').run()", ""),
        ("gx.read('in.csv').write('-').run()", ""),
    ],
    ids=["schema", "sample", "run", "batches", "no writer", "no reader", "full"],
)
def test_ctrl_c_ends_a_wait(folder, call, sent):
    pipes = dict.fromkeys(["stdin", "stdout", "stderr"], subprocess.PIPE)
    with subprocess.Popen([sys.executable, "-c", SCRIPT.format(call=call)], cwd=folder, text=True, **pipes) as process:
        try:
            assert process.stderr.readline() == "ready\n"
            process.stdin.write(sent)
            process.stdin.flush()
            time.sleep(0.5)
            process.send_signal(signal.SIGINT)
            assert process.wait(timeout=60) == 0
            assert process.stderr.read() == "interrupted\n"
        finally:
            process.kill()
    assert sorted(path.name for path in folder.iterdir()) == ["in.csv", "pipe"]


@pytest.mark.parametrize(
    ("ours", "theirs"), [(("pipe", "out.csv"), ("in.csv", "pipe")), (("in.csv", "pipe"), ("pipe", "out.csv"))]
)
def test_the_other_end_of_a_named_pipe_may_come_late(folder, ours, theirs):
    with subprocess.Popen(["sh", "-c", 'sleep 0.3; exec cat "$0" > "$1"', *theirs], cwd=folder) as other:
        try:
            gx.read(folder / ours[0]).write(folder / ours[1]).run()
            assert other.wait(timeout=60) == 0
        finally:
            other.kill()
    assert (folder / "out.csv").read_text() == TEXT


def test_standard_input_may_be_non_blocking(program):
    theirs, ours = os.pipe()
    os.set_blocking(theirs, False)
    with subprocess.Popen([program, "convert", "-", "-"], stdin=theirs, stdout=subprocess.PIPE, text=True) as process:
        os.close(theirs)
        time.sleep(0.2)
        with open(ours, "w") as pipe:
            pipe.write("n\n1\n2\n")
        assert process.communicate(timeout=60)[0] == "n\n1\n2\n"
    assert process.returncode == 0
