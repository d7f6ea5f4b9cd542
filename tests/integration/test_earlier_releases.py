"""Each fixture written-by-VERSION was written once, by that release of fastfs, and is never made anew.

test_fixtures.py compares them with what tantivy read there, and test_publishing.py adds to the Quickwit index.
"""

import json
import os
import shutil
import unittest

from harness import FIXTURES, cat, ls, oracle, run
from ingesting import IngestCase, documents, table


class EarlierReleases(IngestCase):
    def copy(self, fixture, name="index"):
        index = shutil.copytree(FIXTURES / fixture / name, self.scratch / fixture)
        for path in (index, *index.rglob("*")):
            path.chmod(0o700)
        return index

    def test_they_open_whole_and_take_their_own_rows_again(self):
        fixtures = sorted(meta.parents[1] for meta in FIXTURES.glob("written-by-*/index/meta.json"))
        self.assertTrue(fixtures)
        for fixture in fixtures:
            with self.subTest(fixture.name):
                index = self.copy(fixture.name)
                run("check", index)
                rows, drops = documents(index), table(cat(index, "ingest.csv"))
                self.assertEqual(sum(int(drop["docs"]) for drop in drops), len(rows))
                self.ingest("again.jsonl", cat(index, "store/docs.jsonl"), index=index)
                run("check", index)
                self.assertEqual(documents(index), rows * 2)
                self.assertEqual(table(cat(index, "ingest.csv"))[:-1], drops)
                if "ORACLE" in os.environ:
                    counts = dict(line.split(b"=") for line in oracle("validate", index).split())
                    self.assertEqual(int(counts[b"docs"]) - int(counts[b"deleted"]), 2 * len(rows))

    def test_a_drop_of_0_1_is_recovered_and_undone(self):
        index = self.copy("written-by-0.1")
        rows, log = documents(index), index / ".fastfs" / "ingest.log"
        first, second = log.read_text().splitlines(keepends=True)
        # What 0.1 left when it was killed between a commit and its line.
        log.write_text(first)
        (folder := index / ".fastfs" / "drops" / "open" / "0123456789abcdef").mkdir(parents=True)
        (folder / "second.jsonl").write_text("{}")
        (folder / "commit.error").write_text(" ".join(second.split("\t")[3:5]).ljust(16384, "\0"))
        run("undo", index, "second.jsonl")
        self.assertEqual((documents(index), ls(index, "ingest")), (rows[:130], []))

    def test_the_drops_of_0_2_are_known_after_their_merge(self):
        index = self.copy("written-by-0.2")
        rows = documents(index)
        self.assertEqual(json.loads(cat(index, "ingest/day12.csv.skipped"))["record"], "never,info,one bad row")
        day = "day,level,line\n2024-01-05,info,started on day 5\n2024-01-05,error,disk 5 is full\n"
        self.ingest("again.csv", day, "--once", index=index)
        self.assertEqual(documents(index), rows)
        self.assertIn(b"undone already", run("undo", index, "3", check=False).stderr)
        run("undo", index, "5")
        self.assertEqual(documents(index), rows[:6] + rows[8:])

    def test_an_index_that_0_2_repaired_and_emptied_keeps_its_release_and_what_was_set_aside(self):
        index = self.copy("written-by-0.2", "emptied")
        self.assertEqual(documents(index), [])
        self.ingest("more.jsonl", '{"id":3,"attrs":{"a":"three"}}\n', index=index)
        run("gc", index)
        self.assertIn(b"\nwriter_versions=0.22.0\n", cat(index, "info"))
        [lost] = (index / ".fastfs" / "lost").iterdir()
        self.assertEqual(documents(lost), [{"id": 1, "attrs": {"a": "one"}}, {"id": 2, "attrs": {"a": "two"}}])


if __name__ == "__main__":
    unittest.main()
