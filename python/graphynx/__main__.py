"""The `graphynx` command of the wheel."""

import os
import signal
import sys

from graphynx import _native


def main() -> None:
    program = os.path.join(os.path.dirname(_native.__file__), "native", "bin", "graphynx")
    # Python ignores these signals, and the program would inherit that.
    for ignored in (signal.SIGPIPE, signal.SIGXFSZ):
        signal.signal(ignored, signal.SIG_DFL)
    # A conda environment has a C++ library of its own, which its Arrow and its model runtimes need.
    if os.path.exists(runtime := os.path.join(sys.base_prefix, "lib", "libstdc++.so.6")) and os.path.isdir(
        os.path.join(sys.base_prefix, "conda-meta")
    ):
        os.environ.setdefault("LD_PRELOAD", runtime)
    os.execv(program, ["graphynx", *sys.argv[1:]])


if __name__ == "__main__":
    main()
