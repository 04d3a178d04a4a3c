/* What the host works out about an incomplete factor, from the pattern of a seqaij matrix, before the device can take it. */
#pragma once

#include "mat/factor/fill.h"

/* Starts zeroed. */
typedef struct {
  skua_schedule *schedule; /* NULL if the device should not take the factor */
  PetscBool      narrow;   /* whether that is because too few rows can be solved at a time */
  PetscInt       entries;  /* of the pattern, with its fill */
  SkuaFill       fill;
} SkuaFactorPlan;

/* `order` is that of the rows and that of the columns. Either may be NULL, for the natural one. */
PetscErrorCode SkuaFactorPlanMake(Mat A, MatFactorType type, const IS order[2], PetscInt levels, SkuaFactorPlan *plan);
PetscErrorCode SkuaFactorPlanClear(SkuaFactorPlan *plan);

/* As SkuaFactorPlanMake(), however narrow the factor is, and keeping the fill's padded pattern. */
PetscErrorCode SkuaFactorPlanSurvey(Mat A, MatFactorType type, const IS order[2], PetscInt levels, SkuaFactorPlan *plan);
