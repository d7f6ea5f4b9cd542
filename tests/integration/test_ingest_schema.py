"""Inferred and given schemas, the rows that do not fit them, and exports that drop into another index."""

import json
import unittest

from harness import FIXTURES, cat, ls, run
from ingesting import IngestCase, documents, field, kinds, schema_of, table


class Inference(IngestCase):
    def test_a_column_gets_the_type_that_loses_nothing(self):
        columns = [
            ("i64", ["-9223372036854775808", "9223372036854775807"], [-(2**63), 2**63 - 1]),
            ("u64", ["0", "18446744073709551615"], [0, 2**64 - 1]),
            ("f64", ["1", "\N{MINUS SIGN}0.1"], [1.0, -0.1]),
            ("f64", ["1e-7", "NaN"], [1e-7, "NaN"]),
            ("bool", ["true", "FALSE"], [True, False]),
            (
                "date",
                ["2024-01-31T12:00:00.123456789+01:00", "1969-12-31 23:59"],
                ["2024-01-31T11:00:00.123456789Z", "1969-12-31T23:59:00Z"],
            ),
            ("ip_addr", ["10.0.0.1", "2001:DB8:0::1"], ["10.0.0.1", "2001:db8::1"]),
            ("raw", ["00501", "10001"], None),
            ("raw", ["1234567890123456789012345", "1"], None),
            ("raw", ["-1", "18446744073709551615"], None),
            ("raw", ["9007199254740993", "0.5"], None),
            ("raw", ["0.12345678901234567890123", "0.5"], None),
            ("raw", ["+4930123456", "1"], None),
            ("raw", ["2024-01-31T12:00:00.1234567891Z", "2024-01-31"], None),
            ("raw", ["1500-01-01", "2024-01-31"], None),
            ("raw", ["2024-02-30", "2024-01-31"], None),
            ("raw", ["Nan", "Inf"], None),
            ("raw", ["example.org", "https://example.org/a?b"], None),
            ("text", ["one", "two words"], None),
        ]
        names = [f"c{i}" for i in range(len(columns))]
        rows = [names, *zip(*(cells for _, cells, _ in columns), strict=True)]
        index = self.ingest("a.csv", "".join(",".join(row) + "\n" for row in rows))
        found, stored = kinds(schema_of(index)), documents(index)
        for name, (kind, cells, values) in zip(names, columns, strict=True):
            with self.subTest(cells):
                self.assertEqual((found[name], [document[name] for document in stored]), (kind, values or cells))

    def test_the_whole_file_decides(self):
        index = self.folder()
        done = run("ingest", index, self.file("a.csv", "a,b\n" + "1,1\n" * 100000 + "0.5,n/a\n"))
        self.assertEqual(kinds(schema_of(index)), {"a": "f64", "b": "raw", "_dynamic": "json_object"})
        self.assertIn(b'column "b" is text because of "n/a" on line 100002', done.stderr)

    def test_every_field_is_fast_indexed_and_stored(self):
        index = self.ingest("a.csv", "n,t,day\n7,Two Words,2024-01-31T00:00:00.000000001Z\n")
        self.assertEqual(cat(index, "fast/day/values.csv"), b"doc,value\n0,2024-01-31T00:00:00.000000001Z\n")
        self.assertEqual(cat(index, "fast/t/values.csv"), b"doc,value\n0,Two Words\n")
        self.assertEqual(cat(index, "idx/n/7/postings.csv"), b"doc,tf\n0,1\n")
        self.assertEqual(cat(index, "idx/t/words/positions.csv"), b"doc,position\n0,1\n")

    def test_json_shapes(self):
        rows = [{"tags": ["a", "b"], "user": {"id": 2**64 - 1, "x": [1.5, None]}, "n": "12"}, {"tags": "c"}]
        index = self.ingest("a.jsonl", "\n".join(map(json.dumps, [*rows, {"_doc": 9, "n": None, "tags": []}])))
        self.assertEqual(documents(index), [*rows, {}])
        self.assertEqual(
            kinds(schema_of(index)), {"tags": "raw", "user": "json_object", "n": "raw", "_dynamic": "json_object"}
        )

    def test_null_option(self):
        index = self.ingest("a.csv", "a,b\nNA,x\n2,-\n3,\n", "--null", "NA", "--null", "-")
        self.assertEqual(documents(index), [{"b": "x"}, {"a": 2}, {"a": 3}])

    def test_dynamic_takes_later_and_empty_columns(self):
        index = self.ingest("a.csv", "a,empty\n1,\n")
        self.assertEqual(list(kinds(schema_of(index))), ["a", "_dynamic"])
        self.ingest("b.csv", "empty,a,zip\n5,2,00501\n", index=index)
        self.ingest("c.jsonl", '{"_dynamic":{"x":true},"a":3,"y":[1,2]}\n', index=index)
        later = [{"a": 2, "_dynamic": {"empty": 5, "zip": "00501"}}, {"a": 3, "_dynamic": {"x": True, "y": [1, 2]}}]
        self.assertEqual(documents(index), [{"a": 1}, *later])
        self.assertIn('into _dynamic, first "empty" on line 2', table(cat(index, "ingest.csv"))[1]["reason"])
        self.assert_refused("d.jsonl", '{"_dynamic":{"x":1},"x":2}\n', 'line 1, column "x"', "twice", index=index)

    def test_ambiguity_is_refused_until_a_type_settles_it(self):
        dates, numbers = "day\n01/02/2024\n", "a;n\nx;1,234\n"
        self.assert_refused("a.csv", dates, 'line 2, column "day"', "01/02/2024", "date:dmy")
        self.assert_refused("a.csv", numbers, 'line 2, column "n"', "1,234", ":comma")
        self.assertEqual(documents(self.ingest("a.csv", numbers, "--type", "n=f64:comma"))[0]["n"], 1.234)
        index = self.ingest("a.csv", dates, "--type", "day=date:mdy")
        self.assert_refused("b.csv", dates, "ambiguous", index=index)
        self.ingest("b.csv", dates + "13/02/2024\n", index=index)
        self.assertEqual([row["day"][:10] for row in documents(index)], ["2024-01-02", "2024-02-01", "2024-02-13"])

    def test_type_overrides_one_column(self):
        types = ["a=raw", "b=text", "c=f64", "d=facet", "e=bytes", "f=json"]
        content = 'a,b,c,d,e,f,g\n1,x,2,/p/q,aGk=,"{""k"":1}",3\n'
        index = self.ingest("a.csv", content, *(word for kind in types for word in ("--type", kind)))
        self.assertEqual(
            list(kinds(schema_of(index)).values()),
            ["raw", "text", "f64", "facet", "bytes", "json_object", "i64", "json_object"],
        )
        self.assertEqual(
            documents(index), [{"a": "1", "b": "x", "c": 2.0, "d": "/p/q", "e": "aGk=", "f": {"k": 1}, "g": 3}]
        )
        self.assert_refused("a.csv", content, "no such column", options=["--type", "z=i64"])
        self.assert_refused("a.csv", content, 'line 2, column "b"', "an i64", options=["--type", "b=i64"])
        self.assert_refused("a.csv", content, "already set", options=["--type", "g=f64"], index=index)

    def test_dry_run_prints_a_schema_to_edit_and_writes_nothing(self):
        index, content = self.folder(), "a,b\n1,x y\n"
        printed = run("ingest", "--dry-run", index, self.file("a.csv", content)).stdout
        self.assertEqual(list(index.iterdir()), [])
        self.assertEqual(kinds(json.loads(printed)), kinds(schema_of(self.ingest("a.csv", content))))
        self.ingest("a.csv", content, "--schema", self.file("s", printed.replace(b"i64", b"f64")), index=index)
        self.assertEqual(kinds(schema_of(index))["a"], "f64")
        self.assert_refused("b.csv", "a\nx\n", "line 2", options=["--dry-run"], index=index)
        self.assertEqual(len(table(cat(index, "ingest.csv"))), 1)


class GivenSchema(IngestCase):
    def test_an_array_or_a_whole_meta_json(self):
        index = self.index_with(field("a", "u64"), field("b", "text"))
        other = self.ingest("schema.json", (index / "meta.json").read_bytes())
        self.assertEqual(schema_of(other), schema_of(index))
        self.assertEqual(documents(self.ingest("a.csv", "b,a\n007,007\n", index=other)), [{"a": 7, "b": "007"}])

    def test_an_index_keeps_its_schema(self):
        index = self.index_with(field("a", "u64"))
        self.ingest("schema.json", json.dumps([field("a", "u64")]), index=index)
        self.assert_refused("schema.json", json.dumps([field("a", "i64")]), "keeps its schema", '"a"', index=index)
        self.assert_refused("a.csv", "a,b\n1,2\n", 'line 2, column "b"', "no such field", index=index)

    def test_schemas_that_cannot_be_used(self):
        self.assert_refused("schema.json", "[{", "schema.json")
        self.assert_refused("schema.json", json.dumps([field("a", "text", "ngram3")]), "ngram3")

    def test_a_bad_row_is_named_and_adds_nothing(self):
        kinds_by_name = {"i": "i64", "u": "u64", "f": "f64", "b": "bool", "d": "date", "ip": "ip_addr", "t": "text"}
        index = self.index_with(*(field(name, kind) for name, kind in kinds_by_name.items()))
        self.ingest("a.csv", "i\n1\n", index=index)
        cells = [
            ("i", "1.5", "an i64"),
            ("i", "9223372036854775808", "an i64"),
            ("u", "-1", "a u64"),
            ("u", "18446744073709551616", "a u64"),
            ("f", "1e999", "an f64"),
            ("f", "9007199254740993", "an f64"),
            ("b", "maybe", "a bool"),
            ("d", "2023-02-29", "a date"),
            ("d", "2262-04-12", "a date"),
            ("ip", "10.0.0.256", "an IP address"),
        ]
        for name, cell, expected in cells:
            words = (f'line 4, column "{name}"', f"expected {expected}", f'found "{cell}"')
            self.assert_refused("a.csv", f't,{name}\n"two\nlines",\nx,{cell}\n', *words, index=index)
            self.assert_refused("a.jsonl", f'{{}}\n\n{{}}\n{{"{name}":"{cell}"}}\n', *words, index=index)
        self.assert_refused("a.jsonl", '{"t":{"a":1}}\n', 'line 1, column "t"', "expected text", index=index)
        many = "t,i\n" + "".join(f"word{n},{n}\n" for n in range(200000))
        self.assert_refused("a.csv", many + "x,y\n", "line 200002", options=["--memory", "16M"], index=index)
        self.assertEqual(documents(index), [{"i": 1}])

    def test_broken_syntax(self):
        cases = [
            ("a.csv", "a,b\n1,2\n3\n", "line 3: expected 2 cells"),
            ("a.csv", "a,b\n1,2\n3,4,5\n", "line 3: expected 2 cells"),
            ("a.csv", 'a,b\n1,"open\n2,3\n', "line 2: column 2: the quote is never closed"),
            ("a.csv", 'a,b\n1,"x"y\n', "line 2: column 2: expected a separator"),
            ("a.csv", "1,2\n3,4\n", "line 1: expected a header"),
            ("a.jsonl", '{"a":1}\n{"a":1\n{"a":2}\n', "line 2: bad JSON"),
            ("a.jsonl", '{"a":1}\n{"a":', "line 2: the JSON is cut short"),
            ("a.jsonl", '{"a":1}\n7\n', "line 2: bad JSON: expected an object"),
            ("a.jsonl", '{"a":"\\ud800"}\n', "surrogate"),
            ("a.jsonl", '{"a":1,"a":2}\n', "twice"),
            ("a.json", '[{"a":1},\n{"a":2}', "line 2: the JSON is cut short"),
        ]
        for name, content, message in cases:
            with self.subTest(content):
                self.assert_refused(name, content, message)

    def test_a_message_cannot_steer_a_terminal(self):
        index = self.index_with(field("a", "u64"))
        self.assert_refused("\x1b\n.csv", 'a\n"\x1b[2J\n"\n', "\\x1b\\x0a.csv", '"\\x1b[2J\\x0a"', index=index)
        self.assertEqual(cat(index, "ingest.csv").count(b"\n"), 3)


class Export(IngestCase):
    def test_an_export_rebuilds_the_documents_and_columns(self):
        for name in ("demo", "types-small", "json-small", "extremes", "names", "store-zstd"):
            with self.subTest(name):
                source = FIXTURES / name / "index"
                export = cat(source, "store/export.jsonl")
                copy = self.ingest("export.jsonl", export, "--schema", source / "meta.json")
                self.assertEqual(documents(copy), documents(source))
                # Deleted documents leave gaps in the source's numbers.
                numbers = {str(json.loads(line)["_doc"]): str(n) for n, line in enumerate(export.splitlines())}
                columns = ls(copy, "fast")
                generated = {entry["name"] for entry in schema_of(source) if entry["type"] == "tie_breaker"}
                for column in {*ls(source, "fast"), *columns} - generated:
                    path = f"fast/{column}/values.csv"
                    self.assertEqual(
                        [(row["doc"], row["value"]) for row in table(cat(copy, path))] if column in columns else [],
                        [(numbers[row["doc"]], row["value"]) for row in table(cat(source, path))],
                        column,
                    )

    def test_our_own_tables_load_back(self):
        rows = [
            {"n": [1, 2], "t": [" a,\t", '"b\\n"\n'], "j": {"k": [1, "x\\"]}, "d": "2024-01-31T00:00:00Z"},
            {"n": 3, "t": "[ok] ", "km/h, %": 1e-7},
            {"t": '{"a":1}', "j": {"k": "y"}},
        ]
        source = self.ingest("a.json", json.dumps(rows))
        self.ingest("b.json", '{"later":"x"}', index=source)
        for name in ("table.csv", "table.tsv", "export.jsonl"):
            for options in ([], ["--schema", source / "meta.json"]):
                with self.subTest(name=name, options=options):
                    copy = self.ingest(name, cat(source, f"store/{name}"), *options)
                    self.assertEqual(documents(copy), documents(source))
        copy = self.ingest("n.csv", cat(source, "select/n.csv"))
        self.assertEqual(documents(copy), [{"n": [1, 2]}, {"n": 3}, {}, {}])


if __name__ == "__main__":
    unittest.main()
