"""Plans: groupings that have been found, and can be applied to any values."""
from collections.abc import Iterable
from typing import Any

from . import _engine
from ._arrays import (MA, Array, Library, as_integer, checked_axis, integers, is_sparse, library_of,
                      numbers)
from ._engine import Kind
from ._keys import MISSING, Column, column_of
from ._operations import Ops, Request
from ._ranks import Comm, context_of, require_same, together
from ._sparse import reduce_sparse

RUNS, GROUPS, SEGMENTS = Kind.runs, Kind.groups, Kind.segments


class Plan:
    """A grouping of rows, as `find_groups`, `find_runs` and `make_segments` give it.

    With a `comm` its methods are collective, and its results are those of this rank's groups.
    """

    def __init__(self, kind: Kind, keys: Any, dense: int | None, drop: Iterable[Any],
                 comm: Comm) -> None:
        self._kind, self._comm = kind, comm
        self._dense, self._drop = together(comm, checked_options, dense, drop)
        self._dropped_codes: list[int] | None = None
        self.update(keys)

    def __len__(self) -> int:
        """The number of groups."""
        return self._plan.size()

    def update(self, keys: Any) -> None:
        """Plans again from new keys, or for segments new offsets, in the same memory."""
        is_tuple = isinstance(keys, tuple) and self._kind is not SEGMENTS
        if self._kind is SEGMENTS:
            self._library, codes = together(self._comm, as_int64, "offsets", keys)
            self._rows, dropped = -1, []
        else:
            require_same(self._comm, "numbers of columns of keys", len(keys) if is_tuple else 1)
            columns = ([column_of(one, self._comm) for one in keys] if is_tuple
                       else [column_of(keys, self._comm)])
            dropped = together(self._comm, self._check_columns, columns)
            self._columns = columns
            self._library, self._rows = columns[0].library, len(columns[0].codes)
            codes = columns[0].codes if len(columns) == 1 else self._joined_codes()
        self._is_tuple = is_tuple
        self._keys: Any = None
        if dropped != self._dropped_codes:
            self._plan = _engine.Plan(context_of(self._comm), self._kind, self._dense, dropped)
            self._dropped_codes = dropped
        self._plan.update(self._library.ascending(codes))
        if self._is_tuple and len(self._columns) > 1:  # now: the caller may change the columns
            self._keys = tuple(column.decode(self.reduce(column.codes, "first"))
                               for column in self._columns)

    @property
    def keys(self) -> Any:
        """The key of each group, in the type of the keys; a tuple of arrays for a tuple."""
        if self._kind is SEGMENTS:
            raise AttributeError("segments have no keys")
        if self._keys is None:
            codes = self._library.empty((len(self),), "int64")
            self._plan.copy_keys(codes)
            keys = codes if self._dense is not None else self._columns[0].decode(codes)
            self._keys = (keys,) if self._is_tuple else keys
        return self._keys

    def reduce(self, values: Any, op: Ops = "sum", **keywords: Any) -> Any:
        """One result for each group. The keywords are those of `group_by`."""
        if is_sparse(values):
            return reduce_sparse(values, op, self._plan, self._comm, **keywords)
        request = together(self._comm, lambda: Request(values, op, False, **keywords))
        return request.run(self._plan.reduce, self._comm)

    def scan(self, values: Any, op: Ops = "sum", **keywords: Any) -> Any:
        """For each row, the result of its group so far. The keywords are those of `scan_by_key`."""
        request = together(self._comm, lambda: Request(values, op, True, **keywords))
        return request.run(self._plan.scan, self._comm)

    def broadcast(self, values: Any, *, axis: int = 0, out: Any = None, rows: int | None = None,
                  fill_value: Any = 0) -> Array:
        """For each row, the value of its group.

        Rows in no group keep what `out` holds, or without one get `fill_value`. Segments need an
        `out` or the number of `rows`.
        """
        _, values, mask = together(self._comm, numbers, "values", values)
        require_same(self._comm, "kinds of values", mask is None)
        if mask is not None:
            together(self._comm, refuse_out_of_masked, out)
            return MA.array(self.broadcast(values, axis=axis, rows=rows, fill_value=fill_value),
                            mask=self.broadcast(mask, axis=axis, rows=rows))
        values, out, axis = together(self._comm, self._prepare_broadcast, values, out, axis, rows,
                                     fill_value)
        library = library_of(values)
        dtype = library.dtype(values)
        # The engine moves items of 4 or 8 bytes.
        if dtype.kind == "c":
            self.broadcast(values.real, axis=axis, out=out.real)
            self.broadcast(values.imag, axis=axis, out=out.imag)
            return out
        moved = dtype.name if dtype.itemsize >= 4 else "float32"
        room = library.ascending(library.convert(out, moved))
        self._plan.broadcast(library.ascending(library.convert(values, moved)), room, axis)
        if room is not out:
            out[...] = library.convert(room, dtype.name)
        return out

    def _prepare_broadcast(self, values: Array, out: Any, axis: int, rows: int | None,
                           fill_value: Any) -> tuple[Array, Array, int]:
        library = library_of(values)
        axis = checked_axis(axis, values)
        if out is None:
            if rows is None and self._kind is SEGMENTS:
                raise ValueError("segments do not know how many rows there are; give rows or out")
            shape = list(values.shape)
            shape[axis] = self._rows if rows is None else rows
            out = library.empty(tuple(shape), library.dtype(values).name)
            out[...] = fill_value
        elif library_of(out).dtype(out) != library.dtype(values):
            raise TypeError("out must have the type of the values")
        return values, out, axis

    def _check_columns(self, columns: list[Column]) -> list[int]:
        """Gives the codes of the keys that are dropped."""
        if len(columns) == 1 and self._dense is None and not self._drop and (
                columns[0].codes.ndim == 1 and not columns[0].may_be_missing):
            return []  # the usual case, in which a small call would notice the rest
        if not columns or any(column.codes.ndim != 1 for column in columns):
            raise ValueError("keys must be a vector, or a tuple of vectors")
        if len(columns) > 1:
            if len({len(column.codes) for column in columns}) > 1:
                raise ValueError("the columns of keys differ in length")
            if self._dense is not None or self._drop:
                raise ValueError("dense and drop are for keys of one column")
            return [MISSING] if self._kind is GROUPS else []
        if self._dense is not None and not columns[0].is_its_own_code:
            raise TypeError("dense keys must be integers that fit in int64")
        codes = [code for key in self._drop if (code := columns[0].encode(key)) is not None]
        return codes + [MISSING] * (columns[0].may_be_missing and self._kind is GROUPS)

    def _joined_codes(self) -> Array:
        """One column that groups as all do together, from the numbers of each column's groups."""
        where = self._library.module.where
        joined, count = self._group_numbers(self._columns[0].codes, self._columns[0])
        for column in self._columns[1:]:
            numbers, size = self._group_numbers(column.codes, column)
            if self._kind is RUNS:  # whose numbers never fall, so their sum changes when any does
                joined = joined + numbers
                continue
            if count * size >= 2**62:
                joined, count = self._group_numbers(joined, column._replace(may_be_missing=True))
            joined = where((joined < 0) | (numbers < 0), MISSING, joined * size + numbers)
            count *= size
        return joined

    def _group_numbers(self, codes: Array, column: Column) -> tuple[Array, int]:
        """For each row the number of its group among those of all ranks, and how many they are."""
        library = column.library
        drop = [MISSING] * (column.may_be_missing and self._kind is GROUPS)
        plan = _engine.Plan(context_of(self._comm), self._kind, None, drop)
        plan.update(library.ascending(codes))
        sizes = [plan.size()] if self._comm is None else self._comm.allgather(plan.size())
        first = 0 if self._comm is None else sum(sizes[:self._comm.rank])
        numbers = library.empty((len(codes),), "int64")
        numbers[...] = MISSING
        plan.broadcast(library.arange(first, first + plan.size()), numbers, 0)
        return numbers, sum(sizes)


def refuse_out_of_masked(out: Any) -> None:
    if out is not None:
        raise TypeError("a broadcast of masked values takes no out; fill them first")


def checked_options(dense: Any, drop: Any) -> tuple[int | None, tuple[Any, ...]]:
    if isinstance(drop, (str, bytes)) or not hasattr(drop, "__iter__"):
        raise TypeError(f"drop must be a list of keys, such as [{drop!r}]")
    return None if dense is None else as_integer("dense", dense), tuple(drop)


def as_int64(name: str, given: Any) -> tuple[Library, Array]:
    library, array = integers(name, given, "iu")
    return library, library.convert(array, "int64")


def find_groups(keys: Any, *, dense: int | None = None, drop: Iterable[Any] = (),
                comm: Comm = None) -> Plan:
    """Plans the groups of all rows with equal keys, in ascending order of key.

    `keys` is a vector or a tuple of vectors: of numbers, times, strings or pandas categories. Rows
    whose key is NaN, NaT, masked or listed in `drop` are in no group. With `dense=n`, group i is
    key i for each i below n, be it empty or not.
    """
    return Plan(GROUPS, keys, dense, drop, comm)


def find_runs(keys: Any, *, comm: Comm = None) -> Plan:
    """Plans the runs of adjacent rows with equal keys. Missing keys count as equal."""
    return Plan(RUNS, keys, None, (), comm)


def make_segments(offsets: Any, *, comm: Comm = None) -> Plan:
    """Plans S segments from S + 1 ascending offsets."""
    return Plan(SEGMENTS, offsets, None, (), comm)
