/* The questions are extensions, and the library may run with another build of MPI than it was compiled with. So they are looked up. */
#include "halo/gpu_aware.h"

#include <dlfcn.h>
#include <string.h>

static const struct {
  const char *backend;
  const char *open_mpi_query;
  int         mpich_kind; /* MPIX_GPU_SUPPORT_CUDA or _HIP */
} vendors[] = {{"Cuda", "MPIX_Query_cuda_support", 0}, {"HIP", "MPIX_Query_rocm_support", 2}};

bool SkuaMPIIsGPUAware(const char *backend, void *(*look_up)(void *scope, const char *name))
{
  int (*ask_mpich)(int, int *), (*ask_open_mpi)(void), supported = 0;

  for (size_t v = 0; v < sizeof(vendors) / sizeof(*vendors); v++) {
    if (strcmp(backend, vendors[v].backend) != 0) continue;
    *(void **)&ask_mpich    = look_up(RTLD_DEFAULT, "MPIX_GPU_query_support");
    *(void **)&ask_open_mpi = look_up(RTLD_DEFAULT, vendors[v].open_mpi_query);
    if (ask_mpich) return ask_mpich(vendors[v].mpich_kind, &supported) == 0 && supported;
    return ask_open_mpi && ask_open_mpi();
  }
  return true;
}
