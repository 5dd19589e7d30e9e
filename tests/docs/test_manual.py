"""The man page and the completion offer exactly the options that the command has."""
import os
import re
import subprocess
import unittest
from pathlib import Path

FOLDER = Path(__file__).resolve().parents[2] / "apps/keyfold"
FLAG = r"(?<![\w-])--?[a-z][a-z-]*"


def help_of(*words):
    return subprocess.run([os.environ["KEYFOLD_PROGRAM"], *words, "--help"], check=True,
                          capture_output=True, text=True).stdout


def options_of(*words):
    names = re.findall(r"^ {2,12}(-[a-z], *--[a-z-]+|--[a-z-]+)", help_of(*words), re.M)
    return set(re.findall(FLAG, " ".join(names)))


def completions(*words):
    script = ('source "$1"; shift; COMP_WORDS=(keyfold "$@"); COMP_CWORD=$#; _keyfold;'
              'echo "${COMPREPLY[@]}"')
    return set(subprocess.run(["bash", "-c", script, "bash", FOLDER / "completion.bash", *words],
                              check=True, capture_output=True, text=True).stdout.split())


class Manual(unittest.TestCase):
    @classmethod
    def setUpClass(cls):
        listing = help_of().lower().split("subcommands:")[1].split("examples:")[0]
        names = re.findall(r"^  ([a-z]+) ", listing, re.M)
        cls.commands = {name: options_of(name) for name in names}

    def test_the_man_page_has_an_entry_for_each_command_and_option(self):
        page = (FOLDER / "keyfold.1").read_text().replace("\\-", "-")
        entries = re.sub(r"\\f.", " ", "\n".join(re.findall(r"^\.TP\n(.*)", page, re.M)))
        self.assertEqual(set(re.findall(FLAG, entries)) - {"--kokkos-"},
                         options_of().union(*self.commands.values()))
        self.assertEqual(set(re.findall(r"^\.B keyfold (\w+)", page, re.M)), set(self.commands))

    def test_completion_offers_each_command_and_its_options(self):
        self.assertEqual(completions(""), set(self.commands))
        self.assertEqual(completions("-"), options_of())
        for name, options in self.commands.items():
            self.assertEqual(completions(name, "-"), options, name)

    def test_completion_offers_the_choices_that_help_lists(self):
        for name, flag, ending in [("reduce", "--op", "--axis"), ("scan", "--op", "--axis"),
                                   ("generate", "--keys", "--run-length")]:
            listed = re.search(rf"{flag} \S+(.*?)(?:;|{ending})", help_of(name), re.S)[1]
            self.assertEqual(completions(name, flag, ""),
                             set(re.findall("[a-z][a-z0-9.]*", listed)) - {"default", "or"})
        self.assertEqual(completions("reduce", "--op", "sum,argmi"), {"sum,argmin"})
        self.assertEqual(completions("reduce", "--op", "=", "pro"), {"product"})
