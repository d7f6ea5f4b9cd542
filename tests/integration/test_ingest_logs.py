"""Logs of each kind, patterns, and lines that are set aside."""

import calendar
import contextlib
import gzip
import json
import lzma
import os
import unittest

from harness import cat, mounted, run
from ingesting import IngestCase, documents, field, kinds, schema_of

HIT = '192.0.2.7 - - [03/Feb/2025:10:00:00 +0100] "GET /a HTTP/1.1" 200 5 "-" "curl, like (a; b)"'
FIELDS = {"client": "192.0.2.7", "time": "2025-02-03T09:00:00Z", "method": "GET", "path": "/a"}
FIELDS |= {"protocol": "HTTP/1.1", "status": 200, "bytes": 5}
HIT_ROW = FIELDS | {"agent": "curl, like (a; b)"}
LEVELS = r"^(?<time>[^ ]+ [^ ]+) (?<level>[A-Z]+) (?<message>.*)"


def text(*lines):
    return "".join(line + "\n" for line in lines)


class Logs(IngestCase):
    def assert_lines(self, name, lines, *words, options=()):
        """`lines` gives each line's other fields."""
        rows = [{"line": line} | fields for line, fields in lines.items()]
        self.assert_loads(name, text(*lines), rows, *words, options=options)

    def test_any_text_loads_as_lines(self):
        for name in ("notes", "README.md", "messages.1", "a.out"):
            self.assert_lines(name, {"{not json": {}, "x=1": {}, "[INFO] up": {}})
        self.assert_lines("a.log", {"2025-02-03T09:00:00Z INFO main: started": {}})
        self.assert_lines("a.txt", {"a\tb": {}, "1\tx": {}}, "--format csv")
        self.assert_lines("a.txt", {'{"a":1}': {}}, "--format json")
        self.assert_refused("a.out", b"\x7fELF\x02\x01\x01\0\0", "no text")

    def test_access_logs(self):
        common = HIT.partition(' "-"')[0]
        lines = {HIT: HIT_ROW, common: FIELDS, common + " 0.5s": FIELDS | {"extra": "0.5s"}}
        lines |= {"example.org:443 " + HIT: HIT_ROW | {"vhost": "example.org:443"}}
        lines |= {HIT.replace("- -", "- al bo"): HIT_ROW | {"user": "al bo"}}
        lines |= {HIT.replace(" - -", ", 10.0.0.1, ::1 - -"): HIT_ROW | {"proxies": "10.0.0.1, ::1"}}
        for name in ("access.log", "access_log", "a.txt"):
            self.assert_lines(name, lines)
        self.assert_loads("a.log", text(*lines), list(lines.values()), options=["--format", "combined"])
        self.assert_lines("a.log", {HIT: {}}, options=["--format", "text"])
        index = self.folder()
        run("ingest", index, "-", input=text(HIT, HIT).encode())
        self.assertEqual(cat(index, "search/status:200/count"), b"2\n")

    def test_a_line_of_another_kind_is_kept_unless_the_format_was_named(self):
        lines = {'g" 200 5': {}, HIT: HIT_ROW, HIT + " ": HIT_ROW}
        self.assert_lines("a.log", lines, "not an access log", "first line 1")
        self.assert_refused("a.log", text(*lines), "line 1", "not an access log", options=["--format", "access"])

    def test_text_among_json_is_kept_in_a_log(self):
        content = text('{"a":1}', "panic: nil", "\tmain.go:7", '{"a":2,"b":"cu', '{"a":3}')
        rows = [{"a": 1}, {"line": "panic: nil\n\tmain.go:7"}, {"line": '{"a":2,"b":"cu'}, {"a": 3}]
        for name in ("app.log", "stdout"):
            self.assert_loads(name, content, rows, "not JSON", "2, first line 2")
        self.assert_refused("app.jsonl", content, "line 2")
        self.assert_refused("app.log", content, "line 2", options=["--format", "jsonl"])

    def test_a_log_is_never_refused_for_a_field_that_it_only_derives(self):
        index = self.index_with(field("line", "text"), field("status", "bool"))
        self.assert_loads("a.log", HIT, [{"line": HIT}], index=index)
        index, named = self.ingest("a.log", HIT), HIT.replace("192.0.2.7", "example.org")
        row = {key: value for key, value in HIT_ROW.items() if key != "client"}
        row |= {"line": named, "_dynamic": {"client": "example.org"}}
        self.assert_loads("b.log", named, [row], "do not fit", index=index)
        self.assert_lines("a.log", {"a=01/02/2024 b=1": {"a": "01/02/2024", "b": 1}}, "ambiguous", "a=date:dmy")

    def test_syslog_without_a_year_is_from_the_year_before_the_file_changed(self):
        lines = {
            "Dec 31 23:59:59 web1 cron[12]: job done": ("2024-12-31T23:59:59Z", {"program": "cron", "pid": 12}),
            "Jan  1 00:00:01 web1 kernel: job done": ("2025-01-01T00:00:01Z", {"program": "kernel"}),
            "Feb 29 01:02:03.25 web1 job done": ("2024-02-29T01:02:03.250Z", {}),
            "<34>Jan 2 00:00:00 web1 job done": ("2025-01-02T00:00:00Z", {"facility": "auth", "severity": "crit"}),
        }
        index, file = self.folder(), self.file("syslog.1", text(*lines))
        os.utime(file, (0, calendar.timegm((2025, 1, 1, 12, 0, 0))))
        said = run("ingest", index, file).stderr
        same = {"host": "web1", "message": "job done"}
        self.assertEqual(documents(index), [{"line": k, "time": t} | same | more for k, (t, more) in lines.items()])
        self.assertIn(b"no year, so the twelve months up to 2025-01-01", said)
        self.assertIn(b"UTC was assumed", said)

    def test_syslog_with_full_times(self):
        row = {"time": "2025-02-03T09:00:00.500Z", "host": "h", "program": "sshd", "pid": 7, "message": "a b"}
        data = r'[x@1 k="a\] \" b"][y@1]'
        sent = row | {"facility": "local4", "severity": "notice"}
        lines = {
            "2025-02-03T10:00:00.5+01:00 h sshd[7]: a b": row,
            "2025-02-03T10:00:00.5+0100 h sshd[7]: a b": row,
            "<165>1 2025-02-03T09:00:00.5Z h sshd 7 - - a b": sent,
            f"<165>1 2025-02-03T09:00:00.5Z h sshd 7 ID4 {data} \ufeffa b": sent | {"msgid": "ID4", "data": data},
            "<0>1 - - - - - -": {"facility": "kern", "severity": "emerg"},
        }
        self.assert_lines("messages", lines)

    def test_logfmt(self):
        time = "2023-11-14T22:13:20.500Z"
        lines = {
            r'time=2023-11-14T22:13:20.5Z msg="a \"b\"\n" n=1 ok=true': {"msg": 'a "b"\n', "n": 1, "ok": True},
            "ts=1700000000500 n=1 n=2 line=9 none=": {"ts": 1700000000500, "n": 2, "line_2": 9},
            "t=1700000000.5 time=3ms": {"t": 1700000000.5, "time_2": "3ms"},
            f"timestamp={time} time=1500000000": {"timestamp": time, "time_2": "1500000000"},
            "date=2023-11-14 time=22:13:20.5Z": {"date": "2023-11-14T00:00:00Z"},
            rf'time={time} msg="caf\u00E9 \\u003c \ud83d"': {"msg": r"café \u003c \ud83d"},
        }
        self.assert_lines("app.log", {line: fields | {"time": time} for line, fields in lines.items()}, "repeated keys")
        self.assert_lines("a.log", {'a=1 time="2024-01-31 12:00"': {"a": 1, "time": "2024-01-31T12:00:00Z"}}, "UTC")

    def test_a_prefix_is_not_taken_for_the_client(self):
        for prefix in ("web-1  | ", "[pod/a/b] ", "2024-03-01T00:00:00.1Z stdout F "):
            self.assert_lines("a.log", {prefix + HIT: {}})
        self.assertEqual(self.load("a.log", f"Mar  1 00:00:00 h nginx: {HIT}")[0][0]["message"], HIT)

    def test_a_leap_day_outside_the_assumed_year_gets_a_note(self):
        file = self.file("a.log", "Feb 29 12:00:00 h a[1]: x\n")
        for year, noted in ((2024, False), (2025, True)):
            os.utime(file, (0, calendar.timegm((year, 6, 1, 0, 0, 0))))
            self.assertEqual(b"29 February" in run("ingest", self.folder(), file).stderr, noted)

    def test_json_below_a_banner_gets_a_note(self):
        lines = "Starting up", '{"n":1}', '{"n":2}'
        self.assert_lines("a.log", {line: {} for line in lines}, "--format jsonl --skip-bad")
        self.assertEqual(self.load("a.log", text(*lines), "--format=jsonl", "--skip-bad=1")[0], [{"n": 1}, {"n": 2}])

    def test_w3c(self):
        first, second = "2025-02-03 09:00:00 192.0.2.7 GET /a - 200 15", "2025-02-03\t09:00:00\tshop one\t404"
        content = text(
            "#Software: IIS",
            "#Fields: date time c-ip cs-method cs-uri-stem cs-uri-query sc-status time-taken",
            first,
            "#Fields: date time cs(Host) sc-status",
            second,
        )
        row = {key: FIELDS[key] for key in ("time", "client", "method", "path", "status")}
        rows = [
            row | {"line": first, "time_taken": 15},
            {"line": second, "time": row["time"], "cs_host": "shop one", "status": 404},
        ]
        self.assert_loads("u_ex250203.log", content, rows)

    def test_a_line_that_does_not_match_the_pattern_continues_a_record(self):
        trace = "failed\nTraceback:\n\n  at main"
        first, second = f"2025-02-03 09:00:00 ERROR {trace}", "2025-02-03 09:00:01 INFO up"
        rows = [
            {"line": "  at rest"},
            {"line": first, "time": "2025-02-03T09:00:00Z", "level": "ERROR", "message": trace},
            {"line": second, "time": "2025-02-03T09:00:01Z", "level": "INFO", "message": "up"},
        ]
        content = text("  at rest", first, second)
        for saved in (content, content.replace("\n", "\r\n")):
            self.assert_loads("a.log", saved, rows, "first line 1", "UTC", options=["--pattern", LEVELS])
        many = self.load("a.log", text(first, second) * 9000, "--pattern", LEVELS)[0]
        self.assertEqual(many, rows[1:] * 9000)
        rows = [{"line": "took 5\nmore 6", "ms": 5}]
        self.assert_loads("a.log", "took 5\nmore 6\n", rows, options=["--pattern", r"^took.* (?<ms>\d+)$"])
        self.assert_loads("a.csv", "a\n1\n", [{"a": 1}], "pattern was not used", options=["--pattern", LEVELS])

    def test_a_group_called_line_leaves_the_record_whole(self):
        row = {"line": "db.c:42 disk full\n  at main", "file": "db.c", "line_2": 42}
        self.assert_loads("a.log", row["line"], [row], options=["--pattern", r"^(?<file>[\w.]+):(?<line>\d+)"])

    def test_patterns_that_cannot_be_used(self):
        for pattern, word in (("(?<a>", b"bad pattern"), (r"(\d+)", b"no named group")):
            done = run("ingest", "--pattern", pattern, self.folder(), self.file("a.log", "x\n"), check=False)
            self.assertEqual(done.returncode, 2)
            self.assertIn(word, done.stderr)
        options = ["--pattern", r"^(?<a>(\w+\s?)*)$"]
        self.assert_refused("a.log", "ok\n" + "a" * 60 + "!\n", "line 2", "backtracks", options=options)


class BadRecords(IngestCase):
    def test_the_rest_loads_and_the_bad_one_is_kept(self):
        ones = [{"a": 1}, {"a": 3}]
        cases = [
            ("a.log", [HIT, HIT[:-4], HIT], [HIT_ROW | {"line": HIT}] * 2, "not an access log"),
            ("a.jsonl", ['{"a":1}', '{"a":2,"b":"cu', '{"a":3}'], ones, "bad JSON"),
            ("a.jsonl", ['{"a":1}', '{"a":', '{"a":3}'], ones, "JSON"),
            ("a.jsonl", ['{"a":1}', "[INFO] up", '{"a":3}'], ones, "expected an object"),
            ("a.json", ['{"a":1}', '{\n "b": [\n  {"a": 2},\n  oops]\n}', '{"a":3}'], ones, "bad JSON"),
            ("a.jsonl", ['{"a":1}', '{"b":1,"b":2}', '{"a":3}'], ones, "twice"),
            ("a.log", ["café", "bad \\xe9", "x"], [{"line": "café"}, {"line": "x"}], "0xe9"),
            ("a.csv", ["a,b", "a,b", "1,", "3,"], ones, "repeats the header"),
            ("a.csv", ["a,b", "2", "1,", "3,"], ones, "expected 2 cells"),
            ("a.csv", ["a,b", '2,"cut', "1,", "3,"], ones, "never closed"),
        ]
        for name, lines, rows, reason in cases:
            with self.subTest(lines):
                index, content = self.folder(), text(*lines).encode().replace(b"\\xe9", b"\xe9")
                self.assert_loads(name, content, rows, "set aside: 1", options=["--skip-bad", "1"], index=index)
                (aside,) = map(json.loads, next(index.rglob("*.skipped")).read_text().splitlines())
                self.assertEqual((aside["line"], aside["record"]), (2, lines[1]))
                self.assertIn(reason, aside["reason"])

    def test_a_footer_does_not_turn_a_column_to_text(self):
        content = "day,n\n2024-01-31,1\nTotal,1\n"
        rows, said = self.load("a.csv", content, "--skip-bad", "1")
        self.assertEqual(rows, [{"day": "2024-01-31T00:00:00Z", "n": 1}])
        self.assertNotIn("taken as a row", said)
        self.assertEqual(kinds(schema_of(self.ingest("a.csv", "zip\n12345\n01234\n", "--skip-bad", "1")))["zip"], "raw")

    def test_misfits_and_undecodable_bytes_are_bad_records(self):
        options, index = ["--skip-bad", "1"], self.ingest("a.csv", "a\n0\n")
        self.assert_loads("a.csv", "a\nx\n1\n", [{"a": 1}], 'line 2, column "a"', options=options, index=index)
        wide = "a\n1\nb\ud800c\n3\n".encode("utf-16", "surrogatepass")
        self.assert_loads("a.csv", wide, [{"a": 1}, {"a": 3}], "line 3", options=[*options, "--encoding", "UTF-16"])

    def test_what_cannot_be_set_aside(self):
        options = ["--skip-bad", "1"]
        self.assert_refused("a.csv", "a,b\n1\n2\n3,4\n", "line 3", "more than skip-bad", options=options)
        self.assert_refused("a.json", '[{"a":1},\n{"a":oops},\n{"a":3}]', "line 2", options=options)
        self.assert_refused("a.csv", b"\xe9,b\n1,2\n", "line 1", "0xe9", options=options)
        self.assert_refused("a.jsonl.gz", gzip.compress(b'{"a":1}\n')[:-2], "cut short", options=options)


class Growing(IngestCase):
    def test_a_close_half_way_changes_nothing(self):
        """Closing a copy of the descriptor has the file checked as if it ended there."""
        cases = [
            ("a.log", text(*[HIT] * 10, "oops", HIT).encode(), ["skip-bad=1"]),
            (
                "a.log",
                text("2025-02-03 09:00:00 ERROR a", " b", "2025-02-03 09:00:01 INFO c").encode(),
                [f"pattern={LEVELS}"],
            ),
            ("a.csv", "id,name\n1,Hano\u0301i\n2,Hanoi".encode("cp1258"), ["encoding=CP1258"]),
            ("a.json", b'{"n":[1],"r":[{"a":1},{"a":2}],"z":{}}', ["records=r"]),
            ("a.jsonl.gz", gzip.compress(b'{"j":{"a":1,"a":"2024-01-31_12:00:00Z"}}') + bytes(99), []),
            ("a.csv.xz", lzma.compress("a,b\n1,2\n".encode("utf-16")), ["encoding=UTF-16"]),
        ]
        for name, content, options in cases:
            index = self.folder()
            with self.subTest(options), mounted(index, *options) as point:
                with open(point / "ingest" / name, "wb", buffering=0) as file:
                    for at in range(0, len(content), step := len(content) // 25 + 1):
                        file.write(content[at : at + step])
                        with contextlib.suppress(OSError):
                            os.close(os.dup(file.fileno()))
                expected = self.ingest(name, content, *(f"--{option}" for option in options))
                self.assertEqual((point / "store/docs.jsonl").read_bytes(), cat(expected, "store/docs.jsonl"))


if __name__ == "__main__":
    unittest.main()
