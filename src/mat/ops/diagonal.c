/* Reading and changing the diagonal. Only the diagonal is written back. */
#include "interop/vector/norms.h"
#include "mat/ops/ops.h"

/* mpiaij's own code checks the sizes, and calls this function for the diagonal block. seqaij's handles a factor, and reports a wrong
 * length. */
static PetscErrorCode MatGetDiagonal_Skua(Mat A, Vec v)
{
  SkuaBlocks   blocks;
  skua_layout *layout;
  PetscScalar *vd;

  PetscFunctionBegin;
  PetscCall(SkuaMatGetBlocks(A, &blocks));
  if (blocks.count > 1 || A->factortype || !SkuaVecIsAttached(v) || v->map->n != A->rmap->n) {
    PetscCall(SkuaMatInherited(A)->getdiagonal(A, v));
    PetscFunctionReturn(PETSC_SUCCESS);
  }
  PetscCall(SkuaBlockGetLayout(A, &layout));
  PetscCall(SkuaVecOpen(v, SKUA_WRITE, &vd));
  SkuaCallDevice(A, skua_layout_pick(layout, 0, 1, vd));
  PetscCall(SkuaVecClose(v, SKUA_WRITE, &vd));
  PetscFunctionReturn(PETSC_SUCCESS);
}

static PetscErrorCode IsStored(Mat A, PetscInt row, PetscBool *stored)
{
  const PetscInt *columns;
  PetscInt        count, at = -1;

  PetscFunctionBegin;
  if (row >= A->rmap->rstart && row < A->rmap->rend) {
    PetscCall(MatGetRow(A, row, &count, &columns, NULL));
    PetscCall(PetscFindInt(row, count, columns, &at));
    PetscCall(MatRestoreRow(A, row, &count, &columns, NULL));
  }
  PetscBool absent = (PetscBool)(at < 0);
  PetscCall(SkuaOnAllRanks(A, &absent));
  *stored = (PetscBool)!absent;
  PetscFunctionReturn(PETSC_SUCCESS);
}

PetscErrorCode SkuaMatGetInverseDiagonal(Mat A, Vec v)
{
  PetscInt     row    = A->rmap->N, own;
  PetscBool    stored = PETSC_FALSE;
  PetscScalar *vd;

  PetscFunctionBegin;
  PetscCall(SkuaMatCheck(A));
  PetscCall(SkuaVecCheckSizes(v, A->rmap, "v", "rows"));
  PetscCall(MatGetDiagonal(A, v));
  PetscCall(SkuaVecOpen(v, SKUA_READ, &vd));
  SkuaCallDevice(v, skua_find_zero(v->map->n, vd, &own));
  PetscCall(SkuaVecClose(v, SKUA_READ, &vd));
  if (own >= 0) row = A->rmap->rstart + own;
  PetscCallMPI(MPI_Allreduce(MPI_IN_PLACE, &row, 1, MPIU_INT, MPI_MIN, PetscObjectComm((PetscObject)A)));
  if (row < A->rmap->N) PetscCall(IsStored(A, row, &stored));
  PetscCheck(row == A->rmap->N, PetscObjectComm((PetscObject)A), PETSC_ERR_MAT_LU_ZRPVT,
             "The diagonal entry of row %" PetscInt_FMT " is %s", row, stored ? "zero" : "not stored");
  PetscCall(VecReciprocal(v));
  PetscFunctionReturn(PETSC_SUCCESS);
}

static PetscErrorCode WriteDiagonalBack(Mat block, const PetscInt *in_csr, const PetscScalar *diagonal)
{
  const PetscInt rows = block->rmap->n;
  PetscInt      *position;
  PetscScalar   *value, *host;

  PetscFunctionBegin;
  PetscCall(PetscMalloc2(rows, &position, rows, &value));
  PetscCall(SkuaCopyToHost(position, in_csr, (size_t)rows * sizeof(*position)));
  PetscCall(SkuaCopyToHost(value, diagonal, (size_t)rows * sizeof(*value)));
  PetscCall(MatSeqAIJGetArray(block, &host));
  for (PetscInt row = 0; row < rows; row++)
    if (position[row] >= 0) host[position[row]] = value[row];
  PetscCall(MatSeqAIJRestoreArray(block, &host));
  PetscCall(PetscFree2(position, value));
  PetscFunctionReturn(PETSC_SUCCESS);
}

typedef enum { STORED_ENTRIES, ALL_OR_NOTHING } Reach;

/* a_ii = scale a_ii + (v ? v_i : shift). Does nothing where the diagonal is not all in the diagonal blocks, or would need new entries. */
static PetscErrorCode EditDiagonal(Mat A, Reach reach, skua_affine edit, Vec v, PetscBool *done)
{
  const PetscInt           rows   = A->rmap->n;
  SKUA_SCOPED PetscInt    *where  = NULL;
  SKUA_SCOPED PetscScalar *result = NULL;
  PetscScalar             *vd     = NULL;
  PetscInt                 missing;
  SkuaBlocks               blocks;
  skua_layout             *layout;

  PetscFunctionBegin;
  PetscCall(MatHasCongruentLayouts(A, done));
  if (!*done) PetscFunctionReturn(PETSC_SUCCESS);
  PetscCall(SkuaMatGetBlocks(A, &blocks));
  if (blocks.count > 1) PetscCall(SkuaBlockGetLayout(blocks.block[SKUA_GHOST], &layout));
  PetscCall(SkuaBlockGetLayout(blocks.block[SKUA_OWN], &layout));
  PetscCall(SkuaMalloc(A, 2 * (size_t)rows, &where));
  PetscCall(SkuaMalloc(A, rows, &result));
  SkuaCallDevice(A, skua_layout_find_diagonal(layout, where, &missing));
  *done = (PetscBool)(reach == STORED_ENTRIES || !missing);
  PetscCall(SkuaOnAllRanks(A, done));
  if (!*done) PetscFunctionReturn(PETSC_SUCCESS);

  if (v) PetscCall(SkuaVecOpen(v, SKUA_READ, &vd));
  SkuaCallDevice(A, skua_layout_edit_diagonal(layout, where, edit, vd, result));
  if (rows) PetscCall(WriteDiagonalBack(blocks.block[SKUA_OWN], where + rows, result));
  if (v) PetscCall(SkuaVecClose(v, SKUA_READ, &vd));
  PetscCall(SkuaMatConfirmMirror(A));
  PetscFunctionReturn(PETSC_SUCCESS);
}

static PetscErrorCode MatShift_Skua(Mat A, PetscScalar alpha)
{
  PetscBool done;

  PetscFunctionBegin;
  PetscCall(SkuaMatEditsOnAllDevices(A, &done));
  if (done) PetscCall(EditDiagonal(A, ALL_OR_NOTHING, (skua_affine){1, alpha}, NULL, &done));
  if (done) PetscCall(SkuaMatReassemble(A));
  PetscCall(done ? SkuaMatAllowRise(A, SKUA_MAT_SHIFT, SKUA_CALLER) : SkuaMatInherited(A)->shift(A, alpha));
  PetscFunctionReturn(PETSC_SUCCESS);
}

static PetscErrorCode MatDiagonalSet_Skua(Mat A, Vec v, InsertMode mode)
{
  PetscBool done;

  PetscFunctionBegin;
  PetscCall(SkuaMatEditsOnAllDevices(A, &done));
  if (done) PetscCall(EditDiagonal(A, ALL_OR_NOTHING, (skua_affine){mode != INSERT_VALUES, 0}, v, &done));
  PetscCall(done ? SkuaMatAllowRise(A, SKUA_MAT_DIAGONAL_SET, SKUA_CALLER) : SkuaMatInherited(A)->diagonalset(A, v, mode));
  PetscFunctionReturn(PETSC_SUCCESS);
}

PetscErrorCode SkuaMatScaleDiagonal(Mat A, PetscScalar alpha)
{
  PetscBool done;

  PetscFunctionBegin;
  PetscCall(SkuaMatCheck(A));
  PetscCall(EditDiagonal(A, STORED_ENTRIES, (skua_affine){alpha, 0}, NULL, &done));
  if (!done) PetscCall(SkuaMatEditEntries(A, (skua_affine){alpha, 0}, (skua_affine){1, 0}));
  PetscCall(SkuaMatReassemble(A));
  PetscFunctionReturn(PETSC_SUCCESS);
}

const struct _MatOps SkuaMatDiagonalOps = {
    .getdiagonal = MatGetDiagonal_Skua,
    .shift       = MatShift_Skua,
    .diagonalset = MatDiagonalSet_Skua,
};
