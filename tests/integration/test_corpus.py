"""Each fuzz target's properties hold for the inputs that `make fuzz-corpus` kept."""

import tarfile
import tempfile
import unittest
from pathlib import Path

import harness

FUZZ = Path(__file__).resolve().parents[1] / "fuzz"
PROGRAMS = harness.BUILD / "tests/fuzz"


class Corpus(unittest.TestCase):
    def test_each_target(self):
        folder = Path(self.enterContext(tempfile.TemporaryDirectory()))
        with tarfile.open(FUZZ / "corpus.tar.xz") as corpus:
            corpus.extractall(folder)
        for target in sorted(source.stem for source in FUZZ.glob("*.c")):
            with self.subTest(target):
                inputs = sorted((folder / target).iterdir())
                self.assertGreater(len(inputs), 10)
                done = harness.execute([PROGRAMS / target, *inputs], env={"FIXTURES": str(harness.FIXTURES)})
                self.assertEqual(len(done.stdout.splitlines()), len(inputs))


if __name__ == "__main__":
    unittest.main()
