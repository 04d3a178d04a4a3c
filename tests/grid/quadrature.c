#include "grid/impl.h"
#include "support/grids.h"

enum { OUTPUTS = 2, MOST_POINTS = 32 };

static const PetscReal lower[] = {0.125, -3, 2}, upper[] = {0.75, 5, 2.5};

#define ASSERT_NEAR(actual, expected, tolerance, scale) ExpectClose(actual, expected, tolerance, scale, __FILE__, __LINE__)

/* Points on one axis, whose weights add up to 1, that are exact for the square of a surrogate of depth 2. */
static PetscInt ExactRule(SkuaRule rule, double x[MOST_POINTS], double weight[MOST_POINTS])
{
  const PetscInt cells = SkuaRuleIsTernary(rule) ? 9 : SkuaRuleIsPiecewise(rule) ? 8 : 1;
  const PetscInt each  = rule.kind == SKUA_FOURIER ? 1 : cells > 1 ? rule.order + 1 : 9;

  for (PetscInt i = 0; i < cells * each; i++) {
    const PetscInt cell = i / each;
    const double   node = SkuaRuleGaussNode(rule, each, i % each);

    x[i]      = (2 * (double)cell + 1 + node) / (double)cells - 1;
    weight[i] = SkuaRuleGaussWeight(rule, each, node) / (double)cells;
  }
  return cells * each;
}

typedef struct {
  double mean, variance, first[3], total[3];
} Statistics;

/* From their definitions, for the last output of values on an n x n x n product of that rule. */
static Statistics ByPlainLoops(PetscInt n, const double weight[], const PetscScalar values[])
{
  const PetscInt stride[] = {n * n * OUTPUTS, n * OUTPUTS, OUTPUTS};
  Statistics     s        = {.mean = 0};

  for (PetscInt i = 0; i < n * n * n; i++)
    s.mean += weight[i / n / n] * weight[i / n % n] * weight[i % n] * values[i * OUTPUTS + OUTPUTS - 1];
  for (int j = 0; j < 3; j++) {
    double given[MOST_POINTS] = {0}; /* the mean at each point of this axis */

    for (PetscInt others = 0; others < n * n; others++) {
      const PetscScalar *line = values + others / n * stride[(j + 1) % 3] + others % n * stride[(j + 2) % 3] + OUTPUTS - 1;
      const double       w    = weight[others / n] * weight[others % n];
      double             mean = 0;

      for (PetscInt a = 0; a < n; a++) mean += weight[a] * line[a * stride[j]];
      for (PetscInt a = 0; a < n; a++) {
        given[a] += w * line[a * stride[j]];
        s.total[j] += w * weight[a] * pow(line[a * stride[j]] - mean, 2);
        if (j == 0) s.variance += w * weight[a] * pow(line[a * stride[j]] - s.mean, 2);
      }
    }
    for (PetscInt a = 0; a < n; a++) s.first[j] += weight[a] * pow(given[a] - s.mean, 2);
  }
  return s;
}

static void AssertStatistics(SkuaGrid grid, int seed)
{
  const double   tolerance      = 1000 * PETSC_MACHINE_EPSILON;
  double         x[MOST_POINTS] = {0}, weight[MOST_POINTS] = {0}, measure = 1;
  PetscScalar   *coordinates, mean[OUTPUTS], integrals[OUTPUTS];
  PetscReal      variance[OUTPUTS], first[OUTPUTS][3], total[OUTPUTS][3];
  const PetscInt n = ExactRule(grid->rule, x, weight);

  OK(PetscMalloc1(3 * n * n * n, &coordinates));
  for (PetscInt i = 0; i < 3 * n * n * n; i++) {
    const PetscInt j = i % 3, a = i / 3 / (j == 0 ? n * n : j == 1 ? n : 1) % n;

    coordinates[i] = lower[j] + (x[a] + 1) / 2 * (upper[j] - lower[j]);
  }
  for (int j = 0; j < 3; j++) measure *= (upper[j] - lower[j]) * (grid->rule.kind == SKUA_GAUSS_HERMITE ? sqrt(M_PI) / 2 : 1);
  Vec              points = RowsOf(n * n * n, 3, coordinates), coefficients = RandomCoefficients(grid, OUTPUTS, seed);
  Vec              values   = Evaluated(grid, coefficients, points, PETSC_FALSE);
  PetscScalar     *all      = AllEntries(values);
  const Statistics expected = ByPlainLoops(n, weight, all);

  OK(SkuaGridIntegrate(grid, coefficients, integrals));
  OK(SkuaGridComputeMoments(grid, coefficients, mean, variance));
  OK(SkuaGridComputeSobol(grid, coefficients, first[0], total[0]));
  ASSERT_NEAR(mean[OUTPUTS - 1], expected.mean, tolerance, 1);
  ASSERT_NEAR(integrals[OUTPUTS - 1], expected.mean * measure, tolerance, measure);
  ASSERT_CLOSE(variance[OUTPUTS - 1], expected.variance, tolerance);
  for (int j = 0; j < 3; j++) {
    ASSERT_NEAR(first[OUTPUTS - 1][j], expected.first[j] / expected.variance, tolerance, 1);
    ASSERT_NEAR(total[OUTPUTS - 1][j], expected.total[j] / expected.variance, tolerance, 1);
  }
  OK(PetscFree(all));
  OK(PetscFree(coordinates));
  DESTROY_VECTORS(&points, &coefficients, &values);
}

/* The statistics are the host's work, and simulated warps take long over the points of the definitions. */
#ifdef SKUA_SIMULATE_GPU
static const int rule_step = 8;
#else
static const int rule_step = 1;
#endif

TEST(a_surrogates_moments_and_sobol_indices_are_those_of_their_definitions)
{
  for (int r = 0; r < RULES; r += rule_step * Ranks()) {
    SkuaGrid grid = NewGrid(rules[r], 3, 2);

    OK(SkuaGridSetBox(grid, lower, upper));
    if (!SkuaRuleIsGlobal(grid->rule) && (r / 4 + r + Ranks()) % 2) KeepSomeNodes(grid, r);
    AssertStatistics(grid, r);
    OK(SkuaGridDestroy(&grid));
  }
}

static double Smooth(const PetscReal x[])
{
  return exp(x[0] - x[1] / 4) * cos(x[2]);
}

TEST(the_weights_give_the_integral_of_the_interpolant)
{
  for (int r = 0; r < RULES; r += Ranks()) {
    SkuaGrid    grid = NewGrid(rules[r], 3, r == LOCAL_RULES ? 1 : 2);
    PetscScalar integral, sum;
    Vec         nodes, weights;

    OK(SkuaGridSetBox(grid, lower, upper));
    if (SkuaRuleIsLocal(grid->rule) || SkuaRuleIsSequence(grid->rule)) KeepSomeNodes(grid, r);
    OK(SkuaGridCreateNodes(grid, &nodes));
    OK(SkuaGridCreateWeights(grid, &weights));
    Vec values = SampleModel(Smooth, nodes, 1), coefficients = InterpolateModel(grid, Smooth, 1);
    OK(SkuaGridIntegrate(grid, coefficients, &integral));
    OK(VecDot(weights, values, &sum));
    ASSERT_CLOSE(sum, integral, 4000 * PETSC_MACHINE_EPSILON);
    DESTROY_VECTORS(&nodes, &weights, &values, &coefficients);
    OK(SkuaGridDestroy(&grid));
  }
}

/* Level l is exact to degree 3 2^l - 1. */
TEST(pattersons_rules_have_their_degrees)
{
  for (PetscInt level = 1; level <= 8; level++) {
    const PetscInt degrees = 3 << level;
    SkuaGrid       grid    = NewGrid((Rule){"gauss-patterson", 0}, 1, level);
    double         legendre[3 << 8], sums[3 << 8] = {0};
    Vec            nodes, weights;

    OK(SkuaGridCreateNodes(grid, &nodes));
    OK(SkuaGridCreateWeights(grid, &weights));
    PetscScalar *x = AllEntries(nodes), *w = AllEntries(weights);
    for (PetscInt i = 0; i < (2 << level) - 1; i++) {
      SkuaRuleOrthonormal(grid->rule, degrees, x[i], legendre);
      for (PetscInt k = 0; k < degrees; k++) sums[k] += w[i] * legendre[k];
    }
    for (PetscInt k = 0; k < degrees; k++) ASSERT_NEAR(sums[k], k ? 0 : 2, 400 * PETSC_MACHINE_EPSILON, 1);
    OK(PetscFree(x));
    OK(PetscFree(w));
    DESTROY_VECTORS(&nodes, &weights);
    OK(SkuaGridDestroy(&grid));
  }
}

static double Ishigami(const PetscReal x[])
{
  return sin(x[0]) + 7 * pow(sin(x[1]), 2) + 0.1 * pow(x[2], 4) * sin(x[0]);
}

TEST(sobol_indices_match_the_ishigami_functions_closed_form)
{
  const double of_1 = pow(1 + 0.1 * pow(M_PI, 4) / 5, 2) / 2, of_2 = 49.0 / 8, of_13 = 0.08 * pow(M_PI, 8) / 225, all = of_1 + of_2 + of_13;
  const double first[] = {of_1 / all, of_2 / all, 0}, total[] = {(of_1 + of_13) / all, of_2 / all, of_13 / all};
  const struct {
    Rule     rule;
    PetscInt depth, limits[3];
    double   truncation;
  } cases[] = {{{"clenshaw-curtis", 0}, 7, {5, 5, 2}, 0},
               {{"gauss-patterson", 0}, 6, {4, 4, 2}, 0},
               {{"leja", 0}, 30, {20, 30, 4}, 0},
               {{"localp", 3}, 9, {6, 7, 5}, 1e-5}};

  FOR_EACH (c, cases) {
    const double tolerance = c->truncation + 1000 * PETSC_MACHINE_EPSILON;
    SkuaGrid     grid      = NewGrid(c->rule, 3, c->depth);
    PetscReal    variance, ours[2][3];
    PetscScalar  mean;

    OK(SkuaGridSetBox(grid, (PetscReal[]){-M_PI, -M_PI, -M_PI}, (PetscReal[]){M_PI, M_PI, M_PI}));
    OK(SkuaGridSetLevelLimits(grid, c->limits));
    Vec coefficients = InterpolateModel(grid, Ishigami, 1);
    OK(SkuaGridComputeMoments(grid, coefficients, &mean, &variance));
    OK(SkuaGridComputeSobol(grid, coefficients, ours[0], ours[1]));
    ASSERT_CLOSE(mean, 3.5, tolerance);
    ASSERT_CLOSE(variance, all, tolerance);
    for (int j = 0; j < 6; j++) ASSERT_NEAR(ours[j / 3][j % 3], (j < 3 ? first : total)[j % 3], tolerance, 1);
    OK(VecDestroy(&coefficients));
    OK(SkuaGridDestroy(&grid));
  }
}

static double LogNormal(const PetscReal x[])
{
  return exp(x[0] + x[1]);
}

TEST(normal_inputs_give_a_log_normal_its_moments)
{
  const double square = 0.25 * 0.25 + 0.125 * 0.125, expected = exp(1 - 0.5 + square / 2);
  SkuaGrid     grid = NewGrid((Rule){"gauss-hermite", 0}, 2, 13);
  PetscReal    variance, first[2];
  PetscScalar  mean;

  OK(SkuaGridSetNormal(grid, (PetscReal[]){1, -0.5}, (PetscReal[]){0.25, 0.125}));
  Vec coefficients = InterpolateModel(grid, LogNormal, 1);
  OK(SkuaGridComputeMoments(grid, coefficients, &mean, &variance));
  OK(SkuaGridComputeSobol(grid, coefficients, first, NULL));
  ASSERT_CLOSE(mean, expected, 100 * PETSC_MACHINE_EPSILON);
  ASSERT_CLOSE(variance, expected * expected * expm1(square), 1000 * PETSC_MACHINE_EPSILON);
  ASSERT_CLOSE(first[0], expm1(0.25 * 0.25) / expm1(square), 1000 * PETSC_MACHINE_EPSILON);
  OK(VecDestroy(&coefficients));
  OK(SkuaGridDestroy(&grid));
}

static double Constant(PETSC_UNUSED const PetscReal x[])
{
  return 1e3;
}

static double Zero(PETSC_UNUSED const PetscReal x[])
{
  return 0;
}

TEST(an_output_that_does_not_vary_has_sobol_indices_of_zero)
{
  const Rule some[] = {{"localp", 2}, {"clenshaw-curtis", 0}, {"gauss-legendre", 0}};

  FOR_EACH (rule, some)
    for (int k = 0; k < 2; k++) {
      SkuaGrid  grid         = NewGrid(*rule, 3, 3);
      Vec       coefficients = InterpolateModel(grid, k ? Constant : Zero, 1);
      PetscReal indices[6];

      OK(SkuaGridComputeSobol(grid, coefficients, indices, indices + 3));
      FOR_EACH (index, indices) assert_true(*index == 0);
      OK(VecDestroy(&coefficients));
      OK(SkuaGridDestroy(&grid));
    }
}

TEST(statistics_that_cannot_be_had_are_refused_with_the_cause)
{
  SkuaGrid    grid = NewGrid((Rule){"localp-zero", 1}, 60, 0);
  Vec         one = RowsOf(1, 1, (PetscScalar[]){1}), nan = RowsOf(1, 2, (PetscScalar[]){1, NAN}), weights;
  PetscScalar means[2];
  PetscReal   variance;

  FAILS_WITH("at least 1.153e+18 orthogonal functions", SkuaGridComputeMoments(grid, one, means, &variance));
  OK(SkuaGridComputeMoments(grid, one, means, NULL));
  ASSERT_CLOSE(means[0], pow(0.5, 60), 100 * PETSC_MACHINE_EPSILON);
  FAILS_WITH("coefficients is NaN: output 1 of row 0", SkuaGridIntegrate(grid, nan, means));
  OK(SkuaGridSetRule(grid, "fourier", 0));
  OK(SkuaGridSetIndices(grid, 1, 2, (PetscInt[]){0, 1}));
  FAILS_WITH("no positive multiple of the 4 columns", SkuaGridIntegrate(grid, one, means));
  FAILS_WITH("must fill their levels, which have 3 nodes", SkuaGridCreateWeights(grid, &weights));
  DESTROY_VECTORS(&one, &nan);
  OK(SkuaGridDestroy(&grid));
}
