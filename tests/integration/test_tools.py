"""Real tools give on a mount what they give on a copy of its text."""

import csv
import errno
import mmap
import os
import shutil
import signal
import subprocess
import unittest

import harness
import indexes
from indexes import DEMO
from ingesting import IngestCase

LINES = (
    "cat fast/*/values.csv",
    "head -n 3 store/docs.jsonl; head -c 7 fast/ts/values.csv",
    "tail -n 3 store/docs.jsonl; tail -c 7 fast/ts/values.csv",
    "tac fields/body/postings.csv",
    "grep -r packed idx/body idx/level | sort",
    "awk -F, 'NR>1 {s+=$2} END {print s}' fast/bytes/values.csv",
    "sort -t, -k2,2nr fields/body/terms.csv",
    "wc -c fast/*/* store/*; wc -c < fields/body/lengths.csv",
    "find fast store idx/body doc select search -type f -printf '%p %s\\n' -o -type d -print | sort",
    "find fast store fields/body -type f | sort | xargs du -b",
    'to=$(mktemp -d); cp -r fast store "$to"; cat "$to"/store/* "$to"/fast/*/*; rm -r "$to"',
    'to=$(mktemp -d); rsync -a fast store "$to"; cat "$to"/store/* "$to"/fast/*/*; rm -r "$to"',
    "tar -c --sort=name fast store fields/body | tar -xO",
    "cat /dev/stdin < fast/host/values.csv",
)


def copy_by_commands(source, path, target):
    """The tree without its large folders."""
    for listed in harness.run("ls", "-F", source, path).stdout.decode().splitlines():
        name = listed.removesuffix("/")
        if name in ("segments", "ingest", "ingest-with", "ts") and path != "fast/":
            continue
        if name == listed:
            (target / name).write_bytes(harness.cat(source, path + name))
        else:
            (target / name).mkdir()
            copy_by_commands(source, f"{path}{name}/", target / name)


class Tools(IngestCase):
    def test_shell_tools(self):
        copy = self.folder()
        copy_by_commands(DEMO, "", copy)
        for line in LINES:
            # Each meets files that were never sized.
            with self.subTest(line), harness.mounted(DEMO) as point:
                wanted = harness.shell(line, copy)
                self.assertTrue(wanted)
                self.assertEqual(harness.shell(line, point), wanted)

    def test_the_whole_tree_can_be_walked(self):
        source = harness.FIXTURES / "names" / "index"
        with harness.mounted(source) as point:
            # Sizing the exports adds their warnings to errors.
            harness.shell("ls -l store segments/*/store", point)
            sizes = harness.shell("find . -type f -printf '%s\\n'", point).split()
            self.assertEqual(len(harness.shell("tar -c . | tar -xO", point)), sum(map(int, sizes)))
            self.assertGreater(int(harness.shell("du -s .", point).split()[0]), 0)

    def test_python(self):
        with harness.mounted(DEMO) as point:
            shutil.copyfile(point / "fast/ts/values.csv", self.scratch / "copy")
            self.assertEqual((self.scratch / "copy").read_bytes(), harness.cat(DEMO, "fast/ts/values.csv"))
            with (
                open(point / "store/docs.jsonl", "rb") as file,
                mmap.mmap(file.fileno(), 0, prot=mmap.PROT_READ) as mapped,
            ):
                self.assertEqual(mapped[:], harness.cat(DEMO, "store/docs.jsonl"))
            with open(point / "fast/host/values.csv", newline="") as file:
                self.assertEqual(len(list(csv.DictReader(file))), 2994)

    def test_sendfile_without_a_stat(self):
        with harness.mounted(DEMO) as point, open(self.scratch / "copy", "wb") as copy:
            descriptor = os.open(point / "fast/bytes/values.csv", os.O_RDONLY)
            sent = os.sendfile(copy.fileno(), descriptor, 0, 1 << 20)
            os.close(descriptor)
        self.assertEqual(sent, len(harness.cat(DEMO, "fast/bytes/values.csv")))

    def test_join_and_comm_with_pad(self):
        def docs(term):
            return {line.split(b",")[0] for line in harness.cat(DEMO, f"idx/{term}/postings.csv").splitlines()[1:]}

        with harness.mounted(DEMO, "pad") as point:
            joined = harness.shell("join --header --check-order -t, fast/host/values.csv fast/bytes/values.csv", point)
            self.assertEqual(
                joined.splitlines()[1:], harness.cat(DEMO, "select/host,bytes.csv", options=["--pad"]).splitlines()[1:]
            )
            both = harness.shell(
                "comm -12 <(cut -d, -f1 idx/body/the/postings.csv) <(cut -d, -f1 idx/level/error/postings.csv)",
                point,
            )
            self.assertEqual(len(both.splitlines()) - 1, len(docs("body/the") & docs("level/error")))
            self.assertGreater(len(both.splitlines()), 10)

    def test_nothing_can_be_changed(self):
        with harness.mounted(DEMO) as point:
            for change in (
                lambda: (point / "info").write_text("x"),
                lambda: (point / "new").write_text("x"),
                (point / "info").unlink,
                (point / "new").mkdir,
                lambda: (point / "info").chmod(0o777),
                lambda: (point / "info").rename(point / "other"),
            ):
                with self.assertRaises(OSError) as raised:
                    change()
                self.assertEqual(raised.exception.errno, errno.EROFS)


class LongWork(IngestCase):
    def test_a_long_listing_has_each_name_once(self):
        terms = [f"t{number:06}" for number in range(135_000)]
        index = indexes.build(self.folder(), [indexes.words("body")], [{"body": " ".join(terms)}])
        with harness.mounted(index, "cache=36M") as point:
            self.assertTrue(os.listdir(point / "idx/body") == terms)
            # The daemon sheds names under so small a cache, but not a working directory's.
            find = "find .. -mindepth 1 -maxdepth 1 -printf '%f\\n' | sort"
            found = harness.shell(f"cd idx/body/t000007; {find}; sleep 1; env pwd -P; cat postings.csv", point)
            self.assertTrue(found.decode().split() == [*terms, str(point / "idx/body/t000007"), "doc,tf", "0,1"])

    def test_sizing_holds_up_nothing_and_can_be_interrupted(self):
        index = indexes.copy(harness.FIXTURES / "reference-columns" / "index", self.folder())
        indexes.repeat_segments(index, 1000)
        endless = ",".join(["seq"] * 60) + ".csv"
        with harness.daemon(index) as (point, daemon):
            readers = [
                subprocess.Popen(
                    [tool, point / "select" / endless.replace("seq,", "", number)], stdout=subprocess.DEVNULL
                )
                for number, tool in enumerate(["cat", "stat"] * 7)
            ]
            try:
                harness.wait_until(lambda: len(os.listdir(f"/proc/{daemon.pid}/task")) > len(readers))
                self.assertIn(b"segments=1000", harness.shell("ls -l . select; cat info", point))
                self.assertEqual([reader.poll() for reader in readers], [None] * len(readers))
            finally:
                for reader in readers:
                    reader.terminate()
            self.assertEqual({reader.wait(60) for reader in readers}, {-signal.SIGTERM})
            self.assertEqual((point / "errors").read_text(), "")


if __name__ == "__main__":
    unittest.main()
