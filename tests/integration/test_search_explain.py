"""explain/<doc>.csv gives the score of top<N>.csv and its parts, and the reason for each kind of miss."""

import csv
import errno
import math
import tempfile
import unittest
from pathlib import Path

import harness
import indexes
from test_search import DEMO, JSON, MEANINGS, rows, search, stored, words


def explain(query, doc, source=DEMO, options=()):
    return list(csv.DictReader(search(query, f"explain/{doc}.csv", source, options).splitlines()))


class Hits(unittest.TestCase):
    def test_the_first_row_has_the_score_of_the_ranking(self):
        tops = harness.cat(DEMO, *(f"search/{query}/top7.csv" for query in MEANINGS)).decode().split("doc,score\n")[1:]
        last = [top.split()[-1].split(",") for top in tops]
        paths = [f"search/{query}/explain/{doc}.csv" for query, (doc, _) in zip(MEANINGS, last, strict=True)]
        tables = harness.cat(DEMO, *paths).decode().split("clause,matched,score,tf,idf,length,boost,why\n")[1:]
        for query, (_, score), table in zip(MEANINGS, last, tables, strict=True):
            self.assertEqual(next(csv.reader(table.splitlines()))[1:3], ["true", score], query)

    def test_the_parts_are_bm25_and_add_up(self):
        query = '+body:the^2 body:"by the" status:>=0 -body:nothing'
        doc = int(rows(search(query, "top1.csv"))[0][0])
        texts = [words(doc) for doc in stored(DEMO, "--deleted")]
        whole, term, phrase, everything, excluded = explain(query, doc)
        self.assertEqual(
            [row["clause"] for row in (whole, term, phrase, everything, excluded)],
            [query, "+body:the", 'body:"by the"', "status:>=0", "-body:nothing"],
        )
        holders = sum("the" in text for text in texts)
        self.assertAlmostEqual(float(term["idf"]), math.log(1 + (len(texts) - holders + 0.5) / (holders + 0.5)), 5)
        self.assertEqual((term["tf"], term["boost"], phrase["tf"]), (str(texts[doc].count("the")), "2.0", "1"))
        for row in (term, phrase):
            tf, idf, length, boost = (float(row[name]) for name in ("tf", "idf", "length", "boost"))
            self.assertEqual(length, len(texts[doc]))
            norm = 1.2 * (0.25 + 0.75 * length * len(texts) / sum(map(len, texts)))
            self.assertAlmostEqual(float(row["score"]), boost * idf * 2.2 * tf / (tf + norm), 5)
        self.assertAlmostEqual(sum(float(row["score"]) for row in (term, phrase, everything)), float(whole["score"]), 5)
        self.assertEqual((excluded["matched"], excluded["score"]), ("false", ""))

    def test_a_json_value_is_tried_as_its_type_and_as_text(self):
        parts = [(row["clause"], row["matched"]) for row in explain("v:true", 0, JSON)[1:]]
        self.assertEqual(parts, [("mixed.v:true (bool)", "true"), ("mixed.v:true", "false")])


class Misses(unittest.TestCase):
    def test_each_reason(self):
        doc = next(doc["_doc"] for doc in stored(DEMO) if "connection reset by peer" in doc["body"])
        reasons = {
            "body:Zebra": "the term 'zebra' is absent from every document",
            "body:timeout": "the term 'timeout' is absent from this document",
            'body:"connection timeout"': "the term 'timeout' is absent from this document",
            'body:"connection peer"': "the words are too far apart or out of order; ~2 would match",
            'body:"connection pe"*': "none of the first 50 terms that start with 'pe' comes next",
            "+reset +status:1": "+status:1 does not match: the term 1 (u64) is absent from every document",
            "body:reset AND NOT body:peer": "excluded by -body:peer",
            "body:(zebra yak)": "no clause of (body:zebra body:yak) matches",
            "body:reset AND (NOT body:zebra)": "a group that only excludes matches nothing",
            "body:zeb*": "no term of this document fits the pattern",
            "status:>900": "this document has no such value",
            "level:IN [a b]": "this document has none of the values",
            'body:"?!"': "nothing is left to look for",
        }
        for query, why in reasons.items():
            first = explain(query, doc)[0]
            self.assertEqual([first[name] for name in ("clause", "matched", "score", "why")], [query, "false", "", why])
        last = explain('reset body:"?!"', doc)[-1]
        self.assertEqual((last["clause"], last["why"]), ("body:'?!'", "analysis dropped this word"))

    def test_a_deleted_document(self):
        first = explain("body:healthz", 250)[0]
        self.assertEqual((first["matched"], first["score"], first["why"]), ("false", "", "the document is deleted"))
        self.assertEqual(explain("body:healthz", 250, options=["--deleted"])[0]["matched"], "true")

    def test_names_that_are_no_document(self):
        for name in ("3000.csv", "-1.csv", "+1.csv", ".csv", "1", "x.csv"):
            done = harness.run("cat", DEMO, f"search/get/explain/{name}", check=False)
            self.assertEqual((done.returncode, done.stdout), (1, b""), name)

    def test_a_field_that_is_not_indexed_is_only_explained(self):
        folder = Path(self.enterContext(tempfile.TemporaryDirectory()))
        schema = [indexes.words("text"), indexes.column("n", "u64", fast=False, stored=True)]
        index = indexes.build(folder, schema, [{"text": "a", "n": 1}])
        self.assertEqual(explain("+a +n:1", 0, index)[0]["why"], "+n:1 does not match: the field is not indexed")
        for command, path in (("cat", "count"), ("cat", "hits.csv"), ("cat", "select/n.csv"), ("ls", "")):
            done = harness.run(command, index, f"search/+a +n:1/{path}", check=False)
            self.assertEqual((done.returncode, done.stdout), (1, b""))
            self.assertIn(b'position 5: the field "n" is not indexed', done.stderr)
        with harness.mounted(index) as point:
            self.assertIn("the field is not indexed", (point / "search/n:1/explain/0.csv").read_text())
            with self.assertRaises(OSError) as raised:
                (point / "search/n:1/count").read_bytes()
            self.assertEqual(raised.exception.errno, errno.EINVAL)


if __name__ == "__main__":
    unittest.main()
