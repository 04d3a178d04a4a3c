/* Guesses what a solve would gain on the device. The guesses come from sizes and never from a clock, so each run decides alike. */
#include "switch/impl.h"

#include <petscdmda.h>
#include <petsc/private/dmimpl.h>

/* What an iteration takes a core, for each entry of the matrix. */
static const PetscReal seconds_an_entry = 2.5e-9;

/* Jacobi needs this many iterations for each point along a side of a cube. Better preconditioners need fewer, which cost more. */
static const PetscReal iterations_a_point = 2.5;

/* Multigrid's solve costs as much as the first number of such iterations, and with a set-up on the host the second. */
static const PetscReal multigrid_iterations = 50, multigrid_with_set_up = 400;

/* A direct solve costs as much as this many, since the factors have that many times the entries or more. */
static const PetscReal direct_iterations = 20;

/* Krylov-Schur takes this many times as long as a linear solve, or more, where the eigenvalues lie as close as a mesh's do. */
static const PetscReal solves_an_eigenproblem = 5;

/* Each wait for a device that several processes drive lasts until all have had their turn. A turn is as long as this many iterations of
   the smallest system that gains. Each of the processes also adds this share to the time of the start. */
static const PetscReal iterations_a_turn = 6, share_of_a_start = 0.25;

static PetscErrorCode AddEntries(Mat A, void *entries)
{
  MatInfo info = {.nz_used = 0};

  PetscFunctionBegin;
  if (A->assembled && A->ops->getinfo && !SkuaIsShell(A)) PetscCall(MatGetInfo(A, MAT_LOCAL, &info));
  *(PetscReal *)entries += (PetscReal)info.nz_used;
  PetscFunctionReturn(PETSC_SUCCESS);
}

static PetscErrorCode CountEntries(PC pc, PetscReal *entries)
{
  return SkuaMatForEachPart(SkuaIsShell(pc->mat) ? pc->pmat : pc->mat, AddEntries, entries);
}

static PetscErrorCode GuessSeconds(PC pc, PetscInt most_iterations, PetscReal rows, PetscReal own_entries, PetscReal *seconds)
{
  PetscReal   iterations = PetscMin((PetscReal)most_iterations, iterations_a_point * cbrt(rows));
  SkuaChoice  choice;
  SkuaSolver *solver;

  PetscFunctionBegin;
  PetscCall(SkuaPCGetChoice(pc, &choice));
  PetscCall(SkuaPCGetSolver(pc, &solver));
  if (solver->is_for_eigenvalues) iterations *= solves_an_eigenproblem;
  else if (choice == SKUA_UNDECIDED) iterations = multigrid_with_set_up;
  else if (choice == SKUA_POSTPONED || SkuaIsOneOf(pc, " mg gamg ")) iterations = multigrid_iterations;
  *seconds = iterations * own_entries * seconds_an_entry;
  PetscFunctionReturn(PETSC_SUCCESS);
}

PetscErrorCode SkuaStartIsPending(PC pc, PetscBool *pending)
{
  PetscFunctionBegin;
  *pending = (PetscBool)(skua_settings.start_seconds > 0 && SkuaDeviceInUse() < 0);
  if (skua_settings.start_seconds > 0) PetscCall(SkuaOnAllRanks(pc->mat, pending));
  PetscFunctionReturn(PETSC_SUCCESS);
}

SkuaObstacleKind SkuaJudgeRows(PetscInt all_rows, SkuaSharing sharing)
{
  const PetscInt  rows    = all_rows / sharing.devices;
  const PetscReal rivalry = sqrt(sharing.members) * (sharing.drivers > 1 ? iterations_a_turn * sharing.drivers : 1);

  if (rows < skua_settings.min_rows) return SKUA_TOO_FEW_ROWS;
  return (PetscReal)rows < rivalry * (PetscReal)skua_settings.min_rows ? SKUA_TOO_FEW_ROWS_TO_SHARE : SKUA_NO_OBSTACLE;
}

PetscErrorCode SkuaJudgeStart(PC pc, PetscReal seconds, SkuaSharing sharing, SkuaObstacleKind *kind)
{
  const PetscReal start     = skua_settings.start_seconds * (1 + share_of_a_start * (sharing.drivers - 1));
  PetscBool       too_brief = (PetscBool)(skua_switch.seconds_on_host + seconds < start);

  PetscFunctionBegin;
  PetscCall(SkuaOnAllRanks(pc->mat, &too_brief));
  *kind = too_brief ? SKUA_NOT_WORTH_A_START : SKUA_NO_OBSTACLE;
  PetscFunctionReturn(PETSC_SUCCESS);
}

PetscErrorCode SkuaJudgeWorth(PC pc, PetscInt most_iterations, SkuaSharing sharing, SkuaObstacleKind *kind)
{
  PetscReal entries = 0, seconds = 0;
  PetscBool pending = PETSC_FALSE;

  PetscFunctionBegin;
  *kind = SkuaJudgeRows(pc->mat->rmap->N, sharing);
  if (!*kind) PetscCall(SkuaStartIsPending(pc, &pending));
  if (!pending) PetscFunctionReturn(PETSC_SUCCESS);
  PetscCall(CountEntries(pc, &entries));
  PetscCall(GuessSeconds(pc, most_iterations, (PetscReal)pc->mat->rmap->N, entries, &seconds));
  PetscCall(SkuaJudgeStart(pc, seconds, sharing, kind));
  PetscFunctionReturn(PETSC_SUCCESS);
}

PetscErrorCode SkuaNoteHostSolve(KSP ksp)
{
  const PC    pc         = ksp->pc;
  PetscReal   iterations = SkuaIsOneOf(pc, " mg gamg hypre ml ") ? multigrid_iterations : (PetscReal)ksp->its, entries = 0;
  SkuaSolver *solver;
  SkuaChoice  choice;

  PetscFunctionBegin;
  PetscCall(SkuaPCGetSolver(pc, &solver));
  PetscCall(SkuaPCGetChoice(pc, &choice));
  if (choice == SKUA_POSTPONED && solver->counted != SKUA_PC_SEEN_STATE(pc)) iterations = multigrid_with_set_up;
  if (SkuaIsOneOf(pc, " lu cholesky redundant ")) iterations *= direct_iterations;
  solver->counted = SKUA_PC_SEEN_STATE(pc);
  PetscCall(CountEntries(pc, &entries));
  skua_switch.seconds_on_host += iterations * entries * seconds_an_entry;
  PetscFunctionReturn(PETSC_SUCCESS);
}

/* The size of the matrix that a DMDA is going to make, or less. */
static PetscErrorCode ForeseeMatrix(DM dm, PetscReal *rows, PetscReal *own_entries)
{
  DMDALocalInfo grid;

  PetscFunctionBegin;
  if (!dm || !SkuaIsOneOf(dm, " da ") || !dm->setupcalled) PetscFunctionReturn(PETSC_SUCCESS);
  PetscCall(DMDAGetLocalInfo(dm, &grid));
  *rows        = (PetscReal)grid.mx * (PetscReal)grid.my * (PetscReal)grid.mz * (PetscReal)grid.dof;
  *own_entries = (PetscReal)(grid.xm * grid.ym * grid.zm * grid.dof) * (PetscReal)((2 * grid.dim * grid.sw + 1) * grid.dof);
  PetscFunctionReturn(PETSC_SUCCESS);
}

PetscErrorCode SkuaKSPForesee(KSP ksp)
{
  PetscReal  rows = 0, entries = 0, seconds = 0;
  SkuaChoice choice;

  PetscFunctionBegin;
  if (skua_switch.visit || !skua_settings.switched_on || !ksp->pc || SkuaKSPIsHostMethod(ksp)) PetscFunctionReturn(PETSC_SUCCESS);
  PetscCall(SkuaPCGetChoice(ksp->pc, &choice));
  if (choice != SKUA_UNDECIDED && !SkuaIsOneOf(ksp->pc, " none jacobi pbjacobi sor mg gamg skuamg ")) PetscFunctionReturn(PETSC_SUCCESS);
  PetscCall(ForeseeMatrix(ksp->dm, &rows, &entries));
  PetscCall(GuessSeconds(ksp->pc, ksp->max_it, rows, entries, &seconds));
  if (SkuaIsOneOf(ksp->pc, " skuamg ") ||
      (rows > (PetscReal)skua_settings.min_rows && skua_switch.seconds_on_host + seconds >= skua_settings.start_seconds))
    SkuaDeviceWarmUp();
  PetscFunctionReturn(PETSC_SUCCESS);
}
