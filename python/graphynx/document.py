"""A pipeline file as plain values: text, None, lists and dicts. A dict has its location under the key ""."""

import os
import re
from collections.abc import Callable, Iterable, Iterator
from itertools import filterfalse
from typing import Any

Document = dict[str, Any]

LOCATION = ""
_PARAM = re.compile(r"(?<!\$)\$\{([^}]*)\}")
_URL = re.compile(r"[A-Za-z][A-Za-z0-9+.-]*://")
_PATH_KEYS = {
    "read": ("path", "rejects", "schema"),
    "input": ("rejects",),
    "write": ("path",),
    "model": ("path",),
    "kernel": ("path",),
}
_NO_KINDS = frozenset({LOCATION, "device", "frozen"})
FLOW_KEYS = {"from": "", "join": "with", "concat": "with"}


def literal_text(text: str) -> str:
    """Escapes the text, so that no part of it is taken for a param."""
    return text.replace("${", "$${")


def is_url(path: str) -> bool:
    return _URL.match(path) is not None


def entries(mapping: Document | None) -> Iterator[tuple[str, Any]]:
    return ((key, value) for key, value in (mapping or {}).items() if key != LOCATION)


def kind_of(step: Document) -> str:
    return next(filterfalse(_NO_KINDS.__contains__, step))


def steps_in(flow: Any) -> list[Document]:
    return flow if isinstance(flow, list) else [flow]


def all_steps(document: Document) -> Iterator[Document]:
    return iter([step for name, flow in document["flows"].items() if name != LOCATION for step in steps_in(flow)])


def map_leaves(value: Any, change: Callable[[Any], Any]) -> Any:
    if isinstance(value, list):
        return [map_leaves(element, change) for element in value]
    if isinstance(value, dict):
        return {key: entry if key == LOCATION else map_leaves(entry, change) for key, entry in value.items()}
    return change(value)


def params_in(value: Any) -> list[str]:
    """The names of the params that the value uses, once for each use."""
    names: list[str] = []
    _find_params([value], names)
    return names


def _find_params(values: Iterable[Any], names: list[str]) -> None:
    for value in values:
        if isinstance(value, str):
            if "${" in value:
                names += _PARAM.findall(value)
        elif isinstance(value, dict):
            has_odd_location = "${" in value.get(LOCATION, "")
            _find_params(dict(entries(value)).values() if has_odd_location else value.values(), names)
        elif isinstance(value, list):
            _find_params(value, names)


def _change_argument(step: Document, key: str, is_main: bool, change: Callable[[Any], Any]) -> None:
    """A step takes its main argument alone, or among options under that key."""
    kind = kind_of(step)
    if not isinstance(step[kind], dict):
        step[kind] = map_leaves(step[kind], change) if is_main else step[kind]
    elif key in step[kind]:
        step[kind] = step[kind] | {key: map_leaves(step[kind][key], change)}


def change_references(step: Document, change: Callable[[Any], Any]) -> None:
    """Applies `change` to each of the step's references to other flows."""
    if not FLOW_KEYS.keys().isdisjoint(step):
        _change_argument(step, FLOW_KEYS[kind_of(step)], True, change)


def _change_paths(step: Document, change: Callable[[str], str]) -> None:
    def in_reference(text: str) -> str:
        file, mark, flow = text.rpartition("#")
        return change(file) + mark + flow if mark else text

    for key in _PATH_KEYS.get(kind_of(step), ()):
        _change_argument(step, key, key == "path", change)
    change_references(step, in_reference)


def move_paths(document: Document, move: Callable[[str], str], given: set[str]) -> None:
    """Moves each relative path. A path that starts with a param is moved by moving that param's default, unless the
    param is among the `given` or has other uses. A leading `~` is expanded, and a URL is left for the engine to
    refuse."""
    defaults = document.setdefault("params", None) or {}
    leads: list[str] = []

    def lead_of(path: Any) -> str | None:
        found = _PARAM.match(path) if isinstance(path, str) else None
        return found[1] if found else None

    def note(path: str) -> str:
        leads.extend(filter(None, [lead_of(path)]))
        return path

    for step in all_steps(document):
        _change_paths(step, note)
    for name in reversed(list(defaults)):
        if name in leads:
            note(defaults[name])
    uses = params_in([document["flows"], defaults])

    def moved(path: str) -> str:
        start = path
        for _ in range(len(defaults) + 1):
            if (name := lead_of(start)) is None:
                break
            if name in given or not defaults.get(name) or uses.count(name) == leads.count(name):
                return path
            start = defaults[name]
        if start == "-" or is_url(start) or os.path.isabs(os.path.expanduser(start)):
            return os.path.expanduser(path)
        return move(path)

    for step in all_steps(document):
        _change_paths(step, moved)
    movable = [name for name in set(leads) - given if defaults.get(name) and uses.count(name) == leads.count(name)]
    defaults.update({name: moved(defaults[name]) for name in movable})


def with_options(step: Document, main_key: str, options: Document) -> Document:
    kind = kind_of(step)
    return step | {kind: (step[kind] if isinstance(step[kind], dict) else {main_key: step[kind]}) | options}
