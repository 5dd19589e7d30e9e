"""Checks results: the first against its input, and the others against the first."""
import math
from dataclasses import dataclass
from pathlib import Path

import h5py
import numpy as np

from ..failure import Failure
from .peers.files import Array

WINDOW = 1 << 17


@dataclass(frozen=True)
class Sums:
    keys: Array
    sums: Array


def read_sums(path: Path) -> Sums:
    with h5py.File(path) as file:
        return Sums(file["keys/keys"][...], file["sum/values"][...])


def fingerprint(path: Path, keys: str, values: str, rows: str | None = None) -> tuple[int, float]:
    """The rows and the values, each weighted by a hash of its key. Summing by key keeps both."""
    total_rows, totals = 0, []
    with h5py.File(path) as file:
        for start in range(0, len(file[keys]), WINDOW):
            window = np.s_[start:start + WINDOW]
            hashes = (file[keys][window].view(np.uint64) + 1) * np.uint64(0x9E3779B97F4A7C15)
            hashes ^= hashes >> 29
            hashes *= np.uint64(0xBF58476D1CE4E5B9)
            totals.append((file[values][window] * (hashes.view(np.int64) * 2.0**-63)).sum())
            counts = file[rows][window].view(np.uint64) if rows else 1
            total_rows += int((hashes * counts).sum())
    return total_rows % 2**64, math.fsum(totals)


def check_against_input(name: str, output: Path, source: Path) -> Sums:
    """Takes one pass and no sort. Weights have both signs, so the totals stay small and precise."""
    result = read_sums(output)
    rows, total = fingerprint(output, "keys/keys", "sum/values", "rows")
    true_rows, true_total = fingerprint(source, "keys", "values")
    if rows != true_rows or not np.all(result.keys[1:] > result.keys[:-1]):
        raise Failure(f"{name} gave wrong keys or rows for {source.name}")
    if not abs(total - true_total) <= 1e-13 * np.abs(result.sums).sum():
        raise Failure(f"{name} gave wrong sums for {source.name}")
    return result


def check_same(name: str, output: Path, expected: Sums) -> None:
    result = read_sums(output)
    if not (np.array_equal(result.keys, expected.keys) and result.sums.shape == expected.sums.shape
            and np.allclose(result.sums, expected.sums, rtol=1e-10, atol=0)):
        raise Failure(f"{name} gave another result than keyfold's first, checked run")
