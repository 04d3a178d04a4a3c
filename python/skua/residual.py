"""<skua/jacobian.h>, which says what each function does and whether it is collective. SkuaResidualSetTime is Residual.setTime here."""

from __future__ import annotations

import ctypes
import enum
from ctypes import byref, c_int, c_size_t, c_void_p

import numpy as np
from numpy.typing import ArrayLike
from petsc4py import PETSc

from ._convert import c_real, create, handle, index, indices, pointer, scalars, text, vec
from ._core import call
from .kernel import Kernel, address


class Variable(enum.IntEnum):
    """What a gradient is taken with respect to."""

    UNKNOWNS = 0
    PARAMETERS = 1
    AUXILIARY = 2


def _elements(kernel: Kernel, unknowns: ArrayLike, data: ArrayLike | None) -> tuple[object, ...]:
    code, table = address(kernel), indices(unknowns)
    if table.size and table.shape[1:] != (kernel.nodes,):
        raise ValueError(f"unknowns has the shape {table.shape}, and {kernel.name} needs (elements, {kernel.nodes})")
    count = len(table) if table.size else 0
    numbers = scalars(np.empty((count, 0)) if data is None else data)
    if len(numbers) != count:
        raise ValueError(f"there are {count} elements, and data has {len(numbers)} rows")
    return code, index(count), pointer(table), index(int(np.prod(numbers.shape[1:]))), pointer(numbers)


def _region(kernel: Kernel, label: str | None, value: int) -> tuple[object, ...]:
    return address(kernel), None if label is None else text(label), index(value)


class Residual:
    """F(u), with its exact derivatives. Make one with a create method. petsc4py collects it as it does its own objects."""

    def __init__(self, wrapped: PETSc.Object, dm: PETSc.DM | None = None) -> None:
        self._wrapped = wrapped
        self._dm = dm  # a DMPlex must outlive its residual, which in C has no reference to it

    @classmethod
    def createDMDA(cls, dm: PETSc.DM, kernel: Kernel) -> Residual:
        """One equation for each field of each point of a DMDA, from a SKUA_POINT_RESIDUAL."""
        return cls(create("Object", "SkuaResidualCreateDMDA", handle(dm, PETSc.DM), address(kernel)))

    @classmethod
    def createElements(cls, u: PETSc.Vec, kernel: Kernel, unknowns: ArrayLike, data: ArrayLike | None = None) -> Residual:
        """A sum over elements, from a SKUA_ELEMENT_RESIDUAL. `unknowns` and `data` have a row for each of this rank's elements."""
        return cls(create("Object", "SkuaResidualCreateElements", vec(u), *_elements(kernel, unknowns, data)))

    @classmethod
    def createPlex(cls, dm: PETSc.DM, kernel: Kernel, label: str | None = None, value: int = 0) -> Residual:
        """Finite elements on a DMPlex's cells or boundary faces: on all, or on those with this value of a label."""
        return cls(create("Object", "SkuaResidualCreatePlex", handle(dm, PETSc.DM), *_region(kernel, label, value)), dm)

    def addElements(self, kernel: Kernel, unknowns: ArrayLike, data: ArrayLike | None = None) -> None:
        """Adds a term, with the arguments of createElements()."""
        call("SkuaResidualAddElements", self._handle, *_elements(kernel, unknowns, data))

    def addPlex(self, kernel: Kernel, label: str | None = None, value: int = 0) -> None:
        """Adds a term, with the arguments of createPlex()."""
        call("SkuaResidualAddPlex", self._handle, *_region(kernel, label, value))

    def destroy(self) -> None:
        """Drops this reference now. A solver that uses the residual has its own."""
        self._wrapped.destroy()

    def setConstants(self, constants: ctypes.Structure | ArrayLike) -> None:
        """The kernel's struct: numbers, if it has only doubles, or else a ctypes.Structure or a NumPy record that is laid out like it."""
        if isinstance(constants, ctypes.Structure):
            struct = bytes(constants)
        else:
            array = np.asarray(constants)
            struct = (array if array.dtype.names else scalars(array)).tobytes()
        call("SkuaResidualSetConstants", self._handle, struct, c_size_t(len(struct)))

    def setParameters(self, parameters: ArrayLike) -> None:
        """The kernel's argument p."""
        values = scalars(parameters)
        call("SkuaResidualSetParameters", self._handle, index(values.size), pointer(values))

    def setAuxiliary(self, fields: PETSc.Vec) -> None:
        """The coefficients that the kernel reads with SkuaAuxiliary(). They are copied."""
        call("SkuaResidualSetAuxiliary", self._handle, vec(fields))

    def setDirichlet(self, unknowns: ArrayLike, values: ArrayLike) -> None:
        """Fixes these global unknowns, each at its own value or all at one. Not for a DMDA."""
        fixed = indices(unknowns)
        each = scalars(np.broadcast_to(scalars(values), fixed.shape))
        call("SkuaResidualSetDirichlet", self._handle, index(fixed.size), pointer(fixed), pointer(each))

    def createPointVector(self, term: int, size: int) -> PETSc.Vec:
        """A vector with `size` numbers for each of a term's points, for setData() and computeRecords()."""
        return create("Vec", "SkuaResidualCreatePointVector", self._handle, index(term), index(size))

    def setData(self, term: int, data: PETSc.Vec) -> None:
        """Replaces what a term's elements or quadrature points find in at->data."""
        call("SkuaResidualSetData", self._handle, index(term), vec(data))

    def computeRecords(self, term: int, u: PETSc.Vec, records: PETSc.Vec) -> None:
        """Collects what a term gives to SKUA_RECORD() at u."""
        call("SkuaResidualComputeRecords", self._handle, index(term), vec(u), vec(records))

    def setTime(self, time: float, u_dot: PETSc.Vec | None = None, shift: float = 0.0) -> None:
        """Makes later calls compute F(time, u, u_dot), and dF/du + shift dF/du_dot. A TS does this itself."""
        call("SkuaResidualSetTime", self._handle, c_real(time), None if u_dot is None else vec(u_dot), c_real(shift))

    def computeFunction(self, u: PETSc.Vec, f: PETSc.Vec) -> None:
        """f = F(u)"""
        call("SkuaResidualComputeFunction", self._handle, vec(u), vec(f))

    def computeParameterDerivative(self, u: PETSc.Vec, parameter: int, g: PETSc.Vec) -> None:
        """g = dF/dp[parameter] at u"""
        call("SkuaResidualComputeParameterDerivative", self._handle, vec(u), index(parameter), vec(g))

    def applyJacobian(self, u: PETSc.Vec, v: PETSc.Vec, y: PETSc.Vec) -> None:
        """y = J(u) v, with no matrix"""
        call("SkuaResidualApplyJacobian", self._handle, vec(u), vec(v), vec(y))

    def computeObjective(self, u: PETSc.Vec) -> float:
        """The sum of all outputs, or their integral."""
        value = c_real()
        call("SkuaResidualComputeObjective", self._handle, vec(u), byref(value))
        return value.value

    def computeGradient(self, u: PETSc.Vec, weights: PETSc.Vec | None, variable: Variable, gradient: PETSc.Vec) -> None:
        """The gradient of weights . F at u, or for None that of the objective."""
        by = None if weights is None else vec(weights)
        call("SkuaResidualComputeGradient", self._handle, vec(u), by, c_int(Variable(variable)), vec(gradient))

    def createJacobian(self) -> PETSc.Mat:
        """A matrix with the Jacobian's pattern, for computeJacobian()."""
        return create("Mat", "SkuaResidualCreateJacobian", self._handle)

    def createMatrixFree(self) -> PETSc.Mat:
        """A shell that multiplies as applyJacobian() does, once computeJacobian() has given it a state."""
        return create("Mat", "SkuaResidualCreateMatrixFree", self._handle)

    def computeJacobian(self, u: PETSc.Vec, J: PETSc.Mat) -> None:
        """Makes J the Jacobian at u."""
        call("SkuaResidualComputeJacobian", self._handle, vec(u), handle(J, PETSc.Mat))

    @property
    def _handle(self) -> c_void_p:
        if not self._wrapped.handle:
            raise ValueError("the residual has been destroyed")
        return c_void_p(self._wrapped.handle)
