"""The work of bench_arrays.cpp, by torch.compile: torch_arrays.py cuda|cpu ELEMENTS"""

import statistics
import sys
import time
from collections.abc import Callable

import torch

LAUNCHES = 10
WORK: dict[str, Callable[[torch.Tensor, torch.Tensor], torch.Tensor]] = {
    "map": lambda x, _: torch.relu(x * 2),
    "zip": lambda x, y: x * 2 + y,
    "chain": lambda x, _: (torch.relu(x * 2 + 3) * 2 - 9).abs().clamp(max=20),
    "scan": lambda x, _: x.cumsum(0),
    "sum": lambda x, _: x.sum(),
}


def seconds_of(work: Callable[..., torch.Tensor], x: torch.Tensor, y: torch.Tensor) -> float:
    finish = torch.cuda.synchronize if x.is_cuda else lambda: None
    finish()
    start = time.perf_counter()
    for _ in range(LAUNCHES):
        work(x, y)
    finish()
    return (time.perf_counter() - start) / LAUNCHES


def main() -> None:
    x, y = (torch.randint(-8, 9, (int(sys.argv[2]),), dtype=torch.float32, device=sys.argv[1]) for _ in range(2))
    for name, work in WORK.items():
        # CUDA graphs would copy the inputs.
        compiled = torch.compile(work, mode="max-autotune-no-cudagraphs", dynamic=False)
        if not torch.equal(compiled(x, y), work(x, y)):
            sys.exit(f"{name} is wrong")
        print(name, statistics.median(seconds_of(compiled, x, y) for _ in range(9)), flush=True)


if __name__ == "__main__":
    main()
