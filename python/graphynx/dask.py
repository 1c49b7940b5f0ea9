"""Runs a pipeline on a Dask cluster, with the results of a single process.

The files of its input, and the row groups of Parquet, are divided among the workers. This process and all workers must
see those files, and the folder of the outputs, under the same paths. Side tables, models and kernels are sent.
"""

import os
import uuid
from collections import defaultdict
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from typing import Any, Unpack

from distributed import Client, default_client

from graphynx import _native
from graphynx.dask_worker import Helper, gpus_here, run_part
from graphynx.fitting import fitted
from graphynx.flow import _RESULT, Flow
from graphynx.options import PathLike, RunOptions, native_options, whole_number
from graphynx.pipeline import Pipeline, _of_recipe, load
from graphynx.recipe import Recipe
from graphynx.report import Report
from graphynx.table import Table

__all__ = ["collect", "fit", "run"]

# Parts are small, so that a slow or a lost worker delays little work.
_PARTS_FOR_A_THREAD = 16
_LIMITS = ("threads", "memory_limit")


def _facts(dask_worker: Any, wants_gpus: bool) -> tuple[Any, str, int, list[str]]:
    """Workers that have been shown different GPUs each number their own from 0."""
    shown = [os.environ.get(f"{api}_VISIBLE_DEVICES") for api in ("CUDA", "HIP", "ROCR")]
    return dask_worker.name, f"{dask_worker.ip} {shown}", dask_worker.state.nthreads, gpus_here() if wants_gpus else []


def assign_gpus(workers: list[tuple[Any, str, list[str]]]) -> dict[Any, str]:
    """Assigns devices from each worker's name, its machine, and the GPUs that it sees. Workers share a GPU only if
    there are too few."""
    taken: dict[str, int] = defaultdict(int)
    devices = {}
    for name, machine, gpus in sorted(workers, key=lambda worker: str(worker[0])):
        devices[name] = gpus[taken[machine] % len(gpus)] if gpus else "cpu"
        taken[machine] += 1
    return devices


def _run_rounds(client: Any, name: str, job: _native.Job) -> None:
    while count := job.part_count():
        briefing, prefix = job.briefing(), uuid.uuid4().hex
        keys = [f"graphynx-{prefix}-{index}" for index in range(count)]
        waiting = client.map(run_part, range(count), key=keys, job=name, briefing=briefing)[::-1]
        try:
            # In order, so that the earliest bad row is the one reported.
            while waiting and waiting.pop().result():
                pass
        finally:
            client.cancel(waiting)
        job.finish_round()


@contextmanager
def _finished(
    recipe: Recipe,
    client: Any,
    fits: bool,
    parts: int | None,
    keep_parts: bool,
    scratch: PathLike | None,
    options: RunOptions,
) -> Iterator[_native.Job]:
    client = client or default_client()
    # A 0 asks for the default, which each worker chooses.
    given = {key: value for key, value in native_options(options).items() if value != 0 or key not in _LIMITS}
    if unfit := given.keys() & {"progress", "trace"}:
        raise TypeError(f"a run on a cluster has no {min(unfit)!r}")
    is_automatic = given.get("device", "auto") == "auto"
    if is_automatic:
        given.pop("device", None)
    client.wait_for_workers(1)
    workers = list(client.run(_facts, wants_gpus=is_automatic).values())
    threads = sum(worker[2] for worker in workers)
    count = _PARTS_FOR_A_THREAD * threads if parts is None else whole_number("parts", parts)
    own = given | {"device": "cpu", "strict": False, "threads": 0, "reserved_files": recipe.reserved_files}
    job = _native.Job.lead(recipe.steps(fits).builder(), count, fits, keep_parts, scratch, own)
    try:
        threads_of_part = max(
            1, min(worker[2] for worker in workers) * len(workers) // max(job.part_count(), len(workers))
        )
        devices = assign_gpus([(name, machine, gpus) for name, machine, _, gpus in workers])
        name = f"graphynx-{uuid.uuid4().hex}"
        client.register_plugin(
            Helper(recipe, {path: path.read_bytes() for path in job.side_files()}, given, devices, threads_of_part),
            name,
        )
        try:
            _run_rounds(client, name, job)
        finally:
            client.unregister_worker_plugin(name)
        yield job
    finally:
        job.close()


def _pipeline_of(pipeline: Pipeline | Flow | PathLike) -> Pipeline:
    if isinstance(pipeline, Flow):
        return Pipeline({pipeline._name: pipeline})
    return pipeline if isinstance(pipeline, Mapping) else load(pipeline)


def run(
    pipeline: Pipeline | Flow | PathLike,
    client: Client | None = None,
    *,
    parts: int | None = None,
    keep_parts: bool = False,
    scratch: PathLike | None = None,
    **options: Unpack[RunOptions],
) -> Report:
    """As `Pipeline.run`. A step that needs a shuffle is refused by name before anything runs.

    Workers write parts to a hidden folder in `scratch`, which is the folder of the first output unless given. When all
    are done, this process merges them. With `keep_parts` it need not copy their rows: each output becomes a folder of
    that name, with a file from each part. There are up to 16 `parts` for each thread unless given. Each worker takes a
    GPU if it has one, unless a `device` is given, and `threads` is the number for each part.
    """
    recipe = _pipeline_of(pipeline)._recipe().with_params(options.get("params"))
    with _finished(recipe, client, False, parts, keep_parts, scratch, options) as job:
        return Report(job.report())


def collect(
    flow: Flow,
    client: Client | None = None,
    *,
    parts: int | None = None,
    scratch: PathLike | None = None,
    **options: Unpack[RunOptions],
) -> Table:
    """As `Flow.collect`. With no write, `scratch` is the working directory unless given."""
    if not isinstance(flow, Flow):
        raise TypeError("`collect` takes one flow, such as `load(path)[name]`")
    with _finished(flow._kept(options.get("params")), client, False, parts, False, scratch, options) as job:
        facts = job.report()
        return Table(facts["tables"].pop(_RESULT), Report(facts))


def fit(
    pipeline: Pipeline | Flow | PathLike,
    client: Client | None = None,
    output: PathLike | None = None,
    *,
    parts: int | None = None,
    scratch: PathLike | None = None,
    **options: Unpack[RunOptions],
) -> Pipeline:
    """As `Pipeline.fit`, from partial states. `scratch` is the working directory unless given."""

    def learn(recipe: Recipe) -> _native.FitReport:
        with _finished(recipe, client, True, parts, False, scratch, options) as job:
            return job.fit_report()

    return _of_recipe(fitted(_pipeline_of(pipeline)._recipe(), output, options, learn))
