"""ONNX's own node tests. Each passes, or is declined for a reason that the manual gives."""

import re
from pathlib import Path

import numpy as np
import onnx
import pytest
from onnx import numpy_helper
from scoring import score_all

MANUAL = (Path(__file__).resolve().parents[2] / "docs" / "models.md").read_text()
IMPORTED = set(
    re.findall(
        r"[A-Z]\w+",
        "".join(re.findall(r"^\|[^|]+\|(.*)", MANUAL.split("| Kind | Operators |")[1].split("\n\n")[0], re.MULTILINE)),
    )
)
# The inputs that decide a shape. Models have constants there, where the node tests feed them.
SHAPES = {"Reshape": [1], "Squeeze": [1], "Unsqueeze": [1], "Slice": [1, 2, 3, 4], "Split": [1], "Expand": [1],
          "Tile": [1], "Pad": [1, 3], "Range": [0, 1, 2], "ConstantOfShape": [0], "Dropout": [2]}  # fmt: skip
DECLINED = "training|is not supported|ONNX's element type|text|known only at run time|it takes"
# It has no such functions in f64.
DECLINED_BY_WEBGPU = "WGSL does not have in f64"


def read(path):
    return numpy_helper.to_array(onnx.load_tensor(path))


def is_plain(port):
    return port.type.HasField("tensor_type") and port.type.tensor_type.elem_type in {
        1,
        2,
        3,
        4,
        5,
        6,
        7,
        9,
        10,
        11,
        12,
        13,
    }


@pytest.fixture(scope="module")
def cases(tmp_path_factory):
    """Those of imported operators and NumPy's types: a name, a model, its inputs and its outputs."""
    folder, found = tmp_path_factory.mktemp("nodes"), []
    for test in sorted((Path(onnx.__file__).parent / "backend/test/data/node").iterdir()):
        model = onnx.load(test / "model.onnx")
        graph = model.graph
        if (
            len(graph.node) > 1
            or graph.node[0].op_type not in IMPORTED
            or not all(map(is_plain, [*graph.input, *graph.output]))
        ):
            continue
        inputs, outputs = (
            {
                port.name: read(test / "test_data_set_0" / f"{side}_{i}.pb")
                for i, port in enumerate(getattr(graph, side))
            }
            for side in ("input", "output")
        )
        node = graph.node[0]
        for place in SHAPES.get(node.op_type, [1] if node.op_type.startswith("Reduce") else []):
            if place < len(node.input) and node.input[place]:
                graph.initializer.append(numpy_helper.from_array(inputs.pop(node.input[place]), node.input[place]))
        onnx.save(model, folder / test.name)
        found.append((test.name, folder / test.name, inputs, outputs))
    return found


def problem_with(got, expected):
    for name, want in expected.items():
        if (got[name].dtype, got[name].shape) != (want.dtype, want.shape):
            return f"{name} is {got[name].dtype}{got[name].shape}, not {want.dtype}{want.shape}"
        # ONNX's own is 1e-3, and some of its expected values have no more digits.
        tolerance = 2e-3 if want.dtype == np.float16 else 1e-3
        if not (
            np.allclose(got[name], want, tolerance, tolerance / 500, True)
            if want.dtype.kind == "f"
            else (got[name] == want).all()
        ):
            return f"{name} is {got[name].ravel()[:6]}, not {want.ravel()[:6]}"
    return None


def test_node_tests_pass_or_are_declined(program, device, cases, tmp_path):
    results = score_all(program, tmp_path, [(model, inputs) for _, model, inputs, _ in cases], device)
    problems, passed = {}, 0
    for (name, _, _, expected), scored in zip(cases, results, strict=True):
        if scored.outputs is not None:
            problems[name] = problem_with(scored.outputs, expected)
            passed += 1
        elif not re.search(DECLINED + (f"|{DECLINED_BY_WEBGPU}" if device.startswith("webgpu") else ""), scored.words):
            problems[name] = scored.words
    assert not (listed := [f"{name}: {problem}" for name, problem in problems.items() if problem]), "\n".join(listed)
    stated = [
        int(count)
        for count in re.search(r"(\d+) of the (\d+) node tests.*?(\d+) on WebGPU", MANUAL, re.DOTALL).groups()
    ]
    assert (passed, len(cases)) == (stated[2 if device.startswith("webgpu") else 0], stated[1])


@pytest.mark.parametrize("runtime", ["torch", "onnxruntime"])
def test_other_runtimes_are_right_about_what_they_take(program, runtime, cases, tmp_path):
    results = score_all(program, tmp_path, [(model, inputs) for _, model, inputs, _ in cases], runtime=runtime)
    ran = {
        case[0]: problem_with(scored.outputs, case[3])
        for case, scored in zip(cases, results, strict=True)
        if scored.outputs
    }
    # Dropout is random in training.
    assert not {name: problem for name, problem in ran.items() if problem and "training_dropout" not in name}
    assert len(ran) > 0.85 * len(cases)
    lacking = r"libtorch has no|could not find an implementation|^test_range_|_uint(16|32|64):|_empty_set:"
    refusals = [f"{case[0]}: {scored.words}" for case, scored in zip(cases, results, strict=True) if not scored.outputs]
    assert not [each for each in refusals if not re.search(f"{DECLINED}|{lacking}", each, re.IGNORECASE)]
