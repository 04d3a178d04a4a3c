/* At a node of local polynomials, the only other functions that are not zero are in the terms whose tiers are nowhere finer than the
   node's. So the basis at the nodes is triangular, whichever nodes the grid has. A stage is all nodes whose tiers have one sum. They need
   only the stages before, and are solved for at once. */
#include "grid/impl.h"

typedef struct {
  SkuaGrid   grid;
  SkuaBelow  below;
  PetscInt   stages, *first, *order; /* the nodes of stage s are order[first[s]], ... */
  PetscReal *positions;              /* of all nodes, on the device */
  PetscInt  *list_of;                /* for each term, its number within its stage; -1 until that has been opened */
} Schedule;

#define SCHEDULE(name) SKUA_SCOPED_BY(FreeSchedule) Schedule name = {.first = NULL}

static void FreeSchedule(Schedule *schedule)
{
  SkuaBelowLeave(&schedule->below);
  SkuaHostLeave(&schedule->first);
  SkuaHostLeave(&schedule->order);
  SkuaHostLeave(&schedule->list_of);
  SkuaFreeScoped(&schedule->positions);
}

static PetscErrorCode CreateSchedule(SkuaGrid grid, Schedule *schedule)
{
  const SkuaIndices         *tiers = &grid->tiers;
  SKUA_HOST_SCOPED PetscInt *sum = NULL, *stage = NULL;

  PetscFunctionBegin;
  schedule->grid = grid;
  PetscCall(SkuaBelowCreate(tiers, &schedule->below));
  PetscCall(PetscCalloc1(tiers->count, &sum));
  PetscCall(PetscMalloc1(tiers->count, &schedule->list_of));
  for (PetscInt t = 0; t < tiers->count; t++) {
    for (PetscInt j = 0; j < tiers->dimension; j++) sum[t] += SkuaIndexAt(tiers, t)[j];
    schedule->stages     = PetscMax(schedule->stages, sum[t] + 1);
    schedule->list_of[t] = -1;
  }
  PetscCall(PetscMalloc1(grid->nodes.count, &stage));
  for (PetscInt i = 0; i < grid->nodes.count; i++) stage[i] = sum[grid->term[i]];
  PetscCall(SkuaSortIntoBins(grid->nodes.count, NULL, stage, schedule->stages, &schedule->first, &schedule->order));
  PetscCall(SkuaMallocCopy(grid, grid->nodes.count * grid->dimension, grid->positions, &schedule->positions));
  PetscFunctionReturn(PETSC_SUCCESS);
}

/* One stage on the device, and the part of it that the host keeps. */
typedef struct {
  skua_stage      device;
  const PetscInt *own;
  PetscInt       *list, *start;
} Stage;

#define STAGE(name) SKUA_SCOPED_BY(FreeStage) Stage name = {.list = NULL}

static void FreeStage(Stage *stage)
{
  skua_stage *const device   = &stage->device;
  void *const       arrays[] = {&device->own, &device->list, &device->start, &device->below};

  for (size_t k = 0; k < PETSC_STATIC_ARRAY_LENGTH(arrays); k++) SkuaFreeScoped(arrays[k]);
  SkuaHostLeave(&stage->list);
  SkuaHostLeave(&stage->start);
}

/* The nodes of a term share its list of the terms below. */
static PetscErrorCode ListTerms(Schedule *schedule, PetscInt count, Stage *stage)
{
  SkuaBelow *const           below = &schedule->below;
  SKUA_HOST_SCOPED PetscInt *terms = NULL;
  PetscInt                   lists = 0;
  size_t                     room  = 1024;

  PetscFunctionBegin;
  PetscCall(PetscMalloc1(room, &terms));
  PetscCall(PetscMalloc1(count, &stage->list));
  PetscCall(PetscCalloc1(count + 1, &stage->start));
  for (PetscInt i = 0; i < count; i++) {
    const PetscInt term = schedule->grid->term[stage->own[i]];

    if (schedule->list_of[term] < 0) {
      SkuaBelowFind(below, term);
      PetscCall(PetscIntSumError(stage->start[lists], below->count - 1, &stage->start[lists + 1]));
      if ((size_t)stage->start[lists + 1] > room) {
        room = 2 * (size_t)stage->start[lists + 1];
        PetscCall(PetscRealloc(room * sizeof(*terms), &terms));
      }
      PetscCall(PetscArraycpy(terms + stage->start[lists], below->found, below->count - 1));
      schedule->list_of[term] = lists++;
    }
    stage->list[i] = schedule->list_of[term];
  }
  PetscCall(SkuaMallocCopy(schedule->grid, count, stage->list, &stage->device.list));
  PetscCall(SkuaMallocCopy(schedule->grid, lists + 1, stage->start, &stage->device.start));
  PetscCall(SkuaMallocCopy(schedule->grid, stage->start[lists], terms, &stage->device.below));
  PetscFunctionReturn(PETSC_SUCCESS);
}

static PetscErrorCode OpenStage(Schedule *schedule, PetscInt s, Stage *stage)
{
  const SkuaGrid grid = schedule->grid;
  const PetscInt d = grid->dimension, count = schedule->first[s + 1] - schedule->first[s];

  PetscFunctionBegin;
  stage->own    = schedule->order + schedule->first[s];
  stage->device = (skua_stage){.all = {d, grid->nodes.count, grid->axes + d, schedule->positions}, .count = count};
  PetscCall(SkuaMallocCopy(grid, count, stage->own, &stage->device.own));
  PetscCall(ListTerms(schedule, count, stage));
  PetscFunctionReturn(PETSC_SUCCESS);
}

PetscErrorCode SkuaGridSolveByStages(SkuaGrid grid, PetscInt outputs, PetscScalar *on_device)
{
  SCHEDULE(schedule);

  PetscFunctionBegin;
  PetscCall(CreateSchedule(grid, &schedule));
  for (PetscInt s = 1; s < schedule.stages; s++) {
    STAGE(stage);

    if (schedule.first[s] == schedule.first[s + 1]) continue;
    PetscCall(OpenStage(&schedule, s, &stage));
    SkuaCallDevice(grid, skua_sparse_basis_substitute(&grid->sparse, stage.device, outputs, on_device));
  }
  PetscFunctionReturn(PETSC_SUCCESS);
}

/* Each node of the stage is finished, and gives its share to the coarser ones. On the device that would need atomic additions. */
static PetscErrorCode GiveToCoarser(SkuaGrid grid, const Stage *stage, long double b[])
{
  const PetscInt                count  = stage->device.count;
  SKUA_HOST_SCOPED int64_t     *offset = NULL;
  SKUA_HOST_SCOPED PetscInt    *column = NULL;
  SKUA_HOST_SCOPED PetscScalar *value  = NULL;
  SKUA_SCOPED int64_t          *od     = NULL;
  SKUA_SCOPED PetscInt         *cd     = NULL;
  SKUA_SCOPED PetscScalar      *vd     = NULL;

  PetscFunctionBegin;
  PetscCall(PetscCalloc1(count + 1, &offset));
  for (PetscInt i = 0; i < count; i++) offset[i + 1] = offset[i] + stage->start[stage->list[i] + 1] - stage->start[stage->list[i]];
  const size_t entries = (size_t)offset[count];
  PetscCall(SkuaMallocCopy(grid, count, offset, &od));
  PetscCall(SkuaMalloc(grid, entries, &cd));
  PetscCall(SkuaMalloc(grid, entries, &vd));
  SkuaCallDevice(grid, skua_sparse_basis_list(&grid->sparse, stage->device, od, cd, vd));
  PetscCall(PetscMalloc1(entries, &column));
  PetscCall(PetscMalloc1(entries, &value));
  PetscCall(SkuaCopyToHost(column, cd, entries * sizeof(*column)));
  PetscCall(SkuaCopyToHost(value, vd, entries * sizeof(*value)));
  for (PetscInt i = 0; i < count; i++)
    for (int64_t p = offset[i]; p < offset[i + 1]; p++)
      if (column[p] >= 0) b[column[p]] -= value[p] * b[stage->own[i]];
  PetscFunctionReturn(PETSC_SUCCESS);
}

/* A coarse node gets a share from nearly every other, and those nearly cancel its own. So the sums have extra digits. */
PetscErrorCode SkuaGridSolveTransposeByStages(SkuaGrid grid, PetscScalar b[])
{
  SKUA_HOST_SCOPED long double *sum = NULL;
  SCHEDULE(schedule);

  PetscFunctionBegin;
  PetscCall(CreateSchedule(grid, &schedule));
  PetscCall(PetscMalloc1(grid->nodes.count, &sum));
  for (PetscInt i = 0; i < grid->nodes.count; i++) sum[i] = b[i];
  for (PetscInt s = schedule.stages - 1; s > 0; s--) {
    STAGE(stage);

    if (schedule.first[s] == schedule.first[s + 1]) continue;
    PetscCall(OpenStage(&schedule, s, &stage));
    PetscCall(GiveToCoarser(grid, &stage, sum));
  }
  for (PetscInt i = 0; i < grid->nodes.count; i++) b[i] = (PetscScalar)sum[i];
  PetscFunctionReturn(PETSC_SUCCESS);
}
