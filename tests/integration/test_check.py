"""fastfs check passes what is sound, and finds each broken invariant and each flipped bit."""

import json
import os
import pty
import random
import re
import struct
import subprocess
import unittest

import damage
import expected
import handmade as made
import harness
from damage import copy_of, flipped, largest, patched

# In reference-postings the term "all" follows the token total: a length, 7 skip entries, 104 gaps, 104 tfs.
SKIP = 9
TAIL = SKIP + 7 * 12


def findings(source, *options):
    done = harness.run("check", *options, source, check=False)
    *lines, summary = done.stdout.decode().splitlines()
    assert done.returncode == bool(lines) and summary.endswith("ok") != bool(lines), done
    assert done.stderr.startswith(b"cure: ") == bool(lines), done
    assert all(line.startswith((b"cure: ", b"orphans: ")) for line in done.stderr.splitlines()), done
    return lines


class Sound(unittest.TestCase):
    def test_every_fixture(self):
        for index in sorted(harness.FIXTURES.glob("*/index")):
            with self.subTest(index.parent.name):
                source = expected.fixture_source(index.parent)
                self.assertEqual(findings(source) + findings(source, "--quick", "--threads", "1"), [])

    def test_every_fixture_without_its_meta(self):
        for meta in sorted(harness.FIXTURES.glob("*/index/meta.json")):
            with self.subTest(meta.parts[-3]), copy_of(meta.parts[-3]) as index:
                for file in (index / "meta.json", *index.glob(".*")):
                    file.unlink()
                self.assertEqual(findings(index) + findings(index, "--schema", meta), [])

    def test_the_summary_counts_the_files(self):
        index = harness.FIXTURES / "demo/index"
        size = sum(file.stat().st_size for file in damage.segment_files(index))
        summary = f"checksums and structure: 14 files, {size} bytes, 2 segments: ok\n"
        self.assertEqual(harness.run("check", index).stdout.decode(), summary)

    def test_progress_shows_on_a_terminal(self):
        ours, theirs = pty.openpty()
        self.addCleanup(os.close, ours)
        self.addCleanup(os.close, theirs)
        command = [harness.FASTFS, "check", harness.FIXTURES / "demo/index"]
        subprocess.run(command, stdout=subprocess.DEVNULL, stderr=theirs, timeout=harness.TIMEOUT, check=True)
        self.assertRegex(os.read(ours, 4096), rb"^\r\x1b\[Kchecking checksums: \d+%")


class Case(unittest.TestCase):
    def assert_found(self, index, extension, cause, field=None):
        (line,) = findings(index)
        place = re.fullmatch(rf'(\w{{32}})[.\d]*\.{extension}: offset (\d+): (.*) \(segment \1(, field ".*")?\)', line)
        self.assertTrue(place, line)
        self.assertIn(cause, place[3])
        self.assertEqual(place[4], field and f', field "{field}"')
        self.assertEqual(findings(index, "--quick"), [])
        return int(place[2])

    def assert_edit_found(self, fixture, extension, edit, cause, field=None, blamed=None):
        with self.subTest(cause), copy_of(fixture) as index:
            file = largest(index, extension)
            file.write_bytes(damage.sealed(file, edit(damage.body(file))))
            self.assert_found(index, blamed or extension, cause, field)


def put(offset, new):
    return lambda body: patched(body, offset, new)


def swap(old, new):
    return lambda body: patched(body, body.index(old), new)


def end_of_sections(body):
    return len(body) - 4 - int.from_bytes(body[-4:], "little")


class InvertedIndex(Case):
    def test_postings(self):
        for offset, new, cause in (
            (SKIP, b"\x7e", "do not rise to its skip entry's last"),
            (SKIP + 4, b"\x21", "bad skip entry"),
            (SKIP + 6, b"\x81", "sum of frequencies is 129, but its block's is 128"),
            (SKIP + 10, b"\x09", "best document has the fieldnorm id 9 and tf 1"),
            (SKIP + 11, b"\x09", "and tf 9, but"),
            (SKIP - 1, b"\xd3", "the skip data does not fit 1000 documents"),
            (TAIL + 1, b"\x80", "do not rise within the segment"),
            (TAIL + 103, b"\xff", "do not rise within the segment"),
            (TAIL + 104, b"\x80", "the frequency 0"),
        ):
            self.assert_edit_found("reference-postings", "idx", put(offset, new), cause, "body")

    def test_the_offset_is_the_skip_entrys(self):
        with copy_of("reference-postings") as index:
            file = largest(index, "idx")
            file.write_bytes(damage.sealed(file, patched(damage.body(file), SKIP + 3 * 12 + 6, b"\0")))
            self.assertEqual(self.assert_found(index, "idx", "sum of frequencies", "body"), SKIP + 3 * 12)

    def test_positions(self):
        cause = "1000 positions, but its frequencies add up to 1001"
        self.assert_edit_found("reference-postings", "idx", put(TAIL + 104, b"\x82"), cause, "body", blamed="pos")
        self.assert_edit_found("reference-postings", "pos", put(1, b"\x21"), "bit width above 32", "body")

    def test_a_missing_section_of_positions(self):
        no_sections = b"\x80" + made.u32(1)
        self.assert_edit_found("reference-postings", "pos", lambda _: no_sections, "but no section here", "body")

    def test_bytes_that_no_term_owns(self):
        def grow(body):
            return body[: end_of_sections(body)] + b"\x80" + body[end_of_sections(body) :]

        for extension in ("idx", "pos"):
            self.assert_edit_found("reference-postings", extension, grow, "does not end with its last term", "body")
        self.assert_edit_found("reference-postings", "fieldnorm", grow, "a length for each document")

    def test_lengths(self):
        for length in (0, 5):
            cause = f"document 999 has the length {length}, but 1 tokens"
            self.assert_edit_found("reference-postings", "fieldnorm", put(999, bytes([length])), cause, "body")
        self.assert_edit_found("rows-129", "fieldnorm", put(7, b"\0"), "document 7 has the length 0", "level")

    def test_fst_dictionary(self):
        def in_infos(offset, new):
            def edit(body):
                trailer = end_of_sections(body) - 16
                return patched(body, trailer - int.from_bytes(body[trailer : trailer + 8], "little") + offset, new)

            return edit

        for edit, cause in (
            (swap(b"ea", b"ae"), "key 1 of a dictionary is out of order"),
            (in_infos(8, b"\3"), "the term infos and the FST differ in length"),
            (in_infos(16 + 8, bytes(4)), "a term has no documents"),
            (in_infos(16 + 12, b"\1"), "term 0 does not start where the one before it ends"),
        ):
            self.assert_edit_found("reference-postings", "term", edit, cause, "body")
        table = swap(bytes(range(256)), b"\1\0")
        self.assert_edit_found("dictionary", "term", table, "table does not match its transitions", "fan")

    def test_sstable_index(self):
        def in_group(offset):
            """The first group of block addresses follows the length of that one group."""
            return lambda body: patched(body, body.index(made.u64(36)) + 8 + offset, b"\xff")

        for offset, cause in (
            (8, "index does not lead to key 0"),
            (24, "index does not lead to key"),
            (34, "a group of block addresses has the wrong length"),
        ):
            self.assert_edit_found("quickwit", "term", in_group(offset), cause, "url")

    def test_schema(self):
        for field, edit, extension, cause, named in (
            (0, lambda entry: entry["options"].update(indexed=False), "term", "the schema does not index it", None),
            (0, lambda entry: entry.update(type="ip_addr"), "term", "term 0 is no ip value", "id"),
            (0, lambda entry: entry.update(type="bool"), "term", "term 2 is no bool value", "id"),
            (0, lambda entry: entry.update(type="i64"), "fast", "no fast field for this u64 column", "id"),
            (5, lambda entry: entry["options"].update(fast=True), "fast", "a fast field has no column", "body"),
            (5, lambda entry: entry["options"].update(stored=False), "store", "a field that is not stored", "body"),
        ):
            with self.subTest(cause), copy_of("release-0.24") as index:
                damage.edit_meta(index, lambda meta, field=field, edit=edit: edit(meta["schema"][field]))
                pattern = rf"\.{extension}: offset \d+: [^\n]*{cause}[^\n]*" + (f'field "{named}"' if named else "")
                self.assertRegex("\n".join(findings(index)), pattern)

    def test_missing_frequencies(self):
        with copy_of("rows-129") as index:
            damage.edit_meta(index, lambda meta: meta["schema"][3]["options"]["indexing"].update(record="freq"))
            self.assert_found(index, "idx", "a term has no frequencies, but its field records them", "level")


class Columns(Case):
    def assert_only_broken_found(self, kind, rows, make, sound, broken, cause):
        code = {"u64": made.U64, "text": made.STR, "bool": made.BOOL, "ip_addr": made.IP}[kind]
        with self.subTest(cause):
            with made.index_of(rows, kind, fast=made.columnar(rows, code, make(sound))) as index:
                self.assertEqual(findings(index), [])
            with made.index_of(rows, kind, fast=made.columnar(rows, code, make(broken))) as index:
                self.assert_found(index, "fast", cause, "x")

    def test_values(self):
        def full(numbers):
            return made.column(made.FULL, made.values(numbers, highest=2))

        self.assert_only_broken_found("u64", 2, full, [0, 2], [0, 3], "value 1 lies outside the column's bounds")
        self.assert_only_broken_found("u64", 2, full, [0, 2], [0, 2, 1], "rows and values do not add up")
        self.assert_only_broken_found("bool", 2, full, [0, 1], [0, 2], "a bool is neither 0 nor 1")

    def test_row_indexes(self):
        def sparse(listed):
            return made.column(b"\1" + made.present(9, listed), made.values([1, 2, 3]))

        def dense(rank):
            ranks = [rank if word == 7 else min(word * 64, 5120) for word in range(1024)]
            return made.column(b"\1" + made.dense_present(5120, ranks), made.values([0] * 5120))

        def several(offsets):
            return made.column(made.multivalued(made.present(9, [1, 4, 8]), offsets), made.values([1, 2, 3]))

        self.assert_only_broken_found("u64", 9, sparse, [1, 4, 8], [4, 1, 8], "rows do not match its count")
        self.assert_only_broken_found("u64", 9, sparse, [1, 4, 8], [1, 4, 9], "rows do not match its count")
        self.assert_only_broken_found("u64", 5120, dense, 448, 449, "rows do not match its count")
        self.assert_only_broken_found("u64", 9, several, [0, 1, 2, 3], [0, 2, 1, 3], "row index does not rise")

    def test_dictionaries(self):
        def text(parts):
            keys, count, ordinals = parts
            return made.text_column(made.sstable(made.keys(*keys), count), made.values(ordinals))

        for broken, cause in (
            (([b"b", b"a"], 2, [0, 1]), "key 1 of a dictionary is out of order"),
            (([b"a", b"a"], 2, [0, 1]), "key 1 of a dictionary is out of order"),
            (([b"a", b"b", b"c"], 2, [0, 1]), "does not end after its 2 keys"),
            (([b"a", b"b"], 3, [0, 1]), "a block of keys does not fit"),
            (([b"a", b"b"], 2, [0, 2]), "the ordinal 2 is not in the column's dictionary"),
        ):
            self.assert_only_broken_found("text", 2, text, ([b"a", b"b"], 2, [0, 1]), broken, cause)

    def test_addresses(self):
        def column(parts):
            return made.column(made.FULL, made.addresses(*parts))

        sound = ([1, 3], [(10, 1), (9, 0)], 10, 20)
        for broken, cause in (
            (([1, 4], [(10, 1), (9, 0)], 10, 20), "value 1 lies outside the column's bounds"),
            (([1, 3], [(10, 1), (9, 0)], 10, 19), "an address lies outside the column's bounds"),
            (([1, 3], [(10, 1), (0, 0)], 10, 20), "the ranges of addresses do not rise"),
        ):
            self.assert_only_broken_found("ip_addr", 2, column, sound, broken, cause)


class StoreAndDeletes(Case):
    def test_documents(self):
        for block, cause, field in (
            (made.store_block(made.document(0, b"\x81a")), None, None),
            (made.store_block(made.document(0, b"\x81\xff")), "document 0 has text that is not UTF-8", "x"),
            (made.store_block(made.document(9, b"\2")), "a bool that is neither 0 nor 1", "x"),
            (made.store_block(made.document(99, b"")), "unknown type 99", None),
            (made.store_block(made.document(9, b"\1\1")), "bytes follow a stored document", None),
            (made.store_block(b"\x81" + made.u32(1) + b"\x0b"), "field 1 is not in the schema", None),
            (b"\x80" + made.u32(2) + made.u32(1), "a stored document lies outside its section", None),
            (b"\x80\x80" + struct.pack("<III", 0, 1, 2), "block and its checkpoint differ in documents", None),
        ):
            with self.subTest(cause), made.index_of(stored=made.store(block)) as index:
                if cause:
                    self.assert_found(index, "store", cause, field)
                else:
                    self.assertEqual(findings(index), [])

    def test_blocks_and_their_index(self):
        def misdirect(body):
            """The top layer follows the layers' ends, and starts with a count, document 0 and offset 0."""
            at = body.index(made.vints(0, 0), int.from_bytes(body[-24:-16], "little")) + 2
            return flipped(body, at * 8)

        self.assert_edit_found("store-none", "store", misdirect, "a layer of the store's index does not lead")
        self.assert_edit_found("store-lz4", "store", lambda body: flipped(body, 0), "bad lz4 block")
        self.assert_edit_found("store-zstd", "store", put(1, b"\x40"), "a store block is shorter than it says")
        with made.index_of(docs=2, stored=made.store(made.store_block(b"\x80"))) as index:
            self.assert_found(index, "store", "the file has 1 documents, but the segment 2")

    def test_deletes(self):
        def bit_in_padding(body):
            alive = next(bit for bit in range(32, 96) if body[bit // 8] >> bit % 8 & 1)
            return flipped(flipped(body, alive), len(body) * 8 - 1)

        for edit in (lambda body: flipped(body, 32), lambda body: flipped(body, 0), bit_in_padding):
            self.assert_edit_found("release-0.24", "del", edit, "not the 4 deletes among 140 documents")


class Files(unittest.TestCase):
    def test_every_damaged_file_is_reported(self):
        with copy_of("demo") as index:
            files = damage.segment_files(index)
            for number, file in enumerate(files):
                contents = file.read_bytes()
                file.unlink()
                if number % 3:
                    file.write_bytes(flipped(contents, 3) if number % 3 == 1 else contents[:-1])
            for options in ([], ["--quick"]):
                self.assertEqual({line.split(":")[0] for line in findings(index, *options)}, {f.name for f in files})
                self.assertIn(b"14 bad files", harness.run("check", *options, index, check=False).stdout)

    def test_a_bad_checksum_is_traced_to_its_field(self):
        with copy_of("reference-postings") as index:
            file = largest(index, "idx")
            file.write_bytes(flipped(file.read_bytes(), (SKIP + 6) * 8))
            whole, part = findings(index)
            self.assertRegex(whole, "offset 0: the checksum of these")
            self.assertRegex(part, f'offset {SKIP}: .*field "body"')

    def test_a_large_file_is_summed_in_parts(self):
        text = random.Random(1).randbytes(9 << 20)
        with made.index_of(
            stored=made.store(made.store_block(made.document(4, made.vints(len(text)) + text)))
        ) as index:
            self.assertEqual(findings(index), [])
            file = largest(index, "store")
            for mebibyte in (1, 5, 8):
                with damage.replaced(file, flipped(file.read_bytes(), mebibyte << 23)):
                    self.assertRegex(*findings(index, "--quick"), "the checksum of these")

    def test_the_list_of_managed_files(self):
        for text in (b"[", b"{}", b"[1]"):
            with self.subTest(text), copy_of("rows-129") as index:
                (index / ".managed.json").write_bytes(text)
                self.assertRegex(*findings(index), r"^\.managed\.json: offset")

    def test_a_cut_file_is_not_called_old_beside_siblings_that_have_footers(self):
        with copy_of("demo") as index:
            store = largest(index, "store")
            store.write_bytes(store.read_bytes()[:-10])
            for message in (*findings(index), harness.run("cat", index, "store/info", check=False).stderr.decode()):
                self.assertIn("cut short", message)
                self.assertNotIn("too old", message)

    def test_a_lost_meta_json(self):
        for witness in (".managed.json", ".tantivy-meta.lock", ".tantivy-writer.lock"):
            with self.subTest(witness), copy_of("demo") as index:
                for file in (index / "meta.json", *index.glob(".*")):
                    file.unlink()
                (index / witness).write_text("[]")
                line = f"meta.json: offset 0: the file is missing, though {witness} shows that this was an index"
                for options in ([], ["--quick"], ["--schema", harness.FIXTURES / "demo/index/meta.json"]):
                    self.assertEqual(findings(index, *options), [line])
                for file in damage.segment_files(index):
                    file.unlink()
                self.assertEqual(findings(index), [line] * (witness == ".managed.json"))

    def test_a_broken_meta_json_is_found_though_a_schema_opens_the_index(self):
        with copy_of("demo") as index:
            (index / "meta.json").write_text('{"segments":')
            self.assertRegex(*findings(index, "--schema", harness.FIXTURES / "demo/index/meta.json"), "^meta.json: ")

    def test_a_finding_in_a_folder_of_splits_names_the_split(self):
        with copy_of("splits") as index:
            split = index / "split-b.split"
            split.write_bytes(flipped(split.read_bytes(), 0))
            self.assertRegex(findings(index, "--quick")[0], r"the checksum .* of split-b\.split\)$")


class Cures(unittest.TestCase):
    def cures(self, source):
        return harness.run("check", source, check=False).stderr.decode().replace(str(source.resolve()), "X")

    def test_each_kind_of_finding_has_its_cure(self):
        with copy_of("demo") as index:
            self.assertEqual(self.cures(index), "")
            store = largest(index, "store")
            for file, contents, cure in (
                (store, None, ": fastfs repair X\n"),
                (store, flipped(store.read_bytes(), 9), ": fastfs repair X\n"),
                (index / "meta.json", None, ": fastfs repair X --schema FILE\n"),
                (index / ".managed.json", b"[", ": fastfs gc X\n"),
                (store, damage.sealed(store, patched(damage.body(store), -28, b"\7")), "the tantivy that wrote it\n"),
            ):
                with self.subTest(cure), damage.replaced(file, contents):
                    self.assertRegex(self.cures(index), f"^cure: .*{cure}$")
            store.rename(index / "elsewhere")
            store.symlink_to("elsewhere")
            self.assertRegex(self.cures(index), "^cure: .*make it a regular file that you may read\n$")

    def test_a_split_cannot_be_repaired(self):
        with copy_of("splits") as index:
            split = index / "split-b.split"
            split.write_bytes(flipped(split.read_bytes(), 0))
            self.assertRegex(self.cures(index), "^cure: restore the bad files from a copy;")

    def test_orphans_are_mentioned_but_are_no_finding(self):
        with copy_of("demo") as index:
            (index / f"{1:032x}.idx").write_bytes(b"12345")
            (index / "notes.txt").write_bytes(b"1")
            self.assertEqual(findings(index), [])
            self.assertRegex(self.cures(index), "^orphans: 1 file of 5 bytes .*: fastfs gc X\n$")


class FlippedBits(unittest.TestCase):
    """One run checks many flips: each is in a copy of the segment under an id of its own."""

    def unreported(self, fixture, flips, *options):
        with copy_of(fixture) as index:
            files = {file.name[33:]: file for file in damage.segment_files(index)}
            meta = json.loads((index / "meta.json").read_bytes())
            (segment,) = meta["segments"]
            names = {}
            for number, (victim, bit) in enumerate(flips(files)):
                for extension, file in files.items():
                    copy = index / f"{number:032x}.{extension}"
                    if extension == victim:
                        copy.write_bytes(flipped(file.read_bytes(), bit))
                        names[copy.name] = (file.read_bytes(), bit)
                    else:
                        copy.hardlink_to(file)
                meta["segments"].append({**segment, "segment_id": f"{number:032x}"})
            (index / "meta.json").write_text(json.dumps(meta))
            reported = {line.split(":")[0] for line in findings(index, *options)}
            self.assertEqual(reported - set(names), set(), "a sound file was blamed")
            return [names[name] for name in set(names) - reported]

    def footer_bits(self, extension):
        def flips(files):
            file = files[extension]
            return [(extension, bit) for bit in range(len(damage.body(file)) * 8, file.stat().st_size * 8)]

        return flips

    def test_in_bodies(self):
        def flips(files):
            bits = random.Random(5)
            return [
                (name, bits.randrange(len(damage.body(file)) * 8)) for name, file in files.items() for _ in range(40)
            ]

        for fixture in ("release-0.20", "release-0.26", "rows-129"):
            with self.subTest(fixture):
                self.assertEqual(self.unreported(fixture, flips), [])

    def test_every_bit_of_a_footer(self):
        self.assertEqual(self.unreported("release-0.26", self.footer_bits("idx"), "--quick"), [])

    def test_in_deletes_only_the_release_number_can_hide_one(self):
        for contents, bit in self.unreported("release-0.26", self.footer_bits("142.del"), "--quick"):
            self.assertRegex(contents[: bit // 8 + 1], rb'"(major|minor|patch|index_format_version)":\d+$')


if __name__ == "__main__":
    unittest.main()
