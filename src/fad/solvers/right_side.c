/* Gives a TS the right-hand side G(t, u), and its Jacobian. */
#include "fad/solvers/solvers.h"

static PetscErrorCode Find(TS ts, PetscReal time, SkuaResidual *r)
{
  SkuaResidual left;
  DM           dm;

  PetscFunctionBegin;
  PetscCall(TSGetDM(ts, &dm));
  PetscCall(SkuaDMGetResidual(dm, SKUA_RIGHT_SIDE, r));
  PetscCall(SkuaResidualSetTime(*r, time, NULL, 0));
  PetscCall(SkuaDMFindResidual(dm, SKUA_LEFT_SIDE, &left));
  if (!left) PetscFunctionReturn(PETSC_SUCCESS);
  PetscBool same = (PetscBool)(left->fixed.own == (*r)->fixed.own);
  if (same) PetscCall(PetscArraycmp(left->fixed.unknowns, (*r)->fixed.unknowns, left->fixed.own, &same));
  PetscCheck(same, PETSC_COMM_SELF, PETSC_ERR_ARG_INCOMP,
             "%s and %s have different fixed unknowns. Call SkuaResidualSetDirichlet() on both", left->hdr.type_name, (*r)->hdr.type_name);
  PetscFunctionReturn(PETSC_SUCCESS);
}

static PetscErrorCode TSRightSide_Residual(TS ts, PetscReal time, Vec u, Vec g, PETSC_UNUSED void *context)
{
  SkuaResidual r = NULL;
  KSP          mass;

  PetscFunctionBegin;
  PetscCall(Find(ts, time, &r));
  PetscCall(SkuaTSFindMassSolver(ts, &mass));
  PetscCall(SkuaResidualComputeFunction(r, u, g));
  if (mass) PetscCall(SkuaMassSolve(mass, g));
  PetscFunctionReturn(PETSC_SUCCESS);
}

static PetscErrorCode TSRightSideJacobian_Residual(TS ts, PetscReal time, Vec u, Mat J, Mat P, PETSC_UNUSED void *context)
{
  SkuaResidual r = NULL;

  PetscFunctionBegin;
  PetscCall(Find(ts, time, &r));
  PetscCall(SkuaTSCheckDifferentiable(ts));
  PetscCall(SkuaResidualComputeOperators(r, u, J, P ? P : J));
  PetscFunctionReturn(PETSC_SUCCESS);
}

PetscErrorCode SkuaTSSetRightSide(TS ts, SkuaResidual r)
{
  DM dm;

  PetscFunctionBegin;
  PetscCall(TSGetDM(ts, &dm));
  PetscCall(SkuaDMSetResidual(dm, SKUA_RIGHT_SIDE, r));
  PetscCall(TSSetRHSFunction(ts, NULL, TSRightSide_Residual, NULL));
  PetscCall(TSSetRHSJacobian(ts, NULL, NULL, TSRightSideJacobian_Residual, NULL));
  PetscFunctionReturn(PETSC_SUCCESS);
}
