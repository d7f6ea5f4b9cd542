"""What the tests of drops on a real mount share."""

import contextlib
import fcntl
import os

from harness import daemon
from ingesting import IngestCase, field, parse_documents, table

GOOD = "n,word\n1,one\n2,two\n"
ROWS = [{"n": 1, "word": "one"}, {"n": 2, "word": "two"}]
BAD = "n,word\n1,one\nmany,two\n"
COMPLAINT = 'line 3, column "n": expected an i64, found "many"'


class DropCase(IngestCase):
    def new_index(self):
        index = self.index_with(field("n", "i64"), field("word", "text"))
        (index / ".fastfs" / "ingest.log").unlink()
        return index

    def mount(self, *options, index=None):
        self.index = index or self.new_index()
        mount = self.enterContext(contextlib.ExitStack())
        self.point, self.daemon = mount.enter_context(daemon(self.index, *options))
        self.drops = self.point / "ingest"
        self.unmount = mount.close

    def rows(self):
        return parse_documents((self.point / "store" / "docs.jsonl").read_bytes())

    def log(self):
        return [
            (row["name"], row["state"], int(row["docs"])) for row in table((self.point / "ingest.csv").read_bytes())
        ]

    def waiting(self):
        return sorted(os.listdir(self.drops))

    def hold_writer_lock(self):
        lock = self.enterContext((self.index / ".tantivy-writer.lock").open("w"))
        fcntl.flock(lock, fcntl.LOCK_EX)
        return lock

    def assert_errno(self, number, action, *args):
        with self.assertRaises(OSError) as caught:
            action(*args)
        self.assertEqual(caught.exception.errno, number, caught.exception)
