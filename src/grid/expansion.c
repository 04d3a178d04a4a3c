/* Rewrites a surrogate in products of orthonormal functions, in which a variance is a sum of squares. The functions are Legendre's or
   Hermite's polynomials, or multiwavelets.

   It starts from the terms of the basis, and converts one axis at a time. Products that agree on all other axes are a line, which is a
   function of one coordinate. A sweep takes the last axis and puts it first, so sorting always brings a line's products together. */
#include "grid/impl.h"

#include <skua/memory.h>
#include <skua/shapes.h>

/* A coefficient below this share of the largest on its line is rounding. Keeping it would multiply the products for nothing. */
static const double negligible = 2 * PETSC_MACHINE_EPSILON;

typedef struct {
  SkuaGrid                grid;
  const skua_dense_basis *basis;
  PetscInt                outputs;
  SkuaCount               most_products;

  SkuaPieceExpansions pieces;   /* of the present axis */
  double            **gauss;    /* for each count of nodes that has been needed: the nodes, then the weights */
  PetscInt            degrees;  /* the most that a polynomial can need */
  double             *at_point; /* the orthonormal polynomials at one point, then the outputs there */

  /* The result for one line: a row of sums for each orthonormal function, of which those in `used` may not be zero. */
  double   *sum, *largest;
  PetscInt *used, count;
  bool     *is_used;
} Converter;

static void FreeAxis(Converter *converter)
{
  SkuaPieceExpansionsLeave(&converter->pieces);
  (void)PetscFree4(converter->sum, converter->largest, converter->used, converter->is_used);
}

static void FreeConverter(Converter *converter)
{
  FreeAxis(converter);
  for (PetscInt n = 0; converter->gauss && n <= converter->degrees; n++) SkuaHostLeave(&converter->gauss[n]);
  SkuaHostLeave(&converter->gauss);
  SkuaHostLeave(&converter->at_point);
}

void SkuaExpansionLeave(SkuaExpansion *expansion)
{
  SkuaIndicesLeave(&expansion->functions);
  SkuaHostLeave(&expansion->coefficient);
}

static void Add(Converter *converter, PetscInt function, double factor, const double row[])
{
  if (!converter->is_used[function]) converter->used[converter->count++] = function;
  converter->is_used[function] = true;
  for (PetscInt o = 0; o < converter->outputs; o++) converter->sum[(size_t)function * converter->outputs + o] += factor * row[o];
}

/* Products order[0], ..., order[count - 1] of an expansion, with rising slots on the last axis. There, a number is 1 more than its slot. */
typedef struct {
  const SkuaExpansion *of;
  const PetscInt      *order;
  PetscInt             count;
} Line;

static PetscInt SlotOf(Line line, PetscInt i)
{
  return SkuaIndexAt(&line.of->functions, line.order[i])[line.of->functions.dimension - 1] - 1;
}

static const double *RowOf(const Converter *converter, Line line, PetscInt i)
{
  return line.of->coefficient + (size_t)line.order[i] * converter->outputs;
}

static void ConvertPieces(Converter *converter, Line line)
{
  const SkuaPieceExpansions *pieces = &converter->pieces;

  for (PetscInt i = 0; i < line.count; i++) {
    const PetscInt slot = SlotOf(line, i);

    if (slot < 0) Add(converter, 0, 1, RowOf(converter, line, i));
    else
      for (size_t p = pieces->first[slot]; p < pieces->first[slot + 1]; p++)
        Add(converter, pieces->part[p].function, pieces->part[p].coefficient, RowOf(converter, line, i));
  }
}

static void EvaluatePolynomials(const Converter *converter, Line line, double x, double outputs[])
{
  const skua_dense_basis *basis   = converter->basis;
  const skua_group       *group   = NULL;
  skua_lagrange           common  = {0, 1, 0};
  skua_tangent            product = {1, 0};

  for (PetscInt o = 0; o < converter->outputs; o++) outputs[o] = 0;
  for (PetscInt i = 0, reached = 0; i < line.count; i++) {
    const PetscInt slot  = SlotOf(line, i);
    double         value = 1;

    if (slot >= 0) {
      if (!group || slot >= group->slot + group->count) {
        group  = skua_group_of(basis, slot);
        common = skua_lagrange_start(basis, group, x);
      }
      const PetscInt k = slot - group->slot;
      while (group->shape == SKUA_NEWTON && reached <= k) product = skua_newton_step(product, basis->node[reached++], x);
      value = group->shape == SKUA_NEWTON ? product.value * basis->weight[k] : skua_lagrange_at(basis, group, common, k, x).value;
    }
    for (PetscInt o = 0; o < converter->outputs; o++) outputs[o] += value * RowOf(converter, line, i)[o];
  }
}

/* A Gauss rule with a node for each degree projects the line exactly. The line's last slot has its highest degree. */
static PetscErrorCode ConvertPolynomials(Converter *converter, Line line)
{
  const SkuaRule    rule  = converter->grid->rule;
  const PetscInt    last  = SlotOf(line, line.count - 1);
  const skua_group *group = last < 0 ? NULL : skua_group_of(converter->basis, last);
  const PetscInt    n     = !group ? 1 : group->shape == SKUA_NEWTON ? last - group->slot + 2 : group->nodes;
  double          **gauss = &converter->gauss[n], *outputs = converter->at_point + converter->degrees;

  PetscFunctionBegin;
  if (!*gauss) {
    PetscCall(PetscMalloc1(2 * n, gauss));
    for (PetscInt a = 0; a < n; a++) (*gauss)[a] = SkuaRuleGaussNode(rule, n, a);
    for (PetscInt a = 0; a < n; a++) (*gauss)[n + a] = SkuaRuleGaussWeight(rule, n, (*gauss)[a]);
  }
  for (PetscInt a = 0; a < n; a++) {
    EvaluatePolynomials(converter, line, (*gauss)[a], outputs);
    SkuaRuleOrthonormal(rule, n, (*gauss)[a], converter->at_point);
    for (PetscInt k = 0; k < n; k++) Add(converter, k, (*gauss)[n + a] * converter->at_point[k], outputs);
  }
  PetscFunctionReturn(PETSC_SUCCESS);
}

/* The products that a sweep has made so far. */
typedef struct {
  PetscSegBuffer functions, coefficients;
  SkuaCount      count;
} Products;

static void FreeProducts(Products *products)
{
  (void)PetscSegBufferDestroy(&products->functions);
  (void)PetscSegBufferDestroy(&products->coefficients);
}

/* A sweep holds the products of the one before, its own, and a copy of those. Collective. */
static PetscErrorCode FindRoom(Converter *converter)
{
  const MPI_Comm  comm = converter->grid->hdr.comm;
  const SkuaCount d    = (SkuaCount)converter->grid->dimension;
  const SkuaCount each = (d + 1) * sizeof(PetscInt) + (SkuaCount)converter->outputs * sizeof(double);
  PetscLogDouble  memory;
  PetscMPIInt     ranks;

  PetscFunctionBegin;
  PetscCall(SkuaGetHostMemory(comm, &memory));
  PetscCallMPI(MPI_Comm_size(comm, &ranks));
  converter->most_products = fmin(memory / ranks / (3 * each), (SkuaCount)(PETSC_MAX_INT - 1) / d);
  PetscFunctionReturn(PETSC_SUCCESS);
}

static PetscErrorCode CheckProducts(const Converter *converter, SkuaCount count)
{
  PetscFunctionBegin;
  PetscCheck(count <= converter->most_products, converter->grid->hdr.comm, PETSC_ERR_ARG_OUTOFRANGE,
             "The variance of this surrogate is a sum over at least %.4g orthogonal functions, and the host's memory and PetscInt allow "
             "%.4g. Use fewer axes, nodes or outputs",
             count, converter->most_products);
  PetscFunctionReturn(PETSC_SUCCESS);
}

/* Moves a line's result from the converter to the products. `others` are its numbers on the other axes. */
static PetscErrorCode Collect(Converter *converter, const PetscInt others[], Products *products)
{
  const PetscInt d = converter->grid->dimension, outputs = converter->outputs;

  PetscFunctionBegin;
  for (PetscInt o = 0; o < outputs; o++) {
    converter->largest[o] = 0;
    for (PetscInt u = 0; u < converter->count; u++)
      converter->largest[o] = fmax(converter->largest[o], fabs(converter->sum[(size_t)converter->used[u] * outputs + o]));
  }
  for (PetscInt u = 0; u < converter->count; u++) {
    double   *sum = converter->sum + (size_t)converter->used[u] * outputs, *row;
    PetscInt *index;
    bool      matters = false;

    for (PetscInt o = 0; o < outputs; o++) matters = matters || !(fabs(sum[o]) <= negligible * converter->largest[o]);
    if (matters) {
      PetscCall(PetscSegBufferGet(products->functions, d, &index));
      PetscCall(PetscSegBufferGet(products->coefficients, outputs, &row));
      index[0] = converter->used[u];
      PetscCall(PetscArraycpy(index + 1, others, d - 1));
      PetscCall(PetscArraycpy(row, sum, outputs));
      products->count++;
    }
    PetscCall(PetscArrayzero(sum, outputs));
    converter->is_used[converter->used[u]] = false;
  }
  converter->count = 0;
  PetscCall(CheckProducts(converter, products->count));
  PetscFunctionReturn(PETSC_SUCCESS);
}

static PetscErrorCode Sweep(Converter *converter, PetscInt axis, SkuaExpansion *expansion)
{
  const PetscBool                       piecewise = SkuaRuleIsPiecewise(converter->grid->rule);
  const PetscInt                        d = converter->grid->dimension, outputs = converter->outputs;
  SkuaIndices                          *list     = &expansion->functions;
  SKUA_SCOPED_BY(FreeProducts) Products products = {.functions = NULL};
  SKUA_HOST_SCOPED PetscInt            *order    = NULL;

  PetscFunctionBegin;
  FreeAxis(converter);
  if (piecewise) PetscCall(SkuaExpandPieces(converter->grid->rule, converter->basis, axis, &converter->pieces));
  const size_t n = (size_t)(piecewise ? converter->pieces.functions : converter->degrees);
  PetscCall(PetscCalloc4(n * outputs, &converter->sum, outputs, &converter->largest, n, &converter->used, n, &converter->is_used));
  PetscCall(PetscSegBufferCreate(sizeof(PetscInt), (size_t)list->count * d, &products.functions));
  PetscCall(PetscSegBufferCreate(sizeof(double), (size_t)list->count * outputs, &products.coefficients));
  PetscCall(SkuaIndicesOrder(list, &order));
  for (PetscInt begin = 0, end = 0; begin < list->count; begin = end) {
    const PetscInt *others = SkuaIndexAt(list, order[begin]);

    while (end < list->count && !SkuaIndexCompare(d - 1, others, SkuaIndexAt(list, order[end]))) end++;
    const Line line = {expansion, order + begin, end - begin};
    if (piecewise) ConvertPieces(converter, line);
    else PetscCall(ConvertPolynomials(converter, line));
    PetscCall(Collect(converter, others, &products));
  }
  SkuaExpansionLeave(expansion);
  list->count = (PetscInt)products.count;
  PetscCall(PetscSegBufferExtractAlloc(products.functions, &list->index));
  PetscCall(PetscSegBufferExtractAlloc(products.coefficients, &expansion->coefficient));
  PetscFunctionReturn(PETSC_SUCCESS);
}

static PetscErrorCode ListTerms(SkuaGrid grid, const skua_dense_basis *basis, SkuaRows coefficients, SkuaExpansion *expansion)
{
  const PetscInt outputs = coefficients.width;

  PetscFunctionBegin;
  PetscCall(SkuaIndicesCreate(grid->dimension, basis->terms.count, &expansion->functions));
  PetscCall(PetscMalloc1((size_t)basis->terms.count * outputs, &expansion->coefficient));
  for (PetscInt f = 0; f < basis->functions; f++)
    for (PetscInt t = SkuaFirstTerm(basis, f); t < SkuaFirstTerm(basis, f + 1); t++) {
      for (PetscInt k = 0, slot; (slot = SkuaTermSlot(&basis->terms, t, k)) >= 0; k++)
        SkuaIndexAt(&expansion->functions, t)[skua_group_of(basis, slot)->axis] = slot + 1;
      for (PetscInt o = 0; o < outputs; o++)
        expansion->coefficient[(size_t)t * outputs + o] = SkuaTermWeight(basis, t) * coefficients.entry[f * outputs + o];
    }
  PetscFunctionReturn(PETSC_SUCCESS);
}

PetscErrorCode SkuaGridExpand(SkuaGrid grid, SkuaRows coefficients, SkuaExpansion *expansion)
{
  SKUA_HOST_BASIS(basis);
  SKUA_SCOPED_BY(FreeConverter) Converter converter = {.grid = grid, .basis = &basis.dense, .outputs = coefficients.width};

  PetscFunctionBegin;
  /* Without a constant among them, a function has two parts or more on each axis. */
  const SkuaCount least = SkuaRuleHasConstant(grid->rule) ? 1 : pow(2, (SkuaCount)grid->dimension);
  PetscCall(SkuaGridSetUpDense(grid));
  PetscCall(FindRoom(&converter));
  PetscCall(CheckProducts(&converter, fmax(least, (SkuaCount)grid->dense.terms.count)));
  PetscCall(SkuaGridFetchBasis(grid, &basis));
  converter.degrees = basis.dense.nodes + 1;
  PetscCall(PetscCalloc1(converter.degrees + 1, &converter.gauss));
  PetscCall(PetscMalloc1(converter.degrees + converter.outputs, &converter.at_point));
  PetscCall(ListTerms(grid, &basis.dense, coefficients, expansion));
  for (PetscInt axis = grid->dimension - 1; axis >= 0 && expansion->functions.count; axis--) PetscCall(Sweep(&converter, axis, expansion));
  PetscFunctionReturn(PETSC_SUCCESS);
}
