"""A whole study on a sparse grid: it solves at each node, refines to a tolerance, prints the statistics, saves, and plots the nodes.

The problem is -(k u')' = 1 on (0, 1), with log k = sum p_j sin(j pi x) / j, and each p_j uniform on [-1, 1].

mpiexec -n 2 skua-run python3 study.py [-parameters N] [-tolerance T] [-save FILE] [-plot FILE.svg] [-skua_grid_rule R]
"""

import itertools
import sys
from typing import Any

import petsc4py

petsc4py.init(sys.argv)
# ruff: noqa: E402 - PETSc must start first
import numpy as np
import skua
from numpy.typing import NDArray
from petsc4py import PETSc

Array = NDArray[np.floating[Any]]
CELLS, OUTPUTS = 200, ("mean of u", "u(1/2)")


def simulate(p: Array) -> tuple[float, float]:
    """The expensive simulation, which each rank runs by itself."""
    x, j, n = (np.arange(CELLS) + 0.5) / CELLS, np.arange(1, len(p) + 1), CELLS - 1
    k = CELLS * np.exp(np.sin(np.pi * np.outer(x, j)) @ (p / j))
    columns = np.arange(n, dtype=PETSc.IntType)[:, None] + np.array([-1, 0, 1], dtype=PETSc.IntType)
    columns[-1, -1] = -1  # which PETSc ignores
    A = PETSc.Mat().createAIJ((n, n), nnz=3, comm=PETSc.COMM_SELF)
    A.setValuesRCV(columns[:, 1:2], columns, np.stack([-k[:-1], k[:-1] + k[1:], -k[1:]], axis=1))
    A.assemble()
    u, f = A.createVecs()
    f.set(1 / CELLS)
    ksp = PETSc.KSP().create(PETSc.COMM_SELF)
    ksp.setOperators(A)
    ksp.solve(f, u)  # ILU is exact for three diagonals
    return u.sum() / n, u[n // 2]


def simulate_at(nodes: Array) -> Array:
    return np.array([simulate(p) for p in nodes]).reshape(len(nodes), len(OUTPUTS))


def refine(grid: skua.Grid, tolerance: float) -> Array:
    """Each step solves only at the new nodes."""
    values = simulate_at(grid.getNodes())
    for step in itertools.count():
        coefficients = grid.interpolate(values)
        nodes, more = grid.refine(values, coefficients, tolerance)
        PETSc.Sys.Print(f"step {step}: {grid.size} nodes, {more} more")
        if not more:
            break
        values = grid.addNodes(simulate_at(nodes), values)
    return coefficients


def plot(grid: skua.Grid, file: str) -> None:
    """The first parameter goes to the right, and the second up. A dot is darker where more nodes lie behind it."""
    svg = PETSc.Viewer().createASCII(file)
    svg.printfASCII("<svg xmlns='http://www.w3.org/2000/svg' viewBox='-1.1 -1.1 2.2 2.2' fill-opacity='0.3'>\n")
    svg.pushASCIISynchronized()
    for p in grid.getNodes():
        svg.printfASCIISynchronized(f"<circle cx='{p[0]:.5f}' cy='{-p[1] if len(p) > 1 else 0:.5f}' r='0.015'/>\n")
    svg.flush()
    svg.popASCIISynchronized()
    svg.printfASCII("</svg>\n")
    svg.destroy()


def main() -> None:
    options = PETSc.Options()
    tolerance = options.getReal("tolerance", 1e-4)
    if not tolerance > 0:
        sys.exit("error: -tolerance must be positive, or the refinement would not end")
    grid = skua.Grid("localp", order=3, dimension=options.getInt("parameters", 3), depth=2)
    grid.setFromOptions()
    coefficients = refine(grid, tolerance)
    statistics = *grid.computeMoments(coefficients), *grid.computeSobol(coefficients)
    for name, mean, variance, first, total in zip(OUTPUTS, *statistics, strict=True):
        PETSc.Sys.Print(f"{name}: mean {mean:.6f}, deviation {np.sqrt(variance):.6f}")
        for j in range(grid.dimension):
            PETSc.Sys.Print(f"  p{j + 1}: first-order index {first[j]:.4f}, total {total[j]:.4f}")
    grid.save(options.getString("save", "study.grid"), coefficients)
    plot(grid, options.getString("plot", "study.svg"))


if __name__ == "__main__":
    main()
