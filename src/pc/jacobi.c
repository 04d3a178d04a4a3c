/* Jacobi keeps its diagonal in private data, and may have made it for a solve on the host. Its application runs none of the program's code,
   so the operands that it multiplies are safe to adopt. */
#include "pc/pc.h"
#include "vec/borrow/adoption.h"

static const SkuaWrapper wrapper;

/* Also its transpose. */
static PetscErrorCode PCApply_Jacobi(PC pc, Vec x, Vec y)
{
  const SkuaVecRegime  outside = SkuaVecGetRegime();
  SkuaVecRegime        inside  = outside;
  const struct _PCOps *standard;

  PetscFunctionBegin;
  PetscCall(SkuaGetWrapperData(pc, &wrapper, &standard));
  inside.adopts_factors = outside.solving;
  SkuaVecSetRegime(inside);
  const PetscErrorCode error = standard->apply(pc, x, y);
  SkuaVecSetRegime(outside);
  PetscCall(error);
  PetscFunctionReturn(PETSC_SUCCESS);
}

static const struct _PCOps operations = {.apply = PCApply_Jacobi, .applytranspose = PCApply_Jacobi};
static const SkuaWrapper   wrapper    = {SKUA_WRAPPER(operations, struct _PCOps)};

PetscErrorCode SkuaWrapJacobi(void)
{
  return SkuaWrapType(&PCList, PCJACOBI, &wrapper);
}
