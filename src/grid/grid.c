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
  PetscCheck(SkuaRuleIsLocal(rule) ? order >= 0 && order <= 2 : rule.kind != SKUA_WAVELETS || order == 1, grid->hdr.comm,
             PETSC_ERR_ARG_OUTOFRANGE, "%s has no order %" PetscInt_FMT ", only %s", name, order,
             SkuaRuleIsLocal(rule) ? "0, 1 and 2" : "1");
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

PetscErrorCode SkuaGridSetBox(SkuaGrid grid, const PetscReal lower[], const PetscReal upper[])
{
  PetscFunctionBegin;
  PetscCall(SkuaGridCheck(grid));
  PetscCheck(!lower == !upper, grid->hdr.comm, PETSC_ERR_ARG_NULL, "A box needs both its lower and its upper corner");
  PetscCheck(!lower || grid->dimension, grid->hdr.comm, PETSC_ERR_ORDER, "Set the dimension before the box");
  for (PetscInt j = 0; lower && j < grid->dimension; j++) {
    const PetscReal width = upper[j] - lower[j];

    PetscCheck(width > 0 && isfinite(width) && isfinite(2 / width) && isfinite(upper[j] + lower[j]), grid->hdr.comm,
               PETSC_ERR_ARG_OUTOFRANGE, "The box is empty or not finite: axis %" PetscInt_FMT " goes from %g to %g", j, (double)lower[j],
               (double)upper[j]);
  }
  PetscCall(SkuaGridReset(grid));
  PetscCall(PetscFree2(grid->lower, grid->upper));
  grid->lower = grid->upper = NULL;
  if (!lower) PetscFunctionReturn(PETSC_SUCCESS);
  PetscCall(PetscMalloc2(grid->dimension, &grid->lower, grid->dimension, &grid->upper));
  PetscCall(PetscArraycpy(grid->lower, lower, grid->dimension));
  PetscCall(PetscArraycpy(grid->upper, upper, grid->dimension));
  PetscFunctionReturn(PETSC_SUCCESS);
}

/* One number stands for all axes. A corner that is not given stays as it is. */
static PetscErrorCode ReadBox(SkuaGrid grid)
{
  const char *const           names[] = {"-skua_grid_lower", "-skua_grid_upper"};
  const PetscInt              d       = grid->dimension;
  SKUA_HOST_SCOPED PetscReal *corners = NULL;
  PetscBool                   given[2];

  PetscFunctionBegin;
  for (int c = 0; c < 2; c++) PetscCall(PetscOptionsHasName(grid->hdr.options, grid->hdr.prefix, names[c], &given[c]));
  if (!given[0] && !given[1]) PetscFunctionReturn(PETSC_SUCCESS);
  PetscCall(PetscMalloc1(2 * ((size_t)d + 1), &corners));
  for (int c = 0; c < 2; c++) {
    const PetscReal *before = c ? grid->upper : grid->lower, usual = c ? 1 : grid->rule.kind == SKUA_FOURIER ? 0 : -1;
    PetscReal       *corner = corners + c * (d + 1);
    PetscInt         count  = d + 1;

    PetscCall(PetscOptionsGetRealArray(grid->hdr.options, grid->hdr.prefix, names[c], corner, &count, NULL));
    PetscCheck(!given[c] || count == 1 || count == d, grid->hdr.comm, PETSC_ERR_ARG_SIZ,
               "%s takes one number, or one for each of the %" PetscInt_FMT " axes", names[c], d);
    for (PetscInt j = given[c] ? count : 0; j < d; j++) corner[j] = given[c] ? corner[0] : before ? before[j] : usual;
  }
  PetscCall(SkuaGridSetBox(grid, corners, corners + d + 1));
  PetscFunctionReturn(PETSC_SUCCESS);
}

PetscErrorCode SkuaGridSetFromOptions(SkuaGrid grid)
{
  char      rule[64], corner[2];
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
  PetscCall(PetscOptionsString("-skua_grid_lower", "The box's lower corner", "SkuaGridSetBox", "", corner, sizeof(corner), NULL));
  PetscCall(PetscOptionsString("-skua_grid_upper", "The box's upper corner", "SkuaGridSetBox", "", corner, sizeof(corner), NULL));
  PetscOptionsEnd();
  PetscCall(SkuaGridSetRule(grid, rule, order));
  if (resized[0] || resized[1]) PetscCall(SkuaGridSetDepth(grid, dimension, depth));
  PetscCall(ReadBox(grid));
  PetscFunctionReturn(PETSC_SUCCESS);
}

PetscErrorCode SkuaGridView(SkuaGrid grid, PetscViewer viewer)
{
  PetscBool ascii;

  PetscFunctionBegin;
  PetscCall(SkuaGridCheck(grid));
  if (!viewer) PetscCall(PetscViewerASCIIGetStdout(grid->hdr.comm, &viewer));
  PetscCall(PetscObjectTypeCompare((PetscObject)viewer, PETSCVIEWERASCII, &ascii));
  PetscCheck(ascii, grid->hdr.comm, PETSC_ERR_SUP,
             "A grid cannot be written to a viewer of type %s, only described on an ASCII one. To keep a grid, store its rule, its box and "
             "its depth or multi-indices",
             ((PetscObject)viewer)->type_name ? ((PetscObject)viewer)->type_name : "(not set)");
  PetscCall(SkuaGridSetUp(grid));
  PetscCall(PetscObjectPrintClassNamePrefixType((PetscObject)grid, viewer));
  if (grid->rule.kind <= SKUA_WAVELETS) PetscCall(PetscViewerASCIIPrintf(viewer, "  order %" PetscInt_FMT "\n", grid->rule.order));
  PetscCall(
      PetscViewerASCIIPrintf(viewer, "  %" PetscInt_FMT " nodes in dimension %" PetscInt_FMT "\n", grid->nodes.count, grid->dimension));
  if (!grid->given.count) PetscCall(PetscViewerASCIIPrintf(viewer, "  depth %" PetscInt_FMT "\n", grid->depth));
  for (PetscInt j = 0; grid->lower && j < grid->dimension; j++)
    PetscCall(
        PetscViewerASCIIPrintf(viewer, "  axis %" PetscInt_FMT " from %g to %g\n", j, (double)grid->lower[j], (double)grid->upper[j]));
  PetscFunctionReturn(PETSC_SUCCESS);
}
