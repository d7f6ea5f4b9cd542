"""Compares a tree with what tantivy says it must show: the records of `oracle dump`.

A record is `KIND LENGTH PATH`, a line feed, LENGTH bytes and a line feed. Its kind says what the bytes demand of PATH:

    file     these bytes exactly
    digest   bytes with this SHA-256
    list     a folder of exactly these names
    absent   nothing by this name
    lines    at least these lines
    words    as many lines, each with the same first word and at least these other words
    columns  a table that has exactly these cells in these columns
    rows     a table that has at least these rows, in these columns
    json     JSON Lines with the same values
"""

import hashlib
import itertools
import json
import os
import re
from pathlib import Path
from typing import NamedTuple

import harness

CSV_CELL = re.compile(rb'(?:"((?:[^"]|"")*)"|([^,"\r\n]*))([,\n])')
TSV_ESCAPES = {b"\\": b"\\\\", b"\t": b"\\t", b"\n": b"\\n", b"\r": b"\\r"}
COUNTING_COLUMNS = {"doc", "tf", "count", "doc_freq", "position", "length", "first_doc", "docs", "deleted", "bytes"}
NAMING_COLUMNS = {"segment", "name", "field", "column"}
BARE_TYPES = {"u64", "i64", "f64", "bool"}
LARGEST_TWINNED_FILE = 100_000
PATHS_PER_COMMAND = 200


class Record(NamedTuple):
    kind: str
    path: str
    body: bytes

    def __bytes__(self):
        return f"{self.kind} {len(self.body)} {self.path}\n".encode() + self.body + b"\n"


def parse(dump):
    records, at = [], 0
    while at < len(dump):
        start = dump.index(b"\n", at) + 1
        kind, length, path = dump[at : start - 1].decode().split(" ", 2)
        records.append(Record(kind, path, dump[start : start + int(length)]))
        at = start + int(length) + 1
    return records


def fixture_source(folder):
    """A fixture's index, or the split that is alone in its place."""
    files = list((folder / "index").iterdir())
    return files[0] if len(files) == 1 and files[0].suffix == ".split" else folder / "index"


class Mount:
    """A tree behind a mount point. What cannot be read is an OSError in place of its bytes."""

    def __init__(self, point):
        self.point = Path(point)

    def read_one(self, path):
        try:
            size = (self.point / path).stat().st_size
            text = (self.point / path).read_bytes()
        except OSError as error:
            return error
        return text if size == len(text) else OSError(f"st_size is {size}, but {len(text)} bytes were read")

    def read(self, paths):
        return [self.read_one(path) for path in paths]

    def list(self, path):
        return os.listdir(self.point / path)

    def existing(self, paths):
        return [path for path in paths if (self.point / path).exists()]


class Commands:
    """A tree behind `fastfs cat` and `fastfs ls`, read many paths to a command."""

    def __init__(self, source, env=None):
        self.source, self.env = source, env
        self.separator = harness.cat(source, "README")

    def cat(self, paths):
        return harness.run("cat", "--", self.source, *paths, check=False, env=self.env)

    def read_one(self, path):
        done = self.cat([path])
        return OSError(done.stderr.decode(errors="replace").strip()) if done.returncode else done.stdout

    def read(self, paths):
        texts = []
        for batch in batches(paths):
            done = self.cat(word for path in batch for word in ("README", path))
            texts += map(self.read_one, batch) if done.returncode else done.stdout.split(self.separator)[1:]
        return texts

    def list(self, path):
        try:
            return harness.ls(self.source, path)
        except AssertionError as error:
            raise OSError(str(error)) from error

    def existing(self, paths):
        found = []
        for batch in batches(paths):
            done = self.cat(batch)
            if done.stdout or done.stderr.count(b"\n") != len(batch):
                found += [path for path in batch if self.cat([path]).returncode != 1]
        return found


def batches(paths):
    return [paths[at : at + PATHS_PER_COMMAND] for at in range(0, len(paths), PATHS_PER_COMMAND)]


def lines(text):
    return text.split(b"\n")[:-1]


def csv_rows(text):
    """A cell with no value is None."""
    rows, row = [], []
    for match in CSV_CELL.finditer(text):
        quoted, bare, end = match.groups()
        row.append(bare or None if quoted is None else quoted.replace(b'""', b'"'))
        if end == b"\n":
            rows.append(row)
            row = []
    return rows


def project(path, text, header):
    """The named columns of a CSV file, or of a tab-separated one that needs no escapes."""
    rows = csv_rows(text) if path.endswith(".csv") else [line.split(b"\t") for line in lines(text)]
    places = [rows[0].index(name) for name in header]
    return [[row[place] for place in places] for row in rows]


def first_difference(wanted, found):
    for number, (want, have) in enumerate(itertools.zip_longest(wanted, found), 1):
        if want != have:
            alike = len(os.path.commonprefix([repr(want), repr(have)]))
            start = max(0, alike - 80)
            return f"line {number}: expected {repr(want)[start:][:200]}, found {repr(have)[start:][:200]}"
    return None


def first_missing(wanted, found):
    present = set(found)
    for item in wanted:
        if item not in present:
            return f"{item!r} is missing from {repr(found)[:400]}"
    return None


def compare_words(wanted, found):
    wanted, found = ([line.split() for line in lines(text)] for text in (wanted, found))
    differences = (first_missing(want, have) for want, have in zip(wanted, found, strict=False))
    first_words = ([words[0] for words in side] for side in (wanted, found))
    return first_difference(*first_words) or next(filter(None, differences), None)


def compare_file(record, text):
    """What is wrong with a file's bytes, or None."""
    match record.kind:
        case "file":
            return None if text == record.body else first_difference(record.body.split(b"\n"), text.split(b"\n"))
        case "digest":
            same = hashlib.sha256(text).hexdigest().encode() == record.body
            return None if same else "other bytes; tests/conformance/test_reading.py shows which"
        case "lines":
            return first_missing(lines(record.body), lines(text))
        case "words":
            return compare_words(record.body, text)
        case "json":
            return first_difference(map(json.loads, lines(record.body)), map(json.loads, lines(text)))
        case "columns":
            wanted = csv_rows(record.body)
            return first_difference(wanted, project(record.path, text, wanted[0]))
        case "rows":
            wanted = csv_rows(record.body)
            return first_missing(map(tuple, wanted), list(map(tuple, project(record.path, text, wanted[0]))))
    raise AssertionError(f"unknown kind of record: {record.kind}")


def judge(path, compare, *arguments):
    """The fault, if any, that `compare` finds; a file that is unreadable or malformed is one too."""
    try:
        fault = next((str(text) for text in arguments if isinstance(text, OSError)), None) or compare(*arguments)
    except (OSError, ValueError, IndexError) as error:
        fault = repr(error)
    return [f"{path}: {fault}"] if fault else []


def compare_listing(record, tree):
    return first_difference(sorted(lines(record.body)), sorted(map(os.fsencode, tree.list(record.path))))


def faults(records, tree):
    """A line for each record that the tree does not meet."""
    files = [record for record in records if record.kind not in ("list", "absent")]
    found = []
    for record, text in zip(files, tree.read([record.path for record in files]), strict=True):
        found += judge(record.path, compare_file, record, text)
    for record in records:
        if record.kind == "list":
            found += judge(record.path, compare_listing, record, tree)
    absent = [record.path for record in records if record.kind == "absent"]
    return found + [f"{path}: must not exist" for path in tree.existing(absent)]


class Bare(str):
    """The text of a JSON number or boolean."""


def compare_tsv(csv, tsv):
    def escape(cell):
        return re.sub(rb"[\\\t\n\r]", lambda match: TSV_ESCAPES[match[0]], cell or b"")

    return first_difference([*(b"\t".join(map(escape, row)) for row in csv_rows(csv)), b""], tsv.split(b"\n"))


def must_be_bare(column, cell, types):
    """None where the dump does not tell the cell's type."""
    if column in COUNTING_COLUMNS or column in NAMING_COLUMNS:
        return column in COUNTING_COLUMNS
    if types and types <= BARE_TYPES:
        return cell not in ("NaN", "inf", "-inf")
    return False if types and not types & (BARE_TYPES | {"json_object"}) else None


def compare_jsonl(csv, jsonl, types):
    def decode(cell):
        return re.sub("[\udc80-\udcff]", "\ufffd", (cell or b"").decode(errors="surrogateescape"))

    def spell(value):
        return Bare(json.dumps(value)) if isinstance(value, bool) else value or ""

    header, *rows = ([decode(cell) for cell in row] for row in csv_rows(csv))
    objects = [json.loads(line.decode(), parse_int=Bare, parse_float=Bare) for line in lines(jsonl)]
    found = [{column: spell(value) for column, value in row.items()} for row in objects]
    for number, row in enumerate(found, 1):
        for column, cell in row.items():
            if must_be_bare(column, cell, types) not in (None, isinstance(cell, Bare)):
                return f"line {number}: {column} is wrongly bare or quoted: {cell!r}"
    return first_difference([list(zip(header, row, strict=True)) for row in rows], [list(row.items()) for row in found])


def twin_faults(records, tree):
    """Compares the .tsv and .jsonl twins of the root's CSV files with those files."""
    types = {
        os.path.dirname(record.path): set(re.findall(r"\btype=(\w+)", record.body.decode()))
        for record in records
        if record.kind in ("words", "lines")
    }
    paths = [record.path for record in records if record.kind in ("file", "digest")]
    stems = [path.removesuffix(".csv") for path in paths if path.endswith(".csv") and not path.startswith("segments/")]
    texts = zip(stems, tree.read([f"{stem}.csv" for stem in stems]), strict=True)
    small = {stem: csv for stem, csv in texts if isinstance(csv, OSError) or len(csv) <= LARGEST_TWINNED_FILE}
    twins = (tree.read([f"{stem}.{extension}" for stem in small]) for extension in ("tsv", "jsonl"))
    found = []
    for (stem, csv), tsv, jsonl in zip(small.items(), *twins, strict=True):
        found += judge(f"{stem}.tsv", compare_tsv, csv, tsv)
        found += judge(f"{stem}.jsonl", compare_jsonl, csv, jsonl, types.get(os.path.dirname(stem)))
    return found


def assert_none(found):
    if found:
        raise AssertionError(f"{len(found)} faults, first:\n" + "\n".join(found[:8]))
