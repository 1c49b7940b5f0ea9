"""Every job, by name."""

from dataclasses import dataclass

from jobs import clicks, flights, parquet, parse, quoted, wide
from jobs.workload import Maker


@dataclass(frozen=True)
class Job:
    make: Maker
    # The usual ones of NAME_peers.py, which cannot be asked because it may not import.
    peers: tuple[str, ...]
    # Given if matrix products, not reading, may bind.
    flops_per_row: int = 0


JOBS = {
    "flights": Job(flights.make, ("polars", "duckdb", "pandas")),
    "parquet": Job(parquet.make, ("polars", "duckdb")),
    "parse": Job(parse.make, ("polars", "duckdb", "pyarrow")),
    "wide": Job(wide.make, ("polars", "duckdb", "pyarrow"), wide.FLOPS_PER_ROW),
    "clicks": Job(clicks.make, ("polars", "duckdb")),
    "quoted": Job(quoted.make, ("polars", "duckdb", "pyarrow")),
}
