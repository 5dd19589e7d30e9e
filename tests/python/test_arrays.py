"""Every verb, grouping and operator against the command's oracle."""
import subprocess
import sys
import threading
import unittest
import warnings
from types import SimpleNamespace

import numpy as np

import cases
import keyfold as kf
import oracle
import statistics_oracle
from cases import pick
from support import NAME, fetched, lent, scattered, seeds

TYPES = ["?", "i1", "i2", "i4", "i8", "u1", "f2", "f4", "f8", "c8", "c16"]
TYPES += [] if NAME == "torch" else ["u2", "u4", "u8"]
STATISTICS = ["median", "q0.25", "nunique", "top2", "argbottom3", "cov", "corr"]


def some_grouping(random, rows):
    """Its groups' rows, their number, and the calls that reduce and scan by it."""
    keys = np.cumsum(random.random(rows) < 0.4) * 5 % 7
    kind = pick(random, "groups", "dense", "scatter", "runs", "segments", "lines")
    own = scattered(random, keys.astype(pick(random, "i8", "i4", "u1")))
    if kind == "lines":
        return [range(rows)], None, kf.reduce_many, kf.scan_many
    if kind == "runs":
        groups = oracle.runs(keys.tolist())
        return (groups, len(groups), lambda *a, **k: kf.reduce_by_key(own, *a, **k)[1],
                lambda *a, **k: kf.scan_by_key(own, *a, **k))
    if kind == "segments":
        edges = np.sort(random.integers(0, rows + 1, 5))
        plan = kf.make_segments(lent(edges))
        return list(map(range, edges, edges[1:])), 4, plan.reduce, plan.scan
    groups = [np.flatnonzero(keys == key).tolist() for key in range(8)]
    if kind == "scatter":
        return groups, 8, lambda *a, **k: kf.scatter_reduce(own, *a, size=8, **k), None
    plan = kf.find_groups(own, dense=8 if kind == "dense" else None)
    groups = groups if kind == "dense" else list(filter(None, groups))
    return groups, len(groups), plan.reduce, plan.scan


class Verbs(unittest.TestCase):
    def assert_same(self, got, want, op):
        self.assertEqual((got.shape, got.dtype), (want.shape, want.dtype), op)
        if want.dtype.kind in "fc" and op not in oracle.SELECTING:
            np.testing.assert_allclose(got, want, 1e-11, 1e-11, err_msg=op)
        else:
            np.testing.assert_array_equal(got, want, op)

    def test_against_the_oracle(self):
        warnings.filterwarnings("ignore", ".*takes no weights")
        for number, random in seeds(self, 150):
            shape, axis = cases.some_shape(random)
            values = cases.some_values(random, shape, np.dtype(pick(random, *TYPES)))
            groups, count, reduce, scan = some_grouping(random, shape[axis])
            nan = pick(random, "propagate", "skip", -2.0)
            weights = random.integers(0, 4, shape).astype("f4") if random.random() < 0.3 else None
            keywords = {"axis": axis - pick(random, 0, len(shape)), "nan": nan,
                        "weights": None if weights is None else scattered(random, weights)}
            own = scattered(random, values)
            with self.subTest(number=number, shape=shape, dtype=values.dtype):
                for op, got in zip(oracle.OPS, reduce(own, oracle.OPS, **keywords)):
                    self.assert_same(fetched(got), oracle.reduce(
                        op, values, [axis], lambda _: groups, count, nan, None, weights, 0), op)
                if scan is None:
                    continue
                exclusive = pick(random, False, True)
                ops = oracle.SCANS
                for op, got in zip(ops, scan(own, ops, exclusive=exclusive, **keywords)):
                    self.assert_same(fetched(got), oracle.scan(
                        op, values, [axis], lambda _: groups, exclusive, nan, None, weights), op)
                if values.dtype.kind == "c":
                    continue
                partner = random.integers(-5, 5, shape)
                case = SimpleNamespace(axes=[axis], count=count, groups_of=lambda _: groups)
                results = reduce(own, STATISTICS, with_=scattered(random, partner), **keywords)
                for op, got in zip(STATISTICS, results):
                    want = statistics_oracle.reduce(op, values, partner, case, nan, (None, None),
                                                    weights, 0)
                    if values.dtype.itemsize < 8 or values.dtype.kind == "f" or op[0] != "c":
                        self.assert_same(fetched(got), want, op)

    def test_past_the_caches(self):
        random = np.random.default_rng(0)
        keys, values = random.integers(0, 300_000, 3_000_000), random.random(3_000_000)
        sums = np.bincount(keys, values)
        np.testing.assert_allclose(fetched(kf.scatter_reduce(lent(keys), lent(values))), sums)
        ids, found = map(fetched, kf.group_by(lent(keys << 30), lent(values)))
        np.testing.assert_allclose(found, sums[ids >> 30])
        self.assertEqual(len(ids), np.count_nonzero(sums))

    def test_broadcast(self):
        for _, random in seeds(self, 30):
            shape, axis = cases.some_shape(random)
            keys = random.integers(0, 5, shape[axis])
            plan = kf.find_groups(lent(keys), dense=5, drop=[3])
            values = cases.some_values(random, (*shape[:axis], 5, *shape[axis + 1:]),
                                       np.dtype(pick(random, *TYPES)))
            got = fetched(plan.broadcast(scattered(random, values), axis=axis, fill_value=1))
            np.moveaxis(values, axis, 0)[3] = 1
            self.assert_same(got, values.take(keys, axis), "first")

    def test_out_and_accumulate(self):
        keys, values = lent(np.array([0, 2, 0])), lent(np.array([1, 2, 4], "f4"))
        for dtype in ("f8", "f4", "f2"):
            room = lent(np.full(6, 10, dtype))
            out = room[::2]
            self.assertIs(kf.scatter_reduce(keys, values, out=out, accumulate=True), out)
            self.assertEqual(fetched(room).tolist(), [15, 10, 10, 10, 12, 10])
        kf.scan_many(values, out=values)
        self.assertEqual(fetched(values).tolist(), [1, 3, 7])

    def test_extrema_accumulate_over_batches_that_lack_some_groups(self):
        for op, want in (("min", [1, 4]), ("max", [2, 8])):
            out = kf.scatter_reduce(lent(np.array([0, 0])), lent(np.array([1.0, 2])), op, size=2)
            kf.scatter_reduce(lent(np.array([1, 1])), lent(np.array([4.0, 8])), op, nan="skip",
                              out=out, accumulate=True)
            self.assertEqual(fetched(out).tolist(), want)

    def test_a_plan_is_updated_and_keeps_no_keys_of_the_caller(self):
        keys = lent(np.array([3, 3, 5]))
        plan = kf.find_groups(keys)
        keys[0] = 5
        self.assertEqual(fetched(plan.reduce(lent(np.array([1, 2, 4])))).tolist(), [3, 4])
        plan.update(keys)
        self.assertEqual(fetched(plan.reduce(lent(np.array([1, 2, 4])))).tolist(), [2, 5])

    def test_plans_that_are_alive_share_no_memory(self):
        values = lent(np.array([1, 2, 4]))
        for _ in range(2):
            first = kf.find_runs(lent(np.array([1, 1, 2])))
            ids, sums = kf.reduce_by_key(lent(np.array([5, 6, 6])), values)
            kf.reduce_by_key(lent(np.array([7, 8, 9])), values)
            kf.release_memory()
            self.assertEqual([fetched(x).tolist() for x in (ids, sums, first.reduce(values))],
                             [[5, 6], [1, 6], [3, 4]])

    def test_ragged_lines(self):
        for _, random in seeds(self, 20):
            shape, axis = cases.some_shape(random)
            values = random.integers(-9, 9, shape)
            lengths = random.integers(0, shape[axis] + 2, shape[:axis] + shape[axis + 1:])
            lines = np.moveaxis(values, axis, -1)
            for op, plain in (("sum", sum), ("nunique", lambda line: len(set(line)))):
                got = fetched(kf.reduce_ragged(scattered(random, values), lent(lengths), op,
                                               axis=axis))
                for line in np.ndindex(lengths.shape):
                    self.assertEqual(got[line], plain(lines[line][:lengths[line]]))

    def test_gather_scatter(self):
        random = np.random.default_rng(0)
        ids, values = random.integers(0, 30, 60), random.integers(-9, 9, (2, 60)).astype("f8")
        nodes = kf.find_shared(lent(ids), drop=[0])
        self.assertEqual(len(nodes), (np.bincount(ids)[1:] > 1).sum())
        for op in ("sum", "max", "mean"):
            own = lent(values)
            nodes.gather_scatter(own, op, axis=-1)
            want = [getattr(np, op)(values[:, ids == id] if id else values[:, [row]], 1)
                    for row, id in enumerate(ids)]
            np.testing.assert_allclose(fetched(own).T, want)
        self.assertRaisesRegex(ValueError, "60 rows", nodes.gather_scatter, lent(values))
        self.assertRaisesRegex(ValueError, "takes sum", nodes.gather_scatter, lent(ids), "var")

    def test_reproducible_sums_do_not_depend_on_the_order(self):
        random = np.random.default_rng(1)
        values = random.normal(size=5000) * 10.0 ** random.integers(-9, 9, 5000)
        sums = {fetched(kf.reduce_many(lent(random.permutation(values)), reproducible=True)).item()
                for _ in range(5)}
        self.assertEqual(len(sums), 1)


@unittest.skipUnless(NAME == "numpy", "of numpy's arrays")
class Numpy(unittest.TestCase):
    def test_masks_count(self):
        for _, random in seeds(self, 40):
            shape, axis = cases.some_shape(random)
            values = cases.some_values(random, shape, np.dtype(pick(random, "f8", "f4", "i2")))
            masked = np.ma.array(scattered(random, values), mask=values == cases.MISSING)
            groups, count, reduce, scan = some_grouping(random, shape[axis])
            common = values, [axis], lambda _: groups, count, "skip", cases.MISSING, None, 0
            counts = oracle.reduce("count", *common)
            is_empty = counts == 0
            self.assertEqual(reduce(masked, "count", axis=axis, nan="skip").tolist(),
                             counts.tolist())
            for op in ("sum", "max", "argmin", "mean"):
                got = reduce(masked, op, axis=axis, nan="skip")
                np.testing.assert_array_equal(got.mask, is_empty)
                np.testing.assert_allclose(got.compressed(), oracle.reduce(op, *common)[~is_empty])
        masked = np.ma.array([5, 1, 9, 7], mask=[0, 0, 1, 0])
        self.assertEqual(kf.reduce_many(masked, ["median", "nunique"]), (5, 3))
        self.assertEqual(kf.scan_many(masked).tolist(), [5, 6, None, 13])
        self.assertEqual(kf.reduce_many(masked, "top4").tolist(), [7, 5, 1, None])
        plan = kf.find_groups([0, 0, 1, 2])
        self.assertEqual(plan.broadcast(plan.reduce(masked)).tolist(), [6, 6, None, 7])

    def test_a_mask_counts_however_it_comes(self):
        masked = np.ma.array([1, -999, 4], mask=[0, 1, 0])
        variable = type("Variable", (), {"__array__": lambda *_, **__: masked})()
        for given in (variable, list(masked)):
            self.assertEqual(kf.reduce_many(given), 5)
            self.assertEqual(kf.find_groups(given).keys.tolist(), [1, 4])
        self.assertEqual(kf.reduce_many([2**60 + 1, np.ma.masked]).tolist(), 2**60 + 1)
        self.assertEqual(kf.reduce_many([masked, masked], axis=1).tolist(), [5, 5])

    def test_a_mask_that_leaves_nothing_out_refuses_nothing(self):
        self.assertEqual(kf.reduce_many(np.ma.array([2**60, 2**60 + 1]), "nunique"), 2)
        np.testing.assert_equal(kf.reduce_ragged([[1, np.nan], [2, 3]], [2, 2], "median"),
                                [1.5, np.nan])
        self.assertEqual(kf.scatter_reduce(np.ma.array([1, 1]), [2, 3]).tolist(), [0, 5])
        self.assertEqual(kf.reduce_many(np.ma.array([np.nan, 4, 9], mask=[0, 0, 1]), "median",
                                        nan=0), 2)

    def test_weights_beside_operators_that_take_none(self):
        with self.assertWarnsRegex(UserWarning, "median takes no weights"):
            results = kf.reduce_many([1.0, 2.0, 9.0], ["mean", "count", "median"], nan="skip",
                                     weights=[np.nan, 0, 1])
        self.assertEqual(results, (9, 2, 5.5))

    def test_what_cannot_be_borrowed_is_converted(self):
        records = np.array([(1, 1.5, 2), (2, 2.5, 3)], [("a", "u1"), ("b", "f8"), ("c", ">i4")])
        self.assertEqual([kf.reduce_many(records[name]) for name in "abc"], [3, 4, 5])
        self.assertEqual(kf.group_by([1, 0, 1], [[1, 2], [3, 4], [5, 6]])[1].tolist(),
                         [[3, 4], [6, 8]])

    def test_any_lender_of_dlpack_serves(self):
        array = np.arange(4.0)
        lender = type("Lender", (), {"__dlpack__": lambda _, **given: array.__dlpack__(**given),
                                     "__dlpack_device__": lambda _: array.__dlpack_device__()})
        self.assertEqual(kf.reduce_many(lender()), 6)

    def test_refusals(self):
        keys, values = np.array([0, 1, 1]), np.ones(3)
        frozen = np.broadcast_to(0.0, 2)
        for error, words, call in [
                (ValueError, "did you mean mean", lambda: kf.group_by(keys, values, "meen")),
                (ValueError, "3 rows, but values has 2", lambda: kf.group_by(keys, values[:2])),
                (ValueError, "axis is 1", lambda: kf.reduce_many(values, axis=1)),
                (ValueError, "5 axes", lambda: kf.reduce_many(np.ones((1,) * 5))),
                (TypeError, "datetime64", lambda: kf.reduce_many(np.zeros(2, "M8[s]"))),
                (TypeError, "64 bits", lambda: kf.reduce_many(np.zeros(2, np.longdouble))),
                (ValueError, "does not scan", lambda: kf.scan_many(values, "mean")),
                (ValueError, "with_", lambda: kf.reduce_many(values, "corr")),
                (ValueError, "weights", lambda: kf.reduce_many(values, "max", weights=values)),
                (ValueError, "ddof", lambda: kf.reduce_many(values, ddof=1)),
                (ValueError, "reproducible", lambda: kf.scan_many(values, reproducible=True)),
                (TypeError, "nans", lambda: kf.reduce_many(values, nans="skip")),
                (ValueError, "holds 1 in row 1", lambda: kf.scatter_reduce(keys, values, size=1)),
                (ValueError, "overlaps", lambda: kf.group_by(keys, values, out=values[:2])),
                (ValueError, "read-only", lambda: kf.group_by(keys, values, out=frozen)),
                (TypeError, "int64", lambda: kf.group_by(keys, values, out=np.zeros(2, int))),
                (ValueError, "shape", lambda: kf.group_by(keys, values, out=np.zeros(3))),
                (TypeError, "axis must be one integer", lambda: kf.reduce_many(values, axis=None)),
                (TypeError, "must be a name", lambda: kf.reduce_many(values, np.sum)),
                (ValueError, "mean with the NaN policy", lambda: kf.reduce_many(values, "nanmean")),
                (TypeError, "cannot accumulate", lambda: kf.scatter_reduce(
                    keys, keys, "min", out=np.full(2, np.inf), accumulate=True)),
                (ValueError, "no out may be", lambda: kf.scan_many(
                    values, ["sum", "max"], out=[values, np.ones(3)])),
                (ValueError, "no out may be", lambda: kf.group_by(
                    [0, 1, 2], keys, ["max", "sum"], weights=values, out=[values, np.ones(3)])),
                (ValueError, "no out may be", lambda: kf.scan_many(
                    keys, ["sum", "max"], out=[values, values])),
                (TypeError, "byte order", lambda: kf.find_shared(keys).gather_scatter(
                    values.astype(values.dtype.newbyteorder()))),
                (TypeError, "hold numbers", lambda: kf.aggregate(keys, np.zeros(3, "M8[s]"))),
                (OverflowError, "overflow", lambda: kf.reduce_many(np.full(3, 2**62)))]:
            with self.subTest(words):
                self.assertRaisesRegex(error, words, call)
        self.assertEqual(kf.reduce_many(np.full(1, 2**62)), 2**62)
        self.assertRaises(OverflowError, kf.reduce_many, np.full(2, 2**30), out=np.zeros((), "i4"))

    def test_threads_take_turns(self):
        keys = np.arange(200_000) % 7
        results = {}

        def work(number):
            results[number] = [list(kf.group_by(keys, keys * number, "max")[1]) for _ in range(9)]

        threads = [threading.Thread(target=work, args=(number,)) for number in range(4)]
        for step in (threading.Thread.start, threading.Thread.join):
            list(map(step, threads))
        self.assertEqual(results, {n: [[key * n for key in range(7)]] * 9 for n in range(4)})

    def test_a_program_ends_cleanly(self):
        busy = ("import numpy, os, threading, time\n"
                "def work():\n    while True: keyfold.group_by(*[numpy.arange(99_999)] * 2)\n"
                "threading.Thread(target=work, daemon=True).start(); time.sleep(0.1)\n")
        forks = ("for _ in range(5):\n"
                 "    if os.fork() == 0: os._exit(keyfold.release_memory() or 0)\n"
                 "    assert os.wait()[1] == 0")
        can_fork = "Serial" in kf.back_end()  # threads and GPUs do not outlast a fork
        for program in ("plan = keyfold.find_groups([1])", busy, busy + forks * can_fork):
            done = subprocess.run([sys.executable, "-BWignore", "-c", "import keyfold\n" + program],
                                  capture_output=True, text=True, timeout=60)
            self.assertEqual((done.returncode, done.stdout + done.stderr), (0, ""))
