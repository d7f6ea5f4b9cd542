"""Every kind of source: other versions, plugins, splits, segments without a meta.json, and lone column files."""

import csv
import errno
import json
import shutil
import struct
import tempfile
import unittest
from pathlib import Path

import damage
import handmade as made
import harness
import indexes
from damage import copy_of, largest
from harness import FIXTURES, cat, ls

SOUND = FIXTURES / "release-0.24/index"
HINT = "-o schema=FILE or --schema FILE"
# The files of a segment that each path needs.
NEEDS = {
    "info": (),
    "segments.csv": (),
    "files.csv": (),
    "fast/id/codec": ("fast",),
    "fast/id/values.csv": ("fast", "del"),
    "select/id,key.csv": ("fast", "del"),
    "store/docs.jsonl": ("store", "del"),
    "doc/1/stored.json": ("store", "del"),
    "fields/body/terms.csv": ("term",),
    "fields/body/lengths.csv": ("fieldnorm", "del"),
    "idx/body/all/blocks": ("term", "idx"),
    "idx/body/all/postings.csv": ("term", "idx", "del"),
    "idx/body/all/positions.csv": ("term", "idx", "pos", "del"),
    "search/body:rare/count": ("term", "idx", "del"),
    "search/body:rare/top10.csv": ("term", "idx", "fieldnorm", "del"),
}
SIZES = ("segments.csv", "files.csv")


def rows(source, path):
    return list(csv.DictReader(cat(source, path).decode().splitlines()))


def settings(source, path="info"):
    return dict(line.split("=", 1) for line in cat(source, path).decode().splitlines())


def documents(source, *options):
    return [json.loads(line) for line in cat(source, "store/docs.jsonl", options=options).splitlines()]


def restamp(index, **version):
    for file in damage.segment_files(index):
        file.write_bytes(damage.sealed(file, damage.body(file), **version))


def edit_body(index, extension, offset, new):
    file = largest(index, extension)
    file.write_bytes(damage.sealed(file, damage.patched(damage.body(file), offset, new)))


class Case(unittest.TestCase):
    def assert_refused(self, words, *args):
        done = harness.run(*args, check=False)
        self.assertEqual(done.returncode, 1)
        self.assertIn(words, (done.stdout if args[0] == "check" and done.stdout else done.stderr).decode())

    def assert_space_adds_up(self, source):
        live = sum(int(row["bytes"]) for row in rows(source, "files.csv") if row["state"] == "live")
        self.assertEqual(sum(int(row["bytes"]) for row in rows(source, "space.csv")), live)


class Versions(Case):
    def assert_only_listed(self, index, words, version):
        for path in ("store/docs.jsonl", "fast/id/values.csv", "fields/body/terms.csv"):
            self.assert_refused(words, "cat", index, path)
        self.assert_refused(words, "check", "--quick", index)
        self.assertEqual([row["version"] for row in rows(index, "files.csv")], [version] * 7)
        self.assertEqual(settings(index)["docs"], "140")

    def test_too_old_and_too_new(self):
        for minor, number, age in ((13, 4, "old"), (18, 5, "old"), (30, 8, "new")):
            with self.subTest(minor), copy_of("release-0.24") as index:
                restamp(index, minor=minor, patch=1, index_format_version=number)
                words = f"index format {number} of tantivy 0.{minor}.1 is too {age}"
                self.assert_only_listed(index, words, f"0.{minor}.1")
                (index / "meta.json").unlink()
                self.assert_refused(words, "cat", index, "info")

    def test_from_before_footers(self):
        with copy_of("release-0.24") as index:
            for file in damage.segment_files(index):
                file.write_bytes(damage.body(file))
            self.assert_only_listed(index, "too old (fastfs reads tantivy 0.20 and later", "")

    def test_each_layer_by_its_own_version(self):
        for extension, offset, new, path, words in (
            ("fast", -8, b"\3", "fast/id/values.csv", "columnar version 3 is too new"),
            ("fast", -24, b"\4", "fast/id/values.csv", "sstable version 4"),
            ("store", -28, b"\3", "store/docs.jsonl", "store version 3"),
            ("store", -16, b"\2", "store/docs.jsonl", "store compressor 2 (brotli)"),
            ("store", -16, b"\3", "store/docs.jsonl", "store compressor 3 (snappy)"),
            ("term", 0, b"\3", "fields/id/terms.csv", "FST version 3"),
        ):
            with self.subTest(words), copy_of("release-0.24") as index:
                edit_body(index, extension, offset, new)
                self.assert_refused(words, "cat", index, path)
                self.assert_refused(words, "check", index)
                self.assertEqual(len(rows(index, "files.csv")), 7)
                others = ("info", "idx/body/all/positions.csv")
                self.assertEqual(cat(index, *others), cat(SOUND, *others))

    def test_unknown_codecs_and_types(self):
        for fast, words in (
            (made.columnar(1, made.U64, made.column(made.FULL, b"\3" + made.vints(0, 1, 0, 1))), "column codec 3"),
            (made.columnar(1, made.U64, made.column(b"\3", made.values([0]))), "unknown cardinality 3"),
            (made.columnar(1, 0x14, made.column(made.FULL, made.values([0]))), "unknown column type 20"),
        ):
            with self.subTest(words), made.index_of(fast=fast) as index:
                self.assert_refused(words, "cat", index, "fast/x/values.csv")

    def test_a_mount_names_the_version_in_errors(self):
        with copy_of("release-0.24") as index:
            edit_body(index, "fast", -8, b"\3")
            with harness.mounted(index) as point:
                with self.assertRaises(OSError) as caught:
                    (point / "fast/id/values.csv").read_bytes()
                self.assertEqual(caught.exception.errno, errno.EIO)
                self.assertIn("columnar version 3 is too new", (point / "errors").read_text())
                self.assertEqual((point / "files.csv").read_bytes(), cat(index, "files.csv"))


class Plugins(Case):
    def test_fields_and_files_are_listed(self):
        def add_plugin(meta):
            meta["persisted_custom_extensions"] = ["vec"]
            meta["schema"].append({"name": "vector", "type": "custom", "options": {"type_name": "f32x3"}})

        with copy_of("release-0.24") as index:
            damage.edit_meta(index, add_plugin)
            store = largest(index, "store")
            file = store.with_suffix(".vec")
            self.assertIn(f"{file.name},0,missing,", cat(index, "files.csv").decode())
            self.assert_refused(f"{file.name}: No such file", "check", index)

            file.write_bytes(damage.sealed(store, b"only the plugin knows"))
            size = file.stat().st_size
            self.assertIn(f"{file.name},{size},live,false,0.24.1", cat(index, "files.csv").decode())
            self.assertIn(f"{file.stem},,vec,{size}", cat(index, "space.csv").decode())
            self.assert_space_adds_up(index)
            self.assertEqual((settings(index)["plugin_fields"], settings(SOUND)["plugin_fields"]), ("vector", ""))
            self.assertEqual((ls(index, "idx"), documents(index)), (ls(SOUND, "idx"), documents(SOUND)))
            self.assertIn(b"8 files", harness.run("check", index).stdout)

            file.write_bytes(damage.flipped(file.read_bytes(), 9))
            self.assert_refused(f"{file.name}: offset 0: the checksum", "check", "--quick", index)


class Splits(Case):
    folder = FIXTURES / "splits/index"
    first, second = folder / "split-a.split", folder / "split-b.split"

    def test_a_folder_is_its_splits_in_name_order(self):
        later = [{**document, "_doc": document["_doc"] + 150} for document in documents(self.second)]
        self.assertEqual(documents(self.folder), documents(self.first) + later)
        self.assertEqual(settings(self.folder)["source"], "splits")
        self.assert_space_adds_up(self.folder)

    def test_fields_meet_by_name(self):
        self.assertEqual(ls(self.folder, "idx"), sorted({*ls(self.first, "idx"), *ls(self.second, "idx")}))
        self.assertEqual(cat(self.folder, "fields/only_a/postings.csv"), cat(self.first, "fields/only_a/postings.csv"))
        later = [{**row, "doc": str(int(row["doc"]) + 150)} for row in rows(self.second, "fast/status/values.csv")]
        self.assertEqual(
            rows(self.folder, "fast/status/values.csv"), rows(self.first, "fast/status/values.csv") + later
        )

    def test_one_name_with_two_types(self):
        with copy_of("splits") as index:
            split = index / "split-b.split"
            split.write_bytes(split.read_bytes().replace(b"only_b", b"only_a"))
            self.assertEqual(cat(index, "fields/only_a/terms.csv"), cat(self.first, "fields/only_a/terms.csv"))
            self.assertEqual(cat(index, "fields/only_a%@ip/terms.csv"), cat(self.second, "fields/only_b/terms.csv"))

    def test_the_newer_trailer(self):
        with copy_of("splits") as index:
            with (index / "split-a.split").open("ab") as split:
                split.write(struct.pack("<QI4s", 0, 1, b"QWFT"))
            self.assertEqual(documents(index), documents(self.folder))

    def test_only_the_splits_that_a_read_touches_are_decoded(self):
        with copy_of("splits") as index:
            split = index / "split-a.split"
            split.write_bytes(split.read_bytes().replace(made.u32(damage.FOOTER_MAGIC), bytes(4)))
            paths = [f"doc/150/{name}" for name in ls(self.folder, "doc/150")]
            self.assertEqual(cat(index, *paths), cat(self.folder, *paths))
            self.assert_refused("no tantivy footer", "cat", index, "doc/0/stored.json")

    def test_what_is_no_split_is_named(self):
        with copy_of("splits") as index:
            shutil.copyfile(self.first, index / "again.split")
            self.assert_refused("two splits hold segment", "cat", index, "info")
            (index / "again.split").write_bytes(self.first.read_bytes()[:1000])
            self.assert_refused("again.split: offset", "cat", index, "info")
            (index / "again.split").write_bytes(self.first.read_bytes().replace(b'"opstamp"', b'"opstomp"'))
            self.assert_refused("again.split: meta.json", "cat", index, "info")


class Salvage(Case):
    def setUp(self):
        self.index = self.enterContext(copy_of("release-0.24"))
        self.meta = (self.index / "meta.json").rename(self.index.parent / "saved.json")
        self.schema = json.loads(self.meta.read_bytes())["schema"]

    def test_what_the_bytes_tell(self):
        info = settings(self.index)
        self.assertEqual((info["source"], info["docs"], info["deleted"]), ("salvage", "140", "4"))
        self.assertEqual(ls(self.index, "fast"), ls(SOUND, "fast"))
        for ours, theirs in (
            ("fast/when/values.csv", "fast/when/values.csv"),
            ("fast/attrs.user.name/dictionary.csv", "fast/attrs.user.name/dictionary.csv"),
            ("idx/field5/all/positions.csv", "idx/body/all/positions.csv"),
            ("fields/field5/lengths.csv", "fields/body/lengths.csv"),
            ("fields/field7.n/postings.csv", "fields/attrs.n/postings.csv"),
        ):
            self.assertEqual(cat(self.index, ours), cat(SOUND, theirs))
        names = {"_doc": "_doc"} | {field["name"]: f"field{number}" for number, field in enumerate(self.schema)}
        renamed = [{names[name]: value for name, value in document.items()} for document in documents(SOUND)]
        self.assertEqual(documents(self.index), renamed)
        self.assert_space_adds_up(self.index)

    def test_what_they_do_not_tell_is_refused_with_a_hint(self):
        self.assertEqual(settings(self.index, "fields/field0/info")["type"], "unknown")
        self.assert_refused(HINT, "ls", self.index, "idx/field0")
        for path in ("fields/field0/terms.csv", "idx/field0/1/postings.csv", "doc/1/terms.csv"):
            self.assert_refused(HINT, "cat", self.index, path)
        self.assert_refused("not known without the schema", "cat", self.index, "search/field0:1/count")

    def test_a_schema_supplies_the_rest(self):
        array = self.index.parent / "array.json"
        array.write_bytes(b"\xef\xbb\xbf" + json.dumps(self.schema, indent=2).replace("\n", "\r\n").encode())
        paths = [path for path in NEEDS if path != "info"] + ["doc/1/terms.csv", "fields/when/terms.csv", "space.csv"]
        for file in (self.meta, array):
            self.assertEqual(cat(self.index, *paths, options=["--schema", file]), cat(SOUND, *paths))

    def test_a_schema_rescues_an_index_whose_meta_is_broken(self):
        for text in (b"", self.meta.read_bytes()[:500], bytes(4096)):
            (self.index / "meta.json").write_bytes(text)
            self.assert_refused("give --schema FILE or move meta.json aside", "cat", self.index, "info")
            self.assertEqual(documents(self.index, "--schema", self.meta), documents(SOUND))

    def test_a_wrong_schema_is_found_by_check(self):
        other = FIXTURES / "demo/index/meta.json"
        self.assert_refused("the schema does not index it", "check", "--schema", other, self.index)

    def test_the_latest_deletes_count(self):
        latest = largest(self.index, "del")
        none_deleted = made.u32(140) + made.bits([1] * 140 + [0] * 52, 1)
        (self.index / f"{latest.name[:32]}.99.del").write_bytes(damage.sealed(latest, none_deleted))
        self.assertEqual(settings(self.index)["deleted"], "4")
        latest.unlink()
        self.assertEqual(len(documents(self.index)), 140)

    def test_any_one_file_may_be_missing(self):
        paths = {"fast/id/values.csv": "fast", "store/docs.jsonl": "store", "idx/field5/all/blocks": "term idx"}
        whole = {path: cat(self.index, path) for path in paths}
        for extension in ("term", "idx", "pos", "fieldnorm", "fast", "store"):
            with self.subTest(extension), damage.replaced(largest(self.index, extension), None):
                for path, needs in paths.items():
                    if extension in needs.split():
                        self.assert_refused(f".{extension}: offset 0: the file is missing", "cat", self.index, path)
                    else:
                        self.assertEqual(cat(self.index, path), whole[path])


class ColumnFiles(Case):
    def test_with_and_without_a_footer(self):
        with copy_of("rows-129") as index:
            fast, bare = largest(index, "fast"), index.parent / "lone.columnar"
            bare.write_bytes(damage.body(fast))
            paths = [f"fast/{column}/values.csv" for column in ls(index, "fast")] + ["select/opt,level.csv"]
            for source in (fast, bare):
                with self.subTest(source.suffix):
                    self.assertEqual(cat(source, *paths), cat(index, *paths))
                    self.assertEqual((ls(source, "idx"), settings(source)["source"]), ([], "column_file"))
                    self.assertNotIn("store", ls(source))
                    self.assert_space_adds_up(source)
            self.assertRegex(harness.run("check", fast).stdout, b"^checksums and structure: 1 file")
            self.assertRegex(harness.run("check", bare).stdout, b"^structure only")
            self.assert_refused("has no checksum", "check", "--quick", bare)

            bare.write_bytes(damage.patched(damage.body(fast), -8, b"\3"))
            self.assert_refused("columnar version 3 is too new", "cat", bare, "info")


class ManyFiles(Case):
    def test_copied_files_read_as_mapped_ones_and_follow_changes(self):
        """Past 4,096 small files the rest are copied."""
        with copy_of("release-0.24") as index:
            indexes.repeat_segments(index, 600)
            last = f"segments/{ls(index, 'segments')[-1]}"
            paths = ("select/id,key.csv", "store/docs.jsonl", "idx/body/all/positions.csv", "fields/body/lengths.csv")
            self.assertEqual(cat(index, *(f"{last}/{path}" for path in paths)), cat(SOUND, *paths))
            store = index / f"{last[-32:]}.store"
            with harness.mounted(index) as point:
                self.assertEqual((point / last / "doc/1/stored.json").read_bytes(), cat(SOUND, "doc/1/stored.json"))
                store.unlink()
                harness.wait_until(lambda: f"{store.name},0,missing" in (point / "files.csv").read_text())


class ManyColumns(Case):
    def test_a_directory_too_long_to_keep_is_searched_in_place(self):
        with tempfile.TemporaryDirectory(prefix="fastfs-") as folder:
            values = [{"a": {f"k{number}": number}} for number in range(1500)] + [{"a": {"k7": "text"}}]
            index = indexes.build(Path(folder), [indexes.column("a", "json_object")], values)
            self.assertEqual(len(ls(index, "fast")), 1500)
            self.assertEqual(cat(index, "fast/a.k7/values.csv"), b"doc,value\n7,7\n1500,text\n")
            self.assertEqual(cat(index, "search/a.k1499:[0 TO *]/hits.csv"), b"doc\n1499\n")
            self.assert_refused("no such", "cat", index, "fast/a.k1500/values.csv")
            self.assert_space_adds_up(index)
            harness.run("check", index)


class InflatedMaxDoc(Case):
    def test_no_reader_trusts_it(self):
        paths = ("search/*/hits.csv", "search/*/count", "search/*/top10.csv", "store/docs.jsonl", "select/x.csv")
        with made.index_of() as index:
            damage.edit_meta(index, lambda meta: meta["segments"][0].update(max_doc=2**31 - 1))
            for path in (*paths, "fast/x/values.csv", "doc/7/stored.json", "doc/7/values.csv"):
                for options in ([], ["--deleted"]):
                    with self.subTest(path, options=options):
                        done = harness.run_capped("cat", *options, index, path)
                        self.assertIn(b"the file has 1 documents, but the segment 2147483647", done.stderr)
                        self.assertEqual((done.returncode, done.stdout.splitlines()[1:]), (1, []))
            with harness.mounted(index) as point, self.assertRaises(OSError) as caught:
                (point / paths[0]).read_bytes()
            self.assertEqual(caught.exception.errno, errno.EIO)


class OneBadFile(Case):
    def test_the_rest_stays_readable(self):
        sound = {path: cat(SOUND, path) for path in NEEDS}
        with copy_of("release-0.24") as index:
            for file in damage.segment_files(index):
                needy = [path for path, needs in NEEDS.items() if file.suffix[1:] in needs]
                others = [path for path in NEEDS if path not in needy and path not in SIZES]
                for contents in (None, b"", file.read_bytes()[:-20], damage.sealed(file, b"\xff" * 40)):
                    with (
                        self.subTest(file.suffix, contents=contents and len(contents)),
                        damage.replaced(file, contents),
                    ):
                        self.assertEqual(cat(index, *others), b"".join(sound[path] for path in others))
                        failures = harness.run("cat", index, *needy, check=False).stderr.decode().splitlines()
                        self.assertEqual([line.split(": ")[1:3] for line in failures], [[p, file.name] for p in needy])
                        states = {row["file"]: row["state"] for row in rows(index, "files.csv")}
                        self.assertEqual(states[file.name], "missing" if contents is None else "live")

    def test_other_segments_stay_readable(self):
        whole = FIXTURES / "demo/index"
        lost, kept = rows(whole, "segments.csv")
        paths = [f"segments/{kept['segment']}/{path}" for path in ("store/docs.jsonl", "fields/body/postings.csv")]
        last = cat(whole, "search/*/hits.csv").split()[-1].decode()
        paths += [f"doc/{last}/{name}" for name in ls(whole, f"doc/{last}")]
        with copy_of("demo") as index:
            for file in index.glob(f"{lost['segment']}.*"):
                file.unlink()
            self.assertEqual(cat(index, *paths), cat(whole, *paths))


if __name__ == "__main__":
    unittest.main()
