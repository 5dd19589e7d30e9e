"""The command's job, from files to a file, in this process."""
import numbers
import os
import sys
import tempfile
import time
import warnings
from collections.abc import Iterable, Iterator, Mapping, Sequence
from pathlib import Path
from typing import Any, TypeAlias

import numpy as np

from . import _engine
from ._ranks import Comm, require_same, together

FileName: TypeAlias = str | os.PathLike[str]

JOINED_BY_COMMAS = {"op", "axis", "edges"}
OF_A_KEY = ("bins", "edges")


def flags_of(keyword: str, given: Any) -> Iterator[str]:
    """True is a flag alone, a list repeats it, and a dict gives it NAME=VALUE for each item."""
    flag = "--" + keyword.rstrip("_").replace("_", "-")
    if isinstance(given, bytes) or keyword == "drop_key" and isinstance(given, (bool, np.bool_)):
        yield f"{flag}={os.fsdecode(given) if isinstance(given, bytes) else int(given)}"
    elif given is None or isinstance(given, (bool, np.bool_)):
        yield from [flag] if given else []
    elif isinstance(given, Mapping):
        for name, value in given.items():
            yield from (word.replace("=", f"={name}=", 1) for word in flags_of(keyword, value))
    elif isinstance(given, (str, os.PathLike, numbers.Number)):
        yield f"{flag}={given}"
    elif not isinstance(given, Iterable):
        raise TypeError(f"{keyword} must be text, a number or a list, but is {given!r}")
    elif keyword == "bins":
        if not isinstance(given, tuple):
            raise TypeError("bins must be a tuple (low, high, count); for a list, give edges")
        yield f"{flag}={':'.join(map(str, given))}"
    elif keyword in JOINED_BY_COMMAS:
        yield f"{flag}={','.join(map(str, given))}"
    else:
        for value in given:
            yield from flags_of(keyword, value)


def words_of(verb: str, files: FileName | Sequence[FileName],
             keywords: dict[str, Any]) -> list[str]:
    """Bins follow their key. Beside a list of keys they are a list too, with None for no bins."""
    keywords = dict(keywords)
    words = [verb]
    by = keywords.get("by")
    if isinstance(by, Mapping) and len(by) > 1:
        by = [{name: key} for name, key in by.items()]
    if isinstance(by, (list, tuple)):
        del keywords["by"]
        cuts = {name: [None] * len(by) if (cut := keywords.pop(name, None)) is None else cut
                for name in OF_A_KEY}
        if any(isinstance(cut, (str, Mapping)) or len(cut) != len(by) for cut in cuts.values()):
            raise ValueError("beside a list of keys, bins and edges need an item for each, or None")
        for index, key in enumerate(by):
            words += flags_of("by", key)
            words += (word for name, cut in cuts.items() for word in flags_of(name, cut[index]))
    for keyword in sorted(keywords, key=lambda keyword: keyword in OF_A_KEY):
        words += flags_of(keyword, keywords[keyword])
    if isinstance(files, Mapping):
        raise TypeError("files must be names, and not an open file or a dataset")
    if keywords["output"] is None:
        raise TypeError("output must be the name of a file")
    names = [files] if isinstance(files, (str, os.PathLike)) else files
    return [*words, "--", *(os.fspath(name) for name in names)]


class Progress:
    """A line on standard error, for a job that takes more than a moment."""

    def __init__(self, is_shown: bool) -> None:
        self.start = time.monotonic() + 0.5 if is_shown else float("inf")
        self.has_written = False

    def __call__(self, done: float, expected: float) -> None:
        if time.monotonic() >= self.start:
            print(f"\rkeyfold: {done / expected:4.0%} of {expected / 2**20:,.0f} MiB", end="",
                  file=sys.stderr, flush=True)
            self.has_written = True

    def clear(self) -> None:
        if self.has_written:
            print("\r" + " " * 40, end="\r", file=sys.stderr, flush=True)


def run(verb: str, files: FileName | Sequence[FileName], comm: Comm, progress: bool | None,
        keywords: dict[str, Any]) -> None:
    if progress is None:
        progress = sys.stderr.isatty() or "ipykernel" in sys.modules
    line = Progress(progress and (comm is None or comm.rank == 0))
    words = together(comm, words_of, verb, files, keywords)
    require_same(comm, "keywords", [word for word in words[:words.index("--")]
                                    if not word.startswith("--spill-dir")])
    try:
        messages = _engine.run_job(words, None if comm is None else comm.py2f(), line)
    finally:
        line.clear()
    for message in messages:
        warnings.warn(message, stacklevel=3)


def load_dataset(path: Path) -> Any:
    """xarray makes floats of integers that have a fill value, so that a result of no values can be
    NaN. Those that have no such result, or that a float would round, stay integers."""
    import xarray

    raw = xarray.load_dataset(path, decode_cf=False)
    for variable in raw.variables.values():
        if variable.dtype.kind in "iu" and "_FillValue" in variable.attrs:
            kept = variable.values[variable.values != variable.attrs["_FillValue"]]
            if kept.size == variable.size:
                del variable.attrs["_FillValue"]
            elif np.abs(kept.astype(float)).max(initial=0) >= 2**53 and "since" not in str(
                    variable.attrs.get("units")):
                variable.attrs["no_value"] = variable.attrs.pop("_FillValue")
    try:
        return xarray.decode_cf(raw).load()
    except ValueError:  # for units of time that it cannot read, such as months
        return xarray.decode_cf(raw, decode_times=False).load()


def reduce_files(files: FileName | Sequence[FileName], *, output: FileName | None = None,
                 comm: Comm = None, progress: bool | None = None, **keywords: Any) -> Any:
    """Runs `keyfold reduce`, and returns an xarray.Dataset; with `output`, it writes that instead.

    Each keyword is a flag of the command, with `_` for `-` and `with_` for `--with`. True gives a
    flag that has no value, a list repeats a flag, and a dict gives it NAME=VALUE for each item:

        reduce_files("snap.h5", by="r=norm(/position)", bins=("log", 0.1, 100, 30),
                     values={"T": "/temperature"}, op=["mean", "median"], where="T > 1e4")

    With `comm` all its ranks share the work, and each gets the dataset. `progress` is by default
    shown on a terminal and in a notebook.
    """
    if output is not None:
        run("reduce", files, comm, progress, {**keywords, "output": output})
        return None
    import xarray  # noqa: F401  # now, and not after a long job

    if "format" in keywords:
        raise ValueError("format needs an output")
    with tempfile.TemporaryDirectory() as folder:
        # The first rank writes and reads it, so that the ranks need no folder in common.
        path = Path(folder if comm is None else comm.bcast(folder), "results.nc")
        run("reduce", files, comm, progress, {"spill_dir": folder, **keywords, "output": path,
                                              "format": "netcdf", "one_writer": True})
        is_first = comm is None or comm.rank == 0
        dataset = together(comm, load_dataset if is_first else lambda _: None, path)
    return dataset if comm is None else comm.bcast(dataset)


def scan_files(files: FileName | Sequence[FileName], *, output: FileName, comm: Comm = None,
               progress: bool | None = None, **keywords: Any) -> None:
    """Runs `keyfold scan`, which writes `output`. The keywords are as for `reduce_files`."""
    run("scan", files, comm, progress, {**keywords, "output": output})
