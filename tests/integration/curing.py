"""What the tests of gc, delete and repair share."""

import os
import shutil

import indexes
from harness import FIXTURES, oracle, run
from ingesting import IngestCase, field

SCHEMA = [field("id", "u64"), indexes.words("body")]
SCHEMA[1]["options"]["indexing"]["tokenizer"] = "default"


def files_of(index):
    return {str(file.relative_to(index)): file.read_bytes() for file in index.rglob("*") if file.is_file()}


def seen_by_tantivy(index):
    return {name: text for name, text in files_of(index).items() if not name.startswith((".fastfs", ".tantivy-"))}


class CureCase(IngestCase):
    def index(self, *batches, schema=SCHEMA):
        index = indexes.build(self.folder(), schema, batches[0])
        for batch in batches[1:]:
            indexes.append(index, batch)
        return index

    def fixture(self, name):
        return shutil.copytree(FIXTURES / name / "index", self.folder() / "index")

    def assert_sound(self, index):
        self.assertEqual(run("check", index).stderr, b"")
        if "ORACLE" in os.environ:
            oracle("validate", index)

    def assert_fails(self, words, verb, index, *rest):
        """Returns the standard output. The index stays as it was."""
        before = seen_by_tantivy(index)
        done = run(verb, index, *rest, check=False)
        self.assertEqual(done.returncode, 1, done.stdout)
        self.assertIn(words, done.stderr.decode())
        self.assertEqual(seen_by_tantivy(index), before)
        return done.stdout.decode()
