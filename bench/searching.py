"""Counting and ranking the hits of each kind of query over the logs."""

import json
import math
from collections.abc import Iterator
from dataclasses import replace
from typing import NamedTuple

import measure
from figures import Figure, faster, summed_up, under
from measure import Command
from setting import LOG_LINES, Setting

QUERIES = 300


class Kind(NamedTuple):
    """{0} and {1} are neighbouring words, and {2} is a number. Those that read much are asked less often."""

    pattern: str
    count: int = QUERIES
    ranking_target: float | None = None
    # Where tantivy's parser has no such syntax.
    for_peer: str = ""


KINDS = {
    "One term": Kind("body:{0}", ranking_target=2),
    "AND": Kind("body:{0} AND body:{1}", ranking_target=2),
    "OR": Kind("body:{0} OR body:{1}"),
    "NOT": Kind("body:{0} -body:{1}"),
    "Phrase": Kind('body:"{0} {1}"'),
    "Phrase with slop": Kind('body:"{0} {1}"~2', 100),
    "Phrase prefix": Kind('body:"{0} {1}"*', 100),
    "Wildcard": Kind("body:{0}*", 100, for_peer="body:/{0}.*/"),
    "Fuzzy word": Kind("body:{0}~1", 100, for_peer='json {{"query": "body:{0}", "fuzzy": {{"body": 1}}}}'),
    "Regular expression": Kind("body:/{0}[a-m].?/"),
    "Set of terms": Kind("body:IN [{0} {1}]", 100),
    "Term and range": Kind("body:{0} AND bytes:[{2} TO *]", 100),
}
# The others score all their hits alike, or nearly.
PRUNED = ("One term", "AND", "OR", "Phrase", "Phrase with slop")


def operands(setting: Setting) -> list[tuple[str, str, int]]:
    """Neighbours from the first lines, so as frequent as words in the text are. No first word comes twice."""
    found: dict[str, tuple[str, str, int]] = {}
    with setting.log_lines().open() as lines:
        while len(found) < QUERIES:
            row = json.loads(next(lines))
            first, second, *_ = row["body"].split()
            if first != second:
                found.setdefault(first, (first, second, row["bytes"]))
    return list(found.values())


def filled(setting: Setting, pattern: str, count: int = QUERIES) -> list[str]:
    """A tiny run asks fewer."""
    return [pattern.format(*words) for words in operands(setting)[: min(count, setting.rows(LOG_LINES) // 200)]]


def asking(setting: Setting, kind: Kind, file: str) -> Command:
    queries = filled(setting, kind.pattern, kind.count)
    return setting.cat(setting.logs(), *(f"search/{query.replace('/', '%2F')}/{file}" for query in queries))


def same_ranking(ours: bytes, theirs: bytes) -> bool:
    def same_line(our: bytes, their: bytes) -> bool:
        (our_doc, our_score), (their_doc, their_score) = our.split(b","), their.split(b",")
        return our == their or our_doc == their_doc and math.isclose(float(our_score), float(their_score), rel_tol=1e-5)

    return ours.count(b"\n") == theirs.count(b"\n") and all(map(same_line, ours.split(), theirs.split()))


def race(setting: Setting, name: str, kind: Kind) -> Iterator[Figure]:
    jobs = ("count", "count", bytes.__eq__, None), ("top10", "top10.csv", same_ranking, kind.ranking_target)
    for job, file, agree, target in jobs:
        ours = asking(setting, kind, file)
        asked = filled(setting, kind.for_peer or kind.pattern, kind.count)
        theirs = setting.peer(job, setting.logs(), *asked)
        measure.require(agree(measure.output(ours), measure.output(theirs)), f"{job} differs for {name}")
        figure = faster(name, [seconds / len(asked) for seconds in setting.race(ours, theirs)], target)
        yield replace(figure, column=f"`{file}`", note=f"`{kind.pattern.format('a', 'b', 500)}`")


def queries(setting: Setting) -> Iterator[Figure]:
    return summed_up(figure for name, kind in KINDS.items() for figure in race(setting, name, kind))


def pruning(setting: Setting) -> Iterator[Figure]:
    """Of the posting blocks that ranking every hit unpacks, the share that the top 10 does without."""
    if program := setting.program("pruning"):
        for name in PRUNED:
            facts = measure.facts([program, setting.logs(), *filled(setting, KINDS[name].pattern, KINDS[name].count)])
            share = 1 - int(facts["pruned_blocks"]) / int(facts["exhaustive_blocks"])
            yield under(name, 100 * share, None, "%").under_heading("Blocks that `top10.csv` skips")
