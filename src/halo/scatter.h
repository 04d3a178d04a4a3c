/* A VecScatter on device arrays. Entries that stay on their rank are moved by a kernel, and only the others pass through a halo. */
#pragma once

#include "halo/halo.h"

typedef struct SkuaScatterData *SkuaScatter;

/* For a star forest whose units are `width` numbers. Creating and applying are collective. */
PetscErrorCode SkuaScatterCreate(PetscSF sf, PetscInt width, SkuaScatter *scatter);
PetscErrorCode SkuaScatterDestroy(SkuaScatter *scatter);

/* From roots to leaves, or the reverse. Without `add`, the reverse is possible only if no entry leaves its rank. */
PetscBool      SkuaScatterIsLocal(SkuaScatter scatter);
PetscErrorCode SkuaScatterApply(SkuaScatter scatter, PetscBool reverse, PetscBool add, const PetscScalar *from, PetscScalar *to);
