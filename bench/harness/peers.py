"""Times a peer, as one process or as a one-thread process on each core."""

import os
import statistics
import subprocess
import sys
import tempfile
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager
from pathlib import Path

from jobs.workload import Workload

BENCH = Path(__file__).resolve().parent.parent


class PeerProcess(subprocess.Popen[str]):
    """Our end of peer_process.py."""

    def __init__(self, arguments: list[str | Path], cores: set[int]) -> None:
        super().__init__(
            [sys.executable, "-m", "harness.peer_process", *arguments],
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            text=True,
            cwd=BENCH,
            env=os.environ | {"POLARS_MAX_THREADS": str(len(cores))},
        )
        os.sched_setaffinity(self.pid, cores)

    def start_run(self) -> None:
        print(file=self.stdin, flush=True)

    def answer(self) -> str:
        if self.stdout and (line := self.stdout.readline()):
            return line.strip()
        raise subprocess.CalledProcessError(self.wait(), self.args)


@contextmanager
def warm_peer(
    job: str, peer: str, small: Workload, workload: Workload, per_core: bool
) -> Iterator[Callable[[], float] | None]:
    """What times one run in seconds a GB, or None if the peer is absent. Per core, each does all the workload."""
    cores = os.sched_getaffinity(0)
    with ExitStack() as stack:
        processes = []
        for share in [{core} for core in cores] if per_core else [cores]:
            out = Path(stack.enter_context(tempfile.TemporaryDirectory()))
            processes.append(stack.enter_context(PeerProcess([job, peer, small.table, workload.table, out], share)))
        if "absent" in [process.answer() for process in processes]:
            yield None
            return

        def run_together() -> float:
            for process in processes:
                process.start_run()
            # With this mean, the processes' rates add up.
            seconds = statistics.harmonic_mean([float(process.answer()) for process in processes])
            return seconds / (len(processes) * workload.gigabytes)

        yield run_together
        (workload.check_peer or workload.check)(out)
