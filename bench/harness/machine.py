"""The machine, and how much measuring it is given."""

import os
from collections.abc import Callable

CORES = len(os.sched_getaffinity(0))
# One Python process cannot keep this many cores busy, so the best peer may then be a process for each core.
MANY_CORES = CORES >= 8
MOST_RUNS, ENOUGH_SECONDS = 7, 2.0


def sample(seconds_of: Callable[[], float], at_least: int) -> list[float]:
    """Times quick work often, and slow work seldom."""
    times: list[float] = []
    while len(times) < at_least or (len(times) < MOST_RUNS and sum(times) < ENOUGH_SECONDS):
        times.append(seconds_of())
    return times
