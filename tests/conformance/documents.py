"""Seeded random schemas and documents, as JSON that tantivy and fastfs both take."""

import base64
import ipaddress
import itertools
import random
from datetime import UTC, datetime, timedelta

TYPES = ("u64", "i64", "f64", "bool", "date", "ip_addr", "text", "text", "bytes", "facet", "json_object", "json_object")
TOKENIZERS = ("raw", "default", "default", "whitespace")
# Around a posting block and a column block.
SIZES = (1, 2, 17, 127, 128, 129, 256, 300, 511, 512, 513, 1025, 2500)
EPOCH = datetime(1970, 1, 1, tzinfo=UTC)
AWKWARD_TEXT = (
    *("", " ", ".", "a.b", "it's", "snake_case", "MiXeD", "tab\there", "line\nbreak", "form\ffeed", "vertical\vtab"),
    *("nul\0byte", "\1\x7f", "naïve", "ÉTÉ", "Straße", "İstanbul", "ΟΔΟΣ", "ǅ", "日本語", "🦀", "e\u0301", "हिन्दी"),
    *("Ⅷ½²", "a\u00a0b", "\u2028\x85\ufeff", "Ⱥ" * 19, "é" * 20, "x" * 39, "X" * 40, "y" * 39 + "é", "z" * 70, "42"),
    *("a" * 15 + "É", "b" * 16, "C" * 17, "d" * 31 + "—e", "f" * 32, "@[`{/:", " " * 70 + "far"),
)
WORDS = [f"{'wK'[rank % 2]}{rank * 7919 % 3001:x}{'ing' * (rank % 4)}" for rank in range(3000)]
WEIGHTS = list(itertools.accumulate(1 / (rank + 1) for rank in range(len(WORDS))))
JSON_KEYS = ("a", "b", "ab", "user", "a.b", "k8s.pod.name", "", "é", "two words", "nul\0key", "a\1b", "a\2")
# tantivy's JSON parser may miss the nearest float by a bit, unless the digits and the exponent are few.
FLOATS = (0.0, -0.0, 1.0, -1.5, 0.1, 3.0, 1e-5, 1e15, 1e19, -1e19, 1e22)


def any_width(rng):
    edge = rng.choice([2 ** rng.randint(0, 63), 10 ** rng.randint(0, 19), 2**64 - 1]) - rng.randrange(2)
    return edge if rng.random() < 0.4 else rng.getrandbits(rng.randint(1, 64))


def signed(number):
    return (number + 2**63) % 2**64 - 2**63


def date(nanos):
    seconds, fraction = divmod(nanos, 10**9)
    return f"{EPOCH + timedelta(seconds=seconds):%Y-%m-%dT%H:%M:%S}.{fraction:09}Z"


def address(rng):
    if rng.random() < 0.6:
        return str(ipaddress.IPv4Address(rng.getrandbits(rng.choice([4, 9, 32])) << rng.choice([0, 0, 4]) & 2**32 - 1))
    return str(ipaddress.IPv6Address(rng.getrandbits(rng.choice([3, 20, 128])) << rng.choice([0, 64]) & 2**128 - 1))


def text(rng):
    count = 300 if rng.random() < 0.002 else rng.choice([1, 1, 2, 5, 20])
    words = rng.choices(WORDS, cum_weights=WEIGHTS, k=count)
    if rng.random() < 0.3:
        words[rng.randrange(count)] = rng.choice(AWKWARD_TEXT)
    return rng.choice([" ", " ", ", ", "-"]).join(words)


def json_member(rng, depth):
    kind = rng.randrange(11 if depth < 3 else 8)
    if kind < 7:
        return VALUES[("u64", "i64", "f64", "bool", "date", "text", "text")[kind]](rng)
    if kind == 7:
        return rng.choice([None, rng.randrange(3), rng.randrange(3), 2**63 - 1, 2**63])
    if kind == 8:
        return [json_member(rng, depth + 1) for _ in range(rng.randrange(4))]
    return json_object(rng, depth + 1)


def json_object(rng, depth=0):
    keys = JSON_KEYS[:3] if depth else JSON_KEYS
    return {key: json_member(rng, depth) for key in rng.sample(keys, rng.randrange(4))}


VALUES = {
    "u64": any_width,
    "i64": lambda rng: signed(any_width(rng) * rng.choice([1, -1])),
    "f64": lambda rng: rng.choice([rng.choice(FLOATS), rng.randint(-99999, 99999) / 10 ** rng.randrange(9)]),
    "bool": lambda rng: rng.random() < 0.3,
    "date": lambda rng: date(rng.randint(-(2**62), 2**62) >> rng.choice([0, 30])),
    "ip_addr": address,
    "text": text,
    "bytes": lambda rng: base64.b64encode(rng.randbytes(rng.randrange(7))).decode(),
    "facet": lambda rng: "/" + "/".join(rng.choices(["books", "a", "a\\/b", "é", "two words"], k=rng.randrange(4))),
    "json_object": json_object,
}


def entry(name, kind, **options):
    """A field that is indexed, fast and stored, unless the options say otherwise."""
    if kind in ("text", "json_object"):
        indexing = {"record": "position", "fieldnorms": True, "tokenizer": options.pop("tokenizer", "default")}
        usual = {"indexing": indexing, "fast": True}
    else:
        usual = {} if kind == "facet" else {"indexed": True, "fieldnorms": True, "fast": True}
    return {"name": name, "type": kind, "options": {**usual, "stored": True, **options}}


def random_entry(rng, name, kind):
    indexed, options = rng.random() < 0.8, {"stored": rng.random() < 0.6}
    if kind != "facet":
        options["fast"] = rng.random() < 0.8
    if kind in ("text", "json_object"):
        indexing = {
            "record": rng.choice(["basic", "freq", "position", "position"]),
            "fieldnorms": rng.random() < 0.7,
            "tokenizer": rng.choice(TOKENIZERS),
        }
        options["indexing"] = indexing if indexed else None
        if rng.random() < 0.2:
            options["fast"] = {"with_tokenizer": rng.choice(TOKENIZERS)}
    elif kind != "facet":
        options |= {"indexed": indexed, "fieldnorms": rng.random() < 0.5}
    if kind == "date":
        options["precision"] = rng.choice(["seconds", "milliseconds", "microseconds", "nanoseconds"])
    if kind == "json_object":
        options["expand_dots_enabled"] = rng.random() < 0.5
    return entry(name, kind, **options)


def trend(rng, kind):
    """Values near a line, as the linear codecs like them."""
    start, noise = any_width(rng), 2 ** rng.randrange(12)
    slope, unit = rng.getrandbits(rng.randint(1, 34)) * rng.choice([1, -1]), rng.choice([1, 1, 10, 10**9])
    spell = {"u64": lambda n: n % 2**64, "i64": signed, "date": lambda n: date(signed(n) // 2)}[kind]
    return lambda row: spell(start + (slope * row + rng.randrange(noise)) * unit)


def random_draw(rng, kind):
    way = rng.randrange(3)
    if way == 0 and kind in ("u64", "i64", "date"):
        return trend(rng, kind)
    few = [VALUES[kind](rng) for _ in range(rng.randint(1, 8))]
    return lambda _: rng.choice(few) if way == 1 else VALUES[kind](rng)


def random_case(seed):
    """A schema and its documents."""
    rng = random.Random(seed)
    schema, docs = [], [{} for _ in range(rng.choice(SIZES))]
    for number, kind in enumerate(rng.choices(TYPES, k=rng.randint(2, 8))):
        name, draw = f"{kind}{number}", random_draw(rng, kind)
        schema.append(random_entry(rng, name, kind))
        present, most = rng.choice([1, 1, 0.9, 0.3, 0.01]), rng.choice([1, 1, 4])
        for row, doc in enumerate(docs):
            if rng.random() < present:
                doc[name] = [draw(row) for _ in range(rng.randint(1, most))]
    if rng.random() < 0.25:
        schema.insert(rng.randrange(len(schema)), {"name": "tie", "type": "tie_breaker"})
    return schema, docs
