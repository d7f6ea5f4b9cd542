"""Merging the logs into one segment beside tantivy, and the merges that keep drops from piling up."""

import functools
import itertools
import os
import shutil
import tempfile
import time
from collections.abc import Iterator
from pathlib import Path

import measure
from figures import Figure, faster, under, within
from measure import Command
from setting import LOG_LINES, LOGS_SCHEMA, Setting

LARGE_SEGMENTS = 10
TINY_SEGMENTS = 2000
TINY_ROWS = 5
DROPS = 10_000
DROP_ROWS = 10
# With no disk to wait for, only the programs' own work counts.
TMPFS = Path("/dev/shm")


def in_segments(setting: Setting, count: int, rows: int) -> Path:
    with tempfile.NamedTemporaryFile(dir=setting.data) as part:

        def writer(path: Path) -> Command:
            with setting.log_lines().open("rb") as lines:
                part.writelines(itertools.islice(lines, count * rows))
            part.flush()
            return [setting.oracle, "index", LOGS_SCHEMA, part.name, path, "--segment-docs", str(rows)]

        return setting.kept(f"logs-{count}x{rows}", writer)


def tiny_count(setting: Setting) -> int:
    return min(max(round(TINY_SEGMENTS * setting.scale), 20), setting.rows(LOG_LINES) // TINY_ROWS)


def large_and_tiny(setting: Setting) -> tuple[Path, Path]:
    large = in_segments(setting, LARGE_SEGMENTS, setting.rows(LOG_LINES) // LARGE_SEGMENTS)
    return large, in_segments(setting, tiny_count(setting), TINY_ROWS)


def merge_copy(index: Path, program: str, copy: Path) -> float:
    shutil.rmtree(copy, ignore_errors=True)
    shutil.copytree(index, copy)
    os.sync()
    return measure.seconds([program, "merge", copy])


def race(setting: Setting, index: Path, place: Path, runs: int) -> list[float]:
    with tempfile.TemporaryDirectory(prefix="fastfs-bench-", dir=place) as folder:
        copies = {setting.fastfs: Path(folder, "ours"), setting.oracle: Path(folder, "theirs")}
        contestants = (functools.partial(merge_copy, index, *pair) for pair in copies.items())
        times = measure.best_of(runs, *contestants)
        for job, *operands in (("postings", "body"), ("store",), ("values", "ts")):
            measure.require_same_bytes(*(setting.peer(job, copy, *operands) for copy in copies.values()))
        return times


def merge(setting: Setting) -> Iterator[Figure]:
    large, tiny = large_and_tiny(setting)
    yield faster(f"Merge {LARGE_SEGMENTS} large segments", race(setting, large, setting.data, setting.runs), 2)
    name = f"Merge {tiny_count(setting):,} tiny segments"
    # Only once, as a disk may take many seconds to remove their files.
    yield faster(name, race(setting, tiny, setting.data, 1), 2)
    yield faster(f"{name}, on a tmpfs", race(setting, tiny, TMPFS, setting.runs), 2)


def seconds_per_drop(mount: Path, lines: Iterator[bytes], count: int) -> float:
    start = time.perf_counter()
    for _ in range(count):
        (mount / "ingest" / "rows.part").write_bytes(b"".join(itertools.islice(lines, DROP_ROWS)))
        (mount / "ingest" / "rows.part").rename(mount / "ingest" / "rows.jsonl")
    return (time.perf_counter() - start) / count


def drops(setting: Setting) -> Iterator[Figure]:
    """The last tenth beside the first, each with the merges that it brings about."""
    tenth = max(round(DROPS * setting.scale) // 10, 10)
    with (
        tempfile.TemporaryDirectory(prefix="fastfs-bench-", dir=TMPFS) as index,
        setting.mounted(Path(index), "-o", f"schema={LOGS_SCHEMA}") as mount,
        setting.log_lines().open("rb") as lines,
    ):
        first, *_, last = (seconds_per_drop(mount.point, lines, tenth) for _ in range(10))
        info = measure.facts(["grep", "-E", "^(docs|segments)=", mount.point / "info"])
    measure.require(int(info["docs"]) == 10 * tenth * DROP_ROWS, f"the drops left {info['docs']} documents")
    yield under(f"Segments after {10 * tenth:,} drops", int(info["segments"]), 49, "segments")
    yield within(f"A drop after {9 * tenth:,} others, on a tmpfs", [last, first], 2, "the first drops")
