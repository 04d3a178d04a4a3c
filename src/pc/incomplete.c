/* PCILU and PCICC take Skua's factors by default. The blocks of a parallel matrix and borrowed matrices are named seqaij, so the
   matrix's type cannot decide that. */
#include "switch/switch.h"

#define STATE "Skua_PCIncomplete"

typedef struct {
  PetscErrorCode (*setup)(PC), (*view)(PC, PetscViewer); /* PETSc's */
  PetscBool by_default;                                  /* the program named no package. PETSc fills that in during the first set-up. */
} Incomplete;

static PetscErrorCode (*standard_create[2])(PC); /* ILU, ICC */

static PetscErrorCode GetState(PC pc, Incomplete **state)
{
  return SkuaObjectEnsureData((PetscObject)pc, STATE, sizeof(**state), NULL, state);
}

/* Whether it is Skua's package, or has yet to choose. */
static PetscErrorCode MayUseDevice(PC pc, Incomplete *state, PetscBool *may)
{
  MatSolverType package;

  PetscFunctionBegin;
  PetscCall(PCFactorGetMatSolverType(pc, &package));
  if (!pc->setupcalled && !package) state->by_default = PETSC_TRUE;
  else if (!pc->setupcalled || (package && strcmp(package, MATSOLVERPETSC) != 0 && strcmp(package, MATSOLVERSKUA) != 0))
    state->by_default = PETSC_FALSE;
  *may = (PetscBool)(state->by_default || (package && !strcmp(package, MATSOLVERSKUA)));
  PetscFunctionReturn(PETSC_SUCCESS);
}

PetscErrorCode SkuaPCLocateFactor(PC pc, SkuaObstacleKind *kind)
{
  PetscBool   on_device, in_place, narrow = PETSC_FALSE, is_aij;
  PetscInt    levels;
  Incomplete *state;
  Mat         F;

  PetscFunctionBegin;
  PetscCall(GetState(pc, &state));
  PetscCall(MayUseDevice(pc, state, &on_device));
  PetscCall(PCFactorGetLevels(pc, &levels));
  PetscCall(PCFactorGetUseInPlace(pc, &in_place));
  PetscCall(PetscObjectTypeCompareAny((PetscObject)pc->pmat, &is_aij, MATSEQAIJ, MATSEQAIJSKUA, ""));
  if (levels > 0 || in_place || !is_aij) on_device = PETSC_FALSE;
  else if (on_device && pc->setupcalled && skua_settings.separate && pc->pmat->rmap->n) {
    PetscCall(PCFactorGetMatrix(pc, &F));
    PetscCall(SkuaFactorLocate(F, &on_device, &narrow));
  }
  *kind = on_device ? SKUA_NO_OBSTACLE : narrow ? SKUA_NARROW : levels > 0 ? SKUA_FILL : SKUA_HOST_PRECONDITIONER;
  PetscFunctionReturn(PETSC_SUCCESS);
}

/* For any name but seqaij, PCILU changes its shift. */
static PetscErrorCode PCSetUp_Incomplete(PC pc)
{
  SkuaFactorDefault choice = SKUA_FACTOR_ON_HOST;
  SkuaDisguise      disguise;
  Incomplete       *state;
  PetscBool         may;

  PetscFunctionBegin;
  PetscCall(GetState(pc, &state));
  PetscCall(MayUseDevice(pc, state, &may));
  if (may && SkuaMatHasSkuaVectors(pc->pmat)) choice = SKUA_FACTOR_AS_SKUA;
  else if (may && SkuaCurrentNesting() == SKUA_INSIDE_DEVICE) choice = SKUA_FACTOR_AS_PETSC;
  const SkuaFactorDefault before = SkuaFactorSetDefault(choice);
  PetscCall(SkuaMatHideName(pc->pmat, &disguise));
  const PetscErrorCode error = state->setup(pc);
  PetscCall(SkuaMatUndisguise(&disguise));
  SkuaFactorSetDefault(before);
  PetscCall(error);
  PetscFunctionReturn(PETSC_SUCCESS);
}

/* A view changes only if the program asked for the package. */
static PetscErrorCode PCView_Incomplete(PC pc, PetscViewer viewer)
{
  Incomplete *state;

  PetscFunctionBegin;
  PetscCall(GetState(pc, &state));
  SkuaFactorHideName(state->by_default);
  const PetscErrorCode error = state->view(pc, viewer);
  SkuaFactorHideName(PETSC_FALSE);
  PetscCall(error);
  PetscFunctionReturn(PETSC_SUCCESS);
}

static PetscErrorCode PCCreate_Incomplete(PC pc)
{
  Incomplete *state;

  PetscFunctionBegin;
  PetscCall(standard_create[!strcmp(pc->hdr.type_name, PCICC)](pc));
  PetscCall(GetState(pc, &state));
  *state         = (Incomplete){pc->ops->setup, pc->ops->view, PETSC_FALSE};
  pc->ops->setup = PCSetUp_Incomplete;
  pc->ops->view  = PCView_Incomplete;
  PetscFunctionReturn(PETSC_SUCCESS);
}

PetscErrorCode SkuaRegisterIncomplete(void)
{
  const PCType types[] = {PCILU, PCICC};

  PetscFunctionBegin;
  for (int k = 0; k < 2; k++) {
    PetscCall(PetscFunctionListFind(PCList, types[k], &standard_create[k]));
    PetscCall(PCRegister(types[k], PCCreate_Incomplete));
  }
  PetscFunctionReturn(PETSC_SUCCESS);
}
