/* -pc_type skuamg: the hierarchy of src/amg/ as a PETSc preconditioner. */
#include "amg/multigrid.h"
#include "interop/amg/interpolation.h"
#include "pc/pc.h"

static const SkuaAMGSettings defaults = {.threshold     = PETSC_DECIDE,
                                         .weights       = 4,
                                         .damping       = 1.6,
                                         .sweeps        = 1,
                                         .thinning      = 0.15,
                                         .single        = PETSC_TRUE,
                                         .coarsest_rows = 128,
                                         .rank_rows     = 5000};

/* The coarsest level's inverse is dense, and takes a kernel for each row. */
static const PetscInt most_coarsest_rows = 4096;

/* Coarsening costs as much as ten or twenty cycles more than new values do. It is done again once a solve takes this many times the
   cycles that the first one took, and the second number more. */
static const PetscReal most_slowdown = 1.3, spare_cycles = 3;

/* A solve that ends at so low a limit was meant to. */
static const PetscInt most_fixed_steps = 10;

typedef struct {
  SkuaAMGSettings settings;
  PetscBool       reuse; /* the interpolation, for new values */
  SkuaMultigrid   levels;
  SkuaAMGFault    fault;
  MatNullSpace    rigid_modes; /* from PCSetCoordinates() */
  PetscInt        dimension;
  PetscInt        coarsenings, refreshes;

  /* Cycles are counted by the solve. Under a method of a few fixed steps, as in a field split, they are counted from one set-up to the
     next. */
  PetscInt64 cycles, first_cycles;
  PetscBool  refreshed, outdated; /* whether the interpolation was made for other values, and whether it must be made again */
} PC_SkuaMG;

/* So the next solve coarsens afresh, even with the same matrix. */
static void Outdate(PC pc)
{
  ((PC_SkuaMG *)pc->data)->outdated = PETSC_TRUE;
  SKUA_PC_SEEN_STATE(pc)            = -1;
}

/* Ends a count of cycles. If the values changed before the first solve, nothing vouches for the interpolation. */
static void JudgeCycles(PC_SkuaMG *mg)
{
  if (!mg->first_cycles && !mg->refreshed) mg->first_cycles = mg->cycles;
  else if (mg->refreshed && (PetscReal)mg->cycles > most_slowdown * (PetscReal)mg->first_cycles + spare_cycles) mg->outdated = PETSC_TRUE;
  mg->cycles = 0;
}

static PetscErrorCode PCPostSolve_SkuaMG(PC pc, KSP ksp, PETSC_UNUSED Vec b, PETSC_UNUSED Vec x)
{
  PC_SkuaMG *const mg = pc->data;
  PetscInt         iterations, most_iterations;

  PetscFunctionBegin;
  PetscCall(KSPGetIterationNumber(ksp, &iterations));
  PetscCall(KSPGetTolerances(ksp, NULL, NULL, NULL, &most_iterations));
  if (iterations > 1 && (iterations < most_iterations || iterations > most_fixed_steps)) JudgeCycles(mg);
  if (mg->outdated) Outdate(pc);
  PetscFunctionReturn(PETSC_SUCCESS);
}

static PetscErrorCode GatherHints(PC pc, SkuaAMGHints *hints)
{
  const PC_SkuaMG *const mg = pc->data;

  PetscFunctionBegin;
  PetscCall(MatGetBlockSize(pc->pmat, &hints->block_size));
  PetscCall(MatGetNearNullSpace(pc->pmat, &hints->modes));
  if (!hints->modes) PetscCall(MatGetNearNullSpace(pc->mat, &hints->modes));
  if (!hints->modes && mg->rigid_modes) {
    PetscInt rows;

    PetscCall(VecGetSize(mg->rigid_modes->vecs[0], &rows));
    if (rows == pc->pmat->rmap->N && (hints->block_size == 1 || hints->block_size == mg->dimension)) hints->modes = mg->rigid_modes;
  }
  if (!hints->modes) PetscCall(MatGetNullSpace(pc->pmat, &hints->modes));
  PetscFunctionReturn(PETSC_SUCCESS);
}

static PetscErrorCode CheckMatrix(PC pc)
{
  const MPI_Comm comm = PetscObjectComm((PetscObject)pc);
  const Mat      A    = pc->pmat;
  PetscBool      has_rows, is_joined, congruent;

  PetscFunctionBegin;
  PetscCall(MatHasOperation(A, MATOP_GET_ROW, &has_rows));
  PetscCall(PetscObjectTypeCompareAny((PetscObject)A, &is_joined, MATNEST, MATIS, ""));
  PetscCheck(has_rows || is_joined, comm, PETSC_ERR_SUP,
             "skuamg needs the entries of its matrix, and one of type %s has none. Give KSPSetOperators() an assembled one as its second",
             A->hdr.type_name);
  PetscCheck(A->assembled, comm, PETSC_ERR_ARG_WRONGSTATE, "skuamg's matrix is not assembled. Call MatAssemblyBegin() and End()");
  PetscCall(MatHasCongruentLayouts(A, &congruent));
  PetscCheck(congruent, comm, PETSC_ERR_ARG_SIZ,
             "skuamg needs a square matrix whose rows and columns are distributed alike, and this rank has %" PetscInt_FMT
             " by %" PetscInt_FMT,
             A->rmap->n, A->cmap->n);
  PetscFunctionReturn(PETSC_SUCCESS);
}

static void DescribeFault(SkuaAMGFault fault, char *text, size_t length)
{
  if (fault.kind == SKUA_AMG_ZERO_DIAGONAL)
    (void)snprintf(text, length, "row %" PetscInt_FMT " has a zero on the diagonal. For a saddle point, try -pc_type fieldsplit",
                   fault.row);
  else if (!fault.level) (void)snprintf(text, length, "row %" PetscInt_FMT " has an infinity or a NaN, or its sum overflows", fault.row);
  else
    (void)snprintf(text, length, "level %" PetscInt_FMT " has an infinity or a NaN. Scale the matrix down, or check its near null space",
                   fault.level);
}

static PetscErrorCode ReportFault(PC pc)
{
  const PC_SkuaMG *const mg   = pc->data;
  const PetscBool        zero = (PetscBool)(mg->fault.kind == SKUA_AMG_ZERO_DIAGONAL);
  char                   cause[256];

  PetscFunctionBegin;
  pc->failedreason = !mg->fault.kind ? PC_NOERROR : zero ? PC_FACTOR_NUMERIC_ZEROPIVOT : PC_SETUP_ERROR;
  if (!mg->fault.kind) PetscFunctionReturn(PETSC_SUCCESS);
  DescribeFault(mg->fault, cause, sizeof(cause));
  PetscCheck(!pc->erroriffailure, PetscObjectComm((PetscObject)pc), zero ? PETSC_ERR_MAT_LU_ZRPVT : PETSC_ERR_FP, "skuamg failed: %s",
             cause);
  PetscCall(PetscInfo(pc, "skuamg failed: %s\n", cause));
  PetscFunctionReturn(PETSC_SUCCESS);
}

static PetscErrorCode SetUp(PC pc)
{
  PC_SkuaMG *const mg = pc->data;
  SkuaAMGHints     hints;

  PetscFunctionBegin;
  PetscCall(CheckMatrix(pc));
  JudgeCycles(mg);
  if (pc->flag != SAME_NONZERO_PATTERN || mg->outdated || !mg->reuse || !mg->levels.exists) PetscCall(SkuaMultigridDestroy(&mg->levels));
  if (mg->levels.exists) PetscCall(SkuaMultigridRefresh(pc->pmat, &mg->levels));
  mg->refreshed = mg->levels.exists;
  mg->outdated  = PETSC_FALSE;
  if (mg->refreshed) mg->refreshes++;
  else {
    mg->coarsenings++;
    mg->first_cycles = 0;
    PetscCall(GatherHints(pc, &hints));
    PetscCall(SkuaMultigridCreate(pc->pmat, &mg->settings, hints, &mg->levels, &mg->fault));
  }
  PetscCall(ReportFault(pc));
  PetscFunctionReturn(PETSC_SUCCESS);
}

/* PETSc has noted the matrix as seen by now, and would not try again after an error. */
static PetscErrorCode PCSetUp_SkuaMG(PC pc)
{
  PetscFunctionBegin;
  const PetscErrorCode error = SetUp(pc);
  if (error) Outdate(pc);
  PetscCall(error);
  PetscFunctionReturn(PETSC_SUCCESS);
}

/* Without KSPSetOperators(), a solve reads the last failure before it looks for new values. It calls this first. */
static PetscErrorCode PCSetUpOnBlocks_SkuaMG(PC pc)
{
  const PC_SkuaMG *const mg = pc->data;

  return mg->fault.kind ? PCSetUp(pc) : PETSC_SUCCESS;
}

static PetscErrorCode Apply(PC pc, PetscBool transposed, Vec b, Vec x)
{
  PC_SkuaMG *const mg         = pc->data;
  PetscBool        up_to_date = PETSC_TRUE;

  PetscFunctionBegin;
  if (mg->levels.exists && !SkuaPCMatrixHasChanged(pc)) PetscCall(SkuaMultigridIsOf(&mg->levels, pc->pmat, &up_to_date));
  if (!up_to_date) {
    mg->outdated = PETSC_TRUE;
    PetscCall(PCSetUp_SkuaMG(pc));
  }
  if (!mg->levels.exists) {
    PetscCheck(mg->fault.kind, PetscObjectComm((PetscObject)pc), PETSC_ERR_ORDER, "skuamg's last set-up ended in an error. Call PCReset()");
    PetscCall(VecSet(x, (PetscScalar)INFINITY));
    PetscFunctionReturn(PETSC_SUCCESS);
  }
  mg->cycles++;
  PetscCall(SkuaMultigridApply(&mg->levels, transposed, b, x));
  PetscFunctionReturn(PETSC_SUCCESS);
}

static PetscErrorCode PCApply_SkuaMG(PC pc, Vec b, Vec x)
{
  return Apply(pc, PETSC_FALSE, b, x);
}

static PetscErrorCode PCApplyTranspose_SkuaMG(PC pc, Vec b, Vec x)
{
  return Apply(pc, PETSC_TRUE, b, x);
}

/* The modes count only if the matrix turns out to have a row for each coordinate. */
static PetscErrorCode PCSetCoordinates_SkuaMG(PC pc, PetscInt dimension, PetscInt points, PetscReal *coordinates)
{
  PC_SkuaMG *const mg = pc->data;
  Vec              at;

  PetscFunctionBegin;
  PetscCall(MatNullSpaceDestroy(&mg->rigid_modes));
  mg->dimension = dimension;
  Outdate(pc);
  if (dimension < 2 || dimension > 3) PetscFunctionReturn(PETSC_SUCCESS);
  PetscCall(VecCreateMPIWithArray(PetscObjectComm((PetscObject)pc), dimension, dimension * points, PETSC_DETERMINE, coordinates, &at));
  PetscCall(MatNullSpaceCreateRigidBody(at, &mg->rigid_modes));
  PetscCall(VecDestroy(&at));
  PetscFunctionReturn(PETSC_SUCCESS);
}

static PetscErrorCode CheckRange(PC pc, const char *option, PetscReal value, PetscReal least, PetscReal most)
{
  PetscFunctionBegin;
  PetscCheck(value >= least && value <= most, PetscObjectComm((PetscObject)pc), PETSC_ERR_ARG_OUTOFRANGE,
             "-pc_skuamg_%s %g is not between %g and %g", option, (double)value, (double)least, (double)most);
  PetscFunctionReturn(PETSC_SUCCESS);
}

static PetscErrorCode PCSetFromOptions_SkuaMG(PC pc, SkuaOptionItems PetscOptionsObject)
{
  PC_SkuaMG *const mg = pc->data;
  SkuaAMGSettings  s  = mg->settings;

  PetscFunctionBegin;
  PetscOptionsHeadBegin(PetscOptionsObject, "Skua's multigrid options");
#define OPTION(KIND, NAME, FIELD, HELP) PetscCall(PetscOptions##KIND("-pc_skuamg_" NAME, HELP, NULL, FIELD, &FIELD, NULL))
  OPTION(Real, "threshold", s.threshold, "A coupling is strong from this share of its row's largest; -1 for 0.3, or 0.15 in a system");
  OPTION(Int, "interpolation_entries", s.weights, "The most entries in a row of the interpolation");
  OPTION(Int, "sweeps", s.sweeps, "Sweeps of l1-Jacobi before and after each coarse correction");
  OPTION(Real, "damping", s.damping, "The factor of l1-Jacobi");
  OPTION(Real, "thinning", s.thinning, "The smoother drops a row's smallest couplings, up to this share of their sum");
  OPTION(Bool, "single", s.single, "Store levels in single precision where that is safe");
  OPTION(Int, "coarse_rows", s.coarsest_rows, "Solve a level with up to this many rows directly");
  OPTION(Int, "rank_rows", s.rank_rows, "Gather a coarse level with fewer rows a rank onto fewer ranks");
  OPTION(Bool, "reuse_interpolation", mg->reuse, "Keep the interpolation for new values, until the iterations grow");
#undef OPTION
  PetscOptionsHeadEnd();
  if (s.threshold != PETSC_DECIDE) PetscCall(CheckRange(pc, "threshold", s.threshold, 0, 1));
  PetscCall(CheckRange(pc, "interpolation_entries", (PetscReal)s.weights, 1, SKUA_AMG_MOST_WEIGHTS));
  PetscCall(CheckRange(pc, "sweeps", (PetscReal)s.sweeps, 1, 100));
  PetscCall(CheckRange(pc, "damping", s.damping, 0.1, 1.99));
  PetscCall(CheckRange(pc, "thinning", s.thinning, 0, 0.5));
  PetscCall(CheckRange(pc, "coarse_rows", (PetscReal)s.coarsest_rows, 1, (PetscReal)most_coarsest_rows));
  PetscCall(CheckRange(pc, "rank_rows", (PetscReal)s.rank_rows, 0, 1e9));
  const SkuaAMGSettings *old = &mg->settings;
  if (s.threshold != old->threshold || s.weights != old->weights || s.sweeps != old->sweeps || s.damping != old->damping ||
      s.thinning != old->thinning || s.single != old->single || s.coarsest_rows != old->coarsest_rows || s.rank_rows != old->rank_rows)
    Outdate(pc);
  mg->settings = s;
  PetscFunctionReturn(PETSC_SUCCESS);
}

static PetscErrorCode ViewLevels(const SkuaMultigridSummary *summary, PetscViewer viewer)
{
  const SkuaAMGLevelInfo finest = summary->level[0];
  PetscInt64             rows = 0, entries = 0, bytes = 0;

  PetscFunctionBegin;
  PetscCall(PetscViewerASCIIPrintf(viewer, "  level %12s %12s %12s %6s\n", "rows", "entries", "stored", "ranks"));
  for (PetscInt l = 0; l < summary->count; l++) {
    const SkuaAMGLevelInfo level = summary->level[l];

    PetscCall(PetscViewerASCIIPrintf(viewer, "  %5" PetscInt_FMT " %12lld %12lld %12lld %6lld  %s\n", l, (long long)level.rows,
                                     (long long)level.entries, (long long)level.stored, (long long)level.ranks,
                                     level.direct                                    ? "dense inverse"
                                     : level.single || PetscDefined(USE_REAL_SINGLE) ? "floats"
                                                                                     : "doubles"));
    rows += level.rows;
    entries += level.entries;
    bytes += level.bytes;
  }
  if (!summary->level[summary->count - 1].direct)
    PetscCall(PetscViewerASCIIPrintf(viewer,
                                     "  the last level is only smoothed: it has no strong couplings, or its product would be too large\n"));
  PetscCall(PetscViewerASCIIPrintf(viewer, "  operator complexity %.2f, grid complexity %.2f, %lld bytes on the device\n",
                                   (double)entries / (double)PetscMax(finest.entries, 1), (double)rows / (double)PetscMax(finest.rows, 1),
                                   (long long)bytes));
  PetscFunctionReturn(PETSC_SUCCESS);
}

static PetscErrorCode PCView_SkuaMG(PC pc, PetscViewer viewer)
{
  const PC_SkuaMG *const       mg      = pc->data;
  const SkuaAMGSettings *const s       = &mg->settings;
  SkuaMultigridSummary         summary = {.threshold = s->threshold};
  PetscBool                    is_ascii;
  char                         cause[256];

  PetscFunctionBegin;
  PetscCall(PetscObjectTypeCompare((PetscObject)viewer, PETSCVIEWERASCII, &is_ascii));
  if (!is_ascii) PetscFunctionReturn(PETSC_SUCCESS);
  if (mg->levels.exists) PetscCall(SkuaMultigridSummarize(&mg->levels, &summary));
  PetscCall(PetscViewerASCIIPrintf(viewer,
                                   "  PMIS with threshold %g, and up to %" PetscInt_FMT " entries a row of extended interpolation\n",
                                   (double)summary.threshold, s->weights));
  PetscCall(PetscViewerASCIIPrintf(viewer, "  V(%" PetscInt_FMT ",%" PetscInt_FMT ") cycle of l1-Jacobi with damping %g and thinning %g\n",
                                   s->sweeps, s->sweeps, (double)s->damping, (double)s->thinning));
  PetscCall(PetscViewerASCIIPrintf(viewer, "  set-ups: %" PetscInt_FMT " with coarsening, %" PetscInt_FMT " for new values alone\n",
                                   mg->coarsenings, mg->refreshes));
  if (mg->levels.exists) PetscCall(ViewLevels(&summary, viewer));
  if (!mg->fault.kind) PetscFunctionReturn(PETSC_SUCCESS);
  DescribeFault(mg->fault, cause, sizeof(cause));
  PetscCall(PetscViewerASCIIPrintf(viewer, "  failed: %s\n", cause));
  PetscFunctionReturn(PETSC_SUCCESS);
}

static PetscErrorCode PCReset_SkuaMG(PC pc)
{
  PC_SkuaMG *const mg = pc->data;

  PetscFunctionBegin;
  PetscCall(SkuaMultigridDestroy(&mg->levels));
  PetscCall(MatNullSpaceDestroy(&mg->rigid_modes));
  *mg = (PC_SkuaMG){.settings = mg->settings, .reuse = mg->reuse};
  PetscFunctionReturn(PETSC_SUCCESS);
}

static PetscErrorCode PCDestroy_SkuaMG(PC pc)
{
  PetscFunctionBegin;
  PetscCall(PCReset_SkuaMG(pc));
  PetscCall(PetscObjectComposeFunction((PetscObject)pc, "PCSetCoordinates_C", NULL));
  PetscCall(PetscFree(pc->data));
  PetscFunctionReturn(PETSC_SUCCESS);
}

static const struct _PCOps operations = {
    .setup          = PCSetUp_SkuaMG,
    .setuponblocks  = PCSetUpOnBlocks_SkuaMG,
    .apply          = PCApply_SkuaMG,
    .applytranspose = PCApplyTranspose_SkuaMG,
    .postsolve      = PCPostSolve_SkuaMG,
    .setfromoptions = PCSetFromOptions_SkuaMG,
    .view           = PCView_SkuaMG,
    .reset          = PCReset_SkuaMG,
    .destroy        = PCDestroy_SkuaMG,
};

PetscErrorCode PCCreate_SkuaMG(PC pc)
{
  PC_SkuaMG *mg;

  PetscFunctionBegin;
  PetscCall(PetscNew(&mg));
  *mg      = (PC_SkuaMG){.settings = defaults, .reuse = PETSC_TRUE};
  pc->data = mg;
  *pc->ops = operations;
  PetscCall(PetscObjectComposeFunction((PetscObject)pc, "PCSetCoordinates_C", PCSetCoordinates_SkuaMG));
  PetscFunctionReturn(PETSC_SUCCESS);
}
