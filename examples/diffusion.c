#include "diffusion.h"

#include "size_limit.h"

enum { STENCIL = 7 };

/* k = 10^(sin 2 pi x  sin 2 pi y  sin 2 pi z) on one face of a point's cell. `wave` holds the sine at every half step. The two points
   that share a face look up the same three factors, which makes the matrix symmetric to the last bit. */
static PetscReal FaceCoefficient(const PetscReal wave[], const PetscInt point[3], int axis, int side)
{
  PetscReal exponent = 1;

  for (int d = 0; d < 3; d++) exponent *= wave[2 * (point[d] + 1) + (d == axis ? side : 0)];
  return PetscPowReal(10, exponent);
}

static PetscErrorCode SetRow(Mat A, PetscInt n, const PetscReal wave[], PetscInt row)
{
  const PetscInt point[3] = {row % n, row / n % n, row / (n * n)}, stride[3] = {1, n, n * n};
  PetscInt       columns[STENCIL] = {row}, count = 1;
  PetscScalar    values[STENCIL] = {0};

  PetscFunctionBeginUser;
  for (int axis = 0; axis < 3; axis++) {
    for (int side = -1; side <= 1; side += 2) {
      const PetscReal k = FaceCoefficient(wave, point, axis, side);

      values[0] += k;
      if (point[axis] + side < 0 || point[axis] + side >= n) continue;
      columns[count]  = row + side * stride[axis];
      values[count++] = -k;
    }
  }
  PetscCall(MatSetValues(A, 1, &row, count, columns, values, INSERT_VALUES));
  PetscFunctionReturn(PETSC_SUCCESS);
}

PetscErrorCode MatFillDiffusion(Mat A, PetscInt n, PetscBool *filled)
{
  const MPI_Comm comm                     = PetscObjectComm((PetscObject)A);
  const double   points                   = (double)n * (double)n * (double)n;
  char           cause[SIZE_CAUSE_LENGTH] = "the number of points must be positive";
  double         memory;
  PetscReal     *wave;
  PetscInt       start, end;

  PetscFunctionBeginUser;
  PetscCall(SkuaGetHostMemory(comm, &memory));
  *filled = n > 0 && SizeIsPossible(points, points, STENCIL * points, memory, cause) ? PETSC_TRUE : PETSC_FALSE;
  if (!*filled) {
    PetscCall(PetscFPrintf(comm, PETSC_STDERR, "-grid %" PetscInt_FMT ": %s\n", n, cause));
    PetscFunctionReturn(PETSC_SUCCESS);
  }

  PetscCall(MatSetSizes(A, PETSC_DECIDE, PETSC_DECIDE, n * n * n, n * n * n));
  PetscCall(MatSeqAIJSetPreallocation(A, STENCIL, NULL));
  PetscCall(MatMPIAIJSetPreallocation(A, STENCIL, NULL, STENCIL - 1, NULL));
  PetscCall(MatSetUp(A));
  PetscCall(MatGetOwnershipRange(A, &start, &end));

  PetscCall(PetscMalloc1(2 * n + 2, &wave));
  for (PetscInt i = 0; i < 2 * n + 2; i++) wave[i] = PetscSinReal(PETSC_PI * (PetscReal)i / (PetscReal)(n + 1));
  for (PetscInt row = start; row < end; row++) PetscCall(SetRow(A, n, wave, row));
  PetscCall(PetscFree(wave));

  PetscCall(MatAssemblyBegin(A, MAT_FINAL_ASSEMBLY));
  PetscCall(MatAssemblyEnd(A, MAT_FINAL_ASSEMBLY));
  PetscCall(MatSetOption(A, MAT_SPD, PETSC_TRUE));
  PetscFunctionReturn(PETSC_SUCCESS);
}
