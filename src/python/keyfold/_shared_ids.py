"""Gather-scatter: every row gets the result of all rows with its id."""
from collections.abc import Iterable
from contextlib import suppress
from typing import Any

import numpy as np

from . import _engine
from ._arrays import NUMPY, Array, as_integer, checked_axis, library_of
from ._operations import operators, plain_operator
from ._plans import as_int64
from ._ranks import Comm, context_of, together


class SharedIds:
    """The ids that several rows have, as `find_shared` gives them."""

    def __init__(self, ids: Any, drop: Iterable[int], comm: Comm) -> None:
        library, codes = together(comm, as_int64, "ids", ids)
        dropped = together(comm, lambda: [as_integer("an id to drop", one) for one in drop])
        self._plan = _engine.SharedIds(context_of(comm), library.ascending(codes), dropped)

    def __len__(self) -> int:
        """How many of this rank's ids occur more than once, here or on any rank."""
        return self._plan.size()

    def gather_scatter(self, values: Array, op: str = "sum", *, axis: int = 0,
                       reproducible: bool = False) -> None:
        """Gives each row the sum, product, min, max or mean of its id's rows, in place.

        It works in the values' own type, so integers wrap as they do under numpy's `+=`.
        """
        try:
            if library_of(values) is NUMPY and type(values) is not np.ndarray:
                raise TypeError(f"values must be a plain array, but is a {type(values).__name__}")
            if library_of(values) is NUMPY and not values.dtype.isnative:
                raise TypeError("values must be in this machine's byte order")
            operator, = operators((op,), "propagate", 0, None, reproducible, False, False, False)
            axis = checked_axis(axis, values)
        except (TypeError, ValueError):
            with suppress(ValueError):  # the engine refuses this axis, and tells the neighbours
                self._plan.gather_scatter(plain_operator("sum").operation, np.empty(0), -1)
            raise
        self._plan.gather_scatter(operator.operation, values, axis)


def find_shared(ids: Any, *, drop: Iterable[int] = (), comm: Comm = None) -> SharedIds:
    """Plans a gather-scatter over integer ids, such as the global numbers of a mesh's nodes.

    Rows whose id is in `drop` share it with none. Only ranks that share an id exchange it.
    """
    return SharedIds(ids, drop, comm)
