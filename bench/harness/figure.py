"""What a study reports."""

from dataclasses import dataclass


@dataclass(frozen=True)
class Figure:
    """A time, and the one that it is to be compared with."""

    label: str
    seconds: float
    baseline: str | None = None
    baseline_seconds: float | None = None
