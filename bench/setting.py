"""The programs under test, and the data that they work on, generated once and kept."""

import contextlib
import shutil
import sys
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path

import measure
from measure import Command, Mount

LOGS_SCHEMA = Path(__file__).resolve().parent / "logs.schema.json"
COLUMN_ROWS = 10_000_000
SHAPE_ROWS = 2_000_000
LOG_LINES = 1_000_000


@dataclass(frozen=True)
class Setting:
    fastfs: str
    oracle: str
    by_hand: str | None
    constfs: str | None
    group_varint: str | None
    pruning: str | None
    data: Path
    scale: float
    runs: int

    def rows(self, full_size: int) -> int:
        return max(1000, round(full_size * self.scale))

    def kept(self, name: str, writer: Callable[[Path], Command]) -> Path:
        """The file or folder `name`, written first if it is not there."""
        path, partial = self.data / name, self.data / f"{name}.part"
        if not path.exists():
            print(f"generating {path}", file=sys.stderr)
            shutil.rmtree(partial, ignore_errors=True)
            measure.seconds(writer(partial))
            partial.rename(path)
        return path

    def generated(self, kind: str, full_size: int, suffix: str = "") -> Path:
        rows = self.rows(full_size)
        return self.kept(f"{kind}-{rows}{suffix}", lambda path: [self.oracle, "generate", kind, str(rows), path])

    def columns(self) -> Path:
        return self.generated("columns", COLUMN_ROWS)

    def log_lines(self) -> Path:
        return self.generated("logs", LOG_LINES, ".jsonl")

    def logs(self) -> Path:
        lines = self.log_lines()
        return self.kept(lines.stem, lambda path: [self.oracle, "index", LOGS_SCHEMA, lines, path])

    def cat(self, index: Path, *paths: str) -> Command:
        return [self.fastfs, "cat", index, *paths]

    def peer(self, job: str, index: Path, *operands: str) -> Command:
        return [self.oracle, "peer", job, index, *operands]

    def mounted(self, index: Path, *options: str) -> contextlib.AbstractContextManager[Mount]:
        return measure.serving([self.fastfs, "-f", *options, index])

    def race(self, *commands: Command) -> list[float]:
        """Each command's best time."""
        return measure.best_of(self.runs, *(lambda command=command: measure.seconds(command) for command in commands))

    def race_same_bytes(self, *commands: Command) -> list[float]:
        measure.require_same_bytes(*commands)
        return self.race(*commands)
