"""gc, delete and repair are killed at, and fail at, each call that changes the disk: the old commit stays or the new.

strace injects the faults. Here they strike the calls that move files; tests/conformance strikes them all, and
has tantivy validate what each leaves behind.
"""

import collections
import os
import re
import shutil
import signal
import subprocess
import tempfile
import unittest
from pathlib import Path

import damage
import indexes
import test_allocations
from curing import SCHEMA, CureCase, files_of, seen_by_tantivy
from harness import FASTFS, TIMEOUT, execute, oracle, run

CHANGING_CALLS = ("write", "pwrite64", "fsync", "renameat", "renameat2", "openat", "mkdirat", "unlinkat", "linkat")
MOVING_CALLS = ("renameat", "renameat2", "linkat")


def state(index):
    """All that a reader of the commit sees, but for the ids of segments."""
    paths = ("store/docs.jsonl", "fields/body/postings.csv")
    return (index / "meta.json").exists() and run("cat", index, *paths, check=False).stdout


class Faults:
    """For a subclass whose `prepare` harms the index and returns the verb and its options."""

    destroys, struck = True, MOVING_CALLS

    def setUp(self):
        super().setUp()
        if execute(["strace", "true"], check=False).returncode:
            self.skipTest("strace may not trace here")
        # Hundreds of syncs would wait for the disk.
        self.scratch = Path(self.enterContext(tempfile.TemporaryDirectory(dir="/dev/shm"))).resolve()
        self.start = self.index([{"id": 1, "body": "one"}, {"id": 2, "body": "two"}])
        verb, *options = self.prepare(self.start)
        self.copy = self.scratch / "index"
        self.command = [verb, self.copy, *options]
        self.old, self.validated = state(self.start), set()
        _, self.calls = self.traced()
        self.new = state(self.copy)

    def reset(self):
        shutil.rmtree(self.copy, ignore_errors=True)
        shutil.copytree(self.start, self.copy)

    def traced(self, *options):
        self.reset()
        trace = self.scratch / "trace"
        command = ["strace", "-y", "-o", trace, "-e", "trace=?" + ",?".join(CHANGING_CALLS), *options]
        # The leak checker cannot run under a tracer, and strace counts each thread's calls apart.
        env = {**os.environ, "ASAN_OPTIONS": "detect_leaks=0"}
        command += [FASTFS, *self.command, "--threads", "1"]
        done = subprocess.run(command, capture_output=True, timeout=TIMEOUT, env=env, check=False)
        self.assertNotRegex(done.stderr, b"Sanitizer|runtime error:")
        return done, trace.read_text().splitlines()

    def places(self):
        counts = collections.Counter()
        for line in self.calls:
            name = line.split("(")[0]
            counts[name] += 1
            if name in self.struck and f"<{self.copy}" in line and (name != "openat" or "O_CREAT" in line):
                yield name, counts[name]

    def judge(self, done):
        now = state(self.copy)
        self.assertIn(now, (self.old, self.new) if done.returncode else (self.new,))
        # A disk that stays full takes no message either.
        if done.returncode == 1 and now != self.old and done.stderr:
            self.assertRegex(done.stderr, b"are deleted, but|is committed, but|is done, but")
        if not self.destroys:
            kept = set(files_of(self.copy).values())
            self.assertTrue(all(file.read_bytes() in kept for file in damage.segment_files(self.start)))
        kinds = (now, *sorted(file.suffix for file in self.copy.iterdir()))
        if "ORACLE" in os.environ and now == self.new and kinds not in self.validated:
            self.validated.add(kinds)
            oracle("validate", self.copy)

    def test_each_call(self):
        places = list(self.places())
        self.assertTrue(places)
        for name, number in places:
            faults = [f"signal=KILL:when={number}", f"error=EIO:when={number}"]
            for fault in faults + [f"error=ENOSPC:when={number}+"] * (name == "write"):
                with self.subTest(name, fault=fault):
                    done, _ = self.traced("-e", f"inject={name}:{fault}")
                    self.assertIn(done.returncode, (-signal.SIGKILL,) if "KILL" in fault else (0, 1))
                    self.judge(done)
                    if "KILL" in fault and name in MOVING_CALLS:
                        run(*self.command)
                        self.assertEqual((state(self.copy), run("check", self.copy).stderr), (self.new, b""))


class Collect(Faults, CureCase):
    def prepare(self, index):
        for extension in ("idx", "store"):
            (index / f"{7:032x}.{extension}").write_bytes(b"1")
        return ["gc"]


class Delete(Faults, CureCase):
    def prepare(self, _):
        return ["delete", "id:1", "--yes"]


class Purge(Faults, CureCase):
    def prepare(self, _):
        return ["delete", "id:1", "--yes", "--purge"]


class Repair(Faults, CureCase):
    destroys = False

    def prepare(self, index):
        schema = (index / "meta.json").rename(self.scratch / "schema.json")
        damage.largest(index, "idx").write_bytes(b"cut")
        return ["repair", "--schema", schema, "--keep", "all"]


class Shortages(test_allocations.Sweep):
    """A shortage of memory is never taken for damage."""

    def reset(self):
        shutil.rmtree(self.copy, ignore_errors=True)
        shutil.copytree(self.start, self.copy)

    def judge(self, right, done):
        if not done.returncode:
            self.assertEqual(done.stdout.split(b"/lost/")[0], right.stdout.split(b"/lost/")[0])
        elif not re.search(b"is committed, but|are deleted, but", done.stderr):
            self.assertEqual(seen_by_tantivy(self.copy).get("meta.json"), (self.start / "meta.json").read_bytes())

    def test_repair(self):
        self.folder = Path(self.enterContext(tempfile.TemporaryDirectory(dir="/dev/shm")))
        self.start, self.copy = indexes.build(self.folder, SCHEMA, [{"id": 1, "body": "a"}]), self.folder / "copy"
        for extension in ("idx", "fast"):
            damage.largest(self.start, extension).unlink()
        self.attempts("repair", self.copy, before=self.reset)


if __name__ == "__main__":
    unittest.main()
