#include "support/grids.h"

// clang-format off
const Rule rules[RULES] = {
    {"localp", 0},          {"localp", 1},          {"localp", 2},          {"localp", 3},
    {"localp-zero", 0},     {"localp-zero", 1},     {"localp-zero", 2},     {"localp-zero", 3},
    {"localp-boundary", 0}, {"localp-boundary", 1}, {"localp-boundary", 2}, {"localp-boundary", 3},
    {"semi-localp", 0},     {"semi-localp", 1},     {"semi-localp", 2},     {"semi-localp", 3},
    {"wavelet", 1}, {"leja", 0}, {"rleja", 0}, {"fourier", 0}, {"clenshaw-curtis", 0}, {"clenshaw-curtis-zero", 0}, {"gauss-patterson", 0},
    {"gauss-legendre", 0}, {"gauss-hermite", 0}};
// clang-format on

SkuaGrid NewGrid(Rule rule, PetscInt dimension, PetscInt depth)
{
  SkuaGrid grid;

  OK(SkuaGridCreate(PETSC_COMM_WORLD, &grid));
  OK(SkuaGridSetRule(grid, rule.name, rule.order));
  OK(SkuaGridSetDepth(grid, dimension, depth));
  return grid;
}

void KeepSomeNodes(SkuaGrid grid, int seed)
{
  const PetscInt *all;
  PetscInt        dimension, nodes, count = 0, *kept;

  OK(SkuaGridGetSizes(grid, &dimension, &nodes, NULL));
  OK(SkuaGridGetIndices(grid, &all));
  OK(PetscMalloc1(nodes * dimension, &kept));
  for (PetscInt i = nodes - 1; i >= 0; i--) {
    if (Hash(seed, i) < 0.33) continue;
    OK(PetscArraycpy(kept + count * dimension, all + i * dimension, dimension));
    count++;
  }
  OK(SkuaGridSetIndices(grid, dimension, count, kept));
  OK(PetscFree(kept));
}

Vec RowsOf(PetscInt count, PetscInt width, const PetscScalar entries[])
{
  PetscInt     first, end;
  PetscScalar *array;
  Vec          v;

  OK(VecCreate(PETSC_COMM_WORLD, &v));
  OK(VecSetBlockSize(v, width));
  OK(VecSetSizes(v, PETSC_DECIDE, count * width));
  OK(VecSetType(v, VECSKUA));
  OK(VecGetOwnershipRange(v, &first, &end));
  OK(VecGetArray(v, &array));
  for (PetscInt i = first; i < end && entries; i++) array[i - first] = entries[i];
  OK(VecRestoreArray(v, &array));
  return v;
}

Vec RandomPoints(Rule rule, PetscInt dimension, PetscInt count, int seed)
{
  Vec points = RowsOf(count, dimension, NULL);

  Randomize(points, seed);
  if (!strcmp(rule.name, "fourier")) OK(VecAbs(points));
  return points;
}

Vec SampleModel(Model f, Vec points, PetscInt outputs)
{
  const PetscScalar *x;
  PetscScalar       *value;
  PetscInt           n, dimension;
  Vec                values;

  OK(VecGetLocalSize(points, &n));
  OK(VecGetBlockSize(points, &dimension));
  OK(VecCreateMPI(PETSC_COMM_WORLD, n / dimension * outputs, PETSC_DETERMINE, &values));
  OK(VecGetArrayRead(points, &x));
  OK(VecGetArray(values, &value));
  for (PetscInt i = 0; i < n / dimension * outputs; i++) value[i] = (double)(i % outputs + 1) * f(x + i / outputs * dimension);
  OK(VecRestoreArray(values, &value));
  OK(VecRestoreArrayRead(points, &x));
  return values;
}

Vec InterpolateModel(SkuaGrid grid, Model f, PetscInt outputs)
{
  Vec nodes, coefficients;

  OK(SkuaGridCreateNodes(grid, &nodes));
  Vec values = SampleModel(f, nodes, outputs);
  OK(SkuaGridInterpolate(grid, values, &coefficients));
  DESTROY_VECTORS(&nodes, &values);
  return coefficients;
}

Vec RandomCoefficients(SkuaGrid grid, PetscInt outputs, int seed)
{
  PetscInt columns;

  OK(SkuaGridGetSizes(grid, NULL, NULL, &columns));
  Vec coefficients = RowsOf(columns, outputs, NULL);
  Randomize(coefficients, seed);
  return coefficients;
}

Vec Evaluated(SkuaGrid grid, Vec coefficients, Vec points, PetscBool gradient)
{
  PetscInt dimension, columns, entries, coordinates;
  Vec      result;

  OK(SkuaGridGetSizes(grid, &dimension, NULL, &columns));
  OK(VecGetSize(coefficients, &entries));
  OK(VecGetLocalSize(points, &coordinates));
  OK(VecCreateMPI(PETSC_COMM_WORLD, coordinates / (gradient ? 1 : dimension) * (entries / columns), PETSC_DETERMINE, &result));
  OK((gradient ? SkuaGridEvaluateGradient : SkuaGridEvaluate)(grid, coefficients, points, result));
  return result;
}

PetscScalar *AllEntries(Vec v)
{
  const PetscScalar *own;
  PetscScalar       *all;
  PetscInt           first, end, size;

  OK(VecGetSize(v, &size));
  OK(VecGetOwnershipRange(v, &first, &end));
  OK(PetscCalloc1(size + 1, &all));
  OK(VecGetArrayRead(v, &own));
  OK(PetscArraycpy(all + first, own, end - first));
  OK(VecRestoreArrayRead(v, &own));
  OK(MPI_Allreduce(MPI_IN_PLACE, all, (int)size, MPIU_SCALAR, MPIU_SUM, PetscObjectComm((PetscObject)v)));
  return all;
}

void DestroyVectors(Vec *vectors[])
{
  for (; *vectors; vectors++) OK(VecDestroy(*vectors));
}

PetscScalar *DenseBasis(SkuaGrid grid, Vec points, Form form)
{
  PetscInt     dimension, columns, coordinates;
  PetscScalar *on_device, *fetched, *basis;

  OK(SkuaGridGetSizes(grid, &dimension, NULL, &columns));
  OK(VecGetLocalSize(points, &coordinates));
  const size_t count = (size_t)(coordinates / dimension) * columns;
  OK(SkuaMalloc(NULL, count, &on_device));
  OK(PetscMalloc1(count + 1, &fetched));
  OK(PetscMalloc1(count + 1, &basis));
  OK(SkuaGridComputeDense(grid, points, form == AS_FLOATS ? PETSC_FLOAT : PETSC_SCALAR, on_device,
                          form == AS_SPLIT && count ? on_device + count / 2 : NULL));
  OK(SkuaCopyToHost(fetched, on_device, count * sizeof(*fetched)));
  for (size_t i = 0; i < count; i++) {
    float single;

    memcpy(&single, (const char *)fetched + i * sizeof(single), sizeof(single));
    basis[i] = form == AS_FLOATS ? single : fetched[form == AS_SPLIT ? i / 2 + i % 2 * (count / 2) : i];
  }
  OK(SkuaFree(on_device));
  OK(PetscFree(fetched));
  return basis;
}
