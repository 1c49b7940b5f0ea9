"""The lint of which folder of src may include which."""

import subprocess
import sys
from pathlib import Path

import pytest

TOOL = Path(__file__).parents[2] / "tools" / "layers.py"


def check(folder, path, text):
    (folder / path).parent.mkdir(parents=True)
    (folder / path).write_text(text)
    return subprocess.run([sys.executable, TOOL, folder], capture_output=True, text=True, check=False)


@pytest.mark.parametrize(
    ("path", "text", "problem"),
    [
        ("io/a.cpp", '\n#include "graph/source.hpp"', "src/io/a.cpp:2: io may not include graph/source.hpp"),
        ("operators/sort/a.hpp", '#include "plan/stage.hpp"', "operators may not include plan/stage.hpp"),
        ("graph/a.cpp", '#include "models/onnx/model.hpp"', "since models is above it"),
        ("base/a.cpp", '#include "../io/file.hpp"', "by its path from src"),
        ("plan/a.cpp", 'if (device == "cuda") return;', "plan may not name the back end cuda"),
        ("runtime/a.cpp", "class HipQueue;", "may not name the back end Hip"),
        ("extras/a.cpp", "", "in no layer"),
    ],
)
def test_a_violation_is_caught(tmp_path, path, text, problem):
    result = check(tmp_path, path, text)
    assert result.returncode == 1
    assert problem in result.stderr


@pytest.mark.parametrize(
    ("path", "text"),
    [
        ("graph/a.cpp", '#include "graph/nodes.hpp"\n#include "models/ops/node.hpp"\n#include <vector>'),
        ("jobs/a.cpp", '#include "backends/cuda/backend.hpp"'),
        ("columns/a.cpp", "// Ownership passes to the chip."),
    ],
)
def test_what_keeps_to_the_layers_passes(tmp_path, path, text):
    assert check(tmp_path, path, text).returncode == 0
