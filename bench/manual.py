"""Puts the figures of bench.py's --json into README.md, docs/performance.md and docs/performance.svg.

A page asks for a table with <!-- figures: GROUP... --> and <!-- end -->, and for two other things with the words
"headline" and "machine".
"""

import argparse
import re
import sys
from pathlib import Path
from statistics import geometric_mean

import chart
import results
from figures import MEAN, WORST, Figure, amount
from results import Results

BLOCK = re.compile(r"(<!-- figures: ([\w ]+) -->\n).*?(<!-- end -->)", re.DOTALL)
PAGES = ("README.md", "docs/performance.md")
# The group of each, and what the names or headings of its races hold.
HEADLINES = {
    "Print ordinary columns": ("ordinary", ""),
    "Print the simplest columns": ("simple", ""),
    "Print postings": ("logs", "postings"),
    "Print documents": ("logs", "docs.jsonl"),
    "Count by columns": ("counts", ""),
    "Count hits": ("search", "count"),
    "Rank the top 10": ("search", "top10"),
    "Ingest logs, two cores": ("ingest", ""),
    "Merge, two cores": ("merge", ""),
}
NOT_IN_README = ("Print the simplest columns", "Count by columns", "Count hits")
SUMMARIES = (MEAN, WORST)


def of_group(run: Results, group: str) -> list[Figure]:
    found = [figure for figure in run.figures if figure.group == group]
    if not found:
        raise ValueError(f"no figures of the group {group}")
    return found


def headlines(run: Results) -> dict[str, list[float]]:
    def ratios(group: str, word: str) -> list[float]:
        races = (figure for figure in of_group(run, group) if (figure.kind, figure.against) == ("faster", "tantivy"))
        return [race.value for race in races if word in race.name + race.column and race.name not in SUMMARIES]

    return {label: ratios(*choice) for label, choice in HEADLINES.items()}


def table(header: list[str], rows: list[list[str]]) -> str:
    """Without the columns that are empty."""
    filled = [at for at in range(len(header)) if any(row[at] for row in rows)]
    lines = ["| " + " | ".join(row[at].replace("|", "\\|") for at in filled) + " |\n" for row in (header, *rows)]
    return lines[0] + "|---" * len(filled) + "|\n" + "".join(lines[1:])


def ratio(figure: Figure) -> str:
    return f"{figure.value:.{1 if figure.value >= 2 else 2}f}×"


def row_name(name: str) -> str:
    return f"**{name}**" if name in SUMMARIES else name


def listed(figures: list[Figure]) -> str:
    """A row for each figure."""
    rows = []
    for figure in figures:
        other = figure.against and f"{figure.against}: {amount(figure.theirs, figure.unit)}"
        quality = "fast" if figure.kind == "faster" else "long" if figure.unit == "s" else "much"
        compared = figure.against and f"{ratio(figure)} as {quality}"
        cores = str(figure.cores) if any(each.cores > 1 for each in figures) else ""
        rows.append([row_name(figure.name), figure.note, cores, amount(figure.ours, figure.unit), other, compared])
    return table(["Case", "Details", "Cores", "fastfs", "Beside", "Ratio"], rows)


def crossed(figures: list[Figure]) -> str:
    """A row for each name, and a column for each heading."""

    def cell(figure: Figure) -> str:
        own = amount(figure.ours, figure.unit)
        if figure.theirs is None:
            return own
        return f"**{ratio(figure)}**" if figure.name in SUMMARIES else f"{ratio(figure)} ({own})"

    headings = list(dict.fromkeys(figure.column for figure in figures))
    cells = {(figure.name, figure.column): cell(figure) for figure in figures}
    notes: dict[str, str] = {}
    for figure in figures:
        notes.setdefault(figure.name, figure.note)
    rows = [[row_name(name), note, *(cells.get((name, at), "") for at in headings)] for name, note in notes.items()]
    return table(["Case", "Details", *headings], rows)


def headline_table(run: Results) -> str:
    shown = {label: ratios for label, ratios in headlines(run).items() if label not in NOT_IN_README}
    means = [f"{geometric_mean(ratios):.1f}" for ratios in shown.values()]
    worst = [f"{min(ratios):.1f}" for ratios in shown.values()]
    return table(["", *shown], [[MEAN, *means], [WORST, *worst]])


def machine(run: Results) -> str:
    sizes = "" if run.scale == 1 else f", with {run.scale:g} times the sizes that this page names"
    best = f"Each time is the best of {run.runs} or more."
    return f"Measured on {run.processor} under {run.system},\nwith the seed {run.seed}{sizes}. {best}\n"


def block(run: Results, words: str) -> str:
    if special := {"headline": headline_table, "machine": machine}.get(words):
        return special(run)
    figures = [figure for group in words.split() for figure in of_group(run, group)]
    plain, headed = ([figure for figure in figures if bool(figure.column) == has] for has in (False, True))
    return "\n".join(draw(part) for draw, part in ((crossed, headed), (listed, plain)) if part)


def refreshed(run: Results, top: Path) -> dict[str, str]:
    pages = {name: (top / name).read_text() for name in PAGES}
    asked = {word for text in pages.values() for found in BLOCK.finditer(text) for word in found[2].split()}
    if homeless := {figure.group for figure in run.figures} - asked:
        raise ValueError(f"no page shows the group {min(homeless)}")
    for name, text in pages.items():
        pages[name] = BLOCK.sub(lambda found: f"{found[1]}\n{block(run, found[2])}\n{found[3]}", text)
    return pages | {"docs/performance.svg": chart.as_svg(headlines(run))}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("json", nargs="+", type=Path, help="a group in a later file replaces that in an earlier one")
    parser.add_argument("--top", type=Path, default=Path(__file__).resolve().parents[1], help="the folder of README.md")
    arguments = parser.parse_args()
    try:
        for name, text in refreshed(results.load(arguments.json), arguments.top).items():
            (arguments.top / name).write_text(text)
    except (OSError, ValueError) as failure:
        sys.exit(f"manual: {failure}")


if __name__ == "__main__":
    main()
