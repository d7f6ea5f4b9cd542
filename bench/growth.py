"""Ten times the data: the time for each row, and the memory of reading and of ingest."""

import tempfile
import time
from collections.abc import Callable, Iterator
from dataclasses import replace
from pathlib import Path

import measure
import mounts
import searching
from columns import ONE_OF_EACH, values
from figures import Figure, under, within
from logs import DOCUMENTS, POSTINGS
from measure import Command
from setting import LOGS_SCHEMA, Setting

FACTOR = 10
COLUMN_ROWS = 1_000_000
DEFAULT_INGEST_MIB = 512


def both_sizes(setting: Setting) -> tuple[Setting, Setting]:
    return replace(setting, scale=FACTOR * setting.scale), setting


def columns(setting: Setting) -> Path:
    return setting.generated("ordinary", COLUMN_ROWS, draws=1)


def prepare(setting: Setting) -> None:
    for size in both_sizes(setting):
        columns(size)
        size.logs()


READS: dict[str, Callable[[Setting], Command]] = {
    "Print a column of each family": lambda size: size.cat(columns(size), *map(values, ONE_OF_EACH)),
    "Print them side by side": lambda size: size.cat(columns(size), f"select/{','.join(ONE_OF_EACH)}.csv"),
    "Count by hour and status": lambda size: size.cat(size.logs(), "counts/ts@1h,status.csv"),
    "Print postings": lambda size: size.cat(size.logs(), POSTINGS),
    "Print documents": lambda size: size.cat(size.logs(), DOCUMENTS),
    "Count the hits of AND": lambda size: searching.asking(size, searching.KINDS["AND"], "count"),
}


def per_row(name: str, large_seconds: float, small_seconds: float) -> Figure:
    return within(name, [large_seconds / FACTOR, small_seconds], 1.2, "the smaller")


def ingest_cost(setting: Setting) -> tuple[float, float]:
    """Seconds and MiB, with the input in the page cache."""
    measure.seconds(["cat", setting.log_lines()])
    with tempfile.TemporaryDirectory(dir=setting.data) as index:
        command = [setting.fastfs, "ingest", "--schema", LOGS_SCHEMA, index, setting.log_lines()]
        start = time.perf_counter()
        with measure.running(command) as process, measure.watching_memory(process.pid) as peak:
            process.wait()
            return time.perf_counter() - start, peak.mib


def growth(setting: Setting) -> Iterator[Figure]:
    sizes = large, _ = both_sizes(setting)
    for name, command in READS.items():
        yield per_row(name, *setting.race(*map(command, sizes)))
    with measure.on_cores(2):
        # Only once, as it is the longest job of all.
        large_seconds, large_mib = ingest_cost(large)
        small_seconds, _ = min(ingest_cost(setting) for _ in range(setting.runs))
        yield per_row("Ingest", large_seconds, small_seconds)
        yield under("Memory of that ingest", large_mib, DEFAULT_INGEST_MIB, "MiB")
        reading = mounts.peak_mib(large, large.logs(), [POSTINGS, DOCUMENTS])
        yield under("Memory of a mount that reads postings and documents", reading, 256, "MiB")
