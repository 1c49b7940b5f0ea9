"""The benchmarks' jobs at a tiny size, against their references."""

import sys
from pathlib import Path

import pytest

sys.path.insert(0, str(Path(__file__).resolve().parents[2] / "bench"))
from jobs.catalogue import JOBS
from jobs.workload import RESULT, WrongResult

from jobs import chain, tpch

MEGABYTES = 0.5


def run(graphynx, workload, out, device):
    # Only the host takes the first rows of a sort.
    strict = [] if device.startswith("webgpu") or '"limit"' in workload.pipeline.read_text() else ["--strict"]
    graphynx("run", workload.pipeline, "--set", f"out={out}", "--device", device, *strict)


@pytest.mark.parametrize("name", JOBS)
def test_a_job_matches_its_reference(graphynx, device, name, tmp_path):
    workload = JOBS[name].make(tmp_path, MEGABYTES)
    with workload.checked_output() as out:
        run(graphynx, workload, out, device)


@pytest.mark.parametrize("query", tpch.SQL)
def test_tpch_in_decimals_gives_duckdbs_digits(graphynx, query, tmp_path):
    workload = tpch.make(query, tmp_path, megabytes=10, money="decimal(15, 2)")
    with workload.checked_output() as out:
        run(graphynx, workload, out, "cpu")


def test_the_chain_matches_its_reference(graphynx, device, tmp_path):
    workload = chain.make(tmp_path, steps=20)
    with workload.checked_output() as out:
        run(graphynx, workload, out, device)


@pytest.mark.parametrize("name", sorted(JOBS.keys() - {"flights", "parquet"}))
def test_a_check_notices_a_wrong_value_in_any_column(graphynx, name, tmp_path):
    workload, out = JOBS[name].make(tmp_path, MEGABYTES), tmp_path / "out"
    run(graphynx, workload, out, "cpu")
    header, first, *rest = (out / RESULT).read_text().splitlines()
    cells = first.split(",")
    for i in range(len(cells)):
        wrong = ",".join([*cells[:i], "99999999", *cells[i + 1 :]])
        (out / RESULT).write_text("\n".join([header, wrong, *rest]))
        with pytest.raises(WrongResult):
            workload.check(out)
