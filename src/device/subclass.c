#include "device/subclass.h"

PetscErrorCode SkuaObjectSetData(PetscObject object, const char *name, void *data)
{
  PetscContainer container;

  PetscFunctionBegin;
  PetscCall(PetscContainerCreate(PETSC_COMM_SELF, &container));
  PetscCall(PetscContainerSetPointer(container, data));
  PetscCall(PetscObjectCompose(object, name, (PetscObject)container));
  PetscCall(PetscContainerDestroy(&container));
  PetscFunctionReturn(PETSC_SUCCESS);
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
