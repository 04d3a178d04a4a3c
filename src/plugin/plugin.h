/* What the plugin does at PETSc's start and end. */
#pragma once

#include "compat.h"

/* Print -skua_view's report, or the warning that takes its place. Collective on PETSC_COMM_WORLD. */
PetscErrorCode SkuaReport(void);
PetscErrorCode SkuaWarnIfUnused(void);

/* Teaches aijskua to the preconditioners, colourings and coarsenings that know aij by its exact name. */
PetscErrorCode SkuaRegisterDisguises(void);

/* For skua-run --check, and no part of the API. Collective on PETSC_COMM_WORLD. */
SKUA_EXTERN PetscErrorCode SkuaViewDevices_Private(void);
SKUA_EXTERN PetscErrorCode SkuaWasUsed_Private(PetscBool *used);
