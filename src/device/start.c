/* The choice and start of a device. */
#include "device/device.h"
#include "device/lock.h"
#include "device/state.h"
#include "interop/primitives/reduction.h"

#include <sched.h>
#include <unistd.h>

SkuaEvents skua_events;
SkuaDevice skua_device;

PetscErrorCode SkuaDeviceInitialize(void)
{
  PetscFunctionBegin;
  PetscCall(SkuaReadOptions());
  PetscCall(SkuaDeviceFindView());
  PetscCall(PetscClassIdRegister("Skua", &skua_events.class_id));
  PetscCall(PetscLogEventRegister("SkuaStart", skua_events.class_id, &skua_events.start));
  PetscCall(PetscLogEventRegister("SkuaHandOver", skua_events.class_id, &skua_events.hand_over));
  PetscCall(PetscLogEventRegister("SkuaCopyToDevice", skua_events.class_id, &skua_events.copy_to_device));
  PetscCall(PetscLogEventRegister("SkuaCopyToHost", skua_events.class_id, &skua_events.copy_to_host));
  PetscCall(PetscLogEventRegister("SkuaMatLayout", skua_events.class_id, &skua_events.layout));
  PetscCall(PetscLogEventRegister("SkuaHalo", skua_events.class_id, &skua_events.halo));
  PetscCall(PetscLogEventRegister("SkuaSiteJacobian", skua_events.class_id, &skua_events.site_jacobians));
  PetscCall(PetscLogEventRegister("SkuaLUAnalysis", skua_events.class_id, &skua_events.direct_analysis));
  PetscCall(PetscLogEventRegister("SkuaLUFactor", skua_events.class_id, &skua_events.direct_factor));
  PetscCall(PetscLogEventRegister("SkuaLUSolve", skua_events.class_id, &skua_events.direct_solve));
  skua_counters           = (SkuaCounters){.device_multiplies = 0};
  skua_device.initialized = PETSC_TRUE;
  PetscFunctionReturn(PETSC_SUCCESS);
}

void SkuaDeviceWarmUp(void)
{
  const PetscInt together = skua_settings.ranks_per_device;

  if (skua_device.warmed_up || skua_device.view_rank > 0 || (together && skua_device.node_rank % together)) return;
  skua_device.warmed_up = PETSC_TRUE;
  skua_warm_up(skua_settings.device_given ? (int)skua_settings.device : 0);
}

void SkuaDeviceFinalize(void)
{
  SkuaUnlockAll();
  skua_end_warm_up();
  skua_device = (SkuaDevice){.initialized = PETSC_FALSE};
}

static int ChooseThreads(void)
{
  const char *setting = getenv("OMP_NUM_THREADS");
  const long  asked   = setting ? strtol(setting, NULL, 10) : 0;
  long        share   = sysconf(_SC_NPROCESSORS_ONLN) / skua_device.node_size;
  cpu_set_t   bound;

  if (asked > 0) return (int)asked;
  if (!sched_getaffinity(0, sizeof(bound), &bound)) share = PetscMin(share, CPU_COUNT(&bound));
  return (int)PetscMax(share, 1);
}

static const char use_another_build[] = "Run on a GPU that this build is for, or take another package, or build again here with "
                                        "scripts/build (for the CPU, SKUA_BACKEND=serial)";

static PetscErrorCode Start(int device, int threads)
{
  const char *const otherwise = "See that the GPU works, that it has free memory, and that no other process holds it for itself";
  const int         least_mib = (int)((skua_reduction_bytes() - 1) >> 20) + 1;
  skua_status       status    = skua_start(device, threads);

  PetscFunctionBegin;
  if (status == SKUA_OK) status = skua_reserve_reductions();
  PetscCheck(status != SKUA_OUT_OF_MEMORY, PETSC_COMM_SELF, PETSC_ERR_MEM,
             "Skua has no room to start on %s device %d: %s. %s: Skua needs %d MiB before any vector or matrix", skua_backend(), device,
             skua_failure_message(), SkuaMemoryRemedy(), least_mib);
  PetscCheck(status == SKUA_OK, PETSC_COMM_SELF, PETSC_ERR_GPU_RESOURCE, "Skua cannot start %s device %d: %s. %s", skua_backend(), device,
             skua_failure_message(), status == SKUA_WRONG_DEVICE ? use_another_build : otherwise);
  PetscFunctionReturn(PETSC_SUCCESS);
}

static PetscErrorCode ChooseAndStart(void)
{
  int count = 0;

  PetscFunctionBegin;
  skua_end_warm_up();
  const skua_status found = skua_device_count(&count);
  PetscCheck(found == SKUA_OK && count > 0, PETSC_COMM_SELF, PETSC_ERR_GPU_RESOURCE, "Skua was built for %s, and finds no GPU (%s). %s",
             skua_backend(), found == SKUA_OK ? "none is visible" : skua_failure_message(), use_another_build);
  const PetscInt device = SkuaDeviceChoose(count);
  PetscCheck(device >= 0 && device < count, PETSC_COMM_SELF, PETSC_ERR_ARG_OUTOFRANGE,
             "-skua_device %" PetscInt_FMT
             " does not exist: the %s back end has %d here. Give a number from 0 to %d, or leave the option out",
             device, skua_backend(), count, count - 1);
  skua_device.number = (int)device;
  PetscCall(Start(skua_device.number, SkuaDeviceThreads()));
  skua_device.started = PETSC_TRUE;
  PetscFunctionReturn(PETSC_SUCCESS);
}

PetscErrorCode SkuaDeviceStart(void)
{
  PetscFunctionBegin;
  if (PetscLikely(skua_device.started)) PetscFunctionReturn(PETSC_SUCCESS);
  PetscCheck(skua_device.initialized, PETSC_COMM_SELF, PETSC_ERR_ORDER, "Call SkuaInitializePackage() first");
  PetscCall(PetscLogEventBegin(skua_events.start, 0, 0, 0, 0));
  const PetscErrorCode error = ChooseAndStart();
  PetscCall(PetscLogEventEnd(skua_events.start, 0, 0, 0, 0));
  PetscCall(error);
  PetscFunctionReturn(PETSC_SUCCESS);
}

/* A mistake in the options stays an error. Its message has been held back, so it is met again. */
PetscErrorCode SkuaDeviceTryStart(PetscBool *started)
{
  const char *cause;

  PetscFunctionBegin;
  if (!skua_device.started && !*skua_device.unusable) {
    PetscCall(PetscPushErrorHandler(PetscReturnErrorHandler, NULL));
    const PetscErrorCode error = SkuaDeviceStart();
    PetscCall(PetscPopErrorHandler());
    if (error == PETSC_ERR_GPU_RESOURCE || error == PETSC_ERR_MEM) {
      PetscCall(PetscErrorMessage(error, NULL, (void *)&cause));
      PetscCall(PetscStrncpy(skua_device.unusable, cause, sizeof(skua_device.unusable)));
    } else PetscCall(SkuaDeviceStart());
  }
  *started = skua_device.started;
  PetscFunctionReturn(PETSC_SUCCESS);
}

const char *SkuaDeviceWhyUnusable(void)
{
  return *skua_device.unusable ? skua_device.unusable : "another rank cannot start its device; skua-run --check shows why";
}

int SkuaDeviceThreads(void)
{
  if (!skua_device.threads) skua_device.threads = ChooseThreads();
  return skua_device.threads;
}

int SkuaDeviceInUse(void)
{
  return skua_device.started ? skua_device.number : -1;
}

PetscErrorCode SkuaGetStream(void **stream)
{
  PetscFunctionBegin;
  PetscCheck(stream, PETSC_COMM_SELF, PETSC_ERR_ARG_NULL, "The stream's address is NULL");
  PetscCall(SkuaDeviceStart());
  SkuaCallDevice(NULL, skua_hand_over());
  SkuaCallDevice(NULL, skua_stream(stream));
  PetscFunctionReturn(PETSC_SUCCESS);
}

PetscErrorCode SkuaSynchronize(void)
{
  PetscFunctionBegin;
  if (skua_device.started) SkuaCallDevice(NULL, skua_synchronize());
  PetscFunctionReturn(PETSC_SUCCESS);
}
