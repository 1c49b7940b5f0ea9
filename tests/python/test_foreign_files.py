"""A file that holds no table that we can read is named for what it is."""

import base64
import bz2
import io
import tarfile
import wave
from pathlib import Path

import pyarrow as pa
import pyarrow.parquet as pq
import pyarrow.parquet.encryption as encryption
import pytest


def tar():
    with tarfile.open(fileobj=(made := io.BytesIO()), mode="w") as archive:
        archive.addfile(tarfile.TarInfo("rows.csv"))
    return made.getvalue()


def sound():
    with wave.open(made := io.BytesIO(), "wb") as file:
        file.setparams((1, 2, 8000, 0, "NONE", ""))
    return made.getvalue()


FILES = {
    "PNG image": b"\x89PNG\r\n\x1a\n\0\0\0\rIHDR",
    "JPEG image": b"\xff\xd8\xff\xe0\0\x10JFIF\0",
    "GIF image": b"GIF89a\x01\0\x01\0",
    "TIFF image": b"II*\0\x08\0\0\0",
    "BMP image": b"BM\x3a\0\0\0\0\0\0\0\x36\0\0\0",
    "WebP image": b"RIFF\x1a\0\0\0WEBPVP8L",
    "HEIF image": b"\0\0\0\x18ftypheic",
    "WAV audio": sound(),
    "tar archive": tar(),
    "bzip2": bz2.compress(b"n\n1\n", 1),
    "Git LFS pointer": b"version https://git-lfs.github.com/spec/v1\noid sha256:00\nsize 12\n",
}


@pytest.mark.parametrize("kind", FILES)
def test_a_well_known_kind_is_named(graphynx, here, kind):
    Path("in.csv").write_bytes(FILES[kind])
    for options in ("{}", "format: parquet"):
        assert kind in graphynx("convert", "in.csv", "-", "--read", options, status=1).stderr


@pytest.mark.parametrize("header", ["PARENT,n", "PAR1,n", "BMI,n", "RIFF,n", "ID3,n", "CDF,n", "id,name,DUCK"])
def test_a_header_is_no_signature(graphynx, here, header):
    text = f"{header}\n{','.join('1' * len(header.split(',')))}\n"
    Path("in").write_text(text)
    assert graphynx("convert", "in", "-").stdout == text


class KeysInTheOpen(encryption.KmsClient):
    def __init__(self, _settings):
        super().__init__()

    def wrap_key(self, key, _master):
        return base64.b64encode(key)


def write_encrypted(path, secret, plaintext_footer):
    table = pa.table({"a": [1, 2], "b": [3, 4]})
    settings = encryption.EncryptionConfiguration("f", column_keys={"c": [secret]}, plaintext_footer=plaintext_footer)
    factory = encryption.CryptoFactory(KeysInTheOpen)
    properties = factory.file_encryption_properties(encryption.KmsConnectionConfig(), settings)
    pq.write_table(table, path, encryption_properties=properties)


@pytest.mark.parametrize("plaintext_footer", [False, True])
@pytest.mark.parametrize(("name", "secret"), [("in", "a"), ("in.parquet", "b")])
def test_encrypted_parquet(graphynx, here, name, secret, plaintext_footer):
    write_encrypted(name, secret, plaintext_footer)
    assert f"{name} is encrypted Parquet" in graphynx("convert", name, "-", status=1).stderr
