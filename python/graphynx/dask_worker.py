"""What a Dask worker does for `graphynx.dask`."""

import shutil
import tempfile
import threading
from collections.abc import Mapping
from pathlib import Path
from typing import Any

from distributed import WorkerPlugin, get_worker

from graphynx import _native
from graphynx.dask_limits import limits_of
from graphynx.recipe import Recipe


def gpus_here() -> list[str]:
    """The GPUs of one back end only, since other back ends would list the same hardware again."""
    names = [name for name, usable, is_gpu, _ in _native.devices() if usable and is_gpu]
    return [name for name in names if name.partition(":")[0] == names[0].partition(":")[0]]


class Helper(WorkerPlugin):
    """The scheduler installs this plug-in on every worker, even one that starts later. The plug-in carries the side
    tables, models and kernels."""

    def __init__(
        self,
        recipe: Recipe,
        files: Mapping[Path, bytes],
        options: dict[str, Any],
        devices: Mapping[Any, str],
        threads: int,
    ) -> None:
        """Unless the `options` say otherwise, a part keeps within its worker's limits, and has at most `threads`."""
        self.recipe, self.files, self.options, self.devices, self.threads = recipe, files, options, devices, threads

    def setup(self, worker: Any) -> None:
        self.copies = Path(tempfile.mkdtemp(prefix="graphynx-", dir=worker.local_directory))
        for path, content in self.files.items():
            copy = self.copies / path.relative_to(path.anchor)
            copy.parent.mkdir(parents=True, exist_ok=True)
            copy.write_bytes(content)
        self.files = {}
        limits = limits_of(worker)
        limits["threads"] = min(limits["threads"], self.threads)
        self.options = {"device": self.devices.get(worker.name, "auto"), **limits, **self.options}
        self.rounds: dict[bytes, _native.Job] = {}
        self.changed = threading.Condition()
        self.planning = threading.Lock()
        self.running, self.is_closed = 0, False

    def teardown(self, worker: Any) -> None:
        """Parts that still run are stopped first, or they would leave files behind."""
        with self.changed:
            self.is_closed = True
            for job in list(self.rounds.values()):
                job.cancel()
            self.changed.wait_for(lambda: self.running == 0, timeout=10)
        shutil.rmtree(self.copies, ignore_errors=True)

    def run_part(self, briefing: bytes, index: int) -> bool:
        with self.planning:
            if briefing not in self.rounds:
                job = _native.Job.help(self.recipe.steps(True).builder(), briefing, self.copies, self.options)
                self.rounds = {briefing: job}
            job = self.rounds[briefing]
        with self.changed:
            if self.is_closed:
                return False
            self.running += 1
        try:
            return job.run_part(index)
        finally:
            with self.changed:
                self.running -= 1
                self.changed.notify_all()


def run_part(index: int, job: str, briefing: bytes) -> bool:
    helper = get_worker().plugins[job]
    assert isinstance(helper, Helper)
    return helper.run_part(briefing, index)
