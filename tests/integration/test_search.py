"""search/ and select/ give what a plain scan of the stored documents gives, and bad queries say what is wrong."""

import errno
import json
import math
import os
import re
import tempfile
import unittest
from datetime import datetime
from pathlib import Path

import harness

DEMO = harness.FIXTURES / "demo/index"
TYPES = harness.FIXTURES / "types-small/index"
JSON = harness.FIXTURES / "json-small/index"


def stored(source, *options):
    return [json.loads(line) for line in harness.cat(source, "store/docs.jsonl", options=options).splitlines()]


def search(query, file, source=DEMO, options=()):
    return harness.cat(source, f"search/{query}/{file}", options=options).decode()


def rows(text):
    return [line.split(",") for line in text.splitlines()[1:]]


def hits(query, source=DEMO, options=()):
    return [int(doc) for (doc,) in rows(search(query, "hits.csv", source, options))]


def words(doc):
    return re.findall("[a-z0-9]+", doc["body"].lower())


def has(doc, phrase):
    return f" {phrase} " in f" {' '.join(words(doc))} "


MEANINGS = {
    "timeout": lambda doc: has(doc, "timeout"),
    "error": lambda doc: doc["level"] == "error",
    "body:TIMEOUT": lambda doc: has(doc, "timeout"),
    " body : timeout ": lambda doc: has(doc, "timeout"),
    "body:timeout body:reset": lambda doc: has(doc, "timeout") or has(doc, "reset"),
    "timeout OR reset": lambda doc: has(doc, "timeout") or has(doc, "reset"),
    "timeout AND pool": lambda doc: has(doc, "timeout") and has(doc, "pool"),
    "+timeout +pool": lambda doc: has(doc, "timeout") and has(doc, "pool"),
    "+timeout cache": lambda doc: has(doc, "timeout"),
    "timeout -pool": lambda doc: has(doc, "timeout") and not has(doc, "pool"),
    "timeout AND -pool": lambda doc: has(doc, "timeout") and not has(doc, "pool"),
    "timeout NOT pool": lambda doc: has(doc, "timeout") and not has(doc, "pool"),
    "* -level:info": lambda doc: doc["level"] != "info",
    "reset OR timeout AND cart": lambda doc: has(doc, "reset") or has(doc, "timeout") and has(doc, "cart"),
    "(reset OR timeout) AND cart": lambda doc: (has(doc, "reset") or has(doc, "timeout")) and has(doc, "cart"),
    "body:(+post -login)": lambda doc: has(doc, "post") and not has(doc, "login"),
    'body:"by the backend"': lambda doc: has(doc, "by the backend"),
    "body:'the backend'^2": lambda doc: has(doc, "the backend"),
    "body:%2Fapi%2Fcart": lambda doc: has(doc, "api cart"),
    'body:"timeout*"': lambda doc: has(doc, "timeout"),
    "%74imeout": lambda doc: has(doc, "timeout"),
    "host:web-0003.example.org": lambda doc: doc["host"] == "web-0003.example.org",
    "host:[web-0002 TO web-0004]": lambda doc: "web-0002" <= doc["host"] <= "web-0004",
    "body:[ca TO cb}": lambda doc: any(word.startswith("ca") for word in words(doc)),
    "level:IN [warn error]": lambda doc: doc["level"] != "info",
    "status:404": lambda doc: doc["status"] == 404,
    "status:[404 TO 502]": lambda doc: 404 <= doc["status"] <= 502,
    "status:{404 TO 502}": lambda doc: 404 < doc["status"] < 502,
    "status:[* TO 304}": lambda doc: doc["status"] < 304,
    "status:>=502": lambda doc: doc["status"] >= 502,
    "status:>502": lambda doc: doc["status"] > 502,
    "bytes:<=300": lambda doc: doc["bytes"] <= 300,
    "bytes:<1": lambda doc: doc["bytes"] == 0,
    "ts:>=2026-03-01T01:00:00Z": lambda doc: doc["ts"] >= "2026-03-01T01",
    "ts:<2026-03-01T02:10:00+02:00": lambda doc: doc["ts"] < "2026-03-01T00:10",
    "bytes:*": lambda doc: True,
    "*": lambda doc: True,
    'body:"connection by"~1': lambda doc: re.search(r"connection (\w+ )?by", " ".join(words(doc))),
    'body:"reset connection"~2': lambda doc: has(doc, "connection reset"),
    'body:"connection re"*': lambda doc: " connection re" in " " + " ".join(words(doc)),
    'body:"by the ba"*': lambda doc: has(doc, "by the backend"),
    "body:%2Fti.e[a-z]+%2F": lambda doc: any(re.fullmatch("ti.e[a-z]+", word) for word in words(doc)),
    r"host:%2F\w+-0{3}[12]\..*%2F": lambda doc: doc["host"][4:8] in ("0001", "0002"),
    "body:Time*": lambda doc: any(word.startswith("time") for word in words(doc)),
    "*out": lambda doc: any(word.endswith("out") for word in words(doc)),
    "body:c*e*t*": lambda doc: any(re.fullmatch("c.*e.*t.*", word) for word in words(doc)),
    "web-0003*": lambda doc: doc["host"].startswith("web-0003"),
    "body:timeot~1": lambda doc: has(doc, "timeout"),
    "body:itmeout~1": lambda doc: has(doc, "timeout"),
    "body:Tmeot~": lambda doc: has(doc, "timeout"),
    "reset body:timeou? host:web-000?.example.org": lambda doc: has(doc, "reset"),
    "timeout AND NOT pool": lambda doc: has(doc, "timeout") and not has(doc, "pool"),
    "NOT pool AND timeout": lambda doc: has(doc, "timeout") and not has(doc, "pool"),
    "NOT pool OR timeout": lambda doc: has(doc, "timeout") or not has(doc, "pool"),
    "NOT pool AND NOT get": lambda doc: not has(doc, "get") and not has(doc, "pool"),
    "bytes:439": lambda doc: doc["bytes"] == 439,
    "bytes:IN [439 386]": lambda doc: doc["bytes"] in (439, 386),
    "ts:2026-03-01": lambda doc: True,
    "ts:<=2026-03-01 -ts:>2026-03-01 -ts:<2026-03-01": lambda doc: True,
    "ts:[0001-01-01T00:00:00Z TO 9999-12-31] -ts:>2400-02-29 -ts:<=1000-01-01": lambda doc: True,
}

REFUSALS = {
    "colour:red": 'position 1: there is no field "colour"',
    "Body:a": 'position 1: there is no field "Body", but there is "body"',
    "a !b": "position 3: write - for ! to exclude a word",
    "\u201ca b\u201d": "position 1: a phrase needs straight quotes",
    "été body.x:a": 'position 5: there is no field "body.x"',
    "status:many": 'position 8: "many" is not a value of the u64 field "status"',
    "status:[1 TO x]": 'position 14: "x" is not a value of the u64 field "status"',
    "ts:yesterday": 'position 4: "yesterday" is not a value of the date field "ts", such as',
    "ts:2026-02-30": 'position 4: "2026-02-30" is not a value of the date field',
    "ts:>2300-02-29": 'position 5: "2300-02-29" is not a value of the date field',
    "body:*": 'position 1: field:* needs a fast field, and "body" is not one',
    "body:[a-b TO c]": 'position 7: "a-b" is not exactly one term of the field "body"',
    "[a TO b]": "position 1: a range or a set needs a field",
    "-timeout": "position 1: the query has nothing to look for",
    'a "b c': "position 3: this quote is never closed",
    "a (b c": "position 3: this ( is never closed",
    "a b) c": "position 4: this ) closes nothing",
    "a AND": "position 3: AND is out of place",
    "a OR ": "position 6: expected a word, a phrase, a range or a group, but the query ends",
    "a --b": "position 4: expected a word, a phrase, a range or a group, but found '-'",
    "body:a:b": "position 7: expected a space, or quotes around the value, but found ':'",
    "a\\": "position 2: nothing follows this backslash",
    "a^b": "position 3: expected a number, but found 'b'",
    "a^1" + "0" * 31: "position 1: the boost is above 1e+30",
    '"a b"~' + "9" * 30: "position 7: this number is too large",
    "status:[1 2]": "position 11: expected TO and an upper bound",
    "status:[1 TO 2": "position 15: expected ] or }",
    'host:["a" TO b]': "position 7: expected a lower bound without quotes",
    'host:[a TO "b"]': "position 12: expected an upper bound without quotes",
    "level:IN warn": "position 10: expected [ after IN",
    "level:IN [warn": "position 15: expected ]",
    'body:"re"*': "position 6: a phrase prefix needs two terms",
    "body:%2F^time%2F": "position 6: a regular expression always fits a whole term",
    "body:%2F(a%2F": "position 6: in the regular expression: missing closing parenthesis",
    "body:%2Fa)(b%2F": "a ) that closes nothing",
    r"body:%2F(a)\1%2F": "such an escape is not supported",
    "body:%2F(?=a)a%2F": "looking around",
    "body:%2Fa*+%2F": "a lazy or doubled repetition",
    "body:%2F[a-z&&[^b]]%2F": "an operation on classes",
    "body:%2Fa{,2}%2F": "a { that does not start",
    "status:4*": 'position 8: a pattern needs a text field, and "status" is of type u64',
    "body:connection-re*": 'position 6: a wildcard fits one term, but the field "body" cuts "connection-re"',
    r"body:a\*": "position 7: quote the word to search for a *",
    "level:IN [err*]": "position 11: a set holds exact terms",
    "timeot~3": "position 7: a fuzzy word allows at most 2 edits",
    "timeot~0.8": "position 7: a fuzzy word allows at most 2 edits, written as a whole number",
    "body:*@*": 'position 6: a wildcard fits one term, but the field "body" cuts "@"',
    'ts:>="2026-03-01T00:00:00Z"': "position 6: expected a bound without quotes",
    "*:*": "position 1: * is no field",
    "time*~1": "position 6: only a plain word can be fuzzy",
    "body:a-b~1": 'position 6: "a-b" is not exactly one term',
    f"host:{'a' * 101}~1": "position 6: a fuzzy word has at most 100 characters",
    "timeout && pool": "position 9: write AND for && and OR for ||",
    "timeout AND -NOT pool": "position 14: beside AND or OR, NOT cannot follow + or -",
    "ab%FF": "position 3: the query is not UTF-8",
}
JSON_REFUSALS = {
    "word": "position 1: no text field is indexed",
    'freq.n:"a b"': 'position 8: "a b" is a phrase, but the field "freq" has no positions',
    "freq.n:>0": 'position 1: a range in the JSON field "freq" needs it to be fast',
    "attrs.n:[1 TO x]": "position 9: one bound is of type i64 and the other of type str",
}


class Matching(unittest.TestCase):
    def test_every_syntax(self):
        docs = stored(DEMO)
        for query, meaning in MEANINGS.items():
            with self.subTest(query):
                wanted = [doc["_doc"] for doc in docs if meaning(doc)]
                self.assertTrue(wanted)
                self.assertEqual(hits(query), wanted)
                self.assertEqual(search(query, "count"), f"{len(wanted)}\n")

    def test_a_value_of_each_type_finds_its_documents(self):
        docs = stored(TYPES)
        for kind in ("u64", "i64", "f64", "bool", "ip_addr", "bytes"):
            field = f"{kind}_full"
            value = next(doc[field] for doc in docs if doc[field] not in ("", "NaN", 0))
            text = json.dumps(value).replace("/", "%2F")
            with self.subTest(field, value=text):
                self.assertEqual(hits(f"{field}:{text}", TYPES), [doc["_doc"] for doc in docs if doc[field] == value])
                present = [doc["_doc"] for doc in docs if f"{kind}_multi" in doc]
                self.assertEqual(hits(f"{kind}_multi:*", TYPES), present)

    def test_json_paths(self):
        docs = stored(JSON)
        self.assertEqual(hits("freq.n:1", JSON), [doc["_doc"] for doc in docs if doc["freq"]["n"] == 1])
        self.assertEqual(hits("mixed.v:2", JSON), [doc["_doc"] for doc in docs if doc["mixed"]["v"][2] == 2])
        self.assertEqual(hits('+mixed.v:true +mixed.v:"be to"', JSON), [doc["_doc"] for doc in docs])
        self.assertEqual(hits('mixed.v:"to to" mixed.w:true', JSON), [])

    def test_a_table_as_ingest_indexes_it(self):
        index = self.enterContext(tempfile.TemporaryDirectory())
        harness.run("ingest", "--format", "csv", index, "-", input=b"Home State,n\nNew York,1\nTexas,2\nUtah,3\n")
        self.assertEqual(hits(r"Home\ State:york", index), [0])
        self.assertEqual(hits(r"Home\ State:[T TO U}", index), [1])
        done = harness.run("cat", index, "search/Home State:Texas/count", check=False)
        self.assertIn(b'but there is "Home State": put a backslash before each space', done.stderr)

    def test_deleted_documents_match_only_on_request(self):
        self.assertEqual((hits("healthz"), search("body:healthz", "count")), ([], "0\n"))
        self.assertEqual(search("healthz", "top10.csv"), "doc,score\n")
        deleted = list(range(250, 3000, 500))
        self.assertEqual(hits("healthz", options=["--deleted"]), deleted)
        self.assertEqual(search("healthz", "count", options=["--deleted"]), "6\n")
        self.assertEqual([int(doc) for doc, _ in rows(search("healthz", "top10.csv", options=["--deleted"]))], deleted)

    def test_a_segment_numbers_its_own_hits(self):
        segment, first_doc, *_ = rows(harness.cat(DEMO, "segments.csv").decode())[1]
        own = harness.cat(DEMO, f"segments/{segment}/search/timeout/hits.csv").split()[1:]
        self.assertEqual([int(doc) + int(first_doc) for doc in own], [doc for doc in hits("timeout") if doc >= 2000])

    def test_terms_show_what_the_query_became(self):
        docs = stored(DEMO, "--deleted")
        get, errors = sum(has(doc, "get") for doc in docs), sum(doc["status"] == 500 for doc in docs)
        self.assertEqual(
            search('body:"GET nothing" level:Error status:500', "terms.csv"),
            f"field,term,doc_freq,analysis\nbody,get,{get},tokenized\nbody,nothing,0,tokenized\n"
            f"level,Error,0,tokenized\nstatus,500,{errors},verbatim\n",
        )

    def test_terms_show_expansions_and_dropped_words(self):
        found = rows(search(f'body:"get {"X" * 50}" body:ca* body:"?!"', "terms.csv"))
        expanded = sorted({word for doc in stored(DEMO, "--deleted") for word in words(doc) if word.startswith("ca")})
        wanted = [("get", "tokenized"), *((word, "expanded") for word in expanded)]
        self.assertEqual([(row[1], row[3]) for row in found], [*wanted, ("X" * 50, "dropped"), ("?!", "dropped")])

    def test_a_zero_from_dropped_words_is_not_silent(self):
        for query in ('body:"?!"', "X" * 50, f'"{"X" * 50} {"Y" * 50}"'):
            done = harness.run("cat", "--default-fields", "body", DEMO, f"search/{query}/count")
            self.assertEqual(done.stdout, b"0\n")
            self.assertIn(b"drops every word", done.stderr)
        for query in ('body:"?!" body:get', f'body:"get {"X" * 50}"', "body:nosuchword"):
            self.assertEqual(harness.run("cat", DEMO, f"search/{query}/count").stderr, b"")

    def test_default_fields(self):
        self.assertEqual(hits("error 404", options=["--default-fields", "body,status"]), hits("body:error status:404"))
        boosted = search("error timeout", "top50.csv", options=["--default-fields", "level^2,body"])
        self.assertEqual(boosted, search("level:error^2 body:error body:timeout", "top50.csv"))
        for option, cause in (("bdy", b'there is no field "bdy"'), ("body^x", b'"x" is not a boost')):
            done = harness.run("cat", "--default-fields", option, DEMO, "search/a/count", check=False)
            self.assertEqual((done.returncode, done.stdout), (1, b""))
            self.assertIn(b"--default-fields: " + cause, done.stderr)

    def test_what_may_mislead_gets_a_warning(self):
        for query, warning in (
            ("get AND (NOT pool)", b"a group that only excludes matches nothing"),
            (f'body:"by the {"x" * 50} ba"*', b"has to come right after the term before it"),
            ("+get +status:[* TO *]", b"[* TO *] is left out"),
        ):
            self.assertIn(warning, harness.run("cat", DEMO, f"search/{query}/count").stderr)
        self.assertEqual(harness.run("cat", DEMO, "search/get AND NOT pool/count").stderr, b"")


class Ranking(unittest.TestCase):
    def test_scores_are_bm25_over_all_segments(self):
        texts = [words(doc) for doc in stored(DEMO, "--deleted")]
        average = sum(map(len, texts)) / len(texts)
        holders = {word: sum(word in text for text in texts) for word in ("the", "timeout")}

        def score(word, text):
            idf, tf = math.log(1 + (len(texts) - holders[word] + 0.5) / (holders[word] + 0.5)), text.count(word)
            return idf * 2.2 * tf / (tf + 1.2 * (0.25 + 0.75 * len(text) / average))

        query = "body:the body:timeout^2"
        ranking = [(int(doc), float(score)) for doc, score in rows(search(query, "top3000.csv"))]
        self.assertEqual(sorted(doc for doc, _ in ranking), hits(query))
        self.assertEqual(ranking, sorted(ranking, key=lambda hit: (-hit[1], hit[0])))
        for doc, found in ranking:
            self.assertAlmostEqual(found / (score("the", texts[doc]) + 2 * score("timeout", texts[doc])), 1, places=5)

    def test_pruning_changes_nothing(self):
        tops = {
            most: harness.cat(DEMO, *(f"search/{query}/top{most}.csv" for query in MEANINGS)).split(b"doc,score\n")[1:]
            for most in (0, 1, 10, 200, 3000)
        }
        for most, rankings in tops.items():
            for query, top, everything in zip(MEANINGS, rankings, tops[3000], strict=True):
                self.assertEqual(top.split(), everything.split()[:most], query)


class Files(unittest.TestCase):
    def test_listings(self):
        self.assertEqual(harness.ls(DEMO, "search"), [])
        listed = ["count", "counts", "docs.jsonl", "explain", "hits.csv", "select", "terms.csv", "top10.csv"]
        self.assertEqual(sorted(harness.ls(DEMO, "search/timeout")), listed)
        for name in ("top.csv", "top010.csv", "top-1.csv", "top10", "hits"):
            self.assertEqual(harness.run("cat", DEMO, f"search/timeout/{name}", check=False).returncode, 1, name)

    def test_twins_and_padding(self):
        self.assertEqual(search("reset", "top3.tsv"), search("reset", "top3.csv").replace(",", "\t"))
        self.assertEqual(search("reset", "hits.jsonl").split(), [f'{{"doc":{doc}}}' for doc in hits("reset")])
        padded = search("reset", "hits.csv", options=["--pad"])
        self.assertEqual(padded.split()[1:], [f"{doc:010}" for doc in hits("reset")])

    def test_documents_and_columns_follow_the_query(self):
        docs = stored(DEMO)
        for query in ("status:>=502", "timeout -pool", "*", "healthz"):
            with self.subTest(query):
                wanted = [doc for doc in docs if MEANINGS.get(query, lambda doc: False)(doc)]
                self.assertEqual([json.loads(line) for line in search(query, "docs.jsonl").splitlines()], wanted)
                lines = [f"{doc['_doc']},{doc['ts']},{doc['host']},{doc['bytes']}" for doc in wanted]
                self.assertEqual(search(query, "select/ts,host,bytes.csv").splitlines(), ["_doc,ts,host,bytes", *lines])

    def test_sparse_and_multivalued_columns_follow_the_query(self):
        table = "select/i64_optional,text_multi,f64_multi.jsonl"
        everything = [json.loads(line) for line in harness.cat(TYPES, table).splitlines()]
        chosen = hits("bool_full:true", TYPES)
        self.assertTrue(0 < len(chosen) < len(everything))
        found = [json.loads(line) for line in search("bool_full:true", table, TYPES).encode().splitlines()]
        self.assertEqual(found, [row for row in everything if row["_doc"] in chosen])


class Refusals(unittest.TestCase):
    def assert_refused(self, query, cause, source=DEMO):
        done = harness.run("cat", source, f"search/{query}/count", check=False)
        self.assertEqual((done.returncode, done.stdout), (1, b""))
        self.assertIn(cause, done.stderr.decode())

    def test_position_and_cause(self):
        for source, refusals in ((DEMO, REFUSALS), (JSON, JSON_REFUSALS)):
            for query, cause in refusals.items():
                with self.subTest(query):
                    self.assert_refused(query, cause, source)

    def test_clauses(self):
        query = " ".join(f"status:{number}" for number in range(1024))
        self.assertEqual(search(query, "count"), "2994\n")
        self.assert_refused(f"{query} x", f"position {len(query) + 2}: the query has more than 1024 clauses")
        self.assert_refused(f"level:IN [{'a ' * 1024}b]", "position 2059: the query has more than 1024 clauses")

    def test_levels(self):
        self.assertEqual(hits("(+get +" * 64 + "reset" + ")" * 64), hits("+get +reset"))
        self.assert_refused("(" * 65 + "a" + ")" * 65, "position 65: the query has more than 64 levels")
        self.assert_refused("(" * 100_000, "position 65: the query has more than 64 levels")
        self.assert_refused("NOT " * 65 + "a", "position 257: the query has more than 64 levels")

    def test_terms(self):
        self.assert_refused(f'body:"{"a " * 16385}"', "position 1: the query becomes more than 16384 terms")


def decode_group_varint(stream, header_bytes, field_bits, group):
    values, at = [], 0
    while at < len(stream):
        header = int.from_bytes(stream[at : at + header_bytes], "little")
        at += header_bytes
        for _ in range(group):
            if at < len(stream):
                size = header % (1 << field_bits) + 1
                values.append(int.from_bytes(stream[at : at + size], "little"))
                assert size == max(1, (values[-1].bit_length() + 7) // 8), "a value is longer than it need be"
                header, at = header >> field_bits, at + size
        assert header == 0 and at <= len(stream), "the short last group is malformed"
    return values


class GroupVarint(unittest.TestCase):
    def test_postings(self):
        docs = stored(DEMO)
        for word in ("the", "timeout", "reset", "checkout", "healthz"):
            numbers = decode_group_varint(harness.cat(DEMO, f"idx/body/{word}/postings.gv32"), 1, 2, 4)
            wanted, last = [], 0
            for doc in (doc for doc in docs if word in words(doc)):
                wanted += [doc["_doc"] - last, words(doc).count(word)]
                last = doc["_doc"]
            self.assertEqual(numbers, wanted, word)

    def test_values(self):
        columns = [(DEMO, "bytes"), (TYPES, "u64_multi"), (TYPES, "u64_optional"), (TYPES, "i64_full")]
        for source, column in columns:
            values = [int(value) for _, value in rows(harness.cat(source, f"fast/{column}/values.csv").decode())]
            wanted = [value << 1 ^ value >> 63 for value in values] if column.startswith("i64") else values
            self.assertEqual(decode_group_varint(harness.cat(source, f"fast/{column}/values.gv64"), 2, 3, 5), wanted)

    def test_dates_are_zigzagged_nanoseconds(self):
        numbers = decode_group_varint(harness.cat(DEMO, "fast/ts/values.gv64"), 2, 3, 5)
        seconds = [datetime.fromisoformat(doc["ts"]).timestamp() for doc in stored(DEMO)]
        self.assertEqual(numbers, [2 * int(second) * 10**9 for second in seconds])


def anonymous_kib(process):
    return int(re.search(r"RssAnon:\s*(\d+)", Path(f"/proc/{process.pid}/status").read_text())[1])


class Mounted(unittest.TestCase):
    def test_the_mount_gives_the_same_bytes(self):
        with harness.mounted(DEMO) as point:
            for file in (
                "count",
                "hits.csv",
                "top25.tsv",
                "docs.jsonl",
                "terms.csv",
                "select/ts,level.csv",
                "explain/2.csv",
            ):
                path = point / 'search/+body:"the backend" status:>=500' / file
                wanted = harness.cat(DEMO, path.relative_to(point))
                self.assertEqual((path.stat().st_size, path.read_bytes()), (len(wanted), wanted), file)

    def test_a_bad_query_is_einval_with_its_cause_in_errors(self):
        with harness.mounted(DEMO) as point:
            for query, cause in REFUSALS.items():
                with self.subTest(query):
                    with self.assertRaises(OSError) as raised:
                        (point / "search" / query / "count").read_bytes()
                    self.assertEqual(raised.exception.errno, errno.EINVAL)
                    self.assertIn(cause, (point / "errors").read_text().splitlines()[-1])

    def test_many_queries_do_not_pile_up(self):
        """Their names alone are more than twice the growth that is allowed."""
        count = int(os.environ.get("QUERIES", "30000"))
        unquarantined = {"ASAN_OPTIONS": os.environ.get("ASAN_OPTIONS", "") + ":quarantine_size_mb=0"}
        with harness.daemon(DEMO, "cache=1M", env=unquarantined) as (point, process):
            for number in range(count):
                folder = point / f"search/level:error level:{number:0980}"
                self.assertTrue(folder.is_dir())
                if number % 20 == 0:
                    self.assertEqual((folder / "top1.csv").read_text().count("\n"), 2)
                if number == 2000:
                    settled = anonymous_kib(process)
            self.assertLess(anonymous_kib(process) - settled, 12 << 10)


if __name__ == "__main__":
    unittest.main()
