/* Solves Bratu's problem with the residual in physics.c, which the Makefile compiles and links. */
#include <petscdmda.h>
#include <skua.h>

extern const SkuaKernel bratu;

int main(int argc, char **argv)
{
  const PetscScalar h = 1.0 / 64, lambda = 6;
  SkuaResidual      residual;
  DM                grid;
  SNES              snes;
  Vec               u;
  PetscInt          steps;
  PetscReal         maximum;

  PetscCall(PetscInitialize(&argc, &argv, NULL, NULL));
  PetscCall(SkuaInitializePackage());
  PetscCall(DMDACreate2d(PETSC_COMM_WORLD, DM_BOUNDARY_NONE, DM_BOUNDARY_NONE, DMDA_STENCIL_STAR, 63, 63, PETSC_DECIDE, PETSC_DECIDE, 1, 1,
                         NULL, NULL, &grid));
  PetscCall(DMSetVecType(grid, VECSKUA));
  PetscCall(DMSetMatType(grid, MATAIJSKUA));
  PetscCall(SkuaResidualCreateDMDA(grid, &bratu, &residual));
  PetscCall(SkuaResidualSetConstants(residual, &h, sizeof(h)));
  PetscCall(SkuaResidualSetParameters(residual, 1, &lambda));

  PetscCall(SNESCreate(PETSC_COMM_WORLD, &snes));
  PetscCall(SNESSetDM(snes, grid));
  PetscCall(SkuaSNESSetResidual(snes, residual));
  PetscCall(SNESSetFromOptions(snes));
  PetscCall(DMCreateGlobalVector(grid, &u));
  PetscCall(SNESSolve(snes, NULL, u));
  PetscCall(SNESGetIterationNumber(snes, &steps));
  PetscCall(VecNorm(u, NORM_INFINITY, &maximum));
  PetscCall(PetscPrintf(PETSC_COMM_WORLD, "%" PetscInt_FMT " Newton steps, maximum %.6f\n", steps, (double)maximum));

  PetscCall(VecDestroy(&u));
  PetscCall(SNESDestroy(&snes));
  PetscCall(SkuaResidualDestroy(&residual));
  PetscCall(DMDestroy(&grid));
  PetscCall(PetscFinalize());
  return 0;
}
