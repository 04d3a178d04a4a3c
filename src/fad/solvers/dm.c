/* A solver's residual is kept on its DM, so that the callbacks find the one for the level of a hierarchy at hand. */
#include "device/subclass.h"
#include "fad/meshes/dmda.h"
#include "fad/solvers/solvers.h"

#include <petsc/private/dmimpl.h>
#include <petscdmda.h>

#define RESIDUAL "Skua_Residual"
#define OBSTACLE "Skua_Obstacle" /* why a DM that was made from another has no residual, with the remedy */

static const char no_subdomains[] =
    "A SkuaResidual cannot be cut into subdomains, as -snes_type nasm and aspin need. Use Newton's method with "
    "-pc_type asm, or -snes_type fas";
static const char no_hierarchy[] = "Elements that the program lists cannot be refined or coarsened. For multigrid, use -pc_mg_galerkin or "
                                   "-pc_type skuamg. For grid sequencing, make a residual for each mesh, and solve them in turn";

PetscErrorCode SkuaDMGetResidual(DM dm, SkuaResidual *r)
{
  void *obstacle;

  PetscFunctionBegin;
  PetscCall(PetscObjectQuery((PetscObject)dm, RESIDUAL, (PetscObject *)r));
  if (*r) PetscFunctionReturn(PETSC_SUCCESS);
  PetscCall(SkuaObjectGetData((PetscObject)dm, OBSTACLE, &obstacle));
  PetscCheck(!obstacle, PETSC_COMM_SELF, PETSC_ERR_SUP, "%s", (const char *)obstacle);
  SETERRQ(PETSC_COMM_SELF, PETSC_ERR_ARG_WRONGSTATE, "This DM has no SkuaResidual. Give the solver its DM before its residual");
}

/* A hook for a DM that cannot get a residual. That is no error until one is needed: Galerkin multigrid makes such DMs too. */
static PetscErrorCode NoteObstacle(PETSC_UNUSED DM from, DM to, void *obstacle)
{
  PetscFunctionBegin;
  PetscCall(SkuaObjectSetData((PetscObject)to, OBSTACLE, obstacle));
  PetscCall(DMCoarsenHookAdd(to, NoteObstacle, NULL, obstacle));
  PetscFunctionReturn(PETSC_SUCCESS);
}

static PetscErrorCode DMRefine_Elements(DM dm, PETSC_UNUSED MPI_Comm comm, PETSC_UNUSED DM *fine)
{
  SETERRQ(dm->hdr.comm, PETSC_ERR_SUP, "%s", no_hierarchy);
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
  } else {
    PetscCall(DMCoarsenHookAdd(dm, NoteObstacle, NULL, (void *)no_hierarchy));
    PetscCall(DMRefineHookAdd(dm, NoteObstacle, NULL, (void *)no_hierarchy));
    if (!dm->ops->refine) dm->ops->refine = DMRefine_Elements;
  }
  PetscCall(DMSubDomainHookAdd(dm, NoteObstacle, NULL, (void *)no_subdomains));
  PetscCall(PetscObjectCompose((PetscObject)dm, RESIDUAL, (PetscObject)r));
  dm->ops->creatematrix = DMCreateMatrix_Residual;
  PetscFunctionReturn(PETSC_SUCCESS);
}
