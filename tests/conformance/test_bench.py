"""The benchmark runs at a tiny size, where it compares every output with the peer's, and fills the manual's tables."""

import json
import os
import re
import sys
import tempfile
import unittest
from pathlib import Path
from xml.etree import ElementTree

import harness

TOP = Path(__file__).resolve().parents[2]
PAGES = ("README.md", "docs/performance.md")
MARKER = re.compile(r"<!-- figures: ([\w ]+) -->")
# Their time does not shrink with the data, or they need another program.
LEFT_OUT = {"alternatives", "by_hand", "drops", "kernels", "parsers", "remote"}


def bench(script, *arguments):
    programs = {"PROGRAMS": str(Path(os.environ["BUILD"], "bench"))}
    return harness.execute([sys.executable, "-B", TOP / "bench" / script, *arguments], env=programs).stdout.decode()


class Benchmark(unittest.TestCase):
    def setUp(self):
        self.groups = set(re.findall(r"\w+", re.search(r"given so:(.*?)\(all\)", bench("bench.py", "--help"), re.S)[1]))

    def test_the_manual_has_a_place_for_every_group(self):
        asked = " ".join(words for page in PAGES for words in MARKER.findall((TOP / page).read_text()))
        self.assertEqual(sorted(asked.split()), sorted(self.groups | {"headline", "machine"}))

    def test_a_tiny_run_fills_the_tables(self):
        top = Path(self.enterContext(tempfile.TemporaryDirectory()))
        groups, figures = sorted(self.groups - LEFT_OUT), top / "figures.json"
        bench("bench.py", "--seed=6", "--scale=0.0001", "--runs=1", "--json", figures, *(f"--only={g}" for g in groups))
        ran = json.loads(figures.read_text())["figures"]
        self.assertEqual(sum(figure["group"] == "ordinary" for figure in ran), 3 * (21 + 2))

        (top / "docs").mkdir()
        for page, words in zip(PAGES, (["headline"], {figure["group"] for figure in ran}), strict=True):
            (top / page).write_text(f"before\n<!-- figures: {' '.join(words)} -->\nstale\n<!-- end -->\nafter\n")
        bench("manual.py", figures, "--top", top)
        readme, manual = ((top / page).read_text() for page in PAGES)
        self.assertRegex(readme, r"(?s)^before\n.*\| Worst case( \| \d+\.\d){6} \|\n\n<!-- end -->\nafter\n$")
        self.assertNotIn("stale", manual)
        self.assertEqual([figure["name"] for figure in ran if figure["name"] not in manual], [])
        self.assertGreater(len(ElementTree.parse(top / "docs/performance.svg").findall("{*}circle")), 3 * 21)
