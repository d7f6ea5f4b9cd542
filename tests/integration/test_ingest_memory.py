"""Ingest stays within --memory whatever the shape of the rows, by writing several segments in one commit."""

import gzip
import random
import sys
import unittest

from harness import FASTFS, cat, execute, is_instrumented, run
from ingesting import IngestCase, table

MEMORY_MIB = 48
# A child's peak starts at its parent's, so the parent must be a small process.
PRINT_PEAK_KIB = """import resource, subprocess, sys
subprocess.run(sys.argv[1:], check=True)
print(resource.getrusage(resource.RUSAGE_CHILDREN).ru_maxrss)"""


class Memory(IngestCase):
    def assert_within_memory(self, name, text, rows):
        index, command = self.folder(), [FASTFS, "ingest", "--memory", f"{MEMORY_MIB}M"]
        done = execute([sys.executable, "-c", PRINT_PEAK_KIB, *command, index, self.file(name, text)])
        segments = table(cat(index, "segments.csv"))
        self.assertGreater(len(segments), 1)
        self.assertEqual(sum(int(segment["docs"]) for segment in segments), rows)
        self.assertEqual([drop["docs"] for drop in table(cat(index, "ingest.csv"))], [str(rows)])
        # A sanitizer's own memory is many times the program's.
        if not is_instrumented():
            self.assertLessEqual(int(done.stdout.split()[-1]) / 1024, MEMORY_MIB)
        return index

    def test_words_that_never_repeat(self):
        text = random.Random(1).randbytes(6_000_000).hex(" ", 5)
        lines = [text[at : at + 109] for at in range(0, len(text), 110)]
        index = self.assert_within_memory("a.txt", "\n".join(lines), len(lines))
        run("check", index)
        self.assertEqual(cat(index, f"search/{lines[-1][:10]}/hits.csv"), b"doc\n%d\n" % (len(lines) - 1))

    def test_one_word_over_and_over(self):
        self.assert_within_memory("a.txt.gz", gzip.compress((b"a " * 500 + b"\n") * 1000) * 12, 12_000)

    def test_long_keys(self):
        self.assert_within_memory("a.csv", "key\n" + "".join(f"{n:05000}x\n" for n in range(5000)), 5000)

    def test_rows_of_one_number(self):
        self.assert_within_memory("a.gv32", bytes([0, 1, 2, 3, 4]) * 400_000, 1_600_000)

    def test_addresses(self):
        rng = random.Random(1)
        rows = (f"2001:db8::{rng.getrandbits(16):x}:{rng.getrandbits(16):x}\n" for _ in range(300_000))
        self.assert_within_memory("a.csv", "ip\n" + "".join(rows), 300_000)

    def test_a_new_json_path_in_each_row(self):
        self.assert_within_memory("a.jsonl", "".join(f'{{"a":{{"k{n}":{n}}}}}\n' for n in range(150_000)), 150_000)

    def test_a_document_of_many_values_fits_the_memory_that_its_refusal_names(self):
        schema = self.file("schema.json", '[{"name":"a","type":"u64","options":{"indexed":true,"fast":true}}]')
        row, options = '{"a":[' + "1," * 99_999 + "1]}\n", ("--schema", schema, "--memory")
        self.assert_refused("a.jsonl", row, "74 MiB", options=(*options, "73M"))
        index = self.ingest("a.jsonl", row, *options, "74M")
        self.assertEqual(cat(index, "fast/a/values.csv").count(b"\n0,1"), 100_000)


if __name__ == "__main__":
    unittest.main()
