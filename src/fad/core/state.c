/* The numbers that a term keeps for each of its points, and those that it writes there. */
#include "fad/core/residual.h"

static PetscErrorCode CheckTerm(SkuaResidual r, PetscInt term)
{
  PetscFunctionBegin;
  PetscCall(SkuaResidualCheck(r));
  PetscCheck(term >= 0 && term < r->term_count, PETSC_COMM_SELF, PETSC_ERR_ARG_OUTOFRANGE,
             "%s has %" PetscInt_FMT " terms, so no number %" PetscInt_FMT, r->hdr.type_name, r->term_count, term);
  PetscFunctionReturn(PETSC_SUCCESS);
}

/* Gives the numbers that v has for each of the term's points. */
static PetscErrorCode CheckPointVector(SkuaResidual r, PetscInt term, Vec v, PetscInt *size)
{
  PetscFunctionBegin;
  PetscCall(CheckTerm(r, term));
  PetscCheck(v, PETSC_COMM_SELF, PETSC_ERR_ARG_NULL, "The vector is NULL");
  PetscCall(VecGetBlockSize(v, size));
  const PetscInt64 points = (PetscInt64)r->terms[term].mesh.sites * r->terms[term].mesh.points;
  PetscCheck(v->map->n == points * *size, PETSC_COMM_SELF, PETSC_ERR_ARG_SIZ,
             "The vector has %" PetscInt_FMT " blocks on this rank, but term %" PetscInt_FMT " has %" PetscInt64_FMT
             " points here. Make it with SkuaResidualCreatePointVector()",
             v->map->n / *size, term, points);
  PetscFunctionReturn(PETSC_SUCCESS);
}

PetscErrorCode SkuaResidualCreatePointVector(SkuaResidual r, PetscInt term, PetscInt size, Vec *v)
{
  PetscInt length;

  PetscFunctionBegin;
  PetscCall(CheckTerm(r, term));
  PetscCheck(v, PETSC_COMM_SELF, PETSC_ERR_ARG_NULL, "The vector's address is NULL");
  PetscCheck(size > 0, PETSC_COMM_SELF, PETSC_ERR_ARG_OUTOFRANGE, "Each point needs at least one number, not %" PetscInt_FMT, size);
  PetscCall(PetscIntCast((PetscInt64)r->terms[term].mesh.sites * r->terms[term].mesh.points * size, &length));
  PetscCall(VecCreate(r->hdr.comm, v));
  PetscCall(VecSetSizes(*v, length, PETSC_DETERMINE));
  PetscCall(VecSetBlockSize(*v, size));
  PetscCall(VecSetType(*v, VECSKUA));
  PetscFunctionReturn(PETSC_SUCCESS);
}

PetscErrorCode SkuaResidualSetData(SkuaResidual r, PetscInt term, Vec data)
{
  PetscScalar *from;
  PetscInt     size = 0;

  PetscFunctionBegin;
  PetscCall(CheckPointVector(r, term, data, &size));
  const SkuaTerm *t = &r->terms[term];
  PetscCheck(!SkuaKernelIsForGrid(t->kernel), PETSC_COMM_SELF, PETSC_ERR_SUP, "Grid points have no data. Use SkuaResidualSetAuxiliary()");
  PetscCheck(size == t->mesh.data_size, PETSC_COMM_SELF, PETSC_ERR_ARG_SIZ,
             "%s keeps %d numbers for each point, but the vector's block size is %" PetscInt_FMT, t->kernel->name, t->mesh.data_size, size);
  PetscCall(SkuaVecOpen(data, SKUA_READ, &from));
  SkuaCallDevice(r, skua_start_copy((PetscScalar *)t->mesh.data, from, (size_t)data->map->n * sizeof(*from)));
  PetscCall(SkuaVecClose(data, SKUA_READ, &from));
  PetscFunctionReturn(PETSC_SUCCESS);
}

PetscErrorCode SkuaResidualComputeRecords(SkuaResidual r, PetscInt term, Vec u, Vec records)
{
  SKUA_SCOPED PetscScalar *outputs = NULL;
  SkuaLaunch               state   = {.sites = 0};
  PetscInt                 size    = 0;

  PetscFunctionBegin;
  PetscCall(CheckPointVector(r, term, records, &size));
  const SkuaTerm *t = &r->terms[term];
  PetscCheck(t->kernel->abi >= 3, PETSC_COMM_SELF, PETSC_ERR_SUP, "%s is from before SKUA_RECORD(). Compile it again", t->kernel->name);
  PetscCall(SkuaResidualPrepare(r, u, &state));
  PetscCall(SkuaMalloc(r, (size_t)t->mesh.sites * (size_t)t->kernel->shape.outputs, &outputs));
  PetscCall(VecSet(records, 0));
  PetscCall(SkuaVecOpen(records, SKUA_READ_WRITE, &state.records));
  state.record_size          = (int)size;
  const PetscErrorCode error = SkuaTermRun(r, t, SKUA_OBJECTIVE, &state, 0, t->mesh.sites, outputs); /* the cheapest task that runs F */
  PetscCall(SkuaVecClose(records, SKUA_READ_WRITE, &state.records));
  PetscCall(error);
  PetscFunctionReturn(PETSC_SUCCESS);
}
