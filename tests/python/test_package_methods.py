"""Each method of an expression gives what Polars' does, but for the differences that docs/python.md lists."""

import datetime as dt
import re
from pathlib import Path

import graphynx as gx
import polars as pl
import pytest
from graphynx.sqltext import AGGREGATES
from polars.testing import assert_frame_equal

FRAME = pl.DataFrame(
    {
        "g": [1, 1, 2, 2, None, 1, 3],
        "o": [3, 1, 2, 2, 5, 2, 1],
        "n": [-7, 2, None, 0, 5, -1, None],
        "x": [-2.75, 0.4, None, 0.0, 7.13, -0.3, 1.0],
        "p": [0.1, 0.5, None, 1.0, 0.25, 0.3, 0.9],
        "s": ["\t a-b \r\n", "Héllo", None, "", "ab12-c", "\u3000x\u2009\xa0\x1f", "b"],
        "day": ["2024-01-31", "1969-12-31", None, "2021-01-03", "2024-02-29", "2024-12-30", "x"],
        "l": [[1, 2], [], None, [None, 0], [5], [3, 2, 1], [1]],
    }
).with_columns(t=pl.col("day").str.to_datetime("%F", strict=False) + dt.timedelta(hours=23, seconds=61.5))

NUMBERS = """abs() sign() floor() ceil() round() round(decimals=2) cbrt() exp() sin() cos() tan() sinh() cosh() tanh()
    arctan() degrees() radians() is_nan() is_infinite() is_finite() is_null() is_not_null() pow(2) pow(exponent='o')
    clip() clip(0) clip(lower_bound=0) clip(upper_bound=0) clip(-1,1) clip('g') clip(None,'g') fill_nan(0)
    fill_null(value=0) is_in([]) is_in([None]) is_between('g','o') is_between(0,2,'left') is_between(0,2,'right')
    is_between(0,2,closed='none') cast(bool) shift().over('g') shift(-1,fill_value=9).over('g',order_by='o')
    shift().over(order_by='o',descending=True) shift().over(order_by='g',nulls_last=False)"""
SUMMARIES = """mean() min() max() count() len() first() last() first(ignore_nulls=True) last(ignore_nulls=True) median()
    std() var() std(0) var(ddof=0) quantile(0.3,'linear') quantile(0.5,'equiprobable') fill_null(1).sum()
    mean().round(2)"""
TEXTS = r"""to_uppercase() to_lowercase() len_chars() strip_chars() strip_chars(None) strip_chars_start()
    strip_chars_end() strip_chars(characters='ab') strip_chars('') starts_with(prefix='a') ends_with(suffix='c')
    split(by='-') head(2) head(n=-2) head('n') tail(2) tail(-2) tail(0) tail('n') extract_all('(a)(b)') contains('\\d')
    contains('.',literal=True) extract('a(x*)') extract('[a-z]',0) replace_all('(a)','$0${1}x$')
    replace_all('(a)',m.lit('$1\\')) replace_all('a','$1',literal=True) slice(2) slice(-3,2) slice(-8,3) slice(20)
    slice(1,0) slice('n') slice(m.col('n'),2) slice(1,'o')"""
TIMES = """year() quarter() month() day() hour() minute() second() weekday() week() iso_year() ordinal_day() date()
    strftime(format='%F/%j/%a/%V') truncate('1w').dt.date() truncate(every='1q').dt.date() truncate('1ms').dt.second()
    date().dt.month_end()"""


def each(start: str, calls: str, end: str = "") -> list[str]:
    return [f"{start}.{call}{end}" for call in calls.split()]


@pytest.mark.parametrize(
    "code",
    [
        *each("m.col('n')", NUMBERS),
        *each("m.col('x')", NUMBERS),
        *each("m.col('p')", "sqrt() log() log(2) log1p() log10() arcsin() arccos()"),
        *each("m.col('n')", SUMMARIES, ".over('g')"),
        *each("m.col('x')", SUMMARIES, ".over('g', order_by='o')"),
        *each("m.col('s').str", TEXTS),
        *each("m.col('day').str", "to_date(strict=False) to_date('%F',strict=False)"),
        *each("m.col('t').dt", TIMES),
        *each("m.col('l').list", "len() contains(item=1)"),
        "m.col('n').is_in('l')",
        "m.col('p') // 0.25",
        "7 // m.col('o')",
        "(m.col('x') - m.col('x').mean()).over('g')",
        "(m.col('o').sum() / m.len() + m.col('n').shift()).over(['g'], order_by='o')",
        "(m.col('s').max() + 'sum(x) over (').over('g', 'o')",
    ],
)
def test_a_method_gives_what_polars_does(code):
    ours = gx.from_arrow(FRAME).select(y=eval(code, {"m": gx})).collect(device="cpu")
    assert_frame_equal(ours.to_polars(), FRAME.select(y=eval(code, {"m": pl})), check_dtypes=False)


def values(expression: gx.Expr) -> list[object]:
    return gx.from_arrow(FRAME).select(y=expression).collect(device="cpu")["y"].to_list()


def test_a_list_takes_a_column_of_indices():
    for index in (0, -1, "n"):
        assert (
            values(gx.col("l").list.get(index))
            == FRAME.select(pl.col("l").list.get(index, null_on_oob=True))["l"].to_list()
        )


def test_division_truncates_and_keeps_integers_exact():
    assert values(gx.col("x") // 2)[0] == -1
    assert values(gx.col("n") // 2)[0] == -3
    assert values(gx.col("o") * (2**60 + 1) // 1)[1] == 2**60 + 1


def test_over_takes_sql_and_any_function():
    assert values(gx.sql("SUM(o) filter (where (o > 1)) -- max(\n + 1").over("g"))[:3] == [6, 6, 5]
    assert values(gx.fn.row_number().over("g", order_by="o"))[:2] == [3, 1]
    assert values(gx.col("o").sum().over()) == [16] * 7


def test_over_knows_every_aggregate():
    reference = (Path(__file__).resolve().parents[2] / "docs/functions.md").read_text()
    table = reference.partition("## Aggregates")[2].partition("\n## ")[0]
    calls = " ".join(re.findall(r"^\| (`.*?) \|", table, re.MULTILINE))
    assert set(re.findall(r"`(\w+)", calls)) == AGGREGATES


def test_whitespace_survives_a_pipeline_file(tmp_path):
    flow = gx.input().select(gx.col("s").str.strip_chars())
    flow.save(tmp_path / "job.yaml")
    loaded = gx.load(tmp_path / "job.yaml")["main"].collect(params={"input": FRAME})
    assert loaded["s"].to_list() == FRAME["s"].str.strip_chars().to_list()


@pytest.mark.parametrize(
    ("make", "words"),
    [
        (lambda x: x.quantile(0.5), "give 'linear' or 'equiprobable'"),
        (lambda x: x.std(2), "`ddof` cannot be 2"),
        (lambda x: x.is_between(1, 2, "open"), "`closed` cannot be 'open'"),
        (lambda x: x.round().over("g"), "needs an aggregate"),
        (lambda x: (x.sum().over("o") / x.sum()).over("g"), "do not nest"),
        (lambda x: x.str.slice(1, -1), "the length -1"),
        (lambda x: x.str.replace_all("(a)", "$1x"), "not one of the groups"),
        (lambda x: x.str.replace_all("(?P<w>a)", "${w}"), "not one of the groups"),
    ],
)
def test_what_cannot_give_polars_result_is_refused(make, words):
    with pytest.raises(gx.PipelineError, match=words):
        make(gx.col("x"))
