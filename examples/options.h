/* Reading an example's sizes from its command line. */
#pragma once

#include <skua.h>

/* PetscOptionsGetInt(), but for a number that PetscInt cannot hold, which PETSc would cut down to its low bits in silence. */
static inline PetscErrorCode GetIntOption(const char name[], PetscInt *value, PetscBool *given)
{
  PetscReal unbounded = 0;

  PetscFunctionBeginUser;
  PetscCall(PetscOptionsGetReal(NULL, NULL, name, &unbounded, NULL));
  PetscCheck(PetscAbsReal(unbounded) <= (PetscReal)PETSC_MAX_INT, PETSC_COMM_WORLD, PETSC_ERR_USER_INPUT,
             "%s %.15g is beyond this PETSc's %d-bit indices", name, (double)unbounded, (int)(8 * sizeof(PetscInt)));
  PetscCall(PetscOptionsGetInt(NULL, NULL, name, value, given));
  PetscFunctionReturn(PETSC_SUCCESS);
}
