/* libskua.so: finds the PETSc that loaded it, and opens the core that was built for that PETSc.
   It links no PETSc itself, because a mismatch would crash before anything could be said. */
#include "plugin/describe.h"

#include <dlfcn.h>
#include <glob.h>
#include <limits.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

enum { PETSC_ERR_LIB = 76 };

#define CORE_PREFIX "libskua-"
#define CORE_SUFFIX ".so"

/* The directory of this library, with links followed. */
static bool OwnDirectory(char directory[PATH_MAX])
{
  static const char anchor;
  Dl_info           self;

  if (!dladdr(&anchor, &self) || !realpath(self.dli_fname, directory)) return false;
  *strrchr(directory, '/') = '\0';
  return true;
}

static void ListCores(const char *directory)
{
  char   pattern[PATH_MAX + sizeof("/" CORE_PREFIX "*" CORE_SUFFIX)];
  glob_t cores;

  snprintf(pattern, sizeof(pattern), "%s/" CORE_PREFIX "*" CORE_SUFFIX, directory);
  if (glob(pattern, 0, NULL, &cores)) fprintf(stderr, "skua: there is no core in %s\n", directory);
  else
    for (size_t i = 0; i < cores.gl_pathc; i++) {
      const char *build = strrchr(cores.gl_pathv[i], '/') + strlen("/" CORE_PREFIX);

      fprintf(stderr, "skua: %s has a core for %.*s\n", directory, (int)(strlen(build) - strlen(CORE_SUFFIX)), build);
    }
  globfree(&cores);
}

static int Refuse(const char *build, const char *library)
{
  fprintf(stderr, "skua: this program runs on %s (%s)\n", build, library);
  fprintf(stderr, "skua: to build a core for it, run in Skua's source: PETSC_DIR=<that PETSc's prefix> scripts/build\n");
  return PETSC_ERR_LIB;
}

static int ExplainFailure(const char *core)
{
  fprintf(stderr, "skua: %s is the core for this PETSc, but it does not load\n", core);
  fprintf(stderr, "skua: it needs the libraries that it was built with, and a GPU build needs the driver. "
                  "Run where those are, or build again here with scripts/build (for the CPU, SKUA_BACKEND=serial)\n");
  return PETSC_ERR_LIB;
}

/* PETSc derives this name from the file's. */
__attribute__((visibility("default"))) int PetscDLLibraryRegister_skua(void)
{
  char    build[SKUA_BUILD_NAME_LENGTH], directory[PATH_MAX], path[PATH_MAX + 2 * SKUA_BUILD_NAME_LENGTH];
  Dl_info caller;
  void   *petsc = NULL;

  /* The caller is PETSc. Python opens it with RTLD_LOCAL, so a global lookup would not find it. */
  if (dladdr(__builtin_return_address(0), &caller)) petsc = dlopen(caller.dli_fname, RTLD_LAZY | RTLD_NOLOAD);
  if (!SkuaDescribePetsc(petsc, build) || !OwnDirectory(directory)) {
    fprintf(stderr, "skua: cannot find the shared PETSc library that loaded this plugin\n");
    return PETSC_ERR_LIB;
  }

  snprintf(path, sizeof(path), "%s/" CORE_PREFIX "%s" CORE_SUFFIX, directory, build);
  void *core = dlopen(path, RTLD_NOW | RTLD_LOCAL);
  if (!core) {
    fprintf(stderr, "skua: %s\n", dlerror());
    if (access(path, F_OK) == 0) return ExplainFailure(path);
    ListCores(directory);
    return Refuse(build, caller.dli_fname);
  }

  /* Two installations of one kind can differ in their library's name, and the core then brings a second PETSc. */
  void *linked            = dlsym(core, "PetscInitialize");
  int (*initialize)(void) = dlsym(core, "SkuaInitializePackage");
  Dl_info other;
  if (!initialize || linked != dlsym(petsc, "PetscInitialize")) {
    fprintf(stderr, "skua: %s is linked with %s\n", path, dladdr(linked, &other) ? other.dli_fname : "no PETSc");
    return Refuse(build, caller.dli_fname);
  }
  return initialize();
}
