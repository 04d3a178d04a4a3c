"""A clamped beam that sags under its weight, in FEniCSx, with GAMG. Nothing here knows of Skua.

mpiexec -n 2 skua-run python3 elasticity.py -skua_substitute [-n CELLS] [PETSc options]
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

SHEAR_MODULUS, LAME = 1.0, 1.25


def rigid_motions(space: fem.FunctionSpace) -> PETSc.NullSpace:
    """What multigrid must keep on its coarse levels."""
    owned = space.dofmap.index_map.size_local
    points = PETSc.Vec().createWithArray(space.tabulate_dof_coordinates()[:owned].copy(), bsize=3)
    return PETSc.NullSpace().createRigidBody(points)


def main() -> None:
    n = PETSc.Options().getInt("n", 12)
    beam = mesh.create_box(MPI.COMM_WORLD, [np.zeros(3), np.array([4.0, 1, 1])], [4 * n, n, n])
    space = function_space(beam, (3,))
    clamp = fem.dirichletbc(np.zeros(3), fem.locate_dofs_geometrical(space, lambda x: np.isclose(x[0], 0)), space)

    u, v = ufl.TrialFunction(space), ufl.TestFunction(space)
    stress = 2 * SHEAR_MODULUS * ufl.sym(ufl.grad(u)) + LAME * ufl.div(u) * ufl.Identity(3)
    weight = -0.001 * v[2] * ufl.dx
    displacement, iterations = solve(space, ufl.inner(stress, ufl.grad(v)) * ufl.dx, weight, clamp, rigid_motions(space))
    PETSc.Sys.Print(f"{iterations} iterations, mean sag {-integral(displacement[2] * ufl.dx) / 4:.8f}")


if __name__ == "__main__":
    main()
