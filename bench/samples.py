"""Rows of several shapes, made from the logs, and files of them."""

import csv
import itertools
import json
import random
from pathlib import Path
from typing import Any

from setting import FEW_LOG_LINES, Setting

ROWS = 50_000
Rows = list[dict[str, Any]]


def log_files(setting: Setting) -> list[Path]:
    return [setting.log_lines(kind, FEW_LOG_LINES) for kind in ("logs", "logs-greek")]


def first_rows(setting: Setting, path: Path) -> Rows:
    with path.open("rb") as lines:
        return [json.loads(line) for line in itertools.islice(lines, setting.rows(ROWS))]


def measurements(setting: Setting, logs: Rows) -> Rows:
    rng = random.Random(setting.seed)
    return [
        {
            "ts": f"{row['ts'][:-1].replace('T', ' ')}.{rng.randrange(10**6):06}",
            "id": rng.randrange(10**12),
            "change": rng.randrange(-1000, 1000),
            "price": rng.randrange(10**6) / 100,
            "lat": round(rng.uniform(-90, 90), 6),
            "lon": round(rng.uniform(-180, 180), 6),
            "load": rng.random(),
        }
        for row in logs
    ]


def nested(row: dict[str, Any]) -> dict[str, Any]:
    http = {"status": row["status"], "bytes": row["bytes"], "cached": row["bytes"] % 2 == 0}
    return {"ts": row["ts"], "source": {"host": row["host"], "http": http}, "words": row["body"].split()[:6]}


def quoting(row: dict[str, Any]) -> dict[str, Any]:
    first, second, rest = row["body"].split(" ", 2)
    return {**row, "body": f'{first}, "{second}"\n{rest}'}


def write_json(path: Path, rows: Rows, escaped: bool = False) -> Path:
    lines = (json.dumps(row, ensure_ascii=escaped, separators=(",", ":")) + "\n" for row in rows)
    path.write_bytes("".join(lines).encode())
    return path


def write_csv(path: Path, rows: Rows) -> Path:
    with path.open("w", newline="", encoding="utf-8") as out:
        csv.writer(out, lineterminator="\n").writerows([rows[0].keys(), *(row.values() for row in rows)])
    return path
