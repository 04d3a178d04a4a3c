/* PCILU and PCICC take Skua's factors by default. The blocks of a parallel matrix and borrowed matrices are named seqaij, so the
   matrix's type cannot decide that. */
#include "mat/factor/factor.h"
#include "pc/pc.h"
#include "vec/borrow/adoption.h"

typedef struct {
  struct _PCOps standard;
  PetscBool     by_default; /* the program had named no package by the first set-up, in which PETSc fills one in */
} Incomplete;

static const SkuaWrapper wrapper;

/* Whether the package is Skua's, or is left to Skua. */
static PetscErrorCode MayUseDevice(PC pc, Incomplete *state, PetscBool *may)
{
  MatSolverType package;

  PetscFunctionBegin;
  PetscCall(PCFactorGetMatSolverType(pc, &package));
  const PetscBool is_skuas = (PetscBool)(package && !strcmp(package, MATSOLVERSKUA));
  if (!package) state->by_default = PETSC_TRUE;
  else if (!is_skuas && strcmp(package, MATSOLVERPETSC) != 0) state->by_default = PETSC_FALSE;
  *may = (PetscBool)(state->by_default || is_skuas);
  PetscFunctionReturn(PETSC_SUCCESS);
}

/* By the settings alone. */
static PetscErrorCode GetFitOfSettings(PC pc, SkuaIncompleteFit *fit)
{
  PetscBool   may = PETSC_FALSE, in_place, is_icc, has_format;
  PetscInt    levels;
  Incomplete *state;

  PetscFunctionBegin;
  PetscCall(SkuaGetWrapperData(pc, &wrapper, &state));
  if (state) PetscCall(MayUseDevice(pc, state, &may));
  PetscCall(PCFactorGetLevels(pc, &levels));
  PetscCall(PCFactorGetUseInPlace(pc, &in_place));
  PetscCall(PetscObjectTypeCompare((PetscObject)pc, PCICC, &is_icc));
  PetscCall(
      PetscObjectTypeCompareAny((PetscObject)pc->pmat, &has_format, MATSEQAIJ, MATSEQAIJSKUA, MATSEQBAIJ, is_icc ? MATSEQSBAIJ : "", ""));
  if (!may || in_place || !has_format) *fit = SKUA_INCOMPLETE_UNSUITED;
  else if (levels > 0 && SkuaFactorHasOtherFill(pc->pmat, is_icc ? MAT_FACTOR_ICC : MAT_FACTOR_ILU)) *fit = SKUA_INCOMPLETE_FILLED;
  else *fit = SKUA_INCOMPLETE_FITS;
  PetscFunctionReturn(PETSC_SUCCESS);
}

/* Where the device is the host, PETSc's own factor is the one to use. */
static PetscBool HasFactorToPlace(PC pc)
{
  return (PetscBool)(pc->setupcalled && skua_settings.separate && pc->pmat->rmap->n);
}

PetscErrorCode SkuaPCIncompleteGetFit(PC pc, PetscBool anew, SkuaIncompleteFit *fit)
{
  const PetscBool changed = SkuaPCMatrixHasChanged(pc);
  SkuaFactorPlace place;
  Mat             F;

  PetscFunctionBegin;
  PetscCall(GetFitOfSettings(pc, fit));
  if (*fit != SKUA_INCOMPLETE_FITS || anew || !HasFactorToPlace(pc)) PetscFunctionReturn(PETSC_SUCCESS);
  if (changed && !pc->reusepreconditioner && pc->pmat->nonzerostate != SKUA_PC_SEEN_NONZERO_STATE(pc)) PetscFunctionReturn(PETSC_SUCCESS);
  PetscCall(PCFactorGetMatrix(pc, &F));
  /* A factor that is kept from older values cannot be made again. */
  PetscCall(SkuaFactorLocate(F, changed && pc->reusepreconditioner ? NULL : pc->pmat, &place));
  if (place == SKUA_FACTOR_NARROW) *fit = SKUA_INCOMPLETE_NARROW;
  if (place == SKUA_FACTOR_UNSUITED) *fit = SKUA_INCOMPLETE_UNSUITED;
  PetscFunctionReturn(PETSC_SUCCESS);
}

static PetscErrorCode MoveFactor(PC pc, PetscBool *moved)
{
  SkuaIncompleteFit fit;
  SkuaFactorPlace   place;
  Mat               F;

  PetscFunctionBegin;
  *moved = PETSC_FALSE;
  if (!HasFactorToPlace(pc)) PetscFunctionReturn(PETSC_SUCCESS);
  PetscCall(PCFactorGetMatrix(pc, &F));
  PetscCall(SkuaFactorLocate(F, NULL, &place));
  if (place == SKUA_FACTOR_ON_DEVICE) PetscFunctionReturn(PETSC_SUCCESS);
  PetscCall(GetFitOfSettings(pc, &fit));
  if (fit == SKUA_INCOMPLETE_FITS) PetscCall(SkuaFactorLocate(F, pc->pmat, &place));
  *moved = (PetscBool)(place == SKUA_FACTOR_MOVABLE);
  if (*moved) PetscCall(SkuaFactorMoveToDevice(F, pc->pmat));
  PetscFunctionReturn(PETSC_SUCCESS);
}

/* PETSc never factors again after a failure. One for an Inf or NaN is Skua's own, and must not outlast the values that caused it. */
static PetscErrorCode ForgetNonFiniteFactor(PC pc)
{
  Mat F;

  PetscFunctionBegin;
  if (!pc->setupcalled || pc->failedreason != PC_FACTOR_OTHER) PetscFunctionReturn(PETSC_SUCCESS);
  PetscCall(PCFactorGetMatrix(pc, &F));
  PetscCall(MatFactorClearError(F));
  PetscFunctionReturn(PETSC_SUCCESS);
}

/* The matrix passes for seqaij meanwhile, because PCILU changes its shift for any other name. */
static PetscErrorCode PCSetUp_Incomplete(PC pc)
{
  SkuaFactorDefault choice = SKUA_FACTOR_ON_HOST;
  SkuaDisguise      disguise;
  Incomplete       *state;
  PetscBool         may, moved;

  PetscFunctionBegin;
  PetscCall(SkuaGetWrapperData(pc, &wrapper, &state));
  PetscCall(ForgetNonFiniteFactor(pc));
  PetscCall(MayUseDevice(pc, state, &may));
  if (may && SkuaMatHasSkuaVectors(pc->pmat)) choice = SKUA_FACTOR_AS_SKUA;
  else if (may && SkuaVecGetRegime().awake) choice = SKUA_FACTOR_AS_PETSC;
  if (choice != SKUA_FACTOR_ON_HOST && pc->flag == SAME_NONZERO_PATTERN) PetscCall(MoveFactor(pc, &moved));
  PetscCall(SkuaMatSetFactorDefault(pc->pmat, choice));
  PetscCall(SkuaMatHideName(pc->pmat, &disguise));
  const PetscErrorCode error = state->standard.setup(pc);
  PetscCall(SkuaMatUndisguise(&disguise));
  PetscCall(SkuaMatSetFactorDefault(pc->pmat, SKUA_FACTOR_ON_HOST));
  PetscCall(error);
  PetscFunctionReturn(PETSC_SUCCESS);
}

PetscErrorCode SkuaPCIncompleteMoveToDevice(PC pc)
{
  PetscBool   moved = PETSC_FALSE;
  Incomplete *state;

  PetscFunctionBegin;
  PetscCall(SkuaGetWrapperData(pc, &wrapper, &state));
  if (state && !SkuaPCMatrixHasChanged(pc)) PetscCall(MoveFactor(pc, &moved));
  if (!moved) PetscFunctionReturn(PETSC_SUCCESS);
  pc->flag = SAME_NONZERO_PATTERN;
  PetscCall(PCSetUp_Incomplete(pc));
  PetscFunctionReturn(PETSC_SUCCESS);
}

/* A view names the package "skua" only if the program asked for it. */
static PetscErrorCode PCView_Incomplete(PC pc, PetscViewer viewer)
{
  Incomplete *state;
  Mat         F = NULL;

  PetscFunctionBegin;
  PetscCall(SkuaGetWrapperData(pc, &wrapper, &state));
  if (pc->setupcalled && state->by_default) PetscCall(PCFactorGetMatrix(pc, &F));
  if (F) PetscCall(SkuaFactorHideName(F, PETSC_TRUE));
  const PetscErrorCode error = state->standard.view(pc, viewer);
  if (F) PetscCall(SkuaFactorHideName(F, PETSC_FALSE));
  PetscCall(error);
  PetscFunctionReturn(PETSC_SUCCESS);
}

static const struct _PCOps operations = {.setup = PCSetUp_Incomplete, .view = PCView_Incomplete};
static const SkuaWrapper   wrapper    = {SKUA_WRAPPER(operations, Incomplete)};

PetscErrorCode SkuaWrapIncomplete(void)
{
  PetscFunctionBegin;
  PetscCall(SkuaWrapType(&PCList, PCILU, &wrapper));
  PetscCall(SkuaWrapType(&PCList, PCICC, &wrapper));
  PetscFunctionReturn(PETSC_SUCCESS);
}
