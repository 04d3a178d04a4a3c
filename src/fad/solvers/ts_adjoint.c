/* Gives TSAdjointSolve() the derivatives of both sides by the parameters or the auxiliary fields, as shells. */
#include "fad/solvers/solvers.h"

static PetscErrorCode MoveShell(TS ts, SkuaSide side, PetscReal time, Vec u, Vec u_dot, Mat A)
{
  SkuaResidual r;
  PetscBool    is_shell;
  DM           dm;

  PetscFunctionBegin;
  PetscCall(TSGetDM(ts, &dm));
  PetscCall(SkuaDMGetResidual(dm, side, &r));
  PetscCall(SkuaTSCheckDifferentiable(ts));
  PetscCall(SkuaResidualSetTime(r, time, u_dot, 0));
  PetscCall(SkuaMatrixFreeUpdate(r, u, A, &is_shell));
  PetscCall(SkuaResidualSetTime(r, time, NULL, 0));
  PetscCheck(is_shell, r->hdr.comm, PETSC_ERR_ARG_WRONG, "The matrix is not the one that SkuaTSSetAdjointVariable() made");
  PetscFunctionReturn(PETSC_SUCCESS);
}

static PetscErrorCode MoveLeft(TS ts, PetscReal time, Vec u, Vec u_dot, PETSC_UNUSED PetscReal shift, Mat A, PETSC_UNUSED void *context)
{
  return MoveShell(ts, SKUA_LEFT_SIDE, time, u, u_dot, A);
}

static PetscErrorCode MoveRight(TS ts, PetscReal time, Vec u, Mat A, PETSC_UNUSED void *context)
{
  return MoveShell(ts, SKUA_RIGHT_SIDE, time, u, NULL, A);
}

PetscErrorCode SkuaTSSetAdjointVariable(TS ts, SkuaVariable variable)
{
  SkuaResidual sides[SKUA_SIDES];
  PetscInt     columns[SKUA_SIDES] = {0, 0};
  DM           dm;

  PetscFunctionBegin;
  PetscCall(TSGetDM(ts, &dm));
  const MPI_Comm comm = PetscObjectComm((PetscObject)ts);
  PetscCheck(variable != SKUA_UNKNOWNS, comm, PETSC_ERR_ARG_OUTOFRANGE,
             "The variable must be SKUA_PARAMETERS or SKUA_AUXILIARY. The adjoint by the first state needs no call");
  for (SkuaSide side = SKUA_LEFT_SIDE; side < SKUA_SIDES; side++) {
    Mat A;

    PetscCall(SkuaDMFindResidual(dm, side, &sides[side]));
    if (!sides[side]) continue;
    PetscCall(SkuaMatrixFreeCreate(sides[side], variable, &A));
    PetscCall(MatGetSize(A, NULL, &columns[side]));
    PetscCall(side == SKUA_LEFT_SIDE ? TSSetIJacobianP(ts, A, MoveLeft, NULL) : TSSetRHSJacobianP(ts, A, MoveRight, NULL));
    PetscCall(MatDestroy(&A));
  }
  PetscCheck(sides[0] || sides[1], comm, PETSC_ERR_ORDER, "Call SkuaTSSetResidual() or SkuaTSSetRightSide() first");
  PetscCheck(!sides[0] || !sides[1] || columns[0] == columns[1], comm, PETSC_ERR_ARG_INCOMP,
             "The residual has %" PetscInt_FMT " such variables, and the right-hand side %" PetscInt_FMT, columns[0], columns[1]);
  PetscFunctionReturn(PETSC_SUCCESS);
}
