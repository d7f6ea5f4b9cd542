"""Indexing the logs, by command and by `cp`, beside tantivy with two threads; and other kinds of file beside those."""

import ipaddress
import tempfile
import time
from collections.abc import Callable, Iterator
from datetime import datetime
from functools import partial
from pathlib import Path
from typing import Any, NamedTuple

import measure
import samples
from figures import Figure, faster, within
from measure import Command
from setting import LOG_LINES, LOGS_SCHEMA, Setting

PEER_OPTIONS = ("--threads", "2", "--memory", "256")
BASELINE = "the logs"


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
    ways = (by_command, by_cp, by_tantivy)
    runs = range(setting.runs)
    rounds = [[run_once(setting, way, run == 0 and way != by_tantivy) for way in ways] for run in runs]
    *ours, theirs = (
        Cost(min(cost.seconds for cost in costs), max(cost.mib for cost in costs))
        for costs in zip(*rounds, strict=True)
    )
    for name, cost in zip(("Ingest with `fastfs ingest`", "Ingest with `cp` into a mount"), ours, strict=True):
        yield faster(name, [cost.seconds, theirs.seconds], 5)
        yield within(f"{name}, peak memory", [cost.mib, theirs.mib], 1, "tantivy", "MiB")


def access_line(row: dict[str, Any]) -> str:
    first, second, *_ = row["body"].split()
    client = ipaddress.ip_address(0x0A000000 + row["bytes"] * 101)
    when = datetime.fromisoformat(row["ts"]).strftime("%d/%b/%Y:%H:%M:%S %z")
    request, agent = f"GET /{first}/{second} HTTP/1.1", "Mozilla/5.0 (X11; Linux x86_64) Gecko/20100101 Firefox/115.0"
    return f'{client} - - [{when}] "{request}" {row["status"]} {row["bytes"]} "https://{row["host"]}/" "{agent}"\n'


def other_files(setting: Setting, folder: Path) -> dict[str, Command]:
    """For each kind, what follows the index on the command line."""
    logs, greek = (samples.first_rows(setting, path) for path in samples.log_files(setting))
    plain, schema = samples.write_json(folder / "logs.jsonl", logs), ["--schema", LOGS_SCHEMA]
    (folder / "access.log").write_text("".join(map(access_line, logs)))
    return {
        BASELINE: [plain, *schema],
        "CSV": [samples.write_csv(folder / "logs.csv", logs), *schema],
        "JSON with `\\u` escapes": [samples.write_json(folder / "escapes.jsonl", greek, escaped=True), *schema],
        "JSON without a schema": [plain],
        "nested JSON without a schema": [samples.write_json(folder / "nested.jsonl", list(map(samples.nested, logs)))],
        "numbers without a schema": [samples.write_csv(folder / "numbers.csv", samples.measurements(setting, logs))],
        "an access log": [folder / "access.log"],
    }


def formats(setting: Setting) -> Iterator[Figure]:
    """An inferred schema gives every field terms, a column and a place in the store, and so more to write."""

    def seconds(operands: Command) -> float:
        with tempfile.TemporaryDirectory(dir=setting.data) as index:
            taken = measure.seconds([setting.fastfs, "ingest", index, *operands])
            info = measure.output(setting.cat(Path(index), "info")).decode()
            measure.require(f"docs={setting.rows(samples.ROWS)}" in info.split(), f"{operands[0]} lost rows")
            return taken

    with tempfile.TemporaryDirectory(dir=setting.data) as folder:
        files = other_files(setting, Path(folder))
        baseline, *times = measure.best_of(setting.runs, *(partial(seconds, operands) for operands in files.values()))
    for name, taken in zip(list(files)[1:], times, strict=True):
        yield within(f"Ingest as many rows of {name}", [taken, baseline], None, BASELINE)
