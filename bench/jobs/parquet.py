"""The flights job from Parquet, as PyArrow writes it by default. Typed files have no dirt."""

import dataclasses
from pathlib import Path

from pyarrow import csv, parquet

from jobs import flights
from jobs.workload import INPUT, Workload


def make(folder: Path, megabytes: float) -> Workload:
    """It has the rows of so many megabytes of CSV."""
    workload = flights.make(folder, megabytes, dirt=0)
    pipeline = workload.pipeline.read_text()
    for name in (INPUT, "planes.csv", "weather.csv"):
        target = (folder / name).with_suffix(".parquet")
        options = csv.ConvertOptions(null_values=["NA"], column_types={"dep_delay": "int32", "distance": "int32"})
        parquet.write_table(csv.read_csv(folder / name, convert_options=options), target)
        (folder / name).unlink()
        pipeline = pipeline.replace(name, target.name)
    workload.pipeline.write_text(pipeline)
    return dataclasses.replace(workload, input_name="input.parquet")
