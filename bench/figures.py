"""A measured figure beside its target, and the table, JSON and chart that show many."""

import json
import math
from dataclasses import asdict, dataclass
from html import escape
from statistics import geometric_mean
from typing import Literal

# faster: the other's time over ours, at least the target. within: ours over the other's, at most the target.
# under: ours alone, at most the target.
Kind = Literal["faster", "within", "under"]


@dataclass(frozen=True)
class Figure:
    name: str
    kind: Kind
    ours: float
    theirs: float | None = None
    against: str = ""
    target: float | None = None
    unit: str = "s"
    charted: bool = False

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


def faster(
    name: str, times: list[float], target: float | None, against: str = "tantivy", charted: bool = False
) -> Figure:
    return Figure(name, "faster", times[0], times[1], against, target, charted=charted)


def within(name: str, amounts: list[float], target: float | None, against: str, unit: str = "s") -> Figure:
    return Figure(name, "within", amounts[0], amounts[1], against, target, unit)


def under(name: str, amount: float, target: float | None, unit: str) -> Figure:
    return Figure(name, "under", amount, target=target, unit=unit)


def mean(name: str, parts: list[Figure], target: float | None, charted: bool = False) -> Figure:
    ours = geometric_mean(part.ours for part in parts)
    theirs = geometric_mean(part.theirs for part in parts if part.theirs)
    return Figure(f"{name}, geometric mean", parts[0].kind, ours, theirs, parts[0].against, target, charted=charted)


def table_line(*cells: str) -> str:
    return "{:<46} {:>10} {:>10}  {:<15} {:>15} {:>11}  {}".format(*cells).rstrip()


TABLE_HEADER = table_line("job", "fastfs", "other", "which is", "ratio", "target", "")


def table_row(figure: Figure) -> str:
    def amount(number: float | None) -> str:
        if number is None:
            return ""
        return f"{1000 * number:.1f} ms" if figure.unit == "s" else f"{number:.1f} {figure.unit}"

    ratio = {"faster": f"{figure.value:.2f}x as fast", "within": f"{figure.value:.2f}x as much", "under": ""}
    bound, unit = ">=" if figure.kind == "faster" else "<=", f" {figure.unit}" if figure.kind == "under" else ""
    target = "" if figure.target is None else f"{bound} {figure.target:g}{unit}"
    verdict = {True: "met", False: "MISSED", None: ""}[figure.met]
    amounts = amount(figure.ours), amount(figure.theirs)
    return table_line(figure.name, *amounts, figure.against, ratio[figure.kind], target, verdict)


def as_json(figures: list[Figure]) -> str:
    rows = [{**asdict(figure), "value": figure.value, "met": figure.met} for figure in figures]
    return json.dumps(rows, indent=1) + "\n"


def as_svg(figures: list[Figure]) -> str:
    """A bar for each headline figure, with a tick at its target and a line at tantivy's speed."""
    bars = [figure for figure in figures if figure.charted]
    width, left, right, top, pitch = 780, 290, 60, 46, 26
    bottom = top + pitch * len(bars)
    longest = math.ceil(max((max(bar.value, bar.target or 0) for bar in bars), default=1))

    def x(ratio: float) -> float:
        return round(left + (width - left - right) * ratio / longest, 1)

    parts = [
        f'<svg xmlns="http://www.w3.org/2000/svg" viewBox="0 0 {width} {bottom + 32}" font-family="sans-serif"'
        ' font-size="13" fill="#222">',
        '<rect width="100%" height="100%" fill="#fff"/>',
        '<text x="12" y="24" font-weight="bold">Times as fast as tantivy (a black tick is the target)</text>',
    ]
    for number, bar in enumerate(bars):
        y = top + pitch * number
        parts += [
            f'<text x="{left - 8}" y="{y + 14}" text-anchor="end">{escape(bar.name)}</text>',
            f'<rect x="{left}" y="{y}" width="{x(bar.value) - left:.1f}" height="18" fill="#4a86c5"/>',
            f'<text x="{x(max(bar.value, bar.target or 0)) + 6}" y="{y + 14}">{bar.value:.1f}</text>',
        ]
        if bar.target:
            parts.append(f'<path d="M{x(bar.target)} {y - 2}v22" stroke="#000" stroke-width="2"/>')
    parts += [
        f'<path d="M{x(1)} {top - 6}V{bottom}" stroke="#b4451f" stroke-dasharray="4 3"/>',
        f'<text x="{x(1)}" y="{bottom + 16}" text-anchor="middle" fill="#b4451f">tantivy</text>',
        "</svg>",
    ]
    return "\n".join(parts) + "\n"
