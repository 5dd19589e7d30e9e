import os
import subprocess
import sys
import time

import h5py
import numpy as np
from study.compare import check, process
from study.compare.peers import with_numpy
from study.failure import Failure
from support import MPIRUN, PROGRAM, ROOT, ScriptTest


class Compare(ScriptTest):
    def write(self, name, datasets):
        with h5py.File(self.folder / name, "w") as file:
            for path, data in datasets.items():
                file[path] = data
        return self.folder / name

    def test_races_the_peers_that_there_are(self):
        python = self.fake("peers", f'[[ $* != *duckdb* ]] && exec "{sys.executable}" -B "$@"')
        done = self.call("scripts/compare", "--rows", "3e5", "--repeats", 1, "--keyfold", PROGRAM,
                         "--mpirun", MPIRUN, "--python", python, "--peers", "numpy", "duckdb",
                         "--cases", "gzip", "few", "--data", "data")
        self.assertIn("cannot import duckdb", done.stderr)
        self.assertRegex(done.stdout, r"\| 1000 unsorted keys \| numpy, whole( \| [\d.]+){5} \|")
        self.assertRegex(done.stdout, r"gzip \| numpy, streamed( \| [\d.]+){5} \|")
        with h5py.File(self.folder / "data/gzip-300000.h5") as packed, \
                h5py.File(self.folder / "data/runs-300000.h5") as plain:
            for name, dataset in packed.items():
                self.assertEqual((dataset.compression, dataset.shuffle), ("gzip", True))
                np.testing.assert_array_equal(dataset[...], plain[name][...])

    def test_the_checks_notice_one_wrong_row(self):
        random = np.random.default_rng(0)
        keys, values = random.integers(-50, 50, 200_000), random.random(200_000)
        source = self.write("in.h5", {"keys": keys, "values": values})

        def result(keys, values, order=slice(None)):
            distinct, place, rows = np.unique(keys, return_inverse=True, return_counts=True)
            return self.write("out.h5", {"keys/keys": distinct[order], "rows": rows[order],
                                         "sum/values": np.bincount(place, values)[order]})

        expected = check.check_against_input("x", result(keys, values), source)
        check.check_same("x", result(*map(np.flip, (keys, values))), expected)
        np.testing.assert_allclose(with_numpy.sum_groups(keys, values)[1], expected.sums)
        faults = {"lost": (keys[1:], values[1:]),
                  "moved": (np.r_[keys[0] ^ 1, keys[1:]], values),
                  "changed": (keys, np.r_[values[0] + 1e-4, values[1:]]),
                  "NaN": (keys, np.r_[np.nan, values[1:]]),
                  "unsorted": (keys, values, slice(None, None, -1))}
        for name, fault in faults.items():
            with self.subTest(name):
                self.assertRaises(Failure, check.check_against_input, "x", result(*fault), source)
                self.assertRaises(Failure, check.check_same, "x", result(*fault), expected)

    def test_memory_is_added_up_over_processes(self):
        code = ("import os, time; child = os.fork(); held = b'x' * (64 << 20); time.sleep(0.4); "
                "child and os.wait()")
        usage = process.measure("x", [sys.executable, "-c", code], dict(os.environ), 60)
        self.assertTrue(usage.finished and 128 < usage.memory / 2**20 < 192, usage)

    def test_a_slow_program_is_stopped_and_a_failed_one_reported(self):
        usage = process.measure("x", ["sleep", "60"], dict(os.environ), 0.1)
        self.assertTrue(not usage.finished and usage.seconds < 30, usage)
        with self.assertRaisesRegex(Failure, "x ended with status 3: why"):
            process.measure("x", ["sh", "-c", "echo why; exit 3"], dict(os.environ), 60)

    def test_ending_the_script_leaves_no_program_and_no_data(self):
        mpirun = self.fake("launcher", "[[ $1 == -n ]] && echo $$ >p && mv p pid && exec sleep 60")
        script = subprocess.Popen([ROOT / "scripts/compare", "--rows", "9", "--peers", "numpy",
                                   "--keyfold", PROGRAM, "--mpirun", mpirun], cwd=self.folder,
                                  env=os.environ | {"TMPDIR": str(self.folder)})
        while script.poll() is None and not (self.folder / "pid").exists():
            time.sleep(0.1)
        time.sleep(0.1)
        script.terminate()
        self.assertEqual(script.wait(30), 143)
        self.assertRaises(ProcessLookupError, os.kill, int((self.folder / "pid").read_text()), 0)
        self.assertEqual(list(self.folder.rglob("*.h5")), [])
