#include "support/grids.h"

#include "fad/residuals.h"

extern const SkuaKernel test_tabulated;

static const PetscReal lower[] = {-1, -2, -1.5}, upper[] = {3, 2, 1};

/* Each coordinate is the middle of a cell of width 1/72 of the axis, so no kink of a grid of depth 2 is near. */
static Vec PointsBetweenKinks(PetscInt count, PetscInt dimension, int seed, PetscInt shifted, PetscReal by)
{
  PetscScalar *x;

  OK(PetscMalloc1(count * dimension, &x));
  for (PetscInt i = 0; i < count * dimension; i++) {
    const PetscInt j = i % dimension % 3;

    x[i] = lower[j] + (upper[j] - lower[j]) * (floor(72 * Hash(seed, i)) + 0.5) / 72 + (i % dimension == shifted ? by : 0);
  }
  Vec points = RowsOf(count, dimension, x);
  OK(PetscFree(x));
  return points;
}

static void AssertGradientIsTheLimitOfDifferences(Rule rule, PetscInt dimension, PetscInt outputs)
{
  enum { POINTS = 7 };
  const PetscReal step = cbrt(PETSC_MACHINE_EPSILON) / 4;
  SkuaGrid        grid = NewGrid(rule, dimension, 2);
  PetscReal       corners[2][12], largest;

  for (PetscInt j = 0; j < dimension; j++) corners[0][j] = lower[j % 3], corners[1][j] = upper[j % 3];
  OK(SkuaGridSetBox(grid, corners[0], corners[1]));
  if (rule.order == 2) KeepSomeNodes(grid, 1);
  Vec          coefficients = RandomCoefficients(grid, outputs, 1), points = PointsBetweenKinks(POINTS, dimension, 2, -1, 0);
  Vec          gradients = Evaluated(grid, coefficients, points, PETSC_TRUE);
  PetscScalar *actual    = AllEntries(gradients);
  OK(VecNorm(gradients, NORM_INFINITY, &largest));
  for (PetscInt j = 0; j < dimension; j++) {
    Vec sides[2], values[2];

    for (int s = 0; s < 2; s++) {
      sides[s]  = PointsBetweenKinks(POINTS, dimension, 2, j, s ? step : -step);
      values[s] = Evaluated(grid, coefficients, sides[s], PETSC_FALSE);
    }
    OK(VecAXPY(values[1], -1, values[0]));
    PetscScalar *difference = AllEntries(values[1]);
    for (PetscInt i = 0; i < POINTS * outputs; i++)
      ExpectClose(actual[i * dimension + j], difference[i] / (2 * step), 1000 * step * step, largest, __FILE__, __LINE__);
    OK(PetscFree(difference));
    DESTROY_VECTORS(&sides[0], &sides[1], &values[0], &values[1]);
  }
  OK(PetscFree(actual));
  DESTROY_VECTORS(&coefficients, &points, &gradients);
  OK(SkuaGridDestroy(&grid));
}

/* 5 outputs and 11 axes are more than a kernel takes at once. */
TEST(a_surrogates_gradient_is_the_limit_of_its_differences)
{
  FOR_EACH (rule, rules) AssertGradientIsTheLimitOfDifferences(*rule, 3, 5);
  AssertGradientIsTheLimitOfDifferences((Rule){"localp", 3}, 11, 2);
  AssertGradientIsTheLimitOfDifferences((Rule){"leja", 0}, 11, 2);
}

static double Vee(const PetscReal x[])
{
  return fabs(x[0] - 0.5) * (2 + x[1]);
}

static double Parabola(const PetscReal x[])
{
  return (1 - x[0] * x[0]) * (1 - x[1] * x[1]);
}

/* There, functions that are zero have slopes, and a Lagrange polynomial's formula would divide by zero. */
TEST(a_surrogates_gradient_is_right_on_nodes_kinks_and_ends)
{
  const struct {
    Rule  rule;
    Model f;
  } cases[] = {{{"localp", 1}, Vee},
               {{"localp-boundary", 1}, Vee},
               {{"wavelet", 1}, Vee},
               {{"localp-zero", 3}, Parabola},
               {{"semi-localp", 2}, Parabola},
               {{"rleja", 0}, Parabola},
               {{"clenshaw-curtis", 0}, Parabola},
               {{"clenshaw-curtis-zero", 0}, Parabola}};
  PetscScalar x[25][2], expected[25][2];

  FOR_EACH (c, cases) {
    SkuaGrid grid = NewGrid(c->rule, 2, c->f == Vee ? 3 : 4);

    for (int i = 0; i < 25; i++) {
      const int         row = i / 5;
      const PetscScalar a = x[i][0] = 0.5 * row - 1, b = x[i][1] = 0.5 * (i % 5) - 1;

      expected[i][0] = c->f == Vee ? (a < 0.5 ? -1 : 1) * (2 + b) : -2 * a * (1 - b * b);
      expected[i][1] = c->f == Vee ? fabs(a - 0.5) : -2 * b * (1 - a * a);
    }
    Vec coefficients = InterpolateModel(grid, c->f, 1), points = RowsOf(25, 2, x[0]), exact = RowsOf(25, 2, expected[0]);
    Vec gradients = Evaluated(grid, coefficients, points, PETSC_TRUE);
    ASSERT_SAME_VEC(gradients, exact, 4000 * PETSC_MACHINE_EPSILON);
    FAILS_WITH("gradients need a vector of their own", SkuaGridEvaluateGradient(grid, coefficients, points, points));
    FAILS_WITH("points that need 2 each", SkuaGridEvaluateGradient(grid, coefficients, points, coefficients));
    DESTROY_VECTORS(&coefficients, &points, &exact, &gradients);
    OK(SkuaGridDestroy(&grid));
  }
}

enum { ELEMENTS = 6 };

/* Element e has the unknowns 2 e and 2 e + 1. */
static SkuaResidual NewTabulated(Vec u, SkuaSurrogate law, PetscScalar parameter)
{
  PetscInt     first, end, unknowns[2 * ELEMENTS];
  SkuaResidual residual;

  OK(VecGetOwnershipRange(u, &first, &end));
  for (PetscInt i = first; i < end; i++) unknowns[i - first] = i;
  OK(SkuaResidualCreateElements(u, &test_tabulated, (end - first) / 2, unknowns, 0, NULL, &residual));
  OK(SkuaResidualSetConstants(residual, &(Material){law}, sizeof(Material)));
  OK(SkuaResidualSetParameters(residual, 1, &parameter));
  return residual;
}

TEST(a_residual_calls_a_surrogate_and_the_chain_rule_runs_through_it)
{
  const PetscScalar given[ELEMENTS][2] = {{0.3, -0.7}, {0, 0.9}, {1, 1}, {-1, 0.5}, {0.81, 0.13}, {-0.4, -0.6}}, parameter = 0.37;
  const double      tolerance = 1000 * PETSC_MACHINE_EPSILON;
  const size_t      before    = skua_memory_used().now;
  PetscScalar       x[ELEMENTS][3];

  for (int e = 0; e < ELEMENTS; e++) memcpy(x[e], (PetscScalar[]){given[e][0], given[e][0] * given[e][1], parameter}, sizeof(x[e]));
  FOR_EACH (rule, rules) {
    SkuaGrid      grid = NewGrid(*rule, 3, 2);
    SkuaSurrogate law;
    PetscInt      first, end;
    PetscReal     largest;
    Mat           J;

    OK(SkuaGridSetBox(grid, lower, upper));
    if (rule->order == 2) KeepSomeNodes(grid, 3);
    Vec coefficients = RandomCoefficients(grid, 2, 1), points = RowsOf(ELEMENTS, 3, x[0]), u = RowsOf(ELEMENTS, 2, given[0]);
    Vec values = Evaluated(grid, coefficients, points, PETSC_FALSE), gradients = Evaluated(grid, coefficients, points, PETSC_TRUE);
    Vec f = RowsOf(ELEMENTS, 2, NULL);
    OK(SkuaGridCreateSurrogate(grid, coefficients, &law));
    OK(SkuaGridDestroy(&grid));
    OK(VecDestroy(&coefficients));

    SkuaResidual residual = NewTabulated(u, law, parameter);
    OK(SkuaResidualComputeFunction(residual, u, f));
    ASSERT_SAME_VEC(f, values, tolerance);
    OK(SkuaResidualCreateJacobian(residual, &J));
    OK(SkuaResidualComputeJacobian(residual, u, J));
    OK(SkuaResidualComputeParameterDerivative(residual, u, 0, f));
    OK(VecNorm(gradients, NORM_INFINITY, &largest));
    OK(MatGetOwnershipRange(J, &first, &end));
    PetscScalar *g = AllEntries(gradients), *by_parameter = AllEntries(f);
    for (PetscInt i = first; i < end; i++) {
      PetscScalar row[2];

      OK(MatGetValues(J, 1, &i, 2, (PetscInt[]){i - i % 2, i - i % 2 + 1}, row));
      ExpectClose(row[0], g[3 * i] + g[3 * i + 1] * given[i / 2][1], tolerance, largest, __FILE__, __LINE__);
      ExpectClose(row[1], g[3 * i + 1] * given[i / 2][0], tolerance, largest, __FILE__, __LINE__);
      ExpectClose(by_parameter[i], g[3 * i + 2], tolerance, largest, __FILE__, __LINE__);
    }
    OK(PetscFree(g));
    OK(PetscFree(by_parameter));
    OK(MatDestroy(&J));
    OK(SkuaResidualDestroy(&residual));
    OK(SkuaGridDestroySurrogate(&law));
    assert_null(law);
    DESTROY_VECTORS(&points, &u, &values, &gradients, &f);
  }
  assert_int_equal(skua_memory_used().now, before);
}

TEST(a_residual_gets_nan_from_a_surrogate_outside_its_domain_or_outputs)
{
  SkuaGrid      grid         = NewGrid((Rule){"localp", 1}, 3, 1);
  Vec           coefficients = RandomCoefficients(grid, 1, 1), f = RowsOf(2, 2, NULL), u = RowsOf(2, 2, (PetscScalar[]){0.5, 1, 0.5, 3});
  SkuaSurrogate law;

  OK(SkuaGridCreateSurrogate(grid, coefficients, &law));
  for (int has_law = 0; has_law < 2; has_law++) {
    SkuaResidual residual = NewTabulated(u, has_law ? law : NULL, 0);

    OK(SkuaResidualComputeFunction(residual, u, f));
    PetscScalar *entry = AllEntries(f);
    for (int i = 0; i < 4; i++) assert_int_equal(!isnan(entry[i]), has_law && i == 0);
    OK(PetscFree(entry));
    OK(SkuaResidualDestroy(&residual));
  }
  OK(SkuaGridDestroySurrogate(&law));
  DESTROY_VECTORS(&coefficients, &u, &f);
  OK(SkuaGridDestroy(&grid));
}
