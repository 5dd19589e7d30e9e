"""The job on files, beside h5py and netCDF4 in one process."""
import contextlib
import io
import itertools
import os
import signal
import subprocess
import unittest.mock

import h5py
import numpy as np

import keyfold as kf
from harness import CommandTest
from keyfold import _files


class Files(CommandTest):
    def setUp(self):
        super().setUp()
        self.addCleanup(os.chdir, os.getcwd())
        os.chdir(self.folder)
        self.write("in.h5", k=[2, 1, 2, 2], x=[4.0, 7.0, 1.0, 9.0], y=[1, 0, 2, 5])

    def test_returns_a_labelled_dataset_any_number_of_times(self):
        with h5py.File("in.h5") as still_open:
            for _ in range(3):
                found = kf.reduce_files(self.folder / "in.h5", by="k", values={"v": "x * 2"},
                                        op=["sum", "median"], where="y != 5")
                self.assertEqual(found["v_sum"].sel(k=2), 10)
                self.assertEqual(found["v_median"].values.tolist(), [14, 5])
            self.assertEqual(still_open["y"][3], 5)
        self.assertEqual(self.listing(), ["in.h5"])

    def test_bins_follow_their_key(self):
        found = kf.reduce_files(["in.h5"], bins=[None, (0, 10, 2)], by=["k", "x"], grid=True)
        self.assertEqual(found["rows"].values.tolist(), [[0, 1], [2, 1]])
        found = kf.reduce_files("in.h5", bins=[(0, 10, 2), None], by={"a": "x", "b": "k"},
                                grid=np.True_)
        self.assertEqual(found["rows"].values.tolist(), [[0, 2], [1, 1]])
        self.assertRaisesRegex(ValueError, "an item for each", kf.reduce_files, "in.h5",
                               bins=(0, 10, 2), by={"a": "x", "b": "k"})
        self.assertRaisesRegex(TypeError, "op must be text", kf.reduce_files, "in.h5", op=np.mean)
        found = kf.reduce_files("in.h5", edges=[0, 5, np.inf], by="x", drop_key=None)
        self.assertEqual(found["rows"].values.tolist(), [2, 2])

    def test_large_integers_are_not_rounded(self):
        self.write("in.h5", k=[0, 2], id=[2**60 + 1, 5], small=[1, 2])
        found = kf.reduce_files("in.h5", by="k", dense=3, values=["id", "small"], op="max")
        self.assertEqual(found["id_max"].values.tolist(),
                         [2**60 + 1, found["id_max"].attrs["no_value"], 5])
        np.testing.assert_array_equal(found["small_max"], [1, np.nan, 2])

    def test_a_child_inherits_nothing_of_mpi(self):
        kf.reduce_files("in.h5", values="x")
        inherited = subprocess.check_output(["env", "-0"], text=True).split("\0")
        self.assertEqual([entry for entry in inherited if entry.startswith("OMPI")
                          and entry.partition("=")[0] not in os.environ], [])

    def test_writes_files(self):
        self.assertIsNone(kf.reduce_files("in.h5", values="x", with_="x", op="corr", output="a.h5"))
        self.assertEqual(self.read("a.h5"), {"corr/x": 1})
        with self.assertWarnsRegex(UserWarning, "come back"):
            kf.scan_files("in.h5", runs="k", values="y", exclusive=True, output="a.h5", force=True)
        self.assertEqual(self.read("a.h5")["sum/y"].tolist(), [0, 0, 0, 2])

    def test_errors_have_the_messages_of_the_command(self):
        self.assertRaisesRegex(kf.Error, "nothing.h5", kf.reduce_files, "nothing.h5", values="x")
        self.assertRaisesRegex(ValueError, "did you mean --values", kf.reduce_files, "in.h5",
                               value="x")
        self.assertRaises(ValueError, kf.reduce_files, "in.h5", help=True)
        self.assertRaisesRegex(TypeError, "edges", kf.reduce_files, "in.h5", by="x", bins=[0, 5, 9])

    def test_ctrl_c_leaves_nothing_behind(self):
        self.write("in.h5", k=np.arange(4_000_000) // 9)
        with unittest.mock.patch.object(_files.Progress, "__call__",
                                        lambda *_: signal.raise_signal(signal.SIGINT)):
            self.assertRaises(KeyboardInterrupt, kf.scan_files, "in.h5", values="k", output="o.h5")
        self.assertEqual(self.listing(), ["in.h5"])
        self.assertEqual(kf.reduce_files("in.h5", values="k", op="max")["k_max"], 444_444)

    def test_ctrl_c_is_heard_after_the_reading(self):
        self.write("in.h5", k=np.random.default_rng(0).permutation(3_000_000))
        self.addCleanup(signal.signal, signal.SIGALRM, signal.getsignal(signal.SIGALRM))
        self.addCleanup(signal.setitimer, signal.ITIMER_REAL, 0)

        def interrupt_once_text_is_written(*_):
            for name in self.listing():
                with open(self.folder / name, "rb") as file:
                    if file.read(6) == b"k,rows":
                        raise KeyboardInterrupt
            signal.setitimer(signal.ITIMER_REAL, 0.01)

        signal.signal(signal.SIGALRM, interrupt_once_text_is_written)
        signal.setitimer(signal.ITIMER_REAL, 0.01)
        self.assertRaises(KeyboardInterrupt, kf.reduce_files, "in.h5", by="k", memory="16M",
                          format="csv", output="o.csv")
        self.assertEqual(self.listing(), ["in.h5"])

    def test_progress_is_shown_after_a_moment_and_cleared(self):
        with contextlib.redirect_stderr(io.StringIO()) as shown, unittest.mock.patch.object(
                _files, "time", unittest.mock.Mock(monotonic=itertools.count().__next__)):
            kf.reduce_files("in.h5", values="x", progress=True)
        self.assertRegex(shown.getvalue(), r"^\rkeyfold: +\d+% of .*\r +\r$")
