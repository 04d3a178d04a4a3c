/* Gives a SNES a residual's function and Jacobian. */
#include "fad/solvers/solvers.h"

#include <petsc/private/snesimpl.h>

/* One rank's report is enough: SNES spreads it with the next norm. */
PetscErrorCode SkuaSNESCheckDomain(SNES snes, SkuaResidual r, Vec f)
{
  PetscScalar *fd;
  PetscInt     found;

  PetscFunctionBegin;
  PetscCall(SkuaVecOpen(f, SKUA_READ, &fd));
  SkuaCallDevice(f, skua_find_not_finite(f->map->n, fd, &found));
  PetscCall(SkuaVecClose(f, SKUA_READ, &fd));
  if (found < 0) PetscFunctionReturn(PETSC_SUCCESS);
  PetscCall(SkuaResidualExplainNaN(r, found));
  PetscCall(SNESSetFunctionDomainError(snes));
  PetscFunctionReturn(PETSC_SUCCESS);
}

/* PETSc's own matrix-free operator takes its base point when it is assembled. */
PetscErrorCode SkuaResidualComputeOperators(SkuaResidual r, Vec u, Mat J, Mat P)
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

PetscErrorCode SkuaSNESGetResidual(SNES snes, SkuaResidual *r)
{
  DM dm;

  PetscFunctionBegin;
  PetscCall(SNESGetDM(snes, &dm));
  PetscCall(SkuaDMGetResidual(dm, SKUA_LEFT_SIDE, r));
  PetscFunctionReturn(PETSC_SUCCESS);
}

static PetscErrorCode SNESFunction_Residual(SNES snes, Vec u, Vec f, PETSC_UNUSED void *context)
{
  SkuaResidual r = NULL;

  PetscFunctionBegin;
  PetscCall(SkuaSNESGetResidual(snes, &r));
  /* Between solves, a program may change what its functions for essential values read, as it does to raise a load in steps. */
  if (snes->nfuncs == 0 && !r->source) r->physics.boundary_state++;
  PetscCall(SkuaResidualComputeFunction(r, u, f));
  PetscCall(SkuaSNESCheckDomain(snes, r, f));
  PetscFunctionReturn(PETSC_SUCCESS);
}

static PetscErrorCode SNESJacobian_Residual(SNES snes, Vec u, Mat J, Mat P, PETSC_UNUSED void *context)
{
  SkuaResidual r = NULL;

  PetscFunctionBegin;
  PetscCall(SkuaSNESGetResidual(snes, &r));
  PetscCall(SkuaResidualComputeOperators(r, u, J, P));
  PetscFunctionReturn(PETSC_SUCCESS);
}

PetscErrorCode SkuaSNESSetResidual(SNES snes, SkuaResidual r)
{
  DM dm;

  PetscFunctionBegin;
  PetscCall(SNESGetDM(snes, &dm));
  PetscCall(SkuaDMSetResidual(dm, SKUA_LEFT_SIDE, r));
  PetscCall(SNESSetFunction(snes, NULL, SNESFunction_Residual, NULL));
  PetscCall(SNESSetJacobian(snes, NULL, NULL, SNESJacobian_Residual, NULL));
  PetscFunctionReturn(PETSC_SUCCESS);
}
