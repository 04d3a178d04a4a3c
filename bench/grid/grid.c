static const char help[] =
    "Times a sparse grid's basis at -points random points. The grid comes from -skua_grid_...\n"
    "With -refine it times a step of refinement instead, by default from 127,105 nodes. scripts/bench --grids runs both.\n";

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

/* exp(-|x - c|^2), where c_j = 1 / (j + 2). It destroys the nodes. */
static PetscErrorCode Simulate(Vec *nodes, Vec *values)
{
  const PetscScalar *x;
  PetscScalar       *value;
  PetscInt           dimension, size;

  PetscFunctionBeginUser;
  PetscCall(VecGetBlockSize(*nodes, &dimension));
  PetscCall(VecGetSize(*nodes, &size));
  PetscCall(CreateRandom(size / dimension, values));
  PetscCall(VecGetArrayRead(*nodes, &x));
  PetscCall(VecGetArrayWrite(*values, &value));
  for (PetscInt i = 0; i < size / dimension; i++) {
    value[i] = 1;
    for (PetscInt j = 0; j < dimension; j++) value[i] *= exp(-pow(x[i * dimension + j] - 1.0 / (double)(j + 2), 2));
  }
  PetscCall(VecRestoreArrayWrite(*values, &value));
  PetscCall(VecRestoreArrayRead(*nodes, &x));
  PetscCall(VecDestroy(nodes));
  PetscFunctionReturn(PETSC_SUCCESS);
}

enum { CHOOSE, ADD, INTERPOLATE, STAGES };

/* Keeps the shortest time of each stage. The simulations are not timed. */
static PetscErrorCode TimeStep(SkuaGrid grid, Timer *timer, double best[STAGES], PetscInt counts[2])
{
  PetscReal tolerance = 1e-3;
  double    seconds[STAGES];
  Vec       nodes, values, added, coefficients;

  PetscFunctionBeginUser;
  PetscCall(PetscOptionsGetReal(NULL, NULL, "-tolerance", &tolerance, NULL));
  PetscCall(SkuaGridSetDepth(grid, 6, 8));
  PetscCall(SkuaGridSetFromOptions(grid));
  PetscCall(SkuaGridGetSizes(grid, NULL, &counts[0], NULL));
  PetscCall(SkuaGridCreateNodes(grid, &nodes));
  PetscCall(Simulate(&nodes, &values));
  PetscCall(SkuaGridInterpolate(grid, values, &coefficients));
  TIME_ONCE(timer, seconds[CHOOSE], PetscCall(SkuaGridRefine(grid, values, coefficients, tolerance, SKUA_REFINE_CHILDREN, &nodes)));
  PetscCall(Simulate(&nodes, &added));
  PetscCall(VecDestroy(&coefficients));
  TIME_ONCE(timer, seconds[ADD], PetscCall(SkuaGridAddNodes(grid, added, &values)));
  TIME_ONCE(timer, seconds[INTERPOLATE], PetscCall(SkuaGridInterpolate(grid, values, &coefficients)));
  PetscCall(SkuaGridGetSizes(grid, NULL, &counts[1], NULL));
  for (int stage = 0; stage < STAGES; stage++) best[stage] = fmin(best[stage], seconds[stage]);
  PetscCall(VecDestroy(&values));
  PetscCall(VecDestroy(&added));
  PetscCall(VecDestroy(&coefficients));
  PetscFunctionReturn(PETSC_SUCCESS);
}

static PetscErrorCode TimeRefinement(SkuaGrid grid)
{
  double   best[STAGES] = {INFINITY, INFINITY, INFINITY};
  PetscInt counts[2]    = {0, 0};
  char     label[128];
  Timer    timer;

  PetscFunctionBeginUser;
  PetscCall(TimerCreate(&timer));
  BEST_TIME(&timer, PetscCall(TimeStep(grid, &timer, best, counts)));
  PetscCall(PetscSNPrintf(label, sizeof(label), "refinement, %" PetscInt_FMT " to %" PetscInt_FMT " nodes", counts[0], counts[1]));
  PetscCall(Report(label, best[CHOOSE] + best[ADD] + best[INTERPOLATE], 0));
  PetscCall(Report("of that, choosing the nodes", best[CHOOSE], 0));
  PetscCall(Report("of that, adding them", best[ADD], 0));
  PetscCall(Report("of that, the coefficients", best[INTERPOLATE], 0));
  PetscCall(TimerDestroy(&timer));
  PetscFunctionReturn(PETSC_SUCCESS);
}

static PetscErrorCode TimeBasis(SkuaGrid grid)
{
  PetscInt     count = 100000, dimension, columns;
  PetscScalar *dense;
  SkuaGridCSR  csr;
  Timer        timer;
  Vec          points, coefficients, values, gradients;
  Mat          A;

  PetscFunctionBeginUser;
  PetscCall(PetscOptionsGetInt(NULL, NULL, "-points", &count, NULL));
  PetscCall(SkuaGridSetDepth(grid, 6, 6));
  PetscCall(SkuaGridSetFromOptions(grid));
  PetscCall(SkuaGridGetSizes(grid, &dimension, NULL, &columns));
  PetscCall(CreateRandom(count * dimension, &points));
  PetscCall(CreateRandom(columns, &coefficients));
  PetscCall(CreateRandom(count, &values));
  PetscCall(CreateRandom(count * dimension, &gradients));
  PetscCall(TimerCreate(&timer));

  BEST_TIME(&timer, PetscCall(SkuaGridEvaluate(grid, coefficients, points, values)); PetscCall(SkuaSynchronize()));
  PetscCall(Report("surrogate", timer.best, 0));
  BEST_TIME(&timer, PetscCall(SkuaGridEvaluateGradient(grid, coefficients, points, gradients)); PetscCall(SkuaSynchronize()));
  PetscCall(Report("gradient", timer.best, 0));
  BEST_TIME(&timer, PetscCall(SkuaGridCreateCSR(grid, points, &csr)); PetscCall(SkuaSynchronize()); PetscCall(SkuaGridDestroyCSR(&csr)));
  PetscCall(Report("CSR", timer.best, 0));
  BEST_TIME(&timer, PetscCall(SkuaGridCreateMatrix(grid, points, &A)); PetscCall(SkuaSynchronize()); PetscCall(MatDestroy(&A)));
  PetscCall(Report("Mat", timer.best, 0));
  PetscCall(SkuaMalloc(grid, (size_t)count * columns, &dense));
  BEST_TIME(&timer, PetscCall(SkuaGridComputeDense(grid, points, PETSC_SCALAR, dense, NULL)); PetscCall(SkuaSynchronize()));
  PetscCall(Report("dense", timer.best, (double)count * columns * sizeof(*dense)));

  PetscCall(SkuaFree(dense));
  PetscCall(TimerDestroy(&timer));
  PetscCall(VecDestroy(&points));
  PetscCall(VecDestroy(&coefficients));
  PetscCall(VecDestroy(&values));
  PetscCall(VecDestroy(&gradients));
  PetscFunctionReturn(PETSC_SUCCESS);
}

int main(int argc, char **argv)
{
  PetscBool refine = PETSC_FALSE;
  SkuaGrid  grid;

  PetscCall(PetscInitialize(&argc, &argv, NULL, help));
  PetscCall(SkuaInitializePackage());
  PetscCall(PetscOptionsGetBool(NULL, NULL, "-refine", &refine, NULL));
  PetscCall(SkuaGridCreate(PETSC_COMM_SELF, &grid));
  PetscCall(refine ? TimeRefinement(grid) : TimeBasis(grid));
  PetscCall(SkuaGridDestroy(&grid));
  return PetscFinalize();
}
