/* What the loader asks of a running PETSc, whose headers it does not have. `petsc` is a handle from dlopen(). */
#pragma once

#include <stdbool.h>

const void *SkuaPetscFindVariable(void *petsc, const char *name);

/* Tells whether a Boolean option is given, and what it is. */
bool SkuaPetscHasOption(void *petsc, const char *name, bool *value);

/* On how many ranks of PETSC_COMM_WORLD `counts` is true. Collective. */
int SkuaPetscCountRanks(void *petsc, bool counts);
