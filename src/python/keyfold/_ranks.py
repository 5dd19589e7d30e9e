"""The ranks that share an input: those of an mpi4py communicator, or this process alone."""
from collections.abc import Callable
from functools import cache
from typing import Any, TypeAlias, TypeVar

from . import _engine

Comm: TypeAlias = Any  # an mpi4py.MPI.Intracomm, or None
T = TypeVar("T")


@cache
def lone_context() -> _engine.Context:
    return _engine.Context(None)


@cache
def context_key() -> int:
    from mpi4py import MPI
    key: int = MPI.Comm.Create_keyval()
    return key


def context_of(comm: Comm) -> _engine.Context:
    """It is kept with its communicator, since MPI may give a freed one's handle to another."""
    if comm is None:
        return lone_context()
    context: _engine.Context | None = comm.Get_attr(context_key())
    if context is None:
        context = _engine.Context(comm.py2f())
        comm.Set_attr(context_key(), context)
    return context


def together(comm: Comm, step: Callable[..., T], *arguments: Any) -> T:
    """Takes a step that does not communicate, and raises on all ranks or on none."""
    if comm is None:
        return step(*arguments)
    try:
        result = step(*arguments)
    except Exception as error:
        comm.allgather(error)
        raise
    for rank, failure in enumerate(comm.allgather(None)):
        if failure is not None:
            raise _engine.InvalidArgument(f"{failure} (rank {rank})")
    return result


def require_same(comm: Comm, what: str, own: object) -> None:
    if comm is None:
        return
    each = comm.allgather(own)
    for rank, other in enumerate(each):
        if other != each[0]:
            raise _engine.InvalidArgument(f"the ranks have different {what}: {each[0]} on rank 0, "
                                          f"and {other} on rank {rank}")
