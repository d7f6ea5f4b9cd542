"""Starting and ending a mount, and who gets in."""

import contextlib
import os
import resource
import shutil
import signal
import unittest

import harness
import indexes
from indexes import DEMO
from ingesting import IngestCase

NOBODY, OTHER_GROUP = 65534, 65533


def need_root():
    if os.geteuid():
        raise unittest.SkipTest("only root can act as another user")


class Mounting(IngestCase):
    def setUp(self):
        harness.need_mount()
        super().setUp()
        self.point = self.folder()
        self.addCleanup(harness.unmount, self.point)

    def assert_refusal(self, done, *words):
        self.assertEqual((done.returncode, done.stderr.count(b"\n")), (1, 1), done.stderr)
        for word in words:
            self.assertIn(word, done.stderr.decode())

    def test_it_returns_once_the_tree_is_readable(self):
        index = indexes.copy(DEMO, self.folder())
        before = sorted((path.name, path.stat().st_mtime_ns) for path in (index, *index.iterdir()))
        harness.shell(f"{shutil.which(harness.FASTFS)} index {self.point}", index.parent)
        self.assertIn("docs=3000\n", (self.point / "info").read_text())
        harness.shell("cat fast/*/values.csv; ls -l . ingest", self.point)
        harness.execute(["fusermount3", "-u", self.point])
        self.assertEqual(sorted((path.name, path.stat().st_mtime_ns) for path in (index, *index.iterdir())), before)

    def test_bad_sources(self):
        for source, words in (
            (self.scratch / "nope", ("no such", "check the path")),
            (self.file("notes.txt", "x").parent, ("not a tantivy index", "meta.json")),
            (self.file("meta.json", "{").parent, ("meta.json",)),
        ):
            self.assert_refusal(harness.run(source, self.point, check=False), *words)
            self.assertFalse(harness.is_mounted(self.point))

    def test_bad_mount_points(self):
        file, empty = self.file("x", "x"), self.folder()
        for source, point, word in (
            (DEMO, self.scratch / "nope", "mkdir"),
            (DEMO, file, "folder"),
            (DEMO, file.parent, "not empty"),
            (empty, empty, "inside the index"),
        ):
            self.addCleanup(harness.unmount, point)
            self.assert_refusal(harness.run(source, point, check=False), word)
        with harness.mounted(DEMO) as point:
            self.assert_refusal(harness.run(DEMO, point, check=False), "busy", "fusermount3 -u")

    def test_no_device(self):
        need_root()
        line = 'mount -t tmpfs none /dev && exec "$0" "$1" "$2"'
        done = harness.execute(["unshare", "--mount", "sh", "-c", line, harness.FASTFS, DEMO, self.point], check=False)
        self.assert_refusal(done, "/dev/fuse", "fastfs cat")

    def test_a_stale_mount_is_recognised(self):
        with harness.daemon(DEMO) as (point, daemon):
            daemon.kill()
            daemon.wait()
            self.assert_refusal(harness.run(DEMO, point, check=False), "stale", f"fusermount3 -u {point}")

    def test_signals_unmount(self):
        for number in (signal.SIGTERM, signal.SIGINT, signal.SIGHUP):
            with harness.daemon(DEMO) as (point, daemon), open(point / "store/docs.jsonl", "rb", buffering=0) as file:
                file.read(1)
                daemon.send_signal(number)
                self.assertEqual(daemon.wait(30), 0)
                self.assertFalse(harness.is_mounted(point))

    def test_it_ends_cleanly_with_listings_that_are_never_released(self):
        # An unmount drops the releases that are on their way, too. A sanitizer's build fails if it leaks.
        with harness.daemon(DEMO) as (point, daemon), contextlib.ExitStack() as stack:
            listings = [stack.enter_context(os.scandir(point / path)) for path in ("", "idx/body", "fast", "ingest")]
            self.assertTrue(all(next(listing) for listing in listings[:3]))
            listings[2].close()
            daemon.terminate()
            self.assertEqual(daemon.wait(harness.TIMEOUT), 0)

    def test_it_ends_cleanly_with_nothing_left_to_open_a_library_with(self):
        with harness.daemon(DEMO) as (point, daemon):
            self.assertIn("docs=3000\n", (point / "info").read_text())
            # A sanitizer needs descriptors of its own at the end.
            if not harness.is_instrumented():
                resource.prlimit(daemon.pid, resource.RLIMIT_NOFILE, (3, 3))
            # Unlike an unmount, this finds libfuse's threads still running.
            daemon.terminate()
            self.assertEqual(daemon.wait(harness.TIMEOUT), 0)

    def test_options_that_mount_passes_on(self):
        label = 'context="system_u:object_r:tmp_t:s0:c127,c456"'
        with harness.mounted(DEMO, "atime", "nosymfollow", label, "nostrictatime", "noexec", "pad") as point:
            self.assertTrue(os.statvfs(point).f_flag & os.ST_NOEXEC)
            self.assertIn("\n0000000000,", (point / "fast/status/values.csv").read_text())

    def test_what_libfuse_says_is_one_line(self):
        need_root()
        line = 'mount --bind /dev/null /dev/fuse && exec "$0" "$1" "$2"'
        done = harness.execute(["unshare", "--mount", "sh", "-c", line, harness.FASTFS, DEMO, self.point], check=False)
        self.assert_refusal(done, "cannot mount (fuse: mount failed: Invalid argument):")

    def test_more_files_than_descriptors(self):
        index = indexes.copy(DEMO, self.folder())
        indexes.repeat_segments(index, 400)
        harness.execute(["sh", "-c", 'ulimit -n 64 && exec "$@"', "-", harness.FASTFS, index, self.point])
        self.assertEqual((self.point / "fast/status/values.csv").read_bytes().count(b"\n"), 1 + 400 * 2994)


class Access(IngestCase):
    def setUp(self):
        need_root()
        super().setUp()
        self.scratch.chmod(0o755)
        self.index = indexes.copy(DEMO, self.scratch)
        self.index.chmod(0o755)
        for file in self.index.iterdir():
            file.chmod(0o644)

    def can(self, line, group=NOBODY):
        command = ["setpriv", f"--reuid={NOBODY}", f"--regid={group}", "--clear-groups", "sh", "-c", line]
        return harness.execute(command, check=False).returncode == 0

    def rights(self, *options, group=NOBODY):
        """Whether another user can read, and can drop."""
        with harness.mounted(self.index, *options) as point:
            return self.can(f"cat {point}/fast/ts/codec", group), self.can(
                f"printf 'status\\n200\\n' > {point}/ingest/a.csv", group
            )

    def test_only_the_owner_by_default(self):
        self.index.chmod(0o777)
        self.assertEqual(self.rights(), (False, False))

    def test_allow_other_follows_the_folder(self):
        self.assertEqual(self.rights("allow_other"), (True, False))
        self.index.chmod(0o700)
        self.assertEqual(self.rights("allow_other"), (False, False))
        self.index.chmod(0o777)
        self.assertEqual(self.rights("allow_other"), (True, True))

    def test_allow_other_shuts_others_out_of_a_folder_that_was_moved(self):
        with harness.mounted(self.index, "allow_other") as point:
            self.assertTrue(self.can(f"cat {point}/info"))
            self.index.rename(self.folder() / "hidden")
            self.index.mkdir()
            harness.wait_until(lambda: not self.can(f"cat {point}/info"))

    def test_allow_other_keeps_a_working_directory(self):
        flood = "for doc in $(seq 1000); do [ -e ../../../search/w$doc/count ]; done; sleep 3"
        with harness.mounted(self.index, "allow_other", "cache=1M") as point:
            found = harness.shell(f"cd idx/body/the; {flood}; env pwd -P", point)
            self.assertEqual(found.decode(), f"{point}/idx/body/the\n")

    def test_what_root_adds_stays_the_owners(self):
        for path in (self.index, *self.index.iterdir()):
            os.chown(path, NOBODY, NOBODY)
        rows = self.file("a.csv", "status\n200\n")
        harness.execute(["sh", "-c", 'umask 077 && exec "$@"', "-", harness.FASTFS, "ingest", self.index, rows])
        self.assertEqual({path.stat().st_uid for path in self.index.rglob("*")}, {NOBODY})
        self.assertTrue(self.can(f"cd {self.index} && cat *.store && : >> .tantivy-writer.lock"))

    def test_allow_other_follows_the_group(self):
        for path in (self.index, *self.index.iterdir()):
            os.chown(path, 0, OTHER_GROUP)
        self.index.chmod(0o750)
        self.assertEqual(self.rights("allow_other"), (False, False))
        self.assertEqual(self.rights("allow_other", group=OTHER_GROUP), (True, False))

    def test_allow_other_follows_the_files_and_the_way_there(self):
        for path in (min(self.index.glob("*.fast")), self.scratch):
            mode = path.stat().st_mode
            with self.subTest(path.name), harness.mounted(self.index, "allow_other") as point:
                self.assertTrue(self.can(f"cat {point}/info"))
                path.chmod(0o700)
                harness.wait_until(lambda: not self.can(f"cat {point}/info"))
            path.chmod(mode)


if __name__ == "__main__":
    unittest.main()
