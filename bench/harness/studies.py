"""graphynx against itself: with dirt, on one thread, choosing its own device, and with next to no data."""

import functools
import statistics
import tempfile
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from pathlib import Path

from jobs import chain, flights

from harness.bench import SMALL_MEGABYTES, Bench, temporary
from harness.machine import CORES, sample


@dataclass(frozen=True)
class Figure:
    """A time, and the one that it is to be compared with."""

    label: str
    seconds: float
    baseline: str | None = None
    baseline_seconds: float | None = None


def dirt(bench: Bench) -> Iterator[Figure]:
    with (
        temporary(functools.partial(flights.make, dirt=0), bench.megabytes) as clean,
        temporary(functools.partial(flights.make, dirt=0.01), bench.megabytes) as dirty,
    ):
        for device in bench.devices:
            slow, fast = (bench.warm_seconds(workload, f"--device={device}")[0] for workload in (dirty, clean))
            yield Figure(f"flights, 1% dirt, {device}, warm", slow, "clean", fast)


def threads(bench: Bench) -> Iterator[Figure]:
    with temporary(flights.make, bench.megabytes) as workload:
        one, every = (bench.whole_seconds(workload, "--device=cpu", f"--threads={count}") for count in (1, CORES))
    yield Figure("flights, 1 thread", one, f"{CORES} threads", every)


def auto(bench: Bench) -> Iterator[Figure]:
    for megabytes in (SMALL_MEGABYTES, bench.megabytes):
        with temporary(flights.make, megabytes) as workload:
            times = {device: bench.whole_seconds(workload, f"--device={device}") for device in ("auto", *bench.devices)}
        best = min(bench.devices, key=times.__getitem__)
        yield Figure(f"flights, {megabytes:g} MB, auto", times["auto"], best, times[best])


def startup(bench: Bench) -> Iterator[Figure]:
    with tempfile.TemporaryDirectory() as folder:
        yield Figure("ten rows, cpu", bench.whole_seconds(chain.make(Path(folder), steps=3), "--device=cpu"))


def planning(bench: Bench) -> Iterator[Figure]:
    def seconds_for(steps: int) -> float:
        with tempfile.TemporaryDirectory() as folder:
            pipeline = chain.make(Path(folder), steps).pipeline
            times = sample(lambda: bench.program.seconds_of("explain", pipeline, "--device=cpu"), at_least=1)
        return statistics.median(times)

    yield Figure("explain, 10,000 steps", seconds_for(10_000), "1,000 steps", seconds_for(1_000))


STUDIES: dict[str, Callable[[Bench], Iterator[Figure]]] = {
    study.__name__: study for study in (dirt, threads, auto, startup, planning)
}
