"""JSON whose meaning its standard leaves open gets the values that tantivy gives it."""

import itertools
import json
import tempfile
import unittest
from pathlib import Path

import harness
from documents import entry

DAYS = ("2016-12-31", "2016-12-30", "2017-01-01", "2015-06-30", "2024-02-28", "2024-02-29", "1969-12-31")
JOINTS = ("T", "t", " ", "_", "-", "5", "\t", "é", "")
CLOCKS = ("12:00:00", "23:59:60", "00:59:60", "23:59:60.5", "12:00:00." + "1234567890" * 9, "12:00:00.", "24:00:00")
ZONES = ("Z", "z", "+01:00", "-00:00", "+24:00", "+0100", "")
REPEATS = (
    '{"a":1,"a":"x"}',
    '{"a":{"b":1},"a":{"c":2},"b":0}',
    '{"a":[1,2],"a":null}',
    '{"a":[{"b":1,"b":2},{"b":3}],"\\u0061b":1,"ab":2}',
    "{" + ",".join(f'"k{n // 3:03}":{n}' for n in range(900)) + "}",
)


class JsonFields(unittest.TestCase):
    def test_dates_and_repeated_keys(self):
        dates = ["".join(parts) for parts in itertools.product(DAYS, JOINTS, CLOCKS, ZONES)]
        objects = [*(json.dumps({"d": date}) for date in dates), *REPEATS]
        folder = Path(self.enterContext(tempfile.TemporaryDirectory()))
        schema, rows, ours, theirs = (folder / name for name in ("schema.json", "rows.jsonl", "ours", "theirs"))
        schema.write_text(json.dumps([entry("j", "json_object")]))
        rows.write_text("".join(f'{{"j":{text}}}\n' for text in objects))
        ours.mkdir()
        harness.run("ingest", ours, schema, rows)
        harness.oracle("index", schema, rows, theirs)
        found, expected = (harness.cat(index, "store/docs.jsonl").splitlines() for index in (ours, theirs))
        for text, one, other in zip(objects, found, expected, strict=True):
            self.assertEqual(one, other, text)
        self.assertIn(b'"2016-12-31T23:59:59.999999999Z"', b"".join(found))
        self.assertEqual(*(harness.cat(index, "fields/j.d/postings.csv") for index in (ours, theirs)))


if __name__ == "__main__":
    unittest.main()
