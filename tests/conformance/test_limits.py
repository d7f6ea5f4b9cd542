"""The readers at their limits, and on stores that only the older releases write."""

import json
import os
import sys
import tempfile
import unittest
from pathlib import Path

import harness
import indexes
from harness import cat

sys.path.append(str(harness.FIXTURES))
import regenerate

WRITE_ROWS = """
import json, sys, tantivy
rows = json.load(sys.stdin)
builder = tantivy.SchemaBuilder()
for number in range(48):
    (builder.add_json_field if number == 0 else builder.add_text_field)(f"f{number}", stored=True)
writer = tantivy.Index(builder.build(), path=sys.argv[1]).writer(50_000_000, 1)
for row in rows:
    document = tantivy.Document()
    for name, value in row.items():
        document.add_json(name, json.dumps(value)) if name == "f0" else document.add_text(name, value)
    writer.add_document(document)
writer.commit()
"""


class Case(unittest.TestCase):
    def setUp(self):
        self.folder = Path(self.enterContext(tempfile.TemporaryDirectory(prefix="fastfs-")))


class OldStores(Case):
    def test_a_json_text_ends_at_its_brace(self):
        """The byte after it is the next field's id, which may spell white space or a slash."""
        value = {"a": '}"\\', "b": [{"c": "]"}]}
        rows = [{"f0": value, f"f{number}": "next"} for number in range(1, 48)]
        documents = [{"_doc": doc, **row} for doc, row in enumerate(rows)]
        wheels = Path(os.environ.get("WHEELS") or self.folder / "wheels")
        for release in ("0.20", "0.21"):
            with self.subTest(release):
                index = self.folder / release
                index.mkdir()
                regenerate.run_wheel(wheels, release, "read", harness.FIXTURES / f"release-{release}/index")
                harness.execute(
                    [sys.executable, "-c", WRITE_ROWS, index],
                    input=json.dumps(rows).encode(),
                    env={"PYTHONPATH": str(wheels / release)},
                )
                text = cat(index, "store/docs.jsonl")
                self.assertEqual([json.loads(line) for line in text.splitlines()], documents)
                harness.run("check", index)
                with harness.mounted(index) as point:
                    self.assertEqual((point / "store/docs.jsonl").read_bytes(), text)


class ManySegments(Case):
    def test_fifty_thousand_small_ones_open_and_take_rows(self):
        index = indexes.build(self.folder, [indexes.words("body")], [{"body": "old"}])
        indexes.repeat_segments(index, 50_000)
        with harness.mounted(index) as point:
            indexes.append(index, [{"body": "new"}])
            self.assertEqual((point / "search/body:new/hits.csv").read_text(), "doc\n50000\n")
            self.assertEqual((point / "search/body:old/count").read_text(), "50000\n")

    def test_too_many_large_files_are_refused_by_their_cause(self):
        index = indexes.build(self.folder, [indexes.words("body")], [{"body": "old"}])
        for file in index.glob("[0-9a-f]*.*"):
            file.write_bytes(bytes(65536) + file.read_bytes())
        limit = min(int(Path("/proc/sys/vm/max_map_count").read_text()), 131072) - 8192
        indexes.repeat_segments(index, limit // 6 + 1)
        done = harness.run("cat", index, "info", check=False)
        self.assertEqual(done.returncode, 1)
        self.assertRegex(done.stderr.decode(), f"over the limit of {limit} open files .*vm.max_map_count")

        meta = json.loads((index / "meta.json").read_text())
        meta["segments"].pop()
        (index / "meta.json").write_text(json.dumps(meta))
        self.assertIn(f"segments={limit // 6}\n".encode(), cat(index, "info"))
        done = harness.run("ingest", "--format", "jsonl", index, "-", input=b'{"body":"new"}', check=False)
        self.assertEqual(done.returncode, 1)
        self.assertIn(b"vm.max_map_count", done.stderr)
        self.assertEqual(json.loads((index / "meta.json").read_text()), meta)


if __name__ == "__main__":
    unittest.main()
