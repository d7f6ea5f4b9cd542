"""tantivy takes turns with drops, their merges and their undoing."""

import random
import unittest

from harness import cat, oracle, run
from ingesting import IngestCase, documents, field


class Turns(IngestCase):
    def setUp(self):
        super().setUp()
        self.index = self.index_with(field("id", "text", "raw"))
        self.drops = {}

    def drop(self, rows):
        number = len(self.drops) + 2
        self.drops[number] = [f"{number}-{n}" for n in range(rows)]
        self.ingest(f"{number}.csv", "id\n" + "\n".join(self.drops[number]), index=self.index)

    def undo(self, number):
        run("undo", self.index, str(number))
        self.drops[number] = []

    def assert_both_agree(self):
        expected = sorted(row for rows in self.drops.values() for row in rows)
        self.assertEqual(sorted(row["id"] for row in documents(self.index)), expected)
        oracle("validate", self.index)
        self.assertIn(b'"count":%d,' % len(expected), oracle("search", self.index, input=b"*\n").replace(b" ", b""))

    def test_ranges_hold_through_tantivys_deletes_and_our_merges(self):
        chance = random.Random(3)
        for step in range(45):
            self.drop(chance.randint(3, 12))
            if step > 12 and step % 4 == 0:
                rows = chance.choice([rows for rows in self.drops.values() if len(rows) > 1])
                oracle("delete", self.index, "id", rows.pop(chance.randrange(len(rows))))
            if step > 12 and step % 5 == 0:
                self.undo(chance.choice([number for number, rows in self.drops.items() if rows]))
                self.assert_both_agree()
            if step % 16 == 15:
                run("merge", self.index)
        for number in [number for number, rows in self.drops.items() if rows][::3]:
            self.undo(number)
        self.assert_both_agree()
        oracle("merge", self.index)
        self.assert_both_agree()

    def test_after_tantivys_merge_an_undo_refuses_and_tiers_keep_off(self):
        for _ in range(3):
            self.drop(1)
        oracle("merge", self.index)
        theirs = cat(self.index, "segments.csv").splitlines()[1]
        for _ in range(11):
            self.drop(1)
        self.assertEqual(cat(self.index, "segments.csv").splitlines()[1], theirs)
        self.assertIn(b"no longer knows", run("undo", self.index, "2", check=False).stderr)
        self.undo(7)
        self.assert_both_agree()

    def test_a_later_drop_clears_the_orphans_that_tantivy_forgot(self):
        self.drop(1)
        managed = (self.index / ".managed.json").read_bytes()
        self.drop(1)
        # As a process that had the index open meanwhile writes it.
        (self.index / ".managed.json").write_bytes(managed)
        oracle("merge", self.index)
        self.assertIn(b"orphan", cat(self.index, "files.csv"))
        self.drop(1)
        self.assertNotIn(b"orphan", cat(self.index, "files.csv"))
        self.assert_both_agree()


if __name__ == "__main__":
    unittest.main()
