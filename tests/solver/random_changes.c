/* A program changes one live solver at random between its solves, and does so once without -skua and once with it. */
#include "direct/directs.h"
#include "support/solves.h"

#include "switch/impl.h"

enum { WIDTH = 24, ROWS = WIDTH * WIDTH, SOLVES = 14 };

static const Shape grid = {STENCIL, ROWS, ROWS, WIDTH};

typedef struct {
  uint64_t seed, draws;
  PCType   favourite; /* if not NULL, half of the preconditioners are of this type */
  Mat      A;
  KSP      ksp;
  PC       pc;
  bool     shell, direct_split, reused, schur;
  bool     needs_set_up; /* before PETSc can give out the splits' solvers */
  char     story[4096];  /* for a failure's message */
} Program;

typedef struct {
  Vec                x;
  PetscInt           iterations;
  KSPConvergedReason reason;
} Result;

static int Draw(Program *p, int choices)
{
  return (int)(Hash(p->seed, p->draws++) * choices);
}

static void Tell(Program *p, const char *word)
{
  OK(PetscStrlcat(p->story, " ", sizeof(p->story)));
  OK(PetscStrlcat(p->story, word, sizeof(p->story)));
}

static bool Is(void *object, const char *type)
{
  PetscBool same;

  OK(PetscObjectTypeCompare(object, type, &same));
  return same;
}

static PetscErrorCode MultiplyInShell(Mat shell, Vec x, Vec y)
{
  Program *p;

  OK(MatShellGetContext(shell, &p));
  return MatMult(p->A, x, y);
}

/* A shell multiplies on the host, and leaves the preconditioner as it is. */
static void SetOperators(Program *p)
{
  Mat shell = NULL;

  if (p->shell) {
    OK(MatCreateShell(PETSC_COMM_WORLD, p->A->rmap->n, p->A->cmap->n, ROWS, ROWS, p, &shell));
    OK(MatSetBlockSize(shell, 2));
    OK(MatShellSetOperation(shell, MATOP_MULT, (void (*)(void))MultiplyInShell));
  }
  OK(KSPSetOperators(p->ksp, p->shell ? shell : p->A, p->A));
  OK(MatDestroy(&shell));
}

/* They stay diagonally dominant, and become a little unsymmetric. */
static void ChangeValues(Program *p)
{
  Vec scale;

  Tell(p, "values");
  OK(MatCreateVecs(p->A, NULL, &scale));
  Randomize(scale, Draw(p, 100));
  OK(VecScale(scale, 0.02));
  OK(VecShift(scale, 1));
  OK(MatDiagonalScale(p->A, scale, NULL));
  OK(MatShift(p->A, 0.1 * Draw(p, 4)));
  OK(VecDestroy(&scale));
}

/* Where PETSc itself would go on with blocks of the old pattern. */
static void ForgetPreconditioner(Program *p)
{
  if (!Is(p->pc, PCFIELDSPLIT) && !Is(p->pc, PCGAMG)) return;
  const bool split = Is(p->pc, PCFIELDSPLIT);

  OK(PCSetType(p->pc, PCNONE));
  OK(PCSetType(p->pc, split ? PCFIELDSPLIT : PCGAMG));
  p->direct_split = p->schur = false;
  p->needs_set_up            = true;
}

static void StopReusing(Program *p)
{
  p->reused = false;
  OK(KSPSetReusePreconditioner(p->ksp, PETSC_FALSE));
}

static void ChangePattern(Program *p)
{
  const PetscInt i = Draw(p, ROWS / 2), j = ROWS - 1 - Draw(p, ROWS / 4);

  Tell(p, "pattern");
  StopReusing(p);
  OK(MatSetValue(p->A, i, j, -0.05, INSERT_VALUES));
  OK(MatSetValue(p->A, j, i, -0.05, INSERT_VALUES));
  Assemble(p->A);
  ForgetPreconditioner(p);
}

static void ChangeMethod(Program *p)
{
  const KSPType types[] = {KSPGMRES, KSPGMRES, KSPFGMRES, KSPBCGS, KSPCG, KSPGCR, KSPFBCGSR};
  const KSPType type    = types[Draw(p, PETSC_STATIC_ARRAY_LENGTH(types))];

  Tell(p, type);
  OK(KSPSetType(p->ksp, type));
}

static void ChangePreconditioner(Program *p)
{
  const PCType types[] = {PCNONE,
                          PCJACOBI,
                          PCPBJACOBI,
                          PCSOR,
                          Ranks() > 1 ? PCBJACOBI : PCILU,
                          Ranks() > 1 ? PCBJACOBI : PCICC,
                          PCASM,
                          PCGAMG,
                          PCBJACOBI,
                          PCFIELDSPLIT,
                          PCFIELDSPLIT,
                          PCFIELDSPLIT,
                          PCREDUNDANT};
  const PCType type    = p->favourite && Draw(p, 2) ? p->favourite : types[Draw(p, PETSC_STATIC_ARRAY_LENGTH(types))];

  Tell(p, type);
  StopReusing(p);
  OK(PCSetUseAmat(p->pc, PETSC_FALSE)); /* which multigrid leaves on */
  OK(PCSetType(p->pc, type));
  ForgetPreconditioner(p);
}

/* PETSc cuts the blocks that the new type needs in the next set-up. It cannot leave a Schur split. */
static void ChangeSplitType(Program *p)
{
  const PCCompositeType types[] = {PC_COMPOSITE_ADDITIVE, PC_COMPOSITE_ADDITIVE, PC_COMPOSITE_MULTIPLICATIVE, PC_COMPOSITE_MULTIPLICATIVE,
                                   PC_COMPOSITE_SCHUR};
  const PCCompositeType type    = types[Draw(p, PETSC_STATIC_ARRAY_LENGTH(types))];

  if (!Is(p->pc, PCFIELDSPLIT) || p->schur) return;
  Tell(p, PCCompositeTypes[type]);
  StopReusing(p);
  OK(PCFieldSplitSetType(p->pc, type));
  p->schur        = type == PC_COMPOSITE_SCHUR;
  p->needs_set_up = true;
  ChangeValues(p);
}

static void ChangeFirstSplit(Program *p)
{
  KSP *splits;
  PC   pc;

  if (!Is(p->pc, PCFIELDSPLIT) || p->needs_set_up) return;
  p->direct_split = !p->direct_split;
  Tell(p, p->direct_split ? "direct-split" : "jacobi-split");
  OK(PCFieldSplitGetSubKSP(p->pc, &(PetscInt){0}, &splits));
  OK(KSPGetPC(splits[0], &pc));
  OK(PCSetType(pc, p->direct_split ? PCREDUNDANT : PCJACOBI));
  OK(PetscFree(splits));
}

static void NewMatrix(Program *p)
{
  OK(MatDestroy(&p->A));
  p->A = NewMat(MATAIJ, grid, Draw(p, 100));
  OK(MatSetBlockSize(p->A, 2));
  OK(MatShift(p->A, 2));
  SetOperators(p);
}

static void Reset(Program *p)
{
  Tell(p, "reset");
  StopReusing(p);
  OK(KSPReset(p->ksp));
  NewMatrix(p);
  ForgetPreconditioner(p);
}

static void ChangeOperators(Program *p)
{
  Tell(p, "operators");
  StopReusing(p);
  NewMatrix(p);
  ForgetPreconditioner(p);
}

static void ToggleShell(Program *p)
{
  if (Is(p->pc, PCGAMG)) return; /* whose smoother would keep the old operator */
  p->shell = !p->shell;
  Tell(p, p->shell ? "shell" : "no-shell");
  SetOperators(p);
}

static void Reuse(Program *p)
{
  if (p->needs_set_up) return;
  Tell(p, "reuse");
  p->reused = true;
  OK(KSPSetReusePreconditioner(p->ksp, PETSC_TRUE));
}

static void SetUpEarly(Program *p)
{
  const int depth = Draw(p, 3);

  Tell(p, depth == 2 ? "KSPSetUp" : "PCSetUp");
  OK(depth == 2 ? KSPSetUp(p->ksp) : PCSetUp(p->pc));
  if (depth == 1) OK(PCSetUpOnBlocks(p->pc));
}

/* By PETSc's log, which also sees matrices that Skua does not. */
static PetscInt64 MultipliesLogged(void)
{
  const PetscLogEvent events[] = {MAT_Mult, MAT_MultAdd, MAT_MultTranspose, MAT_MultTransposeAdd};
  PetscEventPerfInfo  info;
  PetscInt64          count = 0;

  FOR_EACH (event, events) {
    OK(PetscLogEventGetPerfInfo(0, *event, &info));
    count += info.count;
  }
  return count;
}

static bool HasDirectSolve(const Program *p)
{
  return Is(p->pc, PCREDUNDANT) || (Is(p->pc, PCFIELDSPLIT) && p->direct_split);
}

/* A factor that is kept from older values cannot follow a solve to the device, so either side will do for one that is reused. */
static void CheckPlace(const Program *p, bool reported_on_device, SkuaCounters before, PetscInt64 logged)
{
  const bool       is_simple = Is(p->pc, PCJACOBI) || Is(p->pc, PCNONE) || Is(p->pc, PCPBJACOBI);
  const bool       suited    = !(p->shell && is_simple) && !Is(p->ksp, KSPFBCGSR) && (!HasDirectSolve(p) || *skua_settings.cudss);
  const PetscInt64 on_device = skua_counters.device_multiplies - before.device_multiplies;
  const PetscInt64 on_host   = skua_counters.host_multiplies - before.host_multiplies;

  if (reported_on_device != suited && !(suited && p->reused)) fail_msg("on the %s after%s", suited ? "host" : "device", p->story);
  const bool sets_up_on_host = HasDrivers() && Is(p->pc, PCGAMG);
  if (reported_on_device && !p->shell && (on_host || !on_device || (on_device < logged && !sets_up_on_host)))
    fail_msg("%d of %d multiplies on the device, and %d on the host, after%s", (int)on_device, (int)logged, (int)on_host, p->story);
}

static void SolveAndCheck(Program *p, int side, Result *result)
{
  const bool can_transpose =
      !p->shell && !Is(p->pc, PCSOR) && !(Is(p->pc, PCFIELDSPLIT) && p->schur) && (Is(p->ksp, KSPGMRES) || Is(p->ksp, KSPBCGS));
  const bool transposed = Draw(p, 3) == 0 && can_transpose;
  Vec        b;

  Tell(p, transposed ? "SOLVE-TRANSPOSED" : "SOLVE");
  OK(MatCreateVecs(p->A, &result->x, &b));
  Randomize(b, Draw(p, 100));
  const SkuaCounters before = skua_counters;
  const PetscInt64   logged = MultipliesLogged(), on_device = SkuaJournalSolves(PETSC_TRUE);
  if (transposed ? KSPSolveTranspose(p->ksp, b, result->x) : KSPSolve(p->ksp, b, result->x))
    fail_msg("side %d failed after%s", side, p->story);
  if (side == SKUA && !skua_settings.substitute)
    CheckPlace(p, SkuaJournalSolves(PETSC_TRUE) > on_device, before, MultipliesLogged() - logged);
  OK(KSPGetIterationNumber(p->ksp, &result->iterations));
  OK(KSPGetConvergedReason(p->ksp, &result->reason));
  OK(VecDestroy(&b));
  p->needs_set_up = false;
}

static void Compare(const Program *p, Result *ours, Result *petscs)
{
  PetscReal error, size;

  OK(VecNorm(petscs->x, NORM_2, &size));
  OK(VecAXPY(ours->x, -1, petscs->x));
  OK(VecNorm(ours->x, NORM_2, &error));
  /* After an exact solve by cuDSS, rounding decides whether the residual is zero, and so which tolerance is met. */
  if (*skua_settings.cudss && Is(p->pc, PCREDUNDANT) && ours->reason > 0 && petscs->reason > 0) ours->reason = petscs->reason;
  /* A substitute takes its own iterations, but must solve whatever the program's choice solves. */
  const bool same   = ours->iterations == petscs->iterations && ours->reason == petscs->reason && error <= Tolerance(1e-7) * size;
  const bool solved = petscs->reason < 0 || (ours->reason > 0 && error <= Tolerance(1e-5) * size);
  if (skua_settings.substitute ? !solved : !same)
    fail_msg("%d iterations and reason %d, not %d and %d, and an error of %g, after%s", (int)ours->iterations, (int)ours->reason,
             (int)petscs->iterations, (int)petscs->reason, (double)(error / size), p->story);
  OK(VecDestroy(&ours->x));
  OK(VecDestroy(&petscs->x));
}

static void Run(uint64_t seed, PCType favourite, int side, Result plain[SOLVES])
{
  void (*const changes[])(Program *) = {ChangeValues,    ChangeValues,         ChangePattern,        ChangeMethod,
                                        ChangeMethod,    ChangePreconditioner, ChangePreconditioner, ChangeSplitType,
                                        ChangeSplitType, ChangeSplitType,      ChangeFirstSplit,     ChangeFirstSplit,
                                        Reset,           ChangeOperators,      ToggleShell,          Reuse};
  Program p                          = {.seed = seed, .favourite = favourite};

  Switch(side);
  skua_settings.verify     = PETSC_FALSE;
  skua_settings.view       = PETSC_TRUE;
  skua_settings.substitute = (PetscBool)(side == SKUA && favourite && !strcmp(favourite, PCGAMG));
  p.ksp = NewSolver(NULL, "-ksp_type gmres -ksp_rtol 1e-7 -ksp_max_it 12 -mg_levels_pc_type jacobi -fieldsplit_1_ksp_type preonly");
  OK(KSPGetPC(p.ksp, &p.pc));
  OK(PetscSNPrintf(p.story, sizeof(p.story), " seed %d:", (int)seed));
  NewMatrix(&p);
  ChangePreconditioner(&p);
  for (int k = 0; k < SOLVES; k++) {
    Result result;

    for (int count = Draw(&p, 4); count > 0; count--) changes[Draw(&p, PETSC_STATIC_ARRAY_LENGTH(changes))](&p);
    if (Draw(&p, 3) == 0) SetUpEarly(&p);
    SolveAndCheck(&p, side, side == PLAIN ? &plain[k] : &result);
    if (side == SKUA) Compare(&p, &result, &plain[k]);
  }
  DestroySolver(&p.ksp);
  OK(MatDestroy(&p.A));
}

/* -seeds N tries more of them. */
static void RunSeeds(PetscInt seeds, PCType favourite)
{
  const PetscInt64 before = SkuaJournalSolves(PETSC_TRUE);

  OK(PetscOptionsGetInt(NULL, NULL, "-seeds", &seeds, NULL));
  OK(PetscLogDefaultBegin());
  for (PetscInt seed = 0; seed < seeds; seed++) {
    Result plain[SOLVES];

    ON_BOTH (s) Run(seed, favourite, s, plain);
  }
  assert_true(SkuaJournalSolves(PETSC_TRUE) - before > seeds * SOLVES / 3);
}

TEST(a_solver_that_is_changed_at_random_solves_as_without_the_switch)
{
  RunSeeds(24, NULL);
}

TEST(direct_solver_that_is_changed_at_random_solves_as_without_the_switch)
{
  NeedCudss();
  RunSeeds(7, PCREDUNDANT);
}

TEST(skuamg_that_is_changed_at_random_solves_as_without_the_switch)
{
  NEED_REAL_SCALARS();
  RunSeeds(2, PCSKUAMG);
}

TEST(substitution_solves_whatever_a_solver_that_is_changed_at_random_does)
{
  NEED_REAL_SCALARS();
  skua_switch.ran_skuamg = PETSC_FALSE;
  RunSeeds(2, PCGAMG);
  assert_true(skua_switch.ran_skuamg);
}
