"""Runs the jobs in a process of their own, so that a crash costs one job and not the rest of the suite."""

import functools
import multiprocessing
import tempfile
import time
import warnings
from concurrent.futures import ProcessPoolExecutor
from concurrent.futures.process import BrokenProcessPool
from dataclasses import dataclass
from pathlib import Path

import graphynx as gx

from suite.checksum import checksum
from suite.contest import Contest, Outcome, cpu_time
from suite.engines import Contender, Engines
from suite.families import FAMILY_OF, JOBS
from suite.inputs import Inputs
from suite.job import Keys, Route

SPILL_SHARE, LEAST_SPILL_LIMIT = 8, 32 << 20


@dataclass(frozen=True)
class Settings:
    program: Path
    data: Path
    keeps_data: bool
    threads: int
    rivals: tuple[str, ...]
    """Of "polars", "duckdb", "one thread" and "no limit"."""
    memory_limit: str | None = None
    """Against "no limit". Unless it is given, it is a share of the inputs' size."""
    uses_cpu_time: bool = False
    least_turns: int = 2


@dataclass(frozen=True)
class Case:
    job: str
    route: Route
    rows: int
    keys: Keys


@functools.lru_cache(maxsize=1)
def shared_inputs(settings: Settings, rows: int, keys: Keys, family: str) -> Inputs:
    """The jobs of a family share their tables, which are freed when the next family starts."""
    return Inputs(rows, keys, settings.data, settings.keeps_data, settings.threads)


def engines_for(settings: Settings, case: Case, out: Path) -> Engines:
    inputs = shared_inputs(settings, case.rows, case.keys, FAMILY_OF[case.job])
    return Engines(JOBS[case.job], case.route, inputs, settings.program, out)


def contenders_of(settings: Settings, engines: Engines) -> list[Contender]:
    limit = None
    if "no limit" in settings.rivals:
        size = sum(engines.inputs.table(name).nbytes for name in engines.job.tables)
        limit = settings.memory_limit or str(max(LEAST_SPILL_LIMIT, size // SPILL_SHARE))
    rivals = {
        "polars": engines.polars,
        "duckdb": engines.duckdb,
        "one thread": lambda: [engines.graphynx(1, "one thread")],
        "no limit": lambda: [engines.graphynx(settings.threads, "no limit")],
    }
    ours = engines.graphynx(settings.threads, memory_limit=limit)
    return [ours, *(contender for name in settings.rivals for contender in rivals[name]())]


def measure(settings: Settings, case: Case) -> Outcome:
    with tempfile.TemporaryDirectory() as out, warnings.catch_warnings(action="ignore", category=gx.NoteWarning):
        engines = engines_for(settings, case, Path(out))
        summarize = functools.partial(checksum, schema=engines.result_schema(), ordered_by=engines.job.ordered_by)
        clock = cpu_time if settings.uses_cpu_time else time.perf_counter
        return Contest(contenders_of(settings, engines), clock, summarize).hold(settings.least_turns)


def repeat(settings: Settings, case: Case, seconds: float) -> list[float]:
    """Runs our side over and over, for a profiler."""
    clock = cpu_time if settings.uses_cpu_time else time.perf_counter
    with tempfile.TemporaryDirectory() as out:
        ours = contenders_of(settings, engines_for(settings, case, Path(out)))[0]
        times, end = list[float](), time.perf_counter() + seconds
        while not times or time.perf_counter() < end:
            start = clock()
            ours.run()
            times.append(clock() - start)
        return times


class Worker:
    def __init__(self, settings: Settings) -> None:
        self._settings, self._pool = settings, self._start()

    @staticmethod
    def _start() -> ProcessPoolExecutor:
        return ProcessPoolExecutor(1, multiprocessing.get_context("spawn"))

    def measure(self, case: Case) -> Outcome:
        try:
            return self._pool.submit(measure, self._settings, case).result()
        except BrokenProcessPool:
            self._pool = self._start()
            return Outcome(faults={"graphynx": "FAILED: the process died, in graphynx or in a peer"})

    def close(self) -> None:
        self._pool.shutdown()
