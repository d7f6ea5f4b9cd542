"""Searches in indexes of a special shape: old JSON terms, later columns, many terms, many hits, a false max_doc."""

import json
import re
import tempfile
import unittest
from contextlib import ExitStack
from pathlib import Path

import harness
import indexes
from test_search import JSON, anonymous_kib, hits, rows, search


class InFolder(unittest.TestCase):
    def setUp(self):
        self.folder = Path(self.enterContext(tempfile.TemporaryDirectory()))

    def refusal(self, index, path, *options):
        done = harness.run("cat", *options, index, f"search/{path}", check=False)
        self.assertEqual(done.returncode, 1)
        self.assertLess(len(done.stdout), 20)
        return done.stderr.decode()


class Spellings(InFolder):
    def assert_answers(self, table, *cases):
        harness.run("ingest", "--format", "csv", self.folder, "-", input=table.encode())
        for query, count, warning in cases:
            with self.subTest(query):
                done = harness.run("cat", self.folder, f"search/{query}/count")
                self.assertEqual(int(done.stdout), count)
                self.assertRegex(done.stderr, warning)

    def test_an_instant_that_is_finer_than_the_terms_gets_a_warning(self):
        early, late, whole = (f"2026-03-01T00:00:00{fraction}Z" for fraction in (".1", ".9", ""))
        self.assert_answers(
            f"t\n{early}\n{late}\n",
            (f't:"{early}"', 2, b"matches other instants"),
            (f't:IN ["{early}"]', 0, b"a set may miss it"),
            (f't:IN ["{whole}"]', 2, b"^$"),
            (f"t:[{early} TO {early}]", 1, b"^$"),
        )
        done = harness.run("delete", self.folder, f't:IN ["{early}"]', check=False)
        self.assertEqual((done.returncode, b"as finely" in done.stderr), (1, True))

    def test_an_expression_may_end_in_a_backslash(self):
        cases = (r"p:%2F.+\\%2F", 2, b"^$"), (r"p:%2F.\%2F.%2F", 1, b"^$")
        self.assert_answers("p\nC:\\\nD:\\\na/b\n", *cases)

    def test_a_negative_number_may_have_an_exponent(self):
        cases = ("f:>-1e-6", 2, b"^$"), ("f:[-2E+3 TO -1e-7]", 2, b"^$"), ("f:-1e-7", 1, b"^$")
        self.assert_answers("f\n-1e-7\n-2.5\n1\n", *cases)


class JsonPaths(InFolder):
    def test_a_number_is_found_however_its_release_indexes_it(self):
        for release in ("0.24", "0.25", "0.26"):
            (self.folder / release).mkdir()
            index = indexes.copy(harness.FIXTURES / f"release-{release}/index", self.folder / release)
            first = sum(segment["max_doc"] for segment in json.loads((index / "meta.json").read_text())["segments"])
            prices = [5.0, 5, 5.5, -0.0, 0, 2.0**63, 2**53 + 1]
            indexes.append(index, [{"id": 9999, "attrs": {"price": price}} for price in prices])
            for text in ("5.0", "5", "5.5", "0", "-0.0", "9.223372036854775808e18", str(2**53 + 1), str(2**53)):
                wanted = [first + at for at, price in enumerate(prices) if price == json.loads(text)]
                self.assertEqual(hits(f"attrs.price:{text}", index), wanted, (release, text))
                self.assertEqual(hits(f"attrs.price:IN [{text}]", index), wanted, (release, text))
            with harness.mounted(index) as point:
                self.assertEqual((point / "search/attrs.price:5.0/count").read_text(), "2\n")

    def test_a_bare_path(self):
        self.assertEqual(hits("v:2", JSON), hits("mixed.v:2", JSON))
        self.assertTrue(hits("v:2", JSON))
        self.assertIn('there is no field "nowhere"', self.refusal(JSON, "nowhere:2/count"))
        done = harness.run("cat", "--default-fields", "mixed", JSON, "search/nowhere:2/count")
        self.assertEqual(done.stdout, b"0\n")
        self.assertIn(b"no default field has such a path", done.stderr)

    def test_what_tantivy_cannot_find_in_json_is_no_silent_zero(self):
        index = self.folder / "index"
        index.mkdir()
        for text in (b"id\n1\n", b"id,city,when\n2,Paris,2024-01-02\n"):
            harness.run("ingest", "--release", "0.21", "--format", "csv", index, "-", input=text)
        for query, count, warning in (
            ("when:2024-01-02", b"0\n", b"as text"),
            ("when:>=2024-01-01", b"0\n", b"as text"),
            ('when:"2024-01-02T00:00:00Z"', b"1\n", b"^$"),
            ("_dynamic.city:IN [Paris]", b"0\n", b"as it is written"),
            ("_dynamic.city:IN [paris]", b"1\n", b"^$"),
        ):
            with self.subTest(query):
                done = harness.run("cat", index, f"search/{query}/count")
                self.assertEqual(done.stdout, count)
                self.assertRegex(done.stderr, warning)

    def test_a_later_column_answers_to_its_name(self):
        index = self.folder / "index"
        index.mkdir()
        indexes.append(index, [{"id": 1, "msg": "first one"}])
        later = [
            {"id": 2, "took": 5, "user name": "Ann Lee", "a.b": 1, "id.x": 7, "at": "2024-05-01T10:00:00Z"},
            {"id": 3, "took": 9.5, "user name": "Bob", "http": {"code": 404}, "at": "2024-05-02T10:00:00Z"},
        ]
        indexes.append(index, later)
        answers = {
            "took:5": [1],
            "took:>5": [2],
            "took:[1 TO 10]": [1, 2],
            "took:IN [9.5 7]": [2],
            "* -took:*": [0],
            r"user\ name:ann": [1],
            r'user\ name:"ann lee"': [1],
            r"user\ name:Bo*": [2],
            r"user\ name:IN [Bob Cy]": [2],
            "at:IN [2024-05-02]": [2],
            "a.b:1": [1],
            "id.x:7": [1],
            "http.code:404": [2],
            "http:*": [2],
            "at:2024-05-02": [2],
            "at:<=2024-05-01": [1],
            "at:[1000-01-01T00:00:00Z TO 9999-01-01T00:00:00Z]": [1, 2],
        }
        for query, wanted in answers.items():
            self.assertEqual(hits(query, index), wanted, query)
        self.assertEqual(hits("bob", index, ["--default-fields", "msg,user name"]), [2])
        self.assertIn('there is no field "tok"', self.refusal(index, "tok:5/count"))
        oldest = rows(harness.cat(index, "segments.csv").decode())[0][0]
        self.assertEqual(harness.cat(index, f"segments/{oldest}/search/took:5/count"), b"0\n")
        with harness.mounted(index) as point:
            self.assertEqual((point / "search/took:>5/hits.csv").read_text(), "doc\n2\n")

    def test_misfits_get_a_warning(self):
        index = self.folder / "index"
        index.mkdir()
        indexes.append(index, [{"n": 1}])
        self.assertEqual(harness.run("cat", index, "search/n:1/count").stderr, b"")
        indexes.append(index, [{"_dynamic": {"n": "many"}}])
        self.assertIn(b"search for them in _dynamic.n", harness.run("cat", index, "search/n:1/count").stderr)


class OnlyFast(InFolder):
    def test_equality_reads_the_column(self):
        schema = [
            indexes.column("at", "date", precision="milliseconds"),
            indexes.column("ok", "bool"),
            {"name": "name", "type": "text", "options": {"fast": True, "stored": False}},
            {"name": "attrs", "type": "json_object", "options": {"fast": True, "stored": False}},
        ]
        documents = [
            {"at": "2024-05-01T23:59:59.1234Z", "ok": True, "name": "New York", "attrs": {"v": 5}},
            {"at": "2024-05-02T00:00:00Z", "ok": False, "name": "new", "attrs": {"v": "5"}},
            {"at": "1700-01-01T00:00:00Z", "attrs": {"v": 5.5, "on": "2024-05-01T10:00:00Z"}},
        ]
        index = indexes.build(self.folder, schema, documents)
        answers = {
            'at:"2024-05-01T23:59:59.1234Z"': [0],
            'at:"2024-05-01T23:59:59Z"': [],
            "at:2024-05-01": [0],
            "at:IN [2024-05-02 1700-01-01]": [1, 2],
            "at:{1700-01-01 TO 2024-05-02}": [0],
            "at:<1000-01-01T00:00:00+02:00": [],
            'at:"9999-12-31T00:00:00Z"': [],
            "ok:false": [1],
            'name:"New York"': [0],
            "name:New": [],
            "attrs.v:5": [0, 1],
            "v:5.5": [2],
            "on:2024-05-01": [2],
        }
        for query, wanted in answers.items():
            self.assertEqual(hits(query, index), wanted, query)
        self.assertIn("is not indexed", self.refusal(index, "name:N*/count"))

    def test_a_day_in_a_json_field_without_columns(self):
        field = indexes.words("attrs") | {"type": "json_object"}
        days = ["2024-05-01T10:00:00Z", "2024-05-02T00:00:00Z", "2024-05-01", 7]
        index = indexes.build(self.folder, [field], [{"attrs": {"on": day}} for day in days])
        self.assertEqual(hits("attrs.on:2024-05-01", index), [0, 2])


class Limits(InFolder):
    def test_a_false_max_doc_prints_no_hits(self):
        index = indexes.build(self.folder, [indexes.words("text")], [{"text": "a"}])
        meta = index / "meta.json"
        meta.write_text(re.sub(r'"max_doc": ?1\b', '"max_doc": 2147483647', meta.read_text()))
        for options in ((), ("--deleted",)):
            for path in ("*/hits.csv", "*/count", "*/top3.csv", "* -a/hits.csv", "a*/count", "a/explain/7.csv"):
                self.assertIn("2147483647", self.refusal(index, path, *options), path)

    def test_costly_patterns(self):
        index = indexes.build(self.folder, [indexes.words("text")], [{"text": f"{'a' * 60} {'ab' * 30000}"}])
        self.assertIn("costs too much", self.refusal(index, "text:%2F(.*a){400}c%2F/count"))
        self.assertEqual(hits("text:%2F(a|aa)*(a|aa)*[bc]{3}%2F", index), [])
        self.assertEqual(hits("text:%2F(a+)+c|a{60}%2F", index), [0])
        self.assertEqual(hits("text:%2F(a|b)*b%2F", index), [0])
        self.assertEqual(hits(f"text:{'*a' * 50}*c", index), [])
        indexes.append(index, [{"text": "x y y " * 70}])
        self.assertIn("costs too much", self.refusal(index, f'"{"x y " * 10}"~200/count'))
        many = " ".join(f"a{number}*" for number in range(65))
        self.assertIn("more than 64 patterns", self.refusal(index, f"{many}/count"))

    def test_a_phrase_prefix_tries_fifty_terms_and_says_so(self):
        index = indexes.build(self.folder, [indexes.words("text")], [{"text": f"a b{n:02}"} for n in range(60)])
        done = harness.run("cat", index, 'search/"a b"*/count')
        self.assertEqual(done.stdout, b"50\n")
        self.assertIn(b"tries only the first 50", done.stderr)

    def test_large_rankings_stay_within_the_cache(self):
        texts = ["a", "a b", "a a b", "a b b b", "b"]
        index = indexes.build(self.folder, [indexes.words("text")], [{"text": texts[n % 5]} for n in range(10000)])
        indexes.repeat_segments(index, 18)
        whole = search("a", "top140000.csv", index)
        ranking = [(-float(score), int(doc)) for doc, score in rows(whole)]
        self.assertTrue(ranking == sorted(set(ranking)) and len(ranking) == 140000)
        self.assertTrue(search("a", "top140000.csv", index, ["--cache", "1M"]) == whole)
        indexes.repeat_segments(index, 2)
        unquarantined = {"ASAN_OPTIONS": "quarantine_size_mb=0"}
        with harness.daemon(index, "cache=1M", env=unquarantined) as (point, process), ExitStack() as files:
            path = point / "search/*/top360000.csv"
            with path.open("rb") as file:
                file.seek(-22, 2)
                self.assertEqual(file.read(), b"359998,1.0\n359999,1.0\n")
            before = anonymous_kib(process)
            for _ in range(12):
                self.assertEqual(files.enter_context(path.open("rb")).read(16), b"doc,score\n0,1.0\n")
            # Whole, each of them would take 5.5 MiB.
            self.assertLess(anonymous_kib(process) - before, 30 << 10)


if __name__ == "__main__":
    unittest.main()
