"""What a fitted folder takes as its input, and that large ones come back whole."""

import json
from pathlib import Path

import graphynx as gx
import pytest

pytestmark = pytest.mark.usefixtures("here")


def test_a_json_string_that_is_a_code_does_not_become_a_number():
    Path("in.csv").write_text("zip,x\n12134,1.5\n")
    fitted = gx.read("in.csv", rejects="bad.csv").impute("x").fit()
    cells = ["02134", "94105", 60601, None]
    Path("new.jsonl").write_text("".join(json.dumps({"zip": cell, "x": 1}) + "\n" for cell in cells))
    assert fitted.with_input("new.jsonl").collect()["zip"].to_list() == [94105, 60601, None]
    assert "02134" in Path("bad.csv").read_text()


@pytest.mark.parametrize("path", ["in.csv", "${input}"])
def test_groups_on_the_left_are_frozen_though_the_rows_are_read_again(graphynx, path):
    Path("in.csv").write_text("shop,y\na,0\na,1\n")
    Path("new.csv").write_text("shop,y\na,1\n")
    groups = [{"read": path}, {"aggregate": {"by": ["shop"], "values": {"rate": "avg(y)"}}}]
    flows = {"rows": [{"read": path}], "main": [*groups, {"join": {"with": "rows", "key": "shop"}}, {"write": "-"}]}
    Path("job.yaml").write_text(json.dumps({"graphynx": 1, "params": {"input": "in.csv"}, "flows": flows}))
    graphynx("fit", "job.yaml", "--output", "fitted")
    given = "input" if path != "in.csv" else "input_2"
    assert graphynx("run", "fitted", "--set", f"{given}=new.csv").stdout == "shop,rate,y\na,0.5,1\n"


def test_long_words_come_back_from_a_folder():
    keys = [f"k{number}" for number in range(3000)] + ["LongWord0x", "é" + "a/" * 3000, "a" * 20 + "LongWord1x" * 500]
    rows = {"k": keys, "y": list(range(len(keys)))}
    gx.read(rows).derive(top="max(y) over (partition by k)").codes("k").named("main").fit("fitted")
    got = gx.load("fitted")["main"].with_input({"k": keys, "y": [0] * len(keys)}).collect()
    assert got["top"].to_list() == rows["y"]
    assert [sorted(keys)[code] for code in got["k"].to_list()] == keys
