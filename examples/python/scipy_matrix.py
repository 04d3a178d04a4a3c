"""Solves with a SciPy matrix that PETSc shares, and again after changing it in place. Nothing here knows of Skua.

skua-run python3 scipy_matrix.py [-n POINTS] [PETSc options]
"""

import sys

import numpy as np
import petsc4py
import scipy.sparse

petsc4py.init(sys.argv)
from petsc4py import PETSc  # noqa: E402 - it must follow init()


def main() -> None:
    n = PETSc.Options().getInt("n", 200)
    line = scipy.sparse.diags([-1.0, 2.0, -1.0], [-1, 0, 1], shape=(n, n))
    comm = PETSc.COMM_WORLD
    first, end = (n * n * rank // comm.size for rank in (comm.rank, comm.rank + 1))
    rows = scipy.sparse.kronsum(line, line, format="csr")[first:end]
    csr = (rows.indptr.astype(PETSc.IntType), rows.indices.astype(PETSc.IntType), rows.data)
    size = (end - first, n * n)

    # On one rank PETSc works in SciPy's arrays. On several it copies them.
    matrix = PETSc.Mat().createAIJWithArrays(size[1], csr) if comm.size == 1 else PETSc.Mat().createAIJ((size, size), csr=csr)
    solution, load = np.zeros(size[0]), np.full(size[0], 1 / (n + 1) ** 2)
    x, b = (PETSc.Vec().createWithArray(array, size) for array in (solution, load))

    ksp = PETSc.KSP().create()
    ksp.setOperators(matrix)
    ksp.setType("cg")
    ksp.getPC().setType("jacobi")
    ksp.setTolerances(rtol=1e-10)
    ksp.setFromOptions()
    for conductivity in (1, 2):
        if comm.size == 1:
            rows.data *= conductivity
        else:
            matrix.scale(conductivity)
        ksp.solve(b, x)
        PETSc.Sys.Print(f"conductivity {conductivity}: {ksp.getIterationNumber()} iterations, peak {x.max()[1]:.8f}")


if __name__ == "__main__":
    main()
