/* Strings and lists of them for skua-compile. They last until it ends, which is soon, and a failure to allocate ends it. */
#pragma once

#include <stdbool.h>
#include <stddef.h>

typedef struct {
  char **at; /* with NULL after the last, as exec() wants them */
  size_t count;
} Words;

__attribute__((format(printf, 1, 2), returns_nonnull)) char *Format(const char *format, ...);

/* The list keeps a copy of the word. */
void Append(Words *words, const char *word);
void Extend(Words *words, Words more);
bool Contains(Words words, const char *word);

/* What follows `start` in `text`, or NULL if `text` starts otherwise. */
const char *After(const char *text, const char *start);

/* The words, each with a newline after it. */
char *JoinLines(Words words);

/* The same as in compile/files.h, but a failure ends the program. */
char *Absolute(const char *path);
char *Read(const char *path, size_t *size);
