"""graphynx against itself: with dirt, one thread, little memory, a choice of device, and next to no data."""

import functools
import itertools
import statistics
import tempfile
import time
from collections.abc import Callable, Iterator
from contextlib import ExitStack
from pathlib import Path

from jobs.catalogue import JOBS
from jobs.workload import Maker, Workload

from harness.bench import SMALL_MEGABYTES, Bench, temporary
from harness.figure import Figure
from harness.front_ends import cluster, python, serving
from harness.growth import growth
from harness.kernels import arrays, launches
from harness.machine import CORES, sample, take_turns
from harness.models import resnet, trees
from jobs import chain, flights, sorting


def dirt(bench: Bench) -> Iterator[Figure]:
    with (
        temporary(functools.partial(flights.make, dirt=0), bench.megabytes) as clean,
        temporary(functools.partial(flights.make, dirt=0.01), bench.megabytes) as dirty,
    ):
        for device in bench.devices:
            with bench.timer(dirty, f"--device={device}") as slow, bench.timer(clean, f"--device={device}") as fast:
                times = take_turns({"dirty": slow.warm, "clean": fast.warm})
            yield Figure(f"flights, 1% dirt, {device}, warm", times["dirty"], "clean", times["clean"])


def as_saved_in_europe(make: Maker) -> Maker:
    """For a job whose text has no commas or points of its own."""

    def make_resaved(folder: Path, megabytes: float) -> Workload:
        workload = make(folder, megabytes)
        usual = workload.table.rename(folder / "usual.csv")
        with usual.open("rb") as source, workload.table.open("wb") as target:
            while block := source.read(1 << 24):
                target.write(block.translate(bytes.maketrans(b",.", b";,")).replace(b"\n", b"\r\n"))
        usual.unlink()
        return workload

    return make_resaved


def dialect(bench: Bench) -> Iterator[Figure]:
    # Flights has no fractions, and wide has little else.
    makers: dict[str, Maker] = {"flights": functools.partial(flights.make, dirt=0), "wide": JOBS["wide"].make}
    for name, make in makers.items():
        with temporary(make, bench.megabytes) as usual, temporary(as_saved_in_europe(make), bench.megabytes) as other:
            for device in bench.devices:
                with bench.timer(other, f"--device={device}") as slow, bench.timer(usual, f"--device={device}") as fast:
                    times = take_turns({"other": slow.warm, "usual": fast.warm})
                yield Figure(f"{name}, ; , CRLF, {device}, warm", times["other"], "the usual file", times["usual"])


def threads(bench: Bench) -> Iterator[Figure]:
    with (
        temporary(flights.make, bench.megabytes) as workload,
        bench.timer(workload, "--device=cpu", "--threads=1") as one,
        bench.timer(workload, "--device=cpu") as every,
    ):
        times = take_turns({"one": one.whole, "every": every.whole})
    yield Figure("flights, 1 thread", times["one"], f"{CORES} threads", times["every"])


def auto(bench: Bench) -> Iterator[Figure]:
    # Flights is near the point at which a GPU repays its start, and these two are on either side of it.
    for name, megabytes in itertools.product(("flights", "wide", "quoted"), (SMALL_MEGABYTES, bench.megabytes)):
        with temporary(JOBS[name].make, megabytes) as workload, ExitStack() as stack:
            devices = ("auto", *bench.devices)
            times = take_turns(
                {device: stack.enter_context(bench.timer(workload, f"--device={device}")).whole for device in devices}
            )
        best = min(bench.devices, key=times.__getitem__)
        yield Figure(f"{name}, {megabytes:g} MB, auto", times["auto"], best, times[best])


def startup(bench: Bench) -> Iterator[Figure]:
    with (
        tempfile.TemporaryDirectory() as folder,
        bench.timer(chain.make(Path(folder), steps=3), "--device=cpu") as timer,
    ):
        seconds = statistics.median(sample(timer.whole, at_least=3))
    yield Figure("ten rows, cpu", seconds)


def planning(bench: Bench) -> Iterator[Figure]:
    def seconds_for(steps: int) -> float:
        with tempfile.TemporaryDirectory() as folder:
            pipeline = chain.make(Path(folder), steps).pipeline
            times = sample(lambda: bench.program.seconds_of("explain", pipeline, "--device=cpu"), at_least=1)
        return statistics.median(times)

    yield Figure("explain, 10,000 steps", seconds_for(10_000), "1,000 steps", seconds_for(1_000))


def spill(bench: Bench) -> Iterator[Figure]:
    with temporary(sorting.make, 5050) as workload, workload.checked_output() as out:
        start = time.perf_counter()
        peak = bench.program.peak_bytes(workload.pipeline, out, "--device=cpu", "--memory-limit=500MB")
        figure = Figure(
            f"sort {workload.gigabytes:.1f} GB in 500 MB, peak {peak / 1e6:.0f} MB", time.perf_counter() - start
        )
    yield figure


STUDIES: dict[str, Callable[[Bench], Iterator[Figure]]] = {
    study.__name__: study
    for study in (
        dirt,
        dialect,
        threads,
        auto,
        startup,
        planning,
        growth,
        spill,
        arrays,
        launches,
        trees,
        resnet,
        python,
        serving,
        cluster,
    )
}
