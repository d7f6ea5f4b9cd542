"""What the tests of ingest share: a scratch folder, and ways to look at an index."""

import csv
import io
import json
import tempfile
import unittest
from pathlib import Path

from harness import cat, run


def parse_documents(text):
    documents = [json.loads(line) for line in text.splitlines()]
    return [{key: value for key, value in document.items() if key != "_doc"} for document in documents]


def documents(index):
    return parse_documents(cat(index, "store/docs.jsonl"))


def table(text):
    return list(csv.DictReader(io.StringIO(text.decode(), newline="")))


def schema_of(index):
    return json.loads((index / "meta.json").read_bytes())["schema"]


def kinds(schema):
    """Each field's type, with `raw` for text that is one term."""
    raw = {f["name"] for f in schema if f["options"].get("indexing", {}).get("tokenizer") == "raw"}
    return {f["name"]: "raw" if f["name"] in raw else f["type"] for f in schema}


def field(name, kind, tokenizer="default"):
    options = {"stored": True, "fast": True}
    if kind in ("text", "json_object"):
        options["indexing"] = {"record": "position", "fieldnorms": True, "tokenizer": tokenizer}
    else:
        options |= {"indexed": True, "fieldnorms": False}
    return {"name": name, "type": kind, "options": options}


def index_files(index):
    """All that tantivy would see."""
    return {p.name: p.read_bytes() for p in index.iterdir() if p.name not in (".fastfs", ".tantivy-writer.lock")}


class IngestCase(unittest.TestCase):
    maxDiff = None

    def setUp(self):
        scratch = tempfile.TemporaryDirectory(prefix="fastfs-")
        self.addCleanup(scratch.cleanup)
        self.scratch = Path(scratch.name).resolve()

    def folder(self):
        return Path(tempfile.mkdtemp(dir=self.scratch))

    def file(self, name, content):
        path = self.folder() / name
        path.write_bytes(content.encode() if isinstance(content, str) else content)
        return path

    def ingest(self, name, content, *options, index=None):
        index = index or self.folder()
        run("ingest", *options, index, self.file(name, content))
        return index

    def index_with(self, *fields):
        return self.ingest("schema.json", json.dumps(fields))

    def assert_refused(self, name, content, *words, options=(), index=None):
        """The message has all the words, and the index stays as it was."""
        index = index or self.folder()
        before = index_files(index)
        done = run("ingest", *options, index, self.file(name, content), check=False)
        self.assertEqual(done.returncode, 1, done.stdout)
        for word in words:
            self.assertIn(word, done.stderr.decode())
        self.assertEqual(index_files(index), before)

    def load(self, name, content, *options, index=None):
        """The documents that the file added, and what the command said about it."""
        index = index or self.folder()
        before = len(documents(index)) if (index / "meta.json").exists() else 0
        said = run("ingest", *options, index, self.file(name, content)).stderr.decode()
        return documents(index)[before:], said

    def assert_loads(self, name, content, rows, *words, options=(), index=None):
        """The notes have all the words, and there are none if no word is given."""
        found, said = self.load(name, content, *options, index=index)
        self.assertEqual(found, rows)
        for word in words:
            self.assertIn(word, said)
        self.assertEqual(bool(said), bool(words), said)
