"""The few things that the package must find in SQL text. The engine does the parsing."""

import itertools
import re
from collections.abc import Iterator

from graphynx.errors import PipelineError

AGGREGATES = frozenset({
    "any_value", "arg_max", "arg_min", "avg", "corr", "count", "covar_pop", "covar_samp", "first", "first_value",
    "last", "last_value", "max", "max_by", "mean", "median", "min", "min_by", "quantile", "quantile_avg",
    "quantile_cont", "quantile_disc", "stddev", "stddev_pop", "stddev_samp", "sum", "var_pop", "var_samp", "variance",
})  # fmt: skip
_WITH_NO_FRAME = frozenset({"bfill", "dense_rank", "ffill", "lag", "lead", "rank", "row_number"})
_STATEMENTS = frozenset({
    "copy", "create", "delete", "describe", "drop", "explain", "from", "insert", "pivot", "select", "show", "summarize",
    "update", "with",
})  # fmt: skip
_INFIX_WORDS = frozenset(
    {"and", "as", "asc", "at", "between", "desc", "ilike", "in", "is", "like", "not", "nulls", "or"}
)
_TOKEN = re.compile(r"""--.*|'(?:[^']|'')*'|"(?:[^"]|"")*"|(?:[\w.]|[^\x00-\x7f])+|\S""")


def _tokens(text: str) -> list[re.Match[str]]:
    return [token for token in _TOKEN.finditer(text) if not token[0].startswith("--")]


def refuse_query(text: str) -> None:
    """In DuckDB and Polars, `sql` runs a query. A column may have the name of a statement, as in `show is null`."""
    words = [token[0].lower() for token in _tokens(re.sub(r"(?s)^[\s(]*/\*.*?\*/", "", text))]
    first, second, *_ = [*itertools.dropwhile(lambda word: word == "(", words), "", ""]
    is_operand = bool(re.match(r"[\w'\"]", second)) and second not in _INFIX_WORDS
    if first in _STATEMENTS and (is_operand or (first == "select" and second in ("*", "(", "-", "not"))):
        raise PipelineError(
            f"`sql` takes one expression, such as `qty * price`, and not a whole query, which `{first}` starts",
            "start a flow with `read`, and give each part of the query to `filter`, `select`, `join` or `group_by`",
        )


def names_in(text: str) -> Iterator[str]:
    """Every word that may be the name of a column, in lower case."""
    for token in _tokens(text):
        word = token[0].lower()
        if word[0] != "'":
            yield word[1:-1].replace('""', '"') if word[0] == '"' else word


def with_window(text: str, keys: str, frame: str) -> str:
    """Adds an `over` after each aggregate and window function, since SQL has no `over` for a whole expression."""
    tokens = _tokens(text)
    words = [*(token[0].lower() for token in tokens), "", ""]
    pieces: list[str] = []
    function, depth, copied = "", 0, 0
    for at, token in enumerate(tokens):
        word, following = words[at : at + 2]
        if word == "over" and following == "(":
            raise PipelineError(f"windows do not nest, and {text} has one", "name that with `with_columns` first")
        if not function:
            function = word if following == "(" and (word in AGGREGATES or word in _WITH_NO_FRAME) else ""
            continue
        depth += (word == "(") - (word == ")")
        if word == ")" and depth == 0 and following != "filter":
            pieces += [text[copied : token.end()], f" over ({keys}{frame if function in AGGREGATES else ''})"]
            function, copied = "", token.end()
    if not pieces:
        raise PipelineError(f"`over` needs an aggregate or `shift`, and {text} has none", "leave out the `over`")
    return "".join([*pieces, text[copied:]])
