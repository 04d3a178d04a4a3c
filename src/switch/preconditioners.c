/* Wraps the preconditioners that can run on the device. Their set-up needs a visit of its own, because KSPSetUp() calls it after the
   method's set-up has returned, and a program may call it with no KSP at all. */
#include "switch/impl.h"

/* The data of each is just the table that it replaced. */
static const SkuaWrapper common, scattering;

/* Ranks that hand a solve over set its preconditioner up on their hosts. */
static PetscErrorCode SetUp(PC pc, PetscBool anew, PetscErrorCode (*setup)(PC))
{
  SkuaPlacement placement;
  SkuaVisit     visit;

  PetscFunctionBegin;
  PetscCall(SkuaPlacePCSetUp(pc, anew, &placement));
  PetscCall(SkuaVisitBegin(&visit, pc, (PetscBool)(!placement.obstacle.kind && !placement.group), SKUA_NOT_SOLVING));
  PetscErrorCode error = SkuaTakePC(pc);
  if (!error) error = setup(pc);
  PetscCall(SkuaVisitEnd(&visit, error));
  PetscFunctionReturn(PETSC_SUCCESS);
}

static PetscErrorCode PCSetUp_Skua(PC pc)
{
  const struct _PCOps *standard;

  PetscFunctionBegin;
  PetscCall(SkuaGetWrapperData(pc, &common, &standard));
  PetscCall(SetUp(pc, (PetscBool)(pc->flag != SAME_NONZERO_PATTERN), standard->setup));
  PetscCall(SkuaRewrap(pc)); /* some types choose their other operations in their set-up */
  PetscCall(SkuaPCPrepare(pc, PETSC_FALSE));
  PetscFunctionReturn(PETSC_SUCCESS);
}

static PetscErrorCode PCSetUpOnBlocks_Skua(PC pc)
{
  const struct _PCOps *standard;

  PetscFunctionBegin;
  PetscCall(SkuaGetWrapperData(pc, &common, &standard));
  PetscCall(SetUp(pc, PETSC_FALSE, standard->setuponblocks));
  PetscCall(SkuaPCPrepare(pc, PETSC_TRUE));
  PetscFunctionReturn(PETSC_SUCCESS);
}

/* A method's vectors all pass through here before long, so those that it made on the host are adopted before they are used there. */
static PetscErrorCode Apply(PC pc, PetscBool transposed, Vec x, Vec y)
{
  const struct _PCOps *standard;

  PetscFunctionBegin;
  PetscCall(SkuaGetWrapperData(pc, &common, &standard));
  if (SkuaVecGetRegime().solving) {
    PetscCall(SkuaVecAdopt(x));
    PetscCall(SkuaVecAdopt(y));
  }
  PetscCall((transposed ? standard->applytranspose : standard->apply)(pc, x, y));
  PetscFunctionReturn(PETSC_SUCCESS);
}

static PetscErrorCode PCApply_Skua(PC pc, Vec x, Vec y)
{
  return Apply(pc, PETSC_FALSE, x, y);
}

static PetscErrorCode PCApplyTranspose_Skua(PC pc, Vec x, Vec y)
{
  return Apply(pc, PETSC_TRUE, x, y);
}

PetscErrorCode SkuaPCUnwrapAndDestroy(PC pc)
{
  PetscFunctionBegin;
  PetscCall(SkuaUnwrap(pc));
  PetscTryTypeMethod(pc, destroy);
  PetscFunctionReturn(PETSC_SUCCESS);
}

/* For the types that scatter to solvers of their own. Inside a solve on the device, they stay there. If the program applies one itself,
   it goes to the device only with vectors of type skua. */
static PetscErrorCode ApplyScattering(PC pc, PetscBool transposed, Vec x, Vec y)
{
  const PetscBool      in_solve = (PetscBool)(SkuaVecGetRegime().awake && SkuaVecGetRegime().solving);
  SkuaSearch           search   = {.group = NULL};
  const struct _PCOps *standard;
  SkuaVisit            visit;

  PetscFunctionBegin;
  PetscCall(SkuaGetWrapperData(pc, &scattering, &standard));
  PetscErrorCode (*const apply)(PC, Vec, Vec) = transposed ? standard->applytranspose : standard->apply;
  const PetscBool named                       = (PetscBool)(!in_solve && SkuaVecIsAttached(x) && SkuaVecIsAttached(y));
  if (named) PetscCall(SkuaSearchPC(pc, PETSC_FALSE, &search));
  if (!in_solve && (!named || search.found.kind)) {
    PetscCall(apply(pc, x, y));
    PetscFunctionReturn(PETSC_SUCCESS);
  }
  PetscCall(SkuaVisitBegin(&visit, pc, PETSC_TRUE, SKUA_SOLVING));
  PetscErrorCode error  = in_solve ? PETSC_SUCCESS : SkuaTakePC(pc);
  SkuaVecRegime  regime = SkuaVecGetRegime();
  regime.lazy_arrays    = PETSC_TRUE; /* for this visit, and not for those inside it */
  SkuaVecSetRegime(regime);
  if (!error) error = apply(pc, x, y);
  PetscCall(SkuaVisitEnd(&visit, error));
  PetscFunctionReturn(PETSC_SUCCESS);
}

static PetscErrorCode PCApply_Scattering(PC pc, Vec x, Vec y)
{
  return ApplyScattering(pc, PETSC_FALSE, x, y);
}

static PetscErrorCode PCApplyTranspose_Scattering(PC pc, Vec x, Vec y)
{
  return ApplyScattering(pc, PETSC_TRUE, x, y);
}

static const struct _PCOps common_operations     = {.setup          = PCSetUp_Skua,
                                                    .setuponblocks  = PCSetUpOnBlocks_Skua,
                                                    .apply          = PCApply_Skua,
                                                    .applytranspose = PCApplyTranspose_Skua,
                                                    .destroy        = SkuaPCUnwrapAndDestroy};
static const struct _PCOps scattering_operations = {.apply = PCApply_Scattering, .applytranspose = PCApplyTranspose_Scattering};

static const SkuaWrapper common     = {SKUA_WRAPPER(common_operations, struct _PCOps)};
static const SkuaWrapper scattering = {SKUA_WRAPPER(scattering_operations, struct _PCOps)};

PetscErrorCode SkuaWrapPreconditioners(void)
{
  const PCType all[]        = {PCNONE, PCJACOBI, PCPBJACOBI, PCSOR,        PCILU,     PCICC, PCMG,
                               PCGAMG, PCSKUAMG, PCKSP,      PCFIELDSPLIT, PCBJACOBI, PCASM, PCGASM};
  const PCType scatterers[] = {PCFIELDSPLIT, PCBJACOBI, PCASM};

  PetscFunctionBegin;
  for (size_t k = 0; k < PETSC_STATIC_ARRAY_LENGTH(all); k++) PetscCall(SkuaWrapType(&PCList, all[k], &common));
  for (size_t k = 0; k < PETSC_STATIC_ARRAY_LENGTH(scatterers); k++) PetscCall(SkuaWrapType(&PCList, scatterers[k], &scattering));
  PetscFunctionReturn(PETSC_SUCCESS);
}
