#!/usr/bin/env python3
"""Write one job's input and pipeline into a folder, for `graphynx run FOLDER/pipeline.yaml`."""

import argparse
from pathlib import Path

from jobs.catalogue import JOBS


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("name", choices=JOBS)
    parser.add_argument("folder", type=Path)
    parser.add_argument("--megabytes", type=float, default=300)
    args = parser.parse_args()

    args.folder.mkdir(parents=True, exist_ok=True)
    workload = JOBS[args.name].make(args.folder, args.megabytes)
    print(f"{workload.pipeline}: {workload.gigabytes * 1000:.0f} MB of input")


if __name__ == "__main__":
    main()
