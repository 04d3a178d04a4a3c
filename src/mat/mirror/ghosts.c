/* The halo of a parallel matrix: the entries of x, on other ranks, that its off-diagonal block multiplies. */
#include "mat/mirror/mirror.h"

PetscErrorCode SkuaMatDropHalo(Mat_Skua *state)
{
  PetscFunctionBegin;
  PetscCall(SkuaHaloDestroy(&state->halo));
  PetscCall(SkuaFree(state->ghosts));
  PetscCall(PetscFree(state->ghost_columns));
  PetscFunctionReturn(PETSC_SUCCESS);
}

PetscErrorCode SkuaMatGetHalo(Mat A, SkuaHalo *halo, PetscScalar **ghosts)
{
  Mat_Skua  *state;
  SkuaBlocks blocks;
  PetscSF    sf;

  PetscFunctionBegin;
  PetscCall(SkuaMatGetState(A, &state));
  if (!state->halo) {
    PetscCall(SkuaMatDropHalo(state));
    PetscCall(SkuaMatGetBlocks(A, &blocks));
    state->ghost_count = blocks.ghost_count;
    PetscCall(PetscMalloc1(state->ghost_count, &state->ghost_columns));
    PetscCall(PetscArraycpy(state->ghost_columns, blocks.ghost_columns, state->ghost_count));
    PetscCall(SkuaMalloc(A, state->ghost_count, &state->ghosts));
    PetscCall(PetscSFCreate(PetscObjectComm((PetscObject)A), &sf));
    PetscCall(PetscSFSetGraphLayout(sf, A->cmap, state->ghost_count, NULL, PETSC_OWN_POINTER, state->ghost_columns));
    PetscCall(SkuaHaloCreate(sf, &state->halo));
    PetscCall(PetscSFDestroy(&sf));
  }
  *halo   = state->halo;
  *ghosts = state->ghosts;
  PetscFunctionReturn(PETSC_SUCCESS);
}

PetscErrorCode SkuaMatDropHaloIfOutdated(Mat A, Mat_Skua *state)
{
  const PetscInt *columns;
  Mat             off_diagonal;
  PetscBool       same = PETSC_FALSE;

  PetscFunctionBegin;
  PetscCall(MatMPIAIJGetSeqAIJ(A, NULL, &off_diagonal, &columns));
  if (off_diagonal->cmap->n == state->ghost_count) PetscCall(PetscArraycmp(columns, state->ghost_columns, state->ghost_count, &same));
  PetscCall(SkuaOnAllRanks(A, &same));
  if (!same) PetscCall(SkuaMatDropHalo(state));
  PetscFunctionReturn(PETSC_SUCCESS);
}
