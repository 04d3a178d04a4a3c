/* How much memory the host lets a job use. */
#include <skua/memory.h>

#include <sys/resource.h>
#include <unistd.h>

static PetscLogDouble NodeMemory(void)
{
  const long     pages  = sysconf(_SC_PHYS_PAGES);
  PetscLogDouble bytes  = pages > 0 ? (PetscLogDouble)pages * (PetscLogDouble)sysconf(_SC_PAGESIZE) : HUGE_VAL;
  FILE          *cgroup = fopen("/sys/fs/cgroup/memory.max", "r");
  char           limit[32]; /* a number, or "max" */

  if (!cgroup) return bytes;
  if (fgets(limit, sizeof(limit), cgroup) && strtod(limit, NULL) > 0) bytes = fmin(bytes, strtod(limit, NULL));
  (void)fclose(cgroup);
  return bytes;
}

PetscErrorCode SkuaGetHostMemory(MPI_Comm comm, PetscLogDouble *bytes)
{
  MPI_Comm       node;
  PetscMPIInt    ranks, node_ranks;
  struct rlimit  address_space;
  PetscLogDouble share;

  PetscFunctionBegin;
  PetscCheck(bytes, PETSC_COMM_SELF, PETSC_ERR_ARG_NULL, "The address for the bytes is NULL");
  PetscCallMPI(MPI_Comm_size(comm, &ranks));
  PetscCallMPI(MPI_Comm_split_type(comm, MPI_COMM_TYPE_SHARED, 0, MPI_INFO_NULL, &node));
  PetscCallMPI(MPI_Comm_size(node, &node_ranks));
  PetscCallMPI(MPI_Comm_free(&node));
  share = NodeMemory() / node_ranks;
  if (getrlimit(RLIMIT_AS, &address_space) == 0) share = fmin(share, (PetscLogDouble)address_space.rlim_cur);
  PetscCallMPI(MPI_Allreduce(&share, bytes, 1, MPI_DOUBLE, MPI_MIN, comm));
  *bytes *= ranks;
  PetscFunctionReturn(PETSC_SUCCESS);
}
