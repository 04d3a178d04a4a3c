static const char help[] = "Times Skua's layout alone, with the matrix already on the device: a multiply, new values, and a new pattern.\n"
                           "  -problem NAME -m N   the matrix, from problems.h\n";

#include "device/device.h"
#include "timing.h"

#include <skua.h>

static PetscErrorCode Upload(Mat A, skua_csr *csr)
{
  const PetscInt *start, *column;
  PetscScalar    *value;

  PetscFunctionBeginUser;
  PetscCall(MatGetSize(A, &csr->rows, &csr->columns));
  PetscCall(MatSeqAIJGetCSRAndMemType(A, &start, &column, &value, NULL));
  csr->entries = start[csr->rows];
  PetscCall(SkuaMallocCopy(A, csr->rows + 1, start, &csr->start));
  PetscCall(SkuaMallocCopy(A, csr->entries, column, &csr->column));
  PetscCall(SkuaMallocCopy(A, csr->entries, value, &csr->value));
  PetscFunctionReturn(PETSC_SUCCESS);
}

static PetscErrorCode TimeLayout(Timer *timer, const skua_csr *csr)
{
  const int                repeats = 10;
  SKUA_SCOPED PetscScalar *y       = NULL;
  skua_layout             *layout  = NULL;

  PetscFunctionBeginUser;
  PetscCall(SkuaMalloc(NULL, csr->rows, &y));
  BEST_TIME(timer, skua_layout_destroy(&layout); SkuaCallDevice(NULL, skua_layout_create(csr, SKUA_ENCODE_BEST, &layout)));
  PetscCall(Report("new pattern", timer->best, 0));
  BEST_TIME(timer, for (int i = 0; i < repeats; i++) SkuaCallDevice(NULL, skua_layout_set_values(layout, csr->value)));
  PetscCall(Report("new values", timer->best / repeats, 0));
  BEST_TIME(timer, for (int i = 0; i < repeats; i++) SkuaCallDevice(NULL, skua_layout_multiply(layout, 1, csr->value, NULL, y)));
  PetscCall(Report("multiply", timer->best / repeats, 0));
  skua_layout_destroy(&layout);
  PetscFunctionReturn(PETSC_SUCCESS);
}

int main(int argc, char **argv)
{
  char     problem[32] = "stencil7";
  PetscInt m           = 32;
  skua_csr csr         = {.rows = 0};
  Timer    timer;
  Mat      A;

  PetscCall(PetscInitialize(&argc, &argv, NULL, help));
  PetscCall(SkuaInitializePackage());
  PetscCall(PetscOptionsSetValue(NULL, "-vec_type", VECSKUA));
  PetscCall(PetscOptionsGetString(NULL, NULL, "-problem", problem, sizeof(problem), NULL));
  PetscCall(PetscOptionsGetInt(NULL, NULL, "-m", &m, NULL));
  PetscCall(TimerCreate(&timer));
  PetscCall(CreateProblem(problem, m, &A));
  PetscCall(Upload(A, &csr));
  PetscCall(TimeLayout(&timer, &csr));
  PetscCall(SkuaFree(csr.start));
  PetscCall(SkuaFree(csr.column));
  PetscCall(SkuaFree(csr.value));
  PetscCall(MatDestroy(&A));
  PetscCall(TimerDestroy(&timer));
  PetscCall(PetscFinalize());
  return 0;
}
