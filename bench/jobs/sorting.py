"""Sorts the flights table, many times over, by a text and a number, and writes every column."""

from pathlib import Path

from jobs import flights, parse
from jobs.workload import RESULT, Workload, require, write_input, write_pipeline

KEYS = ["dest", "distance"]


def make(folder: Path, megabytes: float) -> Workload:
    columns, rows = flights.published_rows(megabytes)
    copies = write_input(folder, columns, b"\n".join(rows) + b"\n", megabytes)
    write_pipeline(folder, parse.TYPES, [f"sort: [{', '.join(KEYS)}]"], parse.NULL)

    # A stable sort has the rows of each key in one copy, then those in the next.
    text, number = map(columns.index, KEYS)
    runs: dict[tuple[bytes, int], list[bytes]] = {}
    for cells in (row.split(b",") for row in rows):
        written = b",".join(b"" if cell == parse.NULL.encode() else cell for cell in cells)
        runs.setdefault((cells[text], int(cells[number])), []).append(written + b"\n")

    def check(out: Path) -> None:
        with (out / RESULT).open("rb") as file:
            file.readline()
            for key in sorted(runs):
                run = b"".join(runs[key])
                require(all(file.read(len(run)) == run for _ in range(copies)), f"wrong rows for {key}")
            require(not file.read(1), "too many rows")

    return Workload(folder, check)
