/* ILU(0) and ICC(0): the MatSolverType "skua". A factor starts as one of PETSc's. If the symbolic factorisation finds it fit for the
   device, it gets Skua's operations. Otherwise PETSc's own code factors it: with fill, for a narrow matrix, or to report a missing
   diagonal. */
#include "mat/factor/factor.h"
#include "mat/factor/triangles.h"

#define FACTOR  "Skua_MatFactor"
#define DEFAULT "Skua_MatFactorDefault"

typedef struct {
  PetscBool      asked_for;            /* by name, or by the matrix's type */
  PetscBool      is_skuas, hides_name; /* for the name that it gives */
  struct _MatOps on_host;

  /* Since the last symbolic factorisation. */
  IS              order[2]; /* of the rows and of the columns */
  PetscReal       fill;
  PetscBool       unexamined; /* `place` is not known until the pattern has been analysed */
  SkuaFactorPlace place;
  skua_schedule  *schedule;  /* while the factor is movable */
  skua_triangles *triangles; /* once it is on the device */
  PetscInt        entries;   /* of the matrix that it was analysed for */
} Factor;

/* How the package "petsc" made a factor, before Skua registered it again. */
static struct {
  PetscErrorCode (*ilu)(Mat, MatFactorType, Mat *), (*icc)(Mat, MatFactorType, Mat *);
} standard;

static PetscErrorCode GetFactor(Mat F, Factor **factor)
{
  return SkuaObjectGetData((PetscObject)F, FACTOR, (void **)factor);
}

static PetscErrorCode ClearFactor(void *data)
{
  Factor *factor = data;

  PetscFunctionBegin;
  for (int k = 0; k < 2; k++) PetscCall(ISDestroy(&factor->order[k]));
  skua_schedule_destroy(&factor->schedule);
  skua_triangles_destroy(&factor->triangles);
  PetscFunctionReturn(PETSC_SUCCESS);
}

static PetscErrorCode Solve(Mat F, skua_solve_kind kind, Vec b, Vec x)
{
  PetscScalar *bd, *xd;
  Factor      *factor;

  PetscFunctionBegin;
  PetscCall(GetFactor(F, &factor));
  PetscCheck(F->assembled, PETSC_COMM_SELF, PETSC_ERR_ORDER, "The numeric factorisation must come before a solve");
  PetscCall(SkuaVecOpen(b, SKUA_READ, &bd));
  PetscCall(SkuaVecOpen(x, SKUA_WRITE, &xd));
  SkuaCallDevice(F, skua_triangles_solve(factor->triangles, kind, bd, xd));
  PetscCall(SkuaVecClose(x, SKUA_WRITE, &xd));
  PetscCall(SkuaVecClose(b, SKUA_READ, &bd));
  PetscCall(PetscLogFlops((kind >= SKUA_SOLVE_FIRST_HALF ? 1.0 : 2.0) * skua_triangles_entries(factor->triangles) - F->rmap->n));
  PetscFunctionReturn(PETSC_SUCCESS);
}

static PetscErrorCode MatSolve_Skua(Mat F, Vec b, Vec x)
{
  return Solve(F, SKUA_SOLVE, b, x);
}

static PetscErrorCode MatSolveTranspose_Skua(Mat F, Vec b, Vec x)
{
  return Solve(F, SKUA_SOLVE_TRANSPOSED, b, x);
}

static PetscErrorCode MatForwardSolve_Skua(Mat F, Vec b, Vec x)
{
  return Solve(F, SKUA_SOLVE_FIRST_HALF, b, x);
}

static PetscErrorCode MatBackwardSolve_Skua(Mat F, Vec b, Vec x)
{
  return Solve(F, SKUA_SOLVE_SECOND_HALF, b, x);
}

static PetscErrorCode MatFactorNumeric_Skua(Mat F, Mat A, const MatFactorInfo *info)
{
  SKUA_SCOPED PetscScalar *values = NULL;
  PetscInt                 count;
  Factor                  *factor;

  PetscFunctionBegin;
  PetscCall(GetFactor(F, &factor));
  PetscCall(SkuaMatListValues(A, &count, &values));
  PetscCheck(count == factor->entries, PETSC_COMM_SELF, PETSC_ERR_ARG_WRONGSTATE,
             "The matrix's pattern has changed since the symbolic factorisation");
  PetscCall(SkuaFactorWithShifts(F, A, info, values, factor->triangles));
  PetscCall(PetscLogFlops((PetscLogDouble)count * count / F->rmap->n / 2)); /* an estimate */
  F->assembled = PETSC_TRUE;
  PetscFunctionReturn(PETSC_SUCCESS);
}

/* As PETSc counts: one triangle of a symmetric factor. */
static PetscErrorCode MatGetInfo_Skua(Mat F, PETSC_UNUSED MatInfoType type, MatInfo *info)
{
  Factor *factor;

  PetscFunctionBegin;
  PetscCall(GetFactor(F, &factor));
  const PetscLogDouble all  = skua_triangles_entries(factor->triangles),
                       kept = F->factortype == MAT_FACTOR_ICC ? (all + F->rmap->n) / 2 : all;
  *info                     = (MatInfo){.block_size        = 1,
                                        .nz_allocated      = kept,
                                        .nz_used           = kept,
                                        .fill_ratio_given  = F->info.fill_ratio_given,
                                        .fill_ratio_needed = F->factortype == MAT_FACTOR_ICC ? 2 * kept / ((PetscLogDouble)factor->entries + F->rmap->n) : 1};
  PetscFunctionReturn(PETSC_SUCCESS);
}

static PetscErrorCode MatView_Skua(Mat F, PetscViewer viewer)
{
  PetscViewerFormat format;
  PetscBool         ascii;
  Factor           *factor;

  PetscFunctionBegin;
  PetscCall(GetFactor(F, &factor));
  PetscCall(PetscObjectTypeCompare((PetscObject)viewer, PETSCVIEWERASCII, &ascii));
  PetscCall(PetscViewerGetFormat(viewer, &format));
  PetscCheck(ascii && (format == PETSC_VIEWER_ASCII_INFO || format == PETSC_VIEWER_ASCII_INFO_DETAIL), PETSC_COMM_SELF, PETSC_ERR_SUP,
             "The factor's entries are on the device. To view them, use -pc_factor_mat_solver_type petsc");
  PetscCall(factor->on_host.view(F, viewer));
  PetscFunctionReturn(PETSC_SUCCESS);
}

/* PETSc's other operations would read arrays that do not exist. Its interface builds the solves that are missing from these. */
static void TakeOver(Mat F, const Factor *factor)
{
  const PetscBool symmetric = (PetscBool)(F->factortype == MAT_FACTOR_ICC);

  *F->ops = (struct _MatOps){.destroy               = factor->on_host.destroy,
                             .ilufactorsymbolic     = F->ops->ilufactorsymbolic,
                             .iccfactorsymbolic     = F->ops->iccfactorsymbolic,
                             .lufactornumeric       = symmetric ? NULL : MatFactorNumeric_Skua,
                             .choleskyfactornumeric = symmetric ? MatFactorNumeric_Skua : NULL,
                             .solve                 = MatSolve_Skua,
                             .solvetranspose        = symmetric ? MatSolve_Skua : MatSolveTranspose_Skua,
                             .forwardsolve          = symmetric ? MatForwardSolve_Skua : NULL,
                             .backwardsolve         = symmetric ? MatBackwardSolve_Skua : NULL,
                             .getinfo               = MatGetInfo_Skua,
                             .view                  = MatView_Skua};
}

/* By the indices, because ISIdentity() may be out of date: MatReorderForNonzeroDiagonal() permutes them behind the set's back. */
static const PetscInt *UnlessIdentity(PetscInt n, const PetscInt list[])
{
  PetscInt differences = 0;

  for (PetscInt i = 0; list && i < n; i++) differences |= list[i] ^ i;
  return differences ? list : NULL;
}

static PetscErrorCode Examine(Mat F, Mat A, Factor *factor)
{
  const PetscInt *lists[2] = {NULL, NULL};
  SkuaStamp       stamp    = {.state = 0};

  PetscFunctionBegin;
  PetscCall(SkuaBlockTakeStamp(A, &stamp));
  for (int k = 0; k < 2; k++)
    if (factor->order[k]) PetscCall(ISGetIndices(factor->order[k], &lists[k]));
  const skua_ordering ordering = {.pattern    = stamp.host,
                                  .row        = UnlessIdentity(A->rmap->n, lists[0]),
                                  .column     = UnlessIdentity(A->cmap->n, lists[1]),
                                  .upper_only = F->factortype == MAT_FACTOR_ICC};
  const skua_status   status   = skua_schedule_create(&ordering, &factor->schedule);
  for (int k = 0; k < 2; k++)
    if (factor->order[k]) PetscCall(ISRestoreIndices(factor->order[k], &lists[k]));
  SkuaCallDevice(A, status);

  const skua_schedule_summary summary = skua_schedule_summarize(factor->schedule);
  if (SkuaScheduleIsNarrow(summary, &stamp.host)) factor->place = SKUA_FACTOR_NARROW;
  else if (summary.is_usable) factor->place = SKUA_FACTOR_MOVABLE;
  if (factor->place != SKUA_FACTOR_MOVABLE) skua_schedule_destroy(&factor->schedule);
  factor->entries    = stamp.host.entries;
  factor->unexamined = PETSC_FALSE;
  PetscFunctionReturn(PETSC_SUCCESS);
}

PetscErrorCode SkuaFactorLocate(Mat F, Mat A, SkuaFactorPlace *place)
{
  Factor *factor;

  PetscFunctionBegin;
  PetscCall(GetFactor(F, &factor));
  if (factor && A && factor->unexamined) PetscCall(Examine(F, A, factor));
  *place = factor ? factor->place : SKUA_FACTOR_UNSUITED;
  if (*place == SKUA_FACTOR_MOVABLE && (!A || F->factorerrortype)) *place = SKUA_FACTOR_UNSUITED;
  PetscFunctionReturn(PETSC_SUCCESS);
}

PetscErrorCode SkuaFactorGetOrder(Mat F, IS order[2])
{
  Factor *factor;

  PetscFunctionBegin;
  PetscCall(GetFactor(F, &factor));
  for (int k = 0; k < 2; k++) order[k] = factor ? factor->order[k] : NULL;
  PetscFunctionReturn(PETSC_SUCCESS);
}

PetscErrorCode SkuaFactorMoveToDevice(Mat F, Mat A)
{
  Factor *factor;

  PetscFunctionBegin;
  PetscCall(GetFactor(F, &factor));
  PetscCall(SkuaBlockCreateTriangles(A, factor->schedule, &factor->triangles));
  skua_schedule_destroy(&factor->schedule);
  PetscCall(PetscLayoutSetUp(F->rmap));
  PetscCall(PetscLayoutSetUp(F->cmap));
  factor->place            = SKUA_FACTOR_ON_DEVICE;
  F->info.fill_ratio_given = factor->fill;
  F->preallocated          = PETSC_TRUE;
  F->assembled             = PETSC_FALSE;
  TakeOver(F, factor);
  PetscFunctionReturn(PETSC_SUCCESS);
}

/* Undoes TakeOver(), for a factor that is analysed anew. */
static void HandBack(Mat F, const Factor *factor)
{
  struct _MatOps ops = factor->on_host;

  ops.ilufactorsymbolic = F->ops->ilufactorsymbolic;
  ops.iccfactorsymbolic = F->ops->iccfactorsymbolic;
  *F->ops               = ops;
  F->assembled          = PETSC_FALSE;
}

static PetscErrorCode Analyze(Mat F, Mat A, IS rows, IS columns, const MatFactorInfo *info, Factor *factor)
{
  const SkuaFactorDefault *set;

  PetscFunctionBegin;
  if (factor->triangles) HandBack(F, factor);
  PetscCall(PetscObjectReference((PetscObject)rows));
  PetscCall(PetscObjectReference((PetscObject)columns));
  PetscCall(ClearFactor(factor));
  factor->order[0]   = rows;
  factor->order[1]   = columns;
  factor->fill       = info->fill;
  factor->place      = SKUA_FACTOR_UNSUITED;
  factor->unexamined = (PetscBool)(skua_settings.separate && info->levels <= 0 && A->rmap->n == A->cmap->n && A->rmap->n);

  PetscCall(SkuaObjectGetData((PetscObject)A, DEFAULT, (void **)&set));
  const SkuaFactorDefault choice = set ? *set : SKUA_FACTOR_ON_HOST;
  if (choice == SKUA_FACTOR_AS_SKUA) factor->is_skuas = PETSC_TRUE;
  if (factor->unexamined && (factor->asked_for || choice != SKUA_FACTOR_ON_HOST)) PetscCall(Examine(F, A, factor));
  if (factor->place == SKUA_FACTOR_MOVABLE) PetscCall(SkuaFactorMoveToDevice(F, A));
  PetscFunctionReturn(PETSC_SUCCESS);
}

static PetscErrorCode MatILUFactorSymbolic_Skua(Mat F, Mat A, IS rows, IS columns, const MatFactorInfo *info)
{
  Factor *factor;

  PetscFunctionBegin;
  PetscCall(GetFactor(F, &factor));
  PetscCall(Analyze(F, A, rows, columns, info, factor));
  if (!factor->triangles) PetscCall(factor->on_host.ilufactorsymbolic(F, A, rows, columns, info));
  PetscFunctionReturn(PETSC_SUCCESS);
}

static PetscErrorCode MatICCFactorSymbolic_Skua(Mat F, Mat A, IS order, const MatFactorInfo *info)
{
  Factor *factor;

  PetscFunctionBegin;
  PetscCall(GetFactor(F, &factor));
  PetscCall(Analyze(F, A, order, order, info, factor));
  if (!factor->triangles) PetscCall(factor->on_host.iccfactorsymbolic(F, A, order, info));
  PetscFunctionReturn(PETSC_SUCCESS);
}

static PetscErrorCode MatFactorGetSolverType_Skua(Mat F, MatSolverType *type)
{
  Factor *factor;

  PetscFunctionBegin;
  PetscCall(GetFactor(F, &factor));
  *type = factor && factor->is_skuas && !factor->hides_name ? MATSOLVERSKUA : MATSOLVERPETSC;
  PetscFunctionReturn(PETSC_SUCCESS);
}

static PetscErrorCode Create(Mat A, MatFactorType type, PetscBool asked_for, Mat *F)
{
  Factor *factor;

  PetscFunctionBegin;
  PetscCall((type == MAT_FACTOR_ICC ? standard.icc : standard.ilu)(A, type, F));
  PetscCall(SkuaObjectCreateData((PetscObject)*F, FACTOR, sizeof(*factor), ClearFactor, &factor));
  *factor = (Factor){.asked_for = asked_for, .is_skuas = asked_for, .on_host = *(*F)->ops};
  PetscCall(PetscObjectComposeFunction((PetscObject)*F, "MatFactorGetSolverType_C", MatFactorGetSolverType_Skua));
  if (type == MAT_FACTOR_ICC) (*F)->ops->iccfactorsymbolic = MatICCFactorSymbolic_Skua;
  else (*F)->ops->ilufactorsymbolic = MatILUFactorSymbolic_Skua;
  PetscFunctionReturn(PETSC_SUCCESS);
}

static PetscErrorCode MatGetFactor_Skua(Mat A, MatFactorType type, Mat *F)
{
  return Create(A, type, PETSC_TRUE, F);
}

static PetscErrorCode MatGetFactor_Petsc(Mat A, MatFactorType type, Mat *F)
{
  return Create(A, type, PETSC_FALSE, F);
}

PetscErrorCode SkuaMatSetFactorDefault(Mat A, SkuaFactorDefault choice)
{
  SkuaFactorDefault *set;

  PetscFunctionBegin;
  if (choice == SKUA_FACTOR_ON_HOST) PetscCall(PetscObjectCompose((PetscObject)A, DEFAULT, NULL));
  else {
    PetscCall(SkuaObjectEnsureData((PetscObject)A, DEFAULT, sizeof(*set), NULL, &set));
    *set = choice;
  }
  PetscFunctionReturn(PETSC_SUCCESS);
}

PetscErrorCode SkuaFactorHideName(Mat F, PetscBool hide)
{
  Factor *factor;

  PetscFunctionBegin;
  PetscCall(GetFactor(F, &factor));
  if (factor) factor->hides_name = hide;
  PetscFunctionReturn(PETSC_SUCCESS);
}

/* PETSc takes the first solver that names a matrix's exact type, which makes this one the default for seqaijskua. */
PetscErrorCode SkuaFactorRegister(void)
{
  const MatFactorType types[] = {MAT_FACTOR_ILU, MAT_FACTOR_ICC};

  PetscFunctionBegin;
  for (int k = 0; k < 2; k++) {
    PetscCall(
        MatSolverTypeGet(MATSOLVERPETSC, MATSEQAIJ, types[k], NULL, NULL, types[k] == MAT_FACTOR_ICC ? &standard.icc : &standard.ilu));
    PetscCall(MatSolverTypeRegister(MATSOLVERPETSC, MATSEQAIJ, types[k], MatGetFactor_Petsc));
    PetscCall(MatSolverTypeRegister(MATSOLVERSKUA, MATSEQAIJSKUA, types[k], MatGetFactor_Skua));
    PetscCall(MatSolverTypeRegister(MATSOLVERSKUA, MATSEQAIJ, types[k], MatGetFactor_Skua));
  }
  PetscFunctionReturn(PETSC_SUCCESS);
}
