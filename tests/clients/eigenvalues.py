"""The lowest eigenvalues of a Laplacian on a rectangle, by SLEPc's shift-and-invert with CG and Jacobi. Nothing here knows of Skua.

With -mass, the problem is a generalised one.
"""

import sys

import slepc4py

slepc4py.init(sys.argv)
from petsc4py import PETSc  # noqa: E402
from slepc4py import SLEPc  # noqa: E402

WIDTH, HEIGHT = 31, 17

matrix = PETSc.Mat().createAIJ(WIDTH * HEIGHT, nnz=(5, 2))
for row in range(*matrix.getOwnershipRange()):
    matrix[row, row] = 4
    for column, inside in ((row - 1, row % WIDTH), (row + 1, (row + 1) % WIDTH), (row - WIDTH, True), (row + WIDTH, True)):
        if inside and 0 <= column < WIDTH * HEIGHT:
            matrix[row, column] = -1
matrix.assemble()

eps = SLEPc.EPS().create()
eps.setOperators(matrix)
eps.setProblemType(SLEPc.EPS.ProblemType.HEP)
eps.setDimensions(3)
eps.setTarget(0)
eps.setWhichEigenpairs(SLEPc.EPS.Which.TARGET_MAGNITUDE)
eps.getST().setType("sinvert")
ksp = eps.getST().getKSP()
ksp.setType("cg")
ksp.getPC().setType("jacobi")
ksp.setTolerances(rtol=1e-12)
if PETSc.Options().hasName("mass"):
    mass = matrix.duplicate(copy=True)
    mass.scale(-0.1)
    mass.shift(1)
    eps.setOperators(matrix, mass)
    eps.setProblemType(SLEPc.EPS.ProblemType.GHEP)
eps.setFromOptions()
eps.solve()
PETSc.Sys.Print(*(f"{eps.getEigenvalue(k).real:.9f}" for k in range(3)))
if PETSc.Options().hasName("details"):
    errors = max(eps.computeError(k) for k in range(3))
    PETSc.Sys.Print(f"{eps.getIterationNumber()} restarts of a basis of type {eps.getBV().getType()}, right: {errors < 1e-6}")
