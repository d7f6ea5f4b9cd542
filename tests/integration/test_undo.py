"""Drops merge by tiers, and fastfs undo removes the rows of one drop and no others."""

import itertools
import json
import random
import shutil
import unittest

from dropping import BAD, GOOD, ROWS, DropCase
from harness import FASTFS, cat, execute, run, wait_until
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

    def test_an_emptied_index_keeps_its_release(self):
        index, row = self.folder(), b'{"n":1,"j":{"a":1}}\n'
        run("ingest", "--release", "0.22", index, "-", input=row)
        run("undo", index, "1")
        run("ingest", index, "-", input=row)
        self.assertIn(b"writer_versions=0.22.0\n", cat(index, "info"))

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


def sizes(index):
    return [int(row["docs"]) for row in table(cat(index, "segments.csv"))]


class Tiers(UndoCase):
    def add(self, index, batches, *options):
        return run("ingest", *options, index, *(self.file(f"{rows[0]}.csv", rows_of(rows)) for rows in batches))

    def test_two_tiers_keep_the_order_and_the_ranges(self):
        index = self.new_index()
        self.add(index, [[n] for n in range(112)])
        self.assertEqual((sizes(index), numbers(index)), ([100, 10, 1, 1], list(range(112))))
        self.assertEqual([row["ranges"] for row in table(cat(index, "ingest.csv"))], [f"{n}-{n}" for n in range(112)])
        self.assertEqual(len(list((index / ".fastfs" / "origins").iterdir())), 2)
        self.assertNotIn(b"orphan", cat(index, "files.csv"))
        self.assertIn(b"marked deleted", run("undo", index, "37.csv").stderr)
        self.assertEqual(numbers(index), [n for n in range(112) if n != 37])
        run("check", index)

    def test_no_merge_and_a_mount_that_catches_up(self):
        index = self.new_index()
        self.add(index, [[n] for n in range(12)], "--no-merge")
        self.mount("no-merge", index=index)
        (self.drops / "a.csv").write_text(rows_of([12]))
        self.assertEqual((len(self.rows()), sizes(index)), (13, [1] * 13))
        self.mount(index=index)
        (self.drops / "a.csv").write_text(rows_of([13]))
        self.assertEqual(([row["n"] for row in self.rows()], sizes(index)), (list(range(14)), [13, 1]))

    def test_a_large_merge_follows_the_drop(self):
        index = self.index_with({"name": "n", "type": "i64", "options": {"fast": True}})
        self.add(index, [[n] * 10001 for n in range(10)])
        self.mount(index=index)
        (self.drops / "a.csv").write_text(rows_of([10]))
        wait_until(lambda: sizes(index) == [100010, 1])

    def test_only_logged_segments_without_deletes_are_merged(self):
        index = self.new_index()
        self.add(index, [[n] for n in range(9)])
        (index / ".fastfs" / "ingest.log").unlink()
        self.add(index, [[n] for n in range(9, 20)])
        self.assertEqual(sizes(index), [1] * 9 + [10, 1])
        run("undo", index, "9.csv")
        self.add(index, [range(n, n + 10) for n in range(100, 210, 10)])
        self.assertEqual(sizes(index), [1] * 9 + [10, 91, 10, 10])

    def test_a_merge_that_fails_costs_no_drop(self):
        index = self.new_index()
        self.add(index, [[n] for n in range(10)])
        min(index.glob("*.idx")).write_bytes(b"cut")
        self.assertIn(b"the rows are in, but", self.add(index, [[10]]).stderr)
        self.assertEqual((sizes(index), numbers(index)), ([1] * 11, list(range(11))))

    def test_a_damaged_record_of_origins_is_not_believed(self):
        index = self.new_index()
        self.add(index, [[n] for n in range(11)])
        (record,) = (index / ".fastfs" / "origins").iterdir()
        first, second, *rest = record.read_text().splitlines(keepends=True)
        record.write_text("".join([second, first, *rest]))
        self.assert_not_undone(index, "1", "no longer knows")

    def test_a_seeded_history(self):
        chance, index, model = random.Random(14), self.new_index(), {}
        for number in range(1, 70):
            model[number] = [1000 * number + n for n in range(chance.choice((1, 2, 9, 10, 70)))]
            self.add(index, [model[number]])
            if number > 20 and chance.random() < 0.25:
                run("undo", index, str(undone := chance.choice(sorted(model))))
                del model[undone]
            if number % 20 == 0:
                run("merge", index, "--segments", "2")
        self.assertEqual(numbers(index), [n for rows in model.values() for n in rows])
        for number in chance.sample(sorted(model), 10):
            run("undo", index, str(number))
            del model[number]
        self.assertEqual(numbers(index), [n for rows in model.values() for n in rows])
        run("check", index)


class Faults(UndoCase):
    """Ten drops are in. strace strikes each call in turn of a command on a copy of them."""

    def setUp(self):
        super().setUp()
        self.start = self.index_with({"name": "n", "type": "i64", "options": {"stored": True}})
        run("ingest", self.start, *(self.file(f"{n}.csv", rows_of([n])) for n in range(10)))

    def struck(self, faults, verb, *args):
        """Yields each index and the exit status."""
        index, trace = self.scratch / "index", self.scratch / "trace"
        for fault in faults:
            for number in itertools.count(1):
                shutil.rmtree(index, ignore_errors=True)
                shutil.copytree(self.start, index)
                tracer = [
                    "strace",
                    "-o",
                    trace,
                    "-e",
                    f"trace={fault.split(':')[0]}",
                    "-e",
                    f"inject={fault}:when={number}",
                ]
                command = [
                    "sh",
                    "-c",
                    '"$@" >/dev/null; echo $?',
                    "-",
                    *tracer,
                    FASTFS,
                    verb,
                    "--threads=1",
                    index,
                    *args,
                ]
                status = int(execute(command, env={"ASAN_OPTIONS": "detect_leaks=0"}).stdout)
                if status == 0 and "INJECTED" not in trace.read_text():
                    self.assertGreater(number, 1)
                    break
                yield index, status

    def test_a_drop_that_merges_can_always_be_undone_exactly(self):
        for index, status in self.struck(
            ["fsync:signal=KILL", "fsync:error=ENOSPC"], "ingest", self.file("10.csv", rows_of([10]))
        ):
            found = numbers(index)
            self.assertIn(
                found, {0: [list(range(11))], 1: [list(range(10))]}.get(status, [list(range(10)), list(range(11))])
            )
            run("undo", index, "4.csv")
            self.assertEqual(numbers(index), [n for n in found if n != 4])

    def test_an_undo_happens_whole_or_not_at_all(self):
        run("ingest", self.start, self.file("10.csv", rows_of([10])))
        before, after = list(range(11)), [n for n in range(11) if n != 4]
        for index, status in self.struck(
            ["fsync:signal=KILL", "fsync:error=ENOSPC", "write:error=ENOSPC"], "undo", "4.csv"
        ):
            found = numbers(index)
            self.assertIn(found, (before, after))
            self.assertTrue(status or found == after)
            run("undo", index, "4.csv", check=found == before)
            self.assertEqual(numbers(index), after)
            run("check", index)


if __name__ == "__main__":
    unittest.main()
