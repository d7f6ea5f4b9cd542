"""fastfs's cures and real tantivy take turns on one index, against a plain model."""

import json
import random
import unittest

import damage
import indexes
import test_cure_faults as faults
from curing import SCHEMA, CureCase
from harness import oracle, run
from ingesting import documents


def hits(index, *queries):
    answers = oracle("search", index, input="".join(f"{query}\n" for query in queries).encode())
    return [json.loads(line)["count"] for line in answers.splitlines()]


class Histories(CureCase):
    def add(self, word):
        rows = [{"id": self.next_id + n, "body": f"{word} all"} for n in range(3)]
        self.next_id += len(rows)
        text = "".join(json.dumps(row) + "\n" for row in rows)
        oracle("index", self.schema, self.file("rows.jsonl", text), self.place, "--memory", "20")
        self.model += rows

    def forget(self, word):
        self.model = [row for row in self.model if word not in row["body"].split()]

    def their_delete(self, word):
        oracle("delete", self.place, "body", word)
        self.forget(word)

    def their_merge(self, _):
        oracle("merge", self.place)

    def our_delete(self, word):
        run("delete", self.place, f"body:{word}", "--yes", *["--purge"] * self.dice.randrange(2))
        self.forget(word)

    def our_gc(self, _):
        run("gc", self.place)

    def lose_a_file(self, _):
        run("gc", self.place)
        files = damage.segment_files(self.place, self.dice.choice(["term", "idx", "pos", "fast", "fieldnorm"]))
        for file in files[:1]:
            file.unlink()
        run("repair", self.place)

    def lose_the_meta(self, _):
        run("gc", self.place)
        (self.place / "meta.json").unlink()
        run("repair", self.place, "--schema", self.schema)

    def test_seeded_turns(self):
        steps = [self.add, self.add, self.their_delete, self.their_merge]
        steps += [self.our_delete, self.our_gc, self.lose_a_file, self.lose_the_meta]
        self.schema = self.file("schema.json", json.dumps(SCHEMA))
        for seed in range(3):
            self.dice, self.place, self.model, self.next_id = random.Random(seed), self.folder(), [], 0
            self.add("keep")
            for step in self.dice.sample(steps * 2, len(steps) * 2):
                step(self.dice.choice("abc"))
                self.assertCountEqual(documents(self.place), self.model, (seed, step.__name__))
            counts = [sum(word in row["body"].split() for row in self.model) for word in ("a", "b", "all")]
            self.assertEqual(hits(self.place, "body:a", "body:b", "body:all"), counts)
            self.assert_sound(self.place)


class Rebuilt(CureCase):
    def test_tantivy_opens_and_merges_what_lost_a_file(self):
        text = indexes.words("text")
        text["options"]["stored"] = False
        schema = [text, indexes.column("n", "u64", indexed=True), indexes.words("kept")]
        for extension in ("term", "pos", "fieldnorm", "fast", "store"):
            with self.subTest(extension):
                rows = [{"text": "a b a", "n": n, "kept": f"c {n:0200}"} for n in range(200)]
                index = self.index(rows, rows[:1], schema=schema)
                file = damage.largest(index, extension)
                file.write_bytes(file.read_bytes()[: file.stat().st_size * 3 // 4])
                run("repair", index)
                self.assert_sound(index)
                left = len(documents(index))
                self.assertEqual(left < 201, extension == "store")
                oracle("merge", index)
                self.assertEqual(hits(index, "kept:c", "text:b"), [left, 1 if extension in ("term", "pos") else left])
                self.assert_sound(index)


class CollectAtEachCall(faults.Collect):
    struck = faults.CHANGING_CALLS


class DeleteAtEachCall(faults.Delete):
    struck = faults.CHANGING_CALLS


class PurgeAtEachCall(faults.Purge):
    struck = faults.CHANGING_CALLS


class RepairAtEachCall(faults.Repair):
    struck = faults.CHANGING_CALLS


if __name__ == "__main__":
    unittest.main()
