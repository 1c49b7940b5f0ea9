"""Expressions that do not start from one column."""

from __future__ import annotations

from collections.abc import Callable
from typing import Any

from graphynx.expr import Expr, as_column, call, col, combined, flat, quoted


def all() -> Expr:
    """Every column."""
    return col("*")


def exclude(*names: Any) -> Expr:
    """Every column but these."""
    selector = f"* exclude ({', '.join(map(quoted, flat(names)))})"
    return Expr(f"columns({selector})", "{}", selector)


def len() -> Expr:
    """The number of rows in a group."""
    return Expr("count(*)", "len")


def coalesce(*values: Any) -> Expr:
    """The first that is not null. A string is a column."""
    return call("coalesce", *map(as_column, flat(values)))


class When:
    """A condition that waits for its value."""

    def __init__(self, before: str, name: str | None, condition: Any) -> None:
        self._text, self._name = f"{before} when {as_column(condition)}", name

    def then(self, value: Any) -> Then:
        """A string is a column: use `lit` for text."""
        return Then(f"{self._text} then {as_column(value)}", self._name or as_column(value).name)


class Then(Expr):
    """Null for the rows that meet no condition, unless `otherwise` follows."""

    def __init__(self, cases: str, name: str | None) -> None:
        super().__init__(f"({cases} end)", name)
        self._cases = cases

    def when(self, condition: Any) -> When:
        """For the rows that have met no condition so far."""
        return When(self._cases, self.name, condition)

    def otherwise(self, value: Any) -> Expr:
        """A string is a column: use `lit` for text."""
        return combined("({} else {} end)", Expr(self._cases, self.name), as_column(value))


def when(condition: Any) -> When:
    """Starts a choice: `when(a).then(x).otherwise(y)`."""
    return When("case", None, condition)


def _first_name(arguments: tuple[Any, ...]) -> str | None:
    return next((argument.name for argument in arguments if isinstance(argument, Expr)), None)


class _Catalog:
    """Any function of the reference, by its name: `fn.date_diff("day", col("a"), col("b"))`. A string is text."""

    def __getattr__(self, name: str) -> Callable[..., Expr]:
        if name.startswith("_") or not name.isidentifier():
            raise AttributeError(name)
        return lambda *arguments: Expr(call(name, *arguments).text, _first_name(arguments))


fn = _Catalog()
