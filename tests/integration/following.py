"""A running fastfs cat --follow."""

import contextlib
import subprocess
import tempfile
from pathlib import Path

import harness


class Follower:
    def __init__(self, process, folder):
        self.process, self.folder = process, folder

    def lines(self, count):
        """All so far, once there are that many."""

        def printed():
            return (self.folder / "out").read_text().split("\n")[:-1]

        harness.wait_until(lambda: len(printed()) >= count or self.process.poll() is not None)
        return printed()

    def messages(self):
        return (self.folder / "err").read_text()

    def failure(self):
        return self.process.wait(harness.TIMEOUT), self.messages()


@contextlib.contextmanager
def following(index, path, *options):
    with tempfile.TemporaryDirectory(prefix="fastfs-") as name:
        folder = Path(name)
        with (folder / "out").open("w") as out, (folder / "err").open("w") as err:
            command = [harness.FASTFS, "cat", "--follow", *options, index, path]
            process = subprocess.Popen(command, stdin=subprocess.DEVNULL, stdout=out, stderr=err)
        try:
            yield Follower(process, folder)
        finally:
            process.kill()
            process.wait()
