/* MatSOR(). A kind of sweep that has no kernel, or a matrix that cannot be swept, goes to PETSc's own code, which also raises any error. */
#include "mat/factor/triangles.h"

/* The plans are composed with the matrix and are not part of its mirror, so that a solver can ask for it without borrowing the matrix. */
#define PLANS "Skua_MatRelaxation"

typedef struct {
  SkuaStamp       stamp; /* of the pattern */
  PetscBool       is_made, by_inodes, narrow, possible;
  skua_schedule  *schedule; /* until the device has it */
  skua_triangles *triangles;

  /* What the values were prepared for. */
  PetscInt64 version;
  PetscReal  omega, shift;
  bool       singular;
} Plan;

enum { BY_ROWS, BY_INODES, PLAN_COUNT };

static void ClearPlan(Plan *plan)
{
  skua_schedule_destroy(&plan->schedule);
  skua_triangles_destroy(&plan->triangles);
  *plan = (Plan){.is_made = PETSC_FALSE};
}

static PetscErrorCode ClearPlans(void *plans)
{
  for (int k = 0; k < PLAN_COUNT; k++) ClearPlan((Plan *)plans + k);
  return PETSC_SUCCESS;
}

/* An inode is up to `limit` neighbouring rows with the same columns. Gives the first row of each row's inode. PETSc's own list has another
   form in each version, so only its length is used, as a check. */
static PetscErrorCode FindInodes(const skua_csr *A, PetscInt limit, PetscInt first[], PetscInt *count)
{
  PetscFunctionBegin;
  *count = 0;
  for (PetscInt i = 0; i < A->rows; i++) {
    const PetscInt length = A->start[i + 1] - A->start[i];
    PetscBool      same   = (PetscBool)(i > 0 && i - first[i - 1] < limit && A->start[i] - A->start[i - 1] == length);

    if (same) PetscCall(PetscArraycmp(A->column + A->start[i - 1], A->column + A->start[i], length, &same));
    first[i] = same ? first[i - 1] : i;
    *count += !same;
  }
  PetscFunctionReturn(PETSC_SUCCESS);
}

static PetscErrorCode MakePlan(Mat block, PetscInt inodes, PetscInt limit, Plan *plan)
{
  const skua_csr            *pattern = &plan->stamp.host;
  SKUA_HOST_SCOPED PetscInt *first   = NULL;
  PetscInt                   found   = 0;

  PetscFunctionBegin;
  plan->is_made   = PETSC_TRUE;
  plan->by_inodes = (PetscBool)(inodes > 0);
  if (inodes) {
    PetscCall(PetscMalloc1(pattern->rows, &first));
    PetscCall(FindInodes(pattern, limit, first, &found));
  }
  if (found != inodes || (inodes && limit > SKUA_MOST_BLOCK_ROWS) || pattern->rows != pattern->columns || !pattern->rows)
    PetscFunctionReturn(PETSC_SUCCESS);
  SkuaCallDevice(block, skua_schedule_create(&(skua_ordering){.pattern = *pattern, .block = first}, &plan->schedule));
  const skua_schedule_summary summary = skua_schedule_summarize(plan->schedule);
  plan->narrow                        = SkuaScheduleIsNarrow(summary, pattern->rows, pattern->entries, SkuaBlockGetOrigin(block).ranks);
  plan->possible                      = (PetscBool)(summary.is_usable && !plan->narrow);
  if (!plan->possible) skua_schedule_destroy(&plan->schedule);
  PetscFunctionReturn(PETSC_SUCCESS);
}

/* PETSc relaxes an inode's rows together, if omega is 1 and there is no shift. */
static PetscErrorCode GetPlan(Mat block, PetscReal omega, PetscReal shift, Plan **plan)
{
  PetscInt  inodes = 0, limit = 0, *sizes = NULL;
  SkuaStamp now = {.state = 0};
  Plan     *plans;

  PetscFunctionBegin;
  PetscCall(SkuaObjectEnsureData((PetscObject)block, PLANS, PLAN_COUNT * sizeof(Plan), ClearPlans, &plans));
  if (omega == 1 && shift == 0) PetscCall(MatInodeGetInodeSizes(block, &inodes, &sizes, &limit));
  *plan = &plans[sizes ? BY_INODES : BY_ROWS];
  PetscCall(SkuaBlockTakeStamp(block, &now));
  if ((*plan)->is_made && SkuaStampsHaveSamePattern(&(*plan)->stamp, &now)) PetscFunctionReturn(PETSC_SUCCESS);
  ClearPlan(*plan);
  (*plan)->stamp = now;
  PetscCall(MakePlan(block, sizes ? inodes : 0, limit, *plan));
  PetscFunctionReturn(PETSC_SUCCESS);
}

PetscErrorCode SkuaMatRelaxationIsNarrow(Mat A, PetscReal omega, PetscBool *narrow)
{
  Mat   block = A;
  Plan *plan;

  PetscFunctionBegin;
  *narrow = PETSC_FALSE;
  if (!skua_settings.separate) PetscFunctionReturn(PETSC_SUCCESS);
  if (SkuaMatIsParallel(A)) PetscCall(MatMPIAIJGetSeqAIJ(A, &block, NULL, NULL));
  PetscCall(GetPlan(block, omega, 0, &plan));
  PetscBool wide = (PetscBool)!plan->narrow;
  PetscCall(SkuaOnAllRanks(A, &wide));
  *narrow = (PetscBool)!wide;
  PetscFunctionReturn(PETSC_SUCCESS);
}

static PetscErrorCode Prepare(Mat block, PetscReal omega, PetscReal shift, Plan *plan)
{
  SKUA_SCOPED PetscScalar *values = NULL;
  PetscInt                 count;
  skua_layout             *layout;
  Mat_Skua                *state;

  PetscFunctionBegin;
  if (!plan->triangles) PetscCall(SkuaBlockCreateTriangles(block, NULL, plan->schedule, &plan->triangles));
  skua_schedule_destroy(&plan->schedule);
  PetscCall(SkuaBlockGetLayout(block, &layout));
  PetscCall(SkuaMatGetState(block, &state));
  if (plan->version == state->version && plan->omega == omega && plan->shift == shift) PetscFunctionReturn(PETSC_SUCCESS);
  PetscCall(SkuaMatListValues(block, &count, &values));
  SkuaCallDevice(block, skua_triangles_prepare_sweeps(plan->triangles, values, omega, shift, &plan->singular));
  plan->version = state->version;
  plan->omega   = omega;
  plan->shift   = shift;
  PetscFunctionReturn(PETSC_SUCCESS);
}

static PetscErrorCode RelaxBlock(Mat A, Vec b, PetscReal omega, MatSORType type, PetscReal shift, PetscInt its, PetscInt local_its, Vec x)
{
  skua_sweeps      sweeps = {type & (SOR_FORWARD_SWEEP | SOR_LOCAL_FORWARD_SWEEP), type & (SOR_BACKWARD_SWEEP | SOR_LOCAL_BACKWARD_SWEEP),
                             type & SOR_ZERO_INITIAL_GUESS, its * local_its};
  const SkuaAccess access = sweeps.from_zero ? SKUA_WRITE : SKUA_READ_WRITE;
  PetscScalar     *bd, *xd;
  Plan            *plan = NULL;

  PetscFunctionBegin;
  if (sweeps.forward || sweeps.backward) PetscCall(GetPlan(A, omega, shift, &plan));
  if (plan && plan->possible) PetscCall(Prepare(A, omega, shift, plan));
  if (!plan || !plan->possible || plan->singular) {
    PetscCall(SkuaMatInherited(A)->sor(A, b, omega, type, shift, its, local_its, x));
    PetscFunctionReturn(PETSC_SUCCESS);
  }
  if (plan->by_inodes) sweeps.rounds = its; /* as in PETSc's code for them */
  PetscCall(SkuaVecOpen(b, SKUA_READ, &bd));
  PetscCall(SkuaVecOpen(x, access, &xd));
  SkuaCallDevice(A, skua_triangles_relax(plan->triangles, sweeps, bd, xd));
  PetscCall(SkuaVecClose(x, access, &xd));
  PetscCall(SkuaVecClose(b, SKUA_READ, &bd));
  PetscCall(PetscLogFlops(((sweeps.forward && sweeps.backward ? 3.0 : 2.0) * sweeps.rounds - sweeps.from_zero) * plan->stamp.host.entries));
  PetscFunctionReturn(PETSC_SUCCESS);
}

/* Each round relaxes the rank's own rows, with the other ranks' unknowns as they were. */
static PetscErrorCode RelaxRanks(Mat A, Vec b, PetscReal omega, MatSORType type, PetscReal shift, PetscInt its, PetscInt local_its, Vec x)
{
  SkuaBlocks blocks;
  Mat_Skua  *state;

  PetscFunctionBegin;
  PetscCall(SkuaMatGetBlocks(A, &blocks));
  PetscCall(SkuaMatGetState(A, &state));
  for (PetscInt round = 0; round < its; round++) {
    const PetscBool from_zero = (PetscBool)(round == 0 && (type & SOR_ZERO_INITIAL_GUESS));

    if (!from_zero && !state->scratch) {
      PetscCall(VecCreate(PETSC_COMM_SELF, &state->scratch));
      PetscCall(VecSetSizes(state->scratch, A->rmap->n, A->rmap->n));
      PetscCall(VecSetType(state->scratch, VECSEQSKUA));
    }
    if (!from_zero) PetscCall(SkuaMatSubtractGhostTerms(A, x, b, state->scratch));
    PetscCall(RelaxBlock(blocks.block[SKUA_OWN], from_zero ? b : state->scratch, omega,
                         from_zero ? type : (MatSORType)(type & ~SOR_ZERO_INITIAL_GUESS), shift, local_its, 1, x));
  }
  A->factorerrortype = blocks.block[SKUA_OWN]->factorerrortype;
  PetscFunctionReturn(PETSC_SUCCESS);
}

/* Where the device is the host, PETSc's order of rows suits the cache better. */
static PetscErrorCode MatSOR_Skua(Mat A, Vec b, PetscReal omega, MatSORType type, PetscReal shift, PetscInt its, PetscInt local_its, Vec x)
{
  const PetscBool parallel = SkuaMatIsParallel(A);
  const int       known    = SOR_ZERO_INITIAL_GUESS | SOR_LOCAL_SYMMETRIC_SWEEP | (parallel ? 0 : SOR_SYMMETRIC_SWEEP);

  if (!skua_settings.separate || !SkuaVecIsAttached(x) || (type & ~known) || !(type & ~SOR_ZERO_INITIAL_GUESS))
    return SkuaMatInherited(A)->sor(A, b, omega, type, shift, its, local_its, x);
  return (parallel ? RelaxRanks : RelaxBlock)(A, b, omega, type, shift, its, local_its, x);
}

const struct _MatOps SkuaMatSorOps = {
    .sor = MatSOR_Skua,
};
