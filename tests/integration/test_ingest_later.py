"""Files that come after the one that fixed the schema, and types that only the user can know."""

import json
import unittest

from harness import cat, run
from ingesting import IngestCase, documents, field, kinds, schema_of, table

KEEP = ["--keep-misfits"]


class LaterFiles(IngestCase):
    def test_a_misfit_refuses_the_file_unless_it_may_be_kept(self):
        index = self.ingest("a.csv", "ms,zip\n12,12345\n")
        cases = [
            ("a.jsonl", '{"ms":12.5,"zip":7}', {"zip": 7, "_dynamic": {"ms": 12.5}}),
            ("a.jsonl", '{"ms":[1,"u-7"],"zip":{"a":1}}', {"_dynamic": {"ms": [1, "u-7"], "zip": {"a": 1}}}),
            ("a.jsonl", '{"zip":"01234"}', {"_dynamic": {"zip": "01234"}}),
            ("a.csv", "ms,zip\nTRUE,Jan 5 2024\n", {"_dynamic": {"ms": "TRUE", "zip": "Jan 5 2024"}}),
            ("a.csv", "ms\ntrue\n", {"_dynamic": {"ms": True}}),
            ("a.csv", "MS,ZIP\n1,01234\n", {"ms": 1, "_dynamic": {"zip": "01234"}}),
        ]
        for name, content, row in cases:
            with self.subTest(content):
                self.assert_refused(name, content, "--keep-misfits", "rewrite", index=index)
                self.assert_loads(name, content, [row], "do not fit their field", options=KEEP, index=index)
        self.assert_loads("a.csv", "zip\n007\n", [{"zip": 7}], options=["--type", "zip=i64"], index=index)
        self.assert_refused("a.csv", "n\nx\n", "needs", options=KEEP, index=self.index_with(field("n", "i64")))
        rows = [{"n": 1}, {"_dynamic": {"n": "x"}}]
        self.assert_loads("a.csv", "n\n1\nx\n", rows, "do not fit", options=[*KEEP, "--type", "n=i64"])

    def test_no_value_changes_in_silence(self):
        versions = "version,code\n1.10,1E5\n1.1,2E3\n"
        rows = [{"version": 1.1, "code": 1e5}, {"version": 1.1, "code": 2e3}]
        self.assert_loads("a.csv", versions, rows, '"1.10" on line 2', "--type version=raw", '"1E5"')
        index = self.ingest("a.csv", "f,n,d\n1.1,1,2024-01-31\n")
        cases = [
            ("f", "1.10", {"f": 1.1}),
            ("f", "0.12345678901234567890123", {"f": 0.12345678901234568}),
            ("f", "1e-400", {"f": 0.0}),
            ("n", "1E5", {"n": 100000}),
            ("n", "0e123456", {"n": 0}),
            ("n", "+4930123", {"n": 4930123}),
            ("d", "2024-01-31T00:00:00.0000000001Z", {"d": "2024-01-31T00:00:00Z"}),
            ("new", "1.10", {"_dynamic": {"new": 1.1}}),
        ]
        for name, cell, row in cases:
            self.assert_loads("a.csv", f"{name}\n{cell}\n", [row], f'"{cell}" on line 2', index=index)
        self.assert_loads("a.csv", f"f\n{cases[1][1]}\n", [cases[1][2]], "more digits", options=["--type", "f=f64"])
        self.assert_loads("a.csv", "n\n007\n", [{"n": 7}], '"007"', index=self.index_with(field("n", "u64")))

    def test_points_between_thousands_may_be_those_of_a_code(self):
        for index in (None, self.ingest("a.csv", "v\n1\n")):
            self.assert_loads("a.tsv", "v\n120.100.200\n", [{"v": 120100200}], "--type v=raw", index=index)

    def test_a_number_that_a_json_field_rounds_gets_a_note(self):
        long, short = "0.12345678901234567890123", 0.12345678901234568
        self.assert_loads("a.jsonl", f'{{"o":{{"b":{long}}}}}', [{"o": {"b": short}}], long, "more digits")
        self.assert_loads("a.jsonl", f'{{"o":{{"b":{short}}}}}', [{"o": {"b": short}}])
        index = self.ingest("a.csv", "id\n1\n")
        self.assert_loads("b.jsonl", f'{{"z":{long}}}', [{"_dynamic": {"z": short}}], "more digits", index=index)

    def test_sentences_in_a_raw_field_get_a_note(self):
        index = self.ingest("a.jsonl", '{"msg":"started"}')
        row = {"msg": "disk is full"}
        self.assert_loads("b.jsonl", json.dumps(row), [row], "rewrite --type msg=text", index=index)
        self.assert_loads("b.csv", "msg\ndisk is full\n", [row], options=["--type", "msg=raw"], index=index)

    def test_a_later_column_is_typed_as_in_a_first_file(self):
        columns = {
            "price": ["10,5", "3"],
            "mixed": ["1", "2.5"],
            "zip": ["12345", "01234"],
            "day": ["01.02.2024", "31.01.2024"],
            "us": ["1/2/2024", "1/31/2024"],
            "stamp": ["2024-01-31T00:00:00Z", "soon"],
            "ok": ["true", "FALSE"],
            "big": ["1", "18446744073709551615"],
        }
        for names in [*([name] for name in columns), list(columns)]:
            with self.subTest(names):
                rows = zip(*([name, *columns[name]] for name in names), strict=True)
                content = "".join("x;" + ";".join(row) + "\n" for row in rows)
                later = self.load("b.csv", content, index=self.ingest("a.csv", "x\nx\n"))[0]
                first = documents(self.ingest("b.csv", content))
                self.assertEqual(repr([{"x": row["x"]} | row["_dynamic"] for row in later]), repr(first))

    def hits(self, index, query, warning=""):
        done = run("cat", index, f"search/{query.replace('/', '%2F')}/select/id.csv")
        self.assertIn(warning, done.stderr.decode())
        self.assertEqual(bool(done.stderr), bool(warning), done.stderr)
        return [int(row["id"]) for row in table(done.stdout)]

    def test_a_later_column_without_white_space_is_searched_as_a_raw_field(self):
        digest = "da39a3ee5e6b4b0d3255bfef95601890afd80709"
        content = (
            "id,host,grade,zip,digest\n"
            f"1,web-1,A+,01234,{digest}\n2,web-1-old,A-,99999,{digest[::-1]}\n3,WEB.1,A,20001,{digest}0\n4,web,B,00501,\n"
        )
        first, later = (
            self.ingest("b.csv", content),
            self.ingest("b.csv", content, index=self.ingest("a.csv", "id\n0\n")),
        )
        for query, ids in {
            "host:web-1": [1],
            "host:web": [4],
            "host:web-9": [],
            "host:web-*": [1, 2],
            "host:WEB*": [3],
            "host:IN [web-1 WEB.1]": [1, 3],
            'grade:"A+"': [1],
            "grade:A": [3],
            "zip:01234": [1],
            "zip:1234": [],
            "zip:IN [01234 99999]": [1, 2],
            "zip:[00000 TO 50000]": [1, 3, 4],
            "zip:>=20001": [2, 3],
            f"digest:{digest}": [1],
            "digest:da39*": [1, 3],
            f"id:2 AND digest:{digest}": [],
            f"id:IN [1 2] AND NOT digest:{digest}": [2],
        }.items():
            self.assertEqual([self.hits(index, query) for index in (first, later)], [ids, ids], query)
        self.assertEqual(self.hits(later, "host:old", "among the words"), [2])
        self.assertEqual(self.hits(later, "host:/o.d/", "among the words"), [2])
        self.assertEqual(self.hits(later, "_dynamic.host:web-1"), [1, 2, 3])
        self.assertEqual(self.hits(later, "_dynamic.zip:IN [99999]", "as text"), [])
        self.assertEqual(cat(later, "search/host:web-1/count", options=["--default-fields", "_dynamic"]), b"1\n")
        self.assertIn(b"among the words", run("delete", "--yes", later, "host:old", check=False).stderr)
        run("delete", "--yes", later, "host:web-1")
        self.assertEqual(self.hits(later, "*"), [0, 2, 3, 4])

    def later(self, *contents):
        index = self.ingest("a.csv", "id\n0\n")
        for content in contents:
            self.ingest("b.jsonl" if content[0] == "{" else "b.csv", content, index=index)
        return index

    def test_a_delete_takes_what_a_search_of_a_later_column_finds(self):
        index, query = self.later("id,level\n1,ERROR\n2,INFO\n"), "level:* -level:error"
        self.assertEqual(self.hits(index, query), [2])
        run("delete", "--yes", index, query)
        self.assertEqual(self.hits(index, "*"), [0, 1])

    def test_deleted_values_of_a_later_column_have_no_say(self):
        index = self.later("id,host,level,n\n1,web-1,ERROR,1\n2,web-1-old,INFO,2\n3,not known,error,x\n")
        run("delete", "--yes", index, "id:3")
        for _ in ("before", "after"):
            self.assertEqual(
                [self.hits(index, query) for query in ("host:web-1", "level:error", "level:e*")], [[1]] * 3
            )
            run("merge", index)

    def test_any_punctuation_cuts_a_word_and_an_object_is_searched_by_words(self):
        index = self.later(
            "id,h\n1,O\u2019Brien\n2,Zoë\n", '{"id":3,"o":{"k":"Web-1"}}\n{"id":4,"o":{"k":"web-1-old"}}\n'
        )
        self.assertEqual(self.hits(index, "h:brien", "among the words"), [1])
        self.assertEqual(self.hits(index, "o.k:web-1"), [3, 4])

    def test_a_later_column_of_sentences_or_of_several_types(self):
        index = self.ingest("a.csv", "id\n0\n")
        self.ingest("b.csv", "id,note,code,city\n1,web-1,5,Paris\n", index=index)
        self.ingest("c.csv", "id,note,code\n2,web-1 failed 7 times,x5\n3,7,5\n", index=index)
        self.assertEqual(self.hits(index, "note:web-1"), [1, 2])
        self.assertEqual(self.hits(index, "note:IN [7]"), [2, 3])
        self.assertEqual(self.hits(index, "city:paris"), [1])
        self.assertEqual(self.hits(index, "code:5"), [1, 3])
        self.assertEqual(self.hits(index, "code:IN [5 x5]"), [1, 2, 3])
        self.assertEqual(self.hits(index, "code:[1 TO 9]", "are text"), [1])
        self.assertEqual(self.hits(index, "code:5*", "not text"), [3])
        index = self.later("id,p\n1,1.5\n2,-3\n", "id,p\n3,1.5\n4,about 3\n")
        self.assertEqual(self.hits(index, "p:IN [1.5 -3]"), [1, 2, 3])

    def test_a_later_column_keeps_its_letter_case(self):
        index = self.ingest("b.csv", "ID,City\n1,Paris\n", index=self.ingest("a.csv", "id\n0\n"))
        for noted in (True, False):
            rows, said = self.load("c.csv", f"city,Id\n{noted}ville,2\n", index=index)
            self.assertEqual(rows, [{"id": 2, "_dynamic": {"city": f"{noted}ville"}}])
            self.assertEqual('"city" in another letter case' in said, noted)
        self.assertEqual(cat(index, "search/_dynamic.city:trueville/count", "search/City:Paris/count"), b"1\n1\n")

    def test_a_later_object_answers_to_its_name(self):
        rows = '{"id":1,"user":{"n":"bob","at":{"x":[1,2]}}}\n{"id":2,"username":"x"}\n'
        index = self.ingest("b.jsonl", rows, index=self.ingest("a.csv", "id\n0\n"))
        for name, value in (("user", {"n": "bob", "at": {"x": [1, 2]}}), ("_dynamic.user.at", {"x": [1, 2]})):
            found = [json.loads(line)[name] for line in cat(index, f"select/{name}.jsonl").splitlines()]
            self.assertEqual(found, [None, value, None])
        self.assertEqual(run("cat", index, "select/use.csv", check=False).returncode, 1)

    def test_a_point_that_may_part_thousands_gets_a_note_between_semicolons(self):
        index, content = self.ingest("a.csv", "id;p\n1;1.234\n2;10,5\n"), "id;p\n3;1.234\n4;12\n"
        rows = [{"id": 3, "p": 1.234}, {"id": 4, "p": 12.0}]
        for into in (index, None):
            self.assert_loads("b.csv", content, rows, '"1.234" on line 2', "--type p=f64:comma", index=into)
            self.assert_loads("b.csv", content.replace(";", ","), rows, index=into)
            self.assert_loads("b.csv", content + "5;0.5\n", [*rows, {"id": 5, "p": 0.5}], index=into)
        self.assertIn("--type q=f64:comma", self.load("b.csv", "id;q\n3;1.234\n", index=index)[1])
        self.assertEqual(self.load("b.csv", content, "--type", "p=f64:comma", index=index)[0][0]["p"], 1234)

    def test_later_keys_keep_the_types_of_json_but_dates_are_found(self):
        rows = [{"day": "2024-01-31", "n": "12", "either": 1}, {"day": ["2024-02-01", None], "either": "2024-01-31"}]
        found = self.load("b.json", json.dumps(rows), index=self.ingest("a.csv", "x\n1\n"))[0]
        rows[0]["day"], rows[1]["day"][0] = "2024-01-31T00:00:00Z", "2024-02-01T00:00:00Z"
        self.assertEqual(found, [{"_dynamic": row} for row in rows])

    def test_a_type_for_a_later_column(self):
        index, content = self.ingest("a.csv", "x\n1\n"), "day\n01/02/2024\n"
        self.assert_loads("b.csv", content, [{"_dynamic": {"day": "01/02/2024"}}], "--type day=date:dmy", index=index)
        rows = [{"_dynamic": {"day": "2024-02-01T00:00:00Z"}}]
        self.assert_loads("b.csv", content, rows, "_dynamic", options=["--type", "day=date:dmy"], index=index)
        self.assert_refused("b.csv", content, "an i64", options=["--type", "day=i64"], index=index)
        self.assert_refused("b.csv", content, '"dya"', options=["--type", "dya=date"], index=index)
        self.assert_refused(
            "b.csv", content, '"x" is already set to i64', "rewrite", options=["--type", "x=f64"], index=index
        )

    def test_rare_keys_go_to_dynamic(self):
        rows = [{"id": n, f"key{n}": "word"} for n in range(17000)]
        index = self.ingest("a.jsonl", "".join(json.dumps(row) + "\n" for row in rows))
        self.assertEqual(list(kinds(schema_of(index))), ["id", "_dynamic"])
        self.assertEqual([{"id": row["id"]} | row["_dynamic"] for row in documents(index)], rows)
        self.assertLess(sum(path.stat().st_size for path in index.glob("*.*")), 4 << 20)


class DeclaredTypes(IngestCase):
    def test_epochs_and_formats(self):
        cases = [
            ("s", "1700000000.123", "2023-11-14T22:13:20.123Z"),
            ("s", "-1", "1969-12-31T23:59:59Z"),
            ("ms", "1700000000123", "2023-11-14T22:13:20.123Z"),
            ("us", "1700000000123456", "2023-11-14T22:13:20.123456Z"),
            ("ns", "1700000000123456789", "2023-11-14T22:13:20.123456789Z"),
            ("ms", "2024-01-31T00:00:00Z", "2024-01-31T00:00:00Z"),
            ("%d.%m.%y", "22.02.18", "2018-02-22T00:00:00Z"),
            ("%Y%m%d", "20240131", "2024-01-31T00:00:00Z"),
            ("%Y-%W %u", "2024-05 7", "2024-02-04T00:00:00Z"),
            ("%F W%V", "2024-01-31 W05", "2024-01-31T00:00:00Z"),
            ("%s", "1700000000", "2023-11-14T22:13:20Z"),
            ("%b %d %Y %I:%M:%S.%f %p %z", "Jan 31 2024 01:02:03.5 PM -0130", "2024-01-31T14:32:03.500Z"),
        ]
        index, names = self.folder(), [f"c{n}" for n in range(len(cases))]
        types = [f"--type={name}=date:{case[0]}" for name, case in zip(names, cases, strict=True)]
        file = self.file("a.csv", ",".join(names) + "\n" + ",".join(case[1] for case in cases))
        run("ingest", *types, index, file, env={"TZ": "EST5"})
        self.assertEqual(list(documents(index)[0].values()), [case[2] for case in cases])
        self.assert_loads("a.json", '{"c2":1700000000123}', [{"c2": cases[2][2]}], options=types, index=index)
        self.assert_refused("a.json", '{"c2":1700000000123}', "--type c2=date:ms", index=index)
        self.assert_refused("a.csv", "t\n30.02.18\n", "a date as %d.%m.%y", options=["--type", "t=date:%d.%m.%y"])
        self.assert_refused("a.csv", "t\n1700000000123\n", "1677 to 2262", options=["--type", "t=date:s"])
        for wrong in ("%d.%m.", "%Y %Z", "minutes", "%Y-W%V-%u", "%Y %-V", "%Y-%W", "%F %H:%M %p", "%F %I:%M"):
            self.assertEqual(run("ingest", f"--type=t=date:{wrong}", index, file, check=False).returncode, 2)

    def test_the_note_names_a_type_that_reads_the_column(self):
        cases = [
            (["22.02.18"], "date:%d.%m.%y", ["2018-02-22T00:00:00Z"]),
            (["1/2/24", "1/31/24"], "date:%m/%d/%y", ["2024-01-02T00:00:00Z", "2024-01-31T00:00:00Z"]),
            (["Wed, 31 Jan 2024 12:00:00 +0100"], "date:%a, %d %b %Y %H:%M:%S %z", ["2024-01-31T11:00:00Z"]),
            (["-8,75", "2,50", "3"], "f64:comma", [-8.75, 2.5, 3]),
            (["$2.50", "-$1,000.25", "($3)", "$-4", "5"], "f64:point", [2.5, -1000.25, -3, -4, 5]),
            (["1.234,5 €", "2,50-"], "f64:comma", [1234.5, -2.5]),
        ]
        for cells, kind, values in cases:
            with self.subTest(cells):
                content = "id,v\n" + "".join(f'1,"{cell}"\n' for cell in cells)
                self.assert_loads("a.csv", content, [{"id": 1, "v": cell} for cell in cells], f"v={kind}")
                rows = [{"id": 1, "v": value} for value in values]
                self.assert_loads("a.csv", content, rows, options=["--type", f"v={kind}"])
        self.assert_loads("a.csv", "v,zip\n1.2.10,01234\n", [{"v": "1.2.10", "zip": "01234"}])
        self.assert_refused("a.csv", "v\n$1\n€2\n", "line 3", "currency", options=["--type", "v=f64"])

    def test_json_fields_follow_tantivy(self):
        content = """{"j": {"a": 1, "o": {"x": [1], "x": 2}, "a": {"b": 2},
            "under": "2024-01-31_12:00:00Z", "leap": "2016-12-31T23:59:60Z", "noleap": "2016-12-30T23:59:60Z"}}"""
        row = {"o": {"x": 2}, "a": {"b": 2}, "under": "2024-01-31T12:00:00Z"}
        row |= {"leap": "2016-12-31T23:59:59.999999999Z", "noleap": "2016-12-30T23:59:60Z"}
        index = self.folder()
        self.assert_loads("a.json", content, [{"j": row}], "repeated keys", index=index)
        self.ingest("a.csv", 'j\n"{""a"":1,""a"":3}"\n', index=index)
        self.assertEqual(cat(index, "fast/j.a/values.csv"), b"doc,value\n1,3\n")


if __name__ == "__main__":
    unittest.main()
