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

static void ListCores(FILE *out, const char *directory)
{
  char   pattern[PATH_MAX + sizeof("/" CORE_PREFIX "*" CORE_SUFFIX)];
  glob_t cores;

  snprintf(pattern, sizeof(pattern), "%s/" CORE_PREFIX "*" CORE_SUFFIX, directory);
  if (glob(pattern, 0, NULL, &cores)) fprintf(out, "skua: there is no core in %s\n", directory);
  else
    for (size_t i = 0; i < cores.gl_pathc; i++) {
      const char *build = strrchr(cores.gl_pathv[i], '/') + strlen("/" CORE_PREFIX);

      fprintf(out, "skua: %s has a core for %.*s\n", directory, (int)(strlen(build) - strlen(CORE_SUFFIX)), build);
    }
  globfree(&cores);
}

/* The PETSc that has loaded the plugin. */
typedef struct {
  void       *library;
  const char *path;
  char        build[SKUA_BUILD_NAME_LENGTH];
} Petsc;

/* Skua has cores for real doubles alone, so building would not help any other PETSc. */
static void ExplainMismatch(FILE *out, const Petsc *petsc)
{
  fprintf(out, "skua: this program runs on %s (%s)\n", petsc->build, petsc->path);
  if (strstr(petsc->build, "-real64-"))
    fprintf(out, "skua: to build a core for it, run in Skua's source: PETSC_DIR=<that PETSc's prefix> scripts/build\n");
  else fprintf(out, "skua: Skua serves only a PETSc whose scalars are real doubles\n");
}

static void ExplainFailure(FILE *out, const char *core)
{
  fprintf(out, "skua: %s is the core for this PETSc, but it does not load\n", core);
  fprintf(out, "skua: it needs the libraries that it was built with, and a GPU build needs the driver. "
               "Run where those are, or build again here with scripts/build (for the CPU, SKUA_BACKEND=serial)\n");
}

typedef int Initialize(void);

/* Gives NULL if there is no core to use, and writes why. */
static Initialize *OpenCore(FILE *out, const Petsc *petsc, const char *directory)
{
  char    path[PATH_MAX + 2 * SKUA_BUILD_NAME_LENGTH];
  Dl_info other;

  snprintf(path, sizeof(path), "%s/" CORE_PREFIX "%s" CORE_SUFFIX, directory, petsc->build);
  void *core = dlopen(path, RTLD_NOW | RTLD_LOCAL);
  if (!core) {
    fprintf(out, "skua: %s\n", dlerror());
    if (access(path, F_OK) == 0) ExplainFailure(out, path);
    else {
      ListCores(out, directory);
      ExplainMismatch(out, petsc);
    }
    return NULL;
  }

  /* Two installations of one kind can differ in their library's name, and the core then brings a second PETSc. */
  void       *linked     = dlsym(core, "PetscInitialize");
  Initialize *initialize = dlsym(core, "SkuaInitializePackage");
  if (initialize && linked == dlsym(petsc->library, "PetscInitialize")) return initialize;
  fprintf(out, "skua: %s is linked with %s\n", path, dladdr(linked, &other) ? other.dli_fname : "no PETSc");
  ExplainMismatch(out, petsc);
  return NULL;
}

/* Under the switch, a program needs nothing of Skua's, and so runs on without a core. */
static bool MayGoOnWithout(const Petsc *petsc)
{
  bool value, strict;

  SkuaPetscHasOption(petsc->library, "-skua_strict", &strict);
  return !strict && (SkuaPetscHasOption(petsc->library, "-skua", &value) || SkuaPetscHasOption(petsc->library, "-skua_substitute", &value));
}

/* A core's start is collective, so if one rank lacks it, all go on without. One rank speaks for all if they fare alike. */
static int StartOrGoOn(const Petsc *petsc, Initialize *initialize, const char *why_not)
{
  const int *const rank = SkuaPetscFindVariable(petsc->library, "PetscGlobalRank"), *const ranks = SkuaPetscFindVariable(petsc->library,
                                                                                                                         "PetscGlobalSize");
  const int lacking = SkuaPetscCountRanks(petsc->library, !initialize);

  if (initialize && !lacking) return initialize();
  if (!initialize && (!rank || !ranks || !*rank || lacking < *ranks))
    fprintf(stderr, "%sskua: warning: the program runs without Skua. -skua_strict would stop it\n", why_not);
  return 0;
}

/* PETSc derives this name from the file's. */
__attribute__((visibility("default"))) int PetscDLLibraryRegister_skua(void)
{
  char    directory[PATH_MAX], why_not[4 * PATH_MAX] = "";
  Petsc   petsc = {.library = NULL};
  Dl_info caller;

  /* The caller is PETSc. Python opens it with RTLD_LOCAL, so a global lookup would not find it. */
  if (dladdr(__builtin_return_address(0), &caller)) petsc.library = dlopen(petsc.path = caller.dli_fname, RTLD_LAZY | RTLD_NOLOAD);
  if (!SkuaDescribePetsc(petsc.library, petsc.build) || !OwnDirectory(directory)) {
    fprintf(stderr, "skua: cannot find the shared PETSc library that loaded this plugin\n");
    return PETSC_ERR_LIB;
  }
  const bool        lenient    = MayGoOnWithout(&petsc);
  FILE *const       held       = lenient ? fmemopen(why_not, sizeof(why_not) - 1, "w") : NULL;
  Initialize *const initialize = OpenCore(held ? held : stderr, &petsc, directory);
  if (held) fclose(held);
  return lenient ? StartOrGoOn(&petsc, initialize, why_not) : initialize ? initialize() : PETSC_ERR_LIB;
}
