"""Each supported ONNX op against onnx.reference.

A kernel takes a second or more to compile, so each op is one output of a few shared models.
"""

import csv
import json

import numpy as np
import onnx
import pytest
from onnx import TensorProto, helper, numpy_helper
from onnx.reference import ReferenceEvaluator

ROWS, WIDTH = 67, 4


class Model:
    """A model under construction, whose inputs are x: [rows, 4] and v: [rows]."""

    def __init__(self, opset, scale=2.0):
        self.opset = opset
        self.random = np.random.default_rng(opset)
        self.feeds = {"x": self.normal(ROWS, WIDTH) * scale, "v": self.normal(ROWS)}
        self.feeds["x"][0] = 0
        self.nodes, self.initializers, self.outputs = [], [], {}

    def normal(self, *shape):
        return self.random.standard_normal(shape, "f4")

    def name_of(self, operand):
        """Python's floats become typed fields, and arrays raw data; lists are int64."""
        if isinstance(operand, str):
            return operand
        name = f"c{len(self.initializers)}"
        if isinstance(operand, float):
            self.initializers.append(helper.make_tensor(name, TensorProto.FLOAT, [], [operand]))
        elif isinstance(operand, list):
            self.initializers.append(helper.make_tensor(name, TensorProto.INT64, [len(operand)], operand))
        else:
            self.initializers.append(numpy_helper.from_array(operand, name))
        return name

    def op(self, kind, *operands, **attributes):
        name = f"{kind.lower()}_{len(self.nodes)}"
        self.nodes.append(helper.make_node(kind, [self.name_of(x) for x in operands], [name], **attributes))
        return name

    def out(self, kind, *operands, expect=None, **attributes):
        """Adds an op as an output. `expect` replaces the reference where that departs from the specification."""
        self.outputs[self.op(kind, *operands, **attributes)] = expect

    def proto(self):
        inputs = [
            helper.make_tensor_value_info(name, TensorProto.FLOAT, ["N", *value.shape[1:]])
            for name, value in self.feeds.items()
        ]
        outputs = [helper.make_tensor_value_info(name, TensorProto.FLOAT, None) for name in self.outputs]
        graph = helper.make_graph(self.nodes, "ops", inputs, outputs, self.initializers)
        opsets = [helper.make_opsetid("", self.opset), helper.make_opsetid("ai.onnx.ml", 1)]
        return helper.make_model(graph, opset_imports=opsets)

    def expected(self):
        with np.errstate(all="ignore"):
            values = ReferenceEvaluator(self.proto()).run(None, self.feeds)
        pairs = zip(self.outputs.items(), values, strict=True)
        return {name: (value if given is None else given).reshape(ROWS, -1) for (name, given), value in pairs}


def elementwise():
    m = Model(opset=20)
    positive = m.op("Add", m.op("Abs", "x"), 0.5)
    for kind in ["Neg", "Abs", "Exp", "Erf", "Relu", "LeakyRelu", "Elu", "Selu", "Gelu", "Sigmoid", "HardSigmoid"]:
        m.out(kind, "x")
    for kind in ["HardSwish", "Tanh", "Softplus", "Softsign", "Identity"]:
        m.out(kind, "x")
    for kind in ["Sqrt", "Log", "Reciprocal"]:
        m.out(kind, positive)
    for kind in ["Add", "Sub", "Mul", "Div"]:
        m.out(kind, m.normal(1, WIDTH), positive)
    for kind in ["Min", "Max", "Sum"]:
        m.out(kind, "x", m.normal(WIDTH), m.op("Unsqueeze", "v", [1]))
    m.out("Pow", positive, "x")
    m.out("Pow", "x", 2.0)
    m.out("Pow", "x", [3])
    m.out("LeakyRelu", "x", alpha=1.5)
    m.out("PRelu", "x", m.normal(WIDTH))
    m.out("Elu", "x", alpha=0.3)
    m.out("Selu", "x", alpha=1.1, gamma=2.0)
    m.out("Gelu", "x", approximate="tanh")
    m.out("HardSigmoid", "x", alpha=0.4, beta=0.1)
    m.out("Clip", "x", -1.0, 0.5)
    m.out("Clip", "x", "", 0.5)
    m.out("Dropout", "x", 0.5, np.array(False))
    m.out("Cast", "x", to=TensorProto.FLOAT)
    m.out("Mul", "x", m.op("Cast", m.op("Constant", value_ints=[1, -2, 3, 4]), to=TensorProto.FLOAT))
    m.out("Add", "v", m.op("Constant", value_float=1.5))
    m.out("Add", "x", m.op("Constant", value=numpy_helper.from_array(m.normal(WIDTH))))
    return m


def layers():
    m = Model(opset=18)
    cube = m.op("Reshape", "x", [0, 2, -1])
    m.out("Gemm", "x", m.normal(WIDTH, 3))
    m.out("Gemm", "x", m.normal(3, WIDTH), m.normal(3), transB=1, alpha=0.5, beta=2.0)
    m.out("MatMul", m.op("Relu", m.op("MatMul", "x", m.normal(WIDTH, 19))), m.normal(19, 1))
    m.out("MatMul", "x", m.normal(WIDTH))
    m.out("MatMul", "x", m.op("Transpose", m.normal(2, WIDTH)))
    m.out("Softmax", "x")
    m.out("LogSoftmax", "x", axis=1)
    m.out("BatchNormalization", "x", m.normal(WIDTH), m.normal(WIDTH), m.normal(WIDTH), np.exp(m.normal(WIDTH)))
    m.out("Flatten", m.op("BatchNormalization", cube, m.normal(2), m.normal(2), m.normal(2), np.exp(m.normal(2))))
    m.out("LayerNormalization", "x", m.normal(WIDTH), m.normal(WIDTH), epsilon=0.01)
    m.out("Flatten", m.op("LayerNormalization", cube, m.normal(2, 2), axis=1))
    for kind in ["ReduceSum", "ReduceMean", "ReduceMax"]:
        m.out(kind, "x", [-1])
        m.out(kind, "x", [1], keepdims=0)
    m.out("Concat", m.op("Tanh", "x"), m.op("Unsqueeze", "v", [-1]), "x", axis=-1)
    m.out("Squeeze", m.op("ReduceSum", "x", [1]), [1])
    m.out("Reshape", m.op("Mul", cube, m.normal(2, 1)), [-1, WIDTH])
    scaled = m.op("Scaler", "x", domain="ai.onnx.ml", offset=m.normal(WIDTH).tolist(), scale=[0.5])
    weights = {"coefficients": m.normal(2 * WIDTH).tolist(), "intercepts": [1.0, -1.0]}
    m.out("LinearRegressor", scaled, domain="ai.onnx.ml", targets=2, **weights)
    return m


def old_opset():
    m = Model(opset=10)
    x = m.feeds["x"]
    m.out("Clip", "x", min=-1.0, max=0.5)
    m.out("Dropout", "x", ratio=0.3)
    for kind in ["ReduceSum", "ReduceMean", "ReduceMax"]:
        m.out(kind, "x", axes=[1])
    m.out("Squeeze", m.op("Unsqueeze", "v", axes=[1]), axes=[1])
    spanning = m.op("Softmax", m.op("Reshape", "x", [-1, 2, 2]))
    m.out("Flatten", spanning, expect=np.exp(x) / np.exp(x).sum(1, keepdims=True))
    return m


def huge_values():
    m = Model(opset=17, scale=300.0)
    x = m.feeds["x"].astype("f8")
    m.out("Softmax", "x")
    m.out("LogSoftmax", "x", expect=x - np.logaddexp.reduce(x, axis=1, keepdims=True))
    m.out("Softplus", "x", expect=np.logaddexp(x, 0))
    for kind in ["Sigmoid", "Tanh", "Elu"]:
        m.out(kind, "x")
    return m


def elements(name, width):
    return [name] if width == 1 else [f"{name}[{i + 1}]" for i in range(width)]


@pytest.mark.parametrize("build", [elementwise, layers, old_opset, huge_values])
def test_ops_match_the_reference(build, graphynx, device, tmp_path):
    model = build()
    expected = model.expected()
    onnx.save(model.proto(), tmp_path / "ops.onnx")
    features = [f"x{i}" for i in range(WIDTH)]
    table = np.column_stack([model.feeds["x"], model.feeds["v"]])
    np.savetxt(tmp_path / "in.csv", table, "%.9g", ",", header=",".join([*features, "v"]), comments="")
    selected = [element for name, value in expected.items() for element in elements(name, value.shape[1])]
    steps = [
        {
            "read": {"path": "in.csv", "types": dict.fromkeys([*features, "v"], "f32")},
            "device": "cpu" if device.startswith("webgpu") else device,
        },
        {"tensor": {"name": "x", "values": features}},
        {"model": {"path": "ops.onnx"}},
        {"select": [f"{element} as y{i}" for i, element in enumerate(selected)]},
        {"write": "out.csv"},
    ]
    (tmp_path / "job.yaml").write_text(json.dumps({"graphynx": 1, "flows": {"ops": steps}}))

    graphynx("run", "job.yaml", "--device", device, "--strict", "--report", "report.json", cwd=tmp_path)

    report = json.loads((tmp_path / "report.json").read_text())
    assert [step["device"] for step in report["steps"] if step["kind"] == "model"] == [device]
    with (tmp_path / "out.csv").open() as file:
        remaining = np.array(list(csv.reader(file))[1:], "f8")
    for name, want in expected.items():
        got, remaining = np.hsplit(remaining, [want.shape[1]])
        np.testing.assert_allclose(got, want, rtol=2e-5, atol=1e-5, equal_nan=False, err_msg=name)
