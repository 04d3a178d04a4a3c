/* The choice and start of a device. */
#include "device/device.h"
#include "device/lock.h"
#include "interop/runtime/runtime.h"

#include <sched.h>
#include <unistd.h>

SkuaEvents skua_events;

static PetscBool   initialized;
static PetscMPIInt node_rank, node_size;
static int         device_in_use = -1, threads;

PetscErrorCode SkuaDeviceInitialize(void)
{
  MPI_Comm node;

  PetscFunctionBegin;
  PetscCall(SkuaReadOptions());
  PetscCallMPI(MPI_Comm_split_type(PETSC_COMM_WORLD, MPI_COMM_TYPE_SHARED, 0, MPI_INFO_NULL, &node));
  PetscCallMPI(MPI_Comm_rank(node, &node_rank));
  PetscCallMPI(MPI_Comm_size(node, &node_size));
  PetscCallMPI(MPI_Comm_free(&node));
  PetscCall(PetscClassIdRegister("Skua", &skua_events.class_id));
  PetscCall(PetscLogEventRegister("SkuaCopyToDevice", skua_events.class_id, &skua_events.copy_to_device));
  PetscCall(PetscLogEventRegister("SkuaCopyToHost", skua_events.class_id, &skua_events.copy_to_host));
  PetscCall(PetscLogEventRegister("SkuaMatLayout", skua_events.class_id, &skua_events.layout));
  PetscCall(PetscLogEventRegister("SkuaHalo", skua_events.class_id, &skua_events.halo));
  PetscCall(PetscLogEventRegister("SkuaSiteJacobian", skua_events.class_id, &skua_events.site_jacobians));
  skua_counters = (SkuaCounters){.device_multiplies = 0};
  initialized   = PETSC_TRUE;
  if (skua_settings.switched_on) skua_warm_up(skua_settings.device_given ? (int)skua_settings.device : node_rank);
  PetscFunctionReturn(PETSC_SUCCESS);
}

void SkuaDeviceFinalize(void)
{
  SkuaUnlockAll();
  skua_end_warm_up();
  initialized   = PETSC_FALSE;
  device_in_use = -1;
}

static int ChooseThreads(void)
{
  const char *setting = getenv("OMP_NUM_THREADS");
  const long  asked   = setting ? strtol(setting, NULL, 10) : 0;
  long        share   = sysconf(_SC_NPROCESSORS_ONLN) / node_size;
  cpu_set_t   bound;

  if (asked > 0) return (int)asked;
  if (!sched_getaffinity(0, sizeof(bound), &bound)) share = PetscMin(share, CPU_COUNT(&bound));
  return (int)PetscMax(share, 1);
}

PetscErrorCode SkuaDeviceStart(void)
{
  const char *remedy = "Run on a GPU that this build is for, or build again here with scripts/build (for the CPU, SKUA_BACKEND=serial)";
  int         count  = 0;

  PetscFunctionBegin;
  if (PetscLikely(device_in_use >= 0)) PetscFunctionReturn(PETSC_SUCCESS);
  PetscCheck(initialized, PETSC_COMM_SELF, PETSC_ERR_ORDER, "Call SkuaInitializePackage() first");
  const skua_status found = skua_device_count(&count);
  PetscCheck(found == SKUA_OK && count > 0, PETSC_COMM_SELF, PETSC_ERR_GPU_RESOURCE, "Skua was built for %s, and finds no GPU (%s). %s",
             skua_backend(), found == SKUA_OK ? "none is visible" : skua_failure_message(), remedy);
  const PetscInt device = skua_settings.device_given ? skua_settings.device : node_rank % count;
  PetscCheck(device >= 0 && device < count, PETSC_COMM_SELF, PETSC_ERR_ARG_OUTOFRANGE,
             "-skua_device %" PetscInt_FMT
             " does not exist: the %s back end has %d here. Give a number from 0 to %d, or leave the option out",
             device, skua_backend(), count, count - 1);
  threads                   = ChooseThreads();
  const skua_status started = skua_start((int)device, threads);
  PetscCheck(started == SKUA_OK, PETSC_COMM_SELF, PETSC_ERR_GPU_RESOURCE, "Skua cannot start %s device %" PetscInt_FMT ": %s. %s",
             skua_backend(), device, skua_failure_message(), remedy);
  device_in_use = (int)device;
  PetscFunctionReturn(PETSC_SUCCESS);
}

int SkuaDeviceThreads(void)
{
  return threads;
}

int SkuaDeviceInUse(void)
{
  return device_in_use;
}

PetscErrorCode SkuaGetStream(void **stream)
{
  PetscFunctionBegin;
  PetscCheck(stream, PETSC_COMM_SELF, PETSC_ERR_ARG_NULL, "The stream's address is NULL");
  PetscCall(SkuaDeviceStart());
  SkuaCallDevice(NULL, skua_stream(stream));
  PetscFunctionReturn(PETSC_SUCCESS);
}

PetscErrorCode SkuaSynchronize(void)
{
  PetscFunctionBegin;
  if (device_in_use >= 0) SkuaCallDevice(NULL, skua_synchronize());
  PetscFunctionReturn(PETSC_SUCCESS);
}
