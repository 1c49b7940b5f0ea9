"""The flights job as it is written today with other tools.

Polars and DuckDB stream, and score batches in parallel with ONNX Runtime, or with PyTorch on a GPU. The peers are let
off the rejects file and the row order: they skip bad rows or null bad cells.
"""

import functools
import math
from collections.abc import Callable
from pathlib import Path

import numpy as np
import pyarrow as pa
from check import CARRIERS, NULLS, ORIGINS, THRESHOLD
from dataset import EXAMPLE

from jobs.peer_tools import Peer, connect_duckdb, in_parallel, one_thread_model

# Thirteen numbers, then the indices of the two one-hot features that are set.
FEATURES = [f"f{i}" for i in range(15)]
AT_RISK = ["time_hour", "carrier", "flight", "p_late"]
Scorer = Callable[[list[np.ndarray]], np.ndarray]
SQL = """
select f.time_hour, upper(trim(carrier)) as carrier, f.origin, flight,
  (least(greatest(dep_delay, -30), 300) / 60)::float f0, (ln(distance) - 6.7)::float f1,
  sin(f.hour * pi() / 12)::float f2, cos(f.hour * pi() / 12)::float f3,
  sin(f.month * pi() / 6)::float f4, cos(f.month * pi() / 6)::float f5,
  (isodow(f.time_hour) >= 6)::float f6, (coalesce(f.year - p.year, 12) / 10)::float f7,
  (coalesce(seats, 140) / 100)::float f8, ((coalesce(temp, 55) - 55) / 18)::float f9,
  (least(coalesce(wind_speed, 10), 50) / 10)::float f10, sqrt(coalesce(precip, 0))::float f11,
  (coalesce(visib, 10) / 10)::float f12,
  (list_position($origins, f.origin) + 12)::utinyint f13,
  (list_position($carriers, upper(trim(carrier))) + 15)::utinyint f14
from {} f left join {} p using (tailnum) left join {} w on f.origin = w.origin and f.time_hour = w.time_hour
where dep_delay is not null and distance > 0
"""
CSV_SCANS = [
    f"""read_csv($input, nullstr={list(NULLS)}, ignore_errors=true, quote='"', escape='"',
        types={{'dep_delay': 'int', 'distance': 'int', 'time_hour': 'timestamp'}})""",
    "read_csv($planes, nullstr='NA')",
    "read_csv($weather, nullstr='NA', sample_size=-1, types={'time_hour': 'timestamp'})",
]
# As plain timestamps, which DuckDB takes apart faster than those with a zone.
PARQUET_SCANS = [
    "(select * replace (make_timestamp(epoch_us(time_hour)) as time_hour) from read_parquet($input))",
    "read_parquet($planes)",
    "(select * replace (make_timestamp(epoch_us(time_hour)) as time_hour) from read_parquet($weather))",
]


def with_duckdb(path: Path, out: Path, score: Scorer) -> None:
    def finish(batch: pa.RecordBatch) -> tuple[pa.Table, pa.Table]:
        p = score([batch[name].to_numpy() for name in FEATURES])
        t = pa.Table.from_batches([batch]).append_column("p_late", pa.array(p))
        sums = t.group_by(["carrier", "origin"], use_threads=False).aggregate([([], "count_all"), ("p_late", "sum")])
        return t.select(AT_RISK).filter(pa.array(p >= THRESHOLD)), sums

    values: dict[str, object] = {name: str(path.with_stem(name)) for name in ("planes", "weather")}
    values |= {"input": str(path), "origins": ORIGINS, "carriers": CARRIERS}
    db = connect_duckdb()
    query = SQL.format(*(CSV_SCANS if path.suffix == ".csv" else PARQUET_SCANS))
    parts = in_parallel(finish, db.sql(query, params=values).to_arrow_reader(122_880))
    at_risk, sums = map(pa.concat_tables, zip(*parts, strict=True))
    db.from_arrow(at_risk).write_csv(str(out / "at_risk.csv"))
    db.from_arrow(sums).aggregate("carrier, origin, sum(count_all), sum(p_late_sum) / sum(count_all)").write_csv(
        str(out / "by_carrier.csv")
    )


def with_polars(path: Path, out: Path, score: Scorer) -> None:
    import polars as pl

    c = pl.col
    if path.suffix == ".csv":
        types = {"dep_delay": pl.Int32, "distance": pl.Int32}
        flights = pl.scan_csv(path, schema_overrides=types, ignore_errors=True, truncate_ragged_lines=True)
        planes = pl.scan_csv(path.with_stem("planes"), null_values="NA", infer_schema_length=None)
        weather = pl.scan_csv(path.with_stem("weather"), null_values="NA", infer_schema_length=None)
        instant = c("time_hour").str.to_datetime("%Y-%m-%dT%H:%M:%SZ")
    else:
        flights, planes, weather = (pl.scan_parquet(path.with_stem(name)) for name in (path.stem, "planes", "weather"))
        instant = c("time_hour")
    hour, month = c("hour") * (math.pi / 12), c("month") * (math.pi / 6)
    dense = [
        c("dep_delay").clip(-30, 300) / 60, c("distance").log() - 6.7,
        hour.sin(), hour.cos(), month.sin(), month.cos(),
        c("weekend"), (c("year") - c("built")).fill_null(12) / 10, c("seats").fill_null(140) / 100,
        (c("temp").fill_null(55) - 55) / 18, c("wind_speed").fill_null(10).clip(None, 50) / 10,
        c("precip").fill_null(0).sqrt(), c("visib").fill_null(10) / 10,
    ]  # fmt: skip
    hot = [
        c("origin").cast(pl.Enum(ORIGINS)).to_physical() + 13,
        c("carrier").cast(pl.Enum(CARRIERS)).to_physical() + 16,
    ]
    features = pl.struct(
        [e.alias(name) for name, e in zip(FEATURES, [e.cast(pl.Float32) for e in dense] + hot, strict=True)]
    )
    p_late = features.map_batches(
        lambda s: pl.Series(score([field.to_numpy() for field in s.struct.unnest()])), pl.Float32, is_elementwise=True
    )
    scored = (
        flights.filter(c("dep_delay").is_not_null() & (c("distance") > 0))
        .with_columns(
            c("carrier").str.strip_chars().str.to_uppercase(),
            weekend=instant.dt.weekday() >= 6,
        )
        .join(planes.select("tailnum", "seats", built="year"), on="tailnum", how="left")
        .join(
            weather.select("origin", "time_hour", "temp", "wind_speed", "precip", "visib"),
            on=["origin", "time_hour"],
            how="left",
        )
        .select("time_hour", "carrier", "origin", "flight", p_late=p_late)
        .cache()
    )
    at_risk = scored.filter(c("p_late") >= THRESHOLD).select(AT_RISK).sink_csv(out / "at_risk.csv", lazy=True)
    means = scored.group_by("carrier", "origin").agg(pl.len(), c("p_late").cast(pl.Float64).mean())
    summary = pl.collect_all([at_risk, means], engine="streaming")[1]
    summary.write_csv(out / "by_carrier.csv")


def with_pandas(path: Path, out: Path, score: Scorer) -> None:
    import pandas as pd

    f = pd.read_csv(path, on_bad_lines="skip", dtype={"distance": str})
    f["distance"] = pd.to_numeric(f["distance"], errors="coerce")
    f = f[f.dep_delay.notna() & (f.distance > 0)].assign(carrier=lambda d: d.carrier.str.strip().str.upper())
    planes = pd.read_csv(path.with_name("planes.csv"))[["tailnum", "year", "seats"]].rename(columns={"year": "built"})
    weather = pd.read_csv(path.with_name("weather.csv"))[
        ["origin", "time_hour", "temp", "wind_speed", "precip", "visib"]
    ]
    f = f.merge(planes, on="tailnum", how="left").merge(weather, on=["origin", "time_hour"], how="left")
    hour, month = f.hour * (math.pi / 12), f.month * (math.pi / 6)
    dense = [
        f.dep_delay.clip(-30, 300) / 60, np.log(f.distance) - 6.7,
        np.sin(hour), np.cos(hour), np.sin(month), np.cos(month),
        pd.to_datetime(f.time_hour, format="ISO8601").dt.weekday >= 5,
        (f.year - f.built).fillna(12) / 10, f.seats.fillna(140) / 100,
        (f.temp.fillna(55) - 55) / 18, f.wind_speed.fillna(10).clip(upper=50) / 10,
        np.sqrt(f.precip.fillna(0)), f.visib.fillna(10) / 10,
    ]  # fmt: skip
    hot = [pd.Categorical(f.origin, ORIGINS).codes + 13, pd.Categorical(f.carrier, CARRIERS).codes + 16]
    f["p_late"] = score([e.to_numpy("f4") for e in dense] + hot)
    f.loc[f.p_late >= THRESHOLD, AT_RISK].to_csv(out / "at_risk.csv", index=False)
    f.groupby(["carrier", "origin"]).p_late.agg(["size", "mean"]).to_csv(out / "by_carrier.csv")


def cpu_scorer() -> Scorer:
    session = one_thread_model(EXAMPLE / "delay.onnx")

    def score_block(columns: list[np.ndarray]) -> np.ndarray:
        x = np.zeros((len(columns[0]), 32), "f4")
        x[:, :13] = np.array(columns[:13]).T
        for hot in columns[13:]:
            x[np.arange(len(x)), hot] = 1
        return np.asarray(session.run(None, {"x": x})[0][:, 0])

    def score(columns: list[np.ndarray], block: int = 16_384) -> np.ndarray:
        starts = range(0, max(len(columns[0]), 1), block)
        return np.concatenate([score_block([c[i : i + block] for c in columns]) for i in starts])

    return score


@functools.cache
def cuda_scorer() -> Scorer:
    import onnx
    import torch

    tensors = onnx.load(EXAMPLE / "delay.onnx").graph.initializer
    w = {t.name: torch.tensor(onnx.numpy_helper.to_array(t), device="cuda") for t in tensors}

    def score(columns: list[np.ndarray]) -> np.ndarray:
        given = torch.from_numpy(np.array(columns, "f4")).cuda().T
        x = torch.nn.functional.pad(given[:, :13], (0, 19)).scatter_(1, given[:, 13:].long(), 1)
        for layer in range(2):
            x = torch.addmm(w[f"b{layer}"], x, w[f"w{layer}"]).relu_()
        return np.asarray(torch.addmm(w["b2"], x, w["w2"]).sigmoid_()[:, 0].cpu())

    return score


PEERS: dict[str, Peer] = {
    "polars": lambda path, out: with_polars(path, out, cpu_scorer()),
    "duckdb": lambda path, out: with_duckdb(path, out, cpu_scorer()),
    "pandas": lambda path, out: with_pandas(path, out, cpu_scorer()),
    "polars+cuda": lambda path, out: with_polars(path, out, cuda_scorer()),
    "duckdb+cuda": lambda path, out: with_duckdb(path, out, cuda_scorer()),
}
