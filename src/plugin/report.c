/* -skua_view. Scripts read the four lines of counts, so their wording is fixed. */
#include "group/group.h"
#include "interop/runtime/runtime.h"
#include "plugin/plugin.h"
#include "switch/switch.h"

PetscErrorCode SkuaReport(void)
{
  enum { UP, UP_BYTES, DOWN, DOWN_BYTES, LAUNCHES, ON_DEVICE, ON_HOST, PEAK, COUNTS };
  const MPI_Comm      comm        = PETSC_COMM_WORLD;
  const SkuaCounters *c           = &skua_counters;
  long long           sum[COUNTS] = {c->to_device.copies, c->to_device.bytes,   c->to_host.copies,  c->to_host.bytes,
                                     skua_launches(),     c->device_multiplies, c->host_multiplies, (long long)skua_memory_used().peak};

  PetscFunctionBegin;
  PetscCallMPI(MPI_Allreduce(MPI_IN_PLACE, sum, COUNTS, MPI_LONG_LONG, MPI_SUM, comm));
  if (SkuaDeviceInUse() < 0)
    PetscCall(PetscPrintf(comm, "skua: version %s on Kokkos %s, not used by rank 0\n", SKUA_VERSION, skua_backend()));
  else
    PetscCall(PetscPrintf(comm, "skua: version %s on Kokkos %s; rank 0 used device %d (%s)\n", SKUA_VERSION, skua_backend(),
                          SkuaDeviceInUse(), skua_device_name()));
  PetscCall(SkuaJournalView());
  PetscCall(PetscPrintf(comm, "skua: to device: %lld copies, %lld bytes\n", sum[UP], sum[UP_BYTES]));
  PetscCall(PetscPrintf(comm, "skua: to host: %lld copies, %lld bytes\n", sum[DOWN], sum[DOWN_BYTES]));
  PetscCall(PetscPrintf(comm, "skua: kernels: %lld launches\n", sum[LAUNCHES]));
  PetscCall(PetscPrintf(comm, "skua: multiplies: %lld on device, %lld on host\n", sum[ON_DEVICE], sum[ON_HOST]));
  PetscCall(PetscPrintf(comm, "skua: device memory: %lld bytes at most\n", sum[PEAK]));
  PetscFunctionReturn(PETSC_SUCCESS);
}

/* Under -skua, a set-up may run kernels for a solve that then stays on the host. */
PetscErrorCode SkuaWasUsed_Private(PetscBool *used)
{
  int anywhere = skua_counters.device_multiplies > 0 || skua_counters.evaluations > 0 || SkuaSwitchRanSkuamg() ||
                 (!skua_settings.switched_on && skua_launches() > 0);

  PetscFunctionBegin;
  PetscCallMPI(MPI_Allreduce(MPI_IN_PLACE, &anywhere, 1, MPI_INT, MPI_LOR, PETSC_COMM_WORLD));
  *used = (PetscBool)anywhere;
  PetscFunctionReturn(PETSC_SUCCESS);
}

PetscErrorCode SkuaWarnIfUnused(void)
{
  PetscBool used = PETSC_FALSE;

  PetscFunctionBegin;
  PetscCall(SkuaWasUsed_Private(&used));
  if (!used && !SkuaJournalHasWarned())
    PetscCall(PetscFPrintf(PETSC_COMM_WORLD, PETSC_STDERR, "skua: warning: the device was never used: %s\n", SkuaJournalWhyUnused()));
  PetscFunctionReturn(PETSC_SUCCESS);
}

PetscErrorCode SkuaViewDevices_Private(void)
{
  const MPI_Comm comm = PETSC_COMM_WORLD;
  SkuaGroup      group;
  int            rank, count = 0;

  PetscFunctionBegin;
  PetscCall(PetscPrintf(comm, "Back end: Kokkos %s\n", skua_backend()));
  PetscCall(SkuaGroupFindShared(comm, &group));
  SkuaDriveAndAgree(group, SkuaDeviceStart());
  SkuaDriveDevice(group, NULL, skua_device_count(&count));
  PetscCallMPI(MPI_Comm_rank(comm, &rank));
  if (group && !group->drives)
    PetscCall(PetscSynchronizedPrintf(comm, "Device:   rank %d hands its rows to rank %d\n", rank, group->member_ranks[0]));
  else
    PetscCall(
        PetscSynchronizedPrintf(comm, "Device:   rank %d uses device %d of %d (%s)\n", rank, SkuaDeviceInUse(), count, skua_device_name()));
  PetscCall(PetscSynchronizedFlush(comm, PETSC_STDOUT));
  PetscFunctionReturn(PETSC_SUCCESS);
}
