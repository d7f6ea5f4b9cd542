"""Each published release of tantivy, through its Python package, takes what fastfs writes for it as its own."""

import json
import os
import re
import sys
import tempfile
import unittest
from pathlib import Path

import documents
import harness
import segment_bytes
import test_writing
from documents import entry
from test_writing import change_meta, read_meta, regenerate

RELEASES = tuple(regenerate.WHEELS)
SEEDS = int(os.environ.get("SEEDS", "3"))
SCHEMA = [entry("id", "u64"), entry("key", "text", tokenizer="raw"), entry("body", "text", fast=False)]
WITH_JSON = [*SCHEMA, entry("when", "date"), entry("attrs", "json_object")]
# Enough for packed blocks of postings, and for a column's dictionary of several blocks.
ROWS = [{"id": [n, 7][: 1 + n % 2], "key": f"{n * 7919:040}"[::-1], "body": "all the same all"} for n in range(300)]
JSON = {"n": 1, "whole": 5.0, "big": 2**63, "yes": True, "at": "2020-01-02T03:04:05Z", "say": 'a "b"\n', "no": None}
ROWS_WITH_JSON = [row | {"when": "2024-05-06T07:08:09.123456Z", "attrs": JSON} for row in ROWS]
QUERIES = ("id:7", "body:all", 'body:"same all"', f"key:{ROWS[-1]['key']}")
JSON_QUERIES = ("attrs.n:1", "attrs.whole:5.0", "attrs.yes:true", "attrs.say:b", 'when:"2024-05-06T07:08:09Z"')


def without_numbers(index):
    """What fastfs reads of the documents and columns, in any order of documents."""
    stored = [json.loads(line) | {"_doc": 0} for line in harness.cat(index, "store/docs.jsonl").splitlines()]
    columns = [f"fast/{name}/values.csv" for name in harness.ls(index, "fast")]
    values = re.sub(rb"(?m)^\d+,", b"", harness.cat(index, *columns)) if columns else b""
    return sorted(json.dumps(doc, sort_keys=True) for doc in stored), columns, sorted(values.split(b"\n"))


def listed(value):
    return value if isinstance(value, list) else [value]


def stamps(index):
    footers = (re.search(rb'"minor":(\d+).*version":(\d)', path.read_bytes()[-120:]) for path in index.glob("*.idx"))
    return {(f"0.{int(found[1])}", int(found[2])) for found in footers}


class Case(test_writing.Case):
    @classmethod
    def setUpClass(cls):
        cls.wheels = Path(os.environ.get("WHEELS") or cls.enterClassContext(tempfile.TemporaryDirectory()))

    def tantivy(self, release, *steps):
        if not (self.wheels / release).exists():
            regenerate.run_wheel(self.wheels, release, "append", self.new_folder(), "1")
        command = [sys.executable, Path(__file__).with_name("bindings.py"), *steps]
        return [*map(int, harness.execute(command, env={"PYTHONPATH": str(self.wheels / release)}).stdout.split())]

    def empty(self, schema):
        """As an application of any release leaves it."""
        return self.by_tantivy(schema, [])

    def assert_as_its_own(self, release, ours, schema, rows, queries):
        """`ours` has the rows. The release finds them, and merges them with its own as it does with those alone."""
        theirs, file = self.empty(schema), self.save(None, rows)[1]
        asked = [word for query in queries for word in ("count", ours, query)]
        found = self.tantivy(release, "add", theirs, file, *asked, "read", ours)
        self.assertEqual(found, [*self.tantivy(release, *(theirs if w is ours else w for w in asked)), len(rows)])
        self.assertNotIn(0, found)
        self.assertEqual(without_numbers(ours), without_numbers(theirs))
        steps = [word for index in (ours, theirs) for word in ("add", index, file, "merge", index)]
        self.assertEqual(self.tantivy(release, *steps, *asked), [2 * count for count in found[:-1]])
        self.assertEqual(without_numbers(ours), without_numbers(theirs))


class EachRelease(Case):
    def test_a_new_index(self):
        for release in RELEASES:
            with self.subTest(release):
                ours = self.by_fastfs(WITH_JSON, ROWS_WITH_JSON, "--release", release)
                self.assert_as_its_own(release, ours, WITH_JSON, ROWS_WITH_JSON, QUERIES + JSON_QUERIES)

    def test_a_date_in_old_json_keeps_its_spelling(self):
        dates = ("2020-01-02T05:04:05+02:00", "2020-01-02t03:04:05.50z", "2020-01-02T03:04:05.000Z")
        rows = [{"id": n, "attrs": {"at": date, "all": [*dates]}} for n, date in enumerate(dates)]
        for release in ("0.20", "0.21"):
            with self.subTest(release):
                ours = self.by_fastfs(WITH_JSON, rows, "--release", release)
                self.assert_as_its_own(release, ours, WITH_JSON, rows, ['attrs.at:"2020-01-02T03:04:05Z"'])

    def test_which_json_strings_are_dates(self):
        days, clocks = ("2016-12-31", "2016-12-30"), ("12:00:00", "23:59:60")
        dates = [f"{day}{joint}{clock}Z" for day in days for joint in "Tt _" for clock in clocks]
        rows = [{"id": n, "attrs": {"at": date}} for n, date in enumerate(dates)]
        for release in RELEASES:
            with self.subTest(release):
                ours, theirs = self.by_fastfs(WITH_JSON, rows, "--release", release), self.empty(WITH_JSON)
                self.tantivy(release, "add", theirs, self.save(None, rows)[1])
                self.assertEqual(without_numbers(ours), without_numbers(theirs))
                self.assertEqual(*(harness.cat(index, "fields/attrs/terms.csv") for index in (ours, theirs)))
                for date in dates:
                    self.assertNotEqual(harness.cat(theirs, f'search/attrs.at:"{date}"/count'), b"0\n", date)

    def test_a_rewrite_keeps_the_text_of_a_date_in_old_json(self):
        index, copy, date = self.empty(WITH_JSON), self.new_folder(), "2020-01-02T03:04:05+02:00"
        self.tantivy("0.20", "add", index, self.save(None, [{"id": 1, "attrs": {"at": date}}])[1])
        harness.run("rewrite", index, copy, "--analyzer", "default=simple+lower")
        self.assertIn(date.encode(), harness.cat(copy, "store/docs.jsonl"))
        self.assertEqual(self.tantivy("0.20", "count", copy, f'attrs.at:"{date}"'), [1])

    def test_an_empty_index_gets_the_format_that_all_read(self):
        schema = [*SCHEMA, entry("when", "date", stored=False)]
        rows = [row | {"id": n, "when": "2024-05-06T07:08:09Z"} for n, row in enumerate(ROWS)]
        start = self.by_fastfs(None, rows[:200], index=self.empty(schema))
        self.by_fastfs(None, rows[200:], index=start)
        harness.run("merge", start)
        for release in RELEASES:
            with self.subTest(release):
                self.assert_as_its_own(release, self.copy(start), schema, rows, (*QUERIES, JSON_QUERIES[-1]))

    def test_a_rewrite_keeps_what_is_known_of_an_empty_index_s_release(self):
        emptied = self.by_fastfs(WITH_JSON, ROWS_WITH_JSON[:1], "--release", "0.22")
        harness.run("delete", "--yes", emptied, "*")
        rows = [row | {"id": n} for n, row in enumerate(ROWS)]
        for source, added in ((emptied, ROWS_WITH_JSON), (self.empty(SCHEMA), rows)):
            copy = self.new_folder()
            harness.run("rewrite", source, copy)
            self.by_fastfs(None, added, index=copy)
            self.assertEqual(self.tantivy("0.22", "count", copy, "body:all"), [len(ROWS)])

    def test_a_rewrite_says_when_it_leaves_the_format_that_all_read(self):
        index, copy = self.by_fastfs(None, [{"id": 1, "body": "all"}], index=self.empty(SCHEMA)), self.new_folder()
        self.assertNotIn(b"--release", harness.run("rewrite", index, copy).stdout)
        self.assertEqual(self.tantivy("0.22", "count", copy, "body:all"), [1])
        self.assertIn(b"--release", harness.run("rewrite", index, self.new_folder(), "--type", "body=raw").stdout)

    def test_several_values_leave_the_format_that_a_later_merge_would_misread(self):
        rows = [{"id": 7, "body": "a"}, {"id": [1, 7], "body": "b"}, {"body": "c"}, {"id": 3, "body": "d"}]
        start = self.empty(SCHEMA)
        self.assertIn(b"--release", harness.run("ingest", start, self.save(None, rows)[1]).stderr)
        for release in RELEASES[3:]:
            with self.subTest(release):
                index = self.copy(start)
                self.tantivy(release, "add", index, self.save(None, rows)[1], "merge", index)
                harness.run("check", index)
                stored = [json.loads(line) for line in harness.cat(index, "store/docs.jsonl").splitlines()]
                column = [json.loads(line) for line in harness.cat(index, "select/id.jsonl").splitlines()]
                self.assertEqual(len(read_meta(index)["segments"]), 1)
                self.assertEqual([row["id"] or [] for row in column], [listed(doc.get("id", [])) for doc in stored])

    def test_rows_added_to_its_index_and_merged_by_fastfs(self):
        for release in RELEASES:
            with self.subTest(release):
                ours = self.empty(WITH_JSON)
                self.tantivy(release, "add", ours, self.save(None, ROWS_WITH_JSON[:140])[1])
                theirs = stamps(ours)
                self.by_fastfs(None, ROWS_WITH_JSON[140:], index=ours)
                self.assertEqual(stamps(ours), theirs)
                harness.run("merge", ours)
                self.assertEqual(stamps(ours), theirs)
                self.assert_as_its_own(release, ours, WITH_JSON, ROWS_WITH_JSON, QUERIES + JSON_QUERIES)

    def test_random_documents_give_its_inverted_index(self):
        """Before 0.24 tantivy indexes keys that hold a NUL, which then cannot be told from the end of a path."""
        for number, release in enumerate(RELEASES[:3]):
            for seed in range(number * SEEDS, (number + 1) * SEEDS):
                with self.subTest(release, seed=seed):
                    schema, docs = documents.random_case(seed)
                    schema = [field for field in schema if field["type"] != "tie_breaker"]
                    docs = json.loads(json.dumps(docs).replace("nul\\u0000key", "nul"))
                    ours, theirs = self.by_fastfs(schema, docs, "--release", release), self.empty(schema)
                    self.tantivy(release, "add", theirs, self.save(None, docs)[1])
                    files = [segment_bytes.last_segment(index) for index in (ours, theirs)]
                    for suffix in (".term", ".idx", ".pos", ".fieldnorm"):
                        self.assert_same(*(bodies[suffix] for bodies in files), suffix)
                    self.assertEqual(self.tantivy(release, "read", ours), [len(docs)])
                    harness.run("check", ours)

    def test_a_json_value_before_a_field_whose_id_is_white_space(self):
        schema = [entry("attrs", "json_object"), *(entry(f"n{number}", "u64") for number in range(1, 48))]
        rows = [{"attrs": {"a": 1}, f"n{number}": number} for number in (9, 10, 13, 32, 47)]
        index = self.by_fastfs(schema, rows, "--release", "0.21")
        self.assertEqual(self.tantivy("0.21", "read", index), [len(rows)])

    def test_en_stem_in_an_empty_index_needs_the_release(self):
        index, row = self.empty([entry("body", "text", tokenizer="en_stem")]), {"body": "University added"}
        self.assertIn(b"--release", harness.run("ingest", index, self.save(None, [row])[1], check=False).stderr)
        self.by_fastfs(None, [row], "--release", "0.22", index=index)
        self.assertEqual(self.tantivy("0.22", "count", index, "body:university", "count", index, "body:added"), [1, 1])

    def test_a_sorted_index_of_0_22_stays_sorted(self):
        index, sorting = self.empty(SCHEMA), {"field": "id", "order": "Desc"}
        change_meta(index, lambda meta: meta["index_settings"].update(sort_by_field=sorting))
        files = [self.save(None, [{"id": n} for n in range(first, 30, 3)])[1] for first in range(3)]
        self.tantivy("0.22", *(word for file in files for word in ("add", index, file)))
        harness.run("merge", index)
        self.assertEqual(
            re.findall(rb",(\d+)", harness.cat(index, "fast/id/values.csv"))[::-1], [b"%d" % n for n in range(30)]
        )
        self.assertEqual(read_meta(index)["index_settings"]["sort_by_field"], sorting)
        self.assertEqual(self.tantivy("0.22", "read", index), [30])


if __name__ == "__main__":
    unittest.main()
