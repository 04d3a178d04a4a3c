static const char help[] = "A population spreads and grows. Prints its final mean, and that mean's derivative by the growth rate.\n"
                           "  -rate R -da_refine N -ts_dt H -ts_max_time T\n";

#include "reaction.h"
#include "size_limit.h"

#include <petscdmda.h>
#include <skua.h>

extern const SkuaKernel population;

typedef struct {
  SkuaResidual residual;
  Vec          s, right; /* s = du/dr */
  Mat          J;
  KSP          ksp;
} Sensitivity;

/* A backward Euler step, differentiated by r: (I/h + dF/du) s_new = s/h - dF/dr. Neither derivative depends on u_dot here. */
static PetscErrorCode AdvanceSensitivity(TS ts)
{
  Sensitivity *ds;
  PetscReal    now, before;
  Vec          u;

  PetscFunctionBeginUser;
  PetscCall(TSGetApplicationContext(ts, (void *)&ds));
  PetscCall(TSGetSolution(ts, &u));
  PetscCall(TSGetTime(ts, &now));
  PetscCall(TSGetPrevTime(ts, &before));
  PetscCall(SkuaResidualSetTime(ds->residual, now, NULL, 1 / (now - before)));
  PetscCall(SkuaResidualComputeJacobian(ds->residual, u, ds->J));
  PetscCall(SkuaResidualComputeParameterDerivative(ds->residual, u, GROWTH_RATE, ds->right));
  PetscCall(VecAXPBY(ds->right, 1 / (now - before), -1, ds->s));
  PetscCall(KSPSolve(ds->ksp, ds->right, ds->s));
  PetscFunctionReturn(PETSC_SUCCESS);
}

/* v = level + height exp(-|x - centre|^2 / width^2) */
static PetscErrorCode SetBump(DM dm, PetscReal level, PetscReal height, PetscReal width, Vec v)
{
  DMDALocalInfo grid;
  PetscScalar **field;

  PetscFunctionBeginUser;
  PetscCall(DMDAGetLocalInfo(dm, &grid));
  PetscCall(DMDAVecGetArray(dm, v, &field));
  for (PetscInt j = grid.ys; j < grid.ys + grid.ym; j++)
    for (PetscInt i = grid.xs; i < grid.xs + grid.xm; i++)
      field[j][i] =
          level + height * exp(-(PetscSqr((PetscReal)i / grid.mx - 0.5) + PetscSqr((PetscReal)j / grid.my - 0.5)) / (width * width));
  PetscCall(DMDAVecRestoreArray(dm, v, &field));
  PetscFunctionReturn(PETSC_SUCCESS);
}

/* Host memory for each point: its 5 entries in the Jacobian, with their share of the preconditioner and the vectors. */
enum { BYTES_A_POINT = 400 };

static PetscErrorCode CreateStepper(DM dm, Sensitivity *ds, TS *ts)
{
  PC pc;

  PetscFunctionBeginUser;
  PetscCall(DMCreateGlobalVector(dm, &ds->s));
  PetscCall(DMCreateGlobalVector(dm, &ds->right));
  PetscCall(SkuaResidualCreateMatrixFree(ds->residual, &ds->J));
  PetscCall(KSPCreate(PETSC_COMM_WORLD, &ds->ksp));
  PetscCall(KSPSetOperators(ds->ksp, ds->J, ds->J));
  PetscCall(KSPSetTolerances(ds->ksp, 1e-10, PETSC_DEFAULT, PETSC_DEFAULT, PETSC_DEFAULT));
  PetscCall(KSPSetErrorIfNotConverged(ds->ksp, PETSC_TRUE));
  PetscCall(KSPGetPC(ds->ksp, &pc));
  PetscCall(PCSetType(pc, PCNONE));

  PetscCall(TSCreate(PETSC_COMM_WORLD, ts));
  PetscCall(TSSetDM(*ts, dm));
  PetscCall(SkuaTSSetResidual(*ts, ds->residual));
  PetscCall(TSSetType(*ts, TSBEULER));
  PetscCall(TSSetTimeStep(*ts, 0.05));
  PetscCall(TSSetMaxTime(*ts, 0.5));
  PetscCall(TSSetExactFinalTime(*ts, TS_EXACTFINALTIME_MATCHSTEP));
  PetscCall(TSSetApplicationContext(*ts, ds));
  PetscCall(TSSetPostStep(*ts, AdvanceSensitivity));
  PetscCall(TSSetFromOptions(*ts));
  PetscFunctionReturn(PETSC_SUCCESS);
}

int main(int argc, char **argv)
{
  const Medium medium = {.diffusivity = 0.01};
  PetscScalar  rate   = 4, mean, derivative;
  Sensitivity  ds;
  DM           dm;
  TS           ts = NULL;
  Vec          u, capacity;

  PetscCall(PetscInitialize(&argc, &argv, NULL, help));
  PetscCall(SkuaInitializePackage());
  PetscCall(PetscOptionsGetScalar(NULL, NULL, "-rate", &rate, NULL));
  PetscCall(DMDACreate2d(PETSC_COMM_WORLD, DM_BOUNDARY_PERIODIC, DM_BOUNDARY_PERIODIC, DMDA_STENCIL_STAR, 32, 32, PETSC_DECIDE,
                         PETSC_DECIDE, 1, 1, NULL, NULL, &dm));
  PetscCall(DMSetVecType(dm, VECSKUA));
  PetscCall(DMSetMatType(dm, MATAIJSKUA));
  PetscCall(DMSetFromOptions(dm));
  PetscCall(CheckGridSize(dm, BYTES_A_POINT));
  PetscCall(DMSetUp(dm));
  PetscCall(DMCreateGlobalVector(dm, &u));
  PetscCall(DMCreateGlobalVector(dm, &capacity));
  PetscCall(SetBump(dm, 0, 0.5, 0.1, u));
  PetscCall(SetBump(dm, 0.5, 0.5, 0.3, capacity));

  PetscCall(SkuaResidualCreateDMDA(dm, &population, &ds.residual));
  PetscCall(SkuaResidualSetConstants(ds.residual, &medium, sizeof(medium)));
  PetscCall(SkuaResidualSetParameters(ds.residual, REACTION_PARAMETERS, &rate));
  PetscCall(SkuaResidualSetAuxiliary(ds.residual, capacity));
  PetscCall(CreateStepper(dm, &ds, &ts));
  PetscCall(TSSolve(ts, u));
  PetscCall(VecMean(u, &mean));
  PetscCall(VecMean(ds.s, &derivative));
  PetscCall(PetscPrintf(PETSC_COMM_WORLD, "mean %.12f derivative %.12f\n", mean, derivative));

  PetscCall(TSDestroy(&ts));
  PetscCall(KSPDestroy(&ds.ksp));
  PetscCall(MatDestroy(&ds.J));
  PetscCall(VecDestroy(&ds.s));
  PetscCall(VecDestroy(&ds.right));
  PetscCall(SkuaResidualDestroy(&ds.residual));
  PetscCall(VecDestroy(&capacity));
  PetscCall(VecDestroy(&u));
  PetscCall(DMDestroy(&dm));
  PetscCall(PetscFinalize());
  return 0;
}
