"""Ten times the input, in each way that it can grow, should take ten times as long."""

import json
import tempfile
from collections.abc import Callable, Iterator
from functools import partial
from pathlib import Path

from jobs.workload import require

from harness.bench import Bench
from harness.figure import Figure
from harness.machine import take_turns

Text = Callable[[int], tuple[str, int]]
"""From a size, a file's text and its number of rows."""


def rows(count: int) -> tuple[str, int]:
    return "n,word,x\n" + "1234,word,0.25\n" * count, count


def bad_rows(count: int) -> tuple[str, int]:
    return "n,word,x\n" + "many,word,0.25\n" * count, count


def columns(count: int) -> tuple[str, int]:
    return ",".join(["n", *(f"c{place}" for place in range(1, count))]) + ("\n1" + ",2.5" * (count - 1)) * 200, 200


def keys(count: int) -> tuple[str, int]:
    return (json.dumps({"n": 1} | {f"c{place}": 2.5 for place in range(1, count)}) + "\n") * 200, 200


def cells(size: int) -> tuple[str, int]:
    return "n,text\n" + ('1,"' + 'a, ""b""\n.' * (size // 10) + '"\n') * 50, 50


CASES: list[tuple[str, str, Text, int]] = [
    ("rows", "csv", rows, 1_000_000),
    ("bad rows", "csv", bad_rows, 200_000),
    ("columns", "csv", columns, 2_000),
    ("keys in JSON", "jsonl", keys, 2_000),
    ("bytes in a cell", "csv", cells, 500_000),
]


def timer(bench: Bench, folder: Path, suffix: str, text: str, count: int, is_bad: bool) -> Callable[[], float]:
    folder.mkdir()
    (folder / f"in.{suffix}").write_text(text)
    read = {"path": f"in.{suffix}", "types": {"n": "i32"}, "rejects": "${out}/bad.csv"}
    steps = [{"read": read}, {"derive": {"n": "n + 1"}}, {"write": "${out}/rows.csv"}]
    (pipeline := folder / "job.yaml").write_text(
        json.dumps({"graphynx": 1, "params": {"out": "."}, "flows": {"a": steps}})
    )
    run = partial(bench.program.run, pipeline, folder, "--device=cpu")
    require(run().report["rows_rejected" if is_bad else "rows_written"] == count, "rows are missing")
    return lambda: run().seconds


def fit_timer(bench: Bench, folder: Path, count: int) -> Callable[[], float]:
    folder.mkdir()
    (folder / "in.csv").write_text(columns(count)[0])
    steps = [{"read": "in.csv"}, {"standardize": "*"}, {"write": "rows.csv"}]
    (pipeline := folder / "job.yaml").write_text(json.dumps({"graphynx": 1, "flows": {"a": steps}}))
    return partial(
        bench.program.seconds_of, "fit", pipeline, "--output", folder / "fitted", "--device=cpu", "--quiet", "--no-sync"
    )


def growth(bench: Bench) -> Iterator[Figure]:
    for unit, suffix, text_of, usual in CASES:
        with tempfile.TemporaryDirectory() as folder:
            sizes = {"usual": usual, "large": 10 * usual}
            times = take_turns(
                {
                    name: timer(bench, Path(folder, name), suffix, *text_of(size), is_bad=text_of is bad_rows)
                    for name, size in sizes.items()
                }
            )
        yield Figure(f"{10 * usual:,} {unit}", times["large"], f"{usual:,}", times["usual"])
    # The larger pair tells a cost that grows from one that has only left the cache.
    for usual in (2_000, 10_000):
        with tempfile.TemporaryDirectory() as folder:
            times = take_turns(
                {str(size): fit_timer(bench, Path(folder, str(size)), size) for size in (usual, 10 * usual)}
            )
        yield Figure(f"a fit of {10 * usual:,} columns", times[str(10 * usual)], f"{usual:,}", times[str(usual)])
