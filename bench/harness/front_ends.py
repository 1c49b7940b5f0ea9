"""The flights job through Python, through a scorer, and on a cluster."""

import os
import statistics
import subprocess
import sys
import time
from collections.abc import Iterator
from contextlib import ExitStack
from pathlib import Path
from typing import Any

from dataset import EXAMPLE
from jobs.workload import Workload, require

from harness.bench import WARM_RUNS, Bench, temporary
from harness.figure import Figure
from harness.machine import take_turns
from jobs import flights

FILES = 20


def package_of(bench: Bench) -> Any:
    """That of the build which is being timed. Workers find it too."""
    bench.program.expose_package()
    import graphynx

    return graphynx


def seconds_of(work: Any, *arguments: Any, **options: Any) -> float:
    start = time.perf_counter()
    work(*arguments, **options)
    return time.perf_counter() - start


def python(bench: Bench) -> Iterator[Figure]:
    gx = package_of(bench)
    with (
        temporary(flights.make, bench.megabytes) as workload,
        bench.timer(workload, "--device=cpu") as command,
        workload.checked_output() as out,
    ):

        def load_and_run() -> None:
            gx.load(workload.pipeline, {"out": out}).run(device="cpu", sync=False)

        load = f"gx.load('{workload.pipeline}', {{'out': '{out}'}})"
        script = f"import graphynx as gx; {load}.run(device='cpu', sync=False)"
        times = take_turns(
            {
                "call": lambda: statistics.median(seconds_of(load_and_run) for _ in range(WARM_RUNS)),
                "warm": command.warm,
                "script": lambda: seconds_of(subprocess.run, [sys.executable, "-c", script], check=True),
                "whole": command.whole,
            }
        )
    yield Figure("flights from Python, warm", times["call"], "the command", times["warm"])
    yield Figure("flights from Python, whole process", times["script"], "the command", times["whole"])


def serving(bench: Bench) -> Iterator[Figure]:
    import onnxruntime

    program = bench.program.path.with_name("serve_one_row")
    (library,) = Path(onnxruntime.__file__).parent.glob("capi/libonnxruntime.so*")
    ours, theirs = map(
        float, subprocess.run([program, EXAMPLE, library], check=True, capture_output=True).stdout.split()
    )
    yield Figure("one flight through a Scorer", ours, "ONNX Runtime's call for the model", theirs)


def split_in_files(workload: Workload) -> Path:
    """At the start of a record: each begins with its year."""
    (folder := workload.table.with_name("files")).mkdir()
    header, _, body = workload.table.read_bytes().partition(b"\n")
    cuts = [0, *(body.index(b"\n2013,", len(body) * file // FILES) + 1 for file in range(1, FILES)), len(body)]
    for file in range(FILES):
        (folder / f"{file:02}.csv").write_bytes(header + b"\n" + body[cuts[file] : cuts[file + 1]])
    os.sync()
    return folder


def cluster(bench: Bench) -> Iterator[Figure]:
    gx = package_of(bench)
    from distributed import Client, LocalCluster

    # Tasks of a few milliseconds would time the scheduler, and nobody needs a cluster for those.
    with temporary(flights.make, max(bench.megabytes, 3100)) as workload, ExitStack() as stack:
        pipeline = gx.load(workload.pipeline, {"input": split_in_files(workload)})
        out = workload.table.with_name("out")

        def timer(workers: int) -> Any:
            options = {"threads_per_worker": 1, "host": "127.0.0.1", "dashboard_address": "127.0.0.1:0"}
            local = stack.enter_context(
                LocalCluster(n_workers=workers, scheduler_kwargs={"dashboard": False}, **options)
            )
            client = stack.enter_context(Client(local, set_as_default=False))
            return lambda: seconds_of(
                gx.dask.run, pipeline, client, device="cpu", sync=False, params={"out": out / str(workers)}
            )

        runs = {"one": timer(1), "two": timer(2)}
        runs["alone"] = lambda: seconds_of(pipeline.run, device="cpu", threads=1, params={"out": out / "alone"})
        for run in runs.values():
            run()
        times = take_turns(runs)
        for file in (out / "alone").iterdir():
            require(
                all((out / name / file.name).read_bytes() == file.read_bytes() for name in "12"), f"{file.name} differs"
            )
    yield Figure("flights in 20 files, 1 worker", times["one"], "2 workers", times["two"])
    yield Figure("flights in 20 files, 1 worker", times["one"], "one thread with no cluster", times["alone"])
