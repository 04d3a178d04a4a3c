/* A program may keep a pointer to x's array, as a NumPy view does, and read it in a monitor. Nothing tells Skua whether it does. */
#include "switch/switch.h"

static SkuaCallbacks *innermost;

/* Runs CALL, one of ksp's own callbacks, with the program's vectors on the host. */
#define ON_HOST(CALL) \
  const SkuaCallbacks *own = innermost; \
  SkuaVisit            visit; \
\
  PetscFunctionBegin; \
  while (own->ksp != ksp) own = own->outer; \
  PetscCall(SkuaVisitsExposeVectors()); \
  SkuaVisitBegin(&visit, PETSC_FALSE, PETSC_TRUE); \
  SkuaVecWakeAll(PETSC_FALSE); \
  const PetscErrorCode error = own->CALL; \
  PetscCall(SkuaVisitEnd(&visit)); \
  PetscCall(error); \
  PetscFunctionReturn(PETSC_SUCCESS)

static PetscErrorCode Converged(KSP ksp, PetscInt iteration, PetscReal norm, KSPConvergedReason *reason, void *context)
{
  ON_HOST(converged(ksp, iteration, norm, reason, context));
}

static PetscErrorCode Monitor(int k, KSP ksp, PetscInt iteration, PetscReal norm, void *context)
{
  ON_HOST(monitor[k](ksp, iteration, norm, context));
}

/* A monitor is not told its place in the list, and its context must stay the program's. */
#define MONITOR(K) \
  static PetscErrorCode Monitor##K(KSP ksp, PetscInt iteration, PetscReal norm, void *context) \
  { \
    return Monitor(K, ksp, iteration, norm, context); \
  }

MONITOR(0)
MONITOR(1)
MONITOR(2)
MONITOR(3)
MONITOR(4)

static PetscErrorCode (*const monitors[])(KSP, PetscInt, PetscReal, void *) = {Monitor0, Monitor1, Monitor2, Monitor3, Monitor4};
_Static_assert(PETSC_STATIC_ARRAY_LENGTH(monitors) == MAXKSPMONITORS, "one for each of PETSc's");

void SkuaWrapCallbacks(KSP ksp, SkuaCallbacks *callbacks)
{
  *callbacks = (SkuaCallbacks){.outer = innermost, .ksp = ksp};
  innermost  = callbacks;
  if (!skua_settings.switched_on || skua_settings.trust_state || !SkuaVisitsHoldVectors()) return;
  for (int k = 0; k < ksp->numbermonitors; k++) {
    if (!SkuaIsForeign((SkuaSlot)ksp->monitor[k])) continue;
    callbacks->monitor[k] = ksp->monitor[k];
    ksp->monitor[k]       = monitors[k];
    callbacks->any        = PETSC_TRUE;
  }
  if (ksp->converged == KSPConvergedDefault || ksp->converged == KSPConvergedSkip || !SkuaIsForeign((SkuaSlot)ksp->converged)) return;
  callbacks->converged = ksp->converged;
  ksp->converged       = Converged;
  callbacks->any       = PETSC_TRUE;
}

void SkuaUnwrapCallbacks(const SkuaCallbacks *callbacks)
{
  const KSP ksp = callbacks->ksp;

  innermost = callbacks->outer;
  for (int k = 0; k < MAXKSPMONITORS; k++)
    if (ksp->monitor[k] == monitors[k]) ksp->monitor[k] = callbacks->monitor[k];
  if (ksp->converged == Converged) ksp->converged = callbacks->converged;
}
