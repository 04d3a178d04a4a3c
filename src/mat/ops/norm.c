/* Norms. The magnitudes are summed along rows as in a multiply, and along columns as in a transposed one. */
#include "interop/vector/norms.h"
#include "mat/ops/ops.h"

static PetscErrorCode FrobeniusNorm(Mat A, const SkuaBlocks *blocks, PetscReal *norm)
{
  PetscReal    of_block[2] = {0, 0};
  skua_layout *layout;

  PetscFunctionBegin;
  for (int b = 0; b < blocks->count; b++) {
    PetscCall(SkuaBlockGetLayout(blocks->block[b], &layout));
    SkuaCallDevice(A, skua_layout_frobenius(layout, &of_block[b]));
  }
  *norm = hypot(of_block[0], of_block[1]);
  PetscFunctionReturn(PETSC_SUCCESS);
}

static PetscErrorCode SumRows(Mat A, const SkuaBlocks *blocks, PetscScalar *sums)
{
  skua_layout *layout;

  PetscFunctionBegin;
  for (int b = 0; b < blocks->count; b++) {
    PetscCall(SkuaBlockGetLayout(blocks->block[b], &layout));
    SkuaCallDevice(A, skua_layout_sum_magnitudes(layout, b ? sums : NULL, sums));
  }
  PetscFunctionReturn(PETSC_SUCCESS);
}

/* A transpose that only the norm needed is not kept. */
static PetscErrorCode SumBlockColumns(Mat block, PetscScalar *sums)
{
  skua_layout *transpose;
  Mat_Skua    *state;

  PetscFunctionBegin;
  PetscCall(SkuaMatGetState(block, &state));
  const PetscBool had = (PetscBool)(state->transpose != NULL);
  PetscCall(SkuaBlockGetTranspose(block, &transpose));
  SkuaCallDevice(block, skua_layout_sum_magnitudes(transpose, NULL, sums));
  if (!had) skua_layout_destroy(&state->transpose);
  PetscFunctionReturn(PETSC_SUCCESS);
}

static PetscErrorCode SumColumns(Mat A, const SkuaBlocks *blocks, PetscScalar *sums)
{
  PetscScalar *ghosts;
  SkuaHalo     halo;

  PetscFunctionBegin;
  PetscCall(SumBlockColumns(blocks->block[SKUA_OWN], sums));
  if (blocks->count == 1) PetscFunctionReturn(PETSC_SUCCESS);
  PetscCall(SkuaMatGetHalo(A, &halo, &ghosts));
  PetscCall(SumBlockColumns(blocks->block[SKUA_GHOST], ghosts));
  PetscCall(SkuaHaloReverseBegin(halo, ghosts));
  PetscCall(SkuaHaloReverseEnd(halo, sums));
  PetscFunctionReturn(PETSC_SUCCESS);
}

static PetscErrorCode MatNorm_Skua(Mat A, NormType type, PetscReal *norm)
{
  const PetscInt           n    = type == NORM_1 ? A->cmap->n : A->rmap->n;
  SKUA_SCOPED PetscScalar *sums = NULL;
  PetscBool                on_device;
  SkuaBlocks               blocks;

  PetscFunctionBegin;
  PetscCall(SkuaMatEditsOnAllDevices(A, &on_device));
  if (!on_device || (type != NORM_FROBENIUS && type != NORM_1 && type != NORM_INFINITY)) {
    PetscCall(SkuaMatInherited(A)->norm(A, type, norm));
    PetscFunctionReturn(PETSC_SUCCESS);
  }
  PetscCall(SkuaMatGetBlocks(A, &blocks));
  if (type == NORM_FROBENIUS) PetscCall(FrobeniusNorm(A, &blocks, norm));
  else {
    PetscCall(SkuaMalloc(A, n, &sums));
    PetscCall((type == NORM_1 ? SumColumns : SumRows)(A, &blocks, sums));
    SkuaCallDevice(A, skua_norm_max(n, sums, norm));
  }
  PetscCall(SkuaJoinNorms(PetscObjectComm((PetscObject)A), type == NORM_FROBENIUS ? NORM_2 : NORM_INFINITY, norm));
  PetscFunctionReturn(PETSC_SUCCESS);
}

const struct _MatOps SkuaMatNormOps = {
    .norm = MatNorm_Skua,
};
