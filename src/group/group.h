/* The ranks of a communicator that share a device form a group. Only its first, the driver, uses the device. It holds a twin of each
   vector and matrix, with the rows of all the group's ranks in their order. The twins live on a communicator of the drivers.

   A NULL group stands for a rank that drives a device for itself. What takes a group is collective on the program's communicator, unless
   it says otherwise. */
#pragma once

#include "device/device.h"

#include <petscis.h>
#include <sched.h>

/* Memory that all of a group's ranks have mapped. */
typedef struct {
  void  *base;
  size_t bytes;
} SkuaShared;

typedef struct SkuaGroupData {
  struct SkuaGroupData *next;
  MPI_Comm              comm, members, drivers; /* all ranks; this group's; and MPI_COMM_NULL unless it drives */
  PetscMPIInt           rank, size, count;      /* of `comm`; the number of groups */
  PetscMPIInt          *driver_of;              /* for each rank, its driver's rank among the drivers */
  PetscMPIInt           member_count, *member_ranks;
  PetscBool             drives;
  PetscBool             is_funnel; /* made by SkuaGroupFindWhole(). Its ranks may be on several nodes, and so send messages */
  int                   most_members, most_drivers; /* in any group; on any device, counting the ranks outside `comm` */

  PetscErrorCode failure; /* of this rank, that the others have yet to hear of */
  char           cause[1024];
  SkuaShared     stage; /* through which transfers pass */
} * SkuaGroup;

/* group.c */

/* The groups of comm's ranks, even if each has one rank. They last until Skua ends, and serve any communicator with the same ranks. */
PetscErrorCode SkuaGroupFind(MPI_Comm comm, SkuaGroup *group);
PetscErrorCode SkuaGroupFinalize(void);

/* The same, but NULL unless some group has several ranks. */
PetscErrorCode SkuaGroupFindShared(MPI_Comm comm, SkuaGroup *group);

/* One group of all comm's ranks, for work that a single device must do, even if they do not share one. It is NULL for one rank. */
PetscErrorCode SkuaGroupFindWhole(MPI_Comm comm, SkuaGroup *group);

/* Not collective. */
PetscBool SkuaGroupSpans(SkuaGroup group, void *object);

/* numbering.c, none of it collective. `map` distributes rows over the program's ranks. */

/* The number of the twin's rows on this rank, which is 0 unless it drives. */
PetscInt SkuaGroupLength(SkuaGroup group, PetscLayout map);

/* Where this rank's rows start among its driver's. */
PetscInt SkuaGroupOffset(SkuaGroup group, PetscLayout map);

/* Between the program's global row numbers and the twin's, in place. */
PetscErrorCode SkuaGroupNumberForTwin(SkuaGroup group, PetscLayout map, PetscInt count, PetscInt rows[]);
PetscErrorCode SkuaGroupNumberForProgram(SkuaGroup group, PetscLayout map, PetscInt *row);

/* The twin's global number of this group's first row, and its number of rows. */
void SkuaGroupRange(SkuaGroup group, PetscLayout map, PetscInt *first, PetscInt *count);

/* Fails if a twin's indices cannot count so many entries. */
PetscErrorCode SkuaGroupCheckEntries(PetscInt64 entries);

/* failure.c: the other ranks run ahead of their driver, so its errors wait until all can raise them together. */

static inline PetscBool SkuaGroupDrives(SkuaGroup group)
{
  return (PetscBool)(!group || (group->drives && !group->failure));
}

void SkuaGroupKeepError(SkuaGroup group, PetscErrorCode error);

/* If any rank has kept an error, all raise it. */
PetscErrorCode SkuaGroupAgree(SkuaGroup group);

/* Makes a call on the drivers, and goes on. Where there are several, one that fails raises its error at once, because the others may be
   waiting for its halo. */
#define SkuaDrive(group, ...) \
  do { \
    const PetscErrorCode driven_ = SkuaGroupDrives(group) ? (__VA_ARGS__) : PETSC_SUCCESS; \
    if ((group) && (group)->count == 1) SkuaGroupKeepError(group, driven_); \
    else PetscCall(driven_); \
  } while (0)

/* For a call to the kernels' layer, as SkuaCallDevice(). */
#define SkuaDriveDevice(group, object, ...) SkuaDrive(group, SkuaCheckStatus((PetscObject)(object), (__VA_ARGS__)))

/* Makes a call on the drivers, and waits for its outcome. It is for any call that allocates. */
#define SkuaDriveAndAgree(group, ...) \
  do { \
    const PetscErrorCode driven_ = SkuaGroupDrives(group) ? (__VA_ARGS__) : PETSC_SUCCESS; \
    if (group) SkuaGroupKeepError(group, driven_); \
    PetscCall((group) ? SkuaGroupAgree(group) : driven_); \
  } while (0)

/* cores.c: between these, the driver may run `threads` on the cores of its group's ranks on its node. Those must only wait. */

typedef struct {
  int       threads;
  cpu_set_t own;
} SkuaLoan;

PetscErrorCode SkuaGroupLendCores(SkuaGroup group, SkuaLoan *loan);
PetscErrorCode SkuaGroupReturnCores(SkuaGroup group, const SkuaLoan *loan);

/* shared.c */

/* Creating is collective on this rank's group alone, whose ranks all give the same size. It keeps an error, and leaves `base` NULL. */
PetscErrorCode SkuaSharedCreate(SkuaGroup group, size_t bytes, SkuaShared *shared);
void           SkuaSharedDestroy(SkuaShared *shared);

/* transfer.c */

/* Between each rank's host array and the driver's device array, which has them one after another. */
PetscErrorCode SkuaGroupUpload(SkuaGroup group, const void *host, size_t bytes, void *device);
PetscErrorCode SkuaGroupDownload(SkuaGroup group, const void *device, size_t bytes, void *host);

/* An upload that adds a number to each index. The group must not be NULL. */
PetscErrorCode SkuaGroupUploadIndices(SkuaGroup group, const PetscInt host[], PetscInt count, PetscInt addend, PetscInt *device);

/* An upload into new device memory. `device` is the address of a pointer, which stays NULL on a rank that does not drive. */
PetscErrorCode SkuaGroupMallocCopy(SkuaGroup group, const void *host, size_t bytes, void *device);

/* Gives the driver all of its group's lists as one, for PetscFree(). The other ranks get an empty one. */
PetscErrorCode SkuaGroupGatherIndices(SkuaGroup group, PetscInt count, const PetscInt own[], PetscInt *total, PetscInt **all);
