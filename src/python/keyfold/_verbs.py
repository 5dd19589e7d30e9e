"""The verbs that take no plan."""
from collections.abc import Iterable
from contextlib import suppress
from typing import Any

import numpy as np

from ._arrays import NUMPY, Array, as_integer, integers, is_sparse, library_of
from ._engine import InvalidArgument
from ._operations import Ops, Request, either, plain_operator
from ._plans import find_groups, find_runs, as_int64, make_segments
from ._ranks import Comm, context_of, together
from ._sparse import reduce_sparse

NO_KEYS = ()


def group_by(keys: Any, values: Any, op: Ops = "sum", *, dense: int | None = None,
             drop: Iterable[Any] = NO_KEYS, comm: Comm = None, **keywords: Any) -> tuple[Any, Any]:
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
    if dense is not None and comm is None and drop is NO_KEYS and (
            "out" not in keywords and needs_no_plan(keys, values, op)):
        with suppress(InvalidArgument):  # which the plan words better
            results = scatter_reduce(keys, values, op, size=as_integer("dense", dense),
                                     outside="error", **keywords)
            return library_of(keys).arange(0, dense), results
    plan = find_groups(keys, dense=dense, drop=drop, comm=comm)
    return plan.keys, plan.reduce(values, op, **keywords)


def needs_no_plan(keys: Any, values: Any, op: Ops) -> bool:
    """Whether `scatter_reduce` can take dense keys, which saves a pass over them."""
    library = library_of(keys)
    if library is NUMPY and type(keys) is not np.ndarray or is_sparse(values):
        return False
    return (isinstance(op, str) and library.dtype(keys).kind == "i"
            and not plain_operator(op).needs_all_values)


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
    if is_sparse(values):
        return reduce_sparse(values, op, None, comm, **keywords)
    request = together(comm, lambda: Request(values, op, False, **keywords))
    return request.run(context_of(comm).reduce_lines, comm)


def reduce_ragged(values: Any, lengths: Any, op: Ops = "sum", **keywords: Any) -> Any:
    """As `reduce_many`, of the first rows of each line alone. `lengths` is shaped like the result,
    and one past the end means the whole line."""
    request = Request(values, op, False, **keywords)
    library, limits = as_int64("lengths", lengths)
    shape, axis = tuple(request.values.shape), request.axis
    if tuple(limits.shape) != shape[:axis] + shape[axis + 1:] or (limits < 0).any():
        raise ValueError("lengths must have an item for each line, and none below 0")
    rows = library.arange(0, shape[axis]).reshape((-1,) + (1,) * (len(shape) - axis - 1))
    request.mask = either(request.mask,
                          rows >= limits.reshape(shape[:axis] + (1,) + shape[axis + 1:]))
    return request.run(context_of(None).reduce_lines, None)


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
    request, indices, results = together(comm, prepare_scatter, keys, values, op, size, outside,
                                         keywords)
    if comm is not None and size is None:
        results = max(comm.allgather(results))
    scatter = context_of(comm).scatter
    return request.run(lambda operation, operands: scatter(operation, operands, indices, results,
                                                           outside == "drop"), comm)


def prepare_scatter(keys: Any, values: Any, op: Ops, size: int | None, outside: str,
                    keywords: dict[str, Any]) -> tuple[Request, Array, int]:
    """Also gives the keys as the engine takes them, and the number of results."""
    request = Request(values, op, False, **keywords)
    library, indices = integers("keys", keys, "biu")
    dtype = library.dtype(indices)
    if outside not in ("error", "drop"):
        raise ValueError(f'outside is {outside!r}, but must be "error" or "drop"')
    if dtype.kind != "i" or dtype.itemsize < 4:
        indices = library.convert(indices, "int64")
    if size is not None:
        return request, indices, as_integer("size", size)
    if request.outs[0] is not None:
        return request, indices, request.outs[0].shape[request.axis]
    return request, indices, max(int(indices.max()) + 1, 0) if len(indices) else 0


def release_memory() -> None:
    """Frees the work space that calls without a `comm` keep for later ones."""
    context_of(None).release_memory()
