"""What users wrote or stored with each format version still gives what it gave. See tests/compatibility/README.md."""

import shutil
import subprocess
import sys
from pathlib import Path

import pytest

VERSIONS = sorted((Path(__file__).resolve().parents[1] / "compatibility").glob("v*"))


@pytest.fixture(params=VERSIONS, ids=lambda folder: folder.name, autouse=True)
def version(request, here):
    shutil.copytree(request.param, here, dirs_exist_ok=True)
    return request.param.name


def texts_in(folder):
    return {str(path.relative_to(folder)): path.read_text() for path in Path(folder).rglob("*") if path.is_file()}


def test_a_pipeline_file(graphynx):
    graphynx("run", "pipeline.yaml", "--set", "out=now", "--device", "cpu")
    assert texts_in("now") == texts_in("pipeline_gave")


def test_a_fitted_folder(graphynx):
    graphynx("run", "fitted", "--set", "input=sales.csv", "--set", "out=now", "--device", "cpu")
    assert texts_in("now") == texts_in("fitted_gave")


def test_a_cpp_program(program, version):
    done = subprocess.run([program.with_name(f"program_{version}")], capture_output=True, text=True)
    assert (done.stdout, done.stderr) == (Path("program_cpp.txt").read_text(), "")


def test_a_python_program():
    # Its input has a title line, of which a note tells.
    command = [sys.executable, "-Wignore:sales.csv", "program.py"]
    done = subprocess.run(command, capture_output=True, text=True)
    assert (done.stdout, done.stderr) == (Path("program_py.txt").read_text(), "")
