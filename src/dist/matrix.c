/* A distributed matrix's columns and ghosts. */
#include "dist/dist.h"
#include "dist/route.h"

static PetscErrorCode CreateHalo(SkuaDist A)
{
  PetscInt most_ghosts;
  PetscSF  sf;

  PetscFunctionBegin;
  PetscCallMPI(MPI_Allreduce(&A->ghost_count, &most_ghosts, 1, MPIU_INT, MPI_MAX, A->cmap->comm));
  if (!most_ghosts) PetscFunctionReturn(PETSC_SUCCESS);
  PetscCall(PetscSFCreate(A->cmap->comm, &sf));
  PetscCall(PetscSFSetGraphLayout(sf, A->cmap, A->ghost_count, NULL, PETSC_OWN_POINTER, A->ghost_columns));
  PetscCall(SkuaHaloCreate(sf, &A->halo));
  PetscCall(PetscSFDestroy(&sf));
  PetscFunctionReturn(PETSC_SUCCESS);
}

PetscErrorCode SkuaDistCreateWithGhosts(PetscLayout rmap, PetscLayout cmap, skua_csr *rows, const PetscInt ghost_columns[],
                                        SkuaDist *result)
{
  PetscFunctionBegin;
  PetscCall(PetscNew(result));
  const SkuaDist A = *result;
  A->rows          = *rows;
  A->ghost_count   = rows->columns - cmap->n;
  *rows            = (skua_csr){.start = NULL};
  PetscCall(PetscLayoutReference(rmap, &A->rmap));
  PetscCall(PetscLayoutReference(cmap, &A->cmap));
  PetscCall(PetscMalloc1(A->ghost_count, &A->ghost_columns));
  PetscCall(PetscArraycpy(A->ghost_columns, ghost_columns, A->ghost_count));
  PetscCall(SkuaMallocCopy(NULL, A->ghost_count, ghost_columns, &A->ghost_columns_on_device));
  PetscCall(CreateHalo(A));
  PetscFunctionReturn(PETSC_SUCCESS);
}

/* The columns that are other ranks', rising. Only those leave the device. */
static PetscErrorCode FindGhosts(PetscLayout cmap, const skua_csr *rows, PetscInt *count, PetscInt **columns)
{
  SKUA_SCOPED PetscInt *numbers = NULL;
  SKUA_ENTRIES(foreign);

  PetscFunctionBegin;
  if (cmap->n < cmap->N)
    SkuaCallDevice(NULL, skua_entries_select_foreign((skua_entries){rows->entries, rows->column, rows->column}, cmap->rstart, cmap->rend,
                                                     &foreign, &numbers));
  *count = foreign.count;
  PetscCall(PetscMalloc1(*count, columns));
  PetscCall(SkuaCopyToHost(*columns, foreign.column, (size_t)*count * sizeof(**columns)));
  PetscCall(PetscSortRemoveDupsInt(count, *columns));
  PetscFunctionReturn(PETSC_SUCCESS);
}

PetscErrorCode SkuaDistCreate(PetscLayout rmap, PetscLayout cmap, skua_csr *rows, SkuaDist *result)
{
  SKUA_HOST_SCOPED PetscInt *ghost_columns = NULL;
  PetscInt                   ghost_count   = 0;

  PetscFunctionBegin;
  PetscCall(FindGhosts(cmap, rows, &ghost_count, &ghost_columns));
  rows->columns = cmap->n + ghost_count;
  PetscCall(SkuaDistCreateWithGhosts(rmap, cmap, rows, ghost_columns, result));
  const SkuaDist A = *result;
  SkuaCallDevice(NULL, skua_localize(A->rows.entries, (skua_numbering){cmap->n, cmap->rstart, A->ghost_columns_on_device}, ghost_count,
                                     A->rows.column));
  PetscFunctionReturn(PETSC_SUCCESS);
}

PetscErrorCode SkuaDistDestroy(SkuaDist *matrix)
{
  const SkuaDist A = *matrix;

  PetscFunctionBegin;
  if (!A) PetscFunctionReturn(PETSC_SUCCESS);
  skua_csr_destroy(&A->rows);
  for (int b = 0; b < 2; b++) skua_packed_destroy(&A->packed[b]);
  PetscCall(SkuaFree(A->ghosts));
  PetscCall(SkuaFree(A->ghost_columns_on_device));
  PetscCall(PetscFree(A->ghost_columns));
  PetscCall(SkuaHaloDestroy(&A->halo));
  PetscCall(PetscLayoutDestroy(&A->rmap));
  PetscCall(PetscLayoutDestroy(&A->cmap));
  PetscCall(PetscFree(*matrix));
  PetscFunctionReturn(PETSC_SUCCESS);
}

/* An empty array is NULL, to which nothing may be added. */
#define GHOSTS_OF(A, x) ((A)->ghost_count ? (x) + (A)->cmap->n : NULL)

PetscErrorCode SkuaDistShare(SkuaDist A, PetscScalar *x)
{
  PetscFunctionBegin;
  if (!A->halo) PetscFunctionReturn(PETSC_SUCCESS);
  PetscCall(SkuaHaloForwardBegin(A->halo, x));
  PetscCall(SkuaHaloForwardEnd(A->halo, GHOSTS_OF(A, x)));
  PetscFunctionReturn(PETSC_SUCCESS);
}

PetscErrorCode SkuaDistCollect(SkuaDist A, PetscScalar *x)
{
  PetscFunctionBegin;
  if (!A->halo) PetscFunctionReturn(PETSC_SUCCESS);
  PetscCall(SkuaHaloReverseBegin(A->halo, GHOSTS_OF(A, x)));
  PetscCall(SkuaHaloReverseEnd(A->halo, x));
  PetscFunctionReturn(PETSC_SUCCESS);
}

PetscErrorCode SkuaDistShareIndices(SkuaDist A, PetscInt *x)
{
  return A->halo ? SkuaHaloForwardIndices(A->halo, x, GHOSTS_OF(A, x)) : PETSC_SUCCESS;
}

PetscErrorCode SkuaDistCollectIndices(SkuaDist A, PetscInt *x)
{
  return A->halo ? SkuaHaloReverseIndices(A->halo, GHOSTS_OF(A, x), x) : PETSC_SUCCESS;
}
