"""Merging the logs into one segment, from a few large ones and from many tiny ones, beside tantivy."""

import functools
import itertools
import os
import shutil
import tempfile
from collections.abc import Iterator
from pathlib import Path

import measure
from figures import Figure, faster
from setting import LOG_LINES, LOGS_SCHEMA, Setting

LARGE_SEGMENTS = 10
TINY_SEGMENTS = 2000
TINY_ROWS = 5


def in_segments(setting: Setting, count: int, rows: int) -> Path:
    with tempfile.NamedTemporaryFile(dir=setting.data) as part, setting.log_lines().open("rb") as lines:
        part.writelines(itertools.islice(lines, count * rows))
        part.flush()
        command = [setting.oracle, "index", LOGS_SCHEMA, part.name]
        return setting.kept(f"logs-{count}x{rows}", lambda path: [*command, path, "--segment-docs", str(rows)])


def merge_copy(index: Path, program: str, copy: Path) -> float:
    shutil.rmtree(copy, ignore_errors=True)
    shutil.copytree(index, copy)
    os.sync()
    return measure.seconds([program, "merge", copy])


def race(setting: Setting, index: Path) -> list[float]:
    with tempfile.TemporaryDirectory(dir=setting.data) as folder:
        copies = {setting.fastfs: Path(folder, "ours"), setting.oracle: Path(folder, "theirs")}
        contestants = (functools.partial(merge_copy, index, *pair) for pair in copies.items())
        times = measure.best_of(setting.runs, *contestants)
        for job, *operands in (("postings", "body"), ("store",), ("values", "ts")):
            measure.require_same_bytes(*(setting.peer(job, copy, *operands) for copy in copies.values()))
        return times


def merge(setting: Setting) -> Iterator[Figure]:
    lines = setting.rows(LOG_LINES)
    tiny = min(max(round(TINY_SEGMENTS * setting.scale), 20), lines // TINY_ROWS)
    for count, rows, size in ((LARGE_SEGMENTS, lines // LARGE_SEGMENTS, "large"), (tiny, TINY_ROWS, "tiny")):
        yield faster(f"merge {count} {size} segments", race(setting, in_segments(setting, count, rows)), 2)
