"""Flows that run together, and the files that hold them."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Iterator, Mapping
from typing import Any, Literal, Unpack

from graphynx.fitting import fitted
from graphynx.flow import Flow
from graphynx.options import PathLike, RunOptions, native_options
from graphynx.pipeline_files import load_recipe, save_recipe, yaml_of
from graphynx.recipe import Recipe, defaults_of
from graphynx.report import Report
from graphynx.verification import Verification


class Pipeline(Mapping[str, Flow]):
    """Flows by name, as a pipeline file has them. `params` are the defaults for each `${name}` in their steps."""

    def __init__(self, flows: Mapping[str, Flow] | Iterable[Flow], params: Mapping[str, Any] | None = None) -> None:
        if not isinstance(flows, Mapping):
            listed = [flows] if isinstance(flows, Flow) else list(flows)
            names = [flow._link.name for flow in listed]
            flows = {
                name if name and names.count(name) == 1 else f"{name or 'main'}_{place + 1}": flow
                for place, (name, flow) in enumerate(zip(names, listed, strict=True))
            }
        self._flows, self._params = dict(flows), defaults_of(params)

    def __getitem__(self, name: str) -> Flow:
        if name not in self._flows:
            raise KeyError(f"there is no flow {name!r}; the flows are {', '.join(self._flows)}")
        return (_of_recipe(self._recipe()) if self._params else self)._flows[name]

    def __iter__(self) -> Iterator[str]:
        return iter(self._flows)

    def __len__(self) -> int:
        return len(self._flows)

    def __repr__(self) -> str:
        return f"<Pipeline {', '.join(self._flows)}>"

    def _repr_html_(self) -> str:
        return self._recipe().drawing()

    def __reduce__(self) -> tuple[Any, ...]:
        # As one document, so that its flows still share their steps.
        return _of_recipe, (self._recipe(),)

    def _recipe(self) -> Recipe:
        return Recipe.of_links({name: flow._link for name, flow in self._flows.items()}, self._params)

    def run(self, **options: Unpack[RunOptions]) -> Report:
        """Outputs appear together, and only if the run succeeds. The GIL is released meanwhile, and Ctrl-C stops it."""
        return Report(self._recipe().run(options))

    def explain(self, format: Literal["text", "dot", "html"] = "text", **options: Unpack[RunOptions]) -> str:
        """Types, fusion, placement with its reasons, and transfers."""
        return self._recipe().with_params(options.get("params")).explain(format, options)

    def verify(self, first: str, second: str, tolerance: float = 1e-5, **options: Unpack[RunOptions]) -> Verification:
        """Runs on both devices and compares everything that the pipeline would write, as `graphynx verify` does. It
        writes nothing."""
        steps = self._recipe().with_params(options.get("params")).steps()
        return Verification(steps.verify(first, second, tolerance, native_options(options)))

    def fit(self, output: PathLike | None = None, **options: Unpack[RunOptions]) -> Pipeline:
        """The same flows with their fitted steps learned, the groups that they join back to their input frozen, and the
        columns and types of that input fixed.

        With `output` it also saves a folder that needs no training data, as `graphynx fit` does.
        """
        return _of_recipe(fitted(self._recipe(), output, options))

    def to_yaml(self, folder: PathLike = ".") -> str:
        """The text of a pipeline file in that folder. A table in memory becomes a param with no default."""
        return yaml_of(self._recipe(), folder)

    def save(self, path: PathLike) -> None:
        """Saves a pipeline file that the command line runs too. Relative paths are made relative to that file."""
        save_recipe(self._recipe(), path)


def _of_recipe(recipe: Recipe) -> Pipeline:
    return Pipeline({name: Flow(link) for name, link in recipe.links().items()})


def load(
    path: PathLike, params: Mapping[str, Any] | None = None, functions: Mapping[str, Callable[..., Any]] | None = None
) -> Pipeline:
    """Opens a pipeline file or a fitted folder.

    `params` replace its defaults, as `--set` does, and may be tables. `functions` are for its `call` steps, which give
    them what `Flow.map_batches` does.
    """
    return _of_recipe(load_recipe(path, params, functions))


def run(*flows: Flow, **options: Unpack[RunOptions]) -> Report:
    """Runs the writes of several flows in one job. What they share is computed once."""
    return Pipeline(flows).run(**options)
