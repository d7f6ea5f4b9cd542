"""Every `$` line of the manual's console blocks, run in a mount of the demo index, prints what stands below it."""

import json
import os
import re
import shlex
import shutil
import tempfile
import unittest
from pathlib import Path

import bucket
import harness
from quickwit import HOUR, START

DOCS = Path(__file__).resolve().parents[2] / "docs"
BUCKET_PAGE = DOCS / "recipes/bucket.md"


def recipes(page):
    """Commands and their output. A command goes on after a line that ends in a bar, && or a backslash."""
    for block in re.findall(r"(?ms)^```console\n(.*?)^```$", page.read_text()):
        for recipe in re.split(r"(?m)^\$ ", block)[1:]:
            yield re.split(r"(?<![|&\\])\n", recipe, maxsplit=1)


def squeezed(text):
    """The page aligns with spaces what is separated by tabs."""
    return [line.split() for line in text.splitlines()]


class Recipes(unittest.TestCase):
    maxDiff = None

    def run_page(self, page):
        home = Path(self.enterContext(tempfile.TemporaryDirectory())).resolve()
        self.addCleanup(lambda: [harness.unmount(point) for point in home.iterdir()])
        index = shutil.copytree(harness.FIXTURES / "demo/index", home / "index")
        programs = Path(shutil.which(harness.FASTFS)).resolve().parent
        variables = {"HOME": home, "INDEX": index, "PATH": f"{programs}:{os.environ['PATH']}"}
        # As in a user's shell, head may cut a pipeline short.
        setup = "set +o pipefail; exec 2>&1; " + "".join(
            f"export {name}={shlex.quote(str(value))}; " for name, value in variables.items()
        )
        with harness.mounted(index) as point:
            for command, output in recipes(page):
                with self.subTest(command):
                    self.assertEqual(squeezed(harness.shell(setup + command, point).decode()), squeezed(output))

    def test_every_page_that_has_recipes(self):
        pages = [page for page in [DOCS.parent / "README.md", *sorted(DOCS.rglob("*.md"))] if any(recipes(page))]
        self.assertIn(DOCS / "recipes.md", pages)
        pages.remove(BUCKET_PAGE)
        for page in pages:
            with self.subTest(page.name):
                self.run_page(page)

    def test_the_hour_of_the_bucket_costs_only_its_splits(self):
        root = Path(self.enterContext(tempfile.TemporaryDirectory()))
        with bucket.serving(root) as server:
            self.run_page(BUCKET_PAGE)
        splits = json.loads((root / "indexes/logs/metastore.json").read_bytes())["splits"]
        of_hour = {split["split_id"] for split in splits if (split["time_range"]["start"] - START) // HOUR == 1}
        fetched = {Path(r.key).stem for r in server.requests if r.method != "PUT" and r.key.endswith(".split")}
        self.assertEqual((fetched, len(of_hour), len(splits)), (of_hour, 4, 12))


if __name__ == "__main__":
    unittest.main()
