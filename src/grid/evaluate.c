/* A surrogate is the basis matrix times coefficients. Its values and gradients need no matrix. */
#include "grid/impl.h"

PetscErrorCode SkuaGridApply(SkuaGrid grid, Vec all, skua_points points, PetscBool gradient, PetscScalar *result)
{
  const PetscInt outputs = all->map->n / SkuaGridColumns(grid);
  PetscScalar   *cd;
  skua_status    status;

  PetscFunctionBegin;
  PetscCall(SkuaVecOpen(all, SKUA_READ, &cd));
  if (SkuaRuleIsLocal(grid->rule))
    status = (gradient ? skua_sparse_basis_differentiate : skua_sparse_basis_apply)(&grid->sparse, points, outputs, cd, result);
  else status = (gradient ? skua_dense_basis_differentiate : skua_dense_basis_apply)(&grid->dense, points, outputs, cd, result);
  PetscCall(SkuaVecClose(all, SKUA_READ, &cd));
  SkuaCallDevice(grid, status);
  PetscFunctionReturn(PETSC_SUCCESS);
}

static PetscErrorCode Evaluate(SkuaGrid grid, Vec coefficients, Vec points, PetscBool gradient, Vec results)
{
  const char  *name    = gradient ? "gradients" : "values";
  PetscInt     outputs = 0;
  PetscScalar *rd;
  SKUA_POINTS(open);
  SKUA_VEC(all);

  PetscFunctionBegin;
  PetscCall(SkuaGridOpenPoints(grid, points, PETSC_TRUE, &open));
  PetscCall(SkuaGridCountOutputs(grid, coefficients, "coefficients", SkuaGridColumns(grid), "columns", &outputs));
  PetscCall(SkuaGridCheckValues(grid, points, results, name, (PetscInt64)outputs * (gradient ? grid->dimension : 1)));
  PetscCheck(results != points && results != coefficients, grid->hdr.comm, PETSC_ERR_ARG_IDN, "The %s need a vector of their own", name);
  PetscCall(VecSetErrorIfLocked(results, 4));
  PetscCall(SkuaGridGather(coefficients, &all));
  PetscCall(SkuaVecOpen(results, SKUA_WRITE, &rd));
  const PetscErrorCode error = SkuaGridApply(grid, all, open.points, gradient, rd);
  PetscCall(SkuaVecClose(results, SKUA_WRITE, &rd));
  PetscCall(error);
  PetscFunctionReturn(PETSC_SUCCESS);
}

PetscErrorCode SkuaGridEvaluate(SkuaGrid grid, Vec coefficients, Vec points, Vec values)
{
  return Evaluate(grid, coefficients, points, PETSC_FALSE, values);
}

PetscErrorCode SkuaGridEvaluateGradient(SkuaGrid grid, Vec coefficients, Vec points, Vec gradients)
{
  return Evaluate(grid, coefficients, points, PETSC_TRUE, gradients);
}
