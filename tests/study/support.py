"""Runs scripts/study, compare and chart for the tests."""
import importlib.util
import os
import subprocess
import tempfile
import unittest
from pathlib import Path

ROOT = Path(__file__).resolve().parents[2]
PROGRAM = os.path.abspath(os.environ.get("KEYFOLD_PROGRAM", ROOT / "build/apps/keyfold"))
MPIRUN = os.environ.get("KEYFOLD_MPIRUN", "mpirun")

needs_matplotlib = unittest.skipUnless(importlib.util.find_spec("matplotlib"), "needs matplotlib")


class ScriptTest(unittest.TestCase):
    """Each test has an empty working folder, with a space in its name."""

    def setUp(self):
        folder = tempfile.TemporaryDirectory(prefix="keyfold test ")
        self.addCleanup(folder.cleanup)
        self.folder = Path(folder.name)
        (self.folder / "bin").mkdir()

    def fake(self, name, body):
        """Puts a shell script first on the PATH."""
        path = self.folder / "bin" / name
        path.write_text(f"#!/bin/bash\n{body}\n")
        path.chmod(0o755)
        return path

    def call(self, program, *arguments, status=0):
        path = f"{self.folder / 'bin'}:{os.environ['PATH']}"
        done = subprocess.run([ROOT / program, *map(str, arguments)], cwd=self.folder, text=True,
                              env=os.environ | {"PATH": path}, capture_output=True, timeout=300)
        self.assertEqual(done.returncode, status, done.stderr)
        return done
