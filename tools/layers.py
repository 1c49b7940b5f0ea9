"""Checks that each part of src includes only the parts below it, and that only a few parts name a back end."""

import re
import sys
from collections.abc import Iterator
from pathlib import Path

SOURCES = Path(__file__).resolve().parent.parent / "src"

# From the bottom up. A file may include its own layer and those before it. It is in the layer with the longest path.
LAYERS = (
    "base",
    "io",
    "columns",
    "expr",
    # What the binder must know of a model. The importers and the runtimes come later.
    "models/ops",
    "graph",
    "operators",
    "formats",
    # A plan asks whether a device can run a model, and a running model is a stage of a plan.
    ("plan", "models/tensor_plans"),
    "models",
    "runtime",
    "backends",
    "jobs",
    "frontends",
)

# What a file may include against that order.
EXCEPTIONS = {
    # ONNX Runtime's CUDA provider needs the libraries that our own back end knows how to find.
    ("models/onnxruntime/runtime.cpp", "backends/cuda/libraries.hpp"),
}

MAY_NAME_BACK_ENDS = ("backends/", "models/", "jobs/")
# As a word, or as a part of a name such as `cuda_queue` or `HipDevice`.
BACK_END = re.compile(r"(?i:cuda|opencl|webgpu|wgpu|wgsl|nvrtc|rocm)|(?<![A-Za-z])(?:hip|HIP)(?![a-z])|Hip(?![a-z])")
INCLUDE = re.compile(r'\s*#\s*include\s+"([^"]+)"')

RANKS = {
    folder: rank for rank, layer in enumerate(LAYERS) for folder in ((layer,) if isinstance(layer, str) else layer)
}


def layer_of(path: str) -> str | None:
    return max((folder for folder in RANKS if path.startswith(folder + "/")), key=len, default=None)


def problems_in(path: str, text: str) -> Iterator[str]:
    """The path is relative to src."""
    own = layer_of(path)
    if own is None:
        yield f"src/{path}: its folder is in no layer; add the folder to tools/layers.py"
        return
    for number, line in enumerate(text.splitlines(), 1):
        if (include := INCLUDE.match(line)) and (path, include[1]) not in EXCEPTIONS:
            other = layer_of(include[1])
            if ".." in include[1].split("/"):
                yield f"src/{path}:{number}: include {include[1]} by its path from src"
            elif other is not None and RANKS[other] > RANKS[own]:
                yield f"src/{path}:{number}: {own} may not include {include[1]}, since {other} is above it"
        if not path.startswith(MAY_NAME_BACK_ENDS) and (name := BACK_END.search(line)):
            yield f"src/{path}:{number}: {own} may not name the back end {name[0]}"


def check_layers(sources: Path = SOURCES) -> bool:
    files = sorted(path for path in sources.rglob("*") if path.suffix in (".cpp", ".hpp", ".h", ".def"))
    print(f"layers: {len(files)} files", flush=True)
    found = [each for path in files for each in problems_in(path.relative_to(sources).as_posix(), path.read_text())]
    for problem in found:
        print(problem, file=sys.stderr)
    return not found


if __name__ == "__main__":
    sys.exit(0 if check_layers(*map(Path, sys.argv[1:])) else 1)
