"""Indexes of a size or shape that no fixture has, and expected text made without fastfs."""

import datetime
import json
import os
import shutil
import uuid

import harness

DEMO = harness.FIXTURES / "demo" / "index"
EPOCH = datetime.datetime(1970, 1, 1)


def column(name, kind, **options):
    return {"name": name, "type": kind, "options": {"fast": True, "stored": False, "indexed": False, **options}}


def words(name):
    indexing = {"record": "position", "fieldnorms": True, "tokenizer": "whitespace"}
    return {"name": name, "type": "text", "options": {"indexing": indexing, "stored": True, "fast": False}}


def build(folder, schema, documents):
    """A new index in `folder`/index."""
    index = folder / "index"
    index.mkdir()
    (folder / "schema.json").write_text(json.dumps(schema))
    append(index, documents, "--schema", folder / "schema.json")
    return index


def append(index, documents, *options):
    lines = "".join(json.dumps(document) + "\n" for document in documents)
    harness.run("ingest", "--format", "jsonl", *options, index, "-", input=lines.encode())


def copy(source, folder):
    return shutil.copytree(source, folder / "index")


def repeat_segments(index, times):
    """Lists each segment again under new ids, with its files linked."""
    meta = json.loads((index / "meta.json").read_text())
    for segment in list(meta["segments"]):
        files = list(index.glob(segment["segment_id"].replace("-", "") + ".*"))
        for _ in range(times - 1):
            twin = uuid.uuid4()
            meta["segments"].append({**segment, "segment_id": str(twin)})
            for file in files:
                os.link(file, index / (twin.hex + file.name[32:]))
    (index / "meta.json").write_text(json.dumps(meta))


def date_text(nanos):
    seconds, fraction = divmod(nanos, 10**9)
    digits = f".{fraction:09}".removesuffix("000").removesuffix("000").removesuffix(".000")
    return (EPOCH + datetime.timedelta(seconds=seconds)).isoformat() + digits + "Z"
