"""Makes workloads, and times graphynx on them. No time is returned for a wrong result."""

import os
import statistics
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from jobs.workload import Maker, Workload

from harness.program import Program

SMALL_MEGABYTES = 1
WARM_RUNS = 3


@contextmanager
def temporary(make: Maker, megabytes: float) -> Iterator[Workload]:
    with tempfile.TemporaryDirectory() as folder:
        workload = make(Path(folder), megabytes)
        os.sync()  # Or the disk would still be busy with the input while the outputs are timed.
        yield workload


@dataclass(frozen=True)
class Timer:
    """Runs of one workload, with the same options and into the same folder."""

    program: Program
    workload: Workload
    out: Path
    options: tuple[str, ...]

    def whole(self) -> float:
        """From the start of a process to its end."""
        return self.program.run(self.workload.pipeline, self.out, *self.options).seconds

    def warm(self) -> float:
        """Of the runs after the first in one process."""
        report = self.program.run(self.workload.pipeline, self.out, f"--repeat={WARM_RUNS + 1}", *self.options).report
        return float(statistics.median(report["seconds"][1:]))

    def report(self) -> dict[str, Any]:
        return self.program.run(self.workload.pipeline, self.out, *self.options).report

    def peak_bytes(self) -> int:
        return self.program.peak_bytes(self.workload.pipeline, self.out, *self.options)


@dataclass(frozen=True)
class Bench:
    program: Program
    devices: list[str]
    megabytes: float

    @contextmanager
    def timer(self, workload: Workload, *options: str) -> Iterator[Timer]:
        """A first run fills the kernel cache, and the last one's outputs are checked."""
        with workload.checked_output() as out:
            timer = Timer(self.program, workload, out, options)
            timer.whole()
            yield timer
