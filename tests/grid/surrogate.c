#include "support/grids.h"

enum { OUTPUTS = 5 }; /* more than a kernel takes at once */

static const PetscReal lower[] = {0.1, -3, 2}, upper[] = {0.7, 5, 2.3};

typedef PetscReal (*Function)(const PetscReal x[]); /* of a point of [-1, 1]^3 */

static PetscReal Smooth(const PetscReal x[])
{
  return exp(x[0] - x[1] / 2) * cos(x[2]);
}

static PetscReal Constant(PETSC_UNUSED const PetscReal x[])
{
  return 3;
}

static PetscReal Bilinear(const PetscReal x[])
{
  return 1 + x[0] - 2 * x[1] * x[2];
}

static PetscReal Quadratic(const PetscReal x[])
{
  return Bilinear(x) + x[1] * x[1];
}

static PetscReal Cubic(const PetscReal x[])
{
  return Quadratic(x) + x[0] * x[0] * x[2];
}

static PetscReal Tent(const PetscReal x[])
{
  return (1 - fabs(x[0])) * (1 - fabs(x[1])) * (1 - fabs(x[2]));
}

static PetscReal Bubble(const PetscReal x[])
{
  return (1 - x[0] * x[0]) * (1 - x[1] * x[1]) * (1 - x[2] * x[2]);
}

static PetscReal BubbleTimesCubic(const PetscReal x[])
{
  return Bubble(x) * Cubic(x);
}

static PetscReal BubbleTimesBilinear(const PetscReal x[])
{
  return Bubble(x) * Bilinear(x);
}

static PetscReal Waves(const PetscReal x[])
{
  return 2 + sin(PETSC_PI * (x[0] - x[2]) + 1) + cos(4 * PETSC_PI * x[1]);
}

static SkuaGrid NewBoxedGrid(Rule rule, PetscInt depth)
{
  SkuaGrid grid = NewGrid(rule, 3, depth);

  OK(SkuaGridSetBox(grid, lower, upper));
  return grid;
}

static Vec PointsInBox(PetscInt count, int seed)
{
  Vec          points = RandomPoints(rules[0], 3, count, seed);
  PetscScalar *x;
  PetscInt     n;

  OK(VecGetLocalSize(points, &n));
  OK(VecGetArray(points, &x));
  for (PetscInt i = 0; i < n; i++) x[i] = lower[i % 3] + (x[i] + 1) / 2 * (upper[i % 3] - lower[i % 3]);
  OK(VecRestoreArray(points, &x));
  return points;
}

/* Output o is o + 1 times the function. */
static Vec Sample(Function f, Vec points)
{
  const PetscScalar *x;
  PetscScalar       *value;
  PetscInt           n;
  Vec                values;

  OK(VecGetLocalSize(points, &n));
  OK(VecCreateMPI(PETSC_COMM_WORLD, n / 3 * OUTPUTS, PETSC_DETERMINE, &values));
  OK(VecGetArrayRead(points, &x));
  OK(VecGetArray(values, &value));
  for (PetscInt i = 0; i < n / 3; i++) {
    PetscReal canonical[3];

    for (int j = 0; j < 3; j++) canonical[j] = 2 * (x[3 * i + j] - lower[j]) / (upper[j] - lower[j]) - 1;
    for (int o = 0; o < OUTPUTS; o++) value[i * OUTPUTS + o] = (o + 1) * f(canonical);
  }
  OK(VecRestoreArray(values, &value));
  OK(VecRestoreArrayRead(points, &x));
  return values;
}

/* Fits f at `samples`, or at the nodes for NULL, and compares it at `points`, or at the nodes. */
static void AssertReproduces(SkuaGrid grid, Function f, Vec samples, Vec points)
{
  Vec nodes, coefficients, actual;

  OK(SkuaGridCreateNodes(grid, &nodes));
  Vec given = Sample(f, samples ? samples : nodes), expected = Sample(f, points ? points : nodes);
  OK(samples ? SkuaGridFit(grid, samples, given, &coefficients) : SkuaGridInterpolate(grid, given, &coefficients));
  OK(VecDuplicate(expected, &actual));
  OK(SkuaGridEvaluate(grid, coefficients, points ? points : nodes, actual));
  ASSERT_SAME_VEC(actual, expected, samples ? 1e-8 : 1e-11);
  Vec *const all[] = {&nodes, &coefficients, &actual, &given, &expected};
  for (size_t k = 0; k < PETSC_STATIC_ARRAY_LENGTH(all); k++) OK(VecDestroy(all[k]));
}

/* Not the Gauss rules, whose levels share no nodes. */
TEST(the_interpolant_is_exact_at_the_nodes)
{
  for (int r = 0; r < NESTED_RULES; r++)
    for (PetscInt depth = 0; depth <= 2; depth += 2) {
      SkuaGrid grid = NewBoxedGrid(rules[r], depth);

      AssertReproduces(grid, Smooth, NULL, NULL);
      OK(SkuaGridDestroy(&grid));
    }
}

TEST(an_interpolant_is_kept_if_its_solve_stalls_at_rounding_and_refused_if_it_stops_early)
{
  if (Ranks() > 1) skip(); /* GMRES is slow where ranks share a core */
  SkuaGrid grid   = NewBoxedGrid((Rule){"wavelet", 1}, 1);
  Vec      values = RandomCoefficients(grid, 1, 1), coefficients;

  OK(PetscOptionsInsertString(NULL, "-skua_grid_ksp_rtol 0 -skua_grid_ksp_atol 0 -skua_grid_ksp_max_it 60"));
  AssertReproduces(grid, Smooth, NULL, NULL);
  OK(PetscOptionsSetValue(NULL, "-skua_grid_ksp_max_it", "2"));
  FAILS_WITH("The fit of output 0 ended with DIVERGED_", SkuaGridInterpolate(grid, values, &coefficients));
  OK(PetscOptionsClearValue(NULL, "-skua_grid_ksp_rtol"));
  OK(PetscOptionsClearValue(NULL, "-skua_grid_ksp_atol"));
  OK(PetscOptionsClearValue(NULL, "-skua_grid_ksp_max_it"));
  OK(VecDestroy(&values));
  OK(SkuaGridDestroy(&grid));
}

TEST(each_family_reproduces_its_functions_by_interpolation_and_by_least_squares)
{
  const struct {
    Rule     rule;
    PetscInt depth;
    Function f;
  } cases[]  = {{{"localp", 0}, 1, Constant},
                {{"localp", 1}, 2, Bilinear},
                {{"localp", 2}, 2, Quadratic},
                {{"semi-localp", 2}, 2, Cubic},
                {{"localp-boundary", 1}, 0, Bilinear},
                {{"localp-boundary", 2}, 1, Cubic},
                {{"localp-zero", 1}, 1, Tent},
                {{"localp-zero", 2}, 1, Bubble},
                {{"localp-boundary", 3}, 2, Cubic},
                {{"localp-zero", 3}, 2, BubbleTimesBilinear},
                {{"wavelet", 1}, 0, Tent},
                {{"leja", 0}, 3, Cubic},
                {{"rleja", 0}, 3, Cubic},
                {{"fourier", 0}, 2, Waves},
                {{"clenshaw-curtis", 0}, 2, Cubic},
                {{"clenshaw-curtis-zero", 0}, 2, BubbleTimesCubic},
                {{"gauss-patterson", 0}, 2, Cubic},
                {{"gauss-hermite", 0}, 3, Cubic},
                {{"gauss-legendre", 0}, 3, Cubic}};
  Vec points = PointsInBox(50, 1), samples = PointsInBox(400, 2);

  FOR_EACH (c, cases) {
    SkuaGrid grid = NewBoxedGrid(c->rule, c->depth);

    AssertReproduces(grid, c->f, NULL, points);
    AssertReproduces(grid, c->f, samples, points);
    OK(SkuaGridDestroy(&grid));
  }
  OK(VecDestroy(&points));
  OK(VecDestroy(&samples));
}

TEST(a_least_squares_fit_leaves_an_error_orthogonal_to_the_basis)
{
  SkuaGrid  grid    = NewBoxedGrid(rules[1], 2);
  Vec       samples = PointsInBox(300, 3), values, coefficients, error, gradient;
  PetscReal norms[2];
  Mat       A;

  OK(SkuaGridCreateMatrix(grid, samples, &A));
  OK(MatCreateVecs(A, &gradient, &values));
  Randomize(values, 4);
  OK(SkuaGridFit(grid, samples, values, &coefficients));
  OK(VecDuplicate(values, &error));
  OK(MatResidual(A, values, coefficients, error));
  OK(MatMultTranspose(A, error, gradient));
  OK(VecNorm(error, NORM_2, &norms[0]));
  OK(VecNorm(gradient, NORM_2, &norms[1]));
  assert_true(norms[0] > 1 && norms[1] < 1e6 * PETSC_MACHINE_EPSILON);

  OK(VecSetValue(values, 7, NAN, INSERT_VALUES));
  OK(VecAssemblyBegin(values));
  OK(VecAssemblyEnd(values));
  FAILS_WITH("values is NaN", SkuaGridFit(grid, samples, values, &gradient));
  FAILS_WITH("no positive multiple of the 900",
             SkuaGridSetBox(grid, NULL, NULL) || SkuaGridSetDepth(grid, 1, 1) || SkuaGridFit(grid, samples, values, &gradient));
  Vec *const all[] = {&samples, &values, &coefficients, &error, &gradient};
  for (size_t k = 0; k < PETSC_STATIC_ARRAY_LENGTH(all); k++) OK(VecDestroy(all[k]));
  OK(MatDestroy(&A));
  OK(SkuaGridDestroy(&grid));
}

/* The factors of half of these nodes together overflow a double, and the points' tables need several batches. */
TEST(a_deep_polynomial_stays_accurate)
{
  enum { POINTS = 9000 };
  SkuaGrid grid = NewGrid((Rule){"clenshaw-curtis", 0}, 1, 12);
  Vec      nodes, coefficients, values, points = RandomPoints(rules[0], 1, Ranks() == 1 ? POINTS : 9, 5);

  OK(SkuaGridCreateNodes(grid, &nodes));
  OK(VecExp(nodes));
  OK(SkuaGridInterpolate(grid, nodes, &coefficients));
  OK(VecDuplicate(points, &values));
  OK(SkuaGridEvaluate(grid, coefficients, points, values));
  OK(VecExp(points));
  ASSERT_SAME_VEC(values, points, 4500 * PETSC_MACHINE_EPSILON);
  Vec *const all[] = {&nodes, &coefficients, &values, &points};
  for (size_t k = 0; k < PETSC_STATIC_ARRAY_LENGTH(all); k++) OK(VecDestroy(all[k]));
  OK(SkuaGridDestroy(&grid));
}
