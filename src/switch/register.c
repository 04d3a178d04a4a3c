#include "switch/impl.h"

#include <petscsf.h>

PetscErrorCode SkuaSwitchRegister(void)
{
  PetscFunctionBegin;
  PetscCall(KSPInitializePackage());
  PetscCall(PetscSFInitializePackage());
  PetscCall(SkuaWrapMethods());
  PetscCall(SkuaWrapPreconditioners());
  PetscCall(SkuaWrapSubstitutables()); /* outside those wrappers, which then see the own set-up alone */
  PetscCall(SkuaWrapDirectSolvers());
  PetscCall(SkuaWrapDirectBlocks());
  PetscCall(SkuaWrapStopwatches());
  PetscCall(SkuaWrapEigensolvers());
  PetscCall(SkuaWrapScatters());
  PetscFunctionReturn(PETSC_SUCCESS);
}
