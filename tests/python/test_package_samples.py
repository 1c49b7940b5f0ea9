"""Several threads count the cells of a CSV file's sample."""

import graphynx as gx
import pytest


@pytest.mark.parametrize("place", [0, 2500, 5000, 7500, 9999])
def test_one_cell_anywhere_in_the_sample_decides_its_columns_type(tmp_path, place):
    rows = [f"{1000 + row},{-row},{row}.25" for row in range(10_000)]
    rows[place] = "0.5,-1,2.25"
    (tmp_path / "in.csv").write_text("\n".join(["a,b,c", *rows, ""]).replace(",-0,", ",0,"))
    assert gx.read(tmp_path / "in.csv").schema == {"a": "f64", "b": "i64", "c": "f64"}
