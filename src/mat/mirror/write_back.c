/* PETSc reads its arrays directly, so an edit on the device is written back before it returns. Both copies are then the same,
   and the rises of the state counters that follow must not be taken for changes. */
#include "device/lock.h"
#include "mat/mirror/mirror.h"

static PetscErrorCode LeastLikeness(Mat A, SkuaLikeness *least)
{
  SkuaBlocks   blocks;
  SkuaLikeness likeness;

  PetscFunctionBegin;
  *least = SKUA_SAME;
  PetscCall(SkuaMatGetBlocks(A, &blocks));
  for (int b = 0; b < blocks.count; b++) {
    PetscCall(SkuaBlockCompare(blocks.block[b], &likeness));
    *least = PetscMin(*least, likeness);
  }
  PetscFunctionReturn(PETSC_SUCCESS);
}

/* A block is edited by its parent, or else on the host: mpiaij calls its operations in ways that raise no state. */
PetscErrorCode SkuaMatEditsOnDevice(Mat A, PetscBool *on_device)
{
  SkuaLikeness likeness = SKUA_UNLIKE;
  Mat_Skua    *state;

  PetscFunctionBegin;
  PetscCall(SkuaMatGetState(A, &state));
  if (skua_settings.separate && A->assembled && !A->factortype && state->role == SKUA_WHOLE) PetscCall(LeastLikeness(A, &likeness));
  *on_device = (PetscBool)(likeness == SKUA_SAME);
  PetscFunctionReturn(PETSC_SUCCESS);
}

PetscErrorCode SkuaMatEditsOnAllDevices(Mat A, PetscBool *on_device)
{
  PetscFunctionBegin;
  PetscCall(SkuaMatEditsOnDevice(A, on_device));
  PetscCall(SkuaOnAllRanks(A, on_device));
  PetscFunctionReturn(PETSC_SUCCESS);
}

/* Only an array that PETSc allocated may be page-locked, because Skua sees PETSc free it. A program can free or reallocate its own at any
   time. For those, as in MatCreateSeqAIJWithArrays(), PETSc reports that it has allocated no entries. */
static PetscErrorCode LockValues(Mat block, const skua_csr *host)
{
  MatInfo info;

  PetscFunctionBegin;
  PetscCall(SkuaMatInherited(block)->getinfo(block, MAT_LOCAL, &info));
  if (info.nz_allocated >= host->entries) PetscCall(SkuaLockArray(host->value, (size_t)host->entries * sizeof(PetscScalar)));
  PetscFunctionReturn(PETSC_SUCCESS);
}

/* Locking costs as much as a slow copy, so it waits for a second one. Restoring the array drops SOR's cached diagonal. */
static PetscErrorCode WriteBack(Mat block, const PetscScalar *values)
{
  Mat_Skua    *state;
  SkuaStamp    now = {.state = 0};
  PetscScalar *host;

  PetscFunctionBegin;
  PetscCall(SkuaMatGetState(block, &state));
  PetscCall(SkuaBlockTakeStamp(block, &now));
  PetscCall(MatSeqAIJGetArray(block, &host));
  if (state->written_back && host == state->stamp.host.value) PetscCall(LockValues(block, &now.host));
  state->written_back = PETSC_TRUE;
  PetscCall(SkuaCopyToHost(host, values, (size_t)now.host.entries * sizeof(PetscScalar)));
  PetscCall(MatSeqAIJRestoreArray(block, &host));
  PetscFunctionReturn(PETSC_SUCCESS);
}

PetscErrorCode SkuaMatConfirmMirror(Mat A, SkuaSequel sequel)
{
  SkuaBlocks blocks;
  Mat_Skua  *state;

  PetscFunctionBegin;
  PetscCall(PetscObjectStateIncrease((PetscObject)A));
  PetscCall(SkuaMatGetBlocks(A, &blocks));
  for (int b = 0; b < blocks.count; b++) {
    PetscCall(SkuaMatGetState(blocks.block[b], &state));
    PetscCall(SkuaBlockTakeStamp(blocks.block[b], &state->stamp));
    SkuaBlockNoteValues(state);
  }
  PetscCall(SkuaMatGetState(A, &state));
  state->assembly_is_empty = (PetscBool)(sequel == SKUA_THEN_ASSEMBLY);
  if (sequel == SKUA_THEN_STATE_RISES) {
    state->stamp.state++;
    state->state_seen++;
  }
  PetscFunctionReturn(PETSC_SUCCESS);
}

PetscErrorCode SkuaMatBeginEdit(Mat A, SkuaEdit *edit)
{
  PetscInt most = 0;

  PetscFunctionBegin;
  PetscCall(SkuaMatGetBlocks(A, &edit->blocks));
  for (int b = 0; b < edit->blocks.count; b++) {
    PetscCall(SkuaBlockGetLayout(edit->blocks.block[b], &edit->layout[b]));
    most = PetscMax(most, skua_layout_summarize(edit->layout[b]).entries);
  }
  PetscCall(SkuaMalloc(A, most, &edit->buffer));
  PetscFunctionReturn(PETSC_SUCCESS);
}

PetscErrorCode SkuaMatEndEdit(Mat A, SkuaEdit *edit)
{
  PetscFunctionBegin;
  for (int b = 0; b < edit->blocks.count; b++) {
    SkuaCallDevice(A, skua_layout_get_values(edit->layout[b], edit->buffer));
    PetscCall(WriteBack(edit->blocks.block[b], edit->buffer));
  }
  PetscCall(SkuaMatConfirmMirror(A, SKUA_THEN_NOTHING));
  PetscFunctionReturn(PETSC_SUCCESS);
}

void SkuaMatLeaveEdit(SkuaEdit *edit)
{
  SkuaFreeScoped(&edit->buffer);
}

PetscErrorCode SkuaMatWriteBack(Mat A, PetscScalar *const values[2])
{
  SkuaBlocks blocks;

  PetscFunctionBegin;
  PetscCall(SkuaMatGetBlocks(A, &blocks));
  for (int b = 0; b < blocks.count; b++) PetscCall(WriteBack(blocks.block[b], values[b]));
  PetscCall(PetscObjectStateIncrease((PetscObject)A));
  PetscFunctionReturn(PETSC_SUCCESS);
}

PetscErrorCode SkuaMatMirrorValues(Mat A, PetscScalar *const values[2])
{
  SkuaBlocks   blocks;
  skua_layout *layout;

  PetscFunctionBegin;
  PetscCall(SkuaMatGetBlocks(A, &blocks));
  for (int b = 0; b < blocks.count; b++) {
    PetscCall(SkuaBlockGetPattern(blocks.block[b], &layout));
    SkuaCallDevice(A, skua_layout_set_values(layout, values[b]));
  }
  PetscCall(SkuaMatConfirmMirror(A, SKUA_THEN_NOTHING));
  PetscFunctionReturn(PETSC_SUCCESS);
}

PetscErrorCode SkuaMatAssembleLocally(Mat A)
{
  const PetscBool stays_local = A->nooffprocentries;

  PetscFunctionBegin;
  A->nooffprocentries = PETSC_TRUE;
  PetscCall(MatAssemblyBegin(A, MAT_FINAL_ASSEMBLY));
  PetscCall(MatAssemblyEnd(A, MAT_FINAL_ASSEMBLY));
  A->nooffprocentries = stays_local;
  PetscFunctionReturn(PETSC_SUCCESS);
}

PetscErrorCode SkuaMatReassemble(Mat A)
{
  PetscFunctionBegin;
  PetscCall(SkuaMatConfirmMirror(A, SKUA_THEN_ASSEMBLY));
  PetscCall(SkuaMatAssembleLocally(A));
  PetscFunctionReturn(PETSC_SUCCESS);
}

static PetscErrorCode HashesAgree(Mat A, PetscBool *same)
{
  SkuaBlocks blocks;

  PetscFunctionBegin;
  PetscCall(SkuaMatGetBlocks(A, &blocks));
  *same = PETSC_TRUE;
  for (int b = 0; b < blocks.count && *same; b++) PetscCall(SkuaBlockHashesAgree(blocks.block[b], same));
  PetscFunctionReturn(PETSC_SUCCESS);
}

/* An assembly with no MatSetValues() before it may still announce a direct write to the arrays, as finite-difference
   colouring does. Unless Skua itself asked for it, the values are compared. */
static PetscErrorCode MatAssemblyEnd_Skua(Mat A, MatAssemblyType type)
{
  SkuaLikeness before = SKUA_UNLIKE, after = SKUA_UNLIKE;
  Mat_Skua    *state;

  PetscFunctionBegin;
  PetscCall(SkuaMatGetState(A, &state));
  PetscBool same           = state->assembly_is_empty;
  state->assembly_is_empty = PETSC_FALSE;
  if (type == MAT_FINAL_ASSEMBLY && A->was_assembled && (same || (skua_settings.separate && state->role == SKUA_WHOLE)))
    PetscCall(LeastLikeness(A, &before));
  PetscCall(SkuaMatInherited(A)->assemblyend(A, type));
  if (type == MAT_FINAL_ASSEMBLY && state->halo) PetscCall(SkuaMatDropHaloIfOutdated(A, state));

  /* MatZeroRows() and others call this operation themselves, on a matrix that stays assembled. No rise follows then. */
  if (before == SKUA_SAME && A->insertmode == NOT_SET_VALUES && !A->assembled) PetscCall(LeastLikeness(A, &after));
  if (after == SKUA_UNLIKE) PetscFunctionReturn(PETSC_SUCCESS);
  if (!same) PetscCall(HashesAgree(A, &same));
  if (same) PetscCall(SkuaMatConfirmMirror(A, SKUA_THEN_STATE_RISES));
  PetscFunctionReturn(PETSC_SUCCESS);
}

const struct _MatOps SkuaMatWriteBackOps = {
    .assemblyend = MatAssemblyEnd_Skua,
};
