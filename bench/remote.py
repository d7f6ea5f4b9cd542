"""Counts the requests and bytes that reading from S3 takes, from a server on loopback that adds 30 ms to each.

FASTFS=./fastfs python3 bench/remote.py
"""

import json
import random
import sys
import tempfile
import time
from pathlib import Path

sys.path.insert(0, str(Path(__file__).resolve().parents[1] / "tests/integration"))

import bucket
import harness
import indexes
import quickwit

SPLITS, ROWS, DELAY = 200, 20_000, 0.03
JOBS = {
    "open": "segments.csv",
    "count a term": "search/body:w77/count",
    "count two terms": "search/+body:w77 +body:w12345/count",
    "a term's postings": "idx/body/w77/postings.csv",
    "top 10 of a term": "search/body:w77/top10.csv",
    "print one column": "fast/status/values.csv",
}


def one_segment(folder: Path) -> dict[str, bytes]:
    """Rows that are added to an index with sstables get sstables too."""
    folder.mkdir()
    old = quickwit.files_of(harness.FIXTURES / "splits/index/split-a.split")
    for name, contents in old.items():
        (folder / name).write_bytes(contents)
    draw = random.Random(0)
    words = [f"w{number}" for number in range(50_000)]
    rows = [{"body": " ".join(draw.choices(words, k=8)), "status": draw.getrandbits(20)} for _ in range(ROWS)]
    indexes.append(folder, rows)
    meta = json.loads((folder / "meta.json").read_bytes())
    meta["segments"] = [segment for segment in meta["segments"] if segment["max_doc"] == ROWS]
    files = {file.name: file.read_bytes() for file in folder.glob("[0-9a-f]*.*") if file.name not in old}
    return files | {"meta.json": json.dumps(meta).encode()}


def delay(_request: bucket.Request, reply: bucket.Reply) -> bucket.Reply:
    time.sleep(DELAY)
    return reply


def main() -> None:
    with tempfile.TemporaryDirectory(prefix="fastfs-bench-") as scratch, bucket.serving(scratch) as server:
        files, index = one_segment(Path(scratch) / "plain"), Path(scratch) / "logs"
        index.mkdir()
        splits = [quickwit.write_split(index, f"s{n:03}", quickwit.under_new_id(files)) for n in range(SPLITS)]
        quickwit.write_metastore(index, splits)
        total = sum(split["footer_offsets"]["end"] for split in splits)
        space = map(json.loads, harness.cat(index, "space.jsonl").splitlines())
        column = sum(row["bytes"] for row in space if (row["field"], row["component"]) == ("status", "fast"))
        print(f"{SPLITS} splits of {ROWS} documents: {total} bytes, of which the column has {column}")
        harness.cat("s3://bucket/logs", "info")
        server.tamper = delay
        for job, path in JOBS.items():
            start = time.monotonic()
            text = harness.cat("s3://bucket/logs", path, "info")
            seconds = time.monotonic() - start
            if not text.startswith(harness.cat(index, path)):
                sys.exit(f"{path} differs from the folder's")
            requests, fetched = (int(line.split(b"=")[1]) for line in text.splitlines()[-2:])
            print(f"{job:18} {requests:5} requests {fetched:10} bytes ({fetched / total:.2%}) {seconds:5.2f} s")


if __name__ == "__main__":
    main()
