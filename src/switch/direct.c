/* cuDSS in the place of a program's lu, cholesky or redundant.

   The preconditioner keeps its type, its package and its settings, but its own set-up does not run. Whenever the device cannot do what is
   asked, that set-up runs after all, as if for the first time. So a singular matrix ends as it would without Skua. */
#include "switch/direct.h"

static const SkuaWrapper wrapper;

static const SkuaObstacleKind obstacle_of[] = {
    [SKUA_DIRECT_SOLVES] = SKUA_NO_OBSTACLE,  [SKUA_DIRECT_NOT_FINITE] = SKUA_NOT_FINITE,   [SKUA_DIRECT_INACCURATE] = SKUA_INACCURATE,
    [SKUA_DIRECT_SINGULAR] = SKUA_SINGULAR,   [SKUA_DIRECT_UNSYMMETRIC] = SKUA_UNSYMMETRIC, [SKUA_DIRECT_NO_ROOM] = SKUA_FACTORS_TOO_LARGE,
    [SKUA_DIRECT_FAILED] = SKUA_CUDSS_FAILED, [SKUA_DIRECT_NO_LIBRARY] = SKUA_NO_CUDSS,
};

PetscErrorCode SkuaPCGetDirect(PC pc, SkuaDirectPC **d)
{
  *d = NULL;
  return pc && SkuaIsOneOf(pc, " lu cholesky redundant ") ? SkuaGetWrapperData(pc, &wrapper, d) : PETSC_SUCCESS;
}

PetscErrorCode SkuaPCGetDirectObstacle(PC pc, SkuaObstacleKind *kind)
{
  PetscBool     names_skua = PETSC_FALSE;
  SkuaDirectPC *d;
  Mat           F;

  PetscFunctionBegin;
  *kind = SKUA_DIRECT_SOLVE;
  PetscCall(SkuaPCGetDirect(pc, &d));
  if (!d) PetscFunctionReturn(PETSC_SUCCESS);
  PetscCall(SkuaPCNamesSkua(pc, &names_skua));
  if (names_skua && d->has_own) {
    PetscCall(d->standard.getfactoredmatrix(pc, &F));
    if (SkuaIsOneOf(F, " " MATSOLVERSKUA " ")) *kind = obstacle_of[SkuaFactorGetOutcome(F)]; /* unless it was made in place */
  } else if (names_skua) *kind = *skua_settings.cudss ? SKUA_NO_OBSTACLE : SKUA_NO_CUDSS;
  else if (SkuaPCAwaitsSetUp(pc)) PetscCall(SkuaJudgeDirect(pc, d, PETSC_FALSE, kind));
  else *kind = d->obstacle;
  PetscFunctionReturn(PETSC_SUCCESS);
}

static PetscErrorCode DropOwn(PC pc, SkuaDirectPC *d)
{
  PetscFunctionBegin;
  if (d->has_own) PetscCall(d->standard.reset(pc));
  d->has_own = PETSC_FALSE;
  PetscCall(MatDestroy(&d->earlier));
  PetscFunctionReturn(PETSC_SUCCESS);
}

/* Each rank's copy of a matrix that has been handed back would fare no better. */
static PetscErrorCode KeepInnerOnHost(PC pc, const SkuaDirectPC *d)
{
  KSP inner;

  PetscFunctionBegin;
  PetscCall(((PetscErrorCode(*)(PC, KSP *))d->get_solver)(pc, &inner));
  PetscCall(SkuaPCKeepOnHost(inner->pc));
  PetscFunctionReturn(PETSC_SUCCESS);
}

/* PETSc's own set-up may call the wrapped functions, which is no request of the program's. */
static PetscErrorCode SetUpOwn(PC pc, SkuaDirectPC *d)
{
  const struct _p_PC before      = *pc;
  const PetscBool    shows_parts = d->shows_parts;

  PetscFunctionBegin;
  SkuaDirectClear(&d->direct);
  if (d->get_solver && d->handed_back) PetscCall(KeepInnerOnHost(pc, d));
  if (!d->has_own) pc->setupcalled = PETSC_FALSE;
  if (d->earlier) pc->pmat = d->earlier;
  const PetscErrorCode error = d->standard.setup(pc);
  pc->setupcalled            = before.setupcalled;
  pc->pmat                   = before.pmat;
  d->shows_parts             = shows_parts;
  PetscCall(error);
  d->has_own = PETSC_TRUE;
  PetscFunctionReturn(PETSC_SUCCESS);
}

/* New values may well be finite. Any other try would cost an analysis again. */
static PetscErrorCode NoteOutcome(PC pc, SkuaDirectPC *d, SkuaDirectOutcome outcome)
{
  PetscFunctionBegin;
  d->obstacle = obstacle_of[outcome];
  if (outcome > SKUA_DIRECT_NOT_FINITE) d->handed_back = d->obstacle;
  if (outcome) PetscCall(SkuaJournalRemark(pc, "the device handed it back"));
  PetscFunctionReturn(PETSC_SUCCESS);
}

/* The own factor must be that of the values which were set up, even if the program has changed them since. */
static PetscErrorCode GiveWay(PC pc, SkuaDirectPC *d)
{
  PetscFunctionBegin;
  if (SkuaPCMatrixHasChanged(pc)) {
    PetscCall(SkuaDirectCopyMatrix(&d->direct, PetscObjectComm((PetscObject)pc), &d->earlier));
    PetscCall(d->standard.reset(pc)); /* it may have an empty factor for another format */
  }
  PetscCall(SetUpOwn(pc, d));
  PetscFunctionReturn(PETSC_SUCCESS);
}

static PetscErrorCode ShowParts(PC pc, SkuaDirectPC **d)
{
  PetscFunctionBegin;
  PetscCall(SkuaGetWrapperData(pc, &wrapper, d));
  (*d)->shows_parts = PETSC_TRUE;
  if ((*d)->is_deferred && pc->setupcalled && !(*d)->has_own) PetscCall(SetUpOwn(pc, *d));
  if (!(*d)->direct.exists) PetscFunctionReturn(PETSC_SUCCESS);
  (*d)->obstacle = SKUA_PACKAGE_FEATURE;
  PetscCall(GiveWay(pc, *d));
  PetscFunctionReturn(PETSC_SUCCESS);
}

/* PCSetFromOptions() makes an empty factor, which the device then leaves unused. PETSc fails to destroy such a one of SuperLU_DIST's,
   unless that package has factored some matrix on the communicator. */
static PetscErrorCode MakeUnusedFactorSafe(PC pc)
{
  const MatFactorInfo info    = {.fill = 1};
  MatSolverType       package = NULL;
  PetscBool           is_affected;
  SKUA_MAT(identity);
  SKUA_MAT(F);

  PetscFunctionBegin;
  if (!SkuaIsOneOf(pc, " redundant ")) PetscCall(PCFactorGetMatSolverType(pc, &package));
  PetscCall(PetscStrcasecmp(package, MATSOLVERSUPERLU_DIST, &is_affected));
  if (!is_affected || pc->setupcalled) PetscFunctionReturn(PETSC_SUCCESS);
  PetscCall(MatCreateAIJ(PetscObjectComm((PetscObject)pc->pmat), 1, 1, PETSC_DETERMINE, PETSC_DETERMINE, 1, NULL, 0, NULL, &identity));
  PetscCall(MatSetValue(identity, identity->rmap->rstart, identity->rmap->rstart, 1, INSERT_VALUES));
  PetscCall(MatAssemblyBegin(identity, MAT_FINAL_ASSEMBLY));
  PetscCall(MatAssemblyEnd(identity, MAT_FINAL_ASSEMBLY));
  PetscCall(MatGetFactor(identity, package, MAT_FACTOR_LU, &F));
  PetscCall(MatLUFactorSymbolic(F, identity, NULL, NULL, &info));
  PetscCall(MatLUFactorNumeric(F, identity, &info));
  PetscFunctionReturn(PETSC_SUCCESS);
}

static PetscErrorCode Serve(PC pc, SkuaDirectPC *d, PetscBool new_pattern)
{
  SkuaDirectOutcome outcome;

  PetscFunctionBegin;
  PetscCall(SkuaDirectFactor(pc->pmat, SkuaIsOneOf(pc, " cholesky "), new_pattern, &d->direct, &outcome));
  PetscCall(NoteOutcome(pc, d, outcome));
  if (outcome) PetscFunctionReturn(PETSC_SUCCESS);
  pc->failedreason = PC_NOERROR;
  PetscCall(MakeUnusedFactorSafe(pc));
  PetscCall(DropOwn(pc, d));
  PetscFunctionReturn(PETSC_SUCCESS);
}

static PetscErrorCode PCSetUp_Direct(PC pc)
{
  const PetscBool new_pattern = (PetscBool)(pc->flag != SAME_NONZERO_PATTERN);
  SkuaDirectPC   *d;

  PetscFunctionBegin;
  PetscCall(SkuaGetWrapperData(pc, &wrapper, &d));
  if (new_pattern) d->handed_back = SKUA_NO_OBSTACLE;
  if (d->earlier) PetscCall(DropOwn(pc, d));
  if (d->is_deferred) {
    SkuaDirectClear(&d->direct);
    d->obstacle = SKUA_DIRECT_SOLVE;
    PetscCall(MakeUnusedFactorSafe(pc));
    PetscCall(DropOwn(pc, d));
    PetscFunctionReturn(PETSC_SUCCESS);
  }
  PetscCall(SkuaJudgeDirect(pc, d, PETSC_FALSE, &d->obstacle));
  if (!d->obstacle) PetscCall(Serve(pc, d, new_pattern));
  if (d->obstacle == SKUA_NOT_WORTH_A_START) PetscCall(SkuaNoteHostFactor(pc, d));
  if (d->obstacle) PetscCall(SetUpOwn(pc, d));
  PetscFunctionReturn(PETSC_SUCCESS);
}

PetscErrorCode SkuaPCReviewDirect(PC pc)
{
  SkuaDirectPC *d;

  PetscFunctionBegin;
  PetscCall(SkuaPCServeBlocks(pc));
  PetscCall(SkuaPCGetDirect(pc, &d));
  if (!d || d->obstacle != SKUA_NOT_WORTH_A_START || !pc->setupcalled || SkuaPCMatrixHasChanged(pc)) PetscFunctionReturn(PETSC_SUCCESS);
  PetscCall(SkuaJudgeDirect(pc, d, PETSC_TRUE, &d->obstacle));
  if (!d->obstacle) PetscCall(Serve(pc, d, PETSC_TRUE));
  PetscFunctionReturn(PETSC_SUCCESS);
}

/* On one rank, redundant's inner solver shares the matrix. So it factors new values even if pc is to be reused, but not a new matrix. */
static PetscErrorCode FollowSharedMatrix(PC pc)
{
  const PetscBool is_shared = (PetscBool)(SkuaIsOneOf(pc, " redundant ") && pc->pmat->rmap->size == 1 && SKUA_PC_SEEN_STATE(pc) != -1);

  PetscFunctionBegin;
  if (!is_shared || !pc->reusepreconditioner) PetscFunctionReturn(PETSC_SUCCESS);
  pc->reusepreconditioner    = PETSC_FALSE;
  const PetscErrorCode error = PCSetUp(pc);
  pc->reusepreconditioner    = PETSC_TRUE;
  PetscCall(error);
  PetscFunctionReturn(PETSC_SUCCESS);
}

static PetscErrorCode Solve(PC pc, SkuaDirectPC *d, PetscBool transposed, Vec b, Vec x)
{
  SkuaDirectOutcome outcome;

  PetscFunctionBegin;
  if (d->direct.exists) PetscCall(FollowSharedMatrix(pc));
  if (d->direct.exists) {
    PetscCall(SkuaDirectSolve(&d->direct, (PetscBool)(transposed && !SkuaIsOneOf(pc, " cholesky ")), b, x, &outcome));
    if (!outcome) PetscFunctionReturn(PETSC_SUCCESS);
    PetscCall(NoteOutcome(pc, d, outcome));
    PetscCall(GiveWay(pc, d));
  }
  if (!d->has_own) PetscCall(SetUpOwn(pc, d)); /* it was deferred, or ended in an error */
  PetscCall((transposed ? d->standard.applytranspose : d->standard.apply)(pc, b, x));
  PetscFunctionReturn(PETSC_SUCCESS);
}

static PetscErrorCode Apply(PC pc, PetscBool transposed, Vec b, Vec x)
{
  SkuaDirectPC *d;

  PetscFunctionBegin;
  PetscCall(SkuaGetWrapperData(pc, &wrapper, &d));
  PetscCall(SkuaVecAdoptOperand(b));
  PetscCall(SkuaVecAdoptOperand(x));
  PetscCall(Solve(pc, d, transposed, b, x));
  PetscFunctionReturn(PETSC_SUCCESS);
}

static PetscErrorCode PCApply_Direct(PC pc, Vec b, Vec x)
{
  return Apply(pc, PETSC_FALSE, b, x);
}

static PetscErrorCode PCApplyTranspose_Direct(PC pc, Vec b, Vec x)
{
  return Apply(pc, PETSC_TRUE, b, x);
}

/* cuDSS's deterministic mode takes one right-hand side at a time. */
static PetscErrorCode SolveColumns(PC pc, SkuaDirectPC *d, PetscBool transposed, Mat B, Mat X)
{
  Vec b, x;

  PetscFunctionBegin;
  for (PetscInt k = 0; k < B->cmap->N; k++) {
    PetscCall(MatDenseGetColumnVecRead(B, k, &b));
    PetscCall(MatDenseGetColumnVecWrite(X, k, &x));
    PetscCall(Solve(pc, d, transposed, b, x));
    PetscCall(MatDenseRestoreColumnVecWrite(X, k, &x));
    PetscCall(MatDenseRestoreColumnVecRead(B, k, &b));
  }
  PetscFunctionReturn(PETSC_SUCCESS);
}

static PetscErrorCode PCMatApply_Direct(PC pc, Mat B, Mat X)
{
  SkuaDirectPC *d;

  PetscFunctionBegin;
  PetscCall(SkuaGetWrapperData(pc, &wrapper, &d));
  PetscCall(d->has_own ? d->standard.matapply(pc, B, X) : SolveColumns(pc, d, PETSC_FALSE, B, X));
  PetscFunctionReturn(PETSC_SUCCESS);
}

#if SKUA_HAVE_PC_MAT_APPLY_TRANSPOSE
static PetscErrorCode PCMatApplyTranspose_Direct(PC pc, Mat B, Mat X)
{
  SkuaDirectPC *d;

  PetscFunctionBegin;
  PetscCall(SkuaGetWrapperData(pc, &wrapper, &d));
  PetscCall(d->has_own ? d->standard.matapplytranspose(pc, B, X) : SolveColumns(pc, d, PETSC_TRUE, B, X));
  PetscFunctionReturn(PETSC_SUCCESS);
}
#endif

/* The next five need the own factor, or the inner solver. */

static PetscErrorCode PCApplySymmetricLeft_Direct(PC pc, Vec b, Vec x)
{
  SkuaDirectPC *d;

  PetscFunctionBegin;
  PetscCall(ShowParts(pc, &d));
  PetscCall(d->standard.applysymmetricleft(pc, b, x));
  PetscFunctionReturn(PETSC_SUCCESS);
}

static PetscErrorCode PCApplySymmetricRight_Direct(PC pc, Vec b, Vec x)
{
  SkuaDirectPC *d;

  PetscFunctionBegin;
  PetscCall(ShowParts(pc, &d));
  PetscCall(d->standard.applysymmetricright(pc, b, x));
  PetscFunctionReturn(PETSC_SUCCESS);
}

static PetscErrorCode PCFactorGetMatrix_Direct(PC pc, Mat *F)
{
  SkuaDirectPC *d;

  PetscFunctionBegin;
  PetscCall(ShowParts(pc, &d));
  PetscCall(d->standard.getfactoredmatrix(pc, F));
  PetscFunctionReturn(PETSC_SUCCESS);
}

static PetscErrorCode PCRedundantGetKSP_Direct(PC pc, KSP *inner)
{
  SkuaDirectPC *d;

  PetscFunctionBegin;
  PetscCall(ShowParts(pc, &d));
  PetscCall(((PetscErrorCode(*)(PC, KSP *))d->get_solver)(pc, inner));
  PetscFunctionReturn(PETSC_SUCCESS);
}

static PetscErrorCode PCRedundantGetOperators_Direct(PC pc, Mat *A, Mat *P)
{
  SkuaDirectPC *d;

  PetscFunctionBegin;
  PetscCall(ShowParts(pc, &d));
  PetscCall(((PetscErrorCode(*)(PC, Mat *, Mat *))d->get_operators)(pc, A, P));
  PetscFunctionReturn(PETSC_SUCCESS);
}

static PetscErrorCode PCView_Direct(PC pc, PetscViewer viewer)
{
  SkuaDirectPC *d;

  PetscFunctionBegin;
  PetscCall(SkuaGetWrapperData(pc, &wrapper, &d));
  PetscCall(d->direct.exists ? SkuaDirectView(&d->direct, viewer) : d->standard.view(pc, viewer));
  PetscFunctionReturn(PETSC_SUCCESS);
}

static PetscErrorCode Clear(void *data)
{
  SkuaDirectPC *const d = data;

  SkuaDirectClear(&d->direct);
  d->has_own     = PETSC_FALSE;
  d->handed_back = SKUA_NO_OBSTACLE;
  return MatDestroy(&d->earlier);
}

static PetscErrorCode PCReset_Direct(PC pc)
{
  SkuaDirectPC *d;

  PetscFunctionBegin;
  PetscCall(SkuaGetWrapperData(pc, &wrapper, &d));
  PetscCall(d->standard.reset(pc));
  PetscCall(Clear(d));
  PetscFunctionReturn(PETSC_SUCCESS);
}

/* The type's destructor removes these again. */
static PetscErrorCode Start(void *pc, void *data)
{
  SkuaDirectPC *const d = data;

  PetscFunctionBegin;
  PetscCall(PetscObjectQueryFunction(pc, "PCRedundantGetKSP_C", &d->get_solver));
  PetscCall(PetscObjectQueryFunction(pc, "PCRedundantGetOperators_C", &d->get_operators));
  if (d->get_solver) PetscCall(PetscObjectComposeFunction(pc, "PCRedundantGetKSP_C", PCRedundantGetKSP_Direct));
  if (d->get_operators) PetscCall(PetscObjectComposeFunction(pc, "PCRedundantGetOperators_C", PCRedundantGetOperators_Direct));
  PetscFunctionReturn(PETSC_SUCCESS);
}

static const struct _PCOps operations = {.setup               = PCSetUp_Direct,
                                         .apply               = PCApply_Direct,
                                         .applytranspose      = PCApplyTranspose_Direct,
                                         .matapply            = PCMatApply_Direct,
                                         .applysymmetricleft  = PCApplySymmetricLeft_Direct,
                                         .applysymmetricright = PCApplySymmetricRight_Direct,
                                         .getfactoredmatrix   = PCFactorGetMatrix_Direct,
                                         .view                = PCView_Direct,
                                         .reset               = PCReset_Direct,
                                         .destroy             = SkuaPCUnwrapAndDestroy,
                                         SKUA_PC_MAT_APPLY_TRANSPOSE_OP(PCMatApplyTranspose_Direct)};

static const SkuaWrapper wrapper = {SKUA_WRAPPER(operations, SkuaDirectPC), .start = Start, .clear = Clear};

PetscErrorCode SkuaWrapDirectSolvers(void)
{
  const PCType types[] = {PCLU, PCCHOLESKY, PCREDUNDANT};

  PetscFunctionBegin;
  for (size_t k = 0; k < PETSC_STATIC_ARRAY_LENGTH(types); k++) PetscCall(SkuaWrapType(&PCList, types[k], &wrapper));
  PetscFunctionReturn(PETSC_SUCCESS);
}
