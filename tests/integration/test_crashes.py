"""`fastfs ingest` is killed at, and fails at, each call that changes the disk: all rows arrive or none.

strace injects the faults. If ORACLE is set, tantivy also validates what each leaves behind.
"""

import collections
import json
import os
import re
import shutil
import signal
import subprocess
import unittest

from harness import FASTFS, TIMEOUT, cat, execute, oracle, run
from ingesting import IngestCase, index_files

WRITING_CALLS = ("write", "pwrite64", "fsync", "renameat", "renameat2")
CHANGING_CALLS = (*WRITING_CALLS, "openat", "mkdirat", "unlinkat")
ROWS = 40
DROP = "n,word\n" + "".join(f"{n},{' '.join(f'w{n}x{k}' for k in range(180))}\n" for n in range(ROWS))
# One thread, since strace counts each thread's calls apart, and so little memory that there are two segments.
OPTIONS = ("--threads", "1", "--memory", "1M")
SEGMENT_FILES = ("fast", "fieldnorm", "idx", "pos", "store", "term")


def info(index):
    return dict(line.split("=", 1) for line in cat(index, "info").decode().splitlines())


def segments(index):
    return json.loads((index / "meta.json").read_bytes())["segments"]


def live_files(index):
    names = (segment["segment_id"].replace("-", "") for segment in segments(index))
    return {"meta.json", *(f"{name}.{extension}" for name in names for extension in SEGMENT_FILES)}


class Faults:
    """For a subclass whose `first_index` has `rows_before` rows, and that names the `calls` to strike."""

    def setUp(self):
        super().setUp()
        if execute(["strace", "true"], check=False).returncode:
            self.skipTest("strace may not trace here")
        self.drop, self.next_drop = self.file("a.csv", DROP), self.file("b.csv", "word,n\nlater,1\n")
        self.start = self.first_index()

    def traced(self, *options):
        """The index, the finished command and its calls."""
        index, trace = self.scratch / "index", self.scratch / "trace"
        shutil.rmtree(index, ignore_errors=True)
        shutil.copytree(self.start, index)
        command = ["strace", "-y", "-o", trace, "-e", "trace=?" + ",?".join(CHANGING_CALLS), *options]
        # The leak checker cannot run under a tracer.
        env = {**os.environ, "ASAN_OPTIONS": "detect_leaks=0"}
        command += [FASTFS, "ingest", *OPTIONS, index, self.drop]
        done = subprocess.run(command, capture_output=True, timeout=TIMEOUT, env=env, check=False)
        self.assertNotRegex(done.stderr, b"Sanitizer|runtime error:")
        return index, done, trace.read_text().splitlines()

    def places(self, *wanted):
        """Each call of a run without faults that changes the index, as its name and its number among those."""
        index, done, calls = self.traced()
        self.assertIn(b"40 rows in 2 segments", done.stdout)
        counts, places = collections.Counter(), []
        for line in calls:
            name = line.split("(")[0]
            counts[name] += 1
            if name in wanted and f"<{index}" in line and (name != "openat" or "O_CREAT" in line):
                places.append((name, counts[name]))
        self.assertGreater(len(places), 12)
        return places

    def rows_added(self, index):
        """Also checks that the index is sound, and that the next ingest works and leaves nothing over."""
        state = info(index)
        added = int(state["docs"]) - self.rows_before
        self.assertEqual(state["source"], "index")
        self.assertIn(added, (0, ROWS))
        if "ORACLE" in os.environ and (index / "meta.json").exists():
            self.assertIn(f"docs={state['docs']}\n", oracle("validate", index).decode())
        run("ingest", index, self.next_drop)
        self.assertEqual(sum(segment["max_doc"] for segment in segments(index)), int(state["docs"]) + 1)
        run("check", "--quick", index)
        self.assertEqual(set(index_files(index)), live_files(index) | {".managed.json"})
        self.assertEqual(set(json.loads((index / ".managed.json").read_bytes())), live_files(index))
        self.assertEqual(list((index / ".fastfs" / "writers").iterdir()), [])
        return added

    def assert_status_is_true(self, index, status):
        if status:
            self.assertEqual((status, index_files(index)), (1, index_files(self.start)))
        self.assertEqual(self.rows_added(index), 0 if status else ROWS)

    def test_a_kill_at_each_call(self):
        outcomes = []
        for name, number in self.places(*self.calls):
            with self.subTest(name, number=number):
                index, done, _ = self.traced("-e", f"inject={name}:signal=KILL:when={number}")
                self.assertEqual(done.returncode, -signal.SIGKILL)
                outcomes.append(self.rows_added(index))
        self.assertEqual((outcomes, set(outcomes)), (sorted(outcomes), {0, ROWS}))

    def test_a_failure_of_each_call(self):
        for name, number in self.places(*self.calls):
            with self.subTest(name, number=number):
                index, done, calls = self.traced("-e", f"inject={name}:error=EIO:when={number}")
                self.assertIn("INJECTED", "".join(calls))
                if done.returncode:
                    self.assertIn(b"Input/output error", done.stderr)
                self.assert_status_is_true(index, done.returncode)

    def test_a_disk_that_fills_and_stays_full(self):
        for name, number in self.places("write"):
            with self.subTest(number=number):
                index, done, _ = self.traced("-e", f"inject={name}:error=ENOSPC:when={number}+")
                self.assertEqual(done.returncode, 1)
                self.assert_status_is_true(index, done.returncode)

    def test_all_is_synced_before_meta_json_names_it(self):
        """What a power cut needs, which a kill cannot show."""
        index, _, calls = self.traced()
        synced, steps = set(), []
        for line in calls:
            if found := re.match(r"write\(\d+<(.*?)>", line):
                synced.discard(found[1])
            elif found := re.match(r"fsync\(\d+<(.*?)>", line):
                synced.add(found[1])
                steps += ["sync"] * (found[1] == str(index))
            elif found := re.match(r'renameat2?\(\d+<(.*?)>, "(.*?)", \d+<.*?>, "(.*?)"', line):
                self.assertIn(f"{found[1]}/{found[2]}", synced)
                steps.append(found[3] if found[3].endswith(".json") else "file")
        steps = steps[steps.index(".managed.json") :]
        self.assertNotIn("file", steps[17:])
        self.assertEqual(steps[:17], [".managed.json", "sync", *["file"] * 12, "sync", "meta.json", "sync"])


class FirstIngest(Faults, IngestCase):
    rows_before, calls = 0, CHANGING_CALLS

    def first_index(self):
        return self.folder()

    def test_segments_without_meta_json_are_still_salvaged_and_never_cleared(self):
        index = self.ingest("a.csv", DROP)
        (index / "meta.json").unlink()
        self.assertEqual((info(index)["source"], info(index)["docs"]), ("salvage", str(ROWS)))
        self.assert_refused("b.csv", DROP, "no meta.json", index=index)


class Append(Faults, IngestCase):
    rows_before, calls = 1, WRITING_CALLS

    def first_index(self):
        return self.ingest("first.csv", "n,word\n1,the first\n")


if __name__ == "__main__":
    unittest.main()
