/* Assembly from coordinate lists. All is collective. */
#pragma once

#include "mat/impl.h"

PetscErrorCode MatSetPreallocationCOO_Skua(Mat A, PetscCount count, PetscInt rows[], PetscInt columns[]);
PetscErrorCode MatSetValuesCOO_Skua(Mat A, const PetscScalar values[], InsertMode mode);

/* Lets a duplicate of A take MatSetValuesCOO() with A's lists, if A has any. */
PetscErrorCode SkuaMatShareCoo(Mat A, Mat duplicate);
PetscErrorCode SkuaMatDropCoo(Mat_Skua *state);
