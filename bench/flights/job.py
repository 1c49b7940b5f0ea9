"""Sets up and runs the flights job, for the scripts that time and check it."""

import json
import os
import shutil
import subprocess
import sys
import time
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from dataset import EXAMPLE, HERE, unpack

DEFAULT_PROGRAM = HERE.parent.parent / "build" / "bin" / "graphynx"


@dataclass
class Run:
    """One process."""

    seconds: float
    peak_bytes: int
    report: dict[str, Any]


class Job:
    """The example's pipeline in a scratch folder, with side tables that are as plain as those the peers get."""

    def __init__(self, program: Path, folder: Path) -> None:
        self.program, self.folder = program, folder
        for table in ("planes", "weather"):
            (folder / f"{table}.csv").write_bytes(unpack(table))
        shutil.copy(EXAMPLE / "delay.onnx", folder)
        (folder / "pipeline.yaml").write_text((EXAMPLE / "pipeline.yaml").read_text().replace(".csv.zst", ".csv"))

    def usable_devices(self) -> list[str]:
        listing = subprocess.run([self.program, "devices"], check=True, capture_output=True, text=True).stdout
        return [words[0] for words in map(str.split, listing.splitlines()) if words[1:2] == ["usable"]]

    def make_input(self, copies: int, dirt: float = 0.001, seed: int = 1) -> Path:
        path = self.folder / f"flights-{copies}-{dirt}-{seed}.csv"
        if not path.exists():
            options = [f"--copies={copies}", f"--dirt={dirt}", f"--seed={seed}"]
            subprocess.run([sys.executable, HERE / "make_input.py", path, *options], check=True)
        return path

    def run(self, table: Path, out: Path, *options: str) -> Run:
        report = out / "report.json"
        arguments = [f"--set=input={table}", f"--set=out={out}", f"--report={report}", "--quiet", *options]
        start = time.perf_counter()
        process = subprocess.Popen([self.program, "run", self.folder / "pipeline.yaml", *arguments])
        _, status, usage = os.wait4(process.pid, 0)
        seconds = time.perf_counter() - start
        process.returncode = os.waitstatus_to_exitcode(status)
        if process.returncode != 0:
            raise subprocess.CalledProcessError(process.returncode, process.args)
        return Run(seconds, usage.ru_maxrss * 1024, json.loads(report.read_text()))
