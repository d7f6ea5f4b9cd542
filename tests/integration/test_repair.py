"""fastfs repair keeps what can be read, says exactly what it lost, destroys nothing, and never guesses."""

import json
import random
import re
import shutil
import unittest

import damage
import indexes
from curing import CureCase, files_of, seen_by_tantivy
from damage import largest
from harness import FIXTURES, cat, run
from ingesting import documents

DEMO_META = FIXTURES / "demo/index/meta.json"
EXTENSIONS = ("term", "idx", "pos", "fieldnorm", "fast", "store")


def numbered(index):
    return {row["_doc"]: row for row in map(json.loads, cat(index, "store/export.jsonl").splitlines())}


def lost_documents(report):
    ranges = (part.split("-") for found in re.findall(r"lost: documents (\S+)", report) for part in found.split(","))
    return {doc for ends in ranges for doc in range(int(ends[0]), int(ends[-1]) + 1)}


def ids(index):
    return [row["segment_id"].replace("-", "") for row in json.loads((index / "meta.json").read_bytes())["segments"]]


class RepairCase(CureCase):
    def repair(self, index, *options):
        """Returns the report, which a dry run must foretell."""
        before = files_of(index)
        foretold = run("repair", index, "--dry-run", *options).stdout.decode()
        self.assertEqual(files_of(index), before)
        report = run("repair", index, *options).stdout.decode()
        self.assertTrue(report.startswith(foretold.replace("would keep", "keeps")), report)
        self.assertTrue(report.endswith("check: ok\n"), report)
        after = set(files_of(index).values())
        self.assertEqual([name for name, text in before.items() if name[0] != "." and text not in after], [])
        self.assert_sound(index)
        return report


class Segments(RepairCase):
    def test_a_sound_index_is_left_alone(self):
        index = self.fixture("demo")
        before = seen_by_tantivy(index)
        self.assertEqual((run("repair", index).stdout, seen_by_tantivy(index)), (b"nothing to repair\n", before))
        (index / ".managed.json").write_text("{")
        run("repair", index)
        self.assert_sound(index)

    def test_a_lost_file_is_made_anew_from_the_store(self):
        paths = ("store/export.jsonl", "fields/body/postings.csv", "fields/body/lengths.csv", "fast/id/values.csv")
        for fixture in ("demo", "release-0.20", "release-0.22", "release-0.26"):
            for extension in EXTENSIONS[:-1]:
                with self.subTest(fixture, extension=extension):
                    index = self.fixture(fixture)
                    wanted = paths if fixture != "demo" else (*paths[:3], "fast/host/values.csv")
                    before = cat(index, *wanted)
                    largest(index, extension).unlink()
                    report = self.repair(index)
                    self.assertNotIn("lost: documents", report)
                    if "lost: " not in report:
                        self.assertEqual(cat(index, *wanted), before)
                    else:
                        self.assertEqual(cat(index, paths[1]), cat(FIXTURES / fixture / "index", paths[1]))

    def test_dates_in_json_of_0_21_keep_their_terms_and_their_spelling(self):
        index, copy = self.fixture("release-0.21"), self.folder()
        before = cat(index, "fields/attrs.at/terms.csv")
        self.assertIn(b"@date", before)
        largest(index, "idx").unlink()
        self.repair(index)
        self.assertEqual(cat(index, "fields/attrs.at/terms.csv"), before)
        run("rewrite", index, copy, "--analyzer", "default=simple+lower")
        self.assertEqual(cat(copy, "fields/attrs.at/terms.csv"), before)
        run("diff", index, copy)

    def test_a_bad_block_or_a_cut_loses_only_its_documents(self):
        for fixture in ("store-lz4", "store-zstd"):
            for harm in (lambda text: text[: len(text) * 2 // 3], lambda text: damage.patched(text, 0, b"\1\0\0\0")):
                with self.subTest(fixture):
                    index = self.fixture(fixture)
                    before, store = numbered(index), largest(index, "store")
                    store.write_bytes(harm(store.read_bytes()))
                    lost = lost_documents(self.repair(index))
                    self.assertTrue(0 < len(lost) < len(before) * 0.6, len(lost))
                    self.assertEqual(numbered(index), {doc: row for doc, row in before.items() if doc not in lost})

    def test_a_cut_within_the_footer_loses_nothing(self):
        for fixture, extension in (("store-none", "store"), ("reference-postings", "idx"), ("codecs", "fast")):
            with self.subTest(extension):
                index = self.fixture(fixture)
                file = largest(index, extension)
                file.write_bytes(file.read_bytes()[:-10])
                self.assertNotIn("lost:", self.repair(index))
                self.assertEqual(run("diff", index, FIXTURES / fixture / "index").stdout, b"")

    def test_columns_stand_in_for_a_store(self):
        both = [indexes.column("n", "i64", stored=True), indexes.column("word", "text", stored=True)]
        rows = [{"n": [2, -1], "word": ["b", "a"]}, {"word": ""}, {}]
        index = self.index(rows, schema=both)
        largest(index, "store").unlink()
        self.assertNotIn("lost:", self.repair(index))
        self.assertEqual(documents(index), rows)

    def test_a_segment_without_a_readable_document_is_left_out(self):
        index = self.index([{"id": 1, "body": "a"}, {"id": 2}], [{"id": 3}])
        (index / f"{ids(index)[0]}.store").write_bytes(b"")
        self.assertEqual(lost_documents(self.repair(index)), {0, 1})
        self.assertEqual(documents(index), [{"id": 3}])

    def test_fields_that_are_not_stored(self):
        text = indexes.words("text")
        text["options"]["stored"] = False
        schema = [text, indexes.column("n", "u64", indexed=True), indexes.words("kept")]
        for extension, lines, hits in (
            ("pos", ['lost: the terms of "text"', 'made anew: the terms of "kept"'], b"0\n1\n1\n"),
            ("term", ['lost: the terms of "text"', 'made anew: the terms of "n", "kept"'], b"0\n1\n1\n"),
            ("fieldnorm", ["made anew: the fields' lengths"], b"1\n1\n1\n"),
            ("fast", ['lost: the columns of "n"'], b"1\n1\n1\n"),
        ):
            with self.subTest(extension):
                index = self.index([{"text": "a b a", "n": 5, "kept": "c"}, {}], schema=schema)
                largest(index, extension).unlink()
                untested = ["unverified: the analyzers, as no sound terms and store are left to compare"]
                self.assertEqual(
                    re.findall("(?m)^  (.*)", self.repair(index)), lines + untested * (extension == "term")
                )
                self.assertEqual(cat(index, *(f"search/{q}/count" for q in ("text:a", "n:5", "kept:c"))), hits)

    def test_seeded_flips_lose_nothing_unsaid(self):
        dice = random.Random(3)
        for fixture in ("types-small", "json-small", "release-0.21", "rows-129") * 3:
            index = self.fixture(fixture)
            before, file = numbered(index), largest(index, dice.choice(EXTENSIONS))
            file.write_bytes(damage.flipped(file.read_bytes(), dice.randrange(file.stat().st_size * 8)))
            with self.subTest(fixture, file=file.suffix):
                if run("check", index, check=False).returncode:
                    report = self.repair(index)
                    self.assertEqual(set(numbered(index)), set(before) - lost_documents(report))
                    if not re.search("unverified|lost:", report):
                        self.assertEqual(numbered(index), before)

    def test_an_analyzer_is_not_guessed(self):
        index = self.index([{"id": 1, "body": "Ann"}])
        damage.edit_meta(index, lambda meta: meta["schema"][1]["options"]["indexing"].update(tokenizer="own"))
        largest(index, "term").unlink()
        self.assert_fails("--analyzer", "repair", index)
        self.repair(index, "--analyzer", "own=raw")
        self.assertEqual(cat(index, "search/body:Ann/count", options=["--analyzer", "own=raw"]), b"1\n")

    def test_the_damaged_segment_itself_can_contradict_an_analyzer(self):
        declared = ("--analyzer", "default=simple+lower+stop:en+stem:en")
        for extension in ("pos", "idx"):
            index = self.index([])
            indexes.append(index, [{"body": "The running dogs"}], "--release", "0.27", *declared)
            before = cat(index, "fields/body/postings.csv")
            largest(index, extension).unlink()
            self.assert_fails("--analyzer", "repair", index)
            self.repair(index, *declared)
            self.assertEqual(cat(index, "fields/body/postings.csv"), before)

    def test_an_index_that_loses_all_keeps_its_release(self):
        index = self.fixture("release-0.22")
        largest(index, "store").unlink()
        self.repair(index)
        indexes.append(index, [{"id": 1}])
        self.assertIn(b"writer_versions=0.22.", cat(index, "info"))

    def test_what_may_be_sound_is_not_mended_away(self):
        index = self.fixture("rows-129")
        store = largest(index, "store")
        with damage.replaced(store, damage.sealed(store, damage.patched(damage.body(store), -28, b"\7"))):
            self.assert_fails("may be sound", "repair", index)
        store.rename(index / "elsewhere")
        store.symlink_to("elsewhere")
        self.assert_fails("may be sound", "repair", index)

    def test_too_little_memory(self):
        index = self.index([{"body": " ".join(f"w{n}x{k}" for k in range(200))} for n in range(200)])
        largest(index, "term").unlink()
        self.assert_fails("raise --memory", "repair", index, "--memory", "1M")


class Meta(RepairCase):
    def test_lost_or_broken(self):
        text = DEMO_META.read_bytes()
        for contents in (None, b"", bytes(len(text)), text[: len(text) // 2]):
            index = self.fixture("demo")
            (index / "meta.json").unlink()
            if contents is not None:
                (index / "meta.json").write_bytes(contents)
            self.assert_fails("--schema FILE", "repair", index)
            self.repair(index, "--schema", DEMO_META)
            run("diff", index, DEMO_META.parent)

    def test_a_schema_that_does_not_fit(self):
        index = self.fixture("demo")
        other = FIXTURES / "types-small/index/meta.json"
        self.assert_fails("another schema", "repair", index, "--schema", other)
        (index / "meta.json").unlink()
        self.assert_fails("does not fit", "repair", index, "--schema", other)

    def test_wrong_counts(self):
        index = self.fixture("demo")
        damage.edit_meta(index, lambda meta: meta["segments"][0].update(max_doc=2**31 - 1))
        damage.edit_meta(index, lambda meta: meta["segments"][1]["deletes"].update(num_deleted_docs=99))
        self.repair(index)
        self.assertEqual(numbered(index), numbered(DEMO_META.parent))

    def merged_and_not_collected(self):
        index = self.index([{"id": 1}, {"id": 2}], [{"id": 3}])
        old = shutil.copytree(index, self.folder() / "old")
        run("delete", index, "id:2", "--yes")
        run("merge", index)
        return index, old

    def test_the_inputs_of_a_merge_are_in_doubt(self):
        index, old = self.merged_and_not_collected()
        (merged,) = ids(index)
        for file in damage.segment_files(old):
            shutil.copy(file, index)
        (index / ".managed.json").write_text(json.dumps([file.name for file in damage.segment_files(index)]))
        (index / "meta.json").unlink()
        options = ("--schema", old / "meta.json")
        choices = self.assert_fails("pick one choice", "repair", index, *options)
        self.assertEqual(set(re.findall(r"--keep (\w+)", choices)), {merged, *ids(old)})
        self.assert_fails("pick one choice", "repair", index, *options, "--keep", merged)
        self.assert_fails("no segment's id", "repair", index, *options, "--keep", "x")
        self.repair(index, *options, "--keep", merged[:12], "--leave", "all")
        self.assertEqual(documents(index), [{"id": 1}, {"id": 3}])

    def test_a_segment_that_tantivy_does_not_manage_is_in_doubt(self):
        index, other = self.index([{"id": 1}]), self.index([{"id": 2}])
        for file in damage.segment_files(other):
            shutil.copy(file, index)
        (index / "meta.json").unlink()
        options = ("--schema", other / "meta.json")
        self.assertEqual(re.findall(r"--keep (\w+)", self.assert_fails("pick", "repair", index, *options)), ids(other))
        self.repair(index, *options, "--keep", "all")
        self.assertCountEqual(documents(index), [{"id": 1}, {"id": 2}])

    def test_an_old_meta_json(self):
        index, old = self.merged_and_not_collected()
        (merged,) = ids(index)
        shutil.copy(old / "meta.json", index)
        self.assertIn(f"--keep {merged}\n", self.assert_fails("pick", "repair", index))
        self.repair(index, "--keep", merged)
        self.assertEqual(documents(index), [{"id": 1}, {"id": 3}])

    def test_keep_all_does_not_pass_over_what_came_after_an_old_meta_json(self):
        index = self.index([{"id": 1}])
        old = (index / "meta.json").read_bytes()
        indexes.append(index, [{"id": 2}])
        later = ids(index)[1]
        (index / "meta.json").write_bytes(old)
        self.assertIn(f"--keep {later}\n", self.assert_fails("there are none", "repair", index, "--keep", "all"))
        self.repair(index, "--keep", later)
        self.assertEqual(documents(index), [{"id": 1}, {"id": 2}])

    def test_an_old_meta_json_that_lacks_only_its_deletes_loses_and_brings_back_nothing(self):
        index = self.index([{"id": n} for n in range(3)], [{"id": 3}, {"id": 4}])
        run("delete", index, "id:0", "--yes")
        old = (index / "meta.json").read_bytes()
        run("delete", index, "id:1 id:3", "--yes")
        indexes.append(index, [{"id": 5}])
        live = [file.name for file in index.glob("*.del")] + ids(index)[2:]
        (index / "meta.json").write_bytes(old)
        choices = self.assert_fails("does not settle deletes", "repair", index)
        self.assertCountEqual(re.findall(r"--keep (\w+(?:\.\d+\.del)?)\s", choices), live)
        self.repair(index, *(f"--keep={name}" for name in live))
        self.assertEqual(documents(index), [{"id": 2}, {"id": 4}, {"id": 5}])

    def test_what_is_taken_back_after_an_old_meta_json_brings_no_document_back(self):
        index = self.index([{"id": 1}, {"id": 2}, {"id": 3}])
        old = (index / "meta.json").read_bytes()
        run("delete", index, "id:2", "--yes")
        indexes.append(index, [{"id": 4}])
        (first, later), deletes = ids(index), largest(index, "del")
        (index / "meta.json").write_bytes(old)
        for kept in (first, later):
            self.assertIn(f"--keep {deletes.name} ", self.assert_fails("pick", "repair", index, "--keep", kept))
        copy, text = shutil.copytree(index, self.folder() / "copy"), deletes.read_bytes()
        run("delete", copy, "id:3", "--yes")
        self.assertEqual((copy / deletes.name).read_bytes(), text)
        self.repair(index, "--keep", later, "--keep", deletes.name)
        self.assertEqual(documents(index), [{"id": 1}, {"id": 3}, {"id": 4}])

    def test_an_orphan_is_not_taken_beside_the_segment_that_it_replaced(self):
        index = self.index([{"id": 1}, {"id": 2}])
        backup, (replaced,) = shutil.copytree(index, self.folder() / "backup"), ids(index)
        run("delete", index, "id:2", "--yes", "--purge")
        (purged,) = ids(index)
        shutil.copytree(backup, index, dirs_exist_ok=True)
        self.assertIn(f"--leave {replaced}", self.assert_fails("pick", "repair", index, "--keep", purged))
        self.repair(index, "--keep", purged, "--leave", replaced)
        self.assertEqual(documents(index), [{"id": 1}])

    def test_a_segment_of_another_index_is_not_adopted(self):
        index, other = self.index([{"id": 1}]), self.fixture("demo")
        stranger = ids(other)[0]
        for file in other.glob(f"{stranger}.*"):
            shutil.copy(file, index)
        self.assert_fails("schema does not fit", "repair", index, "--keep", stranger)

    def test_deletes_that_the_schemas_file_records_are_missed(self):
        index = self.index([{"id": 1}, {"id": 2}])
        run("delete", index, "id:2", "--yes")
        schema = shutil.move(index / "meta.json", self.folder())
        for file in (largest(index, "del"), index / ".managed.json"):
            file.unlink()
        self.assertIn(".none", self.assert_fails("pick", "repair", index, "--schema", schema, "--keep", "all"))

    def test_a_broken_meta_json_gives_its_own_schema(self):
        text = DEMO_META.read_bytes()
        for contents in (b"\xef\xbb\xbf" + text, text + bytes(99), text[: text.rindex(b"]") + 1]):
            index = self.fixture("demo")
            (index / "meta.json").write_bytes(contents)
            self.repair(index)
            run("diff", index, DEMO_META.parent)

    def test_a_folder_that_was_no_index_stays_none(self):
        self.assert_fails("no file of a tantivy index", "repair", self.folder(), "--schema", DEMO_META)

    def test_a_segment_that_is_gone_with_meta_json_is_named(self):
        index = self.fixture("demo")
        gone = ids(index)[0]
        for file in (index / "meta.json", *index.glob(f"{gone}.*")):
            file.unlink()
        self.assertIn(f"segment {gone}: .managed.json lists it", self.repair(index, "--schema", DEMO_META))

    def test_lost_deletes_are_never_guessed(self):
        for lose_meta in (False, True):
            index = self.index([{"id": n} for n in range(3)])
            options = ("--schema", shutil.copy(index / "meta.json", self.folder()))
            run("delete", index, "id:0", "--yes")
            first = largest(index, "del")
            text = first.read_bytes()
            run("delete", index, "id:1", "--yes")
            largest(index, "del").unlink()
            first.write_bytes(text)
            if lose_meta:
                (index / "meta.json").unlink()
            choices = self.assert_fails("pick", "repair", index, *options, "--keep", "all")
            self.assertEqual(re.findall(r"--keep (\S+)", choices), [first.name, first.name[:32] + ".none"])
            self.repair(index, *options, "--keep", first.name[:32] + ".none" if lose_meta else first.name)
            self.assertEqual([row["id"] for row in documents(index)], [0, 1, 2][not lose_meta :])


if __name__ == "__main__":
    unittest.main()
