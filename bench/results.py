"""A run's figures as JSON, with what they were measured on."""

import json
import os
import platform
import re
from dataclasses import asdict
from pathlib import Path
from typing import NamedTuple

from figures import Figure
from setting import Setting


class Results(NamedTuple):
    processor: str
    system: str
    seed: int
    scale: float
    runs: int
    figures: list[Figure]


def processor() -> str:
    facts = Path("/proc/cpuinfo").read_text()
    model = re.search(r"model name\s*: (.*)", facts)
    traits = {"avx2": "AVX2", "avx512f": "AVX-512", "hypervisor": "virtual"}
    found = [name for flag, name in traits.items() if flag in facts.split()]
    if kernels := os.environ.get("FASTFS_KERNELS"):
        found.append(f"`FASTFS_KERNELS={kernels}`")
    return (model[1] if model else platform.machine()) + (f" ({', '.join(found)})" if found else "")


def save(path: Path, setting: Setting, figures: list[Figure]) -> None:
    system = platform.freedesktop_os_release()["PRETTY_NAME"]
    whole = Results(processor(), system, setting.seed, setting.scale, setting.runs, [])._asdict()
    path.write_text(json.dumps(whole | {"figures": [*map(asdict, figures)]}, indent=1) + "\n")


def load(paths: list[Path]) -> Results:
    """A group in a later file replaces the same group in an earlier one."""
    runs = [json.loads(path.read_text()) for path in paths]
    if len({(run["processor"], run["seed"], run["scale"]) for run in runs}) > 1:
        raise ValueError("these runs differ in processor, seed or scale")
    figures: list[Figure] = []
    for run in runs:
        newer = [Figure(**row) for row in run["figures"]]
        groups = {figure.group for figure in newer}
        figures = [figure for figure in figures if figure.group not in groups] + newer
    return Results(**runs[0] | {"figures": figures})
