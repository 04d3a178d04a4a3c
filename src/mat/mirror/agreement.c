/* After work on the device both copies of a matrix are the same, but PETSc goes on to raise its state, as it does for a change on the host.
   A rise is let pass only if Skua caused it itself, or has measured that the caller makes it, or finds the values unchanged by a hash. */
#include "mat/mirror/mirror.h"

PetscErrorCode SkuaMatCompare(Mat A, SkuaLikeness *likeness)
{
  SkuaBlocks   blocks;
  SkuaLikeness of_block;

  PetscFunctionBegin;
  *likeness = SKUA_SAME;
  PetscCall(SkuaMatGetBlocks(A, &blocks));
  for (int b = 0; b < blocks.count; b++) {
    PetscCall(SkuaBlockCompare(blocks.block[b], &of_block));
    *likeness = PetscMin(*likeness, of_block);
  }
  PetscFunctionReturn(PETSC_SUCCESS);
}

PetscErrorCode SkuaMatConfirmMirror(Mat A)
{
  SkuaBlocks blocks;
  Mat_Skua  *state;

  PetscFunctionBegin;
  PetscCall(PetscObjectStateIncrease((PetscObject)A));
  PetscCall(SkuaMatGetBlocks(A, &blocks));
  for (int b = 0; b < blocks.count; b++) {
    PetscCall(SkuaMatGetState(blocks.block[b], &state));
    PetscCall(SkuaBlockTakeStamp(blocks.block[b], &state->stamp));
    SkuaBlockNoteValues(state);
  }
  PetscFunctionReturn(PETSC_SUCCESS);
}

PetscErrorCode SkuaMatHashAfterRise(Mat A)
{
  SkuaBlocks blocks;
  Mat_Skua  *state;

  PetscFunctionBegin;
  PetscCall(SkuaMatGetBlocks(A, &blocks));
  for (int b = 0; b < blocks.count; b++) {
    PetscCall(SkuaMatGetState(blocks.block[b], &state));
    state->rise_is_suspect = (PetscBool)!state->values_stale;
  }
  PetscFunctionReturn(PETSC_SUCCESS);
}

/* A sequential matrix is judged by its stamp, and a parallel one by `state_seen`; PETSc's interface does not touch its blocks. */
static void AddRises(const SkuaRehearsal *rehearsal, Mat_Skua *state)
{
  state->stamp.state += rehearsal->state_rise;
  state->stamp.nonzero_state += rehearsal->nonzero_state_rise;
  state->state_seen += rehearsal->state_rise;
}

PetscErrorCode SkuaMatAllowRise(Mat A, SkuaMatCall call, const void *caller)
{
  SkuaRehearsal rehearsal;
  Mat_Skua     *state;

  PetscFunctionBegin;
  PetscCall(SkuaMatRehearse(call, &rehearsal));
  PetscCall(SkuaMatGetState(A, &state));
  if (caller == rehearsal.caller && !rehearsal.assembles) AddRises(&rehearsal, state);
  else if (caller == rehearsal.caller && call == SKUA_MAT_SET_VALUES_COO) state->in_coo_call = PETSC_TRUE;
  else PetscCall(SkuaMatHashAfterRise(A));
  PetscFunctionReturn(PETSC_SUCCESS);
}

PetscErrorCode SkuaMatAssembleLocally(Mat A)
{
  const PetscBool stays_local = A->nooffprocentries;

  PetscFunctionBegin;
  A->nooffprocentries = PETSC_TRUE;
  PetscCall(MatAssemblyBegin(A, MAT_FINAL_ASSEMBLY));
  PetscCall(MatAssemblyEnd(A, MAT_FINAL_ASSEMBLY));
  A->nooffprocentries = stays_local;
  PetscFunctionReturn(PETSC_SUCCESS);
}

/* After an assembly that nothing came before. */
static PetscErrorCode ConfirmUnlessPatternMoved(Mat A, PetscBool *confirmed)
{
  SkuaLikeness likeness;

  PetscFunctionBegin;
  PetscCall(SkuaMatCompare(A, &likeness));
  *confirmed = (PetscBool)(likeness != SKUA_UNLIKE);
  if (*confirmed) PetscCall(SkuaMatConfirmMirror(A));
  PetscFunctionReturn(PETSC_SUCCESS);
}

PetscErrorCode SkuaMatReassemble(Mat A)
{
  PetscBool confirmed;

  PetscFunctionBegin;
  PetscCall(PetscObjectStateIncrease((PetscObject)A)); /* the mirror counts as stale until the end, so the assembly asks for no hash */
  PetscCall(SkuaMatAssembleLocally(A));
  PetscCall(ConfirmUnlessPatternMoved(A, &confirmed));
  PetscFunctionReturn(PETSC_SUCCESS);
}

/* An assembly with no MatSetValues() before it usually changes nothing. But it may announce a direct write to the arrays, as it does for
   finite-difference colouring, so the values are compared at the next use. MatZeroRows() and others call this operation themselves, on a
   matrix that stays assembled. */
static PetscErrorCode MatAssemblyEnd_Skua(Mat A, MatAssemblyType type)
{
  const PetscBool is_empty =
      (PetscBool)(type == MAT_FINAL_ASSEMBLY && A->was_assembled && !A->assembled && A->insertmode == NOT_SET_VALUES);
  SkuaLikeness  before = SKUA_UNLIKE;
  SkuaRehearsal rehearsal;
  PetscBool     confirmed;
  Mat_Skua     *state;

  PetscFunctionBegin;
  PetscCall(SkuaMatGetState(A, &state));
  const PetscBool in_coo_call = state->in_coo_call;
  state->in_coo_call          = PETSC_FALSE;
  if (is_empty && (in_coo_call || (skua_settings.separate && state->role == SKUA_WHOLE))) PetscCall(SkuaMatCompare(A, &before));
  if (before == SKUA_SAME && !in_coo_call) PetscCall(SkuaMatHashAfterRise(A));
  PetscCall(SkuaMatInherited(A)->assemblyend(A, type));
  if (type == MAT_FINAL_ASSEMBLY && state->halo) PetscCall(SkuaMatDropHaloIfOutdated(A, state));
  if (before != SKUA_SAME || !in_coo_call) PetscFunctionReturn(PETSC_SUCCESS);
  PetscCall(SkuaMatRehearse(SKUA_MAT_SET_VALUES_COO, &rehearsal));
  PetscCall(ConfirmUnlessPatternMoved(A, &confirmed));
  if (confirmed) AddRises(&rehearsal, state);
  PetscFunctionReturn(PETSC_SUCCESS);
}

const struct _MatOps SkuaMatAgreementOps = {
    .assemblyend = MatAssemblyEnd_Skua,
};
