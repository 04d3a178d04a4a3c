/* Paths and whole files, without PETSc. A function that returns false or NULL has set errno. */
#pragma once

#include <limits.h>
#include <stdbool.h>
#include <stddef.h>

/* Formats a path, and fails if it is too long. */
__attribute__((format(printf, 2, 3))) bool SkuaFormatPath(char path[PATH_MAX], const char *format, ...);

/* Puts the working folder before a relative path. Links stay, because a compiler looks for headers beside the link. */
bool SkuaAbsolutePath(const char *path, char absolute[PATH_MAX]);

/* Makes the folder that a file is to go in, and those above it. */
bool SkuaMakeFolderFor(const char *file);

/* The bytes of a regular file, and a zero after them. `size` may be NULL. The caller frees the result with free(). */
char *SkuaReadFile(const char *path, size_t *size);

/* Makes or replaces a file in one step: another process finds the old file or the whole new one, even after a crash. */
bool SkuaPublishFile(const char *path, const void *bytes, size_t size, bool executable);

typedef enum { SKUA_FILE_UNREADABLE, SKUA_FILE_TEXT, SKUA_FILE_OTHER, SKUA_FILE_LIBRARY, SKUA_FILE_TRUNCATED_LIBRARY } SkuaFileKind;

/* Tells source from a library by the contents. Opening a truncated library would end the process with SIGBUS. */
SkuaFileKind SkuaClassifyFile(const char *path);
