"""No guess about a file's first lines, its comments or its last row loses a row or adds one."""

import gzip
import json
import random
import subprocess

import pytest


@pytest.fixture
def read(program, tmp_path):
    """The rows of a file as lists of text, with the names first, or else the message that refused it."""

    def run(text, name="in.csv", **options):
        (tmp_path / name).write_text(text)
        steps = [{"read": {"path": name, "all_text": True, **options}}, {"write": {"path": "-", "format": "jsonl"}}]
        (tmp_path / "job.yaml").write_text(json.dumps({"graphynx": 1, "flows": {"main": steps}}))
        done = subprocess.run([program, "run", "job.yaml"], cwd=tmp_path, capture_output=True, text=True, check=False)
        if done.returncode:
            assert done.returncode == 1, done.stderr
            return done.stderr
        rows = [json.loads(line) for line in done.stdout.splitlines()]
        return [list(rows[0]), *(list(row.values()) for row in rows)]

    return run


def cells(text, delimiter=","):
    return [[cell or None for cell in line.split(delimiter)] for line in text.splitlines()]


@pytest.mark.parametrize(
    "text",
    [
        "310,2023-05-01,07C\n322,2023-06-12,019\n398,2023-07-23,004\n",
        "310,2023-05-01,many\n322,2023-06-12,19\n398,2023-07-23,4\n",
        "310,B7\n322,19\n398,4\n",
        "ida,null,N/A\njon,8,1\nkay,2,6\n",
        "ida,-,?\njon,8,1\nkay,2,6\n",
        "NA\n8\n2\n",
        "5,\n6,\n8,1\n2,7\n3,3\n",
        "ida,3,\nhal,4,\njon,8,1\nkay,2,6\nlee,3,3\n",
        "ida,NA,\njon,8,1\nkay,2,6\n",
        "ida,ida@example.org\njon,jon@example.org\nkay,kay@example.org\n",
        "AB-1042,bolt\nAB-1077,nut\nCD-2001,pin\n",
        "#1,4\n#2,9\n#3,7\n",
    ],
)
def test_a_first_row_is_not_taken_for_a_header(read, text):
    assert read(text)[1:] == cells(text)


@pytest.mark.parametrize(
    "text",
    [
        "ida,,\njon,8,1\nkay,2,6\n",
        "ida,many,4\njon,8,1\nkay,2,6\n",
        "10,20,30\n14,9,33\n7,21,12\n5,18,41\n",
        "Acme,2000\nBolt,650\nCog,1700\n",
        ",7,3\njon,8,1\nkay,2,6\n",
        "ida,absent\njon,8\nkay,2\n",
        "ida,sick\njon,8\nkay,sick\nlee,2\nmax,5\nned,1\nora,7\n",
        "spam,Win now\nham,See you\nham,Call me\nspam,Free entry\n",
    ],
)
def test_a_first_line_that_could_be_either_asks_for_the_option(read, text):
    assert "in.csv:1:" in read(text) and "header: false" in read(text)
    assert read(text, header=False)[1:] == cells(text)
    assert read(text, header=True)[1:] == cells(text)[1:]


@pytest.mark.parametrize(
    "text",
    [
        "land,2021,2022\nPeru,1900,2300\nMali,70,15\nFiji,2010,4\n",
        "land,2021\nPeru,19\nMali,70\n",
        "0,1,2\n0.5,1.25,3.5\n2.5,0.75,1.5\n4.5,1.5,0.25\n",
        "test,error\na,1\nb,5\n",
        "pupil,absent\nida,1\njon,5\n",
        "0,1,2\n5,2,3\n8,5,2\n7,4,9\n8,0,5\n",
        "area,1,2,3,4\neast,28,30,24,32\nnorth,27,20,27,8\nsouth,21,19,29,28\n",
        "id,1,2\nida,8,4\njon,3,9\n",
        "land,2021,2022\nPeru,19,\nMali,70,\n",
        "who,a\nida,(none)\njon,8\nkay,2\nlee,3\n",
        "sku,part\nAB-1077,nut\nCD-2001,pin\n",
        "who,a,b\nida,n/k,n/k\njon,8,1\nkay,2,6\nlee,3,3\n",
        "who,a,b\nida,5 (est.),gone\njon,8,1\nkay,2,6\nlee,3,3\n",
    ],
)
def test_a_header_is_one_row(read, text):
    assert read(text) == cells(text)


@pytest.mark.parametrize(
    ("header", "names"),
    [
        ("east,,west,\nlo,hi,lo,hi", ["east lo", "east hi", "west lo", "west hi"]),
        (",east,,\nid,lo,mid,hi", ["id", "east lo", "east mid", "east hi"]),
        ("id,east,,west\n,lo,hi,all", ["id", "east lo", "east hi", "west all"]),
    ],
)
def test_a_merged_cell_names_all_its_columns(read, header, names):
    rows = "7,2,9,4\n5,6,1,8\n3,9,9,2\n"
    assert read(f"{header}\n{rows}") == [names, *cells(rows)]


def test_merged_cells_above_text(read):
    rows = "Oslo,Norway,Lima,Peru\nRome,Italy,Suva,Fiji\nKyiv,Ukraine,Doha,Qatar\n"
    names = ["from city", "from land", "to city", "to land"]
    assert read(f"from,,to,\ncity,land,city,land\n{rows}") == [names, *cells(rows)]


@pytest.mark.parametrize("name", ["in.csv", "in.tsv"])
@pytest.mark.parametrize(
    "text",
    [
        "part\naxle\nrim\nhub;cap\n",
        "part\naxle\nrim|tyre\nhub|cap\n",
        "tags\nred|new\nblue|old\ngreen|new\n",
        "codes\n1|2\n3|4\n5|9\n",
        "mail\na;b\nc;d;e\nf\n",
        "part\naxle\nrim\nbell\nhub\tcap\n",
    ],
)
def test_a_mark_in_one_column_is_no_delimiter(read, text, name):
    if name == "in.tsv" and "\t" in text:
        assert "in.tsv:5:" in read(text, name)
    else:
        assert read(text, name) == cells(text, "\0")


def test_commas_in_one_column_of_tsv_are_data(read):
    text = "name\nKing, Ada\nTuring, Alan\n"
    assert read(text, "in.tsv") == cells(text, "\0")


@pytest.mark.parametrize(
    ("text", "line"),
    [
        ("part\naxle\nrim\nhub,cap\n", 4),
        ("k,n\n" + "".join(f"k{i},{i}\n" for i in range(30)) + "a,b,c\nx,1,2\ny,3,5\nz,4,1\n", 32),
        ("k,v\n" + "".join(f"k{i},w\n" for i in range(30)) + "a,b,c\nx,1,2\ny,3,5\nz,4,1\n", 32),
        ("ida,3\njon,8,1\nkay,2,6\nlee,3,3\n", 1),
        ("song,n\nOne,4\n#9 dream, live,7\nTwo,5\n", 3),
        ("song,n\nOne,4\n#9 dream\nTwo,5\n", 3),
        ("song,n\nOne,4\n#selfie\nTwo,5\n", 3),
        ("song,n\nOne,4\n# of songs,2,3\nTwo,5\n", 3),
        ("# by hand\nsong,n\nOne,4\n#9 dream, live,7\nTwo,5\n", 4),
    ],
)
def test_lines_that_may_be_rows_are_not_passed_over(read, text, line):
    assert f"in.csv:{line}:" in read(text)


@pytest.mark.parametrize(
    "text",
    [
        "song,n,k\nOne,4,1\n# checked, twice\n#\nTwo,5,7\n",
        "# by hand\nsong,n,k\nOne,4,1\n# checked, twice, today\n# done,,\nTwo,5,7\n",
        "#by hand\nsong,n,k\nOne,4,1\n#checked\nTwo,5,7\n",
        "Shop,Rex\nFrom,2023-01-02\nTo,2023-01-30\nsong,n,k\nOne,4,1,\nTwo,5,7,\n",
        "song,n,k\nOne,4,1\nTwo,5,7\n\nSource: the charts\n",
        "song,n,k\nOne,4,1\nTwo,5,7\nSource: the charts,,\n,,\n",
        "song,n,k\nOne,4,1\n\nsong,n,k\nTwo,5,7\n",
        "Charts,,\nsong,n,k\nOne,4,1\nCharts,,\nsong,n,k\nTwo,5,7\n",
    ],
)
def test_lines_that_are_plainly_no_data_are_skipped(read, text):
    assert read(text) == cells("song,n,k\nOne,4,1\nTwo,5,7\n")


@pytest.mark.parametrize("again", ["SHOP,N", "shop, n", '"Shop","N"', "\ufeffShop,N"])
@pytest.mark.parametrize(("rows", "all_text"), [(2, True), (2, False), (400_000, False)])
def test_a_header_that_comes_again_in_another_spelling_is_no_row(read, again, rows, all_text):
    text = "shop,n\n" + "north,12\n" * rows + again + "\nsouth,5\n"
    got = read(text, all_text=all_text)
    assert len(got) == rows + 2 and got[-1] == ["south", "5" if all_text else 5]


@pytest.mark.parametrize("rows", [2, 400_000])
def test_a_header_that_comes_again_in_another_order_stops_the_run(read, rows):
    text = "low,high\n" + "1,9\n" * rows + "High,Low\n8,2\n"
    assert "another order" in read(text, all_text=False, rejects="rejects.csv")
    assert read(text, repeated_header="keep")[-2:] == [["High", "Low"], ["8", "2"]]


def test_a_row_of_the_names_is_a_row_among_words(read):
    text = "from,to\nby,at\nto,from\nFrom,To\n"
    assert read(text, header=True) == cells(text)


def test_one_word_that_repeats_its_header_asks_for_the_option(read):
    text = "word\ncat\nword\ndog\n"
    assert "in.csv:3:" in read(text) and "repeated_header" in read(text)
    assert read(text, repeated_header="keep") == cells(text)
    assert read(text, repeated_header="skip") == cells("word\ncat\ndog\n")


SALES = "shop,n\nnorth,12\nsouth,31\neast,4\n"


@pytest.mark.parametrize(
    ("rows", "footer"),
    [
        (SALES, "Total,47\n"),
        (SALES, "TOTAL:,47"),
        (SALES, ",47\n"),
        (SALES, "Total,47\nAverage,15.7\n"),
        (SALES, "Average,15.7\nTotal,47\n"),
        (SALES, "合計,47\n"),
        (SALES, "\nEverything,47\n"),
        (SALES, "-----,--\nAll shops,47\n,\n\n"),
        (SALES, "Total,47\n\nFigures are provisional\n* without tax,\n"),
        ("shop,n\nnorth,12\n", "Total,12\n"),
        ("shop,n\nnorth,10\nsouth,20\n", "Total,30\n"),
        ("id,n\n1,12\n2,31\n3,4\n", "Together,47\n"),
        ("day,n\n2023-01-01,12\n2023-01-02,31\n2023-01-03,4\n", "January,47\n"),
        ("shop,share\nnorth,33.3%\nsouth,33.3%\neast,33.3%\n", "Total,100%\n"),
        ("shop,n,price\nnorth,12,1.5\nsouth,31,2.5\neast,4,3.5\n", "Total,47,2.5\n"),
        ("shop,n\nnorth,$12.50\nsouth,(3.25)\neast,NA\nwest,$4.00\n", "Total,$13.25\n"),
        ("shop,n,kg\nnorth,120,1.25\nsouth,317,2.5\neast,44,0.1\n", "Anywhere,481,3.85\n"),
        ("a,b\n120,1.25\n317,2.5\n44,0.1\n", "481,3.85\n"),
    ],
)
def test_a_total_is_no_row(read, rows, footer):
    assert read(rows + footer) == cells(rows)


def test_a_total_with_decimal_commas(read):
    rows = "Ort;Umsatz\nKiel;1.200,50\nUlm;310,25\nHof;4,00\n"
    assert read(rows + "Summe;1.514,75\n") == cells(rows, ";")


@pytest.mark.parametrize(
    "text",
    [
        "n\n1\n2\n3\n",
        "n\n1\n3\n6\n10\n",
        "n\n1\n1\n2\n4\n8\n16\n",
        "k,a,b\nx,1,10\ny,2,20\nz,3,30\n",
        "k,n\nx,5\ny,5\nz,10\n",
        "k,n\nx,1\ny,2\n,3\n",
        "k,n\nw,1\nx,-1\ny,1\nz,1\n",
        "k,n\nx,0\ny,0\nz,0\n",
        "firm,n\nShell,12\nEni,31\nTotal,19\n",
        "rank,firm,n\n1,Shell,12\n2,Eni,31\n3,Total,19\n",
        "id,n\n1,12\n2,31\n3,4\n4,47\n",
        "day,n\n2023-01-01,12\n2023-01-02,31\n2023-01-03,4\n2023-01-04,47\n",
        SALES + "Total,9\nwest,\n",
        SALES + "Mean,15.7\n",
        "dish,n\nRice,10\nDim sum,10\n",
        "text,who\nhello,\nbye,jon\nSource: unknown,\n",
        "year,sex,n\n2020,F,12\n2020,M,31\n2020,Total,43\n2021,F,4\n2021,M,9\n2021,Total,13\n",
    ],
)
def test_a_row_that_only_resembles_a_total_stays(read, text):
    assert read(text) == cells(text)


@pytest.mark.parametrize(
    "text",
    [
        SALES + "west,47\n",
        SALES + "Grand total,15\n",
        "shop,n\na,2\nb,3\nc,5\nd,4\ne,7\nf,11\nTotal,16\n",
        "shop,n\na,0\nb,0\nTotal,0\n",
        "land,n\nPeru,10\nMali,5\nAll others,15\n",
        "film,n\nAlien,7\nHeat,8\nTotal Recall,15\n",
        SALES + "Total,=SUM(B2:B4)\n",
        "shop,n\nnorth,12\nsouth,[x]\neast,4\nTotal,47\n",
    ],
)
def test_a_last_row_that_could_be_either_asks_for_the_option(read, text):
    assert f"in.csv:{len(cells(text))}:" in read(text) and "total_row" in read(text)
    assert read(text, total_row="keep") == cells(text)
    assert read(text, total_row="skip") == cells(text)[:-1]


@pytest.mark.parametrize(
    "text",
    [
        "shop,n\na,2\nb,3\nSubtotal,5\nc,4\nd,7\nSubtotal,11\n",
        "shop,n\na,12\nb,31\nTotal,43\nTax,4\n",
        "area,shop,n\nN,a,12\nN,b,31\nN Total,,43\nS,c,4\nS,d,9\n",
    ],
)
def test_a_subtotal_asks_for_the_option(read, text):
    assert "in.csv:4:" in read(text) and "total_row: keep" in read(text)
    assert "in.csv:4:" in read(text, total_row="skip")
    assert read(text, total_row="keep") == cells(text)


def test_a_total_above_its_rows_asks_for_the_option(read):
    text = "shop,n\nTotal,47\nnorth,12\nsouth,31\neast,4\n"
    assert "in.csv:2:" in read(text) and "total_row: keep" in read(text)
    assert read(text, total_row="keep") == cells(text)
    for plain in (text.replace("47", "48"), "sex,n\nTotal,47\nM,12\nF,35\nTotal,9\nM,4\nF,5\n"):
        assert read(plain) == cells(plain)


def test_the_end_of_a_report_is_no_row(read):
    assert read(SALES + "End of report,\n") == cells(SALES)


def test_a_total_above_a_line_that_could_be_a_row_is_in_doubt(read):
    assert "in.csv:5:" in read(SALES + "Total,47\nwest,\n")


def test_joined_tables_with_totals_are_refused(read):
    assert "repeats its header" in read(2 * (SALES + "Total,47\n"))


def test_a_second_line_of_words_could_be_units_or_dirt(read):
    rows = "1,2\n3,5\n4,4\n"
    assert "in.csv:2:" in read("x,y\nlow,high\n" + rows) and "header: 2" in read("x,y\nlow,high\n" + rows)
    assert read("x,y\nseconds,V\n" + rows) == [["x seconds", "y V"], *cells(rows)]


def test_an_unnamed_index_beside_text_is_under_a_header(read):
    assert read(",fruit\n0,fig\n1,plum\n2,lime\n") == cells("column0,fruit\n0,fig\n1,plum\n2,lime\n")


def test_a_series_below_numbered_columns_is_a_row(read):
    rows = "0,2,4,6\n1,4,4,3\n2,8,1,7\n3,1,4,5\n4,2,2,1\n"
    assert read(",0,1,2\n" + rows)[1:] == cells(rows)


def test_a_title_may_end_in_a_year(read):
    rows = "name,n,kg\nida,3,4.5\njon,7,1.5\nkay,2,8.25\n"
    assert read("Report,Q1,2024\n" + rows) == cells(rows)


@pytest.mark.parametrize(("first", "again"), [('"shop","item"', "shop,item"), ("shop,2023,2024", "shop,2023,2024")])
def test_a_header_comes_again(read, first, again):
    rows = "A,1,7\nB,4,2\n" if "2023" in first else "A,pen\nB,ink\n"
    assert read(f"{first}\n{rows}{again}\n{rows}") == cells(f"{again}\n{rows}{rows}")


def test_a_row_that_cannot_be_spelt_apart_from_its_header_asks_for_the_option(read):
    text = '"a,b","c,d"\nx,y\n"a,b","c,d"\n'
    assert "in.csv:3:" in read(text) and "repeated_header" in read(text)
    assert len(read(text, repeated_header="keep")) == 3


def test_a_missing_name_does_not_make_a_header_a_title(read):
    assert read("name,\nida,x\njon,y\n") == cells("name,column1\nida,x\njon,y\n")


def test_one_column_of_tsv_may_have_stray_quotes(read):
    text = 'title\nPlain\n"Red" sky\nLast\n'
    assert read(text, "in.tsv") == cells(text)


def sales(rows):
    numbers = random.Random(rows).choices(range(1000), k=rows)
    return "shop,n\n" + "".join(f"shop number {i % 97} of the chain,{n}\n" for i, n in enumerate(numbers)), sum(numbers)


SUM = {"aggregate": {"values": {"rows": "count(*)", "n": "sum(n)"}}}


def test_each_of_many_files_has_its_own_total(rows_of, tmp_path):
    (tmp_path / "in").mkdir()
    text, total = sales(12_000)
    (tmp_path / "in/a.csv").write_text(f"{text}Total,{total}\n\nSource: tills\n")
    (tmp_path / "in/b.csv.gz").write_bytes(gzip.compress(f"{text}The chain,{total}\n".encode()))
    (tmp_path / "in/c.csv").write_text(f"{text},{total}\n", encoding="utf-16")
    (tmp_path / "in/d.csv").write_bytes(f"{text}caf\xe9,0\nTotal,{total}\n".encode("latin-1"))
    (tmp_path / "in/e.csv").write_text(f"{text}Total,{total + 50_000}\n")
    assert rows_of({"read": "in"}, SUM) == [{"rows": 60_002, "n": 6 * total + 50_000}]


@pytest.mark.parametrize("rows", [30, 600_000])
def test_a_pipe_may_end_in_a_total(graphynx, tmp_path, rows):
    text, total = sales(rows)
    job = tmp_path / "job.yaml"
    job.write_text(json.dumps({"graphynx": 1, "flows": {"main": [{"read": "-"}, SUM, {"write": "-"}]}}))
    assert graphynx("run", job, stdin=f"{text}Total,{total}\n\n").stdout == f"rows,n\n{rows},{total}\n"
    assert graphynx("run", job, stdin=f"{text}Total,7\n").stdout == f"rows,n\n{rows + 1},{total + 7}\n"
    if rows > 30:
        assert f"input:{rows + 2}:" in graphynx("run", job, stdin=f"{text}Chain,{total}\n", status=1).stderr
