"""What all jobs have in common: a folder with an input and a pipeline, and the means to check a result."""

import csv
import json
import tempfile
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path

SEED = 1
INPUT, PIPELINE, RESULT = "input.csv", "pipeline.yaml", "result.csv"


class WrongResult(Exception):
    """An output differs from the reference."""


@dataclass(frozen=True)
class Workload:
    """The checks take a folder of outputs. Peers face the same one as we do, unless they have their own."""

    folder: Path
    check: Callable[[Path], None]
    check_peer: Callable[[Path], None] | None = None
    input_name: str = INPUT

    @property
    def table(self) -> Path:
        return self.folder / self.input_name

    @property
    def pipeline(self) -> Path:
        return self.folder / PIPELINE

    @property
    def gigabytes(self) -> float:
        return self.table.stat().st_size / 1e9

    @contextmanager
    def checked_output(self) -> Iterator[Path]:
        """An empty folder, which must hold the right outputs by the end."""
        with tempfile.TemporaryDirectory() as out:
            yield Path(out)
            self.check(Path(out))


# Fills an existing folder with a job whose input has about so many megabytes.
Maker = Callable[[Path, float], Workload]


def require(holds: object, complaint: str) -> None:
    if not holds:
        raise WrongResult(complaint)


def read_rows(path: Path) -> list[dict[str, str]]:
    with path.open(newline="", encoding="utf-8") as file:
        return list(csv.DictReader(file))


def block_rows(megabytes: float, row_bytes: int, most: int) -> int:
    """The rows of the block that an input repeats."""
    return max(1, min(most, round(megabytes * 1e6 / row_bytes)))


def copies_for(megabytes: float, block: bytes) -> int:
    return max(1, round(megabytes * 1e6 / len(block)))


def write_input(folder: Path, columns: list[str], block: bytes, megabytes: float) -> int:
    """Repeats the block to reach the size, and returns how often."""
    copies = copies_for(megabytes, block)
    with (folder / INPUT).open("wb") as file:
        file.write(",".join(columns).encode() + b"\n")
        file.writelines([block] * copies)
    return copies


def write_pipeline(folder: Path, types: dict[str, str], steps: list[str], nulls: str | None = None) -> None:
    """One flow, which reads the input, takes the steps and writes the result."""
    read = ['path: "${input}"', f"types: {mapping(types)}", *([f"nulls: [{nulls}]"] if nulls else [])]
    flow = [f"read: {{{', '.join(read)}}}", *steps, f"write: ${{out}}/{RESULT}"]
    lines = ["graphynx: 1", f"params: {{input: {INPUT}, out: out}}", "flows:", "  job:"]
    (folder / PIPELINE).write_text("\n".join(lines + [f"    - {step}" for step in flow]) + "\n")


def mapping(entries: dict[str, str]) -> str:
    """YAML for a mapping, on one line."""
    return json.dumps(entries)
