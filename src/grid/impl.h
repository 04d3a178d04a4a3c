/* Sparse grids. The host works out the nodes, and describes their basis functions to the kernels of interop/grid/basis.h. */
#pragma once

#include "grid/grid.h"
#include "interop/grid/basis.h"
#include "mat/mat.h"

#include <skua/grid.h>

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

/* A level's nodes, as a real so that they cannot overflow; the most that a rule may have; and the first level that has a node. */
double   SkuaRuleNodes(SkuaRule rule, PetscInt level);
double   SkuaRuleMostNodes(SkuaRule rule);
PetscInt SkuaRuleLevel(SkuaRule rule, PetscInt node);

/* The function of a node, for the rules that are not polynomials: number k of a group. */
enum { SKUA_MOST_TIERS = 64 };

typedef struct {
  skua_group group;
  PetscInt   tier, k; /* tiers rise with the node's number */
  PetscReal  position;
} SkuaPiece;

SkuaPiece SkuaRulePiece(SkuaRule rule, PetscInt node);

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

/* Room for `count`, or an error that names `what` if that would overflow PetscInt. */
PetscErrorCode SkuaIndicesCreate(PetscInt dimension, double count, const char *what, SkuaIndices *list);

/* All whose levels add up to `depth` or less, sorted. The first only fails if they are too many. */
PetscErrorCode SkuaIndicesCheckFull(SkuaRule rule, PetscInt dimension, PetscInt depth);
PetscErrorCode SkuaIndicesCreateFull(SkuaRule rule, PetscInt dimension, PetscInt depth, SkuaIndices *list);

/* The stable permutation that sorts them, which the caller frees; and where one is in the list, or -1.
   A sorted list needs no permutation. */
PetscErrorCode SkuaIndicesOrder(const SkuaIndices *list, PetscInt **order);
PetscInt       SkuaIndicesFind(const SkuaIndices *list, const PetscInt order[], const PetscInt index[]);

/* Each of them once, sorted. */
PetscErrorCode SkuaIndicesCreateDistinct(const SkuaIndices *list, SkuaIndices *distinct);

/* The highest number on an axis, or on all if that is negative. */
PetscInt SkuaIndicesHighest(const SkuaIndices *list, PetscInt axis);

/* Puts a list of slots on the device, without the negative ones. */
PetscErrorCode SkuaIndicesToProducts(const SkuaIndices *slots, skua_products *products);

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
  skua_axis        *axes;      /* on the device: with the box, and then without */
  skua_dense_basis  dense;
  skua_sparse_basis sparse; /* of local polynomials */
};

static inline PetscInt SkuaGridColumns(SkuaGrid grid)
{
  return grid->nodes.count * (grid->rule.kind == SKUA_FOURIER ? 2 : 1);
}

PetscErrorCode SkuaGridCheck(SkuaGrid grid);

/* setup.c */
PetscErrorCode SkuaGridReset(SkuaGrid grid);
skua_axis      SkuaGridAxis(SkuaGrid grid, PetscInt j, PetscBool with_box);

/* These fill in `dense` for a hierarchical basis, `dense` and `nodes` for a global one, and `sparse`. */
PetscErrorCode SkuaGridSetUpHierarchy(SkuaGrid grid);
PetscErrorCode SkuaGridSetUpTensors(SkuaGrid grid);
PetscErrorCode SkuaGridSetUpTiers(SkuaGrid grid);

/* basis.c. Without the box, points are on the rule's own interval, where the nodes are exact. */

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
