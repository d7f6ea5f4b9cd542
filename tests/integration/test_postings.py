"""The short cuts in printing terms, postings and documents, and in walking terms, give what Python does."""

import collections
import itertools
import json
import os
import random
import tempfile
import unittest
from pathlib import Path

import damage
import handmade
import harness
import indexes


def keywords(name):
    indexing = {"record": "freq", "fieldnorms": False, "tokenizer": "raw"}
    return {"name": name, "type": "text", "options": {"indexing": indexing, "stored": True, "fast": False}}


def json_line(**cells):
    return json.dumps(cells, ensure_ascii=False, separators=(",", ":")) + "\n"


def csv_cell(text):
    return '"' + text.replace('"', '""') + '"' if set(text) & set(',"\r\n') else text


def distance(a, b):
    """Swapping two neighbours is one edit."""
    rows = [list(range(len(b) + 1))]
    for i in range(1, len(a) + 1):
        row = [i]
        for j in range(1, len(b) + 1):
            swapped = i > 1 and j > 1 and a[i - 2 : i] == b[j - 1] + b[j - 2]
            steps = rows[-1][j] + 1, row[-1] + 1, rows[-1][j - 1] + (a[i - 1] != b[j - 1])
            row.append(min(*steps, rows[-2][j - 2] + 1 if swapped else i + j))
        rows.append(row)
    return rows[-1][-1]


def stored_value(rng, depth=0):
    code = rng.choice([0, 0, 1, 2, 3, 4, 5, 6, 9, 10, 11] + [12, 13] * (depth < 3))
    if code in (12, 13):
        members = [(b"\0\x81k" if code == 13 else b"") + stored_value(rng, depth + 1) for _ in range(rng.randrange(4))]
        return bytes([code]) + handmade.vints(len(members) * (code - 11)) + b"".join(members)
    if code in (0, 3, 4):
        text = b"".join(rng.choices([b"word", b'"', b"\0", "é".encode(), b"\xff"], [9, 1, 1, 2, 1], k=rng.randrange(5)))
        return bytes([code]) + handmade.vints(len(text)) + text
    return bytes([code]) + rng.randbytes({9: 1, 10: 16, 11: 0}.get(code, 8))


def stored_document(rng):
    """Its three fields come in any order. One in three is cut, extended or has a byte changed."""
    values = [handmade.u32(rng.randrange(3)) + stored_value(rng) for _ in range(rng.choice((0, 1, 2, 5, 80)))]
    sound = handmade.vints(len(values)) + b"".join(values)
    at = rng.randrange(len(sound))
    spoiled = sound[:at], sound + b"\0", sound[:at] + bytes([rng.choice((0, 1, 12, 13, 129))]) + sound[at + 1 :]
    return rng.choice([sound] * 6 + list(spoiled))


class Case(unittest.TestCase):
    def setUp(self):
        self.folder = Path(self.enterContext(tempfile.TemporaryDirectory(prefix="fastfs-")))

    def assert_prints(self, index, path, lines, options=()):
        self.assertTrue(harness.cat(index, path, options=options).decode() == "".join(lines), path)


class Postings(Case):
    def test_documents_of_eight_and_nine_digits(self):
        size, copies = 110_000, 910
        bodies = {doc: "often" for doc in range(9_930, 10_070)} | {5: "rare rare", 10_001: "often " * 12 + "rare"}
        documents = [{"body": bodies[doc]} if doc in bodies else {} for doc in range(size)]
        index = indexes.build(self.folder, [indexes.words("body")], documents)
        indexes.repeat_segments(index, copies)
        positions = [
            (term, first + doc, at)
            for term in ("often", "rare")
            for own in [[(d, at) for d in sorted(bodies) for at, word in enumerate(bodies[d].split()) if word == term]]
            for first in range(0, size * copies, size)
            for doc, at in own
        ]
        postings = [(*pair, tf) for pair, tf in collections.Counter(row[:2] for row in positions).items()]
        self.assertIn(("often", 10**8, 1), postings)
        for file, last, rows in (("postings", "tf", postings), ("positions", "position", positions)):
            path, header = f"fields/body/{file}", f"term,doc,{last}\n"
            self.assert_prints(index, f"{path}.csv", [header, *("{},{},{}\n".format(*row) for row in rows)])
            padded = [header, *("{},{:010},{}\n".format(*row) for row in rows)]
            self.assert_prints(index, f"{path}.csv", padded, ["--pad"])
            lines = (f'{{"term":"{term}","doc":{doc},"{last}":{number}}}\n' for term, doc, number in rows)
            self.assert_prints(index, f"{path}.jsonl", lines)
        blocks = harness.cat(index, "fields/body/blocks").decode().splitlines()[1:]
        listed = [int(doc) for line in blocks for doc in line.split("\t")[-2].split(",")]
        self.assertTrue(listed == [doc for _, doc, _ in postings])

    def test_a_frequency_that_wraps_to_zero_is_damage(self):
        blocks, entry = 20, 12
        index = indexes.build(self.folder, [indexes.words("body")], [{"body": "a a a a"}] * 128 * blocks)
        file = damage.largest(index, "idx")
        skips = 8 + len(handmade.vints(blocks * entry))
        widened = damage.patched(damage.body(file), skips + 5, bytes([32]))
        file.write_bytes(damage.sealed(file, damage.patched(widened, skips + blocks * entry, b"\xff" * 4 + bytes(508))))
        for path in ("idx/body/a/positions.csv", "fields/body/positions.csv", "idx/body/a/postings.csv"):
            result = harness.run("cat", index, path, check=False)
            self.assertEqual(result.returncode, 1)
            self.assertIn(b"a term has the frequency 0", result.stderr)

    def test_a_special_character_at_any_place_of_a_term(self):
        terms = sorted(
            {"a" * at + mark + "b" * (size - at) for size in range(70) for at in {0, size // 2, 15, 16, size}
             for mark in 'x,"\\\n/%é' if at <= size},
            key=str.encode,
        )  # fmt: skip
        index = indexes.build(self.folder, [keywords("k")], [{"k": term} for term in terms])
        names = [term.replace("%", "%25").replace("/", "%2F").replace("\n", "%0A") for term in terms]
        for path, header, rows in (
            ("fields/k/postings", "term,doc,tf", [(term, doc, 1) for doc, term in enumerate(terms)]),
            (
                "fields/k/terms",
                "term,doc_freq,name",
                [(term, 1, name) for term, name in zip(terms, names, strict=True)],
            ),
        ):
            lines = (",".join(csv_cell(str(cell)) for cell in row) + "\n" for row in rows)
            self.assert_prints(index, f"{path}.csv", [header + "\n", *lines])
            lines = (json_line(**dict(zip(header.split(","), row, strict=True))) for row in rows)
            self.assert_prints(index, f"{path}.jsonl", lines)

    def test_segments_that_share_terms_and_their_starts(self):
        rng = random.Random(5)
        starts = ["", "k", "eight888", "a start that is longer than any word/"]
        pool = [rng.choice(starts) + "".join(rng.choices("\0az", k=rng.randrange(1, 11))) for _ in range(9000)]
        segments = [rng.choices(pool, k=count) for count in (9000, 1, 3000, 40, 7000)]
        index = indexes.build(self.folder, [keywords("k")], [{"k": term} for term in segments[0]])
        for terms in segments[1:]:
            indexes.append(index, [{"k": term} for term in terms], "--no-merge")
        stored = map(json.loads, harness.cat(index, "store/docs.jsonl").splitlines())
        rows = sorted((document["k"], document["_doc"]) for document in stored)
        lines = ["term,doc,tf\n", *(f"{term},{doc},1\n" for term, doc in rows)]
        for options in (["--threads=1"], ["--threads=3"]):
            self.assert_prints(index, "fields/k/postings.csv", lines, options)
        wanted = "".join(json_line(term=term, doc=doc, tf=1) for term, doc in rows).encode()
        with harness.mounted(index, "direct_io") as point, open(point / "fields/k/postings.jsonl", "rb") as file:
            self.assertEqual(os.fstat(file.fileno()).st_size, len(wanted))
            for at in range(len(wanted), 0, -100_000):
                self.assertEqual(os.pread(file.fileno(), 5000, at), wanted[at : at + 5000])


class Terms(Case):
    def test_a_fuzzy_word_leaps_over_no_term_that_fits(self):
        rng = random.Random(9)
        terms = list({"".join(rng.choices("abcβγ한😀", k=rng.randrange(1, 7))) for _ in range(1500)})
        index = indexes.build(self.folder, [keywords("k")], [{"k": term} for term in terms])
        for word in rng.sample(terms, 12):
            distances = [distance(word, term) for term in terms]
            for edits in (1, 2):
                docs = (f"{doc}\n" for doc, away in enumerate(distances) if away <= edits)
                self.assert_prints(index, f"search/k:{word}~{edits}/hits.csv", ["doc\n", *docs])


class Documents(Case):
    def test_texts_of_each_length_of_length_and_many_fields(self):
        names = [f"field_{number}" + "_with_a_long_name" * (number % 3) for number in range(1030)]
        sizes = (0, 1, 127, 128, 16_383, 16_384, 300_000)
        documents = [{names[0]: letter * size, names[1]: "end"} for size in sizes for letter in "a\x01é"]
        documents += [{name: ["x", "y"] for name in names[:count:3]} for count in (0, 64, 65, 1024, 1030)]
        index = indexes.build(self.folder, [keywords(name) for name in names], documents)
        lines = (json_line(_doc=doc, **document) for doc, document in enumerate(documents))
        self.assert_prints(index, "store/docs.jsonl", lines)

    def test_fields_without_a_schema_are_met_in_any_order(self):
        numbers = [(2,), (0, 1), (63, 64), (1, 1100), (), (1099,), (0, 128, 1199)]
        documents = [{f"field{number}": f"text {number}" for number in row} for row in numbers]
        schema = [{"name": f"field{number}", "type": "text", "options": {"stored": True}} for number in range(1200)]
        index = indexes.build(self.folder, schema, documents)
        (index / "meta.json").unlink()
        lines = (json_line(_doc=doc, **document) for doc, document in enumerate(documents))
        self.assert_prints(index, "store/docs.jsonl", lines)

    def test_any_stored_bytes_give_the_line_of_the_document_alone(self):
        rng = random.Random(11)
        documents = [stored_document(rng) for _ in range(600)]
        starts = [0, *itertools.accumulate(map(len, documents[:-1])), len(documents)]
        store = handmade.store(b"".join(documents) + b"".join(map(handmade.u32, starts)), len(documents))
        with handmade.index_of(len(documents), stored=store) as index:
            damage.edit_meta(index, lambda meta: meta["schema"].extend([keywords("y"), keywords("z")]))
            alone = harness.run("cat", index, *(f"doc/{doc}/stored.json" for doc in range(600)), check=False)
            together = harness.run("cat", "--keep-going", index, "store/docs.jsonl", check=False)
        self.assertTrue(400 < alone.stdout.count(b"\n") < 550)
        self.assertEqual(together.stdout.splitlines(), alone.stdout.splitlines())


if __name__ == "__main__":
    unittest.main()
