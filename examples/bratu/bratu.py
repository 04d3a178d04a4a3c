"""Bratu's problem, -lap u = lambda exp(u) on the unit square with u = 0 on its sides:  skua-run python3 bratu.py"""

import skua
from petsc4py import PETSc

SOURCE = """SKUA_FN void Point(const SkuaSite *at, const double *h, const Fad u[], const Fad u_dot[], const Fad p[], Fad f[])
{
  const Fad x = *SKUA_AT(at, u, 0, 0, 0);
  const Fad around = *SKUA_AT(at, u, -1, 0, 0) + *SKUA_AT(at, u, 1, 0, 0) + *SKUA_AT(at, u, 0, -1, 0) + *SKUA_AT(at, u, 0, 1, 0);
  f[0] = 4 * x - around - *h * *h * p[0] * exp(x); /* a neighbour beyond the grid is zero */
}
SKUA_POINT_RESIDUAL(bratu, Point, double, 2, 1, SKUA_STAR, 1, 1);"""

grid = PETSc.DMDA().create([63, 63], stencil_width=1)
grid.setVecType("skua")
grid.setMatType("aijskua")
residual = skua.Residual.createDMDA(grid, skua.Kernel.compile(SOURCE, "bratu"))
residual.setConstants(1 / 64)
residual.setParameters([6.0])
snes, u = PETSc.SNES().create(), grid.createGlobalVec()
snes.setDM(grid)
skua.setResidual(snes, residual)
snes.setFromOptions()
snes.solve(None, u)
PETSc.Sys.Print(f"{snes.getIterationNumber()} Newton steps, maximum {u.max()[1]:.6f}")
