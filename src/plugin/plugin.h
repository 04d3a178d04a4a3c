/* What the plugin does at PETSc's start and end. */
#pragma once

#include "compat.h"

/* Prints -skua_view's report. Collective on PETSC_COMM_WORLD. */
PetscErrorCode SkuaReport(void);

/* Teaches aijskua to the preconditioners, colourings and coarsenings that know aij by its exact name. */
PetscErrorCode SkuaRegisterDisguises(void);
