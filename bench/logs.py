"""Reading and searching the index of the logs."""

import json
import math
import os
import tempfile
from collections.abc import Iterator
from functools import partial
from pathlib import Path

import measure
from figures import Figure, faster, under, within
from setting import LOG_LINES, Setting

QUERIES = 300
QUERY_KINDS = {
    "one term": "body:{0}",
    "AND": "body:{0} AND body:{1}",
    "OR": "body:{0} OR body:{1}",
    "phrase": 'body:"{0} {1}"',
    "slop": 'body:"{0} {1}"~2',
    "regex": "body:/{0}[a-m].?/",
}
TMPFS = "/dev/shm"


def postings(setting: Setting) -> Iterator[Figure]:
    index, path = setting.logs(), "fields/body/postings.csv"
    times = setting.race_same_bytes(setting.cat(index, path), setting.peer("postings", index, "body"))
    yield faster(path, times, 5, charted=True)


def store(setting: Setting) -> Iterator[Figure]:
    index, path = setting.logs(), "store/docs.jsonl"
    yield faster(path, setting.race_same_bytes(setting.cat(index, path), setting.peer("store", index)), 6, charted=True)


def check(setting: Setting) -> Iterator[Figure]:
    index = setting.logs()
    times = setting.race([setting.fastfs, "check", "--quick", index], setting.peer("checksums", index))
    yield faster("check --quick", times, 1, charted=True)


def document(setting: Setting) -> Iterator[Figure]:
    index, doc = setting.logs(), setting.rows(LOG_LINES) // 2
    command = setting.cat(index, f"doc/{doc}/terms.csv")
    words = json.loads(measure.output(setting.cat(index, f"doc/{doc}/stored.json")))["body"].split()
    found = {line.split(",")[1] for line in measure.output(command).decode().splitlines() if line.startswith("body,")}
    measure.require(found == set(words), f"doc/{doc}/terms.csv does not have the document's words")
    yield under("doc/<n>/terms.csv", setting.race(command)[0], 1, "s")


def word_pairs(setting: Setting) -> list[tuple[str, str]]:
    """Neighbours from the first lines, so as frequent as words in the text are. No first word comes twice."""
    pairs: dict[str, str] = {}
    with setting.log_lines().open() as lines:
        while len(pairs) < QUERIES:
            first, second, *_ = json.loads(next(lines))["body"].split()
            if first != second:
                pairs.setdefault(first, second)
    return list(pairs.items())


def same_ranking(ours: bytes, theirs: bytes) -> bool:
    def same_line(our: bytes, their: bytes) -> bool:
        (our_doc, our_score), (their_doc, their_score) = our.split(b","), their.split(b",")
        return our == their or our_doc == their_doc and math.isclose(float(our_score), float(their_score), rel_tol=1e-5)

    return ours.count(b"\n") == theirs.count(b"\n") and all(map(same_line, ours.split(), theirs.split()))


def search(setting: Setting) -> Iterator[Figure]:
    index, pairs = setting.logs(), word_pairs(setting)
    for job, file, agree in (("count", "count", bytes.__eq__), ("top10", "top10.csv", same_ranking)):
        for kind, pattern in QUERY_KINDS.items():
            queries = [pattern.format(*pair) for pair in pairs]
            ours = setting.cat(index, *(f"search/{query.replace('/', '%2F')}/{file}" for query in queries))
            theirs = setting.peer(job, index, *queries)
            measure.require(agree(measure.output(ours), measure.output(theirs)), f"{job} differs for {kind}")
            yield faster(f"search, {job}, {kind}", setting.race(ours, theirs), 1.3, charted=job == "top10")


def pruning(setting: Setting) -> Iterator[Figure]:
    """Of the posting blocks that ranking every hit unpacks, the share that the top 10 does without."""
    if setting.pruning:
        index, pairs = setting.logs(), word_pairs(setting)
        for kind, pattern in QUERY_KINDS.items():
            facts = measure.facts([setting.pruning, index, *(pattern.format(*pair) for pair in pairs)])
            if kind == "regex":
                continue  # Its hits all score alike, and come from a bitmap.
            share = 1 - int(facts["pruned_blocks"]) / int(facts["exhaustive_blocks"])
            yield under(f"blocks that pruning skips, {kind}", 100 * share, None, "%")


def find(setting: Setting) -> Iterator[Figure]:
    index, command = setting.logs(), ["find", "idx/body", "-maxdepth", "1"]

    def on_fresh_mount() -> float:
        with setting.mounted(index) as mount:
            return measure.seconds(command, cwd=mount.point)

    with tempfile.TemporaryDirectory(prefix="fastfs-bench-", dir=TMPFS) as copy:
        folder = Path(copy, "idx/body")
        folder.mkdir(parents=True)
        for name in measure.output([setting.fastfs, "ls", index, "idx/body"]).decode().split():
            os.mkdir(f"{folder}/{name}")
        with setting.mounted(index) as mount:
            listings = [sorted(measure.output(command, cwd=root).split()) for root in (mount.point, copy)]
        measure.require(listings[0] == listings[1], "find lists other terms than fastfs ls")
        times = measure.best_of(setting.runs, on_fresh_mount, partial(measure.seconds, command, cwd=copy))
    yield within(f"find, {len(listings[0]) - 1:,} terms", times, 2, "a tmpfs")
