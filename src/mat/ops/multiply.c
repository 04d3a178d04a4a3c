/* Multiplies. They run on the device, unless neither vector is Skua's. */
#include "mat/ops/ops.h"
#include "vec/borrow/adoption.h"

typedef enum { AS_IS, TRANSPOSED } Side;

/* About what fits a core's L2 cache. */
static const PetscInt cached_entries = 100000;

static PetscErrorCode LogFlops(const skua_layout *layout, PetscBool adds)
{
  const skua_layout_summary size = skua_layout_summarize(layout);

  return PetscLogFlops(2.0 * size.entries - (adds ? 0 : PetscMin(size.rows, size.entries)));
}

/* y = z + alpha op(block) x, on device arrays. */
static PetscErrorCode MultiplyBlock(Mat block, Side side, PetscScalar alpha, const PetscScalar *x, const PetscScalar *z, PetscScalar *y)
{
  skua_layout *layout;

  PetscFunctionBegin;
  PetscCall(side == AS_IS ? SkuaBlockGetLayout(block, &layout) : SkuaBlockGetTranspose(block, &layout));
  SkuaCallDevice(block, skua_layout_multiply(layout, alpha, x, z, y));
  PetscCall(LogFlops(layout, (PetscBool)(z != NULL)));
  PetscFunctionReturn(PETSC_SUCCESS);
}

/* Both blocks and the halo wait as one multiply, so that the operations after it can join their kernels. */
static PetscErrorCode MultiplyBothBlocks(const SkuaBlocks *blocks, SkuaHalo halo, PetscScalar *ghost_values, PetscScalar alpha,
                                         const PetscScalar *x, const PetscScalar *z, PetscScalar *y)
{
  skua_layout *own, *others;
  skua_ghosts  ghosts;

  PetscFunctionBegin;
  PetscCall(SkuaBlockGetLayout(blocks->block[SKUA_OWN], &own));
  PetscCall(SkuaBlockGetLayout(blocks->block[SKUA_GHOST], &others));
  PetscCall(SkuaHaloForwardToMultiply(halo, x, ghost_values, &ghosts));
  SkuaCallDevice(blocks->block[SKUA_OWN], skua_layout_multiply_with_ghosts(own, others, ghosts, alpha, x, z, y));
  PetscCall(LogFlops(own, (PetscBool)(z != NULL)));
  PetscCall(LogFlops(others, PETSC_TRUE));
  PetscFunctionReturn(PETSC_SUCCESS);
}

static PetscErrorCode MultiplyArrays(Mat A, Side side, PetscScalar alpha, const PetscScalar *x, const PetscScalar *z, PetscScalar *y)
{
  SkuaBlocks   blocks;
  SkuaHalo     halo   = NULL;
  PetscScalar *ghosts = NULL;

  PetscFunctionBegin;
  PetscCall(SkuaMatGetBlocks(A, &blocks));
  if (blocks.count > 1) PetscCall(SkuaMatGetHalo(A, &halo, &ghosts));
  if (!halo) PetscCall(MultiplyBlock(A, side, alpha, x, z, y));
  else if (side == AS_IS) PetscCall(MultiplyBothBlocks(&blocks, halo, ghosts, alpha, x, z, y));
  else {
    PetscCall(MultiplyBlock(blocks.block[SKUA_GHOST], side, alpha, x, NULL, ghosts));
    PetscCall(SkuaHaloReverseBegin(halo, ghosts));
    PetscCall(MultiplyBlock(blocks.block[SKUA_OWN], side, alpha, x, z, y));
    PetscCall(SkuaHaloReverseEnd(halo, y));
  }
  PetscFunctionReturn(PETSC_SUCCESS);
}

static PetscErrorCode MultiplyOnDevice(Mat A, Side side, PetscScalar alpha, Vec x, Vec z, Vec y)
{
  PetscScalar *xd, *zd = NULL, *yd;

  PetscFunctionBegin;
  PetscCall(SkuaVecOpen(x, SKUA_READ, &xd));
  if (z) PetscCall(SkuaVecOpen(z, SKUA_READ, &zd));
  PetscCall(SkuaVecOpen(y, SKUA_WRITE, &yd));
  PetscCall(MultiplyArrays(A, side, alpha, xd, zd, yd));
  PetscCall(SkuaVecClose(y, SKUA_WRITE, &yd));
  if (z) PetscCall(SkuaVecClose(z, SKUA_READ, &zd));
  PetscCall(SkuaVecClose(x, SKUA_READ, &xd));
  skua_counters.device_multiplies++;
  PetscFunctionReturn(PETSC_SUCCESS);
}

/* On one core of a CPU, the layout gains only if it saves the columns' bytes, and those would not have been in the cache. */
static PetscErrorCode IsFasterByPetsc(Mat A, Vec x, Vec y, PetscBool *is_faster)
{
  skua_layout *layout;

  PetscFunctionBegin;
  *is_faster = PETSC_FALSE;
  if (!skua_settings.may_leave_to_petsc || SkuaMatIsParallel(A) || SkuaVecGetGroup(x) || SkuaVecGetGroup(y))
    PetscFunctionReturn(PETSC_SUCCESS);
  PetscCall(SkuaBlockGetLayout(A, &layout));
  const skua_layout_summary size = skua_layout_summarize(layout);
  *is_faster                     = (PetscBool)(size.entries < cached_entries || (!size.as_patterns && size.block == 1));
  PetscFunctionReturn(PETSC_SUCCESS);
}

/* y = z + op(A) x, where z may be NULL. */
static PetscErrorCode Multiply(Mat A, Side side, Vec x, Vec z, Vec y)
{
  const struct _MatOps *host     = SkuaMatInherited(A);
  PetscBool             by_petsc = PETSC_TRUE;
  Mat_Skua             *state;
  SkuaBlocks            blocks;

  PetscFunctionBegin;
  PetscCall(SkuaMatGetState(A, &state));
  PetscCall(SkuaVecAdoptOperand(x));
  PetscCall(SkuaVecAdoptOperand(z));
  PetscCall(SkuaVecAdoptOperand(y));
  if (SkuaVecIsAttached(x) || SkuaVecIsAttached(y)) {
    PetscCall(IsFasterByPetsc(A, x, y, &by_petsc));
    skua_counters.device_multiplies += by_petsc; /* its core is the device */
  } else {
    /* mpiaij's multiply calls this function again for each block. Only the diagonal block's call is counted. */
    PetscCall(SkuaMatGetBlocks(A, &blocks));
    if (blocks.count == 1 && state->role != SKUA_OFF_DIAGONAL_BLOCK) skua_counters.host_multiplies++;
  }
  if (!by_petsc) PetscCall(MultiplyOnDevice(A, side, 1, x, z, y));
  else if (z) PetscCall((side == AS_IS ? host->multadd : host->multtransposeadd)(A, x, z, y));
  else PetscCall((side == AS_IS ? host->mult : host->multtranspose)(A, x, y));
  PetscFunctionReturn(PETSC_SUCCESS);
}

static PetscErrorCode MatMult_Skua(Mat A, Vec x, Vec y)
{
  return Multiply(A, AS_IS, x, NULL, y);
}

static PetscErrorCode MatMultAdd_Skua(Mat A, Vec x, Vec z, Vec y)
{
  return Multiply(A, AS_IS, x, z, y);
}

static PetscErrorCode MatMultTranspose_Skua(Mat A, Vec x, Vec y)
{
  return Multiply(A, TRANSPOSED, x, NULL, y);
}

static PetscErrorCode MatMultTransposeAdd_Skua(Mat A, Vec x, Vec z, Vec y)
{
  return Multiply(A, TRANSPOSED, x, z, y);
}

PetscErrorCode SkuaMatSubtractGhostTerms(Mat A, Vec x, Vec b, Vec r)
{
  PetscScalar *xd, *bd, *rd, *ghosts;
  SkuaBlocks   blocks;
  SkuaHalo     halo;

  PetscFunctionBegin;
  PetscCall(SkuaMatGetBlocks(A, &blocks));
  PetscCall(SkuaMatGetHalo(A, &halo, &ghosts));
  PetscCall(SkuaVecOpen(x, SKUA_READ, &xd));
  PetscCall(SkuaVecOpen(b, SKUA_READ, &bd));
  PetscCall(SkuaVecOpen(r, SKUA_WRITE, &rd));
  PetscCall(SkuaHaloForwardBegin(halo, xd));
  PetscCall(SkuaHaloForwardEnd(halo, ghosts));
  PetscCall(MultiplyBlock(blocks.block[SKUA_GHOST], AS_IS, -1, ghosts, bd, rd));
  PetscCall(SkuaVecClose(r, SKUA_WRITE, &rd));
  PetscCall(SkuaVecClose(b, SKUA_READ, &bd));
  PetscCall(SkuaVecClose(x, SKUA_READ, &xd));
  PetscFunctionReturn(PETSC_SUCCESS);
}

PetscErrorCode SkuaMatMultAXPY(Mat A, PetscScalar alpha, Vec x, Vec y)
{
  PetscFunctionBegin;
  PetscCall(SkuaMatCheck(A));
  PetscCall(SkuaVecCheckSizes(x, A->cmap, "x", "columns"));
  PetscCall(SkuaVecCheckSizes(y, A->rmap, "y", "rows"));
  PetscCheck(x != y, PETSC_COMM_SELF, PETSC_ERR_ARG_IDN, "x and y must be different vectors");
  PetscCall(VecSetErrorIfLocked(y, 4));
  PetscCall(MultiplyOnDevice(A, AS_IS, alpha, x, y, y));
  PetscFunctionReturn(PETSC_SUCCESS);
}

const struct _MatOps SkuaMatMultiplyOps = {
    .mult             = MatMult_Skua,
    .multadd          = MatMultAdd_Skua,
    .multtranspose    = MatMultTranspose_Skua,
    .multtransposeadd = MatMultTransposeAdd_Skua,
};
