/* Wraps the set-up and the solve of every KSP type. */
#include "switch/switch.h"

#define HOOKS "Skua_KSP"

typedef struct {
  PetscErrorCode (*setup)(KSP), (*solve)(KSP); /* PETSc's */

  /* A smoother solves many times in one outermost solve, and is placed once. */
  PetscInt64   placed_in;
  SkuaNesting  nesting;
  SkuaObstacle obstacle;
  SkuaEntry   *entry;
} Hooks;

static PetscInt64 outermost_calls;

static PetscErrorCode KSPSetUp_Skua(KSP), KSPSolve_Skua(KSP);

static PetscErrorCode GetHooks(KSP ksp, Hooks **hooks)
{
  return SkuaObjectEnsureData((PetscObject)ksp, HOOKS, sizeof(**hooks), NULL, hooks);
}

/* Some types choose their solve in their set-up, so this comes after that too. */
static void Wrap(KSP ksp, Hooks *hooks)
{
  if (ksp->ops->setup && ksp->ops->setup != KSPSetUp_Skua) {
    hooks->setup    = ksp->ops->setup;
    ksp->ops->setup = KSPSetUp_Skua;
  }
  if (ksp->ops->solve && ksp->ops->solve != KSPSolve_Skua) {
    hooks->solve    = ksp->ops->solve;
    ksp->ops->solve = KSPSolve_Skua;
  }
  hooks->placed_in = -1;
}

/* Work vectors are duplicates of x and b. Before the first solve there are none, and a DM's would be standard, so it gets stand-ins. */
static PetscErrorCode SetUpWithAdoptedVectors(KSP ksp, const Hooks *hooks)
{
  const PetscBool needs_models = (PetscBool)(ksp->dm && !ksp->vec_sol && !ksp->vec_rhs);
  Vec            *x, *b;

  PetscFunctionBegin;
  if (needs_models) {
    PetscCall(KSPCreateVecs(ksp, 1, &x, 1, &b));
    ksp->vec_sol = *x;
    ksp->vec_rhs = *b;
  }
  PetscErrorCode error = SkuaVisitTakeKSP(ksp);
  if (!error) error = hooks->setup(ksp);
  if (needs_models) {
    ksp->vec_sol = ksp->vec_rhs = NULL;
    PetscCall(VecDestroyVecs(1, &x));
    PetscCall(VecDestroyVecs(1, &b));
  }
  PetscCall(error);
  PetscFunctionReturn(PETSC_SUCCESS);
}

static PetscErrorCode KSPSetUp_Skua(KSP ksp)
{
  SkuaObstacle obstacle = {SKUA_NO_OBSTACLE, NULL};
  SkuaVisit    visit;
  Hooks       *hooks;

  PetscFunctionBegin;
  PetscCall(GetHooks(ksp, &hooks));
  PetscCall(SkuaKSPFindObstacle(ksp, SkuaCurrentNesting(), &obstacle));
  const PetscBool on_device = (PetscBool)!obstacle.kind;
  if (ksp->pc) PetscCall(SkuaPCExpectDevice(ksp->pc, on_device));
  SkuaVisitBegin(&visit, on_device, PETSC_FALSE);
  PetscErrorCode error = on_device ? SetUpWithAdoptedVectors(ksp, hooks) : SkuaVisitTakeKSP(ksp);
  if (!error && !on_device) error = hooks->setup(ksp);
  PetscCall(SkuaVisitEnd(&visit));
  PetscCall(error);
  Wrap(ksp, hooks);
  PetscFunctionReturn(PETSC_SUCCESS);
}

/* Vectors of type skua compute on the device, whatever the switch makes of their solver. */
static PetscBool HasNamedVectors(KSP ksp)
{
  return (PetscBool)(SkuaVecGetMode(ksp->vec_sol) == SKUA_NAMED);
}

static PetscErrorCode Place(KSP ksp, Hooks *hooks)
{
  const SkuaNesting nesting  = SkuaCurrentNesting();
  SkuaObstacle     *obstacle = &hooks->obstacle;

  PetscFunctionBegin;
  if (nesting == SKUA_OUTERMOST) outermost_calls++;
  /* Inside a solve on the host, the program may have changed the solver since. */
  if (nesting == SKUA_INSIDE_DEVICE && hooks->nesting == nesting && hooks->placed_in == outermost_calls) PetscFunctionReturn(PETSC_SUCCESS);
  hooks->placed_in = outermost_calls;
  hooks->nesting   = nesting;
  PetscCall(SkuaKSPFindObstacle(ksp, nesting, obstacle));
  if (skua_settings.view) PetscCall(SkuaJournalFind(ksp, (PetscBool)(!obstacle->kind || HasNamedVectors(ksp)), *obstacle, &hooks->entry));
  PetscFunctionReturn(PETSC_SUCCESS);
}

static PetscErrorCode Solve(KSP ksp, const Hooks *hooks, PetscBool *has_callbacks)
{
  SkuaCallbacks callbacks;

  PetscFunctionBegin;
  PetscCall(SkuaVisitTakeKSP(ksp));
  SkuaWrapCallbacks(ksp, &callbacks);
  const PetscErrorCode error = hooks->solve(ksp);
  SkuaUnwrapCallbacks(&callbacks);
  PetscCall(error);
  *has_callbacks = callbacks.any;
  if (skua_settings.verify && hooks->nesting != SKUA_INSIDE_DEVICE && (!hooks->obstacle.kind || HasNamedVectors(ksp)))
    PetscCall(SkuaVerifySolve(ksp));
  PetscFunctionReturn(PETSC_SUCCESS);
}

static PetscErrorCode KSPSolve_Skua(KSP ksp)
{
  const PetscInt64 moved_before  = skua_counters.vector_entries;
  PetscBool        has_callbacks = PETSC_FALSE;
  SkuaVisit        visit;
  Hooks           *hooks;

  PetscFunctionBegin;
  PetscCall(GetHooks(ksp, &hooks));
  PetscCall(Place(ksp, hooks));
  if (hooks->entry) SkuaJournalCount(hooks->entry, ksp);
  SkuaVisitBegin(&visit, (PetscBool)!hooks->obstacle.kind, PETSC_TRUE);
  const PetscErrorCode error = Solve(ksp, hooks, &has_callbacks);
  PetscCall(SkuaVisitEnd(&visit));
  PetscCall(error);
  if (!visit.outer) PetscCall(SkuaJournalWatchTraffic(ksp, hooks->obstacle, has_callbacks, skua_counters.vector_entries - moved_before));
  PetscFunctionReturn(PETSC_SUCCESS);
}

/* A constructor is not told which type it is for, so each of PETSc's gets a function of its own that knows its number. */
/* clang-format off */
#define TEN(EACH, TENS) EACH(TENS##0) EACH(TENS##1) EACH(TENS##2) EACH(TENS##3) EACH(TENS##4) \
                        EACH(TENS##5) EACH(TENS##6) EACH(TENS##7) EACH(TENS##8) EACH(TENS##9)
#define NUMBERS(EACH)   TEN(EACH, ) TEN(EACH, 1) TEN(EACH, 2) TEN(EACH, 3) TEN(EACH, 4) TEN(EACH, 5) TEN(EACH, 6) TEN(EACH, 7)
#define DEFINE(K)       static PetscErrorCode Create##K(KSP ksp) { return Create(K, ksp); }
#define NAME(K)         Create##K,
/* clang-format on */

enum { MOST_TYPES = 80 };

static PetscErrorCode (*standard_create[MOST_TYPES])(KSP);

static PetscErrorCode Create(int number, KSP ksp)
{
  Hooks *hooks;

  PetscFunctionBegin;
  PetscCall(standard_create[number](ksp));
  PetscCall(GetHooks(ksp, &hooks));
  Wrap(ksp, hooks);
  PetscFunctionReturn(PETSC_SUCCESS);
}

NUMBERS(DEFINE)

PetscErrorCode SkuaRegisterKSPHooks(void)
{
  PetscErrorCode (*const create[MOST_TYPES])(KSP) = {NUMBERS(NAME)};
  const char **names;
  int          count;

  PetscFunctionBegin;
  PetscCall(PetscFunctionListGet(KSPList, &names, &count));
  for (int k = 0; k < count && k < MOST_TYPES; k++) {
    char name[64]; /* registering may free the list's own */

    PetscCall(PetscStrncpy(name, names[k], sizeof(name)));
    PetscCall(PetscFunctionListFind(KSPList, name, &standard_create[k]));
    PetscCall(KSPRegister(name, create[k]));
  }
  PetscCall(PetscFree(names));
  PetscFunctionReturn(PETSC_SUCCESS);
}
