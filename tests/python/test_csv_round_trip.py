"""What is written as CSV or TSV reads back the same, with no options."""

import json
import os
import random

import duckdb
import pyarrow as pa
import pyarrow.parquet as pq
import pytest

SEEDS = range(*map(int, os.environ.get("GRAPHYNX_SEEDS", "0:12").split(":")))
TABLES = 25

NAMES = ["a", "b", "name", "0", "1", "2", "2020", "2021", "#", "# id", "Total", "x;y", "p|q", "a,b", "two words", "NA"]
NAMES += ["Note:", "'q'", 'say "hi"', "1.5", "2024-01-01", "true", "-", "AB-1042", "t\tu"]
TEXTS = [None, "", " ", "a", "b", "name", "# note", "#1", "Total", "kg", "(m)", "---", "x;y", "p|q", "a,b", "a, b"]
TEXTS += [
    " lead",
    "t\tu",
    "1 2.5",
    "'q'",
    '"',
    '"q"',
    'q"',
    "\\",
    '\\"',
    "a\nb",
    "a\tb\nc\td",
    "a\rb",
    "NA",
    "7",
    "1,5",
]
TEXTS += ["Source: us", "* starred", "AB-1077", "0", "2020"]


def random_table(chance):
    names = chance.sample(NAMES if chance.random() < 0.6 else [*NAMES[:3], "c"], chance.choice([1, 1, 2, 2, 3, 4]))
    count = chance.choice([1, 2, 3, 4, 6, 20, 64, 65, 66, 200])
    null_rows = {row for row in range(count) if chance.random() < 0.1}
    has_total = chance.random() < 0.3
    # Rows that equal the header can only be spelt apart from it by quotes that its names do not need.
    echoes = not set("".join(names)) & set(',"\t')
    columns = {}
    for name in names:
        is_text = chance.random() < 0.6
        pool = chance.sample(TEXTS + [name] * echoes, chance.choice([1, 2, 5, 20])) if is_text else range(-3, 900)
        values = [None if row in null_rows else chance.choice(pool) for row in range(count)]
        if has_total:
            values.append(chance.choice(["Total", "b", None]) if is_text else sum(filter(None, values)))
        columns[name] = pa.array(values, pa.string() if is_text else pa.int64())
    table = pa.table(columns)
    if echoes and all(column.type == pa.string() for column in table.columns) and chance.random() < 0.3:
        table = pa.concat_tables([table, pa.table({name: [name] for name in names})])
    return table


@pytest.mark.parametrize("seed", SEEDS)
def test_tables_come_back(flow, tmp_path, seed):
    chance = random.Random(seed)
    tables = [random_table(chance) for _ in range(TABLES)]
    paths = [f"{i}.{chance.choice(['csv', 'csv', 'tsv', 'csv.gz'])}" for i in range(TABLES)]
    writes, reads = [], []
    for i, (table, path) in enumerate(zip(tables, paths, strict=True)):
        pq.write_table(table, tmp_path / f"{i}.parquet")
        types = {field.name: "text" if field.type == pa.string() else "i64" for field in table.schema}
        writes.append([{"read": f"{i}.parquet"}, {"write": path}])
        reads.append([{"read": {"path": path, "types": types}}, {"write": f"{i}.jsonl"}])
    for flows in (writes, reads):
        flow(*flows[0], **{f"f{i}": steps for i, steps in enumerate(flows[1:])})
    for i, table in enumerate(tables):
        assert [
            json.loads(line) for line in (tmp_path / f"{i}.jsonl").read_bytes().splitlines()
        ] == table.to_pylist(), i


@pytest.mark.parametrize("rows", [2, 20_000])
@pytest.mark.parametrize("names", [("shop", "n"), ("SHOP", " N"), ("n", "Shop")])
def test_a_row_of_the_names_comes_back(flow, rows_of, tmp_path, rows, names):
    table = pa.table({"shop": [*["north"] * rows, names[0], "south"], "n": [*["12"] * rows, names[1], "5"]})
    pq.write_table(table, tmp_path / "in.parquet")
    flow({"read": "in.parquet"}, {"write": "out.csv"})
    assert rows_of({"read": "out.csv"}) == table.to_pylist()


def test_subtotals_come_back(flow, rows_of, tmp_path):
    table = pa.table({"shop": ["a", "b", "Subtotal", "c"], "n": [12, 31, 43, 4]})
    pq.write_table(table, tmp_path / "in.parquet")
    flow({"read": "in.parquet"}, {"write": "out.csv"})
    assert rows_of({"read": "out.csv"}) == table.to_pylist()


def test_a_row_of_nulls_is_one_to_duckdb_too(flow, tmp_path):
    """It lies past DuckDB's sample, where a quote would be an error."""
    numbers = [*range(30_000), None, 7]
    pq.write_table(pa.table({"a": numbers, "b": numbers}), tmp_path / "in.parquet")
    flow({"read": "in.parquet"}, {"write": "out.csv"})
    assert b'"' not in (tmp_path / "out.csv").read_bytes()
    assert duckdb.read_csv(str(tmp_path / "out.csv")).fetchall() == [(n, n) for n in numbers]


def test_the_last_of_sorted_rows_is_not_quoted(flow, rows_of, tmp_path):
    rows = 50_000
    pq.write_table(pa.table({"square": [n * n for n in range(rows)]}), tmp_path / "in.parquet")
    flow({"read": "in.parquet"}, {"write": "out.csv"})
    assert b'"' not in (tmp_path / "out.csv").read_bytes()
    assert rows_of({"read": "out.csv"}, {"aggregate": {"values": {"n": "count(*)"}}}) == [{"n": rows}]
