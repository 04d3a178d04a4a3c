/* Runs the VecScatters inside Schwarz and field split on the device. It wraps every star forest, which takes the two vectors that gave
   their arrays lazily (vec/borrow/lazy_array.h). Anywhere else there are none, and the star forest works as ever. */
#include "halo/scatter.h"
#include "switch/impl.h"
#include "vec/borrow/lazy_array.h"

#include <petsc/private/sfimpl.h>

typedef struct {
  struct _PetscSFOps standard;
  SkuaScatter        scatter; /* made at the first exchange on the device */
  PetscInt           unended; /* exchanges that the device has done in Begin, and whose End is still to come */
} Forest;

static const SkuaWrapper wrapper;

static PetscErrorCode ClearForest(void *forest)
{
  return SkuaScatterDestroy(&((Forest *)forest)->scatter);
}

/* Does the whole exchange if both arrays are lazy, and otherwise fetches them. */
static PetscErrorCode TryOnDevice(PetscSF sf, Forest *forest, MPI_Datatype unit, PetscBool reverse, MPI_Op op, PetscBool *done)
{
  const Vec       x = SkuaVecTakeLazyArray(SKUA_READ), y = SkuaVecTakeLazyArray(SKUA_READ_WRITE);
  const PetscBool add = (PetscBool)(op == MPIU_SUM);
  PetscScalar    *xd, *yd;
  int             bytes;

  PetscFunctionBegin;
  *done = (PetscBool)(x && y && x != y && (add || op == MPI_REPLACE) && sf->pattern == PETSCSF_PATTERN_GENERAL);
  if (*done && !forest->scatter) {
    PetscCallMPI(MPI_Type_size(unit, &bytes));
    PetscCall(SkuaScatterCreate(sf, bytes / (PetscInt)sizeof(PetscScalar), &forest->scatter));
  }
  if (*done && reverse && !add) *done = SkuaScatterIsLocal(forest->scatter);
  if (!*done) {
    PetscCall(SkuaVecFetchLazyArray(x, SKUA_READ));
    PetscCall(SkuaVecFetchLazyArray(y, SKUA_READ_WRITE));
    PetscFunctionReturn(PETSC_SUCCESS);
  }
  PetscCall(SkuaVecOpen(x, SKUA_READ, &xd));
  PetscCall(SkuaVecOpen(y, SKUA_READ_WRITE, &yd));
  PetscCall(SkuaScatterApply(forest->scatter, reverse, add, xd, yd));
  PetscCall(SkuaVecClose(y, SKUA_READ_WRITE, &yd));
  PetscCall(SkuaVecClose(x, SKUA_READ, &xd));
  forest->unended++;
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
