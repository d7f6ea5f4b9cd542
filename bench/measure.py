"""Runs and times commands, mounts file systems, and watches memory."""

import contextlib
import hashlib
import os
import re
import subprocess
import tempfile
import threading
import time
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import IO, Any

Command = Sequence[str | Path]
TIMEOUT_SECONDS = 3600
MOUNT_SECONDS = 30
SAMPLE_SECONDS = 0.01
SECONDS_PER_RUN = 0.2
CORES = sorted(os.sched_getaffinity(0))


class Failure(Exception):
    """A command failed, or the two sides of a comparison disagree."""


def require(holds: bool, complaint: str) -> None:
    if not holds:
        raise Failure(complaint)


@contextlib.contextmanager
def on_cores(count: int) -> Iterator[None]:
    """Confines this thread, and whatever it starts, to the last `count` of the cores."""
    before = os.sched_getaffinity(0)
    os.sched_setaffinity(0, CORES[-count:])
    try:
        yield
    finally:
        os.sched_setaffinity(0, before)


@contextlib.contextmanager
def running(command: Command, **options: Any) -> Iterator[subprocess.Popen[bytes]]:
    """On leaving, waits for the command, which must succeed."""
    with tempfile.TemporaryFile() as log:
        options = {"stdin": subprocess.DEVNULL, "stdout": subprocess.DEVNULL, **options}
        with subprocess.Popen(command, stderr=log, **options) as process:
            # A wait with a time-out polls, which would blur short times.
            watchdog = threading.Timer(TIMEOUT_SECONDS, process.kill)
            watchdog.start()
            try:
                yield process
                process.wait()
            finally:
                watchdog.cancel()
                process.kill()
        log.seek(0)
        cause = log.read(500).decode(errors="replace").strip()
        require(process.returncode == 0, f"{' '.join(map(str, command[:4]))} exited {process.returncode}: {cause}")


def seconds(command: Command, **options: Any) -> float:
    start = time.perf_counter()
    with running(command, **options) as process:
        process.wait()
        return time.perf_counter() - start


def piped_seconds(command: Command) -> float:
    """The time of `command | cat`."""
    with running(command, stdout=subprocess.PIPE) as writer:
        return seconds(["cat"], stdin=writer.stdout)


@contextlib.contextmanager
def reading(command: Command, **options: Any) -> Iterator[IO[bytes]]:
    with running(command, stdout=subprocess.PIPE, **options) as process:
        assert process.stdout
        yield process.stdout


def output(command: Command, **options: Any) -> bytes:
    with reading(command, **options) as stream:
        return stream.read()


def output_size(command: Command) -> int:
    with reading(command) as stream:
        return sum(map(len, iter(lambda: stream.read(1 << 20), b"")))


def facts(command: Command) -> dict[str, str]:
    """What a command prints as key=value lines."""
    return dict(line.split("=") for line in output(command).decode().split())


def require_same_bytes(*commands: Command) -> None:
    digests = set()
    for command in commands:
        with reading(command) as stream:
            digests.add(hashlib.file_digest(stream, "sha1").digest())
    require(len(digests) == 1, "these print different bytes: " + "; ".join(" ".join(map(str, c)) for c in commands))


def best_of(runs: int, *contestants: Callable[[], float]) -> list[float]:
    """Each one's least result. They take turns, so that a slow spell of the machine touches all.

    Short jobs are the noisiest, so they get further rounds: a fifth of a second for each run after the first.
    """
    rounds: list[list[float]] = []
    until = time.monotonic() + (runs - 1) * SECONDS_PER_RUN
    while len(rounds) < runs or time.monotonic() < until:
        rounds.append([contestant() for contestant in contestants])
    return [min(results) for results in zip(*rounds, strict=True)]


@dataclass
class Mount:
    point: Path
    pid: int


@contextlib.contextmanager
def mount_point() -> Iterator[Path]:
    """An empty folder, which is unmounted on leaving."""
    with tempfile.TemporaryDirectory(prefix="fastfs-bench-") as folder:
        try:
            yield Path(folder)
        finally:
            subprocess.run(["fusermount3", "-u", "-z", "-q", folder], stderr=subprocess.DEVNULL, check=False)


@contextlib.contextmanager
def serving(command: Command) -> Iterator[Mount]:
    """Runs a daemon that stays in the foreground and takes its mount point last."""
    with contextlib.ExitStack() as daemon_stack, mount_point() as point:
        daemon = daemon_stack.enter_context(running([*command, point]))
        deadline = time.monotonic() + MOUNT_SECONDS
        while not os.path.ismount(point):
            require(daemon.poll() is None and time.monotonic() < deadline, f"{command[0]} did not mount")
            time.sleep(0.002)
        yield Mount(point, daemon.pid)


@dataclass
class Peak:
    mib: float = 0.0


@contextlib.contextmanager
def watching_memory(pid: int) -> Iterator[Peak]:
    """Samples a process's anonymous memory; mapped files are the page cache's, not its own."""
    peak, done = Peak(), threading.Event()

    def sample() -> None:
        with contextlib.suppress(OSError):
            while found := re.search(r"RssAnon:\s*(\d+)", Path(f"/proc/{pid}/status").read_text()):
                peak.mib = max(peak.mib, int(found[1]) / 1024)
                if done.wait(SAMPLE_SECONDS):
                    return

    sampler = threading.Thread(target=sample)
    sampler.start()
    try:
        yield peak
    finally:
        done.set()
        sampler.join()
