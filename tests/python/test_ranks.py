import subprocess
import sys
from pathlib import Path

from harness import LAUNCHER, PATIENCE, RANKS, CommandTest


class Ranks(CommandTest):
    def test_results_are_those_of_one_process(self):
        self.write("in.h5", k=[2, 1, 2, 2], x=[4.0, 7.0, 1.0, 9.0])
        for ranks in [count for count in RANKS if count <= 3]:
            # With mpi4py's launcher a failed check ends all ranks.
            done = subprocess.run([*LAUNCHER, str(ranks), sys.executable, "-B", "-m", "mpi4py",
                                   Path(__file__).with_name("on_ranks.py"), self.folder / "in.h5"],
                                  capture_output=True, text=True, timeout=PATIENCE)
            self.assertEqual(done.returncode, 0, f"on {ranks} ranks:\n{done.stderr}")
