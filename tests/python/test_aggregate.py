"""`aggregate` against numpy, one group at a time."""
import unittest
import warnings

import numpy as np

from cases import pick
from keyfold import aggregate
from support import seeds

MEANINGS = {"len": len, "first": lambda x: x[0], "last": lambda x: x[-1],
            "sumofsquares": lambda x: (x * x).sum(),
            **{name: getattr(np, name) for name in "sum prod min max mean var std all any".split()}}


class Aggregate(unittest.TestCase):
    def test_reductions(self):
        for number, random in seeds(self, 200):
            name, skips = pick(random, *MEANINGS), pick(random, False, True)
            fill = pick(random, 0, 1)
            group_idx = random.integers(0, 9, 12)
            a = random.integers(-3, 4, 12).astype(pick(random, "i8", "f8", "f4"))
            if a.dtype.kind == "f":
                a[random.random(12) < pick(random, 0, 0.4)] = np.nan
            groups = [a[(group_idx == i) & ((a == a) | (not skips))] for i in range(10)]
            with self.subTest(number=number, name=name, skips=skips), warnings.catch_warnings():
                warnings.simplefilter("error")
                np.testing.assert_allclose(
                    aggregate(group_idx, a, "nan" * skips + name, 10, fill),
                    [MEANINGS[name](group) if len(group) else fill for group in groups], 1e-6)

    def test_counts_and_indices_are_never_nan(self):
        for name in ("len", "argmin", "nanargmax"):
            self.assertRaises(ValueError, aggregate, [0, 2], [1.0, 2.0], name, fill_value=np.nan)

    def test_an_index_is_the_fill_value_for_a_nan(self):
        group_idx, a = [0, 0, 2, 2], [1, 5, np.nan, 3]
        self.assertEqual(aggregate(group_idx, a, "argmax", fill_value=-7).tolist(), [1, -7, -7])
        self.assertEqual(aggregate(group_idx, a, np.nanargmax, fill_value=-7).tolist(), [1, -7, 3])

    def test_scans_axes_and_scalars(self):
        self.assertEqual(aggregate([1, 0, 1], [2, 3, 4], "cumprod").tolist(), [2, 3, 8])
        self.assertEqual(aggregate([1, 1], [[1, 2], [3, 4]], axis=-1).tolist(), [[0, 3], [0, 7]])
        self.assertEqual(aggregate([[0, 1, 1], [2, 0, 0]], 5).tolist(), [[0, 0, 5], [10, 0, 0]])

    def test_what_gets_the_fill_value(self):
        masked = np.ma.array([1, 2, 4], mask=[0, 0, 1])
        for func, a, keywords, want in [("var", [5.0, 1, 3], {"ddof": 1}, [0, 0, 2]),
                                        ("max", [True] * 3, {"fill_value": -1}, [1, -1, 1]),
                                        ("len", [1, 2, 4], {"fill_value": 0.5}, [1, 0.5, 2]),
                                        (np.median, [1, 2, 5], {"fill_value": 7}, [1, 7, 3.5]),
                                        ("min", masked, {"fill_value": 7}, [1, 7, 2])]:
            self.assertEqual(aggregate([0, 2, 2], a, func, **keywords).tolist(), want)

    def test_refusals(self):
        self.assertRaisesRegex(ValueError, "group_idx holds -1", aggregate, [0, -1], [1, 2])
        self.assertRaises(TypeError, aggregate, [0.5], [1])
        self.assertRaises(NotImplementedError, aggregate, [0], [1], lambda x: x)
        self.assertRaisesRegex(ValueError, "summ", aggregate, [0], [1], "summ")
