/* A derivative of F as a shell. It keeps copies of the state where it was taken, because solvers reuse their vectors. */
#include "fad/core/residual.h"

/* The shell's context: where the Jacobian is taken. */
typedef struct {
  SkuaResidual residual;
  SkuaVariable variable;
  Vec          u, rate;
  PetscReal    time, shift;
} Point;

static PetscErrorCode Multiply(Mat J, PetscBool transposed, Vec v, Vec y)
{
  Point *at;

  PetscFunctionBegin;
  PetscCall(MatShellGetContext(J, (void *)&at));
  PetscCheck(at->u, PETSC_COMM_SELF, PETSC_ERR_ORDER, "Call SkuaResidualComputeJacobian() on this matrix first");
  const SkuaResidual r   = at->residual;
  const Point        own = {r, at->variable, NULL, r->rate, r->time, r->shift};
  r->rate                = at->rate;
  r->time                = at->time;
  r->shift               = at->shift;
  const PetscErrorCode error =
      transposed ? SkuaResidualComputeGradient(r, at->u, v, at->variable, y) : SkuaResidualApplyJacobian(r, at->u, v, y);
  r->rate  = own.rate;
  r->time  = own.time;
  r->shift = own.shift;
  PetscCall(error);
  PetscFunctionReturn(PETSC_SUCCESS);
}

static PetscErrorCode MatMult_Residual(Mat J, Vec v, Vec y)
{
  return Multiply(J, PETSC_FALSE, v, y);
}

static PetscErrorCode MatMultTranspose_Residual(Mat J, Vec v, Vec y)
{
  return Multiply(J, PETSC_TRUE, v, y);
}

static PetscErrorCode MatDestroy_Residual(Mat J)
{
  Point *at;

  PetscFunctionBegin;
  PetscCall(MatShellGetContext(J, (void *)&at));
  PetscCall(SkuaResidualDestroy(&at->residual));
  PetscCall(VecDestroy(&at->u));
  PetscCall(VecDestroy(&at->rate));
  PetscCall(PetscFree(at));
  PetscFunctionReturn(PETSC_SUCCESS);
}

PetscErrorCode SkuaMatrixFreeCreate(SkuaResidual r, SkuaVariable variable, Mat *J)
{
  Point *at;

  PetscFunctionBegin;
  PetscCall(SkuaResidualCheck(r));
  PetscCheck(J, PETSC_COMM_SELF, PETSC_ERR_ARG_NULL, "The matrix's address is NULL");
  const PetscInt fields = r->node_size, n = fields * r->nodes.map->n, total = fields * r->nodes.map->N;
  PetscInt       own_columns = n, columns = total;
  PetscCall(SkuaResidualCheckVariable(r, variable));
  if (variable != SKUA_UNKNOWNS) {
    own_columns = variable == SKUA_AUXILIARY ? r->fields->map->n : PETSC_DECIDE;
    columns     = variable == SKUA_AUXILIARY ? r->fields->map->N : SkuaResidualPhysics(r)->kernel->shape.parameters;
  }
  PetscCall(PetscNew(&at));
  PetscCall(PetscObjectReference((PetscObject)r));
  at->residual = r;
  at->variable = variable;
  PetscCall(MatCreateShell(r->hdr.comm, n, own_columns, total, columns, at, J));
  if (strstr(r->matrix_type, MATAIJSKUA)) PetscCall(MatShellSetVecType(*J, VECSKUA));
  if (variable == SKUA_UNKNOWNS) PetscCall(MatShellSetOperation(*J, MATOP_MULT, (void (*)(void))MatMult_Residual));
  PetscCall(MatShellSetOperation(*J, MATOP_MULT_TRANSPOSE, (void (*)(void))MatMultTranspose_Residual));
  PetscCall(MatShellSetOperation(*J, MATOP_DESTROY, (void (*)(void))MatDestroy_Residual));
  PetscFunctionReturn(PETSC_SUCCESS);
}

PetscErrorCode SkuaResidualCreateMatrixFree(SkuaResidual r, Mat *J)
{
  return SkuaMatrixFreeCreate(r, SKUA_UNKNOWNS, J);
}

static PetscErrorCode Keep(Vec v, Vec *copy)
{
  PetscFunctionBegin;
  if (v && !*copy) PetscCall(VecDuplicate(v, copy));
  PetscCall(v ? VecCopy(v, *copy) : VecDestroy(copy));
  PetscFunctionReturn(PETSC_SUCCESS);
}

PetscErrorCode SkuaMatrixFreeUpdate(SkuaResidual r, Vec u, Mat J, PetscBool *is_matrix_free)
{
  void (*destroy)(void) = NULL;
  Point *at;

  PetscFunctionBegin;
  PetscCall(PetscObjectTypeCompare((PetscObject)J, MATSHELL, is_matrix_free));
  if (*is_matrix_free) PetscCall(MatShellGetOperation(J, MATOP_DESTROY, (void *)&destroy));
  *is_matrix_free = (PetscBool)(destroy == (void (*)(void))MatDestroy_Residual);
  if (!*is_matrix_free) PetscFunctionReturn(PETSC_SUCCESS);
  PetscCall(MatShellGetContext(J, (void *)&at));
  PetscCheck(at->residual == r, PETSC_COMM_SELF, PETSC_ERR_ARG_INCOMP, "The matrix-free Jacobian was made for another residual or grid");
  PetscCall(Keep(u, &at->u));
  PetscCall(Keep(r->rate, &at->rate));
  at->time  = r->time;
  at->shift = r->shift;
  PetscCall(MatAssemblyBegin(J, MAT_FINAL_ASSEMBLY)); /* which also undoes shifts and scalings */
  PetscCall(MatAssemblyEnd(J, MAT_FINAL_ASSEMBLY));
  PetscFunctionReturn(PETSC_SUCCESS);
}
