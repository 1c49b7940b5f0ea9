"""Work that keeps whole rows: sorts, top-k, and a filter with a large result."""

from polars import col as c

from suite.job import Job

COLUMNS = "id3", "id6", "v1", "v3"


def sort(name: str, keys: tuple[str, ...], has_keys: bool) -> Job:
    return Job(
        name,
        ("groups",),
        lambda rows: rows.select(COLUMNS).sort(keys),
        lambda rows: rows.select(COLUMNS).sort(keys),
        f"select {', '.join(COLUMNS)} from {{groups}} order by {', '.join(keys)}",
        ordered_by=keys,
        has_keys=has_keys,
    )


def top(name: str, keys: tuple[str, ...]) -> Job:
    """The later keys break ties, so that every engine must pick the same rows."""
    return Job(
        name,
        ("groups",),
        lambda rows: rows.select(COLUMNS).sort(keys, descending=True).head(100),
        lambda rows: rows.select(COLUMNS).sort(keys, descending=True).head(100),
        f"select {', '.join(COLUMNS)} from {{groups}} order by {' desc, '.join(keys)} desc limit 100",
        ordered_by=keys,
        has_keys=False,
    )


JOBS = [
    sort("sort_by_float", ("v3",), has_keys=False),
    sort("sort_by_two_numbers", ("id6", "v3"), has_keys=True),
    sort("sort_by_text", ("id3",), has_keys=True),
    top("top_100_by_number", ("v3", "id6")),
    top("top_100_by_text", ("id3", "v3")),
    Job(
        "filter_derive",
        ("groups",),
        lambda rows: rows.filter("v2 > 7").select("id1", "id6", "v3", a="v1 * v3 + v2"),
        lambda rows: rows.filter(c.v2 > 7).select("id1", "id6", "v3", a=c.v1 * c.v3 + c.v2),
        "select id1, id6, v3, v1 * v3 + v2 as a from {groups} where v2 > 7",
        has_keys=False,
    ),
]
