"""The flights example's tables, for the scripts beside this one."""

import functools
import re
import shutil
import subprocess
import sys
from pathlib import Path

HERE = Path(__file__).resolve().parent
EXAMPLE = HERE.parent.parent / "examples" / "flights"


def unpack(table: str) -> bytes:
    """The CSV text of "flights", "planes" or "weather"."""
    path = EXAMPLE / f"{table}.csv.zst"
    if zstd := shutil.which("zstd") or shutil.which("zstd", path=Path(sys.executable).parent):
        return subprocess.run([zstd, "-dc", path], check=True, stdout=subprocess.PIPE).stdout
    try:
        import pyarrow
    except ImportError:
        sys.exit(f"reading {path} needs the zstd program or pyarrow")
    return bytes(pyarrow.input_stream(path).read())


@functools.cache
def clean_flights() -> list[bytes]:
    """The header and the rows as published.

    The table is stored once, dirtied. original_rows.csv holds what its dirty rows were, by index from 0.
    """
    header, *rows = re.findall(rb'((?:[^"\n]+|"[^"]*")+)\n', unpack("flights"))
    for line in (HERE / "original_rows.csv").read_bytes().splitlines()[1:]:
        index, _, original = line.partition(b",")
        rows[int(index)] = original
    return [header, *rows]


def copy_example(folder: Path) -> None:
    """The example's pipeline and model, with side tables that are as plain as those the peers get."""
    for table in ("planes", "weather"):
        (folder / f"{table}.csv").write_bytes(unpack(table))
    shutil.copy(EXAMPLE / "delay.onnx", folder)
    (folder / "pipeline.yaml").write_text((EXAMPLE / "pipeline.yaml").read_text().replace(".csv.zst", ".csv"))
