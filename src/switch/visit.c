/* The outermost visit to the device keeps the matrices that those inside it borrow, so that each is checked once. */
#include "switch/switch.h"

#include <petsc/private/pcasmimpl.h>
#include <petsc/private/pcmgimpl.h>

/* A matrix, or a vector and the mode that it goes back to. */
struct SkuaLoan {
  struct SkuaLoan *next;
  Mat              matrix;
  Vec              vector;
  SkuaVecMode      mode;
  PetscObjectState state;
};

static SkuaVisit *current;

SkuaNesting SkuaCurrentNesting(void)
{
  return !current ? SKUA_OUTERMOST : current->on_device ? SKUA_INSIDE_DEVICE : SKUA_INSIDE_HOST;
}

static PetscBool IsNestedOnDevice(const SkuaVisit *visit)
{
  return (PetscBool)(visit->on_device && visit->outer && visit->outer->on_device);
}

static SkuaVisit *Keeper(void)
{
  SkuaVisit *visit = current;

  while (IsNestedOnDevice(visit)) visit = visit->outer;
  return visit;
}

static PetscErrorCode Record(SkuaVisit *visit, Mat A, Vec v, SkuaVecMode mode)
{
  struct SkuaLoan *loan;

  PetscFunctionBegin;
  PetscCall(PetscNew(&loan));
  PetscCall(PetscObjectReference(A ? (PetscObject)A : (PetscObject)v));
  *loan        = (struct SkuaLoan){visit->loans, A, v, mode, v ? v->hdr.state : 0};
  visit->loans = loan;
  PetscFunctionReturn(PETSC_SUCCESS);
}

void SkuaVisitBegin(SkuaVisit *visit, PetscBool on_device, PetscBool solving)
{
  *visit                = (SkuaVisit){.outer = current, .on_device = on_device, .solving = solving, .were_awake = SkuaVecAllAwake()};
  current               = visit;
  visit->were_promising = SkuaVecPromiseArrays(PETSC_FALSE);
  if (on_device) SkuaVecWakeAll(PETSC_TRUE);
}

static PetscErrorCode Settle(const SkuaVisit *visit, const struct SkuaLoan *loan)
{
  PetscFunctionBegin;
  if (loan->matrix) PetscCall(SkuaMatGiveBack(loan->matrix));
  else {
    PetscCall(SkuaVecSetMode(loan->vector, loan->mode));
    if (visit->on_device) PetscCall(SkuaVecExpose(loan->vector));
  }
  PetscFunctionReturn(PETSC_SUCCESS);
}

/* An error in one loan does not keep the others from the program. */
PetscErrorCode SkuaVisitEnd(SkuaVisit *visit)
{
  PetscErrorCode first_error = PETSC_SUCCESS;

  PetscFunctionBegin;
  current = visit->outer;
  SkuaVecWakeAll(visit->were_awake);
  SkuaVecPromiseArrays(visit->were_promising);
  for (struct SkuaLoan *loan; (loan = visit->loans);) {
    const PetscErrorCode error = Settle(visit, loan);

    if (!first_error) first_error = error;
    visit->loans = loan->next;
    PetscCall(MatDestroy(&loan->matrix));
    PetscCall(VecDestroy(&loan->vector));
    PetscCall(PetscFree(loan));
  }
  PetscCall(first_error);
  PetscFunctionReturn(PETSC_SUCCESS);
}

/* For a vector of the program's, whose array it may have written to. */
static PetscErrorCode BorrowVector(Vec v, void *visit)
{
  const SkuaVecMode mode = SkuaVecGetMode(v);

  PetscFunctionBegin;
  if (mode == SKUA_NAMED || (mode == SKUA_AWAKE && IsNestedOnDevice(current))) PetscFunctionReturn(PETSC_SUCCESS);
  PetscCall(Record(visit, NULL, v, mode == SKUA_AWAKE && !current->were_awake ? SKUA_ASLEEP : mode));
  PetscCall(SkuaVecExpose(v));
  PetscCall(SkuaVecSetMode(v, SKUA_AWAKE));
  PetscFunctionReturn(PETSC_SUCCESS);
}

/* For a work vector of PETSc's. */
static PetscErrorCode KeepVector(Vec v, PETSC_UNUSED void *context)
{
  return SkuaVecSetMode(v, SKUA_AWAKE);
}

static PetscErrorCode RestVector(Vec v, void *visit)
{
  PetscFunctionBegin;
  if (SkuaVecGetMode(v) != SKUA_AWAKE) PetscFunctionReturn(PETSC_SUCCESS);
  PetscCall(Record(visit, NULL, v, SKUA_AWAKE));
  PetscCall(SkuaVecSetMode(v, SKUA_ASLEEP));
  PetscFunctionReturn(PETSC_SUCCESS);
}

static PetscErrorCode AssumeZero(Vec v, PETSC_UNUSED void *context)
{
  return SkuaVecAssumeZero(v);
}

/* What was attached before is a solver's own, unless the outermost solver has it from the program. */
static PetscErrorCode BorrowMatrix(Mat A, void *from_program)
{
  PetscBool borrowable;

  PetscFunctionBegin;
  if (SkuaMatIsOnLoan(A)) PetscFunctionReturn(PETSC_SUCCESS);
  PetscCall(SkuaMatIsBorrowable(A, &borrowable));
  if (!borrowable) PetscFunctionReturn(PETSC_SUCCESS);
  if (from_program) PetscCall(SkuaMatSuspectValues(A));
  PetscCall(Record(Keeper(), A, NULL, SKUA_PLAIN));
  PetscCall(SkuaMatBorrow(A));
  PetscFunctionReturn(PETSC_SUCCESS);
}

static PetscErrorCode BorrowNullSpaces(Mat A)
{
  const MatNullSpace spaces[] = {A->nullsp, A->transnullsp};

  PetscFunctionBegin;
  for (int s = 0; s < 2; s++)
    for (PetscInt k = 0; spaces[s] && k < spaces[s]->n; k++) PetscCall(SkuaVecForEachPart(spaces[s]->vecs[k], BorrowVector, Keeper()));
  PetscFunctionReturn(PETSC_SUCCESS);
}

/* The finest level's b and x are the caller's, and may be left over from the last call. */
static PetscErrorCode TakeLevels(const PC_MG *mg)
{
  PetscFunctionBegin;
  for (PetscInt l = 0; l < mg->nlevels; l++) {
    const PC_MG_Levels *level      = mg->levels[l];
    const PetscBool     finest     = (PetscBool)(l == mg->nlevels - 1);
    const Mat           matrices[] = {level->interpolate, level->restrct, l ? level->A : NULL};
    const Vec           vectors[]  = {level->r, finest ? NULL : level->b, finest ? NULL : level->x};

    for (int k = 0; k < 3; k++) {
      PetscCall(SkuaMatForEachPart(matrices[k], BorrowMatrix, NULL));
      PetscCall(SkuaVecForEachPart(vectors[k], KeepVector, NULL));
    }
  }
  PetscFunctionReturn(PETSC_SUCCESS);
}

static PetscErrorCode TakeSubdomains(const PC_ASM *schwarz)
{
  PetscFunctionBegin;
  PetscCall(KeepVector(schwarz->lx, NULL));
  PetscCall(KeepVector(schwarz->ly, NULL));
  for (PetscInt k = 0; k < schwarz->n_local_true; k++) {
    PetscCall(KeepVector(schwarz->x[k], NULL));
    PetscCall(KeepVector(schwarz->y[k], NULL));
    if (schwarz->lmats) PetscCall(BorrowMatrix(schwarz->lmats[k], NULL));
  }
  PetscFunctionReturn(PETSC_SUCCESS);
}

PetscErrorCode SkuaVisitTakePC(PC pc)
{
  void *const from_program = IsNestedOnDevice(current) ? NULL : pc;
  PetscBool   has_levels, has_subdomains;

  PetscFunctionBegin;
  if (!current->on_device) PetscFunctionReturn(PETSC_SUCCESS);
  PetscCall(SkuaMatForEachPart(pc->mat, BorrowMatrix, from_program));
  if (pc->pmat != pc->mat) PetscCall(SkuaMatForEachPart(pc->pmat, BorrowMatrix, from_program));
  if (pc->pmat) PetscCall(BorrowMatrix(pc->pmat, NULL)); /* a nest makes the preconditioner's vectors itself */
  if (!current->solving || !pc->mat) PetscFunctionReturn(PETSC_SUCCESS);
  PetscCall(BorrowNullSpaces(pc->mat));
  PetscCall(PetscObjectTypeCompareAny((PetscObject)pc, &has_levels, PCMG, PCGAMG, ""));
  if (has_levels) PetscCall(TakeLevels(pc->data));
  PetscCall(PetscObjectTypeCompare((PetscObject)pc, PCASM, &has_subdomains));
  if (has_subdomains) PetscCall(TakeSubdomains(pc->data));
  PetscFunctionReturn(PETSC_SUCCESS);
}

/* Only PETSc's own preconditioners call a solver from inside a solve on the device. A set-up may call the program. */
PetscErrorCode SkuaVisitTakeKSP(KSP ksp)
{
  const PetscBool from_petsc                = (PetscBool)(IsNestedOnDevice(current) && current->outer->solving);
  PetscErrorCode (*const take)(Vec, void *) = !current->on_device ? RestVector : from_petsc ? KeepVector : BorrowVector;

  PetscFunctionBegin;
  if (!current->on_device && !SkuaVecAllAwake()) PetscFunctionReturn(PETSC_SUCCESS);
  PetscCall(SkuaVisitTakePC(ksp->pc));
  PetscCall(SkuaVecForEachPart(ksp->vec_rhs, take, current));
  PetscCall(SkuaVecForEachPart(ksp->vec_sol, take, current));
  if (take == BorrowVector && current->solving && ksp->guess_zero) PetscCall(SkuaVecForEachPart(ksp->vec_sol, AssumeZero, NULL));
  PetscFunctionReturn(PETSC_SUCCESS);
}

PetscBool SkuaVisitsHoldVectors(void)
{
  for (const SkuaVisit *visit = current; visit; visit = visit->outer)
    if (visit->on_device) return PETSC_TRUE;
  return PETSC_FALSE;
}

/* One that has not been written to, as b has not, is still valid on the host. */
PetscErrorCode SkuaVisitsExposeVectors(void)
{
  PetscFunctionBegin;
  for (const SkuaVisit *visit = current; visit; visit = visit->outer)
    for (const struct SkuaLoan *loan = visit->loans; loan && visit->on_device; loan = loan->next)
      if (loan->vector && loan->vector->hdr.state != loan->state) PetscCall(SkuaVecExpose(loan->vector));
  PetscFunctionReturn(PETSC_SUCCESS);
}
