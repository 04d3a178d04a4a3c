/* Auxiliary fields: coefficients at the nodes, which sites read but which have no derivatives. */
#include "fad/core/residual.h"
#include "interop/runtime/runtime.h"

PetscErrorCode SkuaResidualSetAuxiliary(SkuaResidual r, Vec fields)
{
  PetscScalar *from, *to;

  PetscFunctionBegin;
  PetscCall(SkuaResidualCheck(r));
  PetscCheck(fields, PETSC_COMM_SELF, PETSC_ERR_ARG_NULL, "The auxiliary vector is NULL");
  const PetscInt size = r->nodes->N ? fields->map->N / r->nodes->N : 0;
  PetscCheck(size > 0 && fields->map->N == size * r->nodes->N && fields->map->n == size * r->nodes->n, PETSC_COMM_SELF, PETSC_ERR_ARG_SIZ,
             "The auxiliary vector has %" PetscInt_FMT " entries (%" PetscInt_FMT
             " on this rank): no whole number for each of %" PetscInt_FMT " nodes (%" PetscInt_FMT ")",
             fields->map->N, fields->map->n, r->nodes->N, r->nodes->n);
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
