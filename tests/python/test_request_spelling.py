"""Text in a request is read as the read that the request replaces would read it."""

from datetime import date, datetime
from pathlib import Path

import graphynx as gx
import pyarrow as pa
import pytest

pytestmark = pytest.mark.usefixtures("here")


@pytest.fixture(params=["fitted", "scanned"])
def scorer_for(request):
    def make(text, **options):
        Path("in.csv").write_text(text)
        flow = gx.read("in.csv", **options).derive(one="1.5")
        return (flow.impute("one").fit() if request.param == "fitted" else flow).drop("one").scorer()

    return make


def column_of(scorer, name, cells):
    """A bad row is "bad"."""
    rows, positions, bad_rows = scorer.score([{name: cell} for cell in cells])
    values = dict(zip(positions.to_list(), rows[name].to_list(), strict=True))
    assert sorted([*values, *bad_rows["index"].to_list()]) == list(range(len(cells)))
    return [values.get(place, "bad") for place in range(len(cells))]


def test_numbers_may_have_the_marks_of_the_read(scorer_for):
    cells = ["1,5", "1.234,25", "2.5", 1.125, 3, None, "1.250", "many"]
    text = "k;x\na;1,5\nb;2,25\n"
    assert column_of(scorer_for(text), "x", cells) == [1.5, 1234.25, 2.5, 1.125, 3, None, "bad", "bad"]
    assert column_of(scorer_for(text, decimal=","), "x", cells) == [1.5, 1234.25, 2.5, 1.125, 3, None, 1250, "bad"]
    assert column_of(scorer_for("k,x\na,1.5\n"), "x", ["1.250", 1.125]) == [1.25, 1.125]


def test_dates_may_have_the_order_of_the_read(scorer_for):
    cells = ["02/03/2024", "2024-02-03", date(2024, 2, 3)]
    assert column_of(scorer_for("k,d\na,01/25/2024\n"), "d", cells) == [date(2024, 2, 3)] * 3
    assert column_of(scorer_for("k,d\na,25/01/2024\n"), "d", cells)[:2] == [date(2024, 3, 2), date(2024, 2, 3)]


def test_a_time_with_no_zone_is_not_taken_for_utc(scorer_for):
    text = "k,t\na,2024-01-01T10:00:00Z\n"
    cells = ["2024-01-01T12:00:00+02:00", "2024-01-01 10:00:00"]
    instant = datetime.fromisoformat(cells[0])
    assert column_of(scorer_for(text), "t", cells) == [instant, "bad"]
    assert column_of(scorer_for(text, types={"t": "timestamptz"}), "t", cells) == [instant, instant]
    with pytest.raises(gx.PipelineError, match="has no zone"):
        scorer_for(text).score(pa.table({"k": ["a"], "t": [datetime(2024, 1, 1)]}))


def test_the_reads_words_for_null_hold_in_columns_of_numbers(scorer_for):
    scorer = scorer_for("k,n\na,1\nb,?\n", nulls=["?", "-9"])
    assert column_of(scorer, "n", ["?", None, -9, "7", "x"]) == [None, None, None, 7, "bad"]
