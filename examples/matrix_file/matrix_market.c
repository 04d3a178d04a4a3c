#include "matrix_market.h"

#include <complex.h>
#include <strings.h>

#include "number.h"

typedef enum { COORDINATE, ARRAY } Format;
typedef enum { REAL, DOUBLE, INTEGER, PATTERN, COMPLEX } Field;
typedef enum { GENERAL, SYMMETRIC, SKEW_SYMMETRIC, HERMITIAN } Symmetry;

static const char *const objects[]    = {"matrix", NULL};
static const char *const formats[]    = {"coordinate", "array", NULL};
static const char *const fields[]     = {"real", "double", "integer", "pattern", "complex", NULL};
static const char *const symmetries[] = {"general", "symmetric", "skew-symmetric", "hermitian", NULL};

typedef struct {
  Format    format;
  Field     field;
  Symmetry  symmetry;
  long long stored; /* lines of entries that follow the size line */
} Header;

static bool IsBlank(int c)
{
  return c == ' ' || c == '\t' || c == '\f' || c == '\v';
}

static bool IsLineEnd(int c)
{
  return c == '\n' || c == '\r' || c == EOF;
}

/* Returns the first byte that is not blank, without consuming it. */
static int SkipBlanks(Input *input)
{
  while (IsBlank(InputPeek(input))) input->next++;
  return InputPeek(input);
}

/* Moves past the next LF, CRLF or CR. At the end of the file the count stays on the last line, for messages. */
static void SkipLine(Input *input)
{
  while (!IsLineEnd(InputPeek(input))) input->next++;
  if (InputPeek(input) == '\r') input->next++;
  if (InputPeek(input) == '\n') input->next++;
  if (InputPeek(input) != EOF) input->line++;
}

/* Skips blank lines and comments; false at the end of the file. */
static bool FindData(Input *input)
{
  for (int c = SkipBlanks(input); c != EOF; c = SkipBlanks(input)) {
    if (c != '%' && !IsLineEnd(c)) return true;
    SkipLine(input);
  }
  return false;
}

/* The next word of this line, empty if there is none. Unprintable bytes become '?' and a word that is too long ends in one, so that it is
   no number and can be quoted in a message. */
static void ScanWord(Input *input, char word[WORD_LENGTH])
{
  size_t length = 0;

  for (int c = SkipBlanks(input); c > ' ' || !(IsBlank(c) || IsLineEnd(c)); c = InputPeek(input)) {
    if (length == WORD_LENGTH - 1) {
      word[length - 1] = '?';
      break;
    }
    word[length++] = (char)(c > ' ' && c <= '~' ? c : '?');
    input->next++;
  }
  word[length] = '\0';
}

static bool ReadWord(Input *input, const char what[], char word[WORD_LENGTH])
{
  ScanWord(input, word);
  if (word[0]) return true;
  return InputFail(input, InputPeek(input) == EOF ? "truncated file: the %s is missing" : "the %s is missing", what);
}

/* Only a comment may follow. The line count does not move, so the caller can still refuse this line. */
static bool ExpectLineEnd(Input *input, const char after[])
{
  const int c = SkipBlanks(input);
  char      word[WORD_LENGTH];

  if (IsLineEnd(c) || c == '%') return true;
  ScanWord(input, word);
  return InputFail(input, "unexpected '%.40s' after the %s", word, after);
}

static bool ReadKeyword(Input *input, const char what[], const char *const choices[], int *choice)
{
  char word[WORD_LENGTH];

  if (!ReadWord(input, what, word)) return false;
  for (*choice = 0; choices[*choice]; ++*choice) {
    if (strcasecmp(word, choices[*choice]) == 0) return true;
  }
  return InputFail(input, "unknown %s '%.40s' in the banner", what, word);
}

static bool ReadInteger(Input *input, const char what[], double *value)
{
  char word[WORD_LENGTH];

  if (!ReadWord(input, what, word)) return false;
  return ParseInteger(word, value) || InputFail(input, "the %s '%.40s' is not an integer", what, word);
}

static bool ReadIndex(Input *input, const char what[], PetscInt size, PetscInt *index)
{
  char      word[WORD_LENGTH];
  long long value = 0;

  if (!ReadWord(input, what, word)) return false;
  if (!ParseIndex(word, &value)) return InputFail(input, "the %s '%.40s' is not an integer", what, word);
  if (value < 1 || value > size) return InputFail(input, "%s %.40s is out of range 1..%" PetscInt_FMT, what, word, size);
  *index = (PetscInt)value - 1;
  return true;
}

static bool ReadReal(Input *input, const char what[], double *value)
{
  char word[WORD_LENGTH];

  if (!ReadWord(input, what, word)) return false;
  if (!ParseReal(word, value)) return InputFail(input, "the %s '%.40s' is not a finite decimal number", what, word);
  return fabs(*value) <= PETSC_MAX_REAL || InputFail(input, "the %s '%.40s' overflows", what, word);
}

static bool ReadValue(Input *input, Field field, PetscScalar *value)
{
  double real = 1, imaginary = 0;

  if (field != PATTERN && !ReadReal(input, "value", &real)) return false;
  if (field == COMPLEX && !ReadReal(input, "imaginary part", &imaginary)) return false;
  *value = (PetscScalar)(real + imaginary * I);
  return true;
}

static bool FindBanner(Input *input)
{
  char word[WORD_LENGTH];

  if (InputStartsWith(input, 0, "\xEF\xBB\xBF", 3)) input->next += 3;
  for (input->line = 1; SkipBlanks(input) != EOF; SkipLine(input)) {
    ScanWord(input, word);
    if (word[0] && word[0] != '%') break;
    if (strcasecmp(word + strspn(word, "%"), "MatrixMarket") == 0) return true;
  }
  return InputFail(input, "neither a %%%%MatrixMarket banner nor a PETSc binary header starts the file");
}

static bool ReadBanner(Input *input, Header *header)
{
  int object = 0, format = 0, field = 0, symmetry = 0;

  if (!FindBanner(input) || !ReadKeyword(input, "object", objects, &object) || !ReadKeyword(input, "format", formats, &format) ||
      !ReadKeyword(input, "field", fields, &field))
    return false;
  if (field == COMPLEX && !PetscDefined(USE_COMPLEX))
    return InputFail(input, "the field is complex; this PETSc can read only real matrices");
  if (field == PATTERN && format == ARRAY) return InputFail(input, "an array cannot have the field pattern");
  if (!ReadKeyword(input, "symmetry", symmetries, &symmetry)) return false;
  *header = (Header){.format = (Format)format, .field = (Field)field, .symmetry = (Symmetry)symmetry};
  return ExpectLineEnd(input, "banner");
}

static bool ReadSize(Input *input, Header *header, Entries *entries)
{
  double rows = 0, cols = 0, stored = 0;

  if (!FindData(input)) return InputFail(input, "truncated file: the size line is missing");
  if (!ReadInteger(input, "row count", &rows) || !ReadInteger(input, "column count", &cols)) return false;
  if (header->format == COORDINATE && !ReadInteger(input, "entry count", &stored)) return false;
  if (!ExpectLineEnd(input, "size")) return false;
  if (header->symmetry != GENERAL && rows != cols)
    return InputFail(input, "impossible size: a %s matrix must be square, not %.15g x %.15g", symmetries[header->symmetry], rows, cols);
  if (header->format == ARRAY) {
    if (header->symmetry == GENERAL) stored = rows * cols;
    else stored = rows * (header->symmetry == SKEW_SYMMETRIC ? rows - 1 : rows + 1) / 2;
  }
  if (!EntriesSetSize(input, entries, rows, cols, stored)) return false;
  header->stored = (long long)stored;
  return true;
}

/* Adds an entry from either triangle, and its counterpart in the other. */
static bool AddEntry(Input *input, Symmetry symmetry, Entries *entries, PetscInt row, PetscInt col, PetscScalar value)
{
  if (symmetry == SKEW_SYMMETRIC && row == col && value != 0)
    return InputFail(input, "a skew-symmetric matrix cannot have %g on its diagonal", (double)PetscRealPart(value));
  if (symmetry == HERMITIAN && row == col && value != PetscConj(value))
    return InputFail(input, "a hermitian matrix must have a real diagonal");
  if (!EntriesAppend(input, entries, row, col, value)) return false;
  if (symmetry == GENERAL || row == col) return true;
  return EntriesAppend(input, entries, col, row, symmetry == SKEW_SYMMETRIC ? -value : symmetry == HERMITIAN ? PetscConj(value) : value);
}

/* An array goes down one column after another, each starting at this row. */
static PetscInt FirstArrayRow(Symmetry symmetry, PetscInt col)
{
  return symmetry == GENERAL ? 0 : col + (symmetry == SKEW_SYMMETRIC);
}

bool ReadMatrixMarket(Input *input, Entries *entries)
{
  Header   header = {0};
  PetscInt row, col = 0;

  if (!ReadBanner(input, &header) || !ReadSize(input, &header, entries)) return false;
  row = FirstArrayRow(header.symmetry, col);
  for (long long k = 0; k < header.stored; k++) {
    PetscScalar value = 0;

    if (!FindData(input)) return InputFail(input, "truncated file: it ends after %lld of %lld entries", k, header.stored);
    if (header.format == COORDINATE) {
      if (!ReadIndex(input, "row index", entries->rows, &row) || !ReadIndex(input, "column index", entries->cols, &col)) return false;
    }
    if (!ReadValue(input, header.field, &value)) return false;
    if (!ExpectLineEnd(input, "entry") || !AddEntry(input, header.symmetry, entries, row, col, value)) return false;
    if (header.format == ARRAY && ++row == entries->rows) row = FirstArrayRow(header.symmetry, ++col);
  }
  if (FindData(input)) return InputFail(input, "more entries than the %lld that the size line gives", header.stored);
  return !input->failed;
}
