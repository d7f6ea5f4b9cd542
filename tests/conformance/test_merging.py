"""`fastfs merge` gives the segment that tantivy's merge gives, and the two can take turns on one index."""

import json
import os
import random
import unittest
import uuid

import documents
import harness
import ingesting
import segment_bytes
import test_writing
from documents import entry
from test_writing import FIRST_SEED, change_meta, contents, read_meta

SEEDS = range(FIRST_SEED, FIRST_SEED + int(os.environ.get("SEEDS", "12")))
LOTS = 7


def multiply(index, times):
    """Lists each segment so many times, under new ids."""
    segments = []
    for old in read_meta(index)["segments"] * times:
        new = uuid.uuid4()
        segments.append(old | {"segment_id": str(new)})
        for path in index.glob(old["segment_id"].replace("-", "") + ".*"):
            os.link(path, index / (new.hex + path.name[32:]))
    change_meta(index, lambda meta: meta["segments"].extend(segments))


class SameBytes(test_writing.Case):
    def segments_of(self, seed, schema, docs, start=None, quickwit=False):
        """A few segments, and for two seeds in three some deletes."""
        rng = random.Random(seed)
        docs = [doc | {"lot": rng.randrange(LOTS)} for doc in docs] + [{"lot": LOTS}]
        size = str(len(docs) // rng.randint(2, 5) + 1)
        index = self.by_tantivy(schema, docs, "--segment-docs", size, index=start, quickwit=quickwit)
        for lot in rng.sample(range(LOTS), seed % 3):
            harness.oracle("delete", index, "lot", str(lot), quickwit=quickwit)
        return index

    def compare_merges(self, ours, *options, quickwit=False):
        theirs = self.copy(ours)
        harness.run("merge", *options, ours)
        harness.oracle("merge", theirs, quickwit=quickwit)
        self.assert_same_bodies(ours, theirs, quickwit)

    def assert_same_bodies(self, ours, theirs, quickwit=False):
        files = [segment_bytes.last_segment(index) for index in (ours, theirs)]
        for bodies in files:
            bodies[".fast"] = segment_bytes.plain_columns(bodies[".fast"], ())
            bodies[".store"] = segment_bytes.plain_store(bodies[".store"])
            if quickwit:
                bodies[".term"] = segment_bytes.plain_dictionaries(bodies[".term"])
        self.assert_same(*(dict(sorted(bodies.items())) for bodies in files), "file")
        self.assertEqual(*(harness.oracle("validate", index, quickwit=quickwit) for index in (ours, theirs)))
        self.assertEqual(len(contents(ours)), 8)

    def test_random_schemas_and_documents(self):
        for seed in SEEDS:
            with self.subTest(seed):
                schema, docs = documents.random_case(seed)
                schema, quickwit = [*schema, entry("lot", "u64")], seed % 4 == 3
                self.compare_merges(self.segments_of(seed, schema, docs, quickwit=quickwit), quickwit=quickwit)

    def test_whole_store_blocks_and_arrays_in_files(self):
        schema = [entry("lot", "u64"), entry("n", "u64"), entry("body", "text"), {"name": "tie", "type": "tie_breaker"}]
        docs = [{"n": [n, 3][: n % 3], "body": f"all w{n % 997} x{n}"} for n in range(16_000)]
        for seed in (0, 1):
            self.compare_merges(self.segments_of(seed, schema, docs), "--memory", "1M")

    def test_many_small_segments_are_merged_in_groups(self):
        schema = [entry("lot", "u64"), entry("attrs", "json_object"), entry("body", "text")]
        rng = random.Random(FIRST_SEED)
        docs = [{"lot": n % 5, "attrs": documents.json_object(rng), "body": documents.text(rng)} for n in range(40)]
        ours = self.by_tantivy(schema, docs, "--segment-docs", "4")
        harness.oracle("delete", ours, "lot", "3")
        multiply(ours, 14)
        self.compare_merges(ours)

    def test_segments_without_terms_do_not_decide_the_kind_of_dictionary(self):
        schema = [entry("lot", "u64")]
        index = self.by_tantivy(schema, [{}, {}], "--segment-docs", "1", quickwit=True)
        harness.run("merge", index)
        self.by_tantivy(schema, [{"lot": 1}], index=index, quickwit=True)
        self.assertEqual(json.loads(harness.oracle("search", index, quickwit=True, input=b"lot:1"))["count"], 1)

    def test_a_rewrite_gives_what_tantivy_makes_of_the_same_documents(self):
        """From an old release's formats, with the fields in another order and every other one indexed anew."""
        for seed in SEEDS[::4]:
            with self.subTest(seed):
                schema, docs = documents.random_case(seed)
                schema = [field for field in schema if field["type"] != "tie_breaker"]
                for field in schema:
                    field["options"]["stored"] = True
                only_stored = [entry(f["name"], f["type"], indexing=None, indexed=False, fast=False) for f in schema]
                old = [pair[number % 2] for number, pair in enumerate(zip(schema, only_stored, strict=True))]
                ours, source = self.new_folder(), self.by_fastfs(old[::-1], docs, "--release", "0.24")
                harness.run("rewrite", "--release", "0.27", "--schema", self.save(schema, [])[0], source, ours)
                theirs = self.by_tantivy(schema, docs)
                harness.oracle("merge", theirs)
                self.assert_same_bodies(ours, theirs)

    def test_a_sorted_index(self):
        """Keys differ, since tantivy's order of equal ones is not defined."""
        spellings = {"i64": lambda n: n - 50, "f64": lambda n: n / 4 - 9, "text": "{:x}".format, "date": documents.date}
        for seed, (kind, spell) in enumerate(spellings.items(), 1):
            with self.subTest(kind):
                schema, docs = documents.random_case(FIRST_SEED + seed)
                exact = {"text": {"tokenizer": "raw"}, "date": {"precision": "nanoseconds"}}.get(kind, {})
                schema += [entry("lot", "u64"), entry("rank", kind, **exact)]
                ranks = random.Random(seed).sample(range(10_000), len(docs))
                docs = [doc | {"rank": spell(rank)} for doc, rank in zip(docs, ranks, strict=True)]
                start, sorting = self.by_tantivy(schema, []), {"field": "rank", "order": ("Asc", "Desc")[seed % 2]}
                change_meta(start, lambda meta, s=sorting: meta["index_settings"].update(sort_by_field=s))
                self.compare_merges(self.segments_of(seed, schema, docs, start))


class Histories(test_writing.Case):
    SCHEMA = [entry("id", "u64"), entry("lot", "u64"), entry("body", "text"), entry("attrs", "json_object")]

    def new_rows(self, rng, first):
        ids = range(first, first + rng.choice([1, 5, 140]))
        return [{"id": n, "lot": rng.randrange(LOTS), "body": f"all w{n % 3}", "attrs": {"n": n % 2}} for n in ids]

    def take_turn(self, rng, index, model, number):
        """Returns the rows that the index then has."""
        step, lot = rng.choice(["add", "add", "delete", "merge"]), rng.randrange(LOTS)
        ours = rng.random() < 0.5
        if step == "add" or not model:
            rows = self.new_rows(rng, 1000 * number)
            (self.by_fastfs if ours else self.by_tantivy)(self.SCHEMA, rows, index=index)
            return model + rows
        if step == "delete":
            harness.oracle("delete", index, "lot", str(lot))
            return [row for row in model if row["lot"] != lot]
        if ours:
            order = ingesting.documents(index)
            harness.run("merge", "--segments", str(rng.randint(1, 3)), index)
            self.assertEqual(ingesting.documents(index), order)
        else:
            harness.oracle("merge", index)
        return model

    def assert_holds(self, index, model):
        self.assertEqual(sorted(ingesting.documents(index), key=lambda row: row["id"]), model)
        counts = {
            'body:"all w1"': sum(row["id"] % 3 == 1 for row in model),
            "attrs.n:1": sum(row["id"] % 2 for row in model),
            "lot:[2 TO 4]": sum(2 <= row["lot"] <= 4 for row in model),
        }
        answers = harness.oracle("search", index, input="\n".join(counts).encode()).splitlines()
        self.assertEqual([json.loads(answer)["count"] for answer in answers], [*counts.values()])

    def test_fastfs_and_tantivy_take_turns(self):
        for seed in SEEDS[::4]:
            with self.subTest(seed):
                rng, index, model = random.Random(seed), self.new_folder(), []
                for number in range(14):
                    model = self.take_turn(rng, index, model, number)
                    self.assert_holds(index, model)
                harness.run("check", index)
                live = {segment["segment_id"].replace("-", "") for segment in read_meta(index)["segments"]}
                self.assertEqual({name.split(".")[0] for name in contents(index)}, {"", "meta", *live})


if __name__ == "__main__":
    unittest.main()
