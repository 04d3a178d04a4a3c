/* Residuals on the DMPlexes of a hierarchy. */
#pragma once

#include "fad/meshes/essential.h"

/* As SkuaResidualDeriveDMDA(). All terms of `source` must be cells or faces. */
PetscErrorCode SkuaResidualDerivePlex(SkuaResidual source, DM from, DM to, PetscBool coarser, SkuaResidual *r);
