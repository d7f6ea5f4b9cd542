"""Indexing the logs under other analyzers, and finding an analyzer whose name fastfs does not know."""

import os
import shutil
import tempfile
from collections.abc import Iterator
from functools import partial
from pathlib import Path

import measure
from figures import Figure, faster, under
from measure import Command
from setting import FEW_LOG_LINES, LOGS_SCHEMA, Setting

TOKENIZERS = ("en_stem", "whitespace")


def lines(setting: Setting) -> Path:
    return setting.log_lines("logs", FEW_LOG_LINES)


def into_empty(index: Path, command: Command) -> float:
    shutil.rmtree(index, ignore_errors=True)
    index.mkdir()
    return measure.seconds(command)


def indexing(setting: Setting) -> Iterator[Figure]:
    for tokenizer in TOKENIZERS:
        with tempfile.TemporaryDirectory(dir=setting.data) as folder:
            schema, ours, theirs = (Path(folder, name) for name in ("schema.json", "ours", "theirs"))
            schema.write_text(LOGS_SCHEMA.read_text().replace('"default"', f'"{tokenizer}"'))
            peer = [setting.oracle, "index", schema, lines(setting), theirs, "--threads", "2", "--memory", "256"]
            times = measure.best_of(
                setting.runs,
                partial(into_empty, ours, [setting.fastfs, "ingest", "--schema", schema, ours, lines(setting)]),
                partial(into_empty, theirs, peer),
            )
            # Two threads shuffle tantivy's documents, which leaves the terms and their counts alike.
            measure.require_same_bytes(*(setting.cat(index, "fields/body/terms.csv") for index in (ours, theirs)))
        yield faster(f"Ingest with the analyzer `{tokenizer}`", times, None)


def inference(setting: Setting) -> Iterator[Figure]:
    with tempfile.TemporaryDirectory(dir=setting.data) as folder:
        index = shutil.copytree(setting.logs(), Path(folder) / "index", copy_function=os.link)
        meta = (index / "meta.json").read_text()
        (index / "meta.json").unlink()
        (index / "meta.json").write_text(meta.replace('"default"', '"app"'))
        source = measure.facts(setting.cat(index, "fields/body/info"))["analyzer_source"]
        measure.require(source == "inferred", f"the analyzer is {source}")
        (seconds,) = setting.race(setting.cat(index, "fields/body/analyze/word/tokens.csv"))
    yield under("Infer an analyzer of unknown name", seconds, 1, "s")
