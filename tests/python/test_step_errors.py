"""A step that is written wrongly says what to write."""

import csv
import gzip

import pytest

CASES = [
    ({"aggregate": {"values": {"m": "medain(x)"}}}, ['there is no function "medain"', "median"]),
    ({"window": {"order": "day", "span": "30d", "values": {"s": "sum(x)"}}}, ['"30d" is no distance', "30 days"]),
    ({"window": {"order": "day", "span": "1 month", "values": {"s": "sum(x)"}}}, ["no one length"]),
    ({"window": {"order": "day", "span": 3, "values": {"s": "sum(x)"}}}, ["span of time"]),
    ({"window": {"rows": 2, "span": 3, "values": {"s": "sum(x)"}}}, ["both `rows` and `span`"]),
    ({"derive": {"y": "lag(x)"}}, ["needs a window"]),
    ({"derive": {"y": "regexp_matches(word, '(')"}}, ["is not a regular expression"]),
    ({"derive": {"y": "timezone('Europe/Pariss', day)"}}, ["Europe/Paris"]),
    ({"rename": {"x": "word"}}, ['two columns would be named "word"']),
    ({"tensor": {"name": "t", "values": ["x"], "dtype": "int8"}}, ["8 bits to NumPy", "`i8` or `i64`"]),
    ({"drop": "*"}, ["every column"]),
    ({"limit": -1}, ["a whole number"]),
    ({"sample": {"fraction": 2}}, ["from 0 to 1"]),
    ({"sample": {"seed": 0}}, ["one of `fraction` and `rows`"]),
    ({"explode": "word"}, ["is not a list", "string_split"]),
    ({"expect": {}}, ["no rules"]),
    ({"join": {"with": "other", "how": "asof"}}, ["needs `on`"]),
    ({"join": {"with": "other", "key": "x", "on": "day"}}, ["how: asof"]),
    ({"concat": "other"}, ["word"]),
]


@pytest.mark.parametrize(("step", "phrases"), CASES, ids=range(len(CASES)))
def test_the_message_has_the_place_and_the_remedy(flow, tmp_path, step, phrases):
    (tmp_path / "in.csv").write_text("x,day,word\n1,2024-01-05,a\n")
    other = [{"read": "in.csv"}, {"drop": "word"}]
    message = flow({"read": "in.csv"}, step, {"write": "out.csv"}, other=other, status=2).stderr
    assert [phrase for phrase in ["job.yaml:1", *phrases] if phrase not in message] == [], message


@pytest.mark.parametrize("name", ["bad.csv", "bad.csv.gz"])
def test_late_rejects_take_their_places_among_many_that_were_written(flow, tmp_path, name):
    cells = [("many", "1", "0", "1")[row % 4] for row in range(40_000)]
    (tmp_path / "in.csv").write_text("\n".join(["n", *cells]))
    read = {"path": "in.csv", "types": {"n": "i32"}, "rejects": name}
    flow({"read": read}, {"sort": "n"}, {"select": "ln(n) as y"}, {"write": "out.csv"}, options=["--batch-bytes=4096"])
    with (gzip.open if name.endswith(".gz") else open)(tmp_path / name, "rt") as file:
        rejected = [(int(row["line"]), row["raw"]) for row in csv.DictReader(file)]
    assert rejected == [(line, cell) for line, cell in enumerate(cells, 2) if cell != "1"]


def test_convert_says_where_the_option_of_a_hint_goes(graphynx, tmp_path):
    (tmp_path / "in.csv").write_text("a,b\n1,2\n3\n4,5\n")
    message = graphynx("convert", "in.csv", "-", cwd=tmp_path, status=1).stderr
    assert "`short_rows: pad`" in message and "--read 'name: value'" in message
    assert graphynx("convert", "in.csv", "-", "--read", "short_rows: pad", cwd=tmp_path).stdout == "a,b\n1,2\n3,\n4,5\n"
