"""Rows become documents as Quickwit's doc mapper makes them, and segments become splits."""

import io
import itertools
import json
import struct
import unittest
from unittest import mock

import bucket
import mapping
import quickwit
from harness import cat, run
from ingesting import table
from mapping import EVERYTHING, START, MappingCase, config, field, presence, read_leb128, stored

AT = field("at", "datetime", fast=True)


def terms(index, name):
    return [row["term"] for row in table(cat(index, f"fields/{name}/terms.csv"))]


def count(index, query):
    return int(cat(index, f"search/{query}/count"))


class Values(MappingCase):
    def assert_values(self, entry, good, bad):
        """`good` has pairs of JSON text and what is stored. Each of `bad` is set aside."""
        rows = "".join(f'{{"v":{text}}}\n' for text in [*(text for text, _ in good), *bad])
        index = self.create(config(entry), rows, f"--skip-bad={len(bad)}")
        self.assertEqual([row.get("v") for row in stored(index)], [value for _, value in good])
        self.assertIn(f'bad records set aside: {len(bad)}, first line {len(good) + 1}, column "v"', self.said)

    def test_numbers(self):
        largest = 2**64 - 1
        self.assert_values(
            field("v", "u64"),
            [(largest, largest), ('"+7"', 7), ('"007"', 7), ("null", None)],
            [-1, 1.0, "1e2", largest + 1, '" 7"', '""', "true", "[1]", "{}"],
        )
        self.assert_values(field("v", "i64", coerce=False), [(-(2**63), -(2**63))], [2**63, '"7"'])
        self.assert_values(field("v", "f64"), [(3, 3.0), ('"1e-2"', 0.01), (2**53 + 1, 2.0**53)], ['"1,5"', '"0x10"'])

    def test_other_types(self):
        self.assert_values(field("v", "text"), [('""', ""), ('"7"', "7")], [7, "true", '["a"]', "{}"])
        self.assert_values(field("v", "bool"), [("false", False)], ['"true"', 1])
        self.assert_values(field("v", "ip"), [('"10.0.0.1"', "10.0.0.1"), ('"0::1"', "::1")], ['"10.0.1"', 1])
        self.assert_values(field("v", "bytes"), [('"aGk="', "aGk=")], ['"aGk"', 1])
        self.assert_values(field("v", "bytes", input_format="hex"), [('"4a6B"', "Sms=")], ['"4a6"', '"4g"'])
        self.assert_values(field("v", "json"), [('{"a":[1,null]}', {"a": [1, None]})], ['"{}"', "[{}]", 1])
        self.assert_values(field("v", "array<i64>"), [('[1,null,"2"]', [1, 2]), (3, 3), ("[]", None)], ["[[1]]"])

    def test_bytes_are_searched_in_hex_too(self):
        trace = "4bf92f3577b34da6a3ce929d0e0e4736"
        index = self.create(
            config(field("v", "bytes", input_format="hex")), [{"v": v} for v in (trace, "0aff01", "000000")]
        )
        wanted = {f"v:{trace}": 1, "v:0AFF01": 1, "v:Cv8B": 1, "v:AAAA": 1, f"v:IN [{trace} 0aff01]": 2, "v:0b": 0}
        self.assertEqual({query: count(index, query) for query in wanted}, wanted)

    def test_a_note_says_that_0_8_stores_no_nanoseconds(self):
        for version, time in ("0.8", "2024-05-01T10:00:00.123456Z"), ("0.9", "2024-05-01T10:00:00.123456789Z"):
            index = self.create(config(AT, version=version), [{"at": START * 10**9 + 123456789}, {"at": START}])
            self.assertEqual(stored(index)[0]["at"], time)
            self.assertEqual('only to the microsecond: 1, first in "at" on line 1' in self.said, version == "0.8")

    def test_a_timestamp_tells_its_unit_by_its_size(self):
        whole, half = "2024-05-01T10:00:00Z", "2024-05-01T10:00:00.500Z"
        good = [(START * 1000**power, whole) for power in range(4)]
        good += [(f'" {START} "', whole), (f"{START}.5", half), (f'"{START}.5"', half)]
        good += [('"2024-05-01T12:00:00.5+02:00"', half), (72057595, "1972-04-13T23:59:55Z")]
        bad = [72057594, 0, -START, f"{START}000.5", f'"{START}000.5"', '"2024-05-01"', '"2024-05-01T10:00:00"', '""']
        self.assert_values(field("v", "datetime"), good, bad)

    def test_input_formats(self):
        whole, half = "2024-05-01T10:00:00Z", "2024-05-01T10:00:00.500Z"
        for formats, good, bad in [
            (
                ["iso8601"],
                [("20240501T100000Z", whole), ("2024-05-01T12:00+02", whole), ("2024-122T10:00:00,5Z", half)]
                + [("2024122T1000Z", whole), (half, half)],
                ["2024-05-01T10:00:00", "2024-05-01", str(START)],
            ),
            (
                ["rfc2822"],
                [("Wed, 01 May 2024 10:00:00 GMT", whole), ("1 May 2024 06:00 EDT", whole)],
                ["31 Apr 2024 10:00:00 +0000", whole],
            ),
            (
                ["%d/%m/%Y %I:%M:%S.%f %p", "%m/%d/%Y %T %z"],
                [("01/05/2024 10:00:00.5 AM", half), ("05/01/2024 07:00:00 -03:00", whole)],
                ["01/05/2024"],
            ),
        ]:
            with self.subTest(formats):
                good = [(json.dumps(text), value) for text, value in good]
                self.assert_values(field("v", "datetime", input_formats=formats), good, [*map(json.dumps, bad), START])

    def test_a_bad_row_refuses_the_file(self):
        text = config(AT, field("o", "object", field_mappings=[field("n", "u64")]), timestamp_field="at")
        for row, message in [
            ({"at": START, "o": {"n": "x"}}, 'line 2, column "o.n": expected a u64, found the string "x"'),
            ({"at": START, "o": None}, 'line 2, column "o": expected an object, found null'),
            ({"at": None}, 'line 2, column "at": it has no value, and every row needs the timestamp_field'),
            ({"at": 5}, "as rfc3339 (from 1678 to 2261) or unix_timestamp (from 1972 to 2242), found the number"),
        ]:
            with self.subTest(message):
                index = self.assert_fails(text, [{"at": START}, row], message)
                self.assertEqual(list(index.rglob("*.split")), [])


class Shapes(MappingCase):
    NESTED = field("o", "object", field_mappings=[field("n", "u64"), field("a.b", "text")])

    def test_modes(self):
        rows = [{"o": {"n": 1, "a.b": "x", "more": {"deep": None}}, "o.n": 2}, {"o": {"n": 3}}, {"o": {}}]
        mapped = [{"o.n": 1, "o.a\\.b": "x"}, {"o.n": 3}, {}]
        dynamic = {"_dynamic": {"o": {"more": {"deep": None}}, "o.n": 2}}
        self.assertEqual(stored(self.create(config(self.NESTED), rows)), [mapped[0] | dynamic, *mapped[1:]])
        self.assertEqual(stored(self.create(config(self.NESTED, mode="lenient"), rows)), mapped)
        self.assertIn('lenient leaves out: 2, first "more" on line 1', self.said)
        self.assert_fails(config(self.NESTED, mode="strict"), rows, 'line 1, column "more"', "strict")

    def test_a_repeated_key(self):
        text = config(self.NESTED, field("v", "u64"), store_source=True)
        index = self.create(text, '{"o":{"n":"y","x":1,"n":2,"x":3}}\n')
        self.assertEqual(stored(index), [{"_dynamic": {"o": {"x": 3}}, "_source": {"o": {"n": 2, "x": 3}}, "o.n": 2}])
        for row in '{"v":1,"v":null}', '{"o":{"n":1},"o":{}}', '{"x":1,"y":2,"x":3}':
            self.assert_fails(text, row, f'line 1, column "{row[2]}": the record has this column twice')

    def test_cells_take_their_fields_type(self):
        text = config(AT, self.NESTED, field("zip", "text"), field("ok", "bool"), field("j", "json"))
        rows = f'at,o.n,zip,ok,j,n,code\n{START},7,01234,TRUE,"{{""a"":1}}",5,007\n,,,false,,,\n'
        first = {"at": "2024-05-01T10:00:00Z", "o.n": 7, "zip": "01234", "ok": True, "j": {"a": 1}}
        index = self.create(text, rows, name="rows.csv")
        self.assertEqual(stored(index), [first | {"_dynamic": {"n": 5, "code": "007"}}, {"ok": False}])

    def test_no_cell_changes_or_misses_its_field_in_silence(self):
        text = config(field("n", "u64"), field("price", "f64"), field("svc", "text"))
        for rows, note in (
            ("n\n1\n01234\n", '"01234" on line 3 is kept as a number'),
            ("version\n1.1\n1.10\n", '"1.10" on line 3 is kept as a number'),
            ("commit\n1234e56\n", '"1234e56" on line 2'),
            ("n,Svc\n1,\n2,b\n", 'by letter case, which a doc mapping tells apart: 1, first "Svc"'),
        ):
            self.create(text, rows, name="a.csv")
            self.assertIn(note, self.said)
        self.create(text, "n,price,svc,code,x\n1,10.50,1.10,007,1.5\n", name="a.csv")
        self.assertNotRegex(self.said, "spelling|letter case")

    def test_an_export_loads_back(self):
        text = EVERYTHING.replace("store_source: true", "store_source: false").replace("rfc3339, ", "")
        first = self.create(text, mapping.random_rows(50))
        second = self.create(text, cat(first, "store/export.jsonl").decode())
        self.assertEqual(stored(second), stored(first))
        for query in ("host.count:1", "host.zone:eu", "user.age:>40"):
            self.assertEqual(count(second, query), count(first, query))
            self.assertGreater(count(second, query), 0)
        first = self.create(config(AT, store_source=True), [{"at": START, "k": "x"}])
        second = self.create(config(AT, store_source=True), cat(first, "store/export.jsonl").decode())
        self.assertEqual(stored(second)[0]["_dynamic"], {"k": "x"})
        self.assert_fails(config(AT), cat(first, "store/table.csv").decode(), "export.jsonl", name="a.csv")

    def test_a_bound_that_is_finer_than_the_column_gets_a_warning(self):
        index = self.create(config(AT), '{"at":"2024-05-01T10:00:00.5Z"}')
        for bound, warned in (("2024-05-01T10:00:00.2Z", True), ("2024-05-01T10:00:00Z", False), ("2024-05-01", False)):
            self.assertEqual(b"as finely" in run("cat", index, f"search/at:>={bound}/count").stderr, warned)

    def test_a_logs_time_needs_no_format(self):
        line = '192.0.2.1 - - [01/May/2024:12:00:00 +0200] "GET /a HTTP/1.1" 404 5 "-" "curl"\n'
        text = config(AT | {"name": "time"}, field("status", "u64"), timestamp_field="time")
        index = self.create(text, line, name="access.log")
        self.assertEqual(mapping.splits(index)[0][0]["time_range"], {"start": START, "end": START})
        self.assertEqual(count(index, "status:404"), 1)

    def test_tokenizers(self):
        own = [
            {"name": "starts", "type": "ngram", "min_gram": 1, "max_gram": 2, "prefix_only": True},
            {"name": "sums", "type": "regex", "pattern": r"\w\+\w", "filters": ["ascii_folding", "lower_caser"]},
        ]
        wanted = {
            "starts": ["É", "É+"],
            "sums": ["e+b"],
            "default": ["b", "rpcresult", "x" * 50, "é"],
            "source_code_default": ["b", "e", "result", "rpc", "x" * 50],
            "lowercase": [f"é+b rpcresult {'x' * 50}"],
        }
        text = config(*(field(name, "text", tokenizer=name) for name in wanted), tokenizers=own)
        index = self.create(text, [dict.fromkeys(wanted, f"É+b RPCResult {'x' * 50}")])
        self.assertEqual({name: terms(index, name) for name in wanted}, wanted)

    def test_a_long_text_is_only_stored_and_a_note_says_so(self):
        rows = [{"v": "a" * 254}, {"v": "b" * 255}]
        index = self.create(config(field("v", "text", tokenizer="raw", fast=True)), rows)
        self.assertEqual((stored(index), terms(index, "v")), (rows, ["a" * 254]))
        self.assertNotIn(b"bbb", cat(index, "fast/v/values.csv"))
        self.assertIn('columns and raw terms: 1, first in "v" on line 2', self.said)

    def test_field_presence(self):
        fields = field("t", "array<text>"), field("fast", "u64", fast=True), field("j", "json"), field("no", "text")
        row = {"t": ["a", "b"], "fast": 1, "j": {"a.b": [1, {"c": 2}], "none": None}}
        leaves = {presence(1), presence(3, "a", "b"), presence(3, "a", "b", "c")}
        objects = {presence(3, ""), presence(3, "a", ""), presence(3, "a", "b", "")}
        for version, wanted in ("0.8", leaves), ("0.9", leaves | objects):
            index = self.create(config(*fields, version=version, mode="strict", index_field_presence=True), [row])
            self.assertEqual(set(map(int, terms(index, "_field_presence"))), wanted)


def hot_ranges(split):
    """By file."""
    contents = split.read_bytes()
    stream = io.BytesIO(contents[-4 - struct.unpack("<I", contents[-4:])[0] + 12 : -4])

    def entries():
        return [(stream.read(read_leb128(stream)).decode(), read_leb128(stream)) for _ in range(read_leb128(stream))]

    entries()
    offsets, blobs, ranges = entries(), stream.read(), {}
    for (name, start), end in zip(offsets, [*(start for _, start in offsets[1:]), len(blobs)], strict=True):
        stream = io.BytesIO(blobs[start + struct.unpack("<Q", blobs[end - 8 : end])[0] :])
        read_leb128(stream)
        ranges[name] = [[read_leb128(stream) for _ in range(3)][:2] for _ in range(read_leb128(stream))]
    return ranges


def offsets_in(ranges):
    return [offset for start, stop in ranges for offset in range(start, stop)]


def listed_fields(contents):
    """Each name, type, searchable and aggregatable."""
    stream, found = io.BytesIO(mapping.unzstd(contents[1:])), []
    while stream.read(1):
        entry = stream.read(read_leb128(stream))
        numbers = dict(zip(entry[2 + entry[1] :: 2], entry[3 + entry[1] :: 2], strict=True))
        found.append((entry[2 : 2 + entry[1]].decode(), *(numbers.get(number << 3, 0) for number in (2, 4, 5))))
    return found


class Concatenation(MappingCase):
    def test_it_holds_the_leaves_of_its_fields(self):
        text = config(
            field("all", "concatenate", concatenate_fields=["t", "o.n", "j"], include_dynamic_fields=True),
            field("whole", "concatenate", concatenate_fields=["t", "j"], tokenizer="raw"),
            field("t", "array<text>"),
            field("o", "object", field_mappings=[field("n", "u64"), field("apart", "text")]),
            field("j", "json"),
            version="0.9",
            top={"search_settings": {"default_search_fields": ["all"]}},
        )
        rows = [
            {"t": ["Disk full", None], "o": {"n": "7", "apart": "unseen", "more": "zone"}},
            {"j": {"a": [{"b": "disk"}, True], "at": "2024-05-01T12:00:00+02:00"}, "all": {"key": 15}},
        ]
        index = self.create(text, rows)
        wanted = {"disk": 2, "7": 1, "zone": 1, "true": 1, "15": 1, "unseen": 0, "key": 0, "whole:disk": 1}
        wanted |= {'whole:"Disk full"': 1, "whole:zone": 0, 'whole:"2024-05-01T12:00:00+02:00"': 1}
        self.assertEqual({query: count(index, query) for query in wanted}, wanted)
        self.assertEqual(
            [sorted(row) for row in stored(index)], [["_dynamic", "o.apart", "o.n", "t"], ["_dynamic", "j"]]
        )
        cells = self.create(text, 'j,o.n,x\n"{""a"":""disk""}",7,slow\n', name="rows.csv")
        self.assertEqual([count(cells, query) for query in ("disk", "7", "slow", "a")], [1, 1, 1, 0])


class Partitions(MappingCase):
    def groups(self, key, rows, name="rows.jsonl", **options):
        """The values of `n` in each split."""
        index = self.create(config(field("n", "u64"), partition_key=key, **options), rows, name=name)
        return sorted([row["n"] for row in stored(file)] for _, file in mapping.splits(index))

    def test_rows_with_the_same_values_share_their_splits(self):
        rows = [{"n": n, "a": n % 2, "b": {"c": f"v{n % 3}"}, "b.c": n < 4} for n in range(7)] + [{"n": 7}]
        self.assertEqual(self.groups("a", rows), [[0, 2, 4, 6], [1, 3, 5], [7]])
        self.assertEqual(self.groups("b.c", rows), [[0, 3, 6], [1, 4], [2, 5], [7]])
        self.assertEqual(self.groups(" a , b\\.c ", rows), [[0, 2], [1, 3], [4, 6], [5], [7]])
        self.assertEqual(self.groups("b.c", rows, max_num_partitions=1), [[0, 3, 6], [1, 2, 4, 5, 7]])
        self.assertEqual(self.groups("", rows), [list(range(8))])
        self.assertEqual(self.groups("b.c", "n,b.c\n0,x\n1,y\n2,x\n", name="rows.csv"), [[0, 2], [1]])

    def test_hash_mod_bounds_their_number(self):
        groups = self.groups("hash_mod((a, b), 3)", [{"n": n, "a": n % 10, "b": n % 4} for n in range(40)])
        self.assertEqual(len(groups), 3)
        self.assertEqual(
            [group[len(group) // 2 :] for group in groups], [[n + 20 for n in group if n < 20] for group in groups]
        )

    def test_rows_that_outgrow_memory_come_back_whole_and_tagged(self):
        rows = [row | {"pad": "p" * 9000} for row in mapping.random_rows(600)]
        text = EVERYTHING.replace("docstore_blocksize: 4000", "split_num_docs_target: 100")
        parted = self.create(text.replace("tag_fields: [level, ", "partition_key: level\n  tag_fields: ["), rows)
        plain = stored(self.create(text, rows))
        self.assertEqual(sorted(stored(parted), key=lambda row: row["at"]), plain)
        for split, file in mapping.splits(parted):
            (level,) = {row.get("level") for row in stored(file)}
            tags = [tag for tag in split["tags"] if tag.startswith("level")]
            self.assertEqual(tags, ["level!"] + [f"level:{level}"] * bool(level))
            self.assertLessEqual(split["num_docs"], 100)

    def test_a_row_that_the_writer_refuses_has_its_line(self):
        self.assert_fails(config(partition_key="a"), [{"a": 1}, {"k" * 70000: 1}], "line 2", "a JSON path is over")


class ChangedMapping(MappingCase):
    def changed(self, old, new, old_rows, new_rows):
        earlier = self.create(config(*old, version="0.9"), old_rows)
        index = self.create(config(*new, version="0.9", doc_mapping_uid="1" * 26), new_rows)
        ((split, file),), whole = mapping.splits(earlier), mapping.metastore(index)
        file.rename(index / file.name)
        (index / "metastore.json").write_text(json.dumps(whole | {"splits": [split, *whole["splits"]]}))
        return index

    def test_tables_have_the_values_or_warn(self):
        old = field("a", "u64"), field("b", "u64", fast=True), field("same", "u64")
        new = field("a", "u64", fast=True), field("b", "u64", fast=True, stored=False), field("c", "u64"), old[2]
        index = self.changed(old, new, [{"a": 1, "b": 1, "c": 1}], [{"a": 2, "b": 2, "c": 2}])
        self.assertEqual(
            [(row["a"], row["b"]) for row in table(cat(index, "store/table.csv"))], [("1",) * 2, ("2",) * 2]
        )
        warnings = {"counts/a.csv": "other options", "select/c.csv": r"in _dynamic\.c", "select/same.csv": "^$"}
        for path, warning in warnings.items():
            self.assertRegex(run("cat", index, path).stderr.decode(), warning)

    def test_a_rewrite_takes_the_newest_fields(self):
        old = field("a", "u64", fast=True, stored=False), field("b", "u64")
        new = field("a", "u64", fast=True), field("b", "i64")
        index, copy = self.changed(old, new, [{"a": 1, "b": 1}], [{"a": 2, "b": -2}]), self.folder()
        self.assertIn(b"a differs between splits", run("rewrite", index, copy).stdout)
        self.assertEqual([(row["a"], row["b"]) for row in stored(copy)], [(1, 1), (2, -2)])

    def test_a_search_that_may_miss_older_splits_warns(self):
        same, row = field("same", "text"), [{"same": "a", "msg": "a", "host": "a", "n": 1, "m": 1}]
        old = field("msg", "text", tokenizer="raw"), field("n", "u64", indexed=False), field("m", "u64")
        new = field("msg", "text"), field("n", "u64"), field("m", "u64", fast=True), field("host", "text")
        old += field("j", "json"), field("k", "u64"), AT | {"fast_precision": "milliseconds"}
        new += field("j", "json", expand_dots=False), field("k", "i64"), field("fresh", "text"), AT
        index = self.changed((same, *old), (same, *new), row, row)
        warnings = {
            "msg:a": 'the field "msg" has another tokenizer in some splits',
            "n:1": 'the field "n" is not indexed in some splits',
            "m:*": 'the field "m" is not fast in some splits',
            "j.a.b:1": 'the field "j" reads dots otherwise in some splits',
            "at:>2024-01-01": 'the field "at" has another precision in some splits',
            "k:1": 'the field "k" has another type in some splits',
            "host:a": "search for their values in _dynamic.host",
            "same:a m:1 m:>0 fresh:a": "^$",
        }
        with bucket.serving(index.parent):
            for source, (query, warning) in itertools.product([index, "s3://bucket/logs"], warnings.items()):
                with self.subTest(query, source=source):
                    done = run("cat", source, f"search/{query}/count")
                    self.assertRegex(done.stderr.decode(), warning)


class Splits(MappingCase):
    def test_schema_and_formats(self):
        names = "at body level code count load ok peer trace labels extra host.count host.rack\\.row".split()
        ((_, file),) = mapping.splits(self.create(EVERYTHING, [{"at": START}]))
        files = quickwit.files_of(file)
        meta = json.loads(files["meta.json"])
        self.assertEqual(
            [f["name"] for f in meta["schema"]], ["_field_presence", "_dynamic", "_doc_length", "_source", *names]
        )
        self.assertEqual(meta["index_settings"]["docstore_compression"], "zstd(compression_level=8)")
        self.assertIn(b'"minor":26,"patch":0,"index_format_version":7', file.read_bytes())
        ((_, file),) = mapping.splits(self.create(config(), [{}]))
        self.assertIn(b'"minor":22,"patch":0,"index_format_version":6', file.read_bytes())

    def test_each_split_has_its_own_facts(self):
        rows = mapping.random_rows(2500)
        index = self.create(EVERYTHING.replace("docstore_blocksize: 4000", "split_num_docs_target: 1000"), rows)
        found = sorted(mapping.splits(index), key=lambda pair: pair[0]["time_range"]["start"])
        for (split, file), first in zip(found, range(0, 2500, 1000), strict=True):
            own = rows[first : first + 1000]
            tags = {f"level:{row['level']}" for row in own if "level" in row} | {"level!", "host.rack\\.row!"}
            self.assertEqual(split["tags"], sorted(tags | {f"host.rack\\.row:{row}" for row in range(-2, 2)}))
            self.assertEqual(split["time_range"], {"start": START + first, "end": START + first + len(own) - 1})
            self.assertEqual(split["num_docs"], len(own))
            self.assertEqual(split["uncompressed_docs_size_in_bytes"], len(mapping.lines(own)) - len(own))
            footer = file.read_bytes()[split["footer_offsets"]["start"] :]
            self.assertEqual(
                (footer[:4], split["footer_offsets"]["end"]), (quickwit.u32(403881646), file.stat().st_size)
            )
        run("check", index)

    def test_splits_that_memory_cuts_hold_their_rows_times(self):
        rows = [{"at": START + number, "v": f"{number:0200}"} for number in range(30_000)]
        index = self.create(config(AT, timestamp_field="at"), rows, "--memory=16M")
        found = sorted(
            (split["time_range"]["start"], split["time_range"]["end"], file) for split, file in mapping.splits(index)
        )
        self.assertGreater(len(found), 1)
        for start, end, file in found:
            self.assertEqual(count(file, "*"), end - start + 1)

    def test_rows_keep_their_order_across_splits(self):
        rows = [{"n": n} for n in range(40)]
        text = config(field("n", "u64"), top={"indexing_settings": {"split_num_docs_target": 1}})
        self.assertEqual(stored(self.create(text, rows)), rows)

    def test_tags_are_all_or_none(self):
        text = config(
            field("many", "u64"),
            field("some", "u64"),
            field("nul", "text", tokenizer="raw"),
            tag_fields=["many", "some", "nul"],
        )
        rows = [{"many": number, "some": number % 1000, "nul": "a\0" * (number % 2)} for number in range(1001)]
        ((split, _),) = mapping.splits(self.create(text, rows))
        self.assertEqual(set(split["tags"]), {"some!", *(f"some:{number}" for number in range(1000))})

    def test_split_fields(self):
        fields = (
            field("n", "u64", fast=True),
            field("ip", "ip", indexed=False, fast=True),
            field("j", "json", expand_dots=False),
        )
        rows = [{"j": {"a.b": {"c": True}}, "x": {"y": word}} for word in ("p", "q", 1.5)]
        ((_, file),) = mapping.splits(self.create(config(*fields, field("s", "text", indexed=False)), rows))
        contents = quickwit.files_of(file)["split_fields"]
        wanted = [("_dynamic.x.y", 0, 1, 1), ("_dynamic.x.y", 3, 1, 1), ("_field_presence", 1, 1, 0), ("ip", 8, 0, 1)]
        self.assertEqual((contents[0], listed_fields(contents)), (2, [*wanted, ("j.a\\.b.c", 4, 1, 0), ("n", 1, 1, 1)]))

    def test_the_hotcache_has_what_quickwit_reads_and_no_more(self):
        ((_, file),) = mapping.splits(self.create(EVERYTHING, mapping.random_rows(1500)))
        files, found = quickwit.files_of(file), hot_ranges(file)
        del files["split_fields"], found[".managed.json"]
        self.assertEqual(found.keys(), files.keys())
        for name, contents in files.items():
            self.assertEqual(offsets_in(found[name]), offsets_in(quickwit.hot_ranges(name, contents)), name)

    def test_check_reports_what_a_hotcache_lacks(self):
        ((_, file),) = mapping.splits(self.create(EVERYTHING, mapping.random_rows(10)))
        files, whole = quickwit.files_of(file), quickwit.hot_ranges
        del files["split_fields"]
        for extension in ".term", ".idx", ".pos", ".fieldnorm", ".store", ".fast", "meta.json":

            def short(name, contents, extension=extension):
                (start, stop), *rest = whole(name, contents)
                return [(start + name.endswith(extension), stop), *rest]

            with self.subTest(extension), mock.patch.object(quickwit, "hot_ranges", short):
                quickwit.write_split(self.scratch, "short", files)
                done = run("check", self.scratch / "short.split", check=False)
                self.assertEqual(done.returncode, 1)
                self.assertRegex(done.stdout.decode(), rf"the hotcache lacks bytes \d+ to \d+ of \w*{extension}")


if __name__ == "__main__":
    unittest.main()
