"""Seeds each libFuzzer program from the fixtures and runs it. `make fuzz` builds them and calls this.

A corpus grows from run to run in FOLDER/corpus. A failing input is left in FOLDER, beside the log; give it
to the program, with FIXTURES set, to see the failure again.
"""

import argparse
import csv
import hashlib
import io
import json
import lzma
import os
import random
import re
import subprocess
import sys
import tempfile
from collections.abc import Iterator
from pathlib import Path

HERE = Path(__file__).resolve().parent
sys.path.insert(0, str(HERE.parent / "integration"))

import bucket  # noqa: E402
import damage  # noqa: E402
import expected  # noqa: E402
import mapping  # noqa: E402
import quickwit  # noqa: E402
from harness import FIXTURES  # noqa: E402

LARGEST_SEED = 50_000
LARGEST_INDEX = 60_000
LARGEST_TEXT = 2000


def small_fixtures() -> list[Path]:
    indexes = sorted(FIXTURES.glob("*/index"))
    return [index for index in indexes if sum(file.stat().st_size for file in index.iterdir()) <= LARGEST_INDEX]


def records(*fixtures: str) -> Iterator[expected.Record]:
    for fixture in fixtures:
        yield from expected.parse(lzma.decompress((FIXTURES / fixture / "expected.xz").read_bytes()))


def texts(suffix: str) -> Iterator[bytes]:
    for record in records("demo", "types-small", "json-small", "names", "extremes"):
        if record.kind == "file" and record.path.endswith(suffix):
            yield record.body[:LARGEST_TEXT]


def segment_seeds() -> Iterator[bytes]:
    choices = random.Random(0)
    for index in small_fixtures():
        for file in damage.segment_files(index):
            yield f"{index.parent.name}/{file.name}\n".encode() + choices.randbytes(4) + damage.body(file)


def meta_seeds() -> Iterator[bytes]:
    for index in small_fixtures():
        for meta in index.glob("meta.json"):
            yield f"{index.parent.name}\n{json.dumps(json.loads(meta.read_bytes()), separators=(',', ':'))}".encode()


def name_seeds() -> Iterator[bytes]:
    return (os.fsencode(record.path) for record in records("names", "long-names", "json-small", "types-small"))


def query_seeds() -> Iterator[bytes]:
    for record in records("demo", "types-small", "json-small"):
        if term := re.search(r"idx/([^/]+)/([^/]+)/postings", record.path):
            yield os.fsencode(f'{term[1]}:"{term[2]}" OR {term[1]}:[{term[2]} TO *]')


def number_seeds() -> Iterator[bytes]:
    for text in texts("postings.csv"):
        cells = [cell for row in csv.reader(io.StringIO(text.decode(errors="replace"))) for cell in row]
        yield b"".join((int(cell) % 2**32).to_bytes(4, "little") for cell in cells if cell.isascii() and cell.isdigit())


LOG_SEEDS = [
    b'192.0.2.1 - ann [31/Jan/2024:12:00:00 +0100] "GET /a?b=c HTTP/1.1" 200 512 "-" "curl/8.0"\n',
    b'example.org:443 192.0.2.1 - - [31/Jan/2024:12:00:00 +0000] "POST / HTTP/2.0" 502 -\n',
    b"Jan  5 12:00:00 web sshd[42]: accepted a key\n",
    b'<34>1 2024-01-31T12:00:00.003Z web app 42 ID7 [origin@1 ip="192.0.2.1"] started\n',
    b'time=2024-01-31T12:00:00Z level=info msg="disk \\"a\\" is full" ms=1.5\n',
    b"#Version: 1.0\n#Fields: date time c-ip cs-method sc-status\n2024-01-31 12:00:00 192.0.2.1 GET 200\n",
]


def storage_seeds() -> Iterator[bytes]:
    with tempfile.TemporaryDirectory() as scratch:
        index = Path(scratch) / "logs"
        splits = [split | {"tags": ["a!", "a:b"]} for split in quickwit.hours(index, 3)]
        tokenizer = {"name": "own", "type": "regex", "pattern": "a+", "filters": ["lower_caser"]}
        quickwit.write_metastore(index, splits, ["body"], tokenizers=[tokenizer], timestamp_field="at")
        yield from (file.read_bytes() for file in index.iterdir())
        yield bucket.listing(index.parent, {"prefix": ["logs/"]}).body
    yield from (file.read_bytes() for file in FIXTURES.glob("*/index/metastore.json"))
    yield bucket.error(403, "AccessDenied").body
    yield from (b"a\nb.split", b'ETag: "a"', b"Content-Range: bytes 0-1/2", b"x-amz-bucket-region: a")


def config_seeds() -> Iterator[bytes]:
    times = ["20240501T100000Z", "Wed, 01 May 2024 10:00:00 GMT", "01/05/2024 10:00:00.5", "1714557600.5"]
    rows = [mapping.lines(mapping.random_rows(2, seed)) for seed in range(4)]
    rows += [mapping.lines([{"at": time}]) for time in times] + ["at,host.count,extra\n1714557600,1,{}\n"]
    regex = {"name": "own", "type": "regex", "pattern": "a+"}
    small = mapping.config(mapping.field("body", "text", tokenizer="own"), mode="lenient", tokenizers=[regex])
    whole = mapping.field("all", "concatenate", concatenate_fields=["extra"], include_dynamic_fields=True)
    key = "level,hash_mod((host.count,a\\.b), 4)"
    joined = mapping.config(whole, mapping.field("extra", "json"), version="0.9", partition_key=key)
    return (f"{config}\0{text}".encode() for config in (mapping.EVERYTHING, small, joined) for text in rows)


SEEDS = {
    "config": config_seeds,
    "storage": storage_seeds,
    "segment": segment_seeds,
    "split": lambda: (split.read_bytes() for split in FIXTURES.glob("*/index/*.split")),
    "meta": meta_seeds,
    "name": name_seeds,
    "query": query_seeds,
    "group_varint": number_seeds,
    "log": lambda: (line * 3 for line in LOG_SEEDS),
    "csv": lambda: texts(".csv"),
    "json": lambda: texts((".json", ".jsonl")),
}


def fuzz(folder: Path, target: str, seconds: int) -> bool:
    corpus, log = folder / "corpus" / target, folder / f"{target}.log"
    corpus.mkdir(parents=True, exist_ok=True)
    for seed in SEEDS[target]():
        if len(seed) <= LARGEST_SEED:
            (corpus / hashlib.sha1(seed).hexdigest()).write_bytes(seed)
    command = [folder / target, corpus, f"-max_total_time={seconds}", f"-artifact_prefix={folder}/{target}-"]
    command += ["-timeout=60", "-malloc_limit_mb=1024", "-entropic_scale_per_exec_time=1", "-print_final_stats=1"]
    command += [f"-dict={words}" for words in HERE.glob(f"{target}.dict")]
    with log.open("wb") as out, tempfile.TemporaryDirectory() as scratch:
        env = {**os.environ, "FIXTURES": str(FIXTURES), "TMPDIR": scratch}
        passed = subprocess.run(command, stdout=out, stderr=out, env=env, check=False).returncode == 0
    runs = re.search(rb"number_of_executed_units: *(\d+)", log.read_bytes())
    print(f"{target}: {int(runs[1]) if runs else 0} runs: {'ok' if passed else f'FAILED, see {log}'}", flush=True)
    return passed


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path, help="holds the programs")
    parser.add_argument("seconds", type=int, help="for each")
    parser.add_argument("targets", nargs="*", help=f"of {', '.join(SEEDS)} (all)")
    arguments = parser.parse_args()
    targets = arguments.targets or sorted(source.stem for source in HERE.glob("*.c"))
    if unknown := set(targets) - set(SEEDS):
        parser.error(f"there are no seeds for {', '.join(sorted(unknown))}")
    return sum(not fuzz(arguments.folder.resolve(), target, arguments.seconds) for target in targets)


if __name__ == "__main__":
    sys.exit(main())
