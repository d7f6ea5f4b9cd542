"""What the tests of writing Quickwit indexes share: a config, rows, and an index in a folder or a bucket."""

import json
import os
import subprocess

import bucket
from harness import FASTFS, TIMEOUT, run
from ingesting import IngestCase, documents
from quickwit import START

CONFIG = """\
version: 0.8
index_id: logs
doc_mapping:
  mode: strict
  timestamp_field: time
  tag_fields: [level]
  field_mappings:
    - {name: time, type: datetime, fast: true}
    - {name: n, type: u64, fast: true}
    - {name: level, type: text, tokenizer: raw}
    - {name: message, type: text}
search_settings:
  default_search_fields: [message]
"""
FLAG = "--no-quickwit-writer"


def lines(numbers, message="disk is full"):
    return "".join(
        json.dumps({"time": START + n, "n": n, "level": "error", "message": message}) + "\n" for n in numbers
    )


def large(count):
    """With SMALL_MEMORY these make several splits."""
    return "".join(lines([n], " ".join(f"w{n}x{k}" for k in range(400))) for n in range(count))


SMALL_MEMORY = ("--memory", "1M", "--threads", "1")


def numbers_in(source):
    return sorted(row["n"] for row in documents(source))


def state_written(request):
    """The state of the last split in a metastore that is being written, or None for any other request."""
    if request.method != "PUT" or not request.key.endswith("metastore.json"):
        return None
    return next((split["split_state"] for split in reversed(json.loads(request.body)["splits"])), "none")


def start(*args, **variables):
    pipes = {"stdin": subprocess.DEVNULL, "stdout": subprocess.PIPE, "stderr": subprocess.PIPE}
    return subprocess.Popen([FASTFS, *args], env=os.environ | variables, **pipes)


class FolderCase(IngestCase):
    """`dest` is what fastfs is given, and `index` the folder in which its files lie."""

    def setUp(self):
        super().setUp()
        self.root = self.folder()
        self.dest = self.index = self.root / "logs"
        self.uri = f"file://{self.index}"
        self.config = self.file("logs.yaml", CONFIG)

    def rows_file(self, numbers):
        return self.file("rows.jsonl", lines(numbers))

    def add(self, numbers, *options):
        return run("ingest", *options, self.dest, self.rows_file(numbers))

    def create(self, numbers=(0,)):
        return self.add(numbers, "--quickwit", self.config)

    def metastore(self):
        return json.loads((self.index / "metastore.json").read_bytes())

    def edit(self, change):
        change(metastore := self.metastore())
        bucket.put(self.index / "metastore.json", json.dumps(metastore).encode())

    def files(self):
        """Those of the index and beside it, without fastfs's own."""
        found = (path for path in self.root.rglob("*") if path.is_file() and "/.fastfs" not in os.fspath(path))
        return {path: path.read_bytes() for path in found}

    def assert_fails(self, words, *args, status=1):
        """It changes nothing."""
        before, done = self.files(), run(*args, check=False)
        self.assertIn(words, done.stderr.decode())
        self.assertEqual((done.returncode, self.files()), (status, before))

    def assert_holds(self, numbers):
        """Each row is there once, and there is no split but the published ones."""
        splits = self.metastore()["splits"]
        self.assertEqual(numbers_in(self.index), sorted(numbers))
        self.assertEqual([split["split_state"] for split in splits], ["Published"] * len(splits))
        self.assertEqual({split["split_id"] for split in splits}, {path.stem for path in self.index.glob("*.split")})

    def race(self, *commands):
        """Their standard outputs. All must succeed."""
        processes = [self.enterContext(start(*command)) for command in commands]
        results = [process.communicate(timeout=TIMEOUT) for process in processes]
        self.assertEqual([process.returncode for process in processes], [0] * len(processes), results)
        return [output.decode() for output, _ in results]


class BucketCase(FolderCase):
    def setUp(self):
        super().setUp()
        self.server = self.enterContext(bucket.serving(self.root))
        self.dest = self.uri = "s3://bucket/logs"
