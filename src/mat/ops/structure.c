/* Operations that change the pattern. Each lists the entries, says where they go, and fills a matrix with them. */
#include "interop/vector/elementwise.h"
#include "mat/ops/ops.h"

typedef struct {
  skua_entries entries;
  PetscScalar *values;
} List;

static void FreeList(List *list)
{
  skua_entries_destroy(&list->entries);
  SkuaFreeScoped(&list->values);
}

#define LIST(name) SKUA_SCOPED_BY(FreeList) List name = {.values = NULL}

static PetscErrorCode ListMatrix(Mat A, List *list)
{
  PetscInt count;

  PetscFunctionBegin;
  PetscCall(SkuaMatListEntries(A, SKUA_GLOBAL, &list->entries));
  PetscCall(SkuaMatListValues(A, &count, &list->values));
  PetscFunctionReturn(PETSC_SUCCESS);
}

static PetscErrorCode NewList(Mat A, PetscInt64 count, List *list)
{
  PetscFunctionBegin;
  SkuaCallDevice(A, skua_entries_create(count, &list->entries));
  PetscCall(SkuaMalloc(A, count, &list->values));
  PetscFunctionReturn(PETSC_SUCCESS);
}

/* The entries of `first`, then those of `second`. */
static PetscErrorCode JoinLists(Mat A, const List *first, const List *second, List *both)
{
  const List *parts[] = {first, second};

  PetscFunctionBegin;
  PetscCall(NewList(A, (PetscInt64)first->entries.count + second->entries.count, both));
  for (size_t k = 0, at = 0; k < 2; at += (size_t)parts[k++]->entries.count) {
    const size_t count = (size_t)parts[k]->entries.count;

    if (!count) continue;
    SkuaCallDevice(A, skua_start_copy(both->entries.row + at, parts[k]->entries.row, count * sizeof(PetscInt)));
    SkuaCallDevice(A, skua_start_copy(both->entries.column + at, parts[k]->entries.column, count * sizeof(PetscInt)));
    SkuaCallDevice(A, skua_start_copy(both->values + at, parts[k]->values, count * sizeof(PetscScalar)));
  }
  PetscFunctionReturn(PETSC_SUCCESS);
}

static PetscErrorCode Scale(Mat A, PetscScalar factor, List *list)
{
  const skua_operation scaling = {factor == 0 ? SKUA_SET : SKUA_COMBINE_1, list->values, {list->values}, {factor}};

  PetscFunctionBegin;
  if (factor != 1) SkuaCallDevice(A, skua_elementwise(list->entries.count, &scaling));
  PetscFunctionReturn(PETSC_SUCCESS);
}

PetscErrorCode SkuaMatCreateLike(Mat A, PetscInt rows, PetscInt columns, PetscInt row_block, PetscInt column_block, Mat *B)
{
  PetscFunctionBegin;
  PetscCall(MatCreate(PetscObjectComm((PetscObject)A), B));
  PetscCall(MatSetSizes(*B, rows, columns, PETSC_DETERMINE, PETSC_DETERMINE));
  if (row_block > 1 || column_block > 1) PetscCall(MatSetBlockSizes(*B, PetscMax(row_block, 1), PetscMax(column_block, 1)));
  PetscCall(MatSetType(*B, A->hdr.type_name));
  PetscCall(SkuaMatAttach(*B));
  PetscCall(PetscLayoutSetUp((*B)->rmap));
  PetscCall(PetscLayoutSetUp((*B)->cmap));
  PetscFunctionReturn(PETSC_SUCCESS);
}

PetscErrorCode SkuaMatUnite(Mat Y, PetscScalar alpha, PetscScalar beta, Mat X)
{
  LIST(y);
  LIST(x);
  LIST(both);

  PetscFunctionBegin;
  PetscCall(ListMatrix(Y, &y));
  PetscCall(ListMatrix(X, &x));
  PetscCall(Scale(Y, beta, &y));
  PetscCall(Scale(X, alpha, &x));
  PetscCall(JoinLists(Y, &y, &x, &both));
  PetscCall(SkuaMatFill(Y, both.entries, both.values));
  PetscFunctionReturn(PETSC_SUCCESS);
}

/* In place, the row and column maps would have to be swapped too. So PETSc's own code does it, unless they are alike. */
static PetscErrorCode MatTranspose_Skua(Mat A, MatReuse reuse, Mat *B)
{
  PetscBool on_device = skua_settings.separate;
  LIST(list);

  PetscFunctionBegin;
  if (on_device && reuse == MAT_INPLACE_MATRIX) PetscCall(MatHasCongruentLayouts(A, &on_device));
  if (reuse == MAT_INPLACE_MATRIX && A->rmap->bs != A->cmap->bs) on_device = PETSC_FALSE;
  if (reuse == MAT_REUSE_MATRIX && !SkuaMatCanHold(*B, A, A->cmap->n, A->rmap->n)) on_device = PETSC_FALSE;
  PetscCall(SkuaMatRebuildsOnDevice(A, &on_device));
  if (!on_device) {
    PetscCall(SkuaMatInherited(A)->transpose(A, reuse, B));
    PetscFunctionReturn(PETSC_SUCCESS);
  }
  PetscCall(ListMatrix(A, &list));
  if (reuse == MAT_INITIAL_MATRIX) PetscCall(SkuaMatCreateLike(A, A->cmap->n, A->rmap->n, PetscAbs(A->cmap->bs), PetscAbs(A->rmap->bs), B));
  PetscCall(SkuaMatFill(*B, (skua_entries){list.entries.count, list.entries.column, list.entries.row}, list.values));
  PetscCall(SkuaMatHashAfterRise(*B));
  PetscFunctionReturn(PETSC_SUCCESS);
}

static PetscErrorCode Filter(Mat A, skua_keep keep, Mat B)
{
  LIST(list);

  PetscFunctionBegin;
  PetscCall(ListMatrix(A, &list));
  SkuaCallDevice(A, skua_entries_filter(list.entries, list.values, keep));
  PetscCall(SkuaMatFill(B, list.entries, list.values));
  PetscFunctionReturn(PETSC_SUCCESS);
}

PetscErrorCode SkuaMatCreateTriangle(Mat A, SkuaTriangle triangle, Mat *B)
{
  const int64_t bands[][2] = {[SKUA_LOWER]          = {INT64_MIN, 0},
                              [SKUA_STRICTLY_LOWER] = {INT64_MIN, -1},
                              [SKUA_UPPER]          = {0, INT64_MAX},
                              [SKUA_STRICTLY_UPPER] = {1, INT64_MAX}};

  PetscFunctionBegin;
  PetscCall(SkuaMatCheck(A));
  PetscCheck((size_t)triangle < PETSC_STATIC_ARRAY_LENGTH(bands), PETSC_COMM_SELF, PETSC_ERR_ARG_OUTOFRANGE, "%d is no SkuaTriangle",
             (int)triangle);
  PetscCheck(B, PETSC_COMM_SELF, PETSC_ERR_ARG_NULL, "The result's address is NULL");
  PetscCall(SkuaMatCreateLike(A, A->rmap->n, A->cmap->n, PetscAbs(A->rmap->bs), PetscAbs(A->cmap->bs), B));
  PetscCall(Filter(A, (skua_keep){SKUA_KEEP_BAND, .lowest = bands[triangle][0], .highest = bands[triangle][1]}, *B));
  PetscFunctionReturn(PETSC_SUCCESS);
}

PetscErrorCode SkuaMatDropEntries(Mat A, PetscReal tolerance)
{
  PetscFunctionBegin;
  PetscCall(SkuaMatCheck(A));
  PetscCheck(tolerance >= 0, PETSC_COMM_SELF, PETSC_ERR_ARG_OUTOFRANGE, "The tolerance, %g, must be zero or more", (double)tolerance);
  PetscCall(Filter(A, (skua_keep){SKUA_KEEP_LARGE, .tolerance = tolerance}, A));
  PetscFunctionReturn(PETSC_SUCCESS);
}

PetscErrorCode SkuaMatSetColumnVector(Mat A, Vec v, PetscInt column)
{
  PetscScalar *vd;
  LIST(old);
  LIST(added);
  LIST(both);

  PetscFunctionBegin;
  PetscCall(SkuaMatCheck(A));
  PetscCall(SkuaVecCheckSizes(v, A->rmap, "v", "rows"));
  PetscCheck(column >= 0 && column < A->cmap->N, PETSC_COMM_SELF, PETSC_ERR_ARG_OUTOFRANGE,
             "Column %" PetscInt_FMT " is not in [0, %" PetscInt_FMT ")", column, A->cmap->N);
  PetscCall(ListMatrix(A, &old));
  SkuaCallDevice(A, skua_entries_filter(old.entries, old.values, (skua_keep){SKUA_KEEP_OTHER_COLUMNS, .column = column}));

  PetscCall(NewList(A, A->rmap->n, &added));
  PetscCall(SkuaVecOpen(v, SKUA_READ, &vd));
  SkuaCallDevice(A, skua_start_copy(added.values, vd, (size_t)A->rmap->n * sizeof(PetscScalar)));
  PetscCall(SkuaVecClose(v, SKUA_READ, &vd));
  SkuaCallDevice(A, skua_entries_of_column(added.entries, A->rmap->rstart, column, added.values));
  PetscCall(JoinLists(A, &old, &added, &both));
  PetscCall(SkuaMatFill(A, both.entries, both.values));
  PetscFunctionReturn(PETSC_SUCCESS);
}

static PetscErrorCode MatGetColumnVector_Skua(Mat A, Vec v, PetscInt column)
{
  const int    b     = column >= A->cmap->rstart && column < A->cmap->rend ? SKUA_OWN : SKUA_GHOST;
  PetscInt     local = column - A->cmap->rstart;
  PetscScalar *vd;
  SkuaBlocks   blocks;
  skua_layout *layout;

  PetscFunctionBegin;
  PetscCall(SkuaMatCheck(A));
  PetscCall(SkuaMatGetBlocks(A, &blocks));
  if (b == SKUA_GHOST)
    PetscCall(PetscFindInt(column, blocks.ghost_count, blocks.ghost_columns, &local)); /* negative, so never met, if absent */
  PetscCall(SkuaBlockGetLayout(blocks.block[b], &layout));
  PetscCall(SkuaVecOpen(v, SKUA_WRITE, &vd));
  SkuaCallDevice(A, skua_layout_pick(layout, local, 0, vd));
  PetscCall(SkuaVecClose(v, SKUA_WRITE, &vd));
  PetscFunctionReturn(PETSC_SUCCESS);
}

PetscErrorCode SkuaMatCreateRepeated(Mat A, PetscInt k, Mat *B)
{
  LIST(once);
  LIST(repeated);

  PetscFunctionBegin;
  PetscCall(ListMatrix(A, &once));
  PetscCall(NewList(A, (PetscInt64)k * once.entries.count, &repeated));
  SkuaCallDevice(A, skua_entries_repeat(once.entries, once.values, k, repeated.entries, repeated.values));
  PetscCall(SkuaMatCreateLike(A, k * A->rmap->n, k * A->cmap->n, k, k, B));
  PetscCall(SkuaMatFill(*B, repeated.entries, repeated.values));
  PetscFunctionReturn(PETSC_SUCCESS);
}

PetscBool SkuaMatCanHold(Mat B, Mat A, PetscInt rows, PetscInt columns)
{
  return (PetscBool)(SkuaMatIsAttached(B) && SkuaMatIsParallel(B) == SkuaMatIsParallel(A) && B->preallocated && B->rmap->n == rows &&
                     B->cmap->n == columns);
}

PetscErrorCode SkuaMatRebuildsOnDevice(Mat A, PetscBool *on_device)
{
  Mat_Skua *state;

  PetscFunctionBegin;
  PetscCall(SkuaMatGetState(A, &state));
  if (!skua_settings.separate || state->role != SKUA_WHOLE || !A->assembled || A->structure_only) *on_device = PETSC_FALSE;
  PetscCall(SkuaOnAllRanks(A, on_device));
  PetscFunctionReturn(PETSC_SUCCESS);
}

const struct _MatOps SkuaMatStructureOps = {
    .transpose       = MatTranspose_Skua,
    .getcolumnvector = MatGetColumnVector_Skua,
};
