"""Keyed reductions and scans of numpy, CuPy and torch arrays, and of HDF5 files.

A grouping says which rows belong together, and an operator how to combine them. Operators and
keywords are named as in the keyfold command.
"""
import atexit
import os

import numpy  # noqa: F401  # first: its C++ library may be newer than the engine's, as under conda

from . import _engine
from ._aggregate import aggregate
from ._engine import Error, InvalidArgument, Overflow, back_end
from ._files import reduce_files, scan_files
from ._plans import Plan, find_groups, find_runs, make_segments
from ._shared_ids import SharedIds, find_shared
from ._verbs import (group_by, reduce_by_key, reduce_many, reduce_ragged, release_memory,
                     scan_by_key, scan_many, scatter_reduce)

__all__ = ["Error", "InvalidArgument", "Overflow", "Plan", "SharedIds", "aggregate", "back_end",
           "find_groups", "find_runs", "find_shared", "group_by", "make_segments", "reduce_by_key",
           "reduce_files", "reduce_many", "reduce_ragged", "release_memory", "scan_by_key",
           "scan_files", "scan_many", "scatter_reduce"]
__version__: str = _engine.version

atexit.register(_engine.shut_down)
os.register_at_fork(before=_engine.before_fork, after_in_parent=lambda: _engine.after_fork(False),
                    after_in_child=lambda: _engine.after_fork(True))
