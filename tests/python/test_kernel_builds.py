"""What compilers make of <graphynx/kernel.hpp>: CPU loops, messages for mistakes, and a user's own project."""

import os
import re
import subprocess
from itertools import pairwise
from pathlib import Path

import pytest

ROOT = Path(__file__).resolve().parents[2]
COMPILE = [os.environ["GRAPHYNX_CXX"], "-std=c++20", f"-I{ROOT / 'include'}"]
KINDS = ["map", "map_to", "map_indexed", "zip", "fusion", "function", "gather", "scatter"]


@pytest.fixture(scope="module", autouse=True)
def nothing_preloaded():
    # nvcc crashes with ASan preloaded. The projects built here link the sanitizers themselves.
    with pytest.MonkeyPatch.context() as patch:
        patch.delenv("LD_PRELOAD", raising=False)
        yield


def run(*command, stdin=None):
    return subprocess.run(command, input=stdin, stdout=subprocess.PIPE, stderr=subprocess.STDOUT, text=True)


def output_of(*command, stdin=None):
    result = run(*command, stdin=stdin)
    assert result.returncode == 0, result.stdout
    return result.stdout


def instructions(assembly, function):
    """With jump targets numbered from 0. Equal constants share a label, so those stay as they are."""
    body = re.search(rf"^{function}:.*?\n(.*?)\.cfi_endproc", assembly, re.DOTALL | re.MULTILINE)[1]
    lines = [line.strip() for line in body.splitlines() if re.match(r"\t\w|\.L\d+:", line)]
    # Which side of a test for equality a value stands on means nothing.
    for place, (line, following) in enumerate(pairwise(lines)):
        if line.startswith("cmp") and following.startswith(("je\t", "jne\t")):
            lines[place] = " ".join(sorted(line.replace(", ", " ").split()))
    labels = {}
    return [re.sub(r"\.L\d+", lambda label: f"L{labels.setdefault(label[0], len(labels))}", line) for line in lines]


@pytest.fixture(scope="module", params=["-O2", "-O3"])
def assembly(request):
    # Or the compiler would make one of two equal functions a jump to the other.
    return output_of(*COMPILE, request.param, "-fno-ipa-icf", "-S", "-o", "-", ROOT / "tests/assembly/loops.cpp")


@pytest.mark.parametrize("kind", KINDS)
def test_the_cpu_path_is_the_loop_that_one_would_write(assembly, kind):
    ours = instructions(assembly, f"ours_{kind}")
    assert len(ours) > 5
    assert ours == instructions(assembly, f"by_hand_{kind}")


def test_the_comparison_notices_another_constant(assembly):
    assert instructions(assembly, "ours_control") == instructions(assembly, "by_hand_map_to")
    assert instructions(assembly, "ours_control") != instructions(assembly, "by_hand_control")


def test_the_cpu_targets_need_no_library(tmp_path):
    source = """
        #include <graphynx/kernel.hpp>
        constexpr auto total = gx::sum<int>("total");
        int main() {
          const gx::Stream<gx::CpuThreads> stream(2);
          const auto data = stream.upload(std::vector{1, 2, 3});
          gx::Kernel<gx::scan(total), gx::CpuThreads>(stream).launch(data);
          return gx::Kernel<total, gx::Cpu>().run(stream.download(data));
        }"""
    output_of(*COMPILE, "-pthread", "-xc++", "-", "-o", tmp_path / "alone", stdin=source)
    assert run(tmp_path / "alone").returncode == 10


def with_params(members):
    return f'struct P {{ {members}; }}; constexpr auto op = gx::map<int, P>("op", [](auto x) {{ return x; }});'


def launched(body, target="Cuda"):
    kernel = f'gx::Kernel<gx::map<int>("op", {body}), gx::{target}>'
    return f"void use(std::span<int> data) {{ {kernel}().run(data); }}"


@pytest.mark.parametrize(
    ("source", "message"),
    [
        (with_params("float a; struct { int n; const float* weights[2]; } inner"), "cannot cross to a device"),
        (with_params("std::vector<float> weights"), "cannot cross to a device"),
        (with_params("int n; const int& other"), "cannot cross to a device"),
        (with_params("double many[500]"), "over 3,840 bytes"),
        (launched("[](auto x) { if (x > 0) return x; return -x; }"), "use gx::select"),
        (launched("[](int x) { return x; }", "WebGpu"), "generic bodies only"),
        ('constexpr auto op = gx::sum<int>("a") | gx::sum<int>("b");', "can start a fusion"),
    ],
    ids=["pointer", "container", "reference", "size", "branch", "untraceable", "fusion"],
)
def test_the_first_error_says_what_is_wrong(source, message):
    printed = run(*COMPILE, "-fsyntax-only", "-xc++", "-", stdin=f"#include <graphynx/kernel.hpp>\n{source}").stdout
    assert message in next(line for line in printed.splitlines() if "error" in line)


@pytest.fixture(scope="module")
def installed(program, tmp_path_factory):
    prefix = tmp_path_factory.mktemp("installed")
    output_of(os.environ["GRAPHYNX_CMAKE"], "--install", program.parents[1], "--prefix", prefix)
    return prefix


def configure(source, build, installed, *options):
    compiler = [f"-DCMAKE_CXX_COMPILER={COMPILE[0]}", f"-DCMAKE_CXX_FLAGS={os.environ['GRAPHYNX_CXX_FLAGS']}"]
    places = ["-S", source, "-B", build, f"-DCMAKE_PREFIX_PATH={installed}"]
    return output_of(os.environ["GRAPHYNX_CMAKE"], *places, *compiler, *options)


@pytest.fixture(scope="module")
def gpu_compilers():
    given = {name: os.environ[name] for name in ["GRAPHYNX_NVCC", "GRAPHYNX_HIP_CLANG", "GRAPHYNX_HIP_FLAGS"]}
    if not all(given.values()) or any(value.endswith("NOTFOUND") for value in given.values()):
        pytest.skip("nvcc or a clang for HIP is not installed")
    return [f"-D{name}={value}" for name, value in given.items()]


def build_scale_relu(build, installed, options):
    said = configure(ROOT / "examples/scale_relu", build, installed, *options)
    output_of(os.environ["GRAPHYNX_CMAKE"], "--build", build)
    results = [
        line.partition(": ")[2] for line in subprocess.check_output(build / "scale_relu", text=True).splitlines()
    ]
    assert results == ["0 4 0 8", "480", "0 8 111", "4 8"]
    return said, (build / "scale_relu").read_bytes()


def test_the_example_builds_on_its_own_with_no_gpu_compiler(installed, tmp_path):
    said, binary = build_scale_relu(tmp_path, installed, ["-DGRAPHYNX_NVCC=OFF", "-DGRAPHYNX_HIP_CLANG=OFF"])
    assert "neither nvcc nor" in said
    assert b".entry" not in binary


def test_the_example_builds_on_its_own_with_gpu_compilers(installed, gpu_compilers, tmp_path):
    _, binary = build_scale_relu(tmp_path, installed, [*gpu_compilers, "-DGRAPHYNX_HIP_ARCHITECTURES=gfx90a"])
    assert b".entry _ZN8graphynx7emitted" in binary
    assert b"amdhsa--gfx90a" in binary


def test_a_back_end_builds_against_the_installed_headers(installed, tmp_path):
    configure(ROOT / "examples/outside_backend", tmp_path, installed)
    output_of(os.environ["GRAPHYNX_CMAKE"], "--build", tmp_path)
    lines = output_of(tmp_path / "outside_backend").splitlines()
    assert lines[:4] == ["n,sum,product", "1,3,3", "2,5,10", "3,7,21"]
    assert lines[5:7] == ["derive ran on abacus:0", "derive ran on cpu"]


ARCHIVE_PROJECT = """
cmake_minimum_required(VERSION 3.25)
project(archive LANGUAGES CXX)
find_package(graphynx 0.0.1 REQUIRED)  # A later release serves too.
add_library(kernels STATIC)
target_link_libraries(kernels PUBLIC graphynx::graphynx)
graphynx_emit_kernels(kernels SOURCES kernels.hpp REQUIRED)
add_executable(user user.cpp)
target_link_libraries(user PRIVATE kernels)
"""
ARCHIVE_KERNELS = """
#include <graphynx/kernel.hpp>
#include "helper.hpp"
constexpr auto op = gx::map<int>("op", [] GRAPHYNX_FN(int x) { return helper(x); });
GRAPHYNX_EMIT(op);
"""


@pytest.mark.parametrize(("off", "trace"), [("HIP_CLANG", b".entry"), ("NVCC", b"amdhsa")], ids=["cuda", "hip"])
def test_an_archive_keeps_its_kernels_and_a_changed_header_rebuilds_them(
    installed, gpu_compilers, tmp_path, off, trace
):
    (tmp_path / "CMakeLists.txt").write_text(ARCHIVE_PROJECT)
    (tmp_path / "kernels.hpp").write_text(ARCHIVE_KERNELS)
    (tmp_path / "user.cpp").write_text("int main() {}")
    (tmp_path / "helper.hpp").write_text("GRAPHYNX_FN inline int helper(int x) { return x + 1; }")
    options = [*gpu_compilers, f"-DGRAPHYNX_{off}=OFF", "-DGRAPHYNX_HIP_ARCHITECTURES=gfx1100"]
    configure(tmp_path, tmp_path / "build", installed, *options)
    build = [os.environ["GRAPHYNX_CMAKE"], "--build", tmp_path / "build"]
    output_of(*build)
    assert trace in (tmp_path / "build/user").read_bytes()

    (tmp_path / "helper.hpp").write_text("inline int helper(int x) { return x + 1; }")
    unmarked = run(*build)
    assert unmarked.returncode != 0
    assert "__host__ function" in unmarked.stdout

    # Or nvcc would compile that call to nothing.
    (tmp_path / "kernels.hpp").write_text(ARCHIVE_KERNELS.replace("GRAPHYNX_FN", ""))
    assert run(*build).returncode != 0
