"""Finding the analyzer of the logs, once its name is one that fastfs does not know."""

import os
import shutil
import tempfile
from collections.abc import Iterator
from pathlib import Path

import measure
from figures import Figure, under
from setting import Setting


def inference(setting: Setting) -> Iterator[Figure]:
    with tempfile.TemporaryDirectory(dir=setting.data) as folder:
        index = shutil.copytree(setting.logs(), Path(folder) / "index", copy_function=os.link)
        meta = (index / "meta.json").read_text()
        (index / "meta.json").unlink()
        (index / "meta.json").write_text(meta.replace('"default"', '"app"'))
        source = measure.facts(setting.cat(index, "fields/body/info"))["analyzer_source"]
        measure.require(source == "inferred", f"the analyzer is {source}")
        (seconds,) = setting.race(setting.cat(index, "fields/body/analyze/word/tokens.csv"))
    yield under("inferring an analyzer", seconds, 1, "s")
