/* PETSc reads its arrays directly, so an edit on the device is written back before it returns. */
#include "device/lock.h"
#include "mat/mirror/mirror.h"

/* A parallel matrix's block is edited on the device only as part of the whole. An operation on the block alone runs on the host, because
   mpiaij calls those without raising the block's state. */
PetscErrorCode SkuaMatEditsOnDevice(Mat A, PetscBool *on_device)
{
  SkuaLikeness likeness = SKUA_UNLIKE;
  Mat_Skua    *state;

  PetscFunctionBegin;
  PetscCall(SkuaMatGetState(A, &state));
  if (skua_settings.separate && A->assembled && !A->factortype && state->role == SKUA_WHOLE) PetscCall(SkuaMatCompare(A, &likeness));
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
  state->written_back    = PETSC_TRUE;
  state->rise_is_suspect = PETSC_FALSE;
  PetscCall(SkuaCopyToHost(host, values, (size_t)now.host.entries * sizeof(PetscScalar)));
  PetscCall(MatSeqAIJRestoreArray(block, &host));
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
  PetscCall(SkuaMatConfirmMirror(A));
  PetscFunctionReturn(PETSC_SUCCESS);
}

void SkuaMatLeaveEdit(SkuaEdit *edit)
{
  SkuaFreeScoped(&edit->buffer);
}

PetscErrorCode SkuaMatWriteBack(Mat A, const PetscScalar *const values[2])
{
  SkuaBlocks blocks;

  PetscFunctionBegin;
  PetscCall(SkuaMatGetBlocks(A, &blocks));
  for (int b = 0; b < blocks.count; b++) PetscCall(WriteBack(blocks.block[b], values[b]));
  PetscCall(PetscObjectStateIncrease((PetscObject)A));
  PetscFunctionReturn(PETSC_SUCCESS);
}

PetscErrorCode SkuaMatMirrorValues(Mat A, const PetscScalar *const values[2])
{
  SkuaBlocks   blocks;
  skua_layout *layout;

  PetscFunctionBegin;
  PetscCall(SkuaMatGetBlocks(A, &blocks));
  for (int b = 0; b < blocks.count; b++) {
    PetscCall(SkuaBlockGetPattern(blocks.block[b], &layout));
    SkuaCallDevice(A, skua_layout_set_values(layout, values[b]));
  }
  PetscCall(SkuaMatConfirmMirror(A));
  PetscFunctionReturn(PETSC_SUCCESS);
}
