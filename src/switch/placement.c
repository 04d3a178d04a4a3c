/* Chooses between the host, each rank's own use of a device, and drivers. The cheap questions come first, since finding the ranks that
   share a device starts the GPU's driver. */
#include "mat/twin/twin.h"
#include "switch/impl.h"

/* A solver inside one on the host copies b and x each time. With no more iterations than this, it is a smoother that gains nothing. */
static const PetscInt most_smoother_iterations = 10;

typedef enum { FOR_A_SET_UP, FOR_A_SOLVE } Purpose;

typedef struct {
  KSP        ksp; /* NULL for a preconditioner's set-up */
  PC         pc;
  SkuaMethod method;
  Purpose    purpose;
  PetscBool  anew;
  PetscBool  copies; /* whether it would have to copy b and x for itself. If so, it needs -skua and enough work */
} Candidate;

static PetscBool DoesMuch(PC pc)
{
  return SkuaIsOneOf(pc, " mg gamg hypre ml skuamg fieldsplit ksp ");
}

PetscBool SkuaKSPIsSmoother(KSP ksp)
{
  return (PetscBool)(!DoesMuch(ksp->pc) && !SkuaIsOneOf(ksp->pc, " lu cholesky redundant shell python ") &&
                     (SkuaIsOneOf(ksp, " preonly none ") || ksp->max_it <= most_smoother_iterations));
}

/* Whether a solve does too little to earn its copies of b and x. A program that sets a preconditioner up before any method has seen it,
   as deal.II does, usually goes on to solve with it. */
static PetscBool IsBrief(const Candidate *c)
{
  const PetscBool inside_host = (PetscBool)(SkuaCurrentNesting() == SKUA_INSIDE_HOST);

  if (!c->method.known) return inside_host;
  if (inside_host && skua_switch.visit->is_shell) return PETSC_FALSE; /* its vectors may well be on the device */
  if (DoesMuch(c->pc)) return PETSC_FALSE;
  return (PetscBool)(c->method.single_step || (inside_host && c->method.most_iterations <= most_smoother_iterations));
}

/* An operator of the program's own costs two copies an iteration. */
static PetscBool HasLittleBesideAShell(PC pc)
{
  return (PetscBool)(SkuaIsShell(pc->mat) && SkuaIsOneOf(pc, " none jacobi pbjacobi shell python "));
}

static SkuaObstacle In(const Candidate *c, SkuaObstacleKind kind)
{
  return (SkuaObstacle){kind, !kind ? NULL : c->ksp ? (PetscObject)c->ksp : (PetscObject)c->pc};
}

static PetscErrorCode Search(const Candidate *c, SkuaGroup group, PetscBool superficial, SkuaObstacle *obstacle)
{
  SkuaSearch search = {.group = group, .needs_room = c->copies ? c->pc : NULL, .superficial = superficial};

  PetscFunctionBegin;
  PetscCall(c->ksp ? SkuaSearchKSP(c->ksp, &search) : SkuaSearchPC(c->pc, c->anew, &search));
  if (!search.found.kind && c->copies && IsBrief(c)) search.found = In(c, SKUA_TOO_LITTLE_WORK);
  if (!search.found.kind && c->copies && HasLittleBesideAShell(c->pc)) search.found = (SkuaObstacle){SKUA_SHELL_ALONE, (PetscObject)c->pc};
  if (!search.found.kind && c->ksp) PetscCall(SkuaSearchVectors(c->ksp, &search));
  *obstacle = search.found;
  PetscFunctionReturn(PETSC_SUCCESS);
}

/* skuamg runs on the device in any case, and would copy in every iteration of a solve on the host. */
static PetscErrorCode Weigh(const Candidate *c, SkuaSharing sharing, SkuaObstacle *obstacle)
{
  SkuaObstacleKind kind      = SKUA_NO_OBSTACLE;
  PetscBool        committed = PETSC_FALSE;

  PetscFunctionBegin;
  PetscCall(SkuaJudgeWorth(c->pc, c->method.known ? c->method.most_iterations : PETSC_MAX_INT, sharing, &kind));
  if (kind) PetscCall(SkuaPCContainsSkuamg(c->pc, &committed));
  *obstacle = In(c, committed ? SKUA_NO_OBSTACLE : kind);
  PetscFunctionReturn(PETSC_SUCCESS);
}

/* A set-up does not search deeply in a group. That would set inner solvers up, which the program may still want to change. Nor does
   it wait for the device, whose start goes on meanwhile. */
static PetscErrorCode PlaceInGroup(const Candidate *c, SkuaGroup group, SkuaPlacement *placement)
{
  const PetscBool  superficial = (PetscBool)(group && c->purpose == FOR_A_SET_UP);
  SkuaObstacleKind room        = SKUA_NO_OBSTACLE;

  PetscFunctionBegin;
  PetscCall(Search(c, group, superficial, &placement->obstacle));
  if (!placement->obstacle.kind && !superficial && c->copies) PetscCall(SkuaJudgeRoom(c->pc, group, &room));
  if (room) placement->obstacle = In(c, room);
  placement->group = placement->obstacle.kind ? NULL : group;
  PetscFunctionReturn(PETSC_SUCCESS);
}

static PetscErrorCode PlaceOnSharedDevices(const Candidate *c, SkuaPlacement *placement)
{
  SkuaObstacle to_turns = {SKUA_NO_OBSTACLE, NULL};
  SkuaGroup    group;

  PetscFunctionBegin;
  PetscCall(SkuaGroupFind(PetscObjectComm((PetscObject)c->pc), &group));
  PetscCall(Weigh(c, (SkuaSharing){group->count, group->most_members, group->most_drivers}, &placement->obstacle));
  if (placement->obstacle.kind) PetscFunctionReturn(PETSC_SUCCESS);
  PetscCall(PlaceInGroup(c, group->most_members > 1 ? group : NULL, placement));

  if (placement->group) SkuaDeviceWarmUp();

  /* Ranks may have found different obstacles. */
  int only_to_group = placement->obstacle.kind >= SKUA_NAMED_PART;
  if (placement->obstacle.kind) PetscCallMPI(MPI_Allreduce(MPI_IN_PLACE, &only_to_group, 1, MPI_INT, MPI_LAND, group->comm));
  if (!only_to_group) PetscFunctionReturn(PETSC_SUCCESS);
  if (placement->obstacle.kind != SKUA_NAMED_PART)
    PetscCall(Weigh(c, (SkuaSharing){group->size, 1, group->most_members * group->most_drivers}, &to_turns));
  if (to_turns.kind) PetscFunctionReturn(PETSC_SUCCESS);
  placement->to_group = placement->obstacle;
  PetscCall(PlaceInGroup(c, NULL, placement));
  PetscFunctionReturn(PETSC_SUCCESS);
}

/* Until then, a guess that turned out wrong would have started the device for nothing. */
static PetscErrorCode AwaitsParts(const Candidate *c, PetscBool *awaits)
{
  PetscFunctionBegin;
  *awaits = (PetscBool)(c->purpose == FOR_A_SET_UP && (!c->pc->hdr.type_name || SkuaIsOneOf(c->pc, " bjacobi asm gasm fieldsplit ksp ")));
  if (*awaits) PetscCall(SkuaStartIsPending(c->pc, awaits));
  PetscFunctionReturn(PETSC_SUCCESS);
}

static PetscErrorCode PlaceWithCopies(const Candidate *c, SkuaPlacement *placement)
{
  const PetscBool   may_share = SkuaDevicesMayBeShared();
  const int         ranks     = c->pc->mat->rmap->size;
  const SkuaSharing at_best   = may_share ? (SkuaSharing){1, 1, PetscMax(SkuaDeviceLeastSharers() / ranks, 1)} : (SkuaSharing){ranks, 1, 1};
  SkuaObstacle      worth     = {SKUA_NO_OBSTACLE, NULL};
  PetscBool         awaits    = PETSC_FALSE;

  PetscFunctionBegin;
  PetscCall(Weigh(c, at_best, &worth));
  if (worth.kind != SKUA_TOO_FEW_ROWS && (may_share || skua_settings.start_seconds > 0))
    PetscCall(Search(c, NULL, PETSC_TRUE, &placement->obstacle));
  if (!placement->obstacle.kind) placement->obstacle = worth;
  if (!placement->obstacle.kind) PetscCall(AwaitsParts(c, &awaits));
  if (awaits) placement->obstacle = In(c, SKUA_PARTS_UNKNOWN);
  if (placement->obstacle.kind) PetscFunctionReturn(PETSC_SUCCESS);
  PetscCall(may_share ? PlaceOnSharedDevices(c, placement) : PlaceInGroup(c, NULL, placement));
  PetscFunctionReturn(PETSC_SUCCESS);
}

static PetscErrorCode Place(const Candidate *c, SkuaPlacement *placement)
{
  const SkuaGroup  of_stay = skua_switch.visit ? skua_switch.visit->group : NULL;
  const Mat        A       = c->pc ? c->pc->mat : NULL;
  SkuaObstacleKind direct  = SKUA_DIRECT_SOLVE;

  PetscFunctionBegin;
  *placement = (SkuaPlacement){.group = NULL};
  if (A && c->copies && c->method.single_step) PetscCall(SkuaPCGetDirectObstacle(c->pc, &direct));
  if (direct != SKUA_DIRECT_SOLVE && direct != SKUA_SWITCHED_OFF)
    placement->obstacle = (SkuaObstacle){direct ? direct : SKUA_ONLY_DIRECT, (PetscObject)c->pc};
  else if (c->copies && !skua_settings.switched_on) placement->obstacle = In(c, SKUA_SWITCHED_OFF);
  else if (!A || A->rmap->N < 0 || A->rmap->size < 1) placement->obstacle = In(c, SKUA_TOO_FEW_ROWS);
  else if (of_stay && !SkuaGroupSpans(of_stay, c->pc)) placement->obstacle = In(c, SKUA_OTHER_RANKS);
  else PetscCall(c->copies ? PlaceWithCopies(c, placement) : PlaceInGroup(c, of_stay, placement));
  PetscFunctionReturn(PETSC_SUCCESS);
}

static SkuaMethod Describe(KSP ksp)
{
  const PetscInt bases   = SkuaIsOneOf(ksp, " fgmres pipefgmres ") ? 2 : SkuaIsOneOf(ksp, " gmres lgmres dgmres pgmres ") ? 1 : 0;
  PetscInt       restart = 0;

  if (bases) (void)KSPGMRESGetRestart(ksp, &restart);
  return (SkuaMethod){PETSC_TRUE,
                      SkuaKSPIsHostMethod(ksp),
                      SkuaIsOneOf(ksp, " preonly none "),
                      ksp->max_it,
                      bases * PetscMin(restart, ksp->max_it),
                      (PetscBool)(ksp->hdr.tablevel > 0)};
}

/* Whether the program has put the solver on the device itself, by its types. Its parts then go there even without -skua. */
static PetscBool HasSkuaTypes(KSP ksp)
{
  return (PetscBool)(ksp->pc && SkuaMatHasSkuaVectors(ksp->pc->mat) && (!ksp->vec_sol || SkuaVecGetMode(ksp->vec_sol) == SKUA_NAMED));
}

static PetscErrorCode PlaceKSP(KSP ksp, Purpose purpose, SkuaPlacement *placement)
{
  const PetscBool copies = (PetscBool)(SkuaCurrentNesting() != SKUA_INSIDE_DEVICE && !HasSkuaTypes(ksp));

  return Place(&(Candidate){ksp, ksp->pc, Describe(ksp), purpose, PETSC_FALSE, copies}, placement);
}

PetscErrorCode SkuaPlaceSolve(KSP ksp, SkuaPlacement *placement)
{
  return PlaceKSP(ksp, FOR_A_SOLVE, placement);
}

PetscErrorCode SkuaPlaceKSPSetUp(KSP ksp, SkuaPlacement *placement)
{
  return PlaceKSP(ksp, FOR_A_SET_UP, placement);
}

PetscErrorCode SkuaKSPNoteMethod(KSP ksp)
{
  SkuaSearch  of_vectors = {.group = NULL};
  SkuaSolver *solver;

  PetscFunctionBegin;
  if (!ksp->pc) PetscFunctionReturn(PETSC_SUCCESS);
  PetscCall(SkuaPCGetSolver(ksp->pc, &solver));
  solver->method = Describe(ksp);
  if (skua_settings.switched_on) PetscCall(SkuaSearchVectors(ksp, &of_vectors));
  if (of_vectors.found.kind) solver->method.host_only = PETSC_TRUE;
  PetscFunctionReturn(PETSC_SUCCESS);
}

/* A wrong guess costs time and nothing else, since the solve decides again. */
static PetscErrorCode PlacePC(PC pc, Purpose purpose, PetscBool anew, SkuaPlacement *placement)
{
  const PetscBool named  = SkuaMatHasSkuaVectors(pc->pmat);
  const PetscBool copies = (PetscBool)(SkuaCurrentNesting() != SKUA_INSIDE_DEVICE && !named);
  SkuaSolver     *solver = NULL;

  PetscFunctionBegin;
  if (!copies || skua_settings.switched_on) PetscCall(SkuaPCGetSolver(pc, &solver));
  if (solver && (named || !solver->method.host_only))
    PetscCall(Place(&(Candidate){NULL, pc, solver->method, purpose, anew, copies}, placement));
  else *placement = (SkuaPlacement){.obstacle = {solver ? SKUA_HOST_METHOD : SKUA_SWITCHED_OFF, NULL}};
  PetscFunctionReturn(PETSC_SUCCESS);
}

PetscErrorCode SkuaPlacePCSetUp(PC pc, PetscBool anew, SkuaPlacement *placement)
{
  return PlacePC(pc, FOR_A_SET_UP, anew, placement);
}

PetscErrorCode SkuaPCPrepare(PC pc, PetscBool has_blocks)
{
  SkuaPlacement placement;
  SkuaSolver   *solver;
  PetscBool     is_aij;

  PetscFunctionBegin;
  if (skua_switch.visit || !skua_settings.switched_on || !SkuaDevicesMayBeShared()) PetscFunctionReturn(PETSC_SUCCESS);
  PetscCall(SkuaPCGetSolver(pc, &solver));
  if (has_blocks && solver->prepared) PetscFunctionReturn(PETSC_SUCCESS);
  solver->prepared = has_blocks;
  if (!solver->method.known || (!has_blocks && pc->ops->setuponblocks)) PetscFunctionReturn(PETSC_SUCCESS);
  PetscCall(PlacePC(pc, has_blocks ? FOR_A_SOLVE : FOR_A_SET_UP, PETSC_FALSE, &placement));
  PetscCall(SkuaMatIsReadable(pc->mat, &is_aij));
  if (placement.group && is_aij) PetscCall(SkuaJudgeRoom(pc, placement.group, &placement.obstacle.kind));
  if (placement.group && is_aij && !placement.obstacle.kind) PetscCall(SkuaMatHandOver(placement.group, pc->mat, NULL));
  PetscFunctionReturn(PETSC_SUCCESS);
}
