/* cuDSS's interface over PETSc's LU, for a back end whose device memory is the host's. Like cuDSS, it chooses its pivots in the analysis,
   replaces small ones, and reports success. It refuses what the deterministic mode refuses. */
#include "direct/fake/cudss.h"

#include <skua/core.h>
#include <petscmat.h>
#include <sched.h>

enum { SUCCESS, ALLOC_FAILED = 2, INVALID_VALUE = 3, INTERNAL_ERROR = 6 };
enum { SOLVE_MODE = 4, HOST_THREADS = 14, DETERMINISTIC = 24, SETTINGS };

FakeCudss fake_cudss;

typedef struct {
  void *context;
  int (*allocate)(void *, void **, size_t, void *);
  int (*release)(void *, void *, size_t, void *);
} Handle;

typedef struct {
  PetscInt        rows;
  const PetscInt *start, *column;
  PetscScalar    *value;
} Matrix;

typedef struct {
  Mat     factor;
  int64_t entries;
  void   *room; /* on the device, as much as the factors would take */
  int     uses; /* of the analysis */
} Data;

static int Create(void **object, size_t bytes)
{
  return (*object = calloc(1, bytes)) ? SUCCESS : ALLOC_FAILED;
}

/* As CUDA numbers them. */
static int ScalarType(void)
{
  return sizeof(PetscScalar) == 4 ? 0 : sizeof(PetscScalar) == 8 ? 1 : 5;
}

static int Destroy(void *object)
{
  free(object);
  return SUCCESS;
}

/* clang-format off */
int cudssGetProperty(int property, int *value) { *value = property ? 0 : 1; return SUCCESS; }
int cudssCreate(void **handle) { return Create(handle, sizeof(Handle)); }
int cudssDestroy(void *handle) { return Destroy(handle); }
int cudssSetStream(PETSC_UNUSED void *handle, PETSC_UNUSED void *stream) { return SUCCESS; }
int cudssSetThreadingLayer(PETSC_UNUSED void *handle, PETSC_UNUSED const char *library) { return SUCCESS; }
int cudssSetDeviceMemHandler(Handle *handle, const Handle *handler) { *handle = *handler; return SUCCESS; }
int cudssConfigCreate(void **config) { return Create(config, SETTINGS * sizeof(int)); }
int cudssConfigDestroy(void *config) { return Destroy(config); }
int cudssDataCreate(PETSC_UNUSED void *handle, void **data) { return Create(data, sizeof(Data)); }
int cudssMatrixSetValues(Matrix *matrix, PetscScalar *values) { matrix->value = values; return SUCCESS; }
int cudssMatrixDestroy(void *matrix) { return Destroy(matrix); }
/* clang-format on */

int cudssConfigSet(int *config, int setting, const int *value, size_t bytes)
{
  if (setting >= SETTINGS || bytes != sizeof(*value)) return INVALID_VALUE;
  config[setting] = *value;
  return SUCCESS;
}

int cudssDataGet(PETSC_UNUSED void *handle, const Data *data, int what, int64_t *value, size_t bytes, size_t *written)
{
  if (what != 1 || bytes != sizeof(*value)) return INVALID_VALUE;
  *value   = data->entries;
  *written = bytes;
  return SUCCESS;
}

int cudssDataDestroy(const Handle *handle, Data *data)
{
  if (handle->release(handle->context, data->room, 0, NULL) || MatDestroy(&data->factor)) return INTERNAL_ERROR;
  return Destroy(data);
}

int cudssMatrixCreateCsr(Matrix **matrix, int64_t rows, int64_t columns, int64_t entries, const PetscInt *start, const void *end,
                         const PetscInt *column, PetscScalar *value, int offset_type, int index_type, int value_type, int kind, int view,
                         int base)
{
  const int index = sizeof(PetscInt) == 4 ? 10 : 24;

  if (rows != columns || start[rows] != entries || end || offset_type != index || index_type != index || value_type != ScalarType() ||
      kind || view || base || Create((void **)matrix, sizeof(**matrix)))
    return INVALID_VALUE;
  **matrix = (Matrix){(PetscInt)rows, start, column, value};
  return SUCCESS;
}

int cudssMatrixCreateDn(Matrix **matrix, int64_t rows, int64_t columns, int64_t stride, PetscScalar *value, int type, int layout)
{
  if (columns != 1 || stride < rows || !value || type != ScalarType() || layout || Create((void **)matrix, sizeof(**matrix)))
    return INVALID_VALUE;
  **matrix = (Matrix){.rows = (PetscInt)rows, .value = value};
  return SUCCESS;
}

/* With a whole diagonal, which PETSc's LU needs. */
static PetscErrorCode Copy(const Matrix *from, double error, Mat *A, PetscReal *largest)
{
  PetscInt *lengths;

  PetscFunctionBegin;
  PetscCall(PetscMalloc1(from->rows, &lengths));
  for (PetscInt i = 0; i < from->rows; i++) lengths[i] = PetscMin(from->start[i + 1] - from->start[i] + 1, from->rows);
  PetscCall(MatCreateSeqAIJ(PETSC_COMM_SELF, from->rows, from->rows, 0, lengths, A));
  PetscCall(PetscFree(lengths));
  PetscCall(MatSetOption(*A, MAT_USE_INODES, PETSC_FALSE));
  for (PetscInt i = 0; i < from->rows; i++) {
    PetscCall(MatSetValue(*A, i, i, 0, ADD_VALUES));
    for (PetscInt p = from->start[i]; p < from->start[i + 1]; p++)
      PetscCall(MatSetValue(*A, i, from->column[p], from->value[p] * (1 + error * sin((double)p)), ADD_VALUES));
  }
  PetscCall(MatAssemblyBegin(*A, MAT_FINAL_ASSEMBLY));
  PetscCall(MatAssemblyEnd(*A, MAT_FINAL_ASSEMBLY));
  PetscCall(MatNorm(*A, NORM_INFINITY, largest));
  PetscFunctionReturn(PETSC_SUCCESS);
}

static PetscErrorCode Analyze(const Matrix *matrix, const int *config, Data *data)
{
  const MatFactorInfo info = {.fill = 5};
  MatInfo             made;
  cpu_set_t           cores;
  PetscReal           largest;
  IS                  rows, columns;
  Mat                 A;

  PetscFunctionBegin;
  fake_cudss.analyses++;
  fake_cudss.threads = PetscMax(config[HOST_THREADS], 1);
  fake_cudss.cores   = sched_getaffinity(0, sizeof(cores), &cores) ? 0 : CPU_COUNT(&cores);
  PetscCall(Copy(matrix, 0, &A, &largest));
  PetscCall(MatGetOrdering(A, MATORDERINGND, &rows, &columns));
  PetscCall(MatGetFactor(A, MATSOLVERPETSC, MAT_FACTOR_LU, &data->factor));
  PetscCall(MatLUFactorSymbolic(data->factor, A, rows, columns, &info));
  PetscCall(MatGetInfo(data->factor, MAT_LOCAL, &made));
  data->entries = (int64_t)made.nz_used;
  PetscCall(ISDestroy(&rows));
  PetscCall(ISDestroy(&columns));
  PetscCall(MatDestroy(&A));
  PetscFunctionReturn(PETSC_SUCCESS);
}

static PetscErrorCode Factor(const Matrix *matrix, Data *data)
{
  PetscReal largest;
  Mat       A;

  PetscFunctionBegin;
  fake_cudss.factorizations++;
  PetscCall(Copy(matrix, fake_cudss.error + (data->uses++ ? fake_cudss.error_with_old_analysis : 0), &A, &largest));
  const PetscReal     rounding = PETSC_MACHINE_EPSILON * largest;
  const MatFactorInfo info     = {.shifttype = MAT_SHIFT_INBLOCKS, .zeropivot = 45 * rounding, .shiftamount = 450 * rounding};
  PetscCall(MatLUFactorNumeric(data->factor, A, &info));
  PetscCall(MatDestroy(&A));
  PetscFunctionReturn(PETSC_SUCCESS);
}

static PetscErrorCode Solve(const Data *data, int transposed, const Matrix *b, const Matrix *x)
{
  Vec from, to;

  PetscFunctionBegin;
  fake_cudss.solves++;
  if (fake_cudss.solves_until_garbage > 1) fake_cudss.solves_until_garbage--;
  PetscCall(VecCreateSeqWithArray(PETSC_COMM_SELF, 1, b->rows, b->value, &from));
  PetscCall(VecCreateSeqWithArray(PETSC_COMM_SELF, 1, x->rows, x->value, &to));
  PetscCall(fake_cudss.solves_until_garbage == 1 ? VecCopy(from, to) : (transposed ? MatSolveTranspose : MatSolve)(data->factor, from, to));
  PetscCall(VecDestroy(&from));
  PetscCall(VecDestroy(&to));
  PetscFunctionReturn(PETSC_SUCCESS);
}

int cudssExecute(const Handle *handle, int phase, const int *config, Data *data, const Matrix *A, const Matrix *x, const Matrix *b)
{
  if (!config[DETERMINISTIC] || (phase != 0x3 && !data->factor)) return INVALID_VALUE;
  if (phase == 0x3) return Analyze(A, config, data) ? INTERNAL_ERROR : SUCCESS;
  if (phase == 0x3f0) return Solve(data, config[SOLVE_MODE], b, x) ? INTERNAL_ERROR : SUCCESS;
  if (phase != 0x4) return INVALID_VALUE;
  if (!data->room && handle->allocate(handle->context, &data->room, (size_t)data->entries * sizeof(PetscScalar), NULL)) return ALLOC_FAILED;
  return Factor(A, data) ? INTERNAL_ERROR : fake_cudss.status;
}
