/* ILU(0) and ICC(0): the MatSolverType "skua". A factor is made as one of PETSc's, and its symbolic phase decides whose it becomes.
   So more fill, a narrow matrix and every mistake go to PETSc's own code. */
#include "mat/factor/factor.h"
#include "mat/factor/triangles.h"

#define FACTOR "Skua_MatFactor"

typedef struct {
  PetscBool       asked_for; /* by name, or by the matrix's type */
  PetscBool       is_skuas;  /* by the name that it gives */
  PetscBool       narrow;
  skua_triangles *triangles; /* NULL while PETSc's code has the factor */
  PetscInt        entries;   /* of the matrix that it was analysed for */
  struct _MatOps  on_host;
} Factor;

static PetscErrorCode (*standard_create[2])(Mat, MatFactorType, Mat *); /* ILU, ICC */
static SkuaFactorDefault by_default;
static PetscBool         incognito;

static PetscErrorCode GetFactor(Mat F, Factor **factor)
{
  return SkuaObjectGetData((PetscObject)F, FACTOR, (void **)factor);
}

static PetscErrorCode ClearFactor(void *factor)
{
  skua_triangles_destroy(&((Factor *)factor)->triangles);
  return PETSC_SUCCESS;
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

static PetscErrorCode Schedule(Mat A, IS sets[2], skua_ordering *ordering, skua_schedule **schedule)
{
  const PetscInt *lists[2] = {NULL, NULL};
  PetscBool       natural;

  PetscFunctionBegin;
  for (int k = 0; k < 2; k++) {
    natural = PETSC_TRUE;
    if (sets[k]) PetscCall(ISIdentity(sets[k], &natural));
    if (!natural) PetscCall(ISGetIndices(sets[k], &lists[k]));
  }
  ordering->row            = lists[0];
  ordering->column         = lists[1];
  const skua_status status = skua_schedule_create(ordering, schedule);
  for (int k = 0; k < 2; k++)
    if (lists[k]) PetscCall(ISRestoreIndices(sets[k], &lists[k]));
  SkuaCallDevice(A, status);
  PetscFunctionReturn(PETSC_SUCCESS);
}

static PetscErrorCode Analyze(Mat F, Mat A, IS rows, IS columns, const MatFactorInfo *info, Factor *factor)
{
  SKUA_SCOPED_BY(skua_schedule_destroy) skua_schedule *schedule = NULL;
  SkuaStamp                                            stamp    = {.state = 0};

  PetscFunctionBegin;
  if (factor->triangles) {
    struct _MatOps ops    = factor->on_host;
    ops.ilufactorsymbolic = F->ops->ilufactorsymbolic;
    ops.iccfactorsymbolic = F->ops->iccfactorsymbolic;
    *F->ops               = ops;
    F->assembled          = PETSC_FALSE;
    skua_triangles_destroy(&factor->triangles);
  }
  if (by_default == SKUA_FACTOR_AS_SKUA) factor->is_skuas = PETSC_TRUE;
  const PetscBool wanted = (PetscBool)(factor->asked_for || by_default != SKUA_FACTOR_ON_HOST);
  if (!wanted || !skua_settings.separate || info->levels > 0 || A->rmap->n != A->cmap->n || !A->rmap->n) PetscFunctionReturn(PETSC_SUCCESS);
  PetscCall(SkuaBlockTakeStamp(A, &stamp));
  PetscCall(Schedule(A, (IS[]){rows, columns}, &(skua_ordering){.pattern = stamp.host, .upper_only = F->factortype == MAT_FACTOR_ICC},
                     &schedule));
  factor->narrow = SkuaScheduleIsNarrow(skua_schedule_summarize(schedule), &stamp.host);
  if (factor->narrow || !skua_schedule_summarize(schedule).has_diagonal) PetscFunctionReturn(PETSC_SUCCESS);
  PetscCall(SkuaBlockCreateTriangles(A, schedule, &factor->triangles));
  PetscCall(PetscLayoutSetUp(F->rmap));
  PetscCall(PetscLayoutSetUp(F->cmap));
  factor->entries          = stamp.host.entries;
  F->info.fill_ratio_given = info->fill;
  F->preallocated          = PETSC_TRUE;
  TakeOver(F, factor);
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
  *type = factor && factor->is_skuas && !incognito ? MATSOLVERSKUA : MATSOLVERPETSC;
  PetscFunctionReturn(PETSC_SUCCESS);
}

static PetscErrorCode Create(Mat A, MatFactorType type, PetscBool asked_for, Mat *F)
{
  Factor *factor;

  PetscFunctionBegin;
  PetscCall(standard_create[type == MAT_FACTOR_ICC](A, type, F));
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

SkuaFactorDefault SkuaFactorSetDefault(SkuaFactorDefault choice)
{
  const SkuaFactorDefault before = by_default;

  by_default = choice;
  return before;
}

void SkuaFactorHideName(PetscBool hide)
{
  incognito = hide;
}

PetscErrorCode SkuaFactorLocate(Mat F, PetscBool *on_device, PetscBool *narrow)
{
  Factor *factor = NULL;

  PetscFunctionBegin;
  if (F) PetscCall(GetFactor(F, &factor));
  *on_device = (PetscBool)(factor && factor->triangles);
  *narrow    = (PetscBool)(factor && factor->narrow);
  PetscFunctionReturn(PETSC_SUCCESS);
}

/* PETSc takes the first solver that names a matrix's exact type, which makes this one the default for seqaijskua. */
PetscErrorCode SkuaFactorRegister(void)
{
  const MatFactorType types[] = {MAT_FACTOR_ILU, MAT_FACTOR_ICC};

  PetscFunctionBegin;
  for (int k = 0; k < 2; k++) {
    PetscCall(MatSolverTypeGet(MATSOLVERPETSC, MATSEQAIJ, types[k], NULL, NULL, &standard_create[k]));
    PetscCall(MatSolverTypeRegister(MATSOLVERPETSC, MATSEQAIJ, types[k], MatGetFactor_Petsc));
    PetscCall(MatSolverTypeRegister(MATSOLVERSKUA, MATSEQAIJSKUA, types[k], MatGetFactor_Skua));
    PetscCall(MatSolverTypeRegister(MATSOLVERSKUA, MATSEQAIJ, types[k], MatGetFactor_Skua));
  }
  PetscFunctionReturn(PETSC_SUCCESS);
}
