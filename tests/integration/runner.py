"""Runs one file of tests for `make check`, which shows SKIP if any of its tests was skipped."""

import os
import sys
import unittest
from pathlib import Path

SKIPPED = 77


def main(file):
    sys.path.insert(0, str(file.parent))
    result = unittest.main(file.stem, argv=[file.name], exit=False, verbosity=2).result
    print(f"Processor time: {sum(os.times()[:4]):.1f} s")
    if not result.wasSuccessful() or not (result.testsRun or result.skipped):
        return 1
    return SKIPPED if result.skipped else 0


if __name__ == "__main__":
    sys.exit(main(Path(sys.argv[1]).resolve()))
