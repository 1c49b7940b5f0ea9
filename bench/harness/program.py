"""Runs the graphynx program. Outputs are not synced, since no peer syncs its own."""

import json
import os
import re
import subprocess
import sys
import time
from dataclasses import dataclass
from pathlib import Path
from typing import Any

DEFAULT_PROGRAM = Path(__file__).resolve().parents[2] / "build" / "bin" / "graphynx"
AS_THE_PEERS = ("--quiet", "--no-sync")


@dataclass(frozen=True)
class Run:
    """One process."""

    seconds: float
    report: dict[str, Any]


@dataclass(frozen=True)
class Program:
    path: Path

    def expose_package(self) -> None:
        """Makes the Python package of this build the one that is imported, here and in child processes."""
        folder = str(self.path.resolve().parents[1] / "python")
        sys.path.insert(0, folder)
        os.environ["PYTHONPATH"] = os.pathsep.join(filter(None, [folder, os.environ.get("PYTHONPATH")]))

    def usable_devices(self) -> list[str]:
        listing = subprocess.run([self.path, "devices"], check=True, capture_output=True, text=True).stdout
        return [words[0] for words in map(str.split, listing.splitlines()) if words[1:2] == ["usable"]]

    def seconds_of(self, *arguments: str | Path) -> float:
        start = time.perf_counter()
        subprocess.run([self.path, *arguments], check=True, stdout=subprocess.DEVNULL)
        return time.perf_counter() - start

    def run(self, pipeline: Path, out: Path, *options: str) -> Run:
        report = out / "report.json"
        seconds = self.seconds_of("run", pipeline, f"--set=out={out}", f"--report={report}", *AS_THE_PEERS, *options)
        return Run(seconds, json.loads(report.read_text()))

    def peak_bytes(self, pipeline: Path, out: Path, *options: str) -> int:
        """Polls, because the peak that `wait` reports for a child starts from that of its parent."""
        peak = 0
        with subprocess.Popen([self.path, "run", pipeline, f"--set=out={out}", *AS_THE_PEERS, *options]) as process:
            while process.poll() is None:
                if found := re.search(r"VmHWM:\s*(\d+) kB", Path(f"/proc/{process.pid}/status").read_text()):
                    peak = int(found[1]) * 1024
                time.sleep(0.002)
        if process.returncode != 0:
            raise subprocess.CalledProcessError(process.returncode, process.args)
        return peak
