/* Keeps the device's copy of a matrix in step with the host's. PETSc changes its arrays in too many places to intercept,
   so a change is seen afterwards, from the state counters. */
#include "device/lock.h"
#include "interop/layout/fingerprint.h"
#include "mat/mirror/mirror.h"

static struct {
  PetscInt64 versions; /* given out so far */
} mirrors;

PetscErrorCode SkuaBlockTakeStamp(Mat block, SkuaStamp *stamp)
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

PetscBool SkuaStampsHaveSamePattern(const SkuaStamp *a, const SkuaStamp *b)
{
  return (PetscBool)(a->nonzero_state == b->nonzero_state && a->host.rows == b->host.rows && a->host.columns == b->host.columns &&
                     a->host.entries == b->host.entries && a->host.start == b->host.start && a->host.column == b->host.column);
}

PetscErrorCode SkuaBlockMirrorPattern(Mat block, const skua_csr *pattern)
{
  Mat_Skua *state;

  PetscFunctionBegin;
  PetscCall(SkuaMatGetState(block, &state));
  skua_layout_destroy(&state->layout);
  skua_layout_destroy(&state->transpose);
  state->values_stale    = PETSC_TRUE;
  state->rise_is_suspect = PETSC_FALSE;
  PetscCall(SkuaBlockTakeStamp(block, &state->stamp));
  PetscCall(PetscLogEventBegin(skua_events.layout, block, 0, 0, 0));
  const skua_status status = skua_layout_create(pattern, skua_settings.encoding, &state->layout);
  PetscCall(PetscLogEventEnd(skua_events.layout, block, 0, 0, 0));
  SkuaCallDevice(block, status);

  const skua_layout_summary made = skua_layout_summarize(state->layout);
  PetscCall(PetscInfo(block,
                      "Skua's layout takes %zu bytes. Entries as patterns %" PetscInt_FMT ", offsets %" PetscInt_FMT
                      ", columns %" PetscInt_FMT ", in blocks of %d\n",
                      made.bytes, made.as_patterns, made.as_offsets, made.as_columns, made.block));
  PetscFunctionReturn(PETSC_SUCCESS);
}

/* The old layouts go first, to make room. */
static PetscErrorCode UploadPattern(Mat block, Mat_Skua *state, skua_csr host)
{
  skua_csr csr = {.rows = host.rows, .columns = host.columns, .entries = host.entries};

  PetscFunctionBegin;
  skua_layout_destroy(&state->layout);
  skua_layout_destroy(&state->transpose);
  PetscCall(SkuaStageOnDevice((PetscObject)block, host.start, (size_t)(host.rows + 1) * sizeof(PetscInt), &csr.start));
  PetscErrorCode error = SkuaStageOnDevice((PetscObject)block, host.column, (size_t)host.entries * sizeof(PetscInt), &csr.column);
  if (!error) error = SkuaBlockMirrorPattern(block, &csr);
  PetscCall(SkuaUnstage(&csr.start));
  PetscCall(SkuaUnstage(&csr.column));
  PetscCall(error);
  PetscFunctionReturn(PETSC_SUCCESS);
}

void SkuaBlockNoteValues(Mat_Skua *state)
{
  state->values_stale    = PETSC_FALSE;
  state->rise_is_suspect = PETSC_FALSE;
  state->transpose_stale = PETSC_TRUE;
  state->version         = ++mirrors.versions;
}

static PetscErrorCode MirrorValues(Mat block, Mat_Skua *state, const skua_csr *host)
{
  PetscScalar *values;

  PetscFunctionBegin;
  PetscCall(SkuaStageOnDevice((PetscObject)block, host->value, (size_t)host->entries * sizeof(PetscScalar), &values));
  SkuaCallDevice(block, skua_layout_set_values(state->layout, values));
  PetscCall(SkuaUnstage(&values));
  SkuaBlockNoteValues(state);
  PetscFunctionReturn(PETSC_SUCCESS);
}

static PetscBool SameValues(const SkuaStamp *a, const SkuaStamp *b)
{
  return (PetscBool)(a->state == b->state && a->host.value == b->host.value);
}

/* A device too full for its hash counts as a difference. */
static PetscBool HashesAgree(const skua_layout *layout, const skua_csr *host)
{
  bool same = false;

  return (PetscBool)(skua_layout_has_values(layout, host->value, SkuaDeviceThreads(), &same) == SKUA_OK && same);
}

PetscErrorCode SkuaBlockCompare(Mat block, SkuaLikeness *likeness)
{
  Mat_Skua *state;
  SkuaStamp now = {.state = 0};

  PetscFunctionBegin;
  PetscCall(SkuaMatGetState(block, &state));
  const PetscBool values_suspect = state->values_suspect, rise_is_suspect = state->rise_is_suspect;
  state->values_suspect = state->rise_is_suspect = PETSC_FALSE;
  *likeness                                      = SKUA_UNLIKE;
  if (!state->layout) PetscFunctionReturn(PETSC_SUCCESS);
  PetscCall(SkuaBlockTakeStamp(block, &now));
  if (!SkuaStampsHaveSamePattern(&state->stamp, &now)) PetscFunctionReturn(PETSC_SUCCESS);
  PetscBool same = (PetscBool)(!state->values_stale && SameValues(&state->stamp, &now));
  if (same ? values_suspect : rise_is_suspect) {
    same                = HashesAgree(state->layout, &now.host);
    state->values_stale = (PetscBool)!same;
    state->stamp        = now;
  }
  *likeness = same ? SKUA_SAME : SKUA_SAME_PATTERN;
  PetscFunctionReturn(PETSC_SUCCESS);
}

PetscErrorCode SkuaMatSuspectValues(Mat A)
{
  SkuaBlocks blocks;
  Mat_Skua  *state;

  PetscFunctionBegin;
  if (!skua_settings.switched_on || skua_settings.trust_state || !SkuaMatIsAttached(A)) PetscFunctionReturn(PETSC_SUCCESS);
  PetscCall(SkuaMatGetBlocks(A, &blocks));
  for (int b = 0; b < blocks.count; b++) {
    PetscCall(SkuaMatGetState(blocks.block[b], &state));
    state->values_suspect = PETSC_TRUE;
  }
  PetscFunctionReturn(PETSC_SUCCESS);
}

PetscErrorCode SkuaBlockGetPattern(Mat block, skua_layout **layout)
{
  Mat_Skua    *state;
  SkuaLikeness likeness;

  PetscFunctionBegin;
  PetscCall(SkuaMatGetState(block, &state));
  PetscCall(SkuaBlockCompare(block, &likeness));
  if (likeness != SKUA_SAME) {
    state->values_stale = PETSC_TRUE;
    PetscCall(SkuaBlockTakeStamp(block, &state->stamp));
  }
  if (likeness == SKUA_UNLIKE) PetscCall(UploadPattern(block, state, state->stamp.host));
  *layout = state->layout;
  PetscFunctionReturn(PETSC_SUCCESS);
}

PetscErrorCode SkuaBlockGetLayout(Mat block, skua_layout **layout)
{
  Mat_Skua *state;

  PetscFunctionBegin;
  PetscCall(SkuaBlockGetPattern(block, layout));
  PetscCall(SkuaMatGetState(block, &state));
  if (state->values_stale) PetscCall(MirrorValues(block, state, &state->stamp.host));
  PetscFunctionReturn(PETSC_SUCCESS);
}

PetscErrorCode SkuaBlockGetLayoutOnTrust(Mat block, skua_layout **layout)
{
  Mat_Skua *state;

  PetscFunctionBegin;
  PetscCall(SkuaMatGetState(block, &state));
  const PetscBool  suspect = state->values_suspect;
  const PetscInt64 version = state->version;
  state->values_suspect    = PETSC_FALSE;
  PetscCall(SkuaBlockGetLayout(block, layout));
  state->values_suspect = (PetscBool)(suspect && state->version == version);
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
    PetscCall(PetscLogEventBegin(skua_events.layout, block, 0, 0, 0));
    SkuaCallDevice(block, skua_layout_create_transpose(layout, skua_settings.encoding, &state->transpose));
    PetscCall(PetscLogEventEnd(skua_events.layout, block, 0, 0, 0));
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
  *blocks = (SkuaBlocks){.count = 1, .block = {A}};
  if (!SkuaMatIsParallel(A)) PetscFunctionReturn(PETSC_SUCCESS);
  blocks->count = 2;
  PetscCall(MatMPIAIJGetSeqAIJ(A, &blocks->block[SKUA_OWN], &blocks->block[SKUA_GHOST], &blocks->ghost_columns));
  blocks->ghost_count = blocks->block[SKUA_GHOST]->cmap->n;
  if (!SkuaMatIsAttached(A)) PetscFunctionReturn(PETSC_SUCCESS);
  PetscCall(SkuaMatGetState(A, &state));
  for (int b = 0; b < 2; b++) {
    PetscCall(SkuaMatAttach(blocks->block[b]));
    PetscCall(SkuaMatGetState(blocks->block[b], &of_block));
    of_block->role = b == SKUA_OWN ? SKUA_DIAGONAL_BLOCK : SKUA_OFF_DIAGONAL_BLOCK;
    if (state->state_seen != A->hdr.state) of_block->values_stale = PETSC_TRUE; /* mpiaij writes to its blocks without telling them */
  }
  state->state_seen = A->hdr.state;
  PetscFunctionReturn(PETSC_SUCCESS);
}

PetscErrorCode SkuaMatDropMirror(Mat_Skua *state)
{
  PetscFunctionBegin;
  skua_layout_destroy(&state->layout);
  skua_layout_destroy(&state->transpose);
  SkuaUnlockArray(state->stamp.host.value);
  PetscCall(SkuaMatDropHalo(state));
  PetscCall(VecDestroy(&state->scratch));
  PetscFunctionReturn(PETSC_SUCCESS);
}

/* A program may multiply with the block, as block Jacobi does, so it gets A's type of vector. */
static PetscErrorCode MatGetDiagonalBlock_Skua(Mat A, Mat *block)
{
  SkuaBlocks blocks;

  PetscFunctionBegin;
  PetscCall(SkuaMatGetBlocks(A, &blocks));
  *block = blocks.block[SKUA_OWN];
  if (*block != A) PetscCall(MatSetVecType(*block, A->defaultvectype));
  PetscFunctionReturn(PETSC_SUCCESS);
}

/* PETSc's own changes the values without raising the state. */
PetscErrorCode MatRetrieveValues_Skua(Mat A)
{
  PetscFunctionBegin;
  PetscCall(((PetscErrorCode(*)(Mat))SkuaMatInheritedFunction(A, "MatRetrieveValues_C"))(A));
  PetscCall(PetscObjectStateIncrease((PetscObject)A));
  PetscFunctionReturn(PETSC_SUCCESS);
}

const struct _MatOps SkuaMatMirrorOps = {
    .getdiagonalblock = MatGetDiagonalBlock_Skua,
};
