/* A DMDA with several fields interpolates with a MAIJ matrix, which multiplies on the host. Over aijskua it is written out
   instead, as PETSc does for its own GPU types. */
#include "switch/solver.h"

#include <petsc/private/dmimpl.h>

static PetscErrorCode (*standard_create)(DM);
static PetscErrorCode (*standard_interpolation)(DM, DM, Mat *, Vec *);

static PetscErrorCode DMCreateInterpolation_Skua(DM coarse, DM fine, Mat *P, Vec *scale)
{
  Mat of_one_field, whole;

  PetscFunctionBegin;
  PetscCall(standard_interpolation(coarse, fine, P, NULL));
  PetscCall(MatMAIJGetAIJ(*P, &of_one_field));
  if (of_one_field != *P && SkuaMatIsAttached(of_one_field)) {
    PetscCall(SkuaMatCreateRepeated(of_one_field, (*P)->rmap->N / of_one_field->rmap->N, &whole));
    PetscCall(MatDestroy(P));
    *P = whole;
  }
  if (scale) PetscCall(DMCreateInterpolationScale(coarse, fine, *P, scale));
  PetscFunctionReturn(PETSC_SUCCESS);
}

static PetscErrorCode DMCreate_Skua(DM dm)
{
  PetscFunctionBegin;
  PetscCall(standard_create(dm));
  standard_interpolation       = dm->ops->createinterpolation;
  dm->ops->createinterpolation = DMCreateInterpolation_Skua;
  PetscFunctionReturn(PETSC_SUCCESS);
}

PetscErrorCode SkuaRegisterGridInterpolation(void)
{
  PetscFunctionBegin;
  PetscCall(PetscFunctionListFind(DMList, DMDA, &standard_create));
  PetscCall(DMRegister(DMDA, DMCreate_Skua));
  PetscFunctionReturn(PETSC_SUCCESS);
}
