#include "distribute.h"

/* MPI counts are ints, so a longer array goes in pieces. */
enum { MESSAGE_ITEMS = 1 << 27 };

/* Moves an array from rank 0 to `target`. Both call this. */
static PetscErrorCode Transfer(MPI_Comm comm, PetscMPIInt target, void *array, PetscInt count, MPI_Datatype type)
{
  PetscMPIInt rank, item_bytes;

  PetscFunctionBeginUser;
  PetscCallMPI(MPI_Comm_rank(comm, &rank));
  PetscCallMPI(MPI_Type_size(type, &item_bytes));
  for (PetscInt64 done = 0; done < count; done += MESSAGE_ITEMS) {
    const PetscMPIInt items = (PetscMPIInt)PetscMin(count - done, MESSAGE_ITEMS);
    char             *piece = (char *)array + done * item_bytes;

    if (rank == 0) PetscCallMPI(MPI_Send(piece, items, type, target, 0, comm));
    else PetscCallMPI(MPI_Recv(piece, items, type, 0, 0, comm, MPI_STATUS_IGNORE));
  }
  PetscFunctionReturn(PETSC_SUCCESS);
}

static PetscErrorCode SendRows(MPI_Comm comm, PetscMPIInt target, const Csr *csr, PetscInt start, PetscInt end)
{
  const PetscInt first = csr->starts[start];
  PetscInt       count = csr->starts[end] - first;

  PetscFunctionBeginUser;
  PetscCall(Transfer(comm, target, &count, 1, MPIU_INT));
  PetscCall(Transfer(comm, target, csr->starts + start, end - start + 1, MPIU_INT));
  PetscCall(Transfer(comm, target, csr->columns + first, count, MPIU_INT));
  PetscCall(Transfer(comm, target, csr->values + first, count, MPIU_SCALAR));
  PetscFunctionReturn(PETSC_SUCCESS);
}

static PetscErrorCode ReceiveRows(MPI_Comm comm, PetscMPIInt rank, Csr *csr, PetscInt rows, PetscInt cols)
{
  PetscInt count = 0;

  PetscFunctionBeginUser;
  PetscCall(Transfer(comm, rank, &count, 1, MPIU_INT));
  PetscCheck(CsrAllocate(csr, rows, cols, count), PETSC_COMM_SELF, PETSC_ERR_MEM, "No memory for %" PetscInt_FMT " entries", count);
  PetscCall(Transfer(comm, rank, csr->starts, rows + 1, MPIU_INT));
  PetscCall(Transfer(comm, rank, csr->columns, count, MPIU_INT));
  PetscCall(Transfer(comm, rank, csr->values, count, MPIU_SCALAR));
  for (PetscInt row = rows; row >= 0; row--) csr->starts[row] -= csr->starts[0];
  PetscFunctionReturn(PETSC_SUCCESS);
}

/* The first `rows` rows of `csr` are this rank's. */
static PetscErrorCode Preallocate(Mat A, const Csr *csr, PetscInt rows, PetscLayout column_map)
{
  PetscInt *diagonal, *off_diagonal, start, end;

  PetscFunctionBeginUser;
  PetscCall(PetscLayoutGetRange(column_map, &start, &end));
  PetscCall(PetscCalloc2(rows, &diagonal, rows, &off_diagonal));
  for (PetscInt row = 0; row < rows; row++) {
    for (PetscInt k = csr->starts[row]; k < csr->starts[row + 1]; k++) {
      if (csr->columns[k] >= start && csr->columns[k] < end) diagonal[row]++;
      else off_diagonal[row]++;
    }
  }
  PetscCall(MatSeqAIJSetPreallocation(A, 0, diagonal));
  PetscCall(MatMPIAIJSetPreallocation(A, 0, diagonal, 0, off_diagonal));
  PetscCall(PetscFree2(diagonal, off_diagonal));
  PetscCall(MatSetUp(A)); /* for a -mat_type that is not AIJ */
  PetscFunctionReturn(PETSC_SUCCESS);
}

PetscErrorCode MatFillFromRankZero(Mat A, Csr *csr)
{
  const MPI_Comm  comm    = PetscObjectComm((PetscObject)A);
  PetscInt        size[2] = {csr->rows, csr->cols}, rows;
  PetscMPIInt     rank, ranks;
  PetscLayout     row_map, column_map;
  const PetscInt *ranges;

  PetscFunctionBeginUser;
  PetscCallMPI(MPI_Comm_rank(comm, &rank));
  PetscCallMPI(MPI_Comm_size(comm, &ranks));
  PetscCallMPI(MPI_Bcast(size, 2, MPIU_INT, 0, comm));
  PetscCall(MatSetSizes(A, PETSC_DECIDE, PETSC_DECIDE, size[0], size[1]));
  PetscCall(MatGetLayouts(A, &row_map, &column_map));
  PetscCall(PetscLayoutSetUp(row_map));
  PetscCall(PetscLayoutSetUp(column_map));
  PetscCall(PetscLayoutGetRanges(row_map, &ranges));
  rows = ranges[rank + 1] - ranges[rank];

  if (rank == 0) {
    for (PetscMPIInt target = 1; target < ranks; target++) PetscCall(SendRows(comm, target, csr, ranges[target], ranges[target + 1]));
  } else PetscCall(ReceiveRows(comm, rank, csr, rows, size[1]));

  PetscCall(Preallocate(A, csr, rows, column_map));
  for (PetscInt i = 0; i < rows; i++) {
    const PetscInt row = ranges[rank] + i, first = csr->starts[i];

    PetscCall(MatSetValues(A, 1, &row, csr->starts[i + 1] - first, csr->columns + first, csr->values + first, INSERT_VALUES));
  }
  PetscCall(MatAssemblyBegin(A, MAT_FINAL_ASSEMBLY));
  PetscCall(MatAssemblyEnd(A, MAT_FINAL_ASSEMBLY));
  PetscFunctionReturn(PETSC_SUCCESS);
}
