/* The V-cycle. Each multiply takes the element-wise steps after it into its kernel, so a level costs four launches on one rank. */
#include "amg/impl.h"

static PetscErrorCode Scale(const SkuaAMGLevel *level, const PetscScalar *r, PetscScalar *x)
{
  return SkuaCheckStatus(NULL, skua_elementwise(level->A->rmap->n, &(skua_operation){SKUA_MULTIPLY, x, {r, level->weight}, {0}}));
}

/* Moves the iterate from *x to *other by one sweep, and swaps the two. */
static PetscErrorCode Sweep(const SkuaAMGLevel *level, SkuaDist A, const PetscScalar *b, PetscScalar **x, PetscScalar **other)
{
  PetscScalar *const from = *x, *const to = *other;

  PetscFunctionBegin;
  PetscCall(SkuaDistMultiply(A, -1, from, b, to));
  PetscCall(Scale(level, to, to));
  SkuaCallDevice(NULL, skua_elementwise(A->rmap->n, &(skua_operation){SKUA_COMBINE_2, to, {to, from}, {1, 1}}));
  *x     = to;
  *other = from;
  PetscFunctionReturn(PETSC_SUCCESS);
}

static PetscErrorCode Cycle(const SkuaAMGLevel *level, PetscInt sweeps, PetscBool transposed, const PetscScalar *b, PetscScalar *result)
{
  const SkuaDist A = transposed ? level->transposed : level->A;
  PetscScalar   *x = level->work, *other = result; /* the sweeps after the first are odd in number, so the last ends in `result` */

  PetscFunctionBegin;
  if (level->direct) {
    PetscCall(SkuaDistMultiply(A, 1, b, NULL, result));
    PetscFunctionReturn(PETSC_SUCCESS);
  }
  PetscCall(Scale(level, b, x));
  for (PetscInt k = 1; k < sweeps; k++) PetscCall(Sweep(level, A, b, &x, &other));
  if (level->P) {
    const SkuaAMGLevel *coarse = level + 1;

    PetscCall(SkuaDistMultiply(A, -1, x, b, other));
    PetscCall(SkuaDistMultiply(level->R, 1, other, NULL, coarse->b));
    PetscCall(Cycle(coarse, sweeps, transposed, coarse->b, coarse->x));
    PetscCall(SkuaDistMultiply(level->P, 1, coarse->x, x, x));
  }
  for (PetscInt k = 0; k < sweeps; k++) PetscCall(Sweep(level, A, b, &x, &other));
  PetscFunctionReturn(PETSC_SUCCESS);
}

static PetscErrorCode TransposeLevel(SkuaAMGLevel *level)
{
  PetscFunctionBegin;
  PetscErrorCode error = SkuaDistUnpack(level->A);
  if (!error) error = SkuaDistTranspose(level->A, &level->transposed);
  SkuaDistDropRows(level->A);
  if (!error) error = SkuaDistPack(level->transposed, &level->transposed->rows, level->packing);
  if (error) PetscCall(SkuaDistDestroy(&level->transposed));
  PetscCall(error);
  SkuaDistDropRows(level->transposed);
  PetscFunctionReturn(PETSC_SUCCESS);
}

PetscErrorCode SkuaAMGCycle(SkuaAMG amg, PetscBool transposed, const PetscScalar *b, PetscScalar *x)
{
  PetscFunctionBegin;
  for (PetscInt l = 0; transposed && l < amg->count; l++)
    if (!amg->level[l].transposed) PetscCall(TransposeLevel(&amg->level[l]));
  PetscCall(Cycle(amg->level, amg->settings.sweeps, transposed, b, x));
  PetscFunctionReturn(PETSC_SUCCESS);
}
