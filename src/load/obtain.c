/* Finds the library for a file or a text in the cache, and has skua-compile make it if it is not there. */
#include "compile/cache.h"
#include "load/impl.h"

#include <dlfcn.h>
#include <errno.h>
#include <unistd.h>

/* A compilation gives nothing if its source is edited meanwhile. */
enum { ATTEMPTS = 3 };

typedef struct {
  const char *words[4 * SKUA_MOST_COMPILE_OPTIONS + 16]; /* and then NULL */
  int         count;
  char        program[PATH_MAX], here[PATH_MAX], source[PATH_MAX], entry[PATH_MAX];
} Command;

static void AddOption(Command *command, const char *option, const char *value)
{
  command->words[command->count++] = option;
  command->words[command->count++] = value;
}

/* It lies beside the core in a build, and in ../bin once installed. */
static bool FindProgram(char program[PATH_MAX], SkuaLoadFailure *failure)
{
  static const char anchor;
  const char *const places[] = {"", "/../bin"};
  char              folder[PATH_MAX], path[PATH_MAX];
  Dl_info           core;

  if (!dladdr(&anchor, &core) || !realpath(core.dli_fname, folder)) return SkuaLoadFail(failure, PETSC_ERR_LIB, "Skua's core has moved");
  *strrchr(folder, '/') = '\0';
  for (size_t i = 0; i < PETSC_STATIC_ARRAY_LENGTH(places); i++)
    if (SkuaFormatPath(path, "%s%s/skua-compile", folder, places[i]) && realpath(path, program)) return true;
  return SkuaLoadFail(failure, PETSC_ERR_LIB, "skua-compile is neither in %s nor in ../bin. Move the whole prefix", folder);
}

static bool FailToCache(const SkuaLoadRequest *request, SkuaLoadFailure *failure)
{
  return SkuaLoadFail(failure, PETSC_ERR_FILE_WRITE, "%s: cannot write to this cache: %s. Choose another with -skua_kernel_cache",
                      request->cache, strerror(errno));
}

/* Makes the command, and names its entry in the cache. The working folder is part of that name only where it matters, so that jobs in
   folders of their own share a library. */
static bool Compose(const SkuaLoadRequest *request, Command *command, SkuaLoadFailure *failure)
{
  const bool quotes   = request->source && strchr(request->source, '"'); /* without any, a text has no #include "..." */
  bool       relative = quotes;
  char       cache[PATH_MAX];

  if (!*request->cache)
    return SkuaLoadFail(failure, PETSC_ERR_FILE_WRITE,
                        "HOME is not set, so there is no cache for kernels. Name one with -skua_kernel_cache");
  if (!FindProgram(command->program, failure)) return false;
  command->words[command->count++] = command->program;
  AddOption(command, "--core", SKUA_PETSC_BUILD);
  for (PetscInt i = 0; i < request->definition_count; i++) AddOption(command, "-D", request->definitions[i]);
  for (PetscInt i = 0; i < request->include_count; i++) {
    AddOption(command, "-I", request->includes[i]);
    relative = relative || *request->includes[i] != '/';
  }
  if (quotes) AddOption(command, "-iquote", ".");
  if ((relative && !SkuaAbsolutePath(".", command->here)) || (request->file && !SkuaAbsolutePath(request->file, command->source)))
    return SkuaLoadFail(failure, PETSC_ERR_FILE_OPEN, "The working folder has no usable path: %s", strerror(errno));

  /* These two only go into the name, and the last words of the command take their place. */
  AddOption(command, command->here, request->file ? command->source : request->source);
  const bool named = SkuaAbsolutePath(request->cache, cache) && SkuaCacheEntry(cache, command->words, command->entry);
  command->count -= 2;
  if (!named || (request->source && !SkuaFormatPath(command->source, "%s.c", command->entry))) return FailToCache(request, failure);
  AddOption(command, "--cache", command->entry);
  command->words[command->count++] = command->source;
  return true;
}

static bool FindOrCompile(const SkuaLoadRequest *request, char library[PATH_MAX], SkuaLoadFailure *failure)
{
  const char *const origin  = request->file ? request->file : "the source";
  Command           command = {.count = 0};
  char              output[SKUA_LOAD_MESSAGE_LENGTH - 200];

  if (!Compose(request, &command, failure)) return false;
  for (int attempt = 0; !SkuaCacheFind(command.entry, library); attempt++) {
    if (attempt == ATTEMPTS)
      return SkuaLoadFail(failure, PETSC_ERR_FILE_UNEXPECTED, "Cannot compile %s: it, or a header, keeps changing", origin);
    if (request->source &&
        !(SkuaMakeFolderFor(command.source) && SkuaPublishFile(command.source, request->source, strlen(request->source), false)))
      return FailToCache(request, failure);
    (void)PetscInfo(NULL, "Compiling %s\n", command.source);
    if (!SkuaSpawn(command.words, output, sizeof(output)) && !SkuaCacheFind(command.entry, library))
      return SkuaLoadFail(failure, PETSC_ERR_USER_INPUT, "Cannot compile %s:\n%s", origin, output);
    if (*output) fprintf(PETSC_STDERR, "%s\n", output); /* the compiler's warnings */
  }
  return true;
}

bool SkuaObtainLibrary(const SkuaLoadRequest *request, char library[PATH_MAX], SkuaLoadFailure *failure)
{
  switch (request->file ? SkuaClassifyFile(request->file) : SKUA_FILE_TEXT) {
  case SKUA_FILE_TEXT:
  case SKUA_FILE_OTHER: return FindOrCompile(request, library, failure); /* skua-compile says what is wrong with the second */
  case SKUA_FILE_TRUNCATED_LIBRARY:
    return SkuaLoadFail(failure, PETSC_ERR_FILE_UNEXPECTED, "%s is only the start of a library. Compile or copy it again", request->file);
  case SKUA_FILE_LIBRARY:
    if (SkuaAbsolutePath(request->file, library)) return true; /* or dlopen() would search for it */
    break;
  case SKUA_FILE_UNREADABLE: break;
  }
  return SkuaLoadFail(failure, PETSC_ERR_FILE_OPEN, "Cannot read %s: %s", request->file, strerror(errno));
}
