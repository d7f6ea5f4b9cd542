"""fastfs diff against a plain model: what differs is printed, and nothing else counts."""

import collections
import json
import random
import unittest

import damage
import indexes
from harness import FIXTURES, run
from ingesting import IngestCase, field

SCHEMA = [field("id", "u64"), field("text", "text"), field("extra", "json_object")]


def diff(*args):
    done = run("diff", *args, check=False)
    return done.returncode, done.stdout.decode().splitlines()


def parsed(lines, sign):
    rows = (json.loads(line[2:]) for line in lines if line[0] == sign)
    return [{name: value for name, value in row.items() if name != "_doc"} for row in rows]


def bag(documents):
    return collections.Counter(json.dumps(document, sort_keys=True) for document in documents)


class Diff(IngestCase):
    def index(self, *batches, schema=SCHEMA):
        index = indexes.build(self.folder(), schema, batches[0])
        for batch in batches[1:]:
            indexes.append(index, batch)
        return index

    def test_seeded_pairs(self):
        for seed in range(4):
            dice = random.Random(seed)

            def document(dice=dice):
                text = dice.choice(["a", 'b"},{', "c\\", "long " * 30000])
                extra = dice.choice([{}, {"x": [1, 2]}, {"x": [2, 1]}, {"x": [[1], 2]}, {"x": {"y": None}, "z": "]"}])
                return {"id": dice.randrange(4), "text": text, "extra": extra}

            a, b = ([document() for _ in range(40)] for _ in "ab")
            status, lines = diff(self.index(a[:9], a[9:]), self.index(b))
            self.assertEqual(status, 1)
            self.assertEqual((bag(parsed(lines, "<")), bag(parsed(lines, ">"))), (bag(a) - bag(b), bag(b) - bag(a)))

    def test_order_does_not_count(self):
        a = [{"id": 1, "extra": {"p": 1, "q": {"r": 2, "s": 3}}}, {"id": 2}, {}]
        b = [{}, {"id": 2}], [{"extra": {"q": {"s": 3, "r": 2}, "p": 1}, "id": 1}]
        self.assertEqual(diff(self.index(a), self.index(*b)), (0, []))

    def test_a_key_pairs_documents(self):
        a = self.index([{"id": 1, "text": "same"}, {"id": 2, "text": "x", "extra": {"k": 1}}, {"id": 3}, {"text": "p"}])
        b = self.index([{"id": 2, "text": "x"}, {"id": 1, "text": "same"}, {"id": 4}, {"text": "q"}])
        lines = ['< {"_doc":2,"id":3}', '< {"_doc":3,"text":"p"}']
        lines += ['- {"_doc":1,"id":2,"extra":{"k":1}}', '+ {"_doc":0,"id":2}']
        lines += ['> {"_doc":2,"id":4}', '> {"_doc":3,"text":"q"}']
        self.assertEqual(diff(a, b, "--key", "id"), (1, lines))

    def test_schemas(self):
        rows = [{"id": 1, "text": "a"}]
        a = self.index(rows)
        status, lines = diff(a, self.index(rows, schema=[SCHEMA[0], field("text", "text", "raw")]))
        found = [(line[:7], json.loads(line[8:])["name"]) for line in lines]
        self.assertEqual((status, found), (1, [("< field", "text"), ("< field", "extra"), ("> field", "text")]))
        lines = ['< order ["id","text","extra"]', '> order ["extra","text","id"]']
        self.assertEqual(diff(a, self.index(rows, schema=SCHEMA[::-1])), (1, lines))

    def test_columns_count_and_what_cannot_be_compared_is_named(self):
        hidden = {"name": "hidden", "type": "u64", "options": {"indexed": True, "stored": False}}
        a, b = (self.index([{"n": n, "hidden": 1}], schema=[indexes.column("n", "u64"), hidden]) for n in (1, 2))
        self.assertEqual(diff(a, b), (1, ['< {"_doc":0,"n":1}', '> {"_doc":0,"n":2}']))
        self.assertIn(b'"hidden" is neither stored nor fast, so it was not compared', run("diff", a, a).stderr)
        self.assertEqual(diff(a, b, "--key", "hidden"), (2, []))

    def test_trouble_is_2(self):
        demo = FIXTURES / "demo/index"
        self.assertEqual(diff(demo, demo), (0, []))
        self.assertEqual(diff(demo, self.scratch / "none"), (2, []))
        with damage.copy_of("demo") as index:
            damage.largest(index, "store").unlink()
            self.assertEqual(diff(demo, index), (2, []))


if __name__ == "__main__":
    unittest.main()
