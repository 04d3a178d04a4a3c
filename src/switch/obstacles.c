/* A solve pays on the device only if its iterations stay there. So one part that runs on the host keeps all of it on the host. */
#include "mat/borrow/borrow.h"
#include "pc/joined.h"
#include "switch/impl.h"

#include <petsc/private/pcmgimpl.h>

#define AIJ_TYPES " seqaij mpiaij seqaijskua mpiaijskua "

static void Note(SkuaSearch *search, SkuaObstacleKind kind, void *object)
{
  if (kind && !search->found.kind) search->found = (SkuaObstacle){kind, object};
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

static void FindInNullSpaces(Mat A, SkuaSearch *search)
{
  if (search->group && ((A->nullsp && A->nullsp->remove) || (A->transnullsp && A->transnullsp->remove))) Note(search, SKUA_OWN_FUNCTION, A);
}

/* Before a set-up, a DM may have yet to fill the matrix. */
static PetscErrorCode FindInPart(Mat A, void *search)
{
  const SkuaGroup group = ((SkuaSearch *)search)->group;
  PetscBool       borrowable;

  PetscFunctionBegin;
  PetscCall(SkuaMatIsBorrowable(A, &borrowable));
  if (!borrowable && (A->assembled || !SkuaIsOneOf(A, AIJ_TYPES))) Note(search, SKUA_HOST_MATRIX, A);
  if (group && SkuaMatHasSkuaVectors(A)) Note(search, SKUA_NAMED_PART, A);
  FindInNullSpaces(A, search);
  PetscFunctionReturn(PETSC_SUCCESS);
}

PetscErrorCode SkuaSearchMat(Mat A, SkuaSearch *search)
{
  KSP inner;

  PetscFunctionBegin;
  PetscCall(SkuaMatForEachPart(A, FindInPart, search));
  if (!A || !SkuaIsOneOf(A, " schurcomplement ")) PetscFunctionReturn(PETSC_SUCCESS);
  PetscCall(MatSchurComplementGetKSP(A, &inner));
  PetscCall(SkuaSearchKSP(inner, search));
  PetscFunctionReturn(PETSC_SUCCESS);
}

/* A part of a flat vector is a window on it only if it is one run of entries. Any other goes through the host. */
static PetscErrorCode FindInNest(Mat A, SkuaSearch *search)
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
  if (!runs) Note(search, SKUA_INTERLEAVED_NEST, A);
  PetscFunctionReturn(PETSC_SUCCESS);
}

static PetscErrorCode FindInVector(Vec v, void *search)
{
  PetscBool adoptable;

  PetscFunctionBegin;
  PetscCall(SkuaVecIsAdoptable(v, &adoptable));
  if (!adoptable) Note(search, SKUA_HOST_VECTOR, v);
  if (((SkuaSearch *)search)->group && SkuaVecGetMode(v) == SKUA_NAMED) Note(search, SKUA_NAMED_PART, v);
  PetscFunctionReturn(PETSC_SUCCESS);
}

/* Coarse levels are small and dense, and so often narrow. Such a smoother runs on the host by itself. Each rank may have found another
   kind of obstacle in it. */
static PetscErrorCode FindInSmoother(KSP ksp, PetscBool finest, SkuaSearch *search)
{
  SkuaSearch own = {.group = search->group, .needs_room = search->needs_room, .superficial = search->superficial};

  PetscFunctionBegin;
  PetscCall(SkuaSearchKSP(ksp, &own));
  const SkuaObstacleKind kind = own.found.kind;
  PetscBool only_narrow       = (PetscBool)(!finest && (kind == SKUA_NARROW || kind == SKUA_ANOTHER_RANK || kind == SKUA_UNEQUAL_BLOCKS));
  if (kind && !finest && ksp->pc && ksp->pc->pmat) PetscCall(SkuaOnAllRanks(ksp->pc->pmat, &only_narrow));
  if (!only_narrow) Note(search, kind, own.found.object);
  PetscFunctionReturn(PETSC_SUCCESS);
}

/* The coarsest level is small enough to cross the bus. */
static PetscErrorCode FindInLevels(PC pc, SkuaSearch *search)
{
  const PC_MG *mg = pc->data;

  PetscFunctionBegin;
  if (mg->nlevels == 1) PetscCall(SkuaSearchKSP(mg->levels[0]->smoothd, search));
  for (PetscInt l = mg->nlevels - 1; l > 0; l--) {
    const PC_MG_Levels *level = mg->levels[l];

    PetscCall(FindInSmoother(level->smoothd, (PetscBool)(l == mg->nlevels - 1), search));
    if (level->smoothu != level->smoothd) PetscCall(FindInSmoother(level->smoothu, (PetscBool)(l == mg->nlevels - 1), search));
    PetscCall(SkuaSearchMat(level->interpolate, search));
    PetscCall(SkuaSearchMat(level->restrct, search));
    if (level->residual != PCMGResidualDefault && SkuaMayCallProgram((PetscObject)level->A, (SkuaSlot)level->residual))
      Note(search, SKUA_OWN_RESIDUAL, pc);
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

static PetscErrorCode FindInSplits(PC pc, SkuaSearch *search)
{
  SKUA_HOST_SCOPED KSP *splits = NULL;
  PCCompositeType       type;
  const Mat            *blocks;
  PetscInt              count;

  PetscFunctionBegin;
  PetscCall(GetSplits(pc, &count, &splits));
  if (!count) PetscFunctionReturn(PETSC_SUCCESS);
  PetscCall(PCFieldSplitGetType(pc, &type));
  if (type == PC_COMPOSITE_GKB) Note(search, SKUA_HOST_PRECONDITIONER, pc);
  for (PetscInt k = 0; k < count; k++) PetscCall(SkuaSearchKSP(splits[k], search));
  PetscCall(SkuaPCFieldSplitGetBlocks(pc, &count, &blocks));
  for (PetscInt k = 0; k < count; k++) PetscCall(SkuaSearchMat(blocks[k], search));
  PetscFunctionReturn(PETSC_SUCCESS);
}

/* For a part that the search is about to hand to the drivers. */
static PetscErrorCode FindRoom(SkuaSearch *search, PetscBool *has_room)
{
  SkuaObstacleKind kind = SKUA_NO_OBSTACLE;

  PetscFunctionBegin;
  if (search->needs_room) PetscCall(SkuaJudgeRoom(search->needs_room, search->group, &kind));
  Note(search, kind, search->needs_room);
  *has_room = (PetscBool)!kind;
  PetscFunctionReturn(PETSC_SUCCESS);
}

static void NoteJoining(SkuaSearch *search, SkuaJoining joining, PC pc)
{
  if (joining != SKUA_JOINS) Note(search, joining == SKUA_JOINS_NARROWLY ? SKUA_NARROW : SKUA_UNEQUAL_BLOCKS, pc);
}

static PetscErrorCode JoinBlocks(PC pc, PetscInt count, const KSP blocks[], SkuaSearch *search)
{
  SkuaBlocksKind kind;
  PetscBool      has_room = PETSC_FALSE;
  SkuaJoining    joining  = SKUA_JOINS;

  PetscFunctionBegin;
  PetscCall(SkuaBlocksGetKind(search->group->comm, count, blocks, &kind));
  if (kind == SKUA_BLOCKS_OTHER) Note(search, SKUA_UNJOINED_BLOCKS, pc);
  else PetscCall(FindRoom(search, &has_room));
  if (has_room) PetscCall(SkuaPCJoinBlocks(search->group, pc, &joining));
  NoteJoining(search, joining, pc);
  PetscFunctionReturn(PETSC_SUCCESS);
}

/* Each rank has solvers of its own. A group judges them as one. */
static PetscErrorCode FindInBlocks(PC pc, SkuaSearch *search)
{
  SkuaSearch  own = {.superficial = (PetscBool)(search->superficial || search->group)};
  PetscInt    count;
  KSP        *blocks;
  SkuaDirect *direct;

  PetscFunctionBegin;
  PetscCall(SkuaPCGetJoinedFactor(pc, &direct));
  if (direct->exists) PetscFunctionReturn(PETSC_SUCCESS);
  PetscCall(SkuaPCGetBlocks(pc, &count, &blocks));
  for (PetscInt k = 0; k < count; k++) {
    PetscBool takes = PETSC_TRUE;

    if (SkuaIsOneOf(pc, " gasm ")) PetscCall(SkuaBlockIsBare(blocks[k], &takes));
    if (blocks[k]->pc->pmat->rmap->size > 1) Note(&own, SKUA_SHARED_BLOCK, pc);
    else if (!takes) Note(&own, SKUA_HOST_PRECONDITIONER, pc);
    else PetscCall(SkuaSearchKSP(blocks[k], &own));
  }
  Note(search, own.found.kind, own.found.object);
  PetscBool clear = (PetscBool)!search->found.kind;
  PetscCall(SkuaOnAllRanks(pc->pmat, &clear));
  if (!clear) Note(search, SKUA_ANOTHER_RANK, pc);
  else if (search->group && !search->superficial) PetscCall(JoinBlocks(pc, count, blocks, search));
  PetscFunctionReturn(PETSC_SUCCESS);
}

static PetscErrorCode FindInInnerSolver(PC pc, SkuaSearch *search)
{
  KSP inner;

  PetscFunctionBegin;
  PetscCall(PCKSPGetKSP(pc, &inner));
  PetscCall(SkuaSearchKSP(inner, search));
  PetscFunctionReturn(PETSC_SUCCESS);
}

static PetscErrorCode FindInFactor(PC pc, PetscBool anew, SkuaSearch *search)
{
  SkuaIncompleteFit fit = SKUA_INCOMPLETE_FITS;

  PetscFunctionBegin;
  PetscCall(SkuaPCIncompleteGetFit(pc, (PetscBool)(anew || search->superficial), &fit));
  if (fit == SKUA_INCOMPLETE_NARROW) Note(search, SKUA_NARROW, pc);
  if (fit == SKUA_INCOMPLETE_FILLED) Note(search, SKUA_FILL, pc);
  if (fit == SKUA_INCOMPLETE_UNSUITED) Note(search, SKUA_HOST_PRECONDITIONER, pc);
  PetscFunctionReturn(PETSC_SUCCESS);
}

static PetscErrorCode FindInRelaxation(PC pc, SkuaSearch *search)
{
  PetscBool   narrow  = PETSC_FALSE;
  SkuaJoining joining = SKUA_JOINS;
  PetscReal   omega;

  PetscFunctionBegin;
  PetscCall(PCSORGetOmega(pc, &omega));
  PetscBool examines = (PetscBool)(pc->pmat->assembled && !search->superficial && SkuaIsOneOf(pc->pmat, AIJ_TYPES));
  if (!SkuaIsOneOf(pc->pmat, AIJ_TYPES)) Note(search, SKUA_HOST_PRECONDITIONER, pc);
  if (examines && search->group) PetscCall(FindRoom(search, &examines));
  if (examines)
    PetscCall(search->group ? SkuaMatHandOverDiagonal(search->group, pc->pmat, omega, &joining)
                            : SkuaMatRelaxationIsNarrow(pc->pmat, omega, &narrow));
  NoteJoining(search, narrow ? SKUA_JOINS_NARROWLY : joining, pc);
  PetscFunctionReturn(PETSC_SUCCESS);
}

static PetscErrorCode FindInDirectSolver(PC pc, SkuaSearch *search)
{
  SkuaObstacleKind kind;

  PetscFunctionBegin;
  PetscCall(SkuaPCGetDirectObstacle(pc, &kind));
  Note(search, kind == SKUA_SWITCHED_OFF ? SKUA_DIRECT_SOLVE : kind, pc);
  PetscFunctionReturn(PETSC_SUCCESS);
}

/* The operations that would do a method's work leave it nothing to gain. In a group, the program's code would need its vectors on the host
   in any case, whereas solves inside it are handed over by themselves if this one is not. */
static PetscErrorCode FindInShell(PC pc, SkuaSearch *search)
{
  PetscFunctionBegin;
  PetscCall(SkuaPCWrapShell(pc));
  if (pc->ops->applyBA || pc->ops->applyrichardson) Note(search, SKUA_HOST_PRECONDITIONER, pc);
  if (search->group) Note(search, SKUA_SHELL_IN_GROUP, pc);
  PetscFunctionReturn(PETSC_SUCCESS);
}

/* The operator may be the program's own code, if the preconditioner has another matrix. */
static PetscErrorCode FindInOperator(PC pc, SkuaSearch *search)
{
  PetscFunctionBegin;
  if (pc->mat && pc->mat != pc->pmat && SkuaIsShell(pc->mat)) FindInNullSpaces(pc->mat, search);
  else PetscCall(SkuaSearchMat(pc->mat, search));
  PetscFunctionReturn(PETSC_SUCCESS);
}

PetscErrorCode SkuaSearchPC(PC pc, PetscBool anew, SkuaSearch *search)
{
  PetscErrorCode (*find_in_parts)(PC, SkuaSearch *) = NULL;
  SkuaChoice choice;

  PetscFunctionBegin;
  PetscCall(SkuaPCGetChoice(pc, &choice));
  if (choice == SKUA_UNDECIDED || choice == SKUA_POSTPONED || choice == SKUA_SUBSTITUTED) find_in_parts = NULL; /* skuamg has no obstacle */
  else if (choice == SKUA_OWN_FOR_ROOM) Note(search, SKUA_DEVICE_FULL, pc);
  else if (SkuaIsOneOf(pc, " mg gamg ")) find_in_parts = FindInLevels;
  else if (choice == SKUA_OWN_CHOICE) Note(search, SKUA_HOST_MULTIGRID, pc);
  else if (SkuaIsOneOf(pc, " fieldsplit ")) find_in_parts = FindInSplits;
  else if (SkuaIsOneOf(pc, " bjacobi asm gasm ")) find_in_parts = FindInBlocks;
  else if (SkuaIsOneOf(pc, " ksp ")) find_in_parts = FindInInnerSolver;
  else if (SkuaIsOneOf(pc, " lu cholesky qr svd redundant ")) PetscCall(FindInDirectSolver(pc, search));
  else if (SkuaIsShell(pc)) PetscCall(FindInShell(pc, search));
  else if (pc->hdr.type_name && !SkuaIsOneOf(pc, " none jacobi pbjacobi ilu icc sor skuamg ")) Note(search, SKUA_HOST_PRECONDITIONER, pc);
  PetscCall(FindInOperator(pc, search));
  /* A nest with nested vectors has an operation that makes them. A field split flattens those. */
  if (pc->mat && SkuaIsOneOf(pc->mat, " nest ") &&
      (!pc->mat->ops->getvecs || SkuaMatIsBorrowed(pc->mat) || SkuaIsOneOf(pc, " fieldsplit ")))
    PetscCall(FindInNest(pc->mat, search));
  if (pc->pmat != pc->mat && !SkuaIsOneOf(pc, " none skuamg lu cholesky redundant shell python "))
    PetscCall(SkuaSearchMat(pc->pmat, search));
  if (pc->pmat && !search->found.kind && SkuaIsOneOf(pc, " ilu icc ")) PetscCall(FindInFactor(pc, anew, search));
  if (pc->pmat && !search->found.kind && SkuaIsOneOf(pc, " sor ")) PetscCall(FindInRelaxation(pc, search));
  if (find_in_parts && pc->setupcalled && !anew && !search->found.kind) PetscCall(find_in_parts(pc, search));
  PetscFunctionReturn(PETSC_SUCCESS);
}

PetscBool SkuaKSPIsHostMethod(KSP ksp)
{
  if (ksp->hdr.type_name && !SkuaKSPIsWrapped(ksp)) return PETSC_TRUE;
  return SkuaIsOneOf(ksp, " agmres fbcgsr fetidp hpddm ibcgs pipecg2 python tsirm ");
}

PetscErrorCode SkuaSearchKSP(KSP ksp, SkuaSearch *search)
{
  PetscFunctionBegin;
  if (SkuaKSPIsHostMethod(ksp)) Note(search, SKUA_HOST_METHOD, ksp);
  if (ksp->pc && !search->found.kind) PetscCall(SkuaSearchPC(ksp->pc, PETSC_FALSE, search));
  PetscFunctionReturn(PETSC_SUCCESS);
}

PetscErrorCode SkuaSearchVectors(KSP ksp, SkuaSearch *search)
{
  PetscFunctionBegin;
  PetscCall(SkuaVecForEachPart(ksp->vec_sol, FindInVector, search));
  PetscCall(SkuaVecForEachPart(ksp->vec_rhs, FindInVector, search));
  PetscFunctionReturn(PETSC_SUCCESS);
}

PetscErrorCode SkuaPCContainsSkuamg(PC pc, PetscBool *contains)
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
  } else if (SkuaIsOneOf(pc, " bjacobi asm gasm ")) PetscCall(SkuaPCGetBlocks(pc, &count, &solvers));
  else if (SkuaIsOneOf(pc, " mg ksp ")) {
    PetscCall(SkuaIsOneOf(pc, " mg ") ? PCMGGetCoarseSolve(pc, &inner) : PCKSPGetKSP(pc, &inner));
    solvers = &inner;
    count   = inner != NULL;
  }
  PetscBool none = (PetscBool) !*contains;
  for (PetscInt k = 0; k < count; k++) {
    PetscCall(SkuaPCContainsSkuamg(solvers[k]->pc, contains));
    if (*contains) none = PETSC_FALSE;
  }
  if (SkuaIsOneOf(pc, " bjacobi asm gasm mg ")) PetscCall(SkuaOnAllRanks(pc->pmat, &none));
  *contains = (PetscBool)!none;
  PetscFunctionReturn(PETSC_SUCCESS);
}
