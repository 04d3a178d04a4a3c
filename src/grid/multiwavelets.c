/* Piecewise polynomials in an orthonormal basis of multiwavelets.

   The axis is a tree of cells, each cut into two, or three for order 0. A cell's own functions are polynomials on each of its children,
   and orthogonal to the polynomials on the whole cell. So those of all cells are orthogonal, and a function that lives on a cell has parts
   only in that cell and its ancestors. Each cell gets its functions from Gram-Schmidt as they are needed, which keeps the parts few.

   A polynomial on each child is a vector of its values at their Gauss points, scaled so that the inner product is the Euclidean one. */
#include "grid/impl.h"

#include <petsc/private/hashmapi.h>
#include <skua/shapes.h>

enum { MOST_POINTS = 4, MOST_LENGTH = 2 * MOST_POINTS }; /* for cubics */

/* Less than this share of a vector is rounding, and gets no function of its own. */
static const double negligible = 16 * PETSC_MACHINE_EPSILON;

/* It begins with the polynomials on the whole cell, which belong to its parent. The root has only the constant there, as function 0. */
typedef struct {
  int      count;
  PetscInt function[MOST_LENGTH];
  double   vector[MOST_LENGTH][MOST_LENGTH];
} Cell;

typedef struct {
  int            children, points, length;
  double         x[MOST_POINTS], root_weight[MOST_POINTS]; /* the Gauss rule on [-1, 1] */
  double         legendre[MOST_POINTS][MOST_POINTS];       /* each polynomial at each of its points */
  Cell           fresh;                                    /* with only its polynomials */
  PetscHMapI     places;                                   /* of cell c of a level with n of them, under the key n + c */
  Cell          *cells;
  PetscInt       count, room, functions;
  PetscSegBuffer parts;
  size_t         listed; /* parts */
} Tree;

static void FreeTree(Tree *tree)
{
  (void)PetscHMapIDestroy(&tree->places);
  (void)PetscSegBufferDestroy(&tree->parts);
  SkuaHostLeave(&tree->cells);
}

/* Point i of a vector, in a cell from -1 to 1. */
static double PointOf(const Tree *tree, int i)
{
  const int child = i / tree->points;

  return (2 * child + 1 + tree->x[i % tree->points]) / tree->children - 1;
}

static PetscErrorCode CreateTree(SkuaRule rule, Tree *tree)
{
  double value[MOST_POINTS];

  PetscFunctionBegin;
  tree->children = SkuaRuleIsTernary(rule) ? 3 : 2;
  tree->points = tree->fresh.count = (int)rule.order + 1;
  tree->length                     = tree->children * tree->points;
  tree->functions                  = 1;
  for (int g = 0; g < tree->points; g++) {
    tree->x[g]           = SkuaRuleGaussNode(rule, tree->points, g);
    tree->root_weight[g] = sqrt(SkuaRuleGaussWeight(rule, tree->points, tree->x[g]));
    SkuaRuleOrthonormal(rule, tree->points, tree->x[g], tree->legendre[g]);
  }
  for (int i = 0; i < tree->length; i++) {
    SkuaRuleOrthonormal(rule, tree->points, PointOf(tree, i), value);
    for (int k = 0; k < tree->points; k++) tree->fresh.vector[k][i] = value[k] * tree->root_weight[i % tree->points] / sqrt(tree->children);
  }
  PetscCall(PetscHMapICreate(&tree->places));
  PetscCall(PetscSegBufferCreate(sizeof(SkuaPart), 1024, &tree->parts));
  PetscFunctionReturn(PETSC_SUCCESS);
}

static PetscErrorCode FindCell(Tree *tree, PetscInt key, Cell **cell)
{
  PetscInt place;

  PetscFunctionBegin;
  PetscCall(PetscHMapIGet(tree->places, key, &place));
  if (place < 0) {
    if (tree->count == tree->room) {
      tree->room = 2 * tree->room + 16;
      PetscCall(PetscRealloc((size_t)tree->room * sizeof(Cell), &tree->cells));
    }
    place              = tree->count++;
    tree->cells[place] = tree->fresh;
    if (key == 1) tree->cells[place].count = 1;
    PetscCall(PetscHMapISet(tree->places, key, place));
  }
  *cell = tree->cells + place;
  PetscFunctionReturn(PETSC_SUCCESS);
}

static double Dot(const Tree *tree, const double u[], const double v[])
{
  double sum = 0;

  for (int i = 0; i < tree->length; i++) sum += u[i] * v[i];
  return sum;
}

/* Finds v's component along each of the cell's vectors, and adds a vector for what is left. It uses v up. */
static void Decompose(Tree *tree, Cell *cell, double v[], double noise, double along[])
{
  for (int k = 0; k < MOST_LENGTH; k++) along[k] = 0;
  for (int pass = 0; pass < 2; pass++)
    for (int k = 0; k < cell->count; k++) {
      const double component = Dot(tree, cell->vector[k], v);

      along[k] += component;
      for (int i = 0; i < tree->length; i++) v[i] -= component * cell->vector[k][i];
    }
  const double rest = sqrt(Dot(tree, v, v));
  if (rest <= noise || cell->count == tree->length) return;
  for (int i = 0; i < tree->length; i++) cell->vector[cell->count][i] = v[i] / rest;
  cell->function[cell->count] = tree->functions++;
  along[cell->count++]        = rest;
}

/* Lists the parts of the function that is v on cell c of a level of n cells. Its polynomial on the whole cell goes up to the parent. */
static PetscErrorCode Climb(Tree *tree, PetscInt n, PetscInt c, double v[])
{
  double along[MOST_LENGTH];

  PetscFunctionBegin;
  for (; n > 0; n /= tree->children, c /= tree->children) {
    const double noise = negligible * sqrt(Dot(tree, v, v));
    Cell        *cell  = NULL;
    SkuaPart    *part;

    if (noise == 0) break;
    PetscCall(FindCell(tree, n + c, &cell));
    Decompose(tree, cell, v, noise, along);
    for (int k = n == 1 ? 0 : tree->points; k < cell->count; k++) {
      if (fabs(along[k]) <= noise) continue;
      PetscCall(PetscSegBufferGet(tree->parts, 1, &part));
      *part = (SkuaPart){cell->function[k], along[k]};
      tree->listed++;
    }
    for (int i = 0; i < tree->length; i++) {
      const int g = i % tree->points;

      v[i] = 0;
      for (int k = 0; k < tree->points && i / tree->points == c % tree->children; k++)
        v[i] += along[k] * tree->legendre[g][k] * tree->root_weight[g];
    }
  }
  PetscFunctionReturn(PETSC_SUCCESS);
}

/* A piece is a polynomial on each child of the cell that has its node. A wavelet also reaches into the cells beside that. */
static PetscErrorCode ExpandPiece(Tree *tree, const skua_group *group)
{
  const double   h = group->h, z = group->origin + h * group->first;
  const PetscInt n = (PetscInt)fmax(1, round(1 / (tree->children == 3 ? 3 * h : h))), own = (PetscInt)((z + 1) / 2 * (double)n);
  double         v[MOST_LENGTH] = {0};

  PetscFunctionBegin;
  for (PetscInt c = PetscMax(own - 1, 0); c <= own + 1 && c < n; c++) {
    for (int i = 0; i < tree->length; i++) {
      const double x = (2 * (double)c + 1 + PointOf(tree, i)) / (double)n - 1;

      v[i] = skua_piece(group, 0, x).value * tree->root_weight[i % tree->points] / sqrt((double)n * tree->children);
    }
    PetscCall(Climb(tree, n, c, v));
  }
  PetscFunctionReturn(PETSC_SUCCESS);
}

/* Each piece is a group of its own, and an axis has them from the coarsest on. */
PetscErrorCode SkuaExpandPieces(SkuaRule rule, const skua_dense_basis *basis, PetscInt axis, SkuaPieceExpansions *expansions)
{
  SKUA_SCOPED_BY(FreeTree) Tree tree = {.cells = NULL};

  PetscFunctionBegin;
  PetscCall(CreateTree(rule, &tree));
  PetscCall(PetscCalloc1(basis->slots + 1, &expansions->first));
  for (PetscInt slot = 0; slot < basis->slots; slot++) {
    if (basis->group[slot].axis == axis) PetscCall(ExpandPiece(&tree, basis->group + slot));
    expansions->first[slot + 1] = tree.listed;
  }
  expansions->functions = tree.functions;
  PetscCall(PetscSegBufferExtractAlloc(tree.parts, &expansions->part));
  PetscFunctionReturn(PETSC_SUCCESS);
}

void SkuaPieceExpansionsLeave(SkuaPieceExpansions *expansions)
{
  SkuaHostLeave(&expansions->first);
  SkuaHostLeave(&expansions->part);
}
