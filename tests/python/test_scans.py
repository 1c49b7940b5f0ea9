"""What a scan passes over, how large its batches are, and what the CSV writer makes of many values."""

import json

import graphynx as gx
import numpy as np
import pyarrow as pa
import pyarrow.parquet as pq
import pytest

ROWS = 10_000


@pytest.fixture
def facts(tmp_path):
    numbers = np.arange(ROWS) - 5000
    columns = {"i": numbers, "t": [f"k{n + 5000:05}" for n in numbers], "f": numbers / 2, "v": np.arange(ROWS) % 200}
    pq.write_table(pa.table(columns), tmp_path / "facts.parquet", row_group_size=1000)


@pytest.mark.usefixtures("facts")
@pytest.mark.parametrize(
    ("key", "values", "how", "before", "read"),
    [
        ("i", [-1, None, 1500], "inner", [], 3000),
        ("i", [4999], "semi", [{"filter": "v > 3"}], 1000),
        ("i", pa.array([None], pa.int64()), "inner", [], 0),
        ("i", pa.array([7], pa.int16()), "inner", [], 1000),
        ("t", ["k02000", "k03999"], "inner", [], 2000),
        ("f", [0.5, float("nan")], "inner", [], ROWS),
        ("i", [7], "left", [], ROWS),
        ("i", [7], "anti", [], ROWS),
        ("i", [7], "inner", [{"derive": {"v": "cast(v as u8)"}}], ROWS),
        ("i", [7], "inner", [{"write": "all.csv"}], ROWS),
    ],
)
def test_a_join_skips_row_groups_outside_its_keys(rows_of, tmp_path, key, values, how, before, read):
    pq.write_table(pa.table({key: values}), tmp_path / "side.parquet")
    steps = [{"read": "facts.parquet"}, *before, {"join": {"with": "side", "key": key, "how": how}}]
    side = [{"read": "side.parquet"}]
    wanted = rows_of(*steps, side=side, options=["--no-optimize"])
    assert rows_of(*steps, side=side) == wanted
    report = json.loads((tmp_path / "report.json").read_text())
    assert report["rows_read"] - len(values) == read


@pytest.mark.parametrize(("name", "text"), [("a.csv", "v\n{}\n"), ("a.jsonl", '{{"v":{}}}\n')])
def test_a_join_skips_partitions_outside_its_keys(rows_of, tmp_path, name, text):
    for year in range(2020, 2026):
        (tmp_path / f"in/year={year}").mkdir(parents=True)
        (tmp_path / f"in/year={year}" / name).write_text(text.format(year - 2000))
    (tmp_path / "side.csv").write_text("year,w\n2022,1\n2024,2\n")
    found = rows_of({"read": "in"}, {"join": {"with": "side", "key": "year"}}, side=[{"read": "side.csv"}])
    assert [(row["v"], row["w"]) for row in found] == [(22, 1), (24, 2)]
    assert json.loads((tmp_path / "report.json").read_text())["rows_read"] == 2 + 3


def test_a_function_with_wide_results_gets_few_rows_at_a_time():
    sizes = []

    def load(ids):
        sizes.append(len(ids))
        return np.repeat(np.asarray(ids, "f4")[:, None], 50_000, axis=1)

    flow = gx.read({"id": np.arange(600)}).map_batches(load, "id", {"image": "f32[50000]"}).select("image[1] as v")
    assert flow.collect(memory_limit="100MB").to_arrow()["v"].to_pylist() == list(range(600))
    assert max(sizes) * 200_000 < 25e6


@pytest.mark.parametrize("source", ["table", "stream", "plain.parquet", "dictionary.parquet", "in.arrow", "in.jsonl"])
def test_long_texts_come_in_few_rows_at_a_time(tmp_path, source):
    table = pa.table({"doc": [f"{n % 3} " + "plain words " * 2000 for n in range(2000)]})
    rows = {"table": table, "stream": table.to_reader()}.get(source, tmp_path / source)
    if source.endswith(".parquet"):
        pq.write_table(table, rows, use_dictionary=source == "dictionary.parquet")
    elif source.startswith("in."):
        gx.read(table).write(rows).run()
    sizes = []

    def measure(lengths):
        sizes.append(len(lengths))
        return np.asarray(lengths)

    flow = gx.read(rows).derive(n="length(doc)").map_batches(measure, "n", {"m": "i64"}).select("m")
    assert flow.collect(memory_limit="64MB", threads=2).to_arrow()["m"].to_pylist() == [24_002] * 2000
    assert max(sizes) * 24_000 < 8e6


def test_floats_and_dates_are_written_as_python_writes_them(here):
    chance = np.random.default_rng(5)
    scales = 10.0 ** chance.integers(-5, 10, 60_000)
    floats = [
        round(value, int(places))
        for value, places in zip(
            (chance.normal(size=60_000) * scales).tolist(), chance.integers(0, 12, 60_000), strict=True
        )
    ]
    floats[:6] = [0.0, -0.0, 0.0001, 0.00009999, 9999999.99999999, 1e7]
    dates = pa.array(chance.integers(-700_000, 2_900_000, 60_000) // 2048 * 2048, pa.int32()).cast(pa.date32())
    gx.read(pa.table({"f": floats, "d": dates})).write("out.csv").run()
    lines = (here / "out.csv").read_text().splitlines()[1:]
    assert lines == [f"{value!r},{date}" for value, date in zip(floats, dates.to_pylist(), strict=True)]


def test_a_large_output_keeps_no_blocks_past_its_end(here):
    gx.read({"n": np.arange(1_500_000)}).write("out.csv").run(sync=False)
    status = (here / "out.csv").stat()
    assert status.st_size == len("n\n" + "".join(f"{n}\n" for n in range(1_500_000)))
    assert status.st_blocks * 512 < status.st_size + (1 << 20)


def test_a_join_that_spills_skips_the_same_row_groups(rows_of, tmp_path):
    pq.write_table(pa.table({"k": np.arange(0, 4_000_000, 100)}), tmp_path / "facts.parquet", row_group_size=4000)
    pq.write_table(pa.table({"k": np.arange(400_000), "w": np.arange(400_000)}), tmp_path / "side.parquet")
    steps = [{"read": "facts.parquet"}, {"join": {"with": "side", "key": "k"}}]
    found = rows_of(*steps, side=[{"read": "side.parquet"}], options=["--memory-limit", "4MB"])
    report = json.loads((tmp_path / "report.json").read_text())
    assert found == [{"k": k, "w": k} for k in range(0, 400_000, 100)]
    assert report["notes"] != []
    assert report["rows_read"] == 400_000 + 4000
