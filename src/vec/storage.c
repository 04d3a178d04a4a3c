/* A vector's two arrays: which is valid, and the copy on first use of the other. */
#include "device/lock.h"
#include "interop/vector/elementwise.h"
#include "vec/impl.h"

/* Where a vector's entries lie: in itself, or in the vector that it is a window on. */
typedef struct {
  Vec          owner;
  Vec_Skua    *state;
  PetscScalar *host; /* the owner's */
  PetscInt     offset;
} Home;

static PetscErrorCode FindHome(Vec v, Home *home)
{
  PetscFunctionBegin;
  *home = (Home){.owner = v};
  PetscCall(SkuaVecGetState(v, &home->state));
  while (home->state->base && !home->state->placed) {
    home->offset += home->state->offset;
    home->owner = home->state->base;
    PetscCall(SkuaVecGetState(home->owner, &home->state));
  }
  home->host = ((SkuaVecHeader *)home->owner->data)->array;
  PetscFunctionReturn(PETSC_SUCCESS);
}

PetscErrorCode SkuaVecFindHostArray(Vec v, PetscScalar **array)
{
  Home home;

  PetscFunctionBegin;
  PetscCall(FindHome(v, &home));
  *array = home.host ? home.host + home.offset : NULL;
  PetscFunctionReturn(PETSC_SUCCESS);
}

/* Whether someone may write to the host array at any time, without telling. */
static PetscBool IsExposed(const Vec_Skua *state)
{
  return (PetscBool)(state->writers || state->placed || state->shared);
}

static size_t Bytes(Vec v)
{
  return (size_t)v->map->n * sizeof(PetscScalar);
}

/* Whether the device's array is another than the host's. */
static PetscBool HasTwoArrays(const Vec_Skua *state)
{
  return (PetscBool)(skua_settings.separate || state->group);
}

static PetscErrorCode FillDevice(Vec v, const Vec_Skua *state, PetscScalar value)
{
  PetscFunctionBegin;
  if (state->group) SkuaDrive(state->group, state->twin->ops->set(state->twin, value));
  else SkuaCallDevice(v, skua_elementwise(v->map->n, &(skua_operation){.formula = SKUA_SET, .out = state->device, .factor = {value}}));
  PetscFunctionReturn(PETSC_SUCCESS);
}

/* A vector that goes up once and comes back once is not worth a page lock. Someone else's array might be freed under it. */
static PetscErrorCode BeforeTransfer(Vec v, Vec_Skua *state)
{
  const SkuaVecHeader *header = v->data;

  PetscFunctionBegin;
  skua_counters.vector_entries += v->map->n;
  if (state->transfers < 2) state->transfers++;
  else if (header->array == header->array_allocated && !state->group) PetscCall(SkuaLockArray(header->array, Bytes(v)));
  PetscFunctionReturn(PETSC_SUCCESS);
}

static PetscErrorCode UpdateHost(Vec v, Vec_Skua *state)
{
  PetscScalar *const host = ((SkuaVecHeader *)v->data)->array;

  PetscFunctionBegin;
  if (!HasTwoArrays(state)) SkuaCallDevice(v, skua_flush());
  if (state->valid == SKUA_ZERO_UNWRITTEN) {
    PetscCall(PetscArrayzero(host, v->map->n));
    state->valid = SKUA_ZERO_ON_HOST;
  }
  if (state->valid != SKUA_ON_DEVICE) PetscFunctionReturn(PETSC_SUCCESS);
  PetscCall(BeforeTransfer(v, state));
  PetscCall(state->group ? SkuaTwinDownload(state->group, state->twin, v->map->n, host) : SkuaCopyToHost(host, state->device, Bytes(v)));
  state->valid = SKUA_ON_BOTH;
  PetscFunctionReturn(PETSC_SUCCESS);
}

PetscErrorCode SkuaVecMoveToHost(Vec v, Vec_Skua *state)
{
  PetscFunctionBegin;
  PetscCall(UpdateHost(v, state));
  if (skua_settings.poison && state->valid == SKUA_ON_BOTH) PetscCall(FillDevice(v, state, NAN));
  state->valid = SKUA_ON_HOST;
  PetscFunctionReturn(PETSC_SUCCESS);
}

/* A window has its entries in another vector, and someone may be reading an array that is exposed. */
PetscErrorCode SkuaVecDiscard(Vec v)
{
  Vec_Skua *state;

  PetscFunctionBegin;
  if (!SkuaVecIsAttached(v)) PetscFunctionReturn(PETSC_SUCCESS);
  PetscCall(SkuaVecGetState(v, &state));
  if (!HasTwoArrays(state)) PetscFunctionReturn(PETSC_SUCCESS);
  if (!state->base && !IsExposed(state) && !state->readers) state->valid = SKUA_ZERO_UNWRITTEN;
  PetscCall(PetscObjectStateIncrease((PetscObject)v));
  PetscFunctionReturn(PETSC_SUCCESS);
}

static PetscErrorCode VecSet_Discarded(Vec v, PetscScalar value)
{
  Vec_Skua *state;

  PetscFunctionBegin;
  PetscCall(SkuaVecGetState(v, &state));
  if (value != 0 || state->valid != SKUA_ZERO_UNWRITTEN || state->base) PetscCall(state->standard.set(v, value));
  PetscFunctionReturn(PETSC_SUCCESS);
}

/* Waking the vector replaces the operation again. */
PetscErrorCode SkuaVecSpareClearing(Vec v)
{
  Vec_Skua *state;

  PetscFunctionBegin;
  if (!SkuaVecHasState(v) || SkuaVecIsAttached(v)) PetscFunctionReturn(PETSC_SUCCESS);
  PetscCall(SkuaVecGetState(v, &state));
  if (state->workspace && state->valid == SKUA_ZERO_UNWRITTEN) v->ops->set = VecSet_Discarded;
  PetscFunctionReturn(PETSC_SUCCESS);
}

static PetscErrorCode UpdateDevice(const Home *home)
{
  Vec_Skua *state = home->state;

  PetscFunctionBegin;
  if (state->valid == SKUA_ON_DEVICE || state->valid == SKUA_ON_BOTH) PetscFunctionReturn(PETSC_SUCCESS);
  if (state->valid == SKUA_ZERO_ON_HOST || state->valid == SKUA_ZERO_UNWRITTEN) PetscCall(FillDevice(home->owner, state, 0));
  else {
    PetscCall(BeforeTransfer(home->owner, state));
    PetscCall(state->group ? SkuaTwinUpload(state->group, home->owner->map->n, home->host, state->twin)
                           : SkuaCopyToDevice(state->device, home->host, Bytes(home->owner)));
  }
  if (!IsExposed(state)) state->valid = state->valid == SKUA_ZERO_UNWRITTEN ? SKUA_ON_DEVICE : SKUA_ON_BOTH;
  PetscFunctionReturn(PETSC_SUCCESS);
}

static PetscErrorCode NoteDeviceWrite(const Home *home)
{
  Vec_Skua       *state     = home->state;
  const PetscBool was_valid = (PetscBool)(state->valid != SKUA_ON_DEVICE);

  PetscFunctionBegin;
  state->valid = HasTwoArrays(state) ? SKUA_ON_DEVICE : SKUA_ON_HOST;
  if (IsExposed(state)) PetscCall(SkuaVecMoveToHost(home->owner, state));
  else if (state->readers) PetscCall(UpdateHost(home->owner, state));
  else if (skua_settings.poison && was_valid)
    for (PetscInt i = 0; i < home->owner->map->n; i++) home->host[i] = NAN;
  PetscFunctionReturn(PETSC_SUCCESS);
}

/* Moves a vector's device array to a group's driver, or for NULL back to its own rank. If one rank must keep its host array up to date,
   all do. */
static PetscErrorCode Regroup(SkuaGroup group, const Home *home)
{
  Vec_Skua *const state   = home->state;
  int             exposed = IsExposed(state) || state->readers;

  PetscFunctionBegin;
  if (state->valid != SKUA_ZERO_ON_HOST && state->valid != SKUA_ZERO_UNWRITTEN) PetscCall(SkuaVecMoveToHost(home->owner, state));
  PetscCall(SkuaFree(state->device));
  PetscCall(VecDestroy(&state->twin));
  state->group = NULL;
  if (!group) PetscFunctionReturn(PETSC_SUCCESS);
  PetscCallMPI(MPI_Allreduce(MPI_IN_PLACE, &exposed, 1, MPI_INT, MPI_LOR, group->comm));
  if (exposed) state->shared = PETSC_TRUE;
  PetscCall(SkuaTwinCreate(group, home->owner->map, &state->twin));
  state->group = group;
  PetscFunctionReturn(PETSC_SUCCESS);
}

/* Gives an attached vector an array on the device, which has its entries if they are to be read. */
static PetscErrorCode ReadyDevice(SkuaGroup group, Vec v, SkuaAccess access, Home *home)
{
  PetscFunctionBegin;
  PetscCall(FindHome(v, home));
  PetscCheck(home->host || !home->owner->map->n, PETSC_COMM_SELF, PETSC_ERR_ARG_WRONGSTATE,
             "The vector has no array: call VecPlaceArray() first");
  if (home->state->group != group) PetscCall(Regroup(group, home));
  if (!group) PetscCall(SkuaDeviceStart());
  if (!HasTwoArrays(home->state)) PetscFunctionReturn(PETSC_SUCCESS);
  if (!group && !home->state->device) PetscCall(SkuaMalloc(home->owner, home->owner->map->n, &home->state->device));
  if ((access & SKUA_READ) || v->map->n < home->owner->map->n) PetscCall(UpdateDevice(home));
  PetscFunctionReturn(PETSC_SUCCESS);
}

static PetscErrorCode ReleaseDevice(Vec v, SkuaAccess access)
{
  Home home;

  PetscFunctionBegin;
  PetscCall(FindHome(v, &home));
  if (access & SKUA_WRITE) {
    PetscCall(NoteDeviceWrite(&home));
    /* MatMult() and some vector functions leave this to the type; a cached norm would go stale. */
    PetscCall(PetscObjectStateIncrease((PetscObject)v));
  } else if (IsExposed(home.state)) SkuaCallDevice(v, skua_flush());
  PetscFunctionReturn(PETSC_SUCCESS);
}

PetscErrorCode SkuaVecOpenIn(SkuaGroup group, Vec v, SkuaAccess access, PetscScalar **array)
{
  Home home;

  PetscFunctionBegin;
  *array = NULL;
  if (SkuaVecIsForeign(group, v)) {
    PetscCall(SkuaVecOpenForeign(group, v, access, array));
    PetscFunctionReturn(PETSC_SUCCESS);
  }
  PetscCall(ReadyDevice(group, v, access, &home));
  if (group) SkuaDrive(group, SkuaVecOpen(home.state->twin, access, array));
  else if (v->map->n) *array = (skua_settings.separate ? home.state->device : home.host) + home.offset;
  PetscFunctionReturn(PETSC_SUCCESS);
}

PetscErrorCode SkuaVecCloseIn(SkuaGroup group, Vec v, SkuaAccess access, PetscScalar **array)
{
  Vec_Skua *state;

  PetscFunctionBegin;
  if (SkuaVecIsForeign(group, v)) {
    PetscCall(SkuaVecCloseForeign(group, v, access, array));
    PetscFunctionReturn(PETSC_SUCCESS);
  }
  if (group) {
    PetscCall(SkuaVecGetState(v, &state));
    SkuaDrive(group, SkuaVecClose(state->twin, access, array));
  }
  PetscCall(ReleaseDevice(v, access));
  *array = NULL;
  PetscFunctionReturn(PETSC_SUCCESS);
}

PetscErrorCode SkuaVecOpen(Vec v, SkuaAccess access, PetscScalar **array)
{
  return SkuaVecOpenIn(NULL, v, access, array);
}

PetscErrorCode SkuaVecClose(Vec v, SkuaAccess access, PetscScalar **array)
{
  return SkuaVecCloseIn(NULL, v, access, array);
}

PetscErrorCode SkuaVecOpenTwin(SkuaGroup group, Vec v, SkuaAccess access, Vec *twin)
{
  Home home;

  PetscFunctionBegin;
  if (SkuaVecIsForeign(group, v)) PetscCall(SkuaVecOpenForeignTwin(group, v, access, twin));
  else {
    PetscCall(ReadyDevice(group, v, access, &home));
    *twin = home.state->twin;
  }
  PetscFunctionReturn(PETSC_SUCCESS);
}

PetscErrorCode SkuaVecCloseTwin(SkuaGroup group, Vec v, SkuaAccess access, Vec *twin)
{
  PetscFunctionBegin;
  PetscCall(SkuaVecIsForeign(group, v) ? SkuaVecCloseForeignTwin(group, v, access, twin) : ReleaseDevice(v, access));
  *twin = NULL;
  PetscFunctionReturn(PETSC_SUCCESS);
}

/* Also serves VecGetArrayWrite(), whose callers do read. A placed array is in other hands anyway, so its users go uncounted;
   PETSc itself leaves one unrestored in VecRestoreLocalVector(). */
static PetscErrorCode VecGetArray_Skua(Vec v, PetscScalar **array)
{
  Home home;

  PetscFunctionBegin;
  PetscCall(FindHome(v, &home));
  PetscCall(SkuaVecMoveToHost(home.owner, home.state));
  if (!home.state->placed) home.state->writers++;
  *array = home.host ? home.host + home.offset : NULL;
  PetscFunctionReturn(PETSC_SUCCESS);
}

static PetscErrorCode VecGetArrayRead_Skua(Vec v, const PetscScalar **array)
{
  Home home;

  PetscFunctionBegin;
  PetscCall(FindHome(v, &home));
  PetscCall(UpdateHost(home.owner, home.state));
  if (!home.state->placed) home.state->readers++;
  *array = home.host ? home.host + home.offset : NULL;
  PetscFunctionReturn(PETSC_SUCCESS);
}

/* Programs do restore with the wrong one of the two functions, which a standard vector forgives. They also write through
   a pointer that was only given for reading, and say so here. */
static PetscErrorCode VecRestoreArray_Skua(Vec v, PETSC_UNUSED PetscScalar **array)
{
  Home home;

  PetscFunctionBegin;
  PetscCall(FindHome(v, &home));
  if (home.state->placed) PetscFunctionReturn(PETSC_SUCCESS);
  if (home.state->writers) home.state->writers--;
  else if (home.state->readers) home.state->readers--;
  PetscCall(SkuaVecMoveToHost(home.owner, home.state));
  PetscFunctionReturn(PETSC_SUCCESS);
}

static PetscErrorCode VecRestoreArrayRead_Skua(Vec v, PETSC_UNUSED const PetscScalar **array)
{
  Home home;

  PetscFunctionBegin;
  PetscCall(FindHome(v, &home));
  if (home.state->placed) PetscFunctionReturn(PETSC_SUCCESS);
  if (home.state->readers) home.state->readers--;
  else if (home.state->writers) home.state->writers--;
  PetscFunctionReturn(PETSC_SUCCESS);
}

static PetscErrorCode VecPlaceArray_Skua(Vec v, const PetscScalar *array)
{
  Vec_Skua *state;

  PetscFunctionBegin;
  PetscCall(SkuaVecGetState(v, &state));
  PetscCall(SkuaVecMoveToHost(v, state));
  PetscCall(state->standard.placearray(v, array));
  state->placed = PETSC_TRUE;
  PetscFunctionReturn(PETSC_SUCCESS);
}

static PetscErrorCode VecResetArray_Skua(Vec v)
{
  Vec_Skua *state;

  PetscFunctionBegin;
  PetscCall(SkuaVecGetState(v, &state));
  PetscCall(SkuaVecMoveToHost(v, state));
  PetscCall(state->standard.resetarray(v));
  state->placed = PETSC_FALSE;
  PetscFunctionReturn(PETSC_SUCCESS);
}

static PetscErrorCode VecReplaceArray_Skua(Vec v, const PetscScalar *array)
{
  Vec_Skua *state;

  PetscFunctionBegin;
  PetscCall(SkuaVecGetState(v, &state));
  PetscCheck(!state->base, PETSC_COMM_SELF, PETSC_ERR_ARG_WRONGSTATE, "Cannot replace the array of a sub-vector or a local vector");
  SkuaCallDevice(v, skua_flush());
  PetscCall(state->standard.replacearray(v, array));
  state->valid = SKUA_ON_HOST;
  PetscFunctionReturn(PETSC_SUCCESS);
}

const struct _VecOps SkuaVecStorageOps = {
    .getarray         = VecGetArray_Skua,
    .getarrayread     = VecGetArrayRead_Skua,
    .restorearray     = VecRestoreArray_Skua,
    .restorearrayread = VecRestoreArrayRead_Skua,
    .placearray       = VecPlaceArray_Skua,
    .resetarray       = VecResetArray_Skua,
    .replacearray     = VecReplaceArray_Skua,
};
