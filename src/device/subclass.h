/* How Skua's types derive from PETSc's: some slots of a table of operations are overridden, and the rest inherited. */
#pragma once

#include "compat.h"

#include <petsc/private/petscimpl.h>

/* Hangs a subclass's data on an object that has no field for it. The subclass frees it. Getting gives NULL if there is none. */
PetscErrorCode SkuaObjectSetData(PetscObject object, const char *name, void *data);
PetscErrorCode SkuaObjectGetData(PetscObject object, const char *name, void **data);

/* Zeroed data that is freed with the object. Before that, `clear` releases what it holds, unless that is NULL. The first replaces any
   data of that name, and the second finds it. */
typedef PetscErrorCode SkuaClear(void *data);

PetscErrorCode SkuaObjectCreateData(PetscObject object, const char *name, size_t bytes, SkuaClear *clear, void *data);
PetscErrorCode SkuaObjectEnsureData(PetscObject object, const char *name, size_t bytes, SkuaClear *clear, void *data);

/* A table of operations is an array of function pointers, as VecSetOperation() has it too. */
typedef void (*SkuaSlot)(void);

/* Whether a function that was set on the object may run code from outside PETSc: the program's, or another library's. Both may be NULL. */
PetscBool SkuaMayCallProgram(PetscObject object, SkuaSlot function);

/* Whether any of the slots that `overrides` sets holds a function from outside PETSc, other than the override. */
PetscBool SkuaWouldOverrideForeign(const void *table, const void *overrides, size_t bytes);

/* Fills in the slots that `overrides` sets. */
static inline void SkuaOverride(void *table, const void *overrides, size_t bytes)
{
  SkuaSlot       *slot = table;
  const SkuaSlot *ours = overrides;

  for (size_t i = 0; i < bytes / sizeof(SkuaSlot); i++)
    if (ours[i]) slot[i] = ours[i];
}

/* Undoes that, except in the slots that someone has changed since. */
static inline void SkuaRevert(void *table, const void *overrides, const void *original, size_t bytes)
{
  SkuaSlot       *slot = table;
  const SkuaSlot *ours = overrides, *theirs = original;

  for (size_t i = 0; i < bytes / sizeof(SkuaSlot); i++)
    if (ours[i] && slot[i] == ours[i]) slot[i] = theirs[i];
}

/* Sets the slots that `overrides` sets back to those of `saved`. */
static inline void SkuaReinstate(void *table, const void *overrides, const void *saved, size_t bytes)
{
  SkuaSlot       *slot = table;
  const SkuaSlot *ours = overrides, *before = saved;

  for (size_t i = 0; i < bytes / sizeof(SkuaSlot); i++)
    if (ours[i]) slot[i] = before[i];
}
