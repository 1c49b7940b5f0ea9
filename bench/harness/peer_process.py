"""One peer in a process of its own: `python -m harness.peer_process JOB PEER SMALL_INPUT INPUT OUT`.

It warms up on the small input and says "ready", or "absent" if it lacks a package. Then, for each line of standard
input, it does the job and prints the seconds.
"""

import functools
import importlib
import sys
import tempfile
import time
from pathlib import Path


def main() -> None:
    job, name = sys.argv[1:3]
    small, table, out = map(Path, sys.argv[3:])
    try:
        family, *variant = job.split("_")
        peer = functools.partial(importlib.import_module(f"jobs.{family}_peers").PEERS[name], *variant)
        with tempfile.TemporaryDirectory() as scratch:
            peer(small, Path(scratch))
    except ImportError:
        print("absent")
        return
    print("ready", flush=True)
    for _ in sys.stdin:
        start = time.perf_counter()
        peer(table, out)
        print(time.perf_counter() - start, flush=True)


if __name__ == "__main__":
    main()
