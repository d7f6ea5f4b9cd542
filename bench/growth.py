"""Ten times the data: the time per row, the mount's footprint and the memory of ingest."""

from collections.abc import Iterator
from dataclasses import replace

import columns
import indexing
from figures import Figure, under, within
from setting import Setting

FACTOR = 10
DEFAULT_INGEST_MIB = 512


def per_row(name: str, large_seconds: float, small_seconds: float) -> Figure:
    return within(f"{name}, a tenth of 10x", [large_seconds / FACTOR, small_seconds], 1.3, "the usual size")


def growth(setting: Setting) -> Iterator[Figure]:
    sizes = large, _ = replace(setting, scale=FACTOR * setting.scale), setting
    paths = [columns.values(column) for column in columns.COLUMNS]
    yield per_row("cat of all columns", *setting.race(*(size.cat(size.columns(), *paths) for size in sizes)))
    for path in ("fields/body/postings.csv", "store/docs.jsonl"):
        yield per_row(path, *setting.race(*(size.cat(size.logs(), path) for size in sizes)))
    yield from columns.footprint(large, ", 10x", 256)
    large_cost, small_cost = (indexing.run_once(size, indexing.by_command) for size in sizes)
    yield per_row("ingest", large_cost.seconds, small_cost.seconds)
    yield under("ingest, peak memory, 10x", large_cost.mib, DEFAULT_INGEST_MIB, "MiB")
