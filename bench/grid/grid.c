static const char help[] =
    "Times a sparse grid's basis at -points random points. scripts/bench --grids runs it. The grid comes from -skua_grid_...\n";

#include "device/device.h"
#include "timing.h"

#include <skua.h>

static PetscErrorCode CreateRandom(PetscInt size, Vec *v)
{
  PetscFunctionBeginUser;
  PetscCall(VecCreate(PETSC_COMM_SELF, v));
  PetscCall(VecSetSizes(*v, size, size));
  PetscCall(VecSetType(*v, VECSKUA));
  PetscCall(VecSetRandom(*v, NULL));
  PetscCall(VecScale(*v, 2));
  PetscCall(VecShift(*v, -1));
  PetscFunctionReturn(PETSC_SUCCESS);
}

int main(int argc, char **argv)
{
  PetscInt     count = 100000, dimension, columns;
  PetscScalar *dense;
  SkuaGridCSR  csr;
  SkuaGrid     grid;
  Timer        timer;
  Vec          points, coefficients, values;
  Mat          A;

  PetscCall(PetscInitialize(&argc, &argv, NULL, help));
  PetscCall(SkuaInitializePackage());
  PetscCall(PetscOptionsGetInt(NULL, NULL, "-points", &count, NULL));
  PetscCall(SkuaGridCreate(PETSC_COMM_SELF, &grid));
  PetscCall(SkuaGridSetDepth(grid, 6, 6));
  PetscCall(SkuaGridSetFromOptions(grid));
  PetscCall(SkuaGridGetSizes(grid, &dimension, NULL, &columns));
  PetscCall(CreateRandom(count * dimension, &points));
  PetscCall(CreateRandom(columns, &coefficients));
  PetscCall(CreateRandom(count, &values));
  PetscCall(TimerCreate(&timer));

  BEST_TIME(&timer, PetscCall(SkuaGridEvaluate(grid, coefficients, points, values)); PetscCall(SkuaSynchronize()));
  PetscCall(Report("surrogate", timer.best, 0));
  BEST_TIME(&timer, PetscCall(SkuaGridCreateCSR(grid, points, &csr)); PetscCall(SkuaSynchronize()); PetscCall(SkuaGridDestroyCSR(&csr)));
  PetscCall(Report("CSR", timer.best, 0));
  BEST_TIME(&timer, PetscCall(SkuaGridCreateMatrix(grid, points, &A)); PetscCall(SkuaSynchronize()); PetscCall(MatDestroy(&A)));
  PetscCall(Report("Mat", timer.best, 0));
  PetscCall(SkuaMalloc(grid, (size_t)count * columns, &dense));
  BEST_TIME(&timer, PetscCall(SkuaGridComputeDense(grid, points, PETSC_DOUBLE, dense, NULL)); PetscCall(SkuaSynchronize()));
  PetscCall(Report("dense", timer.best, (double)count * columns * sizeof(*dense)));

  PetscCall(SkuaFree(dense));
  PetscCall(TimerDestroy(&timer));
  PetscCall(VecDestroy(&points));
  PetscCall(VecDestroy(&coefficients));
  PetscCall(VecDestroy(&values));
  PetscCall(SkuaGridDestroy(&grid));
  return PetscFinalize();
}
