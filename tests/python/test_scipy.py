"""scipy's matrices give what their dense forms do."""
import unittest

import numpy as np
import scipy.sparse

import keyfold as kf
from cases import pick
from support import seeds

OPS = ["sum", "product", "min", "max", "all", "any", "nonzero", "count", "mean", "var", "top2"]


class Sparse(unittest.TestCase):
    def test_against_the_dense_form(self):
        for number, random in seeds(self, 40):
            shape = tuple(random.integers(1, 9, 2))
            dense = (random.integers(-4, 5, shape) * (random.random(shape) < 0.4)).astype(
                pick(random, "f8", "f4", "i4"))
            matrix = scipy.sparse.coo_matrix(dense).asformat(pick(random, "csr", "csc", "coo"))
            axis = pick(random, 0, 1, -1)
            keys = random.integers(0, 4, shape[axis])
            reduce = pick(random, kf.reduce_many, kf.find_runs(keys).reduce,
                          kf.find_groups(keys, dense=5, drop=[1]).reduce)
            for op, got, want in zip(OPS, reduce(matrix, OPS, axis=axis),
                                     reduce(dense, OPS, axis=axis)):
                with self.subTest(number=number, op=op):
                    self.assertEqual((got.shape, got.dtype), (want.shape, want.dtype))
                    np.testing.assert_allclose(got, want, 1e-12, 1e-12)

    def test_entries_of_one_place_add_up(self):
        matrix = scipy.sparse.csr_matrix(([1.0, 2.0], [1, 1], [0, 2]), (1, 2))
        self.assertEqual(kf.reduce_many(matrix, "max").tolist(), [0, 3])
        self.assertEqual(matrix.nnz, 2)

    def test_refusals(self):
        matrix = scipy.sparse.eye(3, format="csr")
        self.assertRaisesRegex(ValueError, "median takes no", kf.reduce_many, matrix, "median")
        self.assertRaisesRegex(ValueError, "weights", kf.reduce_many, matrix, weights=np.ones(3))
        self.assertRaisesRegex(ValueError, "2 rows", kf.group_by, [0, 1], matrix)
        self.assertRaisesRegex(TypeError, "csr_matrix", kf.scan_many, matrix)
