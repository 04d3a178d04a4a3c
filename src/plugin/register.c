/* Registers Skua with PETSc. This can run inside PetscInitialize(), so it creates no object and starts no device. */
#include "direct/direct.h"
#include "grid/grid.h"
#include "halo/halo.h"
#include "mat/factor/factor.h"
#include "pc/pc.h"
#include "plugin/plugin.h"
#include "switch/switch.h"

static PetscBool registered;

static PetscErrorCode SkuaFinalizePackage(void)
{
  PetscFunctionBegin;
  PetscCall(SkuaSynchronize()); /* a halo that the program never destroyed must end its exchange while its neighbours are there */
  if (skua_settings.view) PetscCall(SkuaReport());
  else if (skua_settings.asked_for) PetscCall(SkuaWarnIfUnused());
  PetscCall(SkuaJournalClear());
  PetscCall(SkuaGroupFinalize());
  SkuaDeviceFinalize();
  registered = PETSC_FALSE;
  PetscFunctionReturn(PETSC_SUCCESS);
}

PetscErrorCode SkuaInitializePackage(void)
{
  PetscFunctionBegin;
  if (registered) PetscFunctionReturn(PETSC_SUCCESS);
  PetscCheck(PETSC_COMM_WORLD != MPI_COMM_NULL, PETSC_COMM_SELF, PETSC_ERR_ORDER, "Call PetscInitialize() first");
  PetscCall(SkuaDeviceInitialize());
  PetscCall(SkuaHaloReadOptions());
  PetscCall(SkuaVecRegister());
  PetscCall(SkuaMatRegister());
  PetscCall(SkuaDirectRegister()); /* first: PETSc would not look beyond the incomplete factors' entry for seqaijskua */
  PetscCall(SkuaFactorRegister());
#if !SKUA_COMPLEX
  PetscCall(SkuaGridRegister());
#endif
  PetscCall(SkuaPCRegister());
  PetscCall(SkuaSwitchRegister());
  PetscCall(SkuaRegisterDisguises());
  PetscCall(PetscRegisterFinalize(SkuaFinalizePackage));
  registered = PETSC_TRUE;
  PetscFunctionReturn(PETSC_SUCCESS);
}
