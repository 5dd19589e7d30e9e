"""A sparse matrix gives what the same matrix gives when it is stored dense."""
import itertools
import json

import h5py
import numpy as np

from cases import pick
from harness import RANKS, ROUNDS, SEED, SEVERAL, CommandTest

OPS = "sum,min,max,count,nonzero,all,any,mean,var,std"


def store(file, name, dense, form, random=None):
    """As AnnData does. With `random`, some zeros are stored, and indices come in any order."""
    lines = dense if form == "csr" else dense.T
    stored = lines != 0
    if random:
        stored |= random.random(lines.shape) < 0.05
    indices = [random.permutation(np.flatnonzero(line)) if random else np.flatnonzero(line)
               for line in stored]
    group = file.create_group(name)
    group.attrs.update({"encoding-type": f"{form}_matrix", "shape": dense.shape})
    group["indptr"] = np.cumsum([0, *map(len, indices)])
    group["indices"] = np.concatenate([np.zeros(0, "i4"), *indices]).astype("i4")
    group["data"] = np.concatenate([np.zeros(0, dense.dtype),
                                    *(line[at] for line, at in zip(lines, indices))])
    return group


class Sparse(CommandTest):
    def check(self, random, ranks):
        shape = pick(random, 1, 7, 40, 150), pick(random, 1, 5, 33)
        dtype = np.dtype(pick(random, "f4", "f8", "i2", "u1", "i8", "?"))
        dense = random.choice([1, 2, 1, -1, 1] if dtype.kind in "if" else [1, 1, 2], shape)
        if dtype.kind == "f":
            dense = np.where(random.random(shape) < 0.02, pick(random, np.nan, np.inf), dense)
        dense = np.where(random.random(shape) < pick(random, 0, 0.1, 0.5, 1), dense, 0)
        dense = dense.astype(dtype)

        axis = pick(random, 0, 0, 1)
        rows = shape[axis]
        with h5py.File(self.folder / "in.h5", "w") as file:
            store(file, "sparse", dense, pick(random, "csr", "csc"), random)
            file["dense"] = dense
            file["k"] = random.integers(0, pick(random, 1, 4, 100), rows)
            file["o"] = np.sort(random.integers(0, rows + 1, 6))
            file["keep"] = random.random(rows) < 0.7
        grouping = pick(random, "--by k", "--by k", "--by k --bins 0:8:8", "--by k --drop-key 0",
                        "--by k --where keep", "--runs k", "--offsets o", "")
        flags = (f"{grouping} --axis {axis} --nan {pick(random, 'propagate', 'skip', 2)} --force "
                 f"--op {OPS}{pick(random, ',product', ' --reproducible')}")
        memory = pick(random, "1G", "64K", "8K")
        with self.subTest(flags=flags, memory=memory, ranks=ranks, shape=shape, dtype=dtype):
            self.succeed(f"reduce in.h5 --values x=/sparse {flags} --memory {memory} -o a.h5",
                         ranks)
            self.succeed(f"reduce in.h5 --values x=/dense {flags} -o b.h5")
            got, wanted = self.read("a.h5"), self.read("b.h5")
            self.assertEqual(sorted(got), sorted(wanted))
            for path, want in wanted.items():
                self.assertEqual((got[path].shape, got[path].dtype), (want.shape, want.dtype), path)
                if "--reproducible" in flags or want.dtype.kind != "f":
                    np.testing.assert_array_equal(got[path], want, path)
                else:
                    np.testing.assert_allclose(got[path], want, 1e-12, 1e-13, err_msg=path)

    def test_gives_the_results_of_the_dense_matrix(self):
        for number in range(20 * ROUNDS):
            self.check(np.random.default_rng([SEED, 17, number]), RANKS[number % len(RANKS)])

    def test_results_that_take_many_blocks(self):
        random = np.random.default_rng(SEED)
        shape = 3000, 700
        dense = np.where(random.random(shape) < 0.6, random.integers(-9, 9, shape), 0).astype("i2")
        keys = [random.integers(-1, extent // 2, extent) for extent in shape]
        with h5py.File(self.folder / "in.h5", "w") as file:
            store(file, "csr", dense, "csr")
            store(file, "csc", dense, "csc")
            file["dense"], file["k0"], file["k1"] = dense, *keys
        for number, (axis, form) in enumerate(itertools.product([0, 1], ["csr", "csc"])):
            flags = f"--by k{axis} --drop-key=-1 --axis {axis} --op sum,min,top2 --force"
            self.succeed(f"reduce in.h5 --values x=/dense {flags} -o b.h5")
            self.succeed(f"reduce in.h5 --values x=/{form} {flags} --memory 4M -o a.h5",
                         RANKS[number % len(RANKS)])
            np.testing.assert_equal(self.read("a.h5"), self.read("b.h5"))

    def test_memory_does_not_grow_with_the_results_of_one_line(self):
        with h5py.File(self.folder / "in.h5", "w") as file:
            store(file, "csr", np.ones((20_000, 1)), "csr")
            store(file, "csc", np.ones((20_000, 1)), "csc")
            file["k"] = np.arange(20_000)

        def peak(form, op):
            self.succeed(f"reduce in.h5 --values x=/{form} --by k --op {op} --memory 8M --force "
                         "--timings t.json -o a.h5")
            return json.loads((self.folder / "t.json").read_text())["peak_memory_bytes"]

        for form in ("csr", "csc"):  # whose states take 160 MB in all
            self.assertLess(peak(form, "top500") - peak(form, "max"), 80 << 20)
            self.assertEqual(self.read("a.h5")["max/x"].sum(), 20_000)

    def test_inspect_lists_the_matrix(self):
        with h5py.File(self.folder / "in.h5", "w") as file:
            store(file, "X", np.ones((4, 3), "f4"), "csc")
        self.assertRegex(self.succeed("inspect in.h5").stdout, r"/X +\(4, 3\) +float32 +sparse CSC")

    def test_part_files_are_all_sparse_or_none(self):
        with h5py.File(self.folder / "a.h5", "w") as file:
            store(file, "X", np.ones((4, 3)), "csr")
        self.write("b.h5", X=np.ones((4, 3)))
        for files in ("a.h5 b.h5", "b.h5 a.h5"):
            self.refuse(f"reduce {files} --values X -o out.h5", 1, ["sparse", "part"])

    def test_part_files_are_joined(self):
        dense = np.arange(24.0).reshape(6, 4) % 5
        for part, rows in enumerate([slice(0, 2), slice(2, 6)]):
            with h5py.File(self.folder / f"part.{part}.h5", "w") as file:
                store(file, "X", dense[rows], "csr")
                file["k"] = np.arange(6)[rows] % 2
        self.succeed("reduce part.0.h5 part.1.h5 --by k --values X --op sum -o out.h5", SEVERAL)
        np.testing.assert_array_equal(self.read()["sum/X"], [dense[::2].sum(0), dense[1::2].sum(0)])

    def test_a_matrix_too_large_to_be_dense(self):
        with h5py.File(self.folder / "in.h5", "w") as file:
            group = store(file, "X", np.zeros((1, 1)), "csr")
            del group["indptr"], group["indices"], group["data"]
            group.attrs["shape"] = 200_000, 10**9
            group["indptr"] = np.arange(200_001)
            group["indices"] = np.arange(200_000) * 5000
            group["data"] = np.arange(200_000.0)
        self.succeed("reduce in.h5 --values X --axis 1 --op mean,min --memory 32M -o out.h5")
        got = self.read()
        np.testing.assert_allclose(got["mean/X"], np.arange(200_000.0) / 10**9, 1e-15)
        np.testing.assert_array_equal(got["min/X"], np.zeros(200_000))

    def test_refusals(self):
        dense = np.arange(12.0).reshape(4, 3)
        with h5py.File(self.folder / "in.h5", "w") as file:
            file["k"] = [0, 1, 0, 1]
            store(file, "X", dense, "csr")
            store(file, "stray", dense, "csr")["indices"][4] = 3
            store(file, "backward", dense, "csr")["indptr"][2] = 1
            store(file, "twice", dense, "csr")["indices"][3] = 0
        for flags, status, words in [("X --op first", 2, ["first", "sparse"]),
                                     ("X --op median", 2, ["median", "sparse"]),
                                     ("X --op mean --weights k", 2, ["--weights", "sparse"]),
                                     ("stray --op sum", 1, ["/stray", "indices"]),
                                     ("backward --op sum", 1, ["/backward", "indptr"]),
                                     ("twice --op max", 1, ["/twice"])]:
            with self.subTest(flags):
                self.refuse(f"reduce in.h5 --by k --values {flags} -o out.h5", status, words,
                            SEVERAL)
