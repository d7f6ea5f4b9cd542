"""values.csv: by command, through a mount, in other shapes, and beside what a user would do instead."""

import importlib.util
import shutil
import tempfile
import time
from collections import defaultdict
from collections.abc import Iterator
from functools import partial
from pathlib import Path

import measure
from figures import Figure, faster, mean, under, within
from setting import SHAPE_ROWS, Setting

# With each one's type in DuckDB.
COLUMNS = {
    "seq": "UBIGINT",
    "small": "UBIGINT",
    "wide": "UBIGINT",
    "ts": "TIMESTAMP",
    "price": "DOUBLE",
    "host": "VARCHAR",
    "opt": "UBIGINT",
    "multi": "UBIGINT",
}
SHAPES = ("float_bits", "fractions", "negative", "ip", "nanos", "strings")


def values(column: str) -> str:
    return f"fast/{column}/values.csv"


def race_peer(setting: Setting, index: Path, column: str) -> list[float]:
    return setting.race_same_bytes(setting.cat(index, values(column)), setting.peer("values", index, column))


def cat(setting: Setting) -> Iterator[Figure]:
    parts = []
    for column in COLUMNS:
        parts.append(faster(f"cat {column}", race_peer(setting, setting.columns(), column), 4))
        yield parts[-1]
    yield mean("cat of a column", parts, 8, charted=True)


def texts(setting: Setting) -> Iterator[tuple[str, Path]]:
    """Each column with a plain file of its text, in a folder that lasts until the next."""
    for column in COLUMNS:
        with tempfile.TemporaryDirectory(dir=setting.data) as folder:
            text = Path(folder, "values.csv")
            with text.open("wb") as file:
                measure.seconds(setting.peer("values", setting.columns(), column), stdout=file)
            # Writing it back in the background would disturb the times.
            measure.seconds(["sync", text])
            yield column, text


def fresh_read(setting: Setting, index: Path, tool: str, path: str) -> float:
    with setting.mounted(index) as mount:
        return measure.seconds([tool, mount.point / path])


def constant_read(constfs: str, size: int) -> float:
    with measure.serving([constfs, str(size)]) as mount:
        return measure.seconds(["cat", mount.point / "data"])


def read_again(setting: Setting, column: str, text: Path) -> dict[str, Figure]:
    """From the page cache. The daemon of constant bytes shows how much of the time is the kernel's."""
    with setting.mounted(setting.columns()) as mount:
        ours = ["cat", mount.point / values(column)]
        found = {"again": within(f"again {column}", setting.race_same_bytes(ours, ["cat", text]), 1.2, "a plain file")}
        if setting.constfs:
            with measure.serving([setting.constfs, str(text.stat().st_size)]) as constant:
                theirs = ["cat", constant.point / "data"]
                measure.seconds(theirs)
                found["again, constant"] = within(f"again {column}", setting.race(ours, theirs), None, "constant bytes")
    return found


def through_mount(setting: Setting, column: str, text: Path) -> dict[str, Figure]:
    index, path = setting.columns(), values(column)
    peer = setting.peer("values", index, column)
    for tool in ("head", "tail"):
        with setting.mounted(index) as mount:
            measure.require_same_bytes([tool, mount.point / path], [tool, text])
    first, head, tail, piped, whole, *constant = measure.best_of(
        setting.runs,
        *(partial(fresh_read, setting, index, tool, path) for tool in ("cat", "head", "tail")),
        partial(measure.piped_seconds, peer),
        partial(measure.seconds, peer),
        *([partial(constant_read, setting.constfs, text.stat().st_size)] if setting.constfs else []),
    )
    found = {
        "fresh mount": faster(f"fresh mount {column}", [first, piped], None, "tantivy | cat"),
        **read_again(setting, column, text),
        "head": faster(f"head {column}", [head, whole], None, "tantivy, whole"),
        "tail": faster(f"tail {column}", [tail, whole], None, "tantivy, whole"),
    }
    if constant:
        found["constant"] = within(f"fresh mount {column}", [first, *constant], 1.5, "constant bytes")
    return found


def mount(setting: Setting) -> Iterator[Figure]:
    by_job = defaultdict(list)
    for column, text in texts(setting):
        for job, figure in through_mount(setting, column, text).items():
            by_job[job].append(figure)
    targets = {"fresh mount": 2.5, "head": 10, "tail": 10}
    for job, parts in sorted(by_job.items()):
        yield from parts
        if job in targets:
            yield mean(job, parts, targets[job], charted=job == "fresh mount")


def shapes(setting: Setting) -> Iterator[Figure]:
    for column in SHAPES:
        yield faster(f"cat {column}", race_peer(setting, setting.generated("shapes", SHAPE_ROWS), column), 1)
    for kind, label in (("deletes", "a tenth deleted"), ("segments", "1,000 segments")):
        for column in COLUMNS:
            yield faster(f"cat {column}, {label}", race_peer(setting, setting.generated(kind, SHAPE_ROWS), column), 1)
    indexes = (setting.generated(kind, SHAPE_ROWS) for kind in ("segments", "columns"))
    times = setting.race(*(setting.cat(index, *map(values, COLUMNS)) for index in indexes))
    yield within("cat of all columns, 1,000 segments", times, None, "one segment")


def race_duckdb(setting: Setting, column: str, text: Path) -> list[float]:
    import duckdb

    parquet = text.with_suffix(".parquet")
    types = {"doc": "UINTEGER", "value": COLUMNS[column]}
    duckdb.read_csv(str(text), header=True, columns=types).to_parquet(str(parquet))

    def export() -> float:
        start = time.perf_counter()
        duckdb.read_parquet(str(parquet)).to_csv("/dev/null", use_tmp_file=False)
        return time.perf_counter() - start

    ours = partial(measure.seconds, setting.cat(setting.columns(), values(column)))
    return measure.best_of(setting.runs, ours, export)


def race_zstd(setting: Setting, column: str, text: Path) -> list[float]:
    measure.seconds(["zstd", "-q", "-T0", text])
    return setting.race_same_bytes(setting.cat(setting.columns(), values(column)), ["zstd", "-dc", f"{text}.zst"])


def alternatives(setting: Setting) -> Iterator[Figure]:
    known = (("DuckDB", race_duckdb, importlib.util.find_spec("duckdb")), ("zstd -dc", race_zstd, shutil.which("zstd")))
    races = {name: race for name, race, installed in known if installed}
    by_tool = defaultdict(list)
    for column, text in texts(setting) if races else ():
        for name, race in races.items():
            by_tool[name].append(faster(f"cat {column}", race(setting, column, text), None, name))
    for parts in by_tool.values():
        yield from parts
        yield mean("cat of a column", parts, None)


def mount_milliseconds(setting: Setting, index: Path) -> float:
    def once() -> float:
        with measure.mount_point() as point:
            return measure.seconds([setting.fastfs, index, point])

    return 1000 * measure.best_of(setting.runs, once)[0]


def peak_mib(setting: Setting, index: Path, paths: list[str]) -> float:
    with setting.mounted(index) as mount, measure.watching_memory(mount.pid) as peak:
        measure.seconds(["cat", *paths], cwd=mount.point)
    return peak.mib


def footprint(setting: Setting, suffix: str = "", limit_mib: int = 128) -> Iterator[Figure]:
    log_files = ["fields/body/terms.csv", "fields/body/postings.csv", "store/docs.jsonl"]
    log_files += map(values, ("ts", "level", "host", "status", "bytes"))
    for name, index, paths in (
        ("columns", setting.columns(), [*map(values, COLUMNS)]),
        ("logs", setting.logs(), log_files),
    ):
        yield under(f"mounting the {name}{suffix}", mount_milliseconds(setting, index), 50, "ms")
        yield under(f"memory to read the {name}{suffix}", peak_mib(setting, index, paths), limit_mib, "MiB")
