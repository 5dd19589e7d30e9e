"""The cases, and their input files."""
import zlib
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from pathlib import Path

import h5py
import numpy as np

from ..machine import cores, output_of
from .peers.files import Array

CHUNK_ROWS = 1 << 17  # 1 MiB
GZIP_LEVEL = 4  # h5py's default


@dataclass(frozen=True)
class Case:
    title: str
    grouping: str
    keys: str
    compressed: bool = False


CASES = {
    "runs": Case("runs of 16", "runs", "--run-length 16"),
    "gzip": Case("runs of 16, shuffle and gzip", "runs", "--run-length 16", compressed=True),
    "few": Case("1000 unsorted keys", "by", "--keys uniform --sparse --groups 1000"),
    "many": Case("4 million unsorted keys", "by", "--keys uniform --sparse --groups 4e6"),
}


def pack_chunk(rows: Array) -> bytes:
    chunk = np.pad(rows, (0, CHUNK_ROWS - len(rows)))
    return zlib.compress(chunk.view(np.uint8).reshape(CHUNK_ROWS, -1).T.tobytes(), GZIP_LEVEL)


def compress(source: Path, target: Path) -> None:
    """Writes the chunks that HDF5 would, but on all cores."""
    with h5py.File(source) as plain, h5py.File(target, "w") as packed, \
            ThreadPoolExecutor(cores()) as pool:
        for name, dataset in plain.items():
            copy = packed.create_dataset(name, dataset.shape, dataset.dtype, maxshape=(None,),
                                         chunks=(CHUNK_ROWS,), shuffle=True, compression=GZIP_LEVEL)
            batch = 8 * cores() * CHUNK_ROWS
            for first in range(0, len(dataset), batch):
                starts = range(first, min(first + batch, len(dataset)), CHUNK_ROWS)
                # Only this thread calls h5py, which can deadlock with several.
                rows = [dataset[start:start + CHUNK_ROWS] for start in starts]
                for start, chunk in zip(starts, pool.map(pack_chunk, rows)):
                    copy.id.write_direct_chunk((start,), chunk)


def make_input(name: str, rows: int, folder: Path, keyfold: str) -> Path:
    """Reuses a file that is there, since it gets its name only when it is whole."""
    path = folder / f"{name}-{rows}.h5"
    if path.exists():
        return path
    if CASES[name].compressed:
        unfinished = path.with_suffix(".part")
        compress(make_input("runs", rows, folder, keyfold), unfinished)
        unfinished.rename(path)
    else:
        output_of([keyfold, "generate", str(path), "--rows", str(rows), *CASES[name].keys.split()])
    return path
