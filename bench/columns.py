"""values.csv by command: ordinary columns, the simplest ones, many segments, and what a user would do instead."""

import importlib.util
import shutil
import tempfile
import time
from collections.abc import Iterator
from dataclasses import replace
from functools import partial
from pathlib import Path

import measure
from figures import Figure, faster, summed_up, within
from setting import SHAPE_ROWS, Setting

SIMPLE = {
    "seq": "the row number",
    "small": "0 to 999",
    "wide": "random 64 bits",
    "ts": "rising dates in seconds",
    "price": "floats in hundredths",
    "host": "5,000 host names",
    "opt": "a number in every tenth row",
    "multi": "0 to 2 numbers in a row",
}
# The first column of each ordinary family, with its type in DuckDB.
ONE_OF_EACH = {
    "coordinates_1": "DOUBLE",
    "measured_1": "DOUBLE",
    "signed_1": "BIGINT",
    "addresses_1": "VARCHAR",
    "microseconds_1": "TIMESTAMP",
    "ids_1": "VARCHAR",
    "quoted_1": "VARCHAR",
}


def values(column: str) -> str:
    return f"fast/{column}/values.csv"


def race_peer(setting: Setting, index: Path, column: str, about: str, target: float | None) -> Figure:
    times = setting.race_same_bytes(setting.cat(index, values(column)), setting.peer("values", index, column))
    return replace(faster(f"`{column}`", times, target), note=about)


def segment_count(setting: Setting, full_count: int) -> int:
    """Each segment costs a commit to generate, so a tiny run has fewer."""
    return min(full_count, setting.rows(SHAPE_ROWS) // 200)


def layouts(setting: Setting) -> dict[str, Path]:
    many = segment_count(setting, 100)
    return {
        "One segment": setting.ordinary(),
        "With deletes": setting.generated("ordinary-deletes", SHAPE_ROWS),
        f"{many} segments": setting.generated("ordinary", SHAPE_ROWS, segments=many),
    }


def ordinary(setting: Setting) -> Iterator[Figure]:
    shapes = sorted(line.split("\t") for line in (setting.ordinary() / "shapes.tsv").read_text().splitlines())
    races = (
        race_peer(setting, index, column, about, 3).under_heading(layout)
        for column, about in shapes
        for layout, index in layouts(setting).items()
    )
    return summed_up(races, 5)


def simple(setting: Setting) -> Iterator[Figure]:
    return summed_up((race_peer(setting, setting.columns(), *column, None) for column in SIMPLE.items()), 8)


def in_many_and_one(setting: Setting) -> list[Path]:
    many = segment_count(setting, 1000)
    return [setting.generated("columns", SHAPE_ROWS, segments=many), setting.generated("columns", SHAPE_ROWS)]


def segments(setting: Setting) -> Iterator[Figure]:
    indexes = in_many_and_one(setting)
    times = setting.race(*(setting.cat(index, *map(values, SIMPLE)) for index in indexes))
    count = segment_count(setting, 1000)
    yield within(f"Print the simple columns from {count:,} segments", times, 2, "one segment")


def texts(setting: Setting) -> Iterator[tuple[str, Path]]:
    """A column of each family with a plain file of its text, in a folder that lasts until the next."""
    for column in ONE_OF_EACH:
        with tempfile.TemporaryDirectory(dir=setting.data) as folder:
            text = Path(folder, "values.csv")
            with text.open("wb") as file:
                measure.seconds(setting.peer("values", setting.ordinary(), column), stdout=file)
            # Writing it back in the background would disturb the times.
            measure.seconds(["sync", text])
            yield column, text


def race_duckdb(setting: Setting, column: str, text: Path) -> list[float]:
    import duckdb

    parquet, types = str(text.with_suffix(".parquet")), {"doc": "UINTEGER", "value": ONE_OF_EACH[column]}
    with duckdb.connect(config={"threads": 1}) as database:
        database.read_csv(str(text), header=True, columns=types).to_parquet(parquet)

        def export() -> float:
            start = time.perf_counter()
            database.read_parquet(parquet).to_csv("/dev/null", use_tmp_file=False)
            return time.perf_counter() - start

        ours = partial(measure.seconds, setting.cat(setting.ordinary(), values(column)))
        return measure.best_of(setting.runs, ours, export)


def race_zstd(setting: Setting, column: str, text: Path) -> list[float]:
    measure.seconds(["zstd", "-q", text])
    return setting.race_same_bytes(setting.cat(setting.ordinary(), values(column)), ["zstd", "-dc", f"{text}.zst"])


def alternatives(setting: Setting) -> Iterator[Figure]:
    known = (("DuckDB", race_duckdb, importlib.util.find_spec("duckdb")), ("zstd", race_zstd, shutil.which("zstd")))
    return summed_up(
        faster(f"`{column}`", race(setting, column, text), None, tool).under_heading(f"Times as fast as {tool}")
        for column, text in texts(setting)
        for tool, race, installed in known
        if installed
    )
