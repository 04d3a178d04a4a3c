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
  SKUA_GAUSS_LEGENDRE,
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

/* polynomials.c: the positions of a level's nodes, and their numbers, which may be NULL. */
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

int SkuaIndexCompare(PetscInt dimension, const PetscInt a[], const PetscInt b[]);

/* A list of `count` multi-indices that are all zero. */
PetscErrorCode SkuaIndicesCreate(PetscInt dimension, PetscInt count, SkuaIndices *list);

/* All whose levels add up to `depth` or less, sorted. SkuaGridCheckSize() must have found that they fit. */
PetscErrorCode SkuaIndicesCreateFull(SkuaRule rule, PetscInt dimension, PetscInt depth, SkuaIndices *list);

/* The stable permutation that sorts them, which the caller frees; and where one is in the list, or -1.
   A sorted list needs no permutation. */
PetscErrorCode SkuaIndicesOrder(const SkuaIndices *list, PetscInt **order);
PetscInt       SkuaIndicesFind(const SkuaIndices *list, const PetscInt order[], const PetscInt index[]);

/* Each of them once, sorted. */
PetscErrorCode SkuaIndicesCreateDistinct(const SkuaIndices *list, SkuaIndices *distinct);

/* The highest number on an axis, or on all if that is negative. */
PetscInt SkuaIndicesHighest(const SkuaIndices *list, PetscInt axis);

/* Puts terms on the device. Each multi-index gives one term's factors, with a negative slot for a factor that is always 1. */
PetscErrorCode SkuaIndicesToTerms(const SkuaIndices *slots, skua_terms *terms);

#define SKUA_INDICES(name) SKUA_SCOPED_BY(SkuaIndicesLeave) SkuaIndices name = {.index = NULL}
void SkuaIndicesLeave(SkuaIndices *list);

struct SkuaGridObject {
  PETSCHEADER(int);
  SkuaRule    rule;
  PetscInt    dimension, depth;
  SkuaIndices given; /* by the user, instead of a depth */
  PetscReal  *lower, *upper;

  /* From the set-up. */
  PetscBool         is_set_up;
  SkuaIndices       nodes;
  PetscReal        *positions; /* of the nodes, before the box */
  skua_axis        *axes;      /* on the device: `dimension` for points in the box, then as many for points in the rule's own domain */
  skua_dense_basis  dense;
  skua_sparse_basis sparse; /* of local polynomials */
};

static inline PetscInt SkuaGridColumns(SkuaGrid grid)
{
  return grid->nodes.count * (grid->rule.kind == SKUA_FOURIER ? 2 : 1);
}

PetscErrorCode SkuaGridCheck(SkuaGrid grid);

/* size.c. The checks are collective, and fail with what the grid needs and what there is. */

typedef enum { SKUA_COUNT_NODES, SKUA_COUNT_TERMS } SkuaCounted;

/* The nodes of the grid of this depth, or the terms of its global basis. A count that is too large for any grid is a lower bound. */
PetscErrorCode SkuaGridCountFull(SkuaRule rule, PetscInt dimension, PetscInt depth, SkuaCounted counted, SkuaCount *count);

/* Whether even one node with so many coordinates fits. */
PetscErrorCode SkuaGridCheckDimension(SkuaGrid grid, PetscInt dimension);

/* Whether the grid of the present settings fits. The terms of a global basis on given multi-indices are not known until its tensors
   are, and the second function checks them then. */
PetscErrorCode SkuaGridCheckSize(SkuaGrid grid);
PetscErrorCode SkuaGridCheckTerms(SkuaGrid grid, SkuaCount nodes, SkuaCount terms);

/* setup.c */
PetscErrorCode SkuaGridReset(SkuaGrid grid);
skua_axis      SkuaGridAxis(SkuaGrid grid, PetscInt j, PetscBool with_box);

PetscErrorCode SkuaGridSetUpHierarchy(SkuaGrid grid); /* hierarchy.c: `dense` and `positions`, from `nodes` */
PetscErrorCode SkuaGridSetUpTensors(SkuaGrid grid);   /* tensors.c: all three, for a global rule */
PetscErrorCode SkuaGridSetUpTiers(SkuaGrid grid);     /* tiers.c: `sparse`, from `nodes` */

/* basis.c. If `with_box` is false, points lie in the rule's own domain, where no rounding has moved the nodes. */

typedef struct {
  Vec         vector;
  skua_points points;
} SkuaOpenPoints;

/* Sets the grid up, and checks the points. They stay on the device until their variable leaves its scope. */
#define SKUA_POINTS(name) SKUA_SCOPED_BY(SkuaGridLeavePoints) SkuaOpenPoints name = {.vector = NULL}
PetscErrorCode SkuaGridOpenPoints(SkuaGrid grid, Vec v, PetscBool with_box, SkuaOpenPoints *open);
void           SkuaGridLeavePoints(SkuaOpenPoints *open);

/* This rank's rows in a vector that has `width` entries for each. */
PetscErrorCode SkuaGridCountRows(SkuaGrid grid, Vec v, const char *name, PetscInt width, PetscInt *local);

/* A local size may be PETSC_DECIDE, here and in nodes.c. */
PetscErrorCode SkuaGridMakeMatrix(SkuaGrid grid, Vec points, PetscBool with_box, PetscInt local_columns, Mat *A);

/* nodes.c */
PetscErrorCode SkuaGridMakeNodes(SkuaGrid grid, PetscInt local, PetscBool with_box, Vec *nodes);
PetscErrorCode SkuaGridCreateVector(SkuaGrid grid, PetscInt local_rows, PetscInt rows, PetscInt width, Vec *v);
