/* The device as the PETSc side sees it: options, start-up, errors, and copies that are counted. */
#pragma once

#include "compat.h"
#include "interop/fusion/fusion.h"
#include "interop/multiply/rows.h"
#include "interop/runtime/memory.h"
#include "interop/runtime/runtime.h"

_Static_assert(sizeof(skua_index) == sizeof(PetscInt) && sizeof(skua_scalar) == sizeof(PetscScalar),
               "the kernels were configured for another PETSc");

typedef struct {
  PetscBool     view, device_given;
  PetscInt      device;
  PetscBool     separate;     /* whether the device has arrays of its own; always so on a GPU */
  PetscBool     poison;       /* whether a stale array is filled with NaN */
  PetscReal     memory_limit; /* in MiB; 0 for none */
  skua_encoding encoding;
  PetscBool     may_leave_to_petsc; /* whether PETSc's own loop multiplies where that is faster, as it can be on one core */
  PetscBool     switched_on;        /* -skua */
  PetscBool     substitute, override, strict, trust_state, verify;
  PetscInt      min_rows, ranks_per_device; /* the second is 0 unless it is given */
  PetscReal     start_seconds;              /* the work on the host that is worth a start of the device */
  PetscBool     asked_for;                  /* by -skua, or by an option that names one of Skua's types */
  char          cudss[PETSC_MAX_PATH_LEN];  /* the library; empty for none */
  PetscBool     cudss_given;
} SkuaSettings;

typedef struct {
  PetscInt64 copies, bytes;
} SkuaTraffic;

/* This rank's, since PetscInitialize(). */
typedef struct {
  SkuaTraffic to_device, to_host;
  PetscInt64  device_multiplies, host_multiplies;
  PetscInt64  vector_entries; /* those that crossed the bus, either way, in copies of whole vectors */
  PetscInt64  evaluations;    /* of a residual or its derivatives, and set-ups of a grid */
} SkuaCounters;

extern SkuaSettings skua_settings;
extern SkuaCounters skua_counters;

/* Fills skua_settings. Collective on PETSC_COMM_WORLD. */
PetscErrorCode SkuaReadOptions(void);

/* Reads the options, and finds this rank's place on its node. Collective on PETSC_COMM_WORLD. */
PetscErrorCode SkuaDeviceInitialize(void);
void           SkuaDeviceFinalize(void);

/* Starts Kokkos, unless it runs. It must come before any other use of the device. Not collective. */
PetscErrorCode SkuaDeviceStart(void);

/* The same, but a device that is missing, unusable or full is no error, and is not tried again. The second then gives the cause. */
PetscErrorCode SkuaDeviceTryStart(PetscBool *started);
const char    *SkuaDeviceWhyUnusable(void);

/* Lets a thread start the driver meanwhile, on a rank that is sure to drive a device if any does. */
void SkuaDeviceWarmUp(void);

/* False if no two ranks can have the same device. It is the same on all ranks. */
PetscBool SkuaDevicesMayBeShared(void);

/* How many ranks share each device at least, as far as that can be told without starting the driver. It too is the same on all. */
int SkuaDeviceLeastSharers(void);

typedef struct {
  skua_identity device;
  int           sharers; /* the ranks of PETSC_COMM_WORLD that get it */
} SkuaSeat;

/* Which device this rank gets. Collective on `node`, whose ranks are on one machine. One of them may start the driver, but no device. */
PetscErrorCode SkuaDeviceFindSeat(MPI_Comm node, SkuaSeat *seat);

/* The device for one of several takers that all see the same devices. */
int SkuaDeal(int taker, int takers, int devices);

/* Splits a communicator into the ranks with equal keys, in their order. */
PetscErrorCode SkuaSplitByKey(MPI_Comm comm, const void *key, int bytes, MPI_Comm *alike);

/* The device's number, or -1 before the start. */
int SkuaDeviceInUse(void);

/* For threads on the host: the rank's share of the node's cores, but no more than it is bound to. */
int SkuaDeviceThreads(void);

/* Checks a call to the kernels' layer. An error names `object`, which may be NULL. */
#define SkuaCallDevice(object, ...) PetscCall(SkuaCheckStatus((PetscObject)(object), (__VA_ARGS__)))
PetscErrorCode SkuaRaise(PetscObject object, skua_status status);

/* The start of a sentence on what to do about a full device. */
const char *SkuaMemoryRemedy(void);

static inline PetscErrorCode SkuaCheckStatus(PetscObject object, skua_status status)
{
  return status == SKUA_OK ? PETSC_SUCCESS : SkuaRaise(object, status);
}

/* As PetscMalloc1() and PetscFree(). */
#define SkuaMalloc(object, n, pointer) \
  SkuaCheckStatus((PetscObject)(object), skua_malloc((size_t)(n) * sizeof(**(pointer)), (void **)(pointer)))
#define SkuaFree(pointer) SkuaFreeAndClear((void **)&(pointer))
PetscErrorCode SkuaFreeAndClear(void **memory);

/* Marks a pointer to device memory that is freed when it goes out of scope, so that an error leaks nothing. It must start as NULL. */
#define SKUA_SCOPED_BY(destroy) __attribute__((cleanup(destroy)))
#define SKUA_SCOPED             SKUA_SCOPED_BY(SkuaFreeScoped)
void SkuaFreeScoped(void *pointer);

/* The same, for what PetscMalloc() gave. */
#define SKUA_HOST_SCOPED SKUA_SCOPED_BY(SkuaHostLeave)

static inline void SkuaHostLeave(void *pointer)
{
  (void)PetscFree(*(void **)pointer);
}

/* SkuaMalloc(), and a copy of n entries of `host` into it. */
#define SkuaMallocCopy(object, n, host, pointer) \
  SkuaMallocCopyBytes((PetscObject)(object), (size_t)(n) * sizeof(**(pointer)), host, (void **)(pointer))
PetscErrorCode SkuaMallocCopyBytes(PetscObject object, size_t bytes, const void *host, void **device);

PetscErrorCode SkuaCopyToDevice(void *device, const void *host, size_t bytes);
PetscErrorCode SkuaCopyToHost(void *host, const void *device, size_t bytes);

/* For bytes that cross the bus by other means. */
void SkuaCountTraffic(SkuaTraffic *direction, size_t bytes);

/* Makes a host array readable by kernels until it is unstaged: `device` gets a copy, or the array itself where memory is not separate. */
PetscErrorCode SkuaStageOnDevice(PetscObject object, const void *host, size_t bytes, void *device);
PetscErrorCode SkuaUnstage(void *device);

/* Events for -log_view. */
typedef struct {
  PetscClassId  class_id;
  PetscLogEvent start, copy_to_device, copy_to_host, hand_over, layout, halo, site_jacobians;
  PetscLogEvent direct_analysis, direct_factor, direct_solve;
} SkuaEvents;

extern SkuaEvents skua_events;
