/* Y = alpha X + beta Y. Where Y has every entry of X already, that is an edit in Y's layout. */
#include "mat/ops/ops.h"

/* Equal patterns give equal layouts, so the values line up. Of the caller's SAME_NONZERO_PATTERN, only the counts of entries are checked.
 */
static PetscErrorCode LineUp(Mat X, const SkuaEdit *edit, skua_layout *layouts[2], PetscBool *lined_up)
{
  SkuaBlocks blocks;

  PetscFunctionBegin;
  PetscCall(SkuaMatGetBlocks(X, &blocks));
  *lined_up = (PetscBool)(blocks.count == edit->blocks.count);
  for (int b = 0; b < blocks.count && *lined_up; b++) {
    PetscCall(SkuaBlockGetLayout(blocks.block[b], &layouts[b]));
    *lined_up = (PetscBool)(skua_layout_summarize(layouts[b]).entries == skua_layout_summarize(edit->layout[b]).entries);
  }
  PetscFunctionReturn(PETSC_SUCCESS);
}

static PetscErrorCode CombineSubset(Mat Y, PetscScalar alpha, PetscScalar beta, Mat X, const SkuaEdit *edit, PetscBool *done)
{
  SKUA_SCOPED_BY(skua_pattern_destroy) skua_pattern *pattern       = NULL;
  SKUA_SCOPED_BY(SkuaFreeCsrValues) skua_csr         x             = {.value = NULL};
  SKUA_SCOPED PetscInt                              *ghost_columns = NULL, *own_match = NULL, *ghost_match = NULL;
  PetscInt                                           found, unmatched;

  PetscFunctionBegin;
  PetscCall(SkuaMatCreateRowPattern(X, &pattern));
  PetscCall(SkuaMatGatherValues(X, pattern, &x));
  PetscCall(SkuaMallocCopy(Y, edit->blocks.ghost_count, edit->blocks.ghost_columns, &ghost_columns));
  unmatched = x.entries;
  for (int b = 0; b < edit->blocks.count; b++) {
    PetscInt **match = b == SKUA_OWN ? &own_match : &ghost_match;

    PetscCall(SkuaMalloc(Y, skua_layout_summarize(edit->layout[b]).entries, match));
    SkuaCallDevice(Y, skua_layout_match(edit->layout[b], Y->cmap->rstart, b == SKUA_OWN ? NULL : ghost_columns, &x, *match, &found));
    unmatched -= found;
  }
  *done = (PetscBool)!unmatched;
  PetscCall(SkuaOnAllRanks(Y, done));
  for (int b = 0; b < edit->blocks.count && *done; b++)
    SkuaCallDevice(Y, skua_layout_combine_matched(edit->layout[b], alpha, beta, b == SKUA_OWN ? own_match : ghost_match, x.value));
  PetscFunctionReturn(PETSC_SUCCESS);
}

/* Does nothing if X is not readable, or not what `structure` says. */
static PetscErrorCode Combine(Mat Y, PetscScalar alpha, PetscScalar beta, Mat X, MatStructure structure, PetscBool *done)
{
  skua_layout *of_x[2]  = {NULL, NULL};
  PetscBool    lined_up = PETSC_FALSE;
  MatInfo      info;
  SKUA_EDIT(edit);

  PetscFunctionBegin;
  PetscCall(SkuaMatIsReadable(X, done));
  if (structure == DIFFERENT_NONZERO_PATTERN || X->rmap->n != Y->rmap->n || X->cmap->n != Y->cmap->n) *done = PETSC_FALSE;
  PetscCall(SkuaOnAllRanks(Y, done));
  if (!*done) PetscFunctionReturn(PETSC_SUCCESS);

  PetscCall(SkuaMatBeginEdit(Y, &edit));
  if (structure == SAME_NONZERO_PATTERN && SkuaMatIsAttached(X)) PetscCall(LineUp(X, &edit, of_x, &lined_up));
  PetscCall(SkuaOnAllRanks(Y, &lined_up));
  /* NOLINTNEXTLINE(clang-analyzer-core.CallAndMessage): lined_up stays true only if LineUp() set a layout for each block */
  for (int b = 0; b < edit.blocks.count && lined_up; b++) SkuaCallDevice(Y, skua_layout_combine(edit.layout[b], alpha, beta, of_x[b]));
  if (!lined_up) PetscCall(CombineSubset(Y, alpha, beta, X, &edit, done));
  if (!*done) PetscFunctionReturn(PETSC_SUCCESS);
  PetscCall(SkuaMatEndEdit(Y, &edit));
  PetscCall(MatGetInfo(X, MAT_LOCAL, &info));
  PetscCall(PetscLogFlops(beta == 0 ? 0 : 2 * info.nz_used));
  PetscFunctionReturn(PETSC_SUCCESS);
}

/* PETSc's own code for a new pattern is slow enough that the device wins even if Y must go there first. */
static PetscErrorCode MatAXPY_Skua(Mat Y, PetscScalar alpha, Mat X, MatStructure structure)
{
  PetscBool done, unite = PETSC_FALSE;

  PetscFunctionBegin;
  PetscCall(SkuaMatEditsOnAllDevices(Y, &done));
  if (done) PetscCall(Combine(Y, alpha, 1, X, structure, &done));
  if (!done && structure == DIFFERENT_NONZERO_PATTERN) {
    PetscCall(SkuaMatIsReadable(X, &unite));
    PetscCall(SkuaMatRebuildsOnDevice(Y, &unite));
  }
  if (unite) PetscCall(SkuaMatUnite(Y, alpha, 1, X));
  else if (!done) PetscCall(SkuaMatInherited(Y)->axpy(Y, alpha, X, structure));
  else if (structure != SAME_NONZERO_PATTERN) PetscCall(SkuaMatReassemble(Y));
  PetscFunctionReturn(PETSC_SUCCESS);
}

/* Only for an X that is on the device: from the host, PETSc's copy and one upload are less work. */
static PetscErrorCode MatCopy_Skua(Mat X, Mat Y, MatStructure structure)
{
  PetscBool done = (PetscBool)(SkuaMatIsAttached(Y) && Y->assembled && !Y->factortype);

  PetscFunctionBegin;
  if (done) PetscCall(SkuaMatEditsOnAllDevices(X, &done));
  if (done) PetscCall(Combine(Y, 1, 0, X, structure, &done));
  if (done && structure != SAME_NONZERO_PATTERN) PetscCall(SkuaMatReassemble(Y));
  if (done) {
    PetscCall(SkuaMatAllowRise(Y, SKUA_MAT_COPY, SKUA_CALLER));
    PetscFunctionReturn(PETSC_SUCCESS);
  }
  /* aij copies the array in one piece only if both matrices have the same `copy` operation, and otherwise row by row. */
  if (!SkuaMatIsAttached(Y)) X->ops->copy = SkuaMatInherited(X)->copy;
  const PetscErrorCode error = SkuaMatInherited(X)->copy(X, Y, structure);
  X->ops->copy               = MatCopy_Skua;
  PetscCall(error);
  PetscFunctionReturn(PETSC_SUCCESS);
}

PetscErrorCode SkuaMatAXPBY(Mat Y, PetscScalar alpha, PetscScalar beta, Mat X, MatStructure structure)
{
  PetscBool done;

  PetscFunctionBegin;
  PetscCall(SkuaMatCheck(Y));
  PetscValidHeaderSpecific(X, MAT_CLASSID, 4);
  PetscCall(SkuaMatIsReadable(X, &done));
  PetscCheck(done, PETSC_COMM_SELF, PETSC_ERR_ARG_WRONG, "X must be an assembled aij or aijskua matrix");
  PetscCheck(X->rmap->N == Y->rmap->N && X->cmap->N == Y->cmap->N, PETSC_COMM_SELF, PETSC_ERR_ARG_SIZ,
             "X is %" PetscInt_FMT " by %" PetscInt_FMT ", but Y is %" PetscInt_FMT " by %" PetscInt_FMT, X->rmap->N, X->cmap->N,
             Y->rmap->N, Y->cmap->N);
  PetscCall(Combine(Y, alpha, beta, X, X == Y ? SAME_NONZERO_PATTERN : structure, &done));
  PetscCall(done ? SkuaMatReassemble(Y) : SkuaMatUnite(Y, alpha, beta, X));
  PetscFunctionReturn(PETSC_SUCCESS);
}

const struct _MatOps SkuaMatAxpyOps = {
    .axpy = MatAXPY_Skua,
    .copy = MatCopy_Skua,
};
