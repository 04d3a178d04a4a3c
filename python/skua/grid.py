"""<skua/grid.h>, which says what each function does and whether it is collective. SkuaGridRefine is Grid.refine here.

An array has this rank's rows: of points, of values at the nodes, or of coefficients. Values and coefficients have a column for each
output, so one of the shape (n,) is taken as (n, 1). Any of them may be a device array that has DLPack.
"""

from __future__ import annotations

import ctypes
import enum
import os
from collections.abc import Iterator
from contextlib import AbstractContextManager, ExitStack, contextmanager
from ctypes import byref, c_int, c_void_p
from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray
from petsc4py import PETSc

from ._convert import communicator, create, handle, index, indices, pointer, scalars, text, vec, wrap
from ._core import call
from ._dlpack import Borrowed, DeviceArray, is_device_array, on_host

Array = NDArray[np.floating[Any]]


class Refinement(enum.IntEnum):
    """What a refinement adds at a node whose coefficient is large."""

    CHILDREN = 0
    PARENTS_FIRST = 1


def _rows(v: PETSc.Vec) -> Array:
    """It destroys the vector."""
    rows: Array = v.getArray(readonly=True).reshape(-1, v.getBlockSize()).copy()
    v.destroy()
    return rows


@contextmanager
def _viewer(file: str | os.PathLike[str] | PETSc.Viewer, mode: str, comm: Any) -> Iterator[c_void_p]:
    if isinstance(file, PETSc.Viewer):
        yield handle(file, PETSc.Viewer)
        return
    viewer = PETSc.Viewer().create(comm)
    try:
        viewer.setType("binary")
        viewer.setFileMode(mode)
        call("PetscViewerBinarySkipInfo", handle(viewer, PETSc.Viewer))
        call("PetscViewerFileSetName", handle(viewer, PETSc.Viewer), text(os.fsencode(file)))
        yield handle(viewer, PETSc.Viewer)
    finally:
        viewer.destroy()


class Surrogate(c_void_p):
    """For a member of a residual's constants, whose type is SkuaSurrogate in C. Destroy it after the residual's last use."""

    def destroy(self) -> None:
        call("SkuaGridDestroySurrogate", byref(self))


class Grid:
    """A sparse grid on `comm`, which is petsc4py's or mpi4py's. petsc4py collects it as it does its own objects."""

    def __init__(self, rule: str = "localp", *, order: int = 1, dimension: int = 1, depth: int = 0, comm: Any = None) -> None:
        self._wrapped = create("Object", "SkuaGridCreate", communicator(comm))
        self.setRule(rule, order)
        self.setDepth(dimension, depth)

    @classmethod
    def load(cls, file: str | os.PathLike[str] | PETSc.Viewer, comm: Any = None) -> tuple[Grid, Array | None]:
        """The grid and its coefficients, if it was saved with any. `file` is a path or a binary viewer, which has its own `comm`."""
        made, coefficients = c_void_p(), c_void_p()
        with _viewer(file, "r", comm) as viewer:
            call("SkuaGridLoad", viewer, byref(made), byref(coefficients))
        grid = cls.__new__(cls)
        grid._wrapped = wrap("Object", made)
        return grid, _rows(wrap("Vec", coefficients)) if coefficients else None

    def save(self, file: str | os.PathLike[str] | PETSc.Viewer, coefficients: Any = None) -> None:
        """To a path or a binary viewer."""
        with ExitStack() as stack:
            saved = None if coefficients is None else stack.enter_context(self._coefficients(coefficients))
            if saved is not None:  # bad ones must fail before a path's file is emptied
                call("SkuaGridComputeMoments", self._handle, vec(saved), None, None)
            call("SkuaGridSetUp", self._handle)
            viewer = stack.enter_context(_viewer(file, "w", self._wrapped.getComm()))
            call("SkuaGridSave", self._handle, None if saved is None else vec(saved), viewer)

    def view(self, viewer: PETSc.Viewer | None = None) -> None:
        call("SkuaGridView", self._handle, None if viewer is None else handle(viewer, PETSc.Viewer))

    def destroy(self) -> None:
        self._wrapped.destroy()

    def setRule(self, rule: str, order: int = 1) -> None:
        call("SkuaGridSetRule", self._handle, text(rule), index(order))

    def setDepth(self, dimension: int, depth: int) -> None:
        call("SkuaGridSetDepth", self._handle, index(dimension), index(depth))

    def setIndices(self, multi_indices: ArrayLike) -> None:
        """A row for each node."""
        table = indices(multi_indices)
        if table.ndim != 2:
            raise ValueError(f"the multi-indices have the shape {table.shape}, and need (nodes, axes)")
        call("SkuaGridSetIndices", self._handle, index(table.shape[1]), index(len(table)), pointer(table))

    def setBox(self, lower: ArrayLike, upper: ArrayLike) -> None:
        """Here and in the next three, one number stands for all axes."""
        call("SkuaGridSetBox", self._handle, self._each(scalars(lower)), self._each(scalars(upper)))

    def setNormal(self, mean: ArrayLike, deviation: ArrayLike) -> None:
        call("SkuaGridSetNormal", self._handle, self._each(scalars(mean)), self._each(scalars(deviation)))

    def setAxisWeights(self, weights: ArrayLike | None) -> None:
        call("SkuaGridSetAxisWeights", self._handle, None if weights is None else self._each(indices(weights)))

    def setLevelLimits(self, limits: ArrayLike | None) -> None:
        call("SkuaGridSetLevelLimits", self._handle, None if limits is None else self._each(indices(limits)))

    def setFromOptions(self) -> None:
        call("SkuaGridSetFromOptions", self._handle)

    @property
    def dimension(self) -> int:
        dimension = index(0)
        call("SkuaGridGetDimension_Private", self._handle, byref(dimension))
        return dimension.value

    @property
    def size(self) -> int:
        """The nodes of all ranks together."""
        return self._sizes()[0]

    def getIndices(self) -> NDArray[Any]:
        """A row for each node of all ranks."""
        table = ctypes.POINTER(type(index(0)))()
        call("SkuaGridGetIndices", self._handle, byref(table))
        return np.ctypeslib.as_array(table, (self.size, self.dimension)).copy()

    def getNodes(self) -> Array:
        return _rows(create("Vec", "SkuaGridCreateNodes", self._handle))

    def getWeights(self) -> Array:
        """One for each of this rank's nodes."""
        return _rows(create("Vec", "SkuaGridCreateWeights", self._handle)).ravel()

    def createMatrix(self, points: Any) -> PETSc.Mat:
        with self._vector(points, self.dimension) as x:
            return create("Mat", "SkuaGridCreateMatrix", self._handle, vec(x))

    def interpolate(self, values: Any) -> Array:
        with self._values(values) as y:
            return _rows(create("Vec", "SkuaGridInterpolate", self._handle, vec(y)))

    def fit(self, points: Any, values: Any) -> Array:
        with self._vector(points, self.dimension) as x, self._vector(values) as y:
            return _rows(create("Vec", "SkuaGridFit", self._handle, vec(x), vec(y)))

    def evaluate(self, coefficients: Any, points: Any) -> Any:
        """Of the shape (points, outputs). Points on the device are read where they are, and give a DeviceArray."""
        return self._evaluate("SkuaGridEvaluate", coefficients, points, ())

    def evaluateGradient(self, coefficients: Any, points: Any) -> Any:
        """The same, of the shape (points, outputs, axes)."""
        return self._evaluate("SkuaGridEvaluateGradient", coefficients, points, (self.dimension,))

    def refine(self, values: Any, coefficients: Any, tolerance: float, how: Refinement = Refinement.CHILDREN) -> tuple[Array, int]:
        """This rank's share of the new nodes, and how many all ranks have together."""
        real = np.ctypeslib.as_ctypes_type(PETSc.RealType)(tolerance)
        with self._values(values) as y, self._coefficients(coefficients) as c:
            nodes = create("Vec", "SkuaGridRefine", self._handle, vec(y), vec(c), real, c_int(Refinement(how)))
        count = nodes.getSize() // self.dimension
        return _rows(nodes), count

    def addNodes(self, added: Any, values: Any) -> Array:
        """From the values at the new nodes and at the old ones, it gives those at all."""
        with self._vector(added) as new, self._values(values) as old:
            merged = vec(old)
            call("PetscObjectReference", merged)  # for C to give up
            try:
                call("SkuaGridAddNodes", self._handle, vec(new), byref(merged))
            finally:
                result = wrap("Vec", merged)
            return _rows(result)

    def integrate(self, coefficients: Any) -> Array:
        return self._statistics("SkuaGridIntegrate", coefficients, 1, ())[0]

    def computeMoments(self, coefficients: Any) -> tuple[Array, Array]:
        """The mean and the variance of each output."""
        mean, variance = self._statistics("SkuaGridComputeMoments", coefficients, 2, ())
        return mean, variance

    def computeSobol(self, coefficients: Any) -> tuple[Array, Array]:
        """The first-order and the total indices, of the shape (outputs, axes)."""
        first, total = self._statistics("SkuaGridComputeSobol", coefficients, 2, (self.dimension,))
        return first, total

    def createSurrogate(self, coefficients: Any) -> Surrogate:
        surrogate = Surrogate()
        with self._coefficients(coefficients) as c:
            call("SkuaGridCreateSurrogate", self._handle, vec(c), byref(surrogate))
        return surrogate

    def _evaluate(self, function: str, coefficients: Any, points: Any, each: tuple[int, ...]) -> Any:
        with self._coefficients(coefficients) as c:
            row = (self._outputs(c), *each)
            if is_device_array(points):
                borrowed, address = Borrowed(points), c_void_p()
                count = _count_rows(borrowed.shape, self.dimension)
                arguments = vec(c), index(count), borrowed.address, c_int(len(each)), byref(address)
                call("SkuaGridEvaluateArray_Private", self._handle, *arguments)
                return DeviceArray(address.value or 0, (count, *row))
            with self._vector(points, self.dimension) as x:
                result = np.empty((x.getLocalSize() // self.dimension, *row), PETSc.ScalarType)
                with self._vector(result) as y:
                    call(function, self._handle, vec(c), vec(x), vec(y))
                return result

    def _statistics(self, function: str, coefficients: Any, count: int, each: tuple[int, ...]) -> list[Array]:
        with self._coefficients(coefficients) as c:
            results = [np.empty((self._outputs(c), *each), PETSc.RealType) for _ in range(count)]
            call(function, self._handle, vec(c), *map(pointer, results))
        return results

    @contextmanager
    def _vector(self, rows: Any, width: int | None = None, count: int | None = None) -> Iterator[PETSc.Vec]:
        """A vector on the memory of a NumPy array, or with a copy of a device array that never leaves the device.

        C cannot see a table's shape, so this checks its `width` for points, and otherwise the `count` of all ranks' rows.
        """
        array = Borrowed(rows) if is_device_array(rows) else scalars(on_host(rows))
        if width is not None:
            _count_rows(array.shape, width)
        v, sizes, comm = PETSc.Vec(), (array.size, PETSc.DECIDE), self._wrapped.getComm()
        if count is not None:
            call("SkuaGridCheckRowCount_Private", self._handle, index(array.shape[0] if array.shape else 1), index(count))
        try:
            if isinstance(array, Borrowed):
                v.create(comm).setSizes(sizes)
                v.setType("skua")
                call("SkuaVecCopyFromDevice_Private", vec(v), array.address)
            else:
                v.createWithArray(np.require(array, requirements="W").ravel(), sizes, comm=comm)
            yield v
        finally:
            v.destroy()

    def _values(self, rows: Any) -> AbstractContextManager[PETSc.Vec]:
        return self._vector(rows, count=self.size)

    def _coefficients(self, rows: Any) -> AbstractContextManager[PETSc.Vec]:
        return self._vector(rows, count=self._sizes()[1])

    def _each(self, numbers: NDArray[Any]) -> c_void_p:
        if numbers.shape not in ((1,), (self.dimension,)):
            raise ValueError(f"expected one number, or one for each of the {self.dimension} axes, and got the shape {numbers.shape}")
        return pointer(np.resize(numbers, self.dimension))

    def _sizes(self) -> tuple[int, int]:
        nodes, columns = index(0), index(0)
        call("SkuaGridGetSizes", self._handle, None, byref(nodes), byref(columns))
        return nodes.value, columns.value

    def _outputs(self, coefficients: PETSc.Vec) -> int:
        return int(coefficients.getSize() // self._sizes()[1])

    @property
    def _handle(self) -> c_void_p:
        if not self._wrapped.handle:
            raise ValueError("the grid has been destroyed")
        return c_void_p(self._wrapped.handle)


def _count_rows(shape: tuple[int, ...], dimension: int) -> int:
    if shape[1:] != (dimension,):
        raise ValueError(f"the points have the shape {shape}, and need (points, {dimension})")
    return shape[0]
