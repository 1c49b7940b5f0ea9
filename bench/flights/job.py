"""Sets up and runs the flights job on inputs from make_input.py."""

import subprocess
import sys
from pathlib import Path

from dataset import HERE, copy_example

sys.path.append(str(HERE.parent))
from harness.program import DEFAULT_PROGRAM, Program, Run

__all__ = ["DEFAULT_PROGRAM", "Job"]


class Job:
    """The example's pipeline in a scratch folder."""

    def __init__(self, program: Path, folder: Path) -> None:
        self.program, self.folder = Program(program), folder
        copy_example(folder)

    def make_input(self, copies: int, dirt: float = 0.001, seed: int = 1) -> Path:
        path = self.folder / f"flights-{copies}-{dirt}-{seed}.csv"
        if not path.exists():
            options = [f"--copies={copies}", f"--dirt={dirt}", f"--seed={seed}"]
            subprocess.run([sys.executable, HERE / "make_input.py", path, *options], check=True)
        return path

    def run(self, table: Path, out: Path, *options: str) -> Run:
        return self.program.run(self.folder / "pipeline.yaml", out, f"--set=input={table}", *options)
