"""Recipes to and from pipeline files."""

import os
from collections.abc import Callable, Mapping
from typing import Any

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
)
from graphynx.errors import PipelineError
from graphynx.options import PathLike
from graphynx.recipe import Recipe, defaults_of


def yaml_of(recipe: Recipe, folder: PathLike) -> str:
    document = map_leaves(recipe.for_a_file().document(), lambda leaf: leaf)
    start = literal_text(os.path.realpath(os.path.expanduser(folder)))

    def from_folder(path: str) -> str:
        moved = os.path.relpath(os.path.join(literal_text(os.getcwd()), path), start) + os.sep * path.endswith(os.sep)
        # A folder that is named `~` must not turn into the home.
        return os.path.join(os.curdir, moved) if moved.startswith("~") else moved

    move_paths(document, from_folder, set())
    return _native.pipeline_text({key: value for key, value in document.items() if value})


def save_recipe(recipe: Recipe, path: PathLike) -> None:
    path = os.path.expanduser(path)
    if is_url(path):
        raise PipelineError(f"{path} is a URL, and not a file", "save to a local path, and copy the file there")
    _native.write_output(path, yaml_of(recipe, os.path.dirname(path) or ".").encode())


def load_recipe(
    path: PathLike, params: Mapping[str, Any] | None = None, functions: Mapping[str, Callable[..., Any]] | None = None
) -> Recipe:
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
    recipe.defaults |= defaults_of(params)
    return recipe
