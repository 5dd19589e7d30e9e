import os
import re
import statistics
import subprocess
import sys
import time

import h5py
import numpy as np
from study.compare import check, data, process
from study.compare.peers import with_numpy
from study.failure import Failure
from support import MPIRUN, PROGRAM, ROOT, ScriptTest

# As much of torch as its peer uses, on numpy. It starts slowly, which must not be counted.
TORCH = """
import time, types
import numpy as np
__version__, int64, float64 = "0", np.int64, np.float64
cuda = types.SimpleNamespace(synchronize=lambda: None)
class Tensor(np.ndarray):
    to = cpu = lambda self, *_, **__: self
    numpy = lambda self: np.asarray(self)
    def copy_(self, other, non_blocking): self[...] = other
def from_numpy(array): return array.view(Tensor)
def empty(size, dtype, **_): return from_numpy(np.empty(size, dtype))
def zeros(size, device): time.sleep(1)
def sort(keys): return np.sort(keys), np.argsort(keys)
def unique_consecutive(keys, return_counts):
    starts = np.flatnonzero(np.r_[True, keys[1:] != keys[:-1]])
    return keys[starts], np.diff(starts, append=len(keys))
def segment_reduce(values, _, lengths, unsafe):
    return from_numpy(np.add.reduceat(values, lengths.cumsum() - lengths))
"""


class Compare(ScriptTest):
    def write(self, name, datasets):
        with h5py.File(self.folder / name, "w") as file:
            for path, array in datasets.items():
                file[path] = array
        return self.folder / name

    def compare(self, *arguments, status=0):
        return self.call("scripts/compare", "--rows", "2e4", "--repeats", 1, "--keyfold", PROGRAM,
                         "--mpirun", MPIRUN, *arguments, status=status)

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

    def test_a_profile_agrees_with_numpy(self):
        text = self.compare("--cases", "profile", "--peers", "numpy").stdout
        self.assertRegex(text, r"\| radial profile with a cut \| numpy, whole( \| [\d.]+){5} \|")

    def test_a_percentile_agrees_with_numpy(self):
        text = self.compare("--cases", "percentile", "--peers", "numpy", "--rows", "2e5").stdout
        self.assertRegex(text, r"\| map of the 90th percentile \| numpy, whole( \| [\d.]+){5} \|")

    def test_answers_the_h2o_questions(self):
        text = self.compare("--cases", "h2o", "--peers", "numpy", "--ranks", 2).stdout
        rows = re.findall(r"\| q(\d+): .* \| numpy, whole (?:\| \S+ ){2}\| (\S+) \| \d+ \| \d",
                          text)
        self.assertEqual([int(number) for number, _ in rows], list(range(1, 11)))
        self.assertAlmostEqual(float(re.search(r"Geometric mean.*\*\*([\d.]+)", text)[1]),
                               statistics.geometric_mean(float(ratio) for _, ratio in rows),
                               delta=0.05)

    def test_h2o_data_has_the_benchmarks_ranges(self):
        data.write_h2o(20_000, self.folder / "h2o.h5")
        with h5py.File(self.folder / "h2o.h5") as file:
            for name, last in dict(id1=100, id2=100, id3=200, id4=100, id5=100, id6=200, v1=5,
                                   v2=15).items():
                np.testing.assert_array_equal(np.unique(file[name]), np.arange(1, last + 1))
            self.assertAlmostEqual(np.mean(file["v3"]), 50, delta=1)

    def test_a_wrong_h2o_answer_ends_the_run(self):
        wrong = self.fake("wrong", f'exec "{PROGRAM}" "${{@/#--values=\\/v1/--values=v1=/v2}}"')
        done = self.compare("--cases", "q1", "--peers", "numpy", "--keyfold", wrong, status=1)
        self.assertIn("numpy, whole (q1) gave another v1", done.stderr)

    def test_h2o_answers_may_differ_in_order_and_in_nothing_else(self):
        def answers(a=(1, 1, 2), b=(1, 2, 1), size=(10**12, 5, 6), v=(0.1, 0.2, 0.3)):
            return check.Answers({"a": np.array(a), "b": np.array(b)},
                                 {"size": np.array(size), "v": np.array(v)})

        check.check_same_answers("x", answers((2, 1, 1), (1, 1, 2), (6, 10**12, 5),
                                              (0.3, 0.1, 0.2 + 1e-15)), answers())
        for fault in (answers(a=(1, 2, 1), b=(1, 1, 2)), answers(b=(1, 2, 2)),
                      answers(size=(10**12 + 1, 5, 6)), answers(v=(0.1, 0.2, 0.3 + 1e-8)),
                      answers(v=(0.1, np.nan, 0.3)), answers((1,), (1,), (10**12,), (0.1,))):
            self.assertRaises(Failure, check.check_same_answers, "x", fault, answers())

    def test_threads_go_beside_ranks_and_a_baseline_beside_both(self):
        old = self.fake("old", f'echo "${{OMPI_COMM_WORLD_SIZE:-${{PMI_SIZE:-alone}}}} ${{*: -2}}" '
                               f'>>calls; exec "{PROGRAM}" "$@"')
        text = self.compare("--cases", "few", "--threads", 2, "--baseline", old, "--peers").stdout
        self.assertEqual((self.folder / "calls").read_text().splitlines()[:3],
                         ["2 --threads 1", "2 --threads 1", "alone --threads 2"])
        self.assertIn("## Threads beside ranks, start-up left out", text)
        for program in ("keyfold, one process", "baseline", "baseline, one process"):
            self.assertRegex(text, rf"keys \| {program}( \| [\d.]+){{5}} \|")

    def test_on_a_gpu_start_up_is_left_out_and_mpirun_not_needed(self):
        (self.folder / "torch.py").write_text(TORCH)
        slow = self.fake("slow", f'[[ $1 == reduce ]] && sleep 1; exec "{PROGRAM}" "$@"')
        launcher = self.fake("launcher", f'[[ $1 == --version ]] && exec "{MPIRUN}" "$@"')
        text = self.compare("--gpu", "--cases", "few", "--keyfold", slow,
                            "--mpirun", launcher).stdout
        for program in ("keyfold", "torch, whole", "torch, pinned", "torch, streamed"):
            self.assertRegex(text, rf"keys \| {program} \| 0\.\d+( \| [\d.]+){{3}} \|\n")

    def test_refuses_what_it_cannot_time_or_check(self):
        for arguments in (["--peers", "torch"], ["--gpu", "--peers", "numpy"],
                          ["--gpu", "--threads", 2], ["--cases", "q1", "--peers"]):
            with self.subTest(arguments):
                self.assertIn("compare: error: ", self.compare(*arguments, status=2).stderr)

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
