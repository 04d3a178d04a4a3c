static const char help[] = "Prints the basis functions of a sparse grid at one point, one a line. Fourier's are interleaved.\n"
                           "  grid_basis -rule R -order O -dim D -depth L -x a,b,c\n"
                           "With -weights in place of -x, it prints a line for each node: its coordinates, then its quadrature weight.\n";

#include "options.h"

#include <skua.h>

static PetscErrorCode CreateGrid(SkuaGrid *grid)
{
  char     rule[64] = "localp";
  PetscInt order = 1, dimension = 1, depth = 2;

  PetscFunctionBeginUser;
  PetscCall(PetscOptionsGetString(NULL, NULL, "-rule", rule, sizeof(rule), NULL));
  PetscCall(GetIntOption("-order", &order, NULL));
  PetscCall(GetIntOption("-dim", &dimension, NULL));
  PetscCall(GetIntOption("-depth", &depth, NULL));
  PetscCall(SkuaGridCreate(PETSC_COMM_SELF, grid));
  PetscCall(SkuaGridSetRule(*grid, rule, order));
  PetscCall(SkuaGridSetDepth(*grid, dimension, depth));
  PetscCall(SkuaGridSetFromOptions(*grid));
  PetscFunctionReturn(PETSC_SUCCESS);
}

/* 17 digits tell every double from its neighbours. Adding 0 turns -0 into 0. */
static PetscErrorCode PrintWeights(SkuaGrid grid)
{
  const PetscScalar *x, *w;
  PetscInt           dimension, count;
  Vec                nodes, weights;

  PetscFunctionBeginUser;
  PetscCall(SkuaGridGetSizes(grid, &dimension, &count, NULL));
  PetscCall(SkuaGridCreateNodes(grid, &nodes));
  PetscCall(SkuaGridCreateWeights(grid, &weights));
  PetscCall(VecGetArrayRead(nodes, &x));
  PetscCall(VecGetArrayRead(weights, &w));
  for (PetscInt i = 0; i < count; i++) {
    for (PetscInt j = 0; j < dimension; j++) PetscCall(PetscPrintf(PETSC_COMM_WORLD, "%.16e ", x[i * dimension + j] + 0.0));
    PetscCall(PetscPrintf(PETSC_COMM_WORLD, "%.16e\n", w[i] + 0.0));
  }
  PetscCall(VecRestoreArrayRead(weights, &w));
  PetscCall(VecRestoreArrayRead(nodes, &x));
  PetscCall(VecDestroy(&weights));
  PetscCall(VecDestroy(&nodes));
  PetscFunctionReturn(PETSC_SUCCESS);
}

static PetscErrorCode PrintBasis(SkuaGrid grid)
{
  const PetscScalar *values;
  PetscScalar       *on_device, *x;
  PetscInt           dimension, columns, given;
  Vec                point, basis;

  PetscFunctionBeginUser;
  PetscCall(SkuaGridGetSizes(grid, &dimension, NULL, &columns));
  given = dimension + 1;
  PetscCall(PetscMalloc1(given, &x));
  PetscCall(PetscOptionsGetRealArray(NULL, NULL, "-x", x, &given, NULL));
  PetscCheck(given == dimension, PETSC_COMM_WORLD, PETSC_ERR_USER_INPUT, "-x needs one coordinate for each of the %" PetscInt_FMT " axes",
             dimension);
  PetscCall(VecCreateSeqWithArray(PETSC_COMM_SELF, 1, dimension, x, &point));

  /* A vector is the simplest way to a device array, and back. */
  PetscCall(VecCreateSeq(PETSC_COMM_SELF, columns, &basis));
  PetscCall(SkuaVecGetDeviceArrayWrite(basis, &on_device));
  PetscCall(SkuaGridComputeDense(grid, point, PETSC_SCALAR, on_device, NULL));
  PetscCall(SkuaVecRestoreDeviceArrayWrite(basis, &on_device));

  PetscCall(VecGetArrayRead(basis, &values));
  for (PetscInt i = 0; i < columns; i++) PetscCall(PetscPrintf(PETSC_COMM_WORLD, "%.15e\n", values[i] + 0.0)); /* not -0 */
  PetscCall(VecRestoreArrayRead(basis, &values));
  PetscCall(VecDestroy(&basis));
  PetscCall(VecDestroy(&point));
  PetscCall(PetscFree(x));
  PetscFunctionReturn(PETSC_SUCCESS);
}

int main(int argc, char **argv)
{
  PetscBool weights = PETSC_FALSE;
  SkuaGrid  grid;

  PetscCall(PetscInitialize(&argc, &argv, NULL, help));
  PetscCall(SkuaInitializePackage());
  PetscCall(PetscOptionsGetBool(NULL, NULL, "-weights", &weights, NULL));
  PetscCall(CreateGrid(&grid));
  PetscCall(weights ? PrintWeights(grid) : PrintBasis(grid));
  PetscCall(SkuaGridDestroy(&grid));
  return PetscFinalize();
}
