/* A solve pays on the device only if its iterations stay there. So one part that runs on the host keeps all of it on the host. */
#include "mat/borrow/borrow.h"
#include "switch/impl.h"

#include <petsc/private/pcmgimpl.h>

/* A solver inside one on the host copies b and x each time. With no more iterations than this, it is a smoother that gains nothing. */
static const PetscInt most_smoother_iterations = 10;

#define AIJ_TYPES " seqaij mpiaij seqaijskua mpiaijskua "

static PetscErrorCode FindInSolver(KSP, SkuaObstacle *);

static void Note(SkuaObstacle *obstacle, SkuaObstacleKind kind, void *object)
{
  if (kind && !obstacle->kind) *obstacle = (SkuaObstacle){kind, object};
}

PetscBool SkuaIsOneOf(void *object, const char *names)
{
  const char *type = ((PetscObject)object)->type_name;

  for (const char *at = names; type && (at = strstr(at + 1, type));)
    if (at[-1] == ' ' && at[strlen(type)] == ' ') return PETSC_TRUE;
  return PETSC_FALSE;
}

PetscErrorCode SkuaMatForEachPart(Mat A, PetscErrorCode (*visit)(Mat, void *), void *context)
{
  PetscInt rows = 0, columns = 0;
  Mat    **nested, parts[4]  = {NULL};

  PetscFunctionBegin;
  if (!A) PetscFunctionReturn(PETSC_SUCCESS);
  if (SkuaIsOneOf(A, " nest ")) PetscCall(MatNestGetSubMats(A, &rows, &columns, &nested));
  else if (SkuaIsOneOf(A, " schurcomplement "))
    PetscCall(MatSchurComplementGetSubMatrices(A, parts, NULL, parts + 1, parts + 2, parts + 3));
  else if (SkuaIsOneOf(A, " transpose ")) PetscCall(MatTransposeGetMat(A, parts));
  else PetscCall(visit(A, context));
  for (PetscInt k = 0; k < rows * columns; k++) PetscCall(SkuaMatForEachPart(nested[k / columns][k % columns], visit, context));
  for (int k = 0; k < 4; k++) PetscCall(SkuaMatForEachPart(parts[k], visit, context));
  PetscFunctionReturn(PETSC_SUCCESS);
}

/* Before a set-up, a DM may have yet to fill the matrix. */
static PetscErrorCode FindInPart(Mat A, void *obstacle)
{
  PetscBool borrowable;

  PetscFunctionBegin;
  PetscCall(SkuaMatIsBorrowable(A, &borrowable));
  if (!borrowable && (A->assembled || !SkuaIsOneOf(A, AIJ_TYPES))) Note(obstacle, SKUA_HOST_MATRIX, A);
  PetscFunctionReturn(PETSC_SUCCESS);
}

static PetscErrorCode FindInMatrix(Mat A, SkuaObstacle *obstacle)
{
  KSP inner;

  PetscFunctionBegin;
  PetscCall(SkuaMatForEachPart(A, FindInPart, obstacle));
  if (!A || !SkuaIsOneOf(A, " schurcomplement ")) PetscFunctionReturn(PETSC_SUCCESS);
  PetscCall(MatSchurComplementGetKSP(A, &inner));
  PetscCall(FindInSolver(inner, obstacle));
  PetscFunctionReturn(PETSC_SUCCESS);
}

/* A part of a flat vector is a window on it only if it is one run of entries. Any other goes through the host. */
static PetscErrorCode FindInNest(Mat A, SkuaObstacle *obstacle)
{
  SKUA_HOST_SCOPED IS *sets = NULL;
  PetscBool            runs = PETSC_TRUE;
  PetscInt             rows, columns, start;

  PetscFunctionBegin;
  PetscCall(MatNestGetSize(A, &rows, &columns));
  PetscCall(PetscMalloc1(rows + columns, &sets));
  PetscCall(MatNestGetISs(A, sets, sets + rows));
  for (PetscInt k = 0; k < rows + columns && runs; k++) {
    const PetscLayout map = k < rows ? A->rmap : A->cmap;

    PetscCall(ISContiguousLocal(sets[k], map->rstart, map->rend, &start, &runs));
  }
  PetscCall(SkuaOnAllRanks(A, &runs));
  if (!runs) Note(obstacle, SKUA_INTERLEAVED_NEST, A);
  PetscFunctionReturn(PETSC_SUCCESS);
}

static PetscErrorCode FindInVector(Vec v, void *obstacle)
{
  PetscBool adoptable;

  PetscFunctionBegin;
  PetscCall(SkuaVecIsAdoptable(v, &adoptable));
  if (!adoptable) Note(obstacle, SKUA_HOST_VECTOR, v);
  PetscFunctionReturn(PETSC_SUCCESS);
}

/* Coarse levels are small and dense, and so often narrow. Such a smoother runs on the host by itself. Each rank may have found another
   kind of obstacle in it. */
static PetscErrorCode FindInSmoother(KSP ksp, PetscBool finest, SkuaObstacle *obstacle)
{
  SkuaObstacle own = {SKUA_NO_OBSTACLE, NULL};

  PetscFunctionBegin;
  PetscCall(FindInSolver(ksp, &own));
  PetscBool only_narrow = (PetscBool)(!finest && (own.kind == SKUA_NARROW || own.kind == SKUA_ANOTHER_RANK));
  if (own.kind && !finest && ksp->pc && ksp->pc->pmat) PetscCall(SkuaOnAllRanks(ksp->pc->pmat, &only_narrow));
  if (!only_narrow) Note(obstacle, own.kind, own.object);
  PetscFunctionReturn(PETSC_SUCCESS);
}

/* The coarsest level is small enough to cross the bus. */
static PetscErrorCode FindInLevels(PC pc, SkuaObstacle *obstacle)
{
  const PC_MG *mg = pc->data;

  PetscFunctionBegin;
  if (mg->nlevels == 1) PetscCall(FindInSolver(mg->levels[0]->smoothd, obstacle));
  for (PetscInt l = mg->nlevels - 1; l > 0; l--) {
    const PC_MG_Levels *level = mg->levels[l];

    PetscCall(FindInSmoother(level->smoothd, (PetscBool)(l == mg->nlevels - 1), obstacle));
    if (level->smoothu != level->smoothd) PetscCall(FindInSmoother(level->smoothu, (PetscBool)(l == mg->nlevels - 1), obstacle));
    PetscCall(FindInMatrix(level->interpolate, obstacle));
    PetscCall(FindInMatrix(level->restrct, obstacle));
    if (level->residual != PCMGResidualDefault && SkuaMayCallProgram((PetscObject)level->A, (SkuaSlot)level->residual))
      Note(obstacle, SKUA_OWN_RESIDUAL, pc);
  }
  PetscFunctionReturn(PETSC_SUCCESS);
}

/* The caller frees the array. A split that has just been made a Schur split has no solvers to show before its next set-up. */
static PetscErrorCode GetSplits(PC pc, PetscInt *count, KSP **splits)
{
  PCCompositeType type;
  Mat             complement = NULL;

  PetscFunctionBegin;
  *count = 0;
  PetscCall(PCFieldSplitGetType(pc, &type));
  if (type == PC_COMPOSITE_SCHUR) PetscCall(PCFieldSplitSchurGetS(pc, &complement));
  if (complement) PetscCall(PCFieldSplitSchurGetSubKSP(pc, count, splits));
  else if (type != PC_COMPOSITE_SCHUR) PetscCall(PCFieldSplitGetSubKSP(pc, count, splits));
  PetscFunctionReturn(PETSC_SUCCESS);
}

static PetscErrorCode GetBlocks(PC pc, PetscInt *count, KSP **blocks)
{
  return SkuaIsOneOf(pc, " asm ") ? PCASMGetSubKSP(pc, count, NULL, blocks) : PCBJacobiGetSubKSP(pc, count, NULL, blocks);
}

static PetscErrorCode FindInSplits(PC pc, SkuaObstacle *obstacle)
{
  SKUA_HOST_SCOPED KSP *splits = NULL;
  PCCompositeType       type;
  const Mat            *blocks;
  PetscInt              count;

  PetscFunctionBegin;
  PetscCall(GetSplits(pc, &count, &splits));
  if (!count) PetscFunctionReturn(PETSC_SUCCESS);
  PetscCall(PCFieldSplitGetType(pc, &type));
  if (type == PC_COMPOSITE_GKB) Note(obstacle, SKUA_HOST_PRECONDITIONER, pc);
  for (PetscInt k = 0; k < count; k++) PetscCall(FindInSolver(splits[k], obstacle));
  PetscCall(SkuaPCFieldSplitGetBlocks(pc, &count, &blocks));
  for (PetscInt k = 0; k < count; k++) PetscCall(FindInMatrix(blocks[k], obstacle));
  PetscFunctionReturn(PETSC_SUCCESS);
}

/* Each rank has solvers of its own. */
static PetscErrorCode FindInBlocks(PC pc, SkuaObstacle *obstacle)
{
  PetscInt count;
  KSP     *blocks;

  PetscFunctionBegin;
  PetscCall(GetBlocks(pc, &count, &blocks));
  for (PetscInt k = 0; k < count; k++) {
    if (blocks[k]->pc->pmat->rmap->size > 1) Note(obstacle, SKUA_SHARED_BLOCK, pc);
    else PetscCall(FindInSolver(blocks[k], obstacle));
  }
  PetscBool clear = (PetscBool)!obstacle->kind;
  PetscCall(SkuaOnAllRanks(pc->pmat, &clear));
  if (!clear) Note(obstacle, SKUA_ANOTHER_RANK, pc);
  PetscFunctionReturn(PETSC_SUCCESS);
}

static PetscErrorCode FindInInnerSolver(PC pc, SkuaObstacle *obstacle)
{
  KSP inner;

  PetscFunctionBegin;
  PetscCall(PCKSPGetKSP(pc, &inner));
  PetscCall(FindInSolver(inner, obstacle));
  PetscFunctionReturn(PETSC_SUCCESS);
}

static PetscErrorCode FindInFactor(PC pc, PetscBool anew, SkuaObstacle *obstacle)
{
  SkuaIncompleteFit fit = SKUA_INCOMPLETE_FITS;

  PetscFunctionBegin;
  PetscCall(SkuaPCIncompleteGetFit(pc, anew, &fit));
  if (fit == SKUA_INCOMPLETE_NARROW) Note(obstacle, SKUA_NARROW, pc);
  if (fit == SKUA_INCOMPLETE_FILLED) Note(obstacle, SKUA_FILL, pc);
  if (fit == SKUA_INCOMPLETE_UNSUITED) Note(obstacle, SKUA_HOST_PRECONDITIONER, pc);
  PetscFunctionReturn(PETSC_SUCCESS);
}

static PetscErrorCode FindInRelaxation(PC pc, SkuaObstacle *obstacle)
{
  PetscBool narrow = PETSC_FALSE;
  PetscReal omega;

  PetscFunctionBegin;
  PetscCall(PCSORGetOmega(pc, &omega));
  if (!SkuaIsOneOf(pc->pmat, AIJ_TYPES)) Note(obstacle, SKUA_HOST_PRECONDITIONER, pc);
  else if (pc->pmat->assembled) PetscCall(SkuaMatRelaxationIsNarrow(pc->pmat, omega, &narrow));
  if (narrow) Note(obstacle, SKUA_NARROW, pc);
  PetscFunctionReturn(PETSC_SUCCESS);
}

/* With `anew`, the parts are about to be replaced, and so do not count. */
static PetscErrorCode FindInPreconditioner(PC pc, PetscBool anew, SkuaObstacle *obstacle)
{
  PetscErrorCode (*find_in_parts)(PC, SkuaObstacle *) = NULL;
  SkuaChoice choice;

  PetscFunctionBegin;
  PetscCall(SkuaPCGetChoice(pc, &choice));
  if (choice == SKUA_UNDECIDED || choice == SKUA_SUBSTITUTED) find_in_parts = NULL; /* skuamg has no obstacle */
  else if (choice == SKUA_OWN_FOR_ROOM) Note(obstacle, SKUA_DEVICE_FULL, pc);
  else if (SkuaIsOneOf(pc, " mg gamg ")) find_in_parts = FindInLevels;
  else if (choice == SKUA_OWN_CHOICE) Note(obstacle, SKUA_HOST_MULTIGRID, pc);
  else if (SkuaIsOneOf(pc, " fieldsplit ")) find_in_parts = FindInSplits;
  else if (SkuaIsOneOf(pc, " bjacobi asm ")) find_in_parts = FindInBlocks;
  else if (SkuaIsOneOf(pc, " ksp ")) find_in_parts = FindInInnerSolver;
  else if (SkuaIsOneOf(pc, " lu cholesky qr svd redundant ")) Note(obstacle, SKUA_DIRECT_SOLVE, pc);
  else if (pc->hdr.type_name && !SkuaIsOneOf(pc, " none jacobi pbjacobi ilu icc sor skuamg ")) Note(obstacle, SKUA_HOST_PRECONDITIONER, pc);
  PetscCall(FindInMatrix(pc->mat, obstacle));
  /* A nest with nested vectors has an operation that makes them. A field split flattens those. */
  if (pc->mat && SkuaIsOneOf(pc->mat, " nest ") &&
      (!pc->mat->ops->getvecs || SkuaMatIsBorrowed(pc->mat) || SkuaIsOneOf(pc, " fieldsplit ")))
    PetscCall(FindInNest(pc->mat, obstacle));
  if (pc->pmat != pc->mat && !SkuaIsOneOf(pc, " none skuamg ")) PetscCall(FindInMatrix(pc->pmat, obstacle));
  if (pc->pmat && !obstacle->kind && SkuaIsOneOf(pc, " ilu icc ")) PetscCall(FindInFactor(pc, anew, obstacle));
  if (pc->pmat && !obstacle->kind && SkuaIsOneOf(pc, " sor ")) PetscCall(FindInRelaxation(pc, obstacle));
  if (find_in_parts && pc->setupcalled && !anew && !obstacle->kind) PetscCall(find_in_parts(pc, obstacle));
  PetscFunctionReturn(PETSC_SUCCESS);
}

/* These methods work on the host arrays, or call another library. So may one that the program has registered. */
static PetscBool IsHostMethod(KSP ksp)
{
  if (ksp->hdr.type_name && !SkuaKSPIsWrapped(ksp)) return PETSC_TRUE;
  return SkuaIsOneOf(ksp, " agmres fbcgsr fetidp hpddm ibcgs pipecg2 python tsirm ");
}

static PetscErrorCode FindInSolver(KSP ksp, SkuaObstacle *obstacle)
{
  PetscFunctionBegin;
  if (IsHostMethod(ksp)) Note(obstacle, SKUA_HOST_METHOD, ksp);
  if (ksp->pc && !obstacle->kind) PetscCall(FindInPreconditioner(ksp->pc, PETSC_FALSE, obstacle));
  PetscFunctionReturn(PETSC_SUCCESS);
}

static PetscErrorCode FindInVectors(KSP ksp, SkuaObstacle *obstacle)
{
  PetscFunctionBegin;
  PetscCall(SkuaVecForEachPart(ksp->vec_sol, FindInVector, obstacle));
  PetscCall(SkuaVecForEachPart(ksp->vec_rhs, FindInVector, obstacle));
  PetscFunctionReturn(PETSC_SUCCESS);
}

/* Whether the preconditioner, or one among its parts, is a skuamg of the program's own choice. Collective. */
static PetscErrorCode ContainsSkuamg(PC pc, PetscBool *contains)
{
  SKUA_HOST_SCOPED KSP *splits  = NULL;
  KSP                  *solvers = NULL, inner;
  PetscInt              count   = 0;

  PetscFunctionBegin;
  *contains = (PetscBool)(pc && SkuaIsOneOf(pc, " skuamg "));
  if (!pc || !pc->setupcalled) PetscFunctionReturn(PETSC_SUCCESS);
  if (SkuaIsOneOf(pc, " fieldsplit ")) {
    PetscCall(GetSplits(pc, &count, &splits));
    solvers = splits;
  } else if (SkuaIsOneOf(pc, " bjacobi asm ")) PetscCall(GetBlocks(pc, &count, &solvers));
  else if (SkuaIsOneOf(pc, " mg ksp ")) {
    PetscCall(SkuaIsOneOf(pc, " mg ") ? PCMGGetCoarseSolve(pc, &inner) : PCKSPGetKSP(pc, &inner));
    solvers = &inner;
    count   = inner != NULL;
  }
  PetscBool none = (PetscBool) !*contains;
  for (PetscInt k = 0; k < count; k++) {
    PetscCall(ContainsSkuamg(solvers[k]->pc, contains));
    if (*contains) none = PETSC_FALSE;
  }
  if (SkuaIsOneOf(pc, " bjacobi asm mg ")) PetscCall(SkuaOnAllRanks(pc->pmat, &none));
  *contains = (PetscBool)!none;
  PetscFunctionReturn(PETSC_SUCCESS);
}

/* `copies` says whether the solver would have to copy b and x for itself. If so, it needs -skua and enough rows. But skuamg runs on the
   device in any case, and would copy in every iteration of a solve on the host. */
static PetscErrorCode Screen(PC pc, PetscBool copies, SkuaObstacleKind *kind)
{
  const Mat A         = pc ? pc->mat : NULL;
  PetscBool committed = PETSC_FALSE;

  PetscFunctionBegin;
  *kind = SKUA_NO_OBSTACLE;
  if (copies && !skua_settings.switched_on) *kind = SKUA_SWITCHED_OFF;
  else if (!A || A->rmap->N < 0 || A->rmap->size < 1) *kind = SKUA_TOO_FEW_ROWS;
  else if (copies && A->rmap->N / A->rmap->size < skua_settings.min_rows) {
    PetscCall(ContainsSkuamg(pc, &committed));
    if (!committed) *kind = SKUA_TOO_FEW_ROWS;
  }
  PetscFunctionReturn(PETSC_SUCCESS);
}

static SkuaMethod Describe(KSP ksp)
{
  return (SkuaMethod){PETSC_TRUE, IsHostMethod(ksp), SkuaIsOneOf(ksp, " preonly none "), ksp->max_it};
}

/* Whether a solve does too little to earn its copies of b and x. */
static PetscBool IsBrief(PC pc, SkuaMethod method)
{
  if (SkuaIsOneOf(pc, " mg gamg hypre ml skuamg fieldsplit ksp ")) return PETSC_FALSE;
  return (PetscBool)(method.single_step ||
                     (SkuaCurrentNesting() == SKUA_INSIDE_HOST && method.most_iterations <= most_smoother_iterations));
}

/* Whether the program has put the solver on the device itself, by its types. Its parts then go there even without -skua. */
static PetscBool HasSkuaTypes(KSP ksp)
{
  return (PetscBool)(ksp->pc && SkuaMatHasSkuaVectors(ksp->pc->mat) && (!ksp->vec_sol || SkuaVecGetMode(ksp->vec_sol) == SKUA_NAMED));
}

PetscErrorCode SkuaKSPFindObstacle(KSP ksp, SkuaObstacle *obstacle)
{
  const PetscBool  copies = (PetscBool)(SkuaCurrentNesting() != SKUA_INSIDE_DEVICE && !HasSkuaTypes(ksp));
  SkuaObstacleKind kind;

  PetscFunctionBegin;
  *obstacle = (SkuaObstacle){SKUA_NO_OBSTACLE, NULL};
  PetscCall(Screen(ksp->pc, copies, &kind));
  Note(obstacle, kind, ksp);
  if (!obstacle->kind) PetscCall(FindInSolver(ksp, obstacle));
  if (obstacle->kind) PetscFunctionReturn(PETSC_SUCCESS);
  if (copies && IsBrief(ksp->pc, Describe(ksp))) Note(obstacle, SKUA_TOO_LITTLE_WORK, ksp);
  PetscCall(FindInVectors(ksp, obstacle));
  PetscFunctionReturn(PETSC_SUCCESS);
}

PetscErrorCode SkuaPCFindObstacle(PC pc, SkuaObstacle *obstacle)
{
  *obstacle = (SkuaObstacle){SKUA_NO_OBSTACLE, NULL};
  return FindInPreconditioner(pc, PETSC_FALSE, obstacle);
}

PetscErrorCode SkuaKSPNoteMethod(KSP ksp)
{
  SkuaObstacle of_vectors = {SKUA_NO_OBSTACLE, NULL};
  SkuaSolver  *solver;

  PetscFunctionBegin;
  if (!ksp->pc) PetscFunctionReturn(PETSC_SUCCESS);
  PetscCall(SkuaPCGetSolver(ksp->pc, &solver));
  solver->method = Describe(ksp);
  if (skua_settings.switched_on) PetscCall(FindInVectors(ksp, &of_vectors));
  if (of_vectors.kind) solver->method.host_only = PETSC_TRUE;
  PetscFunctionReturn(PETSC_SUCCESS);
}

/* A program that sets a preconditioner up before any method has seen it, as deal.II does, usually goes on to solve with it. A wrong guess
   costs time and nothing else, since the solve decides again. */
PetscErrorCode SkuaPCExpectsDevice(PC pc, PetscBool anew, PetscBool *on_device)
{
  const SkuaNesting nesting  = SkuaCurrentNesting();
  const PetscBool   named    = SkuaMatHasSkuaVectors(pc->pmat);
  const PetscBool   copies   = (PetscBool)(nesting != SKUA_INSIDE_DEVICE && !named);
  SkuaObstacle      obstacle = {SKUA_NO_OBSTACLE, NULL};
  SkuaSolver       *solver;

  PetscFunctionBegin;
  *on_device = PETSC_FALSE;
  PetscCall(Screen(pc, copies, &obstacle.kind));
  if (obstacle.kind) PetscFunctionReturn(PETSC_SUCCESS);
  PetscCall(SkuaPCGetSolver(pc, &solver));
  const SkuaMethod method = solver->method;
  if (method.host_only && !named) PetscFunctionReturn(PETSC_SUCCESS);
  if (copies && (method.known ? IsBrief(pc, method) : nesting == SKUA_INSIDE_HOST)) PetscFunctionReturn(PETSC_SUCCESS);
  PetscCall(FindInPreconditioner(pc, anew, &obstacle));
  *on_device = (PetscBool)!obstacle.kind;
  PetscFunctionReturn(PETSC_SUCCESS);
}
