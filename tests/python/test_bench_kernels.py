"""The benchmarks of kernels, which check their own results, at a tiny size."""

import subprocess

import pytest


def names_timed(*command):
    return subprocess.check_output(command, text=True).split()[::2]


def test_each_kind_is_checked_and_timed(program, device):
    timed = names_timed(program.with_name("bench_arrays"), device, "5001")
    assert timed == ["copy", "map", "zip", "chain", "scan", "sum"]


@pytest.mark.parametrize("device", ["webgpu:0"], indirect=True)
def test_both_ways_to_dispatch_run(program, device):
    assert names_timed(program.with_name("bench_launches"), "webgpu") == ["ours", "bare"]
