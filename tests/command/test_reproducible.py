"""With --reproducible: exact results, whose bits no ranks, memory limit or order of rows change."""
from fractions import Fraction

import numpy as np

from harness import RANKS, SEED, SEVERAL, CommandTest

OPS = ("sum", "mean", "var", "std")


def exact_moments(values, weights):
    terms = [(Fraction(x), Fraction(w)) for x, w in zip(values.tolist(), weights.tolist())]
    weight, first, second = (sum(w * x**power for x, w in terms) for power in range(3))
    variance = (second - first * first / weight) / weight
    return [float(first), float(first / weight), float(variance), float(variance)**0.5]


class Reproducible(CommandTest):
    def setUp(self):
        super().setUp()
        random = np.random.default_rng(SEED)
        lengths = random.permutation([*random.integers(1, 9, 3000), 50, 700, 40000])
        keys = np.repeat(np.arange(len(lengths)), lengths)
        rows = len(keys)
        wide = random.normal(size=rows) * 10.0**random.integers(-9, 9, rows)
        times = 1.7e15 + 1e3 * random.normal(size=rows)
        self.data = dict(k=keys, wide=wide, times=times, z=times + 1j * wide,
                         ns=1_700_000_000_000_000_000 + random.integers(0, 1000, rows),
                         holes=np.where(random.random(rows) < 0.001, np.nan, wide),
                         w=random.random(rows))
        order = random.permutation(rows)
        self.write("sorted.h5", lengths=lengths, **self.data)
        self.write("shuffled.h5", **{name: data[order] for name, data in self.data.items()})

    def results(self, call, ranks=1):
        sources = " ".join(f"--values /{name}" for name in ("wide", "times", "z", "holes"))
        self.succeed(f"reduce {call} {sources} --op {','.join(OPS)} --nan skip --reproducible "
                     "-o out.h5 --force", ranks)
        return {path: data for path, data in self.read().items() if path.split("/")[0] in OPS}

    def check_same_bits(self, first, calls):
        expected = self.results(first)
        for call, ranks in calls:
            with self.subTest(call, ranks=ranks):
                actual = self.results(call, ranks)
                self.assertEqual(actual.keys(), expected.keys())
                for path, data in expected.items():
                    self.assertEqual(actual[path].tobytes(), data.tobytes(), path)
        return expected

    def test_groupings(self):
        given = self.data["w"]
        for flags, weights in [("", np.ones_like(given)), ("--weights /w", given)]:
            found = self.check_same_bits(f"sorted.h5 --runs /k {flags}", [
                (f"sorted.h5 --runs /k --memory 16M {flags}", max(RANKS)),
                (f"sorted.h5 --lengths /lengths --threads 2 {flags}", min(2, max(RANKS))),
                (f"shuffled.h5 --by /k {flags}", 1),
                (f"shuffled.h5 --by /k --memory 4M {flags}", SEVERAL)])
            for key in np.flatnonzero(np.bincount(self.data["k"]) % 10 == 0):
                rows = self.data["k"] == key
                for name in "wide", "times":
                    np.testing.assert_allclose([found[f"{op}/{name}"][key] for op in OPS],
                                               exact_moments(self.data[name][rows], weights[rows]),
                                               rtol=4e-16)
            np.testing.assert_array_equal(found["sum/z"],
                                          found["sum/times"] + 1j * found["sum/wide"])

    def test_whole_vectors(self):
        found = self.check_same_bits("sorted.h5", [("shuffled.h5 --memory 4M", SEVERAL)])
        self.assertEqual(found["sum/holes"], float(sum(Fraction(x) for x in self.data["holes"]
                                                       if not np.isnan(x))))

    def test_integers_keep_every_bit(self):
        self.succeed("reduce shuffled.h5 --values /ns --op var --reproducible -o out.h5", SEVERAL)
        expected = exact_moments(self.data["ns"], np.ones_like(self.data["ns"]))[2]
        np.testing.assert_allclose(self.read()["var/ns"], expected, rtol=4e-16)
        self.write("small.h5", n=[2**53 + 1, 2])
        self.succeed("scan small.h5 --values /n --op sum,product --reproducible -o out.h5 --force")
        self.assertEqual(self.read()["sum/n"].tolist(), [2**53 + 1, 2**53 + 3])

    def test_refusals(self):
        for call, *words in [
            ("reduce sorted.h5 --values /wide --op sum,product", "/wide", "product"),
            ("reduce sorted.h5 --values /wide --op mean --periodic 5", "--periodic"),
            ("scan sorted.h5 --values /z -o out.h5", "/z", "scan"),
            ("scan sorted.h5 --values /ns --weights /w -o out.h5", "/ns", "scan"),
        ]:
            with self.subTest(call):
                self.refuse(f"{call} --reproducible", 2, ["--reproducible", *words])
