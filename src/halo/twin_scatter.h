/* A scatter between two vectors whose entries the drivers hold. All of these functions are collective. */
#pragma once

#include "halo/scatter.h"
#include "vec/vec.h"

/* Starts zeroed. */
typedef struct {
  SkuaGroup   group;
  SkuaScatter on_driver;
  PetscBool   is_local; /* whether no entry leaves its group */
} SkuaTwinScatter;

/* Pairs this rank's entries `leaves`, which are distinct and local numbers, with the global entries `roots`. It overwrites both lists. */
PetscErrorCode SkuaTwinScatterCreate(SkuaGroup group, PetscLayout of_roots, PetscLayout of_leaves, PetscInt count, PetscInt roots[],
                                     PetscInt leaves[], SkuaTwinScatter *scatter);

/* The same, for a star forest whose units are `width` numbers. */
PetscErrorCode SkuaTwinScatterFromForest(SkuaGroup group, PetscLayout of_roots, PetscLayout of_leaves, PetscSF sf, PetscInt width,
                                         SkuaTwinScatter *scatter);
PetscErrorCode SkuaTwinScatterClear(SkuaTwinScatter *scatter);

/* As SkuaScatterApply(). */
PetscErrorCode SkuaTwinScatterApply(const SkuaTwinScatter *scatter, PetscBool reverse, PetscBool add, Vec from, Vec to);
