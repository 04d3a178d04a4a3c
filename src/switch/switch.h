/* The -skua switch, for the plugin. */
#pragma once

#include "compat.h"

/* Wraps PETSc's solvers. It must come after SkuaPCRegister(), so that its wrappers are the outer ones. */
PetscErrorCode SkuaSwitchRegister(void);

/* Prints a line for each kind of solve that rank 0 took part in. Collective on PETSC_COMM_WORLD. */
PetscErrorCode SkuaJournalView(void);

/* Whether a solve has used skuamg, which takes no multiply for a small matrix. */
PetscBool SkuaSwitchRanSkuamg(void);

/* Whether this rank has given its one warning. */
PetscBool SkuaJournalHasWarned(void);

/* Why the device was not used, if it was not. */
const char    *SkuaJournalWhyUnused(void);
PetscErrorCode SkuaJournalClear(void);
