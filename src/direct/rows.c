/* Between the ranks' host arrays, which are always valid, and one CSR matrix on the driver's device. */
#include "direct/direct.h"
#include "mat/assembly/aij_copy.h"
#include "mat/mirror/mirror.h"

/* A matrix's rows on this rank, in the arrays of its blocks. */
typedef struct {
  Mat        copy; /* of a matrix that is not aij */
  SkuaBlocks blocks;
  skua_csr   own, ghost;
} Piece;

typedef struct {
  PetscInt count;
  Piece   *piece;
  PetscInt rows, entries;
} Pieces;

static void LeavePieces(Pieces *pieces)
{
  for (PetscInt k = 0; pieces->piece && k < pieces->count; k++) (void)MatDestroy(&pieces->piece[k].copy);
  SkuaHostLeave(&pieces->piece);
}

static void LeaveRows(skua_csr *rows)
{
  SkuaHostLeave(&rows->start);
  SkuaHostLeave(&rows->column);
  SkuaHostLeave(&rows->value);
}

#define HOST_ROWS(name) SKUA_SCOPED_BY(LeaveRows) skua_csr name = {.start = NULL}

static PetscErrorCode AllocateRows(PetscInt rows, PetscInt entries, PetscBool with_pattern, skua_csr *csr)
{
  PetscFunctionBegin;
  *csr = (skua_csr){.rows = rows, .entries = entries};
  PetscCall(PetscMalloc1(with_pattern ? rows + 1 : 0, &csr->start));
  PetscCall(PetscMalloc1(with_pattern ? entries : 0, &csr->column));
  PetscCall(PetscMalloc1(entries, &csr->value));
  PetscFunctionReturn(PETSC_SUCCESS);
}

static PetscErrorCode OpenPiece(Mat A, Piece *piece)
{
  SkuaStamp stamp[2] = {{.state = 0}, {.state = 0}};
  PetscBool is_aij;

  PetscFunctionBegin;
  PetscCall(SkuaMatIsReadable(A, &is_aij));
  if (!is_aij) PetscCall(SkuaMatCopyAsAIJ(A, &piece->copy));
  PetscCall(SkuaMatGetBlocks(is_aij ? A : piece->copy, &piece->blocks));
  for (int b = 0; b < piece->blocks.count; b++) PetscCall(SkuaBlockTakeStamp(piece->blocks.block[b], &stamp[b]));
  piece->own   = stamp[SKUA_OWN].host;
  piece->ghost = stamp[SKUA_GHOST].host;
  PetscFunctionReturn(PETSC_SUCCESS);
}

static PetscErrorCode OpenPieces(const Mat matrices[], Pieces *pieces)
{
  PetscFunctionBegin;
  PetscCall(PetscCalloc1(pieces->count, &pieces->piece));
  for (PetscInt k = 0; k < pieces->count; k++) {
    PetscCall(OpenPiece(matrices[k], &pieces->piece[k]));
    pieces->rows += pieces->piece[k].own.rows;
    pieces->entries += pieces->piece[k].own.entries + pieces->piece[k].ghost.entries;
  }
  PetscFunctionReturn(PETSC_SUCCESS);
}

static void Append(PetscInt column, PetscScalar value, skua_csr *list)
{
  if (list->column) list->column[list->entries] = column;
  list->value[list->entries++] = value;
}

/* Appends the piece's rows, with rising columns. `first` is the driver's number of its first row, and so of its first own column. */
static void AppendPiece(const Piece *piece, PetscInt first, PetscInt first_entry, skua_csr *list)
{
  const skua_csr        own = piece->own, ghost = piece->ghost;
  const PetscInt *const global = piece->blocks.ghost_columns;

  for (PetscInt i = 0; i < own.rows; i++) {
    const PetscInt end = ghost.entries ? ghost.start[i + 1] : 0;
    PetscInt       g   = ghost.entries ? ghost.start[i] : 0;

    if (list->start) list->start[list->rows] = first_entry + list->entries;
    list->rows++;
    for (; g < end && global[ghost.column[g]] < first; g++) Append(global[ghost.column[g]], ghost.value[g], list);
    for (PetscInt p = own.start[i]; p < own.start[i + 1]; p++) Append(first + own.column[p], own.value[p], list);
    for (; g < end; g++) Append(global[ghost.column[g]], ghost.value[g], list);
  }
}

static PetscErrorCode List(const Pieces *pieces, PetscInt first_row, PetscInt first_entry, PetscBool with_pattern, skua_csr *list)
{
  PetscFunctionBegin;
  PetscCall(AllocateRows(pieces->rows, pieces->entries, with_pattern, list));
  list->rows = list->entries = 0;
  for (PetscInt k = 0; k < pieces->count; k++) AppendPiece(&pieces->piece[k], first_row + list->rows, first_entry, list);
  if (with_pattern) list->start[list->rows] = first_entry + list->entries;
  PetscFunctionReturn(PETSC_SUCCESS);
}

/* The group's last rank gives the end of the last row too. */
static PetscErrorCode Upload(SkuaGroup group, skua_csr own, PetscBool with_pattern, const skua_csr *device)
{
  const PetscBool is_last = (PetscBool)(!group || group->rank == group->member_ranks[group->member_count - 1]);

  PetscFunctionBegin;
  if (with_pattern) {
    PetscCall(SkuaGroupUpload(group, own.start, (size_t)(own.rows + (is_last ? 1 : 0)) * sizeof(*own.start), device->start));
    PetscCall(SkuaGroupUpload(group, own.column, (size_t)own.entries * sizeof(*own.column), device->column));
  }
  PetscCall(SkuaGroupUpload(group, own.value, (size_t)own.entries * sizeof(*own.value), device->value));
  PetscFunctionReturn(PETSC_SUCCESS);
}

PetscErrorCode SkuaDirectCollect(PetscInt count, const Mat matrices[], PetscBool *same_pattern, SkuaDirect *direct,
                                 SkuaDirectOutcome *outcome)
{
  const SkuaGroup                    group  = direct->group;
  SKUA_SCOPED_BY(LeavePieces) Pieces pieces = {.count = count};
  HOST_ROWS(list);

  PetscFunctionBegin;
  PetscCall(OpenPieces(matrices, &pieces));
  const PetscInt64 own[2]     = {pieces.rows, pieces.entries};
  PetscInt64       through[2] = {own[0], own[1]}, total[2] = {own[0], own[1]};
  int              same = *same_pattern && direct->rows == pieces.rows && direct->entries == pieces.entries;
  if (group) {
    PetscCallMPI(MPI_Scan(own, through, 2, MPIU_INT64, MPI_SUM, group->members));
    PetscCallMPI(MPI_Allreduce(own, total, 2, MPIU_INT64, MPI_SUM, group->members));
    PetscCallMPI(MPI_Allreduce(MPI_IN_PLACE, &same, 1, MPI_INT, MPI_LAND, group->comm));
  }
  *same_pattern = (PetscBool)same;
  *outcome      = !same && SkuaGroupDrives(group) ? SkuaCheckedLUAllocate((PetscInt)total[0], total[1], &direct->lu) : SKUA_DIRECT_SOLVES;
  PetscCall(SkuaDirectShareOutcome(group, outcome));
  if (*outcome) PetscFunctionReturn(PETSC_SUCCESS);

  const PetscBool as_it_is = (PetscBool)(!group && count == 1);
  direct->rows             = pieces.rows;
  direct->entries          = pieces.entries;
  direct->first_entry      = (PetscInt)(through[1] - own[1]);
  if (!as_it_is) PetscCall(List(&pieces, (PetscInt)(through[0] - own[0]), direct->first_entry, (PetscBool)!same, &list));
  PetscCall(Upload(group, as_it_is ? pieces.piece->own : list, (PetscBool)!same, &direct->lu.matrix));
  PetscFunctionReturn(PETSC_SUCCESS);
}

PetscErrorCode SkuaDirectCopyMatrix(const SkuaDirect *direct, MPI_Comm comm, Mat *A)
{
  const skua_csr *const device = &direct->lu.matrix;
  HOST_ROWS(own);

  PetscFunctionBegin;
  PetscCall(AllocateRows(direct->rows, direct->entries, PETSC_TRUE, &own));
  PetscCall(SkuaGroupDownload(direct->group, device->start, (size_t)own.rows * sizeof(*own.start), own.start));
  PetscCall(SkuaGroupDownload(direct->group, device->column, (size_t)own.entries * sizeof(*own.column), own.column));
  PetscCall(SkuaGroupDownload(direct->group, device->value, (size_t)own.entries * sizeof(*own.value), own.value));
  for (PetscInt i = 0; i < own.rows; i++) own.start[i] -= direct->first_entry;
  own.start[own.rows] = own.entries;
  PetscCall(MatCreate(comm, A));
  PetscCall(MatSetSizes(*A, own.rows, own.rows, PETSC_DETERMINE, PETSC_DETERMINE));
  PetscCall(MatSetType(*A, MATAIJ));
  PetscCall(MatSeqAIJSetPreallocationCSR(*A, own.start, own.column, own.value));
  PetscCall(MatMPIAIJSetPreallocationCSR(*A, own.start, own.column, own.value));
  PetscFunctionReturn(PETSC_SUCCESS);
}
