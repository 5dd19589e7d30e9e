"""Checks results: the others against the first, and the first sums against their input."""
import math
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path

import h5py
import numpy as np

from ..failure import Failure
from .peers.files import Array
from .peers.questions import Question

WINDOW = 1 << 17


@dataclass(frozen=True)
class Sums:
    keys: Array
    sums: Array


def read_sums(path: Path) -> Sums:
    with h5py.File(path) as file:
        return Sums(file["keys/keys"][...], file["sum/values"][...])


def mix(words: Array) -> Array:
    """A one-to-one hash of uint64."""
    hashes: Array = (words + 1) * np.uint64(0x9E3779B97F4A7C15)
    hashes ^= hashes >> 29
    hashes *= np.uint64(0xBF58476D1CE4E5B9)
    return hashes


def fingerprint(path: Path, keys: str, values: str, rows: str | None = None) -> tuple[int, float]:
    """The rows and the values, each weighted by a hash of its key. Summing by key keeps both."""
    total_rows, totals = 0, []
    with h5py.File(path) as file:
        for start in range(0, len(file[keys]), WINDOW):
            window = np.s_[start:start + WINDOW]
            hashes = mix(file[keys][window].view(np.uint64))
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


@dataclass
class Answers:
    keys: dict[str, Array]
    answers: dict[str, Array]

    @cached_property
    def order(self) -> Array:
        """Of the keys' hashes: one sort, not one for each key. A collision cannot hide a fault."""
        hashes = np.zeros(1, np.uint64)
        for column in self.keys.values():
            hashes = mix(hashes + column.astype(np.uint64))
        return np.argsort(hashes)


def read_answers(path: Path, question: Question) -> Answers:
    """From a peer's output or the command's."""
    with h5py.File(path) as file:
        def read(dataset: str) -> Array:
            if dataset not in file:
                raise Failure(f"the output for '{question.title}' has no /{dataset}")
            return np.asarray(file[dataset][...])

        return Answers({key: read(f"keys/{key}") for key in question.keys},
                       {name: read(f"answers/{name}") if "answers" in file
                        else answer.from_results(read)
                        for name, answer in question.answers.items()})


def check_same_answers(name: str, found: Answers, expected: Answers) -> None:
    """Groups may come in any order. Integers must be equal."""
    pairs = [(column, found_columns[column], wanted) for found_columns, columns
             in ((found.keys, expected.keys), (found.answers, expected.answers))
             for column, wanted in columns.items()]
    if any(ours.shape != wanted.shape for _, ours, wanted in pairs):
        raise Failure(f"{name} gave another number of groups than keyfold's first run")
    in_order = all(np.array_equal(found.keys[key], keys) for key, keys in expected.keys.items())
    for column, ours, wanted in pairs:
        if not in_order:
            ours, wanted = ours[found.order], wanted[expected.order]
        if not (np.allclose(ours, wanted, rtol=1e-10, atol=1e-15, equal_nan=True)
                if wanted.dtype.kind == "f" else np.array_equal(ours, wanted)):
            raise Failure(f"{name} gave another {column} than keyfold's first run")
