/* The two transports that use MPI. They differ only in where their buffers lie. */
#include "halo/impl.h"

static bool HasMessages(SkuaHalo halo)
{
  for (int n = 0; n < halo->neighbours; n++)
    if (halo->transport[n] != SKUA_BY_IPC) return true;
  return false;
}

static size_t BytesThroughHost(SkuaHalo halo, skua_side side)
{
  size_t entries = 0;

  for (int n = 0; n < halo->neighbours; n++)
    if (halo->transport[n] == SKUA_BY_HOST) entries += (size_t)halo->link[n].count[side];
  return entries * (halo->current.indices ? sizeof(PetscInt) : sizeof(PetscScalar));
}

PetscErrorCode SkuaHaloNotePacked(SkuaHalo halo)
{
  PetscFunctionBegin;
  if (!HasMessages(halo)) PetscFunctionReturn(PETSC_SUCCESS);
  SkuaCountTraffic(&skua_counters.to_host, BytesThroughHost(halo, halo->current.from));
  SkuaCountTraffic(&skua_counters.to_device, BytesThroughHost(halo, SkuaOtherSide(halo->current.from)));
  SkuaCallDevice(NULL, skua_mark());
  PetscFunctionReturn(PETSC_SUCCESS);
}

/* Waiting for the mark also ends the device's reading of what the last exchange received, so one buffer each way is enough. */
PetscErrorCode SkuaHaloPostMessages(SkuaHalo halo)
{
  const MPI_Datatype type = halo->current.indices ? MPIU_INT : MPIU_SCALAR;

  PetscFunctionBegin;
  if (halo->current.posted || !HasMessages(halo)) PetscFunctionReturn(PETSC_SUCCESS);
  SkuaCallDevice(NULL, skua_wait_for_mark());
  for (int n = 0; n < halo->neighbours; n++) {
    const skua_link *link     = &halo->link[n];
    MPI_Request     *requests = halo->requests + 2 * (size_t)n;
    PetscMPIInt      sent, received;

    requests[0] = requests[1] = MPI_REQUEST_NULL;
    if (halo->transport[n] == SKUA_BY_IPC) continue;
    PetscCall(PetscMPIIntCast(link->count[halo->current.from], &sent));
    PetscCall(PetscMPIIntCast(link->count[SkuaOtherSide(halo->current.from)], &received));
    if (received) PetscCallMPI(MPI_Irecv(link->in, received, type, halo->rank[n], halo->tag, halo->comm, &requests[0]));
    if (sent) PetscCallMPI(MPI_Isend(link->out, sent, type, halo->rank[n], halo->tag, halo->comm, &requests[1]));
  }
  halo->current.posted = PETSC_TRUE;
  PetscFunctionReturn(PETSC_SUCCESS);
}

/* One by one, because GCC takes MPICH's MPI_STATUSES_IGNORE for an array that is too short. */
PetscErrorCode SkuaHaloAwaitRequests(SkuaHalo halo)
{
  PetscFunctionBegin;
  for (int k = 0; k < 2 * halo->neighbours; k++) PetscCallMPI(MPI_Wait(&halo->requests[k], MPI_STATUS_IGNORE));
  PetscFunctionReturn(PETSC_SUCCESS);
}

PetscErrorCode SkuaHaloAwaitMessages(SkuaHalo halo)
{
  PetscFunctionBegin;
  PetscCall(SkuaHaloPostMessages(halo));
  if (halo->current.posted) PetscCall(SkuaHaloAwaitRequests(halo));
  halo->current.posted = PETSC_FALSE;
  PetscFunctionReturn(PETSC_SUCCESS);
}
