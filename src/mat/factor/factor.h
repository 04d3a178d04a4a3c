/* ILU(0) and ICC(0) on the device. F is a factor of the matrix A, and may be of any package. Nothing here is collective. */
#pragma once

#include "mat/mat.h"

PetscErrorCode SkuaFactorRegister(void);

/* Where a symbolic factorisation puts a factor of the package "petsc", and which package it then says that it is of. */
typedef enum { SKUA_FACTOR_ON_HOST, SKUA_FACTOR_AS_PETSC /* on the device */, SKUA_FACTOR_AS_SKUA } SkuaFactorDefault;

/* Sets that for A's factors. It starts as SKUA_FACTOR_ON_HOST. */
PetscErrorCode SkuaMatSetFactorDefault(Mat A, SkuaFactorDefault choice);

/* While its name is hidden, a factor of the package "skua" says that it is of "petsc". */
PetscErrorCode SkuaFactorHideName(Mat F, PetscBool hide);

typedef enum {
  SKUA_FACTOR_UNSUITED, /* to the device: of another package, with fill, failed, or without a whole diagonal */
  SKUA_FACTOR_NARROW,   /* too few of its rows can be solved at a time */
  SKUA_FACTOR_MOVABLE,  /* on the host only because no solver wanted it on the device */
  SKUA_FACTOR_ON_DEVICE,
} SkuaFactorPlace;

/* The first call for a factor on the host analyses A, which must have the pattern that F was made for. If A is NULL, no factor is movable.
 */
PetscErrorCode SkuaFactorLocate(Mat F, Mat A, SkuaFactorPlace *place);

/* The orders of its rows and of its columns. Either may be NULL, for the natural one. F owns them. */
PetscErrorCode SkuaFactorGetOrder(Mat F, IS order[2]);

/* Moves a factor that is movable, without its values: a numeric factorisation must follow. */
PetscErrorCode SkuaFactorMoveToDevice(Mat F, Mat A);
