"""The manual's chart: how many times as fast as tantivy each kind of job is."""

import math
from html import escape
from statistics import geometric_mean

WIDTH, LEFT, RIGHT, TOP, PITCH = 780, 270, 24, 62, 30
BAR, DOT, GRID, PEER = "#a9c8e8", "#17416b", "#ddd", "#b4451f"


def as_svg(ratios: dict[str, list[float]]) -> str:
    """A bar to each row's geometric mean and a dot for each of its races, on a scale that doubles."""
    every = [ratio for row in ratios.values() for ratio in row]
    least, most = min(0, math.floor(math.log2(min(every)))), max(1, math.ceil(math.log2(max(every))))
    bottom = TOP + PITCH * len(ratios)

    def x(ratio: float) -> float:
        return round(LEFT + (WIDTH - LEFT - RIGHT) * (math.log2(ratio) - least) / (most - least), 1)

    parts = [
        f'<svg xmlns="http://www.w3.org/2000/svg" viewBox="0 0 {WIDTH} {bottom + 30}" font-family="sans-serif"'
        ' font-size="13" fill="#222">',
        f'<rect width="{WIDTH}" height="{bottom + 30}" fill="#fff"/>',
        '<text x="12" y="24" font-size="15" font-weight="bold">Times as fast as tantivy, core for core</text>',
        '<text x="12" y="44" fill="#555">Each dot is one race. A bar and its number are their geometric mean.</text>',
    ]
    for power in range(least, most + 1):
        at, label = x(2**power), f"{2**power:g}×" if power else "tantivy"
        parts += [
            f'<path d="M{at} {TOP}V{bottom}" stroke="{GRID if power else PEER}"/>',
            f'<text x="{at}" y="{bottom + 18}" text-anchor="middle" fill="{"#555" if power else PEER}">{label}</text>',
        ]
    for number, (name, row) in enumerate(ratios.items()):
        y, mean = TOP + PITCH * number + PITCH // 2, geometric_mean(row)
        start, end = sorted((x(1), x(mean)))
        parts += [
            f'<text x="12" y="{y + 4}">{escape(name)}</text>',
            f'<text x="{LEFT - 14}" y="{y + 4}" text-anchor="end" font-weight="bold">{mean:.1f}</text>',
            f'<rect x="{start}" y="{y - 9}" width="{end - start:.1f}" height="18" fill="{BAR}"/>',
            *(f'<circle cx="{x(ratio)}" cy="{y}" r="3" fill="{DOT}" fill-opacity=".6"/>' for ratio in row),
        ]
    return "\n".join([*parts, "</svg>"]) + "\n"
