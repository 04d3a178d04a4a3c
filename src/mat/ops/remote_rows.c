#include "mat/ops/remote_rows.h"
#include "interop/vector/gather.h"

/* Gives where each ghost row begins and ends among its owner's entries, and the star forest that names the owners. */
static PetscErrorCode LocateRows(const SkuaBlocks *blocks, Mat B, const skua_csr *own, PetscInt *bounds[2], PetscSF *to_rows)
{
  PetscInt *start;

  PetscFunctionBegin;
  PetscCall(PetscMalloc1(own->rows + 1, &start));
  PetscCall(SkuaCopyToHost(start, own->start, (size_t)(own->rows + 1) * sizeof(*start)));
  PetscCall(PetscSFCreate(PetscObjectComm((PetscObject)B), to_rows));
  PetscCall(PetscSFSetGraphLayout(*to_rows, B->rmap, blocks->ghost_count, NULL, PETSC_OWN_POINTER, blocks->ghost_columns));
  for (int side = 0; side < 2; side++) {
    PetscCall(PetscSFBcastBegin(*to_rows, MPIU_INT, start + side, bounds[side], MPI_REPLACE));
    PetscCall(PetscSFBcastEnd(*to_rows, MPIU_INT, start + side, bounds[side], MPI_REPLACE));
  }
  PetscCall(PetscFree(start));
  PetscFunctionReturn(PETSC_SUCCESS);
}

/* Makes the exchange of the ghost rows' entries, and gives where each row ends in the joined matrix. */
static PetscErrorCode PlanFetch(const SkuaBlocks *blocks, Mat B, const skua_csr *own, PetscInt *ends, SkuaRemoteRows *rows)
{
  const PetscSFNode *owner;
  PetscSFNode       *source;
  PetscInt          *bounds[2], fetched = 0;
  PetscInt64         total = own->entries;
  PetscSF            to_rows, to_entries;

  PetscFunctionBegin;
  PetscCall(PetscMalloc2(blocks->ghost_count, &bounds[0], blocks->ghost_count, &bounds[1]));
  PetscCall(LocateRows(blocks, B, own, bounds, &to_rows));
  PetscCall(PetscSFGetGraph(to_rows, NULL, NULL, NULL, &owner));
  for (PetscInt g = 0; g < blocks->ghost_count; g++) total += bounds[1][g] - bounds[0][g];
  PetscCall(PetscIntCast(total, &rows->pattern.entries));
  PetscCall(PetscMalloc1(total - own->entries, &source));
  for (PetscInt g = 0; g < blocks->ghost_count; g++) {
    for (PetscInt p = bounds[0][g]; p < bounds[1][g]; p++) source[fetched++] = (PetscSFNode){owner[g].rank, p};
    ends[g] = own->entries + fetched;
  }
  PetscCall(PetscSFCreate(PetscObjectComm((PetscObject)B), &to_entries));
  PetscCall(PetscSFSetGraph(to_entries, own->entries, fetched, NULL, PETSC_OWN_POINTER, source, PETSC_OWN_POINTER));
  PetscCall(SkuaHaloCreate(to_entries, &rows->fetch));
  PetscCall(PetscSFDestroy(&to_entries));
  PetscCall(PetscSFDestroy(&to_rows));
  PetscCall(PetscFree2(bounds[0], bounds[1]));
  PetscFunctionReturn(PETSC_SUCCESS);
}

/* `values` has this rank's at its start, and room for the others. */
static PetscErrorCode Complete(const SkuaRemoteRows *rows, PetscInt own_entries, PetscScalar *values)
{
  PetscFunctionBegin;
  PetscCall(SkuaHaloForwardBegin(rows->fetch, values));
  PetscCall(SkuaHaloForwardEnd(rows->fetch, values ? values + own_entries : NULL));
  PetscFunctionReturn(PETSC_SUCCESS);
}

PetscErrorCode SkuaRemoteRowsCreate(Mat A, Mat B, const skua_csr *own, SkuaRemoteRows *rows)
{
  SKUA_SCOPED PetscScalar *columns = NULL;
  skua_csr                *all     = &rows->pattern;
  SkuaBlocks               blocks;
  PetscInt                *ends;

  PetscFunctionBegin;
  PetscCall(SkuaMatGetBlocks(A, &blocks));
  *all = (skua_csr){.rows = own->rows + blocks.ghost_count, .columns = own->columns};
  PetscCall(SkuaMalloc(B, all->rows + 1, &all->start));
  SkuaCallDevice(B, skua_start_copy(all->start, own->start, (size_t)(own->rows + 1) * sizeof(PetscInt)));
  PetscCall(PetscMalloc1(blocks.ghost_count, &ends));
  PetscCall(PlanFetch(&blocks, B, own, ends, rows));
  PetscCall(SkuaCopyToDevice(all->start + own->rows + 1, ends, (size_t)blocks.ghost_count * sizeof(PetscInt)));
  PetscCall(PetscFree(ends));

  PetscCall(SkuaMalloc(B, all->entries, &all->column));
  PetscCall(SkuaMalloc(B, all->entries, &columns));
  SkuaCallDevice(B, skua_indices_to_reals(own->entries, own->column, columns));
  PetscCall(Complete(rows, own->entries, columns));
  SkuaCallDevice(B, skua_reals_to_indices(all->entries, columns, all->column));
  PetscFunctionReturn(PETSC_SUCCESS);
}

PetscErrorCode SkuaRemoteRowsDestroy(SkuaRemoteRows *rows)
{
  PetscFunctionBegin;
  PetscCall(SkuaFree(rows->pattern.start));
  PetscCall(SkuaFree(rows->pattern.column));
  PetscCall(SkuaHaloDestroy(&rows->fetch));
  PetscFunctionReturn(PETSC_SUCCESS);
}

PetscErrorCode SkuaRemoteRowsFetch(const SkuaRemoteRows *rows, Mat B, const skua_csr *own, skua_csr *all)
{
  PetscFunctionBegin;
  *all = rows->pattern;
  PetscCall(SkuaMalloc(B, all->entries, &all->value));
  SkuaCallDevice(B, skua_start_copy(all->value, own->value, (size_t)own->entries * sizeof(PetscScalar)));
  PetscCall(Complete(rows, own->entries, all->value));
  PetscFunctionReturn(PETSC_SUCCESS);
}
