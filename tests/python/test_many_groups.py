"""Aggregates with so many groups that they are partitioned, against DuckDB."""

import duckdb
import pytest

ROWS = 2_500_000
MEASURES = {
    "n": ("count(*)", "count(*)"),
    "total": ("sum(x)", "sum(x)"),
    "whole": ("sum(id)", "sum(id)::bigint"),
    "least_word": ("min(word)", "min(word)"),
    "last_word": ("last(word)", "arg_max_null(word, id)"),
    "first_x": ("any_value(x)", "arg_min(x, id)"),
}


@pytest.fixture(scope="module")
def table(tmp_path_factory):
    path = tmp_path_factory.mktemp("groups") / "rows.csv"
    duckdb.sql(f"""
        copy (select id, nullif(hash(id) % 300000, 7)::bigint as k, if(id % 97 = 0, null, 'region no. ' || k % 3) as r,
                     if(id % 5 = 0, null, id % 64 / 8) as x,
                     if(id % 7 = 0, null, repeat('w', id % 11) || id % 13) as word
              from range({ROWS}) t(id)) to '{path}'""")
    return path


# A thread with few rows keeps them until the end, and one with more merges them on the way. Then the groups may spill.
@pytest.mark.parametrize("options", [["--threads=3"], ["--threads=1"], ["--threads=1", "--memory-limit=400MB"]])
@pytest.mark.parametrize("keys", ["k, r", "id // 2 as half"])
def test_each_group_is_right_and_in_its_place(flow, table, tmp_path, keys, options):
    ours = {"by": keys.split(", "), "values": {name: pair[0] for name, pair in MEASURES.items()}}
    steps = {"read": str(table)}, {"filter": "id % 10 <> 3"}, {"aggregate": ours}, {"write": "out.parquet"}
    flow(*steps, options=["--device=cpu", *options])
    theirs = ", ".join(f"{pair[1]} as {name}" for name, pair in MEASURES.items())
    want = duckdb.sql(f"select {keys}, {theirs} from '{table}' where id % 10 <> 3 group by all order by min(id)")
    assert duckdb.read_parquet(str(tmp_path / "out.parquet")).to_arrow_table().equals(want.to_arrow_table())
