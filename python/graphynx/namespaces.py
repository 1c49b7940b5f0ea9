"""`Expr.str`, `Expr.dt` and `Expr.list`."""

import re
from typing import Any

from graphynx.errors import PipelineError
from graphynx.expr import Constant, Expr, Method, as_column, call, combined

# Unicode's White_Space. Unless it is given these, SQL's `trim` keeps tabs and line ends.
_WHITESPACE = " \t\n\v\f\r\x85\xa0\u1680\u2028\u2029\u202f\u205f\u3000" + "".join(map(chr, range(0x2000, 0x200B)))


def _for_re2(found: re.Match[str]) -> str:
    if (group := found[1] or found[2]) is None:
        return "$" if found[0] == "$$" else "\\\\"
    if not re.fullmatch("[0-9]", group):
        raise PipelineError(
            f"`{found[0]}` in a replacement is not one of the groups 0 to 9",
            "write `${1}` for a group that a letter or a digit follows, and `$$` for a dollar sign",
        )
    return "\\" + group


def _from_one(position: Any) -> Any:
    """SQL counts from 1, and like Polars from -1 at the end."""
    if isinstance(position, str | Expr):
        return combined("(case when {0} >= 0 then {0} + 1 else {0} end)", as_column(position))
    return position + (position >= 0)


class _Namespace:
    def __init__(self, expr: Expr) -> None:
        self._expr = expr


class TextFunctions(_Namespace):
    """Positions count from 0, as in Polars."""

    to_uppercase, to_lowercase, len_chars = map(Method, ("upper", "lower", "char_length"))

    def _strip(self, function: str, characters: Any) -> Expr:
        return call(function, self._expr, _WHITESPACE if characters is None else characters)

    def strip_chars(self, characters: Any = None) -> Expr:
        """Without any of these characters at either end, or else without whitespace."""
        return self._strip("trim", characters)

    def strip_chars_start(self, characters: Any = None) -> Expr:
        """`strip_chars`, at the start only."""
        return self._strip("ltrim", characters)

    def strip_chars_end(self, characters: Any = None) -> Expr:
        """`strip_chars`, at the end only."""
        return self._strip("rtrim", characters)

    def starts_with(self, prefix: Any) -> Expr:
        """Plain text, and no regular expression."""
        return call("starts_with", self._expr, prefix)

    def ends_with(self, suffix: Any) -> Expr:
        """Plain text, and no regular expression."""
        return call("ends_with", self._expr, suffix)

    def split(self, by: Any) -> Expr:
        """A list of the parts between that text."""
        return call("string_split", self._expr, by)

    def head(self, n: Any) -> Expr:
        """A negative `n` leaves out so many characters at the end. A string is a column."""
        return call("left", self._expr, as_column(n))

    def tail(self, n: Any) -> Expr:
        """A negative `n` leaves out so many characters at the start. A string is a column."""
        return call("right", self._expr, as_column(n))

    def extract_all(self, pattern: str) -> Expr:
        """A list of the matches of a regular expression."""
        return call("regexp_extract_all", self._expr, pattern)

    def contains(self, pattern: Any, *, literal: bool = False) -> Expr:
        """A regular expression, unless `literal`."""
        return call("contains" if literal else "regexp_matches", self._expr, pattern)

    def extract(self, pattern: str, group_index: int = 1) -> Expr:
        """Null where nothing matches."""
        template = "(case when regexp_matches({0}, {1}) then regexp_extract({0}, {1}, {2}) end)"
        return combined(template, self._expr, pattern, group_index)

    def replace_all(self, pattern: Any, value: Any, *, literal: bool = False) -> Expr:
        """A regular expression, unless `literal`. `$1` in the value is its first group."""
        if literal:
            return call("replace", self._expr, pattern, value)
        value = value.value if isinstance(value, Constant) else value
        if isinstance(value, str):
            value = re.sub(r"\\|\$\$|\$(\w+)|\$\{(\w+)\}", _for_re2, value, flags=re.ASCII)
        return call("regexp_replace", self._expr, pattern, value, "g")

    def slice(self, offset: Any, length: Any = None) -> Expr:
        """A negative offset counts from the end. A string is a column."""
        if isinstance(length, int) and length < 0:
            raise PipelineError(f"a slice cannot have the length {length}", "`head` takes a negative count")
        return call("substring", self._expr, _from_one(offset), *([] if length is None else [as_column(length)]))

    def to_datetime(self, format: str | None = None, *, strict: bool = True) -> Expr:
        """ISO 8601, unless a `strptime` format is given."""
        if format is None:
            return self._expr.cast("timestamp", strict=strict)
        return call("strptime" if strict else "try_strptime", self._expr, format)

    def to_date(self, format: str | None = None, *, strict: bool = True) -> Expr:
        """ISO 8601, unless a `strptime` format is given."""
        return self.to_datetime(format, strict=strict).cast("date")


class DateFunctions(_Namespace):
    """In the timestamp's own zone."""

    year, quarter, month, day, hour, minute, second = map(
        Method, ("year", "quarter", "month", "day", "hour", "minute", "second")
    )
    weekday, week, iso_year, ordinal_day = map(Method, ("isodow", "week", "isoyear", "dayofyear"))
    month_end = Method("last_day")

    def strftime(self, format: str) -> Expr:
        """With the fields of the function reference."""
        return call("strftime", self._expr, format)

    def date(self) -> Expr:
        """The day of a timestamp."""
        return self._expr.cast("date")

    def time(self) -> Expr:
        """The time of day of a timestamp."""
        return self._expr.cast("time")

    def truncate(self, every: str) -> Expr:
        """To the start of a "month", an "hour" and so on, which Polars' "1mo" and "1h" name too."""
        units = {"1y": "year", "1q": "quarter", "1mo": "month", "1w": "week", "1d": "day", "1h": "hour"}
        units |= {"1m": "minute", "1s": "second", "1ms": "millisecond", "1us": "microsecond"}
        return call("date_trunc", units.get(every, every), self._expr)


class ListFunctions(_Namespace):
    """Positions count from 0, as in Polars."""

    len = Method("list_length")

    def contains(self, item: Any) -> Expr:
        """Null if the item is."""
        return call("list_contains", self._expr, item)

    def get(self, index: Any) -> Expr:
        """Null past the end. A negative index counts from there. A string is a column."""
        return combined("({}[{}])", self._expr, _from_one(index))
