/* -skua_view. Scripts read the four lines of counts, so their wording is fixed. */
#include "device/device.h"
#include "interop/runtime.h"
#include "plugin/plugin.h"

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
  PetscCall(PetscPrintf(comm, "skua: to device: %lld copies, %lld bytes\n", sum[UP], sum[UP_BYTES]));
  PetscCall(PetscPrintf(comm, "skua: to host: %lld copies, %lld bytes\n", sum[DOWN], sum[DOWN_BYTES]));
  PetscCall(PetscPrintf(comm, "skua: kernels: %lld launches\n", sum[LAUNCHES]));
  PetscCall(PetscPrintf(comm, "skua: multiplies: %lld on device, %lld on host\n", sum[ON_DEVICE], sum[ON_HOST]));
  PetscCall(PetscPrintf(comm, "skua: device memory: %lld bytes at most\n", sum[PEAK]));
  PetscFunctionReturn(PETSC_SUCCESS);
}
