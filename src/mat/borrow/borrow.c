/* A program may do anything to its matrix between solves, so only a solve gets to see Skua's operations on it. */
#include "mat/borrow/borrow.h"
#include "mat/borrow/stand_in.h"
#include "mat/mirror/mirror.h"
#include "vec/borrow/adoption.h"

#define BORROWING "Skua_MatBorrowing"

typedef enum { AS_IT_IS, ATTACHED, STOOD_IN } Manner;

typedef struct {
  Manner         manner;
  struct _MatOps original;
  Mat_Skua      *parked; /* between solves, when spptr may be another subclass's */
} Borrowing;

static PetscErrorCode ClearBorrowing(void *data)
{
  Borrowing *borrowing = data;

  PetscFunctionBegin;
  if (borrowing->parked) PetscCall(SkuaMatDropMirror(borrowing->parked));
  PetscCall(PetscFree(borrowing->parked));
  PetscFunctionReturn(PETSC_SUCCESS);
}

static PetscErrorCode GetBorrowing(Mat A, Borrowing **borrowing)
{
  PetscFunctionBegin;
  PetscCall(SkuaObjectGetData((PetscObject)A, BORROWING, (void **)borrowing));
  if (*borrowing) PetscFunctionReturn(PETSC_SUCCESS);
  PetscCall(SkuaObjectCreateData((PetscObject)A, BORROWING, sizeof(**borrowing), ClearBorrowing, borrowing));
  (*borrowing)->original = *SkuaMatInherited(A); /* for a block that an assembly made while its parent was borrowed */
  PetscFunctionReturn(PETSC_SUCCESS);
}

/* A group sets up on the host, and adopts a vector only when a solve uses it. */
static PetscErrorCode MatCreateVecs_Borrowed(Mat A, Vec *right, Vec *left)
{
  Vec *const made[] = {right, left};

  PetscFunctionBegin;
  A->ops->getvecs            = NULL;
  const PetscErrorCode error = MatCreateVecs(A, right, left);
  A->ops->getvecs            = MatCreateVecs_Borrowed;
  PetscCall(error);
  for (int k = 0; k < 2 && SkuaVecGetRegime().awake && !SkuaVecGetRegime().group; k++) {
    if (!made[k]) continue;
    PetscCall(SkuaVecAdopt(*made[k]));
    PetscCall(SkuaVecAssumeZero(*made[k]));
  }
  PetscFunctionReturn(PETSC_SUCCESS);
}

PetscBool SkuaMatIsBorrowed(Mat A)
{
  return (PetscBool)(A->ops->getvecs == MatCreateVecs_Borrowed);
}

PetscErrorCode SkuaMatIsBorrowable(Mat A, PetscBool *borrowable)
{
  PetscFunctionBegin;
  *borrowable = SkuaMatIsBorrowed(A);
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
  Mat        parts[3];
  Mat_Skua  *state;
  Borrowing *borrowing;

  PetscFunctionBegin;
  PetscCall(GetParts(A, parts));
  for (int k = 0; k < 3 && parts[k]; k++) {
    if (SkuaMatIsAttached(parts[k])) continue;
    PetscCall(GetBorrowing(parts[k], &borrowing));
    borrowing->original = *parts[k]->ops;
    PetscCall(SkuaMatAttach(parts[k]));
    parts[k]->spptr   = borrowing->parked;
    borrowing->parked = NULL;
  }
  PetscCall(SkuaMatGetState(A, &state));
  if (state->halo) PetscCall(SkuaMatDropHaloIfOutdated(A, state));
  PetscCall(SkuaMatSuspectValues(A));
  PetscFunctionReturn(PETSC_SUCCESS);
}

static PetscErrorCode Park(Mat A)
{
  Mat        parts[3];
  Borrowing *borrowing;

  PetscFunctionBegin;
  PetscCall(GetParts(A, parts));
  for (int k = 0; k < 3 && parts[k]; k++) {
    if (!SkuaMatIsAttached(parts[k])) continue;
    PetscCall(GetBorrowing(parts[k], &borrowing));
    PetscCall(SkuaMatRevert(parts[k], &borrowing->original));
    borrowing->parked = parts[k]->spptr;
    parts[k]->spptr   = NULL;
  }
  PetscFunctionReturn(PETSC_SUCCESS);
}

PetscErrorCode SkuaMatBorrow(SkuaGroup group, Mat A)
{
  PetscBool  is_aij, is_other;
  Borrowing *borrowing;

  PetscFunctionBegin;
  PetscCall(SkuaMatIsReadable(A, &is_aij));
  PetscCall(SkuaMatTakesStandIn(A, &is_other));
  PetscCall(GetBorrowing(A, &borrowing));
  borrowing->manner = is_other || (is_aij && group) ? STOOD_IN : is_aij && !SkuaMatIsAttached(A) ? ATTACHED : AS_IT_IS;
  if (borrowing->manner == ATTACHED) PetscCall(Attach(A));
  if (borrowing->manner == STOOD_IN) {
    borrowing->original = *A->ops;
    PetscCall(SkuaMatBeginStandIn(group, A));
  }
  A->ops->getvecs = MatCreateVecs_Borrowed;
  PetscFunctionReturn(PETSC_SUCCESS);
}

PetscErrorCode SkuaMatGiveBack(Mat A)
{
  Borrowing *borrowing;

  PetscFunctionBegin;
  if (SkuaMatIsBorrowed(A)) A->ops->getvecs = NULL;
  PetscCall(GetBorrowing(A, &borrowing));
  if (borrowing->manner == ATTACHED) PetscCall(Park(A));
  if (borrowing->manner == STOOD_IN) SkuaMatEndStandIn(A, &borrowing->original);
  PetscFunctionReturn(PETSC_SUCCESS);
}
