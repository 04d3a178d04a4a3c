/* A twin has the program's rows group by group. A group's ranks need not be neighbours, so that can be another order. */
#include "group/group.h"

static PetscInt RowsOf(PetscLayout map, PetscMPIInt rank)
{
  return map->range[rank + 1] - map->range[rank];
}

static PetscInt RowsOfMembersBefore(SkuaGroup group, PetscLayout map, PetscMPIInt end)
{
  PetscInt rows = 0;

  for (PetscMPIInt k = 0; k < group->member_count && group->member_ranks[k] < end; k++) rows += RowsOf(map, group->member_ranks[k]);
  return rows;
}

PetscInt SkuaGroupLength(SkuaGroup group, PetscLayout map)
{
  return !group ? map->n : group->drives ? RowsOfMembersBefore(group, map, group->size) : 0;
}

PetscInt SkuaGroupOffset(SkuaGroup group, PetscLayout map)
{
  return group ? RowsOfMembersBefore(group, map, group->rank) : 0;
}

void SkuaGroupRange(SkuaGroup group, PetscLayout map, PetscInt *first, PetscInt *count)
{
  *first = 0;
  *count = RowsOfMembersBefore(group, map, group->size);
  for (PetscMPIInt rank = 0; rank < group->size; rank++)
    if (group->driver_of[rank] < group->driver_of[group->rank]) *first += RowsOf(map, rank);
}

/* For each rank, the twin's number of its first row. */
static PetscErrorCode FindFirstRows(SkuaGroup group, PetscLayout map, PetscInt **first)
{
  SKUA_HOST_SCOPED PetscInt *next = NULL; /* for each group */

  PetscFunctionBegin;
  PetscCall(PetscCalloc1(group->count + 1, &next));
  PetscCall(PetscMalloc1(group->size, first));
  for (PetscMPIInt rank = 0; rank < group->size; rank++) next[group->driver_of[rank] + 1] += RowsOf(map, rank);
  for (PetscMPIInt g = 0; g < group->count; g++) next[g + 1] += next[g];
  for (PetscMPIInt rank = 0; rank < group->size; rank++) {
    (*first)[rank] = next[group->driver_of[rank]];
    next[group->driver_of[rank]] += RowsOf(map, rank);
  }
  PetscFunctionReturn(PETSC_SUCCESS);
}

PetscErrorCode SkuaGroupNumberForTwin(SkuaGroup group, PetscLayout map, PetscInt count, PetscInt rows[])
{
  SKUA_HOST_SCOPED PetscInt *first = NULL;
  PetscMPIInt                owner = group->rank;

  PetscFunctionBegin;
  PetscCall(FindFirstRows(group, map, &first));
  for (PetscInt k = 0; k < count; k++) {
    if (rows[k] < map->range[owner] || rows[k] >= map->range[owner + 1]) PetscCall(PetscLayoutFindOwner(map, rows[k], &owner));
    rows[k] += first[owner] - map->range[owner];
  }
  PetscFunctionReturn(PETSC_SUCCESS);
}

PetscErrorCode SkuaGroupNumberForProgram(SkuaGroup group, PetscLayout map, PetscInt *row)
{
  SKUA_HOST_SCOPED PetscInt *first = NULL;
  PetscMPIInt                owner = 0;

  PetscFunctionBegin;
  PetscCall(FindFirstRows(group, map, &first));
  while (owner + 1 < group->size && (*row < first[owner] || *row >= first[owner] + RowsOf(map, owner))) owner++;
  *row += map->range[owner] - first[owner];
  PetscFunctionReturn(PETSC_SUCCESS);
}

PetscErrorCode SkuaGroupCheckEntries(PetscInt64 entries)
{
  PetscFunctionBegin;
  PetscCheck(entries < PETSC_MAX_INT, PETSC_COMM_SELF, PETSC_ERR_ARG_OUTOFRANGE,
             "Together they have %lld entries of a matrix, which overflows PetscInt. Use more devices, or a smaller -skua_ranks_per_device",
             (long long)entries);
  PetscFunctionReturn(PETSC_SUCCESS);
}
