"""A mount while its index changes: commits, merges, and files that are cut or replaced."""

import errno
import json
import os
import shutil
import time
import unittest
from pathlib import Path

import harness
import indexes
from ingesting import IngestCase

VALUES = "fast/n/values.csv"


def numbers(first, end):
    return [{"n": number * 7919 % 100_003, "body": f"all w{number % 3}"} for number in range(first, end)]


class Live(IngestCase):
    def setUp(self):
        super().setUp()
        self.index = self.build(numbers(0, 60_000))
        self.before = harness.cat(self.index, VALUES)

    def build(self, documents):
        return indexes.build(self.folder(), [indexes.column("n", "u64"), indexes.words("body")], documents)

    def replace_all(self):
        """Leaves what a merge and a garbage collection would: a new meta.json, and the old files gone."""
        other, old = self.build(numbers(5, 10)), list(self.index.glob("[0-9a-f]*.*"))
        for file in (*other.glob("[0-9a-f]*.*"), other / "meta.json"):
            file.rename(self.index / file.name)
        for file in old:
            file.unlink()
        return harness.cat(self.index, VALUES)

    def assert_eio(self, point, read, file):
        with self.assertRaises(OSError) as raised:
            read()
        self.assertEqual(raised.exception.errno, errno.EIO)
        self.assertIn(file.name, (point / "errors").read_text())

    def test_a_commit_shows_to_new_opens_only(self):
        with harness.mounted(self.index) as point, open(point / VALUES, "rb", buffering=0) as early:
            self.assertEqual((point / "search/all/count").read_text(), "60000\n")
            indexes.append(self.index, numbers(0, 10))
            self.assertEqual((point / VALUES).read_bytes(), harness.cat(self.index, VALUES))
            self.assertEqual((point / "search/all/count").read_text(), "60010\n")
            after = self.replace_all()
            self.assertEqual((point / VALUES).read_bytes(), after)
            self.assertEqual(os.fstat(early.fileno()).st_size, len(self.before))
            self.assertEqual(early.read(), self.before)

    def test_deleted_files_are_let_go_of(self):
        with harness.daemon(self.index) as (point, daemon):
            (point / VALUES).read_bytes()
            (point / "fields/body/terms.csv").stat()
            self.replace_all()
            (point / "info").read_bytes()
            harness.wait_until(lambda: "(deleted)" not in Path(f"/proc/{daemon.pid}/maps").read_text())

    def test_a_working_directory_keeps_working(self):
        lines = self.file("more.jsonl", json.dumps({"n": 1, "body": "all"}))
        ingest = f"{shutil.which(harness.FASTFS)} ingest {self.index} {lines} >&2"
        count = "wc -l < postings.csv"
        line = f"cd idx/body/all; {count}; {ingest}; sleep 1.2; ls {{0}}/idx/body >&2; {count}; env pwd -P"
        with harness.mounted(self.index) as point:
            self.assertEqual(
                harness.shell(line.format(point), point).decode().split(), ["60001", "60002", f"{point}/idx/body/all"]
            )

    def test_snapshot(self):
        with harness.mounted(self.index, "snapshot") as point:
            self.replace_all()
            self.assertEqual((point / VALUES).read_bytes(), self.before)
            self.assertEqual((point / "search/w1/count").read_text(), "20000\n")
            with self.assertRaises(OSError) as raised:
                (point / "ingest/a.csv").write_text("n\n1\n")
            self.assertEqual(raised.exception.errno, errno.EROFS)

    def test_a_broken_meta_json_leaves_the_last_commit(self):
        with harness.mounted(self.index) as point:
            (self.index / "meta.json").write_text("{")
            self.assertEqual((point / VALUES).read_bytes(), self.before)
            self.assertIn("meta.json", (point / "errors").read_text())

    def test_a_file_cut_under_its_mapping(self):
        (file,) = self.index.glob("*.fast")
        other = "fields/body/postings.csv"
        with (
            harness.mounted(self.index) as point,
            open(point / VALUES, "rb", buffering=0) as early,
            open(point / other, "rb", buffering=0) as untouched,
        ):
            os.truncate(file, 100)
            self.assert_eio(point, early.read, file)
            self.assert_eio(point, (point / "fast/n/values.tsv").read_bytes, file)
            self.assertEqual(untouched.read(), harness.cat(self.index, other))
            self.assertEqual((point / "search/all/count").read_text(), "60000\n")

    def test_a_file_overwritten_under_its_mapping(self):
        (file,) = self.index.glob("*.fast")
        with harness.mounted(self.index) as point, open(point / VALUES, "rb", buffering=0) as early:
            with open(file, "r+b") as writer:
                writer.seek(1000)
                writer.write(bytes(50_000))
            time.sleep(0.01)
            self.assert_eio(point, early.read, file)

    def test_damage_is_eio_until_the_file_is_restored(self):
        (file,) = self.index.glob("*.fast")
        saved = shutil.copy(file, self.scratch)
        file.write_bytes(file.read_bytes()[:-200] + bytes(200))
        with harness.mounted(self.index) as point:
            self.assert_eio(point, (point / VALUES).read_bytes, file)
            self.assert_eio(point, (point / VALUES).stat, file)
            self.assertRegex((point / "errors").read_text(), rf"Z\t{VALUES}\t{file.name}: offset \d+: \w")
            os.replace(saved, file)
            harness.wait_until(lambda: os.path.exists(point / VALUES))
            self.assertEqual((point / VALUES).read_bytes(), self.before)


if __name__ == "__main__":
    unittest.main()
