"""advice, gc and delete. If ORACLE is set, tantivy also validates what they leave."""

import fcntl
import json
import os
import pty
import random
import subprocess
import unittest

import damage
import indexes
from curing import CureCase, files_of
from harness import FASTFS, FIXTURES, TIMEOUT, cat, mounted, run, wait_until
from ingesting import documents, field

ORPHAN = f"{7:032x}"


class Advice(CureCase):
    def advice(self, index):
        lines = cat(index, "advice").decode().replace(str(index), "X").splitlines()
        return dict(line.split(": ", 1) for line in lines)

    def test_each_line_goes_with_its_cure(self):
        index = self.index([{"id": n} for n in range(10)])
        self.assertEqual(self.advice(index), {})
        indexes.repeat_segments(index, 20)
        run("delete", index, "id:3", "--yes")
        (index / f"{ORPHAN}.idx").write_bytes(b"123")
        live = [file.stat() for file in damage.segment_files(index) if ORPHAN not in file.name]
        size, blocks = sum(s.st_size for s in live), sum(s.st_blocks for s in live) * 512
        advice = self.advice(index)
        self.assertRegex(advice["segments"], f"^20 take {blocks} bytes of disk blocks for {size} .*fastfs merge X$")
        self.assertRegex(advice["deletes"], f"^20 of 200 .* {size // 200 * 20} bytes. Cure: fastfs merge X$")
        self.assertRegex(advice["orphans"], "^1 file of 3 bytes .*fastfs gc X$")
        run("merge", index)
        run("gc", index)
        self.assertEqual(self.advice(index), {})

    def test_positions_and_stores_that_dominate(self):
        dice = random.Random(1)
        index = self.index([{"body": " ".join(dice.choices("abcdefghijklmnop", k=120000))}])
        advice = self.advice(index)
        self.assertEqual(set(advice), {"positions", "store"})
        self.assertIn('"body"', advice["positions"])
        self.assertIn(f"{damage.largest(index, 'store').stat().st_size} bytes", advice["store"])


class Collect(CureCase):
    def test_only_what_tantivy_would_name_goes(self):
        index = self.fixture("demo")
        live, before = damage.segment_files(index)[0].name[:32], cat(index, "store/export.jsonl")
        orphans = [f"{ORPHAN}.{end}" for end in ("idx", "store", "store.temp", "5.del")] + [f"{live}.5.del"]
        others = [f"{ORPHAN}.bak", f"{ORPHAN}.05.del", f"{live}.idx.old", "notes.idx", ".tmpAbCdEf"]
        for name in orphans + others:
            (index / name).write_bytes(b"12")
        (index / f"{ORPHAN}.pos").mkdir()
        (index / ".managed.json").write_text("[")
        files = files_of(index)
        said = run("gc", "--dry-run", index).stdout.decode().splitlines()
        self.assertEqual((said, files_of(index)), ([*sorted(orphans), "would remove 5 orphans of 10 bytes"], files))
        self.assertEqual(run("gc", index).stdout, b"removed 5 orphans of 10 bytes\n")
        self.assertEqual(set(files) - set(files_of(index)), set(orphans))
        needed = {file.name for file in (FIXTURES / "demo/index").glob("[!.]*")}
        self.assertEqual(set(json.loads((index / ".managed.json").read_bytes())), needed)
        self.assertEqual((cat(index, "store/export.jsonl"), files_of(index)["meta.json"]), (before, files["meta.json"]))
        self.assert_sound(index)

    def test_the_files_of_a_plugin(self):
        index = self.fixture("rows-129")
        damage.edit_meta(index, lambda meta: meta.update(persisted_custom_extensions=["vec"]))
        store = damage.largest(index, "store")
        for name in (store.stem, ORPHAN):
            (index / f"{name}.vec").write_bytes(store.read_bytes())
        run("gc", index)
        self.assertEqual([file.stem for file in index.glob("*.vec")], [store.stem])

    def test_it_refuses_while_the_orphans_may_be_the_only_copy(self):
        index = self.fixture("demo")
        (index / f"{ORPHAN}.idx").write_bytes(b"1")
        store = damage.largest(index, "store")
        for file, contents, words in (
            (index / "meta.json", None, "no meta.json"),
            (index / "meta.json", b"{", "bad JSON"),
            (store, None, "is missing"),
            (store, b"", "has no footer"),
            (store, damage.flipped(store.read_bytes(), 99), "a live file is damaged"),
        ):
            with self.subTest(words), damage.replaced(file, contents):
                self.assert_fails(words, "gc", index)
                self.assertNotIn(b"fastfs gc", run("check", index, check=False).stderr)


class Delete(CureCase):
    def test_it_acts_only_with_yes(self):
        index = self.index([{"id": n, "body": "odd" if n % 2 else "even"} for n in range(10)])
        before = files_of(index)
        shown = [f'{{"_doc":{n},"id":{n},"body":"odd"}}' for n in (1, 3, 5)]
        said = run("delete", index, "body:odd").stdout.decode().splitlines()
        self.assertEqual(said, [*shown, "would delete 5 documents", "nothing was changed; add --yes to do it"])
        run("delete", index, "body:odd", "--yes", "--purge", "--dry-run")
        self.assertEqual(files_of(index), before)
        with mounted(index) as point:
            self.assertIn(b"\ndeleted 5 documents\n", run("delete", index, "body:odd", "--yes").stdout)
            wait_until(lambda: "deleted=5\n" in (point / "info").read_text())
        self.assertEqual(run("delete", index, "body:odd", "--yes").stdout, b"deleted 0 documents\n")
        self.assertEqual([row["id"] for row in documents(index)], [0, 2, 4, 6, 8])
        self.assert_sound(index)

    def test_a_query_that_could_match_too_much_is_refused(self):
        index = self.index([{"id": 1, "body": "ann"}])
        for query in ("ann", "body:ann bo", "body:" + "x" * 50, "nosuch:ann", " "):
            self.assert_fails("", "delete", index, query, "--yes")

    def test_a_value_is_not_taken_for_its_neighbours(self):
        index = self.folder()
        rows = [{"at": f"2024-05-01T12:00:00.{n}Z", "j": {"zip": code}} for n, code in ((1, "007"), (2, 7))]
        run("ingest", index, "--format=jsonl", "-", input="\n".join(map(json.dumps, rows)).encode())
        self.assert_fails("other instants", "delete", index, 'at:"2024-05-01T12:00:00.1Z"', "--yes")
        run("delete", index, "j.zip:007", "--yes")
        self.assertEqual([row["j"] for row in documents(index)], [{"zip": 7}])

    def test_a_second_folder_is_spelled_as_the_first(self):
        index, copy = self.index([{"id": 1}]), self.folder() / "copy"
        for dest in (copy / "deeper", "s3://bucket/copy"):
            self.assert_fails("folder", "rewrite", index, dest, "--dry-run")
        run("rewrite", index, f"file://{copy}")
        run("diff", index, f"file://{copy}")

    def test_a_damaged_file_is_not_searched(self):
        index = self.index([{"id": 1, "body": "ann"}])
        file = damage.largest(index, "idx")
        file.write_bytes(damage.flipped(file.read_bytes(), 0))
        self.assert_fails("checksum", "delete", index, "body:ann", "--yes")

    def test_a_refused_value_is_not_taken_for_another_and_its_trace_is_named(self):
        index = self.folder()
        run("ingest", index, "--format=csv", "-", input=b"zip\n1234\n5\n")
        run("ingest", index, "--format=csv", "-", input=b"zip\n01234\n", check=False)
        self.assertIn(b"leading zero", run("delete", index, "zip:01234", "--yes", check=False).stderr)
        self.assertIn(b"ingest.log", run("delete", index, "zip:5", "--yes", "--purge").stdout)
        self.assertEqual(documents(index), [{"zip": 1234}])

    def test_a_range_that_a_column_of_floats_would_round_is_refused(self):
        rows = [{"a": {"id": 2**60 + n, "mixed": 2**60 + n}} for n in (0, 1)] + [{"a": {"mixed": 1.5}}]
        index = self.index(rows, schema=[field("a", "json_object")])
        self.assert_fails("rounds", "delete", index, f"a.mixed:>={2**60 + 1}", "--yes")
        self.assertIn(b"rounds", run("cat", index, f"search/a.mixed:<={2**60}/count").stderr)
        run("delete", index, f"a.id:>={2**60 + 1} a.mixed:<2", "--yes")
        self.assertEqual(documents(index), rows[:1])

    def test_purge_leaves_no_byte_and_names_other_places(self):
        for earlier in (False, True):
            index = self.index([{"id": 1, "body": "qzxjvkw"}, {"id": 2, "body": "bo"}], [{"id": 3}])
            untouched = json.loads((index / "meta.json").read_bytes())["segments"][1]
            if earlier:
                run("delete", index, "id:1", "--yes")
            self.assertIn(b"qzxjvkw", b"".join(files_of(index).values()))
            self.assertNotIn(b"remain", run("delete", index, "id:1", "--yes", "--purge").stdout)
            self.assertNotIn(b"qzxjvkw", b"".join(files_of(index).values()))
            self.assertEqual(json.loads((index / "meta.json").read_bytes())["segments"][1], untouched)
            self.assertEqual(documents(index), [{"id": 2, "body": "bo"}, {"id": 3}])
            self.assert_sound(index)
        for path in (f"{ORPHAN}.store", ".fastfs/drops/kept/a.csv", ".fastfs/lost/x/meta.json"):
            (index / path).parent.mkdir(parents=True, exist_ok=True)
            (index / path).write_text("1")
        said = run("delete", index, "id:3", "--yes", "--purge").stdout.decode()
        self.assertRegex(said, r"remain in orphans .*\n.* \.fastfs/drops/kept .*\n.* \.fastfs/lost ")

    def test_an_emptied_index_keeps_its_release(self):
        index = self.fixture("release-0.22")
        run("delete", index, "*", "--yes")
        indexes.append(index, [{"id": 1}])
        self.assertIn(b"writer_versions=0.22.", cat(index, "info"))

    def test_every_release(self):
        for fixture in sorted(FIXTURES.glob("release-*")):
            with self.subTest(fixture.name):
                index = self.fixture(fixture.name)
                rows = documents(index)
                run("delete", index, f"id:{rows[0]['id']}", "--yes")
                run("delete", index, f"id:{rows[-1]['id']}", "--yes", "--purge")
                self.assertEqual(documents(index), [r for r in rows if r["id"] not in (rows[0]["id"], rows[-1]["id"])])
                self.assert_sound(index)


class EveryCure(CureCase):
    CURES = (("gc",), ("delete", "id:1", "--yes"), ("repair",))

    def test_another_writer_keeps_them_out(self):
        index = self.index([{"id": 1}])
        with open(index / ".tantivy-writer.lock") as lock:
            fcntl.flock(lock, fcntl.LOCK_EX)
            for verb, *rest in self.CURES:
                self.assert_fails("another writer", verb, index, *rest)
                run(verb, index, *rest, "--dry-run", "--memory", "1M")

    def test_splits_are_refused(self):
        splits = self.fixture("splits")
        before = files_of(splits)
        for verb, *rest in self.CURES:
            for source in (splits, splits / "split-b.split"):
                self.assertIn(b"only an index in a local folder", run(verb, source, *rest, check=False).stderr)
        self.assertEqual(files_of(splits), before)

    def test_progress_shows_on_a_terminal(self):
        index = self.index([{"id": 1}], schema=[field("id", "u64")])
        for verb, *rest in self.CURES[::-1]:
            ours, theirs = pty.openpty()
            self.addCleanup(os.close, ours)
            self.addCleanup(os.close, theirs)
            command = [FASTFS, verb, index, *rest]
            subprocess.run(command, stdout=subprocess.DEVNULL, stderr=theirs, timeout=TIMEOUT, check=True)
            self.assertRegex(os.read(ours, 4096), rb"^\r\x1b\[K[a-z ]+: \d+%")


if __name__ == "__main__":
    unittest.main()
