"""Under a launcher: the ranks' results end to end are those of one process."""
import sys
import unittest

import numpy as np
from mpi4py import MPI

import keyfold as kf

comm = MPI.COMM_WORLD
check = unittest.TestCase()
random = np.random.default_rng(0)
ROWS = 500
edges = [0, *np.sort(random.choice([0, 100, 333, ROWS], comm.size - 1)), ROWS]
keys, values = random.integers(0, 40, ROWS), random.integers(-99, 99, (ROWS, 3))


def mine(array):
    return array[edges[comm.rank]:edges[comm.rank + 1]]


def assert_joined(own, whole):
    np.testing.assert_array_equal(np.concatenate(comm.allgather(own)), whole)


ids, sums = kf.group_by(mine(keys), mine(values), "sum", comm=MPI.COMM_WORLD)
assert_joined(ids, np.unique(keys))
assert_joined(sums, [values[keys == key].sum(0) for key in np.unique(keys)])

OPS = ["max", "argmin", "median", "top2"]
for find in (kf.find_groups, kf.find_runs):
    for columns in [(keys // 15,), (keys.astype(str),), (keys % 2 * 0.5, keys // 30)]:
        plan, whole = find(tuple(map(mine, columns)), comm=comm), find(columns)
        for own, wanted in zip(plan.keys + plan.reduce(mine(values), OPS),
                               whole.keys + whole.reduce(values, OPS), strict=True):
            assert_joined(own, wanted)
        assert_joined(plan.scan(mine(values)), whole.scan(values))
        assert_joined(plan.broadcast(plan.reduce(mine(values))),
                      whole.broadcast(whole.reduce(values)))

np.testing.assert_equal(kf.reduce_many(mine(values), OPS, comm=comm), kf.reduce_many(values, OPS))
assert_joined(kf.scan_many(mine(values), comm=comm), values.cumsum(0))
np.testing.assert_equal(kf.scatter_reduce(mine(keys), mine(values), "argmax", comm=comm),
                        kf.scatter_reduce(keys, values, "argmax"))

shared = mine(values).copy()
kf.find_shared(mine(keys), comm=comm).gather_scatter(shared)
assert_joined(shared, [values[keys == key].sum(0) for key in keys])

is_last = comm.rank == comm.size - 1
for bad in (np.ones(ROWS + 1), np.zeros(len(mine(keys)), "M8[s]")):
    check.assertRaises((ValueError, TypeError), kf.group_by, mine(keys),
                       bad if is_last else mine(keys), comm=comm)

if comm.size > 1:
    for other in (np.uint64, np.int8, float, str):
        check.assertRaisesRegex(ValueError, "different types of keys", kf.find_groups,
                                mine(keys).astype(other if is_last else int), comm=comm)
check.assertRaises((ValueError, TypeError), kf.find_groups, mine(keys), drop=1 if is_last else [1],
                   comm=comm)
some = np.ma.array(mine(keys)) if is_last else mine(keys)
check.assertEqual(kf.reduce_many(some, comm=comm), keys.sum())
check.assertRaises((TypeError, ValueError, kf.Error), kf.find_shared([7], comm=comm).gather_scatter,
                   [1.0] if is_last else np.ones(1))

found = kf.reduce_files(sys.argv[1], by="k", values="x", comm=comm)
check.assertEqual(found["x_sum"].values.tolist(), [7, 14])
