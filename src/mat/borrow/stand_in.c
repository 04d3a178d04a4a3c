/* Skua has kernels for aij alone. PETSc's other sparse formats keep their arrays private, so a change in them is seen by
   multiplying one fixed vector, which PETSc does to the same bits each time. */
#include "interop/layout/fingerprint.h"
#include "mat/borrow/stand_in.h"
#include "mat/twin/twin.h"
#include "vec/borrow/adoption.h"

#define STAND_IN "Skua_MatStandIn"

typedef struct {
  SkuaGroup        group;
  PetscBool        is_aij; /* and so needs no copy */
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

static PetscErrorCode RefreshCopy(Mat A, StandIn *data)
{
  uint64_t fingerprint = 0;

  PetscFunctionBegin;
  if (!skua_settings.trust_state) PetscCall(Probe(A, data, &fingerprint));
  PetscBool same = (PetscBool)(data->copy && data->state == A->hdr.state && data->fingerprint == fingerprint);
  PetscCall(SkuaOnAllRanks(A, &same));
  if (!same) PetscCall(SkuaMatCopyAsAIJ(A, &data->copy));
  data->fingerprint = fingerprint;
  PetscFunctionReturn(PETSC_SUCCESS);
}

static PetscErrorCode Refresh(Mat A, StandIn *data)
{
  PetscFunctionBegin;
  if (!data->suspect && A->hdr.state == data->state) PetscFunctionReturn(PETSC_SUCCESS);
  if (!data->is_aij) PetscCall(RefreshCopy(A, data));
  PetscCall(data->group ? SkuaMatHandOver(data->group, data->is_aij ? A : data->copy, NULL) : SkuaMatAttach(data->copy));
  data->state   = A->hdr.state;
  data->suspect = PETSC_FALSE;
  PetscFunctionReturn(PETSC_SUCCESS);
}

/* y = z + op(A) x by one of four operations in the table, where z may be NULL. */
static PetscErrorCode MultiplyBy(const struct _MatOps *ops, Mat A, PetscBool transposed, Vec x, Vec z, Vec y)
{
  return z ? (transposed ? ops->multtransposeadd : ops->multadd)(A, x, z, y) : (transposed ? ops->multtranspose : ops->mult)(A, x, y);
}

static PetscErrorCode Multiply(Mat A, PetscBool transposed, Vec x, Vec z, Vec y)
{
  StandIn *data;

  PetscFunctionBegin;
  PetscCall(SkuaObjectGetData((PetscObject)A, STAND_IN, (void **)&data));
  PetscCall(SkuaVecAdoptOperand(x));
  PetscCall(SkuaVecAdoptOperand(z));
  PetscCall(SkuaVecAdoptOperand(y));
  if (!SkuaVecIsAttached(x) && !SkuaVecIsAttached(y)) {
    PetscCall(MultiplyBy(&data->on_host, A, transposed, x, z, y));
    PetscFunctionReturn(PETSC_SUCCESS);
  }
  PetscCall(Refresh(A, data));
  const Mat aij = data->is_aij ? A : data->copy;
  PetscCheck(aij, PETSC_COMM_SELF, PETSC_ERR_PLIB, "The matrix has no stand-in");
  PetscCall(data->group ? SkuaMatMultiplyTwin(aij, transposed, 1, x, z, y) : MultiplyBy(aij->ops, aij, transposed, x, z, y));
  PetscFunctionReturn(PETSC_SUCCESS);
}

static PetscErrorCode MatMult_StandIn(Mat A, Vec x, Vec y)
{
  return Multiply(A, PETSC_FALSE, x, NULL, y);
}

static PetscErrorCode MatMultAdd_StandIn(Mat A, Vec x, Vec z, Vec y)
{
  return Multiply(A, PETSC_FALSE, x, z, y);
}

static PetscErrorCode MatMultTranspose_StandIn(Mat A, Vec x, Vec y)
{
  return Multiply(A, PETSC_TRUE, x, NULL, y);
}

static PetscErrorCode MatMultTransposeAdd_StandIn(Mat A, Vec x, Vec z, Vec y)
{
  return Multiply(A, PETSC_TRUE, x, z, y);
}

/* Only a sweep from a guess needs the whole matrix. */
static PetscErrorCode MatSOR_StandIn(Mat A, Vec b, PetscReal omega, MatSORType type, PetscReal shift, PetscInt its, PetscInt local_its,
                                     Vec x)
{
  PetscBool done = PETSC_FALSE;
  StandIn  *data;

  PetscFunctionBegin;
  PetscCall(SkuaObjectGetData((PetscObject)A, STAND_IN, (void **)&data));
  if (SkuaVecIsAttached(x)) {
    if (its > 1 || !(type & SOR_ZERO_INITIAL_GUESS)) PetscCall(Refresh(A, data));
    PetscCall(SkuaMatRelaxTwin(A, b, omega, type, shift, its, local_its, x, &done));
  }
  if (!done) PetscCall(data->on_host.sor(A, b, omega, type, shift, its, local_its, x));
  PetscFunctionReturn(PETSC_SUCCESS);
}

static const struct _MatOps AijOps = {.sor = MatSOR_StandIn};

static const struct _MatOps StandInOps = {
    .mult             = MatMult_StandIn,
    .multadd          = MatMultAdd_StandIn,
    .multtranspose    = MatMultTranspose_StandIn,
    .multtransposeadd = MatMultTransposeAdd_StandIn,
};

PetscErrorCode SkuaMatBeginStandIn(SkuaGroup group, Mat A)
{
  StandIn *data;

  PetscFunctionBegin;
  PetscCall(SkuaObjectEnsureData((PetscObject)A, STAND_IN, sizeof(*data), ClearStandIn, &data));
  PetscCall(SkuaMatIsReadable(A, &data->is_aij));
  data->group   = group;
  data->suspect = PETSC_TRUE;
  data->on_host = *A->ops;
  SkuaOverride(A->ops, &StandInOps, sizeof(StandInOps));
  /* baij has these of its own. Without them, PETSc conjugates around the transposed multiply. */
  A->ops->multhermitiantranspose    = NULL;
  A->ops->multhermitiantransposeadd = NULL;
  if (data->is_aij) SkuaOverride(A->ops, &AijOps, sizeof(AijOps));
  PetscFunctionReturn(PETSC_SUCCESS);
}

void SkuaMatEndStandIn(Mat A, const struct _MatOps *original)
{
  SkuaRevert(A->ops, &StandInOps, original, sizeof(StandInOps));
  SkuaRevert(A->ops, &AijOps, original, sizeof(AijOps));
  A->ops->multhermitiantranspose    = original->multhermitiantranspose;
  A->ops->multhermitiantransposeadd = original->multhermitiantransposeadd;
}
