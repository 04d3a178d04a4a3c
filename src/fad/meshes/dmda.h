/* Residuals on the DMDAs of a hierarchy. */
#pragma once

#include "fad/core/residual.h"

/* Makes the residual for `to`, which was coarsened or refined from the DMDA of `source`. It references `source`, and reads the
   constants, parameters and auxiliary fields from there. */
PetscErrorCode SkuaResidualDeriveDMDA(SkuaResidual source, DM from, DM to, PetscBool coarser, SkuaResidual *r);
