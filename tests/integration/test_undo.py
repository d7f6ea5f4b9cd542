"""fastfs undo removes the rows of one drop and no others."""

import json
import unittest

from dropping import BAD, GOOD, ROWS, DropCase
from harness import cat, run
from ingesting import documents, index_files, table


def numbers(index):
    return [row["n"] for row in documents(index)]


def rows_of(values):
    return "n\n" + "".join(f"{n}\n" for n in values)


class UndoCase(DropCase):
    def assert_not_undone(self, index, which, complaint):
        before = index_files(index)
        done = run("undo", index, which, check=False)
        self.assertEqual((done.returncode, done.stdout, index_files(index)), (1, b"", before))
        self.assertIn(complaint, done.stderr.decode())


class Undo(UndoCase):
    def test_by_name_number_or_segment_under_a_mount(self):
        self.mount()
        for name, values in (("a.csv", [1, 2]), ("b.csv", [3]), ("c\té.csv", [4, 5, 6]), ("d.csv", [7])):
            (self.drops / name).write_text(rows_of(values))
        log = table((self.point / "ingest.csv").read_bytes())
        self.assertEqual([row["drop"] + ":" + row["ranges"] for row in log], ["1:0-1", "2:2-2", "3:3-5", "4:6-6"])
        before = index_files(self.index)
        self.assertEqual(run("undo", "--dry-run", self.index, "1").stdout, b"drop 1 (a.csv): 2 rows would be removed\n")
        self.assertEqual(index_files(self.index), before)
        self.assertEqual(run("undo", self.index, "2").stdout, b"drop 2 (b.csv): 1 row removed\n")
        run("undo", self.index, "logs/c\té.csv")
        run("undo", self.index, log[0]["segment"])
        self.assertEqual(self.rows(), [{"n": 7}])
        log = table((self.point / "ingest.csv").read_bytes())
        self.assertEqual(
            [(row["state"], row["docs"], row["drop"], row["ranges"]) for row in log[2:]],
            [
                ("done", "3", "3", ""),
                ("done", "1", "4", "0-0"),
                ("undone", "-1", "2", ""),
                ("undone", "-3", "3", ""),
                ("undone", "-2", "1", ""),
            ],
        )
        self.assertNotIn(b"orphan", cat(self.index, "files.csv"))
        run("check", self.index)

    def test_it_never_guesses(self):
        index = self.new_index()
        self.ingest("a.csv", GOOD, index=index)
        self.ingest("a.csv", GOOD, index=index)
        self.assert_refused("bad.csv", BAD, "many", index=index)
        self.ingest("1", GOOD, "--format", "csv", index=index)
        self.assert_not_undone(index, "a.csv", "could mean the drops 1, 2;")
        self.assert_not_undone(index, "1", "could mean the drops 1, 4;")
        self.assert_not_undone(index, "bad.csv", "drop 3 added no rows")
        for which in ("9", "", "a"):
            self.assert_not_undone(index, which, "no drop in ingest.csv")
        run("undo", index, "2")
        self.assert_not_undone(index, "2", "drop 2 was undone already")
        self.index = index
        with self.hold_writer_lock():
            self.assert_not_undone(index, "4", "another writer")
        self.assertEqual(documents(index), ROWS * 2)

    def test_a_segment_under_another_id_is_not_the_drops(self):
        index = self.ingest("a.csv", GOOD)
        meta = json.loads((index / "meta.json").read_text())
        old = meta["segments"][0]["segment_id"].replace("-", "")
        meta["segments"][0]["segment_id"] = "00000000-0000-4000-8000-000000000000"
        (index / "meta.json").write_text(json.dumps(meta))
        for path in list(index.glob(f"{old}.*")):
            path.rename(path.with_stem("00000000000040008000000000000000"))
        self.assert_not_undone(index, "1", "no longer knows")

    def test_once_loads_it_again_afterwards(self):
        index = self.ingest("a.csv", GOOD)
        run("undo", index, "a.csv")
        self.assertEqual(documents(index), [])
        self.ingest("a.csv", GOOD, "--once", index=index)
        self.assertEqual(documents(index), ROWS)


if __name__ == "__main__":
    unittest.main()
