/* The SkuaGrid object, and its settings. */
#include "grid/impl.h"

#include <petscviewer.h>

/* What all grids share. SkuaGridRegister() sets it, once for each PetscInitialize(). */
typedef struct {
  PetscClassId id;
} GridClass;

static GridClass grid_class;

PetscErrorCode SkuaGridRegister(void)
{
  return PetscClassIdRegister("SkuaGrid", &grid_class.id);
}

PetscErrorCode SkuaGridCheck(SkuaGrid grid)
{
  PetscFunctionBegin;
  PetscCheck(grid && grid->hdr.classid == grid_class.id, PETSC_COMM_SELF, PETSC_ERR_ARG_WRONG, "The grid is NULL, or is no SkuaGrid");
  PetscFunctionReturn(PETSC_SUCCESS);
}

PetscErrorCode SkuaGridCreate(MPI_Comm comm, SkuaGrid *grid)
{
  PetscFunctionBegin;
  PetscCheck(grid, PETSC_COMM_SELF, PETSC_ERR_ARG_NULL, "The grid's address is NULL");
  PetscCall(SkuaDeviceStart());
  PetscCall(PetscHeaderCreate(*grid, grid_class.id, "SkuaGrid", "Sparse grid", "Skua", comm, SkuaGridDestroy, SkuaGridView));
  PetscCall(SkuaGridSetRule(*grid, SkuaRuleNames[SKUA_LOCALP], 1));
  PetscFunctionReturn(PETSC_SUCCESS);
}

PetscErrorCode SkuaGridDestroy(SkuaGrid *address)
{
  SkuaGrid grid = address ? *address : NULL;

  PetscFunctionBegin;
  if (!grid) PetscFunctionReturn(PETSC_SUCCESS);
  PetscCall(SkuaGridCheck(grid));
  *address = NULL;
  if (--grid->hdr.refct > 0) PetscFunctionReturn(PETSC_SUCCESS);
  PetscCall(SkuaGridSetBox(grid, NULL, NULL));
  PetscCall(PetscFree(grid->axis_weights));
  PetscCall(PetscFree(grid->level_limits));
  PetscCall(PetscFree(grid->given.index));
  PetscCall(PetscHeaderDestroy(&grid));
  PetscFunctionReturn(PETSC_SUCCESS);
}

PetscErrorCode SkuaGridSetRule(SkuaGrid grid, const char name[], PetscInt order)
{
  SkuaRule rule       = {SKUA_RULE_COUNT, order};
  char     known[256] = "";

  PetscFunctionBegin;
  PetscCall(SkuaGridCheck(grid));
  for (int kind = 0, used = 0; kind < SKUA_RULE_COUNT; kind++) {
    if (name && !strcmp(name, SkuaRuleNames[kind])) rule.kind = (SkuaRuleKind)kind;
    used += snprintf(known + used, sizeof(known) - used, "%s%s", kind ? ", " : "", SkuaRuleNames[kind]);
  }
  PetscCheck(rule.kind < SKUA_RULE_COUNT, grid->hdr.comm, PETSC_ERR_ARG_UNKNOWN_TYPE, "There is no rule '%s'. The rules are: %s",
             name ? name : "", known);
  PetscCheck(SkuaRuleIsLocal(rule) ? order >= 0 && order <= 3 : rule.kind != SKUA_WAVELETS || order == 1, grid->hdr.comm,
             PETSC_ERR_ARG_OUTOFRANGE, "%s has no order %" PetscInt_FMT ", only %s", name, order, SkuaRuleIsLocal(rule) ? "0 to 3" : "1");
  PetscCall(SkuaGridReset(grid));
  PetscCall(PetscObjectChangeTypeName((PetscObject)grid, SkuaRuleNames[rule.kind]));
  grid->rule = rule;
  PetscFunctionReturn(PETSC_SUCCESS);
}

static PetscErrorCode CheckDimension(SkuaGrid grid, PetscInt dimension)
{
  PetscFunctionBegin;
  PetscCall(SkuaGridCheck(grid));
  PetscCheck(dimension > 0, grid->hdr.comm, PETSC_ERR_ARG_OUTOFRANGE, "The dimension, %" PetscInt_FMT ", is not positive", dimension);
  PetscCall(SkuaGridCheckDimension(grid, dimension));
  PetscCheck(!grid->lower || dimension == grid->dimension, grid->hdr.comm, PETSC_ERR_ARG_INCOMP,
             "The box has %" PetscInt_FMT " axes, not %" PetscInt_FMT ". Set the dimension before the box", grid->dimension, dimension);
  PetscCheck((!grid->axis_weights && !grid->level_limits) || dimension == grid->dimension, grid->hdr.comm, PETSC_ERR_ARG_INCOMP,
             "There are weights or limits for %" PetscInt_FMT " axes, not %" PetscInt_FMT ". Set the dimension before them",
             grid->dimension, dimension);
  PetscFunctionReturn(PETSC_SUCCESS);
}

PetscErrorCode SkuaGridSetDepth(SkuaGrid grid, PetscInt dimension, PetscInt depth)
{
  PetscFunctionBegin;
  PetscCall(CheckDimension(grid, dimension));
  PetscCheck(depth >= 0, grid->hdr.comm, PETSC_ERR_ARG_OUTOFRANGE, "The depth, %" PetscInt_FMT ", is negative", depth);
  PetscCall(SkuaGridReset(grid));
  PetscCall(PetscFree(grid->given.index));
  grid->given.count = 0;
  grid->dimension   = dimension;
  grid->depth       = depth;
  PetscFunctionReturn(PETSC_SUCCESS);
}

PetscErrorCode SkuaGridSetIndices(SkuaGrid grid, PetscInt dimension, PetscInt count, const PetscInt indices[])
{
  SKUA_HOST_SCOPED PetscInt *order = NULL;
  SKUA_INDICES(copy);

  PetscFunctionBegin;
  PetscCall(CheckDimension(grid, dimension));
  PetscCheck(count > 0 && indices, grid->hdr.comm, PETSC_ERR_ARG_OUTOFRANGE, "A grid needs at least one multi-index");
  PetscCall(SkuaIndicesCreate(dimension, count, &copy));
  PetscCall(PetscArraycpy(copy.index, indices, count * dimension));
  for (PetscInt i = 0; i < count * dimension; i++)
    PetscCheck(indices[i] >= 0, grid->hdr.comm, PETSC_ERR_ARG_OUTOFRANGE,
               "Multi-index %" PetscInt_FMT " has the negative number %" PetscInt_FMT, i / dimension, indices[i]);
  PetscCall(SkuaIndicesOrder(&copy, &order));
  for (PetscInt i = 1; i < count; i++)
    PetscCheck(SkuaIndexCompare(dimension, SkuaIndexAt(&copy, order[i - 1]), SkuaIndexAt(&copy, order[i])), grid->hdr.comm,
               PETSC_ERR_ARG_WRONG, "Multi-indices %" PetscInt_FMT " and %" PetscInt_FMT " are the same", order[i - 1], order[i]);
  PetscCall(SkuaGridSetDepth(grid, dimension, 0));
  grid->given = copy;
  copy.index  = NULL;
  PetscFunctionReturn(PETSC_SUCCESS);
}

PetscErrorCode SkuaGridSetFromOptions(SkuaGrid grid)
{
  char      rule[64];
  PetscBool resized[2];

  PetscFunctionBegin;
  PetscCall(SkuaGridCheck(grid));
  PetscInt order = grid->rule.order, dimension = grid->dimension, depth = grid->depth;
  PetscCall(PetscStrncpy(rule, SkuaRuleNames[grid->rule.kind], sizeof(rule)));
  PetscObjectOptionsBegin((PetscObject)grid);
  PetscCall(PetscOptionsString("-skua_grid_rule", "The rule for one axis", "SkuaGridSetRule", rule, rule, sizeof(rule), NULL));
  PetscCall(PetscOptionsInt("-skua_grid_order", "The order of local polynomials", "SkuaGridSetRule", order, &order, NULL));
  PetscCall(PetscOptionsInt("-skua_grid_dim", "The number of axes", "SkuaGridSetDepth", dimension, &dimension, &resized[0]));
  PetscCall(PetscOptionsInt("-skua_grid_depth", "The highest sum of a node's levels", "SkuaGridSetDepth", depth, &depth, &resized[1]));
  PetscOptionsEnd();
  PetscCall(SkuaGridSetRule(grid, rule, order));
  if (resized[0] || resized[1]) PetscCall(SkuaGridSetDepth(grid, dimension, depth));
  PetscCall(SkuaGridSetAxesFromOptions(grid));
  PetscFunctionReturn(PETSC_SUCCESS);
}

static PetscErrorCode ViewAxis(SkuaGrid grid, PetscInt j, PetscViewer viewer)
{
  const double a = grid->lower ? grid->lower[j] : 0, b = grid->lower ? grid->upper[j] : 0;

  PetscFunctionBegin;
  if (grid->lower && grid->rule.kind == SKUA_GAUSS_HERMITE)
    PetscCall(PetscViewerASCIIPrintf(viewer, "  axis %" PetscInt_FMT " has mean %g and deviation %g\n", j, (a + b) / 2, (b - a) / sqrt(8)));
  else if (grid->lower) PetscCall(PetscViewerASCIIPrintf(viewer, "  axis %" PetscInt_FMT " from %g to %g\n", j, a, b));
  if (grid->axis_weights)
    PetscCall(PetscViewerASCIIPrintf(viewer, "  axis %" PetscInt_FMT " has weight %" PetscInt_FMT "\n", j, grid->axis_weights[j]));
  if (SkuaGridLevelLimit(grid, j) < PETSC_MAX_INT)
    PetscCall(PetscViewerASCIIPrintf(viewer, "  axis %" PetscInt_FMT " ends at level %" PetscInt_FMT "\n", j, grid->level_limits[j]));
  PetscFunctionReturn(PETSC_SUCCESS);
}

PetscErrorCode SkuaGridView(SkuaGrid grid, PetscViewer viewer)
{
  PetscBool ascii, binary;

  PetscFunctionBegin;
  PetscCall(SkuaGridCheck(grid));
  if (!viewer) PetscCall(PetscViewerASCIIGetStdout(grid->hdr.comm, &viewer));
  PetscCall(PetscObjectTypeCompare((PetscObject)viewer, PETSCVIEWERASCII, &ascii));
  PetscCall(PetscObjectTypeCompare((PetscObject)viewer, PETSCVIEWERBINARY, &binary));
  if (binary) {
    PetscCall(SkuaGridSave(grid, NULL, viewer));
    PetscFunctionReturn(PETSC_SUCCESS);
  }
  PetscCheck(ascii, grid->hdr.comm, PETSC_ERR_SUP,
             "A grid cannot be written to a viewer of type %s, only described on an ASCII one or saved to a binary one",
             ((PetscObject)viewer)->type_name ? ((PetscObject)viewer)->type_name : "(not set)");
  PetscCall(SkuaGridSetUp(grid));
  PetscCall(PetscObjectPrintClassNamePrefixType((PetscObject)grid, viewer));
  if (SkuaRuleIsPiecewise(grid->rule)) PetscCall(PetscViewerASCIIPrintf(viewer, "  order %" PetscInt_FMT "\n", grid->rule.order));
  PetscCall(
      PetscViewerASCIIPrintf(viewer, "  %" PetscInt_FMT " nodes in dimension %" PetscInt_FMT "\n", grid->nodes.count, grid->dimension));
  if (!grid->given.count) PetscCall(PetscViewerASCIIPrintf(viewer, "  depth %" PetscInt_FMT "\n", grid->depth));
  for (PetscInt j = 0; j < grid->dimension; j++) PetscCall(ViewAxis(grid, j, viewer));
  PetscFunctionReturn(PETSC_SUCCESS);
}
