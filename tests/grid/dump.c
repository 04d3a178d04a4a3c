/* For test_tasmanian.py. Each line of standard input has a grid's options. For each, this writes arrays of doubles to standard output,
   each after its length: the nodes, some seeded points, and the basis at them in double and in single precision.

   With -study SEED, it writes the nodes and the values of a seeded function there; for each of -steps refinements to -tolerance, the new
   nodes and their values; and then all nodes, the coefficients, the weights, the integrals, the points, and the gradients at those. */
#include "support/grids.h"

enum { POINTS = 11, OUTPUTS = 2 };

static void Write(size_t count, const PetscScalar *values)
{
  const double length = (double)count;

  if (fwrite(&length, sizeof(length), 1, stdout) != 1) abort();
  for (size_t i = 0; i < count; i++)
    if (fwrite(&(double){values[i]}, sizeof(double), 1, stdout) != 1) abort();
}

static void WriteVector(Vec v)
{
  const PetscScalar *values;
  PetscInt           n;

  OK(VecGetLocalSize(v, &n));
  OK(VecGetArrayRead(v, &values));
  Write((size_t)n, values);
  OK(VecRestoreArrayRead(v, &values));
}

/* Random points of the domain, after its two corners and its middle. */
static Vec CreatePoints(PetscInt dimension, PetscReal lower, PetscReal upper)
{
  Vec          points = RowsOf(POINTS, dimension, NULL);
  PetscScalar *x;

  OK(VecGetArray(points, &x));
  for (PetscInt i = 0; i < POINTS * dimension; i++) {
    const PetscInt  point = i / dimension;
    const PetscReal share = point < 3 ? (PetscReal)point / 2 : Hash(dimension, i);

    x[i] = (1 - share) * lower + share * upper;
  }
  OK(VecRestoreArray(points, &x));
  return points;
}

/* Two bumps. It writes the nodes and the values, and destroys the nodes. */
static Vec Simulate(Vec nodes, PetscInt dimension, PetscInt seed)
{
  const PetscScalar *x;
  PetscScalar       *value;
  PetscInt           n;

  OK(VecGetSize(nodes, &n));
  Vec values = RowsOf(n / dimension, OUTPUTS, NULL);
  OK(VecGetArrayRead(nodes, &x));
  OK(VecGetArray(values, &value));
  for (PetscInt i = 0; i < n / dimension * OUTPUTS; i++) {
    double sum = 0;

    for (PetscInt j = 0, o = i % OUTPUTS; j < dimension; j++)
      sum += pow((x[i / OUTPUTS * dimension + j] - Hash(seed, 2 * j + o)) * Hash(seed + 1, 2 * j + o), 2);
    value[i] = (1 + i % OUTPUTS) / (1 + 2 * sum);
  }
  OK(VecRestoreArray(values, &value));
  OK(VecRestoreArrayRead(nodes, &x));
  WriteVector(nodes);
  WriteVector(values);
  OK(VecDestroy(&nodes));
  return values;
}

static void DumpStudy(SkuaGrid grid, PetscInt dimension, Vec points, PetscInt seed)
{
  PetscScalar integrals[OUTPUTS];
  PetscReal   tolerance = 0;
  PetscInt    steps = 0, how = 0;
  Vec         nodes, coefficients, weights, gradients = RowsOf(POINTS, OUTPUTS * dimension, NULL);

  OK(PetscOptionsGetInt(NULL, NULL, "-steps", &steps, NULL));
  OK(PetscOptionsGetInt(NULL, NULL, "-how", &how, NULL));
  OK(PetscOptionsGetReal(NULL, NULL, "-tolerance", &tolerance, NULL));
  OK(SkuaGridCreateNodes(grid, &nodes));
  Vec values = Simulate(nodes, dimension, seed);
  OK(SkuaGridInterpolate(grid, values, &coefficients));
  for (PetscInt step = 0; step < steps; step++) {
    OK(SkuaGridRefine(grid, values, coefficients, tolerance, (SkuaGridRefinement)how, &nodes));
    Vec added = Simulate(nodes, dimension, seed);
    OK(SkuaGridAddNodes(grid, added, &values));
    OK(VecDestroy(&added));
    OK(VecDestroy(&coefficients));
    OK(SkuaGridInterpolate(grid, values, &coefficients));
  }
  OK(SkuaGridCreateNodes(grid, &nodes));
  OK(SkuaGridCreateWeights(grid, &weights));
  OK(SkuaGridIntegrate(grid, coefficients, integrals));
  OK(SkuaGridEvaluateGradient(grid, coefficients, points, gradients));
  WriteVector(nodes);
  WriteVector(coefficients);
  WriteVector(weights);
  Write(OUTPUTS, integrals);
  WriteVector(points);
  WriteVector(gradients);
  DESTROY_VECTORS(&nodes, &values, &coefficients, &weights, &gradients);
}

static void DumpBasis(SkuaGrid grid, PetscInt columns, Vec points)
{
  Vec nodes;

  OK(SkuaGridCreateNodes(grid, &nodes));
  WriteVector(nodes);
  WriteVector(points);
  for (Form form = AS_DOUBLES; form <= AS_FLOATS; form++) {
    PetscScalar *basis = DenseBasis(grid, points, form);

    Write((size_t)POINTS * columns, basis);
    OK(PetscFree(basis));
  }
  OK(VecDestroy(&nodes));
}

static void Dump(void)
{
  PetscReal domain[2];
  PetscInt  dimension, columns, seed = 0;
  SkuaGrid  grid;

  OK(SkuaGridCreate(PETSC_COMM_WORLD, &grid));
  OK(SkuaGridSetFromOptions(grid));
  OK(SkuaGridGetSizes(grid, &dimension, NULL, &columns));
  OK(PetscOptionsGetInt(NULL, NULL, "-study", &seed, NULL));
  OK(PetscOptionsGetRealArray(NULL, NULL, "-domain", domain, &(PetscInt){2}, NULL));
  Vec points = CreatePoints(dimension, domain[0], domain[1]);
  if (seed) DumpStudy(grid, dimension, points, seed);
  else DumpBasis(grid, columns, points);
  OK(VecDestroy(&points));
  OK(SkuaGridDestroy(&grid));
}

int main(int argc, char **argv)
{
  PetscCall(PetscInitialize(&argc, &argv, NULL, NULL));
  PetscCall(SkuaInitializePackage());
  for (char line[512]; fgets(line, sizeof(line), stdin);) {
    line[strcspn(line, "\n")] = '\0';
    PetscCall(PetscOptionsClear(NULL));
    PetscCall(PetscOptionsInsertString(NULL, line));
    Dump();
  }
  return PetscFinalize();
}
