"""What the machine could do at best."""

import os
import re
import shutil
import subprocess
import sys
from pathlib import Path

from jobs.workload import Workload

HERE = Path(__file__).resolve().parent


def file_to_gpu(workload: Workload) -> float | None:
    """GB/s of the input reaching a GPU unparsed, or None without nvcc."""
    if not shutil.which("nvcc"):
        return None
    program = workload.folder / "file_to_gpu"
    subprocess.run(["nvcc", "-O2", "-o", program, HERE.parent / "flights" / "file_to_gpu.cu"], check=True)
    output = subprocess.check_output([program, workload.table], text=True)
    return max(map(float, re.findall(r"([\d.]+) GB/s", output)))


def matrix_products() -> float:
    """GFLOP/s of all the CPU's cores."""
    # A forced OPENBLAS_CORETYPE would pick slower kernels than the CPU has.
    variables = {name: value for name, value in os.environ.items() if not name.startswith("OPENBLAS_")}
    variables |= {"OPENBLAS_NUM_THREADS": "1", "OMP_NUM_THREADS": "1"}
    return float(subprocess.check_output([sys.executable, HERE / "sgemm.py"], env=variables))
