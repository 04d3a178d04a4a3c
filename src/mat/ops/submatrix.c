/* Submatrices and permutations: B_ij = A(rows_i, columns_j). The index sets are inverted on the host, and the entries renumbered on the
 * device. */
#include "mat/ops/ops.h"

static PetscErrorCode Broadcast(PetscLayout map, const PetscInt *of_own, PetscInt n, const PetscInt *wanted, PetscInt *result)
{
  PetscSF sf;

  PetscFunctionBegin;
  PetscCall(PetscSFCreate(map->comm, &sf));
  PetscCall(PetscSFSetGraphLayout(sf, map, n, NULL, PETSC_OWN_POINTER, wanted));
  PetscCall(PetscSFBcastBegin(sf, MPIU_INT, of_own, result, MPI_REPLACE));
  PetscCall(PetscSFBcastEnd(sf, MPIU_INT, of_own, result, MPI_REPLACE));
  PetscCall(PetscSFDestroy(&sf));
  PetscFunctionReturn(PETSC_SUCCESS);
}

/* Tells each index of the map its place in the set, counted over all ranks. */
static PetscErrorCode ScatterPlaces(PetscLayout map, PetscInt n, const PetscInt indices[], PetscInt place[])
{
  PetscInt *own_places, end;
  PetscSF   sf;

  PetscFunctionBegin;
  if (map->size == 1) {
    for (PetscInt k = 0; k < n; k++) place[indices[k]] = k;
    PetscFunctionReturn(PETSC_SUCCESS);
  }
  PetscCallMPI(MPI_Scan(&n, &end, 1, MPIU_INT, MPI_SUM, map->comm));
  PetscCall(PetscMalloc1(n, &own_places));
  for (PetscInt k = 0; k < n; k++) own_places[k] = end - n + k;
  PetscCall(PetscSFCreate(map->comm, &sf));
  PetscCall(PetscSFSetGraphLayout(sf, map, n, NULL, PETSC_OWN_POINTER, indices));
  PetscCall(PetscSFReduceBegin(sf, MPIU_INT, own_places, place, MPI_REPLACE));
  PetscCall(PetscSFReduceEnd(sf, MPIU_INT, own_places, place, MPI_REPLACE));
  PetscCall(PetscSFDestroy(&sf));
  PetscCall(PetscFree(own_places));
  PetscFunctionReturn(PETSC_SUCCESS);
}

/* Gives, on the device, the new number of each own index and then of each ghost, or -1. An index that is listed twice has no one number. */
static PetscErrorCode Invert(Mat A, PetscLayout map, IS is, const char *what, const SkuaBlocks *ghosts, PetscInt **table,
                             PetscBool *one_to_one)
{
  const PetscInt  length = map->n + (ghosts ? ghosts->ghost_count : 0);
  const PetscInt *indices;
  PetscInt        n, *place, surplus;

  PetscFunctionBegin;
  PetscCall(ISGetLocalSize(is, &n));
  PetscCall(ISGetIndices(is, &indices));
  for (PetscInt k = 0; k < n; k++)
    PetscCheck(indices[k] >= 0 && indices[k] < map->N, PETSC_COMM_SELF, PETSC_ERR_ARG_OUTOFRANGE,
               "%s %" PetscInt_FMT " is not in [0, %" PetscInt_FMT ")", what, indices[k], map->N);
  PetscCall(PetscMalloc1(length, &place));
  for (PetscInt i = 0; i < length; i++) place[i] = -1;
  PetscCall(ScatterPlaces(map, n, indices, place));
  PetscCall(ISRestoreIndices(is, &indices));

  surplus = n;
  for (PetscInt i = 0; i < map->n; i++) surplus -= place[i] >= 0;
  PetscCallMPI(MPI_Allreduce(MPI_IN_PLACE, &surplus, 1, MPIU_INT, MPI_SUM, map->comm));
  if (surplus) *one_to_one = PETSC_FALSE;
  if (ghosts && ghosts->count > 1)
    PetscCall(Broadcast(map, place, ghosts->ghost_count, ghosts->ghost_columns, place ? place + map->n : NULL));
  const PetscErrorCode error = SkuaMallocCopy(A, length, place, table);
  PetscCall(PetscFree(place));
  PetscCall(error);
  PetscFunctionReturn(PETSC_SUCCESS);
}

/* B = A(rows, columns). If the case is one for PETSc's own code, it does nothing and clears `done`. The block sizes are for a new B. */
static PetscErrorCode Select(Mat A, IS rows, IS columns, const PetscInt block_sizes[2], MatReuse reuse, Mat *B, PetscBool *done)
{
  SKUA_SCOPED PetscInt    *new_row = NULL, *new_column = NULL;
  SKUA_SCOPED PetscScalar *values = NULL;
  PetscInt                 m, n, count;
  PetscMPIInt              sizes[2];
  SkuaBlocks               blocks;
  PetscBool                congruent;
  SKUA_ENTRIES(entries);

  PetscFunctionBegin;
  PetscCall(ISGetLocalSize(rows, &m));
  PetscCall(ISGetLocalSize(columns, &n));
  PetscCallMPI(MPI_Comm_size(PetscObjectComm((PetscObject)rows), &sizes[0]));
  PetscCallMPI(MPI_Comm_size(PetscObjectComm((PetscObject)columns), &sizes[1]));
  *done =
      (PetscBool)(sizes[0] == A->rmap->size && sizes[1] == A->rmap->size && (reuse == MAT_INITIAL_MATRIX || SkuaMatCanHold(*B, A, m, n)));
  PetscCall(SkuaMatRebuildsOnDevice(A, done));
  if (!*done) PetscFunctionReturn(PETSC_SUCCESS);
  PetscCall(SkuaMatGetBlocks(A, &blocks));
  PetscCall(MatHasCongruentLayouts(A, &congruent));
  if (rows != columns || !congruent) PetscCall(Invert(A, A->rmap, rows, "Row", NULL, &new_row, done));
  PetscCall(Invert(A, A->cmap, columns, "Column", &blocks, &new_column, done));
  if (!*done) PetscFunctionReturn(PETSC_SUCCESS);

  PetscCall(SkuaMatListEntries(A, SKUA_LOCAL, &entries));
  PetscCall(SkuaMatListValues(A, &count, &values));
  SkuaCallDevice(A, skua_renumber(count, (skua_numbering){.others = new_row ? new_row : new_column}, entries.row));
  SkuaCallDevice(A, skua_renumber(count, (skua_numbering){.others = new_column}, entries.column));
  if (reuse == MAT_INITIAL_MATRIX) PetscCall(SkuaMatCreateLike(A, m, n, block_sizes[0], block_sizes[1], B));
  PetscCall(SkuaMatFill(*B, entries, values));
  PetscCall(SkuaMatHashAfterRise(*B));
  PetscFunctionReturn(PETSC_SUCCESS);
}

/* For a result of PETSc's own code, which may be plain mpiaij whatever A's type is. */
static PetscErrorCode InheritType(Mat A, Mat B)
{
  Mat_Skua *state;
  PetscBool named;

  PetscFunctionBegin;
  PetscCall(SkuaMatGetState(A, &state));
  PetscCall(SkuaMatIsNamed(A, &named));
  if (state->role == SKUA_WHOLE) PetscCall(named ? SkuaMatSetSkuaType(B) : SkuaMatAttach(B));
  PetscFunctionReturn(PETSC_SUCCESS);
}

/* seqaij has no such operation to fall back on. MatCreateSubMatrix() has general code, which it uses while the slot is empty. */
static PetscErrorCode MatCreateSubMatrix_Skua(Mat A, IS rows, IS columns, MatReuse reuse, Mat *B)
{
  PetscInt  block_sizes[2];
  PetscBool done = PETSC_FALSE, named;

  PetscFunctionBegin;
  PetscCall(ISGetBlockSize(rows, &block_sizes[0]));
  PetscCall(ISGetBlockSize(columns, &block_sizes[1]));
  PetscCall(SkuaMatIsNamed(A, &named));
  /* A borrowed matrix uses PETSc's code. It may be plain aij again at a call with MAT_REUSE_MATRIX, and PETSc refills only
     its own results. */
  if (named) PetscCall(Select(A, rows, columns, block_sizes, reuse, B, &done));
  if (done) PetscFunctionReturn(PETSC_SUCCESS);
  A->ops->createsubmatrix = SkuaMatInherited(A)->createsubmatrix;
  const PetscErrorCode error =
      A->ops->createsubmatrix ? A->ops->createsubmatrix(A, rows, columns, reuse, B) : MatCreateSubMatrix(A, rows, columns, reuse, B);
  A->ops->createsubmatrix = MatCreateSubMatrix_Skua;
  PetscCall(error);
  if (reuse == MAT_INITIAL_MATRIX) PetscCall(InheritType(A, *B));
  PetscFunctionReturn(PETSC_SUCCESS);
}

static PetscErrorCode MatPermute_Skua(Mat A, IS rows, IS columns, Mat *B)
{
  PetscInt m, n;

  PetscFunctionBegin;
  PetscCall(ISGetLocalSize(rows, &m));
  PetscCall(ISGetLocalSize(columns, &n));
  PetscBool done = (PetscBool)(m == A->rmap->n && n == A->cmap->n);
  PetscCall(SkuaOnAllRanks(A, &done));
  if (done) PetscCall(Select(A, rows, columns, (PetscInt[]){PetscAbs(A->rmap->bs), PetscAbs(A->cmap->bs)}, MAT_INITIAL_MATRIX, B, &done));
  if (!done) {
    PetscCall(SkuaMatInherited(A)->permute(A, rows, columns, B));
    PetscCall(InheritType(A, *B));
  } else if (rows == columns) PetscCall(MatPropagateSymmetryOptions(A, *B));
  PetscFunctionReturn(PETSC_SUCCESS);
}

const struct _MatOps SkuaMatSubmatrixOps = {
    .createsubmatrix = MatCreateSubMatrix_Skua,
    .permute         = MatPermute_Skua,
};
