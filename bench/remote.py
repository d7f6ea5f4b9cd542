"""Reading a Quickwit index from an S3 on loopback that waits 30 ms before each reply."""

import contextlib
import functools
import json
import os
import random
import re
import shutil
import sys
import tempfile
import time
import urllib.parse
import uuid
from collections.abc import Iterator
from pathlib import Path

sys.path.append(str(Path(__file__).resolve().parents[1] / "tests/integration"))

import bucket
import figures
import harness
import measure
import quickwit
from figures import Figure
from setting import Setting

DELAY = 0.03
ROWS = 20_000
MOUNTED, SEARCHED, RACED = 10_000, 200, 20
COUNT, COLUMN = "search/body:w77/count", "fast/status/values.csv"
WRITTEN = "2024-05-01T10:00:00.000Z"


class Splits:
    """Any number of splits that differ only in their segment's id, so that one copy of the bytes serves all."""

    def __init__(self, setting: Setting, folder: Path) -> None:
        files = one_segment(setting, folder / "plain")
        self.entry = quickwit.write_split(folder, "model", files)
        self.model = folder / "model.split"
        contents = self.model.read_bytes()
        self.id = uuid.UUID(json.loads(files["meta.json"])["segments"][0]["segment_id"])
        start = contents.index(files["meta.json"])
        self.size, self.body, self.tail = len(contents), contents[:start], contents[start:]

    def part(self, number: int, start: int, end: int) -> bytes:
        own = uuid.UUID(int=number + 1)
        tail = self.tail.replace(self.id.hex.encode(), own.hex.encode())
        tail = tail.replace(str(self.id).encode(), str(own).encode())
        return self.body[start:end] + tail[max(start - len(self.body), 0) : max(end - len(self.body), 0)]

    def metastore(self, count: int) -> bytes:
        """With the keys and the indentation of Quickwit's."""
        splits = [
            self.entry
            | {
                "split_id": f"{number:026}",
                "index_uid": f"logs:{0:026}",
                "partition_id": 0,
                "source_id": "_ingest-api-source",
                "node_id": "indexer-0",
                "uncompressed_docs_size_in_bytes": 4 * self.size,
                "time_range": {"start": (second := quickwit.START + 60 * number), "end": second + 59},
                "create_timestamp": second,
                "update_timestamp": second,
                "publish_timestamp": second,
                "maturity": {"type": "mature"},
                "tags": ["tenant!", f"tenant:{number % 10}"],
                "delete_opstamp": 0,
                "num_merge_ops": 0,
            }
            for number in range(count)
        ]
        index = {"index_config": {"doc_mapping": {}}}
        return json.dumps({"version": "0.8", "index": index, "splits": splits}, indent=2).encode()


def one_segment(setting: Setting, folder: Path) -> dict[str, bytes]:
    """Rows that are added to an index with sstables get sstables too."""
    folder.mkdir()
    old = quickwit.files_of(harness.FIXTURES / "splits/index/split-a.split")
    for name, contents in old.items():
        (folder / name).write_bytes(contents)
    draw, words, lines = random.Random(setting.seed), [f"w{n}" for n in range(50_000)], folder.with_suffix(".jsonl")
    rows = ({"body": " ".join(draw.choices(words, k=8)), "status": draw.getrandbits(20)} for _ in range(ROWS))
    lines.write_text("".join(json.dumps(row) + "\n" for row in rows))
    measure.seconds([setting.fastfs, "ingest", folder, lines])
    meta = json.loads((folder / "meta.json").read_bytes())
    meta["segments"] = [segment for segment in meta["segments"] if segment["max_doc"] == ROWS]
    files = {file.name: file.read_bytes() for file in folder.glob("[0-9a-f]*.*") if file.name not in old}
    return files | {"meta.json": json.dumps(meta).encode()}


class Handler(bucket.Handler):
    """s3://bucket/N is an index of N splits."""

    server: "Server"

    def do_GET(self) -> None:
        url = urllib.parse.urlsplit(self.path)
        count, _, name = url.path.removeprefix("/bucket").strip("/").partition("/")
        if name:
            reply = self.server.object(int(count), name, self.headers.get("Range"))
        elif count:
            reply = bucket.error(404, "NoSuchKey")
        else:
            reply = self.server.listing(int(urllib.parse.parse_qs(url.query)["prefix"][0].strip("/")))
        time.sleep(DELAY)
        self.send(reply)

    do_HEAD = do_GET


class Server(bucket.Server):
    def __init__(self, splits: Splits) -> None:
        super().__init__(splits.model.parent)
        self.RequestHandlerClass = Handler
        self.splits, self.metastore = splits, functools.cache(splits.metastore)
        self.endpoint = f"http://127.0.0.1:{self.server_port}"

    def object(self, count: int, name: str, wanted: str | None) -> bucket.Reply:
        is_split = name.endswith(".split")
        if not is_split and name != "metastore.json":
            return bucket.error(404, "NoSuchKey")
        size = self.splits.size if is_split else len(self.metastore(count))
        first, last = (wanted or "0-").removeprefix("bytes=").split("-")
        start, end = (int(first), min(int(last or size) + 1, size)) if first else (max(size - int(last), 0), size)
        body = self.splits.part(int(Path(name).stem), start, end) if is_split else self.metastore(count)[start:end]
        headers = {"ETag": '"1"', "Last-Modified": "Wed, 01 May 2024 10:00:00 GMT"}
        if wanted:
            headers["Content-Range"] = f"bytes {start}-{end - 1}/{size}"
        return bucket.Reply(206 if wanted else 200, headers, body)

    def listing(self, count: int) -> bucket.Reply:
        sizes = {f"{number:026}.split": self.splits.size for number in range(count)}
        objects = "".join(
            f"<Contents><Key>{count}/{name}</Key><Size>{size}</Size><LastModified>{WRITTEN}</LastModified></Contents>"
            for name, size in (sizes | {"metastore.json": len(self.metastore(count))}).items()
        )
        text = f"<ListBucketResult><IsTruncated>false</IsTruncated>{objects}</ListBucketResult>"
        return bucket.Reply(200, {}, text.encode())


@contextlib.contextmanager
def serving(splits: Splits) -> Iterator[Server]:
    with Server(splits) as server, bucket.account(server.endpoint), bucket.running(server):
        yield server


def setting_in(text: str, key: str) -> int:
    found = re.search(rf"^{key}\s*(\d+)", text, re.MULTILINE)
    if not found:
        raise measure.Failure(f"there is no {key}")
    return int(found[1])


def mounting(setting: Setting, server: Server) -> Iterator[Figure]:
    server.metastore(MOUNTED)
    runs = []
    for _ in range(setting.runs):
        start = time.perf_counter()
        with measure.serving([setting.fastfs, "-f", f"s3://bucket/{MOUNTED}"]) as mount:
            info = (mount.point / "info").read_text()
            seconds = time.perf_counter() - start
            peak = setting_in(Path(f"/proc/{mount.pid}/status").read_text(), "VmHWM:") / 1024
        measure.require(setting_in(info, "docs=") == MOUNTED * ROWS, "the mount lacks documents")
        runs.append((seconds, setting_in(info, "requests="), peak))
    seconds, requests, peak = min(runs)
    yield figures.under(f"Mount {MOUNTED:,} splits: requests", requests, 3, "requests")
    yield figures.under(f"Mount {MOUNTED:,} splits: time", seconds, 1, "s")
    yield figures.under(f"Mount {MOUNTED:,} splits: memory", peak, 128, "MiB")


def traffic(setting: Setting, path: str) -> tuple[str, int, int]:
    """What a fresh fastfs prints, and its requests and bytes."""
    text = measure.output([setting.fastfs, "cat", f"s3://bucket/{SEARCHED}", path, "info"]).decode()
    printed, _, info = text.rpartition("\ndocs=")
    return printed, setting_in(info, "requests="), setting_in(info, "bytes_fetched=")


def searching(setting: Setting, splits: Splits) -> Iterator[Figure]:
    count, requests, fetched = traffic(setting, COUNT)
    measure.require(int(count) == SEARCHED * int(measure.output(setting.cat(splits.model, COUNT))), "the counts differ")
    yield figures.under("Count a term: requests for each split", requests / SEARCHED, 3, "requests")
    yield figures.under("Count a term: share of the bytes", 100 * fetched / (SEARCHED * splits.size), 2, "%")
    (seconds,) = setting.race([setting.fastfs, "cat", f"s3://bucket/{SEARCHED}", COUNT])
    yield figures.under(f"Count a term in {SEARCHED} splits, cold", seconds, 2, "s")


def printing(setting: Setting, splits: Splits) -> Figure:
    def values(text: str) -> list[str]:
        return [line.partition(",")[2] for line in text.splitlines()[1:]]

    text, _, fetched = traffic(setting, COLUMN)
    wanted = values(measure.output(setting.cat(splits.model, COLUMN)).decode())
    measure.require(values(text) == SEARCHED * wanted, "the columns differ")
    space = map(json.loads, measure.output(setting.cat(splits.model, "space.jsonl")).splitlines())
    own = SEARCHED * sum(row["bytes"] for row in space if (row["field"], row["component"]) == ("status", "fast"))
    return figures.within("Print one column: bytes fetched", [fetched / 1e6, own / 1e6], 1.2, "the column", "MB")


def through_rclone(setting: Setting, server: Server, mode: str, wanted: bytes) -> float:
    """With a fresh mount, whose own start is not counted."""
    with tempfile.TemporaryDirectory(prefix="fastfs-bench-") as cache:
        command = ["env", "AWS_EC2_METADATA_DISABLED=true", "rclone", "mount", f"--config={os.devnull}", "--read-only"]
        command += ["--s3-provider=Other", f"--s3-endpoint={server.endpoint}", "--use-server-modtime"]
        command += [f"--s3-access-key-id={bucket.KEY}", f"--s3-secret-access-key={bucket.SECRET}"]
        command += [f"--vfs-cache-mode={mode}", f"--cache-dir={cache}", f":s3:bucket/{RACED}"]
        with measure.serving(command) as mount:
            start = time.perf_counter()
            measure.require(
                measure.output(setting.cat(mount.point, COUNT)) == wanted, "the count through rclone differs"
            )
            return time.perf_counter() - start


def beside_rclone(setting: Setting, server: Server) -> Figure:
    ours = [setting.fastfs, "cat", f"s3://bucket/{RACED}", COUNT]
    wanted = measure.output(ours)
    theirs = min(through_rclone(setting, server, mode, wanted) for mode in ("off", "full"))
    name = f"Count a term in {RACED} splits, cold"
    return figures.faster(name, [*setting.race(ours), theirs], 5, "fastfs over `rclone mount`")


def remote(setting: Setting) -> Iterator[Figure]:
    with tempfile.TemporaryDirectory(prefix="fastfs-bench-") as folder:
        splits = Splits(setting, Path(folder))
        with serving(splits) as server:
            yield from mounting(setting, server)
            yield from searching(setting, splits)
            yield printing(setting, splits)
            if shutil.which("rclone"):
                yield beside_rclone(setting, server)
            else:
                print("skipping what needs rclone", file=sys.stderr)
