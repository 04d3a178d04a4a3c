#include "compile/cache.h"

#include <inttypes.h>
#include <stdlib.h>
#include <string.h>

/* FNV-1a, in 128 bits. It guards against accidents only: whoever can write to the cache can replace a library anyway. */
typedef __uint128_t Hash;

#define HASH_FORMAT     "%016" PRIx64 "%016" PRIx64
#define HASH_HALVES(of) (uint64_t)((of) >> 64), (uint64_t)(of)

static const Hash empty = (Hash)0x6c62272e07bb0142 << 64 | 0x62b821756295c58d, prime = (Hash)1 << 88 | 0x13b;

static Hash Add(Hash hash, const void *bytes, size_t size)
{
  for (size_t i = 0; i < size; i++) hash = (hash ^ ((const unsigned char *)bytes)[i]) * prime;
  return hash;
}

static Hash AddWord(Hash hash, const char *word)
{
  return Add(hash, word, strlen(word) + 1);
}

static Hash AddFile(Hash hash, const char *path)
{
  size_t size  = SIZE_MAX; /* which stands for a file that is not there */
  char  *bytes = SkuaReadFile(path, &size);

  hash = Add(AddWord(hash, path), &size, sizeof(size));
  if (bytes) hash = Add(hash, bytes, size);
  free(bytes);
  return hash;
}

bool SkuaCacheEntry(const char *folder, const char *const request[], char entry[PATH_MAX])
{
  /* These change which compiler runs, or what it finds. */
  const char *const variables[] = {"CPATH",
                                   "CPLUS_INCLUDE_PATH",
                                   "LIBRARY_PATH",
                                   "NVCC_WRAPPER_DEFAULT_COMPILER",
                                   "NVCC_PREPEND_FLAGS",
                                   "NVCC_APPEND_FLAGS",
                                   "HIPCC_COMPILE_FLAGS_APPEND"};
  Hash              hash        = empty;

  for (size_t i = 0; i < sizeof(variables) / sizeof(*variables); i++) {
    const char *value = getenv(variables[i]);

    hash = AddWord(hash, value ? value : "");
  }
  for (; *request; request++) hash = AddWord(hash, *request);
  return SkuaFormatPath(entry, "%s/" HASH_FORMAT, folder, HASH_HALVES(hash));
}

bool SkuaCacheName(const char *entry, const char *inputs, char library[PATH_MAX])
{
  Hash hash = empty;
  char path[PATH_MAX];

  for (const char *line = inputs, *end; (end = strchr(line, '\n')); line = end + 1) {
    if (!SkuaFormatPath(path, "%.*s", (int)(end - line), line)) return false;
    hash = AddFile(hash, path);
  }
  return SkuaFormatPath(library, "%s-" HASH_FORMAT ".so", entry, HASH_HALVES(hash));
}

bool SkuaCacheFind(const char *entry, char library[PATH_MAX])
{
  char       list[PATH_MAX];
  char      *inputs = SkuaFormatPath(list, "%s" SKUA_INPUTS_SUFFIX, entry) ? SkuaReadFile(list, NULL) : NULL;
  const bool found  = inputs && SkuaCacheName(entry, inputs, library) && SkuaClassifyFile(library) == SKUA_FILE_LIBRARY;

  free(inputs);
  return found;
}
