/* What factorisations and SOR share: whether the device should take a matrix's triangular solves, and their set-up there. */
#include "mat/factor/triangles.h"

/* A step of a solve takes a GPU a microsecond, in which a core does this many entries. */
static const PetscInt64 entries_a_step = 600;

/* Up to this many steps cost no more than copying the vectors to the host and back. The second limit is for a matrix in which nearly every
   row waits for the one before, such as a tridiagonal one. */
static const PetscInt64 free_steps = 256, free_chain = 16;

/* A group's cores all compete with the device, though half of their time would go to the multiply. That race is closer than the one with
   a single core, so it counts long rows in full: on a mesh, the threads that share them save little. */
PetscBool SkuaScheduleIsNarrow(skua_schedule_summary schedule, PetscInt64 rows, PetscInt64 entries, int ranks)
{
  const int        cores = ranks / 2;
  const PetscInt64 cost  = entries_a_step * (cores > 1 ? schedule.lone_steps * cores : schedule.steps);

  if (schedule.levels > free_chain && 2 * schedule.levels > rows) return PETSC_TRUE;
  return (PetscBool)(skua_settings.min_rows > 0 && schedule.steps > free_steps && cost > entries);
}

SkuaOrigin SkuaBlockGetOrigin(Mat block)
{
  const Mat_Skua *const state = SkuaMatIsAttached(block) ? block->spptr : NULL;

  return state ? state->origin : (SkuaOrigin){.ranks = 0};
}

static PetscErrorCode Append(Mat block, const skua_entries *added, skua_entries *entries)
{
  const size_t own_bytes = (size_t)entries->count * sizeof(PetscInt), added_bytes = (size_t)added->count * sizeof(PetscInt);
  SKUA_ENTRIES(own);

  PetscFunctionBegin;
  own      = *entries;
  *entries = (skua_entries){.count = 0};
  SkuaCallDevice(block, skua_entries_create((int64_t)own.count + added->count, entries));
  SkuaCallDevice(block, skua_copy(entries->row, own.row, own_bytes));
  SkuaCallDevice(block, skua_copy(entries->column, own.column, own_bytes));
  PetscCall(SkuaCopyToDevice(entries->row + own.count, added->row, added_bytes));
  PetscCall(SkuaCopyToDevice(entries->column + own.count, added->column, added_bytes));
  PetscFunctionReturn(PETSC_SUCCESS);
}

PetscErrorCode SkuaBlockCreateTriangles(Mat block, const skua_entries *added, const skua_schedule *schedule, skua_triangles **triangles)
{
  SKUA_ENTRIES(entries);

  PetscFunctionBegin;
  PetscCall(SkuaDeviceStart());
  PetscCall(SkuaMatListEntries(block, SKUA_LOCAL, &entries));
  if (added && added->count) PetscCall(Append(block, added, &entries));
  PetscCall(PetscLogEventBegin(skua_events.layout, block, 0, 0, 0));
  const skua_status status = skua_triangles_create(schedule, entries, triangles);
  PetscCall(PetscLogEventEnd(skua_events.layout, block, 0, 0, 0));
  SkuaCallDevice(block, status);
  SkuaCountTraffic(&skua_counters.to_device, (size_t)block->rmap->n * sizeof(PetscInt)); /* the schedule */
  PetscFunctionReturn(PETSC_SUCCESS);
}
