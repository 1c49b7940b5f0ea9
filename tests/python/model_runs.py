"""Runs model steps over files in the working directory."""

import json
from pathlib import Path

import numpy as np
import skl2onnx


def read(path="in.csv", **options):
    return {"read": {"path": path, "rejects": "bad.csv"} | options}


def model_step(path="model", output="prediction", column="got", **options):
    return {"model": {"path": path, "outputs": {output: column}} | options}


def assert_scores(rows, wanted, column="got"):
    np.testing.assert_allclose([row[column] for row in rows], wanted, rtol=1e-4, atol=1e-4, err_msg=column)


def unmatched():
    """By column, from the report of the last run."""
    return {each["column"]: each["values"] for each in json.loads(Path("report.json").read_text())["unmatched"]}


def export(model, x, path="model", **options):
    Path(path).write_bytes(skl2onnx.to_onnx(model, x[:1], target_opset=18, **options).SerializeToString())
    return model
