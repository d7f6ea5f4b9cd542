"""Our readers of JSON and CSV beside simdjson and DuckDB. Each side produces every value, unescaped and typed."""

import importlib.util
import tempfile
import time
from collections.abc import Iterator
from pathlib import Path
from typing import NamedTuple

import measure
import samples
from figures import Figure, faster, summed_up
from measure import Command
from samples import Rows
from setting import Setting

DUCKDB_TYPES = {"raw": "VARCHAR", "i64": "BIGINT", "f64": "DOUBLE", "date": "TIMESTAMP"}


class Reading(NamedTuple):
    seconds: float
    # The bytes of text, the sum of the integers, the largest float and the latest date in microseconds.
    totals: tuple[int, int, float, int]


def by_program(command: Command) -> Reading:
    seconds, text_bytes, integers, largest, latest = measure.output(command).split()
    return Reading(float(seconds), (int(text_bytes), int(integers), float(largest), int(latest)))


def by_duckdb(path: Path, types: dict[str, str]) -> Reading:
    """It is told the dialect and the types, and its time is this process's own, as ours is."""
    import duckdb

    def over(kind: str, aggregate: str) -> list[str]:
        return ["0", *(aggregate.format(name) for name in types if types[name] == kind)]

    totals = (
        " + ".join(over("raw", 'sum(strlen("{}"))')),
        " + ".join(over("i64", 'sum("{}")')),
        "greatest({})".format(", ".join(over("f64", 'max("{}")'))),
        "greatest({})".format(", ".join(over("date", 'epoch_us(max("{}"))'))),
    )
    columns = {name: DUCKDB_TYPES[kind] for name, kind in types.items()}
    query = f"SELECT {', '.join(totals)} FROM read_csv(?, auto_detect = false, header = true, columns = {columns})"
    with duckdb.connect(config={"threads": 1}) as database:

        def read() -> Reading:
            start = time.process_time()
            (found,) = database.execute(query, [str(path)]).fetchall()
            return Reading(time.process_time() - start, found)

        return min(read() for _ in range(5))


def compared(name: str, ours: Reading, theirs: Reading, library: str) -> Figure:
    measure.require(ours.totals == theirs.totals, f"{name}: we read {ours.totals}, and {library} {theirs.totals}")
    return faster(name, [ours.seconds, theirs.seconds], 1, library).under_heading(f"Times as fast as {library}")


def race_json(programs: list[str], name: str, rows: Rows, path: Path, escaped: bool = False) -> Figure:
    samples.write_json(path, rows, escaped)
    ours, theirs = (by_program([program, path]) for program in programs)
    return compared(name, ours, theirs, "simdjson")


def race_csv(program: str, name: str, rows: Rows, path: Path) -> Figure:
    samples.write_csv(path, rows)
    kinds = {str: "raw", int: "i64", float: "f64"}
    types = {column: "date" if column == "ts" else kinds[type(value)] for column, value in rows[0].items()}
    ours = by_program([program, path, *(f"{column}={kind}" for column, kind in types.items())])
    return compared(name, ours, by_duckdb(path, types), "DuckDB")


def races(setting: Setting, ours: str, folder: Path) -> Iterator[Figure]:
    logs, greek = (samples.first_rows(setting, path) for path in samples.log_files(setting))
    shapes = {
        "Logs": logs,
        "Logs in Greek": greek,
        "Logs with quotes and line ends": list(map(samples.quoting, logs)),
        "Numbers and times": samples.measurements(setting, logs),
    }
    if simdjson := setting.program("simdjson"):
        programs, path = [ours, simdjson], folder / "rows.jsonl"
        for name, rows in {**shapes, "Nested objects and arrays": list(map(samples.nested, logs))}.items():
            yield race_json(programs, name, rows, path)
        yield race_json(programs, "Greek as `\\u` escapes", greek, path, escaped=True)
    if importlib.util.find_spec("duckdb"):
        for name, rows in shapes.items():
            yield race_csv(ours, name, rows, folder / "rows.csv")


def parsers(setting: Setting) -> Iterator[Figure]:
    if ours := setting.program("parsers"):
        with tempfile.TemporaryDirectory(dir=setting.data) as folder:
            yield from summed_up(races(setting, ours, Path(folder)), 1)
