"""The option parser, --help, the man page and the shells' completions agree."""

import functools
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
OPTION = r"(?:-\w, )?(--[\w-]+)(?: ([A-Z][^\sa-z]*)(?= |$))?"


@functools.cache
def help_text():
    return harness.run("--help").stdout.decode()


def option_groups(text, heading, indent):
    """Under each heading, each option's operand and description."""
    groups, parts = {}, re.split(heading, text)
    for name, entries in zip(parts[1::2], parts[2::2], strict=True):
        found = re.findall(rf"(?m)^{indent}{OPTION}\s+(.*)", entries)
        groups.setdefault(name, {}).update({option: (operand, text) for option, operand, text in found})
    return groups


def help_groups():
    return option_groups(help_text(), r"(?m)^(For .*|Others):\n", " " * 2)


def help_options():
    return {name: entry for group in help_groups().values() for name, entry in group.items()}


def help_operands():
    """The operands that each verb needs. The mount is the verb without a name."""
    usages = re.findall(r"(?m)^  fastfs (?:([a-z]+) )?(.*?)  ", help_text())
    return {verb: [word for word in operands.split() if not word.startswith("[")] for verb, operands in usages}


def help_commands():
    return set(help_operands()) - {""}


def help_formats():
    return set(re.split(", | or ", help_options()["--format"][1]))


@functools.cache
def page_sections():
    done = harness.execute(["groff", "-man", "-Tascii", "-ww", "-P-cbou", "-rLL=1000n", PAGE])
    assert not done.stderr, done.stderr
    parts = re.split(r"(?m)^([A-Z].*)\n", done.stdout.decode())
    return dict(zip(parts[1::2], parts[2::2], strict=True))


class Parser(unittest.TestCase):
    def attempt(self, verb, *options):
        """The source is missing, so nothing is done."""
        operands = ["/dev/null/missing"] * len(help_operands()[verb])
        done = harness.run(*filter(None, [verb]), *options, *operands, check=False)
        self.assertIn(done.returncode, (1, WRONG_USAGE))
        return done

    def accepts(self, verb, *options):
        return self.attempt(verb, *options).returncode != WRONG_USAGE

    def test_the_page_has_the_groups_of_help_with_their_defaults(self):
        page = option_groups(page_sections()["OPTIONS"], r"(?m)^   (\w.*)\n", " " * 7)
        self.assertEqual(*({group: set(groups[group]) for group in groups} for groups in (page, help_groups())))
        for group, options in help_groups().items():
            for name, (operand, text) in options.items():
                self.assertEqual(page[group][name][0], operand, name)
                for promised in [text] if name == "--format" else re.findall(r"\(.*\)$", text):
                    self.assertIn(promised, page[group][name][1])

    def test_the_page_has_the_verbs_of_help(self):
        synopsis = page_sections()["SYNOPSIS"].replace(" [OPTION...]", "")
        self.assertEqual(re.findall(r"fastfs.*", synopsis), re.findall(r"(?m)^  (fastfs.*?)  ", help_text()))
        self.assertEqual(set(re.findall(r"(?m)^       ([a-z]+)\s+[A-Z]", page_sections()["VERBS"])), help_commands())

    def test_each_option_is_for_the_verbs_that_help_names(self):
        for name, (operand, _) in help_options().items():
            if name in help_groups()["Others"]:
                continue
            word = f"{name}=1" if operand else name
            scope = re.findall(r"\w+", " ".join(group for group, options in help_groups().items() if name in options))
            for verb in help_operands():
                for spelling in ([word], ["-o", word[2:]]):
                    with self.subTest(spelling, verb=verb):
                        refused = b" is not for " in self.attempt(verb, *spelling).stderr
                        self.assertEqual(not refused, (verb or "mount") in scope or "every" in scope)

    def test_a_mistyped_verb_is_named_beside_those_that_exist(self):
        # With two words it could be a mount, whose missing source has always been exit status 1.
        for words, status in ((["chekc", DEMO], 1), (["cta", DEMO, "info"], WRONG_USAGE), (["chekc"], WRONG_USAGE)):
            done = harness.run(*words, check=False)
            self.assertEqual(done.returncode, status)
            self.assertIn(f'"{words[0]}" is no verb', done.stderr.decode())
            self.assertLessEqual(help_commands(), set(re.findall(r"\w+", done.stderr.decode())))

    def test_ls_marks_folders_on_request(self):
        marked = harness.run("ls", "-F", DEMO).stdout.decode().split()
        self.assertEqual([name.rstrip("/") for name in marked], harness.ls(DEMO))
        self.assertLessEqual({"fast/", "search/", "ingest/", "ingest.csv", "info"}, set(marked))

    def test_each_format_of_help_is_known(self):
        self.assertEqual({name for name in help_formats() if not self.accepts("ingest", "--format", name)}, set())
        self.assertFalse(self.accepts("ingest", "--format", "xlsx"))

    def test_the_page_has_the_options_of_mount(self):
        lists = re.findall(r": (.*)\.", page_sections()["OPTIONS OF MOUNT(8)"])
        named = ", ".join(lists).replace("*", "").split(", ")
        tables = re.findall(
            r"(?s)(?:for_libfuse|for_selinux|without_effect)\[\] = (.*?);", (TOP / "src/cli/verbs/mount.c").read_text()
        )
        self.assertEqual(named, re.findall(r'"(.*?)"', "".join(tables)))
        self.assertTrue(self.accepts("", "-o", ",".join(named)))
        self.assertFalse(self.accepts("", "-o", "nosuch"))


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
        self.assertEqual(
            {word.removeprefix("ro,").rstrip("=") for word in self.offers("fastfs -o ro,d")}, self.settings("d")
        )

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
