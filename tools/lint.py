"""Checks the style and types of all C++ and Python sources, or with --format rewrites their layout."""

import argparse
import subprocess
import sys
from pathlib import Path

from import_cycles import import_cycle
from layers import check_layers
from tidy import run_clang_tidy

ROOT = Path(__file__).resolve().parent.parent
SOURCE_FOLDERS = ("bench", "cli", "examples", "include", "python", "src", "tests", "tools")


def sources(*suffixes: str) -> list[Path]:
    found = (path for folder in SOURCE_FOLDERS for path in (ROOT / folder).rglob("*") if path.suffix in suffixes)
    return sorted(path.relative_to(ROOT) for path in found)


def run(command: str, files: list[Path]) -> bool:
    print(f"{command}: {len(files)} files", flush=True)
    return subprocess.run([*command.split(), *files], cwd=ROOT, check=False).returncode == 0


def has_no_import_cycle() -> bool:
    if cycle := import_cycle(ROOT / "python" / "graphynx"):
        print(f"python/graphynx: these modules import each other: {' -> '.join(cycle)}", file=sys.stderr)
    return not cycle


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--format", action="store_true", help="rewrite the files instead of checking them")
    parser.add_argument("--build", type=Path, default=ROOT / "build", help="a build folder configured with tests")
    parser.add_argument("--jobs", type=int, default=2)
    parser.add_argument("files", nargs="*", type=Path, help="run clang-tidy on these .cpp files, and nothing else")
    options = parser.parse_args()

    cpp = sources(".cpp", ".hpp", ".h", ".cu")
    python = sources(".py", ".pyi")
    if options.format:
        passed = [
            run("clang-format -i", cpp),
            run("ruff check --quiet --select I --fix", python),
            run("ruff format --quiet", python),
        ]
    elif options.files:
        passed = [run_clang_tidy([file.resolve() for file in options.files], options.build, options.jobs)]
    else:
        compiled = [ROOT / file for file in sources(".cpp")]
        passed = [
            run("clang-format --dry-run --Werror", cpp),
            run("ruff format --check --quiet", python),
            run("ruff check --quiet", python),
            has_no_import_cycle(),
            check_layers(),
            run("mypy", [file for file in python if file.parts[0] != "tests"]),
            run_clang_tidy(compiled, options.build, options.jobs),
        ]
    if not all(passed):
        print("lint failed; `make format` mends layout and the order of imports", file=sys.stderr)
    return 0 if all(passed) else 1


if __name__ == "__main__":
    sys.exit(main())
