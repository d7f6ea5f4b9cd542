"""What the tests of doc mappings share: a config that has everything, rows for it, and ways to look at splits."""

import json
import random

from harness import cat, execute, run
from ingesting import IngestCase, parse_documents

EVERYTHING = r"""
version: 0.9
index_id: logs
doc_mapping:
  store_source: true
  store_document_size: true
  index_field_presence: true
  tokenizers:
    - {name: pairs, type: ngram, min_gram: 2, max_gram: 2, filters: [lower_caser]}
  field_mappings:
    - name: at
      type: datetime
      input_formats: [rfc3339, unix_timestamp, iso8601, rfc2822, "%d/%m/%Y %H:%M:%S.%f"]
      fast: true
      fast_precision: milliseconds
    - {name: body, type: text, record: position, fieldnorms: true}
    - {name: level, type: text, tokenizer: raw, fast: {normalizer: lowercase}}
    - {name: code, type: text, tokenizer: pairs, stored: false}
    - &count {name: count, type: u64, fast: true}
    - {name: load, type: f64, fast: true, coerce: false}
    - {name: ok, type: bool}
    - {name: peer, type: ip, fast: true}
    - {name: trace, type: bytes, input_format: hex}
    - {name: labels, type: array<text>, tokenizer: raw, fast: true}
    - {name: extra, type: json, tokenizer: default, record: position}
    - name: host
      type: object
      field_mappings: [*count, {name: rack.row, type: i64}]
  timestamp_field: at
  tag_fields: [level, 'host.rack\.row']
indexing_settings:
  docstore_blocksize: 4000
  merge_policy: {type: stable_log, maturation_period: 2 days}
  resources: {heap_size: 2 GB}
search_settings:
  default_search_fields: [body]
retention: {period: 90 days, schedule: daily}
"""
START = 1714557600  # 2024-05-01T10:00:00Z
WORDS = ["disk", "full", "connection", "reset", "user", "slow", "query"]


def random_row(rng, number):
    row = {
        "body": " ".join(rng.choices(WORDS, k=rng.randrange(1, 6))),
        "level": rng.choice(["INFO", "Warn", "error"]),
        "code": rng.choice(["ABC", "bcd", "xyz"]),
        "count": rng.randrange(50),
        "load": rng.randrange(100) / 8,
        "ok": rng.random() < 0.5,
        "peer": f"10.0.{rng.randrange(3)}.{rng.randrange(9)}",
        "trace": rng.randbytes(1).hex(),
        "labels": rng.sample(WORDS, rng.randrange(3)),
        "extra": rng.choice([{"a": {"b": "slow query"}}, {"a.c": 7}, {"d": [None]}]),
        "host": {"count": rng.randrange(5), "rack.row": rng.randrange(-2, 2), "zone": rng.choice(["eu", "us"])},
        "user": {"id": f"u{rng.getrandbits(60)}", "age": rng.randrange(90)},
    }
    return {"at": (START + number) * 1000 + 250} | {key: value for key, value in row.items() if rng.random() < 0.8}


def random_rows(count, seed=0):
    rng = random.Random(seed)
    return [random_row(rng, number) for number in range(count)]


def lines(rows):
    return "".join(json.dumps(row) + "\n" for row in rows)


def config(*fields, version="0.8", top=None, **mapping):
    whole = {"version": version, "index_id": "logs", "doc_mapping": {"field_mappings": fields, **mapping}}
    return json.dumps(whole | (top or {}), indent="\t")


def field(name, kind, **options):
    return {"name": name, "type": kind, **options}


def metastore(index):
    return json.loads((index / "metastore.json").read_bytes())


def splits(index):
    """Each one's entry in the metastore, and its file."""
    return [(split, index / f"{split['split_id']}.split") for split in metastore(index)["splits"]]


def stored(index):
    return parse_documents(cat(index, "store/docs.jsonl"))


def read_leb128(stream):
    value = shift = 0
    while (byte := stream.read(1)[0]) > 127:
        value, shift = value | (byte - 128) << shift, shift + 7
    return value | byte << shift


def unzstd(packed):
    return execute(["zstd", "-d"], input=packed).stdout


def presence(field_id, *keys):
    """The term of _field_presence. An object's has a last key that is empty."""
    value = 0xCBF29CE484222325
    for part in (field_id.to_bytes(4, "little"), *(key.encode() for key in keys)):
        for byte in part + b"\xff":
            value = (value ^ byte) * 0x100000001B3 % 2**64
    return value


class MappingCase(IngestCase):
    def attempt(self, text, rows="", *options, name="rows.jsonl", index=None):
        index = index or self.folder() / "logs"
        rows = lines(rows) if isinstance(rows, list) else rows
        files = self.file("config.yaml", text), index, self.file(name, rows)
        return index, run("ingest", *options, "--quickwit", *files, check=False)

    def create(self, text, rows, *options, **more):
        index, done = self.attempt(text, rows, *options, **more)
        self.assertEqual(done.returncode, 0, done.stderr)
        self.said = done.stderr.decode()
        return index

    def assert_fails(self, text, rows, *words, **more):
        index, done = self.attempt(text, rows, **more)
        self.assertEqual(done.returncode, 1, done.stderr)
        for word in words:
            self.assertIn(word, done.stderr.decode())
        return index
