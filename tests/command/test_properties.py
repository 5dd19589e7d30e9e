"""The command against the oracle, with windows so small that their edges fall everywhere."""
import itertools
from functools import partial

import numpy as np

import cases
import oracle
from cases import pick
from random_cases import SEGMENT_FORMS, TYPES, RandomCases


class Properties(RandomCases):
    def check(self, random, verb, case, ranks):
        dtypes = [np.dtype(pick(random, *kind)) for kind in TYPES]
        values = {dtype.name: cases.some_values(random, case.shape, dtype) for dtype in dtypes}
        for name, data in values.items():
            if data.dtype.kind in "fiu" and random.random() < 0.3:
                case.fill_values[name] = cases.MISSING

        ops = oracle.OPS if verb == "reduce" else oracle.SCANS
        nan = pick(random, "propagate", "skip", -2.0)
        weights = cases.add_weights(random, case) if random.random() < 0.3 else None
        ddof, exclusive = pick(random, 0, int(weights is None)), pick(random, False, True)
        # The budget is for the worst case: some 200 bytes for each value and operator.
        window = pick(random, 0, 2, 3, 4, 5, 8, 16, 40, 100, 10000)
        window *= 4 if "--by" in case.flags else 1  # whose windows get a smaller share
        self.succeed([
            verb, *self.write_parts(random, case, values), *case.flags, "--op", ",".join(ops),
            *[f"--values=/{name}" for name in values], f"--nan={nan}", "-o", "out.h5", "--force",
            "--memory", 1 + window * 220 * len(values) * len(ops),
            *([f"--ddof={ddof}"] if verb == "reduce" else ["--exclusive"] * exclusive),
            *["--one-writer"] * pick(random, 0, 0, 1)], ranks)

        expected = dict(case.expected) if verb == "reduce" else {}
        for op, (name, data) in itertools.product(ops, values.items()):
            common = (op, data, case.axes, case.groups_of)
            missing = case.fill_values.get(name)
            expected[f"{op}/{name}"] = (
                oracle.reduce(*common, case.count, nan, missing, weights, ddof) if verb == "reduce"
                else oracle.scan(*common, exclusive, nan, missing, weights))
        self.compare(self.read(), expected)

    def compare(self, got, expected):
        self.assertEqual(sorted(got), sorted(expected))
        for path, want in expected.items():
            self.assertEqual((got[path].shape, got[path].dtype), (want.shape, want.dtype), path)
            if path.split("/")[0] in (*oracle.WEIGHTED, "product") and want.dtype.kind in "fc":
                np.testing.assert_allclose(got[path], want, rtol=1e-11, atol=1e-12, err_msg=path)
            else:
                np.testing.assert_array_equal(got[path], want, path)

    def test_reduce_runs(self):
        self.try_cases("reduce", [cases.runs] * 8 + [cases.flattened_keys] * 3)

    def test_reduce_groups(self):
        self.try_cases("reduce", [cases.groups] * 12 + [cases.flattened_groups] * 3)

    def test_scan_runs(self):
        self.try_cases("scan", [cases.runs] * 7 + [cases.keys_per_line] * 6)

    def test_reduce_segments(self):
        self.try_cases("reduce", [partial(cases.segments, form=f) for f in SEGMENT_FORMS] * 2)

    def test_scan_segments(self):
        self.try_cases("scan", [partial(cases.segments, form=f) for f in SEGMENT_FORMS])

    def test_reduce_lines(self):
        self.try_cases("reduce", [cases.whole_lines] * 6 + [cases.ragged] * 3)

    def test_scan_lines(self):
        self.try_cases("scan", [cases.whole_lines] * 4 + [cases.ragged] * 3)
