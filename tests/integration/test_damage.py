"""Damaged and hostile files give text or an error that names the place, in little time and memory."""

import itertools
import json
import os
import random
import re
import struct
import unittest

import damage
import expected
import handmade as made
import harness
from damage import copy_of, flipped, largest

MIB = 1 << 20
ROUNDS = 2 if harness.is_instrumented() else 8
LARGE_TEXT = 4 * MIB
SUMMARIES = ("info", "segments.csv", "files.csv", "space.csv")
# Damage that still decodes can also rename things, or hide the type of a field.
ACCEPTED = re.compile(r": offset \d+: |meta\.json: |no such (file|column)|: position \d+: |is deleted|not a tantivy")


def read(source, paths, *options):
    return harness.run_capped("cat", "--threads", "2", *options, "--", source, *paths)


def failures(done):
    return [line for line in done.stderr.decode().splitlines() if ": warning: " not in line]


def files_in(source, folder):
    names = os.fsdecode(harness.run("ls", "-F", "--", source, folder).stdout).split("\n")[:-1]
    return [name for name in names if not name.endswith("/")]


def sample_paths(source, choose):
    """A file of every kind, and some folders."""
    files = [*SUMMARIES, "search/*/hits.csv"]
    files += [f"store/{name}" for name in files_in(source, "store")]
    folders = ["fast", "idx"]
    for segment in harness.ls(source, "segments")[:1]:
        doc = harness.cat(source, "search/*/hits.csv").split()[-1].decode()
        files += [f"segments/{segment}/deleted.csv"] + [f"doc/{doc}/{name}" for name in files_in(source, f"doc/{doc}")]
    for column in some(harness.ls(source, "fast"), choose):
        files += [f"fast/{column}/{name}" for name in files_in(source, f"fast/{column}")]
        files += [f"select/{column}.jsonl"] if column.isalnum() else []
    for field in some(harness.ls(source, "idx"), choose):
        files += [f"fields/{field}/{name}" for name in files_in(source, f"fields/{field}")]
        folders.append(f"idx/{field}")
        for term in some(harness.ls(source, f"idx/{field}"), choose)[:1]:
            files += [
                f"idx/{field}/{term}/{name}" for name in [*harness.ls(source, f"idx/{field}/{term}"), "postings.gv32"]
            ]
            if (field + term).isalnum():
                files += [f"search/{field}:{term}/{name}" for name in ("count", "top10.csv", "docs.jsonl")]
    return files, folders


def some(names, choose):
    return choose.sample(names, min(len(names), 3))


def harm(contents, choose):
    """Returns damaged bytes. Trailers are small and matter most, so half of the flips go there."""
    end = len(contents)
    if contents.endswith(made.u32(damage.FOOTER_MAGIC)):
        end = len(damage.split_footer(contents)[0])
    kind = choose.randrange(6)
    if kind == 0:
        return contents[: choose.randrange(len(contents))]
    if kind == 1:
        return contents[: choose.randrange(end)] + contents[end:]
    return flipped(contents, choose.randrange(max(end - 100, 0) * 8 if kind % 2 else 0, end * 8))


class Sweep(unittest.TestCase):
    def assert_explained(self, done):
        lines = failures(done)
        self.assertEqual(done.returncode, bool(lines))
        for line in lines:
            self.assertRegex(line, ACCEPTED)

    def sweep(self, fixture):
        choose = random.Random(fixture)
        with copy_of(fixture) as index:
            source = expected.fixture_source(index.parent)
            paths, folders = sample_paths(source, choose)
            data = [path for path in paths if path not in SUMMARIES and not path.endswith(".gv32")]
            sound = read(source, data)
            self.assertEqual(failures(sound), [])
            victims = [file for file in sorted(index.iterdir()) if not file.name.startswith(".")]
            choose.shuffle(victims)
            rounds = ROUNDS if len(sound.stdout) < LARGE_TEXT else 2
            for number, file in zip(range(rounds), itertools.cycle(victims)):
                with self.subTest(fixture, round=number, file=file.name):
                    with damage.replaced(file, harm(file.read_bytes(), choose)):
                        self.assert_explained(read(source, paths))
                        self.assert_explained(harness.run_capped("ls", source, folders[number % len(folders)]))
                        if file.suffix not in (".json", ".split"):
                            self.assert_verified(source, file, data, sound.stdout)

    def assert_verified(self, source, file, paths, sound):
        """Each failure names the file, and no line is printed that the sound index does not have."""
        done = read(source, paths, "--verify")
        for line in failures(done):
            self.assertIn(f"{file.name}: offset", line)
        if failures(done):
            # Without the store, an analyzer is compared with nothing.
            self.assertLessEqual(set(done.stdout.splitlines()) - set(sound.splitlines()), {b"agreement="})
        else:
            self.assertEqual(done.stdout, sound)

    def test_every_fixture(self):
        for index in sorted(harness.FIXTURES.glob("*/index")):
            self.sweep(index.parent.name)


class Verify(unittest.TestCase):
    def test_only_verify_notices_a_changed_value(self):
        with made.index_of(2, fast=made.columnar(2, made.U64, made.column(made.FULL, made.values([9, 255])))) as index:
            file = largest(index, "fast")
            file.write_bytes(file.read_bytes().replace(b"\x09\xff", b"\x08\xff"))
            self.assertEqual(harness.cat(index, "fast/x/values.csv"), b"doc,value\n0,8\n1,255\n")
            for source in (index, file):
                done = read(source, ["fast/x/values.csv"], "--verify")
                self.assertEqual((done.returncode, done.stdout), (1, b""))
                self.assertIn(b"the checksum of these", done.stderr)

    def test_in_a_split(self):
        with copy_of("splits") as index:
            split = index / "split-a.split"
            ranges = json.loads(re.search(rb'\{"files".*\}\}\}', split.read_bytes())[0])["files"]
            (start,) = (place["start"] for name, place in ranges.items() if name.endswith(".store"))
            split.write_bytes(flipped(split.read_bytes(), (start + 40) * 8))
            done = read(split, ["store/docs.jsonl"], "--verify")
            self.assertEqual((done.returncode, done.stdout), (1, b""))
            self.assertIn(b"the checksum of these", done.stderr)

    def test_salvage_does_not_count_by_a_damaged_file(self):
        with copy_of("release-0.24") as index:
            (index / "meta.json").unlink()
            file = largest(index, "fast")
            file.write_bytes(flipped(file.read_bytes(), (len(damage.body(file)) - 12) * 8))
            self.assertIn(b"docs=140\n", harness.cat(index, "info", options=["--verify"]))


def packed_store(frame, size, docs=1):
    return made.store(made.u32(size) + frame, docs, made.ZSTD)


def zstd_store(start, byte, repeats, end=b""):
    """One document that is mostly a run of one byte."""
    end += made.u32(0) + made.u32(1)
    return packed_store(made.zstd_frame(start, byte, repeats, end), len(start) + repeats * made.ZSTD_BLOCK + len(end))


class Bombs(unittest.TestCase):
    def assert_refused(self, index, paths, cause):
        for done in [harness.run_capped("check", "--threads", "2", index), *(read(index, [path]) for path in paths)]:
            self.assertEqual(done.returncode, 1, done.args)
            self.assertRegex((done.stderr + done.stdout[-4096:]).decode(errors="replace"), rf": offset \d+: .*{cause}")

    def test_stores(self):
        array = made.document(12, made.vints(2**40))
        json_text = b"[" + b"{}," * 1_000_000 + b"{}]"
        for cause, store in {
            "4294967295 bytes is over the limit": packed_store(made.zstd_frame(b"", 0, 32767), 2**32 - 1),
            "bad zstd frame": packed_store(made.zstd_frame(b"", 0, 100_000), 1000),
            "bad size of an lz4 block": made.store(made.u32(200 * MIB) + bytes(100), compressor=made.LZ4),
            "over the limit of 4194304 values": zstd_store(array, 11, 400),
            "nested deeper than the limit of 128": made.store(made.store_block(made.document(12, b"\x81\x0c" * 10**5))),
            "nesting too deep": zstd_store(made.document(8, b""), ord("["), 400),
            "JSON over the limit": made.store(made.store_block(made.document(8, json_text))),
            "JSON over the limit of": made.store(
                made.store_block(made.vints(10**6) + (made.u32(0) + b"\x08{}") * 10**6)
            ),
            "a stored text does not fit": made.store(made.store_block(made.document(0, made.vints(2**62)))),
            "offsets does not fit": made.store(b"\x80" + made.u32(0) + made.u32(2**32 - 1)),
        }.items():
            with self.subTest(cause), made.index_of(stored=store) as index:
                self.assert_refused(index, ["store/docs.jsonl"], cause)

    def test_a_large_document_below_the_limits_is_read(self):
        with made.index_of(stored=zstd_store(made.document(0, made.vints(64 * MIB)), ord("a"), 512)) as index:
            self.assertEqual(read(index, ["store/docs.jsonl"]).stdout, b'{"_doc":0,"x":"' + b"a" * 64 * MIB + b'"}\n')

    def test_columns(self):
        def text(dictionary):
            return made.columnar(1, made.STR, made.text_column(dictionary, made.values([0])))

        def numbers(values):
            return made.columnar(1, made.U64, made.column(made.FULL, values))

        for cause, kind, fast in (
            ("bad zstd frame", "text", text(made.sstable(made.zstd_frame(b"", 0, 100_000), 1, zstd=True))),
            ("more keys than it has room for", "text", text(made.sstable(made.keys(b"a"), 2**60))),
            ("a key does not fit", "text", text(made.sstable(b"\1\0" + made.leb128(2**62), 1))),
            ("lines does not fit", "u64", numbers(b"\2" + made.vints(0, 1, 0, 2**32 - 1) + made.u32(0))),
            ("do not add up", "u64", numbers(b"\0" + made.vints(0, 1, 0, 2**32 - 1))),
        ):
            with self.subTest(cause), made.index_of(1, kind, fast=fast) as index:
                self.assert_refused(index, ["fast/x/values.csv", "select/x.csv", "doc/0/values.csv"], cause)

    def test_billions_of_values_in_one_document(self):
        count = 2**32 - 1
        column = made.column(made.multivalued(made.present(1, [0]), [0, count]), b"\0" + made.vints(0, 1, 0, count))
        with made.index_of(fast=made.columnar(1, made.U64, column)) as index:
            paths = ["fast/x/values.csv", "fast/x/values.gv64", "fast/x/costs.csv", "select/x.csv", "doc/0/values.csv"]
            self.assert_refused(index, [*paths, "search/x:[1 TO 2]/count"], "over the limit")

    def test_counts_in_directories(self):
        with copy_of("reference-postings") as index:
            file = largest(index, "term")
            directory = made.vints(2**60)
            file.write_bytes(damage.sealed(file, directory + made.u32(len(directory))))
            self.assert_refused(index, ["fields/body/terms.csv"], "the list of sections does not fit")

    def test_a_meta_that_overstates_its_documents(self):
        with copy_of("rows-129") as index:
            damage.edit_meta(index, lambda meta: meta["segments"][0].update(max_doc=2**31 - 1))
            paths = ["store/docs.jsonl", "fast/seq/values.csv", "select/seq.csv", "fields/body/lengths.csv"]
            self.assert_refused(index, [*paths, "search/body:all/top10.csv"], "(but the segment|for each document)")

    def test_a_meta_that_calls_a_segment_empty(self):
        with copy_of("rows-129") as index:
            damage.edit_meta(index, lambda meta: meta["segments"][0].update(max_doc=0))
            paths = ["store/docs.jsonl", "store/table.csv", "fast/seq/values.csv", "counts/seq.csv"]
            self.assert_refused(index, [*paths, "search/*/hits.csv", "idx/body/all/postings.csv"], "but the segment")
            done = harness.run("cat", "--keep-going", index, "store/docs.jsonl", check=False)
            self.assertEqual((done.returncode, b"a segment is left out" in done.stderr), (1, True))

    def test_a_meta_of_millions_of_objects(self):
        with copy_of("rows-129") as index:
            (index / "meta.json").write_bytes(b"[" + b"{}," * 10**7)
            self.assert_refused(index, ["info"], "JSON over the limit")


class Escapes(unittest.TestCase):
    """Beside each index lies a sound copy, whose contents must never show."""

    def assert_contained(self, source, cause):
        done = read(source, ["store/docs.jsonl"])
        self.assertEqual((done.returncode, done.stdout), (1, b""))
        self.assertIn(cause, done.stderr.decode())
        self.assertEqual(harness.run_capped("check", source).returncode, 1)

    def test_segment_ids(self):
        with copy_of("rows-129") as index:
            own = largest(index, "store").stem
            for file in damage.segment_files(index):
                file.rename(index.parent / file.name)
            for name in (f"../{own}", f"{index.parent}/{own}", f"../{own[3:]}", f"{own}\0"[1:], ""):
                with self.subTest(name):
                    damage.edit_meta(index, lambda meta, name=name: meta["segments"][0].update(segment_id=name))
                    self.assert_contained(index, "bad segment_id")

    def test_plugin_extensions(self):
        with copy_of("rows-129") as index:
            (index / f"{largest(index, 'store').stem}.x").mkdir()
            (index.parent / "outside").write_text("text")
            for extension in ("x/../../outside", "x\0", "x" * 300, 1):
                with self.subTest(extension):
                    damage.edit_meta(index, lambda meta, one=extension: meta.update(persisted_custom_extensions=[one]))
                    self.assert_contained(index, "plugin extension 0 cannot end a file's name")

    def test_links_and_pipes(self):
        for fixture, pattern in (("rows-129", "*.store"), ("rows-129", "meta.json"), ("splits", "*a.split")):
            with self.subTest(pattern), copy_of(fixture) as index:
                (file,) = index.glob(pattern)
                file.symlink_to(file.rename(index.parent / "outside"))
                self.assert_contained(index, "is a symbolic link")
                file.unlink()
                os.mkfifo(file)
                self.assert_contained(index, "is not a regular file")

    def test_a_splits_list_of_files(self):
        with copy_of("splits") as index:
            split = index / "split-a.split"
            contents = split.read_bytes()
            listed = re.search(rb'\{"files".*\}\}\}', contents)
            files = json.loads(listed[0])["files"]
            (name,) = (name for name in files if name.endswith(".store"))
            place = files.pop(name)
            (index / name).write_bytes(contents[place["start"] : place["end"]])
            for entry in (
                {},
                {f"../index/{name}": place},
                {name: {**place, "end": len(contents) + 4096}},
                {name: {**place, "start": -1}},
                {name: {"start": 2**64 - 1, "end": 2**64 + 9}},
            ):
                with self.subTest(entry):
                    text = json.dumps({"files": {**files, **entry}}).encode()
                    split.write_bytes(contents[: listed.start()] + text + struct.pack("<II", len(text) + 8, 0))
                    self.assertIn(b"docs=150\n", harness.cat(split, "info"))
                    self.assert_contained(split, f"{name}: offset 0: the file is missing")


if __name__ == "__main__":
    unittest.main()
