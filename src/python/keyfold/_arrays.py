"""Arrays of numpy, CuPy and torch, in the forms that the engine borrows."""
import operator
import sys
from typing import Any, TypeAlias

import numpy as np

Array: TypeAlias = Any  # of any of those three libraries
MA: Any = np.ma  # which has no annotations
INT64 = np.dtype("int64")
DL_CUDA, DL_ROCM, DL_CUDA_MANAGED = 2, 10, 13  # devices of DLPack


class Library:
    """The few steps on arrays that are not the engine's, for numpy and CuPy."""

    def __init__(self, module: Any) -> None:
        self.module = module

    def empty(self, shape: tuple[int, ...], dtype: str) -> Array:
        return self.module.empty(shape, dtype)

    def arange(self, first: int, end: int) -> Array:
        return self.module.arange(first, end, dtype="int64")

    def dtype(self, array: Array) -> "np.dtype[Any]":
        dtype: np.dtype[Any] = array.dtype
        return dtype

    def convert(self, array: Array, dtype: str) -> Array:
        return array.astype(dtype, copy=False)

    def reinterpret(self, array: Array, dtype: str) -> Array:
        return array.view(dtype)

    def packed(self, array: Array) -> Array:
        return self.module.ascontiguousarray(array)

    def ascending(self, array: Array) -> Array:
        """With no negative stride."""
        return array if array.flags.c_contiguous or min(array.strides) >= 0 else array.copy()

    def strides(self, array: Array) -> list[int]:
        """In items."""
        return [stride // array.itemsize for stride in array.strides]


class Torch(Library):
    def __init__(self, module: Any, device: Any) -> None:
        super().__init__(module)
        self.device = device

    def empty(self, shape: tuple[int, ...], dtype: str) -> Array:
        return self.module.empty(shape, dtype=getattr(self.module, dtype), device=self.device)

    def arange(self, first: int, end: int) -> Array:
        return self.module.arange(first, end, device=self.device)

    def dtype(self, array: Array) -> "np.dtype[Any]":
        return np.dtype(str(array.dtype).removeprefix("torch."))

    def convert(self, array: Array, dtype: str) -> Array:
        return array.to(getattr(self.module, dtype))

    def reinterpret(self, array: Array, dtype: str) -> Array:
        return array.view(getattr(self.module, dtype))

    def packed(self, array: Array) -> Array:
        return array.contiguous()

    def ascending(self, array: Array) -> Array:
        return array

    def strides(self, array: Array) -> list[int]:
        return list(array.stride())


NUMPY = Library(np)


def library_of(array: object) -> Library:
    """Imports nothing: whoever has a tensor has imported torch."""
    if type(array) is not np.ndarray:
        if (torch := sys.modules.get("torch")) and isinstance(array, torch.Tensor):
            return Torch(torch, array.device)
        if (cupy := sys.modules.get("cupy")) and isinstance(array, cupy.ndarray):
            return Library(cupy)
    return NUMPY


def capsule_of(array: Array) -> object:
    """For the engine. The lender makes the default stream wait for its own, and Kokkos's stream
    waits for that one."""
    torch = sys.modules.get("torch")
    if torch and isinstance(array, torch.Tensor) and array.is_cuda and not (
            torch.cuda.current_stream(array.get_device()).cuda_stream):
        return torch.to_dlpack(array)  # it is on the default one, and slow to find that out
    device = array.__dlpack_device__()[0]
    if device not in (DL_CUDA, DL_CUDA_MANAGED, DL_ROCM):
        return array.__dlpack__()
    return array.__dlpack__(stream=0 if device == DL_ROCM else 1)


def is_sparse(given: object) -> bool:
    sparse = sys.modules.get("scipy.sparse")
    return type(given) is not np.ndarray and sparse is not None and bool(sparse.issparse(given))


def unmask(given: Any) -> tuple[Array, Array | None]:
    """A numpy array of anything else, and which of its items are missing, if any can be."""
    if isinstance(given, np.ma.MaskedArray):
        return np.asarray(given.data), MA.getmaskarray(given)
    dtype = getattr(given, "dtype", None)
    if hasattr(dtype, "na_value") and (plain := getattr(dtype, "numpy_dtype", None)):  # pandas
        return given.to_numpy(plain, na_value=plain.type()), np.asarray(given.isna())
    if hasattr(type(given), "columns") and any(hasattr(one, "na_value") for one in given.dtypes):
        columns = [unmask(column) for _, column in given.items()]
        return unmask(MA.stack([MA.array(items, mask=mask) for items, mask in columns], 1))
    if not hasattr(given, "__array__") and hasattr(given, "__dlpack__"):
        return np.from_dlpack(given), None
    if holds_masked_items(given):  # of which `masked` is a float, and would round integers
        return (np.array([False if item is MA.masked else item for item in given]),
                np.array([MA.getmaskarray(item) for item in given]))
    array = np.asanyarray(given)  # a variable of netCDF4 turns into a masked array
    return unmask(array) if isinstance(array, np.ma.MaskedArray) else (np.asarray(array), None)


def holds_masked_items(given: Any) -> bool:
    return isinstance(given, (list, tuple)) and any(
        issubclass(kind, np.ma.MaskedArray) for kind in set(map(type, given)))


def is_borrowable(array: Array) -> bool:
    """Of a numpy array of numbers. Members of records may lie between whole items."""
    flags = array.flags
    return bool(array.dtype.isnative and flags.aligned and (
        flags.c_contiguous or not any(stride % array.itemsize for stride in array.strides)))


def numbers(name: str, given: Any) -> tuple[Library, Array, Array | None]:
    """The library, the numbers and the mask. Only what the engine cannot borrow is copied."""
    if type(given) is np.ndarray and given.dtype.kind in "biufc" and is_borrowable(given):
        return NUMPY, given, None
    library = library_of(given)
    if isinstance(library, Torch):
        if given.requires_grad:
            raise TypeError(f"{name} requires a gradient, which keyfold does not give; detach it")
        if given.dtype == library.module.bfloat16:
            raise TypeError(f"{name} holds bfloat16, which keyfold does not take")
        return library, given.resolve_conj().resolve_neg(), None
    if library is not NUMPY:
        return library, given, None

    array, mask = unmask(given)
    if array.dtype.kind not in "biufc":
        raise TypeError(f"{name} must hold numbers, but is of type {type(given).__name__} "
                        f"with dtype {array.dtype}")
    if not is_borrowable(array):
        array = array.astype(array.dtype.newbyteorder("="), order="C")
    return library, array, mask


def integers(name: str, given: Any, kinds: str) -> tuple[Library, Array]:
    library, array, mask = numbers(name, given)
    if library.dtype(array).kind not in kinds or mask is not None and mask.any():
        raise TypeError(f"{name} must be integers, with none missing")
    return library, array


def as_integer(name: str, given: Any) -> int:
    if not hasattr(given, "__index__"):
        raise TypeError(f"{name} must be one integer, but is {given!r}")
    return operator.index(given)


def checked_axis(axis: int, array: Array) -> int:
    rank: int = array.ndim
    axis = axis if type(axis) is int else as_integer("axis", axis)
    if not -rank <= axis < rank:
        raise ValueError(f"axis is {axis}, but values has {rank} axes")
    return axis % rank
