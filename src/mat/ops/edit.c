/* Scaling and zeroing the stored entries. */
#include "interop/vector/gather.h"
#include "mat/ops/ops.h"

static const skua_affine unchanged = {1, 0};

PetscErrorCode SkuaMatEditEntries(Mat A, skua_affine on_diagonal, skua_affine off_diagonal)
{
  const PetscBool       alike         = (PetscBool)(on_diagonal.scale == off_diagonal.scale && on_diagonal.shift == off_diagonal.shift);
  const PetscBool       congruent     = (PetscBool)(A->rmap->rstart == A->cmap->rstart && A->rmap->n <= A->cmap->n);
  SKUA_SCOPED PetscInt *ghost_columns = NULL;
  SKUA_EDIT(edit);

  PetscFunctionBegin;
  PetscCall(SkuaMatBeginEdit(A, &edit));
  /* If the row and column maps differ, some of the diagonal may lie in the ghost block. Finding it takes the global columns. */
  if (!alike && !congruent) PetscCall(SkuaMallocCopy(A, edit.blocks.ghost_count, edit.blocks.ghost_columns, &ghost_columns));
  const skua_edit edits[] = {
      {on_diagonal, off_diagonal, .first_row = A->rmap->rstart, .first_column = A->cmap->rstart},
      {ghost_columns ? on_diagonal : off_diagonal, off_diagonal, .first_row = A->rmap->rstart, .global_column = ghost_columns}};
  for (int b = 0; b < edit.blocks.count; b++) SkuaCallDevice(A, skua_layout_edit(edit.layout[b], &edits[b]));
  PetscCall(SkuaMatEndEdit(A, &edit));
  PetscFunctionReturn(PETSC_SUCCESS);
}

static PetscErrorCode LogFlopsPerEntry(Mat A, PetscLogDouble flops)
{
  MatInfo info;

  PetscFunctionBegin;
  PetscCall(MatGetInfo(A, MAT_LOCAL, &info));
  PetscCall(PetscLogFlops(flops * info.nz_used));
  PetscFunctionReturn(PETSC_SUCCESS);
}

static PetscErrorCode MatScale_Skua(Mat A, PetscScalar alpha)
{
  PetscBool on_device;

  PetscFunctionBegin;
  PetscCall(SkuaMatEditsOnDevice(A, &on_device));
  if (on_device) {
    PetscCall(SkuaMatEditEntries(A, (skua_affine){alpha, 0}, (skua_affine){alpha, 0}));
    PetscCall(LogFlopsPerEntry(A, alpha != 0));
    PetscCall(SkuaMatAllowRise(A, SKUA_MAT_SCALE, SKUA_CALLER));
  } else PetscCall(SkuaMatInherited(A)->scale(A, alpha));
  PetscFunctionReturn(PETSC_SUCCESS);
}

static PetscErrorCode MatZeroEntries_Skua(Mat A)
{
  PetscBool on_device;

  PetscFunctionBegin;
  PetscCall(SkuaMatEditsOnDevice(A, &on_device));
  if (on_device) {
    PetscCall(SkuaMatEditEntries(A, (skua_affine){0, 0}, (skua_affine){0, 0}));
    PetscCall(SkuaMatAllowRise(A, SKUA_MAT_ZERO_ENTRIES, SKUA_CALLER));
  } else PetscCall(SkuaMatInherited(A)->zeroentries(A));
  PetscFunctionReturn(PETSC_SUCCESS);
}

static PetscErrorCode EditOffDiagonal(Mat A, skua_affine edit)
{
  PetscFunctionBegin;
  PetscCall(SkuaMatCheck(A));
  PetscCall(SkuaMatEditEntries(A, unchanged, edit));
  PetscCall(LogFlopsPerEntry(A, 1));
  PetscCall(SkuaMatReassemble(A));
  PetscFunctionReturn(PETSC_SUCCESS);
}

PetscErrorCode SkuaMatScaleOffDiagonal(Mat A, PetscScalar alpha)
{
  return EditOffDiagonal(A, (skua_affine){alpha, 0});
}

PetscErrorCode SkuaMatShiftOffDiagonal(Mat A, PetscScalar alpha)
{
  return EditOffDiagonal(A, (skua_affine){1, alpha});
}

static PetscErrorCode ScaleOnDevice(Mat A, Vec left, Vec right)
{
  PetscScalar *ld = NULL, *rd[2] = {NULL, NULL};
  SkuaHalo     halo;
  SKUA_EDIT(edit);

  PetscFunctionBegin;
  if (left) PetscCall(SkuaVecCheckSizes(left, A->rmap, "l", "rows"));
  if (right) PetscCall(SkuaVecCheckSizes(right, A->cmap, "r", "columns"));
  PetscCall(SkuaMatBeginEdit(A, &edit));
  if (left) PetscCall(SkuaVecOpen(left, SKUA_READ, &ld));
  if (right) PetscCall(SkuaVecOpen(right, SKUA_READ, &rd[SKUA_OWN]));
  if (right && edit.blocks.count > 1) {
    PetscCall(SkuaMatGetHalo(A, &halo, &rd[SKUA_GHOST]));
    PetscCall(SkuaHaloForwardBegin(halo, rd[SKUA_OWN]));
    PetscCall(SkuaHaloForwardEnd(halo, rd[SKUA_GHOST]));
  }
  for (int b = 0; b < edit.blocks.count; b++)
    SkuaCallDevice(A, skua_layout_edit(edit.layout[b], &(skua_edit){unchanged, unchanged, .left = ld, .right = rd[b]}));
  PetscCall(SkuaMatEndEdit(A, &edit));
  if (left) PetscCall(SkuaVecClose(left, SKUA_READ, &ld));
  if (right) PetscCall(SkuaVecClose(right, SKUA_READ, &rd[SKUA_OWN]));
  PetscCall(LogFlopsPerEntry(A, !!left + !!right));
  PetscFunctionReturn(PETSC_SUCCESS);
}

static PetscErrorCode MatDiagonalScale_Skua(Mat A, Vec left, Vec right)
{
  PetscBool on_device;

  PetscFunctionBegin;
  PetscCall(SkuaMatEditsOnAllDevices(A, &on_device));
  PetscCall((on_device ? ScaleOnDevice : SkuaMatInherited(A)->diagonalscale)(A, left, right));
  if (on_device) PetscCall(SkuaMatAllowRise(A, SKUA_MAT_DIAGONAL_SCALE, SKUA_CALLER));
  PetscFunctionReturn(PETSC_SUCCESS);
}

/* Gives, on the device, this rank's rows among those that any rank lists. */
static PetscErrorCode FindOwnRows(Mat A, PetscInt n, const PetscInt rows[], PetscInt *count, PetscInt **device)
{
  PetscInt *own = NULL;

  PetscFunctionBegin;
  for (PetscInt k = 0; k < n; k++)
    PetscCheck(rows[k] >= 0 && rows[k] < A->rmap->N, PETSC_COMM_SELF, PETSC_ERR_ARG_OUTOFRANGE,
               "Row %" PetscInt_FMT " is not in [0, %" PetscInt_FMT ")", rows[k], A->rmap->N);
  *count = n;
  if (SkuaMatIsParallel(A)) PetscCall(PetscLayoutMapLocal(A->rmap, n, rows, count, &own, NULL));
  const PetscErrorCode error = SkuaMallocCopy(A, *count, own ? own : rows, device);
  PetscCall(PetscFree(own));
  PetscCall(error);
  PetscFunctionReturn(PETSC_SUCCESS);
}

static PetscErrorCode SetRightHandSide(PetscInt count, const PetscInt *rows, PetscScalar diagonal, Vec x, Vec b)
{
  PetscScalar *xd, *bd;

  PetscFunctionBegin;
  PetscCall(SkuaVecOpen(x, SKUA_READ, &xd));
  PetscCall(SkuaVecOpen(b, SKUA_READ_WRITE, &bd));
  SkuaCallDevice(b, skua_scale_at(count, rows, diagonal, xd, bd));
  PetscCall(SkuaVecClose(b, SKUA_READ_WRITE, &bd));
  PetscCall(SkuaVecClose(x, SKUA_READ, &xd));
  PetscFunctionReturn(PETSC_SUCCESS);
}

/* Each side zeroes its own copy. Whether the entries stay in the pattern is an option that only PETSc can read; if they
   do not, the next use mirrors the new pattern. */
static PetscErrorCode MatZeroRows_Skua(Mat A, PetscInt n, const PetscInt rows[], PetscScalar diagonal, Vec x, Vec b)
{
  SKUA_SCOPED PetscInt *own   = NULL;
  PetscInt              count = 0;
  PetscBool             on_device, congruent;
  SkuaBlocks            blocks;
  SkuaLikeness          likeness;
  skua_layout          *layout;

  PetscFunctionBegin;
  PetscCall(SkuaMatEditsOnAllDevices(A, &on_device));
  PetscCall(MatHasCongruentLayouts(A, &congruent));
  if (!on_device || !congruent) {
    PetscCall(SkuaMatInherited(A)->zerorows(A, n, rows, diagonal, x, b));
    PetscFunctionReturn(PETSC_SUCCESS);
  }
  if (x && b) PetscCall(SkuaVecCheckSizes(x, A->cmap, "x", "columns"));
  if (x && b) PetscCall(SkuaVecCheckSizes(b, A->rmap, "b", "rows"));
  PetscCall(FindOwnRows(A, n, rows, &count, &own));
  PetscCall(SkuaMatInherited(A)->zerorows(A, n, rows, diagonal, NULL, NULL));
  if (x && b) PetscCall(SetRightHandSide(count, own, diagonal, x, b));
  PetscCall(SkuaMatGetBlocks(A, &blocks));
  for (int k = 0; k < blocks.count; k++) {
    PetscCall(SkuaBlockCompare(blocks.block[k], &likeness));
    if (likeness == SKUA_UNLIKE) PetscFunctionReturn(PETSC_SUCCESS);
    PetscCall(SkuaBlockGetPattern(blocks.block[k], &layout));
    SkuaCallDevice(A, skua_layout_zero_rows(layout, count, own, k == SKUA_OWN ? diagonal : 0));
  }
  PetscCall(SkuaMatConfirmMirror(A));
  PetscCall(SkuaMatAllowRise(A, SKUA_MAT_ZERO_ROWS, SKUA_CALLER));
  PetscFunctionReturn(PETSC_SUCCESS);
}

const struct _MatOps SkuaMatEditOps = {
    .scale         = MatScale_Skua,
    .zeroentries   = MatZeroEntries_Skua,
    .diagonalscale = MatDiagonalScale_Skua,
    .zerorows      = MatZeroRows_Skua,
};
