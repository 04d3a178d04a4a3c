/* ILU(k) and ICC(k): the MatSolverType "skua". A factor starts as one of PETSc's. If the symbolic factorisation finds it fit for the
   device, it gets Skua's operations. Otherwise PETSc's own code factors it, as for a narrow matrix, or to report a missing diagonal. */
#include "mat/factor/factor.h"
#include "mat/factor/blocked.h"
#include "mat/factor/triangles.h"

#define FACTOR  "Skua_MatFactor"
#define DEFAULT "Skua_MatFactorDefault"

typedef struct {
  PetscBool      asked_for;            /* by name, or by the matrix's type */
  PetscBool      is_skuas, hides_name; /* for the name that it gives */
  SkuaFormat     format;
  struct _MatOps on_host;

  /* Since the last symbolic factorisation. */
  IS              given_order[2], order[2]; /* of the rows and of the columns; the second pair is of single ones */
  MatFactorInfo   info;
  PetscBool       unexamined; /* `place` is not known until the pattern has been analysed */
  SkuaFactorPlace place;
  SkuaFactorPlan  plan;      /* while the factor is movable */
  SkuaStamp       surveyed;  /* the matrix that `survey` is of, which a reused factor may not be */
  SkuaFactorPlan  survey;    /* once a group has asked for it */
  skua_triangles *triangles; /* once it is on the device */
  PetscInt        entries;   /* of the matrix that it was analysed for */

  /* For a blocked format, whose factor may have to go back to PETSc. */
  Mat            points;           /* its aij copy, with the values of the factor on the device if there is one */
  PetscBool      analysed_on_host; /* PETSc has done its own symbolic factorisation */
  struct _MatOps before_move;
} Factor;

/* How the package "petsc" made a factor of each format, before Skua registered it again. */
static struct {
  PetscErrorCode (*ilu)(Mat, MatFactorType, Mat *), (*icc)(Mat, MatFactorType, Mat *);
} standard[SKUA_FORMATS];

static PetscErrorCode GetFactor(Mat F, Factor **factor)
{
  return SkuaObjectGetData((PetscObject)F, FACTOR, (void **)factor);
}

static PetscErrorCode ClearFactor(void *data)
{
  Factor *factor = data;

  PetscFunctionBegin;
  for (int k = 0; k < 2; k++) {
    PetscCall(ISDestroy(&factor->given_order[k]));
    PetscCall(ISDestroy(&factor->order[k]));
  }
  PetscCall(SkuaFactorPlanClear(&factor->plan));
  PetscCall(SkuaFactorPlanClear(&factor->survey));
  skua_triangles_destroy(&factor->triangles);
  PetscCall(MatDestroy(&factor->points));
  PetscFunctionReturn(PETSC_SUCCESS);
}

/* The aij matrix that the device reads in A's place. */
static PetscErrorCode FollowPoints(Mat A, Factor *factor, Mat *points)
{
  PetscFunctionBegin;
  *points = A;
  if (factor->format == SKUA_AIJ) PetscFunctionReturn(PETSC_SUCCESS);
  PetscCall(SkuaBlockedCopyPoints(A, &factor->points));
  *points = factor->points;
  PetscFunctionReturn(PETSC_SUCCESS);
}

PetscErrorCode SkuaFactorGetPoints(Mat F, Mat A, Mat *points)
{
  Factor *factor;

  PetscFunctionBegin;
  *points = A;
  if (SkuaMatGetFormat(A) == SKUA_AIJ) PetscFunctionReturn(PETSC_SUCCESS);
  PetscCall(GetFactor(F, &factor));
  PetscCheck(factor, PETSC_COMM_SELF, PETSC_ERR_PLIB, "The factor is of another package");
  if (factor->triangles) *points = factor->points;
  else PetscCall(FollowPoints(A, factor, points));
  PetscFunctionReturn(PETSC_SUCCESS);
}

PetscErrorCode SkuaFactorSurvey(Mat F, Mat points, const SkuaFactorPlan **plan)
{
  SkuaStamp now = {.state = 0};
  Factor   *factor;

  PetscFunctionBegin;
  PetscCall(GetFactor(F, &factor));
  PetscCheck(factor, PETSC_COMM_SELF, PETSC_ERR_PLIB, "The factor is of another package");
  PetscCall(SkuaBlockTakeStamp(points, &now));
  if (!factor->survey.schedule || !SkuaStampsHaveSamePattern(&now, &factor->surveyed))
    PetscCall(SkuaFactorPlanSurvey(points, F->factortype, factor->order, (PetscInt)factor->info.levels, &factor->survey));
  factor->surveyed = now;
  *plan            = &factor->survey;
  PetscFunctionReturn(PETSC_SUCCESS);
}

/* PETSc's ICC of baij replaces the symbolic operation, which must stay Skua's. */
static PetscErrorCode AnalyzeOnHost(Mat F, Mat A, Factor *factor)
{
  PetscErrorCode (*const symbolic)(Mat, Mat, IS, const MatFactorInfo *) = F->ops->iccfactorsymbolic;
  const IS *const order                                                 = factor->given_order;

  PetscFunctionBegin;
  const PetscErrorCode error = F->factortype == MAT_FACTOR_ICC ? factor->on_host.iccfactorsymbolic(F, A, order[0], &factor->info)
                                                               : factor->on_host.ilufactorsymbolic(F, A, order[0], order[1], &factor->info);
  F->ops->iccfactorsymbolic  = symbolic;
  PetscCall(error);
  factor->analysed_on_host = PETSC_TRUE;
  PetscFunctionReturn(PETSC_SUCCESS);
}

/* Lets PETSc factor A, and keep the factor until the next symbolic factorisation. */
static PetscErrorCode FallBack(Mat F, Mat A, const MatFactorInfo *info, Factor *factor)
{
  PetscFunctionBegin;
  *F->ops       = factor->before_move;
  F->assembled  = PETSC_FALSE;
  factor->place = SKUA_FACTOR_UNSUITED;
  skua_triangles_destroy(&factor->triangles);
  if (!factor->analysed_on_host) PetscCall(AnalyzeOnHost(F, A, factor));
  if (F->factortype == MAT_FACTOR_ICC) PetscUseTypeMethod(F, choleskyfactornumeric, A, info);
  else PetscUseTypeMethod(F, lufactornumeric, A, info);
  PetscCall(MatDestroy(&factor->points));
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

/* PETSc splits a blocked factor in another place than the device would, so the factor goes back to it. The program's matrix may have
   changed by now, and the points have not. They needed no shift. */
static PetscErrorCode SolveHalf(Mat F, skua_solve_kind half, Vec b, Vec x)
{
  Factor *factor;
  SKUA_MAT(A);

  PetscFunctionBegin;
  PetscCall(GetFactor(F, &factor));
  if (factor->format == SKUA_AIJ || !F->assembled) {
    PetscCall(Solve(F, half, b, x));
    PetscFunctionReturn(PETSC_SUCCESS);
  }
  PetscCall(SkuaBlockedRebuild(factor->points, factor->format, F->factortype, &A));
  PetscCall(FallBack(F, A, &(MatFactorInfo){.shifttype = MAT_SHIFT_NONE}, factor));
  if (half == SKUA_SOLVE_FIRST_HALF) PetscUseTypeMethod(F, forwardsolve, b, x);
  else PetscUseTypeMethod(F, backwardsolve, b, x);
  PetscFunctionReturn(PETSC_SUCCESS);
}

static PetscErrorCode MatForwardSolve_Skua(Mat F, Vec b, Vec x)
{
  return SolveHalf(F, SKUA_SOLVE_FIRST_HALF, b, x);
}

static PetscErrorCode MatBackwardSolve_Skua(Mat F, Vec b, Vec x)
{
  return SolveHalf(F, SKUA_SOLVE_SECOND_HALF, b, x);
}

static PetscErrorCode MatFactorNumeric_Skua(Mat F, Mat A, const MatFactorInfo *info)
{
  SKUA_SCOPED PetscScalar *values = NULL;
  PetscBool                done   = PETSC_TRUE;
  PetscInt                 count;
  Factor                  *factor;
  Mat                      points;

  PetscFunctionBegin;
  PetscCall(GetFactor(F, &factor));
  PetscCall(FollowPoints(A, factor, &points));
  PetscCall(SkuaMatListValues(points, &count, &values));
  PetscCheck(count == factor->entries, PETSC_COMM_SELF, PETSC_ERR_ARG_WRONGSTATE,
             "The matrix's pattern has changed since the symbolic factorisation");
  if (factor->format == SKUA_AIJ) PetscCall(SkuaFactorWithShifts(F, A, info, count, values, factor->triangles));
  else PetscCall(SkuaBlockedFactor(F, points, info, count, values, factor->triangles, &done));
  if (!done) {
    PetscCall(PetscInfo(A, "The device's factor might differ from PETSc's, so the host makes it\n"));
    PetscCall(FallBack(F, A, info, factor));
    PetscFunctionReturn(PETSC_SUCCESS);
  }
  const PetscLogDouble all = skua_triangles_entries(factor->triangles);
  PetscCall(PetscLogFlops(all * all / F->rmap->n / 2)); /* an estimate */
  F->assembled = PETSC_TRUE;
  PetscFunctionReturn(PETSC_SUCCESS);
}

/* As PETSc counts: one triangle of a symmetric factor. */
static PetscErrorCode MatGetInfo_Skua(Mat F, PETSC_UNUSED MatInfoType type, MatInfo *info)
{
  Factor *factor;

  PetscFunctionBegin;
  PetscCall(GetFactor(F, &factor));
  const PetscBool      symmetric = (PetscBool)(F->factortype == MAT_FACTOR_ICC);
  const PetscLogDouble rows = F->rmap->n, all = skua_triangles_entries(factor->triangles), own = factor->entries;
  const PetscLogDouble kept = symmetric ? (all + rows) / 2 : all, given = symmetric ? (own + rows) / 2 : own;
  *info = (MatInfo){.block_size        = 1,
                    .nz_allocated      = kept,
                    .nz_used           = kept,
                    .fill_ratio_given  = F->info.fill_ratio_given,
                    .fill_ratio_needed = kept / given};
  if (factor->format != SKUA_AIJ) SkuaBlockedAmendInfo(F, factor->format, info);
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
  const PetscBool symmetric  = (PetscBool)(F->factortype == MAT_FACTOR_ICC),
                  has_halves = (PetscBool)(symmetric || factor->format != SKUA_AIJ);

  *F->ops = (struct _MatOps){.destroy               = factor->on_host.destroy,
                             .ilufactorsymbolic     = F->ops->ilufactorsymbolic,
                             .iccfactorsymbolic     = F->ops->iccfactorsymbolic,
                             .lufactornumeric       = symmetric ? NULL : MatFactorNumeric_Skua,
                             .choleskyfactornumeric = symmetric ? MatFactorNumeric_Skua : NULL,
                             .solve                 = MatSolve_Skua,
                             .solvetranspose        = symmetric ? MatSolve_Skua : MatSolveTranspose_Skua,
                             .forwardsolve          = has_halves ? MatForwardSolve_Skua : NULL,
                             .backwardsolve         = has_halves ? MatBackwardSolve_Skua : NULL,
                             .getinfo               = MatGetInfo_Skua,
                             .view                  = MatView_Skua};
}

static PetscErrorCode Examine(Mat F, Mat A, Factor *factor)
{
  SkuaStamp stamp = {.state = 0};
  Mat       points;

  PetscFunctionBegin;
  PetscCall(FollowPoints(A, factor, &points));
  PetscCall(SkuaBlockTakeStamp(points, &stamp));
  PetscCall(SkuaFactorPlanMake(points, F->factortype, factor->order, (PetscInt)factor->info.levels, &factor->plan));
  if (factor->plan.schedule) factor->place = SKUA_FACTOR_MOVABLE;
  else {
    factor->place = factor->plan.narrow ? SKUA_FACTOR_NARROW : SKUA_FACTOR_UNSUITED;
    PetscCall(MatDestroy(&factor->points));
  }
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
  const Mat points = factor->format == SKUA_AIJ ? A : factor->points; /* which Examine() has made */
  PetscCall(SkuaBlockCreateTriangles(points, &factor->plan.fill.added, factor->plan.schedule, &factor->triangles));
  PetscCall(SkuaFactorPlanClear(&factor->plan));
  if (factor->format != SKUA_AIJ) PetscCall(MatSetBlockSize(F, A->rmap->bs));
  PetscCall(PetscLayoutSetUp(F->rmap));
  PetscCall(PetscLayoutSetUp(F->cmap));
  factor->place            = SKUA_FACTOR_ON_DEVICE;
  F->info.fill_ratio_given = factor->info.fill;
  factor->before_move      = *F->ops;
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

/* Takes the settings of a symbolic factorisation, and finds whether they leave the device a chance. */
static PetscErrorCode Restart(Mat F, Mat A, const IS order[2], const MatFactorInfo *info, Factor *factor)
{
  PetscBool may_fit = (PetscBool)(skua_settings.separate && A->rmap->n == A->cmap->n && A->rmap->n);

  PetscFunctionBegin;
  if (factor->triangles) HandBack(F, factor);
  for (int k = 0; k < 2; k++) PetscCall(PetscObjectReference((PetscObject)order[k]));
  PetscCall(ClearFactor(factor));
  for (int k = 0; k < 2; k++) factor->given_order[k] = order[k];
  factor->info             = *info;
  factor->place            = SKUA_FACTOR_UNSUITED;
  factor->unexamined       = PETSC_FALSE;
  factor->analysed_on_host = PETSC_FALSE;
  for (int k = 0; k < 2; k++) {
    if (factor->format == SKUA_AIJ) {
      PetscCall(PetscObjectReference((PetscObject)order[k]));
      factor->order[k] = order[k];
    } else {
      PetscCall(SkuaBlockedOrderPoints(A, order[k], &factor->order[k]));
      if (!factor->order[k]) may_fit = PETSC_FALSE;
    }
  }
  if (may_fit && factor->format != SKUA_AIJ) PetscCall(SkuaBlockedSettingsFit(A, F->factortype, order[0], info, &may_fit));
  factor->unexamined = may_fit;
  PetscFunctionReturn(PETSC_SUCCESS);
}

static PetscErrorCode MatILUFactorSymbolic_Skua(Mat F, Mat A, IS rows, IS columns, const MatFactorInfo *info)
{
  const SkuaFactorDefault *set;
  Factor                  *factor;

  PetscFunctionBegin;
  PetscCall(GetFactor(F, &factor));
  PetscCall(Restart(F, A, (IS[]){rows, columns}, info, factor));
  PetscCall(SkuaObjectGetData((PetscObject)A, DEFAULT, (void **)&set));
  const SkuaFactorDefault choice = set ? *set : SKUA_FACTOR_ON_HOST;
  if (choice == SKUA_FACTOR_AS_SKUA) factor->is_skuas = PETSC_TRUE;
  if (factor->unexamined && (factor->asked_for || choice != SKUA_FACTOR_ON_HOST)) PetscCall(Examine(F, A, factor));
  PetscCall(factor->place == SKUA_FACTOR_MOVABLE ? SkuaFactorMoveToDevice(F, A) : AnalyzeOnHost(F, A, factor));
  PetscFunctionReturn(PETSC_SUCCESS);
}

static PetscErrorCode MatICCFactorSymbolic_Skua(Mat F, Mat A, IS order, const MatFactorInfo *info)
{
  return MatILUFactorSymbolic_Skua(F, A, order, order, info);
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
  const SkuaFormat format = SkuaMatGetFormat(A);
  Factor          *factor;

  PetscFunctionBegin;
  PetscCall((type == MAT_FACTOR_ICC ? standard[format].icc : standard[format].ilu)(A, type, F));
  if (!*F) PetscFunctionReturn(PETSC_SUCCESS); /* how a newer PETSc refuses a Hermitian matrix */
  PetscCall(SkuaObjectCreateData((PetscObject)*F, FACTOR, sizeof(*factor), ClearFactor, &factor));
  *factor = (Factor){.asked_for = asked_for, .is_skuas = asked_for, .format = format, .on_host = *(*F)->ops};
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

static PetscErrorCode RegisterFormat(SkuaFormat format, MatType name, MatFactorType type)
{
  PetscFunctionBegin;
  PetscCall(
      MatSolverTypeGet(MATSOLVERPETSC, name, type, NULL, NULL, type == MAT_FACTOR_ICC ? &standard[format].icc : &standard[format].ilu));
  PetscCall(MatSolverTypeRegister(MATSOLVERPETSC, name, type, MatGetFactor_Petsc));
  PetscCall(MatSolverTypeRegister(MATSOLVERSKUA, name, type, MatGetFactor_Skua));
  PetscFunctionReturn(PETSC_SUCCESS);
}

/* PETSc takes the first solver that names a matrix's exact type, which makes this one the default for seqaijskua. */
PetscErrorCode SkuaFactorRegister(void)
{
  const MatFactorType types[] = {MAT_FACTOR_ILU, MAT_FACTOR_ICC};

  PetscFunctionBegin;
  for (int k = 0; k < 2; k++) {
    PetscCall(MatSolverTypeRegister(MATSOLVERSKUA, MATSEQAIJSKUA, types[k], MatGetFactor_Skua));
    PetscCall(RegisterFormat(SKUA_AIJ, MATSEQAIJ, types[k]));
    PetscCall(RegisterFormat(SKUA_BAIJ, MATSEQBAIJ, types[k]));
  }
  PetscCall(RegisterFormat(SKUA_SBAIJ, MATSEQSBAIJ, MAT_FACTOR_ICC));
  PetscFunctionReturn(PETSC_SUCCESS);
}
