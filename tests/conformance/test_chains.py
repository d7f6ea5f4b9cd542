"""Each step gives the crate's tokens, and an index is searched as its application does, with nothing declared."""

import csv
import io
import json
import os
import random
import shutil
import sys
import unicodedata
import unittest
from pathlib import Path
from urllib.parse import quote

import harness
from ingesting import IngestCase, field, table

sys.path.insert(0, str(harness.FIXTURES))
import regenerate

STOP_LANGUAGES = "en de fr es it pt nl sv da no fi hu ru".split()
STEM_LANGUAGES = [*STOP_LANGUAGES, "ro", "tr", "el", "ar", "ta"]
HEADER = b"term,position,start,end\n"
SEEDS = range(int(os.environ.get("SEEDS", "16")))
ID = {"name": "id", "type": "u64", "options": {"stored": True, "fast": True, "indexed": True, "fieldnorms": False}}

PROSE = """The quick foxes were running and jumping over their lazy dogs, but it was not such an organization.
Universities are generously teaching internationalization to these happy geologists; they will be skiing there.
Die Häuser und Straßen der Städte waren für ihn schöner als das Gebäude. Les élèves étaient dans une école près
de la forêt. Los niños están jugando con una canción para ellos. Gli amici della città hanno mangiato perché sono
Os corações não estão também nas ações. Het zijn niet de huizen. Och är från att hvad ikke ikkje olivat että
hogy vagy házakban. Красивые книги были только ДОМА и они. CAFÉ Café naïve Œuvre İstanbul ΟΔΟΣ ﬁne 日本語 東京
snake_case camelCase HTTPServer e-mail don't user@example.org /var/log/app.log 3.14 v2 42 x² (sic) a,b""".split()
LONG_WORDS = [("Abcdefghij" * 30)[:length] for length in (19, 20, 29, 30, 39, 40, 63, 64, 254, 255, 256)]


def ask_oracle(*requests):
    lines = "".join(json.dumps(request) + "\n" for request in requests)
    return [json.loads(line) for line in harness.oracle("analyzers", input=lines.encode()).split(b"\n")[:-1]]


def name_of(text):
    return quote(text, safe="").replace(".", "%2E") or "%"


def sentence(rng, most=12):
    words = [rng.choice(LONG_WORDS if rng.random() < 0.03 else PROSE) for _ in range(rng.randint(1, most))]
    return " ".join(words)


def in_lines(words, size=500):
    return [" ".join(words[at : at + size]) for at in range(0, len(words), size)]


def english_words(count):
    """Real words, and made-up ones that reach every rule."""
    rng = random.Random(1)
    starts = """a e o i y ' b d l t ad eg of up hop run bak fizz sky gener commun arsen past univers later emerg organ
    inter succ proc exc even cann inn earr herr out geol bi é ñ ıt ay Y skis skies news howe atlas cosmos andes
    idl gentl ug earl on sing box sew troubl siz rat fil""".split()
    ends = """s es ies ied sses us ss 's ' 's' ed eed edly eedly ing ingly y ly li bb dd ff gg mm nn pp rr tt ll at bl
    iz tional ational enci anci abli entli izer ization ation ator alism aliti alli fulness ousli ousness iveness iviti
    biliti bli ogi logy ogist fulli lessli alize icate iciti ical ful ness ative al ance ence er ic able ible ant ement
    ment ent ism ate iti ity ous ive ize ion sion tion e le a o u w x é""".split()
    words = {start + end for start in starts for end in ["", *ends]} | {word.lower() for word in PROSE}
    while len(words) < count:
        words.add(rng.choice(starts) + "".join(rng.choices(ends, k=rng.randint(2, 3))))
    return sorted(words)


class Steps(IngestCase):
    def setUp(self):
        super().setUp()
        self.index = self.folder()
        meta = {"segments": [], "schema": [field("body", "text", "default")], "opstamp": 0}
        (self.index / "meta.json").write_text(json.dumps(meta))

    def tokens(self, chain, texts, index=None):
        """For each text, its tokens; and whether there was a warning."""
        found, warned = [], False
        for at in range(0, len(texts), 100):
            paths = [f"fields/body/analyze/{name_of(text)}/tokens.csv" for text in texts[at : at + 100]]
            done = harness.run("cat", "--analyzer", f"default={chain}", index or self.index, *paths)
            warned |= bool(done.stderr)
            for part in done.stdout.split(HEADER)[1:]:
                rows = csv.reader(io.StringIO(part.decode(), newline=""))
                found.append([[term, *map(int, numbers)] for term, *numbers in rows])
        return found, warned

    def assert_same(self, ours, theirs):
        for our_tokens, their_tokens in zip(ours, theirs, strict=True):
            if our_tokens != their_tokens:
                differing = [pair for pair in zip(our_tokens, their_tokens, strict=False) if pair[0] != pair[1]]
                self.fail(f"{len(our_tokens)} tokens for {len(their_tokens)}: {differing[:10]}")

    def assert_as_the_crate(self, chains, texts):
        answers = ask_oracle(*({"chain": chain, "texts": texts} for chain in chains))
        for chain, theirs in zip(chains, answers, strict=True):
            with self.subTest(chain):
                self.assert_same(self.tokens(chain, texts)[0], theirs)

    def test_tokenizers_and_filters(self):
        rng = random.Random(2)
        texts = ["", " ", "a", "é", "a\vb\fc\r\nd", "A\0Running\0Dogs", "\0\0a", *(sentence(rng, 5) for _ in range(12))]
        texts += ["Dampfschiff dampfschifffahrt dampfschiffe schiffahrt fahrtdampf", " ".join(PROSE[:60])]
        words = self.file("words", "dampf\nschiff\nschif\nfahrt\ndampfschiffe\n\nthe\nDogs\n")
        parts = self.file("parts", "dam\npf\nfa\nhrt\n")
        chains = f"""simple whitespace raw facet ngram:1:1 ngram:2:4 ngram:3:3 edge:1:5 edge:3:20 simple+long:5
        simple+lower+long:8 raw+lower+fold whitespace+alnum facet+lower facet+stem:en simple+stem:en+lower
        ngram:2:3+alnum+lower simple+long:40+lower+fold+stop:en+stem:en simple+stop:@{words} raw+stop:en+alnum
        simple+lower+compound:@{words} simple+compound:@{words}+compound:@{parts}+long:4+stem:en
        facet+compound:@{words}"""
        self.assert_as_the_crate(chains.split(), texts)

    def test_patterns(self):
        patterns = r"""\w%2B \W%2B \S%2B \d%2B \s%2B [\w.-]%2B [^\s,]%2B \b\w \w*  ^\w%2B\s? \w%2B$ (?i)[a-fé]%2B
        \p{Lu}\p{Ll}* \p{Han} \pL%2B [[:alpha:]]%2B '(?:\w*)' a|ab|b .{3} \u00e9. []a]%2B \<\w \B\w\w (?P<x>e)\x{20}"""
        texts = ["aaa' 'bbb' 'c'", "e\u0301x ٣4 x²\u200dy_z\u00a0w\u180e]ab end\n", "、日本", " ".join(PROSE)]
        self.assert_as_the_crate([f"regex:{pattern}" for pattern in patterns.split()], texts)

    def test_every_character(self):
        def matters(c):
            bulk = 0x3500 < ord(c) < 0x9F00 or 0xAD00 < ord(c) < 0xD700 or 0x20100 < ord(c) < 0x31300
            return unicodedata.category(c) not in ("Cn", "Cs", "Co") and not bulk

        characters = [c for c in map(chr, range(0x80, 0xE0200)) if matters(c)]
        self.assert_as_the_crate(["simple+lower"], in_lines(characters))
        self.assert_as_the_crate(["raw+fold"], in_lines([c for c in characters if c <= "\uffff"]))

    def test_stop_words(self):
        source = (harness.FIXTURES.parent.parent / "src/analysis/steps/stop_words.c").read_text()
        words = sorted({word for text in source.split('"')[3::2] for word in text.split()})
        self.assertGreater(len(words), 1500)
        self.assert_as_the_crate([f"whitespace+stop:{code}" for code in STOP_LANGUAGES], in_lines(words))

    def test_english_stems(self):
        self.assert_as_the_crate(["whitespace+stem:en"], in_lines(english_words(100_000)))

    def test_english_stems_up_to_026(self):
        index, wheels = harness.FIXTURES / "release-0.26" / "index", Path(os.environ["WHEELS"])
        regenerate.run_wheel(wheels, "0.26", "read", shutil.copytree(index, self.folder() / "copy"))
        script = """import sys, tantivy as t
builder = t.TextAnalyzerBuilder(t.Tokenizer.whitespace()).filter(t.Filter.stemmer("english"))
print("\\n".join(builder.build().analyze(sys.stdin.read())))"""
        words = english_words(30_000)
        env = {"PYTHONPATH": str(wheels / "0.26"), "PYTHONUTF8": "1"}
        theirs = harness.execute([sys.executable, "-c", script], input=" ".join(words).encode(), env=env).stdout
        ours = [token[0] for tokens in self.tokens("whitespace+stem:en", in_lines(words), index)[0] for token in tokens]
        self.assert_same([ours], [theirs.decode().split("\n")[:-1]])

    def test_other_stems_are_the_crates_or_come_with_a_warning(self):
        texts = [" ".join(PROSE).lower(), "wechseln japonaise divano evaluacion fartyget tvers şcoala ίσα l'un pc'en"]
        answers = ask_oracle(*({"chain": f"whitespace+stem:{code}", "texts": texts} for code in STEM_LANGUAGES))
        results = [self.tokens(f"whitespace+stem:{code}", texts) for code in STEM_LANGUAGES]
        exact = [(ours, theirs) for (ours, warned), theirs in zip(results, answers, strict=True) if not warned]
        self.assertGreaterEqual(len(exact), 4)
        for ours, theirs in exact:
            self.assert_same(ours, theirs)


def random_chain(rng):
    least = rng.randint(1, 3)
    sizes = f"{least}:{least + rng.randint(0, 4)}"
    tokenizer = rng.choice(["simple"] * 4 + ["whitespace", "raw", f"ngram:{sizes}", f"edge:{sizes}", r"regex:\w%2B"])
    filters = [f"long:{rng.choice([20, 30, 40, 64, 255])}", "lower", "fold", "alnum"]
    filters += [f"stop:{rng.choice(STOP_LANGUAGES)}", f"stem:{rng.choice(['en', 'en', 'pt', 'hu', 'ru'])}"]
    chosen = [step for step in filters if rng.random() < {"lower": 0.8, "alnum": 0.15}.get(step, 0.4)]
    if rng.random() < 0.3:
        rng.shuffle(chosen)
    return "+".join([tokenizer, *chosen])


class Applications(IngestCase):
    def hits(self, index, queries, *options):
        """The ids that each query finds. There is no warning."""
        paths = [f"search/{name_of(query)}/select/id.csv" for query in queries]
        done = harness.run("cat", *options, index, *paths)
        self.assertEqual(done.stderr, b"")
        tables = done.stdout.decode().split("_doc,id\n")[1:]
        return [sorted(int(row.split(",")[1]) for row in part.split()) for part in tables]

    def assert_same_hits(self, index, queries, answers, *options):
        asked = {query: hits for query, hits in zip(queries, answers, strict=True) if hits is not None}
        self.assertTrue(asked)
        self.assertEqual(dict(zip(asked, self.hits(index, list(asked), *options), strict=True)), asked)

    def application(self, seed):
        """A request to the oracle: a stored field, one that is not, and one of JSON, all under one random chain."""
        rng = random.Random(seed)
        name = rng.choice(["app", "app", "default"])
        schema = [ID, field("body", "text", name), field("hidden", "text", name), field("attrs", "json_object", name)]
        schema[1]["options"]["indexing"]["fieldnorms"] = rng.random() < 0.7
        schema[2]["options"]["stored"] = False
        texts = [*PROSE, *LONG_WORDS, *(sentence(rng) for _ in range(60))]
        rng.shuffle(texts)
        rows = [{"id": n, "body": text, "hidden": rng.choice(texts)} for n, text in enumerate(texts)]
        for row in rows[::9]:
            row |= {"attrs": {"a": {"b": rng.choice(texts)}}, "body": [row["body"], rng.choice(texts)]}
        phrases = [" ".join(rng.choice(texts).split()[: rng.randint(1, 3)]) for _ in range(40)]
        fields = ["body", "body", "hidden", "attrs.a.b"]
        return {
            "dir": str(self.folder()),
            "analyzers": {name: random_chain(rng)},
            "schema": schema,
            "segments": [rows[:100], rows[100:]],
            "queries": [f'id:9999 {rng.choice(fields)}:"{phrase}"' for phrase in phrases],
        }

    def test_random_chains_are_inferred(self):
        requests = [self.application(seed) for seed in SEEDS]
        for seed, request, answers in zip(SEEDS, requests, ask_oracle(*requests), strict=True):
            info = harness.cat(request["dir"], "fields/hidden/info").decode().split()[-3:]
            with self.subTest(seed=seed, chain=request["analyzers"], info=info):
                self.assertEqual(info[-1], "agreement=1.000")
                self.assert_same_hits(request["dir"], request["queries"], answers)

    def beside_numbers(self, name, chain, queries):
        """An index whose one stored text tells nothing of the chain, and tantivy's hits."""
        schema = [ID, field("key", "text", name), field("body", "text", name)]
        schema[2]["options"]["stored"] = False
        texts = [*PROSE[:27], "cafe", "To be, or not: of mice and men"]
        rows = [{"id": n, "key": f"{n:03}", "body": text} for n, text in enumerate(texts)]
        request = {"dir": str(self.folder()), "analyzers": {name: chain}, "schema": schema, "segments": [rows]}
        return request["dir"], ask_oracle({**request, "queries": queries})[0]

    def test_a_filter_that_no_stored_text_shows_gets_a_warning(self):
        for name in ("app", "default"):
            for step, query in {"fold": "body:café", "stem:en": "body:dogs", "stop:en": "+body:the +body:dogs"}.items():
                with self.subTest(name=name, step=step):
                    index, (hits,) = self.beside_numbers(name, f"simple+lower+{step}", [query])
                    self.assertTrue(hits)
                    done = harness.run("cat", index, f"search/{query}/count")
                    self.assertIn(f"also had {step};", done.stderr.decode())
                    self.assert_same_hits(index, [query], [hits], "--analyzer", f"{name}=simple+lower+{step}")

    def test_a_dictionary_without_those_filters_gets_none(self):
        queries = ["body:quickly", "body:quicks", "body:into", "body:dogs"]
        index, answers = self.beside_numbers("default", "simple+lower", queries)
        self.assert_same_hits(index, queries, answers)

    def test_its_own_terms_refute_the_chain_of_another_field(self):
        for name in ("app", "default"):
            for chain in ("whitespace", "ngram:3:3"):
                with self.subTest(name=name, chain=chain):
                    index, _ = self.beside_numbers(name, chain, [])
                    done = harness.run("cat", index, "fields/key/info", "search/body:Universities/count")
                    self.assertIn(f"--analyzer {name}=CHAIN", done.stderr.decode())

    def test_a_wildcard_past_the_stem_gets_a_warning(self):
        index, _ = self.beside_numbers("en_stem", "simple+long:40+lower+stem:en", [])
        self.assertIn(b'as its stem "run"', harness.run("cat", index, "search/body:Running*/count").stderr)
        self.assertEqual(self.hits(index, ["body:run*"]), [[4]])

    def test_a_field_s_name_is_not_its_tokenizer_s(self):
        index, _ = self.beside_numbers("default", "simple+lower", [])
        option, cause = ("--analyzer", "body=whitespace"), b'that of the field "body" is "default"'
        self.assertIn(cause, harness.run("cat", *option, index, "search/body:dogs/count").stderr)
        rows = self.file("rows.jsonl", '{"id":99,"body":"A-b"}\n')
        self.assertIn(cause, harness.run("ingest", *option, index, rows, check=False).stderr)

    def test_rows_that_fastfs_adds_are_found_by_the_application(self):
        requests = [self.application(seed) for seed in range(100, 106)]
        halves = [{**request, "dir": str(self.folder()), "segments": request["segments"][:1]} for request in requests]
        answers = ask_oracle(*requests, *halves)
        for request, half, wanted in zip(requests, halves, answers, strict=False):
            ((name, chain),) = request["analyzers"].items()
            rows = "".join(json.dumps(row) + "\n" for row in request["segments"][1])
            with self.subTest(chain):
                self.ingest("rows.jsonl", rows, "--analyzer", f"{name}={chain}", index=half["dir"])
                self.assertEqual(ask_oracle({**half, "segments": []}), [wanted])
                for path in (f"fields/{name}/postings.csv" for name in ("body", "hidden")):
                    self.assertEqual(self.postings(half["dir"], path), self.postings(request["dir"], path))

    def postings(self, index, path):
        """With ids in place of document numbers, which follow the order of the segments."""
        ids = {row["doc"]: row["value"] for row in table(harness.cat(index, "fast/id/values.csv"))}
        return sorted((row["term"], ids[row["doc"]], row["tf"]) for row in table(harness.cat(index, path)))


if __name__ == "__main__":
    unittest.main()
