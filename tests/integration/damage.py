"""Copies of the fixtures, and the ways to damage them."""

import contextlib
import json
import shutil
import struct
import tempfile
import zlib
from pathlib import Path

from harness import FIXTURES

FOOTER_MAGIC = 1337


@contextlib.contextmanager
def copy_of(fixture):
    with tempfile.TemporaryDirectory(prefix="fastfs-") as folder:
        index = Path(folder) / "index"
        index.mkdir()
        for file in filter(Path.is_file, (FIXTURES / fixture / "index").iterdir()):
            shutil.copyfile(file, index / file.name)
        yield index


@contextlib.contextmanager
def replaced(file, contents):
    """The file has those bytes for a while, or is missing if they are None."""
    original = file.read_bytes()
    if contents is None:
        file.unlink()
    else:
        file.write_bytes(contents)
    try:
        yield
    finally:
        file.write_bytes(original)


def segment_files(index, extension="*"):
    return sorted(index.glob(f"{'[0-9a-f]' * 32}*.{extension}"))


def largest(index, extension):
    return max(segment_files(index, extension), key=lambda file: file.stat().st_size)


def split_footer(contents):
    length, magic = struct.unpack("<II", contents[-8:])
    assert magic == FOOTER_MAGIC
    return contents[: -8 - length], json.loads(contents[-8 - length : -8])


def body(file):
    return split_footer(file.read_bytes())[0]


def sealed(file, new_body, **version):
    """The file's bytes with another body or version, and a checksum that holds."""
    footer = split_footer(file.read_bytes())[1]
    footer["version"].update(version)
    footer["crc"] = zlib.crc32(new_body)
    text = json.dumps(footer, separators=(",", ":")).encode()
    return bytes(new_body) + text + struct.pack("<II", len(text), FOOTER_MAGIC)


def flipped(contents, bit):
    return patched(contents, bit // 8, bytes([contents[bit // 8] ^ 1 << bit % 8]))


def patched(contents, offset, new):
    offset %= len(contents)
    return contents[:offset] + new + contents[offset + len(new) :]


def edit_meta(index, edit):
    meta = json.loads((index / "meta.json").read_bytes())
    edit(meta)
    (index / "meta.json").write_text(json.dumps(meta))
