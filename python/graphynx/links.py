"""The chains of steps behind flows, and how they become the flows of a document and back."""

from __future__ import annotations

from collections.abc import Iterator, Mapping, Sequence
from typing import Any, NamedTuple

from graphynx.document import FLOW_KEYS, Document, change_references, entries, kind_of, literal_text, steps_in
from graphynx.errors import PipelineError

# Steps that act outside the run, or call code that may.
_ACTING_KINDS = frozenset({"write", "call", "kernel", "model"})


class Link:
    """One step, which follows the steps of its parent. A link with no step only names the flow so far. A link never
    changes. Other flows that the step uses appear in the step as links."""

    __slots__ = ("functions", "inputs", "is_light", "name", "others", "params", "parent", "reserved_files", "step")

    def __init__(
        self,
        parent: Link | None,
        step: Document | None,
        name: str | None = None,
        params: Mapping[str, Any] | None = None,
        functions: Mapping[str, Any] | None = None,
        reserved_files: Sequence[tuple[str, str]] = (),
    ) -> None:
        self.parent, self.step, self.name = parent, step, name
        self.params, self.functions = params or {}, functions or {}
        self.reserved_files = reserved_files
        """The file that the step was loaded from, with its name for messages. No output may replace it."""
        self.others: list[Link] = []
        self.is_light: bool = parent is not None and parent.is_light and _ACTING_KINDS.isdisjoint(step or ())
        """Whether the steps so far only compute from small tables in memory. Such a run can be repeated unseen."""
        if step is not None and not FLOW_KEYS.keys().isdisjoint(step):
            references: list[Any] = []
            change_references(dict(step), references.append)
            self.others = [other for other in references if isinstance(other, Link)]
            self.is_light &= all(isinstance(other, Link) and other.is_light for other in references)
        self.inputs = [parent, *self.others] if parent else self.others

    def chain(self) -> Iterator[Link]:
        """This link and the links before it, back to the source of its rows."""
        link: Link | None = self
        while link is not None:
            yield link
            link = link.parent or next(iter(link.others), None)


def inputs_first(ends: list[Link]) -> list[Link]:
    """Orders links so that each comes after its inputs. It does not recurse, since a chain may have many thousands of
    steps."""
    ordered: dict[Link, None] = {}
    waiting = ends[::-1]
    while waiting:
        for other in waiting[-1].inputs:
            if other not in ordered:
                waiting.append(other)
                break
        else:
            ordered[waiting.pop()] = None
    return list(ordered)


def _names_for(ends: Mapping[str, Link], links: list[Link]) -> dict[Link, str]:
    """A flow ends at each link that has a name, or that is used by more than the next step."""
    followed: set[Link | None] = set()
    shared: set[Link | None] = set()
    for link in links:
        (shared if link.parent in followed else followed).add(link.parent)
        shared.update(link.others)
    names = {link: name for name, link in ends.items()}
    taken = set(ends)
    wanted = {link.name for link in links}
    for link in links:
        if link in names or not (link.name or link in shared):
            continue
        name, number = link.name, 1
        while name is None or name in taken or (name != link.name and name in wanted):
            name, number = f"{link.name or 'flow'}_{number}", number + 1
        taken.add(names.setdefault(link, name))
    return names


def _with_function_in(functions: dict[str, Any], link: Link) -> Document:
    """The link's step, with a name for its function that no other function has."""
    assert link.step is not None
    stem = link.step["call"]["function"]
    name, number = stem, 1
    while functions.setdefault(name, link.functions[stem]) is not link.functions[stem]:
        name, number = f"{stem}_{number + 1}", number + 1
    return link.step | {"call": link.step["call"] | {"function": name}}


class Contents(NamedTuple):
    """The flows of a document, and what their steps bring."""

    flows: Document
    params: dict[str, Any]
    functions: dict[str, Any]
    reserved_files: Sequence[tuple[str, str]]


def document_of(ends: Mapping[str, Link]) -> Contents:
    links = inputs_first(list(ends.values()))
    names = _names_for(ends, links)
    flows: Document = {}
    functions: dict[str, Any] = {}
    calls = {link: _with_function_in(functions, link) for link in links if link.step and "call" in link.step}
    for end in [link for link in links if link in names]:
        steps, link = [], end
        while True:
            if link.step is not None:
                steps.append(dict(calls.get(link, link.step)))
                if link.others:
                    change_references(steps[-1], lambda other: literal_text(names[other]) if other in names else other)
            if link.parent is None:
                break
            if (link := link.parent) in names:
                steps.append({"from": literal_text(names[link])})
                break
        flows[names[end]] = steps[::-1]
    flows |= {name: [{"from": literal_text(names[link])}] for name, link in ends.items() if name not in flows}
    params: dict[str, Any] = {}
    for brought in {id(link.params): link.params for link in links if link.params}.values():
        for name, value in brought.items():
            earlier = params.setdefault(name, value)
            if earlier is not value and earlier != value:
                raise PipelineError(f'the flows have two defaults for the param "{name}"', "give `load` the same one")
    return Contents(flows, params, functions, sorted({file for link in links for file in link.reserved_files}))


def links_of(
    flows: Document,
    params: Mapping[str, Any],
    functions: Mapping[str, Any],
    reserved_files: Sequence[tuple[str, str]] = (),
) -> dict[str, Link]:
    """The last link of each flow of a document. The engine has checked everything in the document except cycles."""
    ends: dict[str, Link | None] = {}

    def end_of(name: str) -> Link | str:
        if name not in flows:
            # The flow is in another file, or a param names it.
            return name
        if name not in ends:
            ends[name] = link = None
            for step in map(dict, steps_in(flows[name])):
                change_references(step, end_of)
                link = Link(link, step, None, params, functions if kind_of(step) == "call" else None, reserved_files)
            ends[name] = Link(link, None, name)
        if (end := ends[name]) is None:
            raise PipelineError(f'the flows form a cycle through "{name}"', "a flow cannot use its own result")
        return end

    return {name: end for name, _ in entries(flows) if isinstance(end := end_of(name), Link)}
