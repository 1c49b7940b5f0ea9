"""Finds cycles among the imports of a Python package. Imports in functions count, and those only for types do not."""

import ast
import graphlib
from collections.abc import Iterator
from pathlib import Path


def imported_names(node: ast.AST, package: str) -> Iterator[str]:
    """Each is a module, or a module and something in it."""
    if isinstance(node, ast.Import):
        yield from (alias.name for alias in node.names)
    elif isinstance(node, ast.ImportFrom):
        module = ".".join(filter(None, [package if node.level else None, node.module]))
        yield from (f"{module}.{alias.name}" for alias in node.names)
    is_for_types = isinstance(node, ast.If) and ast.unparse(node.test) == "TYPE_CHECKING"
    for child in node.orelse if isinstance(node, ast.If) and is_for_types else ast.iter_child_nodes(node):
        yield from imported_names(child, package)


def import_cycle(package: Path) -> list[str]:
    """The modules of one cycle in a flat package, each of which imports the next. It is empty if there is none."""
    files = {file.stem: file for pattern in ("*.py", "*.pyi") for file in sorted(package.glob(pattern))}

    def imports_of(file: Path) -> Iterator[str]:
        for name in imported_names(ast.parse(file.read_text()), package.name):
            top, module, *_ = [*name.split("."), ""]
            if top == package.name:
                yield module if module in files else "__init__"

    try:
        graphlib.TopologicalSorter({name: sorted(imports_of(file)) for name, file in files.items()}).prepare()
    except graphlib.CycleError as error:
        return list(reversed(error.args[1]))
    return []
