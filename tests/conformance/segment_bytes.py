"""Takes segment files apart just far enough to compare them where a compressor or chance decides the bytes."""

import ctypes
import json
import struct

ZSTD = ctypes.CDLL("libzstd.so.1")
LZ4 = ctypes.CDLL("liblz4.so.1")
LARGEST_SSTABLE_BLOCK = 1 << 18
BYTES_COLUMN, STR_COLUMN = 3, 4
LINEAR = 1
LZ4_STORE = 1


def u32(data, at):
    return struct.unpack_from("<I", data, at)[0]


def varints(data, at, count, last_mark):
    """tantivy's VInt marks its last byte with 0x80, and LEB128 with 0. Also returns where they end."""
    numbers = []
    for _ in range(count):
        end = next(end for end in range(at, len(data)) if data[end] & 0x80 == last_mark) + 1
        numbers.append(sum((byte & 0x7F) << 7 * place for place, byte in enumerate(data[at:end])))
        at = end
    return numbers, at


def last_segment(index):
    """The body of each of its files, by extension."""
    name = json.loads((index / "meta.json").read_text())["segments"][-1]["segment_id"].replace("-", "")
    files = {path.suffix: path.read_bytes() for path in index.glob(f"{name}.*")}
    return {suffix: data[: -8 - u32(data, -8)] for suffix, data in files.items()}


def decompress(data, most, lz4=False):
    room = ctypes.create_string_buffer(most)
    if lz4:
        size = LZ4.LZ4_decompress_safe(data, room, len(data), most)
    else:
        size = ZSTD.ZSTD_decompress(room, ctypes.c_size_t(most), data, ctypes.c_size_t(len(data)))
    assert size >= 0, "a block does not decompress"
    return ctypes.string_at(room, size)


def plain_sstable(table):
    """Its blocks, decompressed; then the rest, or only its count and version if it holds compressed offsets."""
    blocks, at, compressed = [], 0, False
    while size := u32(table, at):
        block = table[at + 5 : at + 4 + size]
        blocks.append(decompress(block, LARGEST_SSTABLE_BLOCK) if table[at + 4] else block)
        compressed |= table[at + 4] or len(block) > 2048
        at += 4 + size
    return [*blocks, table[-12:] if compressed else table[at:]]


def column_ranges(directory):
    """Each column's key, start and end."""
    for block in plain_sstable(directory)[:-1]:
        (count,), at = varints(block, 0, 1, 0)
        steps, at = varints(block, at, count, 0)
        key, start = b"", steps[0]
        for size in steps[1:]:
            header, at = block[at], at + 1
            (kept, added), at = varints(block, at, 2, 0) if header == 1 else ((header & 15, header >> 4), at)
            key, at = key[:kept] + block[at : at + added], at + added
            yield key, start, start + size
            start += size


def without_random_start(column):
    """Of a tie-breaker: all but its minimum, and a line's intercept as the distance from that."""
    codec = column[1]
    (lowest, *statistics), at = varints(column, 2, 4, 0x80)
    if codec == LINEAR:
        (slope, intercept), at = varints(column, at, 2, 0x80)
        statistics += [slope, intercept - lowest]
    assert abs(lowest - 2**63) <= 2**31, "a tie-breaker starts outside 32 bits"
    return [column[:2], statistics, column[at:]]


def plain_columns(fast, tie_breakers):
    """The parts of each column by its key, and the file's tail."""
    directory_size = struct.unpack_from("<Q", fast, -20)[0]
    parts = {"tail": [fast[-12:]]}
    for key, start, end in column_ranges(fast[-20 - directory_size : -20]):
        column = fast[start:end]
        if key[-1] in (BYTES_COLUMN, STR_COLUMN):
            size = u32(column, -4)
            parts[key] = [*plain_sstable(column[:size]), column[size:-4]]
        else:
            parts[key] = without_random_start(column) if key[:-2].decode() in tie_breakers else [column]
    return parts


def plain_dictionaries(term):
    """The parts of each field's sstable in a .term file, by field id."""
    end = len(term) - 4 - u32(term, -4)
    (count,), at = varints(term, end, 1, 0x80)
    fields, starts = [], [0]
    for _ in range(count):
        (step,), at = varints(term, at, 1, 0x80)
        starts.append(starts[-1] + step)
        fields.append(u32(term, at))
        _, at = varints(term, at + 4, 1, 0x80)
    sections = zip(fields, starts[1:], [*starts[2:], end], strict=False)
    return {field: [*plain_sstable(term[start : stop - 4]), term[stop - 4 : stop]] for field, start, stop in sections}


def plain_store(store):
    """Its blocks, decompressed; then the rest, or only its version and compressor if it holds compressed offsets."""
    index_start, compressor = struct.unpack_from("<QB", store, -24)
    if not compressor:
        return [store]
    (layers,), at = varints(store, index_start, 1, 0x80)
    ends, at = varints(store, at, layers, 0x80)
    blocks, at = [], at + [0, *ends][-2]
    while at < len(store) - 28:
        (count, _, start), at = varints(store, at, 3, 0x80)
        steps, at = varints(store, at, 2 * count, 0x80)
        for size in steps[1::2]:
            blocks.append(decompress(store[start + 4 : start + size], u32(store, start), compressor == LZ4_STORE))
            start += size
    return [*blocks, layers, store[-28:-24], store[-16:]]
