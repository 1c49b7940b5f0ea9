"""The ways in which each engine runs a job. Whatever is prepared here is outside the timing."""

import re
import subprocess
from collections.abc import Callable
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from typing import Literal

import graphynx as gx
import polars as pl
import pyarrow as pa
from harness.program import AS_THE_PEERS

from suite.inputs import Inputs
from suite.job import Job, Route

# Each Arrow type's name in graphynx, and in DuckDB.
TYPE_NAMES = {
    pa.int32(): ("i32", "int"),
    pa.int64(): ("i64", "bigint"),
    pa.float64(): ("f64", "double"),
    pa.string(): ("text", "varchar"),
    pa.date32(): ("date", "date"),
    pa.timestamp("us"): ("timestamp", "timestamp"),
}


@dataclass(frozen=True)
class Contender:
    engine: str
    variant: str
    run: Callable[[], object]
    """Gives a table, or the path of a CSV file."""
    is_long_shot: bool = False
    """It is tried only if its engine's other variant comes close to the best peer."""


@dataclass(frozen=True)
class Engines:
    job: Job
    route: Route
    inputs: Inputs
    program: Path
    out: Path

    def graphynx(self, threads: int, label: str = "graphynx", memory_limit: str | None = None) -> Contender:
        job = self.job
        if self.route == "memory":
            tables = [self.inputs.table(name) for name in job.tables]
            return Contender(
                label, "", lambda: job.graphynx(*map(gx.read, tables)).collect(device="cpu", threads=threads).to_arrow()
            )
        pipeline, result = self.out / f"{label}.yaml", self.out / f"{label}.csv"
        self._flow_over_files().write(result).save(pipeline)
        options = [*AS_THE_PEERS, "--device=cpu", f"--threads={threads}"]
        options += [f"--memory-limit={memory_limit}"] if memory_limit else []

        def run() -> Path:
            done = subprocess.run([self.program, "run", pipeline, *options], capture_output=True, text=True)
            if done.returncode != 0:
                raise RuntimeError(done.stderr.strip() or f"the exit status is {done.returncode}")
            return result

        return Contender(label, "", run)

    def _flow_over_files(self) -> gx.Flow:
        """A declared column is parsed even if nothing uses it, so only those that the job names are declared."""
        files = {name: self.inputs.file(name, self.job.file_format) for name in self.job.tables}
        named = set(re.findall(r"\w+", gx.Pipeline([self.job.graphynx(*map(gx.read, files.values()))]).to_yaml()))

        def read(name: str) -> gx.Flow:
            fields = (field for field in self.inputs.table(name).schema if field.name in named)
            return gx.read(files[name], types={field.name: TYPE_NAMES[field.type][0] for field in fields} or None)

        return self.job.graphynx(*map(read, files))

    def polars(self) -> list[Contender]:
        job, result = self.job, self.out / "polars.csv"
        sources = [self._polars_source(name) for name in job.tables]

        def run(engine: Literal["streaming", "in-memory"]) -> object:
            query = job.polars(*(source() for source in sources))
            if self.route == "memory":
                return query.collect(engine=engine)
            query.sink_csv(result, engine=engine, maintain_order=bool(job.ordered_by))
            return result

        return [Contender("polars", engine, partial(run, engine)) for engine in ("streaming", "in-memory")]

    def _polars_source(self, name: str) -> Callable[[], pl.LazyFrame]:
        if self.route == "memory":
            return self.inputs.frame(name).lazy
        path, schema = self.inputs.file(name, self.job.file_format), self._empty_frame(name).collect_schema()
        if self.job.file_format == "csv":
            return lambda: pl.scan_csv(path, schema=schema)
        return lambda: pl.scan_ndjson(path, schema=schema)

    def _empty_frame(self, name: str) -> pl.LazyFrame:
        return pl.DataFrame(self.inputs.table(name).schema.empty_table()).lazy()

    def result_schema(self) -> pl.Schema:
        return self.job.polars(*map(self._empty_frame, self.job.tables)).collect_schema()

    def duckdb(self) -> list[Contender]:
        job, database, result = self.job, self.inputs.database, self.out / "duckdb.csv"

        def query_over(source_of: Callable[[str], str]) -> str:
            return job.duckdb.format_map({name: f"{source_of(name)} as {name}" for name in job.tables})

        def fetch(query: str) -> object:
            return database.sql(query).to_arrow_table()

        def copy(query: str) -> Path:
            database.execute(f"copy ({query}) to '{result}'")
            return result

        if self.route == "memory":
            contenders = [
                Contender("duckdb", "own tables", partial(fetch, query_over(self.inputs.duckdb_table))),
                Contender("duckdb", "Arrow", partial(fetch, query_over(self.inputs.duckdb_view)), is_long_shot=True),
            ]
        else:
            contenders = [Contender("duckdb", "", partial(copy, query_over(self._duckdb_scan)))]
        database.execute(f"set preserve_insertion_order = {bool(job.ordered_by)}")
        return contenders

    def _duckdb_scan(self, name: str) -> str:
        path = self.inputs.file(name, self.job.file_format)
        columns = {field.name: TYPE_NAMES[field.type][1] for field in self.inputs.table(name).schema}
        if self.job.file_format == "jsonl":
            return f"read_json('{path}', format='newline_delimited', columns={columns})"
        dialect = """header=true, delim=',', quote='"', escape='"'"""
        return f"read_csv('{path}', auto_detect=false, {dialect}, columns={columns})"
