"""CG on a Laplacian, with a preconditioner in Python that runs a solver of its own. Nothing here knows of Skua."""

import sys

import petsc4py

petsc4py.init(sys.argv)
from petsc4py import PETSc  # noqa: E402

WIDTH = 24


class Incomplete:
    def setUp(self, pc):  # noqa: N802
        self.inner = PETSc.KSP().create()
        self.inner.setOptionsPrefix("inner_")
        self.inner.setOperators(pc.getOperators()[1])
        self.inner.setType("preonly")
        self.inner.getPC().setType("icc")

    def apply(self, _pc, x, y):
        self.inner.solve(x, y)


matrix = PETSc.Mat().createAIJ(WIDTH * WIDTH, nnz=5)
for row in range(WIDTH * WIDTH):
    matrix[row, row] = 4
    for column, inside in ((row - 1, row % WIDTH), (row + 1, (row + 1) % WIDTH), (row - WIDTH, True), (row + WIDTH, True)):
        if inside and 0 <= column < WIDTH * WIDTH:
            matrix[row, column] = -1
matrix.assemble()

x, b = matrix.createVecs()
b.set(1)
ksp = PETSc.KSP().create()
ksp.setOperators(matrix)
ksp.setType("cg")
ksp.getPC().setType("python")
ksp.getPC().setPythonContext(Incomplete())
ksp.setFromOptions()
ksp.solve(b, x)
print(ksp.getIterationNumber(), f"{x.norm():.6f}")
