#!/usr/bin/env python3
"""Time each job beside its peers and its ceilings, in one run. docs/benchmarks.md has the method."""

import argparse
import dataclasses
import json
import subprocess
import sys
import tempfile
from pathlib import Path
from typing import Any

from harness import ceilings, table
from harness.bench import Bench, temporary
from harness.contest import hold_contest
from harness.machine import CORES, MANY_CORES
from harness.program import DEFAULT_PROGRAM, Program
from harness.studies import STUDIES
from jobs.catalogue import JOBS

from jobs import flights


def parse_arguments() -> argparse.Namespace:
    names = [*JOBS, *STUDIES, "everyday"]
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--program", type=Path, default=DEFAULT_PROGRAM)
    parser.add_argument("--only", nargs="+", choices=names, default=names, metavar="NAME", help=", ".join(names))
    parser.add_argument("--megabytes", type=float, default=3100 if MANY_CORES else 310, help="of each job's input")
    parser.add_argument("--devices", nargs="+", help="the CPU, and both GPU back ends if there is CUDA, unless given")
    parser.add_argument("--peers", nargs="*", help="those of jobs/NAME_peers.py, in place of the usual ones")
    parser.add_argument("--json", type=Path, help="write all figures here, for chart.py")
    return parser.parse_args()


def usual_devices(program: Program) -> list[str]:
    usable = program.usable_devices()
    return [name for name in ("cpu", "cuda:0", "opencl:0") if name in usable] if "cuda:0" in usable else ["cpu"]


def usual_peers(job: str) -> list[str]:
    # On one thread, pandas would take minutes over a large machine's input.
    return [peer for peer in JOBS[job].peers if not (MANY_CORES and peer == "pandas")]


def gpu_ceiling(bench: Bench) -> float | None:
    if "cuda:0" not in bench.devices:
        return None
    with temporary(flights.make, bench.megabytes) as workload:
        return ceilings.file_to_gpu(workload)


def run_everyday_suite(program: Program) -> Any:
    """Its figures. It runs in a process of its own, with the Python package of the build that is being timed."""
    program.expose_package()
    with tempfile.TemporaryDirectory() as folder:
        script, figures = Path(__file__).with_name("everyday.py"), Path(folder) / "figures.json"
        command: list[str | Path] = [sys.executable, script, "--program", program.path, "--json", figures]
        subprocess.run(command, check=True)
        return json.loads(figures.read_text())


def main() -> None:
    args = parse_arguments()
    program = Program(args.program)
    bench = Bench(program, args.devices or usual_devices(program), args.megabytes)
    results: dict[str, Any] = {"cores": CORES, "jobs": {}, "studies": {}}

    def record(kind: str, name: str, figures: object) -> None:
        """Saves as it goes, so that a run which is cut short leaves what it had."""
        results[kind][name] = figures
        if args.json:
            args.json.write_text(json.dumps(results, indent=2, default=dataclasses.asdict) + "\n")

    print(f"{CORES} cores", flush=True)
    if jobs := [name for name in args.only if name in JOBS]:
        ceiling = gpu_ceiling(bench)
        print(table.HEADING, flush=True)
        for name in jobs:
            contest = hold_contest(bench, name, usual_peers(name) if args.peers is None else args.peers, ceiling)
            print(*table.contest_lines(name, contest), sep="\n", flush=True)
            record("jobs", name, contest)
    for name in (name for name in args.only if name in STUDIES):
        figures = []
        for figure in STUDIES[name](bench):
            print(table.figure_line(figure), flush=True)
            figures.append(figure)
            record("studies", name, figures)
    if "everyday" in args.only:
        record("studies", "everyday", run_everyday_suite(program))


if __name__ == "__main__":
    main()
