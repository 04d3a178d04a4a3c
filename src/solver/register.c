#include "solver/solver.h"

#include <petscdm.h>
#include <petscpc.h>

PetscErrorCode SkuaSolverRegister(void)
{
  PetscFunctionBegin;
  PetscCall(PCInitializePackage());
  PetscCall(DMInitializePackage());
  PetscCall(SkuaRegisterPointBlockJacobi());
  PetscCall(SkuaRegisterGridInterpolation());
  PetscFunctionReturn(PETSC_SUCCESS);
}
