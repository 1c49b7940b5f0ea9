"""Packaging refuses a binary that would not live in another's process, or on an old system."""

import subprocess
import sys
from pathlib import Path

import pytest

sys.path.insert(0, str(Path(__file__).resolve().parents[2] / "tools"))
import bundle


def library_of(source, folder, *flags):
    command = [bundle.COMPILER, "-std=c++20", "-shared", "-fPIC", *flags, "-xc++", "-", "-o", folder / "libuser.so"]
    subprocess.run(command, input=source, text=True, check=True)
    return folder / "libuser.so"


@pytest.mark.parametrize(
    ("source", "symbol"),
    [
        ("#include <unistd.h>\nint use() { return gettid(); }", "gettid@GLIBC_2.30"),
        ("#include <bits/functexcept.h>\nvoid use() { std::__throw_bad_array_new_length(); }", "@GLIBCXX_3.4.29"),
    ],
    ids=["c", "c++"],
)
def test_a_newer_symbol_is_named(tmp_path, source, symbol):
    with pytest.raises(SystemExit, match=symbol):
        bundle.check_portable(library_of(source, tmp_path), tmp_path)


def test_a_library_that_is_not_brought_along_is_named(tmp_path):
    with pytest.raises(SystemExit, match="libzstd"):
        bundle.check_portable(library_of("", tmp_path, "-Wl,--no-as-needed", "-lzstd"), tmp_path)


@pytest.mark.parametrize("use", ["std::locale().name()", "throw 1"])
def test_a_second_copy_of_the_runtimes_state_is_refused(tmp_path, use):
    source = f"#include <locale>\nvoid use() {{ {use}; }}"
    bundle.strip(library_of(source, tmp_path))
    with pytest.raises(SystemExit, match="its own copy"):
        bundle.strip(library_of(source, tmp_path, "-static-libstdc++", "-Wl,--exclude-libs,ALL"))
