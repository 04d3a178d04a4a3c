/* The seconds that each preconditioner's set-ups take, for -skua_view. PETSc runs those outside the method's operations. */
#include "switch/impl.h"

/* The data is just the table that it replaced. */
static const SkuaWrapper wrapper;

static PetscErrorCode Time(PC pc, PetscErrorCode (*setup)(PC))
{
  const double start = MPI_Wtime();
  SkuaSolver  *solver;

  PetscFunctionBegin;
  PetscCall(setup(pc));
  PetscCall(SkuaPCGetSolver(pc, &solver));
  solver->set_up_seconds += MPI_Wtime() - start;
  PetscFunctionReturn(PETSC_SUCCESS);
}

static PetscErrorCode PCSetUp_Timed(PC pc)
{
  const struct _PCOps *standard;

  PetscFunctionBegin;
  PetscCall(SkuaGetWrapperData(pc, &wrapper, &standard));
  PetscCall(Time(pc, standard->setup));
  PetscCall(SkuaRewrap(pc));
  PetscFunctionReturn(PETSC_SUCCESS);
}

static PetscErrorCode PCSetUpOnBlocks_Timed(PC pc)
{
  const struct _PCOps *standard;

  PetscFunctionBegin;
  PetscCall(SkuaGetWrapperData(pc, &wrapper, &standard));
  PetscCall(Time(pc, standard->setuponblocks));
  PetscFunctionReturn(PETSC_SUCCESS);
}

static const struct _PCOps operations = {.setup = PCSetUp_Timed, .setuponblocks = PCSetUpOnBlocks_Timed, .destroy = SkuaPCUnwrapAndDestroy};
static const SkuaWrapper   wrapper    = {SKUA_WRAPPER(operations, struct _PCOps)};

PetscErrorCode SkuaWrapStopwatches(void)
{
  return skua_settings.view ? SkuaWrapType(&PCList, NULL, &wrapper) : PETSC_SUCCESS;
}
