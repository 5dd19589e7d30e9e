"""Inputs that the random cases do not make, with results worked out by hand or by numpy."""
import math

import h5py
import numpy as np
from numpy.testing import assert_allclose, assert_array_equal

from harness import ROOT, SEVERAL, CommandTest, lines_of


class Reading(CommandTest):
    def test_windows_of_the_default_size(self):
        random = np.random.default_rng(1)
        lengths = np.concatenate([random.geometric(1 / 5, 30000), [150000, 1, 40000]])
        starts = np.cumsum(lengths) - lengths
        values = random.integers(-1000, 1000, (lengths.sum(), 2))
        self.write("in.h5", k=np.repeat(np.arange(len(lengths)), lengths), v=values,
                   w=values[:, 0] / 8)
        call = "in.h5 --runs /k --values /v --values /w -o out.h5 --force"

        self.succeed(f"reduce {call} --op sum,max", SEVERAL)
        got = self.read()
        assert_array_equal(got["rows"], lengths)
        assert_array_equal(got["sum/v"], np.add.reduceat(values, starts))
        assert_array_equal(got["max/w"], np.maximum.reduceat(values[:, 0], starts) / 8)

        self.succeed(f"scan {call} --exclusive --one-writer", SEVERAL)
        before = np.cumsum(values, 0) - values
        assert_array_equal(self.read()["sum/v"], before - np.repeat(before[starts], lengths, 0))

    def test_sources_of_different_widths_share_keys(self):
        keys = np.arange(20) // 7
        wide = np.arange(20 * 300).reshape(20, 300)
        self.write("in.h5", k=keys, narrow=keys * 2, wide=wide, empty=np.zeros((20, 0)))
        self.succeed("reduce in.h5 --runs /k --values /wide --values /narrow --values /empty "
                     "--memory 100K -o out.h5", SEVERAL)
        got = self.read()
        assert_array_equal(got["sum/wide"], np.add.reduceat(wide, [0, 7, 14]))
        assert_array_equal(got["sum/narrow"], [0, 14, 24])
        self.assertEqual(got["sum/empty"].shape, (3, 0))

    def test_only_a_written_sum_overflows(self):
        big = 2**63 - 1
        self.write("in.h5", v=[big, big, big, -big, -big, -big, -big, -1],
                   u=np.array([2**63, 2**63 - 1, 1], "u8"))
        self.succeed("reduce in.h5 --values /v --memory 1 -o out.h5", SEVERAL)
        self.assertEqual(self.read()["sum/v"], -2**63)
        self.succeed("scan in.h5 --values /u --exclusive -o out.h5 --force")
        self.assertEqual(self.read()["sum/u"].tolist(), [0, 2**63, 2**64 - 1])
        self.refuse("scan in.h5 --values /v -o bad.h5", 1, ["in.h5:/v", "overflow"], SEVERAL)
        self.refuse("reduce in.h5 --values /u -o bad.h5", 1, ["in.h5:/u", "overflow"])

    def test_variance_far_from_zero_across_windows(self):
        self.write("in.h5", v=1e12 + np.tile([1.0, 2.0, 6.0], 50))
        self.succeed("reduce in.h5 --values /v --op var --memory 4K -o out.h5", SEVERAL)
        assert_allclose(self.read()["var/v"], 14 / 3, rtol=1e-13)

    def test_row_and_column_vectors(self):
        keys, values = np.array([[4, 4, 1]]), np.array([[1, 2, 5]])
        self.write("in.h5", k=keys, v=values, kt=keys.T, vt=values.T, deep=values[..., None])
        for flags, path, want in [("--runs /k --values /v", "sum/v", [[3, 5]]),
                                  ("--runs /kt --values /vt", "sum/vt", [[3], [5]]),
                                  ("--runs /k --values /deep", "sum/deep", [[3], [5]])]:
            self.succeed(f"reduce in.h5 {flags} -o out.h5 --force")
            self.assertEqual(self.read()[path].tolist(), want)

    def test_string_and_enum_keys(self):
        colours = h5py.enum_dtype({"red": 5, "green": -2}, "i1")
        self.write("in.h5", s=np.array(["a", "a", "a longer one", "", ""], h5py.string_dtype()),
                   e=np.array([5, 5, -2, -2, 5], colours))
        self.succeed("reduce in.h5 --runs /s -o out.h5", SEVERAL)
        self.assertEqual(self.read()["keys/s"].tolist(), [b"a", b"a longer one", b""])
        self.succeed("reduce in.h5 --runs /e --drop-key green -o out.h5 --force")
        with h5py.File(self.folder / "out.h5") as file:
            self.assertEqual(h5py.check_enum_dtype(file["keys/e"].dtype), {"red": 5, "green": -2})
            self.assertEqual((list(file["keys/e"]), list(file["rows"])), ([5, 5], [2, 1]))

    def test_strings_of_variable_length_wherever_they_lie(self):
        words = np.array([f"{i * 7 % 3000:04}" * (i % 3000 % 9) for i in range(9000)], object)
        text = h5py.string_dtype()
        table = np.zeros(len(words), [("n", "i2"), ("s", text), ("pair", text, 2)])
        table["s"], table["pair"][:, 0], table["pair"][:, 1] = words, words, ""
        creation = h5py.h5p.create(h5py.h5p.FILE_CREATE)
        creation.set_userblock(1024)
        creation.set_sizes(4, 4)
        with h5py.File(h5py.h5f.create(bytes(self.folder / "in.h5"), fcpl=creation)) as file:
            file["table"] = table
            file.create_dataset("s", (9500,), text, chunks=(100,), compression="gzip")
            file["s"][:9000] = words
        for source, blanks in [("/table/s", 0), ("/table/pair", 9000), ("/s", 500)]:
            self.succeed(f"reduce in.h5 --by k={source} -o out.h5 --force")
            keys, rows = np.unique([*words, *[""] * blanks], return_counts=True)
            assert_array_equal(self.read()["keys/k"].astype(str), keys)
            assert_array_equal(self.read()["rows"], rows)

    def test_global_offsets_with_and_without_a_repeated_edge(self):
        self.write("p.0.h5", v=[1, 2, 4], repeated=[0, 1, 3], cut=[0, 1])
        self.write("p.1.h5", v=[8, 16], repeated=[3, 5], cut=[3, 5])
        for name in ("repeated", "cut"):
            self.succeed(f"reduce p.0.h5 p.1.h5 --offsets /{name} --global-offsets --values /v "
                         "-o out.h5 --force")
            assert_array_equal(self.read()["sum/v"], [1, 6, 24])
        self.refuse("reduce p.0.h5 p.1.h5 --offsets /cut --values /v", 1,
                    ["p.1.h5:/cut", "--global-offsets"])

    def test_segments_need_no_values(self):
        self.write("in.h5", o=[0, 2**40, 2**40, 2**41 + 1])
        self.succeed("reduce in.h5 in.h5 --offsets /o -o out.h5", SEVERAL)
        assert_array_equal(self.read()["rows"], [2**40, 0, 2**40 + 1] * 2)

    def test_a_part_without_the_sources_is_a_warning(self):
        self.write("p.0.h5", other=[0])
        self.write("p.1.h5", v=[1.5, math.nan])
        done = self.succeed("reduce p.0.h5 p.1.h5 --values /v --nan skip -o out.h5", SEVERAL)
        self.assertEqual(self.read()["sum/v"], 1.5)
        self.assertEqual(["p.0.h5" in line for line in lines_of("warning", done)], [True])

    def test_attributes_of_the_output(self):
        self.write("in 1.h5", v=np.array([2, 4], "i2"))
        with h5py.File(self.folder / "in 1.h5", "a") as file:
            file["v"].attrs.update(units="m", scale_factor=0.5)
        call = "reduce 'in 1.h5' --values x=/v --op mean,var -o out.h5"
        self.succeed(call)
        with h5py.File(self.folder / "out.h5") as file:
            self.assertEqual(file["mean/x"][()], 1.5)
            self.assertEqual(dict(file["mean/x"].attrs), {"units": "m"})
            self.assertEqual(dict(file["var/x"].attrs), {})
            self.assertEqual(file.attrs["keyfold_format"], 1)
            self.assertEqual(file.attrs["command_line"], f"keyfold {call}")
            self.assertEqual(list(file.attrs["inputs"]), ["in 1.h5"])
        self.succeed(f"{call} --raw --force")
        self.assertEqual(self.read()["mean/x"], 3)

    def test_the_sample_file(self):
        sample = ROOT / "inputs/particles.h5"
        self.succeed(["reduce", sample, "--runs", "/cell", "--values", "/charge", "-o", "out.h5"])
        particles = self.read(sample)
        assert_allclose(self.read()["sum/charge"],
                        np.bincount(particles["cell"], particles["charge"]))
