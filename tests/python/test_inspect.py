"""`graphynx inspect`, and the read steps and schema files that it writes."""

import json
import textwrap

import pytest

EXPORT = (
    "Umsatz März\r\n\r\n"
    "Ort;Menge;Preis;Tag;${odd}: name\r\n"
    "Köln;3;1.204,5;31.01.2024;\r\n"
    "Zürich;12 Stk;7,25;01.02.2024;\r\n"
    ";;;;\r\n"
    "Bonn;1\r\n"
    "Ulm;4;;02.02.2024;x\r\n"
)
CLEAN = (
    "Ort,Menge,Preis,Tag,${odd}: name\nKöln,3,1204.5,2024-01-31,\nZürich,12 Stk,7.25,2024-02-01,\nUlm,4,,2024-02-02,x\n"
)


@pytest.fixture
def folder(tmp_path):
    (tmp_path / "export.csv").write_bytes(EXPORT.encode("cp1252"))
    return tmp_path


def run_read_step(graphynx, folder, step, **options):
    flow = textwrap.indent(step + '- write: "-"\n', "    ")
    (folder / "job.yaml").write_text(f"graphynx: 1\nflows:\n  main:\n{flow}")
    return graphynx("run", "job.yaml", cwd=folder, **options)


def test_json_has_the_dialect_the_columns_and_the_bad_rows(graphynx, folder):
    found = json.loads(graphynx("inspect", "export.csv", "--json", cwd=folder).stdout)
    assert found["encoding"] == "windows-1252"
    assert found["dialect"] == {
        "delimiter": ";",
        "quote": '"',
        "escape": None,
        "trim": False,
        "line_end": "CRLF",
        "skip": 2,
        "header": 1,
    }
    assert (found["rows"], found["bad_rows"], found["lines_skipped"]) == (3, 1, 3)
    assert [bad["line"] for bad in found["bad_records"]] == [7]
    assert [tuple(column.values()) for column in found["columns"][:4]] == [
        ("Ort", "text", 0, "Köln", "Zürich", ""),
        ("Menge", "text", 0, "12 Stk", "4", 'mostly i64, but not "12 Stk"'),
        ("Preis", "f64", 1, "7.25", "1204.5", ""),
        ("Tag", "date", 0, "2024-01-31", "2024-02-02", ""),
    ]


def test_a_column_that_is_nearly_numbers_shows_a_cell_that_is_not(graphynx):
    printed = graphynx("inspect", "-", stdin="k,n\na,1\nb,2 kg\nc,3\n").stdout
    assert 'mostly i64, but not "2 kg"' in printed


def test_the_step_that_it_prints_can_be_pasted(graphynx, folder):
    printed = graphynx("inspect", "export.csv", cwd=folder).stdout
    assert run_read_step(graphynx, folder, printed[printed.index("- read:") :]).stdout == CLEAN


def test_a_schema_keeps_tomorrows_file_from_drifting(graphynx, folder):
    graphynx("inspect", "export.csv", "--save-schema", "saved/schema.yaml", cwd=folder)
    # On its own this would be an integer, a number of either kind, and a date of either order.
    (folder / "next.csv").write_text("Ort;Menge;Preis;Tag;${odd}: name\n10115;3;1.204;01.02.2024;\n")
    step = "- read: {path: next.csv, schema: saved/schema.yaml}\n- derive: {Ort: length(Ort)}\n"
    assert run_read_step(graphynx, folder, step).stdout.splitlines()[1] == "5,3,1204.0,2024-02-01,"

    (folder / "next.csv").write_text("Ort;Menge;Tag\n10115;3;01.02.2024\n")
    assert '"Preis"' in run_read_step(graphynx, folder, step, status=2).stderr


def test_a_schema_never_replaces_the_input(graphynx, folder):
    graphynx("inspect", "export.csv", "--save-schema", "export.csv", cwd=folder, status=2)
    assert (folder / "export.csv").read_bytes() == EXPORT.encode("cp1252")


def test_convert_takes_the_options_of_both_steps(graphynx, folder):
    read = "skip: 3, header: false, names: [a, b, c, d, e], short_rows: pad"
    graphynx("convert", "export.csv", "out", "--text", "--read", read, "--write", "partition_by: a", cwd=folder)
    assert (folder / "out/a=Bonn/data.csv").read_text() == "b,c,d,e\n1,,,\n"
    assert '"skip"' in graphynx("inspect", "export.csv", "--read", "skipp: 1", cwd=folder, status=2).stderr


def test_a_format_that_we_lack_is_refused_by_name(graphynx, tmp_path):
    (tmp_path / "book.xlsx").write_bytes(b"PK\x03\x04\x14\0\0\0")
    assert ".xlsx, .ods" in graphynx("inspect", tmp_path / "book.xlsx", status=1).stderr
