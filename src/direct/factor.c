/* LU and Cholesky of the MatSolverType skua. The program has named no other solver, so what the device hands back goes to the best one
   that this PETSc has. */
#include "direct/direct.h"
#include "mat/assembly/aij_copy.h"
#include "mat/mirror/attach.h"

#include <petsc/private/pcimpl.h>
#include <petscksp.h>

#define KEPT_ON_HOST "Skua_PCKeptOnHost"

typedef struct {
  SkuaDirect        direct;
  SkuaDirectOutcome outcome;
  PetscBool         new_pattern;
  MatFactorInfo     info;
  PetscBool         error_if_failure;
  PC                host, host_factor; /* the second is the first, or the one inside it. Both are NULL while the device serves */
} Factor;

PetscErrorCode SkuaPCKeepOnHost(PC pc)
{
  char *mark;

  return SkuaObjectEnsureData((PetscObject)pc, KEPT_ON_HOST, sizeof(*mark), NULL, &mark);
}

PetscErrorCode SkuaPCIsKeptOnHost(PC pc, PetscBool *kept)
{
  void *mark;

  PetscFunctionBegin;
  PetscCall(SkuaObjectGetData((PetscObject)pc, KEPT_ON_HOST, &mark));
  *kept = (PetscBool)(mark != NULL);
  PetscFunctionReturn(PETSC_SUCCESS);
}

SkuaDirectOutcome SkuaFactorGetOutcome(Mat F)
{
  return ((const Factor *)F->data)->outcome;
}

/* Those that pivot come first. It is NULL if none can factor A. */
static PetscErrorCode FindHostPackage(Mat A, MatFactorType type, MatSolverType *package)
{
  const MatSolverType packages[]                      = {MATSOLVERMUMPS, MATSOLVERSUPERLU_DIST, MATSOLVERUMFPACK, MATSOLVERPETSC};
  PetscErrorCode (*create)(Mat, MatFactorType, Mat *) = NULL;

  PetscFunctionBegin;
  *package = NULL;
  for (size_t k = 0; k < PETSC_STATIC_ARRAY_LENGTH(packages) && !create; k++) {
    PetscCall(MatSolverTypeGet(packages[k], A->hdr.type_name, type, NULL, NULL, &create));
    if (create) *package = packages[k];
  }
  PetscFunctionReturn(PETSC_SUCCESS);
}

/* Without a parallel package, each rank factors the whole matrix. */
static PetscErrorCode CreateHostSolver(Mat F, Mat A, Factor *factor)
{
  MatSolverType package;
  KSP           inner;

  PetscFunctionBegin;
  PetscCall(FindHostPackage(A, F->factortype, &package));
  PetscCall(PCCreate(PetscObjectComm((PetscObject)F), &factor->host));
  PetscCall(PCSetOptionsPrefix(factor->host, F->hdr.prefix));
  PetscCall(PCSetOperators(factor->host, A, A));
  factor->host_factor = factor->host;
  if (!package) {
    PetscCall(PCSetType(factor->host, PCREDUNDANT));
    PetscCall(PCRedundantGetKSP(factor->host, &inner));
    PetscCall(KSPGetPC(inner, &factor->host_factor));
  }
  PetscCall(PCSetType(factor->host_factor, F->factortype == MAT_FACTOR_LU ? PCLU : PCCHOLESKY));
  PetscCall(PCFactorSetMatSolverType(factor->host_factor, package ? package : MATSOLVERPETSC));
  PetscCall(PCFactorSetShiftType(factor->host_factor, (MatFactorShiftType)factor->info.shifttype));
  PetscCall(PCFactorSetShiftAmount(factor->host_factor, factor->info.shiftamount));
  PetscCall(PCFactorSetZeroPivot(factor->host_factor, factor->info.zeropivot));
  PetscCall(SkuaPCKeepOnHost(factor->host));
  PetscCall(SkuaPCKeepOnHost(factor->host_factor));
  /* MUMPS gives the inertia only of a real matrix, without ScaLAPACK, and if it detects null pivots. */
  if (!SKUA_COMPLEX && package && F->factortype == MAT_FACTOR_CHOLESKY) {
    Mat own;

    PetscCall(PCFactorSetUpMatSolverType(factor->host));
    PetscCall(PCFactorGetMatrix(factor->host, &own));
    PetscTryMethod(own, "MatMumpsSetIcntl_C", (Mat, PetscInt, PetscInt), (own, 13, 1));
    PetscTryMethod(own, "MatMumpsSetIcntl_C", (Mat, PetscInt, PetscInt), (own, 24, 1));
  }
  PetscFunctionReturn(PETSC_SUCCESS);
}

/* The factors must not follow a later change of A. */
static PetscErrorCode SetUpHostSolver(Mat F, Mat A, Factor *factor)
{
  PetscFunctionBegin;
  if (!factor->host) PetscCall(CreateHostSolver(F, A, factor));
  PetscCall(PCSetOperators(factor->host, A, A));
  PetscCall(PCSetErrorIfFailure(factor->host, factor->error_if_failure));
  PetscCall(PCSetReusePreconditioner(factor->host, PETSC_FALSE));
  SKUA_PC_SEEN_STATE(factor->host) = -1;
  PetscCall(PCSetUp(factor->host));
  PetscCall(PCSetReusePreconditioner(factor->host, PETSC_TRUE));
  PetscFunctionReturn(PETSC_SUCCESS);
}

/* With NULL for A, it takes the values that the device has. */
static PetscErrorCode FactorOnHost(Mat F, Mat A, Factor *factor)
{
  PetscBool is_aij = PETSC_FALSE;
  Mat       copy   = NULL;

  PetscFunctionBegin;
  if (A) PetscCall(SkuaMatIsReadable(A, &is_aij));
  if (!is_aij) {
    PetscCall(PCDestroy(&factor->host));
    PetscCall(A ? SkuaMatCopyAsAIJ(A, &copy) : SkuaDirectCopyMatrix(&factor->direct, PetscObjectComm((PetscObject)F), &copy));
  }
  const PetscErrorCode error = SetUpHostSolver(F, is_aij ? A : copy, factor);
  PetscCall(MatDestroy(&copy));
  PetscCall(error);
  PetscFunctionReturn(PETSC_SUCCESS);
}

/* A Cholesky that detects null pivots, for the inertia's sake, does not count them as a failure. */
static PetscErrorCode HandBack(Mat F, Mat A, Factor *factor)
{
  PetscInt negative, zero = 0, positive;
  Mat      own;

  PetscFunctionBegin;
  PetscCall(FactorOnHost(F, A, factor));
  SkuaDirectClear(&factor->direct);
  const PCFailedReason reason = factor->host_factor->failedreason; /* those of a factorisation have MatFactorError's numbers */
  F->factorerrortype          = reason >= PC_NOERROR && reason <= PC_FACTOR_OTHER ? (MatFactorError)reason : MAT_FACTOR_OTHER;
  if (reason || F->factortype == MAT_FACTOR_LU) PetscFunctionReturn(PETSC_SUCCESS);
  PetscCall(PCFactorGetMatrix(factor->host_factor, &own));
  if (own->ops->getinertia) PetscCall(MatGetInertia(own, &negative, &zero, &positive));
  PetscCheck(!zero || !factor->error_if_failure, PetscObjectComm((PetscObject)F), PETSC_ERR_MAT_CH_ZRPVT, "The matrix is singular");
  if (zero) F->factorerrortype = MAT_FACTOR_NUMERIC_ZEROPIVOT;
  PetscFunctionReturn(PETSC_SUCCESS);
}

static PetscErrorCode Solve(Mat F, PetscBool transposed, Vec b, Vec x)
{
  Factor *const factor = F->data;

  PetscFunctionBegin;
  PetscCheck(F->assembled, PetscObjectComm((PetscObject)F), PETSC_ERR_ORDER, "The numeric factorisation must come before a solve");
  if (factor->direct.exists) {
    PetscCall(SkuaDirectSolve(&factor->direct, transposed, b, x, &factor->outcome));
    if (!factor->outcome) PetscFunctionReturn(PETSC_SUCCESS);
    PetscCall(HandBack(F, NULL, factor));
  }
  PetscCall((transposed ? PCApplyTranspose : PCApply)(factor->host, b, x));
  PetscFunctionReturn(PETSC_SUCCESS);
}

static PetscErrorCode MatSolve_Direct(Mat F, Vec b, Vec x)
{
  return Solve(F, PETSC_FALSE, b, x);
}

static PetscErrorCode MatSolveTranspose_Direct(Mat F, Vec b, Vec x)
{
  return Solve(F, (PetscBool)(F->factortype == MAT_FACTOR_LU), b, x);
}

/* A pattern that has been handed back stays on the host, since each try costs an analysis. */
static PetscErrorCode MatFactorNumeric_Direct(Mat F, Mat A, const MatFactorInfo *info)
{
  Factor *const factor = F->data;

  PetscFunctionBegin;
  factor->info             = *info;
  factor->error_if_failure = A->erroriffailure;
  F->factorerrortype       = MAT_FACTOR_NOERROR;
  if (factor->outcome <= SKUA_DIRECT_NOT_FINITE) {
    PetscCall(PCDestroy(&factor->host));
    PetscCall(
        SkuaDirectFactor(A, (PetscBool)(F->factortype == MAT_FACTOR_CHOLESKY), factor->new_pattern, &factor->direct, &factor->outcome));
  }
  factor->new_pattern = PETSC_FALSE;
  if (factor->outcome) PetscCall(HandBack(F, A, factor));
  F->assembled = PETSC_TRUE;
  PetscFunctionReturn(PETSC_SUCCESS);
}

/* cuDSS's analysis looks at the values too, so it waits for them. */
static PetscErrorCode NoteNewPattern(Mat F, Mat A)
{
  Factor *const factor = F->data;
  PetscBool     takes;

  PetscFunctionBegin;
  PetscCall(MatHasCongruentLayouts(A, &takes));
  PetscCheck(takes, PetscObjectComm((PetscObject)A), PETSC_ERR_ARG_SIZ,
             "Skua factors a square matrix whose rows and columns are distributed alike, and this rank has %" PetscInt_FMT
             " by %" PetscInt_FMT,
             A->rmap->n, A->cmap->n);
  PetscCall(PCDestroy(&factor->host));
  factor->new_pattern = PETSC_TRUE;
  factor->outcome     = SKUA_DIRECT_SOLVES;
  F->assembled        = PETSC_FALSE;
  F->factorerrortype  = MAT_FACTOR_NOERROR;
  PetscFunctionReturn(PETSC_SUCCESS);
}

static PetscErrorCode MatLUFactorSymbolic_Direct(Mat F, Mat A, PETSC_UNUSED IS rows, PETSC_UNUSED IS columns,
                                                 PETSC_UNUSED const MatFactorInfo *info)
{
  return NoteNewPattern(F, A);
}

static PetscErrorCode MatCholeskyFactorSymbolic_Direct(Mat F, Mat A, PETSC_UNUSED IS order, PETSC_UNUSED const MatFactorInfo *info)
{
  return NoteNewPattern(F, A);
}

/* The device has an LU with its rows exchanged, which does not show the inertia. So that takes a factorisation on the host. */
static PetscErrorCode MatGetInertia_Direct(Mat F, PetscInt *negative, PetscInt *zero, PetscInt *positive)
{
  Factor *const factor = F->data;
  Mat           own;

  PetscFunctionBegin;
  if (!factor->host) PetscCall(FactorOnHost(F, NULL, factor));
  PetscCall(PCFactorGetMatrix(factor->host_factor, &own));
  PetscCall(MatGetInertia(own, negative, zero, positive));
  PetscFunctionReturn(PETSC_SUCCESS);
}

static PetscErrorCode MatGetInfo_Direct(Mat F, MatInfoType type, MatInfo *info)
{
  const SkuaDirect *const direct  = &((const Factor *)F->data)->direct;
  const PetscLogDouble    entries = (PetscLogDouble)(type == MAT_LOCAL ? SkuaCudssEntries(direct->lu.factors) : direct->factor_entries);

  *info = (MatInfo){.block_size = 1, .nz_allocated = entries, .nz_used = entries};
  return PETSC_SUCCESS;
}

static PetscErrorCode MatView_Direct(Mat F, PetscViewer viewer)
{
  const Factor *const factor = F->data;

  return factor->direct.exists ? SkuaDirectView(&factor->direct, viewer) : factor->host ? PCView(factor->host, viewer) : PETSC_SUCCESS;
}

static PetscErrorCode MatDestroy_Direct(Mat F)
{
  Factor *const factor = F->data;

  PetscFunctionBegin;
  SkuaDirectClear(&factor->direct);
  PetscCall(PCDestroy(&factor->host));
  PetscCall(PetscObjectComposeFunction((PetscObject)F, "MatFactorGetSolverType_C", NULL));
  PetscCall(PetscFree(F->data));
  PetscFunctionReturn(PETSC_SUCCESS);
}

static PetscErrorCode MatFactorGetSolverType_Direct(PETSC_UNUSED Mat F, MatSolverType *type)
{
  *type = MATSOLVERSKUA;
  return PETSC_SUCCESS;
}

/* PETSc's interface builds the solves with several right-hand sides from these. */
static const struct _MatOps operations = {
    .lufactorsymbolic       = MatLUFactorSymbolic_Direct,
    .choleskyfactorsymbolic = MatCholeskyFactorSymbolic_Direct,
    .lufactornumeric        = MatFactorNumeric_Direct,
    .choleskyfactornumeric  = MatFactorNumeric_Direct,
    .solve                  = MatSolve_Direct,
    .solvetranspose         = MatSolveTranspose_Direct,
    .getinfo                = MatGetInfo_Direct,
    .view                   = MatView_Direct,
    .destroy                = MatDestroy_Direct,
};

static PetscErrorCode MatGetFactor_Direct(Mat A, MatFactorType type, Mat *result)
{
  Factor *factor;

  PetscFunctionBegin;
  PetscCall(MatCreate(PetscObjectComm((PetscObject)A), result));
  const Mat F = *result;
  PetscCall(MatSetSizes(F, A->rmap->n, A->cmap->n, A->rmap->N, A->cmap->N));
  PetscCall(PetscObjectChangeTypeName((PetscObject)F, MATSOLVERSKUA));
  PetscCall(MatSetUp(F));
  PetscCall(PetscNew(&factor));
  F->data = factor;
  SkuaOverride(F->ops, &operations, sizeof(operations));
  if (type == MAT_FACTOR_CHOLESKY) F->ops->getinertia = MatGetInertia_Direct;
  F->factortype = type;
  PetscCall(PetscFree(F->solvertype));
  PetscCall(PetscStrallocpy(MATSOLVERSKUA, &F->solvertype));
  PetscCall(PetscObjectComposeFunction((PetscObject)F, "MatFactorGetSolverType_C", MatFactorGetSolverType_Direct));
  PetscFunctionReturn(PETSC_SUCCESS);
}

/* A name here covers the types that start with it. So aijskua has these on request, and keeps PETSc's own package by default. */
PetscErrorCode SkuaDirectRegister(void)
{
  const MatType types[] = {MATSEQAIJ, MATMPIAIJ, MATSEQBAIJ, MATMPIBAIJ, MATSEQSBAIJ, MATMPISBAIJ, MATNEST};

  PetscFunctionBegin;
  for (size_t k = 0; k < PETSC_STATIC_ARRAY_LENGTH(types); k++) {
    PetscCall(MatSolverTypeRegister(MATSOLVERSKUA, types[k], MAT_FACTOR_LU, MatGetFactor_Direct));
    PetscCall(MatSolverTypeRegister(MATSOLVERSKUA, types[k], MAT_FACTOR_CHOLESKY, MatGetFactor_Direct));
  }
  PetscFunctionReturn(PETSC_SUCCESS);
}
