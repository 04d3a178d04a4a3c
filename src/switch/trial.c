/* Under -skua_substitute, the outermost solve that tests its convergence is a trial. If it fails, the substitutes that were applied in it
   fall back, and it is done again. A substitute that no trial would judge is not used at all.

   A solver that is set to raise an error when it fails would do so in the middle of the trial, and PETSc cannot go on after that. So those
   settings are off while a trial's solvers run. */
#include "switch/impl.h"

/* A solver's settings before they were turned off, and its preconditioner's failure before the solve. */
typedef struct Quieted {
  struct Quieted *next;
  KSP             ksp;
  PetscBool       ksp_raises, pc_raises, mat_raises;
  PCFailedReason  failed_before;
} Quieted;

typedef struct {
  PetscInt64 number;
  Vec       *guess;       /* where the initial guess is yet to be saved, or NULL */
  Quieted   *failed;      /* inner solvers, referenced, the latest first. PETSc looks at their settings after their solves return */
  PetscBool  substituted; /* whether this rank applied a substitute */
  PetscBool  would_raise; /* whether an inner solver failed that was set to raise an error */
} Trial;

static struct {
  Trial     *current;
  PetscInt64 count;
} trials;

PetscInt64 SkuaTrialNoteSubstitute(void)
{
  if (!trials.current) return 0;
  trials.current->substituted = PETSC_TRUE;
  return trials.current->number;
}

PetscErrorCode SkuaTrialSaveGuess(KSP ksp)
{
  Vec *const guess = trials.current ? trials.current->guess : NULL;

  PetscFunctionBegin;
  if (!guess) PetscFunctionReturn(PETSC_SUCCESS);
  trials.current->guess = NULL;
  if (!*guess) PetscCall(VecDuplicate(ksp->vec_sol, guess));
  PetscCall(SkuaVecAdopt(*guess));
  PetscCall(VecCopy(ksp->vec_sol, *guess));
  PetscFunctionReturn(PETSC_SUCCESS);
}

static Quieted Quiet(KSP ksp)
{
  const PC      pc     = ksp->pc;
  const Quieted before = {NULL, ksp, ksp->errorifnotconverged, pc->erroriffailure, pc->mat->erroriffailure, pc->failedreason};

  ksp->errorifnotconverged = pc->erroriffailure = pc->mat->erroriffailure = PETSC_FALSE;
  return before;
}

/* With `forget`, a failure of the preconditioner in the trial goes too. Most types would keep it for good. */
static void Restore(const Quieted *before, PetscBool forget)
{
  const PC pc = before->ksp->pc;

  if (before->ksp_raises) before->ksp->errorifnotconverged = PETSC_TRUE;
  if (before->pc_raises) pc->erroriffailure = PETSC_TRUE;
  if (before->mat_raises && pc->mat) pc->mat->erroriffailure = PETSC_TRUE;
  if (forget) pc->failedreason = before->failed_before;
}

/* An inner solve may well run out of iterations. */
static PetscErrorCode SolveInside(Trial *trial, KSP ksp, PetscErrorCode (*solve)(KSP))
{
  const Quieted        before = Quiet(ksp);
  const PetscErrorCode error  = solve(ksp);
  const PetscBool      raises = (PetscBool)(before.ksp_raises && ksp->reason < 0 && ksp->reason != KSP_DIVERGED_ITS);
  Quieted             *kept;

  PetscFunctionBegin;
  if (error || (!raises && ksp->pc->failedreason == before.failed_before)) {
    Restore(&before, PETSC_FALSE);
    PetscCall(error);
    PetscFunctionReturn(PETSC_SUCCESS);
  }
  PetscCall(PetscNew(&kept));
  PetscCall(PetscObjectReference((PetscObject)ksp));
  *kept         = before;
  kept->next    = trial->failed;
  trial->failed = kept;
  if (raises) trial->would_raise = PETSC_TRUE;
  PetscFunctionReturn(PETSC_SUCCESS);
}

static PetscErrorCode RestoreInnerSolvers(Trial *trial, PetscBool forget)
{
  PetscFunctionBegin;
  for (Quieted *solver; (solver = trial->failed);) {
    trial->failed = solver->next;
    Restore(solver, forget);
    PetscCall(KSPDestroy(&solver->ksp));
    PetscCall(PetscFree(solver));
  }
  PetscFunctionReturn(PETSC_SUCCESS);
}

static PetscErrorCode Lead(KSP ksp, Vec *guess, PetscErrorCode (*solve)(KSP), PetscErrorCode (*solve_again)(KSP))
{
  enum { FAILED, SUBSTITUTED, WOULD_RAISE, FINDINGS };
  const MPI_Comm  comm      = PetscObjectComm((PetscObject)ksp);
  const PetscBool from_zero = ksp->guess_zero;
  const size_t    residuals = (size_t)ksp->res_hist_len, errors = (size_t)ksp->err_hist_len;
  const Quieted   before = Quiet(ksp);
  Trial           trial  = {.number = ++trials.count, .guess = from_zero ? NULL : guess};

  PetscFunctionBegin;
  trials.current             = &trial;
  const PetscErrorCode error = solve(ksp);
  trials.current             = NULL;

  int found[FINDINGS] = {ksp->reason < 0 || trial.would_raise, trial.substituted, trial.would_raise};
  if (!error) PetscCallMPI(MPI_Allreduce(MPI_IN_PLACE, found, FINDINGS, MPI_INT, MPI_LOR, comm));
  const PetscBool again = (PetscBool)(!error && found[FAILED] && found[SUBSTITUTED]);
  PetscCall(RestoreInnerSolvers(&trial, again));
  Restore(&before, again);
  PetscCall(error);
  PetscCheck(again || !found[WOULD_RAISE], comm, PETSC_ERR_NOT_CONVERGED, "A solver inside this one has not converged");
  if (!again) PetscFunctionReturn(PETSC_SUCCESS);

  PetscCall(SkuaSubstitutesFallBack(trial.number, ksp->reason < 0 ? KSPConvergedReasons[ksp->reason] : "an inner solver's failure"));
  PetscCall(from_zero ? VecSet(ksp->vec_sol, 0) : VecCopy(*guess, ksp->vec_sol));
  ksp->guess_zero   = from_zero;
  ksp->reason       = KSP_CONVERGED_ITERATING;
  ksp->its          = 0;
  ksp->res_hist_len = (__typeof__(ksp->res_hist_len))residuals;
  ksp->err_hist_len = (__typeof__(ksp->err_hist_len))errors;
  PetscCall(PCSetUp(ksp->pc));
  PetscCall(KSPSetUpOnBlocks(ksp));
  PetscCall(solve_again(ksp));
  PetscFunctionReturn(PETSC_SUCCESS);
}

/* A solve in a set-up estimates eigenvalues, and is not meant to converge. */
static PetscBool IsInSetUp(void)
{
  for (const SkuaVisit *visit = skua_switch.visit; visit; visit = visit->outer)
    if (visit->activity == SKUA_NOT_SOLVING) return PETSC_TRUE;
  return PETSC_FALSE;
}

static PetscBool TestsConvergence(KSP ksp)
{
  return (PetscBool)(ksp->normtype != KSP_NORM_NONE && ksp->converged != KSPConvergedSkip && !SkuaIsOneOf(ksp, " preonly none "));
}

PetscErrorCode SkuaPCRequireTrial(PC pc)
{
  return trials.current || IsInSetUp() ? PETSC_SUCCESS : SkuaPCGiveWay(pc, "no solve around it tests its convergence");
}

PetscErrorCode SkuaSolveOnTrial(KSP ksp, Vec *guess, PetscErrorCode (*solve)(KSP), PetscErrorCode (*solve_again)(KSP))
{
  PetscFunctionBegin;
  if (trials.current) PetscCall(SolveInside(trials.current, ksp, solve));
  else if (TestsConvergence(ksp) && !IsInSetUp()) PetscCall(Lead(ksp, guess, solve, solve_again));
  else {
    PetscCall(SkuaPCRequireTrial(ksp->pc));
    PetscCall(solve(ksp));
  }
  PetscFunctionReturn(PETSC_SUCCESS);
}
