"""Runs the blocks of the manual's page, one after another."""
import re
import subprocess
import sys
import unittest

from harness import ROOT


class Manual(unittest.TestCase):
    def test_its_blocks_run(self):
        page = (ROOT / "docs/python.md").read_text()
        blocks = re.findall(r"(?<!-->\n)^```python\n(.*?)^```$", page, re.M | re.S)
        self.assertGreater(len(blocks), 2)
        done = subprocess.run([sys.executable, "-Bc", "".join(blocks)], cwd=ROOT, text=True,
                              capture_output=True)
        self.assertEqual(done.returncode, 0, done.stderr)
