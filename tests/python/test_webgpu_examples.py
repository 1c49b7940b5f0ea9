"""The examples of the direct API."""

import subprocess

import numpy as np
import pytest

pytestmark = pytest.mark.parametrize("device", ["webgpu:0"], indirect=True)


def read_picture(path):
    _, size, _, pixels = path.read_bytes().split(b"\n", 3)
    width, height = map(int, size.split())
    return np.frombuffer(pixels, "u1").reshape(height, width, 3)


def test_both_shaders_give_the_squares(program, device):
    lines = subprocess.check_output([program.with_name("multiply_wgsl")], text=True).splitlines()
    assert [line.rpartition("/")[2] for line in lines] == [
        f"multiply.{language}: 10000 squares are right, up to 99980001" for language in ["wgsl", "spv"]
    ]


def test_a_picture_is_mirrored_and_halved(program, device, tmp_path):
    picture = np.random.default_rng(1).integers(0, 256, (22, 70, 3), "u1")
    (tmp_path / "in.ppm").write_bytes(b"P6\n70 22\n255\n" + picture.tobytes())
    subprocess.run([program.with_name("mirror_image"), "in.ppm"], cwd=tmp_path, check=True)
    mirrored = picture[:, ::-1]
    np.testing.assert_array_equal(read_picture(tmp_path / "mirrored.ppm"), mirrored)
    averages = mirrored.reshape(11, 2, 35, 2, 3).mean(axis=(1, 3))
    np.testing.assert_allclose(read_picture(tmp_path / "resized.ppm"), averages, atol=2)
