"""Keys of every kind against pandas."""
import unittest

import numpy as np
import pandas as pd

import keyfold as kf
from cases import pick
from support import seeds

CHOICES = [
    np.array([-128, 0, 127], "i1"), np.array([False, True]), np.array([5, -1], ">i4"),
    np.array([0, 2**63, 2**64 - 1], "u8"), np.array([-2**63, 0, 2**63 - 1]),
    np.array([-np.inf, -1.5, -0.0, 0.0, 1e-40, np.nan], "f4"), np.array([-1e300, 2.5, np.nan]),
    np.array(["1969-12-31", "2020-02-29", "NaT"], "M8[ns]"), np.array([-3, 7], "m8[ns]"),
    np.array(["", "b", "ab", "\u00e5"]), np.array(["x", None, "a", np.nan], object),
    pd.Categorical(["low", "high", None], ["unused", "low", "high"]),
    pd.array([3, None, -9], "Int16"), pd.array(["q", None, "p"], "string")]


def some_column(random, rows):
    choices = pick(random, *CHOICES)
    return choices[random.integers(len(choices), size=rows)]


def as_series(column):
    is_swapped = isinstance(column, np.ndarray) and not column.dtype.isnative
    return pd.Series(column.astype("i4") if is_swapped else column)


def listed(keys):
    return [None if pd.isna(key) else key for key in pd.Series(keys).astype(object)]


class Keys(unittest.TestCase):
    def test_groups(self):
        for number, random in seeds(self, 120):
            rows = pick(random, 0, 1, 40, 40)
            columns = [some_column(random, rows) for _ in range(pick(random, 1, 1, 2, 3))]
            values = random.integers(0, 99, rows)
            series = list(map(as_series, columns))
            # pandas's own group-by sorts some of these kinds differently from version to version.
            places = np.stack([pd.factorize(one, sort=True)[0] for one in series], 1)
            kept = np.flatnonzero((places >= 0).all(1))
            _, firsts, groups = np.unique(places[kept], True, True, axis=0)
            with self.subTest(number=number, types=[one.dtype for one in columns]):
                keys, sums = kf.group_by(tuple(columns), values)
                self.assertEqual(sums.tolist(), np.bincount(groups.ravel(), values[kept]).tolist())
                for found, one in zip(keys, series, strict=True):
                    self.assertEqual(listed(found), listed(one.iloc[kept[firsts]]))

    def test_runs(self):
        for number, random in seeds(self, 60):
            columns = [some_column(random, 12).repeat(random.integers(1, 4, 12))[:12]
                       for _ in range(pick(random, 1, 2))]
            rows = list(zip(*(listed(as_series(column)) for column in columns)))
            starts = [row for row in range(12) if row == 0 or rows[row] != rows[row - 1]]
            with self.subTest(number=number, types=[one.dtype for one in columns]):
                keys, firsts = kf.reduce_by_key(tuple(columns), np.arange(12), "first")
                self.assertEqual(firsts.tolist(), starts)
                self.assertEqual(list(zip(*map(listed, keys))), [rows[row] for row in starts])

    def test_a_series_gives_what_pandas_gives(self):
        random = np.random.default_rng(0)
        frame = pd.DataFrame({"k": random.choice(["a", "b", "c"], 99), "v": random.random(99)})
        names, results = kf.group_by(frame["k"], frame["v"], ["median", "std"], ddof=1)
        wanted = frame.groupby("k")["v"].agg(["median", "std"])
        self.assertEqual(names.tolist(), list(wanted.index))
        np.testing.assert_allclose(np.transpose(results), wanted)

    def test_keys_keep_their_type(self):
        for choices in CHOICES[:10]:
            self.assertEqual(kf.find_groups(choices).keys.dtype, choices.dtype.newbyteorder("="))

    def test_many_wide_columns(self):
        column = np.random.default_rng(0).permutation(70_000)
        plan = kf.find_groups((column // 2, column, column, column, column))
        np.testing.assert_array_equal(plan.keys[4], np.arange(70_000))

    def test_drop(self):
        for keys, drop, left in [([1, -1, 2], [-1, 1.5, 2**70, np.nan], [1, 2]),
                                 (np.array([0.1, 2], "f4"), [0.1], [2]),
                                 (np.array([0, 2**63], "u8"), [0], [2**63]),
                                 (["a", "b", np.nan], ["a", "z"], ["b"]),
                                 ([b"a", b"b"], ["a"], [b"b"]),
                                 (np.array([1, 2], "M8[ns]"), [pd.Timestamp(1)], [2])]:
            self.assertEqual(kf.find_groups(keys, drop=drop).keys.tolist(), left)

    def test_refusals(self):
        for error, words, keys in [(TypeError, "complex", [1j]), (ValueError, "vector", [[1]]),
                                   (TypeError, "strings", np.array(["a", 1], object)),
                                   (ValueError, "differ in length", ([1], [1, 2]))]:
            self.assertRaisesRegex(error, words, kf.find_groups, keys)
        self.assertRaisesRegex(TypeError, "dense", kf.find_groups, [0.0], dense=1)
        self.assertRaisesRegex(TypeError, "list of keys", kf.find_groups, ["ab"], drop="ab")
        self.assertRaisesRegex(TypeError, "are numbers", kf.find_groups, [4], drop=["4"])
        plan = kf.find_groups([4, 1])
        self.assertRaises(ValueError, plan.update, [[1.5]])
        self.assertEqual(plan.keys.tolist(), [1, 4])

    def test_a_frame_of_nullable_columns_has_a_mask(self):
        frame = pd.DataFrame({"a": pd.array([1, None, 4], "Int64"), "b": [1, 2, 3]})
        self.assertEqual(kf.reduce_many(frame).tolist(), [5, 6])
        rows = kf.find_groups([2, 1, 0, 1]).broadcast(frame["a"])
        self.assertEqual(rows.tolist(), [4, None, 1, None])
