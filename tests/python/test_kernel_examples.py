"""The example of a raw kernel in a graph. test_kernel_builds.py builds and runs the other."""

import subprocess

PRINTED = "Input:  [3, 7, 1, 9, 4, 6, 2, 8, 5, 10]\nOutput: [6, 14, 2, 18, 8, 12, 4, 16, 10, 20]\n"


def test_an_array_is_doubled_on_the_best_device(program):
    assert subprocess.check_output(program.with_name("double_array"), text=True) == PRINTED


def test_an_array_is_doubled_on_the_device_that_is_named(program, device):
    result = subprocess.run([program.with_name("double_array"), device], capture_output=True, text=True)
    assert (result.stdout, result.stderr) == (PRINTED, f"The kernel ran on {device}.\n")
