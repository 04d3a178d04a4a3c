/* Keeps the device's copy of a matrix in step with the host's. PETSc changes its arrays in too many places to intercept,
   so a change is seen afterwards, from the state counters. */
#include "mat/impl.h"

static PetscErrorCode TakeStamp(Mat block, SkuaStamp *stamp)
{
  const PetscInt *start, *column;
  PetscScalar    *value;

  PetscFunctionBegin;
  PetscCall(MatSeqAIJGetCSRAndMemType(block, &start, &column, &value, NULL));
  stamp->state         = block->hdr.state;
  stamp->nonzero_state = block->nonzerostate;
  stamp->host          = (skua_csr){block->rmap->n, block->cmap->n, start[block->rmap->n], (PetscInt *)start, (PetscInt *)column, value};
  PetscFunctionReturn(PETSC_SUCCESS);
}

static PetscBool SamePattern(const SkuaStamp *a, const SkuaStamp *b)
{
  return (PetscBool)(a->nonzero_state == b->nonzero_state && a->host.rows == b->host.rows && a->host.columns == b->host.columns &&
                     a->host.entries == b->host.entries && a->host.start == b->host.start && a->host.column == b->host.column);
}

static PetscErrorCode MirrorPattern(Mat block, Mat_Skua *state, const skua_csr *host)
{
  skua_csr csr = {.rows = host->rows, .columns = host->columns, .entries = host->entries};

  PetscFunctionBegin;
  skua_layout_destroy(&state->layout);
  skua_layout_destroy(&state->transpose);
  PetscCall(PetscLogEventBegin(SKUA_MatLayout, block, 0, 0, 0));
  PetscCall(SkuaLendToDevice((PetscObject)block, host->start, (size_t)(host->rows + 1) * sizeof(PetscInt), &csr.start));
  PetscErrorCode error = SkuaLendToDevice((PetscObject)block, host->column, (size_t)host->entries * sizeof(PetscInt), &csr.column);
  if (!error) error = SkuaCheckStatus((PetscObject)block, skua_layout_create(&csr, skua_settings.encoding, &state->layout));
  PetscCall(SkuaTakeBackFromDevice(&csr.start));
  PetscCall(SkuaTakeBackFromDevice(&csr.column));
  PetscCall(PetscLogEventEnd(SKUA_MatLayout, block, 0, 0, 0));
  PetscCall(error);

  const skua_layout_summary made = skua_layout_summarize(state->layout);
  PetscCall(PetscInfo(
      block, "Skua's layout takes %zu bytes. Entries as patterns %" PetscInt_FMT ", offsets %" PetscInt_FMT ", columns %" PetscInt_FMT "\n",
      made.bytes, made.as_patterns, made.as_offsets, made.as_columns));
  PetscFunctionReturn(PETSC_SUCCESS);
}

static PetscErrorCode MirrorValues(Mat block, Mat_Skua *state, const skua_csr *host)
{
  PetscScalar *values;

  PetscFunctionBegin;
  PetscCall(SkuaLendToDevice((PetscObject)block, host->value, (size_t)host->entries * sizeof(PetscScalar), &values));
  SkuaCallDevice(block, skua_layout_set_values(state->layout, values));
  PetscCall(SkuaTakeBackFromDevice(&values));
  state->values_stale    = PETSC_FALSE;
  state->transpose_stale = PETSC_TRUE;
  PetscFunctionReturn(PETSC_SUCCESS);
}

PetscErrorCode SkuaBlockGetLayout(Mat block, skua_layout **layout)
{
  Mat_Skua *state;
  SkuaStamp now;

  PetscFunctionBegin;
  PetscCall(SkuaMatGetState(block, &state));
  PetscCall(TakeStamp(block, &now));
  const PetscBool new_pattern = (PetscBool)(!state->layout || !SamePattern(&state->stamp, &now));
  if (new_pattern || state->stamp.state != now.state || state->stamp.host.value != now.host.value) state->values_stale = PETSC_TRUE;
  if (new_pattern) PetscCall(MirrorPattern(block, state, &now.host));
  state->stamp = now;
  if (state->values_stale) PetscCall(MirrorValues(block, state, &now.host));
  *layout = state->layout;
  PetscFunctionReturn(PETSC_SUCCESS);
}

PetscErrorCode SkuaBlockGetTranspose(Mat block, skua_layout **transpose)
{
  Mat_Skua    *state;
  skua_layout *layout;

  PetscFunctionBegin;
  PetscCall(SkuaBlockGetLayout(block, &layout));
  PetscCall(SkuaMatGetState(block, &state));
  if (!state->transpose) {
    PetscCall(PetscLogEventBegin(SKUA_MatLayout, block, 0, 0, 0));
    SkuaCallDevice(block, skua_layout_create_transpose(layout, skua_settings.encoding, &state->transpose));
    PetscCall(PetscLogEventEnd(SKUA_MatLayout, block, 0, 0, 0));
  } else if (state->transpose_stale) SkuaCallDevice(block, skua_layout_refresh_transpose(layout, state->transpose));
  state->transpose_stale = PETSC_FALSE;
  *transpose             = state->transpose;
  PetscFunctionReturn(PETSC_SUCCESS);
}

/* Assembly can replace a block, so they are attached at each use. They keep the name seqaij, which PETSc's parallel code expects. */
PetscErrorCode SkuaMatGetBlocks(Mat A, SkuaBlocks *blocks)
{
  Mat_Skua *state, *of_block;

  PetscFunctionBegin;
  *blocks = (SkuaBlocks){.diagonal = A};
  if (!SkuaMatIsParallel(A)) PetscFunctionReturn(PETSC_SUCCESS);
  PetscCall(SkuaMatGetState(A, &state));
  PetscCall(MatMPIAIJGetSeqAIJ(A, &blocks->diagonal, &blocks->off_diagonal, &blocks->ghost_columns));
  for (SkuaRole role = SKUA_DIAGONAL_BLOCK; role <= SKUA_OFF_DIAGONAL_BLOCK; role++) {
    const Mat block = role == SKUA_DIAGONAL_BLOCK ? blocks->diagonal : blocks->off_diagonal;

    PetscCall(SkuaMatAttach(block));
    PetscCall(SkuaMatGetState(block, &of_block));
    of_block->role = role;
    if (state->state_seen != A->hdr.state) of_block->values_stale = PETSC_TRUE; /* mpiaij writes to its blocks without telling them */
  }
  state->state_seen = A->hdr.state;
  PetscFunctionReturn(PETSC_SUCCESS);
}

static PetscErrorCode DropHalo(Mat_Skua *state)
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
    PetscCall(DropHalo(state));
    PetscCall(SkuaMatGetBlocks(A, &blocks));
    state->ghost_count = blocks.off_diagonal->cmap->n;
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

PetscErrorCode SkuaMatDropMirror(Mat_Skua *state)
{
  PetscFunctionBegin;
  skua_layout_destroy(&state->layout);
  skua_layout_destroy(&state->transpose);
  PetscCall(DropHalo(state));
  PetscFunctionReturn(PETSC_SUCCESS);
}

/* All ranks must drop the halo together, and only assembly changes what it is for. */
static PetscErrorCode DropHaloIfOutdated(Mat A, Mat_Skua *state)
{
  const PetscInt *columns;
  Mat             off_diagonal;
  PetscBool       same = PETSC_FALSE;

  PetscFunctionBegin;
  PetscCall(MatMPIAIJGetSeqAIJ(A, NULL, &off_diagonal, &columns));
  if (off_diagonal->cmap->n == state->ghost_count) PetscCall(PetscArraycmp(columns, state->ghost_columns, state->ghost_count, &same));
  int everywhere = same;
  PetscCallMPI(MPI_Allreduce(MPI_IN_PLACE, &everywhere, 1, MPI_INT, MPI_LAND, PetscObjectComm((PetscObject)A)));
  if (!everywhere) PetscCall(DropHalo(state));
  PetscFunctionReturn(PETSC_SUCCESS);
}

static PetscErrorCode MatAssemblyEnd_Skua(Mat A, MatAssemblyType type)
{
  Mat_Skua *state;

  PetscFunctionBegin;
  PetscCall(SkuaMatInherited(A)->assemblyend(A, type));
  PetscCall(SkuaMatGetState(A, &state));
  if (type == MAT_FINAL_ASSEMBLY && state->halo) PetscCall(DropHaloIfOutdated(A, state));
  PetscFunctionReturn(PETSC_SUCCESS);
}

/* It is the user's to multiply with, as block Jacobi does, so it gets A's type of vector. */
static PetscErrorCode MatGetDiagonalBlock_Skua(Mat A, Mat *block)
{
  SkuaBlocks blocks;

  PetscFunctionBegin;
  PetscCall(SkuaMatGetBlocks(A, &blocks));
  if (blocks.diagonal != A) PetscCall(MatSetVecType(blocks.diagonal, A->defaultvectype));
  *block = blocks.diagonal;
  PetscFunctionReturn(PETSC_SUCCESS);
}

/* It changes values, and no state. */
PetscErrorCode MatRetrieveValues_Skua(Mat A)
{
  PetscFunctionBegin;
  PetscCall(((PetscErrorCode(*)(Mat))SkuaMatInheritedFunction(A, "MatRetrieveValues_C"))(A));
  PetscCall(PetscObjectStateIncrease((PetscObject)A));
  PetscFunctionReturn(PETSC_SUCCESS);
}

const struct _MatOps SkuaMatMirrorOps = {
    .assemblyend      = MatAssemblyEnd_Skua,
    .getdiagonalblock = MatGetDiagonalBlock_Skua,
};
