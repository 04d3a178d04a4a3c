/* Options, and the choice and start of a device. */
#include "device/device.h"
#include "device/lock.h"
#include "interop/elementwise.h"
#include "interop/runtime.h"

#include <sched.h>
#include <unistd.h>

SkuaSettings  skua_settings;
PetscClassId  SKUA_CLASSID;
PetscLogEvent SKUA_CopyToDevice, SKUA_CopyToHost, SKUA_MatLayout, SKUA_Halo, SKUA_SiteJacobians;

static PetscBool   initialized, device_given;
static PetscInt    device_asked;
static PetscMPIInt node_rank, node_size;
static int         device_in_use = -1, threads;

static PetscErrorCode ReadOptions(void)
{
  const char *const memories[] = {"auto", "separate"};
  const char *const layouts[]  = {"auto", "patterns", "offsets", "columns"};
  PetscInt          memory = 0, layout = SKUA_ENCODE_BEST;
  PetscReal         limit_mib = 0;
  PetscBool         fuse      = PETSC_TRUE;

  PetscFunctionBegin;
  skua_settings = (SkuaSettings){.view = PETSC_FALSE};
  PetscOptionsBegin(PETSC_COMM_WORLD, NULL, "Skua options", "Skua");
  PetscCall(PetscOptionsBool("-skua_view", "Report copies, kernels and multiplies at exit", NULL, PETSC_FALSE, &skua_settings.view, NULL));
  PetscCall(PetscOptionsInt("-skua_device", "The GPU to use, if not the one for the rank's place on its node", NULL, 0, &device_asked,
                            &device_given));
  PetscCall(PetscOptionsEList("-skua_memory", "Give a CPU back end arrays of its own, as a GPU has", NULL, memories, 2, memories[0],
                              &memory, NULL));
  PetscCall(PetscOptionsReal("-skua_memory_limit", "The most device memory for a rank, in MiB; 0 for all", NULL, 0, &limit_mib, NULL));
  PetscCall(PetscOptionsEList("-skua_layout", "How matrices store their columns", NULL, layouts, 4, layouts[0], &layout, NULL));
  PetscCall(PetscOptionsBool("-skua_fuse", "Let vector operations share a kernel", NULL, fuse, &fuse, NULL));
  PetscOptionsEnd();
  PetscCheck(limit_mib >= 0, PETSC_COMM_WORLD, PETSC_ERR_ARG_OUTOFRANGE, "-skua_memory_limit %g is negative", (double)limit_mib);

  const double limit     = limit_mib * 1024 * 1024;
  skua_settings.poison   = (PetscBool)(memory && !skua_backend_is_gpu());
  skua_settings.separate = (PetscBool)(memory || skua_backend_is_gpu());
  skua_settings.encoding = (skua_encoding)layout;
  skua_limit_memory(limit > 0 && limit < (double)SIZE_MAX ? (size_t)limit : SIZE_MAX);
  skua_allow_fusion(fuse);
  PetscFunctionReturn(PETSC_SUCCESS);
}

PetscErrorCode SkuaDeviceInitialize(void)
{
  MPI_Comm node;

  PetscFunctionBegin;
  PetscCall(ReadOptions());
  PetscCallMPI(MPI_Comm_split_type(PETSC_COMM_WORLD, MPI_COMM_TYPE_SHARED, 0, MPI_INFO_NULL, &node));
  PetscCallMPI(MPI_Comm_rank(node, &node_rank));
  PetscCallMPI(MPI_Comm_size(node, &node_size));
  PetscCallMPI(MPI_Comm_free(&node));
  PetscCall(PetscClassIdRegister("Skua", &SKUA_CLASSID));
  PetscCall(PetscLogEventRegister("SkuaCopyToDevice", SKUA_CLASSID, &SKUA_CopyToDevice));
  PetscCall(PetscLogEventRegister("SkuaCopyToHost", SKUA_CLASSID, &SKUA_CopyToHost));
  PetscCall(PetscLogEventRegister("SkuaMatLayout", SKUA_CLASSID, &SKUA_MatLayout));
  PetscCall(PetscLogEventRegister("SkuaHalo", SKUA_CLASSID, &SKUA_Halo));
  PetscCall(PetscLogEventRegister("SkuaSiteJacobian", SKUA_CLASSID, &SKUA_SiteJacobians));
  skua_counters = (SkuaCounters){.device_multiplies = 0};
  initialized   = PETSC_TRUE;
  PetscFunctionReturn(PETSC_SUCCESS);
}

void SkuaDeviceFinalize(void)
{
  SkuaUnlockAll();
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
  const PetscInt device = device_given ? device_asked : node_rank % count;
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
