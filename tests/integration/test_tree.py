"""The files that the oracle's dump does not cover, and the options that change what files show."""

import json
import unittest

import harness
import indexes
from indexes import DEMO
from ingesting import IngestCase, documents, field, parse_documents, table


def settings(source, path):
    return dict(line.split("=", 1) for line in harness.cat(source, path).decode().splitlines())


class Space(IngestCase):
    def test_it_adds_up_to_the_byte(self):
        for folder in sorted(path.parent for path in harness.FIXTURES.glob("*/index/meta.json")):
            with self.subTest(folder.parent.name):
                on_disk = {path.name: path.stat().st_size for path in folder.glob("[0-9a-f]*.*")}
                files = table(harness.cat(folder, "files.csv"))
                self.assertEqual({row["file"]: int(row["bytes"]) for row in files}, on_disk)
                live = sum(int(row["bytes"]) for row in files if row["state"] == "live")
                for path in ("space.csv", "segments.csv"):
                    self.assertEqual(sum(int(row["bytes"]) for row in table(harness.cat(folder, path))), live)

    def test_orphans_and_missing_files(self):
        index = indexes.copy(DEMO, self.folder())
        gone = min(index.glob("*.pos"))
        gone.rename(index / ("f" * 32 + ".pos"))
        rows = {row["file"]: (row["state"], row["managed"]) for row in table(harness.cat(index, "files.csv"))}
        self.assertEqual(rows.pop(gone.name), ("missing", "true"))
        self.assertEqual(rows.pop("f" * 32 + ".pos"), ("orphan", "false"))
        self.assertEqual(set(rows.values()), {("live", "true")})

    def test_json_columns_have_a_row_per_path(self):
        index = self.ingest("a.jsonl", '{"attrs": {"user": {"id": 1}, "a.b": "x"}}')
        fast = {row["field"] for row in table(harness.cat(index, "space.csv")) if row["component"] == "fast"}
        self.assertEqual(len(fast), 3)
        self.assertEqual(fast, {"", *harness.ls(index, "fast")})

    def test_stored_fields(self):
        stored = documents(DEMO)
        rows = {
            row["field"]: (int(row["values"]), int(row["bytes"]))
            for row in table(harness.cat(DEMO, "store/fields.csv"))
        }
        # A field's id, a type code, and then 8 bytes or a short text after its length.
        self.assertEqual(rows["status"], (len(stored), 13 * len(stored)))
        self.assertEqual(rows["host"], (len(stored), sum(6 + len(document["host"]) for document in stored)))


class WholeFields(unittest.TestCase):
    def test_they_are_their_terms_files_in_a_row(self):
        sources = [(DEMO, "body"), (DEMO, "level")]
        source = harness.FIXTURES / "json-small" / "index"
        sources += [(source, name) for name in harness.ls(source, "fields")[:12]]
        for source, name in sources:
            terms = harness.cat(source, f"fields/{name}/terms.tsv").decode().split("\n")[1:-1]
            terms = [line.split("\t") for line in terms]
            listed = harness.ls(source, f"fields/{name}")
            self.assertEqual(
                "positions.csv" in listed, b"record=position" in harness.cat(source, f"fields/{name}/info")
            )
            for file in ["blocks"] + ["positions.tsv"] * ("positions.csv" in listed) if terms else []:
                text = harness.cat(source, *(f"idx/{name}/{folder}/{file}" for _, _, folder in terms)).decode()
                header = text[: text.index("\n") + 1]
                parts = zip(terms, text.split(header)[1:], strict=True)
                rows = "".join(f"{term[0]}\t{row}\n" for term, part in parts for row in part.splitlines())
                self.assertEqual(harness.cat(source, f"fields/{name}/{file}").decode(), f"term\t{header}{rows}")


class Select(IngestCase):
    def setUp(self):
        super().setUp()
        schema = [
            indexes.column("n", "i64"),
            indexes.column("a,b", "text"),
            indexes.column("tags", "text"),
            indexes.column("j", "json_object"),
        ]
        self.index = indexes.build(self.folder(), schema, [{"n": -1, "a,b": 'say "x"', "tags": "one", "j": {"v": 1}}])
        indexes.append(self.index, [{"a,b": "", "tags": ["p", "q"], "j": {"v": "s"}}, {"n": 3, "j": {"v": [2, "t"]}}])

    def test_csv(self):
        self.assertEqual(
            harness.cat(self.index, "select/n,a%2Cb,tags,j.v.csv").decode().splitlines(),
            ['_doc,n,"a,b",tags,j.v', '0,-1,"say ""x""","[""one""]",1', '1,,"","[""p"",""q""]",s', '2,3,,,"[2,""t""]"'],
        )

    def test_jsonl(self):
        rows = [json.loads(line) for line in harness.cat(self.index, "select/tags,n.jsonl").splitlines()]
        self.assertEqual([list(row.values()) for row in rows], [[0, ["one"], -1], [1, ["p", "q"], None], [2, None, 3]])

    def test_headings_are_distinct(self):
        index = self.ingest("a.jsonl", '{"a": {"c.d": 2, "c": {"d": 3}}}')
        self.assertEqual(harness.cat(index, "select/a.c.d,a.c%2Ed.jsonl"), b'{"_doc":0,"a.c.d":3,"a.c%2Ed":2}\n')

    def test_it_agrees_with_the_store(self):
        stored = [json.loads(line) for line in harness.cat(DEMO, "store/docs.jsonl").splitlines()]
        selected = [
            json.loads(line) for line in harness.cat(DEMO, "select/ts,level,host,status,bytes.jsonl").splitlines()
        ]
        self.assertEqual(selected, [{key: value for key, value in row.items() if key != "body"} for row in stored])

    def test_an_unknown_column_is_named(self):
        done = harness.run("cat", self.index, "select/n,nope.csv", check=False)
        self.assertEqual((done.returncode, done.stdout), (1, b""))
        self.assertIn(b"no such column or field: nope", done.stderr)


class Export(IngestCase):
    def test_columns_stand_in_for_what_is_not_stored(self):
        lost = indexes.column("lost", "u64", fast=False, indexed=True)
        schema = [field("kept", "text"), indexes.column("n", "u64"), indexes.column("j", "json_object"), lost]
        nested = {"a": {"b": [1, 2], "c": "x"}, "ab": True, "both": [5, {"deep": 1.5}]}
        given = [{"kept": "k", "n": [2, 1], "j": nested}, {"n": 7}, {}]
        index = indexes.build(self.folder(), schema, [{**document, "lost": 1} for document in given])
        self.assertEqual(parse_documents(harness.cat(index, "store/export.jsonl")), given)
        info = settings(index, "store/info")
        self.assertEqual(info, {"compressor": "lz4", "blocks": "1", "lost_fields": "lost", "approximate_fields": "j"})


class Options(IngestCase):
    def test_deleted(self):
        segments = table(harness.cat(DEMO, "segments.csv"))
        deleted = {
            int(segment["first_doc"]) + int(row["doc"])
            for segment in segments
            for row in table(harness.cat(DEMO, f"segments/{segment['segment']}/deleted.csv"))
        }
        self.assertEqual(len(deleted), 6)
        for path in (
            "fast/bytes/values.jsonl",
            "store/docs.jsonl",
            "select/ts.jsonl",
            "fields/level/postings.jsonl",
            "fields/body/lengths.jsonl",
        ):
            for options, hidden in (((), deleted), (("--deleted",), set())):
                rows = map(json.loads, harness.cat(DEMO, path, options=options).splitlines())
                self.assertEqual({row.get("doc", row.get("_doc")) for row in rows}, set(range(3000)) - hidden)
        path = f"doc/{min(deleted)}/stored.json"
        self.assertIn(b"deleted", harness.run("cat", DEMO, path, check=False).stderr)
        self.assertEqual(json.loads(harness.cat(DEMO, path, options=["--deleted"]))["_doc"], min(deleted))

    def test_spreadsheet(self):
        texts = ["=1+1", "+x", "-x", "@x", "\tx", "\rx", "plain"]
        schema = [field("=t", "text", "raw"), field("n", "i64")]
        index = indexes.build(self.folder(), schema, [{"=t": text, "n": -1} for text in texts])
        guarded = ["'" + text for text in texts[:-1]] + ["plain"]
        for options, cells in (((), texts), (("--spreadsheet",), guarded)):
            for path, name in (
                ("fast/=t/values.csv", "value"),
                ("fields/=t/postings.csv", "term"),
                ("select/=t.csv", "'=t" if options else "=t"),
            ):
                self.assertCountEqual([row[name] for row in table(harness.cat(index, path, options=options))], cells)
            self.assertIn(b"\n0,-1\n", harness.cat(index, "fast/n/values.csv", options=options))
            self.assertIn(b'"=1+1"', harness.cat(index, "fast/=t/values.jsonl", options=options))
        self.assertIn(b"\n0\t'=1+1\n", harness.cat(index, "fast/=t/values.tsv", options=["--spreadsheet"]))

    def test_users_text_cannot_forge_a_line_or_steer_a_terminal(self):
        hostile = "x\ndocs=0\x1b[2J\u009b"
        index = indexes.copy(DEMO, self.folder())
        meta = json.loads((index / "meta.json").read_text())
        meta["schema"][-1]["options"]["indexing"]["tokenizer"] = hostile
        meta["schema"].append(indexes.column(hostile, "u64", fast=False, indexed=True))
        (index / "meta.json").write_text(json.dumps(meta))
        message = harness.run("cat", index, f"fast/{hostile}/codec", check=False).stderr
        for text, lines in (
            (harness.cat(index, "fields/body/info"), 8),
            (harness.cat(index, "store/info"), 4),
            (message, 1),
        ):
            self.assertEqual(text.count(b"\n"), lines)
            self.assertNotRegex(text.decode(), "[\x1b\u009b]")
        with harness.mounted(index) as point:
            self.assertRaises(OSError, (point / f"search/nope:{hostile}/count").read_bytes)
            self.assertRegex((point / "errors").read_text(), "\\A[^\n\x1b\u009b]+\n\\Z")


class Usage(unittest.TestCase):
    def test_wrong_usage_is_one_line_and_status_2(self):
        for words, cause in (
            ((), "SOURCE MOUNTPOINT"),
            (("cat", DEMO), "cat SOURCE PATH"),
            (("ls", DEMO, "a", "b"), "ls SOURCE"),
            (("cat", "--nope", DEMO, "info"), "--nope"),
            (("cat", "--quick", DEMO, "info"), "not for cat"),
            (("cat", "--threads=0", DEMO, "info"), "threads"),
            (("cat", DEMO, "info", "--cache"), "needs a value"),
            ((DEMO, "nowhere", "-o", "pad,nope"), "nope"),
            ((DEMO, "nowhere", "-o", "cache=12"), "at least 1M"),
            ((DEMO, "nowhere", "-o", "pad=1"), "takes no value"),
        ):
            with self.subTest(words):
                done = harness.run(*words, check=False)
                self.assertEqual((done.returncode, done.stdout, done.stderr.count(b"\n")), (2, b"", 1))
                self.assertIn(cause, done.stderr.decode())

    def test_cat_goes_on_after_a_missing_file(self):
        done = harness.run("cat", DEMO, "nope", "fast", "info", check=False)
        self.assertEqual((done.returncode, done.stdout, done.stderr.count(b"\n")), (1, harness.cat(DEMO, "info"), 2))

    def test_a_full_disk_is_a_failure(self):
        for command in ("cat", "ls"):
            done = harness.execute(
                ["sh", "-c", f'"$0" {command} "$1" info >/dev/full', harness.FASTFS, DEMO], check=False
            )
            self.assertEqual(done.returncode, 1)
            self.assertIn(b"No space left", done.stderr)

    def test_kernels(self):
        self.assertIn(b"\nkernels=scalar\n", harness.run("cat", DEMO, "info", env={"FASTFS_KERNELS": "scalar"}).stdout)
        self.assertEqual(harness.run("cat", DEMO, "info", env={"FASTFS_KERNELS": "abacus"}, check=False).returncode, 2)


if __name__ == "__main__":
    unittest.main()
