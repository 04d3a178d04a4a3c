/* A program may do anything to its matrix between solves, so only a solve gets to see Skua's operations on it. */
#include "mat/borrow/borrow.h"
#include "mat/mirror/mirror.h"

#define LOAN "Skua_MatLoan"

typedef enum { AS_IT_IS, ATTACHED, STOOD_IN } Terms;

typedef struct {
  Terms          terms;
  struct _MatOps original;
  Mat_Skua      *parked; /* between loans, when spptr may be another subclass's */
} Loan;

static PetscErrorCode ClearLoan(void *data)
{
  Loan *loan = data;

  PetscFunctionBegin;
  if (loan->parked) PetscCall(SkuaMatDropMirror(loan->parked));
  PetscCall(PetscFree(loan->parked));
  PetscFunctionReturn(PETSC_SUCCESS);
}

static PetscErrorCode GetLoan(Mat A, Loan **loan)
{
  PetscFunctionBegin;
  PetscCall(SkuaObjectGetData((PetscObject)A, LOAN, (void **)loan));
  if (*loan) PetscFunctionReturn(PETSC_SUCCESS);
  PetscCall(SkuaObjectCreateData((PetscObject)A, LOAN, sizeof(**loan), ClearLoan, loan));
  (*loan)->original = *SkuaMatInherited(A); /* for a block that an assembly made during the loan */
  PetscFunctionReturn(PETSC_SUCCESS);
}

static PetscErrorCode MatCreateVecs_OnLoan(Mat A, Vec *right, Vec *left)
{
  Vec *const made[] = {right, left};

  PetscFunctionBegin;
  A->ops->getvecs            = NULL;
  const PetscErrorCode error = MatCreateVecs(A, right, left);
  A->ops->getvecs            = MatCreateVecs_OnLoan;
  PetscCall(error);
  for (int k = 0; k < 2 && SkuaVecAllAwake(); k++) {
    if (!made[k]) continue;
    PetscCall(SkuaVecSetMode(*made[k], SKUA_AWAKE));
    PetscCall(SkuaVecAssumeZero(*made[k]));
  }
  PetscFunctionReturn(PETSC_SUCCESS);
}

PetscBool SkuaMatIsOnLoan(Mat A)
{
  return (PetscBool)(A->ops->getvecs == MatCreateVecs_OnLoan);
}

PetscErrorCode SkuaMatIsBorrowable(Mat A, PetscBool *borrowable)
{
  PetscFunctionBegin;
  *borrowable = SkuaMatIsOnLoan(A);
  if (*borrowable || A->ops->getvecs) PetscFunctionReturn(PETSC_SUCCESS);
  PetscCall(SkuaMatIsReadable(A, borrowable));
  if (!*borrowable) PetscCall(SkuaMatTakesStandIn(A, borrowable));
  if (!*borrowable) PetscCall(PetscObjectTypeCompare((PetscObject)A, MATNEST, borrowable)); /* for its vectors */
  if (!SkuaMatIsAttached(A) && SkuaMatIsCustomized(A)) *borrowable = PETSC_FALSE;
  PetscFunctionReturn(PETSC_SUCCESS);
}

/* A itself, and its blocks if it has any. */
static PetscErrorCode GetParts(Mat A, Mat parts[3])
{
  PetscFunctionBegin;
  parts[0] = A;
  parts[1] = parts[2] = NULL;
  if (SkuaMatIsParallel(A)) PetscCall(MatMPIAIJGetSeqAIJ(A, &parts[1], &parts[2], NULL));
  PetscFunctionReturn(PETSC_SUCCESS);
}

static PetscErrorCode Attach(Mat A)
{
  Mat       parts[3];
  Mat_Skua *state;
  Loan     *loan;

  PetscFunctionBegin;
  PetscCall(GetParts(A, parts));
  for (int k = 0; k < 3 && parts[k]; k++) {
    if (SkuaMatIsAttached(parts[k])) continue;
    PetscCall(GetLoan(parts[k], &loan));
    loan->original = *parts[k]->ops;
    PetscCall(SkuaMatAttach(parts[k]));
    parts[k]->spptr = loan->parked;
    loan->parked    = NULL;
  }
  PetscCall(SkuaMatGetState(A, &state));
  if (state->halo) PetscCall(SkuaMatDropHaloIfOutdated(A, state));
  PetscCall(SkuaMatSuspectValues(A));
  PetscFunctionReturn(PETSC_SUCCESS);
}

static PetscErrorCode Park(Mat A)
{
  Mat   parts[3];
  Loan *loan;

  PetscFunctionBegin;
  PetscCall(GetParts(A, parts));
  for (int k = 0; k < 3 && parts[k]; k++) {
    if (!SkuaMatIsAttached(parts[k])) continue;
    PetscCall(GetLoan(parts[k], &loan));
    PetscCall(SkuaMatRevert(parts[k], &loan->original));
    loan->parked    = parts[k]->spptr;
    parts[k]->spptr = NULL;
  }
  PetscFunctionReturn(PETSC_SUCCESS);
}

PetscErrorCode SkuaMatBorrow(Mat A)
{
  PetscBool is_aij, is_other;
  Loan     *loan;

  PetscFunctionBegin;
  PetscCall(SkuaMatIsReadable(A, &is_aij));
  PetscCall(SkuaMatTakesStandIn(A, &is_other));
  PetscCall(GetLoan(A, &loan));
  loan->terms = is_other ? STOOD_IN : is_aij && !SkuaMatIsAttached(A) ? ATTACHED : AS_IT_IS;
  if (loan->terms == ATTACHED) PetscCall(Attach(A));
  if (loan->terms == STOOD_IN) {
    loan->original = *A->ops;
    PetscCall(SkuaMatBeginStandIn(A));
  }
  A->ops->getvecs = MatCreateVecs_OnLoan;
  PetscFunctionReturn(PETSC_SUCCESS);
}

PetscErrorCode SkuaMatGiveBack(Mat A)
{
  Loan *loan;

  PetscFunctionBegin;
  if (SkuaMatIsOnLoan(A)) A->ops->getvecs = NULL;
  PetscCall(GetLoan(A, &loan));
  if (loan->terms == ATTACHED) PetscCall(Park(A));
  if (loan->terms == STOOD_IN) SkuaMatEndStandIn(A, &loan->original);
  PetscFunctionReturn(PETSC_SUCCESS);
}
