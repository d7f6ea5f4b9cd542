"""Reading from a real S3 server, which checks signatures: conda-forge's MinIO on loopback, also with TLS.

MINIO names the program. Without it, micromamba installs one beside the Python packages in WHEELS.
"""

import contextlib
import os
import socket
import subprocess
import tempfile
import unittest
import urllib.parse
from pathlib import Path

import bucket
import harness
import indexes
import quickwit
from harness import cat

PATHS = ("segments.csv", "store/docs.jsonl", "fields/body/postings.csv", "search/body:te/top10.csv")
PREFIX = "a b+c=é"
PAGE = 1000


def program(folder):
    if os.environ.get("MINIO"):
        return os.environ["MINIO"]
    prefix = Path(os.environ.get("WHEELS") or folder) / "minio"
    if not (prefix / "bin/minio").exists():
        harness.execute(["micromamba", "create", "-qy", "-p", prefix, "-c", "conda-forge", "minio-server"])
    return prefix / "bin/minio"


def free_port():
    with socket.socket() as probe:
        probe.bind(("127.0.0.1", 0))
        return probe.getsockname()[1]


def make_certificate(folder):
    folder.mkdir()
    request = "req -x509 -newkey ec -pkeyopt ec_paramgen_curve:prime256v1 -nodes -days 2 -subj /CN=test"
    files = ["-keyout", folder / "private.key", "-out", folder / "public.crt"]
    harness.execute(["openssl", *request.split(), "-addext", "subjectAltName=IP:127.0.0.1", *files])


class Minio:
    def __init__(self, folder, endpoint):
        self.endpoint, self.certificate = endpoint, folder / "certs/public.crt"

    def curl(self, *words, check=True):
        trust = ["--cacert", self.certificate] if self.certificate.exists() else []
        sign = ["--aws-sigv4", "aws:amz:us-east-1:s3", "-u", f"{bucket.KEY}:{bucket.SECRET}"]
        header = ["-H", "x-amz-content-sha256: UNSIGNED-PAYLOAD"]
        return harness.execute(["curl", "-qsSf", "--noproxy", "*", *trust, *sign, *header, *words], check=check)

    def url(self, key):
        return f"{self.endpoint}/bucket/{urllib.parse.quote(key)}"

    def upload(self, files, prefix):
        self.curl(*(word for file in files for word in ("-T", file, self.url(f"{prefix}/{file.name}"))))


@contextlib.contextmanager
def minio(folder, scheme):
    if scheme == "https":
        make_certificate(folder / "certs")
    address = f"127.0.0.1:{free_port()}"
    variables = {f"MINIO_{name}": "off" for name in ("UPDATE", "BROWSER", "CALLHOME_ENABLE")}
    variables |= {"HOME": folder, "MINIO_ROOT_USER": bucket.KEY, "MINIO_ROOT_PASSWORD": bucket.SECRET}
    command = [
        program(folder),
        "server",
        "--quiet",
        "--address",
        address,
        "--certs-dir",
        folder / "certs",
        folder / "data",
    ]
    process = subprocess.Popen(command, env={**variables, "MINIO_CI_CD": "1"}, stdout=subprocess.DEVNULL)
    try:
        server = Minio(folder, f"{scheme}://{address}")
        harness.wait_until(
            lambda: (
                not server.curl(
                    "--retry", "1", "--retry-connrefused", "-X", "PUT", server.url(""), check=False
                ).returncode
            ),
            harness.TIMEOUT,
        )
        with bucket.account(server.endpoint):
            yield server
    finally:
        process.kill()
        process.wait()


class Reading(unittest.TestCase):
    def setUp(self):
        self.folder = Path(self.enterContext(tempfile.TemporaryDirectory(prefix="fastfs-")))
        self.index = self.folder / "logs"
        self.splits = quickwit.hours(self.index, 3)

    def refusal(self, source, **variables):
        done = harness.run("cat", source, "info", check=False, env=variables)
        self.assertEqual((done.returncode, done.stdout), (1, b""))
        return done.stderr.decode()

    def test_every_kind_of_source(self):
        server = self.enterContext(minio(self.folder, "http"))
        logs = f"s3://bucket/{PREFIX}"
        server.upload(self.index.iterdir(), PREFIX)
        server.upload(indexes.DEMO.iterdir(), "plain")
        server.upload(self.index.glob("*.split"), "bare")
        # These fill the listing's first page.
        server.curl("-X", "PUT", "-d", "", f"{server.url('bare/a')}[1-{PAGE}]")
        for remote, local in (
            (logs, self.index),
            ("s3://bucket/bare", self.index),
            (f"{logs}/h1.split", self.index / "h1.split"),
            ("s3://bucket/plain", indexes.DEMO),
        ):
            with self.subTest(remote):
                self.assertEqual(cat(remote, *PATHS), cat(local, *PATHS))
                self.assertEqual(harness.run("check", remote).stdout, harness.run("check", local).stdout)
        self.assertIn("403 SignatureDoesNotMatch", self.refusal(logs, AWS_SECRET_ACCESS_KEY="wrong"))
        self.assertIn("was not signed", self.refusal(logs, AWS_ACCESS_KEY_ID="", AWS_SECRET_ACCESS_KEY=""))

        with harness.mounted(logs) as point, harness.mounted(logs, "snapshot") as pinned:
            quickwit.write_metastore(self.index, self.splits[:1])
            server.upload([self.index / "metastore.json"], PREFIX)
            harness.wait_until(lambda: (point / "search/*/count").read_text() == "150\n")
            quickwit.hours(self.index, 3)
            server.upload([self.index / "h2.split"], PREFIX)
            self.assertRaises(OSError, (pinned / "store/docs.jsonl").read_bytes)
            self.assertIn("h2.split: the object was replaced", (pinned / "errors").read_text())

    def test_tls_is_verified(self):
        server = self.enterContext(minio(self.folder, "https"))
        server.upload(self.index.iterdir(), "logs")
        self.assertIn("certificate", self.refusal("s3://bucket/logs"))
        done = harness.run("cat", "s3://bucket/logs", *PATHS, env={"AWS_CA_BUNDLE": str(server.certificate)})
        self.assertEqual(done.stdout, cat(self.index, *PATHS))


if __name__ == "__main__":
    unittest.main()
