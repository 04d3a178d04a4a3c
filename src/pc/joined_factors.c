/* The blocks' ILU or ICC as one factor on their driver. Each rank finds the fill and the levels of its own blocks, so the driver's one
   core need not, and a factor that is too narrow for the device is not handed over at all. */
#include "mat/factor/factor.h"
#include "mat/factor/triangles.h"
#include "pc/joined.h"

#include <petsc/private/kspimpl.h>

/* What the driver analyses. It is empty if the pattern is the one that it has analysed before. */
typedef struct {
  IS        order[2];
  PetscInt *levels;
} Analysis;

static void LeaveAnalysis(Analysis *analysis)
{
  for (int side = 0; side < 2; side++) (void)ISDestroy(&analysis->order[side]);
  SkuaHostLeave(&analysis->levels);
}

/* A block of baij or sbaij joins as its factor's aij copy. */
static PetscErrorCode Survey(const KSP blocks[], PetscInt count, SkuaTwinBlock parts[], const SkuaFactorPlan *plans[])
{
  Mat F;

  PetscFunctionBegin;
  for (PetscInt k = 0; k < count; k++) {
    PetscCall(PCFactorGetMatrix(blocks[k]->pc, &F));
    PetscCall(SkuaFactorGetPoints(F, blocks[k]->pc->pmat, &parts[k].matrix));
    PetscCall(SkuaFactorSurvey(F, parts[k].matrix, &plans[k]));
    parts[k].padded = plans[k]->fill.padded;
  }
  PetscFunctionReturn(PETSC_SUCCESS);
}

/* The joined factor takes about as many steps as its slowest block. */
static PetscErrorCode Judge(const SkuaFactorPlan *plans[], const SkuaTwinBlock parts[], const SkuaJoinedBlocks *joined, int *joining)
{
  const SkuaGroup group   = joined->group;
  PetscInt64      most[3] = {0, 0, 0}, sum[2] = {joined->rows, 0};

  PetscFunctionBegin;
  for (PetscInt k = 0; k < joined->count; k++) {
    if (!plans[k]->schedule) {
      if (parts[k].matrix->rmap->n) *joining = SKUA_JOINS_DIFFERENTLY;
      continue;
    }
    const skua_schedule_summary own = skua_schedule_summarize(plans[k]->schedule);
    most[0]                         = PetscMax(most[0], own.levels);
    most[1]                         = PetscMax(most[1], own.steps);
    most[2]                         = PetscMax(most[2], own.lone_steps);
    sum[1] += plans[k]->entries;
  }
  PetscCallMPI(MPI_Allreduce(MPI_IN_PLACE, most, 3, MPIU_INT64, MPI_MAX, group->members));
  PetscCallMPI(MPI_Allreduce(MPI_IN_PLACE, sum, 2, MPIU_INT64, MPI_SUM, group->members));
  const skua_schedule_summary slowest = {.levels = most[0], .steps = most[1], .lone_steps = most[2]};
  if (!*joining && skua_settings.separate && SkuaScheduleIsNarrow(slowest, sum[0], sum[1], group->member_count))
    *joining = SKUA_JOINS_NARROWLY;
  PetscCallMPI(MPI_Allreduce(MPI_IN_PLACE, joining, 1, MPI_INT, MPI_MAX, group->comm));
  PetscFunctionReturn(PETSC_SUCCESS);
}

static PetscErrorCode JoinLevels(const SkuaFactorPlan *plans[], const SkuaTwinBlock parts[], const SkuaJoinedBlocks *joined,
                                 PetscInt **levels)
{
  SKUA_HOST_SCOPED PetscInt *own = NULL;
  PetscInt                   total;

  PetscFunctionBegin;
  PetscCall(PetscMalloc1(joined->rows, &own));
  for (PetscInt k = 0, first = 0; k < joined->count; first += parts[k++].matrix->rmap->n)
    if (parts[k].matrix->rmap->n) skua_schedule_get_levels(plans[k]->schedule, own + first);
  PetscCall(SkuaGroupGatherIndices(joined->group, joined->rows, own, &total, levels));
  PetscFunctionReturn(PETSC_SUCCESS);
}

/* The order in which the blocks' factors take their rows, or their columns, as one set on the driver. */
static PetscErrorCode JoinOrders(const KSP blocks[], const SkuaJoinedBlocks *joined, int side, IS *order)
{
  const SkuaGroup            group = joined->group;
  SKUA_HOST_SCOPED PetscInt *own   = NULL;
  PetscInt                  *all, first, total, next = 0;
  int                        permutes = 0;

  PetscFunctionBegin;
  PetscCallMPI(MPI_Scan(&joined->rows, &first, 1, MPIU_INT, MPI_SUM, group->members));
  first -= joined->rows;
  PetscCall(PetscMalloc1(joined->rows, &own));
  for (PetscInt k = 0, start = 0; k < joined->count; k++, start = next) {
    const PetscInt *list = NULL;
    IS              of_block[2];
    Mat             F;

    PetscCall(PCFactorGetMatrix(blocks[k]->pc, &F));
    PetscCall(SkuaFactorGetOrder(F, of_block));
    if (of_block[side]) PetscCall(ISGetIndices(of_block[side], &list));
    for (PetscInt i = 0; i < blocks[k]->pc->pmat->rmap->n; i++) {
      own[next++] = first + start + (list ? list[i] : i);
      permutes |= list && list[i] != i;
    }
    if (of_block[side]) PetscCall(ISRestoreIndices(of_block[side], &list));
  }
  PetscCallMPI(MPI_Allreduce(MPI_IN_PLACE, &permutes, 1, MPI_INT, MPI_LOR, group->members));
  if (permutes) {
    PetscCall(SkuaGroupGatherIndices(group, joined->rows, own, &total, &all));
    PetscCall(ISCreateGeneral(PETSC_COMM_SELF, total, all, PETSC_OWN_POINTER, order));
  } else PetscCall(ISCreateStride(PETSC_COMM_SELF, group->drives ? joined->twin.matrix->rmap->n : 0, 0, 1, order));
  PetscCall(ISSetPermutation(*order));
  PetscFunctionReturn(PETSC_SUCCESS);
}

static PetscErrorCode GetFactorInfo(PC pc, MatFactorInfo *info)
{
  MatFactorShiftType shift;

  PetscFunctionBegin;
  PetscCall(MatFactorInfoInitialize(info));
  PetscCall(PCFactorGetShiftType(pc, &shift));
  PetscCall(PCFactorGetShiftAmount(pc, &info->shiftamount));
  PetscCall(PCFactorGetZeroPivot(pc, &info->zeropivot));
  info->shifttype = (PetscReal)shift;
  info->fill      = 1;
  PetscFunctionReturn(PETSC_SUCCESS);
}

static PetscErrorCode Analyze(const Analysis *analysis, const MatFactorInfo *info, SkuaJoinedBlocks *joined)
{
  const PetscBool is_ilu = (PetscBool)(joined->kind == SKUA_BLOCKS_ILU);
  const Mat       D      = joined->twin.matrix;
  const IS *const order  = analysis->order;
  Mat_Skua       *state;

  PetscFunctionBegin;
  PetscCall(MatDestroy(&joined->factor));
  PetscCall(MatGetFactor(D, MATSOLVERSKUA, is_ilu ? MAT_FACTOR_ILU : MAT_FACTOR_ICC, &joined->factor));
  PetscCall(SkuaMatGetState(D, &state));
  state->origin.levels = analysis->levels;
  const PetscErrorCode error =
      is_ilu ? MatILUFactorSymbolic(joined->factor, D, order[0], order[1], info) : MatICCFactorSymbolic(joined->factor, D, order[0], info);
  state->origin.levels = NULL;
  PetscCall(error);
  PetscFunctionReturn(PETSC_SUCCESS);
}

/* On the driver. Its matrix has the fill as zeros, so its factor needs none. */
static PetscErrorCode Factor(PC pc, const Analysis *analysis, SkuaJoinedBlocks *joined, int *joining)
{
  const Mat       D = joined->twin.matrix;
  MatFactorInfo   info;
  SkuaFactorPlace place;

  PetscFunctionBegin;
  if (!D->rmap->n) PetscFunctionReturn(PETSC_SUCCESS);
  PetscCall(GetFactorInfo(pc, &info));
  if (analysis->order[0]) PetscCall(Analyze(analysis, &info, joined));
  PetscCall(SkuaFactorLocate(joined->factor, NULL, &place));
  if (skua_settings.separate && place != SKUA_FACTOR_ON_DEVICE) {
    *joining = place == SKUA_FACTOR_NARROW ? SKUA_JOINS_NARROWLY : SKUA_JOINS_DIFFERENTLY;
    PetscFunctionReturn(PETSC_SUCCESS);
  }
  PetscCall(MatFactorClearError(joined->factor));
  PetscCall((joined->kind == SKUA_BLOCKS_ILU ? MatLUFactorNumeric : MatCholeskyFactorNumeric)(joined->factor, D, &info));
  PetscFunctionReturn(PETSC_SUCCESS);
}

PetscErrorCode SkuaBlocksJoinFactors(const KSP blocks[], PetscBool anew, SkuaJoinedBlocks *joined)
{
  SKUA_HOST_SCOPED SkuaTwinBlock         *parts    = NULL;
  SKUA_HOST_SCOPED const SkuaFactorPlan **plans    = NULL;
  SKUA_SCOPED_BY(LeaveAnalysis) Analysis  analysis = {.levels = NULL};
  int                                     joining  = SKUA_JOINS;

  PetscFunctionBegin;
  if (anew) PetscCall(SkuaBlocksTwinClear(&joined->twin));
  PetscCall(PetscMalloc1(joined->count, &parts));
  PetscCall(PetscMalloc1(joined->count, &plans));
  PetscCall(Survey(blocks, joined->count, parts, plans));
  PetscCall(Judge(plans, parts, joined, &joining));
  joined->joining = (SkuaJoining)joining;
  if (joining != SKUA_JOINS) PetscFunctionReturn(PETSC_SUCCESS);
  PetscCall(SkuaBlocksTwinFollow(joined->group, joined->count, parts, PETSC_TRUE, &joined->twin));
  if (joined->factor_is_of != joined->twin.pattern) {
    for (int side = 0; side < 2; side++) PetscCall(JoinOrders(blocks, joined, side, &analysis.order[side]));
    PetscCall(JoinLevels(plans, parts, joined, &analysis.levels));
  }
  joined->factor_is_of = -1;
  SkuaDriveAndAgree(joined->group, Factor(blocks[0]->pc, &analysis, joined, &joining));
  joined->factor_is_of = joined->twin.pattern;
  PetscCallMPI(MPI_Allreduce(MPI_IN_PLACE, &joining, 1, MPI_INT, MPI_MAX, joined->group->comm));
  joined->joining = (SkuaJoining)joining;
  PetscFunctionReturn(PETSC_SUCCESS);
}
