"""Flows that run together, and the files that hold them."""

from __future__ import annotations

import os
from collections.abc import Callable, Iterable, Iterator, Mapping
from typing import Any, Literal, Unpack

from graphynx import _native
from graphynx.calls import Call
from graphynx.document import (
    LOCATION,
    all_steps,
    entries,
    is_url,
    kind_of,
    literal_text,
    map_leaves,
    move_paths,
    with_options,
)
from graphynx.errors import PipelineError
from graphynx.flow import Flow
from graphynx.links import document_of, links_of
from graphynx.notes import Warner
from graphynx.options import PathLike, RunOptions, native_options
from graphynx.recipe import Recipe, plain
from graphynx.report import Report
from graphynx.rows import Held, is_table
from graphynx.verification import Verification

Learner = Callable[[Recipe], _native.FitReport]


def _defaults(params: Mapping[str, Any] | None) -> dict[str, Any]:
    def default(name: str, value: Any) -> Any:
        if is_table(value):
            return value if isinstance(value, Held) else Held(f"<{name}>", value)
        return literal_text(value) if isinstance(value, str) else plain(value)

    return {name: default(name, value) for name, value in (params or {}).items()}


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
        self._flows, self._params = dict(flows), _defaults(params)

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
        flows, params, functions, reserved_files = document_of({name: flow._link for name, flow in self._flows.items()})
        return Recipe(flows, params | self._params, functions, reserved_files)

    def run(self, **options: Unpack[RunOptions]) -> Report:
        """Outputs appear together, and only if the run succeeds. The GIL is released meanwhile, and Ctrl-C stops it."""
        recipe = self._recipe().with_params(options.get("params"))
        return Report(recipe.steps().run(native_options(options, recipe.reserved_files)))

    def explain(self, format: Literal["text", "dot", "html"] = "text", **options: Unpack[RunOptions]) -> str:
        """Types, fusion, placement with its reasons, and transfers."""
        return self._recipe().with_params(options.get("params")).explain(format, options)

    def verify(self, first: str, second: str, tolerance: float = 1e-5, **options: Unpack[RunOptions]) -> Verification:
        """Runs on both devices and compares all that it would write, as `graphynx verify` does. It writes nothing."""
        steps = self._recipe().with_params(options.get("params")).steps()
        return Verification(steps.verify(first, second, tolerance, native_options(options)))

    def fit(self, output: PathLike | None = None, **options: Unpack[RunOptions]) -> Pipeline:
        """The same flows with their fitted steps learned, the groups that they join back to their input frozen, and the
        columns and types of that input fixed.

        With `output` it also saves a folder that needs no training data, as `graphynx fit` does.
        """

        def learn(recipe: Recipe) -> _native.FitReport:
            return recipe.steps(True).fit(native_options(options, recipe.reserved_files))

        return self._fit(output, options, learn)

    def _fit(self, output: PathLike | None, options: RunOptions, learn: Learner) -> Pipeline:
        recipe = self._recipe()
        training = recipe.with_params(options.get("params"))
        reports: list[_native.FitReport] = []

        def learn_once() -> _native.FitReport:
            reports.append(learn(training))
            return reports[0]

        notes: list[str] = []
        if output is None:
            learn_once()
        else:
            saved = training.for_a_file()
            notes = saved.steps().save_fitted(
                os.path.expanduser(output), learn_once, native_options(options).get("sync", True)
            )
            if len(tables := [name for name, value in saved.defaults.items() if isinstance(value, Held)]) > 1:
                notes.append(f"tables in memory are not saved, so a run of the folder needs {', '.join(tables)}")
        Warner().warn([*reports[0].notes, *notes])
        for step_name, learned in reports[0].options().items():
            flow, _, number = step_name.rpartition(".")
            if flow not in recipe.flows and output is not None:
                return load(output)
            if flow not in recipe.flows and learned.keys() & {"learned", "frozen"}:
                raise PipelineError(f"the step {step_name} is in another file", "give the fit an `output` folder")
            if flow in recipe.flows:
                _add_learned(recipe.flows[flow], int(number) - 1, learned)
        return _of_recipe(recipe)

    def to_yaml(self, folder: PathLike = ".") -> str:
        """The text of a pipeline file in that folder. A table in memory becomes a param with no default."""
        document = map_leaves(self._recipe().for_a_file().document(), lambda leaf: leaf)
        start = literal_text(os.path.realpath(os.path.expanduser(folder)))

        def from_folder(path: str) -> str:
            moved = os.path.relpath(os.path.join(literal_text(os.getcwd()), path), start) + os.sep * path.endswith(
                os.sep
            )
            # A folder that is named `~` must not turn into the home.
            return os.path.join(os.curdir, moved) if moved.startswith("~") else moved

        move_paths(document, from_folder, set())
        return _native.pipeline_text({key: value for key, value in document.items() if value})

    def save(self, path: PathLike) -> None:
        """As a pipeline file that the command line runs too. Relative paths are made relative to it."""
        path = os.path.expanduser(path)
        if is_url(path):
            raise PipelineError(f"{path} is a URL, and not a file", "save to a local path, and copy the file there")
        _native.write_output(path, self.to_yaml(os.path.dirname(path) or ".").encode())


def _add_learned(steps: list[dict[str, Any]], place: int, learned: dict[str, Any]) -> None:
    kind = kind_of(steps[place])
    if "frozen" in learned:
        steps[place] = steps[place] | map_leaves(learned, literal_text)
    elif kind != "input":
        steps[place] = with_options(
            steps[place], "path" if kind == "read" else "columns", map_leaves(learned, literal_text)
        )
    if "learned" in learned:
        steps[place][kind].pop("columns", None)


def _of_recipe(recipe: Recipe) -> Pipeline:
    links = links_of(recipe.flows, recipe.defaults, recipe.functions, recipe.reserved_files)
    return Pipeline({name: Flow(link) for name, link in links.items()})


def load(
    path: PathLike, params: Mapping[str, Any] | None = None, functions: Mapping[str, Callable[..., Any]] | None = None
) -> Pipeline:
    """Opens a pipeline file or a fitted folder.

    `params` replace its defaults, as `--set` does, and may be tables. `functions` are for its `call` steps, which give
    them what `Flow.map_batches` does.
    """
    path = os.path.expanduser(path)
    document = _native.read_pipeline(path, list(functions or {}))
    folder = literal_text(path if os.path.isdir(path) else os.path.dirname(path))
    move_paths(document, lambda inner: os.path.join(folder, inner), set(params or {}))
    calls = {}
    for step in (step["call"] for step in all_steps(document) if kind_of(step) == "call"):
        outputs = [name for name in step["outputs"] if name != LOCATION]
        calls[step["function"]] = Call(
            (functions or {})[step["function"]], outputs, step.get("numpy") != "false", step["function"]
        )
    file = os.path.abspath(os.path.join(path, "pipeline.yaml") if os.path.isdir(path) else path)
    recipe = Recipe(
        dict(entries(document["flows"])), dict(entries(document["params"])), calls, [(file, "the pipeline file")]
    )
    if unknown := set(params or {}) - set(recipe.defaults) - recipe.input_names():
        known = ", ".join(recipe.defaults) or "none"
        raise PipelineError(f'{path}: there is no param "{min(unknown)}" to set', f"the params are: {known}")
    recipe.defaults |= _defaults(params)
    return _of_recipe(recipe)


def run(*flows: Flow, **options: Unpack[RunOptions]) -> Report:
    """Runs the writes of several flows in one job. What they share is computed once."""
    return Pipeline(flows).run(**options)
