static const char help[] = "Prints the basis functions of a sparse grid at one point, one a line. Fourier's are interleaved.\n"
                           "  grid_basis -rule R -order O -dim D -depth L -x a,b,c\n";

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

int main(int argc, char **argv)
{
  const PetscScalar *values;
  PetscScalar       *on_device, *x;
  PetscInt           dimension, columns, given;
  SkuaGrid           grid;
  Vec                point, basis;

  PetscCall(PetscInitialize(&argc, &argv, NULL, help));
  PetscCall(SkuaInitializePackage());
  PetscCall(CreateGrid(&grid));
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
  PetscCall(SkuaGridComputeDense(grid, point, PETSC_DOUBLE, on_device, NULL));
  PetscCall(SkuaVecRestoreDeviceArrayWrite(basis, &on_device));

  PetscCall(VecGetArrayRead(basis, &values));
  for (PetscInt i = 0; i < columns; i++) PetscCall(PetscPrintf(PETSC_COMM_WORLD, "%.15e\n", values[i] + 0.0)); /* not -0 */
  PetscCall(VecRestoreArrayRead(basis, &values));
  PetscCall(VecDestroy(&basis));
  PetscCall(VecDestroy(&point));
  PetscCall(PetscFree(x));
  PetscCall(SkuaGridDestroy(&grid));
  return PetscFinalize();
}
