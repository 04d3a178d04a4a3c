#include "halo/moves.h"

PetscErrorCode SkuaMovesCreate(PetscInt count, const PetscInt source[], const PetscInt target[], skua_moves *moves)
{
  SKUA_HOST_SCOPED PetscInt *next = NULL, *targets = NULL, *start = NULL, *sources = NULL;
  PetscInt                   range = 0, used = 0;

  PetscFunctionBegin;
  for (PetscInt k = 0; k < count; k++) range = PetscMax(range, target[k] + 1);
  PetscCall(PetscCalloc1(range, &next));
  PetscCall(PetscMalloc1(count, &targets));
  PetscCall(PetscCalloc1(count + 1, &start));
  PetscCall(PetscMalloc1(count, &sources));
  for (PetscInt k = 0; k < count; k++) next[target[k]]++;
  for (PetscInt t = 0; t < range; t++) {
    if (!next[t]) continue;
    targets[used]   = t;
    start[used + 1] = start[used] + next[t];
    next[t]         = start[used++];
  }
  for (PetscInt k = 0; k < count; k++) sources[next[target[k]]++] = source ? source[k] : k;
  moves->targets = used;
  PetscCall(SkuaMallocCopy(NULL, used, targets, &moves->target));
  PetscCall(SkuaMallocCopy(NULL, count, sources, &moves->source));
  if (used < count) PetscCall(SkuaMallocCopy(NULL, used + 1, start, &moves->start));
  PetscFunctionReturn(PETSC_SUCCESS);
}

PetscErrorCode SkuaMovesDestroy(skua_moves *moves)
{
  PetscFunctionBegin;
  PetscCall(SkuaFree(moves->target));
  PetscCall(SkuaFree(moves->start));
  PetscCall(SkuaFree(moves->source));
  PetscFunctionReturn(PETSC_SUCCESS);
}
