"""A value in a JSON field is found in the segments of every release, alone, mixed, and merged by the newest."""

import json
import os
import sys
import tempfile
import unittest
from pathlib import Path

import harness

sys.path.append(str(harness.FIXTURES))
import regenerate  # noqa: E402

VALUES = [5.0, 5, 5.5, -0.0, 0, -7.0, 2**63 + 2048, float(2**63 + 2048), 1e30, "2020-01-02T03:04:05.25Z", True]


class JsonValues(unittest.TestCase):
    def setUp(self):
        self.folder = Path(self.enterContext(tempfile.TemporaryDirectory()))
        self.wheels = Path(os.environ.get("WHEELS") or self.folder / "wheels")
        self.rows = self.folder / "rows.jsonl"
        self.rows.write_text("".join(json.dumps({"id": n, "attrs": {"v": v}}) + "\n" for n, v in enumerate(VALUES)))

    def add(self, release, index):
        if not index.exists():
            index.mkdir()
            regenerate.run_wheel(self.wheels, release, "append", index, "0")
        regenerate.run_wheel(self.wheels, release, "add", index, self.rows)

    def check(self, index, copies):
        tables = harness.cat(index, *(f"search/attrs.v:{json.dumps(value)}/select/id.csv" for value in VALUES))
        for value, table in zip(VALUES, tables.split(b"_doc,id\n")[1:], strict=True):
            found = sorted(int(line.split(b",")[1]) for line in table.split())
            self.assertEqual(found, sorted([n for n, other in enumerate(VALUES) if other == value] * copies), value)

    def test_each_release(self):
        for release in regenerate.WHEELS:
            with self.subTest(release):
                self.add(release, self.folder / release)
                self.check(self.folder / release, 1)

    def test_mixed_and_merged(self):
        index = self.folder / "index"
        for release in ("0.22", "0.25", "0.27"):
            self.add(release, index)
        self.check(index, 3)
        harness.oracle("merge", index)
        self.check(index, 3)


if __name__ == "__main__":
    unittest.main()
