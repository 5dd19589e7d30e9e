"""The verbs that take no plan."""
from typing import Any

import numpy as np

from ._arrays import Array, numbers
from ._operations import Ops, Request
from ._plans import find_groups, find_runs, make_segments
from ._ranks import Comm, context_of, together


def group_by(keys: Any, values: Any, op: Ops = "sum", *, dense: int | None = None, drop: Any = (),
             comm: Comm = None, **keywords: Any) -> tuple[Any, Any]:
    """The distinct keys in ascending order, and the result for the rows of each.

    `keys`, `dense` and `drop` are as for `find_groups`. `op` names an operator, such as "sum",
    "median" or "top3"; a list of names gives a tuple of results. These keywords go with it:

    axis          the one that the rows run along; 0 by default
    nan           "propagate" (the default), "skip", or a number that stands in for each NaN
    weights       for sum, mean, var, std and cov: shaped like the values, or a vector
    with_         the second operand of cov and corr
    ddof          var, std and cov divide by the count less this
    periodic      the length of the box in which mean, var and std take positions
    reproducible  the same bits for any order of the rows, ranks and back end
    out           the array that takes the result, or one for each operator
    accumulate    combine into what `out` holds
    wraps         an integer sum that does not fit wraps, and raises no Overflow
    """
    plan = find_groups(keys, dense=dense, drop=drop, comm=comm)
    return plan.keys, plan.reduce(values, op, **keywords)


def reduce_by_key(keys: Any, values: Any, op: Ops = "sum", *, comm: Comm = None,
                  **keywords: Any) -> tuple[Any, Any]:
    """The key and the result of each run of adjacent equal keys. See also `group_by`."""
    plan = find_runs(keys, comm=comm)
    return plan.keys, plan.reduce(values, op, **keywords)


def scan_by_key(keys: Any, values: Any, op: Ops = "sum", *, comm: Comm = None,
                **keywords: Any) -> Any:
    """For each row, the sum, product, min, max or count of its run of equal keys so far.

    `exclusive=True` leaves each row out of its own result. The other keywords are as in `group_by`.
    """
    return find_runs(keys, comm=comm).scan(values, op, **keywords)


def reduce_many(values: Any, op: Ops = "sum", *, comm: Comm = None, **keywords: Any) -> Any:
    """The result of each whole line along the axis, on every rank. See also `group_by`."""
    request = together(comm, lambda: Request(values, op, False, **keywords))
    return request.run(context_of(comm).reduce_lines, comm)


def scan_many(values: Any, op: Ops = "sum", *, comm: Comm = None, **keywords: Any) -> Any:
    """The running results of each whole line along the axis. See also `scan_by_key`."""
    request = together(comm, lambda: Request(values, op, True, **keywords))
    offsets = [0, request.values.shape[request.axis]]
    if comm is not None:  # on which the last offset comes once, at the very end
        total = comm.allreduce(offsets[1])
        offsets = [0] * (comm.rank == 0) + [total] * (comm.rank == comm.size - 1)
    return make_segments(np.array(offsets, np.int64), comm=comm).scan(values, op, **keywords)


def scatter_reduce(keys: Any, values: Any, op: Ops = "sum", *, size: int | None = None,
                   outside: str = "error", comm: Comm = None, **keywords: Any) -> Any:
    """Result i is that of the rows whose key is i, for each i below `size`, on every rank.

    It needs no plan, and so suits keys that are new at each call. `size` is by default that of
    `out`, or else one more than the greatest key. `outside="drop"` leaves out the rows of other
    keys, which are otherwise an error. See also `group_by`.
    """
    def prepare() -> tuple[Request, Array, int]:
        request = Request(values, op, False, **keywords)
        library, indices, mask = numbers("keys", keys)
        dtype = library.dtype(indices)
        if dtype.kind not in "biu" or mask is not None:
            raise TypeError("keys must be integers, with no mask")
        if outside not in ("error", "drop"):
            raise ValueError(f'outside is {outside!r}, but must be "error" or "drop"')
        if dtype.kind != "i" or dtype.itemsize < 4:
            indices = library.convert(indices, "int64")
        if size is not None or request.outs[0] is not None:
            return request, indices, request.outs[0].shape[request.axis] if size is None else size
        return request, indices, max(int(indices.max()) + 1, 0) if len(indices) else 0

    request, indices, results = together(comm, prepare)
    if comm is not None and size is None:
        results = max(comm.allgather(results))
    scatter = context_of(comm).scatter
    return request.run(lambda operation, operands: scatter(operation, operands, indices, results,
                                                           outside == "drop"), comm)
