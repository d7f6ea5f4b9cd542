"""Each allocation of the other kinds of query fails in turn."""

import unittest

import test_allocations
from harness import FIXTURES


class Searching(test_allocations.Sweep):
    judge = test_allocations.Reading.judge

    def test_patterns_and_json(self):
        query = 'v:2.0 v:t* v:%2Fb.%2F v:ot~1 v:"be t"* v:"to be to"~3 v:"?" attrs:* v:2020-01-01'
        for file in ("terms.csv", "explain/1.csv"):
            with self.subTest(file):
                path = f"search/{query}/{file}"
                self.attempts("cat", "--default-fields", "mixed^2", FIXTURES / "json-small/index", path)


if __name__ == "__main__":
    unittest.main()
