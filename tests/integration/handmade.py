"""Columns and stores put together by hand, so that a test can break one thing in them."""

import contextlib
import struct

import damage

U64, STR, BOOL, IP = 1, 4, 5, 6
NONE, LZ4, ZSTD = 0, 1, 4
FULL = b"\0"
ZSTD_BLOCK = 1 << 17


def u32(number):
    return struct.pack("<I", number)


def u64(number):
    return struct.pack("<Q", number)


def leb128(number):
    return bytes([number]) if number < 128 else bytes([number & 127 | 128]) + leb128(number >> 7)


def vints(*numbers):
    return bytes(byte ^ 128 for number in numbers for byte in leb128(number))


def bits(numbers, width):
    packed = sum(number << at * width for at, number in enumerate(numbers))
    return packed.to_bytes((len(numbers) * width + 7) // 8, "little")


def values(numbers, highest=None):
    highest = max(numbers) if highest is None else highest
    return b"\0" + vints(0, 1, highest, len(numbers)) + bits(numbers, highest.bit_length())


def addresses(codes, ranges, lowest, highest):
    """`ranges` are pairs of a gap and a length minus one."""
    footer = u64(0) + vints(lowest, highest, len(codes)) + b"\x08" + vints(len(ranges), *sum(ranges, ()))
    return vints(len(codes)) + b"\1" + bytes(codes) + footer + u32(len(footer))


def present(rows, listed):
    return vints(rows) + struct.pack(f"<{len(listed)}HHHH", *listed, 0, len(listed) - 1, 1)


def dense_present(rows, ranks):
    """All of the first `rows` rows, a multiple of 64."""
    words = b"".join(struct.pack("<QH", 2**64 - 1 if at * 64 < rows else 0, rank) for at, rank in enumerate(ranks))
    return vints(rows) + words + struct.pack("<HHH", 0, rows - 1, 1)


def multivalued(rows_present, offsets):
    return b"\2" + rows_present + values(offsets) + u32(len(rows_present))


def column(index, column_values):
    return index + column_values + u32(len(index))


def sstable(block, count, zstd=False):
    blocks = u32(len(block) + 1) + bytes([zstd]) + block + u32(0)
    return blocks + u64(0) + u64(len(blocks)) + u64(count) + u32(3)


def keys(*texts):
    return b"".join(b"\1\0" + leb128(len(text)) + text for text in texts)


def text_column(dictionary, ordinals):
    return dictionary + column(FULL, ordinals) + u32(len(dictionary))


def columnar(rows, code, bytes_of_column, name=b"x", version=2):
    directory = sstable(b"\2\0" + leb128(len(bytes_of_column)) + keys(name + bytes([0, code])), 1)
    return bytes_of_column + directory + u64(len(directory)) + u32(rows) + u32(version) + b"\x02\x71\x77\x42"


def document(code, value):
    return vints(1) + u32(0) + bytes([code]) + value


def store_block(one_document):
    return one_document + u32(0) + u32(1)


def store(block, docs=1, compressor=NONE, version=2):
    layer = vints(1, 0, 0, docs, len(block))
    return block + vints(1, len(layer)) + layer + u32(version) + u64(len(block)) + bytes([compressor]) + bytes(15)


def zstd_frame(start, byte, repeats, end=b""):
    """Of unstated size: `start`, the byte so many times 128 KiB, and `end`."""

    def header(kind, size, last=0):
        return (size << 3 | kind << 1 | last).to_bytes(3, "little")

    runs = (header(1, ZSTD_BLOCK) + bytes([byte])) * repeats
    return b"\x28\xb5\x2f\xfd\0\x38" + header(0, len(start)) + start + runs + header(0, len(end), 1) + end


@contextlib.contextmanager
def index_of(docs=1, kind="u64", fast=None, stored=None):
    """One segment with the one field x, and these bodies of .fast and .store."""
    with damage.copy_of("reference-511") as index:
        field = {"name": "x", "type": kind, "options": {"fast": True, "stored": True}}

        def describe(meta):
            meta["schema"] = [field]
            meta["segments"][0]["max_doc"] = docs

        damage.edit_meta(index, describe)
        code = {"u64": U64, "text": STR, "bool": BOOL, "ip_addr": IP}[kind]
        bodies = {
            "fast": fast or columnar(docs, code, column(FULL, b"\0" + vints(0, 1, 0, docs))),
            "store": stored or store(vints(0) * docs + b"".join(map(u32, range(docs + 1))), docs),
        }
        for extension, body in bodies.items():
            file = damage.largest(index, extension)
            file.write_bytes(damage.sealed(file, body))
        yield index
