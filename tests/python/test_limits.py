"""Input past a limit is refused with little memory and time, and the limit can be moved."""

import io
import json
import os
import resource
import struct
import subprocess
from pathlib import Path

import numpy as np
import pytest
from onnx import TensorProto, helper


@pytest.fixture
def capped(program, here):
    """Runs a flow under caps that make a runaway a crash, and returns the finished process."""

    def cap():
        resource.setrlimit(resource.RLIMIT_CPU, (60, 60))
        # A sanitizer reserves terabytes, and has larger frames.
        if os.environ.get("GRAPHYNX_CXX_FLAGS"):
            resource.setrlimit(resource.RLIMIT_STACK, (64 << 20, 64 << 20))
        else:
            resource.setrlimit(resource.RLIMIT_AS, (2 << 30, 2 << 30))

    def run(steps, status, **variables):
        text = (
            steps
            if isinstance(steps, str)
            else json.dumps({"graphynx": 1, "flows": {"main": [*steps, {"write": "out.csv"}]}})
        )
        Path("job.yaml").write_text(text)
        command = [program, "run", "job.yaml", "--device=cpu", "--threads=2"]
        environment = os.environ | {f"GRAPHYNX_MAX_{name}": str(value) for name, value in variables.items()}
        done = subprocess.run(command, capture_output=True, text=True, preexec_fn=cap, env=environment)
        assert done.returncode == status, done.stderr
        return done.stderr

    Path("in.csv").write_text("n\n1\n")
    return run


def test_record_size(capped):
    Path("in.csv").write_text("n,s\n1,a\n2," + "x" * 40_000_000 + "\n")
    assert "max_record_bytes" in capped([{"read": "in.csv"}], 1)
    capped([{"read": {"path": "in.csv", "max_record_bytes": 50_000_000}}], 0)


@pytest.mark.parametrize("name", ["in.csv", "in.jsonl"])
def test_column_count(capped, name):
    def write(count):
        names = [f"c{place}" for place in range(count)]
        rows = (
            [",".join(names), "1," * (count - 1) + "1"] if name == "in.csv" else [json.dumps(dict.fromkeys(names, 1))]
        )
        Path(name).write_text("\n".join(rows) + "\n")

    write(1_000_000)
    assert "GRAPHYNX_MAX_COLUMNS from 100000" in capped([{"read": name}], 1)
    write(20_000)
    capped([{"read": name}], 0)
    assert Path("out.csv").read_text().count(",") == 2 * 19_999
    assert "more than 19999" in capped([{"read": name}], 1, COLUMNS=19_999)
    assert "from 1 to" in capped([{"read": name}], 2, COLUMNS="many")


def test_a_pattern_for_columns_does_not_backtrack(capped):
    Path("in.csv").write_text(f"{'a' * 200_000},ab,éb\n1,2,3\n")
    capped([{"read": "in.csv"}, {"select": ["columns('^(a*)*b$')", "columns('^[é]b$')"]}], 0)
    assert Path("out.csv").read_text() == "ab,éb\n2,3\n"


def test_a_header_of_one_name_repeated(capped):
    Path("in.csv").write_text("a," * 49_999 + "a\n" + "1," * 49_999 + "1\n")
    capped([{"read": "in.csv"}, {"select": ["a_49999"]}], 0)


@pytest.mark.parametrize(
    "nest", [lambda n: "(" * n + "n" + ")" * n, lambda n: "n" + " + n" * n, lambda n: "abs(" * n + "n" + ")" * n]
)
def test_expression_depth(capped, nest):
    assert "GRAPHYNX_MAX_EXPRESSION_DEPTH" in capped([{"read": "in.csv"}, {"derive": {"y": nest(200_000)}}], 2)
    capped([{"read": "in.csv"}, {"derive": {"y": nest(1990)}}], 0, EXPRESSION_DEPTH=2000)


def test_a_fault_deep_in_an_expression_quotes_only_the_calls_nearest_to_it(capped):
    Path("in.csv").write_text(f"n\n{2**63 // 500}\n")
    said = capped([{"read": "in.csv"}, {"derive": {"y": "n" + " + n" * 900}}], 1)
    assert f"in `{'(' * 8}...{') + n' * 8}`" in said


@pytest.mark.parametrize("marks", [("[", "]"), ('{"a":', "}")])
def test_json_nesting(capped, marks):
    def write(depth):
        Path("in.jsonl").write_text('{"n": 1}\n{"n": 2, "deep": ' + marks[0] * depth + "1" + marks[1] * depth + "}\n")

    write(1_000_000)
    assert "GRAPHYNX_MAX_JSON_DEPTH" in capped([{"read": "in.jsonl"}], 1)
    write(900)
    capped([{"read": "in.jsonl"}], 0, JSON_DEPTH=1000)


def test_yaml_nesting_and_aliases(capped):
    assert "GRAPHYNX_MAX_YAML_DEPTH" in capped("flows: " + "[" * 100 + "]" * 100, 2)
    assert "GRAPHYNX_MAX_YAML_DEPTH" in capped("flows: &a [*a]", 2)
    assert "job.yaml:1: the file nests too deeply" in capped("flows: " + "[" * 1_000_000, 2)
    for seed in ("x", "x" * 100_000):
        laughs = f"a0: &a0 {seed}\n" + "".join(f"a{n + 1}: &a{n + 1} [{f'*a{n}, ' * 9}*a{n}]\n" for n in range(12))
        assert "GRAPHYNX_MAX_YAML_ITEMS" in capped(laughs, 2)


def test_params_that_double_at_each_step(capped):
    params = {"p0": "x" * 100} | {f"p{n + 1}": f"${{p{n}}}${{p{n}}}" for n in range(60)}
    assert "GRAPHYNX_MAX_YAML_ITEMS" in capped(json.dumps({"graphynx": 1, "params": params, "flows": {"a": []}}), 2)


def test_tensor_size(capped):
    header = io.BytesIO()
    np.lib.format.write_array_header_1_0(header, {"descr": "<f4", "fortran_order": False, "shape": (2**31, 2**31)})
    Path("in.npy").write_bytes(header.getvalue() + struct.pack("<f", 1))
    assert "in.npy" in capped([{"read": "in.npy"}], 1)

    def write_model(dims):
        shape = helper.make_tensor("shape", TensorProto.INT64, [2], dims)
        nodes = [
            helper.make_node("ConstantOfShape", ["shape"], ["zeros"]),
            helper.make_node("ReduceSum", ["zeros"], ["sum"]),
            helper.make_node("Add", ["n", "sum"], ["y"]),
        ]
        ports = [[helper.make_tensor_value_info(name, TensorProto.FLOAT, ["rows", 1])] for name in "ny"]
        model = helper.make_model(
            helper.make_graph(nodes, "big", *ports, [shape]), opset_imports=[helper.make_opsetid("", 18)]
        )
        Path("big.onnx").write_bytes(model.SerializeToString())

    steps = [{"read": "in.csv"}, {"model": {"path": "big.onnx", "runtime": "native"}}]
    write_model([2**20, 2**20])
    assert "past the limit of 2147483647" in capped(steps, 2)
    write_model([1000, 1000])
    capped(steps, 0)
    assert "past the limit of 999999" in capped(steps, 2, TENSOR_ELEMENTS=999_999)
