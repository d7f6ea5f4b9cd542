"""Columns through a mount, and what a mount costs in time and memory."""

from collections.abc import Iterator
from functools import partial
from pathlib import Path

import measure
from columns import ONE_OF_EACH, texts, values
from figures import Figure, faster, summed_up, under, within
from setting import Setting


def fresh_read(setting: Setting, column: str) -> float:
    with setting.mounted(setting.ordinary()) as mount:
        return measure.seconds(["cat", mount.point / values(column)])


def constant_read(constfs: str, size: int) -> float:
    with measure.serving([constfs, str(size)]) as mount:
        return measure.seconds(["cat", mount.point / "data"])


def read_column(setting: Setting, column: str, text: Path) -> Iterator[Figure]:
    """The daemon of constant bytes shows how much of the time is the kernel's."""
    name, constfs = f"`{column}`", setting.program("constfs")
    first, piped, *constant = measure.best_of(
        setting.runs,
        partial(fresh_read, setting, column),
        partial(measure.piped_seconds, setting.peer("values", setting.ordinary(), column)),
        *([partial(constant_read, constfs, text.stat().st_size)] if constfs else []),
    )
    yield faster(name, [first, piped], None).under_heading("First read, times as fast as tantivy into a pipe")
    if constant:
        beside_idle = within(name, [first, *constant], None, "constant bytes")
        yield beside_idle.under_heading("First read, time over a daemon that decodes nothing")
    with setting.mounted(setting.ordinary()) as mount:
        times = setting.race_same_bytes(["cat", mount.point / values(column)], ["cat", text])
    yield within(name, times, None, "a plain file").under_heading("Read again, time over a plain file")


def reading(setting: Setting) -> Iterator[Figure]:
    return summed_up(figure for column, text in texts(setting) for figure in read_column(setting, column, text))


def mount_seconds(setting: Setting, index: Path) -> float:
    def once() -> float:
        with measure.mount_point() as point:
            return measure.seconds([setting.fastfs, index, point])

    return measure.best_of(setting.runs, once)[0]


def peak_mib(setting: Setting, index: Path, paths: list[str]) -> float:
    with setting.mounted(index) as mount, measure.watching_memory(mount.pid) as peak:
        measure.seconds(["cat", *paths], cwd=mount.point)
    return peak.mib


def footprint(setting: Setting) -> Iterator[Figure]:
    log_files = ["fields/body/terms.csv", "fields/body/postings.csv", "store/docs.jsonl"]
    log_files += map(values, ("ts", "level", "host", "status", "bytes"))
    yield under("Mount the logs", mount_seconds(setting, setting.logs()), 0.05, "s")
    for name, index, paths in (
        ("a column of each family", setting.ordinary(), [*map(values, ONE_OF_EACH)]),
        ("the logs' terms, postings, documents and columns", setting.logs(), log_files),
    ):
        yield under(f"Memory of a mount that reads {name}", peak_mib(setting, index, paths), 128, "MiB")
