"""cat --follow and --keep-going, orphans/, and the writer that info names."""

import fcntl
import json
import os
import re
import shutil
import subprocess
from pathlib import Path

import damage
import harness
import indexes
from following import following
from ingesting import IngestCase, field

SCHEMA = [field("n", "u64"), field("level", "text")]


def documents(*numbers):
    return [{"n": n, "level": "error" if n % 2 else "info"} for n in numbers]


def edit_meta(index, change):
    meta = json.loads((index / "meta.json").read_text())
    change(meta)
    (index / ".next").write_text(json.dumps(meta))
    (index / ".next").rename(index / "meta.json")


def numbers(lines):
    return [int(line.split(",")[1]) for line in lines[1:]]


class Follow(IngestCase):
    def setUp(self):
        super().setUp()
        self.index = indexes.build(self.folder(), SCHEMA, documents(1, 2, 3))

    def merge_as_another_writer(self, *kept):
        """One commit puts a segment of these documents in the place of all."""
        other = indexes.build(self.folder(), SCHEMA, documents(*kept))
        for file in damage.segment_files(other):
            shutil.copy(file, self.index)
        edit_meta(self.index, lambda meta: meta.update(json.loads((other / "meta.json").read_text())))

    def test_each_hit_comes_once_however_drops_are_merged(self):
        with following(self.index, "search/level:error/select/n.csv") as follower:
            self.assertEqual(follower.lines(3), ["_doc,n", "0,1", "2,3"])
            for n in range(4, 44, 2):
                indexes.append(self.index, documents(n, n + 1))
            self.assertEqual(follower.lines(23), ["_doc,n", *(f"{n - 1},{n}" for n in range(1, 44, 2))])
            self.assertEqual((follower.process.poll(), follower.messages()), (None, ""))

    def test_segments_may_change_places_or_go(self):
        indexes.append(self.index, documents(4))
        with following(self.index, "fast/n/values.csv") as follower:
            follower.lines(5)
            edit_meta(self.index, lambda meta: meta["segments"].reverse())
            indexes.append(self.index, documents(5))
            self.assertEqual(numbers(follower.lines(6)), [1, 2, 3, 4, 5])

    def test_another_writers_merge_ends_it(self):
        with following(self.index, "select/n.csv") as follower:
            follower.lines(4)
            self.merge_as_another_writer(4, 3, 2, 1)
            status, message = follower.failure()
            self.assertEqual((status, numbers(follower.lines(0))), (1, [1, 2, 3]))
            self.assertRegex(message, "merge by another writer.*--key")

    def test_a_key_carries_it_past_such_a_merge(self):
        with following(self.index, "select/n.csv", "--key", "n") as follower:
            follower.lines(4)
            self.merge_as_another_writer(5, 3, 2, 4, 1)
            self.assertEqual(numbers(follower.lines(6)), [1, 2, 3, 5, 4])
            # Without a merge, the key need not have risen.
            indexes.append(self.index, documents(0))
            self.assertEqual((numbers(follower.lines(7))[5:], follower.messages()), ([0], ""))
            self.merge_as_another_writer(0, 1, 2, 3, 4, 5, 5, 6)
            self.assertEqual(numbers(follower.lines(8))[6:], [6])
            self.assertIn("warning: a merge hides 1 new documents", follower.messages())

    def test_it_ends_with_its_reader(self):
        command = [harness.FASTFS, "cat", "--follow", self.index, "store/docs.jsonl"]
        with subprocess.Popen(command, stdout=subprocess.PIPE) as process:
            try:
                self.assertEqual(json.loads(process.stdout.readline())["n"], 1)
                process.stdout.close()
                self.assertEqual(process.wait(harness.TIMEOUT), 0)
            finally:
                process.kill()

    def test_refusals(self):
        for status, words, arguments in (
            (1, "rows go by document", ["--follow", "counts/n.csv"]),
            (1, "rows go by document", ["--follow", "store/fields.csv"]),
            (1, "rows go by document", ["--follow", "fast"]),
            (1, "--key: level is not a column of numbers", ["--follow", "--key=level", "select/n.csv"]),
            (1, "--key: no such column", ["--follow", "--key=nope", "select/n.csv"]),
            (2, "one PATH", ["--follow", "select/n.csv", "select/level.csv"]),
            (2, "needs --follow", ["--key=n", "select/n.csv"]),
        ):
            done = harness.run("cat", self.index, *arguments, check=False)
            self.assertEqual((done.returncode, done.stdout), (status, b""))
            self.assertIn(words, done.stderr.decode())


class KeepGoing(IngestCase):
    def setUp(self):
        super().setUp()
        schema = [*SCHEMA, indexes.words("text")]
        rows = [{**row, "text": f"w{row['n'] * 7919 % 1009} " * 12} for row in documents(*range(1500))]
        self.index = indexes.build(self.folder(), schema, rows[:1000])
        (self.first,) = (file.with_suffix("") for file in damage.segment_files(self.index, "store"))
        indexes.append(self.index, rows[1000:])

    def read(self, path, source=None):
        done = harness.run("cat", "--keep-going", source or self.index, path, check=False)
        return done.returncode, done.stdout.splitlines(), done.stderr.decode().splitlines()

    def test_a_sound_file_is_the_same(self):
        for path in (
            "store/docs.jsonl",
            "select/n,text.tsv",
            "fields/text/postings.csv",
            "idx/level/info/positions.csv",
        ):
            self.assertEqual(self.read(path), (0, harness.cat(self.index, path).splitlines(), []))

    def test_a_bad_block_costs_its_own_documents(self):
        paths = ("store/docs.jsonl", "store/table.jsonl", "search/level:error/docs.jsonl")
        sound = {path: harness.cat(self.index, path).splitlines() for path in paths}
        store = self.first.with_suffix(".store")
        contents = bytearray(store.read_bytes())
        middle = len(contents) // 2
        contents[middle : middle + 64] = b"\xff" * 64
        store.write_bytes(contents)
        for path in paths:
            status, lines, (note,) = self.read(path)
            first, last = map(int, re.search(rf"documents (\d+) to (\d+) are left out: {store.name}", note).groups())
            self.assertTrue(status == 1 and 0 < first < last < 999, note)
            self.assertEqual(lines, [line for line in sound[path] if not first <= json.loads(line)["_doc"] <= last])
        self.assertEqual(
            harness.run("cat", self.index, f"doc/{first - 2}/stored.json", f"doc/{last + 2}/stored.json").stderr, b""
        )

    def test_a_lost_file_costs_its_own_segment(self):
        self.first.with_suffix(".fast").unlink()
        self.first.with_suffix(".idx").write_bytes(b"")
        for path, first_row in (("select/n,level.csv", b"1000,1000,info"), ("fast/n/values.csv", b"1000,1000")):
            status, lines, (note,) = self.read(path)
            self.assertEqual((status, len(lines), lines[1]), (1, 501, first_row))
            self.assertIn("documents 0 to 999 are left out", note)
        status, lines, notes = self.read("search/level:info/hits.csv")
        self.assertEqual((status, lines[1:]), (1, [b"%d" % n for n in range(1000, 1500, 2)]), notes)
        status, _, (note,) = self.read("fields/text/postings.csv")
        self.assertEqual(status, 1)
        self.assertIn("rows of part 1 of 1 are left out", note)
        self.assertEqual(self.read("counts/level.csv")[:2], (1, []))

    def test_a_bad_split_costs_only_itself(self):
        folder = self.folder()
        for split in (harness.FIXTURES / "splits").rglob("*.split"):
            shutil.copy(split, folder)
        sound = harness.cat(folder, "store/docs.jsonl").splitlines()
        (folder / "bad.split").write_bytes(b"not a split")
        status, lines, (note,) = self.read("store/docs.jsonl", folder)
        self.assertEqual((status, lines), (1, sound))
        self.assertIn("bad.split", note)


class Orphans(IngestCase):
    def test_one_opens_as_its_segment_did(self):
        index = indexes.copy(harness.FIXTURES / "types-small" / "index", self.folder())
        segments = json.loads((index / "meta.json").read_text())["segments"]
        gone = next(segment for segment in segments if segment["deletes"])
        name = gone["segment_id"].replace("-", "")
        paths = ["store/docs.jsonl", "deleted.csv", "space.csv", "search/*/count"]
        before = [harness.cat(index, f"segments/{name}/{path}") for path in paths]
        (index / f"{name}.1.del").write_bytes(b"an older one")
        self.assertEqual(harness.ls(index, "orphans"), [])
        self.assertIn(b"no such file", harness.run("ls", index, f"orphans/{name}", check=False).stderr)

        edit_meta(index, lambda meta: meta["segments"].remove(gone))
        self.assertEqual(harness.ls(index, "orphans"), [name])
        self.assertEqual([harness.cat(index, f"orphans/{name}/{path}") for path in paths], before)
        self.assertNotIn(b"live", harness.cat(index, f"orphans/{name}/files.csv"))
        self.assertIn(b"no such file", harness.run("ls", index, f"orphans/{'0' * 32}", check=False).stderr)
        with harness.mounted(index) as point:
            self.assertEqual(os.listdir(point / "orphans"), [name])
            self.assertEqual([(point / "orphans" / name / path).read_bytes() for path in paths], before)


class Writer(IngestCase):
    def test_info_names_who_holds_the_lock(self):
        index = indexes.build(self.folder(), SCHEMA, documents(1))
        nobody = b"\nwriter_pid=\nwriter_command=\n"
        this = b"\nwriter_pid=%d\nwriter_command=%s" % (os.getpid(), Path("/proc/self/comm").read_bytes())
        with harness.mounted(index) as point, (index / ".tantivy-writer.lock").open("w") as lock:
            for operation, lines in ((fcntl.LOCK_UN, nobody), (fcntl.LOCK_EX, this), (fcntl.LOCK_UN, nobody)):
                fcntl.flock(lock, operation)
                self.assertIn(lines, harness.cat(index, "info"))
                self.assertIn(lines, (point / "info").read_bytes())
