/* What an incomplete factorisation does about a bad pivot. The device finds it, and PETSc's own check then chooses the next shift or
   makes the report. */
#include "mat/factor/triangles.h"

/* What makes every row diagonally dominant, and a tenth more. It is Inf or NaN if no shift can do that. */
static PetscErrorCode LargestShift(Mat A, const MatFactorInfo *info, PetscReal *shift)
{
  SkuaStamp stamp = {.state = 0};

  PetscFunctionBegin;
  PetscCall(SkuaBlockTakeStamp(A, &stamp));
  *shift = info->zeropivot;
  for (PetscInt i = 0; i < stamp.host.rows; i++) {
    PetscReal lack = 0;

    for (PetscInt p = stamp.host.start[i]; p < stamp.host.start[i + 1]; p++)
      lack += stamp.host.column[p] == i ? -PetscRealPart(stamp.host.value[p]) : PetscAbsScalar(stamp.host.value[p]);
    if (lack > *shift || isnan(lack)) *shift = lack;
  }
  *shift *= 1.1;
  PetscFunctionReturn(PETSC_SUCCESS);
}

skua_pivot_rule SkuaPivotRule(const MatFactorInfo *info)
{
  switch ((MatFactorShiftType)info->shifttype) {
  case MAT_SHIFT_NONZERO: return SKUA_PIVOTS_RELATIVE;
  case MAT_SHIFT_POSITIVE_DEFINITE: return SKUA_PIVOTS_POSITIVE;
  case MAT_SHIFT_INBLOCKS: return SKUA_PIVOTS_MENDED;
  default: return SKUA_PIVOTS_ABSOLUTE;
  }
}

/* Ends the search, where PETSc's own would go on for ever or give a factor of NaN. */
static PetscErrorCode GiveUp(Mat F, Mat A, skua_bad_pivot bad, PetscReal shift)
{
  char cause[256];

  PetscFunctionBegin;
  if (bad.not_finite)
    PetscCall(PetscSNPrintf(cause, sizeof(cause), "The matrix or its factor has an Inf or NaN, seen in row %" PetscInt_FMT, bad.row));
  else
    PetscCall(PetscSNPrintf(cause, sizeof(cause), "No shift mends the pivot %g of row %" PetscInt_FMT "; the last was %g",
                            (double)PetscRealPart(bad.pivot), bad.row, (double)shift));
  PetscCheck(!A->erroriffailure, PETSC_COMM_SELF, PETSC_ERR_MAT_LU_ZRPVT, "%s", cause);
  PetscCall(PetscInfo(A, "%s\n", cause));
  F->factorerrortype             = bad.not_finite ? MAT_FACTOR_OTHER : MAT_FACTOR_NUMERIC_ZEROPIVOT;
  F->factorerror_zeropivot_value = PetscAbsScalar(bad.pivot);
  F->factorerror_zeropivot_row   = bad.row;
  PetscFunctionReturn(PETSC_SUCCESS);
}

/* Lets PETSc's check choose the next shift. The search goes on only with one that is new and finite, so it always ends. */
static PetscErrorCode AnswerBadPivot(Mat F, Mat A, const MatFactorInfo *info, skua_bad_pivot bad, FactorShiftCtx *search)
{
  const skua_pivot_rule rule  = SkuaPivotRule(info);
  const PetscReal       tried = search->shift_amount;
  /* A shift may cure an overflow, but not an Inf in the matrix itself. */
  const bool may_be_incurable = rule == SKUA_PIVOTS_RELATIVE && !isfinite(bad.rest);

  PetscFunctionBegin;
  if (!bad.not_finite && (may_be_incurable || (rule == SKUA_PIVOTS_POSITIVE && !search->nshift))) {
    PetscCall(LargestShift(A, info, &search->shift_top));
    bad.not_finite = !isfinite(search->shift_top);
  }
  if (!bad.not_finite) {
    search->pv = bad.pivot;
    search->rs = bad.rest;
    PetscCall(MatPivotCheck(F, A, info, search, bad.row));
    if (!search->newshift || (search->shift_amount != tried && isfinite(search->shift_amount))) PetscFunctionReturn(PETSC_SUCCESS);
  }
  search->newshift = PETSC_FALSE;
  PetscCall(GiveUp(F, A, bad, tried));
  PetscFunctionReturn(PETSC_SUCCESS);
}

/* PETSc's ILU, once a shift has worked, goes on to look for a smaller one. */
PetscErrorCode SkuaFactorWithShifts(Mat F, Mat A, const MatFactorInfo *info, PetscInt count, const PetscScalar values[],
                                    skua_triangles *triangles)
{
  skua_pivoting  pivoting = {SkuaPivotRule(info), info->zeropivot, info->shiftamount, 0, !A->erroriffailure};
  FactorShiftCtx search   = {.nshift_max = 5, .shift_hi = 1};
  skua_bad_pivot bad;

  PetscFunctionBegin;
  if (F->factorerrortype == MAT_FACTOR_OTHER) PetscCall(MatFactorClearError(F));
  do {
    pivoting.shift = search.shift_amount;
    SkuaCallDevice(F, skua_triangles_factor(triangles, count, values, pivoting, &bad));
    search.newshift = PETSC_FALSE;
    if (bad.row >= 0) PetscCall(AnswerBadPivot(F, A, info, bad, &search));
    else if (F->factortype == MAT_FACTOR_ILU && search.shift_fraction > 0 && search.nshift < search.nshift_max) {
      search.shift_hi       = search.shift_fraction;
      search.shift_fraction = (search.shift_lo + search.shift_hi) / 2;
      search.shift_amount   = search.shift_fraction * search.shift_top;
      search.newshift       = PETSC_TRUE;
      search.nshift++;
    }
  } while (search.newshift);
  if (search.nshift)
    PetscCall(PetscInfo(A, "Shifted the diagonal by %g, after %" PetscInt_FMT " tries\n", (double)pivoting.shift, search.nshift));
  PetscFunctionReturn(PETSC_SUCCESS);
}
