/* What an incomplete factorisation does about a bad pivot. The device finds it, and PETSc's own check then chooses the next shift or
   makes the report. */
#include "mat/factor/triangles.h"

/* What makes every row diagonally dominant, and a tenth more. */
static PetscErrorCode LargestShift(Mat A, const MatFactorInfo *info, PetscReal *shift)
{
  SkuaStamp stamp = {.state = 0};

  PetscFunctionBegin;
  PetscCall(SkuaBlockTakeStamp(A, &stamp));
  *shift = info->zeropivot;
  for (PetscInt i = 0; i < stamp.host.rows; i++) {
    PetscReal lack = 0;

    for (PetscInt p = stamp.host.start[i]; p < stamp.host.start[i + 1]; p++)
      lack += stamp.host.column[p] == i ? -stamp.host.value[p] : fabs(stamp.host.value[p]);
    *shift = PetscMax(*shift, lack);
  }
  *shift *= 1.1;
  PetscFunctionReturn(PETSC_SUCCESS);
}

static skua_pivot_rule PivotRule(const MatFactorInfo *info)
{
  switch ((MatFactorShiftType)info->shifttype) {
  case MAT_SHIFT_NONZERO: return SKUA_PIVOTS_RELATIVE;
  case MAT_SHIFT_POSITIVE_DEFINITE: return SKUA_PIVOTS_POSITIVE;
  case MAT_SHIFT_INBLOCKS: return SKUA_PIVOTS_MENDED;
  default: return SKUA_PIVOTS_ABSOLUTE;
  }
}

/* PETSc's ILU, once a shift has worked, goes on to look for a smaller one. */
PetscErrorCode SkuaFactorWithShifts(Mat F, Mat A, const MatFactorInfo *info, const PetscScalar values[], skua_triangles *triangles)
{
  skua_pivoting  pivoting = {PivotRule(info), info->zeropivot, info->shiftamount, 0, !A->erroriffailure};
  FactorShiftCtx search   = {.nshift_max = 5, .shift_hi = 1};
  skua_bad_pivot bad;

  PetscFunctionBegin;
  do {
    pivoting.shift = search.shift_amount;
    SkuaCallDevice(F, skua_triangles_factor(triangles, values, pivoting, &bad));
    search.newshift = PETSC_FALSE;
    if (bad.row >= 0) {
      if (pivoting.rule == SKUA_PIVOTS_POSITIVE && !search.nshift) PetscCall(LargestShift(A, info, &search.shift_top));
      search.pv = bad.pivot;
      search.rs = bad.rest;
      PetscCall(MatPivotCheck(F, A, info, &search, bad.row));
    } else if (F->factortype == MAT_FACTOR_ILU && search.shift_fraction > 0 && search.nshift < search.nshift_max) {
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
