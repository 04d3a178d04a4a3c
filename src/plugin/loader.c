/* libskua.so: finds the PETSc that loaded it, and opens the core that was built for that PETSc.
   It links no PETSc itself, because a mismatch would crash before anything could be said. */
#include "plugin/ask.h"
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

static void ListCores(FILE *log, const char *directory)
{
  char   pattern[PATH_MAX + sizeof("/" CORE_PREFIX "*" CORE_SUFFIX)];
  glob_t cores;

  snprintf(pattern, sizeof(pattern), "%s/" CORE_PREFIX "*" CORE_SUFFIX, directory);
  if (glob(pattern, 0, NULL, &cores)) fprintf(log, "skua: there is no core in %s\n", directory);
  else
    for (size_t i = 0; i < cores.gl_pathc; i++) {
      const char *build = strrchr(cores.gl_pathv[i], '/') + strlen("/" CORE_PREFIX);

      fprintf(log, "skua: %s has a core for %.*s\n", directory, (int)(strlen(build) - strlen(CORE_SUFFIX)), build);
    }
  globfree(&cores);
}

static void *Refuse(FILE *log, const char *build, const char *library)
{
  fprintf(log, "skua: this program runs on %s (%s)\n", build, library);
  if (!strstr(build, "-real64-") && !strstr(build, "-complex128-") && !strstr(build, "-real32-int32-"))
    fprintf(log, "skua: Skua serves only real and complex doubles, and real singles with 32-bit indices\n");
  else fprintf(log, "skua: to build a core for it, run in Skua's source: PETSC_DIR=<that PETSc's prefix> scripts/build\n");
  return NULL;
}

static void *ExplainFailure(FILE *log, const char *core)
{
  fprintf(log, "skua: %s is the core for this PETSc, but it does not load\n", core);
  fprintf(log, "skua: it needs the libraries that it was built with, and a GPU build needs the driver. "
               "Run where those are, or build again here with scripts/build (for the CPU, SKUA_BACKEND=serial)\n");
  return NULL;
}

/* The library that holds this address. Python opens PETSc with RTLD_LOCAL, so a global lookup would not find it. */
static void *FindPetsc(const void *in_petsc, Dl_info *library)
{
  return dladdr(in_petsc, library) ? dlopen(library->dli_fname, RTLD_LAZY | RTLD_NOLOAD) : NULL;
}

/* Opens the core for the PETSc library that holds the address `in_petsc`, or says in `log` why it cannot.
   With `reuse`, a core that the process has already is taken, even if it is from another prefix. */
static void *OpenCore(const void *in_petsc, bool reuse, FILE *log)
{
  char        build[SKUA_BUILD_NAME_LENGTH], directory[PATH_MAX], path[PATH_MAX + 2 * SKUA_BUILD_NAME_LENGTH];
  Dl_info     caller;
  void *const petsc = FindPetsc(in_petsc, &caller);

  if (!SkuaDescribePetsc(petsc, build) || !OwnDirectory(directory)) {
    fprintf(log, "skua: cannot find the shared PETSc library that loaded this plugin\n");
    return NULL;
  }

  snprintf(path, sizeof(path), "%s/" CORE_PREFIX "%s" CORE_SUFFIX, directory, build);
  void *core = reuse ? dlopen(strrchr(path, '/') + 1, RTLD_NOW | RTLD_NOLOAD) : NULL;
  if (!core) core = dlopen(path, RTLD_NOW | RTLD_LOCAL);
  if (!core) {
    fprintf(log, "skua: %s\n", dlerror());
    if (access(path, F_OK) == 0) return ExplainFailure(log, path);
    ListCores(log, directory);
    return Refuse(log, build, caller.dli_fname);
  }

  /* Two installations of one kind can differ in their library's name, and the core then brings a second PETSc. */
  void   *linked = dlsym(core, "PetscInitialize");
  Dl_info other;
  if (!dlsym(core, "SkuaInitializePackage") || linked != dlsym(petsc, "PetscInitialize")) {
    fprintf(log, "skua: %s is linked with %s\n", path, dladdr(linked, &other) ? other.dli_fname : "no PETSc");
    return Refuse(log, build, caller.dli_fname);
  }
  return core;
}

/* Gives the core's handle, or NULL and the reason in `message`. */
static void *OpenCoreQuietly(const void *in_petsc, bool reuse, char message[], size_t size)
{
  FILE *log  = fmemopen(message, size, "w");
  void *core = OpenCore(in_petsc, reuse, log ? log : stderr);

  if (log) fclose(log);
  return core;
}

static int Start(void *core)
{
  int (*initialize)(void) = core ? dlsym(core, "SkuaInitializePackage") : NULL;

  return initialize ? initialize() : PETSC_ERR_LIB;
}

/* Under the switch, a program needs nothing of Skua's, and so runs on without a core. */
static bool MayGoOnWithout(void *petsc)
{
  bool value, strict;

  SkuaPetscHasOption(petsc, "-skua_strict", &strict);
  return !strict && (SkuaPetscHasOption(petsc, "-skua", &value) || SkuaPetscHasOption(petsc, "-skua_substitute", &value));
}

/* A core's start is collective, so if one rank lacks it, all go on without. One rank speaks for all if they fare alike. */
static int StartOrGoOn(const void *in_petsc, void *petsc)
{
  char             why_not[4 * PATH_MAX] = "";
  void *const      core                  = OpenCoreQuietly(in_petsc, false, why_not, sizeof(why_not) - 1);
  const int *const rank = SkuaPetscFindVariable(petsc, "PetscGlobalRank"), *const ranks = SkuaPetscFindVariable(petsc, "PetscGlobalSize");
  const int lacking = SkuaPetscCountRanks(petsc, !core);

  if (!lacking) return Start(core);
  if (!core && (!rank || !ranks || !*rank || lacking < *ranks))
    fprintf(stderr, "%sskua: warning: the program runs without Skua. -skua_strict would stop it\n", why_not);
  return 0;
}

/* PETSc derives this name from the file's, and is the caller. */
__attribute__((visibility("default"))) int PetscDLLibraryRegister_skua(void)
{
  const void *const in_petsc = __builtin_return_address(0);
  Dl_info           library;
  void *const       petsc = FindPetsc(in_petsc, &library);

  return petsc && MayGoOnWithout(petsc) ? StartOrGoOn(in_petsc, petsc) : Start(OpenCore(in_petsc, false, stderr));
}

/* For the Python module, and no part of the API. */
__attribute__((visibility("default"))) void *SkuaOpenCore_Private(const void *in_petsc, char message[], size_t size)
{
  return OpenCoreQuietly(in_petsc, true, message, size);
}
