"""How far two devices agree."""

from typing import Any, NamedTuple


class ColumnDifference(NamedTuple):
    """`largest` is measured like the tolerance, and is infinite if values other than floats differ."""

    step: str
    column: str
    type: str
    rows: int
    largest: float


class Divergence(NamedTuple):
    """The first step and source row that differ past the tolerance, and what each device made of it."""

    step: str
    row: str
    record: str
    what: str


class Verification:
    """True if the devices agree."""

    def __init__(self, facts: tuple[Any, ...]) -> None:
        self.columns = [ColumnDifference(*column) for column in facts[0]]
        self.divergence = None if facts[1] is None else Divergence(*facts[1])
        self.untested_steps: list[str] = facts[2]
        """The steps that ran on the same device both times."""
        self.rows_read: int = facts[3]
        self.rows_rejected: int = facts[4]

    def __bool__(self) -> bool:
        return self.divergence is None

    def __repr__(self) -> str:
        if at := self.divergence:
            return f"The devices first differ at {at.step}, for {at.row}: {at.what}"
        largest = max((column.largest for column in self.columns), default=0)
        return f"The devices agree. The largest difference is {largest:.3g}"
