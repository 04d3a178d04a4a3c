/* Names a PETSc library by all that a plugin's binary depends on. It uses none of PETSc's headers. */
#pragma once

#include <stdbool.h>
#include <stdint.h>

/* Wide enough for a PetscInt or a PetscBool of any build. */
typedef union {
  int32_t narrow;
  int64_t wide;
} SkuaInteger;

enum { SKUA_BUILD_NAME_LENGTH = 128 };

/* Gives a name such as "petsc3.18-real64-int32-opt-openmpi" for a handle from dlopen(), or false if it is no PETSc. */
bool SkuaDescribePetsc(void *petsc, char name[SKUA_BUILD_NAME_LENGTH]);
