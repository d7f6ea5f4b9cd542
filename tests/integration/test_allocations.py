"""Each allocation fails in turn. A command then gives the right answer, or says that memory ran out and harms nothing.

Under a sanitizer, which also finds what the failure leaks, only the first from each stack fails.
"""

import shutil
import tempfile
import unittest
from pathlib import Path

import bucket
import harness
from harness import FIXTURES

FAILING = harness.BUILD / "tests/allocations/fastfs"
OUT_OF_MEMORY = rb"out of memory|Cannot allocate memory"
CSV = b"id,when,name,text\n1,2024-01-31,ann,one two\n2,2024-02-01,,two three\n"
JSON = b'{"id":3,"name":"bo","text":"four","extra":{"a":[1,2.5],"b":"x y"}}\n'
PARTED = """
version: 0.9
index_id: logs
doc_mapping:
  field_mappings: [{name: all, type: concatenate, include_dynamic_fields: true}, {name: id, type: u64}]
  partition_key: id
search_settings: {default_search_fields: [all]}
"""


class Sweep(unittest.TestCase):
    def setUp(self):
        self.folder = Path(self.enterContext(tempfile.TemporaryDirectory()))

    def attempts(self, *args, input=None, before=lambda: None):
        """Has `judge` compare each outcome with the one that no failure met."""
        command, log = [FAILING, *args, "--threads=1"], self.folder / "log"
        before()
        right = harness.execute(command, input=input, env={"ALLOCATION_LOG": str(log)})
        stacks = log.read_text().split()
        self.assertGreater(len(stacks), 20)
        refused = 0
        for number, stack in enumerate(stacks, 1):
            if harness.is_instrumented() and stacks.index(stack) + 1 != number:
                continue
            with self.subTest(allocation=number):
                before()
                done = harness.execute(command, check=False, input=input, env={"FAIL_ALLOCATION": str(number)})
                if done.returncode:
                    refused += 1
                    self.assertEqual(done.returncode, 1, done.stderr)
                    self.assertRegex(done.stderr, OUT_OF_MEMORY)
                self.judge(right, done)
        self.assertGreater(refused, 10)


class Reading(Sweep):
    def judge(self, right, done):
        if done.returncode:
            self.assertTrue(right.stdout.startswith(done.stdout), done.stdout[-300:])
        else:
            self.assertEqual(done.stdout, right.stdout)

    def test_files(self):
        paths = ["info", "space.csv", "files.csv", "fast/host/values.csv", "fields/body/postings.csv"]
        paths += ["doc/5/values.csv", "doc/5/terms.csv", "select/ts,host.tsv"]
        paths += ['search/+body:"connection reset" -level:info status:[500 TO *]/top3.csv']
        for path in paths:
            with self.subTest(path):
                self.attempts("cat", FIXTURES / "demo/index", path)

    def test_json_and_splits(self):
        self.attempts("cat", FIXTURES / "json-small/index", "store/export.jsonl")
        self.attempts("ls", FIXTURES / "json-small/index", "idx")
        self.attempts("cat", FIXTURES / "splits/index", "store/docs.jsonl")

    def test_an_index_config_and_its_rows(self):
        fields = "[&a {name: id, type: u64}, {name: extra, type: object, field_mappings: [*a]}]"
        config = self.folder / "config.yaml"
        config.write_text(f"{{version: 0.9, index_id: logs, doc_mapping: {{field_mappings: {fields}}}}}")
        self.attempts("ingest", "--dry-run", "--quickwit", config, self.folder / "logs", "-", input=JSON)

    def test_splits_in_s3(self):
        config = self.folder / "config.yaml"
        config.write_text(PARTED)
        harness.run("ingest", "--quickwit", config, self.folder / "logs", "-", input=CSV)
        with bucket.serving(self.folder):
            self.attempts("cat", "s3://bucket/logs", "search/two/docs.jsonl")

    def test_check(self):
        self.attempts("check", FIXTURES / "written-by-0.1/index")


class Writing(Sweep):
    def contents(self):
        return harness.cat(self.index, "store/export.jsonl")

    def reset(self):
        shutil.rmtree(self.index, ignore_errors=True)
        shutil.copytree(self.start, self.index)

    def judge(self, right, done):
        self.assertEqual(self.contents(), self.old if done.returncode else self.new)
        if not done.returncode:
            harness.run("check", self.index)

    def sweep(self, rows):
        self.index = self.folder / "index"
        self.reset()
        self.old = self.contents()
        harness.run("ingest", self.index, "-", input=rows)
        self.new = self.contents()
        self.assertNotEqual(self.old, self.new)
        self.attempts("ingest", self.index, "-", input=rows, before=self.reset)

    def test_a_first_file_and_a_later_one(self):
        self.start = self.folder / "start"
        self.start.mkdir()
        self.sweep(CSV)
        harness.run("ingest", self.start, "-", input=CSV)
        self.sweep(JSON)

    def test_partitioned_splits(self):
        self.start = self.folder / "start"
        config = self.folder / "config.yaml"
        config.write_text(PARTED.replace("id: logs", "id: index"))
        harness.run("ingest", "--quickwit", config, self.folder / "index", "-", input=CSV)
        (self.folder / "index").rename(self.start)
        self.sweep(JSON)


if __name__ == "__main__":
    unittest.main()
