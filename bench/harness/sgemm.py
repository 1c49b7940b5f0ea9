"""Prints the GFLOP/s of f32 matrix products on resident data, one on each core. BLAS must be set to one thread."""

import os
import time
from concurrent.futures import ThreadPoolExecutor

import numpy as np

SIZE, PRODUCTS, RUNS = 1024, 10, 5


def flops_of_one_core(seed: int) -> float:
    a, b, c = np.random.default_rng(seed).random((3, SIZE, SIZE), np.float32)
    start = time.perf_counter()
    for _ in range(PRODUCTS):
        np.matmul(a, b, out=c)
    return PRODUCTS * 2 * SIZE**3 / (time.perf_counter() - start)


def main() -> None:
    cores = len(os.sched_getaffinity(0))
    with ThreadPoolExecutor(cores) as pool:
        print(max(sum(pool.map(flops_of_one_core, range(cores))) for _ in range(RUNS)) / 1e9)


if __name__ == "__main__":
    main()
