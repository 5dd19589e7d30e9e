"""Analyses from the sciences, each with the data that its users would have."""
from collections.abc import Callable
from dataclasses import dataclass
from functools import partial
from pathlib import Path

import h5py
import numpy as np

BLOCK = 1 << 22
MAP = (128, 192)
GENES, GENES_PER_CELL, CELL_TYPES = 20000, 1000, 30


def write_particles(rows: int, target: Path) -> None:
    """A cloud around (50, 50, 50), with its radii stored too."""
    random = np.random.default_rng(0)
    with h5py.File(target, "w") as file:
        file.create_dataset("position", (rows, 3), float)
        for name in ("radius", "mass", "temperature"):
            file.create_dataset(name, rows, float)
        for first in range(0, rows, BLOCK):
            count = min(BLOCK, rows - first)
            block = np.s_[first:first + count]
            position = 50 + random.normal(size=(count, 3)) * random.lognormal(1, 1, (count, 1))
            file["position"][block] = position
            file["radius"][block] = np.linalg.norm(position - 50, axis=1)
            file["mass"][block] = random.uniform(1, 2, count)
            file["temperature"][block] = 10 ** random.uniform(3, 7, count)


def write_field(values: int, target: Path, compressed: bool = True) -> None:
    """Daily float32 maps. Climate models put each in a chunk, with shuffle and gzip."""
    random = np.random.default_rng(0)
    shape = (max(1, values // (MAP[0] * MAP[1])), *MAP)
    with h5py.File(target, "w") as file:
        storage = {"chunks": (1, *MAP), "shuffle": True, "compression": 1} if compressed else {}
        field = file.create_dataset("tas", shape, np.float32, **storage)
        for axis, name in enumerate(("time", "lat", "lon")):
            file[name] = np.arange(shape[axis]) + 0.5
            file[name].make_scale(name)
            field.dims[axis].attach_scale(file[name])
        file["time"].attrs["units"] = "days since 1990-01-01"
        for day in range(shape[0]):
            field[day] = random.normal(285 + 10 * np.sin(day / 58.1), 3, MAP)


def write_cells(entries: int, target: Path) -> None:
    """An AnnData file: counts of genes in a CSR matrix, and the type of each cell, unsorted."""
    def encode(item: h5py.HLObject, kind: str, version: str, **attributes: object) -> None:
        item.attrs.update({"encoding-type": kind, "encoding-version": version})
        item.attrs.update(attributes)

    def write_frame(name: str, rows: int, columns: list[str]) -> None:
        file[f"{name}/_index"] = np.arange(rows).astype(str).astype(object)
        encode(file[f"{name}/_index"], "string-array", "0.2.0")
        encode(file[name], "dataframe", "0.2.0", _index="_index")
        file[name].attrs["column-order"] = np.array(columns, h5py.string_dtype())

    random = np.random.default_rng(0)
    cells = max(1, entries // GENES_PER_CELL)
    with h5py.File(target, "w") as file:
        encode(file, "anndata", "0.1.0")
        write_frame("obs", cells, ["cell_type"])
        write_frame("var", GENES, [])
        types = file.create_group("obs/cell_type")
        encode(types, "categorical", "0.2.0", ordered=False)
        types["categories"] = [f"type {number:02}" for number in range(CELL_TYPES)]
        types["codes"] = random.permutation(np.arange(cells) % CELL_TYPES).astype(np.int8)
        encode(types["categories"], "string-array", "0.2.0")
        encode(types["codes"], "array", "0.2.0")

        matrix = file.create_group("X")
        encode(matrix, "csr_matrix", "0.1.0", shape=(cells, GENES))
        matrix["indptr"] = np.arange(cells + 1) * GENES_PER_CELL
        for name, dtype in (("indices", np.int32), ("data", np.float32)):
            matrix.create_dataset(name, cells * GENES_PER_CELL, dtype)
        stride, step = GENES // GENES_PER_CELL, BLOCK // GENES_PER_CELL
        for first in range(0, cells, step):
            shape = (min(step, cells - first), GENES_PER_CELL)
            block = np.s_[first * GENES_PER_CELL:(first + shape[0]) * GENES_PER_CELL]
            genes = np.arange(0, GENES, stride) + random.integers(0, stride, shape)
            matrix["indices"][block] = genes.ravel()
            matrix["data"][block] = random.geometric(0.4, shape).ravel()


@dataclass(frozen=True)
class Analysis:
    name: str
    title: str
    data: str
    write: Callable[[int, Path], None]
    words: tuple[str, ...]
    result: str
    peer: str
    styles: tuple[str, ...]
    tolerance: float
    rows: int = 10**8


PROFILE = ("--bins=log:0.1:100:30", "--values=T=/temperature", "--where=T > 1e4", "--weights=mass",
           "--op=mean")
PERCENTILE = ("--values=tas", "--axis=0", "--op=q0.9")
ANALYSES = (
    Analysis("profile", "radial profile with a cut", "particles", write_particles,
             ("--by=r=norm(position - [50, 50, 50])", *PROFILE), "mean/T", "numpy",
             ("mapped", "whole"), 1e-7),
    Analysis("stored-profile", "the same by stored radii", "particles", write_particles,
             ("--by=radius", *PROFILE), "mean/T", "numpy", ("mapped", "whole"), 1e-7),
    Analysis("climatology", "monthly climatology", "temperatures", write_field,
             ("--by=month(time)", "--values=tas", "--op=mean"), "mean/tas", "flox",
             ("streamed", "whole"), 1e-5),
    Analysis("percentile", "map of the 90th percentile", "plain-temperatures",
             partial(write_field, compressed=False), PERCENTILE, "q0.9/tas", "numpy",
             ("mapped", "whole"), 1e-6),
    Analysis("gzip-percentile", "the same with shuffle and gzip", "temperatures", write_field,
             PERCENTILE, "q0.9/tas", "numpy", ("whole",), 1e-6),
    Analysis("pseudobulk", "sums by cell type", "sparse-counts", write_cells,
             ("--by=/obs/cell_type", "--values=X", "--op=sum"), "sum/X", "anndata", ("whole",),
             1e-6, rows=2 * 10**8),
)
