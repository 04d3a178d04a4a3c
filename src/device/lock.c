/* A lock that outlives its array corrupts whatever is allocated there next, and PETSc frees a matrix's arrays in many places
   without notice. All of them pass through PetscTrFree, so that is where locks are dropped. */
#include "device/device.h"
#include "device/lock.h"
#include "device/state.h"

#include <unistd.h>

/* Below this, a copy's latency outweighs its speed. */
static const size_t least_locked_bytes = (size_t)64 << 10;

/* Only whole pages inside the array are locked, because its neighbours share the others. */
typedef struct SkuaLock {
  const void      *array;
  uintptr_t        begin, end;
  struct SkuaLock *next;
} Lock;

static PetscErrorCode UnlockAndFree(void *array, int line, const char function[], const char file[])
{
  SkuaUnlockArray(array);
  return skua_device.standard_free(array, line, function, file);
}

static Lock **Find(const void *array)
{
  Lock **link = &skua_device.locks;

  while (*link && (*link)->array != array) link = &(*link)->next;
  return link;
}

PetscErrorCode SkuaLockArray(void *array, size_t bytes)
{
  const uintptr_t page = (uintptr_t)sysconf(_SC_PAGESIZE), at = (uintptr_t)array;
  const uintptr_t begin = (at + page - 1) / page * page, end = (at + bytes) / page * page;

  PetscFunctionBegin;
  if (!skua_settings.separate || bytes < least_locked_bytes || end <= begin || *Find(array)) PetscFunctionReturn(PETSC_SUCCESS);
  if (!skua_device.standard_free) {
    skua_device.standard_free = PetscTrFree;
    PetscTrFree               = UnlockAndFree;
  }
  Lock *lock = PetscTrFree == UnlockAndFree ? malloc(sizeof(*lock)) : NULL; /* the program may have set an allocator since */
  if (lock && skua_lock_pages((void *)begin, end - begin)) {
    *lock             = (Lock){array, begin, end, skua_device.locks};
    skua_device.locks = lock;
  } else free(lock);
  PetscFunctionReturn(PETSC_SUCCESS);
}

void SkuaUnlockArray(const void *array)
{
  Lock **link = Find(array), *lock = *link;

  if (!lock) return;
  skua_unlock_pages((void *)lock->begin);
  *link = lock->next;
  free(lock);
}

void SkuaUnlockAll(void)
{
  while (skua_device.locks) SkuaUnlockArray(skua_device.locks->array);
  if (PetscTrFree == UnlockAndFree) PetscTrFree = skua_device.standard_free;
  skua_device.standard_free = NULL;
}

int SkuaLockedArrays(void)
{
  int count = 0;

  for (const Lock *lock = skua_device.locks; lock; lock = lock->next) count++;
  return count;
}

size_t SkuaBytesToLockBoundary(const void *memory, size_t bytes)
{
  const uintptr_t at = (uintptr_t)memory;

  for (const Lock *lock = skua_device.locks; lock; lock = lock->next)
    if (at < lock->end) bytes = PetscMin(bytes, (at < lock->begin ? lock->begin : lock->end) - at);
  return bytes;
}
