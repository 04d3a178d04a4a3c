#include "support/levels.h"

#include <petscdmda.h>

static PetscInt CoarsestRows(KSP ksp)
{
  PetscInt rows;
  KSP      coarse;
  Mat      A;
  PC       pc;

  OK(KSPGetPC(ksp, &pc));
  OK(PCMGGetCoarseSolve(pc, &coarse));
  OK(KSPGetOperators(coarse, &A, NULL));
  OK(MatGetSize(A, &rows, NULL));
  return rows;
}

/* The coarsest right-hand side goes to the host and its solution comes back; ranks add halos, which are far less than a vector. */
void AssertOnlyTheCoarsestLevelMoves(KSP ksp, PetscInt fine_rows)
{
  const SkuaCounters cost   = CostOfAnIteration(ksp);
  const PetscInt64   coarse = (PetscInt64)sizeof(PetscScalar) * CoarsestRows(ksp);

  assert_int_equal(cost.host_multiplies, 0);
  assert_true(cost.device_multiplies > 4);
  if (Ranks() == 1) assert_in_range(cost.to_host.bytes + cost.to_device.bytes, 0, 3 * coarse);
  else assert_in_range(cost.to_host.bytes, 0, sizeof(PetscScalar) * fine_rows);
}

/* Diffusion of each field, and a weak, unsymmetric coupling between them. */
static PetscErrorCode FormFields(KSP ksp, PETSC_UNUSED Mat unused, Mat A, PETSC_UNUSED void *context)
{
  DMDALocalInfo g;
  DM            dm;

  PetscFunctionBeginUser;
  PetscCall(KSPGetDM(ksp, &dm));
  PetscCall(DMDAGetLocalInfo(dm, &g));
  for (PetscInt j = g.ys; j < g.ys + g.ym; j++)
    for (PetscInt i = g.xs; i < g.xs + g.xm; i++)
      for (PetscInt c = 0; c < g.dof; c++) {
        const PetscScalar h2 = 1.0 / (g.mx * g.my), value[] = {0, -1, -1, -1, -1, h2};
        MatStencil        at[] = {{0, j, i, c},     {0, j, i - 1, c}, {0, j, i + 1, c},
                                  {0, j - 1, i, c}, {0, j + 1, i, c}, {0, j, i, (c + 1) % g.dof}};

        for (int k = 1; k < 6; k++) {
          if (at[k].i < 0 || at[k].i >= g.mx || at[k].j < 0 || at[k].j >= g.my) continue;
          PetscCall(MatSetValuesStencil(A, 1, at, 1, &at[k], &value[k], ADD_VALUES));
          PetscCall(MatSetValuesStencil(A, 1, at, 1, at, &(PetscScalar){k < 5 ? 1 : 20 * h2}, ADD_VALUES));
        }
      }
  Assemble(A);
  PetscFunctionReturn(PETSC_SUCCESS);
}

KSP NewGridSolver(int side, PetscInt fields, const char *options)
{
  KSP ksp;
  DM  dm;

  OK(DMDACreate2d(PETSC_COMM_WORLD, DM_BOUNDARY_NONE, DM_BOUNDARY_NONE, DMDA_STENCIL_STAR, 49, 49, PETSC_DECIDE, PETSC_DECIDE, fields, 1,
                  NULL, NULL, &dm));
  OK(DMSetMatType(dm, side == SKUA ? MATAIJSKUA : MATAIJ));
  OK(DMSetVecType(dm, side == SKUA ? VECSKUA : VECSTANDARD));
  OK(DMSetUp(dm));
  ksp = NewSolver(NULL, options);
  OK(KSPSetDM(ksp, dm));
  OK(KSPSetComputeOperators(ksp, FormFields, NULL));
  OK(KSPSetUp(ksp));
  OK(DMDestroy(&dm));
  return ksp;
}
