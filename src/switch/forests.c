/* Lets a star forest take the vectors of a VecScatter where they are. vec/borrow/promise.c is the other half. */
#include "device/subclass.h"
#include "halo/scatter.h"
#include "vec/vec.h"

#include <petsc/private/sfimpl.h>

#define SCATTER "Skua_Scatter"

enum { MOST_TYPES = 16 };

static struct Type {
  char name[32];
  PetscErrorCode (*create)(PetscSF);
  struct _PetscSFOps ops;
} types[MOST_TYPES];

/* Exchanges that the device has done in Begin, and whose End is still to come. */
typedef struct {
  SkuaScatter scatter;
  PetscInt    unended;
} OnDevice;

static PetscInt all_unended;

static struct Type *TypeOf(PetscSF sf)
{
  struct Type *type = types;

  while (strcmp(type->name, sf->hdr.type_name) != 0) type++;
  return type;
}

static PetscErrorCode ClearOnDevice(void *data)
{
  return SkuaScatterDestroy(&((OnDevice *)data)->scatter);
}

static PetscErrorCode GetOnDevice(PetscSF sf, MPI_Datatype unit, OnDevice **data)
{
  int bytes;

  PetscFunctionBegin;
  PetscCall(SkuaObjectEnsureData((PetscObject)sf, SCATTER, sizeof(**data), ClearOnDevice, data));
  if ((*data)->scatter) PetscFunctionReturn(PETSC_SUCCESS);
  PetscCallMPI(MPI_Type_size(unit, &bytes));
  PetscCall(SkuaScatterCreate(sf, bytes / (PetscInt)sizeof(PetscScalar), &(*data)->scatter));
  PetscFunctionReturn(PETSC_SUCCESS);
}

/* Does the whole exchange if both vectors have promised their arrays, and else has them keep their promises. */
static PetscErrorCode TryOnDevice(PetscSF sf, MPI_Datatype unit, PetscBool reverse, MPI_Op op, PetscBool *done)
{
  const Vec       x = SkuaVecClaim(SKUA_READ), y = SkuaVecClaim(SKUA_READ_WRITE);
  const PetscBool add  = (PetscBool)(op == MPIU_SUM);
  OnDevice       *data = NULL;
  PetscScalar    *xd, *yd;

  PetscFunctionBegin;
  if (x && y && x != y && (add || op == MPI_REPLACE) && sf->pattern == PETSCSF_PATTERN_GENERAL) PetscCall(GetOnDevice(sf, unit, &data));
  *done = (PetscBool)(data && (add || !reverse || SkuaScatterIsLocal(data->scatter)));
  if (!*done) {
    PetscCall(SkuaVecKeepPromise(x, SKUA_READ));
    PetscCall(SkuaVecKeepPromise(y, SKUA_READ_WRITE));
    PetscFunctionReturn(PETSC_SUCCESS);
  }
  PetscCall(SkuaVecOpen(x, SKUA_READ, &xd));
  PetscCall(SkuaVecOpen(y, SKUA_READ_WRITE, &yd));
  PetscCall(SkuaScatterApply(data->scatter, reverse, add, xd, yd));
  PetscCall(SkuaVecClose(y, SKUA_READ_WRITE, &yd));
  PetscCall(SkuaVecClose(x, SKUA_READ, &xd));
  data->unended++;
  all_unended++;
  PetscFunctionReturn(PETSC_SUCCESS);
}

static PetscErrorCode TryToEnd(PetscSF sf, PetscBool *done)
{
  OnDevice *data = NULL;

  PetscFunctionBegin;
  if (all_unended) PetscCall(SkuaObjectGetData((PetscObject)sf, SCATTER, (void **)&data));
  *done = (PetscBool)(data && data->unended);
  if (*done) data->unended--;
  all_unended -= *done;
  PetscFunctionReturn(PETSC_SUCCESS);
}

#define WRAP(NAME, REVERSE) \
  static PetscErrorCode NAME##Begin(PetscSF sf, MPI_Datatype unit, PetscMemType from_type, const void *from, PetscMemType to_type, \
                                    void *to, MPI_Op op) \
  { \
    PetscBool done = PETSC_FALSE; \
\
    PetscFunctionBegin; \
    PetscCall(TryOnDevice(sf, unit, REVERSE, op, &done)); \
    if (!done) PetscCall(TypeOf(sf)->ops.NAME##Begin(sf, unit, from_type, from, to_type, to, op)); \
    PetscFunctionReturn(PETSC_SUCCESS); \
  } \
\
  static PetscErrorCode NAME##End(PetscSF sf, MPI_Datatype unit, const void *from, void *to, MPI_Op op) \
  { \
    PetscBool done = PETSC_FALSE; \
\
    PetscFunctionBegin; \
    PetscCall(TryToEnd(sf, &done)); \
    if (!done) PetscCall(TypeOf(sf)->ops.NAME##End(sf, unit, from, to, op)); \
    PetscFunctionReturn(PETSC_SUCCESS); \
  }

WRAP(Bcast, PETSC_FALSE)
WRAP(Reduce, PETSC_TRUE)

static PetscErrorCode Reset(PetscSF sf)
{
  PetscFunctionBegin;
  PetscCall(PetscObjectCompose((PetscObject)sf, SCATTER, NULL));
  if (TypeOf(sf)->ops.Reset) PetscCall(TypeOf(sf)->ops.Reset(sf));
  PetscFunctionReturn(PETSC_SUCCESS);
}

static PetscErrorCode PetscSFCreate_Skua(PetscSF sf)
{
  static const struct _PetscSFOps ours = {
      .Reset = Reset, .BcastBegin = BcastBegin, .BcastEnd = BcastEnd, .ReduceBegin = ReduceBegin, .ReduceEnd = ReduceEnd};
  struct Type *type = TypeOf(sf);

  PetscFunctionBegin;
  PetscCall(type->create(sf));
  type->ops = *sf->ops;
  SkuaOverride(sf->ops, &ours, sizeof(ours));
  PetscFunctionReturn(PETSC_SUCCESS);
}

PetscErrorCode SkuaRegisterStarForests(void)
{
  const char **names;
  int          count;

  PetscFunctionBegin;
  PetscCall(PetscSFInitializePackage());
  PetscCall(PetscFunctionListGet(PetscSFList, &names, &count));
  for (int k = 0; k < count && k < MOST_TYPES; k++) {
    PetscCall(PetscStrncpy(types[k].name, names[k], sizeof(types[k].name)));
    PetscCall(PetscFunctionListFind(PetscSFList, types[k].name, &types[k].create));
    PetscCall(PetscSFRegister(types[k].name, PetscSFCreate_Skua));
  }
  PetscCall(PetscFree(names));
  PetscFunctionReturn(PETSC_SUCCESS);
}
