/* The stored form of a grid, which docs/grids.md describes. It is a stream of big-endian words of 64 bits that Skua encodes itself, so it
   is the same for every PETSc. It holds the settings, from which the nodes are built again. */
#include "grid/impl.h"

#include <petscviewer.h>

enum { VERSION = 1, WORD = 8, NAME_WORDS = 4, CHUNK_WORDS = 4096 };

static const char magic[WORD + 1] = "SKUAGRID";

/* The integers of the head, after the version and the rule's name. */
enum { ORDER, DIMENSION, DEPTH, HAS_BOX, HAS_WEIGHTS, HAS_LIMITS, GIVEN, COLUMNS, OUTPUTS, FIELDS };

typedef struct {
  PetscViewer viewer;
  MPI_Comm    comm;
  const char *name;
  uint64_t    checksum; /* FNV-1a of all bytes so far */
} Stream;

typedef enum { INTEGERS, REALS } Kind; /* of an array: PetscInt, or PetscReal and PetscScalar */

static PetscErrorCode OpenStream(PetscViewer viewer, PetscBool reads, Stream *stream)
{
  PetscBool     binary;
  PetscFileMode mode;

  PetscFunctionBegin;
  PetscCheck(viewer && ((PetscObject)viewer)->classid == PETSC_VIEWER_CLASSID, PETSC_COMM_SELF, PETSC_ERR_ARG_WRONG,
             "The viewer is NULL, or is no PetscViewer");
  *stream = (Stream){viewer, PetscObjectComm((PetscObject)viewer), NULL, 0xcbf29ce484222325U};
  PetscCall(PetscObjectTypeCompare((PetscObject)viewer, PETSCVIEWERBINARY, &binary));
  PetscCheck(binary, stream->comm, PETSC_ERR_SUP, "A grid is saved and loaded by a binary viewer, and this one has the type %s",
             ((PetscObject)viewer)->type_name ? ((PetscObject)viewer)->type_name : "(not set)");
  PetscCall(PetscViewerFileGetName(viewer, &stream->name));
  PetscCall(PetscViewerFileGetMode(viewer, &mode));
  PetscCheck(stream->name, stream->comm, PETSC_ERR_ORDER, "The binary viewer has no file");
  PetscCheck((mode == FILE_MODE_READ) == reads, stream->comm, PETSC_ERR_ARG_WRONGSTATE, "%s is not open for %s", stream->name,
             reads ? "reading" : "writing");
  PetscFunctionReturn(PETSC_SUCCESS);
}

static void Digest(Stream *stream, const void *bytes, size_t count)
{
  for (size_t i = 0; i < count; i++) stream->checksum = (stream->checksum ^ ((const unsigned char *)bytes)[i]) * 0x100000001b3U;
}

static PetscErrorCode WriteBytes(Stream *stream, const void *bytes, PetscInt count)
{
  Digest(stream, bytes, (size_t)count);
  return PetscViewerBinaryWrite(stream->viewer, bytes, count, PETSC_CHAR);
}

static PetscErrorCode ReadBytes(Stream *stream, const char *part, void *bytes, PetscInt count)
{
  PetscInt got = 0;

  PetscFunctionBegin;
  PetscCall(PetscViewerBinaryRead(stream->viewer, bytes, count, &got, PETSC_CHAR));
  PetscCheck(got == count, stream->comm, PETSC_ERR_FILE_READ, "%s is cut short: it ends within the grid's %s", stream->name, part);
  Digest(stream, bytes, (size_t)count);
  PetscFunctionReturn(PETSC_SUCCESS);
}

static void Encode(uint64_t word, unsigned char bytes[WORD])
{
  for (int b = 0; b < WORD; b++) bytes[b] = (unsigned char)(word >> 8 * (WORD - 1 - b));
}

static uint64_t Decode(const unsigned char bytes[WORD])
{
  uint64_t word = 0;

  for (int b = 0; b < WORD; b++) word = word << 8 | bytes[b];
  return word;
}

static PetscErrorCode WriteWord(Stream *stream, uint64_t word)
{
  unsigned char bytes[WORD];

  Encode(word, bytes);
  return WriteBytes(stream, bytes, WORD);
}

static PetscErrorCode ReadWord(Stream *stream, const char *part, uint64_t *word)
{
  unsigned char bytes[WORD];

  PetscFunctionBegin;
  PetscCall(ReadBytes(stream, part, bytes, WORD));
  *word = Decode(bytes);
  PetscFunctionReturn(PETSC_SUCCESS);
}

typedef union {
  uint64_t word;
  int64_t  integer;
  double   real;
} Number;

/* An array that is NULL is left out. */
static PetscErrorCode WriteArray(Stream *stream, Kind kind, const void *array, PetscInt count)
{
  unsigned char bytes[CHUNK_WORDS][WORD];

  PetscFunctionBegin;
  for (PetscInt done = 0, n; array && done < count; done += n) {
    n = PetscMin(count - done, CHUNK_WORDS);
    for (PetscInt i = 0; i < n; i++) {
      Number number;

      if (kind == INTEGERS) number.integer = ((const PetscInt *)array)[done + i];
      else number.real = ((const PetscReal *)array)[done + i];
      Encode(number.word, bytes[i]);
    }
    PetscCall(WriteBytes(stream, bytes, n * WORD));
  }
  PetscFunctionReturn(PETSC_SUCCESS);
}

/* Sets `*array` to a new one, or to NULL for none. A number that does not fit sets `too_large`: the checksum may yet show it damaged. */
static PetscErrorCode ReadArray(Stream *stream, const char *part, Kind kind, PetscInt count, void *array, const char **too_large)
{
  unsigned char bytes[CHUNK_WORDS][WORD];
  void        **result = array;

  PetscFunctionBegin;
  PetscCall(PetscMalloc((size_t)count * (kind == INTEGERS ? sizeof(PetscInt) : sizeof(PetscReal)), result));
  for (PetscInt done = 0, n; done < count; done += n) {
    n = PetscMin(count - done, CHUNK_WORDS);
    PetscCall(ReadBytes(stream, part, bytes, n * WORD));
    for (PetscInt i = 0; i < n; i++) {
      const Number number = {Decode(bytes[i])};

      if (kind == INTEGERS ? (PetscInt)number.integer != number.integer : !(fabs(number.real) <= PETSC_MAX_REAL)) *too_large = part;
      else if (kind == INTEGERS) ((PetscInt *)*result)[done + i] = (PetscInt)number.integer;
      else ((PetscReal *)*result)[done + i] = (PetscReal)number.real;
    }
  }
  PetscFunctionReturn(PETSC_SUCCESS);
}

/* `too_large` is from ReadArray(). */
static PetscErrorCode ReadChecksum(Stream *stream, const char *of_what, const char *too_large)
{
  const uint64_t expected = stream->checksum;
  uint64_t       stored   = 0;

  PetscFunctionBegin;
  PetscCall(ReadWord(stream, "checksum", &stored));
  PetscCheck(stored == expected, stream->comm, PETSC_ERR_FILE_UNEXPECTED, "%s is damaged: the checksum of the grid's %s does not match",
             stream->name, of_what);
  PetscCheck(!too_large, stream->comm, PETSC_ERR_FILE_UNEXPECTED,
             "%s has a number in the grid's %s that is beyond this PETSc's %d-bit indices or %d-bit reals", stream->name, too_large,
             (int)(8 * sizeof(PetscInt)), (int)(8 * sizeof(PetscReal)));
  PetscFunctionReturn(PETSC_SUCCESS);
}

PetscErrorCode SkuaGridSave(SkuaGrid grid, Vec coefficients, PetscViewer viewer)
{
  char   rule[NAME_WORDS * WORD] = "";
  int    comparison;
  Stream stream;
  SKUA_ROWS(rows);

  PetscFunctionBegin;
  PetscCall(SkuaGridSetUp(grid));
  PetscCall(OpenStream(viewer, PETSC_FALSE, &stream));
  PetscCallMPI(MPI_Comm_compare(grid->hdr.comm, stream.comm, &comparison));
  PetscCheck(comparison == MPI_IDENT || comparison == MPI_CONGRUENT, PETSC_COMM_SELF, PETSC_ERR_ARG_NOTSAMECOMM,
             "The grid and the viewer are on different ranks");
  if (coefficients) PetscCall(SkuaGridFetchCoefficients(grid, coefficients, &rows));
  const PetscInt d = grid->dimension, head[FIELDS] = {[ORDER]       = grid->rule.order,
                                                      [DIMENSION]   = d,
                                                      [DEPTH]       = grid->depth,
                                                      [HAS_BOX]     = !!grid->lower,
                                                      [HAS_WEIGHTS] = !!grid->axis_weights,
                                                      [HAS_LIMITS]  = !!grid->level_limits,
                                                      [GIVEN]       = grid->given.count,
                                                      [COLUMNS]     = SkuaGridColumns(grid),
                                                      [OUTPUTS]     = rows.width};
  memcpy(rule, SkuaRuleNames[grid->rule.kind], strlen(SkuaRuleNames[grid->rule.kind]) + 1);
  PetscCall(WriteBytes(&stream, magic, WORD));
  PetscCall(WriteWord(&stream, VERSION));
  PetscCall(WriteBytes(&stream, rule, sizeof(rule)));
  PetscCall(WriteArray(&stream, INTEGERS, head, FIELDS));
  PetscCall(WriteWord(&stream, stream.checksum));
  PetscCall(WriteArray(&stream, REALS, grid->lower, d));
  PetscCall(WriteArray(&stream, REALS, grid->upper, d));
  PetscCall(WriteArray(&stream, INTEGERS, grid->axis_weights, d));
  PetscCall(WriteArray(&stream, INTEGERS, grid->level_limits, d));
  PetscCall(WriteArray(&stream, INTEGERS, grid->given.index, grid->given.count * d));
  PetscCall(WriteArray(&stream, REALS, rows.entry, rows.count * rows.width));
  PetscCall(WriteWord(&stream, stream.checksum));
  PetscFunctionReturn(PETSC_SUCCESS);
}

/* All that a file holds. */
typedef struct {
  char       rule[NAME_WORDS * WORD + 1];
  PetscInt  *head, *weights, *limits, *given;
  PetscReal *lower, *upper;
  SkuaRows   coefficients;
  SkuaGrid   grid;
} Contents;

static void FreeContents(Contents *contents)
{
  void *const arrays[] = {&contents->head, &contents->weights, &contents->limits, &contents->given, &contents->lower, &contents->upper};

  for (size_t k = 0; k < PETSC_STATIC_ARRAY_LENGTH(arrays); k++) SkuaHostLeave(arrays[k]);
  SkuaRowsLeave(&contents->coefficients);
  (void)SkuaGridDestroy(&contents->grid);
}

static PetscErrorCode ReadMagic(Stream *stream)
{
  unsigned char start[WORD] = {0};
  PetscInt      got         = 0;

  PetscFunctionBegin;
  PetscCall(PetscViewerBinaryRead(stream->viewer, start, WORD, &got, PETSC_CHAR));
  PetscCheck(got > 0, stream->comm, PETSC_ERR_FILE_READ, "%s is empty, or has been read to its end", stream->name);
  const uint64_t class_id = Decode(start) >> 32 ? Decode(start) >> 32 : Decode(start); /* with 32-bit or 64-bit indices */
  PetscCheck(!memcmp(start, magic, (size_t)got), stream->comm, PETSC_ERR_FILE_UNEXPECTED, "%s has no sparse grid of Skua's here%s",
             stream->name,
             class_id == VEC_FILE_CLASSID   ? ", but a PETSc vector"
             : class_id == MAT_FILE_CLASSID ? ", but a PETSc matrix"
                                            : ": that would begin with SKUAGRID");
  Digest(stream, start, WORD);
  PetscFunctionReturn(PETSC_SUCCESS);
}

/* The head has a checksum of its own, so that nothing is allocated for a damaged size. */
static PetscErrorCode ReadHead(Stream *stream, Contents *contents)
{
  const char *too_large = NULL;
  uint64_t    version   = 0;

  PetscFunctionBegin;
  PetscCall(ReadMagic(stream));
  PetscCall(ReadWord(stream, "head", &version));
  PetscCheck(version == VERSION, stream->comm, PETSC_ERR_FILE_UNEXPECTED,
             "%s has a grid in version %llu of the format, and this Skua reads version %d. It is from a later release, or damaged",
             stream->name, (unsigned long long)version, VERSION);
  PetscCall(ReadBytes(stream, "head", contents->rule, NAME_WORDS * WORD));
  PetscCall(ReadArray(stream, "head", INTEGERS, FIELDS, &contents->head, &too_large));
  PetscCall(ReadChecksum(stream, "head", too_large));
  for (int field = DIMENSION; field < FIELDS; field++)
    PetscCheck(contents->head[field] >= 0, stream->comm, PETSC_ERR_FILE_UNEXPECTED, "%s has a negative size in the grid's head",
               stream->name);
  PetscFunctionReturn(PETSC_SUCCESS);
}

static PetscErrorCode ReadBody(Stream *stream, Contents *contents)
{
  const PetscInt *head = contents->head, d = head[DIMENSION];
  const SkuaCount given = (SkuaCount)head[GIVEN] * (SkuaCount)d, entries = (SkuaCount)head[COLUMNS] * (SkuaCount)head[OUTPUTS];
  const char     *too_large = NULL;

  PetscFunctionBegin;
  PetscCall(SkuaGridCheckFits(contents->grid, (SkuaCount)head[COLUMNS], "columns", fmax(given, entries),
                              2 * (given * sizeof(PetscInt) + entries * sizeof(PetscScalar))));
  contents->coefficients = (SkuaRows){head[COLUMNS], head[OUTPUTS], NULL};
  PetscCall(ReadArray(stream, "box", REALS, head[HAS_BOX] ? d : 0, &contents->lower, &too_large));
  PetscCall(ReadArray(stream, "box", REALS, head[HAS_BOX] ? d : 0, &contents->upper, &too_large));
  PetscCall(ReadArray(stream, "axis weights", INTEGERS, head[HAS_WEIGHTS] ? d : 0, &contents->weights, &too_large));
  PetscCall(ReadArray(stream, "level limits", INTEGERS, head[HAS_LIMITS] ? d : 0, &contents->limits, &too_large));
  PetscCall(ReadArray(stream, "multi-indices", INTEGERS, (PetscInt)given, &contents->given, &too_large));
  PetscCall(ReadArray(stream, "coefficients", REALS, (PetscInt)entries, &contents->coefficients.entry, &too_large));
  PetscCall(ReadChecksum(stream, "arrays", too_large));
  PetscFunctionReturn(PETSC_SUCCESS);
}

PetscErrorCode SkuaGridLoad(PetscViewer viewer, SkuaGrid *grid, Vec *coefficients)
{
  SKUA_SCOPED_BY(FreeContents) Contents contents = {.rule = ""};
  Stream                                stream;

  PetscFunctionBegin;
  PetscCheck(grid, PETSC_COMM_SELF, PETSC_ERR_ARG_NULL, "The grid's address is NULL");
  PetscCall(OpenStream(viewer, PETSC_TRUE, &stream));
  PetscCall(ReadHead(&stream, &contents));
  const PetscInt *head = contents.head;
  PetscCall(SkuaGridCreate(stream.comm, &contents.grid));
  PetscCall(SkuaGridSetRule(contents.grid, contents.rule, head[ORDER]));
  PetscCall(SkuaGridSetDepth(contents.grid, head[DIMENSION], head[DEPTH]));
  PetscCall(ReadBody(&stream, &contents));
  if (head[GIVEN]) PetscCall(SkuaGridSetIndices(contents.grid, head[DIMENSION], head[GIVEN], contents.given));
  if (head[HAS_BOX]) PetscCall(SkuaGridSetBox(contents.grid, contents.lower, contents.upper));
  if (head[HAS_WEIGHTS]) PetscCall(SkuaGridSetAxisWeights(contents.grid, contents.weights));
  if (head[HAS_LIMITS]) PetscCall(SkuaGridSetLevelLimits(contents.grid, contents.limits));
  PetscCall(SkuaGridSetUp(contents.grid));
  PetscCheck(SkuaGridColumns(contents.grid) == head[COLUMNS], stream.comm, PETSC_ERR_FILE_UNEXPECTED,
             "%s says that its grid has %" PetscInt_FMT " columns, and its settings give %" PetscInt_FMT, stream.name, head[COLUMNS],
             SkuaGridColumns(contents.grid));
  if (coefficients && head[OUTPUTS]) PetscCall(SkuaGridShare(contents.grid, PETSC_DECIDE, contents.coefficients, coefficients));
  else if (coefficients) *coefficients = NULL;
  *grid         = contents.grid;
  contents.grid = NULL;
  PetscFunctionReturn(PETSC_SUCCESS);
}
