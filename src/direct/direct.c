/* The steps of a direct solve, as all ranks take them together. */
#include "direct/direct.h"
#include "mat/borrow/stand_in.h"
#include "mat/mirror/attach.h"

PetscErrorCode SkuaDirectTakes(Mat A, PetscBool *takes)
{
  PetscFunctionBegin;
  PetscCall(SkuaMatIsReadable(A, takes));
  if (!*takes) PetscCall(SkuaMatTakesStandIn(A, takes));
  if (!*takes && A->assembled) PetscCall(PetscObjectTypeCompare((PetscObject)A, MATNEST, takes));
  if (*takes) PetscCall(MatHasCongruentLayouts(A, takes));
  PetscFunctionReturn(PETSC_SUCCESS);
}

PetscErrorCode SkuaDirectHasLibrary(SkuaGroup group, PetscBool *found)
{
  PetscFunctionBegin;
  *found = PETSC_TRUE;
  SkuaDriveAndAgree(group, SkuaCudssOpen(found));
  SkuaDirectOutcome outcome = *found ? SKUA_DIRECT_SOLVES : SKUA_DIRECT_NO_LIBRARY;
  PetscCall(SkuaDirectShareOutcome(group, &outcome));
  *found = (PetscBool)!outcome;
  PetscFunctionReturn(PETSC_SUCCESS);
}

void SkuaDirectClear(SkuaDirect *direct)
{
  SkuaCheckedLUClear(&direct->lu);
  *direct = (SkuaDirect){.exists = PETSC_FALSE};
}

/* The ordering is most of a first solve, and runs on the driver's host. */
static PetscErrorCode Analyze(SkuaDirect *direct, SkuaDirectOutcome *outcome)
{
  SkuaLoan loan;

  PetscFunctionBegin;
  PetscCall(PetscLogEventBegin(skua_events.direct_analysis, 0, 0, 0, 0));
  PetscCall(SkuaGroupLendCores(direct->group, &loan));
  *outcome = SkuaGroupDrives(direct->group) ? SkuaCheckedLUAnalyze(loan.threads, &direct->lu) : SKUA_DIRECT_SOLVES;
  PetscCall(SkuaGroupReturnCores(direct->group, &loan));
  PetscCall(SkuaDirectShareOutcome(direct->group, outcome));
  PetscCall(PetscLogEventEnd(skua_events.direct_analysis, 0, 0, 0, 0));
  direct->analyses++;
  PetscFunctionReturn(PETSC_SUCCESS);
}

static PetscErrorCode FactorValues(PetscBool symmetric, SkuaDirect *direct, SkuaDirectOutcome *outcome)
{
  PetscFunctionBegin;
  PetscCall(PetscLogEventBegin(skua_events.direct_factor, 0, 0, 0, 0));
  *outcome = SkuaGroupDrives(direct->group) ? SkuaCheckedLUFactor(symmetric, &direct->lu) : SKUA_DIRECT_SOLVES;
  PetscCall(SkuaDirectShareOutcome(direct->group, outcome));
  direct->factor_entries = SkuaCudssEntries(direct->lu.factors);
  if (direct->group) PetscCallMPI(MPI_Allreduce(MPI_IN_PLACE, &direct->factor_entries, 1, MPIU_INT64, MPI_SUM, direct->group->comm));
  PetscCall(PetscLogEventEnd(skua_events.direct_factor, 0, 0, 0, 0));
  direct->factorizations++;
  PetscFunctionReturn(PETSC_SUCCESS);
}

/* An analysis chooses the pivots by the values that it saw. If new values fail with those, they get an analysis of their own. */
static PetscErrorCode Factor(PetscInt count, const Mat pieces[], PetscBool symmetric, PetscBool same_pattern, SkuaDirect *direct,
                             SkuaDirectOutcome *outcome)
{
  PetscBool found = PETSC_TRUE;

  PetscFunctionBegin;
  *outcome = SKUA_DIRECT_NO_LIBRARY;
  if (!same_pattern) PetscCall(SkuaDirectHasLibrary(direct->group, &found));
  if (!found) PetscFunctionReturn(PETSC_SUCCESS);
  SkuaDriveAndAgree(direct->group, SkuaDeviceStart());
  PetscCall(SkuaDirectCollect(count, pieces, &same_pattern, direct, outcome));
  if (*outcome) PetscFunctionReturn(PETSC_SUCCESS);
  if (same_pattern) {
    PetscCall(FactorValues(symmetric, direct, outcome));
    if (*outcome != SKUA_DIRECT_INACCURATE && *outcome != SKUA_DIRECT_SINGULAR && *outcome != SKUA_DIRECT_FAILED)
      PetscFunctionReturn(PETSC_SUCCESS);
  }
  PetscCall(Analyze(direct, outcome));
  if (!*outcome) PetscCall(FactorValues(symmetric, direct, outcome));
  PetscFunctionReturn(PETSC_SUCCESS);
}

PetscErrorCode SkuaDirectFactorBlocks(SkuaGroup group, PetscInt count, const Mat blocks[], PetscBool symmetric, PetscBool new_pattern,
                                      SkuaDirect *direct, SkuaDirectOutcome *outcome)
{
  const PetscBool same_pattern = (PetscBool)(direct->exists && direct->group == group && !new_pattern);

  PetscFunctionBegin;
  direct->group              = group;
  const PetscErrorCode error = Factor(count, blocks, symmetric, same_pattern, direct, outcome);
  direct->exists             = PETSC_TRUE;
  if (error || *outcome) SkuaDirectClear(direct);
  PetscCall(error);
  PetscFunctionReturn(PETSC_SUCCESS);
}

PetscErrorCode SkuaDirectFactor(Mat A, PetscBool symmetric, PetscBool new_pattern, SkuaDirect *direct, SkuaDirectOutcome *outcome)
{
  SkuaGroup group;

  PetscFunctionBegin;
  PetscCall(SkuaGroupFindWhole(PetscObjectComm((PetscObject)A), &group));
  PetscCall(SkuaDirectFactorBlocks(group, 1, &A, symmetric, new_pattern, direct, outcome));
  PetscFunctionReturn(PETSC_SUCCESS);
}

PetscErrorCode SkuaDirectSolve(SkuaDirect *direct, PetscBool transposed, Vec b, Vec x, SkuaDirectOutcome *outcome)
{
  const SkuaGroup group = direct->group;
  PetscScalar    *bd, *xd;

  PetscFunctionBegin;
  PetscCall(PetscLogEventBegin(skua_events.direct_solve, 0, 0, 0, 0));
  PetscCall(SkuaVecOpenIn(group, b, SKUA_READ, &bd));
  PetscCall(SkuaVecOpenIn(group, x, SKUA_WRITE, &xd));
  *outcome = SkuaGroupDrives(group) ? SkuaCheckedLUSolve(&direct->lu, transposed, bd, xd) : SKUA_DIRECT_SOLVES;
  PetscCall(SkuaVecCloseIn(group, x, SKUA_WRITE, &xd));
  PetscCall(SkuaVecCloseIn(group, b, SKUA_READ, &bd));
  PetscCall(SkuaDirectShareOutcome(group, outcome));
  PetscCall(PetscLogFlops(2.0 * (PetscLogDouble)SkuaCudssEntries(direct->lu.factors)));
  PetscCall(PetscLogEventEnd(skua_events.direct_solve, 0, 0, 0, 0));
  PetscFunctionReturn(PETSC_SUCCESS);
}

PetscErrorCode SkuaDirectView(const SkuaDirect *direct, PetscViewer viewer)
{
  PetscBool is_ascii;

  PetscFunctionBegin;
  PetscCall(PetscObjectTypeCompare((PetscObject)viewer, PETSCVIEWERASCII, &is_ascii));
  if (!is_ascii) PetscFunctionReturn(PETSC_SUCCESS);
  PetscCall(PetscViewerASCIIPrintf(viewer, "  factored on the device by cuDSS, with %lld entries; Skua checks and refines each solve\n",
                                   (long long)direct->factor_entries));
  PetscCall(PetscViewerASCIIPrintf(viewer, "  analyses: %" PetscInt_FMT ", factorisations: %" PetscInt_FMT "\n", direct->analyses,
                                   direct->factorizations));
  PetscFunctionReturn(PETSC_SUCCESS);
}
