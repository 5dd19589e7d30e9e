"""Compiles and runs the fenced blocks of the manual. docs/maintaining.md has the rules.

KEYFOLD_PROGRAM   the command
KEYFOLD_EXAMPLES  the folder of the examples' programs
KEYFOLD_LAUNCHER  what starts N ranks when N is appended; not set in a build without MPI
"""
import os
import re
import shlex
import subprocess
import sys
import tempfile
import unittest
from collections import namedtuple
from pathlib import Path

from compiler import complaints

ROOT = Path(__file__).resolve().parents[2]
PAGES = [*ROOT.glob("README.md"), *sorted(ROOT.glob("docs/*.md"))]
FENCE = re.compile(r"^(?:<!-- (from|not run:) (.*) -->\n)?```(\w*)\n((?:.*\n)*?)```$", re.M)
# An #include, or a definition that cannot stand in a function.
GLOBAL = re.compile(r"^(#include.*|(struct|template)\b(.*;|.*\n(.*\n)*?\};?))$", re.M)
COMMAND = re.compile(r"(mpirun -n \d+ )?(?:build/apps/)?keyfold (?= *[a-z-])")
EXAMPLE = re.compile(r"(mpirun -n 2 )?build/apps/examples/(\w+)")
TUTORIAL = ROOT / "docs/tutorial.md"

Block = namedtuple("Block", "marker argument language text line")


def blocks_of(page, marker=None, languages=None):
    text = page.read_text()
    blocks = [Block(*found.groups(), text.count("\n", 0, found.start(4)) + 1)
              for found in FENCE.finditer(text)]
    return [block for block in blocks
            if block.marker == marker and (languages is None or block.language in languages)]


def pattern_of(lines):
    """Indentation and blank lines do not count, and `...` stands for any lines."""
    return "".join(r"(?:.*\n)*?" if line == "..." else re.escape(line) + r"\n"
                   for line in squeezed(lines).splitlines())


def squeezed(text):
    return "".join(line.strip() + "\n" for line in text.splitlines() if line.strip())


class Excerpts(unittest.TestCase):
    def test_they_are_in_their_files(self):
        found = [(page, block) for page in PAGES for block in blocks_of(page, "from")]
        self.assertTrue(found)
        for page, block in found:
            with self.subTest(f"{page.name}:{block.line}"):
                self.assertRegex(squeezed((ROOT / block.argument).read_text()),
                                 "(?m)^" + pattern_of(block.text))

    def test_those_of_the_tutorial_are_whole_programs(self):
        programs = blocks_of(TUTORIAL, "from")
        self.assertTrue(programs)
        for block in programs:
            self.assertEqual(block.text, (ROOT / block.argument).read_text())

    def test_other_languages_are_excerpts(self):
        self.assertEqual([], [f"{page.name}:{block.line}" for page in PAGES
                              for block in blocks_of(page, None, ["c", "fortran", "c++"])])


def anchors_of(page):
    headings = re.findall("^#+ (.*)", FENCE.sub("", page.read_text()), re.M)
    return {re.sub(r"[^\w -]", "", heading).lower().replace(" ", "-") for heading in headings}


class Links(unittest.TestCase):
    def test_they_lead_to_files_and_headings(self):
        links = [(page, *found) for page in [*PAGES, ROOT / "inputs/README.md"] for found in
                 re.findall(r"\]\(([^)#]*)#?([^)]*)\)", FENCE.sub("", page.read_text()))]
        self.assertTrue(links)
        for page, path, anchor in links:
            with self.subTest(f"{page.name}: {path}#{anchor}"):
                target = page.parent / path if path else page
                self.assertTrue(target.exists())
                if anchor:
                    self.assertIn(anchor, anchors_of(target))


class Cpp(unittest.TestCase):
    def test_it_compiles(self):
        includes, pages = '#include "prelude.hpp"\n', ""
        for number, page in enumerate(PAGES):
            definitions, body = "", ""
            blocks = blocks_of(page, None, ["cpp"])
            for block in blocks:
                for found in GLOBAL.finditer(block.text):
                    if found[0].startswith("#"):
                        includes += found[0] + "\n"
                    else:
                        definitions += f'#line {block.line} "{page}"\n{found[0]}\n'
                statements = GLOBAL.sub(lambda found: "\n" * found[0].count("\n"), block.text)
                body += f'{{\n#line {block.line} "{page}"\n{statements}'
            pages += f"namespace page_{number} {{\n{definitions}"
            pages += f"void run() {{\n{body}{'}' * len(blocks)}}}}}\n"
        self.assertIn("kf::reduce(", pages)
        said = complaints(includes + pages, "-Wno-unused", f"-I{Path(__file__).parent}")
        self.assertFalse(said, said)


def commands_of(block):
    """Each command, with the output that is shown for it."""
    text = block.text.replace("\\\n", " ")
    if block.language == "sh":
        return [(line, "") for line in text.splitlines()]
    return [part.split("\n", 1) for part in re.split(r"^\$ ", text, flags=re.M)[1:]]


class Tutorial(unittest.TestCase):
    def test_its_programs_print_what_is_shown(self):
        calls = [(EXAMPLE.fullmatch(line), shown)
                 for block in blocks_of(TUTORIAL, None, ["console"])
                 for line, shown in commands_of(block)]
        self.assertEqual([call[2] for call, _ in calls],
                         [Path(block.argument).stem for block in blocks_of(TUTORIAL, "from")])
        for call, shown in calls:
            with self.subTest(call[0]):
                self.check(call[1], Path(os.environ["KEYFOLD_EXAMPLES"], call[2]), shown)

    def check(self, launched, program, shown):
        if launched and "KEYFOLD_LAUNCHER" not in os.environ:
            self.skipTest("this build has no MPI")
        launcher = [*shlex.split(os.environ["KEYFOLD_LAUNCHER"]), "2"] if launched else []
        threads = {"OMP_NUM_THREADS": "1"} if launched else {}
        done = subprocess.run([*launcher, program], stdin=subprocess.DEVNULL, capture_output=True,
                              text=True, timeout=120, env={**os.environ, **threads})
        self.assertEqual((done.returncode, done.stdout), (0, shown), done.stderr)


class Commands(unittest.TestCase):
    def test_they_succeed_and_print_what_is_shown(self):
        count = 0
        for page in PAGES:
            with tempfile.TemporaryDirectory() as folder:
                Path(folder, "inputs").symlink_to(ROOT / "inputs")
                for block in blocks_of(page, None, ["console", "sh"]):
                    for line, shown in commands_of(block):
                        if start := COMMAND.match(line):
                            count += 1
                            with self.subTest(f"{page.name}:{block.line}: {line}"):
                                self.check(start[1], line[start.end():], shown, folder)
                script = "".join(block.text for block in blocks_of(page, None, ["python"]))
                if script and "import keyfold" not in script:  # tests/python runs those
                    subprocess.run([sys.executable, "-c", script], check=True, cwd=folder,
                                   env={**os.environ, "MPLBACKEND": "agg"})
        self.assertGreater(count, 0)

    def check(self, launched, arguments, shown, folder):
        launcher = os.environ["KEYFOLD_LAUNCHER"] + " 2" if launched else ""
        program = shlex.quote(os.environ["KEYFOLD_PROGRAM"])
        done = subprocess.run(f"{launcher} {program} {arguments}", shell=True, cwd=folder,
                              stdin=subprocess.DEVNULL, capture_output=True, text=True, timeout=120)
        self.assertEqual(done.returncode != 0, "keyfold: error:" in shown, done.stderr)
        self.assertRegex(squeezed(done.stdout + done.stderr), "^" + pattern_of(shown))
