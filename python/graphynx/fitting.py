"""Fits a recipe, and writes what was learned into its steps."""

import os
from collections.abc import Callable
from typing import Any

from graphynx import _native
from graphynx.document import (
    kind_of,
    literal_text,
    map_leaves,
    with_options,
)
from graphynx.errors import PipelineError
from graphynx.notes import Warner
from graphynx.options import PathLike, RunOptions, native_options
from graphynx.pipeline_files import load_recipe
from graphynx.recipe import Recipe
from graphynx.rows import Held

Learner = Callable[[Recipe], _native.FitReport]


def fitted(recipe: Recipe, output: PathLike | None, options: RunOptions, learn: Learner | None = None) -> Recipe:
    """Changes the recipe that it is given. The fit runs in this process, unless `learn` is given."""
    training = recipe.with_params(options.get("params"))
    reports: list[_native.FitReport] = []

    def learn_here() -> _native.FitReport:
        return training.steps(True).fit(native_options(options, training.reserved_files))

    def learn_once() -> _native.FitReport:
        reports.append(learn(training) if learn else learn_here())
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
            return load_recipe(output)
        if flow not in recipe.flows and learned.keys() & {"learned", "frozen"}:
            raise PipelineError(f"the step {step_name} is in another file", "give the fit an `output` folder")
        if flow in recipe.flows:
            _add_learned(recipe.flows[flow], int(number) - 1, learned)
    return recipe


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
