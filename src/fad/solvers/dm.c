/* A solver's residual is kept on its DM, so that the callbacks find the one for the level of a hierarchy at hand. */
#include "device/subclass.h"
#include "fad/meshes/dmda.h"
#include "fad/meshes/plex.h"
#include "fad/solvers/solvers.h"

#include <petsc/private/dmimpl.h>
#include <petscdmda.h>

#define OBSTACLE "Skua_Obstacle" /* why a DM that was made from another has no residual, with the remedy */

static const char no_subdomains[] =
    "A SkuaResidual cannot be cut into subdomains, as -snes_type nasm and aspin need. Use Newton's method with "
    "-pc_type asm, or -snes_type fas";
static const char no_hierarchy[] =
    "Elements that the program lists, and data at quadrature points, cannot be refined or coarsened. For multigrid, use "
    "-pc_mg_galerkin or -pc_type skuamg. For grid sequencing, make a residual for each mesh, and solve them in turn";

static const char *const keys[SKUA_SIDES] = {"Skua_Residual", "Skua_RightSide"};

PetscErrorCode SkuaDMFindResidual(DM dm, SkuaSide side, SkuaResidual *r)
{
  return PetscObjectQuery((PetscObject)dm, keys[side], (PetscObject *)r);
}

PetscErrorCode SkuaDMGetResidual(DM dm, SkuaSide side, SkuaResidual *r)
{
  void *obstacle;

  PetscFunctionBegin;
  PetscCall(SkuaDMFindResidual(dm, side, r));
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

static PetscBool CanFollow(SkuaResidual r)
{
  for (const SkuaTerm *term = r->terms; term < r->terms + r->term_count; term++)
    if (term->kernel->shape.stencil == SKUA_ELEMENT || term->mesh.data_size) return PETSC_FALSE;
  return PETSC_TRUE;
}

static PetscErrorCode Follow(DM from, DM to, PetscBool coarser)
{
  PetscFunctionBegin;
  for (SkuaSide side = SKUA_LEFT_SIDE; side < SKUA_SIDES; side++) {
    SkuaResidual source, present, derived = NULL;

    PetscCall(SkuaDMFindResidual(from, side, &source));
    PetscCall(SkuaDMFindResidual(to, side, &present));
    if (!source) continue;
    /* A DMPlex that was refined gives its parent as the coarser mesh. */
    if (present && SkuaResidualPhysics(present) == SkuaResidualPhysics(source) && present->term_count == source->term_count) continue;
    if (!CanFollow(source)) {
      PetscCall(PetscObjectCompose((PetscObject)to, keys[side], NULL));
      PetscCall(NoteObstacle(from, to, (void *)no_hierarchy));
      continue;
    }
    PetscErrorCode error = (source->plex ? SkuaResidualDerivePlex : SkuaResidualDeriveDMDA)(source, from, to, coarser, &derived);
    if (!error) error = SkuaDMSetResidual(to, side, derived);
    PetscCall(SkuaResidualDestroy(&derived));
    PetscCall(error);
  }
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
  SkuaResidual           r, right_side;
  PetscInt               corner[3], extent[3];

  PetscFunctionBegin;
  PetscCall(SkuaDMFindResidual(dm, SKUA_RIGHT_SIDE, &right_side));
  PetscCall(SkuaDMFindResidual(dm, SKUA_LEFT_SIDE, &r));
  if (!r) PetscCall(SkuaDMGetResidual(dm, right_side ? SKUA_RIGHT_SIDE : SKUA_LEFT_SIDE, &r));
  PetscCall(SkuaResidualCreateJacobian(r, J));
  PetscCall(MatSetDM(*J, dm));
  if (!SkuaResidualIsOnGrid(r)) PetscFunctionReturn(PETSC_SUCCESS);
  const SkuaShape shape = r->terms[0].kernel->shape;
  PetscCall(DMGetLocalToGlobalMapping(dm, &numbering));
  PetscCall(MatSetLocalToGlobalMapping(*J, numbering, numbering));
  PetscCall(DMDAGetGhostCorners(dm, &corner[0], &corner[1], &corner[2], &extent[0], &extent[1], &extent[2]));
  PetscCall(MatSetStencil(*J, shape.dimension, extent, corner, shape.fields));
  PetscFunctionReturn(PETSC_SUCCESS);
}

static PetscErrorCode CheckDM(DM dm, SkuaResidual r)
{
  PetscBool is_dmda;
  PetscInt  extent[3] = {0, 0, 0};
  DM        own       = dm;

  PetscFunctionBegin;
  if (r->plex) PetscCall(SkuaResidualGetPlex(r, &own));
  PetscCheck(own == dm, PETSC_COMM_SELF, PETSC_ERR_ORDER, "Give the solver the residual's DMPlex first, with SNESSetDM() or TSSetDM()");
  if (!SkuaResidualIsOnGrid(r)) PetscFunctionReturn(PETSC_SUCCESS);
  PetscCall(PetscObjectTypeCompare((PetscObject)dm, DMDA, &is_dmda));
  if (is_dmda) PetscCall(DMDAGetCorners(dm, NULL, NULL, NULL, &extent[0], &extent[1], &extent[2]));
  PetscCheck(!memcmp(extent, r->terms[0].mesh.extent, sizeof(extent)), PETSC_COMM_SELF, PETSC_ERR_ORDER,
             "Give the solver the residual's DMDA first, with SNESSetDM() or TSSetDM()");
  PetscFunctionReturn(PETSC_SUCCESS);
}

PetscErrorCode SkuaDMSetResidual(DM dm, SkuaSide side, SkuaResidual r)
{
  SkuaResidual other;

  PetscFunctionBegin;
  PetscCall(SkuaResidualCheck(r));
  PetscCall(CheckDM(dm, r));
  PetscCall(SkuaDMFindResidual(dm, side == SKUA_LEFT_SIDE ? SKUA_RIGHT_SIDE : SKUA_LEFT_SIDE, &other));
  PetscCheck(other != r, r->hdr.comm, PETSC_ERR_ARG_IDN, "%s cannot be both sides of an equation", r->hdr.type_name);
  r->is_right_side = (PetscBool)(side == SKUA_RIGHT_SIDE);
  PetscCall(DMCoarsenHookAdd(dm, FollowCoarsening, NULL, NULL));
  PetscCall(DMRefineHookAdd(dm, FollowRefinement, NULL, NULL));
  PetscCall(DMSubDomainHookAdd(dm, NoteObstacle, NULL, (void *)no_subdomains));
  PetscCall(PetscObjectCompose((PetscObject)dm, keys[side], (PetscObject)r));
  if (!dm->ops->refine) dm->ops->refine = DMRefine_Elements;
  dm->ops->creatematrix = DMCreateMatrix_Residual;
  PetscFunctionReturn(PETSC_SUCCESS);
}
