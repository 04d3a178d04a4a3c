/* The unknowns whose equations are replaced by given values. */
#include "fad/core/residual.h"

/* Gives each local unknown its value, or NaN if it is free. */
static PetscErrorCode SpreadValues(SkuaResidual r, PetscInt count, const PetscInt unknowns[], const PetscScalar values[],
                                   PetscScalar local[])
{
  PetscSF sf;

  PetscFunctionBegin;
  for (PetscInt i = 0; i < r->nodes.map->n; i++) local[i] = NAN;
  PetscCall(PetscSFCreate(r->hdr.comm, &sf));
  PetscCall(PetscSFSetGraphLayout(sf, r->nodes.map, count, NULL, PETSC_OWN_POINTER, unknowns));
  PetscCall(PetscSFReduceBegin(sf, MPIU_SCALAR, values, local, MPI_REPLACE));
  PetscCall(PetscSFReduceEnd(sf, MPIU_SCALAR, values, local, MPI_REPLACE));
  PetscCall(PetscSFDestroy(&sf));
  PetscCall(SkuaNodesCreateStarForest(&r->nodes, 1, &sf));
  PetscCall(PetscSFBcastBegin(sf, MPIU_SCALAR, local, local + r->nodes.map->n, MPI_REPLACE));
  PetscCall(PetscSFBcastEnd(sf, MPIU_SCALAR, local, local + r->nodes.map->n, MPI_REPLACE));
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
  PetscCheck(!SkuaResidualIsOnGrid(r), PETSC_COMM_SELF, PETSC_ERR_SUP,
             "A residual for grid points writes its boundary conditions itself, from at->index");
  PetscCheck(count == 0 || (count > 0 && unknowns && values), PETSC_COMM_SELF, PETSC_ERR_ARG_WRONG,
             "The count is negative, or a list is NULL");
  for (PetscInt k = 0; k < count; k++)
    PetscCheck(unknowns[k] >= 0 && unknowns[k] < r->nodes.map->N && isfinite(values[k]), PETSC_COMM_SELF, PETSC_ERR_ARG_OUTOFRANGE,
               "Dirichlet value %" PetscInt_FMT " is %g for unknown %" PetscInt_FMT ". It must be finite, for one in [0, %" PetscInt_FMT
               ")",
               k, (double)values[k], unknowns[k], r->nodes.map->N);

  const PetscInt length = SkuaNodesCount(&r->nodes);
  PetscCall(PetscMalloc1(length + 1, &local));
  PetscCall(PetscMalloc1(length, &fixed));
  PetscCall(SpreadValues(r, count, unknowns, values, local));
  for (PetscInt i = 0; i < length; i++) {
    if (isnan(local[i])) continue;
    own += i < r->nodes.map->n;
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
  r->fixed.is_set = PETSC_TRUE;
  r->fixed.count  = fixed_count;
  r->fixed.own    = own;
  PetscCall(PetscFree(local));
  PetscFunctionReturn(PETSC_SUCCESS);
}

PetscErrorCode SkuaResidualRespreadDirichlet(SkuaResidual r)
{
  SKUA_HOST_SCOPED PetscScalar *values   = NULL;
  SKUA_HOST_SCOPED PetscInt    *unknowns = NULL;

  PetscFunctionBegin;
  if (!r->fixed.is_set) PetscFunctionReturn(PETSC_SUCCESS);
  PetscCall(PetscMalloc1(r->fixed.own, &values));
  PetscCall(PetscMalloc1(r->fixed.own, &unknowns));
  PetscCall(SkuaCopyToHost(values, r->fixed.values, (size_t)r->fixed.own * sizeof(*values)));
  for (PetscInt k = 0; k < r->fixed.own; k++) unknowns[k] = r->nodes.map->rstart + r->fixed.unknowns[k];
  PetscCall(SkuaResidualSetDirichlet(r, r->fixed.own, unknowns, values));
  PetscFunctionReturn(PETSC_SUCCESS);
}

PetscErrorCode SkuaResidualSetFixedEntries(SkuaResidual r, Vec from, PetscScalar factor, Vec to)
{
  PetscScalar *fd = NULL, *td;

  PetscFunctionBegin;
  PetscCall(SkuaResidualCheckVector(r, to, "for the result"));
  if (from) PetscCall(SkuaResidualCheckVector(r, from, "u"));
  if (from) PetscCall(SkuaVecOpen(from, SKUA_READ, &fd));
  PetscCall(SkuaVecOpen(to, SKUA_READ_WRITE, &td));
  SkuaCallDevice(r, skua_fix_values(r->fixed.own, r->fixed.on_device, fd, factor, r->fixed.values, td));
  PetscCall(SkuaVecClose(to, SKUA_READ_WRITE, &td));
  if (from) PetscCall(SkuaVecClose(from, SKUA_READ, &fd));
  PetscFunctionReturn(PETSC_SUCCESS);
}
