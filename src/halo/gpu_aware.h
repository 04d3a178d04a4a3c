/* Whether MPI can be given device memory. */
#pragma once

#include <stdbool.h>

/* For a back end as skua_backend() names it. A CPU's always can. A GPU's can if the MPI that the program runs with says so.
   `look_up` is dlsym(), or a test's stand-in for it. */
bool SkuaMPIIsGPUAware(const char *backend, void *(*look_up)(void *scope, const char *name));
