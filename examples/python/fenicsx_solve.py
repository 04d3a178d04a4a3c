"""What the FEniCSx examples share, for its versions from 0.5 on."""

import dolfinx.fem.petsc
import ufl
from dolfinx import fem, mesh
from mpi4py import MPI
from petsc4py import PETSc


def function_space(domain: mesh.Mesh, shape: tuple[int, ...], degree: int = 1) -> fem.FunctionSpace:
    """Lagrange elements."""
    if hasattr(fem, "functionspace"):
        return fem.functionspace(domain, ("Lagrange", degree, shape) if shape else ("Lagrange", degree))
    return (fem.VectorFunctionSpace if shape else fem.FunctionSpace)(domain, ("Lagrange", degree))


def vector_of(function: fem.Function) -> PETSc.Vec:
    return function.x.petsc_vec if hasattr(function.x, "petsc_vec") else function.vector


def load_vector(linear: ufl.Form, conditions: list[object]) -> PETSc.Vec:
    """The conditions must be those of a zero value."""
    load = dolfinx.fem.petsc.assemble_vector(fem.form(linear))
    load.ghostUpdate(addv=PETSc.InsertMode.ADD, mode=PETSc.ScatterMode.REVERSE)
    dolfinx.fem.petsc.set_bc(load, conditions)
    return load


def assembled(bilinear: ufl.Form, conditions: list[object]) -> PETSc.Mat:
    matrix = dolfinx.fem.petsc.assemble_matrix(fem.form(bilinear), bcs=conditions)
    matrix.assemble()
    return matrix


def integral(form: ufl.Form) -> float:
    return float(MPI.COMM_WORLD.allreduce(fem.assemble_scalar(fem.form(form))))


def solve(
    space: fem.FunctionSpace, bilinear: ufl.Form, linear: ufl.Form, condition: object, motions: PETSc.NullSpace | None = None
) -> tuple[fem.Function, int]:
    """CG, with GAMG if given a near null space and with hypre's BoomerAMG if not. The condition must be that of a zero value."""
    matrix, load = assembled(bilinear, [condition]), load_vector(linear, [condition])
    ksp = PETSc.KSP().create()
    ksp.setOperators(matrix)
    ksp.setType("cg")
    ksp.getPC().setType("gamg" if motions else "hypre")
    if motions:
        matrix.setNearNullSpace(motions)
    ksp.setTolerances(rtol=1e-10)
    ksp.setFromOptions()

    solution = fem.Function(space)
    ksp.solve(load, vector_of(solution))
    solution.x.scatter_forward()
    return solution, ksp.getIterationNumber()
