"""A file's rows are published once or not at all, whatever the server, the disk or another writer does."""

import errno
import itertools
import os
import shutil
import signal
import subprocess
import unittest
from unittest import mock

import bucket
import harness
import publishing
import test_allocations
from harness import run
from ingesting import table
from publishing import CONFIG, BucketCase, FolderCase, lines, numbers_in, state_written


def is_upload(request):
    return request.method == "PUT" and request.key.endswith(".split")


def publishes(request):
    return state_written(request) == "Published"


class Server(BucketCase):
    def before_first(self, condition, action):
        """`action` may give a reply in the server's place."""

        def intercept(request):
            if not condition(request):
                return None
            self.server.intercept = lambda _request: None
            return action(request)

        self.server.intercept = intercept

    def refusal(self, *options):
        done = run("ingest", *options, self.dest, self.rows_file([1]), check=False)
        self.assertEqual(done.returncode, 1)
        return done.stderr.decode()

    def test_each_reply_is_lost_once(self):
        seen = set()

        def lose(request, reply):
            first = (request.method, request.key, state_written(request)) not in seen
            seen.add((request.method, request.key, state_written(request)))
            return bucket.LOST if first else reply

        self.server.tamper = lose
        self.assertIn(b"1 row in 1 split", self.add([1], "--once", "--quickwit", self.config).stdout)
        self.assert_holds([1])

    def test_throttling_and_spoiled_uploads_are_tried_again(self):
        trouble = itertools.cycle([bucket.error(503, "SlowDown"), None, bucket.error(400, "RequestTimeout"), None])
        self.server.intercept = lambda request: next(trouble) if request.method == "PUT" else None
        self.create([1])
        self.before_first(publishes, lambda _: bucket.error(409, "ConditionalRequestConflict"))
        self.add([2])
        self.assert_holds([1, 2])

    def test_a_publish_that_is_refused_after_it_took_effect(self):
        self.server.tamper = lambda request, reply: bucket.error(400, "Odd") if publishes(request) else reply
        self.create([1])
        self.assert_holds([1])

    def test_a_publish_that_arrives_after_its_failure_was_reported(self):
        self.create([0])
        late = []
        self.before_first(publishes, lambda request: late.append(request) or bucket.error(400, "Odd"))
        self.assertIn("400 Odd", self.refusal())
        self.assertEqual(self.server.answer(late[0]).status, 412)
        self.assert_holds([0])

    def test_a_doubt_is_told_and_once_settles_it(self):
        self.create([0])

        def fail_from_here(request):
            self.server.answer(request)
            self.server.intercept = lambda _request: bucket.error(403, "ExpiredToken")
            return bucket.LOST

        self.before_first(publishes, fail_from_here)
        said = self.refusal()
        self.assertIn("the rows may have been added", said)
        self.assertIn(self.metastore()["splits"][1]["split_id"], said)
        self.assertNotIn(bucket.KEY, said)
        self.server.intercept = lambda _request: None
        self.assertIn(b"skipped", self.add([1], "--once").stdout)
        self.assert_holds([0, 1])

    def test_a_failed_upload_leaves_none_of_the_splits(self):
        self.create([100])
        uploads = itertools.count()
        self.server.intercept = lambda r: bucket.error(403, "AccessDenied") if is_upload(r) and next(uploads) else None
        rows = self.file("a.jsonl", publishing.large(40))
        self.assert_fails("what they may write", "ingest", *publishing.SMALL_MEMORY, self.dest, rows)

    def test_gc_beats_a_slow_writer(self):
        self.create([0])

        def collect(_request):
            self.edit(lambda metastore: metastore["splits"][1].update(create_timestamp=1))
            run("gc", self.dest)

        def mark(_request):
            self.edit(lambda metastore: metastore["splits"][1].update(split_state="MarkedForDeletion"))

        for moment, action in ((is_upload, collect), (publishes, collect), (publishes, mark)):
            self.before_first(moment, action)
            self.assertIn("no row was added", self.refusal())
            self.assert_holds([0])

    def test_a_slow_writer_beats_gc(self):
        self.create([0])
        published = (self.index / "metastore.json").read_bytes()
        self.edit(lambda m: m["splits"][0].update(split_state="Staged", create_timestamp=1, publish_timestamp=None))
        self.before_first(state_written, lambda _: bucket.put(self.index / "metastore.json", published) and None)
        self.assertIn(b"nothing to remove", run("gc", self.dest).stdout)
        self.assert_holds([0])

    def test_a_rival_publishes_the_same_file_meanwhile(self):
        self.create([0])
        self.before_first(publishes, lambda _: self.add([1]) and None)
        self.assertIn(b"skipped", self.add([1], "--once").stdout)
        self.assert_holds([0, 1])

    def test_a_rival_creates_it_with_another_config(self):
        other = self.file("c.yaml", CONFIG.replace("type: u64", "type: i64"))
        self.before_first(state_written, lambda _: self.add([0], "--quickwit", other) and None)
        self.assertIn("another config meanwhile", self.refusal("--quickwit", self.config))
        self.assert_holds([0])

    def test_an_index_that_is_removed_meanwhile_stays_so(self):
        self.server.conditions = "minio"
        self.create([0])
        self.before_first(is_upload, lambda _: shutil.rmtree(self.index))
        self.assertIn("metastore.json was removed meanwhile", self.refusal("--quickwit", self.config))
        self.assertEqual(os.listdir(self.index), [])

    def test_a_server_that_ignores_conditions_is_refused(self):
        self.server.conditions = "none"
        self.assert_fails("ignores If-None-Match", "ingest", "--quickwit", self.config, self.dest, self.rows_file([1]))
        self.server.conditions = "amazon"
        self.create()
        self.server.conditions = "none"
        self.assert_fails("ignores If-Match", "ingest", self.dest, self.rows_file([1]))

    def test_a_server_that_refuses_every_condition(self):
        self.create()
        self.server.intercept = lambda request: state_written(request) and bucket.error(412, "PreconditionFailed")
        self.assert_fails("though nobody else changes", "ingest", self.dest, self.rows_file([1]))

    def test_keys_that_may_write_only_the_index(self):
        self.server.intercept = lambda request: None if "logs/" in request.key else bucket.error(403, "AccessDenied")
        self.assertIn(b"Quickwit may not find the index", self.create([1]).stderr)
        self.assert_holds([1])

    def test_a_drop_that_cannot_be_published_is_kept(self):
        self.create([0])
        with harness.mounted(self.dest) as point:
            self.before_first(is_upload, lambda _: bucket.error(403, "AccessDenied"))
            (point / "ingest/a.tmp").write_text(lines([1]))
            with self.assertRaises(OSError) as caught:
                (point / "ingest/a.tmp").rename(point / "ingest/a.jsonl")
            self.assertEqual(caught.exception.errno, errno.EREMOTEIO)
            self.assertIn("403 AccessDenied", (point / "ingest/a.jsonl.error").read_text())
            self.assert_holds([0])
            harness.execute(["touch", point / "ingest/a.jsonl"])
            self.assertEqual((point / "search/*/count").read_text(), "2\n")

    def test_a_killed_mount_has_published_its_drop_or_keeps_it(self):
        self.create([0])
        for n, arrives in ((1, True), (2, False)):
            with harness.daemon(self.dest) as (point, daemon):

                def kill(request, daemon=daemon, arrives=arrives):
                    if arrives:
                        self.server.answer(request)
                    daemon.kill()
                    return bucket.LOST

                self.before_first(publishes, kill)
                (point / f"ingest/{n}.jsonl").write_text(lines([n]))
                daemon.wait(harness.TIMEOUT)
        with harness.mounted(self.dest) as point:
            self.assertEqual(sorted(os.listdir(point / "ingest")), ["2.jsonl", "2.jsonl.error"])
            log = [(drop["name"], drop["state"]) for drop in table((point / "ingest.csv").read_bytes())]
        self.assertEqual(log[1:], [("1.jsonl", "done"), ("2.jsonl", "failed")])
        self.assert_holds([0, 1])

    def test_no_state_folder(self):
        self.create()
        with mock.patch.dict("os.environ", XDG_STATE_HOME=os.devnull):
            self.assert_fails("XDG_STATE_HOME", "ingest", self.dest, self.rows_file([1]))
            with harness.mounted(self.dest) as point:
                self.assertIn("XDG_STATE_HOME", (point / "errors").read_text())
                self.assertRaises(OSError, (point / "ingest/a.jsonl").write_text, lines([1]))


class Disk(FolderCase):
    def strike(self, call, fault):
        """Yields, for each such call in turn, a file's number and the ingest that met the fault there."""
        if harness.execute(["strace", "true"], check=False).returncode:
            self.skipTest("strace may not trace here")
        trace = self.scratch / "trace"
        for nth in itertools.count(1):
            n = len(numbers_in(self.index))
            command = ["strace", "-o", trace, "-e", f"trace=?{call}", "-e", f"inject=?{call}:{fault}:when={nth}"]
            command += [harness.FASTFS, "ingest", "--threads", "1", self.dest, self.rows_file([n])]
            # The leak checker cannot run under a tracer.
            env = {**os.environ, "ASAN_OPTIONS": "detect_leaks=0"}
            done = subprocess.run(command, capture_output=True, timeout=harness.TIMEOUT, env=env, check=False)
            if done.returncode != -signal.SIGKILL and "INJECTED" not in trace.read_text():
                self.assertGreater(nth, 3)
                return
            yield n, done

    def test_a_kill_at_each_sync(self):
        self.create([0])
        for n, _ in self.strike("fsync", "signal=KILL"):
            self.add([n], "--once")
            self.assertEqual(numbers_in(self.index), list(range(n + 1)))
        self.edit(lambda metastore: [split.update(create_timestamp=1) for split in metastore["splits"]])
        run("gc", self.dest)
        self.assert_holds(range(n + 2))
        self.assertEqual([path for path in (self.index / ".fastfs").rglob("*.split")], [])

    def test_a_failure_of_each_sync(self):
        self.create([0])
        for n, done in self.strike("fsync", "error=EIO"):
            self.assertIn(done.returncode, (0, 1), done.stderr)
            self.assert_holds(range(n + (done.returncode == 0 or b"the rows were added" in done.stderr)))


class Memory(FolderCase, test_allocations.Sweep):
    def reset(self):
        shutil.rmtree(self.index, ignore_errors=True)

    def judge(self, right, done):
        splits = self.metastore()["splits"] if (self.index / "metastore.json").exists() else []
        self.assertEqual([split["split_state"] for split in splits], [] if done.returncode else ["Published"])
        if splits:
            self.assertEqual(splits[0].keys(), self.keys)
            self.assert_holds([1])

    def test_each_allocation_fails(self):
        self.create([1])
        self.keys = self.metastore()["splits"][0].keys()
        rows, self.folder = self.rows_file([1]), self.folder()
        # As under a sanitizer, only the first from each stack.
        self.enterContext(mock.patch("harness.is_instrumented"))
        self.attempts("ingest", "--quickwit", self.config, self.dest, rows, before=self.reset)


if __name__ == "__main__":
    unittest.main()
