"""Writes random cases as part files, and tries them on each number of ranks."""
import zlib

import h5py
import numpy as np

import cases
from harness import RANKS, ROUNDS, SEED, CommandTest

TYPES = [["f2", "f4", ">f8", "f8"], ["?", "i1", ">i2", "i4", "i8"], ["u1", "u2", "u4", "u8"],
         ["c8", "c16"]]
SEGMENT_FORMS = [["offsets"], ["starts"], ["ends"], ["lengths"], ["starts", "lengths"]]


class RandomCases(CommandTest):
    """A subclass has `check(random, verb, case, ranks)`."""

    def write_parts(self, random, case, values):
        names = [f"part.{8 + part}.h5" for part in range(len(case.parts))]
        pieces = {name: cases.split(data, case.row_counts, case.axes[0])
                  for name, data in values.items()}
        chunked = random.random() < 0.3
        for part, datasets in enumerate(case.parts):
            with h5py.File(self.folder / names[part], "w") as file:
                for name, data in {**datasets, **{n: pieces[n][part] for n in values}}.items():
                    chunks = tuple(min(3, extent) for extent in data.shape)
                    file.create_dataset(name, data=data,
                                        chunks=chunks if chunked and data.size else None)
                    if name in case.fill_values:
                        file[name].attrs["_FillValue"] = data.dtype.type(case.fill_values[name])
        return sorted(names)

    def try_cases(self, verb, makers):
        """Each maker in turn, with the rank counts in turn."""
        for number, make in enumerate(makers * ROUNDS):
            ranks = RANKS[(number + SEED) % len(RANKS)]
            random = np.random.default_rng([SEED, zlib.crc32(self.id().encode()), number])
            case = make(random)
            with self.subTest(number=number, ranks=ranks, shape=case.shape, flags=case.flags):
                self.check(random, verb, case, ranks)
