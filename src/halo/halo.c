/* A halo's life, and the steps of an exchange. */
#include "halo/impl.h"
#include "halo/moves.h"

/* All messages come before the allocations that can fail, so a rank whose device is full leaves no other waiting here. */
static PetscErrorCode SetUpHalo(SkuaHalo halo, PetscSF sf)
{
  const size_t before = skua_memory_used().now;

  PetscFunctionBegin;
  PetscCall(PetscCommDuplicate(PetscObjectComm((PetscObject)sf), &halo->comm, &halo->tag));
  PetscCall(SkuaHaloFindNeighbours(halo, sf));
  PetscCall(SkuaHaloConnect(halo));
  PetscCall(SkuaHaloPlaceEntries(halo, sf));
  SkuaCallDevice(sf, skua_exchange_create(halo->neighbours, halo->link, &halo->exchange));
  halo->device_bytes = skua_memory_used().now - before;
  PetscFunctionReturn(PETSC_SUCCESS);
}

PetscErrorCode SkuaHaloCreate(PetscSF sf, SkuaHalo *halo)
{
  PetscFunctionBegin;
  PetscCall(PetscNew(halo));
  (*halo)->comm              = MPI_COMM_NULL;
  const PetscErrorCode error = SetUpHalo(*halo, sf);
  if (error) PetscCall(SkuaHaloDestroy(halo));
  PetscCall(error);
  PetscFunctionReturn(PETSC_SUCCESS);
}

/* The neighbours' flags come after their writes, so once the device has ended the last exchange, the buffers are free. If an error has
   left one open, they may still be written to, and are never used again. */
PetscErrorCode SkuaHaloDestroy(SkuaHalo *pointer)
{
  const SkuaHalo halo = *pointer;

  PetscFunctionBegin;
  if (!halo) PetscFunctionReturn(PETSC_SUCCESS);
  SkuaCallDevice(NULL, skua_synchronize());
  if (!halo->current.open) skua_mailbox_destroy(halo->mailbox);
  if (!halo->current.posted) SkuaCallDevice(NULL, skua_free_mapped(halo->host_buffers));
  skua_exchange_destroy(&halo->exchange);
  for (int side = 0; side < 2; side++) PetscCall(SkuaFree(halo->place[side]));
  PetscCall(SkuaFree(halo->collected));
  PetscCall(SkuaMovesDestroy(&halo->to_roots));
  PetscCall(PetscFree(halo->rank));
  PetscCall(PetscFree(halo->transport));
  PetscCall(PetscFree(halo->link));
  PetscCall(PetscFree(halo->requests));
  PetscCall(PetscCommDestroy(&halo->comm));
  PetscCall(PetscFree(*pointer));
  PetscFunctionReturn(PETSC_SUCCESS);
}

int SkuaHaloCountNeighbours(SkuaHalo halo, SkuaTransport transport)
{
  int count = 0;

  for (int n = 0; n < halo->neighbours; n++) count += halo->transport[n] == transport;
  return count;
}

PetscInt64 SkuaHaloBytes(SkuaHalo halo)
{
  return halo ? (PetscInt64)halo->device_bytes : 0;
}

/* Leaves what has arrived in `array`: each entry at its place, or the roots' entries in their order. */
static PetscErrorCode End(SkuaHalo halo, void *array)
{
  const skua_side to = SkuaOtherSide(halo->current.from);

  PetscFunctionBegin;
  PetscCall(PetscLogEventBegin(skua_events.halo, 0, 0, 0, 0));
  SkuaCallDevice(NULL, skua_flush());
  PetscCall(SkuaHaloAwaitMessages(halo));
  SkuaCallDevice(NULL,
                 skua_exchange_unpack(halo->exchange, to, halo->current.indices, to == SKUA_LEAF_SIDE ? halo->place[to] : NULL, array));
  halo->current.open = PETSC_FALSE;
  PetscCall(PetscLogEventEnd(skua_events.halo, 0, 0, 0, 0));
  PetscFunctionReturn(PETSC_SUCCESS);
}

/* Ends an exchange that an error has left open, so that this rank stays in step with its neighbours. */
static PetscErrorCode Discard(SkuaHalo halo)
{
  SKUA_SCOPED PetscScalar *unwanted = NULL;

  PetscFunctionBegin;
  PetscCall(SkuaMalloc(NULL, halo->entries[SkuaOtherSide(halo->current.from)], &unwanted));
  PetscCall(End(halo, unwanted));
  PetscFunctionReturn(PETSC_SUCCESS);
}

static PetscErrorCode Begin(SkuaHalo halo, skua_side from, bool indices, const void *array)
{
  PetscFunctionBegin;
  SkuaCallDevice(NULL, skua_flush()); /* a waiting multiply may have the last exchange to end */
  if (halo->current.open) PetscCall(Discard(halo));
  SkuaCallDevice(NULL, skua_exchange_pack(halo->exchange, from, indices, halo->place[from], array));
  halo->current.open    = PETSC_TRUE;
  halo->current.from    = from;
  halo->current.indices = indices;
  PetscCall(SkuaHaloNotePacked(halo));
  /* A GPU's messages leave in End(), so that the caller can queue its own kernel before the host waits. */
  if (!skua_backend_is_gpu()) PetscCall(SkuaHaloPostMessages(halo));
  PetscFunctionReturn(PETSC_SUCCESS);
}

PetscErrorCode SkuaHaloForwardBegin(SkuaHalo halo, const PetscScalar *roots)
{
  return Begin(halo, SKUA_ROOT_SIDE, false, roots);
}

PetscErrorCode SkuaHaloForwardEnd(SkuaHalo halo, PetscScalar *leaves)
{
  return End(halo, leaves);
}

static bool Arrive(void *context)
{
  const SkuaHalo halo = context;

  return End(halo, halo->current.leaves) == PETSC_SUCCESS;
}

/* The messages leave now: this rank may wait for the others in some call to MPI before its multiply starts, while they wait for these. */
PetscErrorCode SkuaHaloForwardToMultiply(SkuaHalo halo, const PetscScalar *roots, PetscScalar *leaves, skua_ghosts *ghosts)
{
  PetscFunctionBegin;
  PetscCall(Begin(halo, SKUA_ROOT_SIDE, false, roots));
  PetscCall(SkuaHaloPostMessages(halo));
  halo->current.leaves = leaves;
  *ghosts              = (skua_ghosts){leaves, Arrive, halo};
  PetscFunctionReturn(PETSC_SUCCESS);
}

PetscErrorCode SkuaHaloReverseBegin(SkuaHalo halo, const PetscScalar *leaves)
{
  return Begin(halo, SKUA_LEAF_SIDE, false, leaves);
}

PetscErrorCode SkuaHaloReverseEnd(SkuaHalo halo, PetscScalar *roots)
{
  PetscFunctionBegin;
  PetscCall(End(halo, halo->collected));
  SkuaCallDevice(NULL, skua_move(&halo->to_roots, true, halo->collected, roots));
  PetscFunctionReturn(PETSC_SUCCESS);
}

_Static_assert(sizeof(PetscInt) <= sizeof(PetscScalar), "indices travel in the scalars' buffers");

PetscErrorCode SkuaHaloForwardIndices(SkuaHalo halo, const PetscInt *roots, PetscInt *leaves)
{
  PetscFunctionBegin;
  PetscCall(Begin(halo, SKUA_ROOT_SIDE, true, roots));
  PetscCall(End(halo, leaves));
  PetscFunctionReturn(PETSC_SUCCESS);
}

PetscErrorCode SkuaHaloReverseIndices(SkuaHalo halo, const PetscInt *leaves, PetscInt *roots)
{
  PetscFunctionBegin;
  PetscCall(Begin(halo, SKUA_LEAF_SIDE, true, leaves));
  PetscCall(End(halo, halo->collected));
  SkuaCallDevice(NULL, skua_move_indices(&halo->to_roots, true, (const PetscInt *)halo->collected, roots));
  PetscFunctionReturn(PETSC_SUCCESS);
}
