"""A flow as a scikit-learn transformer."""

from collections.abc import Callable, Mapping
from typing import Any, Self

import numpy as np
from numpy.typing import NDArray
from sklearn.base import BaseEstimator, TransformerMixin
from sklearn.utils.validation import check_is_fitted

from graphynx import sources
from graphynx.document import kind_of
from graphynx.errors import DataError, PipelineError
from graphynx.expr import col
from graphynx.flow import Flow
from graphynx.options import RunOptions
from graphynx.rows import is_table
from graphynx.table import Table


def _must_learn(flow: Flow) -> bool:
    return flow._recipe().steps(True).needs_fit()


def _has_fixed_columns(flow: Flow) -> bool:
    read = (list(flow._link.chain())[-1].step or {}).get("read")
    return isinstance(read, dict) and "fixed" in read


def _is_pandas(data: Any) -> bool:
    return type(data).__module__.startswith("pandas")


def _table_of(data: Any) -> Any:
    if _is_pandas(data):
        return data.reset_index(drop=True)
    is_matrix = isinstance(data, list | tuple) and not all(isinstance(row, Mapping) for row in data)
    return np.asarray(data) if is_matrix or not is_table(data) else data


class Transformer(TransformerMixin, BaseEstimator):  # type: ignore[misc]
    """`X` takes the place of the read that the flow starts with. A matrix has the columns `x0`, `x1` and so on.

    `flow` may also be a function from one flow to another. If it has been fitted already, as one from a fitted folder
    has, then `fit` learns nothing and may be left out. The flow must keep every row, in order, so that they stay beside
    their targets. `options` are those of a run.
    """

    def __init__(self, flow: Flow | Callable[[Flow], Flow], options: RunOptions | None = None) -> None:
        self.flow = flow
        self.options = options

    def _unfitted(self) -> Flow:
        flow = self.flow if isinstance(self.flow, Flow) else self.flow(sources.input())
        if any(link.step is not None and kind_of(link.step) == "sort" for link in flow._link.chain()):
            raise PipelineError("a transformer cannot sort, since rows would no longer be beside their targets")
        return flow

    def __sklearn_is_fitted__(self) -> bool:
        return hasattr(self, "flow_") or not _must_learn(self._unfitted())

    def fit(self, X: Any, y: object = None) -> Self:
        """Learns the fitted steps and freezes the groups. `flow_` is then the fitted flow, with no reference to `X`."""
        data = _table_of(X)
        flow = self._unfitted().with_input(data)
        if _must_learn(flow):
            flow = flow.fit(None, **(self.options or {}))
        if any("left" in (link.step or {}).get("frozen", ()) for link in flow._link.chain()):
            raise PipelineError(
                "a transformer cannot join rows to their groups, since rows would no longer be beside their targets",
                "put the rows on the left of the join",
            )
        self._schema = flow.schema
        self.flow_ = flow.with_input("${input}")
        self._names = names = sources.read(data).columns
        self.n_features_in_ = len(names)
        if hasattr(data, "columns"):
            self.feature_names_in_ = np.asarray(names, object)
        return self

    def _as_in_the_fit(self, data: Any) -> Any:
        """Puts the columns in the fit's order, or those of the result would change places. A table with names may lack
        the columns that the fitted flow does not use, such as the label."""
        rows = sources.read(data)
        if not hasattr(self, "_names") or rows.columns == self._names:
            return data
        given, known = set(rows.columns), set(self._names)
        if given < known and not isinstance(data, np.ndarray) and _has_fixed_columns(self.flow_):
            return data
        if given != known:
            raise DataError(f"X has the columns {rows.columns}, but the fit had {self._names}")
        return rows.select(map(col, self._names)).collect()

    def _table(self, X: Any) -> Table:
        check_is_fitted(self)
        flow = self.flow_ if hasattr(self, "flow_") else self._unfitted()
        table = flow.with_input(self._as_in_the_fit(_table_of(X))).collect(**(self.options or {}))
        given = len(next(iter(X.values()))) if isinstance(X, Mapping) else len(X)
        if len(table) != given:
            raise DataError(
                f"the flow made {len(table):,} rows of {given:,}, so they are no longer beside their targets",
                "drop and reject rows before the transformer, with their targets",
            )
        self._schema = table.schema
        return table

    def transform(self, X: Any) -> Any:
        """A matrix, with a column for each element of a tensor. If `X` is a pandas frame and not all the results are
        numbers, the result is a data frame."""
        table = self._table(X)
        matrix = table.to_numpy()
        if matrix.dtype != object or not _is_pandas(X):
            return matrix
        return type(X)(matrix, X.index, self.get_feature_names_out()).infer_objects()

    def get_feature_names_out(self, input_features: object = None) -> NDArray[Any]:
        """A tensor `x` has `x_1`, `x_2` and so on."""
        check_is_fitted(self, "_schema")
        names: list[str] = []
        for name, dtype in self._schema.items():
            width = dtype.partition("[")[2].rstrip("]")
            names += [f"{name}_{place + 1}" for place in range(int(width))] if width else [name]
        return np.asarray(names, object)

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.input_tags.allow_nan = tags.input_tags.string = True
        return tags
