/* The steps of loading a kernel. None is collective, and none raises an error: it notes why it failed, so that all ranks can be told. */
#pragma once

#include "compat.h"
#include "compile/files.h"

#include <skua/kernel.h>

/* PETSc cuts an error's message at 2048 bytes, and the rank's number goes before this. */
enum { SKUA_LOAD_MESSAGE_LENGTH = 2000 };

typedef struct {
  int  code; /* a PetscErrorCode */
  char message[SKUA_LOAD_MESSAGE_LENGTH];
} SkuaLoadFailure;

/* Fills in the failure, and returns false. */
__attribute__((format(printf, 3, 4))) static inline bool SkuaLoadFail(SkuaLoadFailure *failure, int code, const char *format, ...)
{
  va_list arguments;

  va_start(arguments, format);
  failure->code = code;
  vsnprintf(failure->message, sizeof(failure->message), format, arguments);
  va_end(arguments);
  return false;
}

enum { SKUA_MOST_COMPILE_OPTIONS = 64 };

typedef struct {
  const char *file, *source; /* one of them */
  char        cache[PATH_MAX];
  char       *includes[SKUA_MOST_COMPILE_OPTIONS], *definitions[SKUA_MOST_COMPILE_OPTIONS];
  PetscInt    include_count, definition_count;
} SkuaLoadRequest;

/* obtain.c: gives the absolute path of the library, which is the file itself or one in the cache. */
bool SkuaObtainLibrary(const SkuaLoadRequest *request, char library[PATH_MAX], SkuaLoadFailure *failure);

/* spawn.c: runs a command to its end, and gives the start of what it said.
   False means that it failed, or that its status is lost because the program ignores SIGCHLD. */
bool SkuaSpawn(const char *const command[], char output[], size_t size);

/* open.c: finds a kernel that suits this build of Skua. Messages call the library `origin`. */
bool SkuaOpenKernel(const char *library, const char *origin, const char *name, const SkuaKernel **kernel, SkuaLoadFailure *failure);
