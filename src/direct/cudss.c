/* Skua is built without cuDSS's headers, so this file declares the part of its binary interface that it uses. That is version 1's. */
#include "direct/cudss.h"

#include <dlfcn.h>

enum { MAJOR_VERSION = 1 };
enum { STATUS_SUCCESS = 0, STATUS_ALLOC_FAILED = 2 };
enum { TYPE_FLOAT = 0, TYPE_DOUBLE = 1, TYPE_COMPLEX_DOUBLE = 5, TYPE_INT32 = 10, TYPE_INT64 = 24 };
enum { TYPE_SCALAR = SKUA_COMPLEX ? TYPE_COMPLEX_DOUBLE : PetscDefined(USE_REAL_SINGLE) ? TYPE_FLOAT : TYPE_DOUBLE };
enum { MATRIX_GENERAL = 0, VIEW_FULL = 0, BASE_ZERO = 0, COLUMN_MAJOR = 0, PROPERTY_MAJOR = 0 };
enum { CONFIG_SOLVE_MODE = 4, CONFIG_HOST_THREADS = 14, CONFIG_DETERMINISTIC = 24, DATA_LU_ENTRIES = 1 };
enum { PHASE_ANALYSIS = 0x3, PHASE_FACTORIZATION = 0x4, PHASE_SOLVE = 0x3f0 };

typedef struct {
  void *context;
  int (*allocate)(void *context, void **memory, size_t bytes, void *stream);
  int (*release)(void *context, void *memory, size_t bytes, void *stream);
  char name[64];
} MemoryHandler;

/* Each function's name after "cudss", and its parameters. */
#define FUNCTIONS(X) \
  X(GetProperty, int, int *) \
  X(Create, void **) \
  X(Destroy, void *) \
  X(SetStream, void *, void *) \
  X(SetThreadingLayer, void *, const char *) \
  X(SetDeviceMemHandler, void *, const MemoryHandler *) \
  X(ConfigCreate, void **) \
  X(ConfigDestroy, void *) \
  X(ConfigSet, void *, int, const void *, size_t) \
  X(DataCreate, void *, void **) \
  X(DataDestroy, void *, void *) \
  X(DataGet, void *, void *, int, void *, size_t, size_t *) \
  X(MatrixCreateCsr, void **, int64_t, int64_t, int64_t, const void *, const void *, const void *, const void *, int, int, int, int, int, \
    int) \
  X(MatrixCreateDn, void **, int64_t, int64_t, int64_t, const void *, int, int) \
  X(MatrixSetValues, void *, const void *) \
  X(MatrixDestroy, void *) \
  X(Execute, void *, int, void *, void *, void *, void *, void *)

/* The library stays open until the process ends. */
static struct {
  PetscBool is_open;
#define DECLARE(NAME, ...) int (*NAME)(__VA_ARGS__); /* NOLINT(bugprone-macro-parentheses): a declaration */
  FUNCTIONS(DECLARE)
#undef DECLARE
} cudss;

struct SkuaCudss {
  void        *handle, *config, *data;
  void        *matrix, *b, *x;
  PetscScalar *own_b, *own_x; /* what b and x show outside a solve */
  int64_t      entries;
};

static PetscBool FindFunctions(void *library)
{
  int major = 0;

#define FIND(NAME, ...) \
  if (!(*(void **)&cudss.NAME = dlsym(library, "cudss" #NAME))) return PETSC_FALSE;
  FUNCTIONS(FIND)
#undef FIND
  return (PetscBool)(cudss.GetProperty(PROPERTY_MAJOR, &major) == STATUS_SUCCESS && major == MAJOR_VERSION);
}

PetscErrorCode SkuaCudssOpen(PetscBool *found)
{
  const char *const path = skua_settings.cudss;

  PetscFunctionBegin;
  *found = (PetscBool)(*path && cudss.is_open);
  if (*found || !*path) PetscFunctionReturn(PETSC_SUCCESS);
  void *const library = dlopen(path, RTLD_NOW | RTLD_LOCAL);
  PetscCheck(library || !skua_settings.cudss_given, PETSC_COMM_SELF, PETSC_ERR_FILE_OPEN, "-skua_cudss: %s", dlerror());
  *found = cudss.is_open = (PetscBool)(library && FindFunctions(library));
  PetscCheck(*found || !skua_settings.cudss_given, PETSC_COMM_SELF, PETSC_ERR_FILE_UNEXPECTED, "-skua_cudss: %s is not version %d of cuDSS",
             path, MAJOR_VERSION);
  PetscFunctionReturn(PETSC_SUCCESS);
}

#define TRY(...) \
  do { \
    const int status_ = (__VA_ARGS__); \
    if (status_ != STATUS_SUCCESS) return status_ == STATUS_ALLOC_FAILED ? SKUA_DIRECT_NO_ROOM : SKUA_DIRECT_FAILED; \
  } while (0)

static void Reselect(const skua_selection *callers)
{
  skua_reselect(*callers);
}

/* cuDSS works on the thread's current device. */
#define ON_OWN_DEVICE() PETSC_UNUSED SKUA_SCOPED_BY(Reselect) const skua_selection callers = skua_select()

/* With Skua's allocator, the factors count in the report and against -skua_memory_limit. The stream is Skua's too. */
static int Allocate(PETSC_UNUSED void *context, void **memory, size_t bytes, PETSC_UNUSED void *stream)
{
  return skua_malloc(bytes, memory) != SKUA_OK;
}

static int Release(PETSC_UNUSED void *context, void *memory, PETSC_UNUSED size_t bytes, PETSC_UNUSED void *stream)
{
  return skua_free(memory) != SKUA_OK;
}

static SkuaDirectOutcome Configure(SkuaCudss *lu, int parameter, int value)
{
  TRY(cudss.ConfigSet(lu->config, parameter, &value, sizeof(value)));
  return SKUA_DIRECT_SOLVES;
}

static SkuaDirectOutcome Execute(SkuaCudss *lu, int phase, const PetscScalar *b, PetscScalar *x)
{
  SkuaDirectTryDevice(skua_flush());
  TRY(cudss.MatrixSetValues(lu->b, b));
  TRY(cudss.MatrixSetValues(lu->x, x));
  TRY(cudss.Execute(lu->handle, phase, lu->config, lu->data, lu->matrix, lu->x, lu->b));
  return SKUA_DIRECT_SOLVES;
}

/* Without its OpenMP layer, which lies beside the library, cuDSS orders on one thread. */
static SkuaDirectOutcome Start(SkuaCudss *lu, int threads)
{
  static const MemoryHandler handler = {NULL, Allocate, Release, "Skua"};
  void                      *stream;

  SkuaDirectTryDevice(skua_stream(&stream));
  TRY(cudss.Create(&lu->handle));
  TRY(cudss.SetStream(lu->handle, stream));
  TRY(cudss.SetDeviceMemHandler(lu->handle, &handler));
  TRY(cudss.ConfigCreate(&lu->config));
  SkuaDirectTry(Configure(lu, CONFIG_DETERMINISTIC, 1));
  if (threads > 1 && cudss.SetThreadingLayer(lu->handle, "libcudss_mtlayer_gomp.so.1") == STATUS_SUCCESS)
    SkuaDirectTry(Configure(lu, CONFIG_HOST_THREADS, threads));
  TRY(cudss.DataCreate(lu->handle, &lu->data));
  return SKUA_DIRECT_SOLVES;
}

SkuaDirectOutcome SkuaCudssAnalyze(const skua_csr *A, int threads, PetscScalar *b, PetscScalar *x, SkuaCudss **result)
{
  const int        index = sizeof(PetscInt) == 8 ? TYPE_INT64 : TYPE_INT32;
  SkuaCudss *const lu = *result = calloc(1, sizeof(*lu));
  ON_OWN_DEVICE();

  if (!lu) return SKUA_DIRECT_NO_ROOM;
  lu->own_b = b;
  lu->own_x = x;
  SkuaDirectTry(Start(lu, threads));
  TRY(cudss.MatrixCreateCsr(&lu->matrix, A->rows, A->rows, A->entries, A->start, NULL, A->column, A->value, index, index, TYPE_SCALAR,
                            MATRIX_GENERAL, VIEW_FULL, BASE_ZERO));
  TRY(cudss.MatrixCreateDn(&lu->b, A->rows, 1, A->rows, b, TYPE_SCALAR, COLUMN_MAJOR));
  TRY(cudss.MatrixCreateDn(&lu->x, A->rows, 1, A->rows, x, TYPE_SCALAR, COLUMN_MAJOR));
  return Execute(lu, PHASE_ANALYSIS, b, x);
}

SkuaDirectOutcome SkuaCudssFactor(SkuaCudss *lu)
{
  size_t written;
  ON_OWN_DEVICE();

  SkuaDirectTry(Configure(lu, CONFIG_SOLVE_MODE, 0));
  SkuaDirectTry(Execute(lu, PHASE_FACTORIZATION, lu->own_b, lu->own_x));
  TRY(cudss.DataGet(lu->handle, lu->data, DATA_LU_ENTRIES, &lu->entries, sizeof(lu->entries), &written));
  return SKUA_DIRECT_SOLVES;
}

SkuaDirectOutcome SkuaCudssSolve(SkuaCudss *lu, PetscBool transposed, const PetscScalar *b, PetscScalar *x)
{
  ON_OWN_DEVICE();

  SkuaDirectTry(Configure(lu, CONFIG_SOLVE_MODE, transposed ? 1 : 0));
  return Execute(lu, PHASE_SOLVE, b, x);
}

PetscInt64 SkuaCudssEntries(const SkuaCudss *lu)
{
  return lu ? lu->entries : 0;
}

void SkuaCudssDestroy(SkuaCudss **pointer)
{
  SkuaCudss *const lu = *pointer;

  if (!lu) return;
  ON_OWN_DEVICE();
  void *const matrices[] = {lu->matrix, lu->b, lu->x};
  for (int k = 0; k < 3; k++)
    if (matrices[k]) (void)cudss.MatrixDestroy(matrices[k]);
  if (lu->data) (void)cudss.DataDestroy(lu->handle, lu->data);
  if (lu->config) (void)cudss.ConfigDestroy(lu->config);
  if (lu->handle) (void)cudss.Destroy(lu->handle);
  free(lu);
  *pointer = NULL;
}
