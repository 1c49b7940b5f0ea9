"""The wide job with other readers, each scoring its batches with ONNX Runtime."""

from collections.abc import Iterable
from pathlib import Path
from typing import Any

import numpy as np

from jobs import peer_tools as tools
from jobs.wide import COLUMNS, MODEL, TYPES, scales

MEANS, DEVIATIONS = (values.astype("f4") for values in scales())
# Few enough rows that the hidden layers stay in cache.
BLOCK = 512


def score(path: Path, x: np.ndarray) -> np.ndarray:
    model = tools.one_thread_model(path.with_name(MODEL))
    blocks = (np.subtract(x[i : i + BLOCK], MEANS, order="C") / DEVIATIONS for i in range(0, len(x), BLOCK))
    return np.concatenate([np.empty(0, "f4"), *(model.run(None, {"x": block})[0][:, 0] for block in blocks)])


def score_batches(path: Path, batches: Iterable[Any], out: Path) -> None:
    p = np.concatenate(tools.in_parallel(lambda batch: score(path, batch.to_tensor().to_numpy()), batches))
    tools.write_row({"n": len(p), "mean": p.mean(dtype="f8"), "low": p.min(), "high": p.max()}, out)


def with_polars(path: Path, out: Path) -> None:
    import polars as pl

    scores = pl.struct(COLUMNS).map_batches(
        lambda rows: pl.Series(score(path, rows.struct.unnest().to_numpy())), pl.Float32, is_elementwise=True
    )
    p = pl.col("p").cast(pl.Float64)
    scored = tools.polars_scan(path, TYPES).select(p=scores)
    tools.polars_write(scored.select(n=pl.len(), mean=p.mean(), low=p.min(), high=p.max()), out)


def with_duckdb(path: Path, out: Path) -> None:
    db = tools.connect_duckdb()
    score_batches(path, db.sql(f"from {tools.duckdb_scan(path, TYPES)}").to_arrow_reader(8192), out)


def with_pyarrow(path: Path, out: Path) -> None:
    score_batches(path, tools.arrow_read(path, TYPES).to_batches(), out)


PEERS: dict[str, tools.Peer] = {"polars": with_polars, "duckdb": with_duckdb, "pyarrow": with_pyarrow}
