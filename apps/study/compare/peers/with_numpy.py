"""Sums by key with numpy."""
import os
import sys

import h5py
import numpy as np

from .files import Array, read, write

WINDOW = 1 << 17


def sum_runs(keys: Array, values: Array) -> tuple[Array, Array]:
    is_start = np.empty(len(keys), bool)
    is_start[:1] = True
    np.not_equal(keys[1:], keys[:-1], out=is_start[1:])
    starts = np.flatnonzero(is_start)
    return keys[starts], np.add.reduceat(values, starts)


def sum_groups(keys: Array, values: Array) -> tuple[Array, Array]:
    distinct = np.unique(keys)
    if len(distinct) < 1 << 16:  # a search that stays in cache is cheaper than a sort
        return distinct, np.bincount(np.searchsorted(distinct, keys), values)
    order = np.argsort(keys)
    return sum_runs(keys[order], values[order])


def sum_windows(path: str, starts: range, results: tuple[Array, Array]) -> int:
    """Reads into buffers that stay in cache, and returns the number of runs."""
    run_keys, sums = results
    found = 0
    with h5py.File(path) as file:
        keys, values = file["keys"], file["values"]
        buffers = np.empty(WINDOW, keys.dtype), np.empty(WINDOW, values.dtype)
        for start in starts:
            rows = min(WINDOW, len(keys) - start)
            for dataset, buffer in zip((keys, values), buffers):
                dataset.read_direct(buffer, np.s_[start:start + rows], np.s_[:rows])
            new_keys, new_sums = sum_runs(buffers[0][:rows], buffers[1][:rows])
            if found > 0 and run_keys[found - 1] == new_keys[0]:
                found -= 1
                new_sums[0] += sums[found]
            run_keys[found:found + len(new_keys)] = new_keys
            sums[found:found + len(new_keys)] = new_sums
            found += len(new_keys)
    return found


def stream_runs(source: str, target: str) -> None:
    """One process for each core, since h5py lets only one thread read at a time."""
    import mmap
    from multiprocessing import get_context

    with h5py.File(source) as file:
        windows = range(0, len(file["keys"]), WINDOW)
    cores = min(len(os.sched_getaffinity(0)), len(windows))
    shares = [windows[len(windows) * core // cores:len(windows) * (core + 1) // cores]
              for core in range(cores)]
    # Shared with the children; only the pages that get results take memory.
    results = [(np.frombuffer(mmap.mmap(-1, 8 * WINDOW * len(share)), np.int64),
                np.frombuffer(mmap.mmap(-1, 8 * WINDOW * len(share)), np.float64))
               for share in shares]
    found = np.frombuffer(mmap.mmap(-1, 8 * cores), np.int64)

    def work(core: int) -> None:
        found[core] = sum_windows(source, shares[core], results[core])

    children = [get_context("fork").Process(target=work, args=[core]) for core in range(1, cores)]
    for child in children:
        child.start()
    work(0)
    for child in children:
        child.join()

    for core in range(1, cores):
        (keys, sums), (next_keys, next_sums) = results[core - 1:core + 1]
        if keys[found[core - 1] - 1] == next_keys[0]:
            found[core - 1] -= 1
            next_sums[0] += sums[found[core - 1]]
    with h5py.File(target, "w") as file:
        for column, name in enumerate(("keys/keys", "sum/values")):
            dataset = file.create_dataset(name, (found.sum(),), results[0][column].dtype)
            for result, size, end in zip(results, found, found.cumsum()):
                dataset[end - size:end] = result[column][:size]


if __name__ == "__main__":
    style, grouping, source, target = sys.argv[1:]
    if style == "streamed":
        stream_runs(source, target)
    else:
        write(target, *(sum_runs if grouping == "runs" else sum_groups)(*read(source, style)))
