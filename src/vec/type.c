/* The types seqskua and mpiskua: PETSc's standard vectors, with operations overridden. */
#include "device/lock.h"
#include "vec/borrow/adoption.h"
#include "vec/borrow/local_form.h"

/* A CPU-only PETSc has no field for a subclass's data, so it hangs on the vector under this name. */
#define STATE "Skua_Vec"
/* The host array, on its way through VecSetType(). */
#define KEPT "Skua_VecKeptValues"

static PetscErrorCode VecDuplicate_Skua(Vec, Vec *);
static PetscErrorCode VecDuplicateVecs_Skua(Vec, PetscInt, Vec **);
static PetscErrorCode VecDestroy_Skua(Vec);

static const struct _VecOps TypeOps = {
    .duplicate     = VecDuplicate_Skua,
    .duplicatevecs = VecDuplicateVecs_Skua,
    .destroy       = VecDestroy_Skua,
};

/* The files' parts of the table of operations, joined. */
static struct {
  struct _VecOps always, while_awake;
} overrides;

static void JoinOverrides(void)
{
  const struct _VecOps *const always[]      = {&TypeOps, &SkuaVecStorageOps};
  const struct _VecOps *const while_awake[] = {&SkuaVecWindowOps, &SkuaVecLazyArrayOps, &SkuaVecArithmeticOps, &SkuaVecReductionOps};

  for (size_t i = 0; i < PETSC_STATIC_ARRAY_LENGTH(always); i++) SkuaOverride(&overrides.always, always[i], sizeof(struct _VecOps));
  for (size_t i = 0; i < PETSC_STATIC_ARRAY_LENGTH(while_awake); i++)
    SkuaOverride(&overrides.while_awake, while_awake[i], sizeof(struct _VecOps));
}

void SkuaVecSetAwake(const Vec_Skua *state, PetscBool awake)
{
  if (awake) SkuaOverride(state->vector->ops, &overrides.while_awake, sizeof(struct _VecOps));
  else SkuaRevert(state->vector->ops, &overrides.while_awake, &state->standard, sizeof(struct _VecOps));
}

static void RevertOps(Vec v, const Vec_Skua *state)
{
  SkuaVecSetAwake(state, PETSC_FALSE);
  SkuaRevert(v->ops, &overrides.always, &state->standard, sizeof(*v->ops));
  v->petscnative = PETSC_TRUE;
}

/* These two tell by slots that neither programs nor PETSc replace. */
PetscBool SkuaVecHasState(Vec v)
{
  return (PetscBool)(v->ops->getarray == SkuaVecStorageOps.getarray);
}

PetscBool SkuaVecIsAttached(Vec v)
{
  return (PetscBool)(v->ops->getlocalvector == SkuaVecWindowOps.getlocalvector);
}

PetscBool SkuaVecIsCustomized(Vec v)
{
  return (PetscBool)(SkuaWouldOverrideForeign(v->ops, &overrides.always, sizeof(*v->ops)) ||
                     SkuaWouldOverrideForeign(v->ops, &overrides.while_awake, sizeof(*v->ops)));
}

PetscErrorCode SkuaVecGetState(Vec v, Vec_Skua **state)
{
  PetscFunctionBegin;
  PetscCall(SkuaObjectGetData((PetscObject)v, STATE, (void **)state));
  PetscCheck(*state, PETSC_COMM_SELF, PETSC_ERR_PLIB, "This vector has Skua's operations, but not its data");
  PetscFunctionReturn(PETSC_SUCCESS);
}

PetscErrorCode SkuaVecAddState(Vec v)
{
  Vec_Skua *state;

  PetscFunctionBegin;
  if (SkuaVecHasState(v)) PetscFunctionReturn(PETSC_SUCCESS);
  PetscCall(PetscNew(&state));
  state->vector   = v;
  state->standard = *v->ops;
  PetscCall(SkuaObjectSetData((PetscObject)v, STATE, state));
  SkuaOverride(v->ops, &overrides.always, sizeof(*v->ops));
  SkuaVecSetAwake(state, PETSC_TRUE);
  v->petscnative = PETSC_FALSE; /* or VecRestoreArrayRead() would not call us */
  PetscFunctionReturn(PETSC_SUCCESS);
}

PetscErrorCode SkuaVecAttach(Vec v)
{
  PetscFunctionBegin;
  PetscCall(SkuaDeviceStart());
  PetscCall(SkuaVecAddState(v));
  PetscFunctionReturn(PETSC_SUCCESS);
}

PetscErrorCode SkuaVecAssumeZero(Vec v)
{
  Vec_Skua *state;

  PetscFunctionBegin;
  if (!SkuaVecHasState(v)) PetscFunctionReturn(PETSC_SUCCESS);
  PetscCall(SkuaVecGetState(v, &state));
  if (state->valid == SKUA_ON_HOST && !state->placed && !state->writers && !state->shared) state->valid = SKUA_ZERO_ON_HOST;
  PetscFunctionReturn(PETSC_SUCCESS);
}

/* Clearing a large host array costs more than many kernels, and a work vector never uses it. So PETSc is shown an empty map
   while it makes the vector, which then gets an array that nothing has touched. Gives NULL where that does not pay. */
static PetscErrorCode CreateEmptyMap(PetscLayout real, PetscLayout *empty)
{
  const PetscInt least_entries = 1 << 14; /* on each rank, on average */

  PetscFunctionBegin;
  *empty = NULL;
  if (skua_settings.separate && real->N / real->size >= least_entries)
    PetscCall(PetscLayoutCreateFromSizes(real->comm, 0, 0, PetscAbs(real->bs), empty));
  PetscFunctionReturn(PETSC_SUCCESS);
}

static PetscErrorCode GiveUnwrittenArray(Vec v, PetscLayout real)
{
  SkuaVecHeader *header = v->data;
  Vec_Skua      *state;

  PetscFunctionBegin;
  PetscCall(PetscLayoutReference(real, &v->map));
  PetscCall(PetscFree(header->array_allocated));
  PetscCall(PetscMalloc1(real->n, &header->array_allocated));
  header->array = header->array_allocated;
  PetscCall(SkuaVecGetState(v, &state));
  state->valid = SKUA_ZERO_UNWRITTEN;
  for (PetscInt i = 0; i < real->n && skua_settings.poison; i++) header->array[i] = NAN;
  PetscFunctionReturn(PETSC_SUCCESS);
}

PetscBool SkuaVecIsNamed(Vec v)
{
  return (PetscBool)(v->hdr.type_name && (!strcmp(v->hdr.type_name, VECSEQSKUA) || !strcmp(v->hdr.type_name, VECMPISKUA)));
}

static PetscErrorCode Rename(Vec v, VecType on_one_rank, VecType on_several)
{
  PetscBool sequential;

  PetscFunctionBegin;
  PetscCall(PetscObjectBaseTypeCompare((PetscObject)v, VECSEQ, &sequential));
  PetscCall(PetscObjectChangeTypeName((PetscObject)v, sequential ? on_one_rank : on_several));
  PetscFunctionReturn(PETSC_SUCCESS);
}

PetscErrorCode SkuaVecAttachLike(Vec v, Vec w)
{
  PetscFunctionBegin;
  if (SkuaVecIsNamed(v)) {
    PetscCall(SkuaVecAttach(w));
    PetscCall(Rename(w, VECSEQSKUA, VECMPISKUA));
  } else PetscCall(SkuaVecAdopt(w));
  PetscFunctionReturn(PETSC_SUCCESS);
}

/* PETSc's duplicates copy the operations and the type's name, so they are shown a standard vector. */
static PetscErrorCode DuplicateAsStandard(Vec v, Vec_Skua *state, PetscLayout map, Vec *w)
{
  const struct _VecOps ops     = *v->ops;
  char *const          name    = v->hdr.type_name;
  const PetscLayout    real    = v->map;
  const PetscBool      ghosted = (PetscBool)(state->local_form != NULL);
  PetscBool            sequential;

  PetscFunctionBegin;
  PetscCall(PetscObjectBaseTypeCompare((PetscObject)v, VECSEQ, &sequential));
  PetscCall(SkuaVecUnwrapLocalForm(state));
  RevertOps(v, state);
  v->map                     = map;
  v->hdr.type_name           = sequential ? VECSEQ : VECMPI;
  const PetscErrorCode error = state->standard.duplicate(v, w);
  v->hdr.type_name           = name;
  v->map                     = real;
  v->petscnative             = PETSC_FALSE;
  *v->ops                    = ops;
  if (ghosted) PetscCall(SkuaVecWrapLocalForm(state));
  PetscCall(error);
  if (!SkuaVecHasState(*w)) PetscCall(PetscObjectCompose((PetscObject)*w, STATE, NULL));
  PetscFunctionReturn(PETSC_SUCCESS);
}

static PetscErrorCode VecDuplicate_Skua(Vec v, Vec *w)
{
  PetscLayout empty = NULL;
  PetscObject dm    = NULL;
  Vec_Skua   *state;

  PetscFunctionBegin;
  PetscCall(SkuaVecGetState(v, &state));
  /* Ghosts lie after the entries, and a DM may make the duplicate without a look at the map. */
  if (!SkuaVecIsNamed(v)) PetscCall(PetscObjectQuery((PetscObject)v, "__PETSc_dm", &dm));
  if (SkuaVecIsAttached(v) && !state->local_form && !dm) PetscCall(CreateEmptyMap(v->map, &empty));
  PetscCall(DuplicateAsStandard(v, state, empty ? empty : v->map, w));
  if (!SkuaVecIsAttached(v)) PetscFunctionReturn(PETSC_SUCCESS);
  PetscCall(SkuaVecAttachLike(v, *w));
  PetscCall(SkuaVecAssumeZero(*w));
  if (empty) PetscCall(GiveUnwrittenArray(*w, v->map));
  PetscCall(PetscLayoutDestroy(&empty));
  PetscFunctionReturn(PETSC_SUCCESS);
}

/* PETSc's own would cut them from one host array. */
static PetscErrorCode VecDuplicateVecs_Skua(Vec v, PetscInt count, Vec **w)
{
  PetscFunctionBegin;
  PetscCheck(count > 0, PETSC_COMM_SELF, PETSC_ERR_ARG_OUTOFRANGE, "The number of vectors, %" PetscInt_FMT ", is not positive", count);
  PetscCall(PetscMalloc1(count, w));
  for (PetscInt i = 0; i < count; i++) PetscCall(VecDuplicate(v, *w + i));
  PetscFunctionReturn(PETSC_SUCCESS);
}

/* An older VecSetType(v, "skua") does not see that v has that type, and destroys its data. VecSetFromOptions() does that
   to any vector, so the values wait in a standard vector for the constructor. */
static PetscErrorCode KeepValues(Vec v, Vec_Skua *state)
{
  SkuaVecHeader *header = v->data;
  Vec            kept;

  PetscFunctionBegin;
  if (!header->array || state->valid == SKUA_ZERO_ON_HOST || state->valid == SKUA_ZERO_UNWRITTEN) PetscFunctionReturn(PETSC_SUCCESS);
  PetscCall(SkuaVecMoveToHost(v, state));
  PetscCall(VecCreateSeq(PETSC_COMM_SELF, v->map->n, &kept));
  PetscCall(PetscArraycpy(((SkuaVecHeader *)kept->data)->array, header->array, v->map->n));
  PetscCall(PetscObjectCompose((PetscObject)v, KEPT, (PetscObject)kept));
  PetscCall(VecDestroy(&kept));
  PetscFunctionReturn(PETSC_SUCCESS);
}

static PetscErrorCode DropState(Vec v, Vec_Skua *state)
{
  PetscFunctionBegin;
  if (!skua_settings.separate) PetscCall(SkuaSynchronize());
  SkuaUnlockArray(((SkuaVecHeader *)v->data)->array_allocated);
  PetscCall(SkuaFree(state->device));
  PetscCall(VecDestroy(&state->twin));
  PetscCall(VecDestroy(&state->base));
  PetscCall(SkuaVecDisown(state));
  RevertOps(v, state);
  PetscCall(PetscFree(state));
  PetscCall(PetscObjectCompose((PetscObject)v, STATE, NULL));
  PetscFunctionReturn(PETSC_SUCCESS);
}

PetscErrorCode SkuaVecDetach(Vec v)
{
  Vec_Skua *state;

  PetscFunctionBegin;
  if (!SkuaVecHasState(v)) PetscFunctionReturn(PETSC_SUCCESS);
  PetscCall(SkuaVecGetState(v, &state));
  const PetscErrorCode error = SkuaVecMoveToHost(v, state);
  PetscCall(DropState(v, state));
  if (SkuaVecIsNamed(v)) PetscCall(Rename(v, VECSEQ, VECMPI));
  PetscCall(error);
  PetscFunctionReturn(PETSC_SUCCESS);
}

static PetscErrorCode VecDestroy_Skua(Vec v)
{
  Vec_Skua *state;

  PetscFunctionBegin;
  PetscCall(SkuaVecGetState(v, &state));
  if (!SKUA_VEC_SET_TYPE_KEEPS_VALUES && v->hdr.refct > 0) PetscCall(KeepValues(v, state));
  PetscCall(DropState(v, state));
  PetscUseTypeMethod(v, destroy);
  PetscFunctionReturn(PETSC_SUCCESS);
}

static PetscErrorCode Construct(Vec v, VecType standard, VecType name)
{
  PetscErrorCode (*construct)(Vec);
  PetscLayout real = NULL, empty = NULL;
  Vec         kept;

  PetscFunctionBegin;
  PetscCall(PetscFunctionListFind(VecList, standard, &construct));
  PetscCall(PetscObjectQuery((PetscObject)v, KEPT, (PetscObject *)&kept));
  PetscCall(PetscLayoutSetUp(v->map));
  if (!kept && !v->hdr.type_name) PetscCall(CreateEmptyMap(v->map, &empty)); /* not if it has had values */
  if (empty) {
    real   = v->map;
    v->map = empty;
  }
  PetscCall(construct(v));
  if (kept) {
    PetscCall(PetscArraycpy(((SkuaVecHeader *)v->data)->array, ((SkuaVecHeader *)kept->data)->array, v->map->n));
    PetscCall(PetscObjectCompose((PetscObject)v, KEPT, NULL));
  }
  PetscCall(SkuaVecAttach(v));
  if (!kept) PetscCall(SkuaVecAssumeZero(v));
  if (real) PetscCall(GiveUnwrittenArray(v, real));
  PetscCall(PetscLayoutDestroy(&real));
  PetscCall(PetscObjectChangeTypeName((PetscObject)v, name));
  PetscCall(PetscObjectStateIncrease((PetscObject)v)); /* norms cached under an earlier type no longer hold */
  PetscFunctionReturn(PETSC_SUCCESS);
}

static PetscErrorCode VecCreate_SeqSkua(Vec v)
{
  return Construct(v, VECSEQ, VECSEQSKUA);
}

static PetscErrorCode VecCreate_MPISkua(Vec v)
{
  return Construct(v, VECMPI, VECMPISKUA);
}

static PetscErrorCode VecCreate_Skua(Vec v)
{
  PetscMPIInt size;

  PetscFunctionBegin;
  PetscCallMPI(MPI_Comm_size(PetscObjectComm((PetscObject)v), &size));
  PetscCall(size == 1 ? VecCreate_SeqSkua(v) : VecCreate_MPISkua(v));
  PetscFunctionReturn(PETSC_SUCCESS);
}

PetscErrorCode SkuaVecRegister(void)
{
  PetscFunctionBegin;
  JoinOverrides();
  PetscCall(VecRegister(VECSKUA, VecCreate_Skua));
  PetscCall(VecRegister(VECSEQSKUA, VecCreate_SeqSkua));
  PetscCall(VecRegister(VECMPISKUA, VecCreate_MPISkua));
  PetscCall(PetscRegisterFinalize(SkuaVecFinalizeReductions));
  PetscFunctionReturn(PETSC_SUCCESS);
}
