"""Writing Quickwit indexes, in a folder and in S3 alike: ingest, drops and gc."""

import errno
import json
import os
import shutil
import time
import unittest

import harness
import publishing
from harness import cat, run
from ingesting import documents, parse_documents, table
from publishing import CONFIG, FLAG, SMALL_MEMORY, BucketCase, FolderCase, lines
from quickwit import START

DAY = 86400


class Ingesting:
    def test_an_index_is_created_and_added_to(self):
        done = self.create([1, 2])
        self.assertRegex(done.stdout, rb"rows.jsonl: 2 rows in 1 split\n$")
        self.assertIn(b"listed the index", done.stderr)
        self.assertEqual(self.add([5]).stderr, b"")
        self.assertEqual(self.create([7]).stderr, b"")
        self.assert_holds([1, 2, 5, 7])
        self.assertEqual(cat(self.dest, "search/disk/count"), b"4\n")
        run("check", self.dest)

        metastore = self.metastore()
        index, split = metastore["index"], metastore["splits"][0]
        self.assertRegex(index["index_uid"], r"^logs:[0-9A-Z]{26}$")
        self.assertEqual(
            (index["index_config"]["index_uri"], index["sources"], index["checkpoint"]), (self.uri, [], {})
        )
        self.assertEqual({part["version"] for part in (metastore, index, index["index_config"], split)}, {"0.8"})
        self.assertEqual((split["index_uid"], split["num_docs"]), (index["index_uid"], 2))
        self.assertEqual(split["time_range"], {"start": START + 1, "end": START + 2})
        self.assertEqual(split["tags"], ["level!", "level:error"])
        self.assertEqual(split["footer_offsets"]["end"], (self.index / f"{split['split_id']}.split").stat().st_size)
        for key in ("create", "update", "publish"):
            self.assertAlmostEqual(split[f"{key}_timestamp"], time.time(), delta=harness.TIMEOUT)
        manifest = json.loads((self.root / "manifest.json").read_bytes())
        self.assertEqual(manifest, {"version": "0.8", "indexes": {"logs": "active"}, "templates": []})
        log = table(cat(self.dest, "ingest.csv"))
        self.assertEqual([drop["segment"] for drop in log], [split["split_id"] for split in metastore["splits"]])
        self.assertEqual([drop["ranges"] for drop in log], ["0-1", "2-2", "3-3"])

    def test_a_bad_first_file_fixes_no_config(self):
        self.assert_fails(
            "line 2", "ingest", "--quickwit", self.config, self.dest, self.file("a.jsonl", lines([1]) + "{}")
        )
        run("ingest", "--quickwit", self.config, self.dest, os.devnull)
        self.assertEqual((self.metastore()["splits"], cat(self.dest, "search/*/count")), ([], b"0\n"))

    def test_a_dry_run_writes_nothing(self):
        self.assertIn(b"1 row checked", self.add([1], "--dry-run", "--quickwit", self.config).stderr)
        self.assertEqual(os.listdir(self.root), [])
        self.create([1])
        before = self.files()
        self.assertIn(b"skipped", self.add([1], "--dry-run", "--once").stderr)
        self.assertEqual(self.files(), before)

    def test_writers_race_to_create_it(self):
        command = ("ingest", "--quickwit", self.config, self.dest)
        self.race(*((*command, self.rows_file([n]), self.rows_file([n + 10])) for n in range(6)))
        self.assert_holds([*range(6), *range(10, 16)])

    def test_once_holds_among_writers(self):
        outputs = self.race(*[("ingest", "--once", "--quickwit", self.config, self.dest, self.rows_file([1]))] * 5)
        self.assertEqual(sum("skipped" in output for output in outputs), 4)
        self.assert_holds([1])
        self.assertIn(
            b"loaded before, as split " + self.metastore()["splits"][0]["split_id"].encode(), self.add([1]).stderr
        )
        self.assert_holds([1, 1])
        self.edit(lambda metastore: [split.update(split_state="MarkedForDeletion") for split in metastore["splits"]])
        self.assertIn(b"1 row in 1 split", self.add([1], "--once").stdout)

    def leave_splits(self):
        """Returns the ids of two that gc is to take."""
        run("ingest", "--quickwit", self.config, self.dest, *(self.rows_file([n]) for n in range(6)))
        now = int(time.time())
        old = {"create_timestamp": now - DAY - 60, "publish_timestamp": None}
        changes = (
            old | {"split_state": "Staged"},
            old | {"split_state": "MarkedForDeletion"},
            old | {"split_state": "Staged", "create_timestamp": now - DAY + 600},
            old | {"split_state": "Staged", "node_id": "a-quickwit"},
            old | {"split_state": "MarkedForDeletion", "publish_timestamp": 1},
            old,
        )
        self.edit(lambda m: [split.update(change) for split, change in zip(m["splits"], changes, strict=True)])
        return [split["split_id"] for split in self.metastore()["splits"][:2]]

    def test_gc_takes_only_our_old_unpublished_splits(self):
        stale = self.leave_splits()
        before, splits = self.files(), self.metastore()["splits"]
        said = run("gc", "--dry-run", self.dest).stdout.decode().splitlines()
        self.assertEqual(
            [line.split()[:3] for line in said[:2]], [["would", "remove", f"{name}.split"] for name in stale]
        )
        self.assertEqual((said[2:], self.files()), (["left 1 unpublished split of the last day"], before))
        run("gc", self.dest)
        self.assertEqual({path.stem for path in before.keys() - self.files().keys()}, set(stale))
        self.assertEqual(self.metastore()["splits"], splits[2:])
        self.assertIn(b"nothing to remove", run("gc", self.dest).stdout)

    def test_other_verbs_say_what_quickwit_does(self):
        self.create()
        for verb, *more in (["merge"], ["delete", "n:0", "--yes"], ["repair"], ["undo", "1"]):
            self.assert_fails(f"{verb} does not apply to a Quickwit index", verb, self.dest, *more)

    def test_drops_into_a_mount(self):
        self.create([0])
        with harness.mounted(self.dest) as point:
            drops = point / "ingest"
            (drops / "a.jsonl").write_text(lines([1, 2]))
            self.assertEqual((point / "search/*/count").read_text(), "3\n")
            (drops / "b.tmp").write_text(f"time,n\n{START},3\n")
            (drops / "b.tmp").rename(drops / "b.csv")
            self.assert_holds(range(4))
            self.assertEqual(
                [row["n"] for row in parse_documents((point / "store/docs.jsonl").read_bytes())], [0, 1, 2, 3]
            )
            for name, words in (
                ("ingest/bad.jsonl", "line 2"),
                ("ingest/schema.json", "takes no schema"),
                ("ingest-with/keep-misfits/c.jsonl", "keep-misfits"),
            ):
                with self.assertRaises(OSError) as caught:
                    (point / name).write_text(lines([4]) + "{}\n")
                self.assertEqual(caught.exception.errno, errno.EINVAL)
                self.assertIn(words, (drops / f"{os.path.basename(name)}.error").read_text())
            (drops / "bad.jsonl").rename(point / "ingest-with/skip-bad=1/bad.jsonl")
            self.assertEqual(json.loads((drops / "bad.jsonl.skipped").read_text())["line"], 2)
            states = [drop["state"] for drop in table((point / "ingest.csv").read_bytes())]
            self.assertEqual(states, ["done"] * 3 + ["failed"] * 3 + ["done"])
        self.assert_holds(range(5))
        self.assertIn("schema.json", harness.ls(self.dest, "ingest"))

    def test_an_index_that_quickwit_wrote_needs_the_flag(self):
        self.create([0])
        self.edit(lambda metastore: metastore.pop("fastfs"))
        self.assert_fails(FLAG, "ingest", self.dest, self.rows_file([1]))
        self.assert_fails(FLAG, "gc", self.dest)
        with harness.mounted(self.dest) as point, self.assertRaises(OSError) as caught:
            (point / "ingest/a.jsonl").write_text(lines([1]))
        self.assertEqual(caught.exception.errno, errno.EROFS)
        with harness.mounted(self.dest, FLAG[2:]) as point:
            (point / "ingest/a.jsonl").write_text(lines([1]))
        self.add([2], FLAG)
        self.assert_holds([0, 1, 2])
        self.assertNotIn("fastfs", self.metastore())

    def test_it_writes_only_where_quickwit_will_look(self):
        rows = self.rows_file([1])
        for config, words in (
            (CONFIG.replace("id: logs", "id: other"), 'index_id "other"'),
            (CONFIG + "index_uri: s3://bucket/elsewhere/logs\n", "index_uri s3://bucket/elsewhere/logs"),
        ):
            self.assert_fails(words, "ingest", "--quickwit", self.file("c.yaml", config), self.dest, rows)
        self.index.mkdir()
        (self.index / "old.split").touch()
        self.assert_fails("holds old.split but no metastore.json", "ingest", "--quickwit", self.config, self.dest, rows)
        (self.index / "old.split").unlink()
        self.add([0], "--quickwit", self.file("c.yaml", CONFIG + f"index_uri: {self.uri}/\n"))
        self.edit(lambda metastore: metastore["index"]["index_config"].update(index_uri=f"{self.uri}/../other"))
        self.assert_fails("only beside their metastore", "ingest", self.dest, rows)


class InFolder(Ingesting, FolderCase):
    def test_what_it_does_not_know_is_kept(self):
        self.create([0])

        def enrich(metastore):
            metastore |= {"metrics_splits": [{"x": 0.1, "é": "/\0"}], "delete_tasks": [{"opstamp": 7}, {"opstamp": 3}]}
            metastore["index"]["checkpoint"] = {"kafka": {"0": "42"}}
            metastore["splits"][0] |= {"partition_id": 2**64 - 1, "later": None}

        self.edit(enrich)
        before = self.metastore()
        self.add([1])
        after = self.metastore()
        self.assertEqual(after["splits"].pop()["delete_opstamp"], 7)
        self.assertEqual(after, before)

    def test_the_metastore_chooses_the_release(self):
        self.add([0], "--quickwit", self.file("c.yaml", CONFIG.replace("0.8", "0.9")))
        self.add([1])
        metastore = self.metastore()
        uid = metastore["index"]["index_config"]["doc_mapping"]["doc_mapping_uid"]
        self.assertEqual([(s["version"], s["doc_mapping_uid"]) for s in metastore["splits"]], [("0.9", uid)] * 2)
        for split in self.index.glob("*.split"):
            self.assertIn(b'"minor":26', split.read_bytes())

    def test_a_damaged_metastore_is_left_alone(self):
        self.create()
        sound = self.metastore()
        for change, words in (
            ({"version": "1.0"}, "version"),
            ({"splits": {}}, "no list of splits"),
            ({"splits": sound["splits"] * 2}, "listed twice"),
            ({"index": {}}, "no doc mapping"),
        ):
            (self.index / "metastore.json").write_text(json.dumps(sound | change))
            self.assert_fails(words, "ingest", self.dest, self.rows_file([1]))
        stray = sound["splits"][0] | {"split_id": "../x", "split_state": "Staged", "create_timestamp": 1}
        (self.root / "x.split").touch()
        (self.index / "metastore.json").write_text(
            json.dumps(sound | {"splits": [stray | {"publish_timestamp": None}]})
        )
        self.assert_fails("../x", "gc", self.dest)

    def test_options_that_cannot_apply(self):
        self.create()
        rows = self.rows_file([1])
        for option in ("--schema=s.json", "--type=n=i64", "--keep-misfits", "--analyzer=a=simple", "--release=0.22"):
            self.assert_fails(f"option {option[2:].split('=')[0]} is not", "ingest", option, self.dest, rows, status=2)
        self.assert_fails("needs a Quickwit index", "ingest", FLAG, self.folder(), rows, status=2)
        other = self.file("c.yaml", CONFIG.replace("type: u64", "type: i64"))
        self.assert_fails("differ", "ingest", "--quickwit", other, self.dest, rows)

    def test_the_manifest_of_others(self):
        manifest = self.root / "manifest.json"
        for file, text in ((self.root / "indexes_states.json", '{"old": "Alive"}'), (manifest, '{"name": "app"}')):
            file.write_text(text)
            self.assertIn(b"Quickwit may not find the index", self.create().stderr)
            self.assertEqual({path.name: path.read_text() for path in self.root.glob("*.json")}, {file.name: text})
            file.unlink()
        theirs = {"version": "0.9", "indexes": {"traces": "deleting"}, "templates": [{"a": 1}], "identity": "x"}
        manifest.write_text(json.dumps(theirs))
        self.create()
        self.assertEqual(
            json.loads(manifest.read_text()), theirs | {"indexes": {"traces": "deleting", "logs": "active"}}
        )

    def test_a_mount_of_the_empty_folder_does_not_hide_it(self):
        self.index.mkdir()
        with harness.mounted(self.index) as point:
            self.create([0])
            self.assertRaises(OSError, (point / "ingest/a.jsonl").write_text, lines([1]))
        self.assert_holds([0])

    def test_a_path_that_is_no_text(self):
        (above := self.root / os.fsdecode(b"\xff")).mkdir()
        self.assert_fails("not UTF-8", "ingest", "--quickwit", self.config, above / "logs", self.rows_file([1]))

    def test_its_index_uri_names_it_too(self):
        run("ingest", "--quickwit", self.config, self.uri, self.rows_file([1]))
        self.assertEqual(run("cat", self.uri, "search/*/count").stdout, b"1\n")
        self.assert_holds([1])

    def test_modes_are_kept(self):
        self.create()
        (self.index / "metastore.json").chmod(0o640)
        self.add([1])
        self.assertEqual((self.index / "metastore.json").stat().st_mode & 0o777, 0o640)


class InBucket(Ingesting, BucketCase):
    def test_a_file_is_staged_uploaded_and_published_as_one(self):
        self.create([100])
        self.server.requests.clear()
        run("ingest", *SMALL_MEMORY, self.dest, self.file("a.jsonl", publishing.large(40)))
        count = len(self.metastore()["splits"]) - 1
        self.assertGreater(count, 1)
        puts = [request for request in self.server.requests if request.method == "PUT" and "probe" not in request.key]
        self.assertEqual([publishing.state_written(put) for put in puts], ["Staged", *[None] * count, "Published"])
        self.assertTrue("If-Match" in puts[0].headers and "If-Match" in puts[-1].headers)
        self.assert_holds([*range(40), 100])

    def test_gc_marks_then_deletes_then_forgets(self):
        stale = self.leave_splits()
        self.server.requests.clear()
        run("gc", self.dest)
        mark, *deletes, forget = (r for r in self.server.requests if r.method != "GET" and "probe" not in r.key)
        self.assertEqual(
            [split["split_state"] for split in json.loads(mark.body)["splits"][:2]], ["MarkedForDeletion"] * 2
        )
        self.assertEqual([(r.method, r.key) for r in deletes], [("DELETE", f"logs/{name}.split") for name in stale])
        self.assertTrue("If-Match" in mark.headers and "If-Match" in forget.headers)

    def test_nothing_else_is_written_there(self):
        shutil.copytree(harness.FIXTURES / "demo/index", self.index)
        rows = self.rows_file([1])
        self.assert_fails("--quickwit CONFIG creates one", "ingest", self.dest, rows)
        self.assert_fails("but no metastore.json", "ingest", "--quickwit", self.config, self.dest, rows)
        self.assert_fails("only for Quickwit indexes", "gc", self.dest)

    def test_what_an_earlier_release_wrote_takes_its_rows_again(self):
        index = shutil.copytree(harness.FIXTURES / "written-by-0.2-quickwit/index", self.root / "index")
        index.chmod(0o700)
        rows = [row.pop("_dynamic", {}) | row for row in documents(index)]
        run("ingest", "s3://bucket/index", self.file("again.jsonl", "\n".join(map(json.dumps, rows))))
        self.assertEqual([row.pop("_dynamic", {}) | row for row in documents(index)], rows * 2)
        run("check", index)


if __name__ == "__main__":
    unittest.main()
