"""`.npy` files, as NumPy writes and reads them."""

import numpy as np
import pytest

MATRIX = np.arange(600).reshape(200, 3)


@pytest.mark.parametrize("code", ["?", "u1", "i2", ">i4", "u8", "f2", "f4", ">f8"])
@pytest.mark.parametrize(
    "array", [MATRIX[:, 0], MATRIX, np.asfortranarray(MATRIX), MATRIX[:0]], ids=["vector", "matrix", "fortran", "empty"]
)
def test_an_array_comes_back_as_it_was(graphynx, tmp_path, code, array):
    np.save(tmp_path / "in.npy", array.astype(code))
    graphynx("convert", "in.npy", "out.npy", "--batch-bytes", 300, cwd=tmp_path)
    np.testing.assert_array_equal(
        np.load(tmp_path / "out.npy"), array.astype(code).astype(code.lstrip(">")), strict=True
    )


@pytest.mark.parametrize("order", "CF")
def test_a_matrix_is_a_tensor_unless_its_columns_are_named(rows_of, tmp_path, order):
    np.save(tmp_path / "in.npy", np.array([[1, 2], [3, 4]], order=order))
    assert rows_of({"read": "in.npy"}) == [{"value": [1, 2]}, {"value": [3, 4]}]
    assert rows_of({"read": {"path": "in.npy", "names": ["a", "b"]}}) == [{"a": 1, "b": 2}, {"a": 3, "b": 4}]


def test_a_structured_array_is_a_table(rows_of, tmp_path):
    fields = [
        ("é's", "u1"),
        ("name", ">U4"),
        ("code", "S3"),
        ("day", "M8[D]"),
        ("at", "M8[ns]"),
        ("p", [("x", "f4", 2)]),
    ]
    rows = [(1, "Zoë😀", b"ab", "2024-03-01", "NaT", ([1, 2],)), (2, "", b"", "NaT", "2024-03-01T10:00", ([3, 4],))]
    np.save(tmp_path / "in.npy", np.array(rows, np.dtype(fields, align=True)))
    assert rows_of({"read": "in.npy"}) == [
        {"é's": 1, "name": "Zoë😀", "code": "ab", "day": "2024-03-01", "at": None, "p.x": [1, 2]},
        {"é's": 2, "name": "", "code": "", "day": None, "at": "2024-03-01T10:00:00", "p.x": [3, 4]},
    ]


def test_several_columns_are_written_as_a_structured_array(graphynx, tmp_path):
    graphynx("convert", "-", tmp_path / "out.npy", stdin="n,größe,day\n1,,2024-03-01\n2,0.5,\n")
    array = np.load(tmp_path / "out.npy")
    np.testing.assert_array_equal(array["n"], [1, 2])
    np.testing.assert_array_equal(array["größe"], [np.nan, 0.5])
    np.testing.assert_array_equal(array["day"], np.array(["2024-03-01", "NaT"], "M8[D]"))


def test_what_npy_cannot_hold_is_refused(graphynx, tmp_path):
    assert "coalesce" in graphynx("convert", "-", tmp_path / "out.npy", stdin="a,b\n1,2\n,3\n", status=1).stderr
    assert '"b" is text' in graphynx("convert", "-", tmp_path / "out.npy", stdin="a,b\n1,x\n", status=2).stderr
    assert not list(tmp_path.iterdir())


def test_what_we_cannot_read_is_refused_by_name(graphynx, tmp_path):
    def refusal(status):
        return graphynx("convert", path, "-", status=status).stderr

    path = tmp_path / "in.npy"
    np.save(path, np.array([{}]))
    assert "pickled" in refusal(1)
    np.save(path, np.array([1j]))
    assert "<c16" in refusal(2)
    np.save(path, MATRIX)
    whole = path.read_bytes()
    path.write_bytes(whole[:-1])
    assert "cut short" in refusal(1)
    path.write_bytes(whole + whole)
    assert "one array in a file" in refusal(1)
    path.write_bytes(whole.replace(b"(200", b"(-20"))
    assert "header" in refusal(1)
