#include "pc/pc.h"

#include <petscdm.h>

PetscErrorCode SkuaPCRegister(void)
{
  PetscFunctionBegin;
  PetscCall(PCInitializePackage());
  PetscCall(DMInitializePackage());
  PetscCall(SkuaRegisterMultigrid());
  PetscCall(SkuaWrapJacobi());
  PetscCall(SkuaWrapPointBlockJacobi());
  PetscCall(SkuaWrapIncomplete());
  PetscCall(SkuaWrapSplitBlocks());
  PetscCall(SkuaWrapAdditive());
  PetscCall(SkuaWrapJoined());
  PetscCall(SkuaWrapNestedVectors()); /* after the additive split, which needs flat vectors */
  PetscCall(SkuaWrapGridInterpolation());
  PetscFunctionReturn(PETSC_SUCCESS);
}
