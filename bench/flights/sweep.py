#!/usr/bin/env python3
"""Check the flights job against the reference on each device, over seeds, amounts of dirt and batch sizes."""

import argparse
import itertools
import tempfile
from concurrent.futures import ProcessPoolExecutor
from pathlib import Path

import check
from job import DEFAULT_PROGRAM, Job

ROWS = 336_776
DIRT = (0, 0.001, 0.05)
HEAVY_STEPS = {"read", "join", "model", "aggregate"}


def load_case(job: Job, dirt: float, seed: int) -> check.Flights:
    return check.load(job.make_input(1, dirt, seed))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--program", type=Path, default=DEFAULT_PROGRAM)
    parser.add_argument("--devices", nargs="+", help="all usable ones, unless given")
    parser.add_argument("--seeds", type=int, default=3)
    args = parser.parse_args()

    with tempfile.TemporaryDirectory() as scratch, ProcessPoolExecutor() as pool:
        job, out = Job(args.program, Path(scratch)), Path(scratch) / "out"
        devices = args.devices or job.program.usable_devices()
        cases = [(0.0, 1), *itertools.product(DIRT[1:], range(1, args.seeds + 1))]
        references = [pool.submit(load_case, job, *case) for case in cases]
        for (dirt, seed), reference in zip(cases, references, strict=True):
            flights = reference.result()
            for device, batch in itertools.product(devices, ([], ["--batch-bytes=4096"])):
                report = job.run(job.make_input(1, dirt, seed), out, f"--device={device}", "--strict", *batch).report
                slow = report["rows_on_slow_path"]
                print(f"{device} dirt {dirt} seed {seed} {' '.join(batch) or 'default batches'}, {slow} slow: ", end="")
                check.check(flights, out)
                big_steps = [step for step in report["steps"] if step["name"].startswith(("scored.", "by_carrier."))]
                places = {step["device"] for step in big_steps if step["kind"] in HEAVY_STEPS}
                check.require(places == {device}, f"the big file's steps ran on {places}")
                check.require(slow <= round(dirt * ROWS), "more rows took the slow path than were dirtied")


if __name__ == "__main__":
    main()
