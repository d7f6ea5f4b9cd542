"""Runs fastfs and the oracle for the tests, with time-outs, and leaves no mount behind."""

import contextlib
import functools
import os
import shutil
import subprocess
import tempfile
import time
import unittest
from pathlib import Path

FASTFS = os.environ.get("FASTFS", "fastfs")
BUILD = Path(os.environ.get("BUILD") or Path(FASTFS).parent)
FIXTURES = Path(__file__).resolve().parent.parent / "fixtures"
TIMEOUT = 120


def execute(command, check=True, input=None, env=None):
    done = subprocess.run(
        [os.fsencode(word) for word in command],
        input=input or b"",
        capture_output=True,
        timeout=TIMEOUT,
        env={**os.environ, **(env or {})},
        check=False,
    )
    crashed = done.returncode < 0 or b"Sanitizer" in done.stderr or b"runtime error:" in done.stderr
    if crashed or (check and done.returncode != 0):
        raise AssertionError(f"{command[:8]} exited {done.returncode}: {done.stderr.decode(errors='replace')}")
    return done


def run(*args, check=True, input=None, env=None):
    return execute([FASTFS, *args], check, input, env)


def run_capped(*args):
    """Runs fastfs with little time and memory. A sanitizer or an emulator reserves addresses, and is slower."""
    caps = ["--cpu=60"] if is_instrumented() else ["--cpu=10", f"--as={1 << 30}"]
    return execute(["prlimit", *caps, FASTFS, *args], check=False)


@functools.cache
def is_instrumented():
    """Whether FASTFS is built with a sanitizer, or is a script that starts an emulator."""
    program = Path(shutil.which(FASTFS)).read_bytes()
    return b"san_init" in program or program.startswith(b"#!")


def cat(source, *paths, options=()):
    return run("cat", *options, "--", source, *paths).stdout


def ls(source, path=""):
    return os.fsdecode(run("ls", "--", source, path).stdout).split("\n")[:-1]


def shell(line, cwd, check=True):
    return execute(["env", "-C", cwd, "LC_ALL=C", "bash", "-o", "pipefail", "-c", line], check).stdout


def oracle(*args, quickwit=False, input=None):
    return execute([os.environ["ORACLE_QUICKWIT" if quickwit else "ORACLE"], *args], input=input).stdout


def wait_until(condition, seconds=20):
    deadline = time.monotonic() + seconds
    while not condition():
        if time.monotonic() > deadline:
            raise AssertionError("timed out")
        time.sleep(0.005)


def need_mount():
    """Skips the test where /dev/fuse cannot be opened, or if NO_MOUNTS is set."""
    if os.environ.get("NO_MOUNTS"):
        raise unittest.SkipTest("NO_MOUNTS is set")
    try:
        os.close(os.open("/dev/fuse", os.O_RDWR))
    except OSError as error:
        raise unittest.SkipTest(f"cannot mount: {error}") from None


def is_mounted(point):
    return f" {point} " in Path("/proc/self/mounts").read_text(errors="replace")


def unmount(point):
    if is_mounted(point):
        execute(["fusermount3", "-u", "-z", point])


@contextlib.contextmanager
def daemon(source, *options, env=None):
    """Yields the mount point and the daemon's process. The daemon must end cleanly, unless it was killed."""
    need_mount()
    with tempfile.TemporaryDirectory(prefix="fastfs-") as folder, tempfile.TemporaryFile() as log:
        point = Path(folder).resolve()
        command = [FASTFS, source, point, "-f", *(["-o", ",".join(options)] if options else [])]
        process = subprocess.Popen(command, stdin=subprocess.DEVNULL, stderr=log, env={**os.environ, **(env or {})})
        try:
            wait_until(lambda: is_mounted(point) or process.poll() is not None)
            if process.poll() is None:
                yield point, process
        finally:
            unmount(point)
            try:
                process.wait(TIMEOUT)
            finally:
                process.kill()
            if process.returncode not in (0, -9):
                log.seek(0)
                raise AssertionError(f"the daemon exited {process.returncode}: {log.read().decode(errors='replace')}")


@contextlib.contextmanager
def mounted(source, *options, env=None):
    with daemon(source, *options, env=env) as (point, _):
        yield point
