"""The functions of <skua/jacobian.h> that give a residual to one of PETSc's solvers, which then keeps a reference to it."""

from __future__ import annotations

from ctypes import c_int, c_void_p

from petsc4py import PETSc

from ._convert import handle, vec
from ._core import call
from .residual import Residual, Variable


def _residual(value: Residual) -> c_void_p:
    if not isinstance(value, Residual):
        raise TypeError(f"expected a skua.Residual, and got {type(value).__name__}")
    return value._handle


def setResidual(solver: PETSc.SNES | PETSc.TS, residual: Residual) -> None:
    """Sets the function and the Jacobian of a SNES, or the implicit ones of a TS. Give the solver the residual's DM first."""
    if isinstance(solver, PETSc.TS):
        call("SkuaTSSetResidual", handle(solver, PETSc.TS), _residual(residual))
    else:
        call("SkuaSNESSetResidual", handle(solver, PETSc.SNES), _residual(residual))


def setRightSide(ts: PETSc.TS, right_side: Residual) -> None:
    """Sets G of F(t, u, u_dot) = G(t, u), and its Jacobian."""
    call("SkuaTSSetRightSide", handle(ts, PETSc.TS), _residual(right_side))


def setMassMatrix(ts: PETSc.TS, mass: PETSc.Mat) -> None:
    """Gives explicit and IMEX methods the right-hand side times the inverse of this matrix. Call setRightSide() first."""
    call("SkuaTSSetMassMatrix", handle(ts, PETSc.TS), handle(mass, PETSc.Mat))


def setAdjointVariable(ts: PETSc.TS, variable: Variable) -> None:
    """Gives ts.adjointSolve() the derivatives of the residual and the right-hand side."""
    call("SkuaTSSetAdjointVariable", handle(ts, PETSc.TS), c_int(Variable(variable)))


def setObjective(
    tao: PETSc.TAO, snes: PETSc.SNES, u: PETSc.Vec, objective: Residual, variable: Variable, varied: PETSc.IS | None = None
) -> None:
    """Makes `tao` minimise an objective at the u that solves the residual of `snes`."""
    solvers, entries = (handle(tao, PETSc.TAO), handle(snes, PETSc.SNES)), None if varied is None else handle(varied, PETSc.IS)
    call("SkuaTaoSetObjective", *solvers, vec(u), _residual(objective), c_int(Variable(variable)), entries)
