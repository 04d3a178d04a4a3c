/* The variance of a surrogate, and Sobol's shares of it. In an orthonormal expansion, each product but the constant adds its squared
   coefficient to the variance, and counts for the axes on which it is not constant. */
#include "grid/impl.h"

/* A deviation below this share of the mean is rounding. */
static const double negligible = 64 * PETSC_MACHINE_EPSILON;

/* Sums of squares for each output: of the constant and of all other products; and for each axis, of those that vary along it alone, and
   of all that vary along it. */
typedef struct {
  PetscInt dimension, outputs;
  double  *constant, *variance, *first, *total;
} Squares;

#define SQUARES(name) SKUA_SCOPED_BY(FreeSquares) Squares name = {.constant = NULL}

static void FreeSquares(Squares *squares)
{
  (void)PetscFree4(squares->constant, squares->variance, squares->first, squares->total);
}

static void AddSquare(Squares *squares, const PetscInt product[], PetscInt output, double square)
{
  const size_t row  = (size_t)output * squares->dimension;
  PetscInt     axes = 0, last = 0;

  for (PetscInt j = 0; j < squares->dimension; j++) {
    if (!product[j]) continue;
    squares->total[row + j] += square;
    last = j;
    axes++;
  }
  (axes ? squares->variance : squares->constant)[output] += square;
  if (axes == 1) squares->first[row + last] += square;
}

/* The cosines and sines are orthogonal already, except that those of opposite frequencies are the same, or opposite. */
static PetscErrorCode AddWaves(SkuaGrid grid, SkuaRows coefficients, Squares *squares)
{
  const PetscInt             outputs = coefficients.width;
  SKUA_HOST_SCOPED PetscInt *order = NULL, *opposite = NULL;

  PetscFunctionBegin;
  PetscCall(SkuaIndicesOrder(&grid->nodes, &order));
  PetscCall(PetscMalloc1(grid->dimension, &opposite));
  for (PetscInt i = 0; i < grid->nodes.count; i++) {
    const PetscInt *index = SkuaIndexAt(&grid->nodes, i);

    for (PetscInt j = 0; j < grid->dimension; j++) opposite[j] = !index[j] ? 0 : index[j] % 2 ? index[j] + 1 : index[j] - 1;
    const PetscInt other = SkuaIndicesFind(&grid->nodes, order, opposite);
    for (PetscInt o = 0; o < outputs && other <= i; o++) {
      const PetscScalar *own    = coefficients.entry + 2 * i * outputs + o,
                        *others = coefficients.entry + 2 * PetscMax(other, 0) * outputs + o;
      const double cosine = own[0] + (other < 0 ? 0 : others[0]), sine = own[outputs] - (other < 0 ? 0 : others[outputs]);

      AddSquare(squares, index, o, other == i ? (double)own[0] * own[0] : (cosine * cosine + sine * sine) / 2);
    }
  }
  PetscFunctionReturn(PETSC_SUCCESS);
}

static PetscErrorCode SumSquares(SkuaGrid grid, SkuaRows coefficients, Squares *squares)
{
  const PetscInt outputs = coefficients.width;
  const size_t   shares  = (size_t)outputs * grid->dimension;
  SKUA_EXPANSION(expansion);

  PetscFunctionBegin;
  *squares = (Squares){.dimension = grid->dimension, .outputs = outputs};
  PetscCall(PetscCalloc4(outputs, &squares->constant, outputs, &squares->variance, shares, &squares->first, shares, &squares->total));
  if (grid->rule.kind == SKUA_FOURIER) PetscCall(AddWaves(grid, coefficients, squares));
  else PetscCall(SkuaGridExpand(grid, coefficients, &expansion));
  for (PetscInt i = 0; i < expansion.functions.count; i++)
    for (PetscInt o = 0; o < outputs; o++) {
      const double coefficient = expansion.coefficient[(size_t)i * outputs + o];

      AddSquare(squares, SkuaIndexAt(&expansion.functions, i), o, coefficient * coefficient);
    }
  PetscFunctionReturn(PETSC_SUCCESS);
}

PetscErrorCode SkuaGridComputeMoments(SkuaGrid grid, Vec coefficients, PetscScalar mean[], PetscReal variance[])
{
  SKUA_ROWS(rows);
  SQUARES(squares);

  PetscFunctionBegin;
  PetscCall(SkuaGridFetchCoefficients(grid, coefficients, &rows));
  if (variance) PetscCall(SumSquares(grid, rows, &squares));
  for (PetscInt o = 0; o < squares.outputs; o++) variance[o] = squares.variance[o];
  if (mean) PetscCall(SkuaGridComputeMeans(grid, rows, mean));
  PetscFunctionReturn(PETSC_SUCCESS);
}

PetscErrorCode SkuaGridComputeSobol(SkuaGrid grid, Vec coefficients, PetscReal first[], PetscReal total[])
{
  SKUA_ROWS(rows);
  SQUARES(squares);

  PetscFunctionBegin;
  PetscCall(SkuaGridFetchCoefficients(grid, coefficients, &rows));
  PetscCall(SumSquares(grid, rows, &squares));
  for (size_t k = 0; k < (size_t)squares.outputs * squares.dimension; k++) {
    const double variance = squares.variance[k / squares.dimension];
    const bool   varies   = variance > negligible * negligible * squares.constant[k / squares.dimension];

    if (first) first[k] = varies ? squares.first[k] / variance : 0;
    if (total) total[k] = varies ? squares.total[k] / variance : 0;
  }
  PetscFunctionReturn(PETSC_SUCCESS);
}
