"""Runs the command for the tests.

KEYFOLD_PROGRAM   the program; default build/apps/keyfold
KEYFOLD_LAUNCHER  what starts N ranks when N is appended; default "mpirun -n"
KEYFOLD_RANKS     the rank counts to try, where 1 means no launcher; default "1 2 3 5"
KEYFOLD_ROUNDS    multiplies the number of random cases; default 1
KEYFOLD_SEED      chooses other random cases; default 0
"""
import os
import shlex
import subprocess
import tempfile
import unittest
from pathlib import Path

import h5py

ROOT = Path(__file__).resolve().parents[2]
PROGRAM = os.path.abspath(os.environ.get("KEYFOLD_PROGRAM", ROOT / "build/apps/keyfold"))
LAUNCHER = shlex.split(os.environ.get("KEYFOLD_LAUNCHER", "mpirun -n"))
RANKS = [int(word) for word in os.environ.get("KEYFOLD_RANKS", "1 2 3 5").split()]
ROUNDS = int(os.environ.get("KEYFOLD_ROUNDS", "1"))
SEED = int(os.environ.get("KEYFOLD_SEED", "0"))
SEVERAL = min(3, max(RANKS))
PATIENCE = 120


def lines_of(kind, done):
    return [line for line in done.stderr.splitlines() if line.startswith(f"keyfold: {kind}:")]


class CommandTest(unittest.TestCase):
    """Each test has an empty working folder."""

    def setUp(self):
        folder = tempfile.TemporaryDirectory()
        self.addCleanup(folder.cleanup)
        self.folder = Path(folder.name)

    def write(self, name, **datasets):
        with h5py.File(self.folder / name, "w") as file:
            for path, data in datasets.items():
                file[path] = data

    def read(self, name="out.h5"):
        """All datasets of a file, by path."""
        found = {}
        with h5py.File(self.folder / name) as file:
            file.visititems(lambda path, item: found.update(
                {path: item[()]} if isinstance(item, h5py.Dataset) else {}))
        return found

    def listing(self):
        return sorted(path.name for path in self.folder.iterdir())

    def start(self, arguments, ranks=1, wrapper=(), **options):
        """`wrapper` goes between the launcher and the program."""
        words = shlex.split(arguments) if isinstance(arguments, str) else arguments
        launcher = [*LAUNCHER, str(ranks)] if ranks > 1 else []
        options = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE, **options}
        process = subprocess.Popen([*launcher, *wrapper, PROGRAM, *map(str, words)], text=True,
                                   cwd=self.folder, stdin=subprocess.DEVNULL, **options)
        self.addCleanup(process.terminate)
        return process

    def wait(self, process):
        output, errors = process.communicate(timeout=PATIENCE)
        return subprocess.CompletedProcess(process.args, process.returncode, output, errors)

    def succeed(self, arguments, ranks=1, **options):
        done = self.wait(self.start(arguments, ranks, **options))
        self.assertEqual(done.returncode, 0, f"{shlex.join(done.args)}\n{done.stderr}")
        return done

    def refuse(self, arguments, status, words, ranks=1, **options):
        """The call must fail with one line that has all the words, and leave nothing behind."""
        before = self.listing()
        done = self.wait(self.start(arguments, ranks, **options))
        errors = lines_of("error", done)
        context = f"{shlex.join(done.args)}\n{done.stderr}"
        self.assertEqual((done.returncode, len(errors)), (status, 1), context)
        for word in words:
            self.assertIn(word, errors[0], context)
        if ranks == 1:
            self.assertEqual(done.stderr.splitlines(), errors, context)
        self.assertEqual(self.listing(), before, context)
