"""Fixtures that run the command line as a user would."""

import json
import os
import subprocess
from pathlib import Path

import pytest


@pytest.fixture(scope="session")
def program():
    return Path(os.environ["GRAPHYNX"]).resolve()


@pytest.fixture(scope="session")
def graphynx(program):
    """Runs the program, checks its exit status and returns the finished process."""

    def run(*arguments, status=0, cwd=None, stdin=""):
        command = [program, *map(str, arguments)]
        result = subprocess.run(command, cwd=cwd, input=stdin, capture_output=True, text=True, timeout=600)
        assert result.returncode == status, result.stderr
        return result

    return run


@pytest.fixture(scope="session", params=["cpu", "opencl:0", "webgpu:0", "cuda:0"])
def device(request, graphynx):
    listed = [line.split()[:2] for line in graphynx("devices").stdout.splitlines()]
    if [request.param, "usable"] not in listed:
        assert f"GRAPHYNX_REQUIRE_{request.param.partition(':')[0].upper()}" not in os.environ, (
            f"{request.param} is required, but not usable"
        )
        pytest.skip(f"{request.param} is not usable here")
    return request.param


@pytest.fixture
def flow(graphynx, tmp_path):
    """Runs one flow of steps in the test's folder, and returns the finished process."""

    def run(*steps, options=(), status=0, **others):
        pipeline = {"graphynx": 1, "flows": {"main": steps, **others}}
        (tmp_path / "job.yaml").write_text(json.dumps(pipeline, ensure_ascii=False))
        return graphynx("run", "job.yaml", "--report", "report.json", *options, status=status, cwd=tmp_path)

    return run


@pytest.fixture
def rows_of(flow, tmp_path):
    """The rows at the end of a flow, as dicts."""

    def run(*steps, **settings):
        flow(*steps, {"write": "rows.jsonl"}, **settings)
        return [json.loads(line) for line in (tmp_path / "rows.jsonl").read_bytes().splitlines()]

    return run


@pytest.fixture
def here(tmp_path, monkeypatch):
    """The test's folder, as the working directory."""
    monkeypatch.chdir(tmp_path)
    return tmp_path


@pytest.fixture(scope="module")
def client(tmp_path_factory):
    """Of a Dask cluster, whose workers have another working directory than the tests."""
    from distributed import Client, LocalCluster

    options = {"host": "127.0.0.1", "dashboard_address": "127.0.0.1:0", "scheduler_kwargs": {"dashboard": False}}
    folder = tmp_path_factory.mktemp("workers")
    with (
        LocalCluster(n_workers=2, threads_per_worker=1, local_directory=folder, **options) as cluster,
        Client(cluster) as client,
    ):
        yield client
