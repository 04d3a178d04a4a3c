/* The one way from a list of entries on the device to a matrix. COO assembly, structural operations and products all end here.
   Entries have global rows and columns; they may repeat, be dropped, or belong to other ranks. All functions are collective. */
#pragma once

#include "dist/route.h"
#include "mat/mirror/mirror.h"

typedef struct SkuaAssemblyData *SkuaAssembly;

/* Works out where the entries go in a matrix with A's maps. It leaves A as it is, and keeps nothing of the list. */
PetscErrorCode SkuaAssemblyCreate(Mat A, skua_entries entries, SkuaAssembly *assembly);
SkuaAssembly   SkuaAssemblyShare(SkuaAssembly assembly);
PetscErrorCode SkuaAssemblyDestroy(SkuaAssembly *assembly);

/* The length of the list. */
PetscInt SkuaAssemblyCount(SkuaAssembly assembly);

/* Gives A the pattern, with zeros, and assembles it. */
PetscErrorCode SkuaAssemblyPreallocate(SkuaAssembly assembly, Mat A);

/* The same, unless A has the pattern already. */
PetscErrorCode SkuaAssemblyEnsurePattern(SkuaAssembly assembly, Mat A);

/* Sets or adds to both copies of A, from a value on the device for each entry of the list. */
PetscErrorCode SkuaAssemblySetValues(SkuaAssembly assembly, Mat A, const PetscScalar *values, InsertMode mode);

/* All of that, for a list that is used once. A matrix that has the pattern already keeps it. If the device is full, A is either as it was
 * or complete. */
PetscErrorCode SkuaMatFill(Mat A, skua_entries entries, const PetscScalar *values);
