/* A program that would run without Skua must run with it. So before a solve first uses a device, the switch makes sure that there is one,
   and that it has room. A rank that found out later, in the middle of an iteration, could not take the others back to the host. */
#include "switch/impl.h"

/* Device memory in multiples of the matrix's bytes as CSR: while its mirror is made, for a factor, blocks or levels; and for levels
   that the device makes by Galerkin products, in mg and in gamg. These are the peaks for a 7-point stencil, whose vectors weigh most.
   Direct solvers and substitutes see to their own room. */
static const PetscReal mirror_in_the_making = 2.1, parts_share = 3, products_share = 5, aggregation_share = 9;

/* Beside any basis: b, x, and the work vectors of a method and its preconditioner. */
static const PetscInt usual_vectors = 14;

static PetscErrorCode AddBytes(Mat A, void *bytes)
{
  MatInfo info = {.nz_used = 0};

  PetscFunctionBegin;
  if (A->assembled && A->ops->getinfo && !SkuaIsShell(A)) PetscCall(MatGetInfo(A, MAT_LOCAL, &info));
  *(size_t *)bytes += (size_t)info.nz_used * (sizeof(PetscScalar) + sizeof(PetscInt)) + (size_t)A->rmap->n * sizeof(PetscInt);
  PetscFunctionReturn(PETSC_SUCCESS);
}

PetscErrorCode SkuaMatCountBytes(Mat A, size_t *bytes)
{
  *bytes = 0;
  return SkuaMatForEachPart(A, AddBytes, bytes);
}

static PetscErrorCode GuessBytes(PC pc, SkuaGroup group, PetscInt basis, size_t *bytes)
{
  size_t     of_operator, of_preconditioner;
  PetscReal  share = 0;
  SkuaChoice choice;

  PetscFunctionBegin;
  PetscCall(SkuaMatCountBytes(pc->mat, &of_operator));
  PetscCall(SkuaMatCountBytes(pc->pmat, &of_preconditioner));
  PetscCall(SkuaPCGetChoice(pc, &choice));
  if (SkuaIsOneOf(pc, " ilu icc sor bjacobi asm gasm fieldsplit ")) share = parts_share;
  else if (SkuaIsOneOf(pc, " mg ")) share = products_share;
  else if (choice == SKUA_OWN_CHOICE) share = group ? parts_share : aggregation_share;
  const PetscReal vectors = (PetscReal)(usual_vectors + basis) * (PetscReal)pc->mat->rmap->n * sizeof(PetscScalar);
  *bytes                  = (size_t)PetscMax(mirror_in_the_making * (PetscReal)of_operator,
                                             (PetscReal)of_operator + share * (PetscReal)of_preconditioner + vectors);
  PetscFunctionReturn(PETSC_SUCCESS);
}

PetscErrorCode SkuaJudgeDevice(PetscObject solver, SkuaGroup group, size_t bytes, SkuaObstacleKind *kind)
{
  PetscBool started = PETSC_TRUE;
  size_t    room    = SIZE_MAX;

  PetscFunctionBegin;
  *kind = SKUA_NO_OBSTACLE;
  if (skua_settings.strict) PetscFunctionReturn(PETSC_SUCCESS);
  if (group && bytes) PetscCallMPI(MPI_Allreduce(MPI_IN_PLACE, &bytes, 1, MPIU_SIZE_T, MPI_SUM, group->members));
  SkuaDriveAndAgree(group, SkuaDeviceTryStart(&started));
  if (SkuaGroupDrives(group) && started && bytes) (void)skua_memory_room(&room);
  int worst = !started ? 2 : bytes > room;
  PetscCallMPI(MPI_Allreduce(MPI_IN_PLACE, &worst, 1, MPI_INT, MPI_MAX, solver->comm));
  *kind = worst == 2 ? SKUA_NO_DEVICE : worst ? SKUA_TOO_LARGE : SKUA_NO_OBSTACLE;
  if (*kind) PetscCall(SkuaJournalWarnOfHost((SkuaObstacle){*kind, solver}));
  PetscFunctionReturn(PETSC_SUCCESS);
}

/* Once a solver has been let in, the memory that it holds would count against it. So the verdict stands for the matrix's pattern. */
PetscErrorCode SkuaJudgeRoom(PC pc, SkuaGroup group, SkuaObstacleKind *kind)
{
  SkuaSolver *solver;
  size_t      bytes = 0;

  PetscFunctionBegin;
  PetscCall(SkuaPCGetSolver(pc, &solver));
  if (solver->room.matrix != pc->pmat->hdr.id || solver->room.pattern != pc->pmat->nonzerostate || solver->room.group != group) {
    PetscCall(GuessBytes(pc, group, solver->method.basis, &bytes));
    PetscCall(SkuaJudgeDevice((PetscObject)pc, group, bytes + 1, &solver->room.kind));
    solver->room.matrix  = pc->pmat->assembled ? pc->pmat->hdr.id : 0;
    solver->room.pattern = pc->pmat->nonzerostate;
    solver->room.group   = group;
  }
  *kind = solver->room.kind;
  PetscFunctionReturn(PETSC_SUCCESS);
}
