static const char help[] =
    "A whole study on a sparse grid: it solves at each node, refines to a tolerance, prints the statistics, saves, and plots the nodes.\n"
    "The problem is -(k u')' = 1 on (0, 1), with log k = sum p_j sin(j pi x) / j, and each p_j uniform on [-1, 1].\n"
    "  -parameters N  -tolerance T  -save FILE  -plot FILE.svg  -skua_grid_rule R  -skua_grid_level_limits a,b,...\n";

#include "options.h"
#include "rod.h"

/* Each step solves only at the new nodes. */
static PetscErrorCode Refine(SkuaGrid grid, PetscReal tolerance, Vec *coefficients)
{
  PetscInt parameters, count, more = 1;
  Vec      nodes, values, added;

  PetscFunctionBeginUser;
  PetscCall(SkuaGridGetSizes(grid, &parameters, NULL, NULL));
  PetscCall(SkuaGridCreateNodes(grid, &nodes));
  PetscCall(SimulateAt(nodes, parameters, &values));
  PetscCall(VecDestroy(&nodes));
  for (int step = 0; more > 0; step++) {
    PetscCall(SkuaGridInterpolate(grid, values, coefficients));
    PetscCall(SkuaGridRefine(grid, values, *coefficients, tolerance, SKUA_REFINE_CHILDREN, &nodes));
    PetscCall(SkuaGridGetSizes(grid, NULL, &count, NULL));
    PetscCall(VecGetSize(nodes, &more));
    PetscCall(PetscPrintf(PETSC_COMM_WORLD, "step %d: %" PetscInt_FMT " nodes, %" PetscInt_FMT " more\n", step, count, more / parameters));
    if (more > 0) {
      PetscCall(SimulateAt(nodes, parameters, &added));
      PetscCall(SkuaGridAddNodes(grid, added, &values));
      PetscCall(VecDestroy(&added));
      PetscCall(VecDestroy(coefficients));
    }
    PetscCall(VecDestroy(&nodes));
  }
  PetscCall(VecDestroy(&values));
  PetscFunctionReturn(PETSC_SUCCESS);
}

static PetscErrorCode PrintStatistics(SkuaGrid grid, Vec coefficients)
{
  const char *const names[OUTPUTS] = {"mean of u", "u(1/2)"};
  PetscScalar       mean[OUTPUTS];
  PetscReal         variance[OUTPUTS], *first, *total;
  PetscInt          n;

  PetscFunctionBeginUser;
  PetscCall(SkuaGridGetSizes(grid, &n, NULL, NULL));
  PetscCall(PetscMalloc2(OUTPUTS * n, &first, OUTPUTS * n, &total));
  PetscCall(SkuaGridComputeMoments(grid, coefficients, mean, variance));
  PetscCall(SkuaGridComputeSobol(grid, coefficients, first, total));
  for (PetscInt o = 0; o < OUTPUTS; o++) {
    PetscCall(PetscPrintf(PETSC_COMM_WORLD, "%s: mean %.6f, deviation %.6f\n", names[o], (double)mean[o], sqrt(variance[o])));
    for (PetscInt j = 0; j < n; j++)
      PetscCall(PetscPrintf(PETSC_COMM_WORLD, "  p%" PetscInt_FMT ": first-order index %.4f, total %.4f\n", j + 1, (double)first[o * n + j],
                            (double)total[o * n + j]));
  }
  PetscCall(PetscFree2(first, total));
  PetscFunctionReturn(PETSC_SUCCESS);
}

/* The first parameter goes to the right, and the second up. A dot is darker where more nodes lie behind it. */
static PetscErrorCode Plot(SkuaGrid grid, const char *file)
{
  const PetscScalar *p;
  PetscInt           n, size;
  PetscViewer        svg;
  Vec                nodes;

  PetscFunctionBeginUser;
  PetscCall(SkuaGridGetSizes(grid, &n, NULL, NULL));
  PetscCall(SkuaGridCreateNodes(grid, &nodes));
  PetscCall(VecGetLocalSize(nodes, &size));
  PetscCall(PetscViewerASCIIOpen(PETSC_COMM_WORLD, file, &svg));
  PetscCall(PetscViewerASCIIPrintf(svg, "<svg xmlns='http://www.w3.org/2000/svg' viewBox='-1.1 -1.1 2.2 2.2' fill-opacity='0.3'>\n"));
  PetscCall(PetscViewerASCIIPushSynchronized(svg));
  PetscCall(VecGetArrayRead(nodes, &p));
  for (PetscInt i = 0; i < size; i += n)
    PetscCall(PetscViewerASCIISynchronizedPrintf(svg, "<circle cx='%.5f' cy='%.5f' r='0.015'/>\n", (double)p[i], n > 1 ? -p[i + 1] : 0.0));
  PetscCall(VecRestoreArrayRead(nodes, &p));
  PetscCall(PetscViewerFlush(svg));
  PetscCall(PetscViewerASCIIPopSynchronized(svg));
  PetscCall(PetscViewerASCIIPrintf(svg, "</svg>\n"));
  PetscCall(PetscViewerDestroy(&svg));
  PetscCall(VecDestroy(&nodes));
  PetscFunctionReturn(PETSC_SUCCESS);
}

int main(int argc, char **argv)
{
  char        saved[PETSC_MAX_PATH_LEN] = "study.grid", plot[PETSC_MAX_PATH_LEN] = "study.svg";
  PetscInt    parameters = 3;
  PetscReal   tolerance  = 1e-4;
  PetscViewer viewer;
  SkuaGrid    grid;
  Vec         coefficients;

  PetscCall(PetscInitialize(&argc, &argv, NULL, help));
  PetscCall(SkuaInitializePackage());
  PetscCall(GetIntOption("-parameters", &parameters, NULL));
  PetscCall(PetscOptionsGetReal(NULL, NULL, "-tolerance", &tolerance, NULL));
  PetscCall(PetscOptionsGetString(NULL, NULL, "-save", saved, sizeof(saved), NULL));
  PetscCall(PetscOptionsGetString(NULL, NULL, "-plot", plot, sizeof(plot), NULL));
  PetscCheck(tolerance > 0, PETSC_COMM_WORLD, PETSC_ERR_USER_INPUT, "-tolerance must be positive, or the refinement would not end");

  PetscCall(SkuaGridCreate(PETSC_COMM_WORLD, &grid));
  PetscCall(SkuaGridSetRule(grid, "localp", 3));
  PetscCall(SkuaGridSetDepth(grid, parameters, 2));
  PetscCall(SkuaGridSetFromOptions(grid));
  PetscCall(Refine(grid, tolerance, &coefficients));
  PetscCall(PrintStatistics(grid, coefficients));

  PetscCall(PetscViewerBinaryOpen(PETSC_COMM_WORLD, saved, FILE_MODE_WRITE, &viewer));
  PetscCall(SkuaGridSave(grid, coefficients, viewer));
  PetscCall(PetscViewerDestroy(&viewer));
  PetscCall(Plot(grid, plot));
  PetscCall(VecDestroy(&coefficients));
  PetscCall(SkuaGridDestroy(&grid));
  return PetscFinalize();
}
