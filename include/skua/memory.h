/* The host's memory, for refusing a problem that cannot fit before any of it is allocated. */
#ifndef SKUA_MEMORY_H
#define SKUA_MEMORY_H

#include <skua/core.h>

/* Sets `bytes` to the host memory that the ranks of `comm` have for data that is spread evenly over them: the smallest share of any
   rank, times their number. A share is the node's memory, or its container's limit, divided among the ranks of `comm` on that node, and
   at most the process's limit on its address space (ulimit -v). Memory in use is not subtracted, so the answer does not vary from call to
   call. Collective on `comm`; every rank gets the same number. */
SKUA_EXTERN PetscErrorCode SkuaGetHostMemory(MPI_Comm comm, PetscLogDouble *bytes);

#endif
