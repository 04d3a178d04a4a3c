#include "load.h"

#include <skua.h>

#include "distribute.h"
#include "matrix_market.h"
#include "petsc_binary.h"

/* Files that are often mistaken for a readable one. */
static bool RefuseWrapping(Input *input)
{
  static const struct {
    size_t      offset;
    const char *signature, *cause;
  } wrappings[] = {
      {257, "ustar", "this is a tar archive; extract the .mtx file from it"},
      {0, "PK\x03\x04", "this is a zip archive; extract the .mtx file from it"},
      {0, "BZh", "this is bzip2 data; decompress it, or use gzip"},
      {1, "7zXZ", "this is xz data; decompress it, or use gzip"},
      {0, "\xFF\xFE", "this is UTF-16 text; save it as UTF-8 or ASCII"},
      {0, "\xFE\xFF", "this is UTF-16 text; save it as UTF-8 or ASCII"},
  };

  for (size_t i = 0; i < PETSC_STATIC_ARRAY_LENGTH(wrappings); i++) {
    if (InputStartsWith(input, wrappings[i].offset, wrappings[i].signature, strlen(wrappings[i].signature))) {
      InputFail(input, "%s", wrappings[i].cause);
      return true;
    }
  }
  return false;
}

static PetscErrorCode ReadFile(const char path[], double memory, Csr *csr, PetscBool *read)
{
  Input   input;
  Entries entries = {.memory = memory};

  PetscFunctionBeginUser;
  if (InputOpen(&input, path)) {
    if (IsPetscBinary(&input)) ReadPetscBinary(&input, &entries);
    else if (!RefuseWrapping(&input)) ReadMatrixMarket(&input, &entries);
  }
  if (!input.failed) PetscCall(CsrFromEntries(&input, &entries, csr));
  if (input.failed) PetscCall(PetscFPrintf(PETSC_COMM_SELF, PETSC_STDERR, "%s:%lld: %s\n", path, input.failed_line, input.cause));
  *read = input.failed ? PETSC_FALSE : PETSC_TRUE;
  free(entries.list);
  InputClose(&input);
  PetscFunctionReturn(PETSC_SUCCESS);
}

PetscErrorCode MatFillFromFile(Mat A, const char path[], PetscBool *filled)
{
  const MPI_Comm comm = PetscObjectComm((PetscObject)A);
  PetscMPIInt    rank, status;
  Csr            csr = {0};
  double         memory;

  PetscFunctionBeginUser;
  *filled = PETSC_FALSE;
  PetscCallMPI(MPI_Comm_rank(comm, &rank));
  PetscCall(SkuaGetHostMemory(comm, &memory));
  if (rank == 0) PetscCall(ReadFile(path, memory, &csr, filled));
  status = *filled;
  PetscCallMPI(MPI_Bcast(&status, 1, MPI_INT, 0, comm));
  *filled = status ? PETSC_TRUE : PETSC_FALSE;
  if (*filled) PetscCall(MatFillFromRankZero(A, &csr));
  CsrFree(&csr);
  PetscFunctionReturn(PETSC_SUCCESS);
}
