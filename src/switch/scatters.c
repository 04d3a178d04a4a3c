/* Runs the VecScatters inside Schwarz and field split on the device. It wraps every star forest, which takes the two vectors that gave
   their arrays lazily (vec/borrow/lazy_array.h). Anywhere else there are none, and the star forest works as ever. */
#include "halo/twin_scatter.h"
#include "switch/impl.h"
#include "vec/borrow/lazy_array.h"

#include <petsc/private/sfimpl.h>

typedef struct {
  struct _PetscSFOps standard;
  SkuaScatter        scatter; /* made at the first exchange on the device */
  SkuaTwinScatter    twin;    /* or at the first in a group */
  PetscInt           unended; /* exchanges that the device has done in Begin, and whose End is still to come */
} Forest;

static const SkuaWrapper wrapper;

static PetscErrorCode ClearForest(void *forest)
{
  PetscFunctionBegin;
  PetscCall(SkuaScatterDestroy(&((Forest *)forest)->scatter));
  PetscCall(SkuaTwinScatterClear(&((Forest *)forest)->twin));
  PetscFunctionReturn(PETSC_SUCCESS);
}

/* One of a star forest's exchanges, from x to y. */
typedef struct {
  Vec       x, y;
  PetscInt  width;
  PetscBool reverse, add;
} Exchange;

static PetscErrorCode TryOnOwnDevice(PetscSF sf, Forest *forest, Exchange e, PetscBool *done)
{
  PetscScalar *xd, *yd;

  PetscFunctionBegin;
  if (!forest->scatter) PetscCall(SkuaScatterCreate(sf, e.width, &forest->scatter));
  *done = (PetscBool)(!e.reverse || e.add || SkuaScatterIsLocal(forest->scatter));
  if (!*done) PetscFunctionReturn(PETSC_SUCCESS);
  PetscCall(SkuaVecOpen(e.x, SKUA_READ, &xd));
  PetscCall(SkuaVecOpen(e.y, SKUA_READ_WRITE, &yd));
  PetscCall(SkuaScatterApply(forest->scatter, e.reverse, e.add, xd, yd));
  PetscCall(SkuaVecClose(e.y, SKUA_READ_WRITE, &yd));
  PetscCall(SkuaVecClose(e.x, SKUA_READ, &xd));
  PetscFunctionReturn(PETSC_SUCCESS);
}

static PetscErrorCode TryOnDrivers(PetscSF sf, Forest *forest, Exchange e, PetscBool *done)
{
  const SkuaGroup group = SkuaVecGetGroup(e.x);
  const Vec       roots = e.reverse ? e.y : e.x, leaves = e.reverse ? e.x : e.y;

  PetscFunctionBegin;
  if (!group || SkuaVecGetGroup(e.y) != group) PetscFunctionReturn(PETSC_SUCCESS);
  if (forest->twin.group != group) PetscCall(SkuaTwinScatterFromForest(group, roots->map, leaves->map, sf, e.width, &forest->twin));
  *done = (PetscBool)(!e.reverse || e.add || forest->twin.is_local);
  if (*done) PetscCall(SkuaTwinScatterApply(&forest->twin, e.reverse, e.add, e.x, e.y));
  PetscFunctionReturn(PETSC_SUCCESS);
}

/* Does the whole exchange if both arrays are lazy, and otherwise fetches them. */
static PetscErrorCode TryOnDevice(PetscSF sf, Forest *forest, MPI_Datatype unit, PetscBool reverse, MPI_Op op, PetscBool *done)
{
  const Vec       x = SkuaVecTakeLazyArray(SKUA_READ), y = SkuaVecTakeLazyArray(SKUA_READ_WRITE);
  const PetscBool add = (PetscBool)(op == MPIU_SUM);
  int             bytes;

  PetscFunctionBegin;
  if (x && y && x != y && (add || op == MPI_REPLACE) && sf->pattern == PETSCSF_PATTERN_GENERAL) {
    PetscCallMPI(MPI_Type_size(unit, &bytes));
    const Exchange exchange = {x, y, bytes / (PetscInt)sizeof(PetscScalar), reverse, add};
    PetscCall((SkuaVecGetRegime().group ? TryOnDrivers : TryOnOwnDevice)(sf, forest, exchange, done));
  }
  if (*done) forest->unended++;
  else {
    PetscCall(SkuaVecFetchLazyArray(x, SKUA_READ));
    PetscCall(SkuaVecFetchLazyArray(y, SKUA_READ_WRITE));
  }
  PetscFunctionReturn(PETSC_SUCCESS);
}

#define EXCHANGE(NAME, REVERSE) \
  static PetscErrorCode NAME##Begin(PetscSF sf, MPI_Datatype unit, PetscMemType from_type, const void *from, PetscMemType to_type, \
                                    void *to, MPI_Op op) \
  { \
    PetscBool done = PETSC_FALSE; \
    Forest   *forest; \
\
    PetscFunctionBegin; \
    PetscCall(SkuaGetWrapperData(sf, &wrapper, &forest)); \
    PetscCall(TryOnDevice(sf, forest, unit, REVERSE, op, &done)); \
    if (!done) PetscCall(forest->standard.NAME##Begin(sf, unit, from_type, from, to_type, to, op)); \
    PetscFunctionReturn(PETSC_SUCCESS); \
  } \
\
  static PetscErrorCode NAME##End(PetscSF sf, MPI_Datatype unit, const void *from, void *to, MPI_Op op) \
  { \
    Forest *forest; \
\
    PetscFunctionBegin; \
    PetscCall(SkuaGetWrapperData(sf, &wrapper, &forest)); \
    if (forest->unended) forest->unended--; \
    else PetscCall(forest->standard.NAME##End(sf, unit, from, to, op)); \
    PetscFunctionReturn(PETSC_SUCCESS); \
  }

EXCHANGE(Bcast, PETSC_FALSE)
EXCHANGE(Reduce, PETSC_TRUE)

static PetscErrorCode Reset(PetscSF sf)
{
  Forest *forest;

  PetscFunctionBegin;
  PetscCall(SkuaGetWrapperData(sf, &wrapper, &forest));
  PetscCall(ClearForest(forest));
  if (forest->standard.Reset) PetscCall(forest->standard.Reset(sf));
  PetscFunctionReturn(PETSC_SUCCESS);
}

static const struct _PetscSFOps operations = {
    .Reset = Reset, .BcastBegin = BcastBegin, .BcastEnd = BcastEnd, .ReduceBegin = ReduceBegin, .ReduceEnd = ReduceEnd};
static const SkuaWrapper wrapper = {SKUA_WRAPPER(operations, Forest), .clear = ClearForest, .fills_slots = PETSC_TRUE};

PetscErrorCode SkuaWrapScatters(void)
{
  return SkuaWrapType(&PetscSFList, NULL, &wrapper);
}
