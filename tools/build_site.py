"""Builds BUILD/site: the manual by MkDocs, with a C++ reference by Doxygen and a Python one by pdoc."""

import argparse
import json
import os
import re
import shutil
import subprocess
import sys
import tempfile
from pathlib import Path

ROOT = Path(__file__).resolve().parent.parent
ENVIRONMENT = Path(sys.prefix)
# The manual links to these.
PAGES = [
    "README.md",
    "CHANGELOG.md",
    "LICENSE",
    "docs",
    "examples",
    "bench/flights",
    "src/backends/gpu/library/README.md",
]


def copy_pages(source: Path) -> None:
    for name in PAGES:
        (source / name).parent.mkdir(parents=True, exist_ok=True)
        if (ROOT / name).is_dir():
            shutil.copytree(ROOT / name, source / name, ignore=shutil.ignore_patterns("out", "*.zst", "__pycache__"))
        else:
            shutil.copy(ROOT / name, source / name)
    listing = "".join(f"- [{file.name}]({file.name})\n" for file in sorted((source / "bench/flights").iterdir()))
    (source / "bench/flights/README.md").write_text(f"# bench/flights\n\n{listing}")
    for page in source.rglob("*.md"):
        page.write_text(with_folders_as_pages(page))


def with_folders_as_pages(page: Path) -> str:
    def linked(found: re.Match[str]) -> str:
        return f"]({found[1]}/README.md)" if (page.parent / found[1]).is_dir() else found[0]

    return re.sub(r"\]\(([^)#]+)\)", linked, page.read_text())


def write_cpp_reference(folder: Path) -> None:
    settings = {
        "PROJECT_NAME": "graphynx",
        "INPUT": f'"{ROOT}/include"',
        "STRIP_FROM_PATH": f'"{ROOT}/include"',
        "STRIP_FROM_INC_PATH": f'"{ROOT}/include"',
        "HTML_OUTPUT": f'"{folder}"',
        "EXCLUDE_SYMBOLS": "graphynx::detail",
        "PREDEFINED": "GRAPHYNX_API=",
        **dict.fromkeys(["RECURSIVE", "EXTRACT_ALL", "MACRO_EXPANSION", "EXPAND_ONLY_PREDEF", "QUIET"], "YES"),
        **dict.fromkeys(["GENERATE_LATEX", "HAVE_DOT", "WARNINGS"], "NO"),
    }
    folder.mkdir(parents=True)
    text = "".join(f"{key} = {value}\n" for key, value in settings.items())
    subprocess.run([ENVIRONMENT / "docs/bin/doxygen", "-"], input=text, text=True, check=True)


def write_python_reference(folder: Path, build: Path) -> None:
    variables = {"PYTHONPATH": str(build / "python")}
    modules = ["graphynx", *(f"graphynx.{name}" for name in ("steps", "namespaces", "dask", "sklearn"))]
    subprocess.run([sys.executable, "-m", "pdoc", "-o", folder, *modules], env=os.environ | variables, check=True)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--build", type=Path, required=True)
    build = parser.parse_args().build.resolve()
    manual = re.findall(r"^\| \[(.*?)\]\(([\w/]+\.md)\)", (ROOT / "README.md").read_text(), re.MULTILINE)
    references = [{"C++": "reference/cpp/annotated.html"}, {"Python": "reference/python/graphynx.html"}]
    with tempfile.TemporaryDirectory() as scratch:
        source = Path(scratch) / "pages"
        copy_pages(source)
        write_cpp_reference(source / "reference/cpp")
        write_python_reference(source / "reference/python", build)
        settings = {
            "site_name": "graphynx",
            "docs_dir": str(source),
            "site_dir": str(build / "site"),
            "use_directory_urls": False,
            "nav": [{"Start": "README.md"}, {"Manual": [dict([page]) for page in manual]}, {"Reference": references}],
        }
        (config := Path(scratch) / "mkdocs.yml").write_text(json.dumps(settings))
        subprocess.run([sys.executable, "-m", "mkdocs", "build", "--strict", "--quiet", "-f", config], check=True)
    print(build / "site/index.html")


if __name__ == "__main__":
    main()
