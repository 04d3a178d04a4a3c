/* Opens a library of kernels, and checks one of them against this build. */
#include "interop/runtime/runtime.h"
#include "load/impl.h"

#include <dlfcn.h>
#include <link.h>

/* dlsym() also finds functions, and whatever the library's dependencies define. A kernel is data of the library that names itself. */
static const SkuaKernel *FindKernel(void *library, const char *name)
{
  const SkuaKernel *kernel = dlsym(library, name);
  const ElfW(Sym) *symbol  = NULL;
  Dl_info place, place_of_name;

  if (!kernel || !dladdr1(kernel, &place, (void **)&symbol, RTLD_DL_SYMENT) || !symbol) return NULL;
  if (ELF64_ST_TYPE(symbol->st_info) != STT_OBJECT || symbol->st_size < offsetof(SkuaKernel, values)) return NULL;
  return dladdr(kernel->name, &place_of_name) && place_of_name.dli_fbase == place.dli_fbase && !strcmp(kernel->name, name) ? kernel : NULL;
}

bool SkuaOpenKernel(const char *library, const char *origin, const char *name, const SkuaKernel **kernel, SkuaLoadFailure *failure)
{
  /* Like a library that is linked, it keeps its Kokkos to itself and launches on Skua's stream. That Kokkos ends at exit, so it stays. */
  void *handle = dlopen(library, RTLD_NOW | RTLD_LOCAL | RTLD_NODELETE);

  if (!handle) return SkuaLoadFail(failure, PETSC_ERR_FILE_OPEN, "Cannot load %s: %s", origin, dlerror());
  const SkuaKernel *found = FindKernel(handle, name);
  if (!found)
    return SkuaLoadFail(failure, PETSC_ERR_ARG_WRONG,
                        "There is no kernel '%s' in %s. A kernel's name is the first argument of its macro, such as SKUA_POINT_RESIDUAL",
                        name, origin);
  if (found->abi > SKUA_KERNEL_ABI)
    return SkuaLoadFail(failure, PETSC_ERR_ARG_INCOMP, "%s was compiled for a later Skua than this one, %s. Compile it again", origin,
                        SKUA_VERSION);
  if (found->index_bytes != sizeof(PetscInt))
    return SkuaLoadFail(failure, PETSC_ERR_ARG_INCOMP,
                        "%s was compiled for a PETSc with %d-bit indices, and this one has %zu-bit indices. Compile it again", origin,
                        8 * found->index_bytes, 8 * sizeof(PetscInt));
  if (strcmp(found->backend(), skua_backend()) != 0)
    return SkuaLoadFail(failure, PETSC_ERR_ARG_INCOMP, "%s was compiled for the back end %s, and this Skua has %s. Compile it again",
                        origin, found->backend(), skua_backend());
  *kernel = found;
  return true;
}
