/* From a grid's settings to its nodes and bases. */
#include "grid/impl.h"

static PetscErrorCode DropDense(SkuaGrid grid)
{
  const skua_dense_basis *dense = &grid->dense;
  void *const on_device[]       = {dense->group, dense->node, dense->weight, dense->terms.slot, dense->first_term, dense->term_weight};

  PetscFunctionBegin;
  for (size_t k = 0; k < PETSC_STATIC_ARRAY_LENGTH(on_device); k++) SkuaCallDevice(grid, skua_free(on_device[k]));
  grid->dense = (skua_dense_basis){.group = NULL};
  PetscFunctionReturn(PETSC_SUCCESS);
}

PetscErrorCode SkuaGridReset(SkuaGrid grid)
{
  const skua_sparse_basis *sparse      = &grid->sparse;
  void *const              on_device[] = {grid->axes, sparse->tier, sparse->terms.slot, sparse->first, sparse->key, sparse->column};

  PetscFunctionBegin;
  for (size_t k = 0; k < PETSC_STATIC_ARRAY_LENGTH(on_device); k++) SkuaCallDevice(grid, skua_free(on_device[k]));
  PetscCall(DropDense(grid));
  PetscCall(PetscFree(grid->nodes.index));
  PetscCall(PetscFree(grid->positions));
  PetscCall(PetscFree(grid->tiers.index));
  PetscCall(PetscFree(grid->term));
  PetscCall(PetscFree(grid->proposed.index));
  grid->is_refined = PETSC_FALSE;
  grid->axes       = NULL;
  grid->sparse     = (skua_sparse_basis){.tier = NULL};
  grid->is_set_up  = PETSC_FALSE;
  PetscFunctionReturn(PETSC_SUCCESS);
}

/* Only local polynomials and wavelets refuse a point outside their domain. The other rules extrapolate. */
skua_axis SkuaGridAxis(SkuaGrid grid, PetscInt j, PetscBool with_box)
{
  const PetscBool bounded = SkuaRuleIsPiecewise(grid->rule);
  skua_axis       axis    = {-1, 1, 1, 0, 1};

  if (with_box && grid->lower) {
    const PetscReal a = grid->lower[j], b = grid->upper[j];

    axis = grid->rule.kind == SKUA_FOURIER ? (skua_axis){a, b, 1 / (b - a), a / (b - a), 1}
                                           : (skua_axis){a, b, 2 / (b - a), (b + a) / (b - a), 1};
  }
  return bounded ? axis : (skua_axis){-PETSC_MAX_REAL, PETSC_MAX_REAL, axis.scale, axis.shift, PETSC_MAX_REAL};
}

static PetscErrorCode UploadAxes(SkuaGrid grid)
{
  const PetscInt              d    = grid->dimension;
  SKUA_HOST_SCOPED skua_axis *axes = NULL;

  PetscFunctionBegin;
  PetscCall(PetscMalloc1(2 * (size_t)d, &axes));
  for (PetscInt j = 0; j < 2 * d; j++) axes[j] = SkuaGridAxis(grid, j % d, (PetscBool)(j < d));
  PetscCall(SkuaMallocCopy(grid, 2 * (size_t)d, axes, &grid->axes));
  PetscFunctionReturn(PETSC_SUCCESS);
}

PetscErrorCode SkuaGridSetUpDense(SkuaGrid grid)
{
  PetscFunctionBegin;
  if (grid->dense.functions) PetscFunctionReturn(PETSC_SUCCESS);
  const PetscErrorCode error = (SkuaRuleIsGlobal(grid->rule) ? SkuaGridSetUpTensors : SkuaGridSetUpHierarchy)(grid);
  if (error) PetscCall(DropDense(grid));
  PetscCall(error);
  grid->dense.functions  = grid->nodes.count;
  grid->dense.is_complex = grid->rule.kind == SKUA_FOURIER;
  PetscFunctionReturn(PETSC_SUCCESS);
}

static PetscErrorCode Build(SkuaGrid grid)
{
  const SkuaIndices *given = &grid->given;

  PetscFunctionBegin;
  PetscCall(SkuaGridCheckSize(grid));
  if (!SkuaRuleIsGlobal(grid->rule)) {
    if (given->count) {
      PetscCall(SkuaIndicesCreate(given->dimension, given->count, &grid->nodes));
      PetscCall(PetscArraycpy(grid->nodes.index, given->index, given->count * given->dimension));
    } else PetscCall(SkuaIndicesCreateFull(grid, grid->rule, &grid->nodes));
  }
  PetscCall((SkuaRuleIsLocal(grid->rule) ? SkuaGridSetUpTiers : SkuaGridSetUpDense)(grid));
  PetscCall(UploadAxes(grid));
  PetscFunctionReturn(PETSC_SUCCESS);
}

PetscErrorCode SkuaGridSetUp(SkuaGrid grid)
{
  PetscFunctionBegin;
  PetscCall(SkuaGridCheck(grid));
  if (grid->is_set_up) PetscFunctionReturn(PETSC_SUCCESS);
  PetscCheck(grid->dimension, grid->hdr.comm, PETSC_ERR_ORDER,
             "Call SkuaGridSetDepth() or SkuaGridSetIndices() first, or give -skua_grid_dim");
  const PetscErrorCode error = Build(grid);
  if (error) PetscCall(SkuaGridReset(grid));
  PetscCall(error);
  grid->is_set_up = PETSC_TRUE;
  skua_counters.evaluations++;
  PetscCall(PetscObjectViewFromOptions((PetscObject)grid, NULL, "-skua_grid_view"));
  PetscFunctionReturn(PETSC_SUCCESS);
}
