#include "compile/files.h"

#include <errno.h>
#include <fcntl.h>
#include <link.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

bool SkuaFormatPath(char path[PATH_MAX], const char *format, ...)
{
  va_list arguments;

  va_start(arguments, format);
  const int length = vsnprintf(path, PATH_MAX, format, arguments);
  va_end(arguments);
  if (length >= PATH_MAX) errno = ENAMETOOLONG;
  return length >= 0 && length < PATH_MAX;
}

bool SkuaAbsolutePath(const char *path, char absolute[PATH_MAX])
{
  char here[PATH_MAX];

  if (*path == '/') return SkuaFormatPath(absolute, "%s", path);
  return getcwd(here, sizeof(here)) && SkuaFormatPath(absolute, "%s/%s", here, path);
}

bool SkuaMakeFolderFor(const char *file)
{
  char folder[PATH_MAX];

  if (!SkuaFormatPath(folder, "%s", file)) return false;
  for (char *slash = folder + strspn(folder, "/"); (slash = strchr(slash, '/')); *slash++ = '/') {
    *slash = '\0';
    if (access(folder, F_OK) && mkdir(folder, 0755) && errno != EEXIST) return false;
  }
  return true;
}

char *SkuaReadFile(const char *path, size_t *size)
{
  struct stat status;
  char       *bytes = NULL;

  if (stat(path, &status)) return NULL;
  if (!S_ISREG(status.st_mode)) {
    errno = S_ISDIR(status.st_mode) ? EISDIR : ESPIPE;
    return NULL;
  }
  FILE *file = fopen(path, "rbe");
  if (!file) return NULL;
  if ((bytes = malloc((size_t)status.st_size + 1))) {
    const size_t count = fread(bytes, 1, (size_t)status.st_size, file);

    bytes[count] = '\0';
    if (size) *size = count;
  }
  if (ferror(file)) {
    free(bytes);
    bytes = NULL;
  }
  fclose(file);
  return bytes;
}

static bool WriteAll(int file, const char *bytes, size_t size)
{
  while (size) {
    const ssize_t count = write(file, bytes, size);

    if (count < 0 && errno == EINTR) continue;
    if (count < 0) return false;
    bytes += count;
    size -= (size_t)count;
  }
  return true;
}

bool SkuaPublishFile(const char *path, const void *bytes, size_t size, bool executable)
{
  char draft[PATH_MAX];
  int  file = -1;

  /* A process on another node may have this one's number. mkstemp() would keep the file from the user's group. */
  for (int attempt = 0; file < 0; attempt++) {
    if (!SkuaFormatPath(draft, "%s.draft-%ld-%d", path, (long)getpid(), attempt)) return false;
    file = open(draft, O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, executable ? 0777 : 0666);
    if (file < 0 && errno != EEXIST) return false;
  }
  const bool written = WriteAll(file, bytes, size) && !fsync(file);
  if (!close(file) && written && !rename(draft, path)) return true;
  const int cause = errno;
  unlink(draft);
  errno = cause;
  return false;
}

SkuaFileKind SkuaClassifyFile(const char *path)
{
  SkuaFileKind kind = SKUA_FILE_TRUNCATED_LIBRARY;
  size_t       size;
  char        *bytes = SkuaReadFile(path, &size);

  if (!bytes) return SKUA_FILE_UNREADABLE;
  if (strncmp(bytes, ELFMAG, SELFMAG) != 0) kind = strlen(bytes) == size ? SKUA_FILE_TEXT : SKUA_FILE_OTHER;
  else if (size >= sizeof(ElfW(Ehdr))) {
    const ElfW(Ehdr) *header = (const void *)bytes;

    /* A linker writes the table of sections last. */
    if (header->e_shoff + (size_t)header->e_shnum * header->e_shentsize <= size) kind = SKUA_FILE_LIBRARY;
  }
  free(bytes);
  return kind;
}
