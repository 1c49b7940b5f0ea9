"""The peers' tools at their best settings. Each is imported where it is used, since any may be absent."""

import functools
import os
from collections.abc import Callable, Iterable
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from typing import Any

from jobs.workload import RESULT

# Takes the input file and a folder for the outputs.
Peer = Callable[[Path, Path], None]


def threads() -> int:
    return len(os.sched_getaffinity(0))


def in_parallel(work: Callable[[Any], Any], batches: Iterable[Any]) -> list[Any]:
    with ThreadPoolExecutor(threads()) as pool:
        return list(pool.map(work, batches))


@functools.cache
def one_thread_model(path: Path) -> Any:
    """Batches are scored side by side, which is faster than sharing each among threads."""
    import onnxruntime

    options = onnxruntime.SessionOptions()
    options.intra_op_num_threads = 1
    return onnxruntime.InferenceSession(path, options)


def connect_duckdb() -> Any:
    import duckdb

    db = duckdb.connect(config={"preserve_insertion_order": False, "threads": threads()})
    db.execute("set streaming_buffer_size = '1GB'; set enable_progress_bar = false")
    return db


def duckdb_scan(path: Path, types: dict[str, str], null: str = "") -> str:
    """SQL that reads the file with no sniffing."""
    names = {"i32": "int", "i64": "bigint", "f32": "float", "f64": "double", "text": "varchar"}
    columns = {column: names.get(kind, kind) for column, kind in types.items()}
    dialect = f"""header=true, delim=',', quote='"', escape='"', nullstr='{null}'"""
    return f"read_csv('{path}', auto_detect=false, {dialect}, columns={columns})"


def select_list(values: dict[str, str]) -> str:
    return ", ".join(f"{value} as {name}" for name, value in values.items())


def duckdb_write(query: str, out: Path) -> None:
    connect_duckdb().execute(f"copy ({query}) to '{out / RESULT}'")


def polars_scan(path: Path, types: dict[str, str], null: str | None = None) -> Any:
    import polars as pl

    kinds: dict[str, pl.DataType] = {"i32": pl.Int32(), "i64": pl.Int64(), "f32": pl.Float32(), "text": pl.String()}
    kinds |= {"f64": pl.Float64(), "date": pl.Date(), "timestamp": pl.Datetime("us", "UTC")}
    return pl.scan_csv(path, schema={column: kinds[kind] for column, kind in types.items()}, null_values=null)


def polars_write(query: Any, out: Path) -> None:
    query.sink_csv(out / RESULT, engine="streaming")


def arrow_read(path: Path, types: dict[str, str], null: str = "", multiline: bool = False) -> Any:
    """The whole table: PyArrow's streaming reader would use only one thread."""
    import pyarrow as pa
    from pyarrow import csv

    pa.set_cpu_count(threads())
    kinds = {"i32": pa.int32(), "i64": pa.int64(), "f32": pa.float32(), "text": pa.string()}
    kinds["timestamp"] = pa.timestamp("us", "UTC")
    columns = {column: kinds[kind] for column, kind in types.items()}
    cells = csv.ConvertOptions(column_types=columns, null_values=[null], strings_can_be_null=True)
    return csv.read_csv(
        path, csv.ReadOptions(block_size=4 << 20), csv.ParseOptions(newlines_in_values=multiline), cells
    )


def write_row(row: dict[str, Any], out: Path) -> None:
    (out / RESULT).write_text(f"{','.join(row)}\n{','.join(map(str, row.values()))}\n")
