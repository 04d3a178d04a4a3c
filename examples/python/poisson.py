"""Poisson's equation on the unit cube, in FEniCSx, with hypre. Nothing here knows of Skua.

mpiexec -n 2 skua-run python3 poisson.py -skua_substitute [-n CELLS] [PETSc options]
"""

import sys

import petsc4py

petsc4py.init(sys.argv)
# ruff: noqa: E402 - PETSc must start first
import numpy as np
import ufl
from dolfinx import fem, mesh
from fenicsx_solve import function_space, integral, solve
from mpi4py import MPI
from petsc4py import PETSc


def main() -> None:
    n = PETSc.Options().getInt("n", 32)
    cube = mesh.create_unit_cube(MPI.COMM_WORLD, n, n, n)
    space = function_space(cube, ())
    walls = fem.locate_dofs_geometrical(space, lambda x: np.isclose(x * (1 - x), 0).any(axis=0))

    x = ufl.SpatialCoordinate(cube)
    exact = 64 * x[0] * (1 - x[0]) * x[1] * (1 - x[1]) * x[2] ** 2 * (1 - x[2])
    u, v = ufl.TrialFunction(space), ufl.TestFunction(space)
    dx = ufl.dx(metadata={"quadrature_degree": 2})
    condition = fem.dirichletbc(PETSc.ScalarType(0), walls, space)
    solution, iterations = solve(space, ufl.inner(ufl.grad(u), ufl.grad(v)) * dx, -ufl.div(ufl.grad(exact)) * v * dx, condition)
    PETSc.Sys.Print(f"{iterations} iterations, L2 error {np.sqrt(integral((solution - exact) ** 2 * dx)):.8f}")


if __name__ == "__main__":
    main()
