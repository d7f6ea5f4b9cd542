"""Options for one drop, files that were loaded before, and records that are set aside."""

import errno
import gzip
import json
import os
import unittest
from concurrent.futures import ThreadPoolExecutor

from dropping import BAD, GOOD, ROWS, DropCase
from harness import FASTFS, cat, execute, ls, run, shell
from ingesting import documents, table


class OwnOptions(DropCase):
    def setUp(self):
        super().setUp()
        self.mount("null=none")
        self.options = self.point / "ingest-with"

    def test_they_hold_for_one_drop(self):
        data = self.file("data", "n;word\n1;é\nNA;a,b/c\n".encode("latin1"))
        shell(f"cp {data} 'ingest-with/format=csv,encoding=latin1,null=NA,null=a%2Cb%2fc/'", self.point)
        (self.drops / "b.csv").write_text("n,word\nnone,NA\n")
        self.assertEqual(self.rows(), [{"n": 1, "word": "é"}, {}, {"word": "NA"}])
        self.assertEqual((self.log(), os.listdir(self.options)), ([("data", "done", 2), ("b.csv", "done", 1)], []))

    def test_rsync_and_a_second_try_under_other_options(self):
        rows = self.file("a.csv", GOOD + "NA,three\n")
        shell(f"rsync -a {rows} ingest-with/null=NA/", self.point)
        self.assertEqual(len(documents(self.index)), 3)
        self.assert_errno(errno.EINVAL, (self.drops / "b.csv").write_text, GOOD + "?,four\n")
        self.assertEqual(os.listdir(self.options / "null=!"), ["b.csv", "b.csv.error"])
        self.assert_errno(errno.EBADMSG, os.rename, self.drops / "b.csv", self.options / "null=!" / "b.csv")
        self.assertEqual(self.waiting(), ["b.csv", "b.csv.error"])
        shell("mv ingest/b.csv 'ingest-with/null=?/'", self.point)
        self.assertEqual((self.waiting(), self.rows()[-1]), ([], {"word": "four"}))

    def test_nothing_else_is_an_option(self):
        for name, complaint in (
            ("schema=%2Fa.json", '"schema" is no option'),
            ("format=csv,pattern=x", '"pattern" is no option'),
            ("format=csv%2Cskip=1", "unknown format"),
            ("format=csv,", '"" is no option'),
            ("skip=many", "whole number"),
            ("null=a%00", "%00"),
        ):
            self.assert_errno(errno.EINVAL, (self.options / name / "a.csv").write_text, GOOD)
            self.assertIn(complaint, (self.point / "errors").read_text().splitlines()[-1])
            self.assertIn(complaint, run("ls", self.index, f"ingest-with/{name}", check=False).stderr.decode())
        self.assertRaises(OSError, (self.options / "a.csv").write_text, GOOD)
        self.assertEqual(self.log(), [])


class Repeats(DropCase):
    def reasons(self, index):
        return [(row["state"], row["reason"].split(";")[0]) for row in table(cat(index, "ingest.csv"))]

    def test_a_repeat_gets_a_note_and_once_skips_it(self):
        index = self.ingest("a.csv", GOOD)
        note = "the same content was loaded before, as drop 1 (a.csv)"
        again = self.file("b.csv.gz", gzip.compress(GOOD.encode()))
        self.assertIn(note, run("ingest", "--dry-run", index, again).stderr.decode())
        self.assertIn(note, run("ingest", index, again).stderr.decode())
        self.assertIn(b"b.csv.gz: skipped\n", run("ingest", "--once", index, again).stdout)
        self.mount("once", index=index)
        (self.drops / "c.csv").write_text(GOOD)
        (self.drops / "c.csv").write_text(GOOD + "3,three\n")
        self.assertEqual((len(self.rows()), self.waiting()), (7, []))
        self.assertEqual(self.reasons(index)[1:], [("done", note), *[("skipped", note)] * 2, ("done", "")])

    def test_what_failed_or_went_into_an_earlier_index_was_not_loaded(self):
        index = self.new_index()
        self.assert_refused("a.csv", BAD, "many", index=index)
        self.ingest("a.csv", BAD, "--once", "--null", "many", index=index)
        self.assertEqual(len(documents(index)), 2)
        shell("rm *", index)
        self.ingest("b.csv", "n,word\nx,y\n", "--once", index=index)
        self.ingest("a.csv", BAD, "--once", index=index)
        self.assertEqual(len(documents(index)), 3)

    def test_once_holds_among_several_commands(self):
        index, rows = self.new_index(), self.file("a.csv", GOOD)
        with ThreadPoolExecutor(6) as pool:
            list(pool.map(lambda _: run("ingest", "--once", index, rows), range(6)))
        self.assertEqual(documents(index), ROWS)

    def test_once_holds_after_a_kill_at_each_sync(self):
        rows = self.file("a.csv", GOOD)
        for number in range(1, 100):
            index = self.new_index()
            line = f'strace -f -o /dev/null -e trace=fsync -e inject=fsync:signal=KILL:when={number} "$@"; echo $?'
            command = ["sh", "-c", line, "-", FASTFS, "ingest", "--once", "--threads", "1", index, rows]
            status = execute(command, env={"ASAN_OPTIONS": "detect_leaks=0"}).stdout.split()[-1]
            run("ingest", "--once", index, rows)
            self.assertEqual((documents(index), ls(index, "ingest")), (ROWS, []), number)
            if status == b"0":
                break
        self.assertIn(number, range(5, 99))


class SetAside(DropCase):
    def test_bad_records_are_kept_for_each_drop(self):
        index = self.new_index()
        self.assertIn(b"ingest/a.csv.skipped", run("ingest", "--skip-bad", "1", index, self.file("a.csv", BAD)).stderr)
        self.mount(index=index)
        (self.point / "ingest-with" / "skip-bad=1" / "a.csv").write_text(BAD.replace("many", "more"))
        self.assertEqual((self.rows(), self.waiting()), (ROWS[:1] * 2, ["a.csv.1.skipped", "a.csv.skipped"]))
        records = [json.loads((self.drops / name).read_text()) for name in self.waiting()]
        self.assertEqual([(r["line"], r["record"]) for r in records], [(3, "more,two"), (3, "many,two")])
        shell("touch *", self.drops, check=False)
        self.assertEqual((len(self.rows()), len(self.waiting())), (2, 2))
        shell("rm *", self.drops)
        self.assertEqual(self.waiting(), [])


if __name__ == "__main__":
    unittest.main()
