"""Many writers of one index in MinIO, killed at random, behind a proxy that delays, cuts and throttles."""

import collections
import concurrent.futures
import contextlib
import http.client
import http.server
import json
import random
import signal
import subprocess
import threading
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
FAULTS = {"none": 88, "throttle": 3, "cut the request": 3, "lose the reply": 4, "deliver late": 2}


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
def proxy(endpoint):
    """Yields its own endpoint and a count of its faults. It ends once its late requests are through."""
    with bucket.Server(None) as server:
        server.RequestHandlerClass, server.daemon_threads = Relay, False
        server.upstream = endpoint.removeprefix("http://")
        server.random, server.faults = random.Random(16), collections.Counter()
        thread = threading.Thread(target=server.serve_forever, args=(0.01,))
        thread.start()
        try:
            with mock.patch.dict("os.environ", AWS_ENDPOINT_URL=f"http://127.0.0.1:{server.server_port}"):
                yield server.faults
        finally:
            server.shutdown()
            thread.join()


class Writing(FolderCase):
    def start_server(self, scheme):
        self.server = self.enterContext(minio(self.folder(), scheme))
        self.dest = f"s3://bucket/{PREFIX}/logs"

    def write(self, files, seed):
        """Loads each file, and kills about half of the runs. Returns each file's exit status."""
        chance, statuses = random.Random(seed), {}
        for file in files:
            with publishing.start("ingest", "--quickwit", self.config, self.dest, file) as process:
                try:
                    process.communicate(timeout=chance.choice([chance.uniform(0, 0.8), harness.TIMEOUT]))
                except subprocess.TimeoutExpired:
                    process.kill()
            statuses[file] = process.returncode
        return statuses

    def test_eight_writers_killed_at_random(self):
        self.start_server("http")
        rows = {self.rows_file(range(n, n + ROWS)): range(n, n + ROWS) for n in range(0, WRITERS * FILES * ROWS, ROWS)}
        shares = [list(rows)[writer::WRITERS] for writer in range(WRITERS)]
        with proxy(self.server.endpoint) as faults, concurrent.futures.ThreadPoolExecutor(WRITERS) as pool:
            statuses = dict(collections.ChainMap(*pool.map(self.write, shares, range(WRITERS))))
        self.assertEqual(set(statuses.values()), {0, -signal.SIGKILL})
        self.assertEqual(set(+faults), {*FAULTS, "conflict"})
        found = collections.Counter(numbers_in(self.dest))
        for file, status in statuses.items():
            self.assertIn({found[n] for n in rows[file]}, [{1}, {0}] if status else [{1}])

        # Each job is run again, by two machines at once.
        with proxy(self.server.endpoint):
            self.race(
                *(
                    ("ingest", "--once", self.dest, *rows_of)
                    for rows_of in [a + b for a, b in zip(shares[::2], shares[1::2], strict=True)] * 2
                )
            )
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
