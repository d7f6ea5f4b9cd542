"""What fastfs writes is what tantivy writes, and tantivy and its older releases take it as their own.

WHEELS names a folder that keeps the releases of the Python package, which pip installs.
"""

import json
import os
import random
import shutil
import subprocess
import sys
import tempfile
import unittest
from pathlib import Path

import documents
import harness
import queries
import segment_bytes
from documents import entry

sys.path.append(str(harness.FIXTURES))
import regenerate  # noqa: E402

FIRST_SEED = int(os.environ.get("SEED", "0"))
SEEDS = range(FIRST_SEED, FIRST_SEED + int(os.environ.get("SEEDS", "40")))
SIZE_TOLERANCE = 0.05
# A few bytes of a compressor's choices are no share of anything.
SIZE_SLACK = 32
OLD_ROW = {"id": 1000, "several": [-1, 1], "when": "2026-01-01T00:00:00Z", "body": "all rare", "kind": "/top/new"}
OLD_ROWS = [OLD_ROW | {"attrs": {"n": 1, "whole": 3.0, "at": "2020-01-02T03:04:05Z"}, "key": "new"}] * 130


def read_meta(index):
    return json.loads((index / "meta.json").read_text())


def change_meta(index, change):
    meta = read_meta(index)
    change(meta)
    (index / "meta.json").write_text(json.dumps(meta))


def contents(index):
    return {path.name: path.read_bytes() for path in index.iterdir() if path.is_file() and path.suffix != ".lock"}


class Case(unittest.TestCase):
    def setUp(self):
        self.folder = Path(self.enterContext(tempfile.TemporaryDirectory()))

    def new_folder(self):
        return Path(tempfile.mkdtemp(dir=self.folder))

    def copy(self, index):
        return shutil.copytree(index, self.new_folder(), dirs_exist_ok=True)

    def save(self, schema, docs):
        """tantivy's parser sorts the keys, and their order decides stored bytes and positions."""
        folder = self.new_folder()
        (folder / "schema.json").write_text(json.dumps(schema))
        (folder / "docs.jsonl").write_text("".join(json.dumps(doc, sort_keys=True) + "\n" for doc in docs))
        return folder / "schema.json", folder / "docs.jsonl"

    def by_tantivy(self, schema, docs, *options, index=None, quickwit=False):
        index = index or self.new_folder()
        harness.oracle("index", *self.save(schema, docs), index, *options, quickwit=quickwit)
        return index

    def by_fastfs(self, schema, docs, *options, index=None):
        index, (schema_file, docs_file) = index or self.new_folder(), self.save(schema, docs)
        harness.run("ingest", *options, *(["--schema", schema_file] if schema else []), index, docs_file)
        return index

    def assert_same(self, ours, theirs, what):
        if ours == theirs:
            return
        if isinstance(ours, dict):
            self.assertEqual(list(ours), list(theirs), what)
            for key in ours:
                self.assert_same(ours[key], theirs[key], f"{what} {key!r}")
        at = len(os.path.commonprefix([ours, theirs])) if isinstance(ours, bytes) else None
        if at is None and isinstance(ours, list):
            for number, (one, other) in enumerate(zip(ours, theirs, strict=True)):
                self.assert_same(one, other, f"{what} part {number}")
        self.fail(f"{what} differs at {at}: {ours[at:][:24]!r}, not {theirs[at:][:24]!r}" if at is not None else what)

    def assert_same_segment(self, our_index, their_index, quickwit=False):
        """Compares the last segments."""
        ours, theirs = map(segment_bytes.last_segment, (our_index, their_index))
        meta = read_meta(their_index)
        ties = {field["name"] for field in meta["schema"] if field["type"] == "tie_breaker"}
        for suffix in (".term", ".store"):
            allowed = SIZE_TOLERANCE * len(theirs[suffix]) + SIZE_SLACK
            self.assertLessEqual(len(ours[suffix]) - len(theirs[suffix]), allowed, f"{suffix} is too large")
        for files in (ours, theirs):
            files[".fast"] = segment_bytes.plain_columns(files[".fast"], ties)
            files[".store"] = segment_bytes.plain_store(files[".store"])
            if quickwit:
                files[".term"] = segment_bytes.plain_dictionaries(files[".term"])
        self.assert_same(dict(sorted(ours.items())), dict(sorted(theirs.items())), "file")

    def compare(self, schema, docs, start=None, quickwit=False, options=()):
        """Both write the documents into a new index, or add them to a copy of `start`."""
        ours = self.by_fastfs(schema, docs, *options, index=start and self.copy(start))
        theirs = self.by_tantivy(schema, docs, index=start and self.copy(start), quickwit=quickwit)
        if start:
            old = read_meta(start)["segments"]
            change_meta(theirs, lambda meta: meta["segments"].sort(key=lambda segment: segment not in old))
        self.assert_same_segment(ours, theirs, quickwit)
        self.assertEqual(*(harness.oracle("validate", index, quickwit=quickwit) for index in (ours, theirs)))
        return ours


class SameBytes(Case):
    def test_random_schemas_and_documents(self):
        for seed in SEEDS:
            with self.subTest(seed):
                self.compare(*documents.random_case(seed))

    def test_store_settings_are_followed(self):
        for seed, compressor in enumerate(("none", "lz4", "zstd", "zstd(compression_level=8)") * 2, FIRST_SEED + 1000):
            with self.subTest(seed):
                schema, docs = documents.random_case(seed)
                start = self.by_tantivy(schema, [], "--store", compressor)
                size = random.Random(seed).choice([64, 2000, 100_000])
                change_meta(start, lambda meta, size=size: meta["index_settings"].update(docstore_blocksize=size))
                self.compare(schema, docs, start, options=("--release", "0.27"))

    def test_quickwit_layout_gets_sstable_dictionaries(self):
        """The longer tokens of `default` and `raw` are refused there."""
        for seed in SEEDS[::4]:
            with self.subTest(seed):
                schema, docs = documents.random_case(seed)
                for name in ("default", "raw"):
                    schema = json.loads(json.dumps(schema).replace(f'"{name}"', '"whitespace"'))
                schema.append(entry("first", "u64"))
                self.compare(schema, docs, self.by_tantivy(schema, [{"first": 1}], quickwit=True), quickwit=True)

    def test_sstables_of_over_128_blocks(self):
        rng, schema = random.Random(1), [entry("key", "text", tokenizer="raw")]
        docs = [{"key": rng.randbytes(60).hex()} for _ in range(6000)]
        index = self.compare(schema, docs, self.by_tantivy(schema, docs[:1], quickwit=True), quickwit=True)
        rows = range(1, len(docs), 97)
        asked = "".join(f"key:{key} AND key:[{key} TO {key}]\n" for key in (docs[row]["key"] for row in rows))
        answers = harness.oracle("search", index, quickwit=True, input=asked.encode()).splitlines()
        self.assertEqual([json.loads(answer)["hits"] for answer in answers], [[row + 1] for row in rows])

    def test_every_character_of_the_common_scripts(self):
        """Later additions to Unicode are known to tantivy's compiler and libunistring at different times."""
        spans = ((0, 0x363), (0x370, 0x870), (0x900, 0xC00), (0x1E00, 0x2C00), (0x3000, 0x3400))
        docs = [{"body": f"a{chr(code)}b"} for span in spans for code in range(*span)]
        self.compare([entry("body", "text")], docs)

    def test_longest_tokens_and_keys(self):
        schema = [entry(kind, kind, tokenizer="raw") for kind in ("text", "json_object")] + [entry("bytes", "bytes")]
        docs = [{"text": "é" * 3 + "x" * size, "json_object": {"k": "y" * size}} for size in range(65520, 65540)]
        self.compare(schema, docs + [{"bytes": "AAAB" * size} for size in (21843, 21844, 21845, 21846)])

    def test_long_documents_and_wide_gaps(self):
        docs = [{"body": "rare " + "a b " * 5000 + "rare"}, *[{}] * 70_000, {"body": ["rare", "", "a " * 300]}]
        self.compare([entry("body", "text", fast=False)], docs)

    def test_en_stem_has_the_stems_of_0_27(self):
        docs = [{"body": "University international added geologist's generously SKIES dying"}]
        self.compare([entry("body", "text", tokenizer="en_stem")], docs)

    def test_deep_json(self):
        docs, nested = [], 1
        for depth in range(24):
            nested = {"k": nested, "leaf": depth} if depth % 3 else [nested, "x"]
            docs.append({"attrs": {"top": nested}})
        self.compare([entry("attrs", "json_object")], docs)


class ReferenceFigures(Case):
    """tests/integration/test_fixtures.py holds these fixtures to tantivy's published figures."""

    def assert_as_fixture(self, name, docs, skipped=()):
        fixture = harness.FIXTURES / name / "index"
        ours, theirs = map(segment_bytes.last_segment, (self.by_fastfs(read_meta(fixture), docs), fixture))
        for files in (ours, theirs):
            del files[".store"]
            files[".fast"] = segment_bytes.plain_columns(files[".fast"], {"tie"})
            for key in skipped:
                files[".fast"][key] = len(files[".fast"][key][0])
        self.assert_same(dict(sorted(ours.items())), dict(sorted(theirs.items())), "file")

    def test_columns(self):
        rng = random.Random(1)
        docs = [
            {"seq": i, "rand1k": rng.randrange(1000), "opt": [i][: i % 10 == 0], "multi": [10 * i, 10 * i + 1][: i % 3]}
            for i in range(100_000)
        ]
        self.assert_as_fixture("reference-columns", docs, skipped=[b"rand1k\0\1"])

    def test_too_short_for_a_line(self):
        self.assert_as_fixture("reference-511", [{"value": i} for i in range(511)])

    def test_too_steep_for_a_line(self):
        self.assert_as_fixture("reference-slope", [{"value": i} for i in (*range(2**32 - 257, 2**32 - 1), *range(256))])

    def test_postings(self):
        self.assert_as_fixture("reference-postings", [{"body": "all" if i % 2 else "all even"} for i in range(1000)])


class AsItsOwn(Case):
    def rows(self, seed, count):
        return [json.loads(line) for line in queries.documents(seed, count, 1).splitlines()]

    def assert_same_answers(self, ours, theirs):
        rng = random.Random(FIRST_SEED)
        asked = "".join(f"{queries.query(rng)}\n" for _ in range(200)).encode()
        answers = [harness.oracle("search", index, input=asked).splitlines() for index in (ours, theirs)]
        self.assertGreater(sum(json.loads(answer).get("count", 0) > 0 for answer in answers[1]), 40)
        self.assert_same(*answers, "the answers")

    def test_tantivy_searches_appends_deletes_merges_and_collects(self):
        first, second, third = self.rows(1, 900), self.rows(2, 500), self.rows(3, 200)
        ours, theirs = self.by_fastfs(queries.SCHEMA, first), self.by_tantivy(queries.SCHEMA, first)
        self.assert_same_answers(ours, theirs)
        for index, add in ((ours, self.by_fastfs), (theirs, self.by_tantivy)):
            self.by_tantivy(queries.SCHEMA, second, index=index)
            harness.oracle("delete", index, "lot", "3")
            add(queries.SCHEMA, third, index=index)
            harness.oracle("delete", index, "lot", "4")
        self.assert_same_answers(ours, theirs)
        harness.oracle("merge", ours)
        alive = sum(doc["lot"] not in (3, 4) for doc in first + second) + sum(doc["lot"] != 4 for doc in third)
        self.assertEqual(harness.oracle("validate", ours), b"docs=%d\ndeleted=0\nsegments=1\n" % alive)
        (segment,) = read_meta(ours)["segments"]
        left = {name.split(".")[0] for name in contents(ours)}
        self.assertEqual(left, {"", "meta", segment["segment_id"].replace("-", "")})

    def test_segments_cut_by_memory_are_those_of_the_same_rows(self):
        docs = self.rows(4, 1500)
        ours = self.by_fastfs(queries.SCHEMA, docs, "--memory", "2M")
        sizes = [segment["max_doc"] for segment in read_meta(ours)["segments"]]
        self.assertGreater(len(sizes), 1)
        self.assertEqual(harness.oracle("validate", ours), b"docs=1500\ndeleted=0\nsegments=%d\n" % len(sizes))
        self.assert_same_segment(ours, self.by_tantivy(queries.SCHEMA, docs[-sizes[-1] :]))

    def test_the_rest_of_meta_json_is_kept(self):
        schema = [entry("id", "u64")]
        index = self.by_tantivy(schema, [{"id": 1}, {"id": 2}])
        harness.oracle("delete", index, "id", "1")
        change_meta(index, lambda meta: meta.update(payload='a "note" / é', opstamp=2**63 + 5))
        before, after = read_meta(index), read_meta(self.by_fastfs(None, [{"id": 3}], index=index))
        self.assertGreater(after["opstamp"], before["opstamp"])
        self.assertEqual(after | {"segments": after["segments"][:-1], "opstamp": before["opstamp"]}, before)

    def test_an_inferred_schema(self):
        docs = [{"n": -1, "at": "2024-01-31T12:00:00.5Z", "ip": "10.0.0.1", "say": "Hi there", "in": {"a": [1.5]}}]
        ours = self.by_fastfs(None, docs)
        self.assert_same_segment(ours, self.by_tantivy(read_meta(ours), docs))


class Releases(Case):
    @classmethod
    def setUpClass(cls):
        cls.wheels = Path(os.environ.get("WHEELS") or cls.enterClassContext(tempfile.TemporaryDirectory()))

    def wheel(self, release, *args):
        return regenerate.run_wheel(self.wheels, release, *args)

    def fixture(self, release):
        return self.copy(harness.FIXTURES / f"release-{release}" / "index")

    def assert_takes_our_rows(self, release, start):
        ours, theirs = self.by_fastfs(None, OLD_ROWS, index=self.copy(start)), self.copy(start)
        self.wheel(release, "add", theirs, self.save(None, OLD_ROWS)[1])
        old = read_meta(start)["segments"]
        change_meta(theirs, lambda meta: meta["segments"].sort(key=lambda segment: segment not in old))
        self.assert_same_segment(ours, theirs)
        self.assertEqual(self.wheel(release, "read", ours).count(b'"id": 1000'), len(OLD_ROWS))
        self.wheel(release, "append", ours, "20")
        harness.oracle("validate", ours)

    def test_releases_from_0_24_take_an_append(self):
        for release in ("0.24", "0.25", "0.26"):
            with self.subTest(release):
                self.assert_takes_our_rows(release, self.fixture(release))

    def test_the_python_package_opens_a_new_index(self):
        index = self.by_fastfs(read_meta(self.fixture("0.26")), OLD_ROWS)
        for release in ("0.24", "0.26", "0.27"):
            with self.subTest(release):
                self.assertEqual(self.wheel(release, "read", index).count(b'"id": 1000'), len(OLD_ROWS))

    def test_en_stem_has_the_stems_of_0_26(self):
        start = self.fixture("0.26")
        change_meta(start, lambda meta: meta["schema"][5]["options"]["indexing"].update(tokenizer="en_stem"))
        rows = [{"body": "University international added geologist's generously SKIES dying naïvely running"}]
        ours, theirs = self.by_fastfs(None, rows, index=self.copy(start)), self.copy(start)
        self.wheel("0.26", "add", theirs, self.save(None, rows)[1])
        change_meta(theirs, lambda meta: meta["segments"].sort(key=lambda segment: -segment["max_doc"]))
        self.assert_same_segment(ours, theirs)
        self.assertIn(b"univers", harness.cat(ours, "fields/body/terms.csv"))


class Refusals(Case):
    SCHEMA = [entry("id", "u64"), entry("body", "text")]

    def assert_refused(self, index, reason, doc=None):
        before = contents(index)
        done = harness.run("ingest", index, self.save(None, [doc or {"id": 2}])[1], check=False)
        self.assertRegex(done.stderr.decode(), reason)
        self.assertEqual((done.returncode, contents(index)), (1, before))

    def changed(self, change):
        index = self.by_tantivy(self.SCHEMA, [{"id": 1}])
        change_meta(index, change)
        return index

    def with_tokenizer(self, name):
        return self.changed(lambda meta: meta["schema"][1]["options"]["indexing"].update(tokenizer=name))

    def test_sorted_index(self):
        sorting = {"field": "id", "order": "Asc"}
        self.assert_refused(self.changed(lambda meta: meta["index_settings"].update(sort_by_field=sorting)), "sorted")

    def test_plugins(self):
        custom = {"name": "vector", "type": "custom", "options": {"type_name": "hnsw"}}
        self.assert_refused(self.changed(lambda meta: meta["schema"].append(custom)), '"vector".* plugin field')
        self.assert_refused(self.changed(lambda meta: meta.update(persisted_custom_extensions=["vec"])), "plugin.*vec")

    def test_unknown_tokenizer(self):
        self.assert_refused(self.with_tokenizer("ngram3"), '"body".* tokenizer "ngram3"')
        index = self.changed(lambda meta: meta["schema"][1]["options"].update(fast={"with_tokenizer": "lower"}))
        self.assert_refused(index, '"body".* tokenizer "lower"')

    def test_a_token_that_only_quickwit_keeps(self):
        index = self.by_tantivy(self.SCHEMA, [{"id": 1}], quickwit=True)
        self.assert_refused(index, "line 1: .*Quickwit and tantivy disagree.* 40 bytes", {"body": "x" * 40})

    def test_held_lock(self):
        index = self.by_tantivy(self.SCHEMA, [{"id": 1}])
        command = ["timeout", str(harness.TIMEOUT), os.environ["ORACLE"], "hold-lock", index]
        with subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE) as writer:
            self.assertEqual(writer.stdout.readline(), b"locked\n")
            self.assert_refused(index, r"another writer .* \.tantivy-writer\.lock")
        self.assertIn(b"docs=2", harness.oracle("validate", self.by_fastfs(None, [{"id": 2}], index=index)))


if __name__ == "__main__":
    unittest.main()
