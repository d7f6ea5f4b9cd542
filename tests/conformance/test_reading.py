"""fastfs reads what the oracle has just written as the oracle does.

Given paths, it compares those indexes or splits instead and prints every fault:

    PYTHONPATH=tests/integration python3 tests/conformance/test_reading.py SOURCE...
"""

import os
import sys
import tempfile
import unittest
from pathlib import Path

import expected
import harness

SEEDS = range(int(os.environ.get("SEEDS", "30")))
QUICKWIT_CASES = ("types", "json", "text", "dictionary", "names", "long-terms", "rows-0")
QUICKWIT_SEEDS = range(1000, 1006)


def all_faults(source, quickwit):
    records = expected.parse(harness.oracle("dump", source, quickwit=quickwit))
    with harness.mounted(source) as point:
        found = [f"mount: {fault}" for fault in expected.faults(records, expected.Mount(point))]
    root = [record for record in records if not record.path.startswith("segments/")]
    scalar = expected.Commands(source, {"FASTFS_KERNELS": "scalar"})
    found += [f"scalar: {fault}" for fault in expected.faults(root, scalar)]
    return found + expected.twin_faults(root, expected.Commands(source))


class Reading(unittest.TestCase):
    def compare(self, *command, quickwit=False):
        with self.subTest(command, quickwit=quickwit), tempfile.TemporaryDirectory() as folder:
            harness.oracle(*command, folder, quickwit=quickwit)
            expected.assert_none(all_faults(folder, quickwit))

    def test_named_cases(self):
        for case in harness.oracle("cases").decode().split():
            self.compare("make", case)

    def test_random_indexes(self):
        for seed in SEEDS:
            self.compare("random", str(seed))

    def test_sstable_dictionaries(self):
        for case in QUICKWIT_CASES:
            self.compare("make", case, quickwit=True)
        for seed in QUICKWIT_SEEDS:
            self.compare("random", str(seed), quickwit=True)

    def test_split(self):
        with tempfile.TemporaryDirectory() as folder:
            index, split = Path(folder, "index"), Path(folder, "one.split")
            harness.oracle("make", "json", index, quickwit=True)
            harness.oracle("bundle", index, split)
            expected.assert_none(all_faults(split, quickwit=True))


def has_sstable_dictionaries(source):
    try:
        harness.oracle("validate", source)
    except AssertionError:
        return True
    return False


def compare_by_hand(sources):
    found = [
        f"{source}: {fault}" for source in sources for fault in all_faults(source, has_sstable_dictionaries(source))
    ]
    print(*found, f"{len(found)} faults", sep="\n")
    return 1 if found else 0


if __name__ == "__main__":
    if sys.argv[1:] and os.path.exists(sys.argv[1]):
        sys.exit(compare_by_hand(sys.argv[1:]))
    unittest.main()
