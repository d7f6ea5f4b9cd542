"""The option parser, --help, the man page and the shells' completions agree."""

import os
import pty
import re
import select
import shutil
import subprocess
import tempfile
import unittest
from pathlib import Path

import harness

TOP = Path(__file__).resolve().parents[2]
PAGE = TOP / "docs/fastfs.1"
DEMO = harness.FIXTURES / "demo/index"
WRONG_USAGE = 2
OPERANDS = {"mount": 2, "cat": 2, "ls": 1, "check": 1, "ingest": 2}
VALUES = {"SIZE": "2M", "N": "1", "NAME=TYPE": "a=u64", "--format": "csv", "--encoding": "latin1"}
OPTION = r"(?:-\w, )?(--[\w-]+)(?: ([A-Z=]+)(?= |$))?"


def help_text():
    return harness.run("--help").stdout.decode()


def help_options():
    """Each option's operand and description."""
    return {name: (operand, text) for name, operand, text in re.findall(rf"(?m)^  {OPTION} +(.*)", help_text())}


def help_commands():
    return set(re.findall(r"(?m)^  fastfs ([a-z]+) ", help_text()))


def help_formats():
    return set(re.split(", | or ", help_options()["--format"][1]))


def page_sections():
    done = harness.execute(["groff", "-man", "-Tascii", "-ww", "-P-cbou", "-rLL=1000n", PAGE])
    assert not done.stderr, done.stderr
    parts = re.split(r"(?m)^([A-Z].*)\n", done.stdout.decode())
    return dict(zip(parts[1::2], parts[2::2], strict=True))


def page_options():
    """Each option's operand, description and group."""
    parts = re.split(r"(?m)^   (\w.*)\n", page_sections()["OPTIONS"])
    return {
        name: (operand, text, group)
        for group, entries in zip(parts[1::2], parts[2::2], strict=True)
        for name, operand, text in re.findall(rf"(?m)^       {OPTION}\s+(.*)", entries)
    }


class Parser(unittest.TestCase):
    def accepts(self, command, *options):
        """The source is missing, so nothing is done."""
        operands = ["/dev/null/missing"] * OPERANDS[command]
        done = harness.run(*([] if command == "mount" else [command]), *options, *operands, check=False)
        self.assertIn(done.returncode, (1, WRONG_USAGE))
        return done.returncode != WRONG_USAGE

    def test_the_page_has_the_options_of_help_with_their_defaults(self):
        page, options = page_options(), help_options()
        self.assertEqual(set(page), set(options))
        for name, (operand, text) in options.items():
            self.assertEqual(page[name][0], operand, name)
            for default in re.findall(r"\(.*\)$", text):
                self.assertIn(default, page[name][1])
        self.assertIn(options["--format"][1], page["--format"][1])

    def test_the_page_has_the_commands_of_help(self):
        synopsis = page_sections()["SYNOPSIS"].replace(" [OPTION...]", "")
        self.assertEqual(re.findall(r"fastfs.*", synopsis), re.findall(r"(?m)^  (fastfs.*?)  ", help_text()))
        self.assertEqual(set(re.findall(r"(?m)^       (\w+) +[A-Z]", page_sections()["COMMANDS"])), help_commands())
        self.assertEqual({"mount", *help_commands()}, set(OPERANDS))

    def test_each_option_is_for_the_commands_that_the_page_names(self):
        for name, (operand, text, group) in page_options().items():
            if name in ("--help", "--version"):
                continue
            word = f"{name}={VALUES.get(name) or VALUES.get(operand, 'x')}" if operand else name
            scope = group if re.search("mount", group) else text.partition(":")[0]
            for command in OPERANDS:
                with self.subTest(name, command=command):
                    suits = command in scope or "every command" in scope
                    self.assertEqual(self.accepts(command, word), suits)
                    self.assertEqual(self.accepts(command, "-o", word[2:]), suits and group != "Others")

    def test_each_format_of_help_is_known(self):
        self.assertEqual({name for name in help_formats() if not self.accepts("ingest", "--format", name)}, set())
        self.assertFalse(self.accepts("ingest", "--format", "xlsx"))

    def test_the_page_has_the_options_of_mount(self):
        lists = re.findall(r": (.*)\.", page_sections()["OPTIONS OF MOUNT(8)"])
        named = ", ".join(lists).replace("*", "").split(", ")
        tables = re.findall(r"(?s)for_(?:libfuse|mount_itself)\[\] = (.*?);", (TOP / "src/cli/options.c").read_text())
        self.assertEqual(named, re.findall(r'"(.*?)"', "".join(tables)))
        self.assertTrue(self.accepts("mount", "-o", ",".join(named)))
        self.assertFalse(self.accepts("mount", "-o", "nosuch"))


class Completion:
    """Subclasses give the words that their shell offers at the end of a line."""

    def setUp(self):
        self.home = Path(self.enterContext(tempfile.TemporaryDirectory()))
        (self.home / "index").symlink_to(DEMO)
        self.path = f"{Path(shutil.which(harness.FASTFS)).resolve().parent}:{os.environ['PATH']}"

    def test_options(self):
        self.assertEqual(self.offers("fastfs --"), set(help_options()))

    def test_commands(self):
        self.assertEqual(self.offers("fastfs ") - {"index", "index/"}, help_commands())

    def test_formats(self):
        self.assertEqual(self.offers("fastfs ingest --format "), help_formats())

    def test_a_list_of_options(self):
        self.assertEqual({word.removeprefix("ro,") for word in self.offers("fastfs -o ro,d")}, self.settings("d"))

    def test_paths_in_the_tree(self):
        found = self.offers("fastfs cat --threads 2 index fast/")
        self.assertEqual({word.removeprefix("fast/") for word in found}, set(harness.ls(DEMO, "fast")))

    def settings(self, start):
        return {name[2:] for name in help_options() if name.startswith(f"--{start}")}


class Bash(Completion, unittest.TestCase):
    def offers(self, line):
        script = """
            . /usr/share/bash-completion/bash_completion; . "$1"
            COMP_LINE=$2 COMP_POINT=${#2}; read -ra COMP_WORDS <<<"$2"
            [[ $2 != *' ' ]] || COMP_WORDS+=('')
            COMP_CWORD=$((${#COMP_WORDS[@]} - 1)); _fastfs; printf '%s\\n' "${COMPREPLY[@]}"
        """
        command = ["env", "-C", self.home, "bash", "-c", script, "bash", TOP / "contrib/completion/fastfs", line]
        return set(harness.execute(command, env={"PATH": self.path}).stdout.decode().split())

    def test_only_a_folder_of_the_tree_gets_a_slash(self):
        self.assertEqual(self.offers("fastfs cat index fas"), {"fast/"})
        self.assertEqual(self.offers("fastfs cat index fast/ts/cod"), {"fast/ts/codec"})


class Zsh(Completion, unittest.TestCase):
    def offers(self, line):
        """Completion works only in the line editor, so this types into a terminal."""
        setup = f"""
            fpath=({str(TOP / "contrib/completion")!r} $fpath); autoload compinit; compinit -u -D
            record() {{ _main_complete; compstate[insert]=all; compstate[list]= }}
            zle -C all complete-word record
            report() {{ zle all; print -r -- "<<$BUFFER>>"; exit }}
            zle -N report; bindkey '^I' report; PS1=ready
        """
        folder = Path(self.enterContext(tempfile.TemporaryDirectory()))
        (folder / ".zshrc").write_text(setup)
        terminal, its_end = pty.openpty()
        self.addCleanup(os.close, terminal)
        self.addCleanup(os.close, its_end)
        env = {**os.environ, "PATH": self.path, "ZDOTDIR": str(folder), "TERM": "dumb"}
        streams = {"stdin": its_end, "stdout": its_end, "stderr": its_end}
        with subprocess.Popen(["zsh", "-d", "-i"], cwd=self.home, env=env, start_new_session=True, **streams) as zsh:
            try:
                self.read_until(terminal, "ready")
                os.write(terminal, f"{line}\t".encode())
                completed = self.read_until(terminal, "<<(.*)>>")[1]
            finally:
                zsh.kill()
        return {word.rstrip("=,") for word in completed[line.rindex(" ") :].split()}

    def read_until(self, terminal, pattern):
        text = ""
        while not (found := re.search(pattern, text)):
            self.assertTrue(select.select([terminal], [], [], harness.TIMEOUT)[0], text)
            text += os.read(terminal, 4096).decode()
        return found


if __name__ == "__main__":
    unittest.main()
