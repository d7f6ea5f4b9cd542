"""counts/ beside tantivy's aggregations, and select/ beside the columns that it joins."""

import datetime
import json
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import measure
from columns import ONE_OF_EACH, values
from figures import Figure, faster, summed_up, within
from setting import Setting

Counts = dict[tuple[str | float, ...], int]

# A query, and the columns.
COUNTS_OF_COLUMNS = [("*", "small"), ("*", "host"), ("*", "ts@1h"), ("*", "price@10"), ("*", "opt@1000")]
COUNTS_OF_COLUMNS += [("*", "multi@1000"), ("*", "small,ts@1d")]
COUNTS_OF_LOGS = [("*", "level,status"), ("level:error", "ts@1h,host")]
SELECTED = ("seq", "small", "ts", "price", "host", "opt")


def request(names: list[str]) -> dict[str, Any]:
    name, _, width = names[0].partition("@")
    own: dict[str, Any]
    if not width:
        own = {"terms": {"field": name, "size": 10**6, "segment_size": 10**6}}
    elif width[-1].isdigit():
        own = {"histogram": {"field": name, "interval": float(width), "min_doc_count": 1}}
    else:
        own = {"date_histogram": {"field": name, "fixed_interval": width, "min_doc_count": 1}}
    return {"by": {**own, **({"aggs": request(names[1:])} if names[1:] else {})}}


def their_counts(result: dict[str, Any], keys: tuple[str | float, ...] = ()) -> Counts:
    if "by" not in result:
        return {keys: result["doc_count"]}
    counts: Counts = {}
    for bucket in result["by"]["buckets"]:
        counts |= their_counts(bucket, (*keys, bucket["key"]))
    return counts


def our_counts(text: bytes, names: list[str]) -> Counts:
    def key(name: str, value: Any) -> Any:
        return datetime.datetime.fromisoformat(value).timestamp() * 1000 if name.startswith("ts") else value

    rows = map(json.loads, text.splitlines())
    return {tuple(key(name, row[name]) for name in names): row["count"] for row in rows}


def race_aggregation(setting: Setting, index: Path, query: str, listed: str) -> Figure:
    names = listed.split(",")
    path = ("" if query == "*" else f"search/{query}/") + f"counts/{listed}.jsonl"
    ours, theirs = setting.cat(index, path), setting.peer("aggregate", index, query, json.dumps(request(names)))
    same = our_counts(measure.output(ours), names) == their_counts(json.loads(measure.output(theirs)))
    measure.require(same, f"{path} differs from tantivy's aggregation")
    return faster(f"`{path}`", setting.race(ours, theirs), None)


def counts(setting: Setting) -> Iterator[Figure]:
    jobs = ((setting.columns(), COUNTS_OF_COLUMNS), (setting.logs(), COUNTS_OF_LOGS))
    return summed_up((race_aggregation(setting, index, *job) for index, listed in jobs for job in listed), 2)


def select(setting: Setting) -> Iterator[Figure]:
    for name, index, columns in (
        ("simple", setting.columns(), SELECTED),
        ("ordinary", setting.ordinary(), ONE_OF_EACH),
    ):
        commands = setting.cat(index, f"select/{','.join(columns)}.csv"), setting.cat(index, *map(values, columns))
        times = setting.race_per_gigabyte(*commands)
        yield within(f"`select/` of {len(columns)} {name} columns, for each GB", times, 1.5, "`values.csv`")
