"""Drops meet signals, crashes, a full disk and a state folder that somebody has tampered with."""

import contextlib
import errno
import itertools
import os
import shutil
import signal
import subprocess
import unittest
from pathlib import Path

from dropping import BAD, GOOD, ROWS, DropCase
from harness import TIMEOUT, cat, execute, is_mounted, ls, run
from ingesting import documents, index_files, table

MANY = "n,word\n" + "".join(f"{n},word{n}\n" for n in range(100000))


def close_succeeds(path, content):
    try:
        path.write_text(content)
    except OSError:
        return False
    return True


class Endings(DropCase):
    def test_a_signal_finishes_a_commit_and_keeps_an_open_drop(self):
        self.mount(index=self.folder())
        unfinished = os.open(self.drops / "open.csv", os.O_WRONLY | os.O_CREAT)
        os.write(unfinished, GOOD.encode())
        os.close(os.dup(unfinished))
        (self.drops / "a.csv").write_text(MANY)
        self.daemon.send_signal(signal.SIGTERM)
        self.assertEqual(self.daemon.wait(TIMEOUT), 0)
        with contextlib.suppress(OSError):
            os.close(unfinished)
        self.assertFalse(is_mounted(self.point))
        self.assertIn(b"docs=100000\n", cat(self.index, "info"))
        self.assertEqual(ls(self.index, "ingest"), ["open.csv", "open.csv.error"])
        self.assertEqual(cat(self.index, "ingest/open.csv").decode(), GOOD)

    def test_an_unmount_straight_after_the_close(self):
        index = self.new_index()
        for _ in range(10):
            self.mount(index=index)
            with (self.drops / "a.csv").open("w") as file:
                file.write(GOOD)
                execute(["fusermount3", "-u", "-z", self.point])
            self.unmount()
        self.assertEqual((documents(index), ls(index, "ingest")), (ROWS * 10, []))

    def drop_under(self, fault):
        """Whether the close succeeded, and whether the fault came."""
        self.mount()
        trace = self.scratch / "trace"
        command = ["strace", "-f", "-o", trace, "-e", f"trace={fault.split(':')[0]}", "-e", f"inject={fault}"]
        with subprocess.Popen([*command, "-p", str(self.daemon.pid)], stderr=subprocess.PIPE) as tracer:
            try:
                if b"attached" not in tracer.stderr.readline():
                    self.skipTest("strace may not attach here")
                closed = close_succeeds(self.drops / "a.csv", GOOD)
                with contextlib.suppress(OSError):
                    self.waiting()
            finally:
                tracer.kill()
        self.unmount()
        return closed, self.daemon.returncode != 0 or "INJECTED" in trace.read_text()

    def check_each(self, call, effect):
        for number in itertools.count(1):
            closed, struck = self.drop_under(f"{call}:{effect}:when={number}")
            with self.subTest(call=call, number=number):
                rows = documents(self.index)
                self.assertIn(rows, (ROWS, []))
                self.assertTrue(closed or not rows)
                self.ingest("b.csv", "n\n3\n", index=self.index)
                kept = ls(self.index, "ingest")
                if rows:
                    self.assertEqual(kept, [])
                elif closed:
                    self.assertEqual(kept, ["a.csv", "a.csv.error"])
                    self.assertEqual(cat(self.index, "ingest/a.csv").decode(), GOOD)
                self.assertEqual(documents(self.index), [*rows, {"n": 3}])
                states = [row["state"] for row in table(cat(self.index, "ingest.csv")) if row["name"] == "a.csv"]
                self.assertEqual(states.count("done"), len(rows) // 2)
                self.assertEqual(list(self.index.glob(".fastfs/drops/open/*")), [])
                self.assertNotIn(b"orphan", cat(self.index, "files.csv"))
            if not struck:
                return self.assertGreater(number, 1)

    def test_kill_at_each_sync_rename_and_removal(self):
        for call in ("fsync", "renameat", "unlinkat"):
            self.check_each(call, "signal=KILL")

    def test_failure_of_each_sync_and_write(self):
        for call in ("fsync", "pwrite64"):
            self.check_each(call, "error=ENOSPC")


class SmallDisk(DropCase):
    def setUp(self):
        super().setUp()
        self.disk = self.folder()
        if execute(["mount", "-t", "tmpfs", "-o", "size=2m", "small", self.disk], check=False).returncode:
            self.skipTest("only root can make a small disk")
        self.addCleanup(execute, ["umount", "-l", self.disk])
        self.ingest("a.csv", GOOD, index=self.disk)

    def test_a_full_disk_refuses_the_drop(self):
        before = index_files(self.disk)
        self.assert_refused("big.csv", MANY, "No space left", index=self.disk)
        self.mount(index=self.disk)
        # The first fits in the spool, but its segment does not fit beside it.
        for content in (MANY, MANY * 2):
            self.assert_errno(errno.ENOSPC, (self.drops / "big.csv").write_text, content)
            self.assertEqual(self.log()[-1], ("big.csv", "failed", 0))
            self.assertIn("No space left", (self.drops / "big.csv.error").read_text())
            self.assertEqual((self.drops / "big.csv").read_text() == content, content == MANY)
            self.assertEqual(index_files(self.disk), before)
            (self.drops / "big.csv").unlink()
        (self.drops / "a.csv").write_text(GOOD)
        self.assertEqual(self.rows(), ROWS * 2)

    def test_a_read_only_disk(self):
        execute(["mount", "-o", "remount,ro", self.disk])
        self.assert_refused("a.csv", GOOD, "Read-only file system", index=self.disk)
        self.mount(index=self.disk)
        self.assertRaisesRegex(OSError, "Read-only", (self.drops / "a.csv").write_text, GOOD)
        self.assertEqual(self.rows(), ROWS)


class Confinement(DropCase):
    def test_names_are_only_names(self):
        self.mount()
        names = ["..%2F..%2Fa.csv", "%2E%2E", "meta.json", "..\\a.csv", "-a\n\t\x1b,.csv", os.fsdecode(b"\xff.csv")]
        before = index_files(self.index)
        for name in names:
            close_succeeds(self.drops / name, BAD)
            self.assertEqual((self.drops / name).read_text(), BAD)
        self.assertEqual(index_files(self.index), before)
        holders = {
            path.parent for path in self.scratch.rglob("*") if path.is_file() and path.read_bytes() == BAD.encode()
        }
        self.assertEqual(holders, {self.index / ".fastfs" / "drops" / "kept"})
        self.assertEqual(len(self.log()), (self.point / "ingest.csv").read_text().count("\n") - 1)
        self.assertEqual(run("cat", self.index, "ingest/../../../meta.json", check=False).returncode, 1)

    def test_no_symbolic_link_in_the_state_folder_is_followed(self):
        secret = "1\tsecret\tdone\t1\t\t\t\n"
        orphan = "drops/open/0123456789abcdef"
        folders = ["", "drops", "drops/open", "drops/kept", orphan, "origins", "writers", "writers/" + "0" * 32]
        files = ["ingest.log", "drops/kept/a.csv", "drops/kept/a.csv.error", "drops/kept/b.tmp"]
        files += [f"{orphan}/a.csv", f"{orphan}/commit.error"]
        for place in folders + files:
            with self.subTest(place):
                outside = self.folder()
                for name in ("a.csv", "b.tmp", "ingest.log", "kept/a.csv", "drops/kept/a.csv", f"{'0' * 16}/a.csv"):
                    (outside / name).parent.mkdir(parents=True, exist_ok=True)
                    (outside / name).write_text(secret)
                before = self.contents(outside)
                index = self.new_index()
                link = index / ".fastfs" / place
                shutil.rmtree(link, ignore_errors=True)
                link.parent.mkdir(parents=True, exist_ok=True)
                link.symlink_to(outside if place in folders else outside / "a.csv")
                self.assertNotIn(b"secret", self.use_everything(index))
                self.assertEqual(self.contents(outside), before)

    @staticmethod
    def contents(folder):
        return {path: (path.stat().st_mode, path.is_file() and path.read_bytes()) for path in folder.rglob("*")}

    def use_everything(self, index):
        """Returns all that could be read."""
        seen = [run("cat", index, path, check=False).stdout for path in ("ingest.csv", "ingest/a.csv")]
        self.mount(index=index)
        for name in ("a.csv", "b.tmp"):
            path = self.drops / name
            for attempt in (
                Path.read_bytes,
                lambda path: path.chmod(0o600),
                lambda path: os.truncate(path, 1),
                lambda path: path.open("a").close(),
                lambda path: path.rename(path.with_suffix(".txt")),
                lambda path: path.write_text(BAD),
                Path.unlink,
            ):
                with contextlib.suppress(OSError):
                    seen.append(attempt(path))
        self.unmount()
        run("ingest", index, self.file("c.csv", GOOD), check=False)
        seen += [run("cat", index, path, check=False).stdout for path in ("ingest.csv", "ingest/a.txt", "ingest/b.txt")]
        return b"".join(text for text in seen if isinstance(text, bytes))


if __name__ == "__main__":
    unittest.main()
