"""What a run may use inside a task of a Dask worker."""

import os
import sys
from typing import Any


def limits_of(worker: Any) -> dict[str, int]:
    """The limits, as options of a run. Each of the worker's threads may have a task, and together they get half of its
    memory."""
    tasks = worker.state.nthreads
    limits = {"threads": min(tasks, len(os.sched_getaffinity(0)))}
    if memory := worker.memory_manager.memory_limit:
        limits["memory_limit"] = memory // (2 * tasks)
    return limits


def limits_of_this_task() -> dict[str, int]:
    """There are no limits outside a task. Dask is slow to import, and a worker has imported it already."""
    find_worker = getattr(sys.modules.get("distributed"), "get_worker", None)
    try:
        return limits_of(find_worker()) if find_worker else {}
    except ValueError:
        return {}
