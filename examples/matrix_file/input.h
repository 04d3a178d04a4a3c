/* The bytes of a plain or gzipped file, and the first thing found wrong with it. */
#pragma once

#include <petscsys.h>
#include <stdbool.h>
#include <zlib.h>

/* Large enough to make the calls to zlib negligible, small enough for the stack. */
enum { INPUT_BUFFER_BYTES = 1 << 16 };

typedef struct {
  gzFile        file;
  int           status; /* zlib's, after the last read */
  unsigned char buffer[INPUT_BUFFER_BYTES];
  size_t        next, end; /* the unread part of the buffer */
  long long     line;      /* kept by the reader of a text format; otherwise 0 */
  bool          failed;
  long long     failed_line;
  char          cause[320];
} Input;

/* Call InputClose() even if this fails. */
bool InputOpen(Input *input, const char path[]);
void InputClose(Input *input);

/* Records a cause at the current line and returns false. The first cause stays, so a damaged gzip stream is reported as such and not as
   the early end that a reader then sees. */
bool InputFail(Input *input, const char format[], ...) PETSC_ATTRIBUTE_FORMAT(2, 3);

/* Whether the file has these bytes at `offset`. Only for the start of the file, before anything is consumed. */
bool InputStartsWith(const Input *input, size_t offset, const char bytes[], size_t count);

/* Replaces the buffer with the next part of the file; false at its end or after a failure. */
bool InputRefill(Input *input);

/* The next byte, or EOF. `input->next++` consumes it. */
static inline int InputPeek(Input *input)
{
  return input->next < input->end || InputRefill(input) ? input->buffer[input->next] : EOF;
}
