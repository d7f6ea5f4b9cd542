"""Each fast path of the printers gives what Python spells, by command and at any offset of a mount."""

import base64
import collections
import ipaddress
import json
import os
import random
import tempfile
import unittest
from decimal import Decimal
from pathlib import Path

import harness
import indexes

ROWS = 40_000


def float_text(number):
    text = repr(number).replace("e-0", "e-").replace("e+", "e")
    return f"{Decimal(text):f}" if 1e-5 <= abs(number) < 1e-4 else text


def make_columns():
    """Each column's type, and the values of each document."""
    rng = random.Random(7)
    start = 1_770_000_000 * 10**9
    makers = {
        "seq": ("u64", lambda i: [i]),
        "few": ("i64", lambda i: [rng.randrange(-120, 120)]),
        "wide": ("u64", lambda i: [rng.getrandbits(rng.randrange(1, 65))]),
        "signed": ("i64", lambda i: [rng.getrandbits(rng.randrange(1, 63)) * rng.choice((1, -1))]),
        "flag": ("bool", lambda i: [rng.random() < 0.5]),
        "price": ("f64", lambda i: [rng.randrange(10 ** rng.randrange(1, 13)) / 100]),
        "reading": ("f64", lambda i: [rng.randrange(-(10**6), 10**6) / 10**5]),
        "places": (
            "f64",
            lambda i: [rng.randrange(-(10**8), 10**8) // (1 if i < 9000 else 999) / 10 ** (7 + i // 20000 * 3)],
        ),
        "mostly_short": ("f64", lambda i: [rng.random() if i % 700 == 0 else i / 4]),
        "seconds": ("date", lambda i: [start + i * 7 * 10**9]),
        "instants": ("date", lambda i: [(i - ROWS // 2) * 10**9 + rng.choice((0, 10**6, 10**3, 1)) * (i % 999)]),
        "host": ("text", lambda i: ["h" * (i % 30 + 1)]),
        "long": ("text", lambda i: ["x" * (i % 300 + 1)] if i % 3 else []),
        "sparse": ("u64", lambda i: [i] if rng.random() < 0.01 else []),
        "gappy": ("u64", lambda i: [i] if rng.random() < 0.3 else []),
        "multi": ("u64", lambda i: [10 * i + k for k in range(i % 3)]),
    }
    return {name: (kind, [make(i) for i in range(ROWS)]) for name, (kind, make) in makers.items()}


def cell(kind, value):
    spell = {"date": indexes.date_text, "f64": float_text, "bool": json.dumps}.get(kind, str)
    return spell(value)


def table(header, rows, extension, pad=False):
    """Cells need no quoting. The one named doc is the document; one that is a tuple is a string in JSON."""
    if extension == "jsonl":
        template = "{{" + ",".join(f'"{name}":{{}}' for name in header) + "}}\n"
        lines = (template.format(*(f'"{c[0]}"' if isinstance(c, tuple) else c for c in row)) for row in rows)
        return "".join(lines).encode()
    separator = "," if extension == "csv" else "\t"
    template = separator.join("{:010}" if pad and name == "doc" else "{}" for name in header) + "\n"
    lines = (template.format(*(c[0] if isinstance(c, tuple) else c for c in row)) for row in rows)
    return (separator.join(header) + "\n" + "".join(lines)).encode()


def body(doc):
    rare = ["every97th"] * (doc % 97 == 0) + ["a_term_of_more_than_sixteen_bytes"] * (doc % 5 == 0)
    return ["all"] * (doc % 12 + 1) + rare + [f"id{doc:05}"] * (doc % 10 == 0)


class Printing(unittest.TestCase):
    @classmethod
    def setUpClass(cls):
        folder = Path(cls.enterClassContext(tempfile.TemporaryDirectory(prefix="fastfs-")))
        columns = make_columns()
        schema = [indexes.column(name, kind, precision="nanoseconds") for name, (kind, _) in columns.items()]
        documents = [{"body": " ".join(body(doc))} for doc in range(ROWS)]
        cls.tables = {}
        for name, (kind, values) in columns.items():
            for document, own in zip(documents, values, strict=True):
                document[name] = [indexes.date_text(value) for value in own] if kind == "date" else own
            cells = ((doc, cell(kind, value)) for doc, own in enumerate(values) for value in own)
            rows = [(doc, (text,) if kind in ("date", "text") else text) for doc, text in cells]
            cls.tables[f"fast/{name}/values"] = ("doc", "value"), rows
        postings = sorted(((word,), doc, body(doc).count(word)) for doc in range(ROWS) for word in set(body(doc)))
        cls.tables["fields/body/postings"] = ("term", "doc", "tf"), postings
        for term in ("all", "every97th"):
            cls.tables[f"idx/body/{term}/postings"] = ("doc", "tf"), [row[1:] for row in postings if row[0] == (term,)]
        cls.index = indexes.build(folder, [*schema, indexes.words("body")], documents[:25_123])
        indexes.append(cls.index, documents[25_123:])

    def expected(self, extension, pad=False):
        return {f"{stem}.{extension}": table(*content, extension, pad) for stem, content in self.tables.items()}

    def test_commands(self):
        for extension, options in (("csv", ()), ("tsv", ("--pad", "--threads=5")), ("jsonl", ("--pad",))):
            for path, text in self.expected(extension, bool(options)).items():
                with self.subTest(path):
                    self.assertTrue(harness.cat(self.index, path, options=options) == text)

    def test_scalar_kernels(self):
        texts = self.expected("csv")
        done = harness.run("cat", self.index, *texts, env={"FASTFS_KERNELS": "scalar"})
        self.assertTrue(done.stdout == b"".join(texts.values()))

    def test_any_offset(self):
        rng = random.Random(1)
        for extension, options in (("csv", ()), ("jsonl", ("direct_io",)), ("tsv", ("pad", "cache=1M"))):
            with harness.mounted(self.index, *options) as point:
                for path, text in self.expected(extension, "pad" in options).items():
                    with self.subTest(path), open(point / path, "rb") as file:
                        self.assertEqual(os.fstat(file.fileno()).st_size, len(text))
                        for _ in range(8):
                            at, size = rng.randrange(len(text)), rng.choice((1, 5000, 700_000))
                            self.assertTrue(os.pread(file.fileno(), size, at) == text[at : at + size])
                        self.assertTrue(file.read() == text)


def random_address(rng):
    if rng.random() < 0.6:
        return ipaddress.IPv6Address(0xFFFF << 32 | rng.getrandbits(rng.choice((4, 12, 32))))
    groups = [rng.getrandbits(rng.choice((0, 0, 4, 16))) for _ in range(7)]
    return ipaddress.IPv6Address(":".join(f"{group:x}" for group in (0x2001, *groups)))


def random_text(rng):
    letters = rng.choice(("abc", "abc ,", 'ab"', "ab\\\t\n\r", "aβ한"))
    return rng.choice(("", "https://example.org/a/long/prefix/")) + "".join(
        rng.choices(letters, k=rng.randrange(1, 90))
    )


# Each kind's type, how to draw a value, and its text. JSON quotes all but the first three.
KINDS = {
    "signed": ("i64", lambda rng: rng.randrange(-(10**9), 10**9) >> rng.randrange(30), str),
    "measured": ("f64", lambda rng: rng.gauss(0, 1) * 10.0 ** rng.randrange(-8, 19), float_text),
    "flag": ("bool", lambda rng: rng.random() < 0.5, json.dumps),
    "instant": ("date", lambda rng: rng.randrange(-(2**52), 2**52) * 1000, indexes.date_text),
    "address": ("ip_addr", random_address, lambda address: str(address.ipv4_mapped or address)),
    "id": ("text", lambda rng: f"order-{rng.randrange(10**5):05}", str),
    "remark": ("text", random_text, str),
    "blob": ("bytes", lambda rng: rng.randbytes(rng.randrange(1, 9)), lambda value: base64.b64encode(value).decode()),
}
BARE = ("i64", "f64", "bool")
PRESENCES = {"": (1,), "_some": (0, 1, 1), "_many": (0, 1, 2, 5)}


def delimited(text, extension):
    if extension == "tsv":
        return text.translate({9: "\\t", 10: "\\n", 13: "\\r", 92: "\\\\"})
    return '"' + text.replace('"', '""') + '"' if set(text) & set(',"\r\n') else text


class Neighbours(unittest.TestCase):
    """Every type with every cardinality, in two segments with deletes, and enough rows for the fast paths."""

    @classmethod
    def setUpClass(cls):
        folder = Path(cls.enterClassContext(tempfile.TemporaryDirectory(prefix="fastfs-")))
        rng = random.Random(11)
        documents = [{"body": rng.choice(("keep",) * 9 + ("drop",))} for _ in range(2400)]
        alive = [doc for doc, document in enumerate(documents) if document["body"] == "keep"]
        schema, cls.columns = [indexes.words("body")], {}
        for stem, (kind, draw, spell) in KINDS.items():
            for suffix, sizes in PRESENCES.items():
                values = [[draw(rng) for _ in range(rng.choice(sizes))] for _ in documents]
                for document, own in zip(documents, values, strict=True):
                    document[stem + suffix] = own if kind in BARE else [*map(spell, own)]
                schema.append(indexes.column(stem + suffix, kind, precision="nanoseconds"))
                cls.columns[stem + suffix] = kind, spell, {doc: values[doc] for doc in alive}
        cls.index = indexes.build(folder, schema, documents[:1700])
        indexes.append(cls.index, documents[1700:])
        harness.run("delete", "--yes", cls.index, "body:drop")

    def cell(self, name, value, extension):
        kind, spell, _ = self.columns[name]
        if extension != "jsonl":
            return delimited(spell(value), extension)
        return spell(value) if kind in BARE else json.dumps(spell(value), ensure_ascii=False)

    def selected(self, name, doc, extension):
        values = self.columns[name][2][doc]
        if not values:
            return "null" if extension == "jsonl" else ""
        if not name.endswith("_many"):
            return self.cell(name, values[0], extension)
        array = "[" + ",".join(self.cell(name, value, "jsonl") for value in values) + "]"
        return array if extension == "jsonl" else delimited(array, extension)

    def compare(self, texts):
        for kernels in ("", "scalar"):
            done = harness.run("cat", self.index, *texts, env={"FASTFS_KERNELS": kernels})
            lines = zip(done.stdout.split(b"\n"), b"".join(texts.values()).split(b"\n"), strict=True)
            self.assertIsNone(next((pair for pair in lines if pair[0] != pair[1]), None))
        with harness.mounted(self.index) as point:
            self.assertEqual([(point / path).stat().st_size for path in texts], [*map(len, texts.values())])

    def test_values(self):
        texts = {}
        for extension in ("csv", "tsv", "jsonl"):
            for name, (_, _, values) in self.columns.items():
                rows = [(doc, self.cell(name, value, extension)) for doc, own in values.items() for value in own]
                texts[f"fast/{name}/values.{extension}"] = table(("doc", "value"), rows, extension)
        self.compare(texts)

    def test_select(self):
        texts = {}
        for extension in ("csv", "tsv", "jsonl"):
            for suffix in PRESENCES:
                names = [stem + suffix for stem in KINDS]
                docs = self.columns[names[0]][2]
                rows = [(doc, *(self.selected(name, doc, extension) for name in names)) for doc in docs]
                texts[f"select/{','.join(names)}.{extension}"] = table(("_doc", *names), rows, extension)
        self.compare(texts)

    def test_counts(self):
        texts = {}
        for name, (_, _, values) in self.columns.items():
            counts = collections.Counter(value for own in values.values() for value in set(own))
            rows = [(self.cell(name, value, "csv"), count) for value, count in sorted(counts.items())]
            texts[f"counts/{name}.csv"] = table((name, "count"), rows, "csv")
        self.compare(texts)


class MixedTypes(unittest.TestCase):
    def test_a_path_whose_type_changes_from_row_to_row(self):
        rng = random.Random(5)
        values = [rng.choice(([], [doc + 0.5], [f"s{doc % 7}"], [True])) for doc in range(3000)]
        values[2000] = [1.5, "both"]
        with tempfile.TemporaryDirectory(prefix="fastfs-") as folder:
            documents = [{"j": {"v": own}} for own in values]
            index = indexes.build(Path(folder), [indexes.column("j", "json_object")], documents)
            rows = [(doc, json.dumps(value)) for doc, own in enumerate(values) for value in own]
            self.assertTrue(harness.cat(index, "fast/j.v/values.jsonl") == table(("doc", "value"), rows, "jsonl"))
            selected = [json.loads(line)["j.v"] for line in harness.cat(index, "select/j.v.jsonl").splitlines()]
            self.assertEqual(selected, [own if len(own) > 1 else next(iter(own), None) for own in values])
            counted = [json.loads(line) for line in harness.cat(index, "counts/j.v.jsonl").splitlines()]
            wanted = collections.Counter(value for own in values for value in own)
            self.assertEqual({row["j.v"]: row["count"] for row in counted}, wanted)


class Large(unittest.TestCase):
    def setUp(self):
        self.folder = Path(self.enterContext(tempfile.TemporaryDirectory(prefix="fastfs-")))

    def test_a_dictionary_that_is_larger_than_the_cache(self):
        rng = random.Random(3)
        values = [rng.randbytes(rng.randrange(100, 300)).hex() for _ in range(4000)]
        index = indexes.build(self.folder, [indexes.column("v", "text")], [{"v": value} for value in values])
        for scratch in (self.folder, self.folder / "missing"):
            done = harness.run("cat", "--cache=1M", index, "fast/v/values.csv", env={"TMPDIR": str(scratch)})
            self.assertTrue(done.stdout == table(("doc", "value"), enumerate(values), "csv"))
        self.assertEqual(sorted(os.listdir(self.folder)), ["index", "schema.json"])

    def test_many_positions_in_one_block(self):
        index = indexes.build(self.folder, [indexes.words("body")], [{"body": "a " * 30_000}] * 5)
        wanted = table(("doc", "position"), ((doc, at) for doc in range(5) for at in range(30_000)), "csv")
        self.assertTrue(harness.cat(index, "idx/body/a/positions.csv") == wanted)
        of_field = b"term," + wanted.replace(b"\n", b"\na,")[:-2]
        with harness.mounted(index) as point:
            self.assertTrue((point / "fields/body/positions.csv").read_bytes() == of_field)
            self.assertTrue((point / "idx/body/a/positions.csv").read_bytes() == wanted)


class PastFourGibibytes(unittest.TestCase):
    def test_any_offset(self):
        values = [letter * 50_000 for letter in "abc"]
        with tempfile.TemporaryDirectory(prefix="fastfs-") as folder:
            index = indexes.build(Path(folder), [indexes.column("v", "text")], [{"v": v} for v in values * 40])
            indexes.repeat_segments(index, 800)
            header, row_size = len("doc,value\n"), 10 + 1 + 50_000 + 1
            with harness.mounted(index, "pad") as point, open(point / "fast/v/values.csv", "rb") as file:
                self.assertEqual(os.fstat(file.fileno()).st_size, header + 96_000 * row_size)
                for doc in (95_999, 0, 2**32 // row_size, 2**31 // row_size, 90_001):
                    row = os.pread(file.fileno(), row_size, header + doc * row_size)
                    self.assertTrue(row == f"{doc:010},{values[doc % 3]}\n".encode())


if __name__ == "__main__":
    unittest.main()
