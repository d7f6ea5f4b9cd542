"""Quickwit's index config: what a metastore gets of it, and what is refused."""

import codecs
import json
import unittest

import harness
import mapping
from mapping import EVERYTHING, MappingCase, config, field

ROW = [{"at": mapping.START}]
AT = field("at", "datetime", fast=True)
SMALL = """\
# A comment
version: 0.7
index_id: logs
doc_mapping:
  field_mappings:
    - name: at
      type: datetime
      precision: seconds
      fast: true
    - name: body
      type: text
      description: >
        Folded
        text
  timestamp_field: at
"""


def config_of(index):
    return mapping.metastore(index)["index"]["index_config"]


class Accepted(MappingCase):
    def test_defaults_are_spelled_out_as_quickwit_does(self):
        flags = {"stored": True, "indexed": True}
        at = AT | flags | {"fast_precision": "seconds", "output_format": "rfc3339"}
        at["input_formats"] = ["rfc3339", "unix_timestamp"]
        body = field("body", "text", description="Folded text\n", fast=False, fieldnorms=False)
        dynamic = {"tokenizer": "raw", "record": "basic", "expand_dots": True, "fast": {"normalizer": "raw"}}
        own = config_of(self.create(SMALL, ROW))
        self.assertEqual(own["version"], "0.8")
        self.assertEqual(
            own["doc_mapping"],
            {
                "mode": "dynamic",
                "dynamic_mapping": flags | dynamic,
                "field_mappings": [at, body | flags | {"tokenizer": "default", "record": "basic"}],
                "timestamp_field": "at",
                "tag_fields": [],
                "tokenizers": [],
                "store_source": False,
                "index_field_presence": False,
                "max_num_partitions": 200,
            },
        )

    def test_as_editors_save_it(self):
        clean = config_of(self.create(SMALL, ROW))
        saved = [
            codecs.BOM_UTF8 + SMALL.replace("\n", "\r\n").encode(),
            SMALL.encode("utf-16"),
            f"---\n{SMALL}...\n",
            codecs.BOM_UTF8 + json.dumps(clean | {"index_uri": None}, indent="\t").encode(),
        ]
        for text in saved:
            with self.subTest(text[:20]):
                self.assertEqual(config_of(self.create(text, ROW))["doc_mapping"], clean["doc_mapping"])

    def test_the_options_of_quickwits_tutorials_and_opentelemetry_index(self):
        times = {"input_formats": ["unix_timestamp"], "output_format": "unix_timestamp_nanos"}
        fields = [
            AT | times | {"indexed": False, "stored": False, "precision": "milliseconds"},
            field("tenant_id", "u64"),
            field("tags", "array<text>", tokenizer="raw", fast=True),
            field("title", "text", record="position", fieldnorms=True, stored=True),
            field("public", "bool", fast=True),
            field("body", "json", tokenizer="default"),
            field("attributes", "json", tokenizer="raw", fast=True),
            field("scope", "json", indexed=False),
            field("trace_id", "bytes", input_format="hex", output_format="hex"),
        ]
        top = {
            "search_settings": {"default_search_fields": ["title", "body.message"]},
            "indexing_settings": {"commit_timeout_secs": 10},
        }
        text = config(*fields, version="0.5", top=top, mode="strict", tag_fields=["tenant_id"], timestamp_field="at")
        index = self.create(text, [{"at": mapping.START, "body": {"message": "Disk full"}}])
        self.assertEqual(harness.cat(index, "search/disk/count"), b"1\n")

    def test_options_of_0_9_stay_out_of_a_metastore_for_0_8(self):
        own = config_of(self.create(config(store_document_size=False, partition_key=None), ROW))
        self.assertFalse({"store_document_size", "doc_mapping_uid", "partition_key"} & set(own["doc_mapping"]))

    def test_settings_for_the_cluster_are_handed_on(self):
        own = config_of(self.create(EVERYTHING, ROW))
        self.assertEqual(own["retention"], {"period": "90 days", "schedule": "daily"})
        self.assertEqual(own["indexing_settings"]["merge_policy"]["maturation_period"], "2 days")
        self.assertEqual(own["doc_mapping"]["doc_mapping_uid"], "0" * 26)

    def test_a_later_config_must_map_alike(self):
        index = self.create(SMALL, ROW)
        self.create(SMALL.replace("Folded", "Other") + "  mode: dynamic\n", ROW, index=index)
        other = SMALL.replace("type: text", "type: text\n      tokenizer: raw")
        self.assert_fails(other, ROW, 'line 12 of the config differs from it in tokenizer of "body"', index=index)
        self.assertEqual(len(mapping.stored(index)), 2)


class Refused(MappingCase):
    def assert_each_refused(self, cases):
        for text, message in cases:
            with self.subTest(message):
                index = self.assert_fails(text, ROW, "config.yaml: line ", message)
                self.assertFalse((index / "metastore.json").exists())

    def test_a_typo_has_its_line(self):
        self.assert_each_refused(
            (SMALL.replace(old, new), message)
            for old, new, message in [
                ("fast: true", "fats: true", 'line 9: field "at": unknown option "fats": expected name, type,'),
                ("fast: true", "fast: yes", 'line 9: field "at": fast must be true or false'),
                ("type: text", "type: string", 'line 11: field "body": unknown type "string"'),
                ("timestamp_field: at", "timestamp_field: body", "line 15: the timestamp_field"),
                ("doc_mapping", "doc_mappings", 'line 4: unknown option "doc_mappings"'),
                ("precision: seconds", "precision: hours", 'line 8: field "at": fast_precision has no choice "hours"'),
                ("version: 0.7", "version: 0.10", 'line 2: version has no choice "0.10"'),
                ("name: body", "name: at", 'line 10: the field "at" is mapped twice'),
                ("precision: seconds", "fast: false", 'line 9: "fast" is given twice'),
                ("      fast", "\tfast", "line 9: bad YAML or JSON"),
            ]
        )
        self.assert_fails(SMALL.replace("Folded", "café ").encode("latin-1"), ROW, "line 13: bad YAML or JSON", "UTF-8")

    def test_what_fastfs_does_not_implement_is_named(self):
        def dated(spelling):
            return config(field("at", "datetime", input_formats=[spelling]))

        self.assert_each_refused(
            [
                (config(secondary_timestamp_field="at"), "does not implement the option secondary_timestamp_field"),
                (config(top={"indexing_settings": {"sort_fields": ["a"]}}), "the option sort_fields"),
                (config(field("a", "object", field_mappings=[field("b", "concatenate")])), "concatenate inside an"),
                (config(field("a", "text", tokenizer="multilang_default")), 'no tokenizer "multilang_default"'),
                (config(tokenizers=[{"name": "a", "type": "multilang"}]), 'type has no choice "multilang"'),
                (dated("%Y-%W"), "does not implement %W"),
                (dated("%b %d %T"), "the format has no year"),
                (dated("%F %I:%M"), "needs %p"),
            ]
        )

    def test_what_would_keep_quickwit_from_loading_the_index(self):
        def kept(period="1 day", schedule="daily"):
            top = {"retention": {"period": period, "schedule": schedule}}
            return config(field("at", "datetime", fast=True), timestamp_field="at", top=top)

        def matching(pattern):
            return config(tokenizers=[{"name": "own", "type": "regex", "pattern": pattern}])

        schedules = (
            "0 0 * * *",
            "0 0 0 * * 0",
            "a b c d e f",
            "0 60 * * * *",
            "0 */0 * * * *",
            "0 0 5-1 * * *",
            "? * * * * *",
        )
        self.assert_each_refused(
            [
                *((kept(schedule=schedule), "schedule must be") for schedule in schedules),
                (kept(period="99999999999999 years"), "period must be a length of time"),
                (config(top={"indexing_settings": {"resources": {"heap_size": "1.2.3GB"}}}), "must be a size"),
                *((matching(pattern), "regular expressions lack") for pattern in (r"(?<=a)b", r"(a)\1", r"\h+")),
            ]
        )
        for text in kept(schedule="0 */15 1-5,23 ? Jan-JUN mon 2030"), matching(r"[(?=]\(?=\\1\p{L}(?<name>\w)"):
            self.create(text, "")
        self.create("version: 0.9\nindex_id: logs\ndoc_mapping: {doc_mapping_uid: " + "0" * 26 + "}", "")

    def test_a_bad_partition_key(self):
        keys = (
            "a,",
            "a b",
            "a..b",
            "a\\b",
            "sum(a, 2)",
            "hash_mod(a)",
            "hash_mod(a, 0)",
            "hash_mod(a, b, 2)",
            "hash_mod(" * 99,
        )
        self.assert_each_refused((config(partition_key=key), "partition_key must list") for key in keys)

    def test_a_bad_concatenation(self):
        def joining(*names, version="0.9", **options):
            parts = field("a", "text"), field("at", "datetime")
            return config(*parts, field("all", "concatenate", concatenate_fields=names, **options), version=version)

        whole = field("all", "concatenate", include_dynamic_fields=True)
        self.assert_each_refused(
            [
                (joining("a", version="0.8"), "the type concatenate needs version: 0.9"),
                (joining(), "it needs concatenate_fields or include_dynamic_fields"),
                (joining("at"), '"at" must be a field of text'),
                (joining("all"), '"all" must be a field of text'),
                (joining("a", stored=True), 'unknown option "stored"'),
                (config(whole, version="0.9", mode="strict"), "include_dynamic_fields needs mode: dynamic"),
                (config(whole, field("all", "text"), version="0.9"), "is mapped twice"),
            ]
        )
        self.assert_fails(config(whole, whole, version="0.9"), ROW, '"all"')

    def test_what_quickwit_would_refuse(self):
        text, ngram = field("a", "text"), {"name": "own", "type": "ngram", "min_gram": 3, "max_gram": 2}
        self.assert_each_refused(
            [
                (config(top={"index_id": "9"}), "index_id must be a letter"),
                (config(field("_source", "text")), "the name _source is reserved"),
                (config(field("a b", "text")), '"a b" is no field\'s name'),
                (config(field("a", "u64", tokenizer="raw")), 'unknown option "tokenizer"'),
                (config(text | {"indexed": False, "record": "freq"}), "need indexed: true"),
                (config(field("a", "array<bytes>", fast=True)), "array<bytes> cannot be fast"),
                (config(field("a", "array<object>")), "unknown type"),
                (config(field("a", "object", field_mappings=[])), "an object needs at least one field"),
                (config(field("a", "object", field_mappings=[field("b", "x")])), 'field "a.b": unknown type'),
                (config(field("a", "datetime"), timestamp_field="a"), "needs type: datetime and fast: true"),
                (config(timestamp_field="a"), "is not in field_mappings"),
                (config(text, tag_fields=["a"]), "text with tokenizer: raw"),
                (config(mode="strict", dynamic_mapping={}), "dynamic_mapping needs mode: dynamic"),
                (config(store_document_size=True), "store_document_size needs version: 0.9"),
                (config(text | {"tokenizer": "raw_lowercase"}), "needs version: 0.9"),
                (config(text | {"tokenizer": "en_stem"}, version="0.9"), "Quickwit 0.9 has no tokenizer en_stem"),
                (config(tokenizers=[{"name": "raw", "type": "simple"}]), "a built-in tokenizer"),
                (config(tokenizers=[ngram]), 'analyzer "own"'),
                (config(mode="strict", top={"search_settings": {"default_search_fields": ["a"]}}), "search field"),
                (config(top={"retention": {"period": "1 day"}}), "retention needs a timestamp_field"),
                (config(top={"retention": {"period": "1 fortnight"}}), "period must be a length of time"),
                (config(top={"indexing_settings": {"resources": {"heap_size": "much"}}}), "must be a size"),
            ]
        )

    def test_yaml_that_is_no_config(self):
        self.assert_each_refused(
            [
                ("", "it is empty"),
                ("- a", "expected keys with values"),
                (SMALL + "---\n" + SMALL, "line 16: a second document starts"),
                ("a: &a [*a]", "*a names no value that ends before it"),
                ("a: !!binary aGk=", "a YAML tag"),
                ('a: "\\0"', "holds a NUL"),
                ("[a]: b", "a key must be text"),
            ]
        )

    def test_limits_are_met_quickly(self):
        doubling = "a0: &a0 [x, x]\n" + "".join(f"a{n + 1}: &a{n + 1} [*a{n}, *a{n}]\n" for n in range(50))
        deepening = "a0: &a0 []\n" + "".join(f"a{n + 1}: &a{n + 1} [*a{n}]\n" for n in range(100))
        for text, message in [
            (doubling, b"over 250000 values"),
            (f"a: &a {'x' * 100_000}\nb: [{'*a, ' * 10_000}]", b"or 8 MiB"),
            (deepening, b"nested over 64 deep"),
            ("a: " + "[" * 1_000_000, b"nested over 64 deep"),
            ("#" * (5 << 20), b"limit"),
        ]:
            with self.subTest(message):
                files = self.file("config.yaml", text), self.folder() / "logs", self.file("a.jsonl", "{}")
                self.assertIn(message, harness.run_capped("ingest", "--quickwit", *files).stderr)


if __name__ == "__main__":
    unittest.main()
