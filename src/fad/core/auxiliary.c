/* Auxiliary fields: coefficients that vary in space, and their way to the other grids of a hierarchy. */
#include "fad/core/residual.h"

#include <petscdm.h>

PetscErrorCode SkuaResidualSetAuxiliary(SkuaResidual r, Vec fields)
{
  PetscScalar *from, *to;

  PetscFunctionBegin;
  PetscCall(SkuaResidualCheck(r));
  PetscCheck(fields, PETSC_COMM_SELF, PETSC_ERR_ARG_NULL, "The auxiliary vector is NULL");
  if (!r->fields && r->ops->set_up_auxiliary) PetscCall(r->ops->set_up_auxiliary(r, fields));
  const PetscLayout nodes = SkuaResidualAuxiliaryNodes(r)->map;
  const PetscInt    size  = nodes->N ? fields->map->N / nodes->N : 0;
  PetscCheck(size > 0 && fields->map->N == size * nodes->N && fields->map->n == size * nodes->n, PETSC_COMM_SELF, PETSC_ERR_ARG_SIZ,
             "The auxiliary vector has %" PetscInt_FMT " entries (%" PetscInt_FMT
             " on this rank): no whole number for each of %" PetscInt_FMT " nodes (%" PetscInt_FMT ")",
             fields->map->N, fields->map->n, nodes->N, nodes->n);
  PetscCheck(!r->fields || r->fields->map->N == fields->map->N, PETSC_COMM_SELF, PETSC_ERR_ARG_SIZ,
             "The number of auxiliary fields cannot change");
  /* Not a reference or a duplicate: a DM's vector refers to the DM, which may refer to this residual, and neither would be freed. */
  if (!r->fields) {
    PetscCall(VecCreate(r->hdr.comm, &r->fields));
    PetscCall(VecSetSizes(r->fields, fields->map->n, fields->map->N));
    PetscCall(VecSetType(r->fields, VECSKUA));
  }
  PetscCall(SkuaVecOpen(fields, SKUA_READ, &from));
  PetscCall(SkuaVecOpen(r->fields, SKUA_WRITE, &to));
  SkuaCallDevice(r, skua_start_copy(to, from, (size_t)fields->map->n * sizeof(*to)));
  PetscCall(SkuaVecClose(r->fields, SKUA_WRITE, &to));
  PetscCall(SkuaVecClose(fields, SKUA_READ, &from));
  PetscFunctionReturn(PETSC_SUCCESS);
}

PetscErrorCode SkuaResidualUpdateAuxiliary(SkuaResidual r)
{
  PetscFunctionBegin;
  if (!r->source) PetscFunctionReturn(PETSC_SUCCESS);
  PetscCall(SkuaResidualUpdateAuxiliary(r->source));
  const Vec from = r->source->fields;
  if (!from) PetscFunctionReturn(PETSC_SUCCESS);
  PetscCheck(r->transfer, PETSC_COMM_SELF, PETSC_ERR_ORDER, "Call SkuaResidualSetAuxiliary() before the grid is coarsened or refined");
  if (r->source_state == from->hdr.state) PetscFunctionReturn(PETSC_SUCCESS);
  PetscCall((r->transfer_scale ? MatMultTranspose : MatMult)(r->transfer, from, r->fields));
  if (r->transfer_scale) PetscCall(VecPointwiseMult(r->fields, r->fields, r->transfer_scale));
  r->source_state = from->hdr.state;
  PetscFunctionReturn(PETSC_SUCCESS);
}

/* The fields are interpolated to a finer grid, and averaged onto a coarser one. */
PetscErrorCode SkuaResidualCreateTransfer(SkuaResidual r, DM from, DM to, PetscBool coarser)
{
  const DM grids[] = {from, to};

  PetscFunctionBegin;
  for (int k = 0; k < 2; k++) {
    PetscCall(DMSetMatType(grids[k], MATAIJSKUA));
    PetscCall(DMSetVecType(grids[k], VECSKUA));
  }
  PetscCall(DMCreateInterpolation(grids[coarser], grids[!coarser], &r->transfer, coarser ? &r->transfer_scale : NULL));
  PetscCall(MatCreateVecs(r->transfer, coarser ? &r->fields : NULL, coarser ? NULL : &r->fields));
  r->source_state = -1;
  PetscFunctionReturn(PETSC_SUCCESS);
}
