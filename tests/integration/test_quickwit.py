"""A Quickwit index in a folder: its metastore, its bad splits and its hotcaches."""

import json
import os
import tempfile
import unittest
from pathlib import Path
from unittest import mock

import damage
import harness
import indexes
import quickwit
import test_allocations
from harness import FIXTURES, cat
from quickwit import START, write_metastore
from test_sources import Case, documents, rows, settings

SPLIT = FIXTURES / "splits/index/split-a.split"
DOCS = 150


class Index(Case):
    def setUp(self):
        self.folder = Path(self.enterContext(tempfile.TemporaryDirectory(prefix="fastfs-")))
        self.index = self.folder / "logs"
        self.splits = quickwit.hours(self.index, 4)

    def shown(self, *options):
        lines = cat(self.index, "splits.jsonl", options=options).splitlines()
        return " ".join(row["split"] for row in map(json.loads, lines) if row["shown"])


class Metastore(Index):
    def test_only_published_splits_show(self):
        self.splits[0]["split_state"], self.splits[2]["split_state"] = "MarkedForDeletion", "Staged"
        self.splits[3]["tags"] = ["status!", "status:200"]
        write_metastore(self.index, self.splits[::-1])
        info, size = settings(self.index), (self.index / "h0.split").stat().st_size
        self.assertEqual((info["docs"], info["live_splits"]), ("300", "metastore.json"))
        self.assertEqual(
            cat(self.index, "splits.csv").decode().splitlines(),
            [
                "split,state,shown,first_doc,docs,bytes,start,end,tags,error",
                f"h0,marked_for_deletion,false,,150,{size},2024-05-01T10:00:00Z,2024-05-01T10:59:59Z,,",
                f"h1,published,true,0,150,{size},2024-05-01T11:00:00Z,2024-05-01T11:59:59Z,,",
                f"h2,staged,false,,150,{size},2024-05-01T12:00:00Z,2024-05-01T12:59:59Z,,",
                f"h3,published,true,150,150,{size},2024-05-01T13:00:00Z,2024-05-01T13:59:59Z,status! status:200,",
            ],
        )
        self.assertEqual({row["state"] for row in rows(self.index, "files.csv")}, {"live"})

    def test_a_bare_folder_says_that_it_may_show_too_much(self):
        (self.index / "metastore.json").unlink()
        self.assertIn("may have been merged away", settings(self.index)["live_splits"])
        self.assert_refused("time ranges in a metastore", "cat", "--since", "2024-05-01", self.index, "info")
        self.assert_refused("time ranges in a metastore", "cat", "--until", "2024-05-01", indexes.DEMO, "info")

    def test_a_mount_follows_it(self):
        write_metastore(self.index, [])
        with harness.mounted(self.index) as point:
            for live in ([], self.splits[:3], self.splits[2:]):
                write_metastore(self.index, live)
                self.assertEqual((point / "search/*/count").read_text(), f"{DOCS * len(live)}\n")
            (self.index / "metastore.json").write_text("{")
            self.assertEqual((point / "search/*/count").read_text(), "300\n")
            self.assertIn("metastore.json: offset 1: bad JSON", (point / "errors").read_text())

    def test_since_and_until(self):
        self.splits[3]["time_range"] = None
        write_metastore(self.index, self.splits)
        for options, shown in (
            (["--since", "2024-05-01T11:00:00Z", "--until", "2024-05-01T12:00:00Z"], "h1 h3"),
            (["--since", "2024-05-01T10:59:59.9Z"], "h0 h1 h2 h3"),
            (["--until", "2024-05-01T13:00:00.1+02:00"], "h0 h1 h3"),
            (["--since", str(START + 7200)], "h2 h3"),
            (["--until", "2024-05-01"], "h3"),
        ):
            self.assertEqual(self.shown(*options), shown)
        for options in (["--since", "2024"], ["--since", "today"], ["--since=2024-05-02", "--until=2024-05-01"]):
            self.assertEqual(harness.run("cat", *options, self.index, "info", check=False).returncode, 2)
        with harness.mounted(self.index, "since=2024-05-01T12:00:00Z") as point:
            self.assertEqual((point / "search/*/count").read_text(), "300\n")

    def test_a_list_takes_its_place(self):
        listed, live = self.folder / "live", self.splits[1:3]
        for text in (
            "\ufeffh2\r\nh1.split\n\n",
            json.dumps(live),
            "\ufeff" + json.dumps(live),
            json.dumps({"splits": live}),
        ):
            listed.write_text(text)
            self.assertEqual(self.shown("--splits", listed), "h1 h2")
        with harness.mounted(self.index, f"splits={listed}") as point:
            listed.write_text("h0")
            self.assertEqual((point / "search/*/count").read_text(), "150\n")
        os.mkfifo(pipe := listed.with_name("pipe"))
        self.assert_refused("not a pipe", "cat", "--splits", pipe, self.index, "info")
        self.assert_refused("needs the folder", "cat", "--splits", listed, SPLIT, "info")

    def test_splits_elsewhere_are_read_only_where_the_user_names_them(self):
        apart = self.folder / "apart"
        apart.mkdir()
        metastore = (self.index / "metastore.json").rename(apart / "metastore.json")
        metastore.write_text(metastore.read_text().replace("s3://bucket/logs", self.index.as_uri()))
        self.assert_refused("give that as SOURCE and this metastore as --splits", "cat", apart, "info")
        self.assertEqual(self.shown("--splits", metastore, "--since", str(START + 3600)), "h1 h2 h3")

    def test_what_it_must_not_say(self):
        for change, words in (
            ({"split_id": "../logs/h0"}, "could lead out of the index"),
            ({"split_id": "h0\0"}, "could lead out of the index"),
            ({"split_id": 7}, "is no split's id"),
            ({"split_id": "h1"}, "h1.split is listed twice"),
            ({"split_state": "New"}, "h0.split has a bad split_state"),
            ({"num_docs": 2**31}, "h0.split has a bad"),
            ({"time_range": {"start": 2, "end": 1}}, "h0.split has a bad"),
        ):
            write_metastore(self.index, [self.splits[0] | change, self.splits[1]])
            self.assert_refused(words, "cat", self.index, "info")
        (self.index / "metastore.json").write_text('{"version": "0.5", "splits": []}')
        self.assert_refused("metastore version 0.5; fastfs reads 0.6 to 0.9", "cat", self.index, "info")
        (self.folder / "manifest.json").write_text("{}")
        self.assert_refused("give the folder of one", "cat", self.folder, "info")


class DocMapping(Index):
    def count(self, query, *options):
        return int(cat(self.index, f"search/{query}/count", options=options))

    def test_default_fields(self):
        write_metastore(self.index, self.splits, ["only_a"])
        self.assertEqual(self.count("me"), self.count("only_a:me"))
        self.assertEqual(self.count("me", "--default-fields", "body"), self.count("body:me"))
        self.assertNotEqual(self.count("only_a:me"), self.count("only_a:me OR body:me"))

    def test_tokenizers(self):
        files = quickwit.files_of(SPLIT)
        files["meta.json"] = files["meta.json"].replace(b'"default"', b'"own"')
        own = {"name": "own", "type": "regex", "pattern": "[a-zA-Z]+", "filters": ["remove_long", "lower_caser"]}
        write_metastore(self.index, [quickwit.write_split(self.index, "one", files)], tokenizers=[own])
        self.assertIn("regex:[a-zA-Z]%2B+long:255+lower", cat(self.index, "fields/body/info").decode())
        self.assertEqual(self.count("body:TE9"), int(cat(SPLIT, "search/body:te/count")))

    def test_tags_rule_splits_out_only_where_they_are_complete(self):
        each = self.count("status:404") // 4
        self.splits[0]["tags"] = ["status!", "status:200", "only_a!", "only_a:me"]
        self.splits[1]["tags"] = ["status:200"]
        self.splits[2]["tags"] = ["status!", "status:404", "only_a!"]
        write_metastore(self.index, self.splits)
        self.assertEqual(self.count("status:404"), 3 * each)
        self.assertEqual(self.count("+status:404 +*"), 3 * each)
        self.assertEqual(self.count("only_a:me"), 3 * int(cat(SPLIT, "search/only_a:me/count")))


class Timestamps(Case):
    def test_a_range_skips_the_splits_that_lie_outside_it(self):
        """The metastore is believed, so a false range shows that the split was not read."""
        folder = Path(self.enterContext(tempfile.TemporaryDirectory(prefix="fastfs-")))
        plain = indexes.build(folder, [indexes.column("at", "date")], [{"at": "2024-05-01T10:00:00Z"}])
        files = quickwit.plain_files(plain)
        query = "search/at:[2024-05-01T10:00:00Z TO 2024-05-01T10:00:09.5Z]/count"
        for start, end, count in ((-5, -1, 0), (-5, 0, 1), (9, 20, 1), (10, 20, 0)):
            with mock.patch.object(quickwit, "hot_ranges", return_value=[]):
                split = quickwit.write_split(folder, "one", files)
            split["time_range"] = {"start": START + start, "end": START + end}
            for field, wanted in (("at", count), ("other", 1)):
                write_metastore(folder, [split], timestamp_field=field)
                self.assertEqual(int(cat(folder, query)), wanted)


class Allocations(test_allocations.Sweep):
    judge = test_allocations.Reading.judge

    def test_a_metastore_with_a_bad_split(self):
        splits = [split | {"tags": ["a!"]} for split in quickwit.hours(self.folder / "logs", 3)]
        (self.folder / "logs/h1.split").unlink()
        tokenizers = [{"name": "own", "type": "simple"}]
        write_metastore(self.folder / "logs", splits, ["body"], tokenizers=tokenizers, timestamp_field="at")
        self.attempts("cat", self.folder / "logs", "splits.csv")


class BadSplits(Index):
    def test_one_keeps_its_numbers_and_fails_only_its_own_reads(self):
        bad = self.index / "h1.split"
        for contents, words in ((None, "No such file"), (b"", "does not fit"), (SPLIT.read_bytes()[:-9], "offset")):
            with self.subTest(words), damage.replaced(bad, contents):
                self.assertEqual(settings(self.index)["docs"], "600")
                self.assertIn(words, rows(self.index, "splits.csv")[1]["error"])
                self.assertEqual(json.loads(cat(self.index, "doc/300/stored.json"))["status"], 404)
                for path in ("doc/150/stored.json", "search/*/count", "search/body:te/count", "fast/status/values.csv"):
                    self.assert_refused("h1.split", "cat", self.index, path)
                self.assert_refused("h1.split", "check", self.index)

    def test_one_that_differs_from_its_entry(self):
        self.splits[1]["num_docs"] = 149
        write_metastore(self.index, self.splits)
        self.assert_refused("it has 150 documents, but the metastore says 149", "cat", self.index, "search/*/count")

    def test_keep_going_prints_the_others(self):
        (self.index / "h1.split").write_bytes(b"no split")
        for numbers in ([*range(150), *range(300, 600)], [*range(450)]):
            done = harness.run("cat", "--keep-going", self.index, "store/docs.jsonl", check=False)
            self.assertEqual([json.loads(line)["_doc"] for line in done.stdout.splitlines()], numbers)
            self.assertEqual(done.returncode, 1)
            self.assertIn(b"h1.split", done.stderr)
            (self.index / "metastore.json").unlink(missing_ok=True)
        self.assert_refused("h1.split", "cat", self.index, "store/docs.jsonl")


class Hotcaches(Index):
    def test_check_compares_them_with_their_splits(self):
        harness.run("check", self.index)
        split, sound = self.index / "h2.split", documents(self.index)
        contents = split.read_bytes()
        for offset, words in (
            (contents.rindex(b'"opstamp"'), "the hotcache differs from meta.json"),
            (contents.rindex(b"index_format_version"), "the hotcache differs from"),
            (contents.rindex(b".store"), "which the split lacks"),
            (contents.rindex(quickwit.u32(2557869106)), "not a hotcache"),
        ):
            with self.subTest(words), damage.replaced(split, damage.flipped(contents, offset * 8)):
                self.assert_refused("h2.split: offset", "check", self.index)
                self.assert_refused(words, "check", split)
                self.assertEqual(documents(self.index), sound)


if __name__ == "__main__":
    unittest.main()
