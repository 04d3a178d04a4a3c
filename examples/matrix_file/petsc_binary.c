/* The format, all big-endian: class, rows, columns, entries; the length of each row; the column of each entry; the value of each entry.
   A dense matrix has DENSE for its entries, and then only its values, row after row. */
#include "petsc_binary.h"

#include <petscmat.h>
#include <stdint.h>

enum { DENSE = -1 };

/* A file does not say what its values are. As in MatLoad(), they must be this PETSc's. */
#if defined(PETSC_USE_COMPLEX)
  #define SCALARS       "complex doubles"
  #define OTHER_SCALARS "in a higher precision"
#elif defined(PETSC_USE_REAL_SINGLE)
  #define SCALARS       "real singles"
  #define OTHER_SCALARS "complex, not in single precision"
#else
  #define SCALARS       "real doubles"
  #define OTHER_SCALARS "complex, not in double precision"
#endif

/* The classes of all PETSc objects in files, such as MAT_FILE_CLASSID, lie in this range. */
enum { FIRST_CLASS = 1211200, LAST_CLASS = 1211299 };

typedef struct {
  Input    *input;
  int       index_bytes;
  long long offset;
} Binary;

static bool IsClass(int64_t id)
{
  return id >= FIRST_CLASS && id <= LAST_CLASS;
}

/* The width of the class at the start of the file, which is that of every index; 0 if no class is there. */
static int IndexBytes(const Input *input)
{
  uint64_t bits = 0;

  for (int count = 1; count <= 8 && (size_t)count <= input->end; count++) {
    bits = bits << 8 | input->buffer[count - 1];
    if (count % 4 == 0 && IsClass((int64_t)bits)) return count;
  }
  return 0;
}

bool IsPetscBinary(const Input *input)
{
  return IndexBytes(input) > 0;
}

/* False if the file ends first. */
static bool ReadBits(Binary *binary, int bytes, uint64_t *bits)
{
  *bits = 0;
  for (int i = 0; i < bytes; i++) {
    const int c = InputPeek(binary->input);

    if (c == EOF) return false;
    *bits = *bits << 8 | (uint64_t)c;
    binary->input->next++;
    binary->offset++;
  }
  return true;
}

static bool FailTruncated(const Binary *binary, const char part[])
{
  return InputFail(binary->input, "truncated file: it ends in the %s, at byte %lld", part, binary->offset);
}

static bool ReadInteger(Binary *binary, const char part[], long long *value)
{
  uint64_t bits;

  if (!ReadBits(binary, binary->index_bytes, &bits)) return FailTruncated(binary, part);
  *value = binary->index_bytes == 4 ? (int32_t)bits : (int64_t)bits;
  return true;
}

static bool ReadValue(Binary *binary, PetscScalar *value)
{
  PetscReal parts[sizeof(PetscScalar) / sizeof(PetscReal)];
  uint64_t  bits;

  for (size_t k = 0; k < PETSC_STATIC_ARRAY_LENGTH(parts); k++) {
    if (!ReadBits(binary, sizeof(*parts), &bits)) return FailTruncated(binary, "values, which this PETSc takes for " SCALARS);
    const uint32_t half = (uint32_t)bits;
    memcpy(&parts[k], sizeof(*parts) == sizeof(half) ? (const void *)&half : &bits, sizeof(*parts));
    if (!isfinite(parts[k])) return InputFail(binary->input, "the value at byte %lld is not finite", binary->offset - (int)sizeof(*parts));
  }
  memcpy(value, parts, sizeof(parts));
  return true;
}

/* The caller frees *lengths, also after a failure. */
static bool ReadRowLengths(Binary *binary, PetscInt rows, long long count, PetscInt **lengths)
{
  size_t    capacity = 0;
  long long sum = 0, length = 0;

  for (PetscInt row = 0; row < rows; row++) {
    if (!ReadInteger(binary, "row lengths", &length)) return false;
    if (length < 0 || length > count - sum) {
      InputFail(binary->input, "row length %lld at byte %lld is out of range 0..%lld", length, binary->offset - binary->index_bytes,
                count - sum);
      return false;
    }
    if ((size_t)row == capacity) {
      PetscInt *grown = GrowArray(binary->input, *lengths, &capacity, sizeof(PetscInt));

      if (!grown) return false;
      *lengths = grown;
    }
    (*lengths)[row] = (PetscInt)length;
    sum += length;
  }
  return sum == count || InputFail(binary->input, "the row lengths add up to %lld, but the header gives %lld entries", sum, count);
}

static bool ReadColumns(Binary *binary, PetscInt rows, const PetscInt lengths[], Entries *entries)
{
  long long col = 0;

  for (PetscInt row = 0; row < rows; row++) {
    for (PetscInt k = 0; k < lengths[row]; k++) {
      if (!ReadInteger(binary, "column indices", &col)) return false;
      if (col < 0 || col >= entries->cols)
        return InputFail(binary->input, "column index %lld at byte %lld is out of range 0..%" PetscInt_FMT, col,
                         binary->offset - binary->index_bytes, entries->cols - 1);
      if (!EntriesAppend(binary->input, entries, row, (PetscInt)col, 0)) return false;
    }
  }
  return true;
}

static bool ReadSparse(Binary *binary, long long count, Entries *entries)
{
  const PetscInt rows    = entries->rows;
  PetscInt      *lengths = NULL;
  bool           read    = ReadRowLengths(binary, rows, count, &lengths) && ReadColumns(binary, rows, lengths, entries);
  PetscScalar    value   = 0;

  free(lengths);
  for (size_t k = 0; read && k < entries->count; k++) {
    read                   = ReadValue(binary, &value);
    entries->list[k].value = value;
  }
  return read;
}

static bool ReadDense(Binary *binary, Entries *entries)
{
  PetscScalar value = 0;

  for (PetscInt row = 0; row < entries->rows; row++) {
    for (PetscInt col = 0; col < entries->cols; col++) {
      if (!ReadValue(binary, &value) || !EntriesAppend(binary->input, entries, row, col, value)) return false;
    }
  }
  return true;
}

/* Wider values show only as data left over that is not another object, such as the
   right-hand side that many files carry. */
static bool CheckRest(Binary *binary)
{
  const long long end = binary->offset;
  uint64_t        id;

  if (InputPeek(binary->input) != EOF && !(ReadBits(binary, binary->index_bytes, &id) && IsClass((int64_t)id)))
    return InputFail(binary->input, "data after the last value, at byte %lld: the matrix is " OTHER_SCALARS ", or corrupt", end);
  while (InputRefill(binary->input)) continue; /* a gzip stream has its checksum at the end */
  return !binary->input->failed;
}

bool ReadPetscBinary(Input *input, Entries *entries)
{
  Binary    binary = {.input = input, .index_bytes = IndexBytes(input)};
  long long id = 0, rows = 0, cols = 0, count = 0;

  if (!ReadInteger(&binary, "header", &id)) return false;
  if (id != MAT_FILE_CLASSID) return InputFail(input, "the first PETSc object is not a matrix: its class is %lld", id);
  if (!ReadInteger(&binary, "header", &rows) || !ReadInteger(&binary, "header", &cols) || !ReadInteger(&binary, "header", &count))
    return false;
  if (!EntriesSetSize(input, entries, (double)rows, (double)cols, count == DENSE ? (double)rows * (double)cols : (double)count))
    return false;
  return (count == DENSE ? ReadDense(&binary, entries) : ReadSparse(&binary, count, entries)) && CheckRest(&binary);
}
