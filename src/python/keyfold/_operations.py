"""Takes operators, their keywords and their arrays to one of the engine's verbs."""
import warnings
from collections.abc import Callable, Sequence
from functools import lru_cache
from typing import Any, NamedTuple, TypeAlias

import numpy as np

from . import _engine
from ._arrays import (MA, NUMPY, Array, Library, as_integer, checked_axis, is_borrowable,
                      library_of, numbers)
from ._ranks import Comm, require_same, together

Ops: TypeAlias = str | Sequence[str]
Verb: TypeAlias = Callable[[_engine.Operation, Any], Array]

COUNTS = ("count", "nonzero", "nunique")  # which are 0 for no values, and need no mask
IDENTITIES = {"min": np.inf, "max": -np.inf}


class Operator(NamedTuple):
    """With its properties at hand, since asking the engine would slow a small call."""
    operation: _engine.Operation
    selects_a_value: bool
    takes_weights: bool
    takes_pairs: bool
    needs_all_values: bool


@lru_cache(256)
def operators(names: tuple[str, ...], nan: str | float, ddof: int, periodic: float | None,
              reproducible: bool, accumulate: bool, exclusive: bool,
              wraps: bool) -> tuple[Operator, ...]:
    if not all(isinstance(name, str) for name in names):
        raise TypeError('op must be a name, such as "sum", or a list of names')
    made = [_engine.Operation(name, str(nan), as_integer("ddof", ddof), periodic, reproducible,
                              accumulate, exclusive, wraps) for name in names]
    if ddof and not any(operation.takes_ddof for operation in made):
        raise ValueError("ddof is for var, std and cov")
    if periodic is not None and not any(operation.is_statistic for operation in made):
        raise ValueError("periodic is for mean, var and std")
    return tuple(Operator(one, one.selects_a_value, one.takes_weights, one.takes_pairs,
                          one.needs_all_values) for one in made)


def plain_operator(name: str, nan: str = "propagate") -> Operator:
    return operators((name,), nan, 0, None, False, False, False, False)[0]


def either(mask: Array | None, other: Array | None) -> Array | None:
    return other if mask is None else mask if other is None else mask | other


def overlap(a: Array, b: Array) -> bool:
    module = library_of(a).module
    if module is not library_of(b).module:
        return False
    if hasattr(a, "untyped_storage"):
        return bool(a.numel() > 0 and a.data_ptr() == b.data_ptr())
    return bool(module.shares_memory(a, b))


class Request:
    """The arguments of a reduction or a scan. Its keywords are described at `group_by`."""

    def __init__(self, values: Any, op: Ops, is_scan: bool, *, axis: int = 0,
                 nan: str | float = "propagate", weights: Any = None, with_: Any = None,
                 ddof: int = 0, periodic: float | None = None, reproducible: bool = False,
                 out: Any = None, accumulate: bool = False, exclusive: bool = False,
                 wraps: bool = False, **unknown: Any) -> None:
        if unknown:
            raise TypeError(f"there is no keyword {min(unknown)!r}; see help(keyfold.group_by)")
        self.is_single = isinstance(op, str)
        self.names: tuple[Any, ...] = (op,) if isinstance(op, str) or callable(op) else tuple(op)
        self.operators = operators(self.names, nan, ddof, periodic, reproducible, accumulate,
                                   exclusive, wraps)
        if (exclusive and not is_scan) or (accumulate and (is_scan or out is None)):
            raise ValueError("exclusive is for scans, and accumulate for a reduction with an out")
        self.outs = [None] * len(self.names) if out is None else [out] if self.is_single else out
        if len(self.outs) != len(self.names):
            raise ValueError(f"out must have an array for each of the {len(self.names)} operators")
        self.is_scan, self.nan, self.accumulate, self.wraps = is_scan, nan, accumulate, wraps

        self.library, self.values, self.mask = numbers("values", values)
        self.axis = checked_axis(axis, self.values)
        self.weights = self.partners = self.partner_mask = None
        if weights is not None:
            if not any(one.takes_weights for one in self.operators):
                raise ValueError("weights are for sum, mean, var, std and cov")
            self.weights, mask = self.companion("weights", weights)
            self.mask = either(self.mask, mask)
        if with_ is not None:
            if not any(one.takes_pairs for one in self.operators):
                raise ValueError("with_ is for cov and corr")
            self.partners, self.partner_mask = self.companion("with_", with_)
        self.is_masked = self.mask is not None or self.partner_mask is not None
        if weights is not None and not all(one.takes_weights for one in self.operators):
            self.leave_out_as_weights_do()
        if out is not None and len(self.outs) > 1:
            self.require_outs_apart()

    def require_outs_apart(self) -> None:
        """The engine sees one operator at a time, and not what a later one reads or writes."""
        others = [one for one in (self.values, self.weights, self.partners) if one is not None]
        for out in self.outs:
            if any(overlap(out, other) for other in others):
                raise ValueError("with several operators, no out may be the values, the weights, "
                                 "with_ or another out")
            others.append(out)

    def leave_out_as_weights_do(self) -> None:
        """As in the command, all operators skip a row whose weight is skipped."""
        if ignoring := [name for name, one in zip(self.names, self.operators)
                        if not one.takes_weights and (one.needs_all_values or one.takes_pairs)]:
            warnings.warn(f"{ignoring[0]} takes no weights, and is unweighted", stacklevel=2)
        weights: Array = self.weights
        if self.nan == "skip" and (is_nan := weights != weights).any():
            self.mask = either(self.mask, is_nan)

    def companion(self, name: str, given: Any) -> tuple[Array, Array | None]:
        """Shaped like the values. A vector runs along the axis."""
        library, array, mask = numbers(name, given)
        shape = tuple(self.values.shape)
        along = [extent if axis == self.axis else 1 for axis, extent in enumerate(shape)]
        if tuple(array.shape) not in (shape, (shape[self.axis],)):
            raise ValueError(f"{name} has shape {tuple(array.shape)}, but must have that of the "
                             f"values, {shape}, or be one vector along their axis")
        if mask is not None and self.library is not NUMPY:
            raise TypeError(f"{name} can have a mask only beside numpy's values")

        def spread(one: Array) -> Array:
            return one if one.ndim == len(shape) else library.module.broadcast_to(
                one.reshape(along), shape)

        return spread(array), None if mask is None else spread(mask)

    def run(self, verb: Verb, comm: Comm) -> Any:
        if comm is not None:  # since masked results take one more reduction, on all ranks
            self.is_masked = any(comm.allgather(self.is_masked))
            require_same(comm, "operators", (self.names, self.outs[0] is None))
        if self.is_single:
            return self.run_one(verb, comm, 0)
        return tuple(self.run_one(verb, comm, index) for index in range(len(self.names)))

    def run_one(self, verb: Verb, comm: Comm, index: int) -> Array:
        operator, out = self.operators[index], self.outs[index]
        mask = either(self.mask, self.partner_mask) if operator.takes_pairs else self.mask
        operation, values, own_mask = operator.operation, self.values, mask
        if comm is None and mask is not None and not mask.any():
            own_mask = None
        elif mask is not None or comm is not None:
            operation, values, own_mask = together(comm, self.apply_mask, index, mask)
        result = verb(operation, (
            values, own_mask, self.weights if operator.takes_weights else None,
            self.partners if operator.takes_pairs else None, self.axis,
            self.library.empty if out is None else lambda *wanted: self.room_for(index, *wanted)))

        if operator.selects_a_value and result is not out:
            result = narrowed(self.library, result, self.library.dtype(self.values))
        if out is not None:
            together(comm, store, result, out, self.wraps)
            return out
        if not self.is_masked or self.names[index] in COUNTS and not self.is_scan:
            return result
        return self.masked(verb, operator, result, mask)

    def apply_mask(self, index: int, mask: Array | None) -> tuple[_engine.Operation, Array, Any]:
        """The engine reads a mask with the strides of the values. Selection reads none, so there a
        masked value becomes a NaN that is skipped."""
        operator, name, values = self.operators[index], self.names[index], self.values
        if mask is None:
            return operator.operation, values, None
        library = self.library
        if not operator.needs_all_values:
            if library.strides(mask) != library.strides(values):
                values, mask = library.packed(values), library.packed(mask)
            return operator.operation, values, mask

        kept, kind = values[~mask], library.dtype(values).kind
        if kind == "c":
            raise ValueError(f"{name} takes real numbers")
        if not isinstance(self.nan, str) and kind == "f":
            values = library.module.where(values != values, self.nan, values)
        elif self.nan != "skip" and (kept != kept).any():
            raise ValueError(f'{name} of NaN beside values that are left out needs nan="skip"')
        if kind in "iu" and len(kept) and max(-int(kept.min()), int(kept.max())) > 2**53:
            raise ValueError(f"{name} leaves values out only if they are at most 2**53")
        return plain_operator(name, "skip").operation, library.module.where(
            mask, np.nan, library.convert(values, "float64")), None

    def masked(self, verb: Verb, operator: Operator, result: Array, mask: Array | None) -> Array:
        """As in numpy.ma, a result of no values is masked, and so is a masked row of a scan."""
        if mask is None:
            mask = np.zeros(self.values.shape, bool)
        if self.is_scan:
            return MA.array(result, mask=mask.copy())
        if self.nan == "skip":
            partners = self.partners if operator.takes_pairs else None
            for operand in (self.values, self.weights, partners):
                mask = mask if operand is None else mask | np.isnan(operand)
        counts = verb(plain_operator("nonzero").operation,
                      (~mask, None, None, None, self.axis, NUMPY.empty))
        has_places = result.ndim > counts.ndim
        return MA.array(result, mask=np.arange(result.shape[-1]) >= counts[..., None]
                        if has_places else counts == 0)

    def room_for(self, index: int, shape: tuple[int, ...], dtype: str) -> Array:
        """`out` itself if the engine can write it, or else an array that goes there afterwards."""
        out: Array = self.outs[index]
        library = library_of(out)
        if library is NUMPY and type(out) is not np.ndarray:
            raise TypeError(f"out must be a plain array, but is of type {type(out).__name__}")
        held = library.dtype(out)
        if tuple(out.shape) != shape:
            raise ValueError(f"out has shape {tuple(out.shape)}, but must have {shape}")
        is_input_type = held == self.library.dtype(self.values) and all(
            one.selects_a_value for one in self.operators)
        if not is_input_type and not np.can_cast(dtype, held, "same_kind"):
            raise TypeError(f"out holds {held}, but the results are {dtype}")
        if self.accumulate and self.nan != "propagate" and held.kind == "f" and (
                self.names[index] in IDENTITIES):
            out[out != out] = IDENTITIES[self.names[index]]  # an earlier call had no values there
        # Kokkos aligns complex numbers more strictly than numpy does.
        is_written = held == dtype and held.kind != "c" or dtype == "float64" and held == "f4"
        if is_written and (library is not NUMPY or is_borrowable(out)):
            return out
        room = library.empty(shape, dtype)
        if self.accumulate:
            if not np.can_cast(held, dtype, "same_kind"):
                raise TypeError(f"out holds {held}, so results of {dtype} cannot accumulate in it")
            room[...] = out
        return room


def narrowed(library: Library, result: Array, dtype: "np.dtype[Any]") -> Array:
    """The engine gives the widest type of a kind, whose limits stand for no values."""
    if library.dtype(result) == dtype:
        return result
    if dtype.kind in "biu":
        limits = (0, 1) if dtype.kind == "b" else (np.iinfo(dtype).min, np.iinfo(dtype).max)
        if library.dtype(result).kind == "u":  # of which torch can do next to nothing
            result = library.reinterpret(result, "int64")
            result = library.module.where(result < 0, limits[1], result)
        library.module.clip(result, *limits, out=result)
    return library.convert(result, dtype.name)


def store(result: Array, out: Array, wraps: bool) -> None:
    if result is out:
        return
    out[...] = result
    if not wraps and library_of(out).dtype(out).kind in "iu" and (out != result).any():
        raise _engine.Overflow(f"integer overflow: a result does not fit in {out.dtype}")
