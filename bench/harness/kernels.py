"""Kernels on resident arrays beside a copy, CUB and torch.compile, and their launches beside the driver's own."""

import importlib.util
import shutil
import subprocess
import sys
import tempfile
from collections.abc import Iterator
from pathlib import Path

from harness.bench import Bench
from harness.figure import Figure

SOURCES = Path(__file__).resolve().parents[1] / "kernels"
GPU_ELEMENTS = 1 << 28
CPU_ELEMENTS = 1 << 25
# A copy reads one array and writes one.
ARRAYS_MOVED = {"map": 2, "zip": 3, "chain": 2, "sum": 1, "scan": 2}


def times_from(*command: object) -> dict[str, float]:
    printed = subprocess.check_output(list(map(str, command)), text=True)
    return {name: float(seconds) for name, seconds in map(str.split, printed.splitlines())}


def peers_on(api: str, elements: int) -> dict[str, dict[str, float]]:
    peers = {}
    if api == "cuda" and shutil.which("nvcc"):
        with tempfile.TemporaryDirectory() as folder:
            program = Path(folder) / "cub_arrays"
            subprocess.run(["nvcc", "-O3", "-arch=native", "-o", program, SOURCES / "cub_arrays.cu"], check=True)
            peers["CUB"] = times_from(program, elements)
    if importlib.util.find_spec("torch"):
        peers["torch.compile"] = times_from(sys.executable, SOURCES / "torch_arrays.py", api, elements)
    return peers


def arrays(bench: Bench) -> Iterator[Figure]:
    usable = bench.program.usable_devices()
    api, device, elements = ("cuda", "cuda:0", GPU_ELEMENTS) if "cuda:0" in usable else ("cpu", "cpu", CPU_ELEMENTS)
    program = bench.program.path.with_name("bench_arrays")
    ours = times_from(program, device, elements)
    peers = peers_on(api, elements)
    for kind, moved in ARRAYS_MOVED.items():
        yield Figure(f"{kind}, {device}", ours[kind], "a copy's rate", ours["copy"] * moved / 2)
        for peer, times in peers.items():
            yield Figure(f"{kind}, {device}", ours[kind], peer, times[kind])
    for other in [name for name in ("opencl:0", "webgpu:0") if api == "cuda" and name in usable]:
        times = times_from(program, other, elements)
        for kind in ARRAYS_MOVED:
            yield Figure(f"{kind}, {other}", times[kind], device, ours[kind])


def launches(bench: Bench) -> Iterator[Figure]:
    usable = bench.program.usable_devices()
    for api in [api for api in ("cuda", "webgpu") if f"{api}:0" in usable]:
        times = times_from(bench.program.path.with_name("bench_launches"), api)
        yield Figure(f"1,000 launches, {api}:0", 1000 * times["ours"], "the driver's calls", 1000 * times["bare"])
