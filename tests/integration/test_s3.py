"""Reading from S3, against a small server on loopback."""

import errno
import grp
import json
import os
import shutil
import signal
import stat
import subprocess
import tempfile
import threading
import unittest
from pathlib import Path
from unittest import mock

import bucket
import damage
import expected
import harness
import indexes
import quickwit
from harness import FIXTURES, cat
from test_fixtures import fixtures
from test_sources import NEEDS, Case, settings

LOGS = "s3://bucket/logs"
EXACT = {"FASTFS_READ_AHEAD": "0"}


class ByRange(Case):
    """With no reading ahead only the bytes that a decoder asked for are there, and all others read as zeros."""

    def setUp(self):
        self.server = self.enterContext(bucket.serving(FIXTURES))

    def test_fixtures_read_as_tantivy_reads_them(self):
        for name, source, records in fixtures():
            if name in ("quickwit", "split", "splits", "release-0.20", "store-zstd"):
                with self.subTest(name):
                    files = [record for record in records if record.kind not in ("list", "absent")]
                    remote = expected.Commands(f"s3://bucket/{source.relative_to(FIXTURES)}", EXACT)
                    expected.assert_none(expected.faults(files, remote))

    def test_no_file_counts_on_what_another_fetched(self):
        for path in NEEDS.keys() - {"info"}:
            with self.subTest(path):
                remote = harness.run("cat", "s3://bucket/release-0.24/index", path, env=EXACT).stdout
                self.assertEqual(remote, cat(FIXTURES / "release-0.24/index", path))

    def test_rewrite(self):
        folder = Path(self.enterContext(tempfile.TemporaryDirectory(prefix="fastfs-")))
        paths = ("store/docs.jsonl", "fields/body/postings.csv", "fast/status/values.csv")
        for number, source in enumerate(("release-0.24/index", "splits/index/split-a.split")):
            copies = [folder / f"{side}{number}" for side in ("remote", "local")]
            harness.run("rewrite", f"s3://bucket/{source}", copies[0], env=EXACT)
            harness.run("rewrite", FIXTURES / source, copies[1])
            self.assertEqual(*(cat(copy, *paths[: 2 + number]) for copy in copies))

    def test_check(self):
        for source in ("demo/index", "splits/index", "split/index/json-small.split"):
            remote = harness.run("check", f"s3://bucket/{source}", env=EXACT).stdout
            self.assertEqual(remote, harness.run("check", FIXTURES / source).stdout)


class Logs(Case):
    def setUp(self):
        self.root = Path(self.enterContext(tempfile.TemporaryDirectory(prefix="fastfs-")))
        self.index = self.root / "logs"
        self.splits = quickwit.hours(self.index, 4)
        self.server = self.enterContext(bucket.serving(self.root))

    def traffic(self, path, *options, source=LOGS):
        """What it takes to print the path, which must be as it is from the folder."""
        self.server.requests.clear()
        text, _, info = harness.run("cat", *options, source, path, "info", env=EXACT).stdout.rpartition(b"\ndocs=")
        self.assertEqual(text + b"\n", cat(self.root / source.removeprefix("s3://bucket/"), path, options=options))
        requests, fetched = (int(line.split(b"=")[1]) for line in info.splitlines()[-2:])
        self.assertEqual(requests, len(self.server.requests))
        return requests, fetched

    def tamper_with_splits(self, change):
        self.server.tamper = lambda request, reply: change(reply) if request.key.endswith(".split") else reply


class Traffic(Logs):
    def keys(self):
        return [request.key.removeprefix("logs/") for request in self.server.requests]

    def test_a_split_opens_with_one_request_and_a_term_takes_two_more(self):
        cat(LOGS, "info", "segments.csv", "store/info")
        self.assertEqual(sorted(self.keys()), [f"h{hour}.split" for hour in range(4)] + ["metastore.json"] * 2)
        self.server.requests.clear()
        path = "search/only_a:me/hits.csv"
        self.assertEqual(cat(LOGS, path), cat(self.index, path))
        self.assertLessEqual(max(self.keys().count(f"h{hour}.split") for hour in range(4)), 3)

    def test_an_hour_fetches_only_its_split(self):
        self.traffic("store/docs.jsonl", "--since=2024-05-01T11:00:00Z", "--until=2024-05-01T12:00:00Z")
        self.assertEqual(set(self.keys()), {"metastore.json", "h1.split"})

    def test_a_column_costs_its_own_bytes(self):
        shutil.copytree(FIXTURES / "reference-columns/index", self.root / "plain")
        lines = cat(self.root / "plain", "space.jsonl").splitlines()
        column = max((row for row in map(json.loads, lines) if row["field"]), key=lambda row: row["bytes"])
        fetched = self.traffic(f"fast/{column['field']}/values.csv", source="s3://bucket/plain")[1]
        self.assertLess(column["bytes"], fetched)
        self.assertLess(fetched, column["bytes"] * 1.2)

    def test_a_cache_dir_keeps_ranges_until_the_object_changes(self):
        kept = self.root / "kept"
        cold = self.traffic("store/docs.jsonl", "--cache-dir", kept)[1]
        metastore = (self.index / "metastore.json").stat().st_size
        self.assertGreater(cold, metastore)
        self.assertEqual(self.traffic("store/docs.jsonl", "--cache-dir", kept)[1], metastore)
        self.assertEqual({stat.S_IMODE(file.stat().st_mode) for file in (kept, *kept.iterdir())}, {0o700, 0o600})
        quickwit.hours(self.index, 4)
        self.traffic("segments.csv", "--cache-dir", kept)
        kept.chmod(0o755)
        self.assert_refused("must be yours alone", "cat", "--cache-dir", kept, LOGS, "info")

    def test_a_bare_prefix_is_listed_page_by_page(self):
        (self.index / "metastore.json").unlink()
        odd = self.index.rename(self.root / "a b+c=é&")
        self.assertEqual(settings(f"s3://bucket/{odd.name}/")["docs"], "600")
        self.assertEqual(cat(f"s3://bucket/{odd.name}/h3.split", "select/status.csv").count(b"\n"), 151)


class PlainFiles(Logs):
    def test_orphans_managed_and_plugin_files_are_as_on_disk(self):
        index = indexes.copy(FIXTURES / "release-0.24/index", self.root)
        damage.edit_meta(index, lambda meta: meta.update(persisted_custom_extensions=["vec"]))
        (store,) = index.glob("*.store")
        plugin, managed = store.with_suffix(".vec"), index / ".managed.json"
        plugin.write_bytes(damage.sealed(store, b"only the plugin knows"))
        shutil.copy(store, index / f"{'0' * 32}.store")
        (index / "notes").write_bytes(b"")
        managed.write_text(json.dumps([store.name]))
        paths = ("files.csv", "segments.csv", "space.csv")
        text = cat("s3://bucket/index", *paths)
        self.assertEqual(text, cat(index, *paths))
        self.assertRegex(
            text, rb"(?s)0.store,\d+,orphan,false,0.24.1.*store,\d+,live,true.*vec,\d+,live.*notes,0,orphan"
        )
        self.assertEqual(harness.run("check", "s3://bucket/index").stdout, harness.run("check", index).stdout)
        for file, contents, words in (
            (plugin, damage.flipped(plugin.read_bytes(), 9), f"{plugin.name}: offset 0: the checksum"),
            (plugin, None, plugin.name),
            (managed, b"{}", "not an array of file names"),
        ):
            with self.subTest(words), damage.replaced(file, contents):
                self.assert_refused(words, "check", "s3://bucket/index")


class Faults(Logs):
    def test_throttling_and_broken_transfers_are_tried_again(self):
        seen = set()

        def fail_once(request, reply):
            first = (key := (request.method, request.key, request.headers.get("Range"))) not in seen
            seen.add(key)
            return reply if not first else reply._replace(cut=True) if len(seen) % 2 else bucket.error(503, "SlowDown")

        self.server.tamper = fail_once
        self.assertEqual(cat(LOGS, "store/docs.jsonl"), cat(self.index, "store/docs.jsonl"))

    def test_a_refusal_is_named_without_a_secret(self):
        self.tamper_with_splits(lambda _: bucket.error(403, "AccessDenied"))
        for verb in (("cat", "--keep-going", LOGS, "info"), ("check", LOGS)):
            done = harness.run(*verb, check=False, env={"AWS_SESSION_TOKEN": bucket.TOKEN})
            self.assertEqual((done.returncode, done.stdout), (1, b""))
            self.assertRegex(done.stderr, rb"h\d.split: S3 answers 403 AccessDenied")
            self.assertNotIn(b"test", done.stderr)

    def test_replies_that_are_not_what_was_asked_for(self):
        def later(change):
            return lambda request, reply: change(reply) if "If-Match" in request.headers else reply

        def header(name, value):
            return later(lambda reply: reply._replace(headers=reply.headers | {name: value}))

        for tamper, words in (
            (header("ETag", '"other"'), "replaced or deleted"),
            (header("Content-Range", "bytes 0-0/1"), "not the range"),
            (header("Content-Range", "nonsense"), "not the range"),
            (later(lambda reply: reply._replace(status=200, body=reply.body * 2)), "over the limit"),
            (later(lambda reply: reply._replace(body=reply.body[1:])), "not the range"),
            (later(lambda _: bucket.Reply(307, {"Location": "/bucket/logs/h0.split"}, b"")), "answers 307"),
            (lambda *_: bucket.Reply(301, {"x-amz-bucket-region": "eu-west-1"}, b""), "set AWS_REGION=eu-west-1"),
            (lambda _, reply: reply._replace(headers={}), "no ETag"),
        ):
            with self.subTest(words):
                self.server.tamper = tamper
                self.assert_refused(words, "cat", LOGS, "store/docs.jsonl")

    def test_listings_that_are_none(self):
        (self.index / "metastore.json").unlink()
        for old, new in ((b"</ListBucketResult>", b""), (b"logs/h0", b"else/h0"), (b"NextContinuationToken", b"X")):
            self.server.tamper = lambda _, reply, old=old, new=new: reply._replace(body=reply.body.replace(old, new))
            self.assert_refused("no list of these objects", "cat", LOGS, "info")

    def test_what_is_not_there(self):
        (self.index / "h1.split").write_bytes(b"")
        (self.index / "h2.split").unlink()
        self.assertEqual(cat(LOGS, "files.csv", "splits.csv").split(b"\nsplit,")[1].count(b".split"), 2)
        self.assertEqual(cat(LOGS, "splits.csv", options=["--verify"]).count(b".split"), 2)
        for source, words in (
            ("s3://bucket/nothing", "no metastore.json, meta.json or split"),
            ("s3://other/logs", "404 NoSuchBucket"),
            ("s3://bucket/x/../logs", "cannot hold . or .."),
            ("s3://user@bucket/logs", "no bucket has this name"),
        ):
            self.assert_refused(words, "cat", source, "info")
        said = harness.run("cat", "s3://id:hush/hush@bucket/logs", "info", check=False).stderr
        self.assertEqual((b"SOURCE takes no keys" in said, b"hush" in said), (True, False))


class Keys(Logs):
    def headers(self, **variables):
        self.server.requests.clear()
        harness.run("ls", LOGS, env=variables)
        return {name.lower(): value for name, value in self.server.requests[0].headers.items()}

    def test_variables_then_the_profile_then_none(self):
        Path(os.environ["AWS_SHARED_CREDENTIALS_FILE"]).write_text(
            "[work]\r\naws_access_key_id = workkey\r\naws_secret_access_key=s\naws_session_token = a=b\n[x]\nregion=x"
        )
        Path(os.environ["AWS_CONFIG_FILE"]).write_text("\ufeff[profile work]\nregion = eu-west-1\n")
        self.assertRegex(self.headers()["authorization"], "Credential=testkey/.*/us-east-1/s3/")
        self.assertNotIn("x-amz-security-token", self.headers(AWS_PROFILE="work"))
        none = {"AWS_ACCESS_KEY_ID": "", "AWS_SECRET_ACCESS_KEY": ""}
        work = self.headers(**none, AWS_PROFILE="work")
        self.assertRegex(work["authorization"], "Credential=workkey/.*/eu-west-1/s3/.*x-amz-content-sha256")
        self.assertEqual(work["x-amz-security-token"], "a=b")
        self.assertNotIn("authorization", self.headers(**none))

    def test_settings_that_are_refused_before_any_request(self):
        for variables, words in (
            ({"AWS_SECRET_ACCESS_KEY": ""}, "both"),
            ({"AWS_SESSION_TOKEN": "a\r\nb: c"}, "AWS_SESSION_TOKEN holds a control character"),
            ({"AWS_REGION": "a/b"}, "a region has only"),
            ({"AWS_ACCESS_KEY_ID": "", "AWS_SECRET_ACCESS_KEY": "", "AWS_PROFILE": "nobody"}, "AWS_PROFILE"),
            ({"AWS_ENDPOINT_URL": f"http://a:b@127.0.0.1:{self.server.server_port}"}, "with no user"),
        ):
            with mock.patch.dict("os.environ", variables):
                self.assert_refused(words, "ls", LOGS)
        self.assertEqual(self.server.requests, [])


class Mounts(Logs):
    def test_it_follows_the_metastore_and_opens_only_new_splits(self):
        quickwit.write_metastore(self.index, self.splits[:3])
        with harness.mounted(LOGS) as point:
            self.assertEqual((point / "search/*/count").read_text(), "450\n")
            self.server.requests.clear()
            quickwit.write_metastore(self.index, self.splits[2:])
            harness.wait_until(lambda: (point / "search/*/count").read_text() == "300\n")
            self.assertEqual(
                {request.key for request in self.server.requests}, {"logs/metastore.json", "logs/h3.split"}
            )

    def test_it_follows_a_plain_index(self):
        index = indexes.build(self.root, [indexes.words("body")], [{"body": "one"}])
        with harness.mounted("s3://bucket/index") as point:
            indexes.append(index, [{"body": "two"}])
            harness.wait_until(lambda: (point / "search/body:two/hits.csv").read_text() == "doc\n1\n")
            with self.assertRaises(OSError) as caught:
                (point / "ingest/a.csv").write_text("body\nthree\n")
            self.assertEqual(caught.exception.errno, errno.EROFS)

    def test_a_listing_downloads_nothing_and_an_open_file_has_its_size(self):
        with harness.mounted(LOGS, "snapshot") as point:
            self.server.requests.clear()
            harness.shell("ls -l . store", point)
            self.assertEqual(self.server.requests, [])
            shutil.copyfile(point / "store/docs.jsonl", self.root / "copy")
            self.assertEqual((self.root / "copy").read_bytes(), text := cat(self.index, "store/docs.jsonl"))
            self.assertEqual((point / "store/docs.jsonl").stat().st_size, len(text))
            self.assertIn(f"requests={3 + len(self.server.requests)}\n", (point / "info").read_text())

    def test_tools_get_all_of_a_file_that_nobody_has_opened(self):
        tools = [
            "grep -c te FILE",
            "awk 'END {print NR}' FILE",
            "wc -c FILE",
            "tail -n 2 FILE",
            "tail -c 100 FILE",
            "cp FILE COPY && cat COPY",
            "tar c FILE | tar xO",
            *(["rsync FILE COPY && cat COPY"] if shutil.which("rsync") else []),
        ]
        with harness.mounted(LOGS, "snapshot") as remote, harness.mounted(self.index) as local:
            for number, tool in enumerate(tools):
                file = f"search/*^{number + 1}/docs.jsonl"
                line = f"rm -f COPY; {tool}".replace("FILE", f"'{file}'").replace("COPY", str(self.root / "copy"))
                with self.subTest(tool):
                    self.assertEqual((remote / file).stat().st_size, 0)
                    self.assertEqual(harness.shell(line, remote), harness.shell(line, local))

    def test_no_read_mixes_two_versions(self):
        with harness.mounted(LOGS, "snapshot") as point:
            quickwit.hours(self.index, 4)
            with self.assertRaises(OSError):
                (point / "store/docs.jsonl").read_bytes()
            self.assertIn("replaced or deleted while it was open", (point / "errors").read_text())

    def test_a_failed_request_is_not_remembered(self):
        with harness.mounted(LOGS, "snapshot") as point:
            self.tamper_with_splits(lambda _: bucket.error(403, "AccessDenied"))
            paths = ("store/docs.jsonl", "fast/status/values.csv", "search/body:te/top10.csv")
            for path in paths:
                with self.assertRaises(OSError) as caught:
                    (point / path).read_bytes()
                self.assertEqual(caught.exception.errno, errno.EREMOTEIO)
            self.tamper_with_splits(lambda reply: reply)
            self.assertEqual(b"".join((point / path).read_bytes() for path in paths), cat(self.index, *paths))

    def test_an_interrupt_ends_a_read_that_waits(self):
        asked, released = threading.Event(), threading.Event()

        def stall(reply):
            asked.set()
            released.wait()
            return reply

        with harness.mounted(LOGS, "snapshot") as point:
            self.tamper_with_splits(stall)
            reader = subprocess.Popen(["cat", point / "store/docs.jsonl"], stdout=subprocess.DEVNULL)
            try:
                self.assertTrue(asked.wait(harness.TIMEOUT))
                reader.terminate()
                self.assertEqual(reader.wait(60), -signal.SIGTERM)
            finally:
                released.set()
                reader.wait(harness.TIMEOUT)

    def test_others_need_a_group(self):
        done = harness.run(LOGS, self.root / "none", "-o", "allow_other", check=False)
        self.assertIn(b"allow_other needs allow_group=GROUP", done.stderr)
        if os.geteuid() == 0:
            group = next(group for group in grp.getgrall() if group.gr_gid)
            with harness.mounted(LOGS, "allow_other", f"allow_group={group.gr_name}") as point:
                status = point.stat()
                self.assertEqual((status.st_gid, stat.S_IMODE(status.st_mode)), (group.gr_gid, 0o550))


if __name__ == "__main__":
    unittest.main()
