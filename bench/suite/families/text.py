"""Text functions and regular expressions."""

import polars as pl
from jobs.peer_tools import select_list
from polars import col as c

from suite.job import ROUTES, Job, Route

HOST, VERSION, PRODUCT = r"^https?://([^/]+)/", r"([A-Za-zé]+/[0-9]+)\.[0-9]$", r"/[a-m][a-z]+/[0-9]*7\?"


def derive(name: str, table: str = "pages", routes: tuple[Route, ...] = ROUTES, **values: tuple[str, pl.Expr]) -> Job:
    sql = {name: value[0] for name, value in values.items()}
    return Job(
        name,
        (table,),
        lambda rows: rows.select("id", **sql),
        lambda rows: rows.select("id", **{name: value[1] for name, value in values.items()}),
        f"select id, {select_list(sql)} from {{{table}}}",
        has_keys=False,
        routes=routes,
    )


def search(name: str, sql: str, condition: pl.Expr) -> Job:
    return Job(
        name,
        ("pages",),
        lambda rows: rows.filter(sql).select("id", "url"),
        lambda rows: rows.filter(condition).select("id", "url"),
        f"select id, url from {{pages}} where {sql}",
        has_keys=False,
    )


JOBS = [
    derive(
        "text_clean",
        a=("lower(trim(title))", c.title.str.strip_chars(" ").str.to_lowercase()),
        b=("length(title)", c.title.str.len_chars()),
    ),
    derive(
        "text_edit",
        a=("split_part(url, '/', 4)", c.url.str.split("/").list.get(3)),
        b=("replace(title, ' ', '_')", c.title.str.replace_all(" ", "_", literal=True)),
        c=("substring(url, 9, 5) || title", c.url.str.slice(8, 5) + c.title),
    ),
    search("text_contains", "contains(url, 'garden')", c.url.str.contains("garden", literal=True)),
    search("regex_match", f"regexp_matches(url, '{PRODUCT}')", c.url.str.contains(PRODUCT)),
    derive("regex_extract", a=(f"regexp_extract(url, '{HOST}', 1)", c.url.str.extract(HOST))),
    derive("regex_replace", a=("regexp_replace(url, '[0-9]+', '#', 'g')", c.url.str.replace_all("[0-9]+", "#"))),
    derive(
        "regex_dictionary",
        "visits",
        ("memory",),
        a=(f"regexp_extract(agent, '{VERSION}', 1)", c.agent.cast(pl.String).str.extract(VERSION)),
    ),
]
