"""The functions with patterns against DuckDB, which calls RE2 for each row."""

import json
import random

import duckdb
import pytest

PATTERNS = [
    *("", "ab", "^ab", "é$", "^a$", r"a\.b"),
    *("a*", "a*?", "b|", "^", "$", r"\b", r"(a|ab)(b|1)?", r"(\d+)\s*(é)?", "^([^ ]*) (.*)$", "(?i)A(B+)"),
    # RE2 alone has these.
    *(r"(\pL)\d*", "(a*)*b", "(?m)^a"),
]


@pytest.fixture
def texts(tmp_path):
    rng = random.Random(1)
    lengths = [*(rng.randrange(12) for _ in range(1500)), 70, 600, 5000]
    rows = [{"s": "".join(rng.choices("aaabbB12 .é€\n", k=length))} for length in lengths] + [{"s": None}]
    (tmp_path / "texts.jsonl").write_text("".join(json.dumps(row) + "\n" for row in rows))
    return tmp_path / "texts.jsonl"


@pytest.mark.parametrize("pattern", PATTERNS)
def test_every_function_gives_what_duckdb_does(rows_of, texts, pattern):
    group = int("(" in pattern.replace("(?", ""))
    calls = [
        f"regexp_matches(s, '{pattern}')",
        f"regexp_full_match(s, '{pattern}')",
        f"regexp_extract(s, '{pattern}', {group})",
        f"regexp_replace(s, '{pattern}', '')",
        rf"regexp_replace(s, '{pattern}', '<\0\\\{group}>', 'g')",
    ]
    named = [f"{call} as c{at}" for at, call in enumerate(calls)]
    read = {"read": {"path": texts.name, "types": {"s": "text"}, "nulls": []}}
    ours = rows_of(read, {"select": named}, options=["--threads", 4, "--batch-bytes", 8192])
    theirs = duckdb.sql(f"select {', '.join(calls)} from read_json('{texts}', columns={{s: 'text'}})").fetchall()
    assert [tuple(row.values()) for row in ours] == theirs
