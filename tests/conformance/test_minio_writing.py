"""Many writers of one index in MinIO, killed at random, behind a proxy that delays, cuts and throttles."""

import collections
import concurrent.futures
import contextlib
import http.client
import http.server
import itertools
import json
import random
import signal
import time
import unittest
from unittest import mock

import bucket
import harness
import publishing
from harness import cat, run
from ingesting import table
from publishing import FolderCase, numbers_in
from test_minio import PREFIX, minio

WRITERS, FILES, ROWS = 8, 4, 5
# An undisturbed run makes nine requests, and one that meets other writers more.
KILLED_AT = (3, 16)
FAULTS = {"none": 91, "throttle": 2, "cut the request": 2, "lose the reply": 3, "deliver late": 2}


class Relay(bucket.Handler):
    def forward(self, body):
        with contextlib.closing(http.client.HTTPConnection(self.server.upstream, timeout=harness.TIMEOUT)) as upstream:
            upstream.request(self.command, self.path, body, dict(self.headers))
            reply = upstream.getresponse()
            headers = {name: value for name, value in reply.getheaders() if name in ("ETag", "Content-Range")}
            return bucket.Reply(reply.status, headers, reply.read())

    def do_GET(self):
        size = int(self.headers.get("Content-Length", 0))
        body = self.rfile.read(size)
        self.server.intercept(None)
        (fault,) = self.server.random.choices(list(FAULTS), FAULTS.values())
        self.server.faults[fault] += 1
        time.sleep(self.server.random.uniform(0, 0.01))
        if fault == "throttle":
            self.send(bucket.error(503, "SlowDown"))
        elif fault == "cut the request" or len(body) < size:
            self.send(bucket.LOST)
        elif fault == "deliver late":
            self.send(bucket.error(504, "GatewayTimeout"))
            time.sleep(self.server.random.uniform(0, 0.3))
            self.forward(body)
        else:
            reply = self.forward(body)
            self.server.faults["conflict"] += reply.status == 412 and "metastore" in self.path
            self.send(bucket.LOST if fault == "lose the reply" else reply)

    do_PUT = do_DELETE = do_GET


@contextlib.contextmanager
def proxy(endpoint, seed):
    """It ends once its late requests are through."""
    with bucket.Server(None) as server:
        server.RequestHandlerClass, server.daemon_threads = Relay, False
        server.upstream = endpoint.removeprefix("http://")
        server.random, server.faults = random.Random(seed), collections.Counter()
        with bucket.running(server):
            yield server


class Writing(FolderCase):
    def start_server(self, scheme):
        self.server = self.enterContext(minio(self.folder(), scheme))
        self.dest = f"s3://bucket/{PREFIX}/logs"

    def load(self, relay, file, options, last_request):
        """Kills it while that request, counted from 1, is on its way."""
        words = ("ingest", *options, "--quickwit", self.config, self.dest, file)
        requests, started = itertools.count(1), concurrent.futures.Future()
        relay.intercept = lambda _: next(requests) == last_request and started.result().kill()
        with publishing.start(*words, AWS_ENDPOINT_URL=f"http://127.0.0.1:{relay.server_port}") as process:
            started.set_result(process)
            _, said = process.communicate(timeout=harness.TIMEOUT)
        self.assertIn(process.returncode, (0, -signal.SIGKILL), said)
        return process.returncode

    def write(self, shares, *options, kill):
        """A writer for each share, behind a proxy of its own. Returns the exit statuses and the faults."""

        def writer(files, seed):
            chance = random.Random(seed)
            with proxy(self.server.endpoint, seed) as relay:
                statuses = {
                    file: self.load(relay, file, options, kill and chance.randint(*KILLED_AT)) for file in files
                }
            return statuses, relay.faults

        with concurrent.futures.ThreadPoolExecutor(WRITERS) as pool:
            statuses, faults = zip(*pool.map(writer, shares, range(WRITERS)), strict=True)
        return collections.ChainMap(*statuses), sum(faults, collections.Counter())

    def test_eight_writers_killed_at_random(self):
        self.start_server("http")
        rows = {self.rows_file(range(n, n + ROWS)): range(n, n + ROWS) for n in range(0, WRITERS * FILES * ROWS, ROWS)}
        shares = [list(rows)[writer::WRITERS] for writer in range(WRITERS)]
        statuses, faults = self.write(shares, kill=True)
        self.assertEqual(set(statuses.values()), {0, -signal.SIGKILL})
        self.assertEqual(set(faults), {*FAULTS, "conflict"})
        found = collections.Counter(numbers_in(self.dest))
        for file, status in statuses.items():
            self.assertIn({found[n] for n in rows[file]}, [{1}, {0}] if status else [{1}])

        # Each job is run again, by two machines at once.
        self.write([list(rows)[writer :: WRITERS // 2] for writer in range(WRITERS // 2)] * 2, "--once", kill=False)
        self.assertEqual(numbers_in(self.dest), list(range(WRITERS * FILES * ROWS)))
        self.collect_garbage()
        run("check", self.dest)

    def collect_garbage(self):
        key = f"{PREFIX}/logs/metastore.json"
        metastore = json.loads(self.server.curl(self.server.url(key)).stdout)
        for split in metastore["splits"]:
            split["create_timestamp"] = 1
        self.server.upload([self.file("metastore.json", json.dumps(metastore))], f"{PREFIX}/logs")
        run("gc", self.dest)
        splits = table(cat(self.dest, "splits.csv"))
        self.assertEqual([split["state"] for split in splits], ["published"] * WRITERS * FILES)
        for split in metastore["splits"]:
            if split["split_state"] != "Published":
                url = self.server.url(f"{PREFIX}/logs/{split['split_id']}.split")
                self.assertIn(b"404", self.server.curl(url, check=False).stderr)

    def test_over_tls_with_a_split_of_megabytes(self):
        self.start_server("https")
        rows = self.file(
            "a.jsonl", "".join(publishing.lines([n], random.Random(n).randbytes(20000).hex()) for n in range(100))
        )
        with mock.patch.dict("os.environ", AWS_CA_BUNDLE=str(self.server.certificate)):
            run("ingest", "--quickwit", self.config, self.dest, rows)
            with harness.mounted(self.dest) as point:
                (point / "ingest/a.jsonl").write_text(publishing.lines([100]))
                self.assertEqual((point / "search/*/count").read_text(), "101\n")
            run("check", self.dest)
            done = run("ingest", self.dest, rows, check=False, env={"AWS_SECRET_ACCESS_KEY": "wrong"})
        self.assertIn(b"403 SignatureDoesNotMatch", done.stderr)
        manifest = json.loads(self.server.curl(self.server.url(f"{PREFIX}/manifest.json")).stdout)
        self.assertEqual(manifest["indexes"], {"logs": "active"})


if __name__ == "__main__":
    unittest.main()
