/* Every transfer between host and device passes here, so that -skua_view and -log_view see it. */
#include "device/device.h"
#include "device/lock.h"

SkuaCounters skua_counters;

void SkuaCountTraffic(SkuaTraffic *direction, size_t bytes)
{
  if (!bytes || !skua_settings.separate) return;
  direction->copies++;
  direction->bytes += (PetscInt64)bytes;
}

static PetscErrorCode Copy(PetscLogEvent event, SkuaTraffic *direction, void *to, const void *from, size_t bytes)
{
  PetscFunctionBegin;
  if (!bytes) PetscFunctionReturn(PETSC_SUCCESS);
  PetscCall(PetscLogEventBegin(event, 0, 0, 0, 0));
  /* The driver refuses a copy that is only partly of locked memory. */
  for (size_t done = 0, part; done < bytes; done += part) {
    part = SkuaBytesToLockBoundary((const char *)(direction == &skua_counters.to_host ? to : from) + done, bytes - done);
    SkuaCallDevice(NULL, skua_copy((char *)to + done, (const char *)from + done, part));
  }
  SkuaCountTraffic(direction, bytes);
  PetscCall(PetscLogEventEnd(event, 0, 0, 0, 0));
  PetscFunctionReturn(PETSC_SUCCESS);
}

PetscErrorCode SkuaCopyToDevice(void *device, const void *host, size_t bytes)
{
  return Copy(skua_events.copy_to_device, &skua_counters.to_device, device, host, bytes);
}

PetscErrorCode SkuaCopyToHost(void *host, const void *device, size_t bytes)
{
  return Copy(skua_events.copy_to_host, &skua_counters.to_host, host, device, bytes);
}

PetscErrorCode SkuaFreeAndClear(void **memory)
{
  PetscFunctionBegin;
  SkuaCallDevice(NULL, skua_free(*memory));
  *memory = NULL;
  PetscFunctionReturn(PETSC_SUCCESS);
}

void SkuaFreeScoped(void *pointer)
{
  (void)skua_free(*(void **)pointer); /* a failed device fails the next call too */
}

PetscErrorCode SkuaMallocCopyBytes(PetscObject object, size_t bytes, const void *host, void **device)
{
  PetscFunctionBegin;
  SkuaCallDevice(object, skua_malloc(bytes, device));
  PetscCall(SkuaCopyToDevice(*device, host, bytes));
  PetscFunctionReturn(PETSC_SUCCESS);
}

PetscErrorCode SkuaStageOnDevice(PetscObject object, const void *host, size_t bytes, void *device)
{
  void **staged = device;

  PetscFunctionBegin;
  if (skua_settings.separate) PetscCall(SkuaMallocCopyBytes(object, bytes, host, staged));
  else *staged = (void *)host;
  PetscFunctionReturn(PETSC_SUCCESS);
}

PetscErrorCode SkuaUnstage(void *device)
{
  void **staged = device;

  PetscFunctionBegin;
  SkuaCallDevice(NULL, skua_settings.separate ? skua_free(*staged) : skua_flush());
  *staged = NULL;
  PetscFunctionReturn(PETSC_SUCCESS);
}
