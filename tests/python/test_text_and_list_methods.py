"""The methods of `Expr.list` take no text, and those of `Expr.str` no list."""

import graphynx as gx
import pytest

ROWS = {"text": ["a,bc"], "words": [["a", "bc"]]}


def test_each_length_counts_its_own_kind():
    rows = gx.read(ROWS).select(gx.col("text").str.len_chars(), gx.col("words").list.len()).collect()
    assert (rows["text"].to_list(), rows["words"].to_list()) == ([4], [2])


@pytest.mark.parametrize(
    "wrong",
    [
        gx.col("text").list.len(),
        gx.col("text").list.get(0),
        gx.col("text").list.contains("a"),
        gx.col("words").str.len_chars(),
        gx.col("words").str.contains("a", literal=True),
        gx.col("words").str.slice(0, 1),
        gx.col("words").str.head(1),
    ],
    ids=str,
)
def test_the_other_kind_is_refused(wrong):
    with pytest.raises(gx.PipelineError):
        gx.read(ROWS).select(result=wrong).collect()
