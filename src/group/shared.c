/* Memory that a group's ranks all map. */
#include "device/lock.h"
#include "group/group.h"

#include <errno.h>
#include <sys/shm.h>

static PetscErrorCode Refuse(size_t bytes)
{
  PetscFunctionBegin;
  SETERRQ(PETSC_COMM_SELF, PETSC_ERR_SYS,
          "Skua cannot get %zu bytes of System V shared memory: %s. With -skua_ranks_per_device 1, it needs none", bytes, strerror(errno));
}

/* Unlike MPI's shared windows, these segments are not files in /dev/shm, which containers keep small. A removed one lasts while any
   process has it mapped, so a crash leaves nothing behind. */
PetscErrorCode SkuaSharedCreate(SkuaGroup group, size_t bytes, SkuaShared *shared)
{
  int   id   = group->drives ? shmget(IPC_PRIVATE, PetscMax(bytes, 1), IPC_CREAT | 0600) : -1;
  void *base = id < 0 ? NULL : shmat(id, NULL, 0);

  PetscFunctionBegin;
  if (id >= 0) (void)shmctl(id, IPC_RMID, NULL);
  PetscCallMPI(MPI_Bcast(&id, 1, MPI_INT, 0, group->members));
  if (id >= 0 && !base) base = shmat(id, NULL, 0);
  int mapped = base && (intptr_t)base != -1;
  *shared    = (SkuaShared){mapped ? base : NULL, bytes};
  if (!mapped && (group->drives || id >= 0)) SkuaGroupKeepError(group, Refuse(bytes));
  PetscCallMPI(MPI_Allreduce(MPI_IN_PLACE, &mapped, 1, MPI_INT, MPI_LAND, group->members));
  if (!mapped) SkuaSharedDestroy(shared);
  PetscFunctionReturn(PETSC_SUCCESS);
}

void SkuaSharedDestroy(SkuaShared *shared)
{
  if (shared->base) {
    SkuaUnlockArray(shared->base);
    (void)shmdt(shared->base);
  }
  *shared = (SkuaShared){NULL, 0};
}
