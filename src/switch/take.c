/* What a solver needs on the device. Matrices are borrowed for the whole stay, so that each is compared with its mirror once. The vectors
   that PETSc's headers show are adopted here, and those in a type's private data at their first multiply or preconditioner. */
#include "mat/borrow/borrow.h"
#include "switch/impl.h"

#include <petsc/private/pcasmimpl.h>
#include <petsc/private/pcmgimpl.h>

static PetscBool LeadsItsStay(const SkuaVisit *visit)
{
  return (PetscBool)(visit->leader == visit);
}

/* A vector that is awake inside a stay has been taken already. */
static PetscErrorCode BorrowVector(Vec v, void *visit)
{
  const SkuaVecMode mode = SkuaVecGetMode(v);

  if (mode == SKUA_NAMED || (mode == SKUA_AWAKE && !LeadsItsStay(skua_switch.visit))) return PETSC_SUCCESS;
  return SkuaVisitBorrowVec(visit, v);
}

static PetscErrorCode AssumeZero(Vec v, PETSC_UNUSED void *context)
{
  return SkuaVecAssumeZero(v);
}

static PetscErrorCode BorrowMatrix(Mat A, PETSC_UNUSED void *context)
{
  const SkuaGroup group      = skua_switch.visit->group;
  PetscBool       borrowable = PETSC_FALSE;

  PetscFunctionBegin;
  if (!SkuaMatIsBorrowed(A) && (!group || SkuaGroupSpans(group, A))) PetscCall(SkuaMatIsBorrowable(A, &borrowable));
  if (borrowable) PetscCall(SkuaVisitBorrowMat(skua_switch.visit->leader, A));
  PetscFunctionReturn(PETSC_SUCCESS);
}

/* The program may have written to the arrays of the operators that it gave, even if they are of Skua's type. */
static PetscErrorCode BorrowOperator(Mat A, void *context)
{
  PetscFunctionBegin;
  if (LeadsItsStay(skua_switch.visit) && !SkuaMatIsBorrowed(A)) PetscCall(SkuaMatSuspectValues(A));
  PetscCall(BorrowMatrix(A, context));
  PetscFunctionReturn(PETSC_SUCCESS);
}

PetscErrorCode SkuaTakeOperator(Mat A)
{
  return SkuaMatForEachPart(A, BorrowOperator, NULL);
}

static PetscErrorCode BorrowNullSpaces(Mat A)
{
  const MatNullSpace spaces[] = {A->nullsp, A->transnullsp};

  PetscFunctionBegin;
  for (int s = 0; s < 2; s++)
    for (PetscInt k = 0; spaces[s] && k < spaces[s]->n; k++)
      PetscCall(SkuaVecForEachPart(spaces[s]->vecs[k], BorrowVector, skua_switch.visit->leader));
  PetscFunctionReturn(PETSC_SUCCESS);
}

/* The finest level's b and x are the caller's, and may be left over from the last call. */
static PetscErrorCode TakeLevels(const PC_MG *mg)
{
  PetscFunctionBegin;
  for (PetscInt l = 0; l < mg->nlevels; l++) {
    const PC_MG_Levels *level      = mg->levels[l];
    const PetscBool     finest     = (PetscBool)(l == mg->nlevels - 1);
    const Mat           matrices[] = {level->interpolate, level->restrct, l ? level->A : NULL};
    const Vec           vectors[]  = {level->r, finest ? NULL : level->b, finest ? NULL : level->x};

    for (int k = 0; k < 3; k++) {
      PetscCall(SkuaMatForEachPart(matrices[k], BorrowMatrix, NULL));
      PetscCall(SkuaVecAdopt(vectors[k]));
    }
  }
  PetscFunctionReturn(PETSC_SUCCESS);
}

static PetscErrorCode TakeSubdomains(const PC_ASM *schwarz)
{
  PetscFunctionBegin;
  PetscCall(SkuaVecAdopt(schwarz->lx));
  PetscCall(SkuaVecAdopt(schwarz->ly));
  for (PetscInt k = 0; k < schwarz->n_local_true; k++) {
    PetscCall(SkuaVecAdopt(schwarz->x[k]));
    PetscCall(SkuaVecAdopt(schwarz->y[k]));
    if (schwarz->lmats) PetscCall(BorrowMatrix(schwarz->lmats[k], NULL));
  }
  PetscFunctionReturn(PETSC_SUCCESS);
}

static PetscErrorCode TakeSplitBlocks(PC pc)
{
  const Mat *blocks;
  PetscInt   count;

  PetscFunctionBegin;
  PetscCall(SkuaPCFieldSplitGetBlocks(pc, &count, &blocks));
  for (PetscInt k = 0; k < count; k++) PetscCall(SkuaMatForEachPart(blocks[k], BorrowMatrix, NULL));
  PetscFunctionReturn(PETSC_SUCCESS);
}

/* For a preconditioner that has been set up, on either side. */
static PetscErrorCode TakeParts(PC pc)
{
  const char *type = pc->hdr.type_name;
  SkuaChoice  choice;

  PetscFunctionBegin;
  PetscCall(SkuaPCGetChoice(pc, &choice));
  if (choice == SKUA_SUBSTITUTED) PetscFunctionReturn(PETSC_SUCCESS);
  if (!strcmp(type, PCMG) || !strcmp(type, PCGAMG)) PetscCall(TakeLevels(pc->data));
  else if (!strcmp(type, PCASM) && !skua_switch.visit->group) PetscCall(TakeSubdomains(pc->data));
  else if (!strcmp(type, PCILU) || !strcmp(type, PCICC)) PetscCall(SkuaPCIncompleteMoveToDevice(pc));
  else if (!strcmp(type, PCFIELDSPLIT)) {
    PetscCall(SkuaRewrap(pc)); /* PCFieldSplitSetType() replaces the application */
    PetscCall(TakeSplitBlocks(pc));
  }
  PetscFunctionReturn(PETSC_SUCCESS);
}

PetscErrorCode SkuaTakePC(PC pc)
{
  PetscFunctionBegin;
  if (!skua_switch.visit->leader) PetscFunctionReturn(PETSC_SUCCESS);
  if (pc->mat && SkuaIsShell(pc->mat)) PetscCall(SkuaVisitBorrowShell(skua_switch.visit->leader, pc->mat));
  else PetscCall(SkuaTakeOperator(pc->mat));
  if (pc->pmat != pc->mat) PetscCall(SkuaTakeOperator(pc->pmat));
  if (pc->pmat) PetscCall(BorrowMatrix(pc->pmat, NULL)); /* a nest too, so that MatCreateVecs() adopts its vectors */
  if (skua_switch.visit->activity != SKUA_SOLVING || !pc->mat) PetscFunctionReturn(PETSC_SUCCESS);
  PetscCall(BorrowNullSpaces(pc->mat));
  if (pc->setupcalled) PetscCall(TakeParts(pc));
  PetscFunctionReturn(PETSC_SUCCESS);
}

/* Inside a solve on the device, b and x come from one of PETSc's preconditioners. Anywhere else they may be the program's. */
PetscErrorCode SkuaTakeKSP(KSP ksp)
{
  SkuaVisit *const visit = skua_switch.visit;

  PetscFunctionBegin;
  if (!visit->leader) PetscFunctionReturn(PETSC_SUCCESS);
  PetscCall(SkuaTakePC(ksp->pc));
  if (!LeadsItsStay(visit) && visit->outer->activity == SKUA_SOLVING) {
    PetscCall(SkuaVecAdopt(ksp->vec_rhs));
    PetscCall(SkuaVecAdopt(ksp->vec_sol));
  } else {
    PetscCall(SkuaVecForEachPart(ksp->vec_rhs, BorrowVector, visit));
    PetscCall(SkuaVecForEachPart(ksp->vec_sol, BorrowVector, visit));
    /* From PETSc 3.20 on, preonly does not clear x. */
    if (visit->activity == SKUA_SOLVING && ksp->guess_zero && !SkuaIsOneOf(ksp, " preonly none "))
      PetscCall(SkuaVecForEachPart(ksp->vec_sol, AssumeZero, NULL));
  }
  for (PetscInt k = 0; ksp->work && k < ksp->nwork; k++)
    if (!SkuaVecIsAttached(ksp->work[k])) PetscCall(SkuaVecAdopt(ksp->work[k]));
  PetscFunctionReturn(PETSC_SUCCESS);
}
