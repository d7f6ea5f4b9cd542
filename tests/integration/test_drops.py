"""Every way of putting a file into ingest/, on a real mount."""

import errno
import gzip
import json
import os
import shutil
import time
import unittest
from concurrent.futures import ThreadPoolExecutor

from dropping import BAD, COMPLAINT, GOOD, ROWS, DropCase
from harness import FIXTURES, cat, execute, ls, shell
from ingesting import documents, field, index_files, kinds, schema_of, table

LONG_ROW = "7," + "w" * 100 + "\n"
COPIES = [
    "cp a.csv $D/",
    "cp -p a.csv $D/",
    "mv a.csv $D/",
    "tee $D/a.csv <a.csv",
    "install -m 644 a.csv $D/",
    "rsync -a a.csv $D/",
    "rsync -a --inplace a.csv $D/",
    "tar c a.csv | tar x -C $D",
]
REDIRECTIONS = [
    "cat a.csv >$D/a.csv",
    "cat a.csv >>$D/a.csv",
    "{ head -c 9 a.csv; tail -c +10 a.csv; } >$D/a.csv",
    "{ head -c 7 a.csv; printf 1; tail -c +9 a.csv; } >$D/a.csv",
    "dd if=a.csv of=$D/a.csv bs=3 conv=fsync",
]


class Ways(DropCase):
    def script(self, line, content, interpreter="bash", check=True):
        self.here = self.file("a.csv", content).parent
        return execute(["env", "-C", self.here, interpreter, "-ec", line], check, env={"D": str(self.drops)})

    def test_the_next_command_sees_the_rows(self):
        self.mount()
        ways = [("bash", line) for line in COPIES + REDIRECTIONS] + [("dash", line) for line in REDIRECTIONS]
        for count, (interpreter, line) in enumerate(ways, 1):
            done = self.script(f"({line}) >/dev/null; grep ^docs= $D/../info", GOOD, interpreter)
            self.assertEqual(done.stdout, b"docs=%d\n" % (2 * count), line)
            self.assertEqual(self.waiting(), [], line)
        self.assertEqual(self.rows(), ROWS * len(ways))
        self.assertEqual(self.log(), [("a.csv", "done", 2)] * len(ways))

    def test_a_bad_file_fails_its_writer_and_stays(self):
        self.mount()
        before = index_files(self.index)
        for line in COPIES + REDIRECTIONS:
            with self.subTest(line):
                done = self.script(line, BAD, check=False)
                self.assertTrue(done.returncode or line in REDIRECTIONS)
                self.assertTrue((self.here / "a.csv").exists())
                self.assertEqual(self.log()[-1], ("a.csv", "failed", 0))
                self.assertEqual(self.waiting(), ["a.csv", "a.csv.error"])
                self.assertEqual((self.drops / "a.csv").read_text(), BAD)
                self.assertEqual((self.drops / "a.csv.error").read_text(), COMPLAINT + "\n")
            shell("rm *", self.drops)
            self.assertEqual(self.waiting(), [])
        self.assertEqual(index_files(self.index), before)
        self.assertIn(COMPLAINT, (self.point / "errors").read_text())

    def test_rsync_passes_over_no_file_of_the_same_size_and_time(self):
        self.mount()
        for count, line in enumerate(("rsync -a a.csv $D/", "rsync -a --inplace a.csv $D/"), 1):
            twice = f"touch -d 2024-01-31 a.csv; for n in 1 2; do {line} || echo failed; done"
            self.assertEqual(self.script(twice, BAD).stdout, b"failed\n" * 2)
            self.assertEqual(self.script(twice, GOOD).stdout, b"")
            self.assertEqual(self.rows(), ROWS * 2 * count)

    def test_what_an_interrupted_rsync_leaves_is_refused(self):
        self.mount()
        partial = "cp a.csv $D/.a.csv.Xy12zW; touch -c -d @0 $D/.a.csv.Xy12zW; mv $D/.a.csv.Xy12zW $D/a.csv"
        self.assertTrue(self.script(partial, GOOD[:-2], check=False).returncode)
        self.assertIn("unfinished", (self.drops / "a.csv.error").read_text())
        self.script("rsync -P a.csv $D/", GOOD)
        self.assertEqual(self.rows(), ROWS)

    def test_a_temporary_name_waits_for_its_rename(self):
        self.mount()
        for count, name in enumerate((".a.csv", "a.csv.tmp", "a.csv.part")):
            (self.drops / name).write_text(GOOD[:9])
            with (self.drops / name).open("a") as rest:
                rest.write(GOOD[9:])
            self.assertEqual((self.waiting(), self.rows()), ([name], ROWS * count))
            (self.drops / name).rename(self.drops / "a.csv")
            self.assertEqual(documents(self.index), ROWS * (count + 1))
        (self.drops / "b.tmp").write_text(BAD)
        self.assert_errno(errno.EBADMSG, os.rename, self.drops / "b.tmp", self.drops / "b.csv")
        self.assertEqual(self.waiting(), ["b.csv", "b.csv.error", "b.tmp"])
        self.assertEqual(self.log(), [("a.csv", "done", 2)] * 3 + [("b.csv", "failed", 0)])

    def test_a_rename_is_certain_while_another_process_holds_the_file(self):
        self.mount()

        def written(content):
            file = self.enterContext((self.drops / ".c.csv").open("wb", buffering=0))
            file.write(content.encode())
            os.close(os.dup(file.fileno()))
            return file

        with written(BAD):
            self.assert_errno(errno.EBADMSG, os.rename, self.drops / ".c.csv", self.drops / "c.csv")
            self.assertEqual(self.waiting(), [".c.csv", "c.csv", "c.csv.error"])
        with written(GOOD) as inherited:
            os.rename(self.drops / ".c.csv", self.drops / "c.csv")
            self.assertEqual((documents(self.index), self.waiting()), (ROWS, []))
            self.assert_errno(errno.EPERM, inherited.write, b"3,three\n")
            self.assert_errno(errno.EPERM, inherited.truncate, 0)
        self.assertEqual((self.rows(), self.log()), (ROWS, [("c.csv", "failed", 0), ("c.csv", "done", 2)]))

    def test_a_schema_set_between_a_close_and_its_release(self):
        self.mount(index=self.folder())
        with (self.drops / "a.csv").open("wb", buffering=0) as file:
            file.write(GOOD.encode())
            os.close(os.dup(file.fileno()))
            (self.drops / "b.csv").write_text("n,word\nx,y\n")
            self.assertEqual(len(self.rows()), 1)
        self.assertEqual([row["n"] for row in self.rows()], ["x", "1", "2"])

    def test_an_open_file_can_be_rewritten_renamed_or_withdrawn(self):
        self.mount()
        with (self.drops / "a.tmp").open("w+b", buffering=0) as file:
            file.write(BAD.encode())
            (self.drops / "a.tmp").rename(self.drops / "a.csv")
            self.assert_errno(errno.EINVAL, os.close, os.dup(file.fileno()))
            file.truncate(13)
            os.pwrite(file.fileno(), GOOD[13:].encode(), 13)
            self.assertEqual(os.pread(file.fileno(), 99, 0), GOOD.encode())
            self.assertEqual(os.fstat(file.fileno()).st_size, len(GOOD))
            self.assertEqual((self.waiting(), self.rows()), (["a.csv"], []))
        with (self.drops / "b.csv").open("wb", buffering=0) as file:
            file.write(GOOD.encode())
            (self.drops / "b.csv").unlink()
            self.assertEqual(os.fstat(file.fileno()).st_size, len(GOOD))
        self.assertEqual((self.waiting(), self.rows(), self.log()), ([], ROWS, [("a.csv", "done", 2)]))

    def test_several_at_once_while_reading(self):
        self.mount(index=self.folder())

        def drop(number):
            (self.drops / f"{number % 5}.csv").write_text("n\n" + f"{number}\n" * 500)
            return len(self.rows())

        with ThreadPoolExecutor(16) as pool:
            self.assertTrue(all(seen and seen % 500 == 0 for seen in pool.map(drop, range(32))))
        self.assertEqual(sorted(row["n"] for row in self.rows()), sorted(list(range(32)) * 500))

    def test_an_index_drops_into_itself(self):
        self.mount()
        (self.drops / "a.csv").write_text(GOOD)
        shell("cat store/docs.jsonl >ingest/b.jsonl; cp store/export.jsonl ingest/", self.point)
        self.assertEqual(self.rows(), ROWS * 4)

    def bytes_read(self):
        with open(f"/proc/{self.daemon.pid}/io") as counters:
            return int(counters.readline().split()[1])

    def test_drops_that_meet_are_each_read_once(self):
        self.mount()
        before, content = self.bytes_read(), "n,word\n" + LONG_ROW * 10000
        with ThreadPoolExecutor(3) as pool:
            list(pool.map(lambda name: (self.drops / name).write_text(content), ("a.csv", "b.csv", "c.csv")))
        self.assertEqual([docs for _, _, docs in self.log()], [10000] * 3)
        # Once from the kernel, and once from the spool.
        self.assertLess(self.bytes_read() - before, 2.5 * 3 * len(content))

    def test_many_flushes_read_the_file_once(self):
        self.mount()
        before, rows = self.bytes_read(), LONG_ROW.encode() * 100
        with (self.drops / "a.csv").open("wb", buffering=0) as file:
            file.write(b"n,word\n")
            for _ in range(200):
                file.write(rows)
                os.close(os.dup(file.fileno()))
        self.assertEqual(self.log(), [("a.csv", "done", 20000)])
        self.assertLess(self.bytes_read() - before, 2.5 * 200 * len(rows))


class Afterwards(DropCase):
    def test_an_accepted_name_answers_for_five_seconds(self):
        self.mount()
        name = shutil.copy(self.file("a.csv", GOOD), self.drops)
        self.assertEqual(self.waiting(), [])
        os.chmod(name, 0o640)
        self.assertEqual((os.stat(name).st_size, os.stat(name).st_mode & 0o777), (len(GOOD), 0o640))
        shutil.copy2(self.file("a.csv", GOOD), self.drops)
        self.assertEqual(self.rows(), ROWS * 2)
        time.sleep(5.1)
        self.assertFalse(os.path.exists(name))

    def test_a_refused_file_outlasts_the_mount_and_can_be_mended(self):
        self.mount()
        self.assert_errno(errno.EINVAL, (self.drops / "a.csv").write_text, BAD)
        self.assert_errno(errno.EINVAL, (self.drops / "b.dat").write_text, GOOD)
        self.assertEqual(self.log(), [("a.csv", "failed", 0), ("b.dat", "failed", 0)])
        self.unmount()
        names = ["a.csv", "a.csv.error", "b.dat", "b.dat.error"]
        self.assertEqual(ls(self.index, "ingest"), names)
        self.assertEqual(cat(self.index, "ingest/a.csv", "ingest/a.csv.error").decode(), BAD + COMPLAINT + "\n")
        self.assertEqual(table(cat(self.index, "ingest.csv"))[0]["reason"], COMPLAINT)
        self.mount("ro", index=self.index)
        self.assertEqual((self.waiting(), (self.drops / "a.csv").read_text()), (names, BAD))
        self.mount(index=self.index)
        (self.drops / "a.csv").write_text(GOOD)
        (self.drops / "b.dat").rename(self.drops / "b.csv")
        self.assertEqual((self.waiting(), self.rows()), ([], ROWS * 2))

    def test_options_and_schema_json(self):
        self.mount("encoding=latin1", "null=NA", "format=csv", "type=a=f64", index=self.folder())
        self.assertEqual(list(self.index.iterdir()), [])
        (self.drops / "data").write_bytes(gzip.compress("a;b\n1;é\nNA;x\n".encode("latin1")))
        self.assertEqual(self.rows(), [{"a": 1.0, "b": "é"}, {"b": "x"}])
        self.assertEqual(kinds(schema_of(self.index))["a"], "f64")
        self.mount(index=self.folder())
        (self.drops / "schema.json").write_text(json.dumps([field("n", "text")]))
        (self.drops / "n.gv32").write_bytes(b"\x00\x07")
        self.assertEqual(self.rows(), [{"n": "7"}])


class Refusals(DropCase):
    def test_read_only_mounts_and_sources(self):
        loose = self.ingest("a.csv", GOOD)
        shutil.rmtree(loose / ".fastfs")
        (loose / "meta.json").unlink()
        split = next((FIXTURES / "split").glob("**/*.split"))
        for options, source in ((["ro"], None), (["snapshot"], None), ([], loose), ([], split)):
            with self.subTest(options=options, source=source):
                self.mount(*options, index=source)
                self.assert_errno(errno.EROFS, (self.drops / "a.csv").write_text, GOOD)
                self.assertEqual((self.waiting(), self.log()), ([], []))

    def test_only_files_in_ingest_can_be_written(self):
        self.mount()
        (self.drops / "a.tmp").write_text(GOOD)
        self.assert_errno(errno.EROFS, (self.point / "a.csv").write_text, GOOD)
        self.assert_errno(errno.EROFS, os.rename, self.drops / "a.tmp", self.point / "a.csv")
        self.assert_errno(errno.EROFS, os.rename, self.point / "info", self.drops / "a.txt")
        self.assert_errno(errno.EROFS, os.unlink, self.point / "info")
        self.assert_errno(errno.EROFS, os.truncate, self.point / "info", 0)
        self.assert_errno(errno.EROFS, os.mkdir, self.drops / "folder")
        self.assert_errno(errno.EROFS, os.symlink, "a.tmp", self.drops / "link.csv")
        self.assert_errno(errno.EPERM, (self.drops / "a.csv.error").write_text, GOOD)
        self.assert_errno(errno.ENAMETOOLONG, (self.drops / ("a" * 250 + ".csv")).write_text, GOOD)
        self.assertEqual((self.waiting(), self.rows()), (["a.tmp"], []))

    def test_a_held_writer_lock(self):
        self.mount()
        lock = self.hold_writer_lock()
        self.assert_errno(errno.EBUSY, (self.drops / "a.csv").write_text, GOOD)
        self.assertIn("another writer", (self.drops / "a.csv.error").read_text())
        self.assert_refused("a.csv", GOOD, "another writer", index=self.index)
        lock.close()
        self.assertEqual(self.rows(), [])
        shell("touch a.csv", self.drops)
        self.assertEqual((self.waiting(), self.rows()), ([], ROWS))

    def drop_and_lock(self):
        with (self.drops / "a.csv").open("wb", buffering=0) as file:
            file.write(GOOD.encode())
            os.close(os.dup(file.fileno()))
            return self.hold_writer_lock()

    def test_a_lock_taken_after_the_last_flush_is_waited_for(self):
        self.mount()
        lock = self.drop_and_lock()
        time.sleep(0.5)
        self.assertEqual(documents(self.index), [])
        lock.close()
        self.assertEqual((self.log(), self.waiting(), self.rows()), ([("a.csv", "done", 2)], [], ROWS))

    def test_a_lock_that_stays_fails_the_drop(self):
        self.mount()
        self.drop_and_lock()
        self.assertEqual((self.log(), self.waiting()), ([("a.csv", "failed", 0)], ["a.csv", "a.csv.error"]))


if __name__ == "__main__":
    unittest.main()
