"""Many readers at random offsets, drops and a live writer at once. Each file read is exactly one commit's text.

With ORACLE set, a real tantivy also commits, deletes and merges. SOAK_SECONDS sets how long it runs.
"""

import itertools
import json
import os
import random
import re
import threading
import time
import unittest
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import harness
import indexes
from ingesting import IngestCase

READERS = 32
SECONDS = float(os.environ.get("SOAK_SECONDS", "6"))
# The oracle's generations count from 1. A drop's come later, and have no deletes.
FIRST_DROP = 1_000_000
FILES = {
    "fast/value/values.csv": rb"\n\d+,(\d+)",
    "select/value,generation.tsv": rb"\n\d+\t(\d+)",
    "store/docs.jsonl": rb'"value":(\d+)',
    "search/all/select/value.jsonl": rb'"value":(\d+)',
}
SCHEMA = [indexes.column(name, "u64", indexed=True, stored=True) for name in ("generation", "value")] + [
    indexes.words("body")
]


def values_of(generation):
    return range(1000 * generation, 1000 * generation + 100 + 37 * generation % 400)


def generation_lines(generation):
    return "".join(
        json.dumps({"generation": generation, "value": value, "body": "all"}) + "\n" for value in values_of(generation)
    )


def read_in_disorder(path, rng):
    with open(path, "rb", buffering=0) as file:
        size = os.fstat(file.fileno()).st_size
        cuts = sorted({0, size, *(rng.randrange(size + 1) for _ in range(6))})
        ranges = list(itertools.pairwise(cuts))
        rng.shuffle(ranges)
        pieces = {start: os.pread(file.fileno(), end - start, start) for start, end in ranges}
    text = b"".join(pieces[start] for start in sorted(pieces))
    assert len(text) == size and text[-1:] in (b"", b"\n"), f"{path} is cut"
    return text


def check_one_commit(values):
    generations = sorted({value // 1000 for value in values})
    assert sorted(values) == [value for generation in generations for value in values_of(generation)], "rows are mixed"
    own, dropped = [g for g in generations if g < FIRST_DROP], [g for g in generations if g >= FIRST_DROP]
    assert not own or own == list(range(max(1, own[-1] - 3), own[-1] + 1)), f"generations {own} were never one commit"
    assert dropped == list(range(FIRST_DROP, FIRST_DROP + len(dropped))), f"drops {dropped} were never one commit"
    return tuple(generations)


def footprint(pid):
    maps = Path(f"/proc/{pid}/maps").read_text()
    anonymous = int(re.search(r"RssAnon:\s*(\d+)", Path(f"/proc/{pid}/status").read_text())[1])
    # ThreadSanitizer maps a deleted file of its own.
    deleted = sum("(deleted)" in line and "/tsan." not in line for line in maps.splitlines())
    return len(os.listdir(f"/proc/{pid}/fd")), deleted, anonymous // 1024


class Soak(IngestCase):
    def read_until(self, done, point, seed):
        rng, commits = random.Random(seed), set()
        while not done.is_set():
            path, pattern = rng.choice(list(FILES.items()))
            commits.add(
                check_one_commit([int(value) for value in re.findall(pattern, read_in_disorder(point / path, rng))])
            )
            os.listdir(point / rng.choice(("", "segments", "idx/body", "ingest")))
            time.sleep(0.01)
        return commits

    def drop(self, point):
        (point / "ingest/.next").write_text(generation_lines(self.next_drop))
        (point / "ingest/.next").rename(point / "ingest/rows.jsonl")
        self.next_drop += 1

    def write_for(self, seconds, index, point):
        """A live tantivy holds the writer lock, so drops come between its runs."""
        deadline = time.monotonic() + seconds
        while time.monotonic() < deadline:
            for _ in range(2):
                self.drop(point)
            if "ORACLE" in os.environ:
                harness.oracle("churn", index, "1")
            else:
                time.sleep(0.2)

    def soak(self, seconds, index, point):
        done = threading.Event()
        with ThreadPoolExecutor(READERS) as pool:
            readers = [pool.submit(self.read_until, done, point, seed) for seed in range(READERS)]
            try:
                self.write_for(seconds, index, point)
            finally:
                done.set()
        return set().union(*(reader.result() for reader in readers))

    def test_soak(self):
        self.next_drop = FIRST_DROP
        if "ORACLE" in os.environ:
            index = self.folder()
            harness.oracle("churn", index, "0")
        else:
            index = self.index_with(*SCHEMA)
        with harness.daemon(index, "cache=16M") as (point, daemon):
            marks, commits = [], set()
            for _ in range(2):
                commits |= self.soak(SECONDS / 2, index, point)
                (point / "info").read_bytes()
                harness.wait_until(lambda: footprint(daemon.pid)[1] == 0)
                marks.append(footprint(daemon.pid))
            self.assertEqual((point / "errors").read_text(), "")
        self.assertGreater(len(commits), 2)
        self.assertGreater(self.next_drop, FIRST_DROP)
        (descriptors, _, mib), (later_descriptors, _, later_mib) = marks
        self.assertLessEqual(later_descriptors, descriptors)
        self.assertLess(later_mib, 2 * mib + 32)


if __name__ == "__main__":
    unittest.main()
