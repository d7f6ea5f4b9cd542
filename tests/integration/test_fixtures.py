"""Indexes that tantivy wrote read as tantivy reads them. tests/fixtures/regenerate.py makes both."""

import csv
import itertools
import lzma
import unittest

import expected
import harness


def fixtures():
    folders = sorted(path.parent for path in harness.FIXTURES.glob("*/expected.xz"))
    assert folders, "there are no fixtures"
    for folder in folders:
        records = expected.parse(lzma.decompress((folder / "expected.xz").read_bytes()))
        yield folder.name, expected.fixture_source(folder), records


class Fixtures(unittest.TestCase):
    def test_mount(self):
        for name, source, records in fixtures():
            with self.subTest(name), harness.mounted(source) as point:
                expected.assert_none(expected.faults(records, expected.Mount(point)))

    def test_commands(self):
        for name, source, records in fixtures():
            with self.subTest(name):
                expected.assert_none(expected.faults(records, expected.Commands(source)))

    def test_lesser_kernels(self):
        lesser = (
            ("avx2", "scalar")
            if b"kernels=avx512" in harness.cat(harness.FIXTURES / "demo/index", "info")
            else ("scalar",)
        )
        for (name, source, records), kernels in itertools.product(fixtures(), lesser):
            with self.subTest(name, kernels=kernels):
                files = [record for record in records if record.kind not in ("list", "absent")]
                expected.assert_none(expected.faults(files, expected.Commands(source, {"FASTFS_KERNELS": kernels})))

    def test_twins(self):
        for name, source, records in fixtures():
            with self.subTest(name):
                expected.assert_none(expected.twin_faults(records, expected.Commands(source)))


def read(fixture, path):
    return harness.cat(harness.FIXTURES / fixture / "index", path).decode()


def table(fixture, path, *columns):
    rows = csv.DictReader(read(fixture, path).splitlines(), delimiter="," if path.endswith(".csv") else "\t")
    return [tuple(row[column] for column in columns) for row in rows]


class PublishedFigures(unittest.TestCase):
    """Figures of tantivy 0.27.0, written down here and not taken from the oracle."""

    def assert_codec(self, fixture, column, words):
        (line,) = read(fixture, f"fast/{column}/codec").splitlines()
        self.assertEqual(line.split()[0], words.split()[0])
        self.assertLessEqual(set(words.split()), set(line.split()))

    def costs(self, fixture, column):
        return dict(table(fixture, f"fast/{column}/costs.csv", "codec", "bytes"))

    def test_codecs_of_100000_rows(self):
        figures = {
            "seq": "BlockwiseLinear cardinality=full bytes=1749 index_bytes=1 values_bytes=1744",
            "rand1k": "Bitpacked cardinality=full bytes=125013 index_bytes=1 values_bytes=125008",
            "opt": "BlockwiseLinear cardinality=optional bytes=17320 index_bytes=17146 values_bytes=170"
            " dense_blocks=1 sparse_blocks=1",
            "multi": "BlockwiseLinear cardinality=multivalued bytes=139169 index_bytes=78848 values_bytes=60317"
            " offsets_codec=Linear offsets_bytes=58350",
            "tie": "Linear type=i64 cardinality=full values=100000 values_bytes=32",
        }
        for column, words in figures.items():
            with self.subTest(column):
                self.assert_codec("reference-columns", column, words)

    def test_whole_seconds_show_in_the_gcd(self):
        for line in read("demo", "fast/ts/codec").splitlines():
            self.assertIn("gcd=1000000000", line.split())

    def test_blocks_hold_512_values_only_if_blockwise(self):
        self.assertEqual(table("reference-columns", "fast/seq/blocks", "values"), [("512",)] * 195 + [("160",)])
        self.assertEqual(table("reference-columns", "fast/rand1k/blocks", "values", "bits"), [("100000", "10")])

    def test_costs_of_a_sequence(self):
        costs = self.costs("reference-columns", "seq")
        self.assertEqual(costs, {"Bitpacked": "212509", "Linear": "16", "BlockwiseLinear": "1744"})
        flags = table("reference-columns", "fast/seq/costs.csv", "codec", "candidate", "chosen")
        self.assertCountEqual(
            flags, [("Bitpacked", "true", "false"), ("Linear", "false", "false"), ("BlockwiseLinear", "true", "true")]
        )

    def test_linear_has_no_price_below_512_values(self):
        priced = {codec: price for codec, price in self.costs("reference-511", "value").items() if price}
        self.assertEqual(priced, {"Bitpacked": "582", "BlockwiseLinear": "18"})

    def test_a_steep_line_has_no_slope(self):
        costs = self.costs("reference-slope", "value")
        self.assertEqual((costs["Bitpacked"], costs["BlockwiseLinear"]), ("2058", "2065"))

    def test_postings(self):
        sizes = table("reference-postings", "fields/body/sizes.csv", "term", "postings_bytes")
        self.assertEqual(sizes, [("all", "293"), ("even", "317")])
        figures = {
            "all": [("packed", 128, 0)] * 7 + [("vint", 104, 208)],
            "even": [("packed", 128, 16)] * 3 + [("vint", 116, 232)],
        }
        for term, wanted in figures.items():
            blocks = table("reference-postings", f"idx/body/{term}/blocks", "kind", "docs", "doc_bytes", "tf_bytes")
            self.assertEqual([(kind, int(docs), int(gaps) + int(tfs)) for kind, docs, gaps, tfs in blocks], wanted)


if __name__ == "__main__":
    unittest.main()
