/* What the Python and Fortran modules need beside the API. They see neither MPI's header nor Skua's. */
#include "plugin/plugin.h"

intptr_t SkuaCommFromFortran_Private(int comm)
{
  return (intptr_t)MPI_Comm_f2c(comm);
}

int SkuaKernelNodes_Private(const SkuaKernel *kernel)
{
  return kernel->shape.nodes;
}
