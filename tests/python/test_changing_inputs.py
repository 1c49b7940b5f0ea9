"""A CSV file that changes after its header was read stops the run, and nothing is written."""

import graphynx as gx
import pytest

ROWS = 200_000


def replace(path):
    path.with_name("new.csv").write_text("b,a\n" + "2,1\n" * ROWS)
    path.with_name("new.csv").replace(path)


def append(path):
    with path.open("a") as file:
        file.write("1,2\n")


def overwrite(path):
    with path.open("r+") as file:
        file.write("b,a\n")


@pytest.mark.parametrize("change", [replace, append, overwrite])
@pytest.mark.parametrize("name", ["0.csv", "1.csv"], ids=["being read", "still to come"])
def test_a_change_in_the_middle_of_a_run_stops_it(tmp_path, change, name):
    (tmp_path / "in").mkdir()
    for file in ("0.csv", "1.csv"):
        (tmp_path / "in" / file).write_text("a,b\n" + "1,2\n" * ROWS)
    pending = [change]

    def change_once(a):
        while pending:
            pending.pop()(tmp_path / "in" / name)
        return a

    flow = gx.read(tmp_path / "in").map_batches(change_once, "a", {"c": "i64"})
    with pytest.raises(gx.DataError, match=f"{name} has changed"):
        flow.write(tmp_path / "out.csv").run(device="cpu", threads=1, batch_bytes=16_384)
    assert not (tmp_path / "out.csv").exists()
