"""Each set of SIMD kernels beside the scalar set, and plumbing written by hand beside the libraries."""

from collections.abc import Iterator

import measure
import searching
from columns import ONE_OF_EACH, SIMPLE, values
from figures import Figure, faster
from logs import DOCUMENTS, POSTINGS
from setting import Setting

SCALAR = "scalar"


def printed_rows(setting: Setting, name: str) -> list[list[str]]:
    program = setting.program(name)
    return [line.split(",") for line in measure.output([program]).decode().splitlines()] if program else []


def beside_scalar(job: str, seconds: dict[str, float]) -> Iterator[Figure]:
    for name in seconds:
        if name != SCALAR:
            yield faster(job, [seconds[name], seconds[SCALAR]], None, SCALAR).under_heading(f"`{name}`")


def sets(setting: Setting) -> Iterator[Figure]:
    """Whole jobs, since those show what a set is worth to a user."""
    decoding = {name: float(seconds) for name, seconds in printed_rows(setting, "group_varint")}
    if len(decoding) < 2:
        return
    jobs = {
        "Print ordinary columns": setting.cat(setting.ordinary(), *map(values, ONE_OF_EACH)),
        "Print the simple columns": setting.cat(setting.columns(), *map(values, SIMPLE)),
        "Print postings": setting.cat(setting.logs(), POSTINGS),
        "Print documents": setting.cat(setting.logs(), DOCUMENTS),
        "Check the checksums": [setting.fastfs, "check", "--quick", setting.logs()],
        "Count the hits of AND": searching.asking(setting, searching.KINDS["AND"], "count"),
        "Rank the hits of OR": searching.asking(setting, searching.KINDS["OR"], "top10.csv"),
    }
    for job, command in jobs.items():
        times = setting.race_same_bytes(*(["env", f"FASTFS_KERNELS={name}", *command] for name in decoding))
        yield from beside_scalar(job, dict(zip(decoding, times, strict=True)))
    yield from beside_scalar("Decode GroupVarint, alone", decoding)


def by_hand(setting: Setting) -> Iterator[Figure]:
    for name, library, *times in printed_rows(setting, "floats"):
        yield faster(name, [*map(float, times)], 1, library)
    for name, library, *times in printed_rows(setting, "by_hand"):
        yield faster(name, [*map(float, times)], 1, library)
