"""Each fixture written-by-VERSION was written once, by that release of fastfs, and is never made anew.

test_fixtures.py compares them with what tantivy read there.
"""

import os
import shutil
import unittest

from harness import FIXTURES, cat, oracle, run
from ingesting import IngestCase, documents, table


class EarlierReleases(IngestCase):
    def test_they_open_whole_and_take_their_own_rows_again(self):
        fixtures = sorted(FIXTURES.glob("written-by-*"))
        self.assertTrue(fixtures)
        for fixture in fixtures:
            with self.subTest(fixture.name):
                index = shutil.copytree(fixture / "index", self.scratch / fixture.name)
                for path in (index, *index.rglob("*")):
                    path.chmod(0o700)
                run("check", index)
                rows, drops = documents(index), table(cat(index, "ingest.csv"))
                self.assertEqual(sum(int(drop["docs"]) for drop in drops), len(rows))
                self.ingest("again.jsonl", cat(index, "store/docs.jsonl"), index=index)
                run("check", index)
                self.assertEqual(documents(index), rows * 2)
                self.assertEqual(table(cat(index, "ingest.csv"))[:-1], drops)
                if "ORACLE" in os.environ:
                    self.assertIn(b"docs=%d\n" % (2 * len(rows)), oracle("validate", index))


if __name__ == "__main__":
    unittest.main()
