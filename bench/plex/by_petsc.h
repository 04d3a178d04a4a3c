#pragma once

#include "solid.h"

#include <petscdm.h>
#include <skua/core.h>

/* Gives the DM the solid's residual and its Jacobian, for PETSc's own assembly on the host. */
PetscErrorCode SetSolidByPetsc(DM dm, const Solid *material);
