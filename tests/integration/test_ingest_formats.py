"""Every input format, and files as people really save them."""

import bz2
import csv
import gzip
import io
import json
import lzma
import os
import pty
import random
import subprocess
import unittest
import zipfile

from harness import FASTFS, TIMEOUT, cat, execute, run
from ingesting import IngestCase, documents, kinds, schema_of, table

CLEAN = "id,name,price,day\n1,Zoë Ng,1234.5,2024-01-31\n2,Bo,0.25,2024-02-01\n"
ROWS = [
    {"id": 1, "name": "Zoë Ng", "price": 1234.5, "day": "2024-01-31T00:00:00Z"},
    {"id": 2, "name": "Bo", "price": 0.25, "day": "2024-02-01T00:00:00Z"},
]
LINES = "".join(json.dumps(row) + "\n" for row in ROWS)


def zstd(data):
    return execute(["zstd", "-c"], input=data).stdout


def zipped(files, method=zipfile.ZIP_DEFLATED):
    with zipfile.ZipFile(buffer := io.BytesIO(), "w", method) as archive:
        for name, content in files.items():
            archive.writestr(name, content)
    return buffer.getvalue()


class Formats(IngestCase):
    def test_every_spelling_of_a_table_gives_the_same_index(self):
        spellings = [
            ("a.csv", CLEAN.replace(",", ";")),
            ("a.csv", CLEAN.replace(",", "|")),
            ("a.csv", CLEAN.replace(",", "\t")),
            ("a.tsv", CLEAN.replace(",", "\t")),
            ("A.CSV", "\ufeff" + CLEAN.replace("\n", "\r\n")),
            ("a.csv", CLEAN.replace("\n", "\r")),
            ("a.csv", CLEAN.rstrip()),
            ("a.csv", "\n" + CLEAN.replace("\n", "\n\n,,,\n")),
            ("a.csv", "Sales, 2024\n\n" + CLEAN),
            ("a.csv", "Sales,,,\n" + CLEAN),
            ("a.csv", "sep=;\n" + CLEAN.replace(",", ";")),
            ("a.csv", CLEAN.replace(",", " , ")),
            ("a.csv", CLEAN.replace("\n", ",,\n")),
            ("a.csv", 'id,name,price,day\n"1","Zoë Ng","1,234.50","Jan 31, 2024"\n2,Bo,2.5e-1,1 Feb 2024\n'),
            ("a.csv", "id;name;price;day\n1;Zoë Ng;1.234,5;31.01.2024\n2;Bo;0,25;01.02.2024\n"),
            ("a.csv", CLEAN.replace("2024-01-31", "1/31/2024").replace("2024-02-01", "2/1/2024 12:00 AM")),
            ("a.csv", CLEAN.replace("2024-01-31", "31/01/2024").replace("2024-02-01", "01/02/2024")),
            ("a.jsonl", LINES),
            ("a.ndjson", "\ufeff" + LINES.replace("\n", "\r\n\r\n")),
            ("a.json", json.dumps(ROWS)),
            ("a.json", json.dumps(ROWS, indent=2, ensure_ascii=False)),
            ("a.log", LINES),
            ("no-suffix", LINES),
            ("a.csv.gz", gzip.compress(CLEAN.encode())),
            ("a.csv.gz", gzip.compress(CLEAN[:20].encode()) + gzip.compress(CLEAN[20:].encode())),
            ("a.csv.zst", zstd(CLEAN.encode())),
            ("a.log.2.gz", gzip.compress(LINES.encode())),
            ("a.jsonl-20240131.zst", zstd(LINES.encode())),
            ("a.csv.gz", gzip.compress(CLEAN.encode()) + bytes(300000)),
            ("a.csv.zst", zstd(CLEAN.encode()) + bytes(512)),
            ("a.csv.bz2", bz2.compress(CLEAN[:20].encode()) + bz2.compress(CLEAN[20:].encode()) + bytes(512)),
            ("a.csv.xz", lzma.compress(CLEAN[:20].encode()) + lzma.compress(CLEAN[20:].encode())),
            ("a.csv.zip", zipped({"x": CLEAN}, zipfile.ZIP_STORED)),
            ("export.zip", zipped({"d/": "", "d/é.csv": CLEAN, "__MACOSX/d/._é.csv": "x"})),
            ("a.ndjson", "".join('{"index":{"_id":"1"}}\n' + line for line in LINES.splitlines(True))),
            ("a.json", json.dumps({"n": [{}], "hits": {"hits": ROWS, "n": 2}}, indent=1), "--records", "hits.hits"),
            ("a.log", "".join(json.dumps({"r": [row]}) for row in ROWS), "--records", "r"),
            ("a.csv", "Account,Demo\r\nFrom,2024-01-01\r\n" + CLEAN, "--skip", "2"),
            ("a.txt", CLEAN.partition("\n")[2].replace(",", ";"), "--columns", "id,name,price,day"),
            ("a.csv", CLEAN.replace("price", "cost"), "--skip", "1", "--columns", "id,name,price,day"),
        ]
        schema, later = schema_of(self.ingest("a.csv", CLEAN)), self.ingest("a.csv", CLEAN)
        for name, content, *options in spellings:
            with self.subTest(name=name, content=content[:200]):
                index = self.ingest(name, content, *options)
                self.assertEqual(documents(index), ROWS)
                self.assertEqual(schema_of(index), schema)
                self.ingest(name, content, *options, index=later)
        self.assertEqual(documents(later), ROWS * (len(spellings) + 1))

    def test_a_refusal_names_the_option_that_helps(self):
        self.assert_refused("a.csv", "1,red\n2,blue\n", "--columns")
        self.assert_refused("a.csv", "Account,Demo\nFrom,2024-01-01\nday,item,n\n", "--skip")
        self.assert_refused("a.csv", "1,red\n", "3 cells as in the columns", options=["--columns", "a,b,c"])
        self.assert_loads("a.tsv", "a,b\nx,y\n", [{"a,b": "x,y"}], "--format csv")

    def test_repeated_and_empty_names(self):
        rows = [{"a": 1, "a_3": 2, "column3": 3, "a_2": 4, "a_4": 5, "column6": 6}]
        self.assert_loads("a.csv", "a,a,,a_2,a,\n1,2,3,4,5,6\n", rows, "header: 4", 'column 2 was named "a_3"')
        self.assert_loads("a.csv", "a,b,,\n1,2,,\n3,4\n", [{"a": 1, "b": 2}, {"a": 3, "b": 4}])

    def test_backslashes_are_undone_only_in_our_own_tsv(self):
        cells = 'C:\\\\x\t "a\\tb\\n" \n'
        rows = [{"p": "C:\\x", "q": ' "a\tb\n" '}]
        self.assert_loads("a.tsv", "_doc\tp\tq\n0\t" + cells, rows)
        self.assert_loads("a.tsv", "p\tq\n" + cells, rows, options=["--format", "tsv-escaped"])
        self.assert_loads("a.tsv", "p\tq\n" + cells, [{"p": "C:\\\\x", "q": "a\\tb\\n"}])
        rows = [{"p": " a; b; c; d; e ", "q": ""}, {"q": "x"}]
        self.assert_loads("a.csv", '_doc,p,q\n0, a; b; c; d; e ,""\n1,,x\n', rows)

    def test_ditto_marks_that_join_rows_of_tsv_get_a_note(self):
        content = 'a\tb\ncap\t"\nbag\t"\n'
        self.assert_loads("a.tsv", content, [{"a": "cap", "b": "\nbag\t"}], "quotes on line 2", "tsv-escaped")
        rows = [{"a": "cap", "b": '"'}, {"a": "bag", "b": '"'}]
        self.assert_loads("a.tsv", content, rows, options=["--format", "tsv-escaped"])
        self.assert_loads("a.tsv", 'a\tb\ncap\t"x\ny"\n', [{"a": "cap", "b": "x\ny"}])

    def test_json_around_the_records(self):
        wrapped = {"data": {"Records": [{"n": 1}, {"n": 2}]}}
        self.assert_loads("a.json", json.dumps(wrapped), [wrapped], "--records data.Records ")
        self.assert_loads("a.jsonl", (json.dumps(wrapped) + "\n") * 2, [wrapped] * 2)
        self.assert_refused("a.json", json.dumps(wrapped), 'no array at "data.r"', options=["--records", "data.r"])
        self.assert_refused("a.json", json.dumps(wrapped), "expected the array", options=["--records", "data"])
        self.assert_refused("a.json", json.dumps(wrapped)[:-1], "cut short", options=["--records", "data.Records"])
        bulk = '{"create":{}}\n{"index":{}}\n{"delete":{"_id":"1"}}\n{"update":{"_id":"1"}}\n{"doc":{}}\n'
        self.assert_refused("a.ndjson", bulk, "line 3", '"delete"')
        self.assert_loads("a.ndjson", bulk, [{"index": {}}], "bulk", "aside: 2", options=["--skip-bad", "2"])
        self.assert_loads("a.jsonl", '{"index":{"n":1}}\n' * 2, [{"index": {"n": 1}}] * 2)

    def test_files_that_are_no_text_are_named(self):
        cases = [
            ("a.xlsx", zipped({"[Content_Types].xml": "", "xl/workbook.xml": ""}), "workbook"),
            ("a.csv", bytes.fromhex("d0cf11e0a1b11ae1") + bytes(99), "workbook"),
            ("a.parquet", b"PAR1\x15\x04\x15\xa0", "Parquet"),
            ("a.tgz", gzip.compress(b"a.csv".ljust(257, b"\0") + b"ustar\x0000"), "tar archive"),
            ("a.csv", CLEAN.encode("utf-16"), "UTF-16 text"),
            ("a.csv.gz", gzip.compress(CLEAN.encode("utf-32")), "UTF-32 text"),
            ("a.zip", zipped({"a.csv": CLEAN, "b.csv": CLEAN}), "2 files"),
            ("a.zip", zipped({}), "0 files"),
            ("a.zip", zipped({"a.csv": CLEAN}, zipfile.ZIP_LZMA), "unzip it first"),
            ("a.csv.xz", lzma.compress(lzma.compress(CLEAN.encode())), "compressed twice"),
        ]
        for name, content, word in cases:
            with self.subTest(word):
                self.assert_refused(name, content, word)
        self.assert_loads("a.csv", "PAR1,BZh9\n1,2\n", [{"PAR1": 1, "BZh9": 2}])

    def test_damaged_archives(self):
        plain = CLEAN.encode()
        for name, packed in (("a.csv.bz2", bz2.compress(plain)), ("a.csv.xz", lzma.compress(plain))):
            self.assert_refused(name, packed[:-2], "damaged")
            self.assert_refused(name, packed[:50] + bytes([packed[50] ^ 1]) + packed[51:], "damaged")
            self.assert_refused(name, packed + b"and some more bytes", "damaged")
        stored = zipped({"a.csv": CLEAN}, zipfile.ZIP_STORED)
        self.assert_refused("a.zip", stored.replace(b"Bo", b"Jo"), "damaged", "CRC")
        self.assert_refused("a.zip", stored[:-30], "incomplete zip")

    def test_what_is_passed_over_is_said(self):
        index = self.folder()
        said = run("ingest", index, self.file("a.csv", "Sales\n\na,b\nx, $1\n\nTotal,(2)\n")).stderr.decode()
        reason = table(cat(index, "ingest.csv"))[0]["reason"]
        notes = ["a title above the header", "empty rows skipped", "cells trimmed", "line 6 looks like a total"]
        for note in [*notes, 'column "b" is text because of "$1" on line 4']:
            self.assertIn(note, said)
            self.assertIn(note, reason)

    def test_a_header_that_may_be_a_row_is_said(self):
        self.assertIn(b"taken as the header", run("ingest", self.folder(), self.file("a.csv", "al,3\nbo,4\n")).stderr)

    def test_quoted_cells_survive_any_cut_of_the_input(self):
        chance = random.Random(1)
        rows = [
            {key: "x" + "".join(chance.choices('ab,;"\r\n\t é€😀', k=chance.randrange(200))) for key in "pqr"}
            for _ in range(2000)
        ]
        text = io.StringIO(newline="")
        writer = csv.DictWriter(text, "pqr", quoting=csv.QUOTE_ALL)
        writer.writeheader()
        writer.writerows(rows)
        self.assertEqual(documents(self.ingest("a.csv", text.getvalue())), rows)
        self.assertEqual(documents(self.ingest("a.json", json.dumps(rows))), rows)
        wide = text.getvalue().encode("utf-16")
        self.assertEqual(documents(self.ingest("a.csv.zst", zstd(wide), "--encoding", "UTF-16")), rows)

    def test_text_is_a_document_a_line(self):
        for name in ("a.txt", "app.log", "app.log.1"):
            index = self.ingest(name, "one, two\r\n  42\n{last")
            self.assertEqual(documents(index), [{"line": "one, two"}, {"line": "  42"}, {"line": "{last"}])
            self.assertEqual(kinds(schema_of(index))["line"], "text")

    def test_format_overrides_the_name(self):
        self.assertEqual(documents(self.ingest("a.txt", CLEAN, "--format", "csv")), ROWS)
        self.assertEqual(documents(self.ingest("a.log", '{"a":1}\n', "--format", "text")), [{"line": '{"a":1}'}])
        self.assert_loads("a.dat", CLEAN, [{"line": line} for line in CLEAN.splitlines()], "--format csv")

    def test_access_log(self):
        log = (
            '10.0.0.1 - al [10/Oct/2000:13:55:36 -0700] "GET /a?b HTTP/1.0" 200 2326 "http://r/" "A \\"b\\""\n'
            '::1 - - [10/Oct/2000:13:55:37 +0000] "\\x16\\x03" 400 - "-" "-"\n'
        )
        index = self.ingest("access.log", log, "--format", "combined")
        first = {"client": "10.0.0.1", "user": "al", "time": "2000-10-10T20:55:36Z", "method": "GET", "path": "/a?b"}
        first |= {"protocol": "HTTP/1.0", "status": 200, "bytes": 2326, "referer": "http://r/", "agent": 'A "b"'}
        second = {"client": "::1", "time": "2000-10-10T13:55:37Z", "request": "\\x16\\x03", "status": 400}
        self.assertEqual(documents(index), [first, second])
        self.assertEqual(kinds(schema_of(index))["client"], "ip_addr")
        self.assert_refused("a.log", log + "oops\n", "line 3", "oops", options=["--format", "combined"])

    def test_standard_input(self):
        for content in (CLEAN.encode(), LINES.encode(), gzip.compress(LINES.encode()), lzma.compress(CLEAN.encode())):
            index = self.folder()
            run("ingest", index, "-", input=content)
            self.assertEqual(documents(index), ROWS)

    def test_encodings(self):
        for encoding, codec in (("latin1", "latin1"), ("CP1252", "cp1252"), ("UTF-16", "utf-16")):
            self.assertEqual(documents(self.ingest("a.csv", CLEAN.encode(codec), "--encoding", encoding)), ROWS)
        for encoding, last in (("CP1258", "Hanoi"), ("CP1255", "שלום"), ("ISO-2022-JP", "東京")):
            content = f"id,name\n1,{last}".encode(encoding)
            self.assert_loads("a.csv", content, [{"id": 1, "name": last}], options=["--encoding", encoding])
        self.assert_refused("a.csv", CLEAN.encode("latin1"), "line 2", "0xeb", "--encoding")
        self.assert_refused("a.csv", CLEAN.encode("utf-16"), "line 1", "--encoding")
        self.assert_refused("a.csv", "a,b\n1,2\n".encode("utf-16-le"), "line 1", "--encoding")
        self.assert_refused("a.txt", "a\né".encode()[:-1], "line 2", "inside a character")
        self.assert_refused("a.txt", b"a\n\x81\n", "line 2", "CP1252", options=["--encoding", "CP1252"])

    def test_damaged_compression(self):
        for name, packed in (("a.csv.gz", gzip.compress(CLEAN.encode())), ("a.csv.zst", zstd(CLEAN.encode()))):
            self.assert_refused(name, packed[:-2], "cut short")
            self.assert_refused(name, packed[:-1] + bytes([packed[-1] ^ 1]), "damaged")
            self.assert_refused(name, packed + b"and more", "damaged")

    def test_group_varint(self):
        stream = bytes([0b11100100, 1, 0, 1, 0, 0, 1, 255, 255, 255, 255, 0, 7])
        expected = [{"n": n} for n in (1, 256, 65536, 2**32 - 1, 7)]
        self.assertEqual(documents(self.ingest("n.gv32", stream)), expected)
        self.assertEqual(documents(self.ingest("n.gv32.gz", gzip.compress(stream))), expected)
        self.assertEqual(documents(self.ingest("n.gv64", b"\x07\x00" + b"\xff" * 8)), [{"n": 2**64 - 1}])
        self.assert_refused("n.gv32", stream[:9], "GroupVarint")

    def test_a_signed_column_returns_from_its_own_stream(self):
        values = [0, -1, 1, -(2**63), 2**63 - 1, 300, -300]
        index = self.ingest("a.csv", "n\n" + "".join(f"{n}\n" for n in values))
        self.ingest("n.gv64", cat(index, "fast/n/values.gv64"), index=index)
        self.assertEqual(documents(index), [{"n": n} for n in values * 2])

    def test_a_file_without_rows_sets_no_schema(self):
        for name, content in (
            ("a.csv", ""),
            ("a.csv.bz2", bz2.compress(b"")),
            ("a.csv.xz", lzma.compress(b"")),
            ("a.csv", "a,b\n"),
            ("a.json", "[]"),
            ("a.log", "\n"),
        ):
            self.assertFalse((self.ingest(name, content) / "meta.json").exists())


class Command(IngestCase):
    def test_each_file_is_a_commit_and_a_line_of_the_log(self):
        index = self.folder()
        files = [self.file("a.csv", CLEAN), self.file("b.csv", "id\nx\n"), self.file("c.jsonl", LINES)]
        done = run("ingest", index, *files, check=False)
        self.assertEqual(done.returncode, 1)
        self.assertIn(b"a.csv: 2 rows in 1 segment, with the inferred schema\n[{", done.stdout)
        self.assertEqual(documents(index), ROWS * 2)
        first, second = (row["segment"] for row in table(cat(index, "segments.csv")))
        self.assertEqual(
            [(row["name"], row["state"], row["docs"], row["segment"]) for row in table(cat(index, "ingest.csv"))],
            [("a.csv", "done", "2", first), ("b.csv", "failed", "0", ""), ("c.jsonl", "done", "2", second)],
        )

    def test_a_folder_of_other_files_does_not_become_an_index(self):
        self.assert_refused("a.csv", CLEAN, "notes.txt", "empty folder", index=self.file("notes.txt", "").parent)

    def test_the_state_folder_shuts_out_nobody_who_can_write_to_the_index(self):
        index = self.folder()
        index.chmod(0o770)
        if os.geteuid() == 0:
            os.chown(index, 65534, 65534)
        self.ingest("a.csv", CLEAN, index=index)
        for name, mode in ((".fastfs", 0o770), (".fastfs/writers", 0o770), (".fastfs/ingest.log", 0o660)):
            status = (index / name).stat()
            self.assertEqual((status.st_uid, status.st_mode & 0o777), (index.stat().st_uid, mode), name)

    def test_wrong_usage(self):
        for options in (["--format", "xml"], ["--encoding", "none-such"], ["--type", "a=int"], ["--type", "a"]):
            done = run("ingest", *options, self.folder(), self.file("a.csv", CLEAN), check=False)
            self.assertEqual(done.returncode, 2)
            self.assertIn(options[1].encode(), done.stderr)

    def test_progress_shows_on_a_terminal_only(self):
        rows = self.file("a.txt", "word\n" * 5000)
        self.assertEqual(run("ingest", self.folder(), rows).stderr, b"")
        master, terminal = pty.openpty()
        self.addCleanup(os.close, master)
        self.addCleanup(os.close, terminal)
        command = [FASTFS, "ingest", self.folder(), rows]
        subprocess.run(command, stdout=terminal, stderr=terminal, timeout=TIMEOUT, check=True)
        self.assertIn(b"checking, 4096 rows", os.read(master, 4096))


if __name__ == "__main__":
    unittest.main()
