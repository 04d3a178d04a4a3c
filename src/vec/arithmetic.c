/* Element-wise operations. Like PETSc's own, they do not read a vector whose factor is zero, so a NaN in it goes away. */
#include "interop/vector/elementwise.h"
#include "vec/borrow/adoption.h"
#include "vec/impl.h"

/* An operation of elementwise.h, on vectors. */
typedef struct {
  skua_formula formula;
  Vec          in[SKUA_MOST_INPUTS];
  PetscScalar  factor[3];
  int          flops; /* for each entry */
} Formula;

static PetscErrorCode Assign(Vec out, Formula f)
{
  const SkuaGroup      group     = SkuaVecGetGroup(out);
  skua_operation       operation = {.formula = f.formula, .factor = {f.factor[0], f.factor[1], f.factor[2]}};
  const PetscInt       n         = SkuaGroupLength(group, out->map);
  PetscScalar        **in        = (PetscScalar **)operation.in;
  const PetscLogDouble flops     = (PetscLogDouble)f.flops * out->map->n;

  PetscFunctionBegin;
  for (int k = 0; k < SKUA_MOST_INPUTS && f.in[k]; k++) PetscCall(SkuaVecOpenIn(group, f.in[k], SKUA_READ, &in[k]));
  PetscCall(SkuaVecOpenIn(group, out, SKUA_WRITE, &operation.out));
  SkuaDriveDevice(group, out, skua_elementwise(n, &operation));
  PetscCall(SkuaVecCloseIn(group, out, SKUA_WRITE, &operation.out));
  for (int k = 0; k < SKUA_MOST_INPUTS && f.in[k]; k++) PetscCall(SkuaVecCloseIn(group, f.in[k], SKUA_READ, &in[k]));
  PetscCall(PetscLogFlops(flops));
  PetscFunctionReturn(PETSC_SUCCESS);
}

/* out = a x + b y + c z, without the terms whose factor is zero. */
static PetscErrorCode Combine(Vec out, PetscScalar a, Vec x, PetscScalar b, Vec y, PetscScalar c, Vec z)
{
  const skua_formula of_terms[] = {SKUA_SET, SKUA_COMBINE_1, SKUA_COMBINE_2, SKUA_COMBINE_3};
  const PetscScalar  factors[]  = {a, b, c};
  const Vec          vectors[]  = {x, y, z};
  Formula            f          = {.flops = 0};
  int                terms      = 0;

  for (int k = 0; k < 3; k++) {
    if (factors[k] == 0) continue;
    f.flops += (terms > 0) + (factors[k] != 1);
    f.in[terms]       = vectors[k];
    f.factor[terms++] = factors[k];
  }
  f.formula = of_terms[terms];
  return Assign(out, f);
}

static PetscErrorCode VecSet_Skua(Vec x, PetscScalar alpha)
{
  return Assign(x, (Formula){SKUA_SET, .factor = {alpha}});
}

static PetscErrorCode VecCopy_Skua(Vec x, Vec y)
{
  return Assign(y, (Formula){SKUA_COPY, .in = {x}});
}

static PetscErrorCode VecShift_Skua(Vec x, PetscScalar alpha)
{
  return Assign(x, (Formula){SKUA_SHIFT, .in = {x}, .factor = {alpha}, .flops = 1});
}

static PetscErrorCode VecScale_Skua(Vec x, PetscScalar alpha)
{
  return Combine(x, alpha, x, 0, NULL, 0, NULL);
}

static PetscErrorCode VecAXPY_Skua(Vec y, PetscScalar alpha, Vec x)
{
  PetscFunctionBegin;
  if (SkuaVecGetRegime().adopts_terms_of == y) PetscCall(SkuaVecAdopt(x));
  PetscCall(Combine(y, alpha, x, 1, y, 0, NULL));
  PetscFunctionReturn(PETSC_SUCCESS);
}

static PetscErrorCode VecAYPX_Skua(Vec y, PetscScalar beta, Vec x)
{
  return Combine(y, beta, y, 1, x, 0, NULL);
}

static PetscErrorCode VecAXPBY_Skua(Vec y, PetscScalar alpha, PetscScalar beta, Vec x)
{
  return Combine(y, alpha, x, beta, y, 0, NULL);
}

static PetscErrorCode VecWAXPY_Skua(Vec w, PetscScalar alpha, Vec x, Vec y)
{
  return Combine(w, alpha, x, 1, y, 0, NULL);
}

static PetscErrorCode VecAXPBYPCZ_Skua(Vec z, PetscScalar alpha, PetscScalar beta, PetscScalar gamma, Vec x, Vec y)
{
  return Combine(z, alpha, x, beta, y, gamma, z);
}

/* Three vectors at a time; the steps then share a kernel, so y crosses the memory bus once. */
static PetscErrorCode VecMAXPY_Skua(Vec y, PetscInt count, const PetscScalar *alpha, Vec *x)
{
  PetscInt k = count % 3;

  PetscFunctionBegin;
  if (k == 1) PetscCall(Assign(y, (Formula){SKUA_COMBINE_2, {x[0], y}, {alpha[0], 1}, 2}));
  if (k == 2) PetscCall(Assign(y, (Formula){SKUA_COMBINE_3, {x[0], x[1], y}, {alpha[0], alpha[1], 1}, 4}));
  for (; k < count; k += 3)
    PetscCall(Assign(y, (Formula){SKUA_ADD_3, {x[k], x[k + 1], x[k + 2], y}, {alpha[k], alpha[k + 1], alpha[k + 2]}, 6}));
  PetscFunctionReturn(PETSC_SUCCESS);
}

PETSC_UNUSED static PetscErrorCode VecMAXPBY_Skua(Vec y, PetscInt count, const PetscScalar *alpha, PetscScalar beta, Vec *x)
{
  PetscFunctionBegin;
  if (beta != 1) PetscCall(VecScale_Skua(y, beta));
  PetscCall(VecMAXPY_Skua(y, count, alpha, x));
  PetscFunctionReturn(PETSC_SUCCESS);
}

static PetscErrorCode VecPointwiseMult_Skua(Vec w, Vec x, Vec y)
{
  PetscFunctionBegin;
  if (SkuaVecGetRegime().adopts_factors) PetscCall(SkuaVecAdopt(y));
  PetscCall(Assign(w, (Formula){SKUA_MULTIPLY, .in = {x, y}, .flops = 1}));
  PetscFunctionReturn(PETSC_SUCCESS);
}

static PetscErrorCode VecPointwiseDivide_Skua(Vec w, Vec x, Vec y)
{
  return Assign(w, (Formula){SKUA_DIVIDE, .in = {x, y}, .factor = {SKUA_ZERO_BY_ZERO}, .flops = 1});
}

static PetscErrorCode VecPointwiseMax_Skua(Vec w, Vec x, Vec y)
{
  return Assign(w, (Formula){SKUA_MAX, .in = {x, y}});
}

static PetscErrorCode VecPointwiseMin_Skua(Vec w, Vec x, Vec y)
{
  return Assign(w, (Formula){SKUA_MIN, .in = {x, y}});
}

static PetscErrorCode VecPointwiseMaxAbs_Skua(Vec w, Vec x, Vec y)
{
  return Assign(w, (Formula){SKUA_MAX_ABS, .in = {x, y}});
}

static PetscErrorCode VecReciprocal_Skua(Vec x)
{
  return Assign(x, (Formula){SKUA_RECIPROCAL, .in = {x}, .flops = 1});
}

static PetscErrorCode VecAbs_Skua(Vec x)
{
  return Assign(x, (Formula){SKUA_ABS, .in = {x}});
}

static PetscErrorCode VecSqrtAbs_Skua(Vec x)
{
  return Assign(x, (Formula){SKUA_SQRT_ABS, .in = {x}, .flops = 1});
}

/* For real scalars, PETSc's own would still fetch the array. */
static PetscErrorCode VecConjugate_Skua(Vec x)
{
  return SKUA_COMPLEX ? Assign(x, (Formula){SKUA_CONJUGATE, .in = {x}}) : PETSC_SUCCESS;
}

static PetscErrorCode VecSwap_Skua(Vec x, Vec y)
{
  const SkuaGroup group = SkuaVecGetGroup(x);
  PetscScalar    *xd, *yd;

  PetscFunctionBegin;
  PetscCall(SkuaVecOpenIn(group, x, SKUA_READ_WRITE, &xd));
  PetscCall(SkuaVecOpenIn(group, y, SKUA_READ_WRITE, &yd));
  SkuaDriveDevice(group, x, skua_swap(SkuaGroupLength(group, x->map), xd, yd));
  PetscCall(SkuaVecCloseIn(group, y, SKUA_READ_WRITE, &yd));
  PetscCall(SkuaVecCloseIn(group, x, SKUA_READ_WRITE, &xd));
  PetscFunctionReturn(PETSC_SUCCESS);
}

PetscErrorCode SkuaVecStrideSet(Vec v, PetscInt start, PetscScalar value)
{
  PetscInt     block_size;
  PetscScalar *vd;

  PetscFunctionBegin;
  PetscCall(VecGetBlockSize(v, &block_size));
  PetscCheck(start >= 0 && start < block_size, PETSC_COMM_SELF, PETSC_ERR_ARG_OUTOFRANGE,
             "Component %" PetscInt_FMT " is not in a block of size %" PetscInt_FMT, start, block_size);
  PetscCall(SkuaVecGetDeviceArray(v, &vd));
  if (vd) SkuaCallDevice(v, skua_fill_strided(v->map->n / block_size, block_size, value, vd + start));
  PetscCall(SkuaVecRestoreDeviceArray(v, &vd));
  PetscFunctionReturn(PETSC_SUCCESS);
}

const struct _VecOps SkuaVecArithmeticOps = {.set             = VecSet_Skua,
                                             .copy            = VecCopy_Skua,
                                             .swap            = VecSwap_Skua,
                                             .shift           = VecShift_Skua,
                                             .scale           = VecScale_Skua,
                                             .axpy            = VecAXPY_Skua,
                                             .aypx            = VecAYPX_Skua,
                                             .axpby           = VecAXPBY_Skua,
                                             .waxpy           = VecWAXPY_Skua,
                                             .axpbypcz        = VecAXPBYPCZ_Skua,
                                             .maxpy           = VecMAXPY_Skua,
                                             .pointwisemult   = VecPointwiseMult_Skua,
                                             .pointwisedivide = VecPointwiseDivide_Skua,
                                             .pointwisemax    = VecPointwiseMax_Skua,
                                             .pointwisemin    = VecPointwiseMin_Skua,
                                             .pointwisemaxabs = VecPointwiseMaxAbs_Skua,
                                             .reciprocal      = VecReciprocal_Skua,
                                             .abs             = VecAbs_Skua,
                                             .sqrt            = VecSqrtAbs_Skua,
                                             .conjugate       = VecConjugate_Skua,
                                             SKUA_VEC_MAXPBY_OP(VecMAXPBY_Skua)};
