"""200 float columns, normalised into one tensor and scored by a 200-512-256-1 network."""

import io
import itertools
import json
from pathlib import Path

import numpy as np
import onnx
from onnx import helper, numpy_helper

from jobs.workload import RESULT, SEED, Workload, block_rows, mapping, read_rows, require, write_input, write_pipeline

WIDTHS = (200, 512, 256, 1)
COLUMNS = [f"x{i}" for i in range(WIDTHS[0])]
TYPES = dict.fromkeys(COLUMNS, "f32")
MODEL = "network.onnx"
FLOPS_PER_ROW = sum(2 * inputs * outputs for inputs, outputs in itertools.pairwise(WIDTHS))
SUMMARY = {"n": "count(*)", "mean": "avg(score)", "low": "min(score)", "high": "max(score)"}
TOLERANCE = 1e-5

Layer = tuple[np.ndarray, np.ndarray]  # weights, biases


def scales() -> tuple[np.ndarray, np.ndarray]:
    """Each column's mean and standard deviation. They span four orders of magnitude, so cells vary in form."""
    rng = np.random.default_rng([SEED, 0])
    deviations = np.round(10 ** rng.uniform(-1, 3, len(COLUMNS)), 3)
    return np.round(deviations * rng.uniform(-2, 2, len(COLUMNS)), 3), deviations


def layers() -> list[Layer]:
    rng = np.random.default_rng([SEED, 1])
    return [
        (rng.normal(0, (2 / inputs) ** 0.5, (inputs, outputs)).astype("f4"), rng.normal(0, 0.1, outputs).astype("f4"))
        for inputs, outputs in itertools.pairwise(WIDTHS)
    ]


def network() -> onnx.ModelProto:
    nodes, constants, value = [], [], "x"
    for i, (weights, biases) in enumerate(layers()):
        constants += [numpy_helper.from_array(weights, f"w{i}"), numpy_helper.from_array(biases, f"b{i}")]
        nodes.append(helper.make_node("Gemm", [value, f"w{i}", f"b{i}"], [f"sum{i}"]))
        activation, value = ("Sigmoid", "score") if len(biases) == 1 else ("Relu", f"hidden{i}")
        nodes.append(helper.make_node(activation, [f"sum{i}"], [value]))
    x = helper.make_tensor_value_info("x", onnx.TensorProto.FLOAT, ["rows", WIDTHS[0]])
    score = helper.make_tensor_value_info("score", onnx.TensorProto.FLOAT, ["rows", 1])
    graph = helper.make_graph(nodes, "wide", [x], [score], constants)
    return helper.make_model(graph, opset_imports=[helper.make_opsetid("", 17)], ir_version=8)


def reference_scores(x: np.ndarray) -> np.ndarray:
    *hidden, (last_weights, last_biases) = layers()
    for weights, biases in hidden:
        x = np.maximum(x @ weights + biases, 0)
    return np.asarray(1 / (1 + np.exp(-(x @ last_weights + last_biases))))


def make(folder: Path, megabytes: float) -> Workload:
    means, deviations = scales()
    shape = block_rows(megabytes, row_bytes=1700, most=4000), len(COLUMNS)
    block = io.BytesIO()
    np.savetxt(block, np.random.default_rng([SEED, 2]).normal(means, deviations, shape), "%.6g", ",")
    copies = write_input(folder, COLUMNS, block.getvalue(), megabytes)

    onnx.save(network(), folder / MODEL)
    values = [f"({name} - {mean}) / {sd}" for name, mean, sd in zip(COLUMNS, means, deviations, strict=True)]
    steps = [
        f"tensor: {{name: x, values: {json.dumps(values)}}}",
        f"model: {MODEL}",
        f"aggregate: {{values: {mapping(SUMMARY)}}}",
    ]
    write_pipeline(folder, TYPES, steps)

    cells = np.loadtxt(block.getvalue().splitlines(), delimiter=",", ndmin=2)
    scores = reference_scores((cells - means) / deviations)
    want = {"n": copies * len(scores), "mean": scores.mean(), "low": scores.min(), "high": scores.max()}

    def check(out: Path) -> None:
        (got,) = read_rows(out / RESULT)
        require(all(abs(float(got[name]) - want[name]) <= TOLERANCE for name in want), f"want {want}, got {got}")

    return Workload(folder, check)
