/* What a grid tells of its nodes. */
#include "grid/impl.h"

PetscErrorCode SkuaGridGetSizes(SkuaGrid grid, PetscInt *dimension, PetscInt *nodes, PetscInt *columns)
{
  PetscFunctionBegin;
  PetscCall(SkuaGridSetUp(grid));
  if (dimension) *dimension = grid->dimension;
  if (nodes) *nodes = grid->nodes.count;
  if (columns) *columns = SkuaGridColumns(grid);
  PetscFunctionReturn(PETSC_SUCCESS);
}

PetscErrorCode SkuaGridGetIndices(SkuaGrid grid, const PetscInt *indices[])
{
  PetscFunctionBegin;
  PetscCall(SkuaGridSetUp(grid));
  PetscCheck(indices, PETSC_COMM_SELF, PETSC_ERR_ARG_NULL, "The address for the multi-indices is NULL");
  *indices = grid->nodes.index;
  PetscFunctionReturn(PETSC_SUCCESS);
}

PetscErrorCode SkuaGridCreateVector(SkuaGrid grid, PetscInt local_rows, PetscInt rows, PetscInt width, Vec *v)
{
  PetscInt size;

  PetscFunctionBegin;
  PetscCheck(v, PETSC_COMM_SELF, PETSC_ERR_ARG_NULL, "The new vector's address is NULL");
  PetscCall(PetscIntMultError(rows, width, &size));
  PetscCall(VecCreate(grid->hdr.comm, v));
  PetscCall(VecSetBlockSize(*v, width));
  PetscCall(VecSetSizes(*v, local_rows == PETSC_DECIDE ? PETSC_DECIDE : local_rows * width, size));
  PetscCall(VecSetType(*v, VECSKUA));
  PetscFunctionReturn(PETSC_SUCCESS);
}

/* The ends of the box come out exactly, and rounding takes no node outside it. */
static PetscReal InBox(SkuaGrid grid, PetscInt j, PetscReal x)
{
  const PetscReal a = grid->lower[j], b = grid->upper[j], share = grid->rule.kind == SKUA_FOURIER ? x : (x + 1) / 2;

  return PetscClipInterval((1 - share) * a + share * b, a, b);
}

PetscErrorCode SkuaGridMakeNodes(SkuaGrid grid, PetscInt local, PetscBool with_box, Vec *nodes)
{
  PetscScalar *x;

  PetscFunctionBegin;
  PetscCall(SkuaGridCreateVector(grid, local, grid->nodes.count, grid->dimension, nodes));
  PetscCall(VecGetArrayWrite(*nodes, &x));
  PetscCall(PetscArraycpy(x, grid->positions + (*nodes)->map->rstart, (*nodes)->map->n));
  for (PetscInt i = 0; i < (*nodes)->map->n && with_box && grid->lower; i++) x[i] = InBox(grid, i % grid->dimension, x[i]);
  PetscCall(VecRestoreArrayWrite(*nodes, &x));
  PetscFunctionReturn(PETSC_SUCCESS);
}

PetscErrorCode SkuaGridCreateNodes(SkuaGrid grid, Vec *nodes)
{
  PetscFunctionBegin;
  PetscCall(SkuaGridSetUp(grid));
  PetscCall(SkuaGridMakeNodes(grid, PETSC_DECIDE, PETSC_TRUE, nodes));
  PetscFunctionReturn(PETSC_SUCCESS);
}
