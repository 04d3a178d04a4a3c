#include "amg/multigrid.h"
#include "interop/amg/interpolation.h"
#include "mat/borrow/stand_in.h"
#include "mat/twin/twin.h"

PetscErrorCode SkuaMultigridDestroy(SkuaMultigrid *mg)
{
  mg->exists = PETSC_FALSE;
  return SkuaAMGDestroy(&mg->amg);
}

static void LeaveMatrix(Mat *A)
{
  (void)MatDestroy(A);
}

/* A matrix of another format is copied first. The twin lasts as long as that copy. */
static PetscErrorCode HandOver(SkuaGroup group, Mat A, Mat *copy, SkuaAMGSource *twin)
{
  PetscBool is_aij;

  PetscFunctionBegin;
  PetscCall(SkuaMatIsReadable(A, &is_aij));
  if (!is_aij) PetscCall(SkuaMatCopyAsAIJ(A, copy));
  *twin = (SkuaAMGSource){.matrix = NULL};
  PetscCall(SkuaMatHandOver(group, is_aij ? A : *copy, &twin->packed));
  PetscFunctionReturn(PETSC_SUCCESS);
}

static void LeaveModes(SkuaAMGHints *hints)
{
  (void)MatNullSpaceDestroy(&hints->modes);
}

/* The result is NULL unless the rank drives. */
static PetscErrorCode HandOverModes(SkuaGroup group, MatNullSpace modes, PetscLayout map, MatNullSpace *twin)
{
  Vec        twins[SKUA_AMG_MOST_MODES];
  PetscBool  has_constant;
  PetscInt   count;
  const Vec *vectors;

  PetscFunctionBegin;
  PetscCall(MatNullSpaceGetVecs(modes, &has_constant, &count, &vectors));
  count = PetscMin(count, SKUA_AMG_MOST_MODES);
  for (PetscInt m = 0; m < count; m++) {
    PetscCall(SkuaVecCheckSizes(vectors[m], map, "A vector of the near null space", "rows"));
    PetscCall(SkuaVecOpenTwin(group, vectors[m], SKUA_READ, &twins[m]));
  }
  SkuaDrive(group, MatNullSpaceCreate(group->drivers, has_constant, count, twins, twin));
  for (PetscInt m = 0; m < count; m++) PetscCall(SkuaVecCloseTwin(group, vectors[m], SKUA_READ, &twins[m]));
  PetscFunctionReturn(PETSC_SUCCESS);
}

/* The first rank always drives. */
static PetscErrorCode Publish(SkuaGroup group, void *data, size_t bytes)
{
  PetscFunctionBegin;
  if (group) PetscCallMPI(MPI_Bcast(data, (int)bytes, MPI_BYTE, 0, group->comm));
  PetscFunctionReturn(PETSC_SUCCESS);
}

static PetscErrorCode CreateOnDrivers(Mat A, const SkuaAMGSettings *settings, SkuaAMGHints hints, SkuaMultigrid *mg, SkuaAMGFault *fault)
{
  SKUA_SCOPED_BY(LeaveModes) SkuaAMGHints for_twin = {.block_size = hints.block_size};
  SKUA_SCOPED_BY(LeaveMatrix) Mat         copy     = NULL;
  SkuaAMGSource                           twin;

  PetscFunctionBegin;
  PetscCall(HandOver(mg->group, A, &copy, &twin));
  if (hints.modes) PetscCall(HandOverModes(mg->group, hints.modes, A->rmap, &for_twin.modes));
  SkuaDriveAndAgree(mg->group, SkuaAMGCreate(twin, settings, for_twin, &mg->amg, fault));
  PetscCall(Publish(mg->group, fault, sizeof(*fault)));
  if (fault->kind && !fault->level) PetscCall(SkuaGroupNumberForProgram(mg->group, A->rmap, &fault->row));
  PetscFunctionReturn(PETSC_SUCCESS);
}

/* A matrix that is attached has a device on each rank already. */
PetscErrorCode SkuaMultigridCreate(Mat A, const SkuaAMGSettings *settings, SkuaAMGHints hints, SkuaMultigrid *mg, SkuaAMGFault *fault)
{
  PetscFunctionBegin;
  *mg = (SkuaMultigrid){.group = NULL};
  if (!SkuaMatIsAttached(A) && A->rmap->size > 1) PetscCall(SkuaGroupFindShared(PetscObjectComm((PetscObject)A), &mg->group));
  const PetscErrorCode error = mg->group ? CreateOnDrivers(A, settings, hints, mg, fault)
                                         : SkuaAMGCreate((SkuaAMGSource){.matrix = A}, settings, hints, &mg->amg, fault);
  if (error) PetscCall(SkuaMultigridDestroy(mg));
  PetscCall(error);
  mg->exists = (PetscBool)!fault->kind;
  PetscFunctionReturn(PETSC_SUCCESS);
}

PetscErrorCode SkuaMultigridRefresh(Mat A, SkuaMultigrid *mg)
{
  SKUA_SCOPED_BY(LeaveMatrix) Mat copy   = NULL;
  SkuaAMGSource                   source = {.matrix = A};

  PetscFunctionBegin;
  mg->exists = PETSC_FALSE;
  if (mg->group) PetscCall(HandOver(mg->group, A, &copy, &source));
  SkuaDriveAndAgree(mg->group, SkuaAMGRefresh(source, &mg->amg));
  mg->exists = (PetscBool)(mg->amg != NULL);
  PetscCall(Publish(mg->group, &mg->exists, sizeof(mg->exists)));
  PetscFunctionReturn(PETSC_SUCCESS);
}

/* A hand-over hashes the values at once, so it leaves nothing to check. */
PetscErrorCode SkuaMultigridIsOf(const SkuaMultigrid *mg, Mat A, PetscBool *is_of)
{
  *is_of = PETSC_TRUE;
  return mg->group ? PETSC_SUCCESS : SkuaAMGIsOf(mg->amg, A, is_of);
}

static PetscErrorCode Cycle(const SkuaMultigrid *mg, PetscBool transposed, const PetscScalar *b, PetscScalar *x)
{
  PetscFunctionBegin;
  SkuaDrive(mg->group, SkuaAMGCycle(mg->amg, transposed, b, x));
  PetscFunctionReturn(PETSC_SUCCESS);
}

static PetscErrorCode CycleInto(const SkuaMultigrid *mg, PetscBool transposed, const PetscScalar *b, Vec x)
{
  PetscScalar *xd;

  PetscFunctionBegin;
  PetscCall(SkuaVecOpenIn(mg->group, x, SKUA_WRITE, &xd));
  const PetscErrorCode error = Cycle(mg, transposed, b, xd);
  PetscCall(SkuaVecCloseIn(mg->group, x, SKUA_WRITE, &xd));
  PetscCall(error);
  PetscFunctionReturn(PETSC_SUCCESS);
}

PetscErrorCode SkuaMultigridApply(const SkuaMultigrid *mg, PetscBool transposed, Vec b, Vec x)
{
  PetscScalar *bd;

  PetscFunctionBegin;
  PetscCall(SkuaVecOpenIn(mg->group, b, SKUA_READ, &bd));
  const PetscErrorCode error = CycleInto(mg, transposed, bd, x);
  PetscCall(SkuaVecCloseIn(mg->group, b, SKUA_READ, &bd));
  PetscCall(error);
  PetscFunctionReturn(PETSC_SUCCESS);
}

static PetscErrorCode Summarize(SkuaAMG amg, SkuaMultigridSummary *summary)
{
  PetscFunctionBegin;
  summary->threshold = SkuaAMGThreshold(amg);
  summary->count     = SkuaAMGLevelCount(amg);
  for (PetscInt l = 0; l < summary->count; l++) PetscCall(SkuaAMGGetLevelInfo(amg, l, &summary->level[l]));
  PetscFunctionReturn(PETSC_SUCCESS);
}

PetscErrorCode SkuaMultigridSummarize(const SkuaMultigrid *mg, SkuaMultigridSummary *summary)
{
  PetscFunctionBegin;
  SkuaDriveAndAgree(mg->group, Summarize(mg->amg, summary));
  PetscCall(Publish(mg->group, summary, sizeof(*summary)));
  PetscFunctionReturn(PETSC_SUCCESS);
}
