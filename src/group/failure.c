/* Takes an error from the rank that met it to all the others. */
#include "group/group.h"

/* One of several drivers may have left the others waiting for it in an exchange. After these seconds it raises its error alone, which ends
   the program. */
static const double patience = 20;

void SkuaGroupKeepError(SkuaGroup group, PetscErrorCode error)
{
  const char *cause = "";

  if (!error || group->failure) return;
  group->failure = error;
  (void)PetscErrorMessage(error, NULL, (void *)&cause);
  (void)PetscStrncpy(group->cause, cause, sizeof(group->cause));
}

/* Gives the first rank that has failed, or the number of ranks; or -1 if the others do not come. */
static PetscErrorCode FindFailure(SkuaGroup group, PetscMPIInt *culprit)
{
  static PetscMPIInt first; /* it must outlive a request that is left open */
  const double       start = MPI_Wtime();
  MPI_Request        request;
  int                done = 0;

  PetscFunctionBegin;
  /* NOLINTBEGIN(clang-analyzer-optin.mpi.MPI-Checker): it knows only waits, and no tests */
  first = group->failure ? group->rank : group->size;
  PetscCallMPI(MPI_Iallreduce(MPI_IN_PLACE, &first, 1, MPI_INT, MPI_MIN, group->comm, &request));
  while (!done && (!group->failure || MPI_Wtime() - start < patience)) PetscCallMPI(MPI_Test(&request, &done, MPI_STATUS_IGNORE));
  *culprit = done ? first : -1;
  PetscFunctionReturn(PETSC_SUCCESS);
  /* NOLINTEND(clang-analyzer-optin.mpi.MPI-Checker) */
}

PetscErrorCode SkuaGroupAgree(SkuaGroup group)
{
  PetscMPIInt culprit = -1;

  PetscFunctionBegin;
  if (!group) PetscFunctionReturn(PETSC_SUCCESS);
  PetscCall(FindFailure(group, &culprit));
  if (culprit == group->size) PetscFunctionReturn(PETSC_SUCCESS);
  int error      = (int)group->failure;
  group->failure = PETSC_SUCCESS;
  PetscCheck(culprit >= 0, PETSC_COMM_SELF, (PetscErrorCode)error, "%s", group->cause);
  PetscCallMPI(MPI_Bcast(&error, 1, MPI_INT, culprit, group->comm));
  PetscCallMPI(MPI_Bcast(group->cause, sizeof(group->cause), MPI_CHAR, culprit, group->comm));
  SETERRQ(PETSC_COMM_SELF, (PetscErrorCode)error, "On rank %d, in work for all ranks that share its device: %s", culprit, group->cause);
}
