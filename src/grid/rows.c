/* Vectors with a row for each node, column or point: their checks, and the way to and from a copy on each rank. */
#include "grid/impl.h"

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

PetscErrorCode SkuaGridCountRows(SkuaGrid grid, Vec v, const char *name, PetscInt width, PetscInt *local)
{
  PetscFunctionBegin;
  PetscCheck(v && v->hdr.classid == VEC_CLASSID && v->hdr.type_name, PETSC_COMM_SELF, PETSC_ERR_ARG_WRONG,
             "The %s are no vector with a type", name);
  for (int rank = 0; rank < v->map->size; rank++) {
    const PetscInt n = v->map->range[rank + 1] - v->map->range[rank];

    PetscCheck(n % width == 0, grid->hdr.comm, PETSC_ERR_ARG_SIZ,
               "The %s have %" PetscInt_FMT " entries on rank %d, which is no multiple of %" PetscInt_FMT
               ". Give their vector that block size",
               name, n, rank, width);
  }
  *local = v->map->n / width;
  PetscFunctionReturn(PETSC_SUCCESS);
}

PetscErrorCode SkuaGridCountOutputs(SkuaGrid grid, Vec v, const char *name, PetscInt rows, const char *of_what, PetscInt *outputs)
{
  PetscFunctionBegin;
  PetscCall(SkuaGridCountRows(grid, v, name, 1, outputs));
  PetscCheck(rows > 0 && v->map->N > 0 && v->map->N % rows == 0, grid->hdr.comm, PETSC_ERR_ARG_SIZ,
             "There are %" PetscInt_FMT " %s, which is no positive multiple of the %" PetscInt_FMT " %s", v->map->N, name, rows, of_what);
  *outputs = v->map->N / rows;
  PetscFunctionReturn(PETSC_SUCCESS);
}

PetscErrorCode SkuaGridCheckValues(SkuaGrid grid, Vec points, Vec values, const char *name, PetscInt64 width)
{
  PetscInt local;

  PetscFunctionBegin;
  PetscCall(SkuaGridCountRows(grid, values, name, 1, &local));
  PetscCheck(values->map->size == points->map->size, grid->hdr.comm, PETSC_ERR_ARG_NOTSAMECOMM,
             "The %s and the points are on different ranks", name);
  for (int rank = 0; rank < points->map->size; rank++) {
    const PetscInt has  = values->map->range[rank + 1] - values->map->range[rank],
                   rows = (points->map->range[rank + 1] - points->map->range[rank]) / grid->dimension;

    PetscCheck(has == rows * width, grid->hdr.comm, PETSC_ERR_ARG_SIZ,
               "Rank %d has %" PetscInt_FMT " %s, for %" PetscInt_FMT " points that need %" PetscInt64_FMT " each", rank, has, name, rows,
               width);
  }
  PetscFunctionReturn(PETSC_SUCCESS);
}

PetscErrorCode SkuaGridGather(Vec v, Vec *all)
{
  VecScatter scatter;

  PetscFunctionBegin;
  if (v->map->size == 1) {
    PetscCall(PetscObjectReference((PetscObject)v));
    *all = v;
    PetscFunctionReturn(PETSC_SUCCESS);
  }
  PetscCall(VecScatterCreateToAll(v, &scatter, all));
  PetscCall(VecScatterBegin(scatter, v, *all, INSERT_VALUES, SCATTER_FORWARD));
  PetscCall(VecScatterEnd(scatter, v, *all, INSERT_VALUES, SCATTER_FORWARD));
  PetscCall(VecScatterDestroy(&scatter));
  PetscFunctionReturn(PETSC_SUCCESS);
}

void SkuaRowsLeave(SkuaRows *rows)
{
  SkuaHostLeave(&rows->entry);
}

PetscErrorCode SkuaGridFetch(SkuaGrid grid, Vec v, const char *name, PetscInt count, const char *of_what, SkuaRows *rows)
{
  const PetscScalar *entry;
  SKUA_VEC(all);

  PetscFunctionBegin;
  PetscCall(SkuaGridCountOutputs(grid, v, name, count, of_what, &rows->width));
  rows->count = count;
  PetscCall(SkuaGridGather(v, &all));
  PetscCall(PetscMalloc1(v->map->N, &rows->entry));
  PetscCall(VecGetArrayRead(all, &entry));
  PetscCall(PetscArraycpy(rows->entry, entry, v->map->N));
  PetscCall(VecRestoreArrayRead(all, &entry));
  for (PetscInt i = 0; i < v->map->N; i++)
    PetscCheck(isfinite(rows->entry[i]), grid->hdr.comm, PETSC_ERR_FP,
               "One of the %s is %s: output %" PetscInt_FMT " of row %" PetscInt_FMT, name, isnan(rows->entry[i]) ? "NaN" : "infinite",
               i % rows->width, i / rows->width);
  PetscFunctionReturn(PETSC_SUCCESS);
}

PetscErrorCode SkuaGridFetchValues(SkuaGrid grid, Vec values, SkuaRows *rows)
{
  PetscFunctionBegin;
  PetscCall(SkuaGridSetUp(grid));
  PetscCall(SkuaGridFetch(grid, values, "values", grid->nodes.count, "nodes", rows));
  PetscFunctionReturn(PETSC_SUCCESS);
}

PetscErrorCode SkuaGridFetchCoefficients(SkuaGrid grid, Vec coefficients, SkuaRows *rows)
{
  PetscFunctionBegin;
  PetscCall(SkuaGridSetUp(grid));
  PetscCall(SkuaGridFetch(grid, coefficients, "coefficients", SkuaGridColumns(grid), "columns", rows));
  PetscFunctionReturn(PETSC_SUCCESS);
}

PetscErrorCode SkuaGridShare(SkuaGrid grid, PetscInt local_rows, SkuaRows rows, Vec *v)
{
  PetscScalar *entry;

  PetscFunctionBegin;
  PetscCall(SkuaGridCreateVector(grid, local_rows, rows.count, rows.width, v));
  PetscCall(VecGetArrayWrite(*v, &entry));
  PetscCall(PetscArraycpy(entry, rows.entry + (*v)->map->rstart, (*v)->map->n));
  PetscCall(VecRestoreArrayWrite(*v, &entry));
  PetscFunctionReturn(PETSC_SUCCESS);
}
