/* A solver's residual is kept on its DM, so that the callbacks find the one for the level of a hierarchy at hand. */
#include "fad/meshes/dmda.h"
#include "fad/solvers/solvers.h"

#include <petsc/private/dmimpl.h>
#include <petscdmda.h>

#define RESIDUAL "Skua_Residual"

PetscErrorCode SkuaDMGetResidual(DM dm, SkuaResidual *r)
{
  PetscFunctionBegin;
  PetscCall(PetscObjectQuery((PetscObject)dm, RESIDUAL, (PetscObject *)r));
  PetscCheck(*r, PETSC_COMM_SELF, PETSC_ERR_ARG_WRONGSTATE, "This DM has no SkuaResidual. Give the solver its DM before its residual");
  PetscFunctionReturn(PETSC_SUCCESS);
}

static PetscErrorCode Follow(DM from, DM to, PetscBool coarser)
{
  SkuaResidual source, derived;

  PetscFunctionBegin;
  PetscCall(SkuaDMGetResidual(from, &source));
  PetscCall(SkuaResidualDerive(source, from, to, coarser, &derived));
  PetscCall(SkuaDMSetResidual(to, derived));
  PetscCall(SkuaResidualDestroy(&derived));
  PetscFunctionReturn(PETSC_SUCCESS);
}

static PetscErrorCode FollowCoarsening(DM fine, DM coarse, PETSC_UNUSED void *context)
{
  return Follow(fine, coarse, PETSC_TRUE);
}

static PetscErrorCode FollowRefinement(DM coarse, DM fine, PETSC_UNUSED void *context)
{
  return Follow(coarse, fine, PETSC_FALSE);
}

/* Stands in for the DM's own DMCreateMatrix(), which would insert every entry on the host. */
static PetscErrorCode DMCreateMatrix_Residual(DM dm, Mat *J)
{
  ISLocalToGlobalMapping numbering;
  SkuaResidual           r;
  PetscInt               corner[3], extent[3];

  PetscFunctionBegin;
  PetscCall(SkuaDMGetResidual(dm, &r));
  PetscCall(SkuaResidualCreateJacobian(r, J));
  PetscCall(MatSetDM(*J, dm));
  const SkuaShape shape = SkuaResidualShape(r);
  if (shape.stencil == SKUA_ELEMENT) PetscFunctionReturn(PETSC_SUCCESS);
  PetscCall(DMGetLocalToGlobalMapping(dm, &numbering));
  PetscCall(MatSetLocalToGlobalMapping(*J, numbering, numbering));
  PetscCall(DMDAGetGhostCorners(dm, &corner[0], &corner[1], &corner[2], &extent[0], &extent[1], &extent[2]));
  PetscCall(MatSetStencil(*J, shape.dimension, extent, corner, shape.fields));
  PetscFunctionReturn(PETSC_SUCCESS);
}

PetscErrorCode SkuaDMSetResidual(DM dm, SkuaResidual r)
{
  PetscBool is_dmda;
  PetscInt  extent[3] = {0, 0, 0};

  PetscFunctionBegin;
  PetscCall(SkuaResidualCheck(r));
  if (SkuaResidualShape(r).stencil != SKUA_ELEMENT) {
    PetscCall(PetscObjectTypeCompare((PetscObject)dm, DMDA, &is_dmda));
    if (is_dmda) PetscCall(DMDAGetCorners(dm, NULL, NULL, NULL, &extent[0], &extent[1], &extent[2]));
    PetscCheck(!memcmp(extent, r->mesh.extent, sizeof(extent)), PETSC_COMM_SELF, PETSC_ERR_ORDER,
               "Give the solver the residual's DMDA first, with SNESSetDM() or TSSetDM()");
    PetscCall(DMCoarsenHookAdd(dm, FollowCoarsening, NULL, NULL));
    PetscCall(DMRefineHookAdd(dm, FollowRefinement, NULL, NULL));
  }
  PetscCall(PetscObjectCompose((PetscObject)dm, RESIDUAL, (PetscObject)r));
  dm->ops->creatematrix = DMCreateMatrix_Residual;
  PetscFunctionReturn(PETSC_SUCCESS);
}
