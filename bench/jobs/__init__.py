"""The benchmarks' jobs. Each module makes a job's files from a seed, and NAME_peers.py does it with other tools."""

import sys
from pathlib import Path

# The flights scripts also run on their own, so they import each other by their plain names.
sys.path.append(str(Path(__file__).resolve().parent.parent / "flights"))
