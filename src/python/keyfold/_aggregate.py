"""`aggregate`, with the signature and meanings that numpy_groupies gives it."""
import builtins
import math
from collections.abc import Callable
from functools import lru_cache
from typing import Any

import numpy as np

from ._arrays import MA, Array, unmask
from ._engine import InvalidArgument
from ._plans import find_groups
from ._verbs import scatter_reduce

# The operator of each function, which "nan" before its name makes skip NaN.
REDUCTIONS = {"prod": "product", "len": "count", "sumofsquares": "sum", "allnan": "all",
              "anynan": "any", **{name: name for name in (
                  "sum", "min", "max", "mean", "var", "std", "all", "any", "first", "last",
                  "argmin", "argmax", "median")}}
SCANS = {"cumsum": "sum", "cumprod": "product", "cummin": "min", "cummax": "max"}
SYNONYMS = {"add": "sum", "plus": "sum", "multiply": "prod", "product": "prod", "times": "prod",
            "amin": "min", "minimum": "min", "amax": "max", "maximum": "max", "and": "all",
            "or": "any", "count": "len"}
TRUTHS = ("all", "any", "allnan", "anynan")
INTEGERS = ("len", "argmin", "argmax")
ZERO_IF_EMPTY = ("sum", "sumofsquares", "len", "any", "anynan")


@lru_cache(256)
def name_of(func: str | Callable[..., Any]) -> tuple[str, bool]:
    """The function's plain name, and whether it skips NaN. numpy's and Python's stand for names."""
    name = func if isinstance(func, str) else getattr(func, "__name__", "")
    if not isinstance(func, str) and not any(func is getattr(module, name, None)
                                             for module in (np, builtins)):
        raise NotImplementedError("func must be a name, since keyfold calls no Python function")
    plain = name.removeprefix("nan")
    skips, plain = plain != name, SYNONYMS.get(plain, plain)
    if plain in ("array", "asarray", "list", "slice", "split", "sort", "sorted"):
        raise NotImplementedError(f"{name} is no reduction or scan, which are all that keyfold has")
    if plain not in REDUCTIONS and plain not in SCANS or skips and plain.endswith("nan"):
        raise ValueError(f"there is no function {name!r}")
    return plain, skips


def flat_indices(group_idx: Array, size: Any, order: Any) -> tuple[Array, tuple[int, ...]]:
    """Each row of a matrix of indices is an axis of the result. Also gives that result's shape."""
    if group_idx.dtype.kind not in "iu":
        raise TypeError("group_idx must hold integers")
    if group_idx.ndim == 2 and len(group_idx) > 1:
        shape = tuple(map(int, group_idx.max(axis=1) + 1 if size is None else size))
        return np.ravel_multi_index(tuple(group_idx.astype(np.intp)), shape, order=order), shape
    if group_idx.ndim not in (1, 2):
        raise ValueError("group_idx must be a vector, or a matrix with a row for each axis")
    if size is None:
        size = int(group_idx.max()) + 1 if group_idx.size else 0
    return group_idx.reshape(-1), (max(size, 0) if type(size) is int else int(np.squeeze(size)),)


def result_type(name: str, values: Array, dtype: Any) -> "np.dtype[Any]":
    if dtype is not None:
        if np.dtype(dtype).kind == "b" and name not in TRUTHS or (
                name == "len" and np.dtype(dtype).kind not in "iu"):
            raise TypeError(f"{np.dtype(dtype)} cannot hold the results of {name}")
        return np.dtype(dtype)
    if name in TRUTHS:
        return np.dtype(bool)
    if name in INTEGERS:
        return np.dtype(np.int64)
    own: np.dtype[Any] = values.dtype
    if name in ("mean", "var", "std", "median"):
        return own if own.kind == "f" or own.kind == "c" and name == "mean" else np.dtype(float)
    if own.kind in "biu" and (REDUCTIONS.get(name) or SCANS[name]) in ("sum", "product"):
        return np.dtype(np.uint64 if own == np.uint64 else np.int64)
    return own


def holds(dtype: "np.dtype[Any]", number: Any) -> bool:
    """Of a dtype of integers or bool."""
    if number in (0, 1):
        return True
    return bool(dtype.kind != "b" and np.iinfo(dtype).min <= number <= np.iinfo(dtype).max
                and number % 1 == 0)


def median_by_index(indices: Array, values: Array, op: str, size: int, **keywords: Any) -> Array:
    return find_groups(indices, dense=size).reduce(values, op, **keywords)


def aggregate(group_idx: Any, a: Any, func: str | Callable[..., Any] = "sum", size: Any = None,
              fill_value: Any = 0, order: str = "C", dtype: Any = None, axis: int | None = None,
              ddof: int = 0) -> Array:
    """Result i combines the items of `a` whose `group_idx` is i, or is `fill_value` if none has.

    `func` is sum, prod, min, max, mean, var, std, median, all, any, first, last, argmin, argmax,
    len, sumofsquares, allnan or anynan; or cumsum, cumprod, cummin or cummax, which give a result
    for each item. With "nan" before its name it skips NaN. A matrix `group_idx` has a row for each
    axis of the result. If `a` has several axes, `axis` is the one that `group_idx` runs along.
    """
    name, skips = name_of(func)
    indices, mask = unmask(group_idx)
    if mask is not None and mask.any():
        raise ValueError("group_idx must have no missing items")
    indices, shape = flat_indices(indices, size, order)
    values, mask = unmask(a)
    values = values if mask is None else MA.array(values, mask=mask)
    if values.dtype.kind not in "biufc":
        raise TypeError(f"a must hold numbers, but has dtype {values.dtype}")
    if values.dtype.kind == "c" and name.endswith(("min", "max")):
        raise TypeError(f"complex numbers have no {name}")
    if values.ndim == 0:
        if name not in ("sum", "prod", "len") or skips:
            raise ValueError("a scalar can only go to sum, prod and len")
        values = np.broadcast_to(values, indices.shape)
    if values.ndim > 1 and (axis is None or len(shape) > 1):
        raise ValueError("an a of several axes needs an axis, and a vector for group_idx")
    wanted, count = result_type(name, values, dtype), math.prod(shape)
    keywords: dict[str, Any] = {"axis": axis or 0, "nan": "skip" if skips else "propagate"}
    if name in SCANS:
        if indices.size and not 0 <= indices.min() <= indices.max() < count:
            raise ValueError("group_idx must not be negative, and must be below the size")
        return find_groups(indices).scan(values, SCANS[name], wraps=True, **keywords).astype(
            wanted, copy=False)

    if name in TRUTHS and fill_value not in (0, 1):
        raise ValueError(f"the fill_value of {name} must be true or false")
    if name in INTEGERS and dtype is None and fill_value != fill_value:
        raise ValueError(f"{name} gives integers, so its fill_value cannot be NaN")
    if dtype is None and wanted.kind in "biu" and not holds(wanted, fill_value):
        wanted = np.result_type(wanted, np.asarray(fill_value))
    fill = wanted.type(fill_value)
    if name == "sumofsquares":
        values = np.square(values, dtype=np.result_type(values, wanted))
    elif name.endswith("nan"):
        values = values != values

    def reduce(op: str, ddof: int = 0) -> Array:
        verb: Any = scatter_reduce if op != "median" else median_by_index
        results = verb(indices, values, op, size=count, wraps=True, ddof=ddof, **keywords)
        return results if mask is None else MA.getdata(results)

    ddof = ddof if name in ("var", "std") else 0
    try:
        result = reduce(REDUCTIONS[name], ddof)
    except InvalidArgument as error:
        message = str(error).removeprefix("scatter_reduce: ").replace("out has", "there are")
        raise ValueError(message.replace("keys holds", "group_idx holds")) from None
    if name.startswith("arg"):
        is_empty = result < 0
        if not skips and result.size and values.size:  # a group with a NaN has no answer
            chosen = np.take_along_axis(values, result, keywords["axis"])
            is_empty |= chosen != chosen
    elif name in ZERO_IF_EMPTY and fill == 0:
        is_empty = None
    elif result.dtype.kind == "f" and name != "prod" and name not in ZERO_IF_EMPTY and not (
            np.isnan(result).any()):
        is_empty = None  # since a group with no values would have got NaN
    else:
        is_empty = reduce("count") <= max(ddof, 0)

    if is_empty is not None:
        result[is_empty] = 0
    result = result.astype(wanted, copy=False)
    if is_empty is not None:
        result[is_empty] = fill
    return result.reshape(shape, order=order) if len(shape) > 1 else result
