"""A large file is indexed while it is still being copied into a mount, which must not show in the result."""

import errno
import os
import time

from dropping import DropCase
from ingesting import field

HEADER = b"n,word\n"
ROW = b"1," + b"w" * 997 + b"\n"
ROWS = 9000


class Stretches(DropCase):
    def copy_until_it_is_read(self, name, content):
        """Returns the open file once the daemon has read a stretch of it."""

        def bytes_read():
            with open(f"/proc/{self.daemon.pid}/io") as counts:
                return int(counts.readline().split()[1])

        before = bytes_read()
        file = self.enterContext(open(self.drops / name, "wb", buffering=0))
        file.write(content)
        # The daemon reads the bytes once from the kernel's requests, and once from its own file.
        deadline = time.monotonic() + 30
        while bytes_read() - before < len(content) + min(len(content), 8 << 20):
            self.assertLess(time.monotonic(), deadline, "the file was not read before its close")
            time.sleep(0.01)
        return file

    def numbers(self):
        return [row["n"] for row in self.rows()]

    def test_rows_are_seen_only_after_the_close(self):
        self.mount()
        file = self.copy_until_it_is_read("a.csv", HEADER + ROW * ROWS)
        self.assertEqual(self.numbers(), [])
        file.write(b"2,last\n")
        file.close()
        self.assertEqual(self.numbers(), [1] * ROWS + [2])

    def test_what_was_read_may_be_overwritten(self):
        self.mount()
        file = self.copy_until_it_is_read("a.csv", HEADER + ROW * ROWS)
        os.pwrite(file.fileno(), b"7", len(HEADER))
        file.close()
        self.assertEqual(self.numbers(), [7] + [1] * (ROWS - 1))

    def test_a_bad_row_fails_the_close(self):
        self.mount()
        good = (8 << 20) // len(ROW) - 1
        file = self.copy_until_it_is_read("a.csv", HEADER + ROW * good + b"x,bad\n" + ROW * 3)
        self.assert_errno(errno.EINVAL, file.close)
        self.assertEqual(self.numbers(), [])
        self.assertIn(f"line {good + 2},", (self.drops / "a.csv.error").read_text())

    def test_another_drop_may_come_between(self):
        self.mount()
        file = self.copy_until_it_is_read("a.csv", HEADER + ROW * ROWS)
        (self.drops / "b.csv").write_bytes(HEADER + b"2,two\n")
        file.close()
        self.assertEqual(self.numbers(), [2] + [1] * ROWS)

    def test_a_time_that_is_set_last_gives_a_syslog_its_year(self):
        self.mount(index=self.index_with(field("time", "date"), field("line", "text")))
        file = self.copy_until_it_is_read("a.log", (b"Mar  1 12:00:00 host app: " + ROW) * ROWS)
        os.utime(file.fileno(), (0, 1_590_000_000))
        file.close()
        self.assertEqual({row["time"] for row in self.rows()}, {"2020-03-01T12:00:00Z"})
