"""The reduction of scipy's sparse matrices, whose zeros count."""
from typing import Any

import numpy as np

from . import _engine
from ._arrays import Array, checked_axis
from ._operations import Ops, Request
from ._ranks import Comm, context_of


def reduce_sparse(matrix: Any, op: Ops, plan: _engine.Plan | None, comm: Comm, *, axis: int = 0,
                  **keywords: Any) -> Any:
    """Gives a dense array. Without a plan, the whole axis is one group."""
    if matrix.ndim != 2:
        raise ValueError(f"a sparse matrix must have 2 axes, but this has {matrix.ndim}")
    if unsupported := [name for name in ("weights", "out") if keywords.get(name) is not None]:
        raise ValueError(f"a sparse matrix takes no {unsupported[0]}")
    axis = checked_axis(axis, matrix)
    is_turned = matrix.format == "csc"  # whose transpose has compressed rows, with no copy
    rows = matrix.T if is_turned else matrix.tocsr()
    if not rows.has_canonical_format:
        rows = rows.copy()
        rows.sum_duplicates()

    def verb(operation: _engine.Operation, operands: Any) -> Array:
        result = context_of(comm).reduce_sparse(operation, operands, rows.indptr,
                                                rows.indices[:rows.nnz], rows.shape[1],
                                                axis ^ is_turned, plan)
        return np.swapaxes(result, 0, 1) if is_turned and plan is not None else result

    return Request(rows.data[:rows.nnz], op, False, **keywords).run(verb, None)
