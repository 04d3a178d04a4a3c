/* A DMDA with several fields interpolates with a MAIJ matrix, which multiplies on the host. Over aijskua it is written out
   instead, as PETSc does for its own GPU types. */
#include "pc/pc.h"

#include <petsc/private/dmimpl.h>

static const SkuaWrapper wrapper;

static PetscErrorCode DMCreateInterpolation_Skua(DM coarse, DM fine, Mat *P, Vec *scale)
{
  const struct _DMOps *standard;
  Mat                  of_one_field, whole;

  PetscFunctionBegin;
  PetscCall(SkuaGetWrapperData(coarse, &wrapper, &standard));
  PetscCall(standard->createinterpolation(coarse, fine, P, NULL));
  PetscCall(MatMAIJGetAIJ(*P, &of_one_field));
  if (of_one_field != *P && SkuaMatIsAttached(of_one_field)) {
    PetscCall(SkuaMatCreateRepeated(of_one_field, (*P)->rmap->N / of_one_field->rmap->N, &whole));
    PetscCall(MatDestroy(P));
    *P = whole;
  }
  if (scale) PetscCall(DMCreateInterpolationScale(coarse, fine, *P, scale));
  PetscFunctionReturn(PETSC_SUCCESS);
}

static const struct _DMOps operations = {.createinterpolation = DMCreateInterpolation_Skua};
static const SkuaWrapper   wrapper    = {SKUA_WRAPPER(operations, struct _DMOps)};

PetscErrorCode SkuaWrapGridInterpolation(void)
{
  return SkuaWrapType(&DMList, DMDA, &wrapper);
}
