"""A group-by over scattered integer keys, in random order, with every group written."""

from pathlib import Path

import numpy as np

from jobs.workload import INPUT, RESULT, SEED, Workload, mapping, require, write_pipeline

SIZES = {"100": 100, "100k": 100_000, "10m": 10_000_000}
TYPES = {"id": "i64", "items": "i32", "price": "f64"}
TOTALS = {"n": "count(*)", "all_items": "sum(items)", "mean_price": "avg(price)"}
ROW_BYTES = 19


def write_rows(path: Path, ids: np.ndarray, items: np.ndarray, cents: np.ndarray) -> None:
    import polars as pl

    pl.DataFrame({"id": ids, "items": items, "price": cents / 100}).write_csv(path, float_precision=2)


def make(size: str, folder: Path, megabytes: float) -> Workload:
    rng = np.random.default_rng(SEED)
    rows = round(megabytes * 1e6 / ROW_BYTES)
    # Every key occurs. A file that is too short for them all still repeats some.
    groups = min(SIZES[size], rows - rows // 10)
    keys = rng.permutation(np.concatenate([np.arange(groups), rng.integers(0, groups, rows - groups)]))
    ids = 10**8 + np.sort(rng.choice(9 * 10**8, groups, replace=False))
    items, cents = rng.integers(1, 10, rows), rng.integers(1, 100_000, rows)
    write_rows(folder / INPUT, ids[keys], items, cents)
    write_pipeline(folder, TYPES, [f"aggregate: {{by: [id], values: {mapping(TOTALS)}}}"])
    counts = np.bincount(keys)
    want = {
        "id": ids,
        "n": counts,
        "all_items": np.bincount(keys, items),
        "mean_price": np.bincount(keys, cents) / counts / 100,
    }

    def check(out: Path) -> None:
        got = np.loadtxt(out / RESULT, [(name, "f8") for name in want], delimiter=",", skiprows=1, ndmin=1)
        require(len(got) == groups, f"{len(got)} groups, want {groups}")
        got = got[np.argsort(got["id"])]
        for name, values in want.items():
            require(np.allclose(got[name], values, rtol=1e-11, atol=0), f"wrong {name}")

    return Workload(folder, check)
