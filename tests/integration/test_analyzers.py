"""Analyzers that are declared, inferred or unknown, in searching and in writing."""

import json
import os
import re
import shutil
import sys
import unittest

import harness
import indexes
from harness import cat, run
from ingesting import IngestCase, field, index_files, table

CHAIN = "simple+lower+fold+stop:en+stem:en"
TEXTS = ["The Running foxes", "A café of the universities", "it is jumping, and they jumped", "Naïve dogs were added"]
ROWS = "".join(json.dumps({"body": text, "hidden": text}) + "\n" for text in TEXTS)

# Splits at commas. Some texts make it misbehave.
PROGRAM = """
import json, os, sys, time
for line in sys.stdin:
    text = json.loads(line)
    if text == "quit":
        break
    if text == "hang":
        time.sleep(100)
    parts = [str(os.getpid())] if text == "pid" else sys.argv[1:] if text == "argv" else text.split(",")
    answer = json.dumps([[part, n, 0, 1] for n, part in enumerate(parts)][::-1])
    wrong = {"garbage": "hello", "far": '[["a",0,0,99]]', "twice": "[]\\n[]", "flood": " " * 99999}
    os.write(1, (wrong.get(text, answer) + "\\n").encode())
"""


def declare(chain, name="app"):
    return ("--analyzer", f"{name}={chain}")


def analyzer(text):
    settings = dict(line.split("=", 1) for line in text.decode().splitlines())
    return [settings[key] for key in ("analyzer", "analyzer_source", "agreement")]


class AnalyzerCase(IngestCase):
    def index(self, chain=CHAIN, name="app", stored=True, rows=ROWS):
        schema = [field("body", "text", name), field("hidden", "text", name), field("n", "u64")]
        schema[0]["options"]["stored"], schema[1]["options"]["stored"] = stored, False
        options = ("--schema", self.file("schema.json", json.dumps(schema)), *declare(chain, name))
        return self.ingest("rows.jsonl", rows, *options)

    def info(self, index, name="body", options=()):
        return analyzer(cat(index, f"fields/{name}/info", options=options))

    def count(self, index, query, *options):
        """The number of hits, and the warning."""
        done = run("cat", *options, index, f"search/{query}/count")
        return int(done.stdout), done.stderr.decode()

    def terms(self, index, text, *options):
        return [row["term"] for row in table(cat(index, f"fields/body/analyze/{text}/tokens.csv", options=options))]


class Searching(AnalyzerCase):
    def test_a_chain_is_inferred_also_for_a_field_that_is_not_stored(self):
        index = self.index()
        for name in ("body", "hidden"):
            self.assertEqual(self.info(index, name), [CHAIN, "inferred", "1.000"])
            self.assertEqual(self.count(index, f'{name}:"Cafés in a university"'), (1, ""))
        self.assertEqual(self.info(index, "n"), ["", "", ""])

    def test_n_grams_are_inferred(self):
        for chain in ("ngram:2:6+lower", "ngram:3:10", "edge:2:5+lower"):
            index = self.index(chain)
            self.assertEqual(self.info(index), [chain, "inferred", "1.000"])
            self.assertEqual(self.count(index, 'body:"The Runn"'), (1, ""))

    def test_a_replaced_default_is_noticed(self):
        index = self.index(name="default")
        self.assertEqual(self.info(index), [CHAIN, "inferred", "1.000"])
        self.assertEqual(self.count(index, "body:runs"), (1, ""))

    def test_a_word_that_is_the_stem_of_another_is_stemmed_too(self):
        texts = ("experimental results", "an experiment", "two experiments")
        index = self.index("default+stem:en", "default", rows="".join(json.dumps({"body": t}) + "\n" for t in texts))
        self.assertEqual(harness.cat(index, "search/body:experiment/hits.csv").split()[1:], [b"1", b"2"])

    def test_without_stored_text_the_dictionary_can_refute_a_built_in_chain(self):
        index = self.index("whitespace", "default", stored=False)
        self.assertEqual(self.info(index), ["verbatim", "unknown", ""])
        count, warning = self.count(index, "body:Running")
        self.assertEqual(count, 1)
        self.assertIn("contradicts the built-in", warning)
        index = self.index("en_stem", "en_stem", stored=False)
        self.assertEqual(self.info(index), ["simple+long:40+lower+stem:en", "builtin", ""])

    def test_a_default_without_its_limit_is_noticed(self):
        word, numbers = "Abc" * 20, " ".join(map(str, range(999)))
        index = self.index("simple+lower", "default", rows=json.dumps({"body": f"{numbers} /{word}/"}))
        self.assertEqual(self.count(index, f"body:{word}"), (1, ""))

    def test_a_default_that_keeps_punctuation_is_noticed(self):
        rows = [json.dumps({"body": text}) + "\n" for text in ["user example org"] * 40 + ["user@example.org"]]
        index = self.index("whitespace+lower", "default", rows="".join(rows))
        self.assertEqual(self.count(index, 'body:"user@example.org"'), (1, ""))

    def test_one_accent_among_many_rows_is_found(self):
        rows = [json.dumps({"body": f"Row number {n}"}) + "\n" for n in range(3000)]
        rows[2345] = '{"body":"Zoë"}\n'
        index = self.index("default+fold", "default", rows="".join(rows))
        self.assertEqual(self.count(index, "body:Zoë"), (1, ""))

    def test_a_word_that_only_its_stem_finds_gets_a_closer_look(self):
        rows = [json.dumps({"body": f"red fox w{n}"}) + "\n" for n in range(200)]
        rows[101] = '{"body":"running dogs"}\n'
        index = self.index("default+stem:en", "default", rows="".join(rows))
        self.assertEqual(self.count(index, "body:running"), (1, ""))

    def test_built_in_chains_agree(self):
        self.assertEqual(self.info(indexes.DEMO), ["simple+long:40+lower", "builtin", "1.000"])
        self.assertEqual(self.info(indexes.DEMO, "level"), ["raw", "builtin", "1.000"])

    def test_no_zero_is_silent(self):
        words = self.file("words", "foxes\nthey\nwere\n")
        for index in (self.index(stored=False), self.index(f"simple+lower+stop:@{words}")):
            self.assertEqual(self.info(index), ["verbatim", "unknown", ""])
            count, warning = self.count(index, "body:Running")
            self.assertEqual(count, 0)
            self.assertIn("--analyzer app=CHAIN", warning)
            self.assertEqual(self.count(index, "body:Running", *declare("verbatim")), (0, ""))
        self.assertIn("the nearest is simple+lower", warning)

    def test_a_part_of_a_language_s_stop_words_is_not_taken_for_all(self):
        """In a text too long for its tokens to be counted."""
        words, text = self.file("words", "the\n"), "the fox and a dog " + "ran far away " * 50
        index = self.index(f"simple+stop:@{words}", rows=json.dumps({"body": text + " ".join(map(str, range(999)))}))
        self.assertEqual(self.info(index), ["verbatim", "unknown", ""])

    def test_a_declared_chain_is_used_though_the_index_contradicts_it(self):
        index = self.index()
        self.assertEqual(self.info(index, options=declare(CHAIN)), [CHAIN, "declared", "1.000"])
        self.assertEqual(self.info(index, options=declare("raw")), ["raw", "declared", "0.000"])
        count, warning = self.count(index, "body:Running", *declare("raw"))
        self.assertEqual(count, 0)
        self.assertIn(f"its terms fit {CHAIN}", warning)

    def test_damaged_stored_text_leaves_a_built_in_chain_alone(self):
        index = indexes.copy(indexes.DEMO, self.folder())
        for store in index.glob("*.store"):
            store.write_bytes(b"gone")
        self.assertEqual(self.info(index), ["simple+long:40+lower", "builtin", ""])
        self.assertEqual(self.count(index, "body:Timeout"), self.count(indexes.DEMO, "body:timeout"))

    def test_through_a_mount(self):
        index, tokens = self.index(stored=False), "fields/body/analyze/The Cafés%2Fdogs/tokens.csv"
        with harness.mounted(index, f"analyzer=app={CHAIN}") as point:
            self.assertEqual((point / tokens).read_text(), "term,position,start,end\ncafe,1,4,10\ndog,2,11,15\n")
            self.assertEqual(analyzer((point / "fields/body/info").read_bytes()), [CHAIN, "declared", ""])
            (point / "ingest/more.jsonl").write_text('{"body":"It runs"}\n')
            self.assertEqual((point / "search/body:running/count").read_text(), "2\n")
            self.assertEqual((point / "errors").read_text(), "")
        with harness.mounted(index) as point:
            self.assertEqual((point / "search/body:running/count").read_text(), "0\n")
            self.assertIn("--analyzer app=CHAIN", (point / "errors").read_text())


class Writing(AnalyzerCase):
    def test_nothing_is_guessed(self):
        for name in ("app", "default"):
            index = self.index(name=name)
            self.assert_refused("a.jsonl", ROWS, CHAIN, f"--analyzer {name}=inferred", index=index)
            self.assert_refused("a.jsonl", ROWS, "contradicts", index=index, options=declare("simple+lower", name))
            self.assert_refused("a.jsonl", ROWS, "only for searching", index=index, options=declare("verbatim", name))
            self.ingest("a.jsonl", ROWS, *declare("inferred", name), index=index)
            self.assertEqual(self.count(index, "hidden:runs"), (2, ""))

    def test_an_applications_index_is_checked_in_depth(self):
        rows = [json.dumps({"body": f"plain words number w{n}"}) + "\n" for n in range(20000)]
        rows[10001] = '{"body":"Café noir"}\n'
        index = self.index("default+fold", "default", rows="".join(rows))
        shutil.rmtree(index / ".fastfs")
        self.assert_refused("a.jsonl", '{"body":"crème"}', "--analyzer default=inferred", index=index)

    def test_one_odd_token_stops_a_delete(self):
        rows = [json.dumps({"body": f"plain words number w{n}"}) + "\n" for n in range(6000)]
        chain = f"default+stop:@{self.file('words', 'acme')}"
        index = self.index(chain, "default", rows="".join([*rows, '{"body":"acme rocket"}']))
        source, agreement = self.info(index)[1:]
        self.assertTrue(source == "builtin" and 0.99 <= float(agreement) < 1)
        done = run("delete", "--yes", index, 'body:rocket -body:"acme rocket"', check=False)
        self.assertEqual((done.returncode, b"not borne out" in done.stderr), (1, True))

    def test_inferred_needs_stored_text(self):
        index = self.index(stored=False)
        self.assert_refused("a.jsonl", ROWS, "no stored text", index=index, options=declare("inferred"))

    def test_stems_are_those_of_the_release(self):
        schema = self.file("schema.json", json.dumps([field("body", "text", "en_stem")]))
        for options, stem in ((("--release", "0.26"), "univers"), ((), "universiti")):
            index = self.ingest("a.csv", "body\nuniversity\n", "--schema", schema, *options)
            self.ingest("a.csv", "body\nuniversity\n", index=index)
            self.assertEqual(cat(index, "fields/body/terms.csv").decode().split()[1:], [f"{stem},2,{stem}"])
            self.assertEqual(self.count(index, "Universities"), (2, ""))

    def test_stems_are_exact_or_refused(self):
        """No libstemmer has the German rules of both releases."""
        schema = self.file("schema.json", json.dumps([field("body", "text", "app")]))
        rows, refusals = self.file("a.csv", "body\nwechseln\n"), 0
        for release, stem in (("0.26", "wechseln"), ("0.27", "wechsel")):
            index, options = self.folder(), ("--schema", schema, "--release", release, *declare("simple+stem:de"))
            done = run("ingest", *options, index, rows, check=False)
            refusals += done.returncode
            if done.returncode:
                self.assertIn(b"libstemmer", done.stderr)
            else:
                self.assertEqual(harness.ls(index, "idx/body"), [stem])
        self.assertGreater(refusals, 0)

    def test_a_missing_libstemmer_is_named_and_never_guessed_around(self):
        russian, english = self.index("simple+lower+stem:ru", rows='{"body":"красные книги"}\n'), self.index()
        (broken := self.scratch / "libraries").mkdir()
        (broken / re.search(r"libstemmer\.so[.\w]*", (harness.BUILD / "config.h").read_text())[0]).touch()
        env = {"LD_LIBRARY_PATH": str(broken)}
        for options in ((), declare("simple+lower+stem:ru")):
            done = run("cat", *options, russian, "search/body:книга/count", check=False, env=env)
            self.assertEqual((done.returncode, done.stdout), (1, b""))
            self.assertIn(b"needs the library libstemmer", done.stderr)
        self.assertEqual(run("cat", *declare(CHAIN), english, "search/body:fox/count", env=env).stdout, b"1\n")

    def test_marks_that_became_letters(self):
        index = self.index("default", "default", rows='{"body":"x\\u0363y \\u0c04"}\n')
        self.assertEqual(harness.ls(index, "idx/body"), ["x\u0363y", "\u0c04"])


class Declaring(AnalyzerCase):
    def test_mistakes_are_wrong_usage(self):
        mistakes = {
            "app": "NAME=CHAIN",
            "app=": "not a tokenizer",
            "app=lower": "a chain starts with",
            "app=simple+raw": "not a filter",
            "app=simple+": "not a filter",
            "app=simple:3": "takes no argument",
            "app=ngram": "ngram:MIN:MAX",
            "app=ngram:3:2": "MIN <= MAX",
            "app=edge:0:2": "1 <= MIN",
            "app=raw+long:x": "number of bytes",
            "app=raw+stop:ta": "one of en",
            "app=raw+stem:xx": "one of en",
            "app=raw+compound:de": "@FILE",
            f"app=raw+stop:@{self.scratch}/none": "No such file",
            f"app=raw+stop:@{self.file('latin', bytes([0xE9]))}": "not UTF-8",
            "app=regex:(": "parenthesis",
            "app=regex:5%": "%25",
            "app=regex:[a-z]++lower": "in a pattern as %2B",
            "app=regex:[a&&b]": "&&",
            "app=exec: ": "needs a command",
            "app=raw" + "+lower" * 12: "at most 12 steps",
        }
        for declaration, words in mistakes.items():
            with self.subTest(declaration):
                done = run("ls", "--analyzer", declaration, indexes.DEMO, check=False)
                self.assertEqual(done.returncode, 2)
                self.assertIn(words, done.stderr.decode())
        self.assertIn(b"twice", run("ls", *declare("raw"), *declare("raw"), indexes.DEMO, check=False).stderr)

    def test_escapes_names_and_files(self):
        index, words = self.index(stored=False), self.file("a+b", "\ufeffdampf\r\nschiff\r\n")
        self.assertEqual(self.terms(index, "5%25 c++", *declare(r"regex:\w[%25%2B]%2B")), ["5%", "c++"])
        self.assertEqual(self.terms(index, "getTheRows", *declare("source_code_default+stop:en")), ["get", "rows"])
        chain = "raw+compound:@" + str(words).replace("+", "%2B")
        self.assertEqual(self.terms(index, "dampfschiff", *declare(chain)), ["dampf", "schiff"])


class Commands(AnalyzerCase):
    def setUp(self):
        super().setUp()
        self.chain = f"exec:{sys.executable} -S {self.file('commas.py', PROGRAM)} $HOME a%20b+lower"
        self.commas = self.index(self.chain, rows='{"body":"New York,Oslo"}\n{"body":"York"}\n')

    def test_it_writes_and_searches_without_a_shell(self):
        self.assertEqual(harness.ls(self.commas, "idx/body"), ["new york", "oslo", "york"])
        self.assertEqual(self.count(self.commas, 'body:"NEW YORK,oslo"', *declare(self.chain)), (1, ""))
        self.assertEqual(self.terms(self.commas, "argv", *declare(self.chain)), ["$home", "a b"])
        self.assertEqual(self.terms(self.commas, '"é\\%0A', *declare(self.chain)), ['"é\\\n'])

    def test_it_lives_on_and_is_started_again_after_a_failure(self):
        paths = [f"fields/body/analyze/{text}/tokens.tsv" for text in ("pid", "pid", "quit", "pid")]
        done = run("cat", *declare(self.chain), self.commas, *paths, check=False)
        first, second, third = (int(line.split()[0]) for line in done.stdout.splitlines() if line[:1].isdigit())
        self.assertEqual(first, second)
        self.assertNotEqual(first, third)
        self.assertIn(b"ended without an answer", done.stderr)
        self.assertFalse(os.path.exists(f"/proc/{third}"))

    def test_a_wrong_answer_loses_nothing(self):
        faults = {"garbage": "its answer", "far": "within the text", "twice": "than one line", "flood": "bytes long"}
        for text, words in faults.items():
            self.assert_refused("a.csv", f"body\n{text}\n", words, index=self.commas, options=declare(self.chain))
        missing = declare(f"exec:{self.scratch}/none")
        self.assert_refused("a.csv", "body\nx\n", "cannot start it", index=self.commas, options=missing)

    def test_time_out(self):
        before, rows = index_files(self.commas), self.file("a.csv", "body\nhang\n")
        done = run("ingest", *declare(self.chain), self.commas, rows, check=False, env={"FASTFS_EXEC_SECONDS": "1"})
        self.assertIn(b"no answer within 1 s", done.stderr)
        self.assertEqual(index_files(self.commas), before)

    def test_where_it_is_refused(self):
        for options in (("-o", f"analyzer=app={self.chain}"), (*declare(self.chain), "-o", "allow_other")):
            point = self.folder()
            self.addCleanup(harness.unmount, point)
            done = run(self.commas, point, *options, check=False)
            self.assertEqual(done.returncode, 2)
            self.assertIn(b"exec: is refused", done.stderr)

    def test_an_index_cannot_name_it(self):
        meta = self.commas / "meta.json"
        meta.write_text(meta.read_text().replace('"app"', f'"exec:touch {self.scratch}/ran"'))
        self.assertEqual(self.info(self.commas)[1], "inferred")
        self.assertFalse((self.scratch / "ran").exists())

    def test_a_mount_in_the_background_finds_a_relative_path(self):
        harness.need_mount()
        point, program = self.folder(), self.file("commas.py", PROGRAM)
        self.addCleanup(harness.unmount, point)
        option = declare(f"exec:{sys.executable} -S commas.py+lower")
        harness.execute(["env", "-C", program.parent, harness.FASTFS, self.commas, point, *option])
        self.assertEqual((point / "search/body:OSLO/count").read_text(), "1\n")


if __name__ == "__main__":
    unittest.main()
