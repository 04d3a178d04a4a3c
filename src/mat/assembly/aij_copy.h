/* Skua reads aij alone, so a matrix of another format is first copied by PETSc, on the host. Both functions are collective. */
#pragma once

#include "mat/mat.h"

/* Replaces *copy, which may be NULL, by a plain aij matrix with A's entries. */
PetscErrorCode SkuaMatCopyAsAIJ(Mat A, Mat *copy);

/* The same for any type, as for the way back. */
PetscErrorCode SkuaMatCopyAs(Mat A, MatType type, Mat *copy);
