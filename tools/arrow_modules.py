"""Builds the module for Parquet and Arrow IPC against the versions of Arrow that come inside pyarrow."""

import sys
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

from bundle import COMPILER, link_flags, run

ROOT = Path(__file__).resolve().parent.parent
# Beside the one that the build has made a module for. pyproject.toml names them too.
PYARROW_VERSIONS = [26, 27]


def build_module(major: int, build: Path, target: Path) -> None:
    folder = build.resolve() / f"wheel/arrow{major}"
    if not (pyarrow := folder / "pyarrow").exists():
        run(sys.executable, "-m", "pip", "install", "--quiet", "--no-deps", "--target", folder, f"pyarrow=={major}.*")
    sources = [*sorted((ROOT / "src/formats/arrow/module").glob("*.cpp")), ROOT / "src/base/turns.cpp"]
    (whole := folder / "module.cpp").write_text("".join(f'#include "{source}"\n' for source in sources))
    flags = ["-std=c++20", "-O2", "-DNDEBUG", "-fPIC", "-fvisibility=hidden", f"-fmacro-prefix-map={ROOT}/="]
    headers = [f"-I{ROOT}/include", f"-I{ROOT}/src", f"-isystem{pyarrow}/include"]
    run("ccache", COMPILER, *flags, *headers, "-c", whole, "-o", folder / "module.o")
    libraries = [f"-L{pyarrow}", *(f"-l:lib{name}.so.{major}00" for name in ("parquet", "arrow"))]
    module = target / f"libgraphynx_arrow_{major}.so"
    run(
        COMPILER,
        "-shared",
        link_flags(build),
        "-Wl,--gc-sections,-z,now",
        folder / "module.o",
        *libraries,
        "-o",
        module,
    )


def build_arrow_modules(build: Path, target: Path, jobs: int) -> None:
    with ThreadPoolExecutor(jobs) as pool:
        list(pool.map(lambda major: build_module(major, build, target), PYARROW_VERSIONS))
