"""A run keeps within the memory and the threads of its Dask worker."""

from pathlib import Path

import graphynx as gx
import pytest

LIMIT = 8_000_000


@pytest.fixture(scope="module", autouse=True)
def small_workers(client):
    """They state the limit, but do not enforce it: Python alone is larger."""

    def lower(dask_worker):
        manager = dask_worker.memory_manager
        manager.memory_pause_fraction = manager.memory_spill_fraction = False
        manager.memory_limit = LIMIT

    client.run(lower)


@pytest.fixture
def rows(here):
    for part in range(2):
        Path(f"in{part}.csv").write_text("k,v\n" + "".join(f"key {row},{part}\n" for row in range(60_000)))
    Path("side.csv").write_text("k,w\n" + "".join(f"key {row},{row}\n" for row in range(0, 90_000, 3)))
    return gx.read(here / "in*.csv")


def test_a_part_has_its_workers_limits_unless_others_are_given(client, rows):
    def limits(**options):
        def look(values):
            from distributed import get_worker

            (helper,) = (one for name, one in get_worker().plugins.items() if name.startswith("graphynx-"))
            return values * 0 + helper.options["memory_limit"] + helper.options["threads"]

        return set(gx.dask.collect(rows.map_batches(look, "v", {"seen": "i64"}), client, **options)["seen"])

    assert limits() == limits(memory_limit=0, threads=0) == {LIMIT // 2 + 1}
    assert limits(memory_limit=50_000_000) == {50_000_001}


def test_a_worker_that_must_spill_gives_what_one_process_does(client, rows):
    joined = rows.join(gx.read(Path("side.csv").absolute()), on="k", how="left")
    for flow in (joined, joined.group_by("k").agg("sum(v)", "max(w)"), rows.unique("k", keep="last")):
        assert gx.dask.collect(flow, client).to_dict() == flow.collect().to_dict()


def test_a_run_inside_any_task_keeps_within_them_too(client, rows, here):
    def task(pattern, output):
        report = gx.read(pattern).sort("k desc").write(output).run()
        return report.threads, any("temporary files" in note for note in report.notes)

    assert client.submit(task, here / "in*.csv", here / "out.csv").result() == (1, True)
    assert not task(here / "in*.csv", here / "out.csv")[1]
