/* For test_tasmanian.py. Each line of standard input has a grid's options. For each, this writes arrays of doubles to standard output,
   each after its length: the nodes, some seeded points, and the basis at them in double and in single precision. */
#include "support/grids.h"

enum { POINTS = 11 };

static void Write(size_t count, const PetscScalar *values)
{
  const double length = (double)count;

  if (fwrite(&length, sizeof(length), 1, stdout) != 1 || fwrite(values, sizeof(*values), count, stdout) != count) abort();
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

static void Dump(void)
{
  PetscReal domain[2];
  PetscInt  dimension, columns;
  SkuaGrid  grid;
  Vec       nodes;

  OK(SkuaGridCreate(PETSC_COMM_WORLD, &grid));
  OK(SkuaGridSetFromOptions(grid));
  OK(SkuaGridGetSizes(grid, &dimension, NULL, &columns));
  OK(SkuaGridCreateNodes(grid, &nodes));
  OK(PetscOptionsGetRealArray(NULL, NULL, "-domain", domain, &(PetscInt){2}, NULL));
  Vec points = CreatePoints(dimension, domain[0], domain[1]);
  WriteVector(nodes);
  WriteVector(points);
  for (Form form = AS_DOUBLES; form <= AS_FLOATS; form++) {
    PetscScalar *basis = DenseBasis(grid, points, form);

    Write((size_t)POINTS * columns, basis);
    OK(PetscFree(basis));
  }
  OK(VecDestroy(&nodes));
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
