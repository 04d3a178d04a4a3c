#include "support/grids.h"

const Rule rules[RULES] = {{"localp", 0},          {"localp", 1},
                           {"localp", 2},          {"localp-zero", 0},
                           {"localp-zero", 1},     {"localp-zero", 2},
                           {"localp-boundary", 0}, {"localp-boundary", 1},
                           {"localp-boundary", 2}, {"semi-localp", 0},
                           {"semi-localp", 1},     {"semi-localp", 2},
                           {"wavelet", 1},         {"leja", 0},
                           {"rleja", 0},           {"fourier", 0},
                           {"clenshaw-curtis", 0}, {"clenshaw-curtis-zero", 0},
                           {"gauss-legendre", 0}};

SkuaGrid NewGrid(Rule rule, PetscInt dimension, PetscInt depth)
{
  SkuaGrid grid;

  OK(SkuaGridCreate(PETSC_COMM_WORLD, &grid));
  OK(SkuaGridSetRule(grid, rule.name, rule.order));
  OK(SkuaGridSetDepth(grid, dimension, depth));
  return grid;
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
  OK(SkuaGridComputeDense(grid, points, form == AS_FLOATS ? PETSC_FLOAT : PETSC_DOUBLE, on_device,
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
