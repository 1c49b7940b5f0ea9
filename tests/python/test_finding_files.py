"""The files that a read takes: each once, none lost, and none that is no part of the table."""

import gzip
import json
import os
import random
from pathlib import Path

import pandas as pd
import pyarrow as pa
import pyarrow.parquet as pq
import pytest


def put(files):
    for name, content in files.items():
        Path(name).parent.mkdir(parents=True, exist_ok=True)
        if isinstance(content, dict):
            pq.write_table(pa.table(content), name)
        else:
            Path(name).write_bytes(content if isinstance(content, bytes) else content.encode())


def values(rows, name="n"):
    return [row[name] for row in rows]


@pytest.fixture
def years(here):
    put({"in/year=2023/q=1/a.csv": "n\n1\n", "in/year=2024/q=2/a.csv": "n\n2\n"})
    return [{"n": 1, "year": 2023, "q": 1}, {"n": 2, "year": 2024, "q": 2}]


@pytest.mark.parametrize(
    "paths",
    ["in/**", "in/**/", "in/**/*", "in/**/**/*.csv", "in/*/**", ["in", "in"], ["in/*/*/a.csv", "./in/../in/**"]],
    ids=str,
)
def test_a_file_is_read_once(rows_of, years, paths):
    assert rows_of({"read": {"path": paths}}) == years


def test_the_name_that_gives_columns_wins(rows_of, years):
    assert rows_of({"read": {"path": ["in/year=2023/q=1/a.csv", "in"]}}) == years


@pytest.mark.parametrize("path", ["in", "in/**/*.csv", "in/*", "in/*/*/*.csv"])
def test_links_add_no_rows(rows_of, years, path):
    put({"beside.csv": "n\n100\n"})
    os.symlink("year=2024", "in/latest")
    os.symlink("year=2024", "in/year=0")
    os.symlink("a.csv", "in/year=2023/q=1/again.csv")
    os.symlink("..", "in/up")
    os.symlink("..", "in/year=2023/back")
    assert rows_of({"read": path}) == years


@pytest.mark.parametrize("path", ["in", "in/**", "in/**/a.csv"])
def test_linked_folders_are_followed_and_circles_end(rows_of, years, path):
    put({"cold/q=3/a.csv": "n\n3\n", "colder/a.csv": "n\n4\n"})
    os.symlink("../cold", "in/year=2022")
    os.symlink("../colder", "cold/q=4")
    os.symlink("../cold", "colder/q=5")
    assert rows_of({"read": path}) == [{"n": 3, "year": 2022, "q": 3}, {"n": 4, "year": 2022, "q": 4}, *years]


def test_partitions_that_link_to_one_content_are_both_read(rows_of, here):
    put({"store/blob": "n\n7\n"})
    for day in (1, 2):
        os.makedirs(f"in/day={day}")
        os.symlink("../../store/blob", f"in/day={day}/a.csv")
    assert rows_of({"read": "in"}) == [{"n": 7, "day": 1}, {"n": 7, "day": 2}]


def test_a_link_to_nothing_is_an_error(flow, years):
    os.symlink("../unmounted", "in/year=2020")
    assert "in/year=2020" in flow({"read": "in"}, {"write": "-"}, status=1).stderr


def test_random_links_never_lose_or_repeat_a_file(rows_of, here):
    draw = random.Random(3)
    for attempt in range(10):
        folders = [Path(f"t{attempt}/f{number}") for number in range(6)]
        put({folder / "a.csv": f"n\n{number}\n" for number, folder in enumerate(folders)})
        links = {(draw.randrange(6), draw.randrange(6)) for _ in range(9)}
        reached = {0}
        for start, end in links:
            (folders[start] / f"to{end}").symlink_to(f"../f{end}")
        for _ in folders:
            reached |= {end for start, end in links if start in reached}
        assert sorted(values(rows_of({"read": str(folders[0])}))) == sorted(reached)


@pytest.mark.parametrize("path", ["in/*", "in/**", "in/**/*.parquet"])
def test_patterns_pass_over_the_bookkeeping_of_spark(rows_of, here, path):
    put({"in/a.parquet": {"n": [1]}, "in/_temporary/0/b.parquet": {"n": [2]}, "in/_committed_1": '{"added":[]}'})
    os.mkdir("in/nothing")
    assert values(rows_of({"read": path})) == [1]


def test_a_key_with_two_values_is_an_error(flow, here):
    put({"in/p=1/p=2/a.csv": "n\n1\n"})
    assert "two values" in flow({"read": "in"}, {"write": "-"}, status=1).stderr


EMPTY = [b"", b"\n", b" \r\n\t" * 400, b"\xef\xbb\xbf", "\r\n".encode("utf-16"), gzip.compress(b""), b'""\n']


@pytest.mark.parametrize(
    ("extension", "content"), [("csv", "n,m\n1,2\n"), ("json", '[{"n":1,"m":2}]'), ("parquet", {"n": [1], "m": [2]})]
)
def test_empty_files_among_many_are_left_out(rows_of, here, extension, content):
    put({f"in/{number}.{extension}": empty for number, empty in enumerate(EMPTY)})
    put({f"in/3x.{extension}": content, "in/done": ""})
    assert rows_of({"read": "in"}) == [{"n": 1, "m": 2}]
    assert json.loads(Path("report.json").read_text())["notes"] == [
        f"in/0.{extension} and {len(EMPTY)} more are empty, and were left out"
    ]


def test_what_only_looks_empty_is_not_left_out(flow, rows_of, here):
    put({"late/a.csv": "n,m\n1,2\n", "late/b.csv": "\n" * 3000 + "n,m\n3,4\n"})
    assert values(rows_of({"read": "late"})) == [1, 3]
    put({"zeros/a.parquet": {"n": [1]}, "zeros/b.parquet": bytes(100)})
    assert "b.parquet" in flow({"read": "zeros"}, {"write": "-"}, status=1).stderr
    put({"none/a.csv": "", "none/b.csv": ""})
    assert "a.csv is empty" in flow({"read": "none"}, {"write": "-"}, status=1).stderr


def commit(version, *actions):
    put({f"t/_delta_log/{version:020}.json": "".join(json.dumps(action) + "\n" for action in actions)})


def add(path, shop, **more):
    return {"add": {"path": path, "partitionValues": {"shop": shop}, **more}}


@pytest.fixture
def delta(here):
    """A table in which the row 1 has been replaced by 3. The file of 9 was never committed."""
    put({f"t/shop=a/{n}.parquet": {"n": [n]} for n in (1, 3, 9)} | {"t/shop=b%2Fc/2.parquet": {"n": [2]}})
    protocol = {"protocol": {"minReaderVersion": 1, "minWriterVersion": 2}}
    commit(0, protocol, add("shop=a/1.parquet", "a"), add("shop=b%252Fc/2.parquet", "b/c"))
    commit(1, {"commitInfo": {}}, {"remove": {"path": "shop=a/1.parquet"}}, add("shop=a/3.parquet", "a"))
    put({f"t/_delta_log/{1:020}.checkpoint.parquet": {"txn": [1]}, "t/_change_data/c.parquet": {"n": [8]}})


@pytest.mark.parametrize("path", ["t", "t/*", "t/**", "t/**/*.parquet", "t/shop=*/*.parquet"])
def test_a_delta_table_is_read_at_its_current_version(rows_of, delta, path):
    assert rows_of({"read": path}) == [{"n": 3, "shop": "a"}, {"n": 2, "shop": "b/c"}]


def test_a_part_of_a_delta_table(rows_of, delta):
    os.symlink("t/shop=a", "linked")
    assert values(rows_of({"read": "t/shop=a"})) == values(rows_of({"read": "linked"})) == [3]
    assert values(rows_of({"read": "t/shop=a/1.parquet"})) == [1]
    assert values(rows_of({"read": "t/_change_data"})) == [8]


@pytest.mark.parametrize(
    ("version", "action", "cause"),
    [
        (2, add("shop=a/9.parquet", "a", deletionVector={"pathOrInlineDv": "x"}), "deletion vectors"),
        (2, {"metaData": {"configuration": {"delta.columnMapping.mode": "name"}}}, "maps its columns"),
        (2, {"protocol": {"minReaderVersion": 3, "readerFeatures": ["typeWidening"]}}, "typeWidening"),
        (2, {"protocol": {"minReaderVersion": 4}}, "version 4"),
        (2, add("shop=a/gone.parquet", "a"), "is missing"),
        (2, add("s3://bucket/a.parquet", "a"), "not relative"),
        (2, add("shop=a/9.parquet", "z"), "do not name the partition"),
        (2, {"add": {"path": 5}}, "damaged"),
        (3, {"commitInfo": {}}, "version 2 is not in its log"),
    ],
)
def test_a_delta_table_that_cannot_be_read_exactly_is_refused(flow, delta, version, action, cause):
    commit(version, action)
    message = flow({"read": "t"}, {"write": "-"}, status=1).stderr
    assert "Delta Lake" in message and cause in message


@pytest.mark.parametrize("path", ["t", "t/data", "t/data/*.parquet"])
@pytest.mark.parametrize(("marker", "name"), [("metadata/v1.metadata.json", "Iceberg"), (".hoodie/x", "Hudi")])
def test_other_table_formats_are_refused_by_name(flow, here, path, marker, name):
    put({"t/data/a.parquet": {"n": [1]}, f"t/{marker}": "{}"})
    assert name in flow({"read": path}, {"write": "-"}, status=1).stderr


def frame_of(index):
    return pd.DataFrame({"n": range(len(index))}, index=index)


@pytest.mark.parametrize("ids", [range(100, 5100), range(7000, -3000, -2)], ids=str)
def test_an_index_that_pandas_keeps_only_in_metadata(rows_of, here, ids):
    frame = frame_of(pd.RangeIndex(ids, name="id"))
    frame.to_parquet("in.parquet", row_group_size=700)
    frame.to_feather("in.feather", chunksize=700)
    assert pq.ParquetFile("in.parquet").schema.names == ["n"]
    for path in ("in.parquet", "in.feather"):
        rows = rows_of({"read": path}, options=["--batch-bytes=1000"])
        assert rows == [{"n": n, "id": id} for n, id in enumerate(ids)]
        assert rows_of({"read": path}, {"select": ["id"]}, {"filter": f"id = {ids[4000]}"}) == [{"id": ids[4000]}]
    for condition in ("n = 3000", f"id = {ids[3000]}"):
        assert values(rows_of({"read": "in.parquet"}, {"filter": condition}), "id") == [ids[3000]]
        assert "7 of 8 row groups" in Path("report.json").read_text()


def test_an_index_that_is_a_range_in_only_some_files(rows_of, here):
    os.mkdir("in")
    frame_of(pd.RangeIndex(5, 7, name="id")).to_parquet("in/a.parquet")
    frame_of(pd.Index([9, 20, 4], name="id")).to_parquet("in/b.parquet")
    assert values(rows_of({"read": "in"}), "id") == [5, 6, 9, 20, 4]


def test_a_range_that_is_no_column(rows_of, here):
    frame_of(pd.RangeIndex(2)).to_parquet("unnamed.parquet")
    frame_of(pd.RangeIndex(5, 7, name="n")).to_parquet("taken.parquet")
    pq.write_table(pa.Table.from_pandas(frame_of(pd.RangeIndex(5, 9, name="id"))).slice(0, 2), "cut.parquet")
    for name in ("unnamed", "taken", "cut"):
        assert rows_of({"read": f"{name}.parquet"}) == [{"n": 0}, {"n": 1}]
