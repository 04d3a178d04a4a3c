/* Residuals on the elements of any mesh, and their Dirichlet values. */
#include "fad/core/residual.h"

PetscErrorCode SkuaResidualCreateElements(Vec u, const SkuaKernel *kernel, PetscInt elements, const PetscInt unknowns[], PetscInt data_size,
                                          const PetscScalar data[], SkuaResidual *residual)
{
  PetscScalar *on_device = NULL;
  PetscInt    *nodes, length;
  SkuaResidual r;

  PetscFunctionBegin;
  PetscCheck(u && kernel && residual, PETSC_COMM_SELF, PETSC_ERR_ARG_NULL, "The vector, the kernel or the residual's address is NULL");
  PetscCheck(kernel->shape.stencil == SKUA_ELEMENT, PETSC_COMM_SELF, PETSC_ERR_ARG_INCOMP,
             "%s is for grid points: use SkuaResidualCreateDMDA()", kernel->name);
  PetscCheck(elements >= 0 && data_size >= 0, PETSC_COMM_SELF, PETSC_ERR_ARG_OUTOFRANGE,
             "A count is negative: %" PetscInt_FMT " elements, with %" PetscInt_FMT " numbers each", elements, data_size);
  PetscCheck(!elements || (unknowns && (data || !data_size)), PETSC_COMM_SELF, PETSC_ERR_ARG_NULL,
             "The elements' unknowns or data are NULL");
  PetscCall(PetscIntCast((PetscInt64)elements * kernel->shape.nodes, &length));
  PetscCall(SkuaResidualCreateEmpty(PetscObjectComm((PetscObject)u), kernel, &r));
  r->mesh = (SkuaLaunch){.data_size = (int)data_size, .grid_size = {1, 1, 1}, .extent = {1, 1, 1}};
  PetscCall(PetscStrallocpy(SkuaVecIsAttached(u) ? MATAIJSKUA : MATAIJ, &r->matrix_type));
  PetscCall(VecGetBlockSize(u, &r->block_size));
  PetscCall(PetscMalloc1(length, &nodes));
  PetscCall(PetscArraycpy(nodes, unknowns, length));
  PetscErrorCode error = SkuaResidualSetMesh(r, u->map->n, elements, nodes);
  PetscCall(PetscFree(nodes));
  if (!error) error = SkuaMallocCopy(r, (size_t)elements * (size_t)data_size, data, &on_device);
  r->mesh.data = on_device;
  if (error) PetscCall(SkuaResidualDestroy(&r));
  *residual = r;
  PetscCall(error);
  PetscFunctionReturn(PETSC_SUCCESS);
}

/* Gives each local unknown its value, or NaN if it is free. */
static PetscErrorCode SpreadValues(SkuaResidual r, PetscInt count, const PetscInt unknowns[], const PetscScalar values[],
                                   PetscScalar local[])
{
  PetscSF sf;

  PetscFunctionBegin;
  for (PetscInt i = 0; i < r->nodes->n; i++) local[i] = NAN;
  PetscCall(PetscSFCreate(r->hdr.comm, &sf));
  PetscCall(PetscSFSetGraphLayout(sf, r->nodes, count, NULL, PETSC_OWN_POINTER, unknowns));
  PetscCall(PetscSFReduceBegin(sf, MPIU_SCALAR, values, local, MPI_REPLACE));
  PetscCall(PetscSFReduceEnd(sf, MPIU_SCALAR, values, local, MPI_REPLACE));
  PetscCall(PetscSFDestroy(&sf));
  PetscCall(SkuaResidualCreateStarForest(r, 1, &sf));
  PetscCall(PetscSFBcastBegin(sf, MPIU_SCALAR, local, local + r->nodes->n, MPI_REPLACE));
  PetscCall(PetscSFBcastEnd(sf, MPIU_SCALAR, local, local + r->nodes->n, MPI_REPLACE));
  PetscCall(PetscSFDestroy(&sf));
  PetscFunctionReturn(PETSC_SUCCESS);
}

/* The Jacobian's pattern depends on which unknowns are fixed, but not on their values, which may change at every step. */
static PetscErrorCode DropPatternIfOutdated(SkuaResidual r, PetscInt count, const PetscInt unknowns[])
{
  PetscBool same = PETSC_FALSE;

  PetscFunctionBegin;
  if (count == r->fixed.count) PetscCall(PetscArraycmp(unknowns, r->fixed.unknowns, count, &same));
  int everywhere = same;
  PetscCallMPI(MPI_Allreduce(MPI_IN_PLACE, &everywhere, 1, MPI_INT, MPI_LAND, r->hdr.comm));
  if (!everywhere) PetscCall(SkuaAssemblyDestroy(&r->assembly));
  PetscFunctionReturn(PETSC_SUCCESS);
}

PetscErrorCode SkuaResidualSetDirichlet(SkuaResidual r, PetscInt count, const PetscInt unknowns[], const PetscScalar values[])
{
  PetscInt    *fixed, fixed_count = 0, own = 0;
  PetscScalar *local;

  PetscFunctionBegin;
  PetscCall(SkuaResidualCheck(r));
  PetscCheck(SkuaResidualShape(r).stencil == SKUA_ELEMENT, PETSC_COMM_SELF, PETSC_ERR_SUP,
             "A residual for grid points writes its boundary conditions itself, from at->index");
  PetscCheck(count == 0 || (count > 0 && unknowns && values), PETSC_COMM_SELF, PETSC_ERR_ARG_WRONG,
             "The count is negative, or a list is NULL");
  for (PetscInt k = 0; k < count; k++)
    PetscCheck(unknowns[k] >= 0 && unknowns[k] < r->nodes->N && isfinite(values[k]), PETSC_COMM_SELF, PETSC_ERR_ARG_OUTOFRANGE,
               "Dirichlet value %" PetscInt_FMT " is %g for unknown %" PetscInt_FMT ". It must be finite, for one in [0, %" PetscInt_FMT
               ")",
               k, (double)values[k], unknowns[k], r->nodes->N);

  const PetscInt length = r->nodes->n + r->ghost_count;
  PetscCall(PetscMalloc1(length + 1, &local));
  PetscCall(PetscMalloc1(length, &fixed));
  PetscCall(SpreadValues(r, count, unknowns, values, local));
  for (PetscInt i = 0; i < length; i++) {
    if (isnan(local[i])) continue;
    own += i < r->nodes->n;
    local[fixed_count]   = local[i];
    fixed[fixed_count++] = i;
  }
  PetscCall(DropPatternIfOutdated(r, fixed_count, fixed));
  r->fixed.count = r->fixed.own = 0;
  PetscCall(PetscFree(r->fixed.unknowns));
  PetscCall(SkuaFree(r->fixed.on_device));
  PetscCall(SkuaFree(r->fixed.values));
  r->fixed.unknowns = fixed;
  PetscCall(SkuaMallocCopy(r, fixed_count, fixed, &r->fixed.on_device));
  PetscCall(SkuaMallocCopy(r, fixed_count, local, &r->fixed.values));
  r->fixed.count = fixed_count;
  r->fixed.own   = own;
  PetscCall(PetscFree(local));
  PetscFunctionReturn(PETSC_SUCCESS);
}
