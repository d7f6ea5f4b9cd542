"""Input past a stated limit is refused by name, in little time and memory."""

import bz2
import gzip
import json
import lzma
import unittest

from harness import execute, run_capped
from ingesting import IngestCase, documents, index_files

MIB = 1 << 20


def repeated(start, piece, mebibytes):
    """A gzip file of many members, which is quick to make."""
    return gzip.compress(start) + gzip.compress(piece * (MIB // len(piece))) * mebibytes


class Limits(IngestCase):
    def assert_over(self, name, content, *words):
        index = self.folder()
        done = run_capped("ingest", index, self.file(name, content))
        self.assertEqual(done.returncode, 1)
        for word in words:
            self.assertIn(word, done.stderr.decode())
        self.assertEqual(index_files(index), {})

    def test_record_size(self):
        for name, start in (("a.txt", b""), ("a.log", b""), ("a.csv", b'a,b\n1,"'), ("a.jsonl", b'{"a":"')):
            with self.subTest(name):
                self.assert_over(name + ".gz", repeated(start, b"x", 4096), "record size", "64 MiB")

    def test_a_document_must_fit_the_memory(self):
        row = json.dumps({"a": "x " * 2 * MIB})
        self.assert_refused("a.jsonl", row, "line 1", "raise the memory option", options=["--memory", "32M"])
        self.assertEqual(documents(self.ingest("a.jsonl", row)), [json.loads(row)])

    def test_values_in_a_record(self):
        self.assert_over("a.jsonl.gz", repeated(b'{"a":[', b"1,", 4096), "line 1", "1000000 values")

    def test_nesting(self):
        self.assert_over("a.jsonl", '{"a":' * 1000000, "line 1", "nesting", "128")
        self.assert_over("a.jsonl", '{"a":' + "[" * 1000000, "line 1", "nesting", "128")
        deepest = '{"a":' * 128 + "1" + "}" * 128
        self.assertEqual(documents(self.ingest("a.jsonl", deepest)), [json.loads(deepest)])

    def test_columns(self):
        self.assert_over("a.csv", ",".join(f"c{n}" for n in range(16385)) + "\n", "line 1", "16384 columns")

    def test_a_wide_table_is_taken(self):
        row = {f"c{n}": n for n in range(5000)}
        content = ",".join(row) + "\n" + ",".join(map(str, row.values()))
        self.assertEqual(documents(self.ingest("a.csv", content)), [row])

    def test_compression_bombs(self):
        def bomb(piece):
            return execute(["zstd", "-c"], input=piece * (16 * MIB // len(piece))).stdout * 4096

        self.assert_over("a.txt.zst", bomb(b"x" * 1023 + b"\n"), "compression ratio", "1000 to 1")
        self.assert_over("a.csv.zst", bomb(b"\n"), "no header", "1 MiB")
        self.assert_over("a.json.zst", bomb(b" "), "record size")
        window_of_2_gib = bytes.fromhex("28b52ffd 00 a8 090000 78")
        self.assert_over("a.txt.zst", window_of_2_gib, "decompression window", "128 MiB")

    def test_archives_keep_to_the_memory_and_the_ratio(self):
        self.assert_over("a.txt.bz2", bz2.compress(b"x" * (MIB - 1) + b"\n") * 4096, "compression ratio")
        filters = [{"id": lzma.FILTER_LZMA2, "preset": 0, "dict_size": 8 * MIB}]
        small, large = (lzma.compress((b"x" * 999 + b"\n") * rows, filters=filters) for rows in (1, 5000))
        options = ["--memory", "16M"]
        self.assertEqual(len(documents(self.ingest("a.txt.xz", small, *options))), 1)
        self.assert_refused("a.txt.xz", small + bytes(4) + large, "dictionary", "20 MiB", options=options)

    def test_a_wrapper_that_is_too_large_names_the_option_that_streams_it(self):
        content = repeated(b'{"r":[', b'{"a":1},', 5) + gzip.compress(b"{}]}")
        self.assert_over("a.json.gz", content, "1000000 values", "--records")
        done = run_capped("ingest", "--dry-run", "--records", "r", self.folder(), self.file("a.json.gz", content))
        self.assertIn(b"655361 rows", done.stderr)


if __name__ == "__main__":
    unittest.main()
