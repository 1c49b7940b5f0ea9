"""The joins of db-benchmark. Each keeps every column of both sides."""

from typing import Literal

from suite.job import Job

COLUMNS = {"small": (1, 4), "medium": (1, 2, 4, 5), "large": (1, 2, 3, 4, 5, 6)}


def join(name: str, right: str, key: str, how: Literal["inner", "left"] = "inner") -> Job:
    repeated = ", ".join(f"{right}.id{n} as id{n}_right" for n in COLUMNS[right] if f"id{n}" != key)
    return Job(
        name,
        ("facts", right),
        lambda facts, other: facts.join(other, on=key, how=how, suffix="_right"),
        lambda facts, other: facts.join(other, on=key, how=how),
        f"select facts.*, {repeated}, v2 from {{facts}} {how} join {{{right}}} using ({key})",
    )


JOBS = [
    join("join_small", "small", "id1"),
    join("join_medium", "medium", "id2"),
    join("join_medium_left", "medium", "id2", "left"),
    join("join_medium_by_text", "medium", "id5"),
    join("join_large", "large", "id3"),
]
