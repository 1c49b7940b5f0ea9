"""The methods of a flow that add a step. Each is the step of that name in a pipeline file."""

from __future__ import annotations

import os
import re
import sys
from collections.abc import Callable, Iterable, Mapping, Sequence
from typing import TYPE_CHECKING, Any, Generic, Literal, Self, TypeVar

from graphynx.calls import Call
from graphynx.document import LOCATION, Document, literal_text, map_leaves
from graphynx.errors import PipelineError
from graphynx.expr import Expr, as_column, flat, lit, quoted, sql, type_name
from graphynx.links import Link
from graphynx.options import PathLike
from graphynx.recipe import plain
from graphynx.sqltext import names_in

if TYPE_CHECKING:
    from datetime import timedelta

IntoExpr = str | Expr
Columns = IntoExpr | Iterable[IntoExpr]
ColumnPolicy = Literal["same", "all", "common"]

_PACKAGE = os.path.dirname(__file__) + os.sep
_LONGEST_CHAIN = 100
_ALIAS = re.compile(r'(.*)\s+as\s+(?:(\w+)|"((?:[^"]|"")+)")\s*', re.DOTALL | re.IGNORECASE)


def step_of(kind: str, argument: Any) -> Document:
    """It is located at the caller's own line."""
    frame = sys._getframe()
    while frame.f_back is not None and frame.f_code.co_filename.startswith(_PACKAGE):
        frame = frame.f_back
    return {LOCATION: f"{os.path.basename(frame.f_code.co_filename)}:{frame.f_lineno}", kind: argument}


def given(**options: Any) -> Document:
    """Without those that are None."""
    return {key: plain(value) for key, value in options.items() if value is not None}


def types_of(columns: Mapping[str, Any] | None) -> dict[str, str] | None:
    return None if columns is None else {name: type_name(dtype) for name, dtype in columns.items()}


def _item(value: Any) -> str:
    if not isinstance(value, Expr):
        return value if isinstance(value, str) else _item(lit(value))
    if value.selector is not None or value.name is None:
        return value.selector or value.text
    if "columns(" in value.text and "{}" in value.name:
        raise PipelineError("an expression over several columns cannot be listed here", "give it to `with_columns`")
    return f"{value} as {quoted(value.name)}"


def _items(*values: Any) -> list[str]:
    return [_item(value) for value in flat(values) if value is not None]


def _names(columns: Any) -> list[str] | None:
    """Where a step takes names, and no expressions."""
    listed = flat([] if columns is None else [columns])
    for each in listed:
        if isinstance(each, Expr) and each.selector != quoted(str(each.name)):
            raise PipelineError(f"a column is needed here, and not {each}", "give it a name with `with_columns` first")
    return [literal_text(str(each.name)) if isinstance(each, Expr) else each for each in listed] or None


def _named(values: Iterable[Any], by_name: Mapping[str, Any]) -> Document:
    pairs: list[tuple[str, Any]] = []
    for value in flat(values):
        if isinstance(value, Mapping):
            pairs += value.items()
        elif not isinstance(value, str):
            pairs.append((lit(value).name or str(value), value))
        elif found := _ALIAS.fullmatch(value):
            pairs.append((found[2] or found[3].replace('""', '"'), found[1]))
        else:
            pairs.append((value, value))
    named: Document = {}
    for name, value in [*pairs, *by_name.items()]:
        if name in named:
            raise PipelineError(f'two expressions are named "{name}"', "give one another name with `alias`")
        named[name] = value if isinstance(value, str) else lit(value)
    return dict(plain(named))


def _may_see_another(values: Mapping[str, str]) -> bool:
    """Whether any might use a column that one before it makes."""
    if len(values) > 1 and any("{}" in name for name in values):
        return True
    made: set[str] = set()
    for name, text in values.items():
        if made and ("columns(" in text or not made.isdisjoint(names_in(text))):
            return True
        made.add(literal_text(name).lower())
    return False


def _all_of(conditions: list[str]) -> str:
    """Many are nested in groups, since a chain of thousands would be too deep to parse."""
    if len(conditions) > _LONGEST_CHAIN:
        starts = range(0, len(conditions), _LONGEST_CHAIN)
        return _all_of([_all_of(conditions[start : start + _LONGEST_CHAIN]) for start in starts])
    if len(conditions) == 1:
        return conditions[0]
    return " and ".join(str(sql(each)) for each in conditions)


def _literals(values: Iterable[Any]) -> Any:
    return map_leaves(plain(list(values)), literal_text)


def one_hot(value: IntoExpr, of: Iterable[Any]) -> Document:
    """For `tensor`: an element for each category, which is 1 where the value equals it."""
    return {"one_hot": str(value), "of": _literals(of)}


def pad(values: IntoExpr, to: int, fill: Any = 0) -> Document:
    """For `tensor`: a list, cut or filled to that length."""
    return {"pad": str(values), "to": plain(to), "with": plain(fill)}


class Steps:
    """A string is SQL, and may hold a `${param}`. In a list of columns it may also be the exact name of one."""

    def __init__(self, link: Link) -> None:
        self._link = link

    def _then(self, kind: str, argument: Any, functions: Mapping[str, Call] | None = None) -> Self:
        return type(self)(Link(self._link, step_of(kind, argument), functions=functions))

    def named(self, name: str) -> Self:
        """Messages and reports call its steps `name.1`, `name.2` and so on."""
        return type(self)(Link(self._link, None, name))

    def on(self, device: str) -> Self:
        """Pins the last step to a device."""
        last = self._link
        if last.step is None:
            raise PipelineError("`on` must follow a step")
        return type(self)(Link(last.parent, last.step | {"device": device}, None, last.params, last.functions))

    def select(self, *columns: Columns, **named: Any) -> Self:
        """Keeps just these."""
        renamed = [f"{text} as {quoted(name)}" for name, text in _named((), named).items()]
        return self._then("select", [*_items(*columns), *renamed])

    def derive(self, *columns: Columns | Mapping[str, Any], **named: Any) -> Self:
        """Adds or replaces columns in order, so that each sees those before it."""
        return self._then("derive", _named(columns, named))

    def with_columns(self, *columns: Columns | Mapping[str, Any], **named: Any) -> Self:
        """Adds or replaces columns at once, so that each sees only those that the flow has now."""
        values = _named(columns, named)
        names = list(values)
        if not _may_see_another(values):
            return self._then("derive", values)
        if any("{}" in name for name in names):
            raise PipelineError("an expression over several columns needs a `with_columns` of its own")
        aside = {name: f"(new) {name}" for name in names}
        both = {aside[name]: text for name, text in values.items()} | {name: quoted(aside[name]) for name in names}
        return self._then("derive", both)._then("drop", [quoted(name) for name in aside.values()])

    def cast(self, types: Mapping[str, Any]) -> Self:
        """A value that does not fit makes a bad row."""
        return self._then("derive", {name: f"cast({quoted(name)} as {type_name(to)})" for name, to in types.items()})

    def filter(self, *conditions: Columns, **equal: Any) -> Self:
        """Keeps the rows for which all are true, and whose columns equal the values that are given by name."""
        every = [*map(str, flat(conditions)), *(str(Expr(quoted(name)) == value) for name, value in equal.items())]
        if not every:
            raise PipelineError("`filter` needs a condition")
        return self._then("filter", _all_of(every))

    def drop_nulls(self, subset: Columns) -> Self:
        """Drops the rows that have a null in any of these columns."""
        return self.filter(as_column(column).is_not_null() for column in flat([subset]))

    def drop(self, *columns: Columns) -> Self:
        """Keeps all but these."""
        return self._then("drop", _items(*columns))

    def rename(self, names: Mapping[str, str]) -> Self:
        """From each old name to its new one."""
        return self._then("rename", map_leaves(plain(names), literal_text))

    def expect(
        self,
        rows: Mapping[str, IntoExpr] | None = None,
        *,
        table: Mapping[str, IntoExpr] | None = None,
        unique: Columns | None = None,
        max_rejected: float | None = None,
    ) -> Self:
        """A row that breaks one of the `rows` is a bad row. The other rules fail the run."""
        return self._then(
            "expect", given(rows=rows, table=table, unique=_items(unique) or None, max_rejected=max_rejected)
        )

    def limit(self, n: int = 5, offset: int = 0) -> Self:
        """The first rows, after `offset` others. After a sort, only so many are ever held."""
        return self._then("limit", given(rows=n, offset=offset or None))

    head = limit

    def sample(self, n: int | None = None, *, fraction: float | None = None, seed: int = 0) -> Self:
        """Rows stay in order. A seed picks the same ones on every device."""
        return self._then("sample", given(rows=n, fraction=fraction, seed=seed))

    def unique(
        self, subset: Columns | None = None, *, keep: Literal["first", "last"] = "first", maintain_order: bool = True
    ) -> Self:
        """One row for each key, or for each different row. They always stay in order."""
        return self._then("distinct", given(by=_items(subset) or None, keep=keep))

    distinct = unique

    def explode(self, column: str, *, empty: Literal["keep", "drop"] = "keep") -> Self:
        """A row for each element of a list."""
        return self._then("explode", given(column=column, empty=empty))

    def concat(self, *others: Steps, columns: ColumnPolicy = "same") -> Self:
        """Their rows after these. Columns are matched by name."""
        return self._then("concat", {"with": [_link_of(other) for other in flat(others)], "columns": columns})

    def join(
        self,
        other: Steps,
        on: Columns | None = None,
        how: Literal["inner", "left", "right", "full", "semi", "anti"] = "inner",
        *,
        left_on: Columns | None = None,
        right_on: Columns | None = None,
        suffix: str | None = None,
        validate: Literal["m:m", "m:1", "many_to_many", "many_to_one"] | None = None,
    ) -> Self:
        """Put the larger table on the left. A name that both sides have is an error unless there is a `suffix`."""
        rule = {"m:m": "many_to_many", "m:1": "many_to_one"}.get(str(validate), validate)
        keys = _names(left_on if on is None else on)
        options = given(key=keys, right_key=_names(right_on), how=how, suffix=suffix, validate=rule)
        return self._then("join", {"with": _link_of(other), **options})

    def join_asof(
        self,
        other: Steps,
        *,
        on: str | None = None,
        left_on: str | None = None,
        right_on: str | None = None,
        by: Columns | None = None,
        by_left: Columns | None = None,
        by_right: Columns | None = None,
        strategy: Literal["backward", "forward"] = "backward",
        tolerance: float | str | timedelta | None = None,
        allow_exact_matches: bool = True,
        suffix: str | None = None,
    ) -> Self:
        """Each row with the nearest one of its key. Neither side need be sorted. A tolerance may be "2 hours"."""
        keys = given(key=_names(by_left if by is None else by), right_key=_names(by_right))
        order = given(on=on or left_on, right_on=right_on, direction=strategy, tolerance=tolerance)
        rest = given(strict=None if allow_exact_matches else True, suffix=suffix)
        return self._then("join", {"with": _link_of(other), "how": "asof", **keys, **order, **rest})

    def group_by(self, *by: Columns, maintain_order: bool = True, **named: Any) -> GroupBy[Self]:
        """Groups always come in order of first appearance."""
        return GroupBy(self, [*_items(*by), *(f"{text} as {quoted(name)}" for name, text in _named((), named).items())])

    def aggregate(self, *values: Columns | Mapping[str, Any], by: Columns | None = None, **named: Any) -> Self:
        """A row for each key, or one for the whole flow."""
        return self._then("aggregate", given(by=_items(by) or None, values=_named(values, named) or None))

    def window(
        self,
        values: Mapping[str, IntoExpr],
        *,
        by: Columns | None = None,
        order: Columns | None = None,
        rows: int | None = None,
        span: float | str | timedelta | None = None,
        current: bool | None = None,
    ) -> Self:
        """As `derive`, with aggregates and functions such as `lag` over each row's neighbours."""
        keys = given(by=_items(by) or None, order=_items(order) or None)
        return self._then("window", keys | given(rows=rows, span=span, current=current, values=values))

    def sort(self, *by: Columns, descending: bool | Sequence[bool] = False, nulls_last: bool = True) -> Self:
        """Equal rows keep their order. A string may end in `desc` itself."""
        keys = flat(by)
        flags = [descending] * len(keys) if isinstance(descending, bool) else descending
        nulls = "" if nulls_last else " nulls first"
        return self._then("sort", [f"{key}{' desc' * flag}{nulls}" for key, flag in zip(keys, flags, strict=True)])

    def impute(
        self, *columns: Columns, strategy: Literal["mean", "median", "most_frequent"] = "mean", name: str | None = None
    ) -> Self:
        """Fills null and NaN with a value that `fit` learns. `name` is a template such as "z_{}"."""
        return self._then("impute", given(columns=_items(*columns), name=name) | {"with": strategy})

    def standardize(self, *columns: Columns, name: str | None = None) -> Self:
        """`(x - mean) / deviation`, which `fit` learns."""
        return self._then("standardize", given(columns=_items(*columns), name=name))

    def min_max(self, *columns: Columns, name: str | None = None) -> Self:
        """`(x - min) / (max - min)`, which `fit` learns."""
        return self._then("min_max", given(columns=_items(*columns), name=name))

    def buckets(self, *columns: Columns, count: int = 5, name: str | None = None) -> Self:
        """The number of the quantile's bucket, whose edges `fit` learns."""
        return self._then("buckets", given(columns=_items(*columns), count=count, name=name))

    def codes(
        self,
        *columns: Columns,
        min_count: int | None = None,
        max_size: int | None = None,
        unseen: Literal["reject", "ignore", "other"] | None = None,
        name: str | None = None,
    ) -> Self:
        """The place in a vocabulary that `fit` learns."""
        limits = given(min_count=min_count, max_size=max_size, unseen=unseen, name=name)
        return self._then("codes", {"columns": _items(*columns), **limits})

    def one_hot(
        self,
        *columns: Columns,
        min_count: int | None = None,
        max_size: int | None = None,
        unseen: Literal["reject", "ignore", "other"] | None = None,
        name: str | None = None,
    ) -> Self:
        """A tensor with an element for each word of a vocabulary that `fit` learns."""
        limits = given(min_count=min_count, max_size=max_size, unseen=unseen, name=name)
        return self._then("one_hot", {"columns": _items(*columns), **limits})

    def tensor(self, name: str, *values: Any, dtype: Any = "f32", nulls: Literal["reject", "nan"] = "reject") -> Self:
        """Packs expressions, selectors, `one_hot` and `pad` into one `[rows, n]` column."""
        parts = [(value.selector or value.text) if isinstance(value, Expr) else value for value in flat(values)]
        return self._then("tensor", given(name=literal_text(name), dtype=type_name(dtype), nulls=nulls, values=parts))

    def model(
        self,
        path: PathLike,
        *,
        inputs: Mapping[str, str] | None = None,
        outputs: Mapping[str, str] | None = None,
        features: Columns | None = None,
        **options: Any,
    ) -> Self:
        """Scores each row. Both maps go from the model's names to columns. The options are `runtime`, `precision`,
        `categorical`, `categories`, `shapes`, `provider`, `provider_options` and `batch`."""
        listed = features if isinstance(features, str) else _items(features) or None
        return self._then("model", given(path=path, inputs=inputs, outputs=outputs, features=listed, **options))

    def kernel(
        self,
        path: PathLike | Sequence[PathLike],
        *,
        inputs: Mapping[str, Any],
        outputs: Mapping[str, Any],
        **options: Any,
    ) -> Self:
        """Runs your own CUDA, HIP, OpenCL, WGSL or SPIR-V. Both maps go from columns to types."""
        return self._then("kernel", given(path=path, inputs=types_of(inputs), outputs=types_of(outputs), **options))

    def map_batches(
        self,
        function: Callable[..., Any],
        inputs: Columns,
        outputs: Mapping[str, Any],
        *,
        numpy: bool = True,
    ) -> Self:
        """Calls a function on batches of rows, from several threads, and adds what it returns as columns.

        It gets a NumPy array for each input, without the rows that have a null in any, whose outputs are null. With
        `numpy=False` it gets a `Column` for each, nulls and all. It returns a column for each of the `outputs`, which
        map names to types: alone, in a tuple or in a dict. What it raises ends the run.
        """
        if not (names := _names(inputs)):
            raise PipelineError("`map_batches` needs at least one input")
        call = Call(function, list(outputs), numpy)
        options = given(function=call.name, inputs=names, outputs=types_of(outputs), numpy=None if numpy else False)
        return self._then("call", options, {call.name: call})

    def write(self, path: PathLike, **options: Any) -> Self:
        """Adds a write in the format of the path's extension. Nothing is written until the flow is run. The options
        are `format`, `partition_by`, `existing`, `compression`, `delimiter`, `header` and `spreadsheet`."""
        return self._then("write", given(path=path, **options) if options else plain(path))

    def output(self, name: str) -> Self:
        """Keeps the rows of a run in its report's `tables`."""
        return self._then("output", literal_text(name))

    def step(self, kind: str, argument: Any = None) -> Self:
        """Any step that takes no other flow, by its name and its argument as a pipeline file has them."""
        return self._then(kind, plain(argument))


def _link_of(flow: Steps) -> Link:
    if not isinstance(flow, Steps):
        raise TypeError(f"a {type(flow).__name__} is not a flow: start one with `read` or `from_arrow`")
    return flow._link


F = TypeVar("F", bound=Steps)


class GroupBy(Generic[F]):
    """Keys that wait for their aggregates."""

    def __init__(self, flow: F, keys: list[str]) -> None:
        self._flow, self._keys = flow, keys

    def agg(self, *values: Columns | Mapping[str, Any], **named: Any) -> F:
        """Expressions over aggregates, the keys and earlier values."""
        return self._flow.aggregate(*values, named, by=self._keys)

    def len(self, name: str = "len") -> F:
        """The rows of each group."""
        return self.agg({name: "count(*)"})
