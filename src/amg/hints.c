/* The block size and the near null space, as the kernels take them. */
#include "amg/impl.h"

/* On stretched bilinear elements the couplings that mislead are just over a quarter of the largest. Those within a component of elasticity
   differ about as much with no stretching, and taking them for weak only adds levels. */
static const PetscReal scalar_threshold = 0.3, system_threshold = 0.15;

static PetscErrorCode CopyMode(Vec mode, PetscScalar *to)
{
  PetscScalar *from;

  PetscFunctionBegin;
  PetscCall(SkuaVecOpen(mode, SKUA_READ, &from));
  SkuaCallDevice(mode, skua_start_copy(to, from, (size_t)mode->map->n * sizeof(*to)));
  PetscCall(SkuaVecClose(mode, SKUA_READ, &from));
  PetscFunctionReturn(PETSC_SUCCESS);
}

/* The constant comes first, since the later modes give way to the earlier. It needs no fitting by itself. */
static PetscErrorCode TakeModes(MatNullSpace space, PetscLayout map, skua_amg_modes *modes)
{
  PetscBool  has_constant = PETSC_FALSE;
  PetscInt   count        = 0;
  const Vec *vectors;

  PetscFunctionBegin;
  if (space) PetscCall(MatNullSpaceGetVecs(space, &has_constant, &count, &vectors));
  if (!count) PetscFunctionReturn(PETSC_SUCCESS);
  const int first = has_constant ? 1 : 0;
  *modes          = (skua_amg_modes){.count = (int)PetscMin(first + count, SKUA_AMG_MOST_MODES), .stride = map->n};
  PetscCall(SkuaMalloc(space, (size_t)modes->count * map->n, &modes->value));
  if (has_constant) SkuaCallDevice(space, skua_elementwise(map->n, &(skua_operation){SKUA_SET, modes->value, .factor = {1}}));
  for (int m = first; m < modes->count; m++) {
    PetscCall(SkuaVecCheckSizes(vectors[m - first], map, "A vector of the near null space", "rows"));
    if (map->n) PetscCall(CopyMode(vectors[m - first], modes->value + (size_t)m * map->n));
  }
  PetscFunctionReturn(PETSC_SUCCESS);
}

PetscErrorCode SkuaAMGTakeHints(SkuaAMG amg, SkuaAMGHints hints, SkuaAMGFront *front)
{
  const PetscLayout map = front->A->rmap;

  PetscFunctionBegin;
  PetscCall(TakeModes(hints.modes, map, &front->modes));
  amg->is_system = (PetscBool)(hints.block_size > 1 || front->modes.count > 1);
  if (amg->settings.threshold < 0) amg->settings.threshold = amg->is_system ? system_threshold : scalar_threshold;
  if (!amg->is_system) PetscFunctionReturn(PETSC_SUCCESS);
  PetscCall(SkuaMalloc(NULL, map->n, &front->component));
  SkuaCallDevice(NULL, skua_amg_find_components(map->n, hints.block_size, front->modes, front->component));
  PetscFunctionReturn(PETSC_SUCCESS);
}
