"""Indexing the logs, by command and by `cp`, beside tantivy with two threads."""

import tempfile
import time
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import NamedTuple

import measure
from figures import Figure, faster, within
from measure import Command
from setting import LOG_LINES, LOGS_SCHEMA, Setting

PEER_OPTIONS = ("--threads", "2", "--memory", "256")


class Cost(NamedTuple):
    seconds: float
    mib: float


Way = Callable[[Setting, Path], Cost]


def cost_of(command: Command) -> Cost:
    start = time.perf_counter()
    with measure.running(command) as process, measure.watching_memory(process.pid) as peak:
        process.wait()
        return Cost(time.perf_counter() - start, peak.mib)


def by_tantivy(setting: Setting, index: Path) -> Cost:
    return cost_of([setting.oracle, "index", LOGS_SCHEMA, setting.log_lines(), index, *PEER_OPTIONS])


def by_command(setting: Setting, index: Path) -> Cost:
    return cost_of([setting.fastfs, "ingest", "--schema", LOGS_SCHEMA, index, setting.log_lines()])


def by_cp(setting: Setting, index: Path) -> Cost:
    """Until the next command sees the rows."""
    with setting.mounted(index, "-o", f"schema={LOGS_SCHEMA}") as mount, measure.watching_memory(mount.pid) as peak:
        start = time.perf_counter()
        measure.seconds(["cp", setting.log_lines(), mount.point / "ingest"])
        info = (mount.point / "info").read_text()
        measure.require(f"docs={setting.rows(LOG_LINES)}" in info.split(), "the rows are not there after cp")
        return Cost(time.perf_counter() - start, peak.mib)


def run_once(setting: Setting, way: Way, verify: bool = False) -> Cost:
    """To verify, tantivy must read from the result what it reads from its own index."""
    with tempfile.TemporaryDirectory(dir=setting.data) as folder:
        index = Path(folder)
        cost = way(setting, index)
        for job, *operands in (("postings", "body"), ("store",), ("values", "ts")) if verify else ():
            measure.require_same_bytes(*(setting.peer(job, source, *operands) for source in (index, setting.logs())))
        return cost


def ingest(setting: Setting) -> Iterator[Figure]:
    setting.logs()
    ways = (by_command, by_cp, by_tantivy)
    runs = range(setting.runs)
    rounds = [[run_once(setting, way, run == 0 and way != by_tantivy) for way in ways] for run in runs]
    *ours, theirs = (
        Cost(min(cost.seconds for cost in costs), max(cost.mib for cost in costs))
        for costs in zip(*rounds, strict=True)
    )
    for name, cost in zip(("ingest by command", "ingest by cp"), ours, strict=True):
        yield faster(name, [cost.seconds, theirs.seconds], 4, charted=True)
        yield within(f"{name}, peak memory", [cost.mib, theirs.mib], 1, "tantivy", "MiB")
