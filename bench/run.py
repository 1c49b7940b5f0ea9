#!/usr/bin/env python3
"""Time the flights job beside its peers and its ceiling, in one run. docs/benchmarks.md has the method."""

import argparse
import csv
import os
import re
import shutil
import statistics
import subprocess
import sys
import tempfile
from pathlib import Path

FLIGHTS = Path(__file__).resolve().parent / "flights"
sys.path.insert(0, str(FLIGHTS))
from job import DEFAULT_PROGRAM, Job  # noqa: E402

CORES = len(os.sched_getaffinity(0))
RUNS = 7
# One Python process cannot keep this many cores busy, so the best peer is then a process for each core.
MANY_CORES = 8


def rates_in(text: str) -> list[float]:
    return [float(rate) for rate in re.findall(r"([\d.]+) GB/s", text)]


def start_peer(table: Path, out: Path, peer: str, **variables: str) -> "subprocess.Popen[str]":
    command = [sys.executable, str(FLIGHTS / "peers.py"), str(table), str(out), peer]
    return subprocess.Popen(command, stdout=subprocess.PIPE, text=True, env=os.environ | variables)


def rate_of(peer: "subprocess.Popen[str]") -> float:
    output = peer.communicate()[0]
    if peer.returncode != 0:
        sys.exit("a peer failed; leave it out with --peers")
    return rates_in(output)[0]


def time_peer(job: Job, copies: int, peer: str) -> float:
    if peer != "polars-per-core":
        return rate_of(start_peer(job.make_input(copies), job.folder / "peer", peer))
    share = job.make_input(max(1, copies // CORES))
    running = [start_peer(share, job.folder / f"peer{i}", "polars", POLARS_MAX_THREADS="1") for i in range(CORES)]
    return sum(map(rate_of, running))


def measure_ceiling(job: Job, table: Path) -> float:
    program = job.folder / "file_to_gpu"
    subprocess.run(["nvcc", "-O2", "-o", program, FLIGHTS / "file_to_gpu.cu"], check=True)
    return max(rates_in(subprocess.run([program, table], check=True, capture_output=True, text=True).stdout))


def check_small_run(job: Job, device: str) -> None:
    table, out = job.make_input(1), job.folder / "small"
    job.run(table, out, f"--device={device}")
    subprocess.run([sys.executable, FLIGHTS / "check.py", table, out], check=True, stdout=subprocess.DEVNULL)


def exact_results(out: Path) -> tuple[bytes, list[list[str]]]:
    """What cannot differ between devices: the rejects, and the groups with their counts."""
    with (out / "by_carrier.csv").open() as groups:
        return (out / "rejects.csv").read_bytes(), [row[:3] for row in csv.reader(groups)]


def time_device(job: Job, table: Path, device: str) -> tuple[float, float, str]:
    """GB/s of a whole process and of a warm run, and what else was seen."""
    check_small_run(job, device)
    out, option = job.folder / device, f"--device={device}"
    whole = [job.run(table, out, option) for _ in range(RUNS)]
    warm = job.run(table, out, option, f"--repeat={RUNS + 1}").report
    size = table.stat().st_size
    remark = f"peak memory {max(run.peak_bytes for run in whole) / 1e6:.0f} MB"
    if warm["bytes_to_device"]:
        remark += f", {warm['bytes_to_device'] / size:.1%} of the input up, {warm['bytes_from_device'] / size:.1%} back"
    seconds = statistics.median(run.seconds for run in whole), statistics.median(warm["seconds"][1:])
    return size / 1e9 / seconds[0], size / 1e9 / seconds[1], remark


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--program", type=Path, default=DEFAULT_PROGRAM)
    parser.add_argument("--copies", type=int, default=100 if CORES >= MANY_CORES else 10)
    parser.add_argument("--devices", nargs="+", help="the CPU, and both GPU back ends if there is CUDA, unless given")
    usual_peers = ["polars-per-core"] if CORES >= MANY_CORES else ["polars", "duckdb", "pandas"]
    parser.add_argument("--peers", nargs="*", default=usual_peers, help="those of peers.py, or polars-per-core")
    args = parser.parse_args()

    with tempfile.TemporaryDirectory() as scratch:
        job = Job(args.program, Path(scratch))
        table = job.make_input(args.copies)
        usable = job.usable_devices()
        devices = args.devices or [name for name in ("cpu", "cuda:0", "opencl:0") if name in usable]
        if not args.devices and "cuda:0" not in usable:
            devices = ["cpu"]
        print(f"flights, {args.copies} copies, {table.stat().st_size / 1e9:.2f} GB, {CORES} cores", flush=True)

        peers = {peer: time_peer(job, args.copies, peer) for peer in args.peers}
        for peer, rate in peers.items():
            print(f"{peer:24} {rate:7.3f} GB/s", flush=True)
        ceiling = measure_ceiling(job, table) if "cuda:0" in usable and shutil.which("nvcc") else None
        if ceiling:
            print(f"{'file to GPU, unparsed':24} {ceiling:7.3f} GB/s", flush=True)

        for device in devices:
            whole, warm, remark = time_device(job, table, device)
            if exact_results(job.folder / device) != exact_results(job.folder / devices[0]):
                sys.exit(f"{device} and {devices[0]} disagree")
            for label, rate in (("whole process", whole), ("warm", warm)):
                ratios = f"  {rate / max(peers.values()):5.1f} x the best peer" if peers else ""
                ratios += f"  {rate / ceiling:4.0%} of the ceiling" if ceiling and device != "cpu" else ""
                print(f"{device + ', ' + label:24} {rate:7.3f} GB/s{ratios}", flush=True)
            print(f"{'':24} {remark}", flush=True)


if __name__ == "__main__":
    main()
