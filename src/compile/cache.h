/* The cache of compiled residuals, which SkuaKernelLoad() reads and skua-compile writes.

   A request to compile has an *entry*: a path in the cache that ends in a hash of the request. Its files are
     ENTRY.inputs   the files that the last compilation depended on, one to a line; some may have counted by their absence
     ENTRY-HASH.so  a library, named for the contents that those files had
     ENTRY.lock     held during a compilation, so that other jobs wait for its result
   A library's name thus says all that it was made from. So none is ever stale, and reading needs no lock and no clock. */
#pragma once

#include "compile/files.h"

#define SKUA_INPUTS_SUFFIX ".inputs"
#define SKUA_LOCK_SUFFIX   ".lock"

/* The entry in `folder` for a request, which is a list of words that ends in NULL. */
bool SkuaCacheEntry(const char *folder, const char *const request[], char entry[PATH_MAX]);

/* The name of the library for what the files in `inputs` hold now. */
bool SkuaCacheName(const char *entry, const char *inputs, char library[PATH_MAX]);

/* Whether the entry has a library that is up to date, and which. */
bool SkuaCacheFind(const char *entry, char library[PATH_MAX]);
