/* A program may keep a pointer to x's array, as a NumPy view does, and read it in a monitor. Nothing tells Skua whether it does. So for the
   length of a solve, each of the program's callbacks is replaced by one that first brings x to the host. */
#include "switch/impl.h"

#define CALLBACKS "Skua_KSPCallbacks"

/* The program's own. */
typedef struct {
  PetscErrorCode (*monitor[MAXKSPMONITORS])(KSP, PetscInt, PetscReal, void *);
  PetscErrorCode (*converged)(KSP, PetscInt, PetscReal, KSPConvergedReason *, void *);
  PetscBool added_monitor;
} Callbacks;

/* If not, the program uses PETSc's calls, which fetch what they need. Its callback then stays on the solve's side. But one rank cannot
   fetch from its driver alone. */
static PetscBool MayHoldPointers(KSP ksp)
{
  return (PetscBool)(skua_settings.switched_on && (!skua_settings.trust_state || SkuaVisitsGetGroup(ksp)));
}

static PetscErrorCode BeginCallback(KSP ksp, SkuaVisit *visit, const Callbacks **own)
{
  PetscFunctionBegin;
  PetscCall(SkuaObjectGetData((PetscObject)ksp, CALLBACKS, (void **)own));
  if (MayHoldPointers(ksp)) PetscCall(SkuaVisitsExposeVectors(ksp));
  PetscCall(SkuaVisitBegin(visit, ksp->pc, (PetscBool)(!MayHoldPointers(ksp) && skua_switch.visit->leader), SKUA_NOT_SOLVING));
  PetscFunctionReturn(PETSC_SUCCESS);
}

static PetscErrorCode Converged(KSP ksp, PetscInt iteration, PetscReal norm, KSPConvergedReason *reason, void *context)
{
  const Callbacks *own;
  SkuaVisit        visit;

  PetscFunctionBegin;
  PetscCall(BeginCallback(ksp, &visit, &own));
  PetscCall(SkuaVisitEnd(&visit, own->converged(ksp, iteration, norm, reason, context)));
  PetscFunctionReturn(PETSC_SUCCESS);
}

static PetscErrorCode Monitor(int k, KSP ksp, PetscInt iteration, PetscReal norm, void *context)
{
  const Callbacks *own;
  SkuaVisit        visit;

  PetscFunctionBegin;
  PetscCall(BeginCallback(ksp, &visit, &own));
  PetscCall(SkuaVisitEnd(&visit, own->monitor[k](ksp, iteration, norm, context)));
  PetscFunctionReturn(PETSC_SUCCESS);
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

static PetscErrorCode MonitorNothing(PETSC_UNUSED KSP ksp, PETSC_UNUSED PetscInt iteration, PETSC_UNUSED PetscReal norm,
                                     PETSC_UNUSED void *context)
{
  return PETSC_SUCCESS;
}

enum { HAS_MONITOR = 1, HAS_TEST = 2 };

static int FindCallbacks(KSP ksp)
{
  int found = 0;

  for (int k = 0; k < ksp->numbermonitors; k++)
    if (SkuaMayCallProgram((PetscObject)ksp, (SkuaSlot)ksp->monitor[k])) found = HAS_MONITOR;
  if (ksp->converged == KSPConvergedDefault || ksp->converged == KSPConvergedSkip) return found;
  return found | (SkuaMayCallProgram((PetscObject)ksp, (SkuaSlot)ksp->converged) ? HAS_TEST : 0);
}

/* In a group, all ranks must fetch x at the same points, though often only the first has a monitor. */
static PetscErrorCode Replace(KSP ksp, Callbacks **own)
{
  const SkuaGroup group = SkuaVisitsGetGroup(ksp);
  int             found = FindCallbacks(ksp);

  PetscFunctionBegin;
  if (group) PetscCallMPI(MPI_Allreduce(MPI_IN_PLACE, &found, 1, MPI_INT, MPI_BOR, group->comm));
  if (!found) PetscFunctionReturn(PETSC_SUCCESS);
  PetscCall(SkuaObjectEnsureData((PetscObject)ksp, CALLBACKS, sizeof(**own), NULL, own));
  (*own)->added_monitor = (PetscBool)((found & HAS_MONITOR) && !ksp->numbermonitors);
  if ((*own)->added_monitor) PetscCall(KSPMonitorSet(ksp, MonitorNothing, NULL, NULL));
  for (int k = 0; k < ksp->numbermonitors && (found & HAS_MONITOR); k++) {
    if (!group && !SkuaMayCallProgram((PetscObject)ksp, (SkuaSlot)ksp->monitor[k])) continue;
    (*own)->monitor[k] = ksp->monitor[k];
    ksp->monitor[k]    = monitors[k];
  }
  if (!(found & HAS_TEST)) PetscFunctionReturn(PETSC_SUCCESS);
  (*own)->converged = ksp->converged;
  ksp->converged    = Converged;
  PetscFunctionReturn(PETSC_SUCCESS);
}

static void PutBack(KSP ksp, const Callbacks *own)
{
  for (int k = 0; k < MAXKSPMONITORS; k++)
    if (ksp->monitor[k] == monitors[k]) ksp->monitor[k] = own->monitor[k];
  if (own->added_monitor && ksp->numbermonitors == 1) ksp->numbermonitors = 0;
  if (ksp->converged == Converged) ksp->converged = own->converged;
}

PetscErrorCode SkuaSolveWithCallbacks(KSP ksp, PetscErrorCode (*solve)(KSP), PetscBool *copied)
{
  Callbacks *own = NULL;

  PetscFunctionBegin;
  if (SkuaAnyVisitIsOnDevice()) PetscCall(Replace(ksp, &own));
  const PetscErrorCode error = solve(ksp);
  if (own) PutBack(ksp, own);
  *copied = (PetscBool)(own && MayHoldPointers(ksp));
  PetscCall(error);
  PetscFunctionReturn(PETSC_SUCCESS);
}
