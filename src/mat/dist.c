/* A copy of a matrix that lives on the device alone. */
#include "interop/csr/columns.h"
#include "mat/borrow/borrow.h"
#include "mat/borrow/stand_in.h"
#include "mat/mirror/mirror.h"

static PetscErrorCode UploadBlock(Mat block, skua_csr *csr)
{
  SkuaStamp stamp = {.state = 0};

  PetscFunctionBegin;
  PetscCall(SkuaBlockTakeStamp(block, &stamp));
  *csr = (skua_csr){.rows = stamp.host.rows, .columns = stamp.host.columns, .entries = stamp.host.entries};
  PetscCall(SkuaMallocCopy(block, csr->rows + 1, stamp.host.start, &csr->start));
  PetscCall(SkuaMallocCopy(block, csr->entries, stamp.host.column, &csr->column));
  PetscCall(SkuaMallocCopy(block, csr->entries, stamp.host.value, &csr->value));
  PetscFunctionReturn(PETSC_SUCCESS);
}

static PetscErrorCode UnpackBlock(Mat block, skua_csr *csr)
{
  skua_layout *layout;

  PetscFunctionBegin;
  PetscCall(SkuaBlockGetLayoutOnTrust(block, &layout));
  SkuaCallDevice(block, skua_layout_unpack(layout, csr));
  PetscFunctionReturn(PETSC_SUCCESS);
}

static PetscErrorCode CreateFromAIJ(Mat A, SkuaDist *copy)
{
  PetscErrorCode (*const get)(Mat, skua_csr *) = SkuaMatIsAttached(A) ? UnpackBlock : UploadBlock;
  SkuaBlocks blocks;
  SKUA_CSR(own);
  SKUA_CSR(others);
  SKUA_CSR(whole);

  PetscFunctionBegin;
  PetscCall(SkuaMatGetBlocks(A, &blocks));
  PetscCall(get(blocks.block[SKUA_OWN], blocks.ghost_count ? &own : &whole));
  if (blocks.ghost_count) {
    PetscCall(get(blocks.block[SKUA_GHOST], &others));
    SkuaCallDevice(A, skua_csr_join((skua_csr[]){own, others}, &whole));
  }
  PetscCall(SkuaDistCreateWithGhosts(A->rmap, A->cmap, &whole, blocks.ghost_columns, copy));
  PetscFunctionReturn(PETSC_SUCCESS);
}

/* Versions only rise, so their sum changes if any does. */
static PetscErrorCode GetVersion(Mat A, PetscErrorCode (*update)(Mat, skua_layout **), PetscInt64 *version)
{
  SkuaBlocks   blocks;
  Mat_Skua    *state;
  skua_layout *layout;

  PetscFunctionBegin;
  PetscCall(SkuaMatGetBlocks(A, &blocks));
  *version = 0;
  for (int b = 0; b < blocks.count; b++) {
    PetscCall(update(blocks.block[b], &layout));
    PetscCall(SkuaMatGetState(blocks.block[b], &state));
    *version += state->version;
  }
  PetscFunctionReturn(PETSC_SUCCESS);
}

PetscErrorCode SkuaMatCheckTrust(Mat A, SkuaMatTrust *on_trust, PetscBool *deserved)
{
  const PetscBool borrows  = (PetscBool)!SkuaMatIsAttached(A);
  PetscBool       readable = PETSC_TRUE;
  PetscInt64      version  = 0;

  PetscFunctionBegin;
  *deserved = PETSC_TRUE;
  if (!on_trust->given) PetscFunctionReturn(PETSC_SUCCESS);
  on_trust->given = PETSC_FALSE;
  if (borrows) PetscCall(SkuaMatIsBorrowable(A, &readable));
  if (readable && borrows) PetscCall(SkuaMatBorrow(NULL, A));
  const PetscErrorCode error = SkuaMatIsAttached(A) ? GetVersion(A, SkuaBlockGetLayout, &version) : PETSC_SUCCESS;
  if (readable && borrows) PetscCall(SkuaMatGiveBack(A));
  PetscCall(error);
  *deserved = (PetscBool)(version == on_trust->version);
  PetscCall(SkuaOnAllRanks(A, deserved));
  PetscFunctionReturn(PETSC_SUCCESS);
}

PetscErrorCode SkuaMatCreateDist(Mat A, SkuaDist *copy, SkuaMatTrust *on_trust)
{
  PetscBool is_aij;
  Mat       converted = NULL;

  PetscFunctionBegin;
  PetscCall(SkuaMatIsReadable(A, &is_aij));
  on_trust->given = (PetscBool)(is_aij && SkuaMatIsAttached(A) && skua_settings.switched_on && !skua_settings.trust_state);
  if (on_trust->given) PetscCall(GetVersion(A, SkuaBlockGetLayoutOnTrust, &on_trust->version));
  if (!is_aij) PetscCall(SkuaMatCopyAsAIJ(A, &converted));
  const PetscErrorCode error = CreateFromAIJ(is_aij ? A : converted, copy);
  PetscCall(MatDestroy(&converted));
  PetscCall(error);
  PetscFunctionReturn(PETSC_SUCCESS);
}
