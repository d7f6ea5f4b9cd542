"""The programs under test, and the data that they work on, generated once from the seed and kept."""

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
FEW_LOG_LINES = 200_000


@dataclass(frozen=True)
class Setting:
    fastfs: str
    oracle: str
    programs: Path
    data: Path
    seed: int
    scale: float
    runs: int

    def program(self, name: str) -> str | None:
        """One of bench/'s own. Those that race a library are built only where it is installed."""
        found = shutil.which(self.programs / name)
        if not found:
            print(f"skipping what needs {self.programs / name}", file=sys.stderr)
        return str(found) if found else None

    def rows(self, full_size: int) -> int:
        return max(1000, round(full_size * self.scale))

    def kept(self, name: str, writer: Callable[[Path], Command]) -> Path:
        """The file or folder `name`, written first if it is not there."""
        path, partial = self.data / name, self.data / f"{name}.part"
        if not path.exists():
            print(f"generating {path}", file=sys.stderr)
            shutil.rmtree(partial, ignore_errors=True)
            with measure.on_cores(len(measure.CORES)):
                measure.seconds(writer(partial))
            partial.rename(path)
        return path

    def generated(self, kind: str, full_size: int, suffix: str = "", **options: int) -> Path:
        rows = self.rows(full_size)
        name = f"{kind}-{rows}" + "".join(f"-{number}-{option}" for option, number in options.items()) + suffix
        flags = [word for option, number in options.items() for word in (f"--{option}", str(number))]
        return self.kept(
            name, lambda to: [self.oracle, "generate", kind, str(rows), to, "--seed", str(self.seed), *flags]
        )

    def columns(self) -> Path:
        return self.generated("columns", COLUMN_ROWS)

    def ordinary(self) -> Path:
        return self.generated("ordinary", SHAPE_ROWS)

    def log_lines(self, kind: str = "logs", full_size: int = LOG_LINES) -> Path:
        return self.generated(kind, full_size, ".jsonl")

    def logs(self, kind: str = "logs", full_size: int = LOG_LINES) -> Path:
        lines = self.log_lines(kind, full_size)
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

    def race_per_gigabyte(self, *commands: Command) -> list[float]:
        sizes = list(map(measure.output_size, commands))
        return [seconds * 1e9 / size for seconds, size in zip(self.race(*commands), sizes, strict=True)]
