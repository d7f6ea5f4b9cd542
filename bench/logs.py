"""Printing and checking the index of the logs, and the same logs in other scripts."""

import json
import tempfile
from collections.abc import Iterator
from functools import partial
from pathlib import Path

import measure
from figures import Figure, faster, under, within
from setting import FEW_LOG_LINES, LOG_LINES, LOGS_SCHEMA, Setting

POSTINGS, DOCUMENTS = "fields/body/postings.csv", "store/docs.jsonl"
SCRIPTS = {"ASCII": "logs", "Greek": "logs-greek", "Korean": "logs-korean"}


def terms_of_a_document(setting: Setting) -> Figure:
    index, doc = setting.logs(), setting.rows(LOG_LINES) // 2
    command = setting.cat(index, f"doc/{doc}/terms.csv")
    words = json.loads(measure.output(setting.cat(index, f"doc/{doc}/stored.json")))["body"].split()
    found = {line.split(",")[1] for line in measure.output(command).decode().splitlines() if line.startswith("body,")}
    measure.require(found == set(words), f"doc/{doc}/terms.csv does not have the document's words")
    return under("Print one `doc/<n>/terms.csv`", setting.race(command)[0], 1, "s")


def printing(setting: Setting) -> Iterator[Figure]:
    index = setting.logs()
    for path, job, target in ((POSTINGS, ("postings", index, "body"), 5), (DOCUMENTS, ("store", index), None)):
        yield faster(f"Print `{path}`", setting.race_same_bytes(setting.cat(index, path), setting.peer(*job)), target)
    times = setting.race([setting.fastfs, "check", "--quick", index], setting.peer("checksums", index))
    yield faster("`fastfs check --quick`", times, 1)
    yield terms_of_a_document(setting)


def in_each_script(setting: Setting) -> list[Path]:
    return [setting.logs(kind, FEW_LOG_LINES) for kind in SCRIPTS.values()]


def ingest_seconds(setting: Setting, lines: Path) -> float:
    with tempfile.TemporaryDirectory(dir=setting.data) as index:
        return measure.seconds([setting.fastfs, "ingest", "--schema", LOGS_SCHEMA, index, lines])


def scripts(setting: Setting) -> Iterator[Figure]:
    indexes = in_each_script(setting)
    for index in indexes:
        measure.require_same_bytes(setting.cat(index, DOCUMENTS), setting.peer("store", index))
    printed = setting.race_per_gigabyte(*(setting.cat(index, DOCUMENTS) for index in indexes))
    files = [setting.log_lines(kind, FEW_LOG_LINES) for kind in SCRIPTS.values()]
    times = measure.best_of(setting.runs, *(partial(ingest_seconds, setting, file) for file in files))
    ingested = [seconds * 1e9 / file.stat().st_size for seconds, file in zip(times, files, strict=True)]
    for job, (plain, *others) in (("Print", printed), ("Ingest", ingested)):
        for script, seconds in zip(list(SCRIPTS)[1:], others, strict=True):
            yield within(f"{job} documents in {script}, for each GB", [seconds, plain], 1.5, "ASCII")
