"""Seeded random documents, and queries over them that use every part of the syntax."""

import base64
import itertools
import json
import random
import re
from datetime import UTC, datetime

# To tantivy these are text; to fastfs they are wildcards and fuzzy words.
STAR_IN_A_WORD = re.compile(r"\\.\*|[^ :(\[{+-]\*|[^ (][+-]\*|\*[^ )\]}^]|~")
LONG_WORD = "x" * 45
WORDS = [*(f"w{number}" for number in range(600)), "Straße", "ÉTÉ", "it's", LONG_WORD, "42", "true", "AND"]
WEIGHTS = list(itertools.accumulate(1 / (rank + 1) if rank < 600 else 0.01 for rank in range(len(WORDS))))


def field(name, kind, indexed=True, fast=False, fieldnorms=False):
    options = {"indexed": indexed, "fieldnorms": fieldnorms, "fast": fast, "stored": False}
    return {"name": name, "type": kind, "options": options}


def text_field(name, record, tokenizer, kind="text", fieldnorms=True, fast=False, **more):
    indexing = {"record": record, "fieldnorms": fieldnorms, "tokenizer": tokenizer}
    return {"name": name, "type": kind, "options": {"indexing": indexing, "stored": False, "fast": fast, **more}}


def words(rng, most):
    return " ".join(rng.choices(WORDS, cum_weights=WEIGHTS, k=rng.randint(1, most)))


def date(rng):
    return datetime.fromtimestamp(rng.randint(-300, 300) / 4, UTC).isoformat().replace("+00:00", "Z")


VALUES = {
    "u64": lambda rng: rng.randrange(40),
    "i64": lambda rng: rng.randrange(-500, 500),
    "f64": lambda rng: rng.randrange(-40, 40) / 4,
    "bool": lambda rng: rng.random() < 0.3,
    "date": date,
    "ip_addr": lambda rng: rng.choice(["10.0.0.{}", "192.168.{}.1", "2001:db8::{}"]).format(rng.randrange(30)),
    "bytes": lambda rng: base64.b64encode(bytes(rng.choices(b"\0a\xfb", k=rng.randint(1, 3)))).decode(),
}
TEXTS = {"body": 30, "title": 5, "flat": 6, "spaced": 4, "tag": 1, "label": 1}
JSON_PATHS = {
    "text": lambda rng: words(rng, 5),
    "user.id": VALUES["i64"],
    "ratio": VALUES["f64"],
    "when": date,
    "ok": VALUES["bool"],
    "any": lambda rng: rng.choice([VALUES["u64"], VALUES["bool"], lambda rng: words(rng, 1)])(rng),
}
TYPED = {f"{kind}_{way}": kind for kind in VALUES for way in ("terms", "column", "both")}
SCHEMA = [
    text_field("body", "position", "default"),
    text_field("title", "freq", "default"),
    text_field("flat", "position", "default", fieldnorms=False),
    text_field("spaced", "position", "whitespace"),
    text_field("tag", "basic", "raw", fast=True),
    text_field("label", "basic", "raw"),
    text_field("attrs", "position", "default", "json_object", fast=True, expand_dots_enabled=False),
    text_field("dots", "basic", "raw", "json_object", expand_dots_enabled=True),
    {"name": "facet", "type": "facet", "options": {"stored": False}},
    field("lot", "u64", fast=True),
    *(field(name, kind, "column" not in name, "terms" not in name, "both" in name) for name, kind in TYPED.items()),
]


def facet(rng):
    return "".join(f"/{rng.choice('abc')}" for _ in range(rng.randint(1, 3)))


def json_object(rng):
    flat = {path: make(rng) for path, make in JSON_PATHS.items() if rng.random() < 0.4}
    return {**flat, "user": {"id": flat["user.id"]}} if "user.id" in flat and rng.random() < 0.8 else flat


def document(rng, stretch):
    """`stretch` lengthens the texts, so that segments differ in their average length."""
    doc = {"lot": rng.randrange(20), "attrs": json_object(rng), "dots": json_object(rng), "facet": facet(rng)}
    for name, most in TEXTS.items():
        doc[name] = [words(rng, most * stretch if most > 1 else 1) for _ in range(rng.choice([0, 1, 1, 1, 2]))]
    if rng.random() < 0.002:
        doc["body"].append("w1 w2 " * 300)
    for name, kind in TYPED.items():
        doc[name] = [VALUES[kind](rng) for _ in range(1 if "both" in name else rng.choice([0, 1, 2]))]
    return doc


def documents(seed, count, stretch):
    rng = random.Random(seed)
    return "".join(json.dumps(document(rng, stretch)) + "\n" for _ in range(count))


def spell(value):
    return value if isinstance(value, str) else json.dumps(value)


def quoted(rng, value):
    text = spell(value)
    if rng.random() < 0.6 and " " not in text:
        return text.replace(":", "\\:").replace("'", "\\'")
    return f'"{text}"'


def value_range(rng, make):
    low, high = (spell(value) for value in sorted([make(rng), make(rng)], reverse=rng.random() < 0.1))
    if rng.random() < 0.3:
        return rng.choice([">", ">=", "<", "<="]) + low
    low, high = ("*" if rng.random() < 0.1 else bound for bound in (low, high))
    return f"{rng.choice('[{')}{low} TO {high}{rng.choice(']}')}"


def condition(rng, make):
    way = rng.random()
    if way < 0.5:
        return quoted(rng, make(rng))
    if way < 0.85:
        return value_range(rng, make)
    return "*" if way < 0.92 else f"IN [{' '.join(quoted(rng, make(rng)) for _ in range(rng.randint(1, 4)))}]"


def word(rng):
    return words(rng, 1) if rng.random() < 0.7 else rng.choice(WORDS)


def common_words(rng, least, most):
    return " ".join(f"w{min(rng.randrange(6), rng.randrange(6))}" for _ in range(rng.randint(least, most)))


def regex(rng, depth=0):
    """Over the characters of WORDS, without spaces or slashes."""
    atoms = [*"w0123", ".", "[0-4]", "[^1w]", "[[:alpha:]]", "(?i:W)", "[ßé]", r"\x77"]
    # tantivy takes long to compile these.
    atoms += [r"\d", r"[\d']", r"\D", r"\S"] if rng.random() < 0.1 else []
    parts = [
        f"({regex(rng, 1)}|{regex(rng, 1)})" if not depth and rng.random() < 0.2 else rng.choice(atoms)
        for _ in range(rng.randint(1, 3))
    ]
    repeated = (part + rng.choice(["", "", "", "", "*", "+", "?", "{2}", "{0,2}", "{1,}"]) for part in parts)
    return rng.choice(["", "w", "w", ".*"] if not depth else [""]) + "".join(repeated)


def wildcard(rng):
    letters = [rng.choice([letter, letter, "*", f"{letter}*"]) for letter in word(rng).replace("'", "")[:6]]
    text = "".join(letters)
    return text if "*" in text and text != "*" else f"{text}*"


def misspelled(rng):
    letters = list(word(rng).replace("'", "").replace(LONG_WORD, "xx"))
    for _ in range(rng.randint(0, 2)):
        at = rng.randrange(len(letters))
        letters[at : at + 2] = rng.choice([letters[at : at + 2][::-1], [rng.choice("w1éß"), *letters[at + 1 : at + 2]]])
    return "".join(letters)


def loose_leaf(rng):
    """A phrase with slop or a prefix, or a regular expression."""
    way, field = rng.random(), rng.choice(["body:", "body:", "flat:", "spaced:", "attrs.text:", ""])
    if way < 0.55:
        return f'{field}"{common_words(rng, 1, 4)}"~{rng.choice([0, 1, 1, 2, 3, 7, 300])}'
    if way < 0.85:
        gap = rng.choice(["", "", "", "", f" {LONG_WORD}"])
        return f'{field}"{common_words(rng, 0, 3)}{gap} {word(rng)[: rng.randint(1, 3)]}"*'
    return f"{rng.choice(list(TEXTS))}:/{regex(rng)}/"


def leaf(rng):
    if rng.random() < 0.08:
        return loose_leaf(rng)
    way = rng.random()
    if way < 0.35:
        return f"body:{quoted(rng, word(rng))}"
    if way < 0.45:
        return quoted(rng, words(rng, 2))
    if way < 0.58:
        return f'{rng.choice(["body", "body", "flat", "spaced", "attrs.text"])}:"{word(rng)} {words(rng, 2)}"'
    if way < 0.7:
        return f"{rng.choice(list(TEXTS))}:{condition(rng, word)}"
    if way < 0.85:
        name = rng.choice(list(TYPED))
        make = VALUES[TYPED[name]]
        return f"{name}:{value_range(rng, make) if 'column' in name else condition(rng, make)}"
    if way < 0.96:
        path = rng.choice(list(JSON_PATHS))
        make = word if path in ("text", "any") and way < 0.9 else VALUES["u64"] if path == "any" else JSON_PATHS[path]
        wanted = condition(rng, make)
        # In a range, tantivy forgets that a dot was escaped.
        path = path.replace(".", "\\.") if wanted[0] not in "[{<>" and rng.random() < 0.3 else path
        return f"{rng.choice(['attrs', 'attrs', 'dots'])}.{path}:{wanted}"
    return rng.choice(
        ["*", "attrs:*", "attrs.user:*", "lot:>=0", 'body:"?!"', f"facet:{facet(rng)}", "facet:[/a TO /b]"]
    )


def clause(rng, depth):
    way = rng.random()
    if depth < 3 and way < 0.2:
        text = f"({query(rng, depth + 1)})"
    elif way < 0.24:
        text = f"{rng.choice(list(TEXTS))}:({quoted(rng, word(rng))} {rng.choice(['', '+', 'OR '])}{word(rng)})"
    elif way < 0.3:
        text = f"({rng.choice(['', f'{leaf(rng)} '])}NOT {leaf(rng)})"
    else:
        text = leaf(rng)
    mark = rng.choice(["", "", "", "", "", "", "+", "+", "-"])
    return mark + text + (rng.choice(["^2", "^0.25", "^1", "^0"]) if rng.random() < 0.08 else "")


def query(rng, depth=0):
    clauses = [clause(rng, depth) for _ in range(rng.choice([1, 1, 2, 2, 2, 3, 4]))]
    if rng.random() < 0.05:
        clauses.append(clauses[0])
    return clauses[0] + "".join(rng.choice([" ", " ", " AND ", " OR "]) + text for text in clauses[1:])


def without_long_words(rng):
    """Beside sstable dictionaries fastfs keeps them, as Quickwit does."""
    return query(rng).replace(LONG_WORD, "w7")


def mistyped(rng):
    """A query with one character lost or added. tantivy misreads a JSON range whose bounds differ in type."""
    text = query(rng, 2)
    # A slip in a regular expression can give syntax that only tantivy has.
    if "attrs." in text and " TO " in text or re.search("(?<!facet):/", text):
        return mistyped(rng)
    at = rng.randrange(len(text))
    text = text[:at] + rng.choice([text[at + 1 :], rng.choice(" \t\u00a0()[]{}\"'\\:+-^<=.") + text[at:]])
    return mistyped(rng) if STAR_IN_A_WORD.search(text) else text
