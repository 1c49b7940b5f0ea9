"""The flights example, on one dirtied copy of its table repeated."""

import csv
import functools
import random
import tempfile
from pathlib import Path

import check as reference
import numpy as np
from dataset import clean_flights, copy_example
from make_input import dirtied

from jobs.workload import INPUT, PIPELINE, SEED, Workload, block_rows, read_rows, require, write_input

USUAL_DIRT = 0.001


def published_rows(megabytes: float) -> tuple[list[str], list[bytes]]:
    """The column names, and the table's rows or as many as fit."""
    header, *rows = clean_flights()
    return header.decode().split(","), rows[: block_rows(megabytes, row_bytes=92, most=len(rows))]


@functools.cache
def score_copy(text: bytes) -> tuple[reference.Flights, np.ndarray]:
    with tempfile.NamedTemporaryFile() as file:
        Path(file.name).write_bytes(text)
        flights = reference.load(Path(file.name))
    return flights, reference.score(flights.x)


def check_copies(out: Path, text: bytes, copies: int) -> None:
    """Holds the outputs of many copies to the reference for one."""
    flights, p = score_copy(text)
    lines_in_copy = text.count(b"\n") - 1
    rejected = [line + copy * lines_in_copy for copy in range(copies) for line in flights.rejected_lines]
    require([int(row["line"]) for row in read_rows(out / "rejects.csv")] == rejected, "other rows were rejected")

    header, *lines = (out / "at_risk.csv").read_text().splitlines()
    first = lines[: len(lines) // copies]
    require(lines == first * copies, "the copies have different flights at risk")
    reference.check_at_risk(list(csv.DictReader([header, *first])), flights, p)
    reference.check_by_carrier(read_rows(out / "by_carrier.csv"), flights, p, copies)


def check_roughly(out: Path, text: bytes, copies: int) -> None:
    """Each peer keeps or drops bad rows in its own way, so only its totals are compared."""
    _, p = score_copy(text)
    counts, means = np.loadtxt(out / "by_carrier.csv", delimiter=",", skiprows=1, usecols=(2, 3), unpack=True)
    got, want = (counts.sum(), counts @ means), (copies * len(p), copies * p.sum())
    require(np.allclose(got, want, rtol=2 * USUAL_DIRT), f"want about {want} as count and sum of scores, got {got}")


def make(folder: Path, megabytes: float, dirt: float = USUAL_DIRT) -> Workload:
    columns, rows = published_rows(megabytes)
    block = dirtied(rows, dirt, random.Random(SEED))
    copies = write_input(folder, columns, block, megabytes)
    copy_example(folder)
    pipeline = folder / PIPELINE
    pipeline.write_text(pipeline.read_text().replace("flights.csv", INPUT))
    text = ",".join(columns).encode() + b"\n" + block
    return Workload(folder, lambda out: check_copies(out, text, copies), lambda out: check_roughly(out, text, copies))
