"""Random queries give tantivy's counts, hits and rankings, and fastfs refuses what tantivy refuses."""

import csv
import json
import math
import os
import random
import re
import tempfile
import unittest
from pathlib import Path

import harness
import queries

SEED = int(os.environ.get("SEED", "1"))
BATCH = 250
TOLERANCE = 1e-5
# No ranking this long ever fills up, so nothing is pruned.
EXHAUSTIVE = "top1000000.csv"
# Ranges over a column of booleans and between numbers of two types, equality in a column, dates without a time,
# regular expressions without a field or in JSON, and paths of JSON fields that are no default.
ONLY_FASTFS_ANSWERS = re.compile(
    "Expected term with u64|unsupported value bytes type|tantivy panicked|_column' is not declared as indexed"
    "|exceeds size limit|Regex query need to target|Regex query does not support json"
    "|Field does not exist: '(text|ratio|when|ok|any|user)"
)


def folder_of(query):
    return "search/" + re.sub(r"^\.|[%/\t]", lambda found: f"%{ord(found[0]):02X}", query or " ")


def ask_tantivy(index, texts, quickwit):
    lines = harness.oracle("search", index, quickwit=quickwit, input="".join(f"{text}\n" for text in texts).encode())
    return [json.loads(line) for line in lines.splitlines()]


def read_all(index, texts, file, header, env, options=()):
    """One file of each query, without its header."""
    output = harness.run("cat", *options, index, *(f"{folder_of(text)}/{file}" for text in texts), env=env).stdout
    return output.split(header)[1:] if header else output.split()


def ranking(text):
    return [
        (int(doc), float(score)) for doc, score in (line.split(b",") for line in text.split(b"\n", 10)[:10] if line)
    ]


def same_ranking(ours, theirs, all_scores):
    """Documents whose scores are within the tolerance may trade places."""

    def our_score(doc):
        return float(re.search(rb"(?m)^%d,(.*)$" % doc, all_scores)[1])

    return len(ours) == len(theirs) and all(
        math.isclose(score, their_score, rel_tol=TOLERANCE)
        and (doc == their_doc or math.isclose(our_score(their_doc), score, rel_tol=TOLERANCE))
        for (doc, score), (their_doc, their_score) in zip(ours, theirs, strict=True)
    )


class Search(unittest.TestCase):
    def build(self, segments, deleted_lots, quickwit=False):
        """`segments` has the number of documents and the stretch of their texts."""
        texts = [queries.documents(SEED * 100 + number, *segment) for number, segment in enumerate(segments)]
        return self.build_from(texts, deleted_lots, quickwit)

    def build_from(self, segments, deleted_lots, quickwit=False):
        folder = Path(self.enterContext(tempfile.TemporaryDirectory()))
        schema, docs, index = folder / "schema.json", folder / "docs.jsonl", folder / "index"
        schema.write_text(json.dumps(queries.SCHEMA))
        for number, text in enumerate(segments):
            docs.write_text(text)
            harness.oracle("index", schema, docs, index, quickwit=quickwit)
            for lot in deleted_lots if number == len(segments) // 2 else ():
                harness.oracle("delete", index, "lot", str(lot), quickwit=quickwit)
        return index

    def compare_answers(self, index, answers, env):
        texts = list(answers)
        files = [("count", b""), ("hits.csv", b"doc\n"), ("top10.csv", b"doc,score\n"), (EXHAUSTIVE, b"doc,score\n")]
        outputs = [read_all(index, texts, file, header, env) for file, header in files]
        for text, count, hits, top, all_scores in zip(texts, *outputs, strict=True):
            with self.subTest(text):
                answer, ours = answers[text], ranking(top)
                self.assertEqual(int(count), answer["count"])
                self.assertTrue(list(map(int, hits.split())) == answer["hits"], "the hits differ")
                self.assertEqual(ours, ranking(all_scores))
                self.assertEqual(ours, sorted(ours, key=lambda hit: (-hit[1], hit[0])))
                self.assertTrue(same_ranking(ours, answer["top"], all_scores), f"{ours} {answer['top']}")

    def compare(self, index, make, count, quickwit=False, env=None):
        rng, answered = random.Random(SEED), 0
        for _ in range(count // BATCH):
            texts = [make(rng) for _ in range(BATCH)]
            answers = {}
            for text, answer in zip(texts, ask_tantivy(index, texts, quickwit), strict=True):
                if "error" not in answer:
                    answers[text] = answer
                elif not ONLY_FASTFS_ANSWERS.search(answer["error"]):
                    with self.subTest(text, tantivy=answer["error"]):
                        done = harness.run("cat", index, f"{folder_of(text)}/count", check=False)
                        self.assertRegex(done.stderr, rb"position \d+: ")
                        self.assertEqual((done.returncode, done.stdout), (1, b""))
            self.compare_answers(index, answers, env)
            answered += sum(answer["count"] > 0 for answer in answers.values())
        self.assertGreater(answered, count // 10)

    def test_segments_with_deletes(self):
        index = self.build([(5000, 1), (1, 1), (1500, 4), (700, 1), (130, 2)], [3, 11])
        self.compare(index, queries.query, 2000)

    def test_one_long_segment(self):
        self.compare(self.build([(14000, 1)], []), queries.query, 750)

    def test_sstable_dictionaries_and_scalar_kernels(self):
        index = self.build([(900, 3), (900, 1)], [5], quickwit=True)
        self.compare(index, queries.without_long_words, 750, quickwit=True, env={"FASTFS_KERNELS": "scalar"})

    def test_the_best_document_of_every_block_is_deleted(self):
        """Skip entries then promise scores that no hit has."""
        docs = (
            {"lot": 1, "body": "a" + " b" * (2 + n % 7)} if n % 100 else {"lot": 0, "body": "a"} for n in range(3000)
        )
        index = self.build_from(["".join(json.dumps(doc) + "\n" for doc in docs)], [0])
        self.compare_answers(index, {"body:a": ask_tantivy(index, ["body:a"], False)[0]}, None)

    def compare_pairs(self, index, pairs, quickwit=False, options=()):
        """Each pair is a query for fastfs, and a request for tantivy that means the same."""
        answers = ask_tantivy(index, [f"json {json.dumps(request)}" for _, request in pairs], quickwit)
        asked = [(text, answer) for (text, _), answer in zip(pairs, answers, strict=True) if "error" not in answer]
        rankings = read_all(index, [text for text, _ in asked], EXHAUSTIVE, b"doc,score\n", None, options)
        for (text, answer), all_scores in zip(asked, rankings, strict=True):
            with self.subTest(text):
                self.assertEqual(sorted(int(line.split(b",")[0]) for line in all_scores.split()), answer["hits"])
                self.assertTrue(same_ranking(ranking(all_scores), answer["top"], all_scores))
        self.assertGreater(sum(answer["count"] > 0 for _, answer in asked), len(pairs) // 3)

    def test_slop_prefixes_and_regexes(self):
        self.compare(self.build([(400, 3), (300, 1)], [2]), queries.loose_leaf, 500)

    def test_what_tantivy_spells_otherwise(self):
        rng, pairs = random.Random(SEED), []
        for _ in range(80):
            name = rng.choice(["body", "spaced", "label"])
            text = queries.wildcard(rng)
            regex = (text.lower() if name == "body" else text).replace("*", ".*")
            pairs.append((f"{name}:{text}", {"query": f"{name}:/{regex}/"}))
            name, text, edits = rng.choice([name, "attrs.text"]), queries.misspelled(rng), rng.randint(0, 2)
            if text[0] in "wW" or name != "attrs.text":
                fuzzy = {name.split(".")[0]: edits}
                pairs.append((f"{name}:{text}~{edits}", {"query": f'{name}:"{text}"', "fuzzy": fuzzy}))
            a, b = (f"body:{queries.common_words(rng, 1, 1)}" for _ in range(2))
            pairs.append(
                rng.choice(
                    [
                        (f"{a} AND NOT {b}", {"query": f"+{a} -{b}"}),
                        (f"NOT {b} AND {a}", {"query": f"+{a} -{b}"}),
                        (f"{a} OR NOT {b}", {"query": f"{a} (* -{b})"}),
                        (f"NOT {a} AND NOT {b}", {"query": f"* -{a} -{b}"}),
                    ]
                )
            )
            kind = rng.choice(["u64", "i64", "f64", "ip_addr", "bytes"])
            value = queries.spell(queries.VALUES[kind](rng))
            pairs.append((f'{kind}_column:"{value}"', {"query": f"{kind}_column:[{value} TO {value}]"}))
        for name in ("date_terms", "date_column", "date_both", "attrs.when"):
            day = f"{name}:[1969-12-31T00:00:00Z TO 1970-01-01T00:00:00Z}}"
            pairs.append((f"{name}:>1969-12-31", {"query": f"{name}:>=1970-01-01T00:00:00Z"}))
            pairs.append((f"{name}:[0001-01-01T00:00:00Z TO 1969-12-31]", {"query": day}))
            pairs.append((f"{name}:1969-12-31", {"query": day}))
        for quickwit in (False, True):
            self.compare_pairs(self.build([(300, 1), (200, 2)], [7], quickwit), pairs, quickwit)

    def test_default_fields_and_bare_paths(self):
        rng, fields = random.Random(SEED), {"title": 2, "body": 0.5, "u64_terms": 1, "attrs": 3}
        texts = [queries.query(rng, 2).replace("attrs.text:", "text:") for _ in range(BATCH)]
        texts += ["7", "7 w1", "user.id:7 ok:true", "ratio:2", 'text:"w0 w1"~2', "nowhere:w1 w2"]
        pairs = [(text, {"query": text, "default_fields": fields}) for text in texts]
        option = ",".join(f"{name}^{boost}" for name, boost in fields.items())
        self.compare_pairs(self.build([(400, 1), (100, 2)], [7]), pairs, options=["--default-fields", option])

    def test_explanations(self):
        """The first row is tantivy's verdict and score, and a miss has a reason."""
        index, rng = self.build([(150, 1), (100, 2)], [7]), random.Random(SEED)
        texts, cases = [queries.query(rng) for _ in range(BATCH)], []
        for text, answer in zip(texts, ask_tantivy(index, texts, False), strict=True):
            if "error" not in answer:
                cases += [(text, doc, True, score) for doc, score in answer["top"][-1:]]
                cases += [(text, doc, doc in answer["hits"], None) for doc in rng.sample(range(250), 2)]
        output = harness.cat(index, *(f"{folder_of(text)}/explain/{doc}.csv" for text, doc, _, _ in cases)).decode()
        tables = output.split("clause,matched,score,tf,idf,length,boost,why\n")[1:]
        for (text, doc, matched, score), table in zip(cases, tables, strict=True):
            with self.subTest(text, doc=doc):
                rows = list(csv.reader(table.splitlines()))
                self.assertEqual((rows[0][0], rows[0][1], bool(rows[0][7])), (text, json.dumps(matched), not matched))
                self.assertTrue(all(row[7] for row in rows if row[1] == "false"))
                if score is not None:
                    self.assertTrue(math.isclose(float(rows[0][2]), score, rel_tol=TOLERANCE))

    def test_mistyped_queries(self):
        self.compare(self.build([(200, 1)], []), queries.mistyped, 1500)


if __name__ == "__main__":
    unittest.main()
