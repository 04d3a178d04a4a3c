/* Transposes and products of distributed matrices. */
#include "dist/dist.h"
#include "dist/remote_rows.h"
#include "dist/route.h"
#include "interop/csr/hashed_product.h"
#include "interop/csr/pattern.h"

static skua_numbering GlobalColumns(SkuaDist A)
{
  return (skua_numbering){A->cmap->n, A->cmap->rstart, A->ghost_columns_on_device};
}

PetscErrorCode SkuaDistTakeRows(SkuaDist A, skua_csr *rows)
{
  PetscFunctionBegin;
  SkuaCallDevice(NULL, skua_renumber(A->rows.entries, GlobalColumns(A), A->rows.column));
  *rows         = A->rows;
  rows->columns = A->cmap->N;
  A->rows       = (skua_csr){.start = NULL};
  PetscFunctionReturn(PETSC_SUCCESS);
}

static PetscErrorCode TransposeRows(SkuaDist A, SkuaRoute *route, skua_csr *rows)
{
  const skua_window        window          = {A->cmap->rstart, A->cmap->n, 0, A->rmap->N, 0};
  SKUA_SCOPED PetscScalar *received_values = NULL;
  SKUA_ENTRIES(flipped);
  SKUA_ENTRIES(received);

  PetscFunctionBegin;
  SkuaCallDevice(NULL, skua_entries_create(A->rows.entries, &flipped));
  SkuaCallDevice(NULL, skua_start_copy(flipped.row, A->rows.column, (size_t)flipped.count * sizeof(PetscInt)));
  SkuaCallDevice(NULL, skua_renumber(flipped.count, GlobalColumns(A), flipped.row));
  SkuaCallDevice(NULL, skua_expand_rows(&A->rows, flipped.column));
  SkuaCallDevice(NULL, skua_renumber(flipped.count, (skua_numbering){A->rmap->n, A->rmap->rstart, NULL}, flipped.column));
  PetscCall(SkuaRouteCreate(A->cmap, flipped, route, &received));
  PetscCall(SkuaRouteValues(route, A->rows.value, &received_values));
  SkuaCallDevice(
      NULL, skua_csr_assemble((skua_entries[]){flipped, received}, (const PetscScalar *[]){A->rows.value, received_values}, window, rows));
  PetscFunctionReturn(PETSC_SUCCESS);
}

PetscErrorCode SkuaDistTranspose(SkuaDist A, SkuaDist *transpose)
{
  SkuaRoute route = {.exchange = NULL};
  SKUA_CSR(rows);

  PetscFunctionBegin;
  const PetscErrorCode error = TransposeRows(A, &route, &rows);
  PetscCall(SkuaRouteDestroy(&route));
  PetscCall(error);
  PetscCall(SkuaDistCreate(A->cmap, A->rmap, &rows, transpose));
  PetscFunctionReturn(PETSC_SUCCESS);
}

/* B's rows for each of A's local columns. */
static PetscErrorCode FetchRows(SkuaDist A, const skua_csr *B, skua_csr *all)
{
  SkuaRemoteRows remote = {.fetch = NULL};

  PetscFunctionBegin;
  PetscErrorCode error = SkuaRemoteRowsCreate(A->cmap, A->ghost_count, A->ghost_columns, B, &remote);
  if (!error) error = SkuaRemoteRowsFetch(&remote, B, all);
  if (all->start) remote.pattern = (skua_csr){.start = NULL}; /* the caller's now */
  PetscCall(SkuaRemoteRowsDestroy(&remote));
  PetscCall(error);
  PetscFunctionReturn(PETSC_SUCCESS);
}

/* Makes C by the plan if that fits on all ranks. */
static PetscErrorCode FollowPlan(MPI_Comm comm, const skua_csr *L, const skua_csr *B, const SkuaDistPlan *plan, skua_csr *C)
{
  bool fits = false;

  PetscFunctionBegin;
  SkuaCallDevice(NULL, skua_hashed_product_fill(L, B, plan->start, plan->entries, C, &fits));
  PetscCallMPI(MPI_Allreduce(MPI_IN_PLACE, &fits, 1, MPI_C_BOOL, MPI_LAND, comm));
  if (!fits) skua_csr_destroy(C);
  PetscFunctionReturn(PETSC_SUCCESS);
}

PetscErrorCode SkuaDistProduct(SkuaDist A, const skua_csr *L, const skua_csr *B, PetscInt64 most_entries, SkuaDistPlan *plan, skua_csr *C)
{
  const MPI_Comm comm = A->cmap->comm;
  int64_t        entries, total;
  SKUA_CSR(fetched);

  PetscFunctionBegin;
  if (A->halo) {
    PetscCall(FetchRows(A, B, &fetched));
    B = &fetched;
  }
  if (plan->start) PetscCall(FollowPlan(comm, L, B, plan, C));
  if (C->start) PetscFunctionReturn(PETSC_SUCCESS);

  PetscCall(SkuaFree(plan->start));
  PetscCall(SkuaMalloc(NULL, L->rows + 1, &plan->start));
  SkuaCallDevice(NULL, skua_hashed_product_count(L, B, plan->start, &entries));
  PetscCallMPI(MPI_Allreduce(&entries, &total, 1, MPI_INT64_T, MPI_SUM, comm));
  if (total > most_entries) PetscCall(SkuaFree(plan->start));
  else {
    PetscCall(PetscIntCast(entries, &plan->entries));
    PetscCall(FollowPlan(comm, L, B, plan, C));
  }
  PetscFunctionReturn(PETSC_SUCCESS);
}
