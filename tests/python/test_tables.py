"""Rows in no order, past every tile, memo and cache on the way into a table."""
import unittest
from fractions import Fraction

import numpy as np

import keyfold as kf
import oracle
from cases import pick
from support import fetched, lent, scattered, seeds


def both_ways(keys, values, op, size, **keywords):
    yield kf.scatter_reduce(keys, values, op, size=size, **keywords)
    yield kf.find_groups(keys, dense=size).reduce(values, op, **keywords)


class Tables(unittest.TestCase):
    def test_against_the_oracle(self):
        for number, random in seeds(self, 24):
            rows, size = pick(random, 2100, 40_000), pick(random, 3, 40, 9000, 300_000)
            used = random.choice(size, min(size - 1, 30), replace=False)
            keys = random.choice(used, rows, p=random.dirichlet(np.full(len(used), 0.3)))
            lines = pick(random, 1, 1, 2)
            dtype = pick(random, "f8", "f8", "f4", "i8")
            values = random.integers(-9, 9, (rows, lines)).astype(dtype)
            if values.dtype.kind == "f":
                for special in (np.nan, np.inf, -np.inf, -0.0):
                    values[random.random(values.shape) < pick(random, 0, 0, 1e-3, 0.3)] = special
            groups = [np.flatnonzero(keys == key).tolist() for key in used] + [[]]
            checked = [*used, np.setdiff1d(np.arange(size), used)[0]]
            nan = pick(random, "propagate", "skip", "skip", 2.0)
            own = [scattered(random, x) for x in (keys.astype(pick(random, "i8", "i4")), values)]
            for op in set(oracle.OPS) - {"product"}:
                want = oracle.reduce(op, values, [0], lambda _: groups, len(groups), nan, None,
                                     None, 0)
                for got in both_ways(*own, op, size, nan=nan):
                    got = fetched(got)[checked]
                    with self.subTest(number=number, op=op):
                        np.testing.assert_allclose(got, want, 1e-11, 1e-11)
                        if op in oracle.SELECTING:
                            np.testing.assert_array_equal(np.signbit(got[got == 0]),
                                                          np.signbit(want[want == 0]))

    def test_moments_neither_overflow_nor_cancel(self):
        random = np.random.default_rng(0)
        keys = np.arange(60_000) % 3
        values = random.normal(size=len(keys))
        values[0] = 1e9  # the first of its group, and far from the rest
        values[1::3] += 1e12
        values[2::3] = np.where(values[2::3] > 0, 1.5e308, 1.0)
        exact = [list(map(Fraction, values[key::3])) for key in range(3)]
        means = [sum(group) / len(group) for group in exact]
        variances = [sum((x - mean)**2 for x in group) / len(group)
                     for group, mean in zip(exact, means)]
        deviations = [float(variances[0])**0.5, float(variances[1])**0.5,
                      float(variances[2] / 2**2000)**0.5 * 2.0**1000]
        for size in (3, 100_000):
            for op, want in (("mean", list(map(float, means))), ("std", deviations)):
                for got in both_ways(lent(keys), lent(values), op, size):
                    np.testing.assert_allclose(fetched(got)[:3], want, 1e-11)

    def test_values_on_both_sides_of_the_moderate_all_count(self):
        random = np.random.default_rng(0)
        keys = random.integers(0, 3, 30_000)
        values = random.uniform(0.5, 1.5, len(keys)) * 2.0**400
        values[(keys == 1) & (random.random(len(keys)) < 0.01)] *= -1
        values[random.random(len(keys)) < 0.01] = np.nan
        for op in ("mean", "var"):
            want = [getattr(np, f"nan{op}")(values[keys == key]) for key in range(3)]
            for got in both_ways(lent(keys), lent(values), op, 3, nan="skip"):
                np.testing.assert_allclose(fetched(got), want, 1e-12)

    def test_very_many_rows(self):
        """A GPU copies the smaller table, and takes the larger a part at a time."""
        random = np.random.default_rng(0)
        values = random.random(10_000_000)
        for size in (10_000, 2_200_000):
            keys = random.permutation(len(values)) % size
            for op, want in (("sum", np.bincount(keys, values)),
                             ("mean", np.bincount(keys, values) / np.bincount(keys))):
                np.testing.assert_allclose(fetched(kf.scatter_reduce(lent(keys), lent(values), op)),
                                           want, 1e-12)

    def test_keys_outside_are_refused_or_dropped(self):
        keys, values = np.arange(5000) % 7, np.ones(5000)
        keys[4000], keys[4500] = 7, -1
        for op in ("count", "first", "max", "mean", "var", "all"):
            with self.assertRaisesRegex(ValueError, "holds 7 in row 4000"):
                kf.scatter_reduce(lent(keys), lent(values), op, size=7, nan="skip")
        counts = kf.scatter_reduce(lent(keys), lent(values), "count", size=7, outside="drop")
        self.assertEqual(fetched(counts).tolist(), [(keys == key).sum() for key in range(7)])
