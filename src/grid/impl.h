/* Sparse grids. The host works out the nodes, and describes their basis functions to the kernels of interop/grid/basis.h. */
#pragma once

#include "grid/grid.h"
#include "interop/grid/basis.h"
#include "mat/mat.h"

#include <skua/grid.h>

/* A number of nodes, terms or bytes that has not been checked yet, and may be beyond any integer. It is exact up to 2^53. */
typedef double SkuaCount;

/* rules.c: one axis. Its nodes have numbers 0, 1, ..., and a level of a nested rule takes the first few. */

typedef enum {
  SKUA_LOCALP,
  SKUA_LOCALP_ZERO,
  SKUA_LOCALP_BOUNDARY,
  SKUA_SEMI_LOCALP,
  SKUA_WAVELETS,
  SKUA_FOURIER,
  SKUA_LEJA,
  SKUA_RLEJA,
  SKUA_CLENSHAW_CURTIS,
  SKUA_CLENSHAW_CURTIS_ZERO,
  SKUA_GAUSS_PATTERSON,
  SKUA_GAUSS_LEGENDRE,
  SKUA_GAUSS_HERMITE,
  SKUA_RULE_COUNT
} SkuaRuleKind;

typedef struct {
  SkuaRuleKind kind;
  PetscInt     order;
} SkuaRule;

extern const char *const SkuaRuleNames[SKUA_RULE_COUNT];

static inline PetscBool SkuaRuleIsLocal(SkuaRule rule)
{
  return (PetscBool)(rule.kind <= SKUA_SEMI_LOCALP);
}

static inline PetscBool SkuaRuleIsSequence(SkuaRule rule)
{
  return (PetscBool)(rule.kind == SKUA_LEJA || rule.kind == SKUA_RLEJA);
}

static inline PetscBool SkuaRuleIsGlobal(SkuaRule rule)
{
  return (PetscBool)(rule.kind >= SKUA_CLENSHAW_CURTIS);
}

/* These are the rules that are not nested. */
static inline PetscBool SkuaRuleIsGauss(SkuaRule rule)
{
  return (PetscBool)(rule.kind >= SKUA_GAUSS_LEGENDRE);
}

/* Whether each node has a function of its own near it. Such a rule has a bounded domain, and can be refined. */
static inline PetscBool SkuaRuleIsPiecewise(SkuaRule rule)
{
  return (PetscBool)(rule.kind <= SKUA_WAVELETS);
}

/* Whether each level has three times the nodes of the one before. */
static inline PetscBool SkuaRuleIsTernary(SkuaRule rule)
{
  return (PetscBool)(rule.kind == SKUA_FOURIER || (SkuaRuleIsLocal(rule) && rule.order == 0));
}

/* Whether the function of node 0, or of level 0, is the constant 1. */
PetscBool SkuaRuleHasConstant(SkuaRule rule);

/* How many nodes a level has; the most that one axis may have; and the first level that has the node of this number. */
SkuaCount SkuaRuleNodes(SkuaRule rule, PetscInt level);
SkuaCount SkuaRuleMostNodes(SkuaRule rule);
PetscInt  SkuaRuleLevel(SkuaRule rule, PetscInt node);

/* The function of one node, for local polynomials, wavelets and fourier: it is function k of `group`. For local polynomials that group
   is a tier (see interop/grid/basis.h), and an axis's tiers are numbered from the coarsest. */
typedef struct {
  skua_group group;
  PetscInt   tier, k;
  PetscReal  position;
} SkuaPiece;

SkuaPiece SkuaRulePiece(SkuaRule rule, PetscInt node);

/* More than the tier of any node up to `highest`. */
PetscInt SkuaRuleTiers(SkuaRule rule, PetscInt highest);

/* family.c: the children or the parents of a node of a piecewise rule. Each gives their count. */
enum { SKUA_MOST_RELATIVES = 4 };
int SkuaRuleChildren(SkuaRule rule, PetscInt node, PetscInt children[SKUA_MOST_RELATIVES]);
int SkuaRuleParents(SkuaRule rule, PetscInt node, PetscInt parents[SKUA_MOST_RELATIVES]);

/* gauss.c. A rule's density is exp(-x^2) / sqrt(pi) for gauss-hermite, and 1/2 on [-1, 1] for the others. */

/* The values at x of the first `count` polynomials that are orthonormal for that density. */
void SkuaRuleOrthonormal(SkuaRule rule, PetscInt count, double x, double value[]);

/* Node a, from the left, of the Gauss rule with `count` nodes for that density; and the weight of a node. The weights add up to 1. */
double SkuaRuleGaussNode(SkuaRule rule, PetscInt count, PetscInt a);
double SkuaRuleGaussWeight(SkuaRule rule, PetscInt count, double node);

/* patterson.c: the nodes of gauss-patterson that are not negative, in the order of their numbers; and for each level in turn, the weights
   of its share of those, for the density. */
enum { SKUA_PATTERSON_NODES = 511 };
extern const double SkuaPattersonNodes[], SkuaPattersonWeights[];

/* polynomials.c: which of those nodes this one is, or mirrors; and the sign of this one. */
PetscInt SkuaPattersonPlace(PetscInt node, int *sign);

/* The positions of a level's nodes, and their numbers, which may be NULL. */
PetscErrorCode SkuaRulePositions(SkuaRule rule, PetscInt level, PetscReal position[], PetscInt number[]);

/* indices.c: lists of multi-indices. */

typedef struct {
  PetscInt  dimension, count;
  PetscInt *index;
} SkuaIndices;

static inline PetscInt *SkuaIndexAt(const SkuaIndices *list, PetscInt i)
{
  return list->index + (size_t)i * list->dimension;
}

static inline int SkuaIndexCompare(PetscInt dimension, const PetscInt a[], const PetscInt b[])
{
  for (PetscInt j = 0; j < dimension; j++)
    if (a[j] != b[j]) return a[j] < b[j] ? -1 : 1;
  return 0;
}

/* A list of `count` multi-indices that are all zero. */
PetscErrorCode SkuaIndicesCreate(PetscInt dimension, PetscInt count, SkuaIndices *list);

/* All that the grid's depth, weights and limits allow for `rule`, sorted. SkuaGridCheckSize() must have found that they fit. */
PetscErrorCode SkuaIndicesCreateFull(SkuaGrid grid, SkuaRule rule, SkuaIndices *list);

/* order.c: the stable permutation that sorts them, which the caller frees. No number may be negative. */
PetscErrorCode SkuaIndicesOrder(const SkuaIndices *list, PetscInt **order);

/* Sorts the things 0, ..., count - 1 by their bins, so that bin b has order[first[b]], ..., up to the next first. Within a bin they come
   as in `given`, or by their numbers if that is NULL. The caller frees both arrays. */
PetscErrorCode SkuaSortIntoBins(PetscInt count, const PetscInt given[], const PetscInt bin[], PetscInt bins, PetscInt **first,
                                PetscInt **order);

/* Where one is in the list, or -1. A sorted list needs no permutation. The second is fast if it lies near the one that was sought before
   with the same `near`, which starts as 0. */
PetscInt SkuaIndicesFind(const SkuaIndices *list, const PetscInt order[], const PetscInt index[]);
PetscInt SkuaIndicesSeek(const SkuaIndices *list, const PetscInt order[], const PetscInt index[], PetscInt *near);

/* Each of them once, sorted. */
PetscErrorCode SkuaIndicesCreateDistinct(const SkuaIndices *list, SkuaIndices *distinct);

/* The highest number on an axis, or on all if that is negative. */
PetscInt SkuaIndicesHighest(const SkuaIndices *list, PetscInt axis);

/* Puts terms on the device. Each multi-index gives one term's factors, with a negative slot for a factor that is always 1. */
PetscErrorCode SkuaIndicesToTerms(const SkuaIndices *slots, skua_terms *terms);

#define SKUA_INDICES(name) SKUA_SCOPED_BY(SkuaIndicesLeave) SkuaIndices name = {.index = NULL}
void SkuaIndicesLeave(SkuaIndices *list);

/* below.c: finds the multi-indices of a list that are nowhere greater than a given one. */
typedef struct {
  const SkuaIndices *list;
  PetscInt          *order, *end;
  PetscInt          *found, count; /* the places in the list of the latest search's, in sorted order; the given one is the last */
} SkuaBelow;

#define SKUA_BELOW(name) SKUA_SCOPED_BY(SkuaBelowLeave) SkuaBelow name = {.order = NULL}
PetscErrorCode SkuaBelowCreate(const SkuaIndices *list, SkuaBelow *below);
void           SkuaBelowFind(SkuaBelow *below, PetscInt place);
void           SkuaBelowLeave(SkuaBelow *below);

/* set.c: a list that takes each multi-index once. Give the list its dimension first. */
typedef struct {
  SkuaIndices list;
  size_t      buckets;
  PetscInt   *bucket; /* 1 more than a place in the list, or 0 */
} SkuaIndexSet;

#define SKUA_INDEX_SET(name) SKUA_SCOPED_BY(SkuaIndexSetLeave) SkuaIndexSet name = {.bucket = NULL}
void SkuaIndexSetLeave(SkuaIndexSet *set);

/* Appends a multi-index unless the set has it, and gives its place. */
PetscErrorCode SkuaIndexSetAdd(SkuaIndexSet *set, const PetscInt index[], PetscInt *place);

struct SkuaGridObject {
  PETSCHEADER(int);
  SkuaRule    rule;
  PetscInt    dimension, depth;
  SkuaIndices given; /* by the user, instead of a depth */
  PetscReal  *lower, *upper;
  PetscInt   *axis_weights, *level_limits;

  /* From the set-up. */
  PetscBool         is_set_up;
  SkuaIndices       nodes;
  PetscReal        *positions; /* of the nodes, before the box */
  skua_axis        *axes;      /* on the device: `dimension` for points in the box, then as many for points in the rule's own domain */
  skua_dense_basis  dense;     /* for local polynomials, only after SkuaGridSetUpDense() */
  skua_sparse_basis sparse;    /* of local polynomials */
  SkuaIndices       tiers;     /* of each of its terms */
  PetscInt         *term;      /* of each node */

  PetscBool   is_refined; /* whether SkuaGridRefine() has chosen `proposed` since the latest setting */
  SkuaIndices proposed;
};

static inline PetscInt SkuaGridColumns(SkuaGrid grid)
{
  return grid->nodes.count * (grid->rule.kind == SKUA_FOURIER ? 2 : 1);
}

PetscErrorCode SkuaGridCheck(SkuaGrid grid);

/* axes.c: the settings that have a number for each axis. */

static inline PetscInt SkuaGridAxisWeight(SkuaGrid grid, PetscInt j)
{
  return grid->axis_weights ? grid->axis_weights[j] : 1;
}

static inline PetscInt SkuaGridLevelLimit(SkuaGrid grid, PetscInt j)
{
  return grid->level_limits && grid->level_limits[j] >= 0 ? grid->level_limits[j] : PETSC_MAX_INT;
}

/* A node's levels times their axes' weights add up to the depth times this, or less. */
PetscInt SkuaGridLeastWeight(SkuaGrid grid);

PetscErrorCode SkuaGridSetAxesFromOptions(SkuaGrid grid);

/* size.c. The checks are collective, and fail with what the grid needs and what there is. */

typedef enum { SKUA_COUNT_NODES, SKUA_COUNT_TERMS } SkuaCounted;

/* The nodes that the grid's depth, weights and limits allow for `rule`, or the terms of its global basis. It is a lower bound if it is too
   large for any grid, and for terms if the axes have weights or limits. */
PetscErrorCode SkuaGridCountFull(SkuaGrid grid, SkuaRule rule, SkuaCounted counted, SkuaCount *count);

/* Whether the host has room for `bytes`, and PetscInt for `numbers`, in work on `count` things of the kind `what`. */
PetscErrorCode SkuaGridCheckFits(SkuaGrid grid, SkuaCount count, const char *what, SkuaCount numbers, SkuaCount bytes);

/* Whether even one node with so many coordinates fits. */
PetscErrorCode SkuaGridCheckDimension(SkuaGrid grid, PetscInt dimension);

/* Whether the grid of the present settings fits. The terms of a global basis on given multi-indices are not known until its tensors
   are, and the second function checks them then. */
PetscErrorCode SkuaGridCheckSize(SkuaGrid grid);
PetscErrorCode SkuaGridCheckTerms(SkuaGrid grid, SkuaCount nodes, SkuaCount terms);

/* Whether it would still fit with these nodes too. */
PetscErrorCode SkuaGridCheckGrowth(SkuaGrid grid, const SkuaIndices *added);

/* setup.c */
PetscErrorCode SkuaGridReset(SkuaGrid grid);
skua_axis      SkuaGridAxis(SkuaGrid grid, PetscInt j, PetscBool with_box);

/* Not collective. Local polynomials get their dense basis only when it is needed, since a step of refinement does without. */
PetscErrorCode SkuaGridSetUpDense(SkuaGrid grid);

PetscErrorCode SkuaGridSetUpHierarchy(SkuaGrid grid); /* hierarchy.c: `dense` and `positions`, from `nodes` */
PetscErrorCode SkuaGridSetUpTensors(SkuaGrid grid);   /* tensors.c: all three, for a global rule */
PetscErrorCode SkuaGridSetUpTiers(SkuaGrid grid);     /* tiers.c: `sparse`, `tiers`, `term` and `positions`, from `nodes` */

/* tensors.c: the sorted vectors of levels that the settings give, and their weights in Smolyak's combination. The caller frees both. */
PetscErrorCode SkuaGridFindTensors(SkuaGrid grid, SkuaIndices *tensors, PetscReal **weight);

/* basis.c. If `with_box` is false, points lie in the rule's own domain, where no rounding has moved the nodes. */

typedef struct {
  Vec         vector;
  skua_points points;
} SkuaOpenPoints;

/* Sets the grid up, and checks the points. They stay on the device until their variable leaves its scope. */
#define SKUA_POINTS(name) SKUA_SCOPED_BY(SkuaGridLeavePoints) SkuaOpenPoints name = {.vector = NULL}
PetscErrorCode SkuaGridOpenPoints(SkuaGrid grid, Vec v, PetscBool with_box, SkuaOpenPoints *open);
void           SkuaGridLeavePoints(SkuaOpenPoints *open);

/* That check alone. `start` is the global number of this rank's first coordinate. */
PetscErrorCode SkuaGridCheckPoints(SkuaGrid grid, skua_points points, PetscInt start);

/* A local size may be PETSC_DECIDE, here and below. */
PetscErrorCode SkuaGridMakeMatrix(SkuaGrid grid, Vec points, PetscBool with_box, PetscInt local_columns, Mat *A);

/* nodes.c: a vector of the points whose `positions` are in the rule's own domain. */
PetscErrorCode SkuaGridMakeNodes(SkuaGrid grid, PetscInt local, PetscInt count, const PetscReal positions[], PetscBool with_box,
                                 Vec *nodes);

/* rows.c: vectors with a row for each node, column or point. Errors call a vector by its `name`, and its rows by `of_what`. */

PetscErrorCode SkuaGridCreateVector(SkuaGrid grid, PetscInt local_rows, PetscInt rows, PetscInt width, Vec *v);

/* This rank's rows in a vector that has `width` entries for each; and the width of one that has so many rows in all. */
PetscErrorCode SkuaGridCountRows(SkuaGrid grid, Vec v, const char *name, PetscInt width, PetscInt *local);
PetscErrorCode SkuaGridCountOutputs(SkuaGrid grid, Vec v, const char *name, PetscInt rows, const char *of_what, PetscInt *outputs);

/* Fails unless each rank has that many `values` for each of its points. */
PetscErrorCode SkuaGridCheckValues(SkuaGrid grid, Vec points, Vec values, const char *name, PetscInt64 width);

/* A vector with all of v on each rank, which is another reference to v if there is only one. */
PetscErrorCode SkuaGridGather(Vec v, Vec *all);

/* All rows of a vector, on the host of each rank. */
typedef struct {
  PetscInt     count, width;
  PetscScalar *entry;
} SkuaRows;

#define SKUA_ROWS(name) SKUA_SCOPED_BY(SkuaRowsLeave) SkuaRows name = {.entry = NULL}
void SkuaRowsLeave(SkuaRows *rows);

/* These set the grid up, and check that the entries are finite. The third takes a vector with any `count` of rows. */
PetscErrorCode SkuaGridFetchValues(SkuaGrid grid, Vec values, SkuaRows *rows);
PetscErrorCode SkuaGridFetchCoefficients(SkuaGrid grid, Vec coefficients, SkuaRows *rows);
PetscErrorCode SkuaGridFetch(SkuaGrid grid, Vec v, const char *name, PetscInt count, const char *of_what, SkuaRows *rows);

/* The reverse: a new vector, of which each rank has its share. */
PetscErrorCode SkuaGridShare(SkuaGrid grid, PetscInt local_rows, SkuaRows rows, Vec *v);

/* evaluate.c: the surrogate or its gradient, from `all` coefficients, at points that have been checked. */
PetscErrorCode SkuaGridApply(SkuaGrid grid, Vec all, skua_points points, PetscBool gradient, PetscScalar *result);

/* copy.c: what the grid holds of the device's memory. */
size_t SkuaGridDeviceBytes(SkuaGrid grid);

/* The grid's dense basis on the host. Its arrays are one block, from PetscMalloc(). */
typedef struct {
  skua_dense_basis dense;
  char            *block;
} SkuaHostBasis;

#define SKUA_HOST_BASIS(name) SKUA_SCOPED_BY(SkuaHostBasisLeave) SkuaHostBasis name = {.block = NULL}
PetscErrorCode SkuaGridFetchBasis(SkuaGrid grid, SkuaHostBasis *basis);
void           SkuaHostBasisLeave(SkuaHostBasis *basis);

/* Where a function's terms begin, and the weight of a term. */
static inline PetscInt SkuaFirstTerm(const skua_dense_basis *basis, PetscInt function)
{
  return basis->first_term ? basis->first_term[function] : function;
}

static inline double SkuaTermWeight(const skua_dense_basis *basis, PetscInt term)
{
  return basis->first_term ? basis->term_weight[term] : 1;
}

/* The slot of a term's factor k, or -1 after its last. */
static inline PetscInt SkuaTermSlot(const skua_terms *terms, PetscInt term, PetscInt k)
{
  return k < terms->width ? terms->slot[(size_t)k * terms->count + term] : -1;
}

/* Solves with the basis at the nodes, B. Each replaces a right-hand side, which has a row for each node, by the solution. */

/* stages.c, for local polynomials: with B on the device, and with its transpose on the host. */
PetscErrorCode SkuaGridSolveByStages(SkuaGrid grid, PetscInt outputs, PetscScalar *on_device);
PetscErrorCode SkuaGridSolveTransposeByStages(SkuaGrid grid, PetscScalar b[]);

/* sequences.c, for leja and rleja. */
PetscErrorCode SkuaGridSolveSequence(SkuaGrid grid, PetscBool transpose, SkuaRows b);

/* fit.c, for wavelets. This one gives a new vector. */
PetscErrorCode SkuaGridSolveTransposeByKrylov(SkuaGrid grid, Vec b, Vec *x);

/* quadrature.c: the mean of each output of a surrogate. */
PetscErrorCode SkuaGridComputeMeans(SkuaGrid grid, SkuaRows coefficients, PetscScalar mean[]);

/* expansion.c: a surrogate as a sum of products of orthonormal functions of one coordinate, of which function 0 is the constant. */
typedef struct {
  SkuaIndices functions;
  double     *coefficient; /* a row of outputs for each product */
} SkuaExpansion;

#define SKUA_EXPANSION(name) SKUA_SCOPED_BY(SkuaExpansionLeave) SkuaExpansion name = {.coefficient = NULL}
PetscErrorCode SkuaGridExpand(SkuaGrid grid, SkuaRows coefficients, SkuaExpansion *expansion);
void           SkuaExpansionLeave(SkuaExpansion *expansion);

/* multiwavelets.c: the same for each piecewise function of one axis. That of slot s has the parts from first[s] up to first[s + 1]. */
typedef struct {
  PetscInt function;
  double   coefficient;
} SkuaPart;

typedef struct {
  PetscInt  functions; /* how many orthonormal ones there are */
  size_t   *first;
  SkuaPart *part;
} SkuaPieceExpansions;

PetscErrorCode SkuaExpandPieces(SkuaRule rule, const skua_dense_basis *basis, PetscInt axis, SkuaPieceExpansions *expansions);
void           SkuaPieceExpansionsLeave(SkuaPieceExpansions *expansions);
