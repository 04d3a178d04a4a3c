#include "dist/remote_rows.h"
#include "interop/csr/entries.h"

/* Gives where each ghost row begins and ends among its owner's entries. `start` is this rank's row starts, on the host. */
static PetscErrorCode LocateRows(PetscSF to_rows, const PetscInt start[], PetscInt *bounds[2])
{
  PetscFunctionBegin;
  for (int side = 0; side < 2; side++) {
    PetscCall(PetscSFBcastBegin(to_rows, MPIU_INT, start + side, bounds[side], MPI_REPLACE));
    PetscCall(PetscSFBcastEnd(to_rows, MPIU_INT, start + side, bounds[side], MPI_REPLACE));
  }
  PetscFunctionReturn(PETSC_SUCCESS);
}

/* Makes the star forest whose roots are this rank's entries, and whose leaves are those of the ghost rows. Gives the joined matrix its
   count of entries, and the starts of the ghost rows. */
static PetscErrorCode PlanFetch(PetscSF to_rows, const PetscInt start[], const skua_csr *own, skua_csr *all, PetscSF *to_entries)
{
  SKUA_HOST_SCOPED PetscInt *begin = NULL, *end = NULL;
  const PetscSFNode         *owner;
  PetscSFNode               *source;
  PetscInt                   ghosts, fetched = 0;
  PetscInt64                 total = own->entries;

  PetscFunctionBegin;
  PetscCall(PetscSFGetGraph(to_rows, NULL, &ghosts, NULL, &owner));
  PetscCall(PetscMalloc1(ghosts, &begin));
  PetscCall(PetscMalloc1(ghosts, &end));
  PetscCall(LocateRows(to_rows, start, (PetscInt *[]){begin, end}));
  for (PetscInt g = 0; g < ghosts; g++) total += end[g] - begin[g];
  PetscCall(PetscIntCast(total, &all->entries));
  PetscCall(PetscMalloc1(total - own->entries, &source));
  for (PetscInt g = 0; g < ghosts; g++) {
    for (PetscInt p = begin[g]; p < end[g]; p++) source[fetched++] = (PetscSFNode){owner[g].rank, p};
    end[g] = own->entries + fetched;
  }
  PetscCall(PetscSFCreate(PetscObjectComm((PetscObject)to_rows), to_entries));
  PetscCall(PetscSFSetGraph(*to_entries, own->entries, fetched, NULL, PETSC_OWN_POINTER, source, PETSC_OWN_POINTER));
  PetscCall(SkuaCopyToDevice(all->start + own->rows + 1, end, (size_t)ghosts * sizeof(*end)));
  PetscFunctionReturn(PETSC_SUCCESS);
}

/* Sets the entries of `column` that lie in rows which other ranks fetch. Only those come from the device. */
static PetscErrorCode DownloadSharedColumns(PetscSF to_rows, const PetscInt start[], const skua_csr *own, PetscInt column[])
{
  SKUA_HOST_SCOPED PetscInt *place = NULL, *found = NULL;
  SKUA_SCOPED PetscInt      *on_device = NULL;
  const PetscInt            *fetchers;
  PetscInt                   count = 0;

  PetscFunctionBegin;
  PetscCall(PetscSFComputeDegreeBegin(to_rows, &fetchers));
  PetscCall(PetscSFComputeDegreeEnd(to_rows, &fetchers));
  for (PetscInt i = 0; i < own->rows; i++) count += fetchers[i] ? start[i + 1] - start[i] : 0;
  PetscCall(PetscMalloc1(count, &place));
  PetscCall(PetscMalloc1(count, &found));
  count = 0;
  for (PetscInt i = 0; i < own->rows; i++)
    for (PetscInt p = start[i]; fetchers[i] && p < start[i + 1]; p++) place[count++] = p;
  PetscCall(SkuaMallocCopy(NULL, count, place, &on_device));
  SkuaCallDevice(NULL, skua_renumber(count, (skua_numbering){.others = own->column}, on_device));
  PetscCall(SkuaCopyToHost(found, on_device, (size_t)count * sizeof(*found)));
  for (PetscInt k = 0; k < count; k++) column[place[k]] = found[k];
  PetscFunctionReturn(PETSC_SUCCESS);
}

static PetscErrorCode FetchColumns(PetscSF to_rows, PetscSF to_entries, const PetscInt start[], const skua_csr *own, skua_csr *all)
{
  const PetscInt             count  = all->entries - own->entries;
  SKUA_HOST_SCOPED PetscInt *shared = NULL, *fetched = NULL;

  PetscFunctionBegin;
  PetscCall(PetscMalloc1(own->entries, &shared));
  PetscCall(PetscMalloc1(count, &fetched));
  PetscCall(DownloadSharedColumns(to_rows, start, own, shared));
  PetscCall(PetscSFBcastBegin(to_entries, MPIU_INT, shared, fetched, MPI_REPLACE));
  PetscCall(PetscSFBcastEnd(to_entries, MPIU_INT, shared, fetched, MPI_REPLACE));
  PetscCall(SkuaMalloc(NULL, all->entries, &all->column));
  SkuaCallDevice(NULL, skua_start_copy(all->column, own->column, (size_t)own->entries * sizeof(PetscInt)));
  if (count) PetscCall(SkuaCopyToDevice(all->column + own->entries, fetched, (size_t)count * sizeof(*fetched)));
  PetscFunctionReturn(PETSC_SUCCESS);
}

PetscErrorCode SkuaRemoteRowsCreate(PetscLayout map, PetscInt ghost_count, const PetscInt ghost_rows[], const skua_csr *own,
                                    SkuaRemoteRows *rows)
{
  SKUA_HOST_SCOPED PetscInt *start = NULL;
  skua_csr                  *all   = &rows->pattern;
  PetscSF                    to_rows, to_entries;

  PetscFunctionBegin;
  *all = (skua_csr){.rows = own->rows + ghost_count, .columns = own->columns};
  PetscCall(SkuaMalloc(NULL, all->rows + 1, &all->start));
  SkuaCallDevice(NULL, skua_start_copy(all->start, own->start, (size_t)(own->rows + 1) * sizeof(*start)));
  PetscCall(PetscMalloc1(own->rows + 1, &start));
  PetscCall(SkuaCopyToHost(start, own->start, (size_t)(own->rows + 1) * sizeof(*start)));
  PetscCall(PetscSFCreate(map->comm, &to_rows));
  PetscCall(PetscSFSetGraphLayout(to_rows, map, ghost_count, NULL, PETSC_OWN_POINTER, ghost_rows));
  PetscCall(PlanFetch(to_rows, start, own, all, &to_entries));
  PetscCall(FetchColumns(to_rows, to_entries, start, own, all));
  PetscCall(SkuaHaloCreate(to_entries, &rows->fetch));
  PetscCall(PetscSFDestroy(&to_entries));
  PetscCall(PetscSFDestroy(&to_rows));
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

PetscErrorCode SkuaRemoteRowsFetch(const SkuaRemoteRows *rows, const skua_csr *own, skua_csr *all)
{
  PetscFunctionBegin;
  *all = rows->pattern;
  PetscCall(SkuaMalloc(NULL, all->entries, &all->value));
  SkuaCallDevice(NULL, skua_start_copy(all->value, own->value, (size_t)own->entries * sizeof(PetscScalar)));
  PetscCall(SkuaHaloForwardBegin(rows->fetch, all->value));
  PetscCall(SkuaHaloForwardEnd(rows->fetch, all->value ? all->value + own->entries : NULL));
  PetscFunctionReturn(PETSC_SUCCESS);
}
