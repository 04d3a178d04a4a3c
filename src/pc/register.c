#include "pc/pc.h"

#include <petscdm.h>

#if SKUA_COMPLEX
PetscErrorCode PCCreate_SkuaMG(PC pc)
{
  SETERRQ(pc->hdr.comm, PETSC_ERR_SUP,
          "skuamg needs real scalars, and this PETSc has complex ones. With -pc_type gamg the solve runs on the device");
}
#endif

PetscErrorCode SkuaPCRegister(void)
{
  PetscFunctionBegin;
  PetscCall(PCInitializePackage());
  PetscCall(DMInitializePackage());
  PetscCall(PCRegister(PCSKUAMG, PCCreate_SkuaMG));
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
