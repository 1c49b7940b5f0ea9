"""Work that only makes sense on files."""

from polars import col as c

from suite.job import Job

JOBS = [
    Job(
        "json_lines_group",
        ("groups",),
        lambda rows: rows.group_by("id1").agg(a="sum(v1)", b="avg(v3)"),
        lambda rows: rows.group_by("id1").agg(a=c.v1.sum(), b=c.v3.mean()),
        "select id1, sum(v1) as a, avg(v3) as b from {groups} group by id1",
        has_keys=False,
        routes=("csv",),
        file_format="jsonl",
    ),
    Job(
        "first_rows",
        ("groups",),
        lambda rows: rows.head(5),
        lambda rows: rows.head(5),
        "from {groups} limit 5",
        ordered_by=("id3", "v3"),
        has_keys=False,
        routes=("csv",),
    ),
]
