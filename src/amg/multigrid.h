/* A hierarchy as the program's ranks see it. Where they share devices, only their drivers have one, made from the matrix's twin. All of
   these functions are collective, and do what those of amg.h do. */
#pragma once

#include "amg/amg.h"

/* Starts zeroed. */
typedef struct {
  PetscBool exists;
  SkuaGroup group;
  SkuaAMG   amg; /* NULL on a rank that does not drive */
} SkuaMultigrid;

PetscErrorCode SkuaMultigridCreate(Mat A, const SkuaAMGSettings *settings, SkuaAMGHints hints, SkuaMultigrid *mg, SkuaAMGFault *fault);
PetscErrorCode SkuaMultigridRefresh(Mat A, SkuaMultigrid *mg);
PetscErrorCode SkuaMultigridDestroy(SkuaMultigrid *mg);
PetscErrorCode SkuaMultigridIsOf(const SkuaMultigrid *mg, Mat A, PetscBool *is_of);
PetscErrorCode SkuaMultigridApply(const SkuaMultigrid *mg, PetscBool transposed, Vec b, Vec x);

typedef struct {
  PetscReal        threshold;
  PetscInt         count;
  SkuaAMGLevelInfo level[SKUA_AMG_MOST_LEVELS];
} SkuaMultigridSummary;

PetscErrorCode SkuaMultigridSummarize(const SkuaMultigrid *mg, SkuaMultigridSummary *summary);
