"""Models that are too large to fuse, against ONNX Runtime and PyTorch."""

import json
import os
import subprocess
import sys
from pathlib import Path

import numpy as np
import onnx
import onnxruntime
import pytest
from onnx import helper, numpy_helper
from safetensors.numpy import load_file
from scoring import download, score, score_all

BENCH = Path(__file__).resolve().parents[2] / "bench"
sys.path.insert(0, str(BENCH))
from jobs import resnet  # noqa: E402

TORCH_PYTHON = os.environ.get("GRAPHYNX_TORCH_PYTHON", sys.executable)
IMAGE = (9, 12, 30, 33)
# An operator, the shape of its input, those of its weights, and its attributes.
LAYERS = [
    ("Conv", IMAGE, [(20, 12, 3, 3), (20,)], {"pads": [1] * 4}),
    ("Conv", IMAGE, [(18, 4, 3, 2)], {"group": 3, "strides": [2, 1], "dilations": [1, 2], "pads": [0, 1, 2, 0]}),
    ("Conv", IMAGE, [(12, 1, 5, 5)], {"group": 12, "pads": [2] * 4}),
    ("Conv", IMAGE, [(7, 12, 1, 1)], {}),
    ("Conv", (9, 12, 500), [(8, 12, 5)], {"strides": [2]}),
    ("Conv", (2, 3, 9, 10, 11), [(4, 3, 2, 3, 2)], {"pads": [1] * 6}),
    ("MaxPool", IMAGE, [], {"kernel_shape": [3, 2], "strides": [2, 2], "pads": [1] * 4, "ceil_mode": 1}),
    ("AveragePool", IMAGE, [], {"kernel_shape": [3, 3], "pads": [1] * 4}),
    ("AveragePool", IMAGE, [], {"kernel_shape": [3, 3], "strides": [2, 2], "pads": [1] * 4, "count_include_pad": 1}),
    ("MatMul", (70, 129), [(129, 67)], {}),
    ("MatMul", (5, 3, 40, 50), [(3, 50, 70)], {}),
    ("MatMul", (6, 40, 50), [(6, 50, 33)], {}),
    ("Gemm", (129, 70), [(67, 129), (67,)], {"transA": 1, "transB": 1}),
    ("Softmax", (20, 3000), [], {}),
    ("Softmax", IMAGE, [], {"axis": 1}),
    ("LayerNormalization", (9, 40, 100), [(100,), (100,)], {}),
    ("ReduceMean", IMAGE, [], {"axes": [0, 2]}),
]


def require_provider(device, runtime):
    has_cuda = "CUDAExecutionProvider" in onnxruntime.get_available_providers()
    if runtime == "onnxruntime" and device != "cpu" and not (device == "cuda:0" and has_cuda):
        pytest.skip("ONNX Runtime has no provider for this device")


def write_layer(path, kind, shape, weights, attributes, random):
    stored = [
        numpy_helper.from_array(random.standard_normal(dims, "f4") / 8, f"w{i}") for i, dims in enumerate(weights)
    ]
    nodes = [
        helper.make_node(kind, ["x", *(each.name for each in stored)], ["z"], **attributes),
        helper.make_node("Relu", ["z"], ["y"]),
    ]
    ports = ([helper.make_tensor_value_info(name, 1, dims)] for name, dims in [("x", ["N", *shape[1:]]), ("y", None)])
    onnx.save(
        helper.make_model(
            helper.make_graph(nodes, kind, *ports, stored), opset_imports=[helper.make_opsetid("", 17)], ir_version=9
        ),
        path,
    )
    return path, {"x": random.standard_normal(shape, "f4")}


@pytest.mark.parametrize("way", ["libraries", "portable", "f16", "bf16"])
def test_large_layers_match_onnx_runtime(program, device, way, tmp_path):
    if way != "libraries" and device != "cuda:0" and (device, way) != ("cpu", "portable"):
        pytest.skip("this device has one way")
    random = np.random.default_rng(1)
    jobs = [write_layer(tmp_path / f"{i}.onnx", *layer, random) for i, layer in enumerate(LAYERS)]
    env = os.environ | ({"GRAPHYNX_PORTABLE": "1"} if way == "portable" else {})
    results = score_all(program, tmp_path, jobs, device, precision=way if "16" in way else "f32", env=env)
    errors = []
    for layer, (model, inputs), scored in zip(LAYERS, jobs, results, strict=True):
        assert scored.outputs, (layer, scored.words)
        errors.append(np.abs(scored.outputs["y"] - onnxruntime.InferenceSession(model).run(None, inputs)[0]).max())
        assert errors[-1] < {"f16": 1e-2, "bf16": 1e-1}.get(way, 2e-5), layer
    assert (max(errors) > 1e-4) == ("16" in way)


@pytest.fixture(scope="module")
def trained(tmp_path_factory):
    """ResNet-18 in each form, some images, and PyTorch's logits for them."""
    folder = tmp_path_factory.mktemp("resnet")
    (folder / "weights.safetensors").symlink_to(
        os.environ.get("GRAPHYNX_RESNET") or download(resnet.REPOSITORY, "model.safetensors")
    )
    resnet.write_images(folder / "images", 3)
    resnet.write_onnx(folder / "weights.safetensors", folder / "resnet.onnx")
    arguments = ["weights.safetensors", "images", "logits", "cpu", "f32", "0", "resnet.pt"]
    subprocess.run([TORCH_PYTHON, BENCH / "models" / "torch_resnet.py", *arguments], cwd=folder, check=True)
    return folder, load_file(folder / "images"), load_file(folder / "logits")["logits"]


@pytest.mark.parametrize(
    ("model", "runtime"),
    [("weights.safetensors", "native"), ("weights.safetensors", "onnxruntime"), ("weights.safetensors", "torch"),
     ("resnet.onnx", "native"), ("resnet.onnx", "onnxruntime"), ("resnet.pt", "torch")],
)  # fmt: skip
def test_resnet_agrees_with_pytorch(program, trained, device, model, runtime, tmp_path):
    if device not in ("cpu", "cuda:0") and (model, runtime) != ("resnet.onnx", "native"):
        pytest.skip("it is tested on another device")
    require_provider(device, runtime)
    folder, images, logits = trained
    outputs = score(program, tmp_path, folder / model, images, device=device, runtime=runtime)
    np.testing.assert_allclose(outputs["output" if model == "resnet.pt" else "logits"], logits, rtol=0, atol=1e-4)


def test_the_example_classifies_images(program, trained, tmp_path):
    folder, images, logits = trained
    np.save(tmp_path / "images.npy", np.asfortranarray(images["image"]))
    printed = subprocess.check_output(
        [program.with_name("classify_images"), folder / "weights.safetensors", tmp_path / "images.npy"]
    )
    assert list(map(int, printed.split())) == list(logits.argmax(1))


def test_images_pass_through_a_table(flow, trained, tmp_path):
    folder, images, logits = trained
    table = np.zeros(3, [("id", "i8"), ("image", "f4", 3 * 224 * 224)])
    table["id"], table["image"] = [0, 1, 2], images["image"].reshape(3, -1)
    np.save(tmp_path / "in.npy", table)
    model = {"path": str(folder / "resnet.pt"), "shapes": {"image": [3, 224, 224]}, "outputs": {"output": "scripted"}}
    steps = [
        {"model": model},
        {"filter": "id <> 1"},
        {"model": str(folder / "resnet.onnx")},
        {"select": ["logits", "scripted"]},
    ]
    flow({"read": "in.npy"}, *steps, {"write": "out.npy"})
    for name in ("logits", "scripted"):
        np.testing.assert_allclose(np.load(tmp_path / "out.npy")[name], logits[[0, 2]], rtol=0, atol=1e-4)


@pytest.mark.parametrize("runtime", ["native", "onnxruntime"])
def test_minilm_embeds_a_column_of_token_ids(flow, device, runtime, tmp_path):
    require_provider(device, runtime)
    path = os.environ.get("GRAPHYNX_MINILM") or download("Xenova/all-MiniLM-L6-v2", "onnx/model.onnx")
    sentences = [[101, 7592, 2088, 102], [101, 1996, 3462, 2003, 2397, 102], [101, 99999, 102], [101, 102]]
    (tmp_path / "in.jsonl").write_text(
        "".join(json.dumps({"ids": ids, "mask": [1] * len(ids)}) + "\n" for ids in sentences)
    )
    tensors = {
        "input_ids": [{"pad": "ids", "to": 8}],
        "attention_mask": [{"pad": "mask", "to": 8}],
        "token_type_ids": ["0"] * 8,
    }
    flow(
        {"read": {"path": "in.jsonl", "rejects": "rejects.csv"}},
        *({"tensor": {"name": name, "dtype": "i64", "values": values}} for name, values in tensors.items()),
        {"model": {"path": path, "runtime": runtime}, "device": device},
        {"select": "last_hidden_state"},
        {"write": "out.npy"},
        options=["--strict", "--device=cpu"],
    )
    ids = np.array([each + [0] * (8 - len(each)) for each in sentences if 99999 not in each])
    (expected,) = onnxruntime.InferenceSession(path).run(
        None, {"input_ids": ids, "attention_mask": (ids > 0) * 1, "token_type_ids": ids * 0}
    )
    np.testing.assert_allclose(np.load(tmp_path / "out.npy"), expected.reshape(3, -1), rtol=0, atol=1e-4)
    _, bad = (tmp_path / "rejects.csv").read_text().splitlines()
    assert "99999" in bad


@pytest.mark.parametrize("runtime", ["native", "onnxruntime", "torch"])
def test_an_index_that_the_model_works_out_is_checked_too(rows_of, device, runtime, tmp_path):
    require_provider(device, runtime)
    if runtime == "torch" and device not in ("cpu", "cuda:0"):
        pytest.skip("libtorch runs on the CPU and on CUDA")
    nodes = [helper.make_node("Add", ["id", "id"], ["at"]), helper.make_node("Gather", ["table", "at"], ["y"])]
    ports = ([helper.make_tensor_value_info(name, kind, ["N"])] for name, kind in [("id", 7), ("y", 1)])
    graph = helper.make_graph(nodes, "g", *ports, [numpy_helper.from_array(np.arange(6, dtype="f4") * 10, "table")])
    onnx.save(helper.make_model(graph, opset_imports=[helper.make_opsetid("", 17)], ir_version=9), tmp_path / "m.onnx")
    (tmp_path / "in.csv").write_text("id\n2\n3\n-3\n-4\n1\n")
    rows = rows_of(
        {"read": {"path": "in.csv", "rejects": "rejects.csv"}},
        {"model": {"path": "m.onnx", "runtime": runtime}, "device": device},
        options=["--strict", "--device=cpu"],
    )
    assert [(row["id"], row["y"]) for row in rows] == [(2, 40), (-3, 0), (1, 20)]
    assert len((tmp_path / "rejects.csv").read_text().splitlines()) == 1 + 2


PACKAGE = """
import sys, torch
from safetensors.torch import save_file
torch.manual_seed(1)
model = torch.nn.Sequential(torch.nn.Linear(3, 8), torch.nn.GELU(), torch.nn.Linear(8, 1)).eval().to(sys.argv[1])
x = torch.randn(50, 3).to(sys.argv[1])
exported = torch.export.export(model, (x,), dynamic_shapes=[{0: torch.export.Dim("rows")}])
torch.export.save(exported, "exported.pt2")
torch._inductor.aoti_compile_and_package(exported, package_path="compiled.pt2")
save_file({"x": x.cpu(), "y": model(x).detach().cpu()}, "expected")
"""


def test_a_compiled_package_scores_rows(flow, rows_of, device, tmp_path):
    if device not in ("cpu", "cuda:0"):
        pytest.skip("libtorch runs on the CPU and on CUDA")
    env = os.environ | {"CXX": os.environ.get("GRAPHYNX_CXX", "g++")}
    subprocess.run([TORCH_PYTHON, "-c", PACKAGE, device], cwd=tmp_path, check=True, env=env)
    expected = load_file(tmp_path / "expected")
    np.savetxt(tmp_path / "in.csv", expected["x"], "%.9g", ",", header="a,b,c", comments="")
    rows = rows_of(
        {"read": "in.csv"},
        {"model": {"path": "compiled.pt2", "features": ["a", "b", "c"]}},
        options=["--strict", "--device", device],
    )
    np.testing.assert_allclose([[row["output"]] for row in rows], expected["y"], atol=1e-6)
    for path, features, words in [
        ("compiled.pt2", "[a, b]", "does not take these inputs"),
        ("exported.pt2", "[a, b, c]", "aoti_compile_and_package"),
    ]:
        model = {"path": path, "features": features[1:-1].split(", ")}
        assert words in flow({"read": "in.csv"}, {"model": model}, {"write": "out.csv"}, status=2).stderr


def test_external_data_goes_into_a_fitted_folder(graphynx, tmp_path):
    path, _ = write_layer(tmp_path / "m.onnx", "MatMul", (1, 2), [(2, 1)], {}, np.random.default_rng(1))
    weights = numpy_helper.to_array(onnx.load(path).graph.initializer[0])
    onnx.save(onnx.load(path), path, save_as_external_data=True, location="m.data", size_threshold=0)
    (tmp_path / "in.csv").write_text("a,b\n0,4\n2,0\n")
    steps = [
        {"read": "in.csv"},
        {"min_max": ["a", "b"]},
        {"model": {"path": "m.onnx", "features": ["a", "b"]}},
        {"select": "y"},
        {"write": "-"},
    ]
    (tmp_path / "job.yaml").write_text(json.dumps({"graphynx": 1, "flows": {"main": steps}}))
    graphynx("fit", "job.yaml", "--output", "fitted", cwd=tmp_path)
    for name in ("m.onnx", "m.data"):
        (tmp_path / name).unlink()
    printed = graphynx("run", "fitted", "--set", "input=in.csv", cwd=tmp_path).stdout
    np.testing.assert_allclose(np.array(printed.split()[1:], "f4"), np.maximum(weights[::-1, 0], 0))
