/* ILU(0) and ICC(0) on the device. */
#pragma once

#include "mat/mat.h"

/* What becomes of an ILU or ICC factor of the package "petsc". The setter gives what held before. */
typedef enum { SKUA_FACTOR_ON_HOST, SKUA_FACTOR_AS_PETSC /* on the device */, SKUA_FACTOR_AS_SKUA } SkuaFactorDefault;

PetscErrorCode    SkuaFactorRegister(void);
SkuaFactorDefault SkuaFactorSetDefault(SkuaFactorDefault choice);
void              SkuaFactorHideName(PetscBool hide);

/* Whether a factor of any package is on the device, and if not, whether that is for want of parallelism. */
PetscErrorCode SkuaFactorLocate(Mat F, PetscBool *on_device, PetscBool *narrow);
