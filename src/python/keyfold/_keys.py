"""Turns a column of keys into int64 codes that sort as the keys do, and back."""
import math
import sys
from collections.abc import Callable
from typing import Any, NamedTuple

import numpy as np

from ._arrays import (INT64, MA, NUMPY, Array, Library, holds_masked_items, library_of, numbers,
                      unmask)
from ._ranks import Comm, require_same, together

SIGN = -2**63
MISSING = -0x7FF9A5C3E1D2B498  # that of a quiet NaN, and unlikely to be an integer key


class Column(NamedTuple):
    library: Library
    codes: Array
    decode: Callable[[Array], Array]
    encode: Callable[[Any], int | None]  # one key; None if no row can have it
    may_be_missing: bool
    is_its_own_code: bool = False


def ordered(bits: Array) -> Array:
    """Makes the bits of doubles sort as integers. It is its own inverse."""
    return bits ^ ((bits >> 63) & ~SIGN)


def with_missing(library: Library, codes: Array, is_missing: Array) -> Array:
    if ((codes == MISSING) & ~is_missing).any():
        raise ValueError(f"keys that can be missing must not hold the bits of {MISSING}")
    return library.module.where(is_missing, MISSING, codes)


def as_they_are(codes: Array) -> Array:
    return codes


def dropped_number(key: Any) -> Any:
    if isinstance(key, (str, bytes)):
        raise TypeError(f"drop holds {key!r}, but the keys are numbers")
    return key


def code_of_integer(key: Any, offset: int = 0) -> int | None:
    if not math.isfinite(dropped_number(key)):
        return None
    code = int(key) + offset
    return code if key == int(key) and SIGN <= code < -SIGN else None


def of_numbers(given: Any) -> Column:
    library, keys, mask = numbers("keys", given)
    dtype = library.dtype(keys)
    if dtype == INT64 and mask is None:
        return Column(library, keys, as_they_are, code_of_integer, False, True)
    if dtype.kind == "c" or dtype.itemsize > 8:
        raise TypeError("keys cannot be complex, or have more than 64 bits")
    if dtype.kind == "f":
        # Adding 0 makes -0 the same as 0.
        codes = ordered(library.reinterpret(library.convert(keys, "float64") + 0.0, "int64"))
        codes = library.module.where(keys != keys if mask is None else mask | (keys != keys),
                                     MISSING, codes)
        return Column(library, codes, lambda codes: library.convert(
            library.reinterpret(ordered(codes), "float64"), dtype.name),
            lambda key: int(ordered((np.float64(dtype.type(dropped_number(key))) + 0.0).view(
                np.int64))), True)

    flips = dtype.kind == "u" and dtype.itemsize == 8
    codes = library.reinterpret(keys, "int64") ^ SIGN if flips else library.convert(keys, "int64")

    def decode(codes: Array) -> Array:
        keys = (library.reinterpret(codes ^ SIGN, "uint64") if flips
                else codes if dtype.itemsize == 8 else library.convert(codes, dtype.name))
        return keys if mask is None else MA.array(keys, mask=codes == MISSING)

    return Column(library, codes if mask is None else with_missing(library, codes, mask), decode,
                  lambda key: code_of_integer(key, SIGN * flips), mask is not None, not flips)


def of_times(times: Array, mask: Array | None) -> Column:
    dtype = times.dtype.newbyteorder("=")
    is_missing = np.isnat(times) if mask is None else mask | np.isnat(times)

    def encode(key: Any) -> int | None:
        time = np.array(key.to_numpy() if hasattr(key, "to_numpy") else key, dtype.kind + "8")
        return int(time.astype(dtype).view(np.int64)) if time.astype(dtype) == time else None

    return Column(NUMPY, with_missing(NUMPY, times.astype(dtype).view(np.int64), is_missing),
                  lambda codes: np.where(codes == MISSING, SIGN, codes).view(dtype), encode, True)


def of_names(codes: Array, names: list[Any], decode: Callable[[Array], Array]) -> Column:
    """`codes` are places in `names`, or -1. So are those that `decode` is given."""
    def encode(key: Any) -> int | None:
        forms = [key, key.encode()] if isinstance(key, str) else [key]
        forms += [key.decode(errors="replace")] if isinstance(key, bytes) else []
        return next((names.index(form) for form in forms if form in names), None)

    return Column(NUMPY, np.where(codes < 0, np.int64(MISSING), codes.astype(np.int64)),
                  lambda codes: decode(np.maximum(codes, -1)), encode, True)


def of_categorical(given: Any, comm: Comm) -> Column:
    """In the order of the categories."""
    pandas = sys.modules["pandas"]
    keys = pandas.Categorical(given)
    names = list(keys.categories)
    require_same(comm, "categories", names)
    return of_names(keys.codes, names,
                    lambda codes: pandas.Categorical.from_codes(codes, dtype=keys.dtype))


def distinct_texts(texts: Array, mask: Array | None) -> tuple[Array, Array]:
    """The distinct strings in ascending order, and the place of each row's, or -1."""
    is_missing = np.zeros(texts.shape, bool) if mask is None else mask
    if texts.dtype.kind not in "SU":
        texts = texts.astype(object)
        is_text = np.array([isinstance(text, (str, bytes)) for text in texts.flat], bool)
        is_text = is_text.reshape(texts.shape)
        for other in texts[~is_text & ~is_missing]:
            if other is not None and str(other) not in ("nan", "<NA>"):
                raise TypeError(f"keys of dtype object must be strings, but one is {other!r}")
        is_missing = is_missing | ~is_text
    codes = np.full(texts.shape, -1)
    names, codes[~is_missing] = np.unique(texts[~is_missing], return_inverse=True)
    return names, codes


def of_texts(texts: Array, mask: Array | None, comm: Comm) -> Column:
    names, codes = together(comm, distinct_texts, texts, mask)
    if comm is not None:
        own, names = names, np.unique(np.concatenate(comm.allgather(names)))
        codes = np.append(np.searchsorted(names, own), -1)[codes]

    def decode(codes: Array) -> Array:
        return (names if (codes >= 0).all() else np.array([*names.tolist(), None], object))[codes]

    return of_names(codes, names.tolist(), decode)


def as_array(given: Any) -> Any:
    """Keys that are not yet an array. numpy would make a string of a NaN among strings."""
    if getattr(getattr(given, "dtype", None), "tz", None) is not None:
        raise TypeError("keys with a time zone must first lose it, by tz_localize(None)")
    if not isinstance(given, (list, tuple)) or holds_masked_items(given):
        return given
    keys = np.array(given)
    return np.array(given, object) if keys.dtype.kind in "SU" and not all(
        isinstance(key, (str, bytes, list)) for key in given) else keys


def kind_of(given: Any) -> str:
    """In words. Keys of one kind get codes that mean the same."""
    if library_of(given) is not NUMPY:
        return str(library_of(given).dtype(given))
    if str(getattr(given, "dtype", "")) == "category":
        return "categorical"
    keys, mask = unmask(given)
    return "string" if keys.dtype.kind in "SUOT" else "masked " * (mask is not None) + str(
        keys.dtype.newbyteorder("="))


def column_of(given: Any, comm: Comm) -> Column:
    if comm is None and type(given) is np.ndarray and given.dtype.kind in "iu":
        return of_numbers(given)
    given = together(comm, as_array, given)
    kind = together(comm, kind_of, given)
    require_same(comm, "types of keys", kind)
    if kind == "categorical":
        return of_categorical(given, comm)
    if kind == "string":
        return of_texts(*unmask(given), comm)
    if "time" in kind:
        return together(comm, of_times, *unmask(given))
    return together(comm, of_numbers, given)
