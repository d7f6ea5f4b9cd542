"""Quickwit's containers around the fixtures' segments: splits with a hotcache, and a metastore."""

import json
import struct
import uuid

import damage
from handmade import leb128, u32, u64
from harness import FIXTURES

HOUR = 3600
START = 1714557600  # 2024-05-01T10:00:00Z


def files_of(split):
    contents = split.read_bytes()
    end = len(contents) - 8 - struct.unpack("<I", contents[-4:])[0]
    listed = json.loads(contents[end - struct.unpack("<I", contents[end : end + 4])[0] + 8 : end])["files"]
    return {name: contents[place["start"] : place["end"]] for name, place in listed.items()}


def plain_files(index):
    return {file.name: file.read_bytes() for file in index.glob("[!.]*")}


def under_new_id(files):
    meta = json.loads(files["meta.json"])
    (segment,) = meta["segments"]
    segment["segment_id"] = str(new := uuid.uuid4())
    renamed = {new.hex + name[32:]: contents for name, contents in files.items() if name != "meta.json"}
    return renamed | {"meta.json": json.dumps(meta).encode()}


def sections(body):
    """The start and end of each field's section of a composite file, and where its directory starts."""
    start = len(body) - 4 - struct.unpack("<I", body[-4:])[0]
    numbers = iter(body[start:-4])

    def vint():
        value = shift = 0
        while (byte := next(numbers)) < 128:
            value, shift = value | byte << shift, shift + 7
        return value | (byte - 128) << shift

    starts = [0]
    for _ in range(vint()):
        starts.append(starts[-1] + vint())
        for _ in range(5):
            next(numbers)
    return list(zip(starts[1:], [*starts[2:], start], strict=False)), start


def hot_ranges(name, contents):
    """What Quickwit copies: the ends of the files, and the indexes of sstables."""
    if name.endswith(".json"):
        return [(0, len(contents))]
    body = damage.split_footer(contents)[0]

    def number(at):
        return struct.unpack("<Q", body[at : at + 8])[0]

    if name.endswith(".store"):
        return [(number(len(body) - 24), len(contents))]
    if name.endswith(".fast"):
        directory = len(body) - 20 - number(len(body) - 20)
        return [(directory + number(len(body) - 40), len(contents))]
    fields, directory = sections(body)
    indexes = [(start + number(end - 24), end) for start, end in fields] if name.endswith(".term") else []
    totals = [(start, start + 8) for start, _ in fields] if name.endswith(".idx") else []
    # An FST has no such index.
    indexes = [(start, end) for start, end in indexes if start < end]
    return [*indexes, *totals, (directory, len(contents))]


def hotcache(files):
    lengths, offsets, blobs = b"", b"", b""
    for name, contents in (files | {".managed.json": b"[]"}).items():
        copies = table = b""
        for start, stop in (ranges := hot_ranges(name, contents)):
            table += leb128(start) + leb128(stop) + leb128(len(copies))
            copies += contents[start:stop]
        lengths += leb128(len(name)) + name.encode() + leb128(len(contents))
        offsets += leb128(len(name)) + name.encode() + leb128(len(blobs))
        blobs += copies + leb128(len(contents)) + leb128(len(ranges)) + table + u64(len(copies))
    directory = leb128(len(files) + 1) + lengths + leb128(len(files) + 1) + offsets
    return u32(2557869106) + u32(1) + u32(len(directory)) + directory + blobs


def write_split(folder, name, files, **more):
    """Returns the metastore's entry for it."""
    contents, places = b"", {}
    for file, data in files.items():
        places[file] = {"start": len(contents), "end": len(contents) + len(data)}
        contents += data
    parts = (u32(403881646) + u32(1) + json.dumps({"files": places}).encode(), hotcache(files))
    footer = b"".join(part + u32(len(part)) for part in parts)
    (folder / f"{name}.split").write_bytes(contents + footer)
    return {
        "version": "0.8",
        "split_id": name,
        "split_state": "Published",
        "num_docs": json.loads(files["meta.json"])["segments"][0]["max_doc"],
        "footer_offsets": {"start": len(contents), "end": len(contents) + len(footer)},
        "time_range": None,
        "tags": [],
        **more,
    }


def write_metastore(folder, splits, default_fields=(), **mapping):
    config = {
        "index_uri": "s3://bucket/logs",
        "doc_mapping": mapping,
        "search_settings": {"default_search_fields": list(default_fields)},
    }
    temporary = folder / ".new"
    temporary.write_text(json.dumps({"version": "0.8", "index": {"index_config": config}, "splits": splits}))
    temporary.rename(folder / "metastore.json")


def hours(folder, count):
    """An index whose splits h0, h1, ... are each the fixture's split-a, and are said to span an hour each."""
    folder.mkdir(exist_ok=True)
    files = files_of(FIXTURES / "splits/index/split-a.split")
    spans = [{"start": START + hour * HOUR, "end": START + (hour + 1) * HOUR - 1} for hour in range(count)]
    splits = [write_split(folder, f"h{hour}", under_new_id(files), time_range=span) for hour, span in enumerate(spans)]
    write_metastore(folder, splits)
    return splits
