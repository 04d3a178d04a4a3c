#include "input.h"

#include <errno.h>
#include <stdarg.h>

bool InputOpen(Input *input, const char path[])
{
  *input      = (Input){0};
  input->file = gzopen(path, "rb"); /* passes a file without the gzip signature through unchanged */
  if (!input->file) return InputFail(input, "cannot open: %s", strerror(errno));
  if (InputRefill(input)) return true;
  input->line = 1;
  return InputFail(input, "the file is empty");
}

void InputClose(Input *input)
{
  if (input->file) (void)gzclose(input->file);
}

bool InputFail(Input *input, const char format[], ...)
{
  va_list arguments;

  if (input->failed) return false;
  input->failed      = true;
  input->failed_line = input->line;
  va_start(arguments, format);
  /* NOLINTNEXTLINE(clang-analyzer-valist.Uninitialized): clang-tidy 14 misses va_start() in all but the first file of a run */
  (void)vsnprintf(input->cause, sizeof(input->cause), format, arguments);
  va_end(arguments);
  return false;
}

bool InputStartsWith(const Input *input, size_t offset, const char bytes[], size_t count)
{
  return offset + count <= input->end && memcmp(input->buffer + offset, bytes, count) == 0;
}

bool InputRefill(Input *input)
{
  int count = 0;

  /* zlib can deliver good bytes along with an error, which some versions forget at the next call. */
  if (!input->failed && input->status == Z_OK) {
    count = gzread(input->file, input->buffer, sizeof(input->buffer));
    (void)gzerror(input->file, &input->status);
  }
  input->next = 0;
  input->end  = count > 0 ? (size_t)count : 0;
  if (count > 0) return true;
  switch (input->status) {
  case Z_OK: return false;
  case Z_ERRNO: return InputFail(input, "cannot read: %s", strerror(errno));
  case Z_MEM_ERROR: return InputFail(input, "out of memory");
  case Z_BUF_ERROR: return InputFail(input, "truncated file: the gzip stream ends early");
  default: return InputFail(input, "the gzip stream is corrupt");
  }
}
