#include "dist/route.h"
#include "interop/vector/gather.h"

/* Makes a star forest whose roots are the entries that this rank sends, and whose leaves are those that it receives. It starts from one
   with the rows as roots and the sent entries as leaves. Its multi-SF gives each entry a slot on the row's owner, and is inverted. */
static PetscErrorCode FindOwners(PetscLayout map, skua_entries foreign, PetscSF *to_owners)
{
  SKUA_HOST_SCOPED PetscInt *rows = NULL;
  PetscSF                    to_rows, to_slots;

  PetscFunctionBegin;
  PetscCall(PetscMalloc1(foreign.count, &rows));
  PetscCall(SkuaCopyToHost(rows, foreign.row, (size_t)foreign.count * sizeof(*rows)));
  PetscCall(PetscSFCreate(map->comm, &to_rows));
  PetscCall(PetscSFSetRankOrder(to_rows, PETSC_FALSE)); /* quadratic in a row's length; the order is fixed without it */
  PetscCall(PetscSFSetGraphLayout(to_rows, map, foreign.count, NULL, PETSC_OWN_POINTER, rows));
  PetscCall(PetscSFGetMultiSF(to_rows, &to_slots));
  PetscCall(PetscSFCreateInverseSF(to_slots, to_owners));
  PetscCall(PetscSFDestroy(&to_rows));
  PetscFunctionReturn(PETSC_SUCCESS);
}

PetscErrorCode SkuaRouteCreate(PetscLayout rows, skua_entries entries, SkuaRoute *route, skua_entries *received)
{
  PetscSF  to_owners;
  PetscInt most_sent;
  SKUA_ENTRIES(foreign);

  PetscFunctionBegin;
  if (rows->size == 1) PetscFunctionReturn(PETSC_SUCCESS);
  SkuaCallDevice(NULL, skua_entries_select_foreign(entries, rows->rstart, rows->rend, &foreign, &route->sent_numbers));
  route->sent = foreign.count;
  PetscCallMPI(MPI_Allreduce(&route->sent, &most_sent, 1, MPIU_INT, MPI_MAX, rows->comm));
  if (!most_sent) PetscFunctionReturn(PETSC_SUCCESS);

  PetscCall(FindOwners(rows, foreign, &to_owners));
  PetscCall(PetscSFGetGraph(to_owners, NULL, &route->received, NULL, NULL));
  PetscCall(SkuaHaloCreate(to_owners, &route->exchange));
  PetscCall(PetscSFDestroy(&to_owners));
  SkuaCallDevice(NULL, skua_entries_create(route->received, received));
  PetscCall(SkuaHaloForwardIndices(route->exchange, foreign.row, received->row));
  PetscCall(SkuaHaloForwardIndices(route->exchange, foreign.column, received->column));
  PetscFunctionReturn(PETSC_SUCCESS);
}

PetscErrorCode SkuaRouteDestroy(SkuaRoute *route)
{
  PetscFunctionBegin;
  PetscCall(SkuaHaloDestroy(&route->exchange));
  PetscCall(SkuaFree(route->sent_numbers));
  PetscFunctionReturn(PETSC_SUCCESS);
}

PetscErrorCode SkuaRouteValues(const SkuaRoute *route, const PetscScalar *values, PetscScalar **received)
{
  SKUA_SCOPED PetscScalar *sent = NULL;

  PetscFunctionBegin;
  if (!route->exchange) PetscFunctionReturn(PETSC_SUCCESS);
  PetscCall(SkuaMalloc(NULL, route->sent, &sent));
  PetscCall(SkuaMalloc(NULL, route->received, received));
  SkuaCallDevice(NULL, skua_gather(route->sent, route->sent_numbers, values, sent));
  PetscCall(SkuaHaloForwardBegin(route->exchange, sent));
  PetscCall(SkuaHaloForwardEnd(route->exchange, *received));
  PetscFunctionReturn(PETSC_SUCCESS);
}
