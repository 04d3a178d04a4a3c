/* Dot products, norms, extremes and sums: a kernel on each rank, then one exchange. */
#include "interop/vector/norms.h"
#include "interop/primitives/scan.h"
#include "vec/impl.h"

/* MPI's own maximum may drop a NaN, and a sum of squares may overflow. */
static struct {
  MPI_Op max, hypot;
} joins = {MPI_OP_NULL, MPI_OP_NULL};

static void NanMax(void *in, void *inout, int *count, PETSC_UNUSED MPI_Datatype *type)
{
  const PetscReal *a = in;
  PetscReal       *b = inout;

  for (int i = 0; i < *count; i++)
    if (a[i] > b[i] || isnan(a[i])) b[i] = a[i];
}

static void NanHypot(void *in, void *inout, int *count, PETSC_UNUSED MPI_Datatype *type)
{
  const PetscReal *a = in;
  PetscReal       *b = inout;

  for (int i = 0; i < *count; i++) b[i] = isnan(a[i]) || isnan(b[i]) ? NAN : hypot(fmax(a[i], b[i]), fmin(a[i], b[i]));
}

static PetscErrorCode CreateMpiOps(void)
{
  PetscFunctionBegin;
  if (joins.max != MPI_OP_NULL) PetscFunctionReturn(PETSC_SUCCESS);
  PetscCallMPI(MPI_Op_create(NanMax, 1, &joins.max));
  PetscCallMPI(MPI_Op_create(NanHypot, 1, &joins.hypot));
  PetscFunctionReturn(PETSC_SUCCESS);
}

PetscErrorCode SkuaVecFinalizeReductions(void)
{
  PetscFunctionBegin;
  if (joins.max == MPI_OP_NULL) PetscFunctionReturn(PETSC_SUCCESS);
  PetscCallMPI(MPI_Op_free(&joins.max));
  PetscCallMPI(MPI_Op_free(&joins.hypot));
  PetscFunctionReturn(PETSC_SUCCESS);
}

static PetscErrorCode JoinRanks(MPI_Comm comm, void *values, PetscInt count, MPI_Datatype type, MPI_Op op)
{
  PetscMPIInt size, length;

  PetscFunctionBegin;
  PetscCallMPI(MPI_Comm_size(comm, &size));
  PetscCall(PetscMPIIntCast(count, &length));
  if (size > 1) PetscCallMPI(MPI_Allreduce(MPI_IN_PLACE, values, length, type, op, comm));
  PetscFunctionReturn(PETSC_SUCCESS);
}

/* What a rank that has not driven adds to a reduction: nothing, or a NaN if it has failed to. */
static PetscReal IdleShare(SkuaGroup group)
{
  return group->failure ? NAN : 0;
}

/* All ranks get that NaN, and so know when to ask for the error. */
static PetscErrorCode NoticeFailure(Vec x, PetscReal joined)
{
  return isnan(joined) ? SkuaGroupAgree(SkuaVecGetGroup(x)) : PETSC_SUCCESS;
}

static PetscErrorCode LocalDots(Vec x, bool bilinear, PetscInt count, const Vec y[], PetscScalar *dots)
{
  const SkuaGroup group = SkuaVecGetGroup(x);
  enum { AT_ONCE = 64 };
  PetscScalar *xd, *yd[AT_ONCE];

  PetscFunctionBegin;
  PetscCall(SkuaVecOpenIn(group, x, SKUA_READ, &xd));
  for (PetscInt first = 0; first < count; first += AT_ONCE) {
    const PetscInt now = PetscMin(AT_ONCE, count - first);

    for (PetscInt k = 0; k < now; k++) PetscCall(SkuaVecOpenIn(group, y[first + k], SKUA_READ, &yd[k]));
    SkuaDriveDevice(group, x, skua_dots(SkuaGroupLength(group, x->map), bilinear, xd, now, (const PetscScalar *const *)yd, dots + first));
    for (PetscInt k = 0; k < now; k++) PetscCall(SkuaVecCloseIn(group, y[first + k], SKUA_READ, &yd[k]));
  }
  PetscCall(SkuaVecCloseIn(group, x, SKUA_READ, &xd));
  for (PetscInt k = 0; k < count && !SkuaGroupDrives(group); k++) dots[k] = IdleShare(group);
  PetscCall(PetscLogFlops(count * PetscMax(2.0 * x->map->n - 1, 0.0)));
  PetscFunctionReturn(PETSC_SUCCESS);
}

static PetscErrorCode Dots(Vec x, bool bilinear, PetscInt count, const Vec y[], PetscScalar *dots)
{
  PetscFunctionBegin;
  PetscCall(LocalDots(x, bilinear, count, y, dots));
  PetscCall(JoinRanks(x->hdr.comm, dots, count, MPIU_SCALAR, MPI_SUM));
  if (count) PetscCall(NoticeFailure(x, PetscRealPart(*dots)));
  PetscFunctionReturn(PETSC_SUCCESS);
}

static PetscErrorCode VecDot_Skua(Vec x, Vec y, PetscScalar *dot)
{
  return Dots(x, false, 1, &y, dot);
}

static PetscErrorCode VecMDot_Skua(Vec x, PetscInt count, const Vec y[], PetscScalar *dots)
{
  return Dots(x, false, count, y, dots);
}

static PetscErrorCode VecTDot_Skua(Vec x, Vec y, PetscScalar *dot)
{
  return Dots(x, true, 1, &y, dot);
}

static PetscErrorCode VecMTDot_Skua(Vec x, PetscInt count, const Vec y[], PetscScalar *dots)
{
  return Dots(x, true, count, y, dots);
}

static PetscErrorCode VecDotLocal_Skua(Vec x, Vec y, PetscScalar *dot)
{
  return LocalDots(x, false, 1, &y, dot);
}

static PetscErrorCode VecMDotLocal_Skua(Vec x, PetscInt count, const Vec y[], PetscScalar *dots)
{
  return LocalDots(x, false, count, y, dots);
}

static PetscErrorCode VecTDotLocal_Skua(Vec x, Vec y, PetscScalar *dot)
{
  return LocalDots(x, true, 1, &y, dot);
}

static PetscErrorCode VecMTDotLocal_Skua(Vec x, PetscInt count, const Vec y[], PetscScalar *dots)
{
  return LocalDots(x, true, count, y, dots);
}

static PetscErrorCode VecDotNorm2_Skua(Vec s, Vec t, PetscScalar *dot, PetscScalar *square)
{
  PetscScalar dots[2];

  PetscFunctionBegin;
  PetscCall(VecMDot_Skua(t, 2, (Vec[]){s, t}, dots));
  *dot    = PetscConj(dots[0]);
  *square = dots[1];
  PetscFunctionReturn(PETSC_SUCCESS);
}

static PetscErrorCode Reduce(Vec x, skua_status (*kernel)(skua_index, const skua_scalar *, skua_real *), int flops, PetscReal *result)
{
  const SkuaGroup group = SkuaVecGetGroup(x);
  PetscScalar    *xd;

  PetscFunctionBegin;
  PetscCall(SkuaVecOpenIn(group, x, SKUA_READ, &xd));
  SkuaDriveDevice(group, x, kernel(SkuaGroupLength(group, x->map), xd, result));
  PetscCall(SkuaVecCloseIn(group, x, SKUA_READ, &xd));
  if (!SkuaGroupDrives(group)) *result = IdleShare(group);
  PetscCall(PetscLogFlops(PetscMax((PetscLogDouble)flops * x->map->n - 1, 0.0)));
  PetscFunctionReturn(PETSC_SUCCESS);
}

/* VecSum() joins the ranks itself. */
static PetscErrorCode VecSumLocal_Skua(Vec x, PetscScalar *sum)
{
  const SkuaGroup group = SkuaVecGetGroup(x);
  PetscScalar    *xd;

  PetscFunctionBegin;
  PetscCall(SkuaVecOpenIn(group, x, SKUA_READ, &xd));
  SkuaDriveDevice(group, x, skua_sum(SkuaGroupLength(group, x->map), xd, sum));
  PetscCall(SkuaVecCloseIn(group, x, SKUA_READ, &xd));
  if (!SkuaGroupDrives(group)) *sum = IdleShare(group);
  PetscCall(PetscLogFlops(PetscMax(x->map->n - 1.0, 0.0)));
  PetscFunctionReturn(PETSC_SUCCESS);
}

static PetscErrorCode VecNormLocal_Skua(Vec x, NormType type, PetscReal *norm)
{
  PetscFunctionBegin;
  if (type == NORM_INFINITY) PetscCall(Reduce(x, skua_norm_max, 0, norm));
  if (type == NORM_1 || type == NORM_1_AND_2) PetscCall(Reduce(x, skua_norm_1, 1, norm++));
  if (type != NORM_1 && type != NORM_INFINITY) PetscCall(Reduce(x, skua_norm_2, 2, norm));
  PetscFunctionReturn(PETSC_SUCCESS);
}

PetscErrorCode SkuaJoinNorms(MPI_Comm comm, NormType type, PetscReal *norm)
{
  PetscFunctionBegin;
  PetscCall(CreateMpiOps());
  if (type == NORM_1 || type == NORM_1_AND_2) PetscCall(JoinRanks(comm, norm++, 1, MPIU_REAL, MPI_SUM));
  if (type != NORM_1) PetscCall(JoinRanks(comm, norm, 1, MPIU_REAL, type == NORM_INFINITY ? joins.max : joins.hypot));
  PetscFunctionReturn(PETSC_SUCCESS);
}

PetscErrorCode SkuaVecNormOnDevice(Vec x, NormType type, PetscReal *norm)
{
  PetscFunctionBegin;
  PetscCall(VecNormLocal_Skua(x, type, norm));
  PetscCall(SkuaJoinNorms(x->hdr.comm, type, norm));
  PetscCall(NoticeFailure(x, *norm));
  PetscFunctionReturn(PETSC_SUCCESS);
}

static PetscErrorCode VecMaxPointwiseDivide_Skua(Vec x, Vec y, PetscReal *largest)
{
  const SkuaGroup group = SkuaVecGetGroup(x);
  PetscScalar    *xd, *yd;

  PetscFunctionBegin;
  PetscCall(SkuaVecOpenIn(group, x, SKUA_READ, &xd));
  PetscCall(SkuaVecOpenIn(group, y, SKUA_READ, &yd));
  SkuaDriveDevice(group, x, skua_largest_quotient(SkuaGroupLength(group, x->map), xd, yd, largest));
  PetscCall(SkuaVecCloseIn(group, y, SKUA_READ, &yd));
  PetscCall(SkuaVecCloseIn(group, x, SKUA_READ, &xd));
  if (!SkuaGroupDrives(group)) *largest = IdleShare(group);
  PetscCall(PetscLogFlops(x->map->n));
  PetscCall(SkuaJoinNorms(x->hdr.comm, NORM_INFINITY, largest));
  PetscFunctionReturn(PETSC_SUCCESS);
}

/* An empty vector gives `nothing` at -1. */
static PetscErrorCode Locate(Vec x, skua_extreme extreme, PetscReal nothing, PetscInt *index, PetscReal *value)
{
  const PetscReal sign = extreme == SKUA_SMALLEST ? -1 : 1;
  PetscReal       mine = -sign * INFINITY, best;
  PetscInt        at   = 0;
  PetscScalar    *xd;

  PetscFunctionBegin;
  PetscCall(SkuaVecOpen(x, SKUA_READ, &xd));
  if (x->map->n) SkuaCallDevice(x, skua_locate(extreme, x->map->n, xd, &at, &mine));
  PetscCall(SkuaVecClose(x, SKUA_READ, &xd));
  best = sign * mine;
  PetscCall(CreateMpiOps());
  PetscCall(JoinRanks(x->hdr.comm, &best, 1, MPIU_REAL, joins.max));
  *value = x->map->N ? sign * best : nothing;
  if (!index) PetscFunctionReturn(PETSC_SUCCESS);
  *index = x->map->n && (mine == *value || isnan(mine)) ? x->map->rstart + at : x->map->N;
  PetscCall(JoinRanks(x->hdr.comm, index, 1, MPIU_INT, MPI_MIN));
  if (!x->map->N) *index = -1;
  PetscFunctionReturn(PETSC_SUCCESS);
}

/* No iteration looks for an extreme, so a group leaves that to the host. PETSc would not fetch the array on a rank without rows. */
static PetscErrorCode FindExtreme(Vec x, PetscBool largest, PetscInt *index, PetscReal *value)
{
  Vec_Skua *state;

  PetscFunctionBegin;
  if (SkuaVecGetGroup(x) && !SkuaVecIsNamed(x)) {
    PetscCall(SkuaVecGetState(x, &state));
    PetscCall(SkuaVecMoveToHost(x, state));
    PetscCall((largest ? state->standard.max : state->standard.min)(x, index, value));
  } else PetscCall(Locate(x, largest ? SKUA_LARGEST : SKUA_SMALLEST, largest ? PETSC_MIN_REAL : PETSC_MAX_REAL, index, value));
  PetscFunctionReturn(PETSC_SUCCESS);
}

static PetscErrorCode VecMax_Skua(Vec x, PetscInt *index, PetscReal *value)
{
  return FindExtreme(x, PETSC_TRUE, index, value);
}

static PetscErrorCode VecMin_Skua(Vec x, PetscInt *index, PetscReal *value)
{
  return FindExtreme(x, PETSC_FALSE, index, value);
}

PetscErrorCode SkuaVecMaxAbs(Vec x, PetscInt *index, PetscReal *value)
{
  PetscFunctionBegin;
  PetscValidHeaderSpecific(x, VEC_CLASSID, 1);
  PetscCheck(value, PETSC_COMM_SELF, PETSC_ERR_ARG_NULL, "The value's address is NULL");
  PetscCall(Locate(x, SKUA_LARGEST_MAGNITUDE, 0, index, value));
  PetscFunctionReturn(PETSC_SUCCESS);
}

/* The sum of x over the ranks before this one. */
static PetscErrorCode SumOfEarlierRanks(Vec x, PetscScalar *sum)
{
  const MPI_Comm comm = PetscObjectComm((PetscObject)x);
  PetscMPIInt    size, rank;
  PetscScalar    mine = 0;

  PetscFunctionBegin;
  PetscCallMPI(MPI_Comm_size(comm, &size));
  PetscCallMPI(MPI_Comm_rank(comm, &rank));
  if (rank < size - 1) PetscCall(VecSumLocal_Skua(x, &mine));
  PetscCallMPI(MPI_Exscan(&mine, sum, 1, MPIU_SCALAR, MPI_SUM, comm));
  if (rank == 0) *sum = 0;
  PetscFunctionReturn(PETSC_SUCCESS);
}

PetscErrorCode SkuaVecCumulativeSum(Vec x, SkuaScanType type, Vec y)
{
  PetscScalar *xd, *yd, offset, total;

  PetscFunctionBegin;
  PetscValidHeaderSpecific(x, VEC_CLASSID, 1);
  PetscValidHeaderSpecific(y, VEC_CLASSID, 3);
  PetscCheck(type == SKUA_SCAN_INCLUSIVE || type == SKUA_SCAN_EXCLUSIVE, PETSC_COMM_SELF, PETSC_ERR_ARG_OUTOFRANGE, "%d is no SkuaScanType",
             (int)type);
  VecCheckSameSize(x, 1, y, 3);
  PetscCall(VecSetErrorIfLocked(y, 3));
  PetscCall(SumOfEarlierRanks(x, &offset));
  PetscCall(SkuaVecOpen(x, SKUA_READ, &xd));
  PetscCall(SkuaVecOpen(y, SKUA_WRITE, &yd));
  SkuaCallDevice(y, skua_scan_scalars(x->map->n, type == SKUA_SCAN_INCLUSIVE, offset, xd, yd, &total));
  PetscCall(SkuaVecClose(y, SKUA_WRITE, &yd));
  PetscCall(SkuaVecClose(x, SKUA_READ, &xd));
  PetscCall(PetscLogFlops(x->map->n));
  PetscFunctionReturn(PETSC_SUCCESS);
}

/* The _local slots serve split-phase reductions. */
const struct _VecOps SkuaVecReductionOps = {
    .dot                = VecDot_Skua,
    .tdot               = VecTDot_Skua,
    .mdot               = VecMDot_Skua,
    .mtdot              = VecMTDot_Skua,
    .dotnorm2           = VecDotNorm2_Skua,
    .norm               = SkuaVecNormOnDevice,
    .max                = VecMax_Skua,
    .min                = VecMin_Skua,
    .maxpointwisedivide = VecMaxPointwiseDivide_Skua,
    .sum                = VecSumLocal_Skua,
    .dot_local          = VecDotLocal_Skua,
    .tdot_local         = VecTDotLocal_Skua,
    .mdot_local         = VecMDotLocal_Skua,
    .mtdot_local        = VecMTDotLocal_Skua,
    .norm_local         = VecNormLocal_Skua,
};
