"""Turns Python's values into C's arguments, and C's objects into petsc4py's. C checks sizes and ranges, but cannot check types."""

from __future__ import annotations

import ctypes
import operator
from ctypes import c_char_p, c_int, c_int32, c_int64, c_void_p, py_object
from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray
from petsc4py import PETSc

from ._core import call, core

c_real = ctypes.c_float if np.dtype(PETSc.RealType) == np.float32 else ctypes.c_double


def handle(value: Any, kind: type[Any]) -> c_void_p:
    if not isinstance(value, kind):
        raise TypeError(f"expected a PETSc.{kind.__name__}, and got {type(value).__name__}")
    if not value.handle:
        raise ValueError(f"the PETSc.{kind.__name__} has not been created, or has been destroyed")
    return c_void_p(value.handle)


def vec(value: PETSc.Vec) -> c_void_p:
    return handle(value, PETSc.Vec)


def communicator(comm: Any) -> c_void_p:
    """From one of petsc4py's or mpi4py's, or None for petsc4py's default."""
    comm = PETSc.Comm(PETSc.Sys.getDefaultComm() if comm is None else comm)
    if not comm:
        raise ValueError("the communicator is null")
    convert = core.SkuaCommFromFortran_Private
    convert.restype = c_void_p
    return c_void_p(convert(c_int(comm.fortran)))


def index(value: int) -> c_int32 | c_int64:
    result = (c_int64 if np.dtype(PETSc.IntType).itemsize == 8 else c_int32)(operator.index(value))
    if result.value != value:
        raise OverflowError(f"{value} does not fit a PetscInt")
    return result


def indices(values: ArrayLike) -> NDArray[Any]:
    given = np.asarray(values)
    if given.size and given.dtype.kind not in "iu":
        raise TypeError(f"expected integers, and got {given.dtype}")
    result = np.ascontiguousarray(given, dtype=PETSc.IntType)
    if not np.array_equal(result.ravel(), given.ravel()):
        raise OverflowError("an index does not fit a PetscInt")
    return result


def scalars(values: ArrayLike) -> NDArray[np.floating[Any]]:
    return np.ascontiguousarray(np.asarray(values).astype(PETSc.ScalarType, casting="same_kind", copy=False))


def pointer(array: NDArray[Any]) -> c_void_p:
    """It keeps the array alive."""
    return array.ctypes.data_as(c_void_p)


def text(value: str | bytes) -> bytes:
    encoded = value if isinstance(value, bytes) else str.encode(value, errors="surrogateescape")
    if b"\0" in encoded:
        raise ValueError("C would end the text at its zero character. If it is from a file in UTF-16, decode it as such")
    return encoded


def create(kind: str, function: str, *arguments: object) -> Any:
    """Calls a function whose last argument is a new PETSc object, and gives that to petsc4py as a PETSc.<kind>."""
    result = c_void_p()
    call(function, *arguments, ctypes.byref(result))
    return wrap(kind, result)


def wrap(kind: str, result: c_void_p) -> Any:
    """Gives the caller's reference to a PETSc object to petsc4py."""
    capsule = PETSc.__pyx_capi__[f"PyPetsc{kind}_New"]  # petsc4py's C API
    name = ctypes.PYFUNCTYPE(c_char_p, py_object)(("PyCapsule_GetName", ctypes.pythonapi))(capsule)
    address = ctypes.PYFUNCTYPE(c_void_p, py_object, c_char_p)(("PyCapsule_GetPointer", ctypes.pythonapi))(capsule, name)
    wrapped = ctypes.PYFUNCTYPE(py_object, c_void_p)(address)(result)
    call("PetscObjectDereference", result)  # the wrapper has taken a reference of its own
    return wrapped
