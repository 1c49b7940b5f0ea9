"""The lines that the suite prints. A ratio is our speed over the best rival's, so more is better."""

import statistics
from collections.abc import Iterator, Sequence
from dataclasses import dataclass

from suite.contest import Outcome
from suite.worker import Case

OURS = "graphynx"


@dataclass(frozen=True)
class Result:
    case: Case
    outcome: Outcome

    @property
    def ratio(self) -> float | None:
        rivals = [seconds for engine, seconds in self.outcome.seconds.items() if engine != OURS]
        return min(rivals) / self.outcome.seconds[OURS] if rivals and OURS in self.outcome.seconds else None

    @property
    def name(self) -> str:
        return self.case.job if self.case.keys == "uniform" else f"{self.case.job} (skewed)"


def heading(route: str, rows: int, rivals: Sequence[str]) -> str:
    columns = "".join(f"{engine:>12}" for engine in (OURS, *rivals))
    return f"\n{f'{route}, {rows:,} rows':40}{columns}{'ratio':>8}"


def line(result: Result, rivals: Sequence[str]) -> str:
    outcome = result.outcome
    times = (f"{outcome.seconds[engine]:.5f}" if engine in outcome.seconds else "-" for engine in (OURS, *rivals))
    ratio = "-" if result.ratio is None else f"{result.ratio:.2f}"
    remarks = [f"{engine} {fault}" for engine, fault in outcome.faults.items()]
    remarks += ["unchecked"] if OURS in outcome.seconds and not outcome.is_checked else []
    return f"{result.name:40}{''.join(f'{time:>12}' for time in times)}{ratio:>8}  {'; '.join(remarks)}".rstrip()


def summary(results: Sequence[Result]) -> Iterator[str]:
    """A line for each route and size."""
    for route, rows in dict.fromkeys((result.case.route, result.case.rows) for result in results):
        chosen = [result for result in results if (result.case.route, result.case.rows) == (route, rows)]
        parts = []
        if ratios := {result.name: result.ratio for result in chosen if result.ratio is not None}:
            worst = min(ratios, key=ratios.__getitem__)
            parts.append(f"geometric mean {statistics.geometric_mean(ratios.values()):.2f} over {len(ratios)} jobs")
            parts.append(f"{sum(ratio < 1 for ratio in ratios.values())} under 1")
            parts.append(f"worst {worst} at {ratios[worst]:.2f}")
        if faulty := [result.name for result in chosen if OURS in result.outcome.faults]:
            parts.append(f"WRONG OR FAILED: {', '.join(faulty)}")
        if parts:
            yield f"{route}, {rows:,} rows: {'; '.join(parts)}"
