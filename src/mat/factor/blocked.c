#include "mat/factor/blocked.h"
#include "mat/assembly/aij_copy.h"
#include "mat/factor/factor.h"
#include "mat/factor/triangles.h"

/* PETSc exchanges a block's rows, and the device does not. It goes on only while each pivot is above this part of the rest of its row of
   U, which limits a step's loss to 6 of a double's digits, or 3 of a single's. */
static const PetscReal least_pivot = PetscDefined(USE_REAL_SINGLE) ? 1e-3 : 1e-6;

/* How far two mirrored entries of a diagonal block may differ, for a unit diagonal, and still be the same but for rounding. */
static const PetscReal most_asymmetry = 500 * PETSC_MACHINE_EPSILON;

/* By the start of the name, as PETSc finds a solver for a derived type. */
SkuaFormat SkuaMatGetFormat(Mat A)
{
  const char *const type = A->hdr.type_name;

  if (type && !strncmp(type, MATSEQBAIJ, strlen(MATSEQBAIJ))) return SKUA_BAIJ;
  return type && !strncmp(type, MATSEQSBAIJ, strlen(MATSEQSBAIJ)) ? SKUA_SBAIJ : SKUA_AIJ;
}

static PetscErrorCode HaveSamePlaces(Mat A, Mat B, PetscBool *same)
{
  SkuaStamp a = {.state = 0}, b = {.state = 0};

  PetscFunctionBegin;
  PetscCall(SkuaBlockTakeStamp(A, &a));
  PetscCall(SkuaBlockTakeStamp(B, &b));
  *same = (PetscBool)(a.host.rows == b.host.rows);
  if (*same) PetscCall(PetscArraycmp(a.host.start, b.host.start, a.host.rows + 1, same));
  if (*same) PetscCall(PetscArraycmp(a.host.column, b.host.column, a.host.entries, same));
  PetscFunctionReturn(PETSC_SUCCESS);
}

/* By a new copy, because a conversion of sbaij under MAT_REUSE_MATRIX overwrites the starts of the rows with counts of blocks. */
PetscErrorCode SkuaBlockedCopyPoints(Mat A, Mat *points)
{
  PetscBool same = PETSC_FALSE;
  SKUA_MAT(fresh);

  PetscFunctionBegin;
  PetscCall(SkuaMatCopyAsAIJ(A, &fresh));
  if (*points) PetscCall(HaveSamePlaces(fresh, *points, &same));
  if (same) PetscCall(MatCopy(fresh, *points, SAME_NONZERO_PATTERN));
  else {
    PetscCall(MatDestroy(points));
    *points = fresh;
    fresh   = NULL;
  }
  PetscFunctionReturn(PETSC_SUCCESS);
}

/* PETSc makes sbaij, as its ICC of baij does too, only from a matrix that is declared symmetric. */
PetscErrorCode SkuaBlockedRebuild(Mat points, SkuaFormat format, MatFactorType type, Mat *A)
{
  PetscFunctionBegin;
  if (type == MAT_FACTOR_ICC) PetscCall(MatSetOption(points, MAT_SYMMETRIC, PETSC_TRUE));
  PetscCall(SkuaMatCopyAs(points, format == SKUA_SBAIJ ? MATSEQSBAIJ : MATSEQBAIJ, A));
  PetscFunctionReturn(PETSC_SUCCESS);
}

PetscErrorCode SkuaBlockedOrderPoints(Mat A, IS of_blocks, IS *of_points)
{
  const PetscInt *list;
  PetscInt        size, blocks = -1;

  PetscFunctionBegin;
  *of_points = NULL;
  PetscCall(MatGetBlockSize(A, &size));
  if (of_blocks) PetscCall(ISGetLocalSize(of_blocks, &blocks));
  if (blocks != A->rmap->n / size) PetscFunctionReturn(PETSC_SUCCESS);
  PetscCall(ISGetIndices(of_blocks, &list));
  PetscCall(ISCreateBlock(PETSC_COMM_SELF, size, blocks, list, PETSC_COPY_VALUES, of_points));
  PetscCall(ISRestoreIndices(of_blocks, &list));
  PetscFunctionReturn(PETSC_SUCCESS);
}

/* For baij, PETSc's ICC counts levels by another rule than for aij. With blocks of several rows, it also adds terms that one row has
   dropped to the fill of later ones. */
PetscBool SkuaFactorHasOtherFill(Mat A, MatFactorType type)
{
  const SkuaFormat format = SkuaMatGetFormat(A);

  return (PetscBool)(type == MAT_FACTOR_ICC && (format == SKUA_BAIJ || (format == SKUA_SBAIJ && A->rmap->bs > 1)));
}

PetscErrorCode SkuaBlockedSettingsFit(Mat A, MatFactorType type, IS rows, const MatFactorInfo *info, PetscBool *fit)
{
  const MatFactorShiftType shift = (MatFactorShiftType)info->shifttype;

  PetscFunctionBegin;
  if (type == MAT_FACTOR_ILU) *fit = (PetscBool)(A->rmap->bs == 1 || shift == MAT_SHIFT_NONE || shift == MAT_SHIFT_INBLOCKS);
  else if ((info->levels > 0 && SkuaFactorHasOtherFill(A, type)) || A->symmetric == PETSC_BOOL3_FALSE) *fit = PETSC_FALSE;
  else PetscCall(ISIdentity(rows, fit));
  PetscFunctionReturn(PETSC_SUCCESS);
}

/* PETSc's ICC reads all of a diagonal block, and the device's only its upper triangle. */
static PetscErrorCode HasSymmetricDiagonalBlocks(Mat points, PetscInt size, PetscBool *symmetric)
{
  SkuaStamp stamp = {.state = 0};

  PetscFunctionBegin;
  PetscCall(SkuaBlockTakeStamp(points, &stamp));
  *symmetric = PETSC_TRUE;
  for (PetscInt first = 0; first < stamp.host.rows && *symmetric; first += size) {
    const PetscInt start = stamp.host.start[first], length = stamp.host.start[first + 1] - start;
    PetscInt       offset;

    PetscCall(PetscFindInt(first, length, stamp.host.column + start, &offset));
    if (offset < 0) *symmetric = PETSC_FALSE;
    for (PetscInt i = 1; i < size && *symmetric; i++) {
      const PetscScalar *const block = stamp.host.value + start + offset; /* its rows are `length` apart */

      for (PetscInt j = 0; j < i; j++) {
        const PetscReal scale = sqrt(PetscAbsScalar(block[i * length + i])) * sqrt(PetscAbsScalar(block[j * length + j]));

        if (!(PetscAbsScalar(block[i * length + j] - block[j * length + i]) <= most_asymmetry * scale)) *symmetric = PETSC_FALSE;
      }
    }
  }
  PetscFunctionReturn(PETSC_SUCCESS);
}

/* With blocks of one row, PETSc tests a pivot as it does for aij. Its answers to a bad one differ, so those are left to it. */
PetscErrorCode SkuaBlockedFactor(Mat F, Mat points, const MatFactorInfo *info, PetscInt count, const PetscScalar values[],
                                 skua_triangles *triangles, PetscBool *done)
{
  const PetscInt size     = F->rmap->bs;
  skua_pivoting  pivoting = {.rule = SKUA_PIVOTS_STABLE, .zero = least_pivot};
  skua_bad_pivot bad;

  PetscFunctionBegin;
  *done = PETSC_TRUE;
  if (size == 1) pivoting = (skua_pivoting){.rule = SkuaPivotRule(info), .zero = info->zeropivot};
  else if (F->factortype == MAT_FACTOR_ICC) PetscCall(HasSymmetricDiagonalBlocks(points, size, done));
  if (!*done) PetscFunctionReturn(PETSC_SUCCESS);
  if (pivoting.rule == SKUA_PIVOTS_MENDED) pivoting.rule = SKUA_PIVOTS_ABSOLUTE;
  SkuaCallDevice(F, skua_triangles_factor(triangles, count, values, pivoting, &bad));
  *done = (PetscBool)(bad.row < 0);
  PetscFunctionReturn(PETSC_SUCCESS);
}

/* PETSc's ICC with blocks of several rows counts whole diagonal blocks, and one block more than it has. With blocks of one row, that of
   baij gives no ratios. */
void SkuaBlockedAmendInfo(Mat F, SkuaFormat format, MatInfo *info)
{
  const PetscLogDouble size = (PetscLogDouble)F->rmap->bs;

  info->block_size = size * size;
  if (F->factortype != MAT_FACTOR_ICC) return;
  if (size > 1) {
    const PetscLogDouble upper = info->nz_used + (PetscLogDouble)F->rmap->n * (size - 1) / 2;

    info->nz_used = info->nz_allocated = upper + info->block_size;
    info->fill_ratio_needed            = info->nz_used / upper;
  } else if (format == SKUA_BAIJ) info->fill_ratio_given = info->fill_ratio_needed = 0;
}
