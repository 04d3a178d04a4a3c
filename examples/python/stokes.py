"""Stokes flow that a force stirs in a square with an open top, in FEniCSx, with a field split and hypre. Nothing here knows of Skua.

mpiexec -n 2 skua-run python3 stokes.py -skua_substitute [-n CELLS] [PETSc options]
"""

import sys

import petsc4py

petsc4py.init(sys.argv)
# ruff: noqa: E402 - PETSc must start first
import numpy as np
import ufl
from dolfinx import fem, mesh
from fenicsx_solve import assembled, function_space, integral, load_vector, vector_of
from mpi4py import MPI
from petsc4py import PETSc


def split_solver(system: PETSc.Mat, approximation: PETSc.Mat) -> PETSc.KSP:
    """MINRES, with a cycle of BoomerAMG for the velocity and Jacobi for the pressure."""
    ksp = PETSc.KSP().create()
    ksp.setOperators(system, approximation)
    ksp.setType("minres")
    ksp.setTolerances(rtol=1e-10)
    split = ksp.getPC()
    split.setType("fieldsplit")
    split.setFieldSplitType(PETSc.PC.CompositeType.ADDITIVE)
    rows, _ = system.getNestISs()
    split.setFieldSplitIS(("u", rows[0]), ("p", rows[1]))
    for solver, kind in zip(split.getFieldSplitSubKSP(), ("hypre", "jacobi"), strict=True):
        solver.setType("preonly")
        solver.getPC().setType(kind)
    ksp.setFromOptions()
    return ksp


def main() -> None:
    n = PETSc.Options().getInt("n", 128)
    square = mesh.create_unit_square(MPI.COMM_WORLD, n, n)
    velocities, pressures = function_space(square, (2,), degree=2), function_space(square, ())
    walls = fem.locate_dofs_geometrical(velocities, lambda x: np.isclose(x[0] * (1 - x[0]) * x[1], 0))
    no_slip = [fem.dirichletbc(np.zeros(2), walls, velocities)]

    x = ufl.SpatialCoordinate(square)
    u, v, p, q = ufl.TrialFunction(velocities), ufl.TestFunction(velocities), ufl.TrialFunction(pressures), ufl.TestFunction(pressures)
    viscous = assembled(ufl.inner(ufl.grad(u), ufl.grad(v)) * ufl.dx, no_slip)
    gradient, divergence = assembled(-p * ufl.div(v) * ufl.dx, no_slip), assembled(-q * ufl.div(u) * ufl.dx, no_slip)
    system = PETSc.Mat().createNest([[viscous, gradient], [divergence, None]])
    approximation = PETSc.Mat().createNest([[viscous, None], [None, assembled(p * q * ufl.dx, [])]])
    load = PETSc.Vec().createNest([load_vector(100 * x[0] * v[1] * ufl.dx, no_slip), divergence.createVecLeft()])

    velocity, pressure = fem.Function(velocities), fem.Function(pressures)
    ksp = split_solver(system, approximation)
    ksp.solve(load, PETSc.Vec().createNest([vector_of(velocity), vector_of(pressure)]))
    velocity.x.scatter_forward()
    energy = integral(ufl.inner(velocity, velocity) * ufl.dx) / 2
    PETSc.Sys.Print(f"{ksp.getIterationNumber()} iterations, kinetic energy {energy:.8f}")


if __name__ == "__main__":
    main()
