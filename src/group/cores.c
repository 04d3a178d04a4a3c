/* For long work on a driver's host. A rank that waits in MPI spins, so the ranks that lend their cores wait in naps instead. */
#include "group/group.h"

#include <time.h>

/* Short beside such work, and long enough to leave the core free. */
static const struct timespec nap = {.tv_nsec = 200000};

PetscErrorCode SkuaGroupLendCores(SkuaGroup group, SkuaLoan *loan)
{
  MPI_Comm node;

  PetscFunctionBegin;
  loan->threads = SkuaDeviceThreads();
  if (!group) PetscFunctionReturn(PETSC_SUCCESS);
  CPU_ZERO(&loan->own);
  (void)sched_getaffinity(0, sizeof(loan->own), &loan->own);
  cpu_set_t all = loan->own;
  PetscCallMPI(MPI_Comm_split_type(group->members, MPI_COMM_TYPE_SHARED, 0, MPI_INFO_NULL, &node));
  PetscCallMPI(MPI_Allreduce(MPI_IN_PLACE, &all, sizeof(all), MPI_BYTE, MPI_BOR, node));
  PetscCallMPI(MPI_Allreduce(MPI_IN_PLACE, &loan->threads, 1, MPI_INT, MPI_SUM, node));
  PetscCallMPI(MPI_Comm_free(&node));
  if (group->drives) (void)sched_setaffinity(0, sizeof(all), &all);
  loan->threads = PetscMax(PetscMin(loan->threads, CPU_COUNT(&all)), 1);
  PetscFunctionReturn(PETSC_SUCCESS);
}

PetscErrorCode SkuaGroupReturnCores(SkuaGroup group, const SkuaLoan *loan)
{
  MPI_Request request;
  int         done = 0;

  PetscFunctionBegin;
  if (!group) PetscFunctionReturn(PETSC_SUCCESS);
  if (group->drives) (void)sched_setaffinity(0, sizeof(loan->own), &loan->own);
  PetscCallMPI(MPI_Ibarrier(group->members, &request));
  while (!done) {
    PetscCallMPI(MPI_Test(&request, &done, MPI_STATUS_IGNORE));
    if (!done) (void)nanosleep(&nap, NULL);
  }
  PetscFunctionReturn(PETSC_SUCCESS);
}
