"""Measures fastfs beside tantivy, after checking that both print the same, and shows each ratio with its target.

The environment names the programs: FASTFS and ORACLE, and for some figures BY_HAND, CONSTFS, GROUP_VARINT and
PRUNING. The exit status is 1 if a command fails or outputs differ; a missed target is only marked.
"""

import argparse
import os
import shutil
import sys
import tempfile
from pathlib import Path

import analyzers
import columns
import figures
import growth
import indexing
import kernels
import logs
import merging
import tables
from measure import Failure
from setting import Setting

GROUPS = {
    "cat": columns.cat,
    "mount": columns.mount,
    "footprint": columns.footprint,
    "alternatives": columns.alternatives,
    "shapes": columns.shapes,
    "counts": tables.counts,
    "select": tables.select,
    "postings": logs.postings,
    "store": logs.store,
    "check": logs.check,
    "document": logs.document,
    "search": logs.search,
    "pruning": logs.pruning,
    "inference": analyzers.inference,
    "find": logs.find,
    "kernels": kernels.group_varint,
    "by_hand": kernels.by_hand,
    "ingest": indexing.ingest,
    "merge": merging.merge,
    "growth": growth.growth,
}
# Its data takes minutes and gigabytes.
ONLY_ON_REQUEST = "growth"
OPTIONAL_PROGRAMS = ("BY_HAND", "CONSTFS", "GROUP_VARINT", "PRUNING")


def parse_arguments() -> argparse.Namespace:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--data", type=Path, metavar="DIR", help="keep the generated data here for the next run")
    parser.add_argument("--scale", type=float, default=1, help="multiply the number of rows (1)")
    parser.add_argument("--runs", type=int, default=5, help="take the best of at least this many (5)")
    groups = f"run this group, and others given so: {', '.join(GROUPS)} (all but {ONLY_ON_REQUEST})"
    parser.add_argument("--only", action="append", choices=GROUPS, metavar="GROUP", help=groups)
    parser.add_argument("--json", type=Path, metavar="FILE", help="also write every figure here")
    parser.add_argument("--svg", type=Path, metavar="FILE", help="also draw the headline figures here")
    arguments = parser.parse_args()
    if arguments.runs < 1 or arguments.scale <= 0:
        parser.error("--runs and --scale must be above 0")
    return arguments


def program(variable: str) -> str:
    found = shutil.which(os.environ.get(variable, ""))
    if not found:
        sys.exit(f"bench: set {variable} to the path of that program")
    return os.path.abspath(found)


def run_groups(setting: Setting, names: list[str]) -> tuple[list[figures.Figure], bool]:
    """Prints figures as they come. Returns them, and whether every group ran to its end."""
    results, complete = [], True
    print(figures.TABLE_HEADER)
    for name in names:
        print()
        try:
            for figure in GROUPS[name](setting):
                print(figures.table_row(figure), flush=True)
                results.append(figure)
        except (Failure, OSError) as failure:
            print(f"{name} FAILED: {failure}", flush=True)
            complete = False
    return results, complete


def main() -> int:
    arguments = parse_arguments()
    programs = [program("FASTFS"), program("ORACLE")]
    programs += [program(name) if name in os.environ else None for name in OPTIONAL_PROGRAMS]
    with tempfile.TemporaryDirectory(prefix="fastfs-bench-") as scratch:
        data = (arguments.data or Path(scratch)).resolve()
        data.mkdir(parents=True, exist_ok=True)
        setting = Setting(*programs, data, arguments.scale, arguments.runs)
        results, complete = run_groups(setting, arguments.only or [name for name in GROUPS if name != ONLY_ON_REQUEST])
    verdicts = [figure.met for figure in results if figure.met is not None]
    print(f"\n{sum(verdicts)} of {len(verdicts)} targets met")
    for path, render in ((arguments.json, figures.as_json), (arguments.svg, figures.as_svg)):
        if path:
            path.write_text(render(results))
    return 0 if complete else 1


if __name__ == "__main__":
    sys.exit(main())
