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

/* The ends of the box come out exactly, and rounding takes no node outside it. Those of gauss-hermite lie beyond it. */
static PetscReal InBox(SkuaGrid grid, PetscInt j, PetscReal x)
{
  const PetscReal a = grid->lower[j], b = grid->upper[j], share = grid->rule.kind == SKUA_FOURIER ? x : (x + 1) / 2;

  if (grid->rule.kind == SKUA_GAUSS_HERMITE) return (a + b) / 2 + x * (b - a) / 2;
  return PetscClipInterval((1 - share) * a + share * b, a, b);
}

PetscErrorCode SkuaGridMakeNodes(SkuaGrid grid, PetscInt local, PetscInt count, const PetscReal positions[], PetscBool with_box, Vec *nodes)
{
  PetscScalar *x;

  PetscFunctionBegin;
  PetscCall(SkuaGridCreateVector(grid, local, count, grid->dimension, nodes));
  PetscCall(VecGetArrayWrite(*nodes, &x));
  for (PetscInt i = 0; i < (*nodes)->map->n; i++) {
    const PetscReal position = positions[(*nodes)->map->rstart + i];

    x[i] = with_box && grid->lower ? InBox(grid, i % grid->dimension, position) : position;
  }
  PetscCall(VecRestoreArrayWrite(*nodes, &x));
  PetscFunctionReturn(PETSC_SUCCESS);
}

PetscErrorCode SkuaGridCreateNodes(SkuaGrid grid, Vec *nodes)
{
  PetscFunctionBegin;
  PetscCall(SkuaGridSetUp(grid));
  PetscCall(SkuaGridMakeNodes(grid, PETSC_DECIDE, grid->nodes.count, grid->positions, PETSC_TRUE, nodes));
  PetscFunctionReturn(PETSC_SUCCESS);
}
