"""select/, counts/ and store/table.csv against a model, and the names that lead into _dynamic."""

import collections
import itertools
import json
import math
import random

import harness
import indexes
import test_allocations
from indexes import column, date_text
from ingesting import IngestCase, field, table

HOUR = 3600 * 10**9


def rows(index, path, *options):
    return [json.loads(line) for line in harness.cat(index, path, options=options).splitlines()]


def lines(index, path, *options):
    return harness.cat(index, path, options=options).decode().splitlines()


def stored(name, kind):
    return {"name": name, "type": kind, "options": {"stored": True}}


class TableCase(IngestCase):
    def refusal(self, index, path, *options):
        done = harness.run("cat", *options, index, path, check=False)
        self.assertEqual((done.returncode, done.stdout), (1, b""))
        return done.stderr.decode()


def draw(r):
    document = {
        "id": r.getrandbits(64),
        "n": r.randrange(-50, 50),
        "x": r.randrange(-999, 999) / 8,
        "ts": r.randrange(-40 * HOUR, 40 * HOUR) // 1000 * 1000,
        "ok": r.random() < 0.5,
        "host": r.choice(["", "a", 'b,"c"', "é" * 40, "a\0b"]),
        "tags": r.choices("pqr", k=r.randrange(4)),
        "ip": r.choice(["10.0.0.9", "10.0.0.10", "2001:db8::1"]),
        "word": r.choice(["common"] * 20 + ["rare"]),
    }
    for name in ("n", "ts", "host", "ip"):
        if r.random() < 0.2:
            del document[name]
    return document


class AgainstAModel(TableCase):
    KINDS = {"id": "u64", "n": "i64", "x": "f64", "ok": "bool", "host": "text", "tags": "text", "ip": "ip_addr"}

    def setUp(self):
        super().setUp()
        r = random.Random(1)
        self.documents = [draw(r) for _ in range(2500)]
        schema = [column(name, kind) for name, kind in self.KINDS.items()]
        schema += [column("ts", "date", precision="nanoseconds"), indexes.words("word")]
        given = [{**d, "ts": date_text(d["ts"])} if "ts" in d else d for d in self.documents]
        self.index = indexes.build(self.folder(), schema, given[:2000])
        indexes.append(self.index, given[2000:])
        self.given = given

    def values(self, document, name):
        name, _, bucket = name.partition("@")
        values = document.get(name, [])
        values = values if isinstance(values, list) else [values]
        width = {"": None, "1h": HOUR, "7d": 168 * HOUR}.get(bucket, bucket and json.loads(bucket.rstrip("hd")))
        return {value // width * width if width else value for value in values}

    def expected(self, names, word):
        counts = collections.Counter()
        for document in self.documents:
            if word in (None, document["word"]):
                counts.update(itertools.product(*(self.values(document, name) for name in names)))
        spell = [date_text if name.startswith("ts") else lambda value: value for name in names]
        return [
            {**{name: f(value) for name, f, value in zip(names, spell, key, strict=True)}, "count": count}
            for key, count in sorted(counts.items())
        ]

    def test_counts(self):
        lists = ["n", "id", "host,ok", "tags", "tags,n@7,tags", "ts@1h,host", "ts@7d", "ts", "x@0.5", "x@3,n@2.5"]
        lists += ["id@1000000000000000000,n@1", "id,host,n"]
        for names, word in itertools.product(lists, (None, "common", "rare")):
            with self.subTest(names=names, word=word):
                path = (f"search/word:{word}/" if word else "") + f"counts/{names}.jsonl"
                self.assertEqual(rows(self.index, path, "--cache=1M"), self.expected(names.split(","), word))

    def test_addresses_are_in_their_own_order(self):
        counts = collections.Counter(document.get("ip") for document in self.documents)
        wanted = [f"{ip},{counts[ip]}" for ip in ("10.0.0.9", "10.0.0.10", "2001:db8::1")]
        self.assertEqual(lines(self.index, "counts/ip.csv"), ["ip,count", *wanted])

    def test_select(self):
        for names, word in itertools.product(("id,n,x,ts,ok,host,ip", "n,tags,word"), (None, "common", "rare")):
            wanted = [
                {"_doc": doc, **{name: document.get(name) for name in names.split(",")}}
                for doc, document in enumerate(self.given)
                if word in (None, document["word"])
            ]
            for row in wanted:
                if "tags" in row:
                    row["tags"] = sorted(row["tags"]) or None
            path = (f"search/word:{word}/" if word else "") + f"select/{names}"
            with self.subTest(path):
                got = rows(self.index, path + ".jsonl")
                self.assertEqual(
                    [{**row, "tags": sorted(row["tags"])} if row.get("tags") else row for row in got], wanted
                )
                cells = table(harness.cat(self.index, path + ".csv", options=["--pad"]))
                self.assertEqual([row["_doc"] for row in cells], [f"{row['_doc']:010}" for row in wanted])
                self.assertEqual(
                    [row["n"] and int(row["n"]) for row in cells],
                    [row["n"] if row["n"] is not None else "" for row in wanted],
                )

    def test_a_mount_has_the_same_bytes(self):
        paths = ["counts/ts@1h,host.tsv", "search/word:rare/counts/id.csv", "select/n,host.csv", "store/table.csv"]
        with harness.mounted(self.index) as point:
            for path in paths:
                self.assertEqual((point / path).read_bytes(), harness.cat(self.index, path), path)


class Counts(TableCase):
    def test_a_path_has_one_row_for_a_number_whatever_its_type(self):
        index = indexes.build(self.folder(), [column("j", "json_object")], [{"j": {"v": v}} for v in (5, -1, "5")])
        indexes.append(index, [{"j": {"v": v}} for v in (5.0, 0.5, True)])
        indexes.append(index, [{"j": {"v": v}} for v in (5, 2**64 - 1)])
        wanted = [(-1, 1), (0.5, 1), (5, 3), (2**64 - 1, 1), ("5", 1), (True, 1)]
        self.assertEqual([tuple(row.values()) for row in rows(index, "counts/j.v.jsonl")], wanted)
        self.assertEqual(lines(index, "counts/j.v@10.csv")[1:], ["-10,1", "0,4", "18446744073709551610,1"])

    def test_a_document_with_both_zeros_counts_once(self):
        docs = [{"f": [0.0, -0.0], "n": 1}, {"f": [-0.0], "n": 1}]
        index = indexes.build(self.folder(), [column("f", "f64"), column("n", "i64")], docs)
        self.assertEqual(lines(index, "counts/f.csv")[1:], ["0.0,2"])
        self.assertEqual(lines(index, "counts/f,n.csv")[1:], ["0.0,1,2"])

    def test_the_ends_of_each_type(self):
        schema = [column("i", "i64"), column("f", "f64")]
        index = indexes.build(self.folder(), schema, [{"i": -(2**63), "f": 1e300}, {"i": 2**63 - 1, "f": 0.35}])
        self.assertEqual(lines(index, "counts/i@10.csv")[1:], ["-9223372036854775810,1", "9223372036854775800,1"])
        (small, _), (large, _) = (row.values() for row in rows(index, "counts/f@0.1.jsonl"))
        self.assertTrue(small == 0.3 and math.isclose(large, 1e300))

    def test_a_column_wins_over_a_bucket_of_its_name(self):
        index = indexes.build(self.folder(), [column("n", "u64"), column("n@5", "u64")], [{"n": 7, "n@5": 1}])
        self.assertEqual(lines(index, "counts/n@5,n@2,n@5@4.csv"), ["n@5,n@2,n@5@4,count", "1,6,0,1"])

    def test_a_column_called_count_keeps_its_key(self):
        index = indexes.build(self.folder(), [column("count", "u64")], [{"count": 7}])
        self.assertEqual(rows(index, "counts/count.jsonl"), [{"count": 7, "_count": 1}])

    def test_deleted_documents_are_left_out(self):
        index = harness.FIXTURES / "types-small" / "index"
        name = next(name for name in harness.ls(index, "fast") if "dictionary.csv" in harness.ls(index, f"fast/{name}"))
        for options in ((), ("--deleted",)):
            pairs = {tuple(row.values()) for row in rows(index, f"fast/{name}/values.jsonl", *options)}
            got = {row[name]: row["count"] for row in rows(index, f"counts/{name}.jsonl", *options)}
            self.assertEqual(got, collections.Counter(value for _, value in pairs))
        self.assertNotIn(b"\ndeleted=0\n", harness.cat(index, "info"))

    def test_refusals(self):
        for name in ("ts@5", "ts@1y", "bytes@1h", "bytes@0", "bytes@-1", "bytes@", "host@5", "ts@999999999d"):
            self.assertIn("a bucket's width", self.refusal(indexes.DEMO, f"counts/{name}.csv"))
        self.assertIn("body has no column", self.refusal(indexes.DEMO, "counts/body.csv"))
        self.assertIn("limit of 8 columns", self.refusal(indexes.DEMO, f"counts/{','.join(['ts'] * 9)}.csv"))
        index = indexes.build(self.folder(), [column("n", "u64")], [{"n": list(range(1001))}])
        self.assertIn("limit of 1000000 combinations", self.refusal(index, "counts/n,n.csv"))

    def test_rows_stay_within_the_cache(self):
        index = self.ingest("a.csv", "n\n" + "".join(f"{n * 999}\n" for n in range(60000)))
        self.assertIn("larger --cache", self.refusal(index, "counts/n.csv", "--cache=1M"))
        self.assertEqual(lines(index, "counts/n.csv", "--cache=8M")[1:], [f"{n * 999},1" for n in range(60000)])

    def test_a_dictionarys_counts_go_to_a_file_where_they_do_not_fit(self):
        words = [f"{n:06}" for n in range(270000)]
        index = indexes.build(self.folder(), [column("w", "text")], [{"w": words}, {"w": words[-1]}])
        wanted = "value,count\n" + ",1\n".join(words) + ",2\n"
        for cache, folder in (("2M", "/nowhere"), ("1M", self.scratch)):
            done = harness.run("cat", f"--cache={cache}", index, "fast/w/dictionary.csv", env={"TMPDIR": str(folder)})
            self.assertTrue(done.stdout.decode() == wanted)
        done = harness.run("cat", "--cache=1M", index, "fast/w/dictionary.csv", env={"TMPDIR": "/nowhere"}, check=False)
        self.assertIn(b"larger --cache", done.stderr)


class StoredFields(TableCase):
    def setUp(self):
        super().setUp()
        paths = field("j", "json_object")
        paths["options"] |= {"fast": False, "expand_dots_enabled": True}
        schema = [stored("s", "text"), column("n", "u64"), paths, column("u", "json_object")]
        schema.append(column("lost", "u64", fast=False, indexed=True))
        given = [
            {"s": 'a "b"', "n": 1, "j": {"k": {"v": 1}}, "u": {"a": {"b": 2}}, "lost": 1},
            {"s": ["x", "y"], "j": {"k": [{"v": "p"}, {"w": 0}], "k.v": "q"}},
            {},
        ]
        self.index = indexes.build(self.folder(), schema, given)

    def test_select_takes_them_beside_columns(self):
        wanted = ["_doc,s,n,j.k.v", '0,"a ""b""",1,1', '1,"[""x"",""y""]",,"[""p"",""q""]"', "2,,,"]
        self.assertEqual(lines(self.index, "select/s,n,j.k.v.csv"), wanted)
        self.assertEqual(lines(self.index, "search/lost:1/select/j,u.tsv")[1:], ['0\t{"k":{"v":1}}\t{"a":{"b":2}}'])
        self.assertIn("lost is neither fast nor stored", self.refusal(self.index, "select/lost.csv"))

    def test_the_table_has_what_the_export_has(self):
        self.assertEqual(lines(self.index, "store/table.csv")[0], "_doc,s,n,j,u")
        filled = [{k: v for k, v in row.items() if v is not None} for row in rows(self.index, "store/table.jsonl")]
        self.assertEqual(filled, rows(self.index, "store/export.jsonl"))

    def test_the_table_has_names_for_headings_and_fields_for_keys(self):
        index = self.ingest("a.csv", "km/h\n5\n")
        self.assertEqual(lines(index, "store/table.csv"), ["_doc,km%2Fh,_dynamic", "0,5,"])
        self.assertEqual(rows(index, "store/table.jsonl"), [{"_doc": 0, "km/h": 5, "_dynamic": None}])

    def test_exports_warn_of_what_they_lose(self):
        for path in ("store/table.csv", "store/export.jsonl"):
            lost, approximate = harness.run("cat", self.index, path).stderr.decode().splitlines()
            self.assertEqual(lost, f"fastfs: {path}: warning: it leaves out fields that are not stored: lost")
            self.assertTrue(approximate.endswith(": u"))
            self.assertEqual(harness.run("cat", indexes.DEMO, path).stderr, b"")

    def test_a_mount_says_why_a_list_is_not_there_and_warns_once(self):
        with harness.mounted(self.index) as point:
            for path in ("select/nosuch.csv", "counts/n,other.csv", "select/.git", "fast/nosuch"):
                self.assertRaises(FileNotFoundError, (point / path).read_bytes)
            for _ in range(2):
                (point / "store/export.jsonl").read_bytes()
            errors = [line.split("\t")[1:] for line in (point / "errors").read_text().splitlines()]
        self.assertEqual(errors[0], ["select/nosuch.csv", "no such column or field: nosuch"])
        self.assertEqual(errors[1], ["counts/n,other.csv", "no such column or field: other"])
        self.assertEqual([path for path, _ in errors[2:]], ["store/export.jsonl"] * 2)


class LaterColumns(TableCase):
    def setUp(self):
        super().setUp()
        self.index = self.ingest("a.csv", "id,n\n1,5\n")

    def test_they_answer_to_their_own_names(self):
        indexes.append(self.index, [{"id": 2, "city": "Oslo", "a.b": 3, "user": {"age": 7}}])
        self.assertEqual(
            lines(self.index, "select/city,a.b,user.age.csv"), ["_doc,city,a.b,user.age", "0,,,", "1,Oslo,3,7"]
        )
        self.assertEqual(lines(self.index, "counts/city,user.age@5.csv"), ["city,user.age@5,count", "Oslo,5,1"])
        self.assertEqual(lines(self.index, "fast/city/values.csv"), ["doc,value", "1,Oslo"])
        self.assertIn("no such column or field: town", self.refusal(self.index, "select/town.csv"))

    def test_reads_of_a_field_warn_of_its_misfits(self):
        paths = ["select/id,n.csv", "counts/n.csv", "fast/n/values.csv", "fields/n/terms.csv", "store/table.csv"]
        self.assertEqual(harness.run("cat", self.index, *paths).stderr, b"")
        indexes.append(self.index, [{"id": 2, "_dynamic": {"n": "many", "idea": 1}}])
        warnings = harness.run("cat", self.index, "fast/id/values.csv", *paths).stderr.decode().splitlines()
        cause = "warning: some values of n did not fit the field, and are in _dynamic.n"
        self.assertEqual(warnings, [f"fastfs: {path}: {cause}" for path in paths])
        self.assertEqual(lines(self.index, "select/n,_dynamic.n.csv")[1:], ["0,5,", "1,,many"])


class ManyPaths(TableCase):
    def test_they_take_no_memory_each(self):
        count = 40000
        options = {**field("a", "json_object")["options"], "stored": False}
        schema = [{"name": "a", "type": "json_object", "options": options}]
        index = indexes.build(self.folder(), schema, [{"a": {f"k{n}": n}} for n in range(count)])
        # With 200 bytes for each path, these would not fit.
        cap = [] if harness.is_instrumented() else ["prlimit", f"--data={8 << 20}"]

        def run(verb, *paths):
            return harness.execute([*cap, harness.FASTFS, verb, "--threads=1", index, *paths]).stdout.decode()

        names = sorted(f"a.k{n}" for n in range(count))
        self.assertEqual(sorted(run("ls", "fast").split()), names)
        self.assertEqual(sorted(run("ls", "idx").split()), ["a", *names])
        paths = ["doc/5/values.csv", "counts/a.k77.csv", "idx/a.k9/9@i64/postings.csv"]
        self.assertEqual(run("cat", *paths), "column,value\na.k5,5\na.k77,count\n77,1\ndoc,tf\n9,1\n")
        space = table(run("cat", "space.csv").encode())
        self.assertEqual(sorted(row["field"] for row in space if row["component"] == "fast"), ["", *names])
        self.assertEqual(
            sum(int(row["bytes"]) for row in space),
            sum(f.stat().st_size for f in index.glob("*.*") if len(f.stem) == 32),
        )
        self.assertIn("larger --cache", self.refusal(index, "store/export.jsonl", "--cache=1M"))


class Shortage(test_allocations.Sweep):
    judge = test_allocations.Reading.judge

    def test_each_allocation_may_fail(self):
        for path in ("counts/level,ts@1h.csv", "search/status:500/select/host,body.csv", "fast/level/dictionary.csv"):
            self.attempts("cat", indexes.DEMO, path)
