"""SIMD kernels beside their scalar twins."""

from collections.abc import Iterator

import measure
from figures import Figure, faster
from setting import Setting


def group_varint(setting: Setting) -> Iterator[Figure]:
    if setting.group_varint:
        facts = measure.facts([setting.group_varint])
        times = [float(facts["seconds"]), float(facts["scalar_seconds"])]
        yield faster(f"GroupVarint decoder, {facts['kernels']}", times, 2, "its scalar twin")
