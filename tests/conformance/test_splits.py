"""The splits that fastfs writes, as real tantivy reads them, and as Quickwit's own search and merge do.

Quickwit's code comes with tantivy4java, whose jars Maven fetches into WHEELS.
"""

import base64
import datetime
import json
import os
import re
import unittest
from pathlib import Path

import bucket
import expected
import harness
import mapping
import quickwit
from ingesting import parse_documents
from mapping import EVERYTHING, START, MappingCase, presence

PEER = Path(__file__).resolve().parent / "tantivy4java"
CONFIGS = {
    "0.9": EVERYTHING,
    "0.8": EVERYTHING.replace("version: 0.9", "version: 0.8").replace("  store_document_size: true\n", ""),
}
ROWS = mapping.random_rows(600)


def oracle(*words):
    return harness.oracle(*words, quickwit=True)


def time_of(seconds):
    return datetime.datetime.fromtimestamp(seconds, datetime.UTC).isoformat()


def entry(name, kind, **options):
    return {"name": name, "type": kind, "options": {"stored": True, "fast": False} | options}


def scalar(name, kind, **options):
    return entry(name, kind, **{"indexed": True, "fieldnorms": False} | options)


def indexing(tokenizer, record="basic", fieldnorms=False):
    return {"tokenizer": tokenizer, "record": record, "fieldnorms": fieldnorms}


# What Quickwit's source makes of EVERYTHING.
RAW = {"with_tokenizer": "raw"}
SCHEMA = [
    scalar("_field_presence", "u64", stored=False, fieldnorms=True),
    entry("_dynamic", "json_object", indexing=indexing("raw", fieldnorms=True), fast=RAW, expand_dots_enabled=True),
    scalar("_doc_length", "u64", stored=False, indexed=False, fast=True),
    entry("_source", "json_object", expand_dots_enabled=False),
    scalar("at", "date", fast=True, precision="milliseconds"),
    entry("body", "text", indexing=indexing("default", "position", True)),
    entry("level", "text", indexing=indexing("raw"), fast={"with_tokenizer": "lowercase"}),
    entry("code", "text", indexing=indexing("pairs"), stored=False),
    scalar("count", "u64", fast=True),
    scalar("load", "f64", fast=True),
    scalar("ok", "bool"),
    scalar("peer", "ip_addr", fast=True),
    scalar("trace", "bytes"),
    entry("labels", "text", indexing=indexing("raw"), fast=RAW),
    entry("extra", "json_object", indexing=indexing("default", "position", True), expand_dots_enabled=True),
    scalar("host.count", "u64", fast=True),
    scalar("host.rack\\.row", "i64"),
]
IDS = {field["name"]: number for number, field in enumerate(SCHEMA)}


def document(row):
    """A row in the fields of SCHEMA, for tantivy. Those with Quickwit's own tokenizers are left out."""
    doc = {key: value for key, value in row.items() if key in IDS} | {"at": time_of(row["at"] / 1000)}
    dynamic = {"user": row["user"]} if "user" in row else {}
    if host := row.get("host"):
        doc |= {"host.count": host["count"], "host.rack\\.row": host["rack.row"]}
        dynamic["host"] = {"zone": host["zone"]}
    if "trace" in row:
        doc["trace"] = base64.b64encode(bytes.fromhex(row["trace"])).decode()
    hashes = [presence(IDS[name]) for name in ("body", "code", "ok", "trace", "host.rack\\.row") if name in doc]
    if extra := row.get("extra"):
        paths = {"a": [("a", ""), ("a", "b")], "a.c": [("a", ""), ("a", "c")], "d": []}[next(iter(extra))]
        hashes += [presence(IDS["extra"], *path) for path in [("",), *paths]]
    doc |= {"_field_presence": hashes, "_doc_length": len(json.dumps(row)), "_source": row}
    return {
        key: value
        for key, value in (doc | {"_dynamic": dynamic or None}).items()
        if key not in ("level", "code") and value is not None
    }


class Tantivy(MappingCase):
    def test_it_reads_what_fastfs_reads(self):
        for version, text in CONFIGS.items():
            with self.subTest(version):
                ((_, file),) = mapping.splits(self.create(text, ROWS))
                self.assertIn(b"docs=600\n", oracle("validate", file))
                records = expected.parse(oracle("dump", file, "--sample", "2"))
                expected.assert_none(expected.faults(records, expected.Commands(file)))

    def test_it_makes_the_same_terms_and_columns(self):
        def contents(source):
            records = expected.parse(oracle("dump", source, "--sample", "0"))
            wanted = r"(fields/(?!level|code)[^/]+/postings|fast/(?!level)[^/]+/values)\.csv"
            return {record.path: record.body for record in records if re.fullmatch(wanted, record.path)}

        ((_, file),) = mapping.splits(self.create(EVERYTHING, ROWS))
        self.assertEqual(json.loads(quickwit.files_of(file)["meta.json"])["schema"], SCHEMA)
        schema = json.dumps(SCHEMA).replace('"pairs"', '"raw"').replace('"lowercase"', '"raw"')
        rows = self.file("docs.jsonl", mapping.lines(map(document, ROWS)))
        oracle("index", self.file("schema.json", schema), rows, self.scratch / "own")
        theirs = contents(self.scratch / "own")
        self.assertGreater(len(theirs), 20)
        self.assertEqual(contents(file), theirs)


def words(name, text):
    return {"type": "full_text", "field": name, "text": text, "params": {"mode": {"type": "phrase"}}, "lenient": False}


def between(name, low, high):
    return {"type": "range", "field": name, "lower_bound": {"Included": low}, "upper_bound": {"Excluded": high}}


def exists(name):
    return {"type": "field_presence", "field": name}


def inside(row, outer, key, otherwise=None):
    return row.get(outer, {}).get(key, otherwise)


USER = next(row["user"]["id"] for row in ROWS[300:] if "user" in row)
QUERIES = [
    (words("body", "DISK"), lambda row: "disk" in row.get("body", "")),
    (words("body", "connection reset"), lambda row: "connection reset" in row.get("body", "")),
    (words("level", "Warn"), lambda row: row.get("level") == "Warn"),
    (words("labels", "slow"), lambda row: "slow" in row.get("labels", [])),
    (words("ok", "true"), lambda row: row.get("ok")),
    (words("peer", "10.0.1.3"), lambda row: row.get("peer") == "10.0.1.3"),
    (words("host.rack\\.row", "-1"), lambda row: inside(row, "host", "rack.row") == -1),
    (words("extra.a.b", "slow query"), lambda row: inside(row, "extra", "a")),
    (words("extra.a.c", "7"), lambda row: inside(row, "extra", "a.c")),
    (words("host.zone", "eu"), lambda row: inside(row, "host", "zone") == "eu"),
    (words("user.id", USER), lambda row: inside(row, "user", "id") == USER),
    (between("count", 10, 20), lambda row: 10 <= row.get("count", 0) < 20),
    (between("load", 1.5, 3.25), lambda row: 1.5 <= row.get("load", 0) < 3.25),
    (between("peer", "10.0.2.0", "10.0.3.0"), lambda row: row.get("peer", "").startswith("10.0.2.")),
    (between("user.age", 18, 65), lambda row: 18 <= inside(row, "user", "age", 0) < 65),
    (between("at", time_of(START + 99.25), time_of(START + 200.25)), lambda row: 99 <= row["at"] // 1000 - START < 200),
    (exists("body"), lambda row: "body" in row),
    (exists("extra.a.c"), lambda row: inside(row, "extra", "a.c")),
    (exists("labels"), lambda row: row.get("labels")),
]
JOINED = "    - {name: all, type: concatenate, concatenate_fields: [labels, count], include_dynamic_fields: true}\n"
QUERIES_OF_0_9 = [
    (exists("extra.a"), lambda row: "extra" in row and "d" not in row["extra"]),
    (words("all", "Slow"), lambda row: "slow" in row.get("labels", [])),
    (words("all", "7"), lambda row: 7 in (row.get("count"), inside(row, "user", "age"))),
]


def jars(scratch):
    folder = Path(os.environ.get("WHEELS") or scratch) / "tantivy4java"
    if len(list(folder.glob("*.jar"))) < 4:
        goal = "org.apache.maven.plugins:maven-dependency-plugin:3.6.1:copy-dependencies"
        harness.execute(["mvn", "-B", "-q", "-f", PEER / "pom.xml", goal, f"-DoutputDirectory={folder}"])
    return f"{folder}/*"


class Quickwit(MappingCase):
    def ask(self, requests):
        """In one JVM, with the scratch folder as s3://bucket."""
        command = ["java", "-XX:TieredStopAtLevel=1", f"-Djava.io.tmpdir={self.folder()}", "-cp", jars(self.scratch)]
        quiet = {"AWS_EC2_METADATA_DISABLED": "true", "QW_DISABLE_TELEMETRY": "1"}
        with bucket.serving(self.scratch) as server:
            # Its headers are in lower case.
            server.tamper = lambda request, _: bucket.part_of(
                self.scratch / request.key, {name.title(): value for name, value in request.headers.items()}
            )
            done = harness.execute([*command, PEER / "Peer.java"], input=mapping.lines(requests).encode(), env=quiet)
        self.assertTrue(server.requests)
        return [json.loads(reply) for reply in re.findall(rb"(?m)^reply (.*)", done.stdout)]

    def search(self, version, remote):
        index = self.create(
            CONFIGS[version].replace("  timestamp_field", JOINED * (version == "0.9") + "  timestamp_field"), ROWS
        )
        ((split, file),) = mapping.splits(index)
        fields = mapping.metastore(index)["index"]["index_config"]["doc_mapping"]["field_mappings"]
        queries = QUERIES + QUERIES_OF_0_9 * (version == "0.9")
        request = {
            "search": f"s3://bucket/{file.relative_to(self.scratch)}" if remote else file.as_uri(),
            "split": split,
            # It takes no tokenizers.
            "fields": [field for field in fields if field["name"] != "code"],
            "queries": [query for query, _ in queries],
        }
        return request, [[number for number, row in enumerate(ROWS) if wanted(row)] for _, wanted in queries]

    def test_it_searches_and_merges_our_splits(self):
        searches = [self.search(version, remote) for version in CONFIGS for remote in (False, True)]
        text = EVERYTHING.replace("tokenizer: pairs", "tokenizer: raw").replace("{normalizer: lowercase}", "true")
        index = self.create(text.replace("docstore_blocksize: 4000", "split_num_docs_target: 250"), ROWS)
        merged = self.scratch / "merged.split"
        merge = {"merge": [str(file) for _, file in mapping.splits(index)], "into": str(merged)}
        *replies, docs = self.ask([*(request for request, _ in searches), merge])

        for (request, wanted), found in zip(searches, replies, strict=True):
            for query, theirs, ours in zip(request["queries"], found, wanted, strict=True):
                with self.subTest(query, split=request["search"]):
                    self.assertTrue(ours)
                    self.assertEqual(theirs, ours)
        self.assertEqual(docs, len(ROWS))
        harness.run("check", merged)
        for path in "store/docs.jsonl", "select/at,count,labels,peer.jsonl":
            before, after = (parse_documents(harness.cat(source, path)) for source in (index, merged))
            self.assertEqual(*(sorted(rows, key=lambda row: row["at"]) for rows in (before, after)))


if __name__ == "__main__":
    unittest.main()
