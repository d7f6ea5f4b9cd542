"""counts/ gives the buckets of tantivy's aggregations, and cat --follow keeps up with a real writer."""

import datetime
import json
import os
import random
import tempfile
import unittest
from pathlib import Path

import harness
from following import following
from indexes import column, date_text

SEED = int(os.environ.get("SEED", "1"))
RAW = {"record": "basic", "fieldnorms": False, "tokenizer": "raw"}
SCHEMA = [
    column("n", "i64", indexed=True, fieldnorms=False),
    column("u", "u64"),
    column("x", "f64"),
    column("ts", "date", precision="milliseconds", fieldnorms=False),
    column("host", "text"),
    column("j", "json_object"),
    {"name": "word", "type": "text", "options": {"indexing": RAW, "stored": False}},
]
NAMES = ["n", "n@7", "n@2.5", "u", "u@1000", "x", "x@0.1", "x@25", "ts@1h", "ts@90s", "ts@2d", "host", "j.v", "j.w@3"]


def draw(r):
    def some(value):
        return [value() for _ in range(r.choice([0, 1, 1, 1, 2, 4]))]

    return {
        "n": some(lambda: r.randrange(-30, 30)),
        "u": r.randrange(10**4),
        "x": [r.randrange(-999, 999) / 20] * r.randrange(2),
        "ts": some(lambda: date_text(r.randrange(-(10**8), 10**8) * 10**6)),
        "host": some(lambda: r.choice(["a", "b", "é", "", "a,b"])),
        "j": {"v": r.choice([1, 2, 2.5, -7, "1", "x"]), "w": some(lambda: r.choice([1, 4, 4.5, -0.5]))},
        "word": r.choice("ppppqr"),
    }


def request(names):
    name, _, width = names[0].partition("@")
    if not width:
        own = {"terms": {"field": name, "size": 10**6, "segment_size": 10**6}}
    elif name == "ts":
        own = {"date_histogram": {"field": name, "fixed_interval": width, "min_doc_count": 1}}
    else:
        own = {"histogram": {"field": name, "interval": float(width), "min_doc_count": 1}}
    return {"by": {**own, **({"aggs": request(names[1:])} if names[1:] else {})}}


def plain(key):
    return key if isinstance(key, str) else round(key, 6)


def flatten(result, keys=()):
    if "by" not in result:
        return {keys: result["doc_count"]}
    rows = {}
    for bucket in result["by"]["buckets"]:
        rows |= flatten(bucket, (*keys, plain(bucket["key"])))
    return rows


def our_key(name, value):
    return round(datetime.datetime.fromisoformat(value).timestamp() * 1000) if name.startswith("ts") else plain(value)


class WithTantivy(unittest.TestCase):
    def setUp(self):
        scratch = tempfile.TemporaryDirectory(prefix="fastfs-")
        self.addCleanup(scratch.cleanup)
        self.folder = Path(scratch.name)
        self.index = self.folder / "index"
        (self.folder / "schema.json").write_text(json.dumps(SCHEMA))

    def add(self, documents, *options):
        (self.folder / "docs.jsonl").write_text("".join(json.dumps(document) + "\n" for document in documents))
        harness.oracle("index", self.folder / "schema.json", self.folder / "docs.jsonl", self.index, *options)

    def test_counts_agree_with_its_aggregations(self):
        r = random.Random(SEED)
        self.add([draw(r) for _ in range(1500)], "--segment-docs", "700")
        harness.oracle("delete", self.index, "word", "r")
        lists = [[name] for name in NAMES] + [r.sample(NAMES, r.choice([2, 2, 3])) for _ in range(25)]
        jobs = [(r.choice(["*", "word:p", "word:q", "n:3"]), names) for names in lists]
        operands = [text for query, names in jobs for text in (query, json.dumps(request(names)))]
        results = harness.oracle("peer", "aggregate", self.index, *operands).splitlines()
        for (query, names), result in zip(jobs, results, strict=True):
            path = ("" if query == "*" else f"search/{query}/") + f"counts/{','.join(names)}.jsonl"
            with self.subTest(path):
                rows = [json.loads(line) for line in harness.cat(self.index, path).splitlines()]
                ours = {tuple(our_key(name, row[name]) for name in names): row["count"] for row in rows}
                self.assertTrue(rows and len(ours) == len(rows))
                self.assertEqual(ours, flatten(json.loads(result)))

    def test_following_its_commits_deletes_and_merges(self):
        def batch(first, end, word="p"):
            return [{"u": u, "word": word} for u in range(first, end)]

        def keys(follower, count):
            return sorted(int(line.split(",")[1]) for line in follower.lines(count + 1)[1:])

        self.add(batch(0, 2, "q"))
        path = "select/u.csv"
        with following(self.index, path) as plainly, following(self.index, path, "--key=u") as keyed:
            self.assertEqual([keys(plainly, 2), keys(keyed, 2)], [[0, 1]] * 2)
            # tantivy lists larger segments first, so each of these renumbers the documents before it.
            self.add(batch(2, 5))
            self.add(batch(5, 12))
            self.assertEqual([keys(plainly, 12), keys(keyed, 12)], [list(range(12))] * 2)
            harness.oracle("delete", self.index, "word", "q")
            harness.oracle("merge", self.index)
            self.add(batch(12, 15))
            self.assertEqual((keys(keyed, 15), keyed.messages()), (list(range(15)), ""))
            self.assertEqual((plainly.failure()[0], keys(plainly, 0)), (1, list(range(12))))
