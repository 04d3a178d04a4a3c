/* Residuals on the points of a DMDA, and on the DMDAs that are coarsened or refined from it. */
#include "fad/meshes/dmda.h"

#include <petscdmda.h>
#include <skua/residual.h>

static PetscErrorCode CheckGrid(DM dm, const SkuaKernel *kernel)
{
  const SkuaShape shape = kernel->shape;
  DMDALocalInfo   grid;
  PetscBool       is_dmda;

  PetscFunctionBegin;
  PetscCall(SkuaKernelCheck(kernel, SKUA_STAR, NULL));
  PetscCall(PetscObjectTypeCompare((PetscObject)dm, DMDA, &is_dmda));
  PetscCheck(is_dmda, PETSC_COMM_SELF, PETSC_ERR_ARG_WRONG, "The DM is no DMDA");
  PetscCall(DMSetUp(dm));
  PetscCall(DMDAGetLocalInfo(dm, &grid));
  const PetscBool reaches =
      (PetscBool)(grid.sw >= shape.width && (shape.stencil == SKUA_STAR || grid.st == DMDA_STENCIL_BOX || grid.dim == 1));
  PetscCheck(grid.dim == shape.dimension && grid.dof == shape.fields && reaches, PETSC_COMM_SELF, PETSC_ERR_ARG_INCOMP,
             "%s is for %d dimensions, %d fields and a %s stencil of width %d, but the DMDA has %d, %d and a %s stencil of width %d",
             kernel->name, shape.dimension, shape.fields, shape.stencil == SKUA_BOX ? "box" : "star", shape.width, (int)grid.dim,
             (int)grid.dof, grid.st == DMDA_STENCIL_BOX ? "box" : "star", (int)grid.sw);
  PetscFunctionReturn(PETSC_SUCCESS);
}

/* Sets node number `node` of every point to its neighbour at `offset`, as the DMDA numbers it. */
static void ListNeighbors(const DMDALocalInfo *g, const PetscInt global[], const int offset[3], int node, int per_point, PetscInt nodes[])
{
  size_t at = (size_t)node;

  for (PetscInt k = g->zs - g->gzs + offset[2]; k < g->zs - g->gzs + g->zm + offset[2]; k++)
    for (PetscInt j = g->ys - g->gys + offset[1]; j < g->ys - g->gys + g->ym + offset[1]; j++)
      for (PetscInt i = g->xs - g->gxs + offset[0]; i < g->xs - g->gxs + g->xm + offset[0]; i++, at += (size_t)per_point)
        nodes[at] = i < 0 || i >= g->gxm || j < 0 || j >= g->gym || k < 0 || k >= g->gzm ? -1 : global[(k * g->gym + j) * g->gxm + i];
}

static PetscErrorCode Create(DM dm, const SkuaKernel *kernel, SkuaResidual source, SkuaResidual *residual)
{
  const SkuaSite             any = {.shape = kernel->shape};
  const int                  w = any.shape.width, side = 2 * w + 1;
  ISLocalToGlobalMapping     numbering;
  const PetscInt            *global;
  DMDALocalInfo              g;
  SKUA_HOST_SCOPED PetscInt *nodes = NULL;
  MatType                    type;
  SKUA_TERM(term, kernel);

  PetscFunctionBegin;
  PetscCall(DMDAGetLocalInfo(dm, &g));
  const PetscInt points = g.xm * g.ym * g.zm;
  PetscCall(SkuaResidualCreateEmpty(PetscObjectComm((PetscObject)dm), kernel, source, points, g.dof, residual));
  PetscCall(DMGetMatType(dm, &type));
  PetscCall(PetscStrallocpy(type, &(*residual)->matrix_type));
  (*residual)->block_size = g.dof;

  term.mesh = (SkuaLaunch){
      .sites = points, .grid_size = {g.mx, g.my, g.mz}, .corner = {g.xs, g.ys, g.zs}, .extent = {g.xm, g.ym, g.zm}, .points = 1};
  PetscCall(PetscMalloc1((size_t)points * (size_t)any.shape.nodes, &nodes));
  PetscCall(DMGetLocalToGlobalMapping(dm, &numbering));
  PetscCall(ISLocalToGlobalMappingGetBlockIndices(numbering, &global));
  for (int cell = 0; cell < side * side * side; cell++) {
    const int offset[] = {cell % side - w, cell / side % side - w, cell / side / side - w},
              node     = SkuaNeighbor(&any, offset[0], offset[1], offset[2]);

    if (node < any.shape.nodes) ListNeighbors(&g, global, offset, node, any.shape.nodes, nodes);
  }
  PetscCall(ISLocalToGlobalMappingRestoreBlockIndices(numbering, &global));
  PetscCall(SkuaResidualAppendTerm(*residual, &term, nodes));
  PetscFunctionReturn(PETSC_SUCCESS);
}

PetscErrorCode SkuaResidualCreateDMDA(DM dm, const SkuaKernel *kernel, SkuaResidual *residual)
{
  PetscFunctionBegin;
  PetscCheck(dm && kernel, PETSC_COMM_SELF, PETSC_ERR_ARG_NULL, "The DM or the kernel is NULL");
  PetscCall(CheckGrid(dm, kernel));
  PetscCall(Create(dm, kernel, NULL, residual));
  PetscFunctionReturn(PETSC_SUCCESS);
}

PetscErrorCode SkuaResidualDeriveDMDA(SkuaResidual source, DM from, DM to, PetscBool coarser, SkuaResidual *r)
{
  DM grids[2];

  PetscFunctionBegin;
  PetscCall(Create(to, source->terms[0].kernel, source, r));
  if (!source->fields) PetscFunctionReturn(PETSC_SUCCESS);
  for (int k = 0; k < 2; k++) PetscCall(DMDACreateCompatibleDMDA(k ? to : from, source->fields->map->N / source->nodes.map->N, &grids[k]));
  PetscCall(SkuaResidualCreateTransfer(*r, grids[0], grids[1], coarser));
  for (int k = 0; k < 2; k++) PetscCall(DMDestroy(&grids[k]));
  PetscFunctionReturn(PETSC_SUCCESS);
}
