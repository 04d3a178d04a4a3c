#include "halo/scatter.h"
#include "switch/switch.h"

#include <petscdm.h>

PetscErrorCode SkuaSolverRegister(void)
{
  PetscFunctionBegin;
  PetscCall(PCInitializePackage());
  PetscCall(KSPInitializePackage());
  PetscCall(DMInitializePackage());
  PetscCall(SkuaRegisterPointBlockJacobi());
  PetscCall(SkuaRegisterStarForests());
  PetscCall(SkuaRegisterIncomplete());
  PetscCall(SkuaRegisterGridInterpolation());
  PetscCall(SkuaRegisterKSPHooks());
  PetscCall(SkuaRegisterPCHooks());
  PetscFunctionReturn(PETSC_SUCCESS);
}
