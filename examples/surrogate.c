static const char help[] =
    "Replaces a solve by a sparse-grid surrogate, and prints its error at random parameters as the depth grows.\n"
    "The problem is -(k u')' = 1 on (0, 1), with log k = sum p_j sin(j pi x) / j. The outputs are u's mean and u(1/2).\n"
    "  -parameters N  -max_depth L  -samples M  -skua_grid_rule R\n";

#include "options.h"
#include "rod.h"

static PetscErrorCode PrintError(SkuaGrid grid, PetscInt depth, Vec samples, Vec exact)
{
  PetscInt  parameters, count;
  PetscReal error;
  Vec       nodes, at_nodes, coefficients, predicted;

  PetscFunctionBeginUser;
  PetscCall(SkuaGridGetSizes(grid, &parameters, &count, NULL));
  PetscCall(SkuaGridCreateNodes(grid, &nodes));
  PetscCall(SimulateAt(nodes, parameters, &at_nodes));
  PetscCall(SkuaGridInterpolate(grid, at_nodes, &coefficients));

  PetscCall(VecDuplicate(exact, &predicted));
  PetscCall(SkuaGridEvaluate(grid, coefficients, samples, predicted));
  PetscCall(VecAXPY(predicted, -1, exact));
  PetscCall(VecNorm(predicted, NORM_INFINITY, &error));
  PetscCall(PetscPrintf(PETSC_COMM_WORLD, "depth %" PetscInt_FMT " nodes %" PetscInt_FMT " error %.3e\n", depth, count, (double)error));
  PetscCall(VecDestroy(&predicted));
  PetscCall(VecDestroy(&coefficients));
  PetscCall(VecDestroy(&at_nodes));
  PetscCall(VecDestroy(&nodes));
  PetscFunctionReturn(PETSC_SUCCESS);
}

/* Each sample has its parameters, and its exact and predicted outputs. */
static PetscErrorCode CheckSamples(PetscInt count, PetscInt parameters)
{
  const PetscLogDouble longest = (PetscLogDouble)count * (PetscLogDouble)PetscMax(parameters, OUTPUTS);
  const PetscLogDouble needed  = (PetscLogDouble)count * ((PetscLogDouble)parameters + 2 * OUTPUTS) * sizeof(PetscScalar);
  PetscLogDouble       memory;

  PetscFunctionBeginUser;
  PetscCheck(parameters > 0 && count > 0, PETSC_COMM_WORLD, PETSC_ERR_USER_INPUT, "-parameters and -samples must be positive");
  PetscCheck(longest < (PetscLogDouble)PETSC_MAX_INT, PETSC_COMM_WORLD, PETSC_ERR_USER_INPUT,
             "The samples need a vector of %.15g entries, which is beyond this PETSc's %d-bit indices", longest,
             (int)(8 * sizeof(PetscInt)));
  PetscCall(SkuaGetHostMemory(PETSC_COMM_WORLD, &memory));
  PetscCheck(needed <= memory, PETSC_COMM_WORLD, PETSC_ERR_USER_INPUT, "The samples need %.1f GB of memory, and there is %.1f GB",
             needed / 1e9, memory / 1e9);
  PetscFunctionReturn(PETSC_SUCCESS);
}

int main(int argc, char **argv)
{
  PetscInt parameters = 4, max_depth = 5, count = 200;
  SkuaGrid grid;
  Vec      samples, exact;

  PetscCall(PetscInitialize(&argc, &argv, NULL, help));
  PetscCall(SkuaInitializePackage());
  PetscCall(GetIntOption("-parameters", &parameters, NULL));
  PetscCall(GetIntOption("-max_depth", &max_depth, NULL));
  PetscCall(GetIntOption("-samples", &count, NULL));
  PetscCall(CheckSamples(count, parameters));

  /* The deepest grid first, so that one that is too large is refused before any simulation runs. */
  PetscCall(SkuaGridCreate(PETSC_COMM_WORLD, &grid));
  PetscCall(SkuaGridSetRule(grid, "localp", 2));
  PetscCall(SkuaGridSetFromOptions(grid));
  PetscCall(SkuaGridSetDepth(grid, parameters, max_depth));
  PetscCall(SkuaGridSetUp(grid));

  /* Each parameter lies between 0 and 1, as PETSc's random numbers do. */
  PetscCall(VecCreate(PETSC_COMM_WORLD, &samples));
  PetscCall(VecSetBlockSize(samples, parameters));
  PetscCall(VecSetSizes(samples, PETSC_DECIDE, count * parameters));
  PetscCall(VecSetType(samples, VECSKUA));
  PetscCall(VecSetRandom(samples, NULL));
  PetscCall(SimulateAt(samples, parameters, &exact));

  PetscReal *lower, *upper;
  PetscCall(PetscCalloc2(parameters, &lower, parameters, &upper));
  for (PetscInt j = 0; j < parameters; j++) upper[j] = 1;
  for (PetscInt depth = 0; depth <= max_depth; depth++) {
    PetscCall(SkuaGridSetDepth(grid, parameters, depth));
    PetscCall(SkuaGridSetBox(grid, lower, upper));
    PetscCall(PrintError(grid, depth, samples, exact));
  }
  PetscCall(SkuaGridDestroy(&grid));
  PetscCall(PetscFree2(lower, upper));
  PetscCall(VecDestroy(&samples));
  PetscCall(VecDestroy(&exact));
  return PetscFinalize();
}
