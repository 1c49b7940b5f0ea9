"""Makes workloads, and times graphynx on them. No time is returned for a wrong result."""

import statistics
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from jobs.workload import Maker, Workload

from harness.machine import sample
from harness.program import Program

SMALL_MEGABYTES = 1
WARM_RUNS = 5


@contextmanager
def temporary(make: Maker, megabytes: float) -> Iterator[Workload]:
    with tempfile.TemporaryDirectory() as folder:
        yield make(Path(folder), megabytes)


@dataclass(frozen=True)
class Bench:
    program: Program
    devices: list[str]
    megabytes: float

    def whole_seconds(self, workload: Workload, *options: str) -> float:
        """From the start of a process to its end. The median leaves out a first run that has to compile kernels."""
        with workload.checked_output() as out:
            times = sample(lambda: self.program.run(workload.pipeline, out, *options).seconds, at_least=3)
        return statistics.median(times)

    def warm_seconds(self, workload: Workload, *options: str) -> tuple[float, dict[str, Any]]:
        """Of the runs after the first in one process, with that process's report."""
        with workload.checked_output() as out:
            report = self.program.run(workload.pipeline, out, f"--repeat={WARM_RUNS + 1}", *options).report
        return statistics.median(report["seconds"][1:]), report

    def peak_bytes(self, workload: Workload, *options: str) -> int:
        with tempfile.TemporaryDirectory() as out:
            return self.program.peak_bytes(workload.pipeline, Path(out), *options)
