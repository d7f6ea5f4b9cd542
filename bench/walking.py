"""find and grep -r over idx/, beside a daemon that serves the same names and sizes but decodes nothing."""

import tempfile
from collections.abc import Iterator
from functools import partial
from pathlib import Path

import measure
from figures import Figure, within
from measure import Command
from setting import LOGS_SCHEMA, Setting

# About five terms for each.
LINES = 1500
PEER = "a daemon that decodes nothing"
FOLDER = "idx/body"
FILES = ("blocks", "postings.csv", "positions.csv")
JOBS = {
    "`find`": ["find", "."],
    "`find -size`": ["find", ".", "-size", "+1G"],
    # It finds nothing, and so reads every byte.
    "`grep -r`": ["sh", "-c", "grep -r absent .; [ $? = 1 ]"],
}


def prepare(setting: Setting) -> Path:
    count, lines = max(10, round(LINES * setting.scale)), setting.log_lines("logs", LINES)
    first = setting.kept(f"walked-{count}.jsonl", lambda to: ["sed", "-n", f"1,{count}w {to}", lines])
    return setting.kept(first.stem, lambda to: [setting.oracle, "index", LOGS_SCHEMA, first, to])


def sizes_below(folder: Path) -> dict[str, str]:
    lines = measure.output(["find", ".", "-type", "f", "-printf", r"%P %s\n"], cwd=folder).decode().splitlines()
    return dict(line.split() for line in lines)


def on_fresh_mount(daemon: Command, folder: str, job: Command) -> float:
    with measure.serving(daemon) as mount:
        return measure.seconds(job, cwd=mount.point / folder)


def walks(setting: Setting) -> Iterator[Figure]:
    constfs, index = setting.program("constfs"), prepare(setting)
    if not constfs:
        return
    with setting.mounted(index) as mount:
        sizes = sizes_below(mount.point / FOLDER)
    terms = measure.output([setting.fastfs, "ls", index, FOLDER]).decode().split()
    with tempfile.NamedTemporaryFile("w", prefix="fastfs-bench-") as listed:
        listed.writelines(" ".join([term, *(sizes[f"{term}/{file}"] for file in FILES)]) + "\n" for term in terms)
        listed.flush()
        ours, theirs = [setting.fastfs, "-f", index], [constfs, "--folders", listed.name]
        with measure.serving(theirs) as mount:
            measure.require(sizes_below(mount.point) == sizes, "the two daemons serve different trees")
        for name, job in JOBS.items():
            times = measure.best_of(
                setting.runs, partial(on_fresh_mount, ours, FOLDER, job), partial(on_fresh_mount, theirs, ".", job)
            )
            yield within(f"{name} over `{FOLDER}`, {len(terms):,} terms", times, 1.3, PEER)
