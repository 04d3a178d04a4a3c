/* SLEPc's Krylov-Schur as one stay on the device. For the length of a solve, its basis has a type whose columns Skua can adopt. */
#include "switch/slepc.h"

enum { EPS_ALL = 10, ST_MATMODE_INPLACE = 1 };

/* The start of SLEPc's table. */
typedef struct {
  PetscErrorCode (*solve)(PetscObject), (*setup)(PetscObject);
} EPSOps;

static const SkuaWrapper wrapper;

/* What one solve works on. */
typedef struct {
  PetscObject basis;
  KSP         inner; /* of the spectral transformation, if that solves systems */
  PetscInt    count;
  Mat         matrices[4]; /* the problem's, and the transformed ones, which may be NULL */
} Problem;

/* Spectrum slicing, a left basis and constraints would need more than one basis of plain columns. A transformation in place does not
   give its matrices out. */
static PetscErrorCode GetProblem(PetscObject eps, Problem *problem, PetscBool *is_plain)
{
  PetscObject transform;
  PetscBool   two_sided;
  PetscInt    constraints, matrices;
  int         which, mode;

  PetscFunctionBegin;
  PetscCall(skua_slepc.EPSGetBV(eps, &problem->basis));
  PetscCall(skua_slepc.EPSGetST(eps, &transform));
  PetscCall(skua_slepc.EPSGetTwoSided(eps, &two_sided));
  PetscCall(skua_slepc.EPSGetWhichEigenpairs(eps, &which));
  PetscCall(skua_slepc.BVGetNumConstraints(problem->basis, &constraints));
  PetscCall(skua_slepc.STGetMatMode(transform, &mode));
  PetscCall(skua_slepc.STGetNumMatrices(transform, &matrices));
  *is_plain = (PetscBool)(!two_sided && which != EPS_ALL && !constraints && mode != ST_MATMODE_INPLACE && matrices <= 2 &&
                          SkuaIsOneOf(transform, " shift sinvert "));
  if (!*is_plain) PetscFunctionReturn(PETSC_SUCCESS);
  for (PetscInt k = 0; k < matrices; k++) {
    PetscCall(skua_slepc.STGetMatrix(transform, k, &problem->matrices[problem->count++]));
    PetscCall(skua_slepc.STGetMatrixTransformed(transform, k, &problem->matrices[problem->count++]));
  }
  if (matrices > 1 || SkuaIsOneOf(transform, " sinvert ")) PetscCall(skua_slepc.STGetKSP(transform, &problem->inner));
  PetscFunctionReturn(PETSC_SUCCESS);
}

/* The switch weighs and places linear solvers. This one has the problem's first matrix, and never runs. */
static PetscErrorCode CreateProxy(PetscObject eps, Mat A, KSP *proxy)
{
  SkuaSolver *solver;
  PC          pc;

  PetscFunctionBegin;
  PetscCall(KSPCreate(eps->comm, proxy));
  PetscCall(KSPSetOptionsPrefix(*proxy, eps->prefix));
  PetscCall(KSPSetType(*proxy, KSPGMRES));
  PetscCall(KSPGetPC(*proxy, &pc));
  PetscCall(PCSetType(pc, PCNONE));
  PetscCall(KSPSetOperators(*proxy, A, A));
  PetscCall(SkuaPCGetSolver(pc, &solver));
  solver->is_for_eigenvalues = PETSC_TRUE;
  PetscFunctionReturn(PETSC_SUCCESS);
}

static PetscErrorCode Place(const Problem *problem, KSP proxy, SkuaPlacement *placement)
{
  SkuaSearch search = {.superficial = PETSC_TRUE};

  PetscFunctionBegin;
  for (PetscInt k = 0; k < problem->count; k++) PetscCall(SkuaSearchMat(problem->matrices[k], &search));
  if (problem->inner) PetscCall(SkuaSearchKSP(problem->inner, &search));
  *placement = (SkuaPlacement){.obstacle = search.found};
  if (!search.found.kind) PetscCall(SkuaPlaceSolve(proxy, placement));
  PetscFunctionReturn(PETSC_SUCCESS);
}

static PetscErrorCode SolveInVisit(PetscObject eps, const EPSOps *standard, const Problem *problem)
{
  PetscFunctionBegin;
  for (PetscInt k = 0; k < problem->count; k++) PetscCall(SkuaTakeOperator(problem->matrices[k]));
  PetscCall(SkuaBVTake(problem->basis));
  PetscCall(standard->solve(eps));
  PetscCall(SkuaWorkspaceFetch(SkuaVecGetRegime().awake));
  PetscFunctionReturn(PETSC_SUCCESS);
}

static PetscErrorCode SolveOnDevice(PetscObject eps, const EPSOps *standard, const Problem *problem, KSP proxy, SkuaPlacement placement)
{
  SkuaVisit visit;
  char      type[64];

  PetscFunctionBegin;
  PetscCall(PetscStrncpy(type, problem->basis->type_name, sizeof(type)));
  PetscCall(SkuaBVRetype(problem->basis, "vecs"));
  PetscCall(SkuaVisitPlace(&visit, proxy->pc, placement, SKUA_SOLVING));
  const PetscErrorCode error = SkuaVisitEnd(&visit, SolveInVisit(eps, standard, problem));
  PetscCall(SkuaUnwrap(problem->basis));
  PetscCall(error);
  PetscCall(SkuaBVRetype(problem->basis, type));
  PetscFunctionReturn(PETSC_SUCCESS);
}

static void LeaveSolver(KSP *ksp)
{
  (void)KSPDestroy(ksp);
}

static PetscErrorCode EPSSolve_Skua(PetscObject eps)
{
  SKUA_SCOPED_BY(LeaveSolver) KSP proxy    = NULL;
  Problem                         problem  = {.count = 0};
  PetscBool                       is_plain = PETSC_FALSE;
  SkuaPlacement                   placement;
  SkuaEntry                      *entry = NULL;
  const EPSOps                   *standard;

  PetscFunctionBegin;
  PetscCall(SkuaGetWrapperData(eps, &wrapper, &standard));
  if (skua_settings.switched_on && !skua_switch.visit) PetscCall(GetProblem(eps, &problem, &is_plain));
  if (!is_plain || SkuaMatHasSkuaVectors(problem.matrices[0])) {
    PetscCall(standard->solve(eps));
    PetscFunctionReturn(PETSC_SUCCESS);
  }
  PetscCall(CreateProxy(eps, problem.matrices[0], &proxy));
  PetscCall(Place(&problem, proxy, &placement));
  if (skua_settings.view) PetscCall(SkuaJournalFindEigensolver(eps, placement, &entry));
  const double start = MPI_Wtime();
  PetscCall(placement.obstacle.kind ? standard->solve(eps) : SolveOnDevice(eps, standard, &problem, proxy, placement));
  if (entry) SkuaJournalCount(entry, problem.matrices[0]->rmap->N, MPI_Wtime() - start, 0);
  PetscFunctionReturn(PETSC_SUCCESS);
}

/* It chooses the solve. */
static PetscErrorCode EPSSetUp_Skua(PetscObject eps)
{
  const EPSOps *standard;

  PetscFunctionBegin;
  PetscCall(SkuaGetWrapperData(eps, &wrapper, &standard));
  PetscCall(standard->setup(eps));
  PetscCall(SkuaRewrap(eps));
  PetscFunctionReturn(PETSC_SUCCESS);
}

static const EPSOps      operations = {.solve = EPSSolve_Skua, .setup = EPSSetUp_Skua};
static const SkuaWrapper wrapper    = {SKUA_WRAPPER(operations, EPSOps)};

PetscErrorCode SkuaWrapKrylovSchur(PetscFunctionList *list)
{
  return SkuaWrapType(list, "krylovschur", &wrapper);
}
