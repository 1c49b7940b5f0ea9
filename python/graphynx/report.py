"""The report of a run, and its progress."""

from functools import cached_property
from pathlib import Path
from typing import Any, NamedTuple

from graphynx.notes import Warner
from graphynx.table import Table


class Progress(NamedTuple):
    """The byte counts are of the input files as stored."""

    bytes_done: int
    bytes_total: int
    rows_read: int
    rows_rejected: int


class StepReport(NamedTuple):
    """One step as it was written, fused or not."""

    name: str
    kind: str
    device: str
    rows_in: int
    rows_out: int
    rows_rejected: int


class Unmatched(NamedTuple):
    """The values of one column that match none of the categories that a model has stored."""

    step: str
    column: str
    values: int


class Report:
    """The counts of a run, under the names that `graphynx run --report` gives them."""

    def __init__(self, facts: dict[str, Any], warner: Warner | None = None) -> None:
        if facts["notes"]:
            (warner or Warner()).warn_of_run(facts)
        self.device: str = facts["device"]
        self.threads: int = facts["threads"]
        self.seconds: float = facts["seconds"]
        self.rows_read: int = facts["rows_read"]
        self.rows_rejected: int = facts["rows_rejected"]
        self.rows_written: int = facts["rows_written"]
        self.rows_on_slow_path: int = facts["rows_on_slow_path"]
        self.lines_skipped: int = facts["lines_skipped"]
        self.bytes_read: int = facts["bytes_read"]
        self.bytes_to_device: int = facts["bytes_to_device"]
        self.bytes_from_device: int = facts["bytes_from_device"]
        self._steps = facts["steps"]
        self.outputs: dict[Path, int] = dict(facts["outputs"])
        """The rows in each file that was written."""
        self.rejects: dict[Path, int] = dict(facts["rejects"])
        self.unmatched = [Unmatched(*column) for column in facts["unmatched"]]
        self.notes: list[str] = facts["notes"]
        """What you should know, such as a column whose type had to change. Each is also a `NoteWarning`, unless it only
        reports work that was skipped."""
        self.tables = {name: Table(table) for name, table in facts["tables"].items()}
        """The rows of each `output` step."""

    @cached_property
    def steps(self) -> list[StepReport]:
        """The counts of each step."""
        return [StepReport(*step) for step in self._steps]

    def __repr__(self) -> str:
        lines = [f"Read {self.rows_read:,} rows in {self.seconds:.3g} s on {self.device}"]
        lines += [f"Rejected {rows:,} to {path}" for path, rows in self.rejects.items()]
        lines += [f"Wrote {rows:,} to {path}" for path, rows in self.outputs.items()]
        return "\n".join([*lines, *(f"Note: {note}" for note in self.notes)])
