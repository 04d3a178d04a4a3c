"""Skua for petsc4py: exact Jacobians on the GPU, from a residual in C. Skua's docs/languages.md is the guide.

Importing it starts PETSc if need be, and registers Skua's types. So all ranks must import it, after any petsc4py.init().
"""

from ._core import Error
from .kernel import Kernel
from .residual import Residual, Variable
from .solvers import setAdjointVariable, setObjective, setResidual, setRightSide

__all__ = ["Error", "Kernel", "Residual", "Variable", "setAdjointVariable", "setObjective", "setResidual", "setRightSide"]
