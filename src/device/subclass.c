#include "device/subclass.h"

#include <link.h>
#include <petscdm.h>
#include <petscksp.h>
#include <stddef.h>

static PetscErrorCode Compose(PetscObject object, const char *name, void *data, PetscErrorCode (*destroy)(void *))
{
  PetscContainer container;

  PetscFunctionBegin;
  PetscCall(PetscContainerCreate(PETSC_COMM_SELF, &container));
  PetscCall(PetscContainerSetPointer(container, data));
  if (destroy) PetscCall(SKUA_CONTAINER_SET_DESTROY(container, destroy));
  PetscCall(PetscObjectCompose(object, name, (PetscObject)container));
  PetscCall(PetscContainerDestroy(&container));
  PetscFunctionReturn(PETSC_SUCCESS);
}

PetscErrorCode SkuaObjectSetData(PetscObject object, const char *name, void *data)
{
  return Compose(object, name, data, NULL);
}

PetscErrorCode SkuaObjectGetData(PetscObject object, const char *name, void **data)
{
  PetscContainer container;

  PetscFunctionBegin;
  *data = NULL;
  PetscCall(PetscObjectQuery(object, name, (PetscObject *)&container));
  if (container) PetscCall(PetscContainerGetPointer(container, data));
  PetscFunctionReturn(PETSC_SUCCESS);
}

typedef struct {
  SkuaClear *clear;
  _Alignas(max_align_t) char data[];
} Owned;

static PetscErrorCode FreeData(void *context)
{
  char  *data  = SKUA_CONTAINER_DATA(context);
  Owned *owned = (Owned *)(data - offsetof(Owned, data));

  PetscFunctionBegin;
  if (owned->clear) PetscCall(owned->clear(data));
  PetscCall(PetscFree(owned));
  PetscFunctionReturn(PETSC_SUCCESS);
}

PetscErrorCode SkuaObjectCreateData(PetscObject object, const char *name, size_t bytes, SkuaClear *clear, void *data)
{
  Owned *owned;

  PetscFunctionBegin;
  PetscCall(PetscCalloc(sizeof(Owned) + bytes, &owned));
  owned->clear   = clear;
  *(void **)data = owned->data;
  PetscCall(Compose(object, name, owned->data, FreeData));
  PetscFunctionReturn(PETSC_SUCCESS);
}

PetscErrorCode SkuaObjectEnsureData(PetscObject object, const char *name, size_t bytes, SkuaClear *clear, void *data)
{
  PetscFunctionBegin;
  PetscCall(SkuaObjectGetData(object, name, data));
  if (!*(void **)data) PetscCall(SkuaObjectCreateData(object, name, bytes, clear, data));
  PetscFunctionReturn(PETSC_SUCCESS);
}

/* The code of one library. */
typedef struct {
  uintptr_t begin, end;
} Segment;

/* Widens a segment that holds one address to the loaded one around it. */
static int Widen(struct dl_phdr_info *library, PETSC_UNUSED size_t size, void *context)
{
  Segment *segment = context;

  for (const ElfW(Phdr) *part = library->dlpi_phdr; part < library->dlpi_phdr + library->dlpi_phnum; part++) {
    const Segment loaded = {library->dlpi_addr + part->p_vaddr, library->dlpi_addr + part->p_vaddr + part->p_memsz};

    if (part->p_type != PT_LOAD || segment->begin < loaded.begin || segment->begin >= loaded.end) continue;
    *segment = loaded;
    return 1;
  }
  return 0;
}

/* PETSc may be several libraries. Each is found by a function whose address no program takes: that would move it to the program. */
static PetscBool IsForeign(SkuaSlot function)
{
  const SkuaSlot  anchors[] = {(SkuaSlot)VecStashGetInfo, (SkuaSlot)MatStashGetInfo, (SkuaSlot)DMGetCoarsenLevel,
                               (SkuaSlot)KSPSetUpOnBlocks};
  static Segment  petsc[PETSC_STATIC_ARRAY_LENGTH(anchors)];
  const uintptr_t at = (uintptr_t)function;

  for (size_t k = 0; k < PETSC_STATIC_ARRAY_LENGTH(anchors) && function; k++) {
    if (!petsc[k].end) {
      petsc[k].begin = (uintptr_t)anchors[k];
      dl_iterate_phdr(Widen, &petsc[k]);
    }
    if (at >= petsc[k].begin && at < petsc[k].end) return PETSC_FALSE;
  }
  return (PetscBool)(function != NULL);
}

/* A Fortran callback is reached through a function inside PETSc, which finds it on the object. Nothing tells that function from the others.
 */
PetscBool SkuaMayCallProgram(PetscObject object, SkuaSlot function)
{
  const PetscBool from_fortran =
      (PetscBool)(object && (object->fortran_func_pointers || object->num_fortrancallback[PETSC_FORTRAN_CALLBACK_CLASS]));

  return (PetscBool)(function && (from_fortran || IsForeign(function)));
}

PetscBool SkuaWouldOverrideForeign(const void *table, const void *overrides, size_t bytes)
{
  const SkuaSlot *slot = table, *ours = overrides;

  for (size_t i = 0; i < bytes / sizeof(SkuaSlot); i++)
    if (ours[i] && slot[i] != ours[i] && IsForeign(slot[i])) return PETSC_TRUE;
  return PETSC_FALSE;
}
