"""Splits in S3 are opened when a read needs them, and closed when they are idle and the cache is full."""

import contextlib
import os
import random
import shutil
import subprocess
import threading
import unittest
from pathlib import Path

import damage
import harness
import indexes
import quickwit
from harness import FIXTURES, cat
from quickwit import HOUR, START, write_metastore
from test_s3 import EXACT, LOGS, Logs
from test_sources import rows, settings

SPLITS = FIXTURES / "splits/index"
LEAST_CACHE = 1 << 20
PATHS = (
    "segments.csv",
    "space.csv",
    "store/docs.jsonl",
    "store/export.jsonl",
    "store/table.csv",
    "store/fields.csv",
    "store/info",
    "fast/status/values.csv",
    "fast/status/codec",
    "fast/only_a/values.csv",
    "fast/only_a/dictionary.csv",
    "select/only_a,status,body.csv",
    "counts/only_a,status.csv",
    "fields/body/info",
    "fields/body/terms.csv",
    "fields/body/positions.csv",
    "fields/body/lengths.csv",
    "idx/body/te/positions.csv",
    "idx/body/te/blocks",
    "doc/160/values.csv",
    "doc/160/terms.csv",
    "search/body:te/count",
    "search/body:t*/docs.jsonl",
    "search/body:te status:[300 TO 500]/top10.csv",
    "search/body:te/explain/160.csv",
)


class Splits(Logs):
    def opened(self, *paths, options=()):
        """The splits that printing the paths asks for. They must print as they do from the folder."""
        self.server.requests.clear()
        self.assertEqual(cat(LOGS, *paths, options=options), cat(self.index, *paths, options=options))
        return self.asked()

    def asked(self):
        keys = {Path(request.key) for request in self.server.requests}
        return " ".join(sorted(key.stem for key in keys if key.suffix == ".split"))

    def replace(self, number, files, **more):
        self.splits[number] = quickwit.write_split(self.index, f"h{number}", files, **more)
        write_metastore(self.index, self.splits)


class Opening(Splits):
    def test_a_mount_and_a_look_at_its_root_take_three_requests(self):
        with harness.mounted(LOGS, "snapshot") as point:
            harness.shell("ls -l . store fast idx && cat info", point)
            self.assertEqual((point / "splits.csv").read_bytes(), cat(self.index, "splits.csv"))
            self.assertEqual((len(self.server.requests), self.asked()), (3, "h3"))
            self.assertEqual(settings(LOGS)["writer_versions"], settings(self.index)["writer_versions"] + ",unknown")
            self.assertEqual(sorted(os.listdir(point / "segments")), sorted(harness.ls(self.index, "segments")))

    def test_a_read_opens_what_it_needs(self):
        self.assertEqual(self.opened("doc/150/stored.json"), "h1 h3")
        self.assertEqual(
            self.opened(f"segments/{rows(self.index, 'segments.csv')[0]['segment']}/fast/status/codec"), "h0 h1 h2 h3"
        )
        self.assertEqual(self.opened("store/fields.csv", options=["--verify"]), "h0 h1 h2 h3")

    def test_a_search_opens_no_split_that_is_ruled_out(self):
        fields = [indexes.column("at", "date"), indexes.words("body")]
        for hour in range(4):
            (folder := self.root / str(hour)).mkdir()
            plain = indexes.build(folder, fields, [{"at": f"2024-05-01T1{hour}:00:00Z", "body": f"all w{hour}"}])
            times = {"start": START + hour * HOUR, "end": START + hour * HOUR}
            self.replace(
                hour, quickwit.plain_files(plain), time_range=times, tags=["body!", "body:all", f"body:w{hour}"]
            )
        write_metastore(self.index, self.splits, timestamp_field="at")
        for query in ("body:w1", "+body:al* +at:[2024-05-01T11:00:00Z TO 2024-05-01T11:30:00Z]"):
            for file in ("count", "hits.csv", "docs.jsonl", "select/at,body.csv", "counts/at.csv"):
                with self.subTest(query=query, file=file):
                    self.assertEqual(self.opened(f"search/{query}/{file}"), "h1 h3")
            self.assertEqual(cat(LOGS, f"search/{query}/hits.csv"), b"doc\n1\n")
        self.assertEqual(self.opened("search/body:w1/top10.csv"), "h0 h1 h2 h3")

    def test_an_array_in_a_split_that_is_ruled_out_shapes_the_cells(self):
        fields = [indexes.column("at", "date"), indexes.column("n", "u64")]
        for hour in range(4):
            (folder := self.root / str(hour)).mkdir()
            plain = indexes.build(folder, fields, [{"at": f"2024-05-01T1{hour}:00:00Z", "n": hour or [7, 8]}])
            times = {"start": START + hour * HOUR, "end": START + hour * HOUR}
            self.replace(hour, quickwit.plain_files(plain), time_range=times)
        mappings = [{"name": "at", "type": "datetime"}, {"name": "n", "type": "array<u64>"}]
        write_metastore(self.index, self.splits, timestamp_field="at", field_mappings=mappings)
        search = "search/at:[2024-05-01T11:00:00Z TO 2024-05-01T11:30:00Z]"
        for source in (self.index, LOGS):
            self.assertEqual(cat(source, f"{search}/select/n.csv"), b"_doc,n\n1,[1]\n")
        self.assertEqual(self.opened(f"{search}/select/at.csv"), "h1 h3")

    def test_each_doc_mapping_brings_its_fields(self):
        other = quickwit.files_of(SPLITS / "split-b.split")
        self.replace(0, quickwit.under_new_id(other), doc_mapping_uid="B")
        self.replace(1, other, doc_mapping_uid="B")
        self.assertEqual(self.opened("README"), "h1 h3")
        self.assertEqual(
            [harness.ls(LOGS, "idx"), harness.ls(LOGS, "fast")],
            [harness.ls(self.index, name) for name in ("idx", "fast")],
        )
        self.opened("store/table.csv", "search/te/count")

    def test_the_paths_of_a_json_field_come_from_every_split(self):
        for number in range(4):
            (folder := self.root / str(number)).mkdir()
            options = {
                "stored": True,
                "fast": True,
                "indexing": {"record": "basic", "tokenizer": "raw", "fieldnorms": False},
            }
            plain = indexes.build(
                folder, [{"name": "a", "type": "json_object", "options": options}], [{"a": {f"k{number}": "v"}}]
            )
            self.replace(number, quickwit.plain_files(plain))
        for folder in ("fast", "idx"):
            self.assertEqual(harness.ls(LOGS, folder)[-4:], [f"a.k{number}" for number in range(4)])
        self.opened("fast/a.k0/values.csv", "idx/a.k1/v/postings.csv", "search/a.k2:v/hits.csv")

    def test_a_split_that_is_not_like_the_newest_fails_rather_than_lose_something(self):
        own = quickwit.files_of(SPLITS / "split-a.split")
        for files, more, words in (
            (quickwit.files_of(SPLITS / "split-b.split"), {}, "is not as in the newest split of its doc mapping"),
            (
                own | {"meta.json": own["meta.json"].replace(b"null", b'{"num_deleted_docs":1,"opstamp":1}')},
                {"num_docs": 149},
                "one segment",
            ),
        ):
            with self.subTest(words):
                self.replace(0, files, **more)
                self.assert_refused(words, "cat", LOGS, "store/table.csv")
        self.replace(0, quickwit.files_of(SPLITS / "split-b.split"))
        self.opened("store/table.csv", options=["--verify"])

    def test_a_bad_split_shows_when_it_is_met_and_is_tried_again_with_a_new_metastore(self):
        with harness.mounted(LOGS) as point:
            with damage.replaced(self.index / "h1.split", None):
                self.assertNotIn("NoSuchKey", (point / "splits.csv").read_text())
                with self.assertRaises(OSError):
                    (point / "search/*/count").read_text()
                self.assertIn("h1.split", (point / "splits.csv").read_text().splitlines()[2])
                done = harness.run("cat", "--keep-going", LOGS, "select/status.csv", check=False)
                self.assertEqual((done.returncode, done.stdout.count(b"\n")), (1, 451))
            write_metastore(self.index, self.splits[1:])
            harness.wait_until(lambda: "docs=450" in (point / "info").read_text())
            self.assertEqual((point / "search/*/count").read_text(), "450\n")

    def test_an_older_split_stands_in_for_a_bad_newest_one(self):
        (self.index / "h3.split").unlink()
        self.opened("doc/0/stored.json", "splits.csv")


def room_of(files):
    room = 0
    for file in files:
        with contextlib.suppress(FileNotFoundError):
            room += os.stat(file).st_blocks * 512
    return room


class Closing(Splits):
    def setUp(self):
        """The hotcache of each split alone overfills the cache."""
        super().setUp()
        files = quickwit.files_of(SPLITS / "split-a.split")
        for number in range(4):
            own = quickwit.under_new_id(files)
            self.replace(number, own | {"meta.json": own["meta.json"] + b" " * (LEAST_CACHE // 2)})

    def test_follow_prints_each_new_split_once(self):
        write_metastore(self.index, self.splits[:2])
        wanted = cat(self.index, "select/status.csv")
        command = [harness.FASTFS, "cat", "--follow", "--cache=1M", LOGS, "select/status.csv"]
        with subprocess.Popen(command, stdout=subprocess.PIPE) as process:
            watchdog = threading.Timer(harness.TIMEOUT, process.kill)
            watchdog.start()
            try:
                self.assertEqual(process.stdout.read(len(wanted)), wanted)
                write_metastore(self.index, self.splits)
                rest = cat(self.index, "select/status.csv").removeprefix(wanted)
                self.assertEqual(process.stdout.read(len(rest)), rest)
            finally:
                watchdog.cancel()
                process.kill()

    def test_every_file_is_right_though_splits_close_at_once(self):
        wanted = cat(self.index, *PATHS)
        for options in ([], ["--cache-dir", self.root / "kept", "--cache-dir-size=1M"]):
            self.assertEqual(harness.run("cat", "--cache=1M", *options, LOGS, *PATHS, env=EXACT).stdout, wanted)
        with harness.mounted(LOGS, "cache=1M", env=EXACT) as point:
            self.assertEqual(b"".join((point / path).read_bytes() for path in PATHS), wanted)

    def test_a_closed_split_is_still_held_to_its_version(self):
        def replace_meanwhile(request, reply):
            if request.key.endswith("h1.split"):
                shutil.copy(self.index / "h2.split", self.index / "h0.split")
            return reply

        self.server.tamper = replace_meanwhile
        paths = [f"doc/{doc}/stored.json" for doc in (0, 150, 0)]
        done = harness.run("cat", "--cache=1M", LOGS, *paths, check=False)
        self.assertEqual((done.returncode, done.stdout.count(b"\n")), (1, 2))
        self.assertIn(b"h0.split: the object was replaced or deleted while it was open", done.stderr)


class Bounds(Splits):
    SPLITS, ROWS, CACHE = 16, 17000, LEAST_CACHE

    def setUp(self):
        super().setUp()
        draw = random.Random(0)
        fields = [indexes.column("n", "u64"), {"name": "s", "type": "text", "options": {"stored": True}}]
        fields.append(indexes.words("w"))
        many = [{"n": draw.getrandbits(40), "s": f"{draw.getrandbits(32):x}", "w": "a"} for _ in range(self.ROWS)]
        files = quickwit.plain_files(indexes.build(self.root, fields, many))
        splits = [
            quickwit.write_split(self.index, f"s{n:02}", quickwit.under_new_id(files)) for n in range(self.SPLITS)
        ]
        write_metastore(self.index, splits)
        self.split_bytes = splits[0]["footer_offsets"]["end"]
        self.assertGreater(self.SPLITS * self.split_bytes, 2 * (self.CACHE + 2 * self.split_bytes))

    def most_room(self, files, *options, verb=("cat", "--threads=1", "--cache=1M"), paths=("select/n,s.csv",)):
        """The most that the files take at any request, by default while one thread prints every document."""
        rooms = []
        command = [harness.FASTFS, *verb, *options, LOGS, *paths]
        wanted = harness.run(*verb, self.index, *paths).stdout

        def look(_request, reply):
            rooms.append(room_of(files(process.pid)))
            return reply

        self.server.tamper = look
        with subprocess.Popen(command, stdout=subprocess.PIPE) as process:
            self.assertEqual(process.communicate(timeout=harness.TIMEOUT)[0], wanted)
        return max(rooms)

    def test_the_temporary_file(self):
        def temporary(pid):
            return [fd for fd in Path(f"/proc/{pid}/fd").iterdir() if os.environ["TMPDIR"] in os.path.realpath(fd)]

        room = self.most_room(temporary)
        self.assertGreater(room, self.split_bytes)
        self.assertLess(room, self.CACHE + 3 * self.split_bytes)

    def test_the_folder_and_a_file_that_another_process_has_open(self):
        kept, limit = self.root / "kept", LEAST_CACHE
        options = ("--cache-dir", kept, f"--cache-dir-size={limit}")
        with harness.mounted(LOGS, f"cache-dir={kept}") as point:
            (ours,) = kept.iterdir()
            (kept / "notes").write_text("not ours")
            self.assertLess(self.most_room(lambda _: kept.iterdir(), *options), limit * 9 / 8 + 3 * self.split_bytes)
            self.server.tamper = lambda _, reply: reply
            self.assertLessEqual(room_of(kept.glob("*.ranges")), limit)
            self.assertTrue(ours.exists() and (kept / "notes").exists())
            last = f"doc/{self.SPLITS * self.ROWS - 1}/stored.json"
            self.assertEqual((point / last).read_bytes(), cat(self.index, last))

    def test_check_takes_a_few_splits_at_a_time(self):
        kept = self.root / "kept"
        options = ("--cache-dir", kept, "--cache-dir-size=1M")
        room = self.most_room(lambda _: kept.iterdir(), *options, verb=("check",), paths=())
        self.assertLess(room, self.SPLITS * self.split_bytes / 2)

    def test_a_plain_index_closes_its_segments_too(self):
        indexes.repeat_segments(self.root / "index", 8)
        paths = ("select/n,s.csv", "counts/n@100000000000.csv", "store/fields.csv")
        self.assertEqual(cat("s3://bucket/index", *paths, options=["--cache=1M"]), cat(self.root / "index", *paths))

    def test_a_mount_reads_on_in_a_split_that_was_closed_meanwhile(self):
        with harness.mounted(LOGS, "cache=1M", "direct_io", env=EXACT) as point:
            for path in ("fast/n/values.csv", "search/w:a/select/n,s.csv", "idx/w/a/positions.csv"):
                wanted = cat(self.index, path)
                with self.subTest(path), open(point / path, "rb") as file:
                    for offset in (0, len(wanted) // 2, 300_000, len(wanted) - 100, 0):
                        self.assertEqual(os.pread(file.fileno(), 100, offset), wanted[offset : offset + 100])


if __name__ == "__main__":
    unittest.main()
