#include "run/compile/words.h"
#include "compile/files.h"
#include "run/command.h"

#include <errno.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

static _Noreturn void FailToAllocate(void)
{
  Fail(own_failure, "memory", strerror(ENOMEM));
}

char *Format(const char *format, ...)
{
  va_list arguments;
  char   *text;

  va_start(arguments, format);
  const int length = vasprintf(&text, format, arguments);
  va_end(arguments);
  if (length < 0) FailToAllocate();
  return text;
}

void Append(Words *words, const char *word)
{
  char **longer = reallocarray(words->at, words->count + 2, sizeof(*longer));

  if (!longer) FailToAllocate();
  words->at              = longer;
  longer[words->count++] = Format("%s", word);
  longer[words->count]   = NULL;
}

void Extend(Words *words, Words more)
{
  for (size_t i = 0; i < more.count; i++) Append(words, more.at[i]);
}

bool Contains(Words words, const char *word)
{
  for (size_t i = 0; i < words.count; i++)
    if (!strcmp(words.at[i], word)) return true;
  return false;
}

const char *After(const char *text, const char *start)
{
  return strncmp(text, start, strlen(start)) != 0 ? NULL : text + strlen(start);
}

char *JoinLines(Words words)
{
  char  *text;
  size_t size;
  FILE  *stream = open_memstream(&text, &size);

  if (!stream) FailToAllocate();
  for (size_t i = 0; i < words.count; i++) fprintf(stream, "%s\n", words.at[i]);
  if (fclose(stream)) FailToAllocate();
  return text;
}

char *Absolute(const char *path)
{
  char absolute[PATH_MAX];

  if (!SkuaAbsolutePath(path, absolute)) Fail(own_failure, path, strerror(errno));
  return Format("%s", absolute);
}

char *Read(const char *path, size_t *size)
{
  char *bytes = SkuaReadFile(path, size);

  if (!bytes) Fail(own_failure, path, strerror(errno));
  return bytes;
}
