import numpy as np
from numpy.testing import assert_allclose, assert_array_equal

from harness import SEVERAL, CommandTest

ROWS = 100000


class Generate(CommandTest):
    def generate(self, flags, ranks=1):
        self.succeed(f"generate out.h5 --force --rows 1e5 {flags}", ranks)
        found = self.read()
        return found["keys"], found["values"]

    def test_the_seed_decides_and_the_ranks_do_not(self):
        flags = "--run-length 10 --columns 3 --key-type int32 --value-type float32"
        keys, values = self.generate(flags)
        self.assertEqual((keys.dtype, values.dtype, values.shape), ("i4", "f4", (ROWS, 3)))
        self.assertEqual(set(np.diff(keys)), {0, 1})
        assert_allclose([keys[-1], values.mean(), values.var()], [ROWS / 10, 1 / 2, 1 / 12], 0.03)
        for same, again in zip((keys, values), self.generate(flags, SEVERAL)):
            assert_array_equal(same, again)
        for one, other in zip((keys, values), self.generate(f"{flags} --seed 1")):
            self.assertFalse(np.array_equal(one, other))

    def test_distributions(self):
        assert_array_equal(self.generate("--keys sorted --groups 8")[0], np.arange(ROWS) // 12500)
        assert_array_equal(self.generate("--keys equal")[0], 0)
        distinct = self.generate("--keys distinct")[0]
        assert_array_equal(np.sort(distinct), np.arange(ROWS))
        self.assertLess(abs(np.corrcoef(distinct, np.arange(ROWS))[0, 1]), 0.05)
        for flags, exponent in [("uniform", 0), ("zipf", 1), ("zipf --exponent 1.5", 1.5)]:
            weights = np.arange(1.0, 7) ** -exponent
            counts = np.bincount(self.generate(f"--groups 6 --keys {flags}")[0])
            assert_allclose(counts, ROWS * weights / weights.sum(), 0.05)

    def test_sparse_keys_stay_distinct(self):
        keys = self.generate("--keys distinct --sparse --key-type int32")[0]
        self.assertEqual(len(set(keys)), ROWS)
        self.assertGreater(keys.max(), 2**30)

    def test_keys_that_their_type_cannot_hold(self):
        self.refuse("generate out.h5 --rows 1000 --keys distinct --key-type int8", 1, ["int8"])
