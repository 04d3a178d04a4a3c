/* From a group's ranks to its device, and back. The data passes in rounds through a small stage of shared, page-locked memory. All ranks
   copy their own parts at the same time, which is several times as fast as one core, and the bus then runs at its full speed. */
#include "device/lock.h"
#include "group/group.h"

/* A rank's part of a round. Smaller ones would spend their time in barriers, and larger ones in the stage's first use. */
static const size_t slot_bytes = (size_t)512 << 10;

typedef struct {
  SkuaGroup group;
  PetscBool up;
  char     *host, *device;
  PetscInt  addend; /* to each index, on its way up */
  size_t   *bytes;  /* of each of the group's ranks */
  size_t    most, total;
} Transfer;

static void EndTransfer(Transfer *transfer)
{
  SkuaHostLeave(&transfer->bytes);
}

/* It also waits until all the group's ranks are done with the stage. */
static PetscErrorCode Measure(size_t own, Transfer *t)
{
  PetscFunctionBegin;
  PetscCall(PetscMalloc1(t->group->member_count, &t->bytes));
  PetscCallMPI(MPI_Allgather(&own, 1, MPIU_SIZE_T, t->bytes, 1, MPIU_SIZE_T, t->group->members));
  for (PetscMPIInt k = 0; k < t->group->member_count; k++) {
    t->most = PetscMax(t->most, t->bytes[k]);
    t->total += t->bytes[k];
  }
  PetscFunctionReturn(PETSC_SUCCESS);
}

static size_t PartOf(const Transfer *t, PetscMPIInt member, size_t done)
{
  return t->bytes[member] > done ? PetscMin(t->bytes[member] - done, slot_bytes) : 0;
}

static void CopyOwnPart(const Transfer *t, size_t done, size_t bytes, char *part)
{
  if (!bytes) return;
  if (!t->addend) memcpy(t->up ? part : t->host + done, t->up ? t->host + done : part, bytes);
  else
    for (size_t i = 0; i < bytes / sizeof(PetscInt); i++) ((PetscInt *)part)[i] = ((const PetscInt *)(t->host + done))[i] + t->addend;
}

/* A round's parts follow each other in the stage. `done` is the bytes that each rank has moved in earlier rounds, if it had as many. */
static void MoveOwnPart(const Transfer *t, size_t done)
{
  char       *part = t->group->stage.base;
  PetscMPIInt own  = 0;

  while (t->group->member_ranks[own] != t->group->rank) part += PartOf(t, own++, done);
  CopyOwnPart(t, done, PartOf(t, own, done), part);
}

/* What fits into one round lies in the stage as it does on the device. */
static PetscErrorCode CrossBus(const Transfer *t, size_t done)
{
  const PetscLogEvent event   = t->up ? skua_events.copy_to_device : skua_events.copy_to_host;
  const PetscBool     at_once = (PetscBool)(t->most <= slot_bytes);
  char               *part = t->group->stage.base, *device = t->device;

  PetscFunctionBegin;
  PetscCall(PetscLogEventBegin(event, 0, 0, 0, 0));
  for (PetscMPIInt k = 0; k < (at_once ? 1 : t->group->member_count); device += t->bytes[k++]) {
    const size_t bytes = at_once ? t->total : PartOf(t, k, done);

    if (bytes) SkuaCallDevice(NULL, skua_start_copy(t->up ? device + done : part, t->up ? part : device + done, bytes));
    part += bytes;
  }
  SkuaCallDevice(NULL, skua_mark());
  SkuaCallDevice(NULL, skua_wait_for_mark());
  PetscCall(PetscLogEventEnd(event, 0, 0, 0, 0));
  PetscFunctionReturn(PETSC_SUCCESS);
}

/* One part of one rank, which that rank and the driver both call. */
static PetscErrorCode RelayPart(const Transfer *t, PetscMPIInt member, size_t done, char *device, char *part)
{
  const SkuaGroup   group  = t->group;
  const size_t      bytes  = PartOf(t, member, done);
  const PetscBool   is_own = (PetscBool)(member == group->rank);
  const PetscMPIInt other  = is_own ? 0 : member;

  PetscFunctionBegin;
  if (t->up && is_own) CopyOwnPart(t, done, bytes, part);
  if (!t->up) SkuaDrive(group, SkuaCopyToHost(part, device + done, bytes));
  if (member && t->up == is_own) PetscCallMPI(MPI_Send(part, (int)bytes, MPI_BYTE, other, 0, group->members));
  else if (member) PetscCallMPI(MPI_Recv(part, (int)bytes, MPI_BYTE, other, 0, group->members, MPI_STATUS_IGNORE));
  if (t->up) SkuaDrive(group, SkuaCopyToDevice(device + done, part, bytes));
  if (!t->up && is_own) CopyOwnPart(t, done, bytes, part);
  PetscFunctionReturn(PETSC_SUCCESS);
}

/* A funnel has no stage. Its driver takes the ranks in turn. */
static PetscErrorCode Relay(const Transfer *t)
{
  SKUA_HOST_SCOPED char *part   = NULL;
  size_t                 offset = 0;

  PetscFunctionBegin;
  PetscCall(PetscMalloc1(PetscMin(t->most, slot_bytes), &part));
  if (!t->up) PetscCall(SkuaGroupAgree(t->group));
  for (PetscMPIInt member = 0; member < t->group->size; offset += t->bytes[member++])
    for (size_t done = 0; done < t->bytes[member] && (t->group->drives || member == t->group->rank); done += slot_bytes)
      PetscCall(RelayPart(t, member, done, t->device ? t->device + offset : NULL, part));
  PetscCall(SkuaGroupAgree(t->group));
  PetscFunctionReturn(PETSC_SUCCESS);
}

static PetscErrorCode Run(Transfer *t, size_t own)
{
  const SkuaGroup group = t->group;

  PetscFunctionBegin;
  PetscCall(Measure(own, t));
  if (group->is_funnel) {
    PetscCall(Relay(t));
    PetscFunctionReturn(PETSC_SUCCESS);
  }
  if (t->total && !group->stage.base) {
    PetscCall(SkuaSharedCreate(group, group->member_count * slot_bytes, &group->stage));
    if (SkuaGroupDrives(group) && group->stage.base) SkuaGroupKeepError(group, SkuaLockArray(group->stage.base, group->stage.bytes));
  }
  if (!t->up) PetscCall(SkuaGroupAgree(group)); /* before the host's array is touched */
  for (size_t done = 0; done < t->most && group->stage.base; done += slot_bytes) {
    if (done) PetscCallMPI(MPI_Barrier(group->members));
    if (t->up) MoveOwnPart(t, done);
    if (t->up) PetscCallMPI(MPI_Barrier(group->members));
    if (SkuaGroupDrives(group)) SkuaGroupKeepError(group, CrossBus(t, done));
    if (!t->up) PetscCallMPI(MPI_Barrier(group->members));
    if (!t->up) MoveOwnPart(t, done);
  }
  if (group->drives) SkuaCountTraffic(t->up ? &skua_counters.to_device : &skua_counters.to_host, t->total);
  PetscCall(SkuaGroupAgree(group));
  PetscFunctionReturn(PETSC_SUCCESS);
}

#define TRANSFER(...) SKUA_SCOPED_BY(EndTransfer) Transfer transfer = {__VA_ARGS__}

PetscErrorCode SkuaGroupUpload(SkuaGroup group, const void *host, size_t bytes, void *device)
{
  TRANSFER(.group = group, .up = PETSC_TRUE, .host = (char *)host, .device = device);

  return group ? Run(&transfer, bytes) : SkuaCopyToDevice(device, host, bytes);
}

PetscErrorCode SkuaGroupUploadIndices(SkuaGroup group, const PetscInt host[], PetscInt count, PetscInt addend, PetscInt *device)
{
  TRANSFER(.group = group, .up = PETSC_TRUE, .host = (char *)host, .device = (char *)device, .addend = addend);

  return Run(&transfer, (size_t)count * sizeof(*host));
}

PetscErrorCode SkuaGroupDownload(SkuaGroup group, const void *device, size_t bytes, void *host)
{
  TRANSFER(.group = group, .host = host, .device = (char *)device);

  return group ? Run(&transfer, bytes) : SkuaCopyToHost(host, device, bytes);
}

static PetscErrorCode Allocate(size_t bytes, void **device)
{
  PetscFunctionBegin;
  PetscCall(SkuaDeviceStart());
  SkuaCallDevice(NULL, skua_malloc(bytes, device));
  PetscFunctionReturn(PETSC_SUCCESS);
}

PetscErrorCode SkuaGroupMallocCopy(SkuaGroup group, const void *host, size_t bytes, void *device)
{
  size_t total = bytes;

  PetscFunctionBegin;
  if (group) PetscCallMPI(MPI_Allreduce(&bytes, &total, 1, MPIU_SIZE_T, MPI_SUM, group->members));
  SkuaDriveAndAgree(group, Allocate(total, device));
  PetscCall(SkuaGroupUpload(group, host, bytes, *(void **)device));
  PetscFunctionReturn(PETSC_SUCCESS);
}

PetscErrorCode SkuaGroupGatherIndices(SkuaGroup group, PetscInt count, const PetscInt own[], PetscInt *total, PetscInt **all)
{
  SKUA_HOST_SCOPED PetscMPIInt *counts = NULL, *starts = NULL;
  PetscMPIInt                   length;

  PetscFunctionBegin;
  PetscCall(PetscMPIIntCast(count, &length));
  PetscCall(PetscCalloc1(group->member_count, &counts));
  PetscCall(PetscCalloc1(group->member_count + 1, &starts));
  PetscCallMPI(MPI_Gather(&length, 1, MPI_INT, counts, 1, MPI_INT, 0, group->members));
  for (PetscMPIInt k = 0; k < group->member_count; k++) PetscCall(PetscMPIIntCast((PetscInt)starts[k] + counts[k], &starts[k + 1]));
  *total = starts[group->member_count];
  PetscCall(PetscMalloc1(*total, all));
  PetscCallMPI(MPI_Gatherv(own, length, MPIU_INT, *all, counts, starts, MPIU_INT, 0, group->members));
  PetscFunctionReturn(PETSC_SUCCESS);
}
