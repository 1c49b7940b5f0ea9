"""All that the engine needs of a pipeline, in a form that can be pickled."""

from __future__ import annotations

import copy
import itertools
import os
from collections.abc import Mapping, Sequence
from typing import Any

from graphynx import _native
from graphynx.document import Document, all_steps, literal_text, map_leaves, params_in
from graphynx.errors import Error, PipelineError
from graphynx.links import Link, document_of, links_of
from graphynx.options import RunOptions, native_options
from graphynx.rows import UNNAMED_TABLE, Held, is_table, param_for_a_table


def plain(value: Any) -> Any:
    """An argument in the form that a pipeline file uses. A string may hold params, and a path object is taken
    literally."""
    if value is None or isinstance(value, str):
        return value
    if isinstance(value, (list, tuple, range)):
        return [plain(element) for element in value]
    if isinstance(value, bool):
        return str(value).lower()
    if _is_path(value):
        return literal_text(os.fsdecode(value))
    if isinstance(value, (dict, Mapping)):
        if "" in value:
            raise PipelineError("a name cannot be empty")
        return {str(key): plain(entry) for key, entry in value.items()}
    if hasattr(value, "total_seconds"):
        microseconds = value // type(value)(microseconds=1)
        return f"{value.days} days" if microseconds % 86_400_000_000 == 0 else f"{microseconds} microseconds"
    return plain(value.tolist()) if hasattr(value, "tolist") else str(value)


def _is_path(value: Any) -> bool:
    return isinstance(value, str) or hasattr(type(value), "__fspath__")


def source_of(source: Any) -> tuple[Any, dict[str, Held]]:
    """The path for a read step, and the param that the path needs if the source is a table."""
    paths = source if isinstance(source, (list, tuple)) else [source]
    if all(map(_is_path, paths)):
        return plain(source), {}
    name = param_for_a_table()
    return f"${{{name}}}", {name: source if isinstance(source, Held) else Held(f"<{type(source).__name__}>", source)}


def defaults_of(params: Mapping[str, Any] | None) -> dict[str, Any]:
    def default(name: str, value: Any) -> Any:
        if is_table(value):
            return value if isinstance(value, Held) else Held(f"<{name}>", value)
        return literal_text(value) if isinstance(value, str) else plain(value)

    return {name: default(name, value) for name, value in (params or {}).items()}


class Recipe:
    """A pipeline's flows, params and functions. A param's default is a table, None, or text that may use earlier
    params."""

    def __init__(
        self,
        flows: Document,
        defaults: Mapping[str, Any],
        functions: Mapping[str, Any],
        reserved_files: Sequence[tuple[str, str]] = (),
    ) -> None:
        self.flows, self.functions, self.reserved_files = flows, dict(functions), reserved_files
        self.defaults = dict(defaults)
        self.given: dict[str, str] = {}
        self.is_light = False
        """As for a `Link`."""
        for name in params_in([flows, self.defaults]):
            self.defaults.setdefault(name, None)

    @staticmethod
    def of_links(ends: Mapping[str, Link], defaults: Mapping[str, Any] | None = None) -> Recipe:
        flows, params, functions, reserved_files = document_of(ends)
        recipe = Recipe(flows, {**params, **(defaults or {})}, functions, reserved_files)
        recipe.is_light = not defaults and all(link.is_light for link in ends.values())
        return recipe

    def links(self) -> dict[str, Link]:
        return links_of(self.flows, self.defaults, self.functions, self.reserved_files)

    def document(self) -> Document:
        params = {name: None if isinstance(value, Held) else value for name, value in self.defaults.items()}
        return {"graphynx": "1", "params": params or None, "flows": self.flows}

    def input_names(self) -> set[str]:
        return {step["input"].get("name", "input") for step in all_steps({"flows": self.flows}) if "input" in step}

    def with_params(self, params: Mapping[str, Any] | None) -> Recipe:
        if not params:
            return self
        recipe = copy.copy(self)
        recipe.defaults, recipe.given, recipe.is_light = dict(self.defaults), {}, False
        for name, value in params.items():
            if value is None:
                raise PipelineError(f'the param "{name}" cannot be None', "for SQL's null, give the text null")
            if not is_table(value):
                recipe.given[name] = os.fsdecode(value) if isinstance(value, os.PathLike) else plain(value)
            elif name in recipe.defaults or name in self.input_names():
                recipe.defaults[name] = value if isinstance(value, Held) else Held(f"<{name}>", value)
            else:
                known = ", ".join([*recipe.defaults, *self.input_names()]) or "none"
                raise PipelineError(f'there is no param or input "{name}" for a table', f"there are: {known}")
        return recipe

    def for_a_file(self) -> Recipe:
        """A copy with plain names for the params that stand for tables in memory: `input`, `input_2` and so on."""
        free = (
            name for name in (f"input_{n}".removesuffix("_1") for n in itertools.count(1)) if name not in self.defaults
        )
        names = {name: next(free) if name.startswith(UNNAMED_TABLE) else name for name in self.defaults}
        texts = {f"${{{old}}}": f"${{{new}}}" for old, new in names.items()}
        flows = map_leaves(self.flows, lambda leaf: texts.get(leaf, leaf))
        recipe = Recipe(flows, {names[name]: value for name, value in self.defaults.items()}, self.functions)
        recipe.given = self.given
        return recipe

    def steps(self, allows_unset: bool = False) -> _native.Steps:
        held = {name: value for name, value in self.defaults.items() if isinstance(value, Held)}
        held = {name: value for name, value in held.items() if name not in self.given}
        # A read finds its table by the path that the param gives it.
        tables = {f"<{name}>": value.rows for name, value in held.items()}
        tables |= {name: held[name].rows for name in self.input_names() & held.keys()}
        params = {name: f"<{name}>" for name in held} | self.given
        return _native.Steps(self.document(), params, tables, self.functions, allows_unset)

    def run(self, options: RunOptions) -> dict[str, Any]:
        """Gives the facts of a report."""
        recipe, given = self.with_params(options.get("params")), native_options(options, self.reserved_files)
        return recipe.steps().run(given, recipe.is_light and "progress" not in given and "trace" not in given)

    def explain(self, style: str, options: RunOptions) -> str:
        styles = ["text", "dot", "html"]
        if style not in styles:
            raise PipelineError(f"a plan cannot be shown as {style!r}", f"the formats are {', '.join(styles)}")
        return self.steps().explain(native_options(options), styles.index(style))

    def drawing(self) -> str:
        """The plan as HTML, for a notebook. An error is shown as its message, and not as a traceback."""
        import html

        try:
            page = self.explain("html", {})
        except Error as error:
            return f"<pre>{html.escape(str(error))}</pre>"
        return page[page.index("<style>") : page.rindex("</html>")]
