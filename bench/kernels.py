"""SIMD kernels beside their scalar twins, and plumbing written by hand beside the libraries."""

from collections.abc import Iterator

import measure
from figures import Figure, faster
from setting import Setting


def group_varint(setting: Setting) -> Iterator[Figure]:
    if setting.group_varint:
        facts = measure.facts([setting.group_varint])
        times = [float(facts["seconds"]), float(facts["scalar_seconds"])]
        yield faster(f"GroupVarint decoder, {facts['kernels']}", times, 2, "its scalar twin")


def by_hand(setting: Setting) -> Iterator[Figure]:
    for line in measure.output([setting.by_hand]).decode().splitlines() if setting.by_hand else ():
        name, library, *times = line.split(",")
        yield faster(name, [*map(float, times)], None, library)
