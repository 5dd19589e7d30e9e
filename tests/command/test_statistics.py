"""Quantiles, distinct counts, top-k and covariance against their oracle, in any memory."""
import csv
import io
import itertools
from functools import partial

import h5py
import numpy as np

import cases
import oracle
import statistics_oracle
from cases import pick
from harness import RANKS, SEVERAL, CommandTest, lines_of
from random_cases import SEGMENT_FORMS, TYPES, RandomCases

OPS = ["median", "q0", "q0.3", "q1", "nunique", "top1", "top3", "argtop3", "bottom2", "argbottom9",
       "cov", "corr"]
REAL_TYPES = TYPES[:3]


def some_numbers(random, shape, dtype):
    """Full of ties, or spread over the whole type."""
    values = cases.some_values(random, shape, dtype)
    if dtype.kind == "b" or random.random() < 0.5:
        return values
    if dtype.kind == "f":
        wide = random.normal(size=shape) * pick(random, 1e-3, 100)
        wide = np.where(random.random(shape) < 0.05, pick(random, -np.inf, -0.0), wide)
    else:
        limits = np.iinfo(dtype)
        wide = random.integers(limits.min, limits.max, shape, dtype.newbyteorder("="), True)
    return np.where(random.random(shape) < 0.8, wide.astype(dtype), values).astype(dtype)


class Statistics(RandomCases):
    def check(self, random, verb, case, ranks):
        dtypes = [np.dtype(pick(random, *kind)) for kind in REAL_TYPES]
        values = {dtype.name: some_numbers(random, case.shape, dtype) for dtype in dtypes}
        partner = cases.some_values(random, case.shape, np.dtype(pick(random, "f8", "f4", "i2")))
        for name, data in {**values, "y": partner}.items():
            if data.dtype.kind != "b" and random.random() < 0.3:
                case.fill_values[name] = cases.MISSING

        nan = pick(random, "propagate", "skip", -2.0)
        weights = cases.add_weights(random, case) if random.random() < 0.3 else None
        ddof = pick(random, 0, int(weights is None))
        self.succeed([
            verb, *self.write_parts(random, case, {**values, "y": partner}), *case.flags,
            "--op", ",".join([*OPS, "mean"]), *[f"--values=/{name}" for name in values],
            "--with=/y", f"--nan={nan}", f"--ddof={ddof}", "-o", "out.h5", "--force",
            "--memory", pick(random, 1, 3000, 30000, 300000, 10**8),
            *["--reproducible"] * pick(random, 0, 0, 1),
            *["--one-writer"] * pick(random, 0, 0, 1)], ranks)

        got = self.read()
        for path, want in case.expected.items():
            np.testing.assert_array_equal(got[path], want, path)
        for op, (name, data) in itertools.product(OPS, values.items()):
            missing = case.fill_values.get(name), case.fill_values.get("y")
            want = statistics_oracle.reduce(op, data, partner, case, nan, missing, weights, ddof)
            path = f"{op}/{name}"
            self.assertEqual((got[path].shape, got[path].dtype), (want.shape, want.dtype), path)
            if op in ("median", "q0.3", "cov", "corr"):
                finite = np.abs(data.astype("f8"))[np.isfinite(data.astype("f8"))]
                scale = 1 if op == "corr" else finite.max(initial=0)
                np.testing.assert_allclose(got[path], want, 1e-13, 1e-14 * scale, err_msg=path)
            else:
                np.testing.assert_array_equal(got[path], want, path)
        # The other operators share these passes.
        name = dtypes[0].name
        means = oracle.reduce("mean", values[name], case.axes, case.groups_of, case.count, nan,
                              case.fill_values.get(name), weights, ddof)
        np.testing.assert_allclose(got[f"mean/{name}"], means, 1e-11, 1e-10)

    def test_runs(self):
        self.try_cases("reduce", [cases.runs] * 7 + [cases.flattened_keys] * 2)

    def test_groups(self):
        self.try_cases("reduce", [cases.groups] * 9 + [cases.flattened_groups] * 2)

    def test_segments(self):
        self.try_cases("reduce", [partial(cases.segments, form=form) for form in SEGMENT_FORMS])

    def test_lines(self):
        self.try_cases("reduce", [cases.whole_lines] * 6 + [cases.ragged] * 3)


class BeyondMemory(CommandTest):
    def test_one_group_with_nearly_all_rows_has_the_same_bits_everywhere(self):
        random = np.random.default_rng(5)
        rows = 400_000
        keys = np.where(random.random(rows) < 0.97, 500, random.integers(0, 1000, rows))
        x = np.where(random.random(rows) < 0.3, 1.5, random.lognormal(size=rows))
        order = np.argsort(keys, kind="stable")
        self.write("in.h5", k=keys, x=x, sorted_k=keys[order], sorted_x=x[order])
        members = [x[keys == key] for key in np.unique(keys)]
        groupings = {"--by k --values v=/x": members,
                     "--runs sorted_k --values v=/sorted_x": members, "--values v=/x": [x]}
        for grouping, groups in groupings.items():
            seen = set()
            for ranks, memory in zip(RANKS, itertools.cycle(["256K", "1G", "1M"])):
                with self.subTest(grouping=grouping, ranks=ranks):
                    self.succeed(f"reduce in.h5 {grouping} --op q0.2,q0.9,nunique --force "
                                 f"--memory {memory} -o out.h5", ranks)
                    got = {path: np.ravel(data) for path, data in self.read().items()}
                    for fraction in (0.2, 0.9):
                        np.testing.assert_array_equal(
                            got[f"q{fraction}/v"], [np.quantile(one, fraction) for one in groups])
                    np.testing.assert_array_equal(got["nunique/v"],
                                                  [len(np.unique(one)) for one in groups])
                    seen.add(got["q0.9/v"].tobytes())
            self.assertEqual(len(seen), 1)
        self.assertEqual(self.listing(), ["in.h5", "out.h5"])


class Usage(CommandTest):
    def setUp(self):
        super().setUp()
        self.write("in.h5", k=[2, 1, 2, 2, 1], x=[4.0, 7.0, 1.0, 9.0, 3.0], y=[1, 0, 2, 5, 8],
                   z=np.ones(5, complex), short=[1.0, 2.0])

    def test_where_leaves_rows_out_and_indices_as_they_are(self):
        self.succeed("reduce in.h5 --by k --values x --where 'x != 4' --op median,argtop2 "
                     "-o out.h5", SEVERAL)
        got = self.read()
        self.assertEqual(got["median/x"].tolist(), [5, 5])
        self.assertEqual(got["argtop2/x"].tolist(), [[1, 4], [3, 2]])

    def test_csv_has_a_column_for_each_place(self):
        done = self.succeed("reduce in.h5 --by k --values x --op q0.5,top2 --format csv")
        header, *lines = csv.reader(io.StringIO(done.stdout))
        self.assertEqual(len(header), 5)
        self.assertEqual([[float(cell) for cell in line[-3:]] for line in lines],
                         [[5, 7, 3], [4, 9, 4]])

    def test_netcdf_has_a_dimension_of_places(self):
        self.succeed("reduce in.h5 --by k --values x --op top3 --format netcdf -o out.nc")
        with h5py.File(self.folder / "out.nc") as file:
            np.testing.assert_array_equal(file["x_top3"], [[7, 3, np.nan], [9, 4, 1]])
            self.assertEqual([axis[0].name for axis in file["x_top3"].dims], ["/k", "/place"])

    def test_weights_that_do_not_count_get_a_warning(self):
        done = self.succeed("reduce in.h5 --by k --values x --weights y --op mean,median -o o.h5")
        self.assertRegex("".join(lines_of("warning", done)), "median")

    def test_refusals(self):
        for flags, status, words in [
                ("--values x --op q1.5", 2, ["q1.5"]),
                ("--values x --op top0", 2, ["top0"]),
                ("--values x --op top1025", 2, ["1024"]),
                ("--values x --op corr", 2, ["corr", "--with"]),
                ("--values x --with y --op sum", 2, ["--with"]),
                ("--values x --with short --op cov", 1, ["short"]),
                ("--values z --op median", 1, ["median", "complex"])]:
            with self.subTest(flags):
                self.refuse(f"reduce in.h5 --by k {flags} -o out.h5", status, words)
        self.refuse("scan in.h5 --runs k --values x --op median -o out.h5", 2, ["median"])
