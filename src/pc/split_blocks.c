/* A multiplicative or Schur field split multiplies with blocks that it cuts from its operators, and has no call that gives them all out.
   A solve on the device must borrow them, so they are noted as they are cut. */
#include "mat/borrow/borrow.h"
#include "pc/pc.h"

typedef struct {
  struct _PCOps standard;
  PetscInt      count, capacity;
  Mat          *block; /* referenced */
} Split;

/* On an operator, while its split is set up. */
typedef struct {
  struct _MatOps standard;
  Split         *split;
} Cutter;

static const SkuaWrapper on_split, on_operator;

static PetscErrorCode Note(Split *split, Mat block)
{
  PetscFunctionBegin;
  for (PetscInt k = 0; k < split->count; k++)
    if (split->block[k] == block) PetscFunctionReturn(PETSC_SUCCESS);
  if (split->count == split->capacity) {
    split->capacity = 2 * split->capacity + 8;
    PetscCall(PetscRealloc(split->capacity * sizeof(Mat), &split->block));
  }
  PetscCall(PetscObjectReference((PetscObject)block));
  split->block[split->count++] = block;
  PetscFunctionReturn(PETSC_SUCCESS);
}

static PetscErrorCode DropUnused(Split *split)
{
  PetscFunctionBegin;
  for (PetscInt k = split->count - 1; k >= 0; k--) {
    if (split->block[k]->hdr.refct > 1) continue;
    PetscCall(MatDestroy(&split->block[k]));
    split->block[k] = split->block[--split->count];
  }
  PetscFunctionReturn(PETSC_SUCCESS);
}

static PetscErrorCode ClearSplit(void *data)
{
  Split *split = data;

  PetscFunctionBegin;
  while (split->count) PetscCall(MatDestroy(&split->block[--split->count]));
  PetscCall(PetscFree(split->block));
  split->capacity = 0;
  PetscFunctionReturn(PETSC_SUCCESS);
}

static PetscErrorCode Watch(Mat A, Split *split)
{
  Cutter *cutter;

  PetscFunctionBegin;
  PetscCall(SkuaWrap(A, &on_operator, &cutter));
  cutter->split = split;
  PetscFunctionReturn(PETSC_SUCCESS);
}

/* Unwraps first: seqaij has no such operation, and MatCreateSubMatrix() does the work itself only while the slot is empty. */
static PetscErrorCode MatCreateSubMatrix_Noted(Mat A, IS rows, IS columns, MatReuse reuse, Mat *block)
{
  Cutter *cutter;

  PetscFunctionBegin;
  PetscCall(SkuaGetWrapperData(A, &on_operator, &cutter));
  Split *const split = cutter->split;
  PetscCall(SkuaUnwrap(A));
  PetscCall(A->ops->createsubmatrix ? A->ops->createsubmatrix(A, rows, columns, reuse, block)
                                    : MatCreateSubMatrix(A, rows, columns, reuse, block));
  PetscCall(Watch(A, split));
  PetscCall(Note(split, *block));
  PetscFunctionReturn(PETSC_SUCCESS);
}

static PetscErrorCode PCSetUp_Split(PC pc)
{
  const Mat operators[] = {pc->pmat, pc->mat != pc->pmat ? pc->mat : NULL};
  PetscBool watched[]   = {PETSC_FALSE, PETSC_FALSE};
  Split    *split;

  PetscFunctionBegin;
  PetscCall(SkuaGetWrapperData(pc, &on_split, &split));
  for (int k = 0; k < 2 && operators[k]; k++) {
    PetscBool nested; /* its blocks are borrowed with it */

    PetscCall(PetscObjectTypeCompare((PetscObject)operators[k], MATNEST, &nested));
    if (!nested && (skua_settings.switched_on || SkuaMatIsAttached(operators[k])))
      PetscCall(SkuaMatIsBorrowable(operators[k], &watched[k]));
    if (watched[k]) PetscCall(Watch(operators[k], split));
  }
  const PetscErrorCode error = split->standard.setup(pc);
  for (int k = 0; k < 2; k++)
    if (watched[k]) PetscCall(SkuaUnwrap(operators[k]));
  PetscCall(error);
  PetscCall(DropUnused(split));
  PetscFunctionReturn(PETSC_SUCCESS);
}

static PetscErrorCode PCReset_Split(PC pc)
{
  Split *split;

  PetscFunctionBegin;
  PetscCall(SkuaGetWrapperData(pc, &on_split, &split));
  PetscCall(ClearSplit(split));
  PetscCall(split->standard.reset(pc));
  PetscFunctionReturn(PETSC_SUCCESS);
}

PetscErrorCode SkuaPCFieldSplitGetBlocks(PC pc, PetscInt *count, const Mat **blocks)
{
  Split *split;

  PetscFunctionBegin;
  PetscCall(SkuaGetWrapperData(pc, &on_split, &split));
  *count  = split ? split->count : 0;
  *blocks = split ? split->block : NULL;
  PetscFunctionReturn(PETSC_SUCCESS);
}

static const struct _PCOps  split_operations    = {.setup = PCSetUp_Split, .reset = PCReset_Split};
static const struct _MatOps operator_operations = {.createsubmatrix = MatCreateSubMatrix_Noted};

static const SkuaWrapper on_split    = {SKUA_WRAPPER(split_operations, Split), .clear = ClearSplit};
static const SkuaWrapper on_operator = {SKUA_WRAPPER(operator_operations, Cutter), .fills_slots = PETSC_TRUE};

PetscErrorCode SkuaWrapSplitBlocks(void)
{
  return SkuaWrapType(&PCList, PCFIELDSPLIT, &on_split);
}
