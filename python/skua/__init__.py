"""Skua for petsc4py: exact Jacobians on the GPU, from a residual in C, and sparse grids. See docs/languages.md and docs/grids.md.

Importing it starts PETSc if need be, and registers Skua's types. So all ranks must import it, after any petsc4py.init().
"""

from ._core import Error
from ._dlpack import DeviceArray
from .grid import Grid, Refinement, Surrogate
from .kernel import Kernel
from .residual import Residual, Variable
from .solvers import setAdjointVariable, setMassMatrix, setObjective, setResidual, setRightSide

__all__ = [
    "DeviceArray",
    "Error",
    "Grid",
    "Kernel",
    "Refinement",
    "Residual",
    "Surrogate",
    "Variable",
    "setAdjointVariable",
    "setMassMatrix",
    "setObjective",
    "setResidual",
    "setRightSide",
]
