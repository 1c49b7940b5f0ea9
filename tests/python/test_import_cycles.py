"""The lint of the Python package's imports."""

import sys
from pathlib import Path

import pytest

sys.path.insert(0, str(Path(__file__).resolve().parents[2] / "tools"))
from import_cycles import import_cycle


@pytest.mark.parametrize(
    ("second", "modules"),
    [
        ("import os", set()),
        ("if TYPE_CHECKING:\n    from shop.first import Cart", set()),
        ("if TYPE_CHECKING:\n    pass\nelse:\n    import shop.first", {"first", "second"}),
        ("def later():\n    from shop.first import Cart", {"first", "second"}),
        ("from . import first", {"first", "second"}),
        ("from shop import Cart", {"__init__", "first", "second"}),
    ],
)
def test_every_import_that_runs_counts(tmp_path, second, modules):
    package = tmp_path / "shop"
    package.mkdir()
    (package / "__init__.py").write_text("from shop.first import Cart")
    (package / "first.py").write_text("from shop import second")
    (package / "second.py").write_text(second)
    assert set(import_cycle(package)) == modules
