#include "mat/factor/plan.h"
#include "mat/factor/triangles.h"

PetscErrorCode SkuaFactorPlanClear(SkuaFactorPlan *plan)
{
  PetscFunctionBegin;
  skua_schedule_destroy(&plan->schedule);
  PetscCall(SkuaFillClear(&plan->fill));
  PetscFunctionReturn(PETSC_SUCCESS);
}

/* By the indices, because ISIdentity() may be out of date: MatReorderForNonzeroDiagonal() permutes them behind the set's back. */
static const PetscInt *UnlessIdentity(PetscInt n, const PetscInt list[])
{
  PetscInt differences = 0;

  for (PetscInt i = 0; list && i < n; i++) differences |= list[i] ^ i;
  return differences ? list : NULL;
}

/* The schedule of the matrix itself comes first in any case, because it checks the pattern and the ordering. */
static PetscErrorCode Schedule(Mat A, skua_ordering ordering, PetscInt levels, SkuaFactorPlan *plan)
{
  PetscFunctionBegin;
  SkuaCallDevice(A, skua_schedule_create(&ordering, &plan->schedule));
  if (levels > 0 && skua_schedule_summarize(plan->schedule).is_usable) {
    skua_schedule_destroy(&plan->schedule);
    PetscCall(SkuaFillFind(&ordering, levels, &plan->fill));
    if (!plan->fill.padded.rows) PetscFunctionReturn(PETSC_SUCCESS);
    ordering.pattern = plan->fill.padded;
    SkuaCallDevice(A, skua_schedule_create(&ordering, &plan->schedule));
  }
  if (!skua_schedule_summarize(plan->schedule).is_usable) PetscCall(SkuaFactorPlanClear(plan));
  plan->entries = ordering.pattern.entries;
  PetscFunctionReturn(PETSC_SUCCESS);
}

PetscErrorCode SkuaFactorPlanSurvey(Mat A, MatFactorType type, const IS order[2], PetscInt levels, SkuaFactorPlan *plan)
{
  const PetscInt *lists[2] = {NULL, NULL};
  SkuaStamp       stamp    = {.state = 0};

  PetscFunctionBegin;
  PetscCall(SkuaFactorPlanClear(plan));
  plan->narrow = PETSC_FALSE;
  PetscCall(SkuaBlockTakeStamp(A, &stamp));
  for (int k = 0; k < 2; k++)
    if (order[k]) PetscCall(ISGetIndices(order[k], &lists[k]));
  const skua_ordering  ordering = {.pattern    = stamp.host,
                                   .row        = UnlessIdentity(A->rmap->n, lists[0]),
                                   .column     = UnlessIdentity(A->cmap->n, lists[1]),
                                   .level      = SkuaBlockGetOrigin(A).levels,
                                   .upper_only = type == MAT_FACTOR_ICC};
  const PetscErrorCode error    = Schedule(A, ordering, levels, plan);
  for (int k = 0; k < 2; k++)
    if (order[k]) PetscCall(ISRestoreIndices(order[k], &lists[k]));
  PetscCall(error);
  PetscFunctionReturn(PETSC_SUCCESS);
}

PetscErrorCode SkuaFactorPlanMake(Mat A, MatFactorType type, const IS order[2], PetscInt levels, SkuaFactorPlan *plan)
{
  PetscFunctionBegin;
  PetscCall(SkuaFactorPlanSurvey(A, type, order, levels, plan));
  if (!plan->schedule) PetscFunctionReturn(PETSC_SUCCESS);
  plan->narrow = SkuaScheduleIsNarrow(skua_schedule_summarize(plan->schedule), A->rmap->n, plan->entries, SkuaBlockGetOrigin(A).ranks);
  PetscCall(plan->narrow ? SkuaFactorPlanClear(plan) : SkuaFillDropPattern(&plan->fill));
  PetscFunctionReturn(PETSC_SUCCESS);
}
