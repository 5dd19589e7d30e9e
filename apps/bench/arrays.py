"""Times the Python package's whole calls beside numpy, pandas and numbagg, or on a GPU torch.

    PYTHONPATH=build/python python3 apps/bench/arrays.py [--gpu] [--rows N]

Peers that are not installed are left out. Each time is the median of some calls, on random data,
and each result is checked against the peer's.
"""
import argparse
import importlib
import statistics
import time
from collections.abc import Callable, Iterator
from functools import partial
from typing import Any

import numpy as np

import keyfold as kf

Call = Callable[[], Any]
Race = tuple[str, Call, Call]  # its title, the peer's call and ours

NUMBAGG = {"sum": "sum", "prod": "product", "mean": "mean", "min": "min", "max": "max",
           "argmin": "argmin", "argmax": "argmax", "first": "first", "last": "last",
           "count": "count", "all": "all", "any": "any", "var": "var", "std": "std"}


def optional(name: str) -> Any:
    try:
        return importlib.import_module(name)
    except ImportError:
        return None


def on_the_host(rows: int) -> Iterator[Race]:
    random = np.random.default_rng(0)
    values = random.random(rows)
    for groups in (300, rows // 100):
        keys = random.integers(0, groups, rows)
        yield (f"numpy.bincount, {groups} groups", partial(np.bincount, keys, values),
               partial(kf.aggregate, keys, values))
        yield ("the same, given the size", partial(np.bincount, keys, values, groups),
               partial(kf.aggregate, keys, values, size=groups))
        if pandas := optional("pandas"):
            ids, series = random.integers(0, 2**40, groups)[keys], pandas.Series(values)
            yield (f"pandas, {groups} sparse keys", lambda: series.groupby(ids).sum(),
                   lambda: kf.group_by(ids, values)[1])
        for name, op in NUMBAGG.items() if (numbagg := optional("numbagg")) else ():
            ddof = {"ddof": 1} if op in ("var", "std") else {}
            yield (f"numbagg {name}, {groups} groups",
                   partial(getattr(numbagg, f"group_nan{name}"), values, keys, num_labels=groups),
                   partial(kf.scatter_reduce, keys, values, op, size=groups, nan="skip", **ddof))

    def reduceat() -> Any:
        starts = np.flatnonzero(np.r_[True, keys[1:] != keys[:-1]])
        return keys[starts], np.add.reduceat(values, starts)

    for length in (4, 100):
        keys = np.cumsum(random.random(rows) < 1 / length)
        yield (f"numpy.add.reduceat, runs of {length}", lambda: reduceat()[1],
               lambda: kf.reduce_by_key(keys, values)[1])


def on_the_gpu(torch: Any, rows: int) -> Iterator[Race]:
    values = torch.rand(rows, dtype=torch.float64, device="cuda")
    for groups in (300, rows // 1000, rows // 10):
        keys = torch.randint(groups, (rows,), device="cuda")
        keys[:groups] = torch.arange(groups)  # so that none is empty
        zeros = partial(torch.zeros, groups, dtype=torch.float64, device="cuda")
        yield (f"index_add_, {groups} groups", lambda: zeros().index_add_(0, keys, values),
               partial(kf.scatter_reduce, keys, values, size=groups))
        for theirs, op in (("amax", "max"), ("mean", "mean")):
            yield (f"scatter_reduce_ {theirs}, {groups} groups",
                   lambda: zeros().scatter_reduce_(0, keys, values, theirs, include_self=False),
                   partial(kf.scatter_reduce, keys, values, op, size=groups))
        offsets = torch.nn.functional.pad(keys.bincount().cumsum(0), (1, 0))
        yield (f"segment_reduce, {groups} segments",
               partial(torch.segment_reduce, values, "sum", offsets=offsets, unsafe=True),
               lambda: kf.make_segments(offsets).reduce(values))
        yield ("the same, with the plan reused",
               partial(torch.segment_reduce, values, "sum", offsets=offsets, unsafe=True),
               partial(kf.make_segments(offsets).reduce, values))


def seconds(calls: list[Call], wait: Call, repeats: int) -> list[float]:
    """The calls take turns, so that a change in the machine's load meets them all."""
    times: list[list[float]] = [[] for _ in calls]
    for _ in range(repeats):
        for call, own in zip(calls, times):
            wait()
            start = time.perf_counter()
            call()
            wait()
            own.append(time.perf_counter() - start)
    return [statistics.median(own) for own in times]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--gpu", action="store_true")
    parser.add_argument("--rows", type=float, help="default 1e7, or 1e8 on a GPU")
    arguments = parser.parse_args()
    torch = importlib.import_module("torch") if arguments.gpu else None
    rows = int(arguments.rows or (1e8 if torch else 1e7))
    print(f"{rows} rows on {kf.back_end()}\n\n| Case | Peer, ms | keyfold, ms | Ratio |\n"
          "|---|--:|--:|--:|")
    for title, theirs, ours in on_the_gpu(torch, rows) if torch else on_the_host(rows):
        found, wanted = (np.asarray(call().cpu() if torch else call()) for call in (ours, theirs))
        np.testing.assert_allclose(found, wanted, 1e-9, 1e-300, err_msg=title)
        peer, own = seconds([theirs, ours], torch.cuda.synchronize if torch else int, 9)
        print(f"| {title} | {1e3 * peer:.2f} | {1e3 * own:.2f} | {peer / own:.2f} |", flush=True)

    keys, values = np.arange(1000) // 10, np.random.default_rng(0).random(1000)
    print("\n| A call on 1000 rows of the host | µs |\n|---|--:|")
    calls: dict[str, Call] = {"reduce_many": partial(kf.reduce_many, values),
                              "Plan.reduce": partial(kf.find_groups(keys).reduce, values)}
    for name in ("scatter_reduce", "aggregate", "reduce_by_key", "group_by"):
        calls[name] = partial(getattr(kf, name), keys, values)
    for name, call in calls.items():
        print(f"| {name} | {1e6 * seconds([call], int, 5000)[0]:.1f} |")


if __name__ == "__main__":
    main()
