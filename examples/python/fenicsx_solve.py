"""What the FEniCSx examples share, for its versions from 0.5 on."""

import dolfinx.fem.petsc
import ufl
from dolfinx import fem, mesh
from mpi4py import MPI
from petsc4py import PETSc


def function_space(domain: mesh.Mesh, shape: tuple[int, ...]) -> fem.FunctionSpace:
    """Linear elements."""
    if hasattr(fem, "functionspace"):
        return fem.functionspace(domain, ("Lagrange", 1, shape) if shape else ("Lagrange", 1))
    return (fem.VectorFunctionSpace if shape else fem.FunctionSpace)(domain, ("Lagrange", 1))


def integral(form: ufl.Form) -> float:
    return float(MPI.COMM_WORLD.allreduce(fem.assemble_scalar(fem.form(form))))


def solve(
    space: fem.FunctionSpace, bilinear: ufl.Form, linear: ufl.Form, condition: object, motions: PETSc.NullSpace | None = None
) -> tuple[fem.Function, int]:
    """CG, with multigrid if given a near null space and with Jacobi if not. The condition must be that of a zero value."""
    matrix = dolfinx.fem.petsc.assemble_matrix(fem.form(bilinear), bcs=[condition])
    matrix.assemble()
    load = dolfinx.fem.petsc.assemble_vector(fem.form(linear))
    load.ghostUpdate(addv=PETSc.InsertMode.ADD, mode=PETSc.ScatterMode.REVERSE)
    dolfinx.fem.petsc.set_bc(load, [condition])

    ksp = PETSc.KSP().create()
    ksp.setOperators(matrix)
    ksp.setType("cg")
    ksp.getPC().setType("gamg" if motions else "jacobi")
    if motions:
        matrix.setNearNullSpace(motions)
    ksp.setTolerances(rtol=1e-10)
    ksp.setFromOptions()

    solution = fem.Function(space)
    ksp.solve(load, solution.x.petsc_vec if hasattr(solution.x, "petsc_vec") else solution.vector)
    solution.x.scatter_forward()
    return solution, ksp.getIterationNumber()
