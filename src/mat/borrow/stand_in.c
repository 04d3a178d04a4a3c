/* Skua has kernels for aij alone. PETSc's other sparse formats keep their arrays private, so a change in them is seen by
   multiplying one fixed vector, which PETSc does to the same bits each time. */
#include "interop/layout/fingerprint.h"
#include "mat/borrow/stand_in.h"
#include "mat/mirror/mirror.h"
#include "vec/borrow/adoption.h"

#define STAND_IN "Skua_MatStandIn"

typedef struct {
  Mat              copy;
  PetscObjectState state;
  uint64_t         fingerprint;
  PetscBool        suspect;
  struct _MatOps   on_host;
} StandIn;

/* Not mpisell, which its conversion takes apart. */
PetscErrorCode SkuaMatTakesStandIn(Mat A, PetscBool *takes)
{
  PetscFunctionBegin;
  PetscCall(PetscObjectTypeCompareAny((PetscObject)A, takes, MATSEQBAIJ, MATMPIBAIJ, MATSEQSBAIJ, MATMPISBAIJ, MATSEQSELL, MATSEQMAIJ,
                                      MATMPIMAIJ, ""));
  if (!A->assembled || A->factortype || A->structure_only) *takes = PETSC_FALSE;
  PetscFunctionReturn(PETSC_SUCCESS);
}

static PetscErrorCode ClearStandIn(void *data)
{
  return MatDestroy(&((StandIn *)data)->copy);
}

static PetscErrorCode Probe(Mat A, const StandIn *data, uint64_t *fingerprint)
{
  const PetscScalar *result;
  PetscScalar       *entry;
  Vec                x, y;

  PetscFunctionBegin;
  PetscCall(MatCreateVecs(A, &x, &y));
  PetscCall(SkuaVecDetach(x));
  PetscCall(SkuaVecDetach(y));
  PetscCall(VecGetArrayWrite(x, &entry));
  for (PetscInt i = 0; i < x->map->n; i++) entry[i] = SkuaNoise(x->map->rstart + i);
  PetscCall(VecRestoreArrayWrite(x, &entry));
  PetscCall(data->on_host.mult(A, x, y));
  PetscCall(VecGetArrayRead(y, &result));
  *fingerprint = skua_host_fingerprint(y->map->n, result, SkuaDeviceThreads());
  PetscCall(VecRestoreArrayRead(y, &result));
  PetscCall(VecDestroy(&x));
  PetscCall(VecDestroy(&y));
  PetscFunctionReturn(PETSC_SUCCESS);
}

/* Without the program's options, or -mat_view would show the copy too. */
PetscErrorCode SkuaMatCopyAsAIJ(Mat A, Mat *copy)
{
  PetscOptions none;

  PetscFunctionBegin;
  PetscCall(MatDestroy(copy));
  PetscCall(PetscOptionsCreate(&none));
  PetscCall(PetscOptionsPush(none));
  const PetscErrorCode error = MatConvert(A, MATAIJ, MAT_INITIAL_MATRIX, copy);
  PetscCall(PetscOptionsPop());
  PetscCall(PetscOptionsDestroy(&none));
  PetscCall(error);
  PetscFunctionReturn(PETSC_SUCCESS);
}

static PetscErrorCode Refresh(Mat A, StandIn *data)
{
  uint64_t fingerprint = 0;

  PetscFunctionBegin;
  if (!skua_settings.trust_state) PetscCall(Probe(A, data, &fingerprint));
  PetscBool same = (PetscBool)(data->copy && data->state == A->hdr.state && data->fingerprint == fingerprint);
  PetscCall(SkuaOnAllRanks(A, &same));
  if (!same) {
    PetscCall(SkuaMatCopyAsAIJ(A, &data->copy));
    PetscCall(SkuaMatAttach(data->copy));
  }
  data->state       = A->hdr.state;
  data->fingerprint = fingerprint;
  data->suspect     = PETSC_FALSE;
  PetscFunctionReturn(PETSC_SUCCESS);
}

#define ON_EITHER_SIDE(NAME, SLOT, PARAMETERS, ...) \
  static PetscErrorCode NAME PARAMETERS \
  { \
    StandIn *data; \
\
    PetscFunctionBegin; \
    PetscCall(SkuaObjectGetData((PetscObject)A, STAND_IN, (void **)&data)); \
    PetscCall(SkuaVecAdoptOperand(x)); \
    PetscCall(SkuaVecAdoptOperand(y)); \
    if (SkuaVecIsAttached(x) || SkuaVecIsAttached(y)) { \
      if (data->suspect || A->hdr.state != data->state) PetscCall(Refresh(A, data)); \
      PetscUseTypeMethod(data->copy, SLOT, __VA_ARGS__); \
    } else PetscCall(data->on_host.SLOT(A, __VA_ARGS__)); \
    PetscFunctionReturn(PETSC_SUCCESS); \
  }

ON_EITHER_SIDE(MatMult_StandIn, mult, (Mat A, Vec x, Vec y), x, y)
ON_EITHER_SIDE(MatMultAdd_StandIn, multadd, (Mat A, Vec x, Vec z, Vec y), x, z, y)
ON_EITHER_SIDE(MatMultTranspose_StandIn, multtranspose, (Mat A, Vec x, Vec y), x, y)
ON_EITHER_SIDE(MatMultTransposeAdd_StandIn, multtransposeadd, (Mat A, Vec x, Vec z, Vec y), x, z, y)

static const struct _MatOps StandInOps = {
    .mult             = MatMult_StandIn,
    .multadd          = MatMultAdd_StandIn,
    .multtranspose    = MatMultTranspose_StandIn,
    .multtransposeadd = MatMultTransposeAdd_StandIn,
};

PetscErrorCode SkuaMatBeginStandIn(Mat A)
{
  StandIn *data;

  PetscFunctionBegin;
  PetscCall(SkuaObjectEnsureData((PetscObject)A, STAND_IN, sizeof(*data), ClearStandIn, &data));
  data->suspect = PETSC_TRUE;
  data->on_host = *A->ops;
  SkuaOverride(A->ops, &StandInOps, sizeof(StandInOps));
  PetscFunctionReturn(PETSC_SUCCESS);
}

void SkuaMatEndStandIn(Mat A, const struct _MatOps *original)
{
  SkuaRevert(A->ops, &StandInOps, original, sizeof(StandInOps));
}
