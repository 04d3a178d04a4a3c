/* A matrix of a sparse format other than aij multiplies on the device through a copy of type aij, its stand-in. In a group, the
   twin of that copy stands in, or that of an aij matrix itself. */
#pragma once

#include "mat/assembly/aij_copy.h"

PetscErrorCode SkuaMatTakesStandIn(Mat A, PetscBool *takes);

/* Between these, A's multiplies go to the stand-in. `original` is A's table as it was before the first. */
PetscErrorCode SkuaMatBeginStandIn(SkuaGroup group, Mat A);
void           SkuaMatEndStandIn(Mat A, const struct _MatOps *original);
