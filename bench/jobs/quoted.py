"""Reviews in long quoted cells with commas, doubled quotes and newlines: search, filter and a small group-by."""

import csv
import io
from collections import defaultdict
from pathlib import Path

import numpy as np

from jobs.workload import RESULT, SEED, Workload, block_rows, mapping, read_rows, require, write_input, write_pipeline

TYPES = {"id": "i64", "topic": "text", "stars": "i32", "body": "text"}
TOPICS = ["books", "garden", "kitchen", "music", "outdoors", "pets", "tools", "toys"]
WORDS = (
    "the a it was and but not very quite arrived broke works fits looks after before week month box price quality "
    "delivery colour size again never would recommend bought returned sturdy flimsy café naïve"
)
# How a word is set, and how often.
SETTINGS = {"{} ": 0.85, "{}, ": 0.08, "{}. ": 0.04, '"{}" ': 0.015, "{}.\n": 0.015}
NEEDLE, MIN_LENGTH = "refund", 300

# These are SQL that DuckDB takes as well.
CONDITION = f"length(body) >= {MIN_LENGTH} and contains(body, '{NEEDLE}')"
TOTALS = {"n": "count(*)", "all_stars": "sum(stars)", "characters": "sum(length(body))"}

Review = tuple[int, str, int, str]


def make_reviews(count: int) -> list[Review]:
    rng = np.random.default_rng(SEED)
    words = [*WORDS.split() * 6, NEEDLE]
    forms = np.array([[setting.format(word) for word in words] for setting in SETTINGS], object)
    ends = np.cumsum(rng.integers(20, 300, count))
    text = forms[rng.choice(len(SETTINGS), ends[-1], p=list(SETTINGS.values())), rng.integers(0, len(words), ends[-1])]
    bodies = ["".join(body).rstrip() for body in np.split(text, ends[:-1])]
    topics, stars = rng.choice(TOPICS, count).tolist(), rng.integers(1, 6, count).tolist()
    return list(zip(range(count), topics, stars, bodies, strict=True))


def make(folder: Path, megabytes: float) -> Workload:
    reviews = make_reviews(block_rows(megabytes, row_bytes=1000, most=8000))
    block = io.StringIO()
    csv.writer(block, lineterminator="\n").writerows(reviews)
    copies = write_input(folder, list(TYPES), block.getvalue().encode(), megabytes)
    write_pipeline(folder, TYPES, [f"filter: {CONDITION}", f"aggregate: {{by: [topic], values: {mapping(TOTALS)}}}"])

    kept = defaultdict(list)
    for _, topic, stars, body in reviews:
        if len(body) >= MIN_LENGTH and NEEDLE in body:
            kept[topic].append((1, stars, len(body)))
    want = sorted((topic, (copies * np.sum(rows, axis=0)).tolist()) for topic, rows in kept.items())

    def check(out: Path) -> None:
        got = sorted((row["topic"], [int(row[name]) for name in TOTALS]) for row in read_rows(out / RESULT))
        require(got == want, f"want {want}, got {got}")

    return Workload(folder, check)
