"""Joins of every kind, through each kind of table and through partitions on disk, against DuckDB."""

import duckdb
import graphynx as gx
import numpy as np
import pyarrow as pa
import pytest

pytestmark = pytest.mark.filterwarnings("ignore::graphynx.NoteWarning")

LEFT_ROWS = 90_000
RIGHT_ROWS = 50_000
# From a key's number to its columns.
KEYS = {
    "dense": lambda n: {"k": pa.array(n - 1000)},
    "narrow": lambda n: {"k": pa.array(n * 3, pa.int32())},
    "extreme": lambda n: {"k": pa.array(np.iinfo("i8").max - n)},
    "sparse": lambda n: {"k": pa.array(n * 7_919_000_003)},
    "float": lambda n: {"k": pa.array(n / 8)},
    "text": lambda n: {"k": pa.array([f"{'customer ' * (i % 3)}{i}" for i in n])},
    "pair": lambda n: {"k": pa.array(n % 100), "j": pa.array([f"branch no. {i // 100}" for i in n])},
}


def side(keys, numbers, name, nulls):
    rows = np.arange(len(numbers))
    columns = KEYS[keys](numbers)
    if nulls:
        columns["k"] = pa.compute.if_else(pa.array(rows % 41 == 7), None, columns["k"])
    notes = pa.array([f"{name} {'x' * (i % 40)}" for i in rows], mask=rows % 9 == 0)
    table = pa.table({**columns, f"{name}_row": rows, f"{name}_note": notes})
    return pa.Table.from_batches(table.to_batches(7000))


def expected(left, right, how, on):
    payload = "" if how in ("semi", "anti") else ", r_row, r_note"
    order = "l_row" if how in ("semi", "anti") else "l_row, r_row"
    query = f'select l.*{payload} from "left" l {how} join "right" using ({", ".join(on)}) order by {order}'
    return duckdb.sql(query).to_arrow_table()


def check(left, right, how, limit):
    on = [name for name in left.column_names if name in ("k", "j")]
    want = expected(left, right, how, on)
    for options in ({}, {"memory_limit": limit}):
        got = gx.read(left).join(gx.read(right), on=on, how=how).collect(device="cpu", threads=3, **options)
        assert got.to_arrow().cast(want.schema).equals(want)
        assert any("temporary files" in note for note in got.report.notes) == bool(options)


@pytest.mark.parametrize("repeats", [False, True])
@pytest.mark.parametrize("keys", KEYS)
def test_each_kind_of_key_finds_its_rows_in_order(keys, repeats):
    random = np.random.default_rng(1)
    numbers = random.integers(0, 30_000, RIGHT_ROWS) if repeats else random.permutation(2 * RIGHT_ROWS)[:RIGHT_ROWS]
    left = side(keys, random.integers(0, 2 * RIGHT_ROWS + 50, LEFT_ROWS), "l", nulls=True)
    for how, nulls in (("inner", False), ("left", True), ("semi", True), ("anti", False)):
        check(left, side(keys, numbers, "r", nulls), how, "1MB")


@pytest.mark.parametrize("how", ["inner", "left", "semi", "anti"])
@pytest.mark.parametrize("keys", ["dense", "text"])
def test_one_key_may_be_larger_than_memory(keys, how):
    numbers = np.where(np.arange(RIGHT_ROWS) % 10 == 0, np.arange(RIGHT_ROWS), 5)
    left = side(keys, np.array([5, 10, 11, 5, 20, 6, 5]), "l", nulls=False)
    check(left, side(keys, numbers, "r", nulls=False), how, "1MB")


@pytest.mark.parametrize("options", [{}, {"memory_limit": "1MB"}])
@pytest.mark.parametrize("keys", ["dense", "sparse"])
def test_a_repeated_key_is_named(keys, options):
    numbers = np.arange(RIGHT_ROWS)
    numbers[-1] = 3
    right = side(keys, numbers, "r", nulls=True)
    flow = gx.read(side(keys, np.arange(5), "l", nulls=False)).join(gx.read(right), on="k", validate="m:1")
    with pytest.raises(gx.DataError, match=f"k = {right['k'][3]} more than once"):
        flow.collect(device="cpu", threads=3, **options)


def test_steps_around_a_spilled_join_keep_their_counts_and_rejects(tmp_path):
    (tmp_path / "in.csv").write_text("k,n\n" + "".join(f"{i},{i % 50}\n" for i in range(20_000)))
    names = gx.read(side("dense", np.arange(RIGHT_ROWS), "r", nulls=False))
    outcomes = []
    for options in ({}, {"memory_limit": "1MB"}):
        rows = gx.read(tmp_path / "in.csv", rejects=tmp_path / "bad.csv").filter("k % 3 <> 0")
        joined = rows.join(names, on="k").join(names.select("r_row as k", "r_note as again"), on="k", how="left")
        report = gx.run(
            rows.write(tmp_path / "before.csv"),
            joined.expect(rows={"not seven": "n <> 7"}).write(tmp_path / "after.csv"),
            joined.group_by("n").agg(total="sum(r_row)").write(tmp_path / "totals.csv"),
            device="cpu",
            threads=3,
            **options,
        )
        files = [(tmp_path / f"{name}.csv").read_text() for name in ("before", "after", "totals", "bad")]
        outcomes.append((files, [(step.rows_in, step.rows_out, step.rows_rejected) for step in report.steps]))
        assert any("temporary files" in note for note in report.notes) == bool(options)
    assert outcomes[0] == outcomes[1]
    assert report.rows_rejected == 267
