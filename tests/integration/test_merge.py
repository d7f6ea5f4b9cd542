"""`fastfs merge` and `fastfs rewrite` keep every answer, and a kill or a fault leaves the old commit or the new."""

import collections
import fcntl
import json
import os
import re
import shutil
import signal
import subprocess
import unittest
from unittest import mock

import test_allocations
from harness import FASTFS, FIXTURES, TIMEOUT, cat, execute, ls, mounted, run, wait_until
from ingesting import IngestCase, documents, field, index_files, schema_of, table


def sizes(index):
    return [int(segment["docs"]) for segment in table(cat(index, "segments.csv"))]


def answers(index):
    """The documents, and the values and postings of the live ones under their numbers among those."""
    stored = [json.loads(line) for line in cat(index, "store/docs.jsonl").splitlines()]
    ranks = {b"%d" % doc.pop("_doc"): b"%d" % rank for rank, doc in enumerate(stored)}
    paths = [f"fast/{name}/values.csv" for name in ls(index, "fast")]
    columns = re.sub(rb"(?m)^\d+(?=,)", lambda found: ranks[found[0]], cat(index, *paths)) if paths else b""
    postings = table(cat(index, "fields/body/postings.csv")) if "body" in ls(index, "fields") else []
    return stored, columns.replace(b"doc,value\n", b""), [row | {"doc": ranks[row["doc"].encode()]} for row in postings]


class Case(IngestCase):
    def fixture(self, name):
        return shutil.copytree(FIXTURES / name / "index", self.folder(), dirs_exist_ok=True)

    def in_segments(self, *counts):
        index = self.folder()
        for number, count in enumerate(counts):
            rows = "".join(f"{100 * number + n},all of w{n} here\n" for n in range(count))
            self.ingest("a.csv", "id,body\n" + rows, index=index)
        return index

    def assert_fails(self, index, reason, *args):
        before = index_files(index)
        done = run(*args, check=False)
        self.assertRegex(done.stderr.decode(), reason)
        self.assertEqual((done.returncode, index_files(index)), (1, before))


class Merge(Case):
    def test_the_answers_stay(self):
        for name in ("demo", "release-mixed", "release-0.20", "quickwit", "store-zstd", "written-by-0.1"):
            with self.subTest(name):
                index = self.fixture(name)
                before = answers(index)
                run("merge", index)
                self.assertEqual((answers(index), sizes(index)), (before, [len(before[0])]))
                run("check", index)
                self.assertEqual(len(list(index.glob("?" * 32 + ".*"))), 6)

    def test_a_tokenizer_that_fastfs_does_not_know(self):
        index = self.in_segments(2, 3)
        (index / "meta.json").write_text((index / "meta.json").read_text().replace('"default"', '"theirs"'))
        before = answers(index)
        self.assertEqual(run("merge", index).stdout, b"merged 2 segments into 1: 5 documents kept, 0 deleted dropped\n")
        self.assertEqual(answers(index), before)

    def test_a_number_of_segments_leaves_the_large_alone(self):
        index = self.in_segments(1, 2, 50, 1, 1, 1)
        before = answers(index)
        for most, expected in ((9, [1, 2, 50, 1, 1, 1]), (3, [3, 50, 3]), (2, [53, 3])):
            run("merge", "--segments", str(most), index)
            self.assertEqual((sizes(index), answers(index)), (expected, before))

    def test_a_sorted_index_puts_missing_values_lowest_and_keeps_the_order_of_ties(self):
        for order, expected in (("Asc", "cdaebf"), ("Desc", "bfaecd")):
            index = self.index_with(field("n", "i64"), field("name", "text"))
            for rows in ([(None, "c"), (-1, "a"), (5, "b")], [(None, "d"), (-1, "e"), (5, "f")]):
                lines = (json.dumps({"n": n, "name": name}) for n, name in rows[:: 1 if order == "Asc" else -1])
                self.ingest("a.jsonl", "\n".join(lines), index=index)
            meta = json.loads((index / "meta.json").read_text())
            meta["index_settings"]["sort_by_field"] = {"field": "n", "order": order}
            (index / "meta.json").write_text(json.dumps(meta))
            run("merge", index)
            self.assertEqual("".join(doc["name"] for doc in documents(index)), expected)
            self.assertEqual(cat(index, "search/name:a/hits.csv"), b"doc\n2\n")
            self.assertIn(b"no longer sorted", run("rewrite", "--release", "0.25", index, self.folder()).stdout)
            run("rewrite", index, new := self.folder())
            self.assertEqual(json.loads((new / "meta.json").read_text())["index_settings"], meta["index_settings"])

    def test_a_dry_run_and_nothing_to_do_change_nothing(self):
        index = self.fixture("release-0.22")
        before = sorted(index.iterdir())
        self.assertRegex(run("merge", "--dry-run", index).stdout, rb"would merge 1 segment .* 4 deleted dropped")
        self.assertEqual(sorted(index.iterdir()), before)
        run("merge", index)
        before = index_files(index)
        self.assertIn(b"nothing to merge", run("merge", index).stdout)
        self.assertEqual(index_files(index), before)

    def test_a_mount_follows_and_an_open_file_stays(self):
        index = self.in_segments(2, 3)
        with mounted(index) as point, (point / "store/docs.jsonl").open() as old:
            run("merge", index)
            wait_until(lambda: "segments=1\n" in (point / "info").read_text())
            self.assertEqual(old.read(), (point / "store/docs.jsonl").read_text())

    def test_damage_is_not_given_a_new_checksum(self):
        for suffix in ("term", "idx", "pos", "fieldnorm", "fast", "store"):
            index = self.in_segments(2, 3)
            path = min(index.glob(f"*.{suffix}"))
            path.write_bytes(bytes([path.read_bytes()[0] ^ 1]) + path.read_bytes()[1:])
            self.assert_fails(index, f"{path.name}.*checksum", "merge", index)
            self.assert_fails(index, f"{path.name}.*checksum", "rewrite", index, self.scratch / "new")
            self.assertFalse((self.scratch / "new").exists())

    def test_refusals(self):
        index, empty = self.in_segments(1, 1), self.folder()
        with (index / ".tantivy-writer.lock").open("w") as lock:
            fcntl.flock(lock, fcntl.LOCK_EX)
            self.assert_fails(index, "another writer", "merge", index)
        self.assertEqual(run("merge", "--segments", "0", index, check=False).returncode, 2)
        self.assert_fails(empty, "no meta.json", "merge", empty)
        self.assertEqual(list(empty.iterdir()), [])
        meta = json.loads((index / "meta.json").read_text()) | {"persisted_custom_extensions": ["vec"]}
        (index / "meta.json").write_text(json.dumps(meta))
        self.assert_fails(index, "plugin", "merge", index)


class Rewrite(Case):
    def rewrite(self, index, *options, schema=None):
        new = self.folder() / "new"
        given = ("--schema", self.file("s.json", json.dumps(schema))) if schema else ()
        self.said = run("rewrite", *options, *given, index, new).stdout.decode()
        run("check", new)
        return new

    def unstored(self):
        """`body` is only indexed, and `n` only fast."""
        body, number = field("body", "text"), field("n", "i64")
        body["options"] |= {"stored": False, "fast": False}
        number["options"] |= {"stored": False, "indexed": False}
        schema = [field("id", "u64"), body, number, field("note", "text")]
        rows = '{"id":1,"body":"red fox","n":[-1,2],"note":"A-b"}\n{"id":2,"body":"fox red"}\n'
        return self.ingest("a.jsonl", rows, index=self.index_with(*schema)), schema

    def test_a_replaced_default_is_not_taken_for_the_built_in_one(self):
        index, stemming = self.index_with(field("t", "text")), "--analyzer=default=simple+lower+stop:en+stem:en"
        run("ingest", stemming, index, "-", input=b'{"t":"The running dogs"}\n')
        self.assert_fails(index, "--analyzer default=CHAIN", "rewrite", index, self.folder(), "--type", "t=text")
        self.assertEqual(ls(self.rewrite(index, "--type", "t=text", stemming), "idx/t"), ["dog", "run"])

    def test_what_has_no_effect_or_loses_digits_is_said(self):
        index = FIXTURES / "demo/index"
        self.rewrite(index, "--analyzer=typo=simple", "--release=0.22")
        self.assertRegex(self.said, "(?s)tokenizer typo.*no effect.*cut to microseconds")
        self.rewrite(index, "--analyzer=raw=raw")
        self.assertNotRegex(self.said, "no effect|microseconds")

    def test_a_new_type_that_rounds_a_value_is_said(self):
        pi = "3.14159265358979323846"
        index = self.ingest("a.csv", f"a,b\n1.5,1.50\n{pi},2\n", "--type=a=raw", "--type=b=raw")
        self.rewrite(index, "--type=a=f64", "--type=b=f64")
        self.assertIn(f'a: "{pi}" has more digits', self.said)
        self.assertEqual(self.said.count("more digits"), 1)

    def test_a_column_keeps_the_nanoseconds_that_an_old_store_cut(self):
        moment = "2024-01-01T00:00:00.123456789Z"
        index = self.ingest("a.csv", f"t\n{moment}\n", "--release=0.22")
        for kind, source in (("date", index), ("raw", self.rewrite(index, "--release=0.24"))):
            self.assertEqual(table(cat(self.rewrite(source, f"--type=t={kind}"), "select/t.csv"))[0]["t"], moment)

    def test_a_json_field_keeps_its_way_with_dots(self):
        dotted = field("j", "json_object")
        dotted["options"]["expand_dots_enabled"] = True
        index = self.ingest("a.jsonl", '{"j":{"a.b":1}}', index=self.index_with(dotted))
        self.assertEqual(cat(self.rewrite(index, "--type=j=json"), "search/j.a.b:1/count"), b"1\n")

    def test_an_unchanged_schema_keeps_the_answers(self):
        for name in ("demo", "quickwit", "release-0.22", "split", "splits"):
            with self.subTest(name):
                index = FIXTURES / name / "index"
                index = next(index.glob("*.split"), index) if name == "split" else index
                self.assertEqual(answers(self.rewrite(index)), answers(index))

    def test_fields_are_dropped_moved_and_added_around_unstored_postings(self):
        index, (_, body, _, note) = self.unstored()
        new = self.rewrite(index, schema=[field("fresh", "bool"), note, field("n", "i64"), body])
        self.assertEqual(documents(new), [{"note": "A-b", "n": [-1, 2]}, {}])
        self.assertEqual(cat(new, 'search/body:"fox red"/hits.csv', "search/n:2/count"), b"doc\n1\n1\n")
        lines = "fresh: new\nnote: carried over\nn: indexed anew\nbody: carried over\nid: dropped\n"
        self.assertEqual(self.said, lines + "wrote 2 documents in 1 segment for tantivy 0.27\n")

    def test_less_detail_needs_no_values(self):
        index, schema = self.unstored()
        schema[1]["options"]["indexing"] |= {"record": "basic", "fieldnorms": False}
        self.assertEqual(cat(self.rewrite(index, schema=schema), "search/body:fox/count"), b"2\n")

    def test_an_analyzer(self):
        index, schema = self.unstored()
        schema[3]["options"]["indexing"]["tokenizer"] = "mine"
        new = self.rewrite(index, "--analyzer", "mine=whitespace+lower", schema=schema)
        self.assertEqual([row["term"] for row in table(cat(new, "fields/note/terms.csv"))], ["a-b"])

    def test_types_and_keys_of_the_dynamic_field(self):
        index = self.index_with(field("zip", "u64"), field("day", "text"), field("_dynamic", "json_object"))
        rows = [{"zip": 1234, "day": "2024-01-31", "late": "7", "other": 1}, {"late": "none"}, {"late": [8, 9]}]
        self.ingest("a.jsonl", "\n".join(map(json.dumps, rows)), index=index)
        new = self.rewrite(index, "--type", "zip=raw", "--type", "day=date", "--type", "late=u64")
        first = {"zip": "1234", "day": "2024-01-31T00:00:00Z", "late": 7, "_dynamic": {"other": 1}}
        self.assertEqual(documents(new), [first, {"_dynamic": {"late": "none"}}, {"late": [8, 9]}])
        self.assertEqual(cat(new, "search/late:[7 TO 8]/count", "search/_dynamic.late:7/count"), b"2\n0\n")

    def test_releases_keep_dates_and_json_terms(self):
        row = '{"id":9999,"attrs":{"price":5.0,"at":"2024-05-06T07:08:09Z"}}'
        index = self.ingest("a.jsonl", row, index=self.fixture("release-0.20"))
        for release in ("0.27", "0.22", "0.21"):
            before, index = documents(index), self.rewrite(index, "--release", release)
            self.assertEqual(documents(index), before)
            self.assertIn(release.encode(), cat(index, "files.csv"))
            term = "5@i64" if release == "0.27" else "5.0@f64"
            self.assertEqual([row["name"] for row in table(cat(index, "fields/attrs.price/terms.csv"))], [term])
            self.assertIn(b"2024-05-06T07:08:09Z@date", cat(index, "fields/attrs.at/terms.csv"))

    def test_little_memory_gives_the_same_segment(self):
        index = self.ingest("a.csv", "id,body\n" + "".join(f"{n},w{n} x{n} and y{n}\n" for n in range(4000)))
        small, large = (self.rewrite(index, "--type", "body=raw", "--memory", size) for size in ("1M", "99M"))
        self.assertEqual((answers(small), sizes(small)), (answers(large), [4000]))

    def test_refusals_leave_nothing(self):
        (index, _), new = self.unstored(), self.scratch / "new"
        for reason, *options in (
            ('"body": its values are needed', "--type", "body=raw"),
            ('"body": its values are needed', "--analyzer", "default=whitespace"),
            ('document 0: field "note".*A-b', "--type", "note=u64"),
            ("no such field", "--type", "nte=u64"),
        ):
            for dry_run in ((), ("--dry-run",)):
                self.assert_fails(index, reason, "rewrite", *dry_run, *options, index, new)
        self.assertIn(b"would write 2 documents", run("rewrite", "--dry-run", index, new).stdout)
        self.assertFalse(new.exists())
        self.assert_fails(index, "needs an empty folder", "rewrite", index, index)

    def test_an_index_without_documents(self):
        new = self.rewrite(self.index_with(field("id", "u64")), "--type", "id=i64")
        self.assertEqual(schema_of(new)[0]["type"], "i64")


class Allocations(test_allocations.Sweep):
    """The first allocation from each stack fails in turn, as under a sanitizer; with EVERY_CALL set, each one."""

    def judge(self, right, done):
        committed = (self.index / "meta.json").exists() and len(sizes(self.index)) == 1
        self.assertEqual(committed, not done.returncode)
        if committed:
            self.assertEqual(cat(self.index, *self.PATHS, options=["--verify"]), self.expected)

    PATHS = ("store/docs.jsonl", "fast/a.k/values.csv", "fields/a.k/postings.csv")

    def sweep(self, files, *command):
        start = self.folder / "start"
        start.mkdir()
        for number in range(files):
            run("ingest", start, "-", input=b'{"n":%d,"a":{"k":["x y","z"]}}' % number)
        self.index, self.expected = self.folder / "index", cat(start, *self.PATHS)

        def reset():
            shutil.rmtree(self.index, ignore_errors=True)
            if files > 1:
                shutil.copytree(start, self.index)

        if "EVERY_CALL" not in os.environ:
            self.enterContext(mock.patch("harness.is_instrumented", return_value=True))
        self.attempts(*command, *([] if files > 1 else [start]), self.index, before=reset)

    def test_merge(self):
        self.sweep(2, "merge")

    def test_rewrite(self):
        self.sweep(1, "rewrite", "--type", "n=u64")


class Faults(Case):
    """strace kills the verb at, and fails, each call that changes the disk."""

    CALLS = ("write", "pwrite64", "fsync", "renameat", "renameat2", "unlinkat", "mkdirat", "openat", "ftruncate")

    def setUp(self):
        super().setUp()
        if execute(["strace", "true"], check=False).returncode:
            self.skipTest("strace may not trace here")
        self.index, self.trace = self.scratch / "index", self.scratch / "trace"

    def traced(self, start, command, *options):
        shutil.rmtree(self.index, ignore_errors=True)
        shutil.copytree(start, self.index)
        strace = ["strace", "-y", "-o", self.trace, "-e", "trace=?" + ",?".join(self.CALLS), *options]
        env = {**os.environ, "ASAN_OPTIONS": "detect_leaks=0"}
        words = [*strace, FASTFS, *command, "--threads=1"]
        done = subprocess.run(words, capture_output=True, timeout=TIMEOUT, env=env, check=False)
        self.assertNotRegex(done.stderr, b"Sanitizer|runtime error:")
        return done

    def sweep(self, start, command, judge, step=1):
        self.traced(start, command)
        counts, places = collections.Counter(), []
        for line in self.trace.read_text().splitlines():
            name = line.split("(")[0]
            counts[name] += 1
            if f"<{self.index}" in line and (name != "openat" or "O_CREAT" in line):
                places.append((name, counts[name]))
        self.assertGreater(len(places), 30)
        outcomes = set()
        for name, number in places[:: -1 if "EVERY_CALL" in os.environ else -step]:
            for fault in ("signal=KILL", "error=ENOSPC"):
                with self.subTest(name, number=number, fault=fault):
                    status = self.traced(start, command, "-e", f"inject={name}:{fault}:when={number}").returncode
                    self.assertIn(status, (-signal.SIGKILL,) if "KILL" in fault else (0, 1))
                    committed = judge()
                    self.assertTrue(status < 0 or committed == (status == 0))
                    outcomes.add(committed)
                    self.assertEqual(len(list(self.index.glob("?" * 32 + ".*"))), 6)
        self.assertEqual(outcomes, {False, True})

    def test_merge(self):
        start = self.in_segments(2, 3)
        old, rows = (start / "meta.json").read_bytes(), cat(start, "store/docs.jsonl")

        def judge():
            committed = (self.index / "meta.json").read_bytes() != old
            run("merge", self.index)
            self.assertEqual(cat(self.index, "store/docs.jsonl", options=["--verify"]), rows)
            return committed

        self.sweep(start, ["merge", self.index], judge)

    def test_undo_after_a_merge(self):
        start = self.in_segments(2, 3)
        run("merge", start)
        rows = documents(start)

        def judge():
            committed = documents(self.index) != rows
            if not committed:
                run("undo", self.index, "1")
            run("merge", self.index)
            self.assertEqual(documents(self.index), rows[2:])
            return committed

        self.sweep(start, ["undo", self.index, "1"], judge)

    def test_rewrite(self):
        """Its commit is a first ingest's, so it takes each fifth call unless EVERY_CALL is set."""
        source = self.in_segments(3)
        command, rows = ["rewrite", source, self.index], cat(source, "store/docs.jsonl")

        def judge():
            committed = (self.index / "meta.json").exists()
            if not committed:
                run(*command)
            self.assertEqual(cat(self.index, "store/docs.jsonl", options=["--verify"]), rows)
            return committed

        self.sweep(self.folder(), command, judge, step=5)


if __name__ == "__main__":
    unittest.main()
