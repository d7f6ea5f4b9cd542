"""Measures fastfs beside tantivy, core for core, on data drawn from a seed, after checking that both print the same.

FASTFS and ORACLE name the two programs, and PROGRAMS the folder where those of bench/ were built. The exit status is 1
if a command fails or outputs differ; a missed target is only marked.
"""

import argparse
import os
import random
import shutil
import sys
import tempfile
import time
from collections.abc import Callable, Iterator
from dataclasses import replace
from pathlib import Path
from typing import NamedTuple

import analyzers
import columns
import figures
import growth
import indexing
import kernels
import logs
import measure
import merging
import mounts
import parsers
import remote
import results
import samples
import searching
import tables
import walking
from figures import Figure
from setting import Setting


class Group(NamedTuple):
    figures: Callable[[Setting], Iterator[Figure]]
    # Generates its data ahead of time.
    prepare: Callable[[Setting], object] = Setting.logs
    # Both sides of each race are confined to this many.
    cores: int = 1


GROUPS = {
    "ordinary": Group(columns.ordinary, columns.layouts),
    "simple": Group(columns.simple, Setting.columns),
    "segments": Group(columns.segments, columns.in_many_and_one),
    "alternatives": Group(columns.alternatives, Setting.ordinary),
    "mount": Group(mounts.reading, Setting.ordinary, cores=2),
    "footprint": Group(mounts.footprint, cores=2),
    "counts": Group(tables.counts, Setting.columns),
    "select": Group(tables.select, Setting.ordinary),
    "logs": Group(logs.printing),
    "scripts": Group(logs.scripts, logs.in_each_script),
    "walking": Group(walking.walks, walking.prepare),
    "search": Group(searching.queries),
    "pruning": Group(searching.pruning),
    "analyzers": Group(analyzers.indexing, analyzers.lines, cores=2),
    "inference": Group(analyzers.inference),
    "ingest": Group(indexing.ingest, cores=2),
    "formats": Group(indexing.formats, samples.log_files, cores=2),
    "merge": Group(merging.merge, merging.large_and_tiny, cores=2),
    "drops": Group(merging.drops, Setting.log_lines, cores=2),
    "remote": Group(remote.remote, lambda _: None, cores=2),
    "kernels": Group(kernels.sets),
    "by_hand": Group(kernels.by_hand),
    "parsers": Group(parsers.parsers, samples.log_files),
    "growth": Group(growth.growth, growth.prepare),
}


def parse_arguments() -> argparse.Namespace:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--seed", type=int, default=random.randrange(10**8), help="draws the data (at random)")
    parser.add_argument("--data", type=Path, metavar="DIR", help="keep the data here, for another run with this seed")
    parser.add_argument("--generate", action="store_true", help="only generate the data, into --data")
    parser.add_argument("--scale", type=float, default=1, help="multiply the number of rows (1)")
    parser.add_argument("--runs", type=int, default=3, help="take the best of at least this many (3)")
    groups = f"run this group, and others given so: {', '.join(GROUPS)} (all)"
    parser.add_argument("--only", action="append", choices=GROUPS, metavar="GROUP", help=groups)
    parser.add_argument("--json", type=Path, metavar="FILE", help="also write every figure here, for manual.py")
    arguments = parser.parse_args()
    if arguments.runs < 1 or arguments.scale <= 0 or not 0 <= arguments.seed < 2**64:
        parser.error("--runs and --scale must be above 0, and --seed a number of 64 bits")
    if arguments.generate and not arguments.data:
        parser.error("--generate needs --data")
    return arguments


def program(variable: str) -> str:
    found = shutil.which(os.environ.get(variable, ""))
    if not found:
        sys.exit(f"bench: set {variable} to the path of that program")
    return os.path.abspath(found)


def run_group(setting: Setting, name: str, found: list[Figure]) -> bool:
    """Prints figures as they come, and adds them to `found` if the group runs to its end. Returns whether it did."""
    print(f"\n[{name}]")
    start, own = time.monotonic(), []
    try:
        with measure.on_cores(GROUPS[name].cores):
            for figure in GROUPS[name].figures(setting):
                own.append(replace(figure, group=name, cores=len(os.sched_getaffinity(0))))
                print(figures.table_row(own[-1]), flush=True)
    except (measure.Failure, OSError, LookupError, ValueError) as failure:
        print(f"{name} FAILED: {failure}", flush=True)
        return False
    print(f"[{name} took {time.monotonic() - start:.0f} s]", flush=True)
    found += own
    return True


def run_groups(setting: Setting, names: list[str], json_file: Path | None) -> bool:
    found: list[Figure] = []
    complete = True
    print(figures.TABLE_HEADER)
    for name in names:
        complete &= run_group(setting, name, found)
        if json_file:
            results.save(json_file, setting, found)
    verdicts = [figure.met for figure in found if figure.met is not None]
    print(f"\n{sum(verdicts)} of {len(verdicts)} targets met with seed {setting.seed}")
    return complete


def main() -> int:
    arguments = parse_arguments()
    programs = program("FASTFS"), program("ORACLE"), Path(os.environ.get("PROGRAMS", "bench")).resolve()
    names = arguments.only or list(GROUPS)
    print(f"seed {arguments.seed}", flush=True)
    with tempfile.TemporaryDirectory(prefix="fastfs-bench-") as scratch:
        data = (arguments.data or Path(scratch)).resolve() / f"seed-{arguments.seed}"
        data.mkdir(parents=True, exist_ok=True)
        setting = Setting(*programs, data, arguments.seed, arguments.scale, arguments.runs)
        for name in names:
            GROUPS[name].prepare(setting)
        if arguments.generate:
            return 0
        # Writing the data back in the background would disturb the times.
        os.sync()
        return 0 if run_groups(setting, names, arguments.json) else 1


if __name__ == "__main__":
    sys.exit(main())
