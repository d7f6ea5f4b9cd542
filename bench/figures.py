"""A measured figure, the summary of many, and their lines on the terminal."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass, replace
from statistics import geometric_mean
from typing import Literal

# faster: the other's time over ours, at least the target. within: ours over the other's, at most the target.
# under: ours alone, at most the target.
Kind = Literal["faster", "within", "under"]
MEAN, WORST = "Geometric mean", "Worst case"


@dataclass(frozen=True)
class Figure:
    name: str
    kind: Kind
    ours: float
    theirs: float | None = None
    against: str = ""
    target: float | None = None
    unit: str = "s"
    # Figures that have one share a row of the manual's table with those of the same name.
    column: str = ""
    note: str = ""
    # The runner fills these in.
    group: str = ""
    cores: int = 0

    @property
    def value(self) -> float:
        if self.theirs is None:
            return self.ours
        return self.theirs / self.ours if self.kind == "faster" else self.ours / self.theirs

    @property
    def met(self) -> bool | None:
        if self.target is None:
            return None
        return self.value >= self.target if self.kind == "faster" else self.value <= self.target

    def under_heading(self, column: str) -> "Figure":
        return replace(self, column=column)


def faster(name: str, times: list[float], target: float | None, against: str = "tantivy") -> Figure:
    return Figure(name, "faster", times[0], times[1], against, target)


def within(name: str, amounts: list[float], target: float | None, against: str, unit: str = "s") -> Figure:
    return Figure(name, "within", amounts[0], amounts[1], against, target, unit)


def under(name: str, amount: float, target: float | None, unit: str) -> Figure:
    return Figure(name, "under", amount, target=target, unit=unit)


def mean(parts: list[Figure], target: float | None = None) -> Figure:
    ours = geometric_mean(part.ours for part in parts)
    theirs = geometric_mean(part.theirs for part in parts if part.theirs)
    return replace(parts[0], name=MEAN, ours=ours, theirs=theirs, target=target, note="")


def worst(parts: list[Figure]) -> Figure:
    least = min(parts, key=lambda part: part.value if part.kind == "faster" else -part.value)
    return replace(least, name=WORST, target=None, note="")


def summed_up(figures: Iterable[Figure], target: float | None = None) -> Iterator[Figure]:
    """The figures as they come, and then the geometric mean and the worst case under each heading."""
    by_column: dict[str, list[Figure]] = {}
    for figure in figures:
        by_column.setdefault(figure.column, []).append(figure)
        yield figure
    for parts in by_column.values():
        yield from (mean(parts, target), worst(parts))


def amount(number: float | None, unit: str) -> str:
    if number is None:
        return ""
    if unit == "s" and number < 1:
        number, unit = (1e3 * number, "ms") if number >= 1e-3 else (1e6 * number, "µs")
    digits = f"{number:,.0f}" if number >= 100 or number == int(number) else f"{number:.3g}"
    return digits + unit if unit == "%" else f"{digits} {unit}"


def table_line(*cells: str) -> str:
    return "{:<58} {:>5} {:>10} {:>10}  {:<18} {:>15} {:>11}  {}".format(*cells).rstrip()


TABLE_HEADER = table_line("job", "cores", "fastfs", "other", "which is", "ratio", "target", "")


def table_row(figure: Figure) -> str:
    ratio = {"faster": f"{figure.value:.2f}x as fast", "within": f"{figure.value:.2f}x as much", "under": ""}
    bound, unit = ">=" if figure.kind == "faster" else "<=", f" {figure.unit}" if figure.kind == "under" else ""
    target = "" if figure.target is None else f"{bound} {figure.target:g}{unit}"
    verdict = {True: "met", False: "MISSED", None: ""}[figure.met]
    name = f"{figure.name}: {figure.column}" if figure.column else figure.name
    amounts = amount(figure.ours, figure.unit), amount(figure.theirs, figure.unit)
    return table_line(name, str(figure.cores), *amounts, figure.against, ratio[figure.kind], target, verdict)
