/* Gives PETSc's arrays a pattern that was found on the device. There is one for each block, the second with global columns. Both functions
   are collective, and keep nothing of their arguments. */
#pragma once

#include "mat/impl.h"

PetscErrorCode SkuaMatHasPattern(Mat A, const skua_csr patterns[2], PetscBool *same);

/* Leaves A assembled. The values are on the device, or NULL for zeros. */
PetscErrorCode SkuaMatSetPattern(Mat A, const skua_csr patterns[2], const PetscScalar *const values[2]);
