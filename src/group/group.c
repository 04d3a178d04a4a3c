/* Forms groups. That takes the devices' identities, and so waits until a solver needs it. */
#include "group/group.h"

#include <petsc/private/petscimpl.h>

static struct {
  SkuaGroup first;
} groups;

static PetscBool HasSameRanks(MPI_Comm a, MPI_Comm b)
{
  int likeness = MPI_UNEQUAL;

  return (PetscBool)(MPI_Comm_compare(a, b, &likeness) == MPI_SUCCESS && (likeness == MPI_IDENT || likeness == MPI_CONGRUENT));
}

PetscBool SkuaGroupSpans(SkuaGroup group, void *object)
{
  return HasSameRanks(group->comm, ((PetscObject)object)->comm);
}

static PetscErrorCode SplitByDevice(SkuaGroup group, SkuaSeat *seat)
{
  MPI_Comm node;

  PetscFunctionBegin;
  PetscCallMPI(MPI_Comm_split_type(group->comm, MPI_COMM_TYPE_SHARED, 0, MPI_INFO_NULL, &node));
  PetscCall(SkuaDeviceFindSeat(node, seat));
  PetscCall(SkuaSplitByKey(node, &seat->device, sizeof(seat->device), &group->members));
  PetscCallMPI(MPI_Comm_free(&node));
  PetscFunctionReturn(PETSC_SUCCESS);
}

static PetscErrorCode FindMembers(SkuaGroup group)
{
  SkuaSeat seat = {.sharers = 1};

  PetscFunctionBegin;
  if (group->is_funnel) PetscCallMPI(MPI_Comm_dup(group->comm, &group->members));
  else PetscCall(SplitByDevice(group, &seat));
  PetscCallMPI(MPI_Comm_size(group->members, &group->member_count));
  PetscCall(PetscMalloc1(group->member_count, &group->member_ranks));
  PetscCallMPI(MPI_Allgather(&group->rank, 1, MPI_INT, group->member_ranks, 1, MPI_INT, group->members));
  group->drives = (PetscBool)(group->member_ranks[0] == group->rank);

  int most[2] = {group->member_count, (seat.sharers - 1) / group->member_count + 1};
  PetscCallMPI(MPI_Allreduce(MPI_IN_PLACE, most, 2, MPI_INT, MPI_MAX, group->comm));
  group->most_members = most[0];
  group->most_drivers = most[1];
  PetscFunctionReturn(PETSC_SUCCESS);
}

/* The drivers' communicator is one of PETSc's, so that twins need not duplicate it. */
static PetscErrorCode FindDrivers(SkuaGroup group)
{
  MPI_Comm    drivers;
  PetscMPIInt own = 0;

  PetscFunctionBegin;
  PetscCallMPI(MPI_Comm_split(group->comm, group->drives ? 0 : MPI_UNDEFINED, 0, &drivers));
  if (group->drives) {
    PetscCallMPI(MPI_Comm_rank(drivers, &own));
    PetscCall(PetscCommDuplicate(drivers, &group->drivers, NULL));
    PetscCallMPI(MPI_Comm_free(&drivers));
  }
  PetscCallMPI(MPI_Bcast(&own, 1, MPI_INT, 0, group->members));
  PetscCall(PetscMalloc1(group->size, &group->driver_of));
  PetscCallMPI(MPI_Allgather(&own, 1, MPI_INT, group->driver_of, 1, MPI_INT, group->comm));
  for (PetscMPIInt rank = 0; rank < group->size; rank++) group->count = PetscMax(group->count, group->driver_of[rank] + 1);
  PetscFunctionReturn(PETSC_SUCCESS);
}

static PetscErrorCode Find(MPI_Comm comm, PetscBool is_funnel, SkuaGroup *result)
{
  SkuaGroup group = groups.first;

  PetscFunctionBegin;
  while (group && (group->is_funnel != is_funnel || !HasSameRanks(group->comm, comm))) group = group->next;
  if (!group) {
    PetscCall(PetscNew(&group));
    group->drivers   = MPI_COMM_NULL;
    group->is_funnel = is_funnel;
    PetscCallMPI(MPI_Comm_dup(comm, &group->comm));
    PetscCallMPI(MPI_Comm_rank(comm, &group->rank));
    PetscCallMPI(MPI_Comm_size(comm, &group->size));
    PetscCall(FindMembers(group));
    PetscCall(FindDrivers(group));
    group->next  = groups.first;
    groups.first = group;
  }
  *result = group;
  PetscFunctionReturn(PETSC_SUCCESS);
}

PetscErrorCode SkuaGroupFind(MPI_Comm comm, SkuaGroup *group)
{
  return Find(comm, PETSC_FALSE, group);
}

PetscErrorCode SkuaGroupFindWhole(MPI_Comm comm, SkuaGroup *group)
{
  PetscMPIInt size;

  PetscFunctionBegin;
  *group = NULL;
  PetscCallMPI(MPI_Comm_size(comm, &size));
  if (size == 1) PetscFunctionReturn(PETSC_SUCCESS);
  PetscCall(SkuaGroupFindShared(comm, group));
  if (!*group || (*group)->count > 1) PetscCall(Find(comm, PETSC_TRUE, group));
  PetscFunctionReturn(PETSC_SUCCESS);
}

PetscErrorCode SkuaGroupFindShared(MPI_Comm comm, SkuaGroup *group)
{
  PetscFunctionBegin;
  *group = NULL;
  if (SkuaDevicesMayBeShared()) PetscCall(SkuaGroupFind(comm, group));
  if (*group && (*group)->most_members == 1) *group = NULL;
  PetscFunctionReturn(PETSC_SUCCESS);
}

PetscErrorCode SkuaGroupFinalize(void)
{
  PetscFunctionBegin;
  for (SkuaGroup group; (group = groups.first);) {
    groups.first = group->next;
    SkuaSharedDestroy(&group->stage);
    if (group->drives) PetscCall(PetscCommDestroy(&group->drivers));
    PetscCallMPI(MPI_Comm_free(&group->members));
    PetscCallMPI(MPI_Comm_free(&group->comm));
    PetscCall(PetscFree(group->driver_of));
    PetscCall(PetscFree(group->member_ranks));
    PetscCall(PetscFree(group));
  }
  PetscFunctionReturn(PETSC_SUCCESS);
}
