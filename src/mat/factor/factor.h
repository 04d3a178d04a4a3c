/* ILU(k) and ICC(k) on the device. F is a factor of the matrix A, and may be of any package. Nothing here is collective. */
#pragma once

#include "mat/factor/plan.h"

PetscErrorCode SkuaFactorRegister(void);

/* Where a symbolic factorisation puts a factor of the package "petsc", and which package it then says that it is of. */
typedef enum { SKUA_FACTOR_ON_HOST, SKUA_FACTOR_AS_PETSC /* on the device */, SKUA_FACTOR_AS_SKUA } SkuaFactorDefault;

/* Sets that for A's factors. It starts as SKUA_FACTOR_ON_HOST. */
PetscErrorCode SkuaMatSetFactorDefault(Mat A, SkuaFactorDefault choice);

/* While its name is hidden, a factor of the package "skua" says that it is of "petsc". */
PetscErrorCode SkuaFactorHideName(Mat F, PetscBool hide);

/* Whether PETSc fills such a factor of A in a way that the device does not reproduce. */
PetscBool SkuaFactorHasOtherFill(Mat A, MatFactorType type);

typedef enum {
  SKUA_FACTOR_UNSUITED, /* to the device: of another package, failed, without a whole diagonal, or one that only PETSc can make */
  SKUA_FACTOR_NARROW,   /* too few of its rows can be solved at a time */
  SKUA_FACTOR_MOVABLE,  /* on the host only because no solver wanted it on the device */
  SKUA_FACTOR_ON_DEVICE,
} SkuaFactorPlace;

/* The first call for a factor on the host analyses A, which must have the pattern that F was made for. If A is NULL, no factor is movable.
 */
PetscErrorCode SkuaFactorLocate(Mat F, Mat A, SkuaFactorPlace *place);

/* The orders of its single rows and columns, even where PETSc orders blocks. Either may be NULL, for the natural one. F owns them. */
PetscErrorCode SkuaFactorGetOrder(Mat F, IS order[2]);

/* A itself if it is aij, and otherwise an aij copy, which F owns. That is the same object while A keeps its pattern. It has the values that
   F was made from if F is on the device, and otherwise A's present ones. */
PetscErrorCode SkuaFactorGetPoints(Mat F, Mat A, Mat *points);

/* The fill and the schedule of F, whose points those are, for a device that takes F as a part of a larger factor. F owns the plan until
   its next symbolic factorisation. */
PetscErrorCode SkuaFactorSurvey(Mat F, Mat points, const SkuaFactorPlan **plan);

/* Moves a factor that is movable, without its values: a numeric factorisation must follow. */
PetscErrorCode SkuaFactorMoveToDevice(Mat F, Mat A);
