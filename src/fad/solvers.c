/* Hooks a residual to a SNES or a TS. It hangs on their DM, where the callbacks find the one for the level at hand. */
#include "fad/impl.h"
#include "interop/fad/sites.h"

#include <petsc/private/dmimpl.h>
#include <petscdmda.h>

#define RESIDUAL "Skua_Residual"

static PetscErrorCode Attach(DM dm, SkuaResidual r);

static PetscErrorCode ResidualOf(DM dm, SkuaResidual *r)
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
  PetscCall(ResidualOf(from, &source));
  PetscCall(SkuaResidualDerive(source, from, to, coarser, &derived));
  PetscCall(Attach(to, derived));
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

/* The DMDA's own would insert every entry on the host. */
static PetscErrorCode DMCreateMatrix_Residual(DM dm, Mat *J)
{
  ISLocalToGlobalMapping numbering;
  SkuaResidual           r;
  PetscInt               corner[3], extent[3];

  PetscFunctionBegin;
  PetscCall(ResidualOf(dm, &r));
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

static PetscErrorCode Attach(DM dm, SkuaResidual r)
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

/* One rank's report is enough: SNES spreads it with the next norm. */
static PetscErrorCode Function(SNES snes, SkuaResidual r, Vec u, Vec f)
{
  PetscScalar *fd;
  PetscInt     found;

  PetscFunctionBegin;
  PetscCall(SkuaResidualComputeFunction(r, u, f));
  PetscCall(SkuaVecOpen(f, SKUA_READ, &fd));
  SkuaCallDevice(f, skua_find_not_finite(f->map->n, fd, &found));
  PetscCall(SkuaVecClose(f, SKUA_READ, &fd));
  if (found >= 0) PetscCall(SNESSetFunctionDomainError(snes));
  PetscFunctionReturn(PETSC_SUCCESS);
}

/* PETSc's own matrix-free operator takes its base point when it is assembled. */
static PetscErrorCode Jacobian(SkuaResidual r, Vec u, Mat J, Mat P)
{
  PetscBool differences;

  PetscFunctionBegin;
  for (int k = 0; k < (J == P ? 1 : 2); k++) {
    const Mat A = k ? J : P;

    PetscCall(PetscObjectTypeCompare((PetscObject)A, MATMFFD, &differences));
    if (differences) {
      PetscCall(MatAssemblyBegin(A, MAT_FINAL_ASSEMBLY));
      PetscCall(MatAssemblyEnd(A, MAT_FINAL_ASSEMBLY));
    } else PetscCall(SkuaResidualComputeJacobian(r, u, A));
  }
  PetscFunctionReturn(PETSC_SUCCESS);
}

static PetscErrorCode ResidualOfSNES(SNES snes, SkuaResidual *r)
{
  DM dm;

  PetscFunctionBegin;
  PetscCall(SNESGetDM(snes, &dm));
  PetscCall(ResidualOf(dm, r));
  PetscFunctionReturn(PETSC_SUCCESS);
}

static PetscErrorCode SNESFunction_Residual(SNES snes, Vec u, Vec f, PETSC_UNUSED void *context)
{
  SkuaResidual r = NULL;

  PetscFunctionBegin;
  PetscCall(ResidualOfSNES(snes, &r));
  PetscCall(Function(snes, r, u, f));
  PetscFunctionReturn(PETSC_SUCCESS);
}

static PetscErrorCode SNESJacobian_Residual(SNES snes, Vec u, Mat J, Mat P, PETSC_UNUSED void *context)
{
  SkuaResidual r = NULL;

  PetscFunctionBegin;
  PetscCall(ResidualOfSNES(snes, &r));
  PetscCall(Jacobian(r, u, J, P));
  PetscFunctionReturn(PETSC_SUCCESS);
}

PetscErrorCode SkuaSNESSetResidual(SNES snes, SkuaResidual r)
{
  DM dm;

  PetscFunctionBegin;
  PetscCall(SNESGetDM(snes, &dm));
  PetscCall(Attach(dm, r));
  PetscCall(SNESSetFunction(snes, NULL, SNESFunction_Residual, NULL));
  PetscCall(SNESSetJacobian(snes, NULL, NULL, SNESJacobian_Residual, NULL));
  PetscFunctionReturn(PETSC_SUCCESS);
}

/* The residual lets go of u_dot afterwards: it refers to the DM, which refers to the residual. */
static PetscErrorCode ResidualOfTS(TS ts, PetscReal time, Vec u_dot, PetscReal shift, SkuaResidual *r)
{
  DM dm;

  PetscFunctionBegin;
  PetscCall(TSGetDM(ts, &dm));
  PetscCall(ResidualOf(dm, r));
  PetscCall(SkuaResidualSetTime(*r, time, u_dot, shift));
  PetscFunctionReturn(PETSC_SUCCESS);
}

static PetscErrorCode TSFunction_Residual(TS ts, PetscReal time, Vec u, Vec u_dot, Vec f, PETSC_UNUSED void *context)
{
  SkuaResidual r = NULL;
  SNES         snes;

  PetscFunctionBegin;
  PetscCall(TSGetSNES(ts, &snes));
  PetscCall(ResidualOfTS(ts, time, u_dot, 0, &r));
  PetscCall(Function(snes, r, u, f));
  PetscCall(SkuaResidualSetTime(r, time, NULL, 0));
  PetscFunctionReturn(PETSC_SUCCESS);
}

static PetscErrorCode TSJacobian_Residual(TS ts, PetscReal time, Vec u, Vec u_dot, PetscReal shift, Mat J, Mat P,
                                          PETSC_UNUSED void *context)
{
  SkuaResidual r = NULL;

  PetscFunctionBegin;
  PetscCall(ResidualOfTS(ts, time, u_dot, shift, &r));
  PetscCall(Jacobian(r, u, J, P));
  PetscCall(SkuaResidualSetTime(r, time, NULL, 0));
  PetscFunctionReturn(PETSC_SUCCESS);
}

PetscErrorCode SkuaTSSetResidual(TS ts, SkuaResidual r)
{
  DM dm;

  PetscFunctionBegin;
  PetscCall(TSGetDM(ts, &dm));
  PetscCall(Attach(dm, r));
  PetscCall(TSSetIFunction(ts, NULL, TSFunction_Residual, NULL));
  PetscCall(TSSetIJacobian(ts, NULL, NULL, TSJacobian_Residual, NULL));
  PetscFunctionReturn(PETSC_SUCCESS);
}
