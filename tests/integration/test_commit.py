"""What a commit does about the index's release, a schema that tantivy would refuse, and other writers."""

import fcntl
import json
import os
import re
import shutil
import signal
import subprocess
import unittest
from pathlib import Path

from harness import FASTFS, FIXTURES, TIMEOUT, cat, execute, mounted, run, wait_until
from ingesting import IngestCase, documents, field, index_files

SCHEMA = [field("id", "u64"), field("body", "text")]


def read_meta(index):
    return json.loads((index / "meta.json").read_bytes())


def ids(index):
    return [segment["segment_id"].replace("-", "") for segment in read_meta(index)["segments"]]


def stamp(index):
    """The release and the index format of the last segment."""
    found = re.search(rb'"minor":(\d+).*version":(\d)', (index / f"{ids(index)[-1]}.term").read_bytes())
    return int(found[1]), int(found[2])


def restamp(index, old, new):
    for path in index.glob("?" * 32 + ".*"):
        path.write_bytes(path.read_bytes().replace(b'"minor":%d' % old, b'"minor":%d' % new))
    return index


class Case(IngestCase):
    def fixture(self, release):
        return shutil.copytree(FIXTURES / f"release-0.{release}" / "index", self.folder(), dirs_exist_ok=True)

    def by_application(self, *fields):
        index = self.index_with(*fields)
        shutil.rmtree(index / ".fastfs")
        return index

    def add(self, index, *options, row=None):
        """Returns the notes."""
        row = row or json.dumps({"id": len(list(index.iterdir()))})
        return run("ingest", *options, index, self.file("a.jsonl", row)).stderr.decode()


class Releases(Case):
    def test_rows_are_written_as_the_index_is(self):
        row = '{"id":9999,"when":"2024-05-06T07:08:09Z","attrs":{"price":5.0}}'
        for release, version in ((20, 5), (21, 5), (22, 6), (24, 7), (25, 7), (26, 7)):
            with self.subTest(release):
                index = self.fixture(release)
                self.assertEqual((self.add(index, row=row), stamp(index)), ("", (release, version)))
                self.assertEqual(documents(index)[-1], json.loads(row))
                self.assertEqual(cat(index, "search/attrs.price:5.0/count"), b"1\n")
                run("check", index)

    def test_through_a_mount(self):
        for index, options in ((self.fixture(22), ()), (self.folder(), ("release=0.22",))):
            with mounted(index, *options) as point:
                (point / "ingest" / "a.jsonl").write_text('{"id":9999}\n')
                self.assertEqual((point / "search/id:9999/count").read_text(), "1\n")
            self.assertEqual(stamp(index), (22, 6))

    def test_an_unpublished_release_goes_by_its_layers(self):
        index = self.fixture(24)
        for path in index.glob("?" * 32 + ".*"):
            path.write_bytes(path.read_bytes().replace(b'format_version":7', b'format_version":6'))
        self.add(restamp(index, 24, 23), row='{"when":"2024-05-06T07:08:09.000000001Z"}')
        self.assertEqual((stamp(index), documents(index)[-1]), ((23, 6), {"when": "2024-05-06T07:08:09.000000001Z"}))
        run("rewrite", index, self.scratch / "new")
        self.assertEqual(documents(self.scratch / "new"), documents(index))

    def test_quickwit_0_6_0_calls_itself_0_19(self):
        index = restamp(self.fixture(20), 20, 19)
        self.assertEqual(documents(index), documents(self.fixture(20)))
        self.add(index)
        run("check", index)

    def test_the_real_0_19_is_too_old(self):
        index = restamp(self.fixture(20), 20, 19)
        for path in index.glob("*.fast"):
            path.write_bytes(path.read_bytes().replace(b"\x02\x71\x77\x42{", b"\x10\0\0\0{"))
        self.assertIn(b"0.19.", run("cat", index, "fast/id/values.csv", check=False).stderr)
        self.assert_refused("a.jsonl", '{"id":1}', "too old", index=index)

    def test_a_new_index_keeps_its_release_while_it_is_empty(self):
        for options, expected in (((), (27, 7)), (("--release", "0.21.1"), (21, 5))):
            index = self.ingest("schema.json", json.dumps([*SCHEMA, field("when", "date")]), *options)
            self.assertEqual((self.add(index), stamp(index)), ("", expected))

    def test_an_application_s_empty_index_gets_the_format_that_all_read(self):
        index = self.by_application(*SCHEMA)
        for _ in range(2):
            self.assertEqual((self.add(index), stamp(index)), ("", (27, 5)))
        for options, expected in (((), (27, 5)), (("--type", "id=json"), (27, 7))):
            run("rewrite", *options, index, new := self.folder())
            self.assertEqual(stamp(new), expected)
        self.assertEqual((self.add(index, "--release", "0.22"), stamp(index)), ("", (22, 6)))

    def test_dates_and_json_get_the_newest_format_and_a_note(self):
        for kind in ("date", "json_object"):
            index, named = (self.by_application(*SCHEMA, field("more", kind)) for _ in range(2))
            self.assertRegex(self.add(index), "note: .*will not open.*--release")
            self.assertEqual((self.add(index), stamp(index)), ("", (27, 7)))
            self.assertEqual((self.add(named, "--release", "0.22"), stamp(named)), ("", (22, 6)))

    def test_refusals(self):
        for release in ("0.19", "0.23", "0.28", "22", "0.22x", "0.22.", ""):
            self.assertEqual(run("ingest", "--release", release, self.folder(), "-", check=False).returncode, 2)
        old = ("--release", "0.22")
        self.assert_refused("a.csv", "id\n1\n", "0.24", "rewrite", options=old, index=self.fixture(24))
        self.assert_refused("schema.json", '[{"name":"t","type":"tie_breaker"}]', "tie-breaker", options=old)
        self.assert_refused("a.jsonl", '{"attrs":5}', "object", index=self.fixture(21))


class Schemas(Case):
    def test_what_tantivy_would_refuse(self):
        cases = [("u64", {key: value}, key) for key, value in (("coerce", "true"), ("coerce", 1), ("stored", None))]
        cases += [("text", {"indexing": {key: None}}, key) for key in ("tokenizer", "record", "fieldnorms")]
        cases += [("text", {"indexing": {"fieldnorms": "false"}}, "fieldnorms"), ("text", {"coerce": 0}, "coerce")]
        cases += [("date", {"precision": None}, "precision"), ("date", {"fieldnorms": "false"}, "fieldnorms")]
        cases += [("text", {"fast": {"with_tokenizer": 1}}, "fast"), ("bytes", [], "options")]
        cases += [("text", {"indexing": {"record": "basic\0"}}, "NUL"), ("i64", {"note": float("nan")}, "finite")]
        for kind, options, word in cases:
            with self.subTest(kind, options=options):
                schema = json.dumps([{"name": "x", "type": kind, "options": options}])
                self.assert_refused("a.jsonl", "{}", word, options=("--schema", self.file("s.json", schema)))


class Leftovers(Case):
    def test_a_missing_live_file_gets_a_note(self):
        for suffix in ("term", "pos", "del"):
            index = self.fixture(24)
            (path,) = index.glob(f"*.{suffix}")
            path.unlink()
            self.assertRegex(self.add(index), f"note: the index lacks {path.name}.*fastfs check")
            self.assertEqual(stamp(index), (24, 7))

    def forgotten(self):
        """As after a tantivy process has merged our first segment away, without knowing of its files."""
        index = self.ingest("b.csv", "id\n2\n", index=self.ingest("a.csv", "id\n1\n"))
        first, meta = ids(index)[0], read_meta(index)
        (index / "meta.json").write_text(json.dumps(meta | {"segments": meta["segments"][1:]}))
        (index / ".managed.json").write_text('["meta.json"]')
        return index, first

    def test_our_files_that_tantivy_forgot_are_cleared_and_no_others(self):
        index, first = self.forgotten()
        stranger = shutil.copy(index / f"{first}.store", index / f"{'a' * 32}.store")
        self.add(index)
        self.assertEqual((list(index.glob(f"{first}.*")), stranger.exists()), ([], True))
        managed = json.loads((index / ".managed.json").read_text())
        self.assertEqual(sorted(managed), sorted(set(index_files(index)) - {".managed.json", stranger.name}))

    def test_they_stay_beside_a_missing_file(self):
        index, first = self.forgotten()
        (index / f"{ids(index)[0]}.store").unlink()
        self.add(index)
        self.assertEqual(len(list(index.glob(f"{first}.*"))), 6)

    def test_files_are_removed_only_under_the_readers_lock(self):
        index = self.fixture(24)
        (old,) = ids(index)
        with (index / ".tantivy-meta.lock").open("w") as lock:
            fcntl.flock(lock, fcntl.LOCK_EX)
            with subprocess.Popen([FASTFS, "merge", index], stdout=subprocess.DEVNULL) as merge:
                wait_until(lambda: ids(index) != [old])
                self.assertEqual(len(list(index.glob(f"{old}.*"))), 7)
                fcntl.flock(lock, fcntl.LOCK_UN)
        self.assertEqual((merge.returncode, list(index.glob(f"{old}.*"))), (0, []))


class DroppedWriter(Case):
    """A tantivy writer that was dropped has freed the lock, and may still finish a merge."""

    def setUp(self):
        super().setUp()
        if execute(["strace", "true"], check=False).returncode:
            self.skipTest("strace may not trace here")
        self.start = self.ingest("b.csv", "id\n2\n", index=self.ingest("a.csv", "id\n1\n"))
        self.merged = shutil.copytree(self.start, self.scratch / "merged")
        run("merge", self.merged)
        self.index, self.trace, self.drop = (
            self.scratch / "index",
            self.scratch / "trace",
            self.file("c.csv", "id\n3\n"),
        )

    def begin_merge(self):
        shutil.rmtree(self.index, ignore_errors=True)
        shutil.copytree(self.start, self.index)
        for path in self.merged.glob(f"{ids(self.merged)[0]}.*"):
            shutil.copy(path, self.index)

    def write_temporary(self):
        return Path(shutil.copy(self.merged / "meta.json", self.index / ".tmpAb12Cd"))

    def finish_merge(self, temporary):
        temporary.rename(self.index / "meta.json")
        for name in ids(self.start):
            for path in self.index.glob(f"{name}.*"):
                path.unlink()

    def traced(self, *options):
        self.trace.write_text("")
        command = ["strace", "-o", self.trace, *options, FASTFS, "ingest", "--threads", "1", self.index, self.drop]
        env = {**os.environ, "ASAN_OPTIONS": "detect_leaks=0"}
        return subprocess.Popen(command, env=env, stdout=subprocess.DEVNULL, start_new_session=True)

    def assert_both_commits(self, process):
        self.assertEqual(process.wait(TIMEOUT), 0)
        self.assertEqual(
            (documents(self.index), ids(self.index)[:-1]), ([{"id": n} for n in (1, 2, 3)], ids(self.merged))
        )
        run("check", self.index)

    def stop_at(self, name, number, act):
        process = self.traced("-e", f"trace={name}", "-e", f"inject={name}:signal=STOP:when={number}")
        try:
            wait_until(lambda: "stopped by SIGSTOP" in self.trace.read_text())
            act()
        finally:
            os.killpg(process.pid, signal.SIGCONT)
        return process

    def test_a_merge_that_ends_at_any_step_of_our_commit(self):
        self.begin_merge()
        self.traced("-e", "trace=openat,renameat2").wait(TIMEOUT)
        calls = self.trace.read_text().splitlines()
        names = [call.split("(")[0] for call in calls]
        steps = [at for at, call in enumerate(calls) if re.search(r'"(meta|\.managed)\.json"', call)]
        swap = next(at for at in steps if names[at] == "renameat2" and '"meta.json"' in calls[at])
        self.assertGreater(steps.index(swap), 4)
        # After the one look that follows the swap comes the window that remains.
        for at in steps[steps.index(swap) - 4 : steps.index(swap) + 1]:
            with self.subTest(calls[at]):
                self.begin_merge()
                number = names[: at + 1].count(names[at])
                process = self.stop_at(names[at], number, lambda: self.finish_merge(self.write_temporary()))
                self.assert_both_commits(process)

    def test_a_merge_whose_meta_json_is_still_being_synced(self):
        self.begin_merge()
        temporary = self.write_temporary()

        def is_waiting():
            temporary.touch()
            return "sleep" in self.trace.read_text()

        process = self.traced("-e", "trace=/sleep")
        wait_until(is_waiting)
        self.finish_merge(temporary)
        self.assert_both_commits(process)

    def test_a_file_system_that_cannot_exchange_names(self):
        self.begin_merge()
        self.finish_merge(self.write_temporary())
        self.assert_both_commits(self.traced("-e", "trace=renameat2", "-e", "inject=renameat2:error=EINVAL"))
        self.assertIn("INJECTED", self.trace.read_text())


if __name__ == "__main__":
    unittest.main()
