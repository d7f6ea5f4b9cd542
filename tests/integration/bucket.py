"""A small S3 on loopback that serves a folder, notes every request, and misbehaves on demand."""

import base64
import contextlib
import functools
import hashlib
import http.server
import os
import re
import tempfile
import threading
import time
import urllib.parse
import zlib
from pathlib import Path
from typing import NamedTuple
from unittest import mock
from xml.sax.saxutils import escape

KEY, SECRET, TOKEN = "testkey", "testsecret123", "testtoken456"
PAGE = 3


class Request(NamedTuple):
    method: str
    key: str
    headers: dict
    body: bytes = b""


class Reply(NamedTuple):
    status: int
    headers: dict
    body: bytes
    cut: bool = False


# The connection is closed in place of a reply.
LOST = Reply(0, {}, b"", cut=True)


def error(status, code):
    return Reply(status, {}, f"<Error><Code>{code}</Code><Message>{KEY} {TOKEN}</Message></Error>".encode())


@functools.lru_cache(maxsize=256)
def version_of(file, _status):
    contents = file.read_bytes()
    return contents, f'"{hashlib.md5(contents).hexdigest()}"'


def read(file):
    """Its bytes and its ETag."""
    status = file.stat()
    return version_of(file, (status.st_ino, status.st_size, status.st_mtime_ns))


def listing(root, query):
    prefix, after = query["prefix"][0], query.get("continuation-token", ["&="])[0].removeprefix("&=")
    files = sorted(file for file in (root / prefix).glob("*") if file.is_file() and file.name > after)
    objects = "".join(
        f"<Contents><Key>{escape(prefix + file.name)}</Key><ETag>{read(file)[1]}</ETag></Contents>"
        for file in files[:PAGE]
    )
    more = len(files) > PAGE
    token = f"<NextContinuationToken>{escape('&=' + files[PAGE - 1].name)}</NextContinuationToken>" if more else ""
    text = f"<ListBucketResult><IsTruncated>{str(more).lower()}</IsTruncated>{token}{objects}</ListBucketResult>"
    return Reply(200, {}, text.encode())


def part_of(file, headers):
    if not file.is_file():
        return error(404, "NoSuchKey")
    contents, tag = read(file)
    if headers.get("If-Match", tag) != tag:
        return error(412, "PreconditionFailed")
    if "Range" not in headers:
        return Reply(200, {"ETag": tag}, contents)
    first, last = re.fullmatch(r"bytes=(\d*)-(\d+)", headers["Range"]).groups()
    start, end = (int(first), int(last) + 1) if first else (max(len(contents) - int(last), 0), len(contents))
    if start >= len(contents):
        return error(416, "InvalidRange")
    return Reply(206, {"ETag": tag, "Content-Range": f"bytes {start}-{end - 1}/{len(contents)}"}, contents[start:end])


def refusal_of_put(file, request, conditions):
    """`conditions` is whose rules to follow: "amazon", "minio", or "none" for a server that ignores them."""
    wanted, exists = request.headers.get("If-Match"), file.is_file()
    if request.headers["x-amz-checksum-crc32"] != base64.b64encode(zlib.crc32(request.body).to_bytes(4)).decode():
        return error(400, "BadDigest")
    if conditions == "amazon" and wanted and not exists:
        return error(404, "NoSuchKey")
    if conditions != "none" and exists and ("If-None-Match" in request.headers or wanted not in (None, read(file)[1])):
        return error(412, "PreconditionFailed")
    return None


def put(file, contents):
    file.parent.mkdir(parents=True, exist_ok=True)
    (new := file.with_name(".upload")).write_bytes(contents)
    # The file system's own clock is too coarse to tell two versions apart.
    os.utime(new, ns=(time.time_ns(),) * 2)
    new.rename(file)
    return Reply(200, {"ETag": read(file)[1]}, b"")


class Handler(http.server.BaseHTTPRequestHandler):
    protocol_version = "HTTP/1.1"
    disable_nagle_algorithm = True

    def do_GET(self):
        url = urllib.parse.urlsplit(self.path)
        _, name, key = urllib.parse.unquote(url.path).split("/", 2)
        size = int(self.headers.get("Content-Length", 0))
        request = Request(self.command, key, dict(self.headers), self.rfile.read(size))
        self.server.requests.append(request)
        if name != "bucket":
            reply = error(404, "NoSuchBucket")
        elif key:
            reply = self.server.intercept(request) or self.server.answer(request)
        else:
            with self.server.lock:
                reply = listing(self.server.root, urllib.parse.parse_qs(url.query, keep_blank_values=True))
        self.send(self.server.tamper(request, reply))

    do_HEAD = do_PUT = do_DELETE = do_GET

    def send(self, reply):
        self.close_connection = reply.cut
        if reply is LOST:
            return
        self.send_response(reply.status)
        for name, value in {**reply.headers, "Content-Length": len(reply.body)}.items():
            self.send_header(name, str(value))
        self.end_headers()
        if self.command != "HEAD":
            self.wfile.write(reply.body[: len(reply.body) // 2] if reply.cut else reply.body)

    def log_message(self, *_):
        pass


class Server(http.server.ThreadingHTTPServer):
    request_queue_size = 128

    def __init__(self, root):
        super().__init__(("127.0.0.1", 0), Handler)
        self.root, self.requests = root, []
        self.lock, self.conditions = threading.Lock(), "amazon"
        # The first may answer in the server's place, and the second changes a reply once the request took effect.
        self.intercept = lambda _request: None
        self.tamper = lambda _request, reply: reply

    def answer(self, request):
        file = self.root / request.key
        with self.lock:
            if request.method == "PUT":
                return refusal_of_put(file, request, self.conditions) or put(file, request.body)
            if request.method == "DELETE":
                file.unlink(missing_ok=True)
                return Reply(204, {}, b"")
            return part_of(file, request.headers)

    def handle_error(self, *_):
        """A client may hang up at any time."""


@contextlib.contextmanager
def account(endpoint):
    """Points every fastfs that starts meanwhile at that endpoint, with made-up keys and none of the user's."""
    with tempfile.TemporaryDirectory(prefix="fastfs-") as home, mock.patch.dict("os.environ") as variables:
        for name in [name for name in variables if name.startswith("AWS_")]:
            del variables[name]
        variables.update(
            AWS_ENDPOINT_URL=endpoint,
            AWS_ACCESS_KEY_ID=KEY,
            AWS_SECRET_ACCESS_KEY=SECRET,
            AWS_SHARED_CREDENTIALS_FILE=f"{home}/credentials",
            AWS_CONFIG_FILE=f"{home}/config",
            TMPDIR=home,
            XDG_STATE_HOME=f"{home}/state",
            no_proxy="*",
        )
        yield


@contextlib.contextmanager
def running(server):
    thread = threading.Thread(target=server.serve_forever, args=(0.01,))
    thread.start()
    try:
        yield
    finally:
        server.shutdown()
        thread.join()


@contextlib.contextmanager
def serving(root):
    """The folder as s3://bucket."""
    with Server(Path(root)) as server, account(f"http://127.0.0.1:{server.server_port}"), running(server):
        yield server
