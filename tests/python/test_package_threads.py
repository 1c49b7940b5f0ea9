"""A run takes place on a thread that later runs reuse."""

import os
import subprocess
import sys
import threading

import graphynx as gx
import pytest


def during_a_run(probe):
    seen = []

    def step(x):
        seen.append(probe())
        return x

    gx.read({"x": [1]}).map_batches(step, "x", {"y": "i64"}).collect(threads=1)
    return seen[0]


def test_runs_reuse_a_thread_and_may_nest():
    outer = during_a_run(threading.get_native_id)
    assert during_a_run(threading.get_native_id) == outer
    assert during_a_run(lambda: during_a_run(threading.get_native_id)) != outer


def test_a_run_keeps_to_the_cores_of_its_caller():
    cores = os.sched_getaffinity(0)
    if len(cores) == 1:
        pytest.skip("there is only one core")
    try:
        for allowed in (cores, {min(cores)}, cores):
            os.sched_setaffinity(0, allowed)
            assert during_a_run(lambda: os.sched_getaffinity(0)) == allowed
    finally:
        os.sched_setaffinity(0, cores)


def test_a_forked_child_can_run():
    script = """
import os, graphynx as gx
flow = gx.read({"x": [1, 2]}).aggregate(total="sum(x)")
flow.collect()
if os.fork() == 0:
    os._exit(flow.collect()["total"].to_list()[0])
assert os.waitstatus_to_exitcode(os.wait()[1]) == 3
"""
    subprocess.run([sys.executable, "-c", script], check=True, timeout=60)
