"""A lazy table."""

from __future__ import annotations

from collections.abc import Callable
from typing import Any, Concatenate, Literal, ParamSpec, TypeVar, Unpack

from graphynx.batches import Batches
from graphynx.document import Document, entries, kind_of, params_in, with_options
from graphynx.errors import PipelineError
from graphynx.fitting import fitted
from graphynx.links import Link, document_of, links_of
from graphynx.notes import Warner
from graphynx.options import PathLike, RunOptions
from graphynx.pipeline_files import save_recipe
from graphynx.recipe import Recipe, source_of
from graphynx.report import Report
from graphynx.rows import Held
from graphynx.scorer import Scorer
from graphynx.steps import GroupBy, Steps, one_hot, pad
from graphynx.table import Table

__all__ = ["Flow", "GroupBy", "one_hot", "pad"]

Arguments = ParamSpec("Arguments")
Result = TypeVar("Result")

_RESULT = "(result)"


def _fitted_path(step: Document) -> Any:
    """The path of a read whose columns a fit has fixed, or None."""
    read = step.get("read")
    return read.get("path") if isinstance(read, dict) and "fixed" in read else None


class Flow(Steps):
    """Rows that are yet to be computed. A step gives a new flow and leaves this one as it is. Nothing is read or
    checked until it is run, or asked for its `schema`."""

    @property
    def _name(self) -> str:
        return self._link.name or "main"

    def _recipe(self) -> Recipe:
        return Recipe.of_links({self._name: self._link})

    def _kept(self, params: Any = None) -> Recipe:
        """The flow's recipe, with an `output` step at its end."""
        name = "result" if self._link.name else "main"
        return Recipe.of_links({name: self.output(_RESULT)._link}).with_params(params)

    def pipe(
        self,
        function: Callable[Concatenate[Flow, Arguments], Result],
        *args: Arguments.args,
        **kwargs: Arguments.kwargs,
    ) -> Result:
        """`function(flow, ...)`, to keep a chain going."""
        return function(self, *args, **kwargs)

    def with_input(self, source: Any) -> Flow:
        """The same steps over other rows: a path, a list of paths, or a table. The read keeps its options."""
        flows, params, functions, reserved_files = document_of({self._name: self._link})
        steps = flows[self._name]
        while steps[0].get("from") in flows:
            steps = flows[steps[0]["from"]]
        if "from" in steps[0]:
            raise PipelineError("this flow starts in another file, so its input cannot be replaced", "load that file")
        path, tables = source_of(source)
        if "input" in steps[0]:
            types = dict(entries(steps[0]["input"]["schema"]))
            rejects = {key: value for key, value in steps[0]["input"].items() if key == "rejects"}
            steps[0] = {"read": {"fixed": types, **rejects}}
        # To a fit, a second read of the same path is the same input.
        fitted_path = _fitted_path(steps[0])
        for reading in flows.values():
            if reading is steps or (fitted_path is not None and _fitted_path(reading[0]) == fitted_path):
                reading[0] = with_options(reading[0], "path", {"path": path})
        # The new flow need not keep the old rows alive.
        used = params_in(flows)
        kept = {name: value for name, value in params.items() if name in used or not isinstance(value, Held)}
        return _restored(self._name, flows, kept | tables, functions, reserved_files)

    @property
    def schema(self) -> dict[str, str]:
        """The type of each column. This samples the inputs and checks every step."""
        fields = self._recipe().steps().schema(self._name)
        return {field.name: field.type for field in fields}

    @property
    def columns(self) -> list[str]:
        """The names of the columns."""
        return list(self.schema)

    def collect(self, **options: Unpack[RunOptions]) -> Table:
        """Runs the flow, with any writes that it has, and returns its rows. The table's `report` has the counts."""
        facts = self._kept().run(options)
        return Table(facts["tables"].pop(_RESULT), Report(facts))

    def run(self, **options: Unpack[RunOptions]) -> Report:
        """Runs the flow's writes. `graphynx.run` takes several flows, and reads what they share once."""
        return Report(self._recipe().run(options))

    def sink_csv(self, path: PathLike, **options: Any) -> Report:
        """Runs the flow now, and writes its rows as CSV. It takes the options of `write` and of a run."""
        return self._sink(path, "csv", options)

    def sink_parquet(self, path: PathLike, **options: Any) -> Report:
        """Runs the flow now, and writes its rows as Parquet. It takes the options of `write` and of a run."""
        return self._sink(path, "parquet", options)

    def _sink(self, path: PathLike, format: str, options: dict[str, Any]) -> Report:
        for_the_run = {key: options.pop(key) for key in RunOptions.__annotations__ if key in options}
        return self.write(path, format=format, **options).run(**for_the_run)

    def batches(
        self,
        rows: int | None = None,
        *,
        shuffle: int = 0,
        seed: int = 0,
        shard: tuple[int, int] = (0, 1),
        drop_last: bool = False,
        **options: Unpack[RunOptions],
    ) -> Batches:
        """The flow's rows as tables of `rows` rows each, computed a little ahead of their use.

        `shuffle` is the number of rows that are mixed at a time. `shard=(rank, ranks)` gives every `ranks`-th row, and
        with `drop_last` every rank gets the same number of full batches. On a GPU `device`, numbers stay on the GPU.
        """
        return Batches(self._kept(options.get("params")), rows or 0, shuffle, seed, shard, drop_last, options)

    def __arrow_c_stream__(self, requested_schema: object = None) -> object:
        return self.batches().__arrow_c_stream__()

    def scorer(self, *, resident: bool = False, within_request: bool = False, **options: Unpack[RunOptions]) -> Scorer:
        """Loads the flow's side tables and models once, for requests that take the place of its first read.
        With `resident` and a GPU as the `device`, the numbers of a result stay on the GPU.

        A flow in which a row's result depends on other rows, as through a window, is refused. With `within_request`
        such steps are allowed, and see each request alone.
        """
        recipe = self._recipe().with_params(options.get("params"))
        scorer = Scorer(recipe, self._name, resident, within_request, options)
        Warner().warn(scorer._native.notes)
        return scorer

    def fit(self, output: PathLike | None = None, **options: Unpack[RunOptions]) -> Flow:
        """The same flow with its fitted steps learned. See `Pipeline.fit`."""
        return Flow(fitted(self._recipe(), output, options).links()[self._name])

    def unfrozen(self) -> Flow:
        """Keeps a fit from freezing the groups of the last step, so that each run works them out from its own rows."""
        last = self._link
        if last.step is None:
            raise PipelineError("`unfrozen` must follow a step")
        return Flow(Link(last.parent, last.step | {"frozen": "false"}, None, last.params, last.functions))

    def save(self, path: PathLike) -> None:
        """Saves the flow as a pipeline file."""
        save_recipe(self._recipe(), path)

    def explain(self, format: Literal["text", "dot", "html"] = "text", **options: Unpack[RunOptions]) -> str:
        """Types, fusion, placement with its reasons, and transfers."""
        return self._kept(options.get("params")).explain(format, options)

    def __repr__(self) -> str:
        kinds = [kind_of(link.step) for link in self._link.chain() if link.step is not None]
        return f"<Flow {' > '.join(kind for kind in reversed(kinds) if kind != 'from')}>"

    def _repr_html_(self) -> str:
        return self._kept().drawing()

    def __reduce__(self) -> tuple[Any, ...]:
        # Flat, since pickle would recurse along a long chain.
        return _restored, (self._name, *document_of({self._name: self._link}))

    def __deepcopy__(self, memo: object) -> Flow:
        return self


def _restored(name: str, *contents: Any) -> Flow:
    """The named flow, from the `Contents` of a document."""
    return Flow(links_of(*contents)[name])
