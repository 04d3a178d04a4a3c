#include "switch/impl.h"

#include <petscsf.h>

PetscErrorCode SkuaSwitchRegister(void)
{
  PetscFunctionBegin;
  PetscCall(KSPInitializePackage());
  PetscCall(PetscSFInitializePackage());
  PetscCall(SkuaWrapMethods());
  PetscCall(SkuaWrapPreconditioners());
  PetscCall(SkuaWrapScatters());
  PetscFunctionReturn(PETSC_SUCCESS);
}
