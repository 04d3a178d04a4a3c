#include "size_limit.h"

#include <petscdmda.h>

/* About the fewest vectors that a run with GMRES allocates, so that only a hopeless size is refused. */
enum { SOLVER_VECTORS = 12 };

/* The index arrays of one number a row in an AIJ matrix and in the rows it is filled from. */
enum { ROW_ARRAYS = 6 };

bool SizeIsPossible(double rows, double cols, double entries, double memory, char cause[SIZE_CAUSE_LENGTH])
{
  const double index = sizeof(PetscInt), scalar = sizeof(PetscScalar);
  /* Entries exist twice while a matrix is filled, and half of the vectors have each dimension. */
  const double needed = entries * 2 * (index + scalar) + rows * ROW_ARRAYS * index + (rows + cols) / 2 * SOLVER_VECTORS * scalar;
  const int    used   = snprintf(cause, SIZE_CAUSE_LENGTH, "impossible size: %.15g x %.15g with %.15g entries ", rows, cols, entries);

  if (rows < 0 || cols < 0 || entries < 0) {
    (void)snprintf(cause + used, SIZE_CAUSE_LENGTH - used, "has a negative count");
  } else if (fmax(fmax(rows, cols), entries) >= (double)PETSC_MAX_INT) {
    (void)snprintf(cause + used, SIZE_CAUSE_LENGTH - used, "is beyond this PETSc's %.0f-bit indices", 8 * index);
  } else if (needed > memory) {
    (void)snprintf(cause + used, SIZE_CAUSE_LENGTH - used, "needs %.1f GB of memory, and there is %.1f GB", needed / 1e9, memory / 1e9);
  } else return true;
  return false;
}

PetscErrorCode CheckGridSize(DM dm, int bytes_a_point)
{
  PetscInt       mx, my;
  PetscLogDouble memory;

  PetscFunctionBeginUser;
  PetscCall(DMDAGetInfo(dm, NULL, &mx, &my, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL));
  PetscCall(SkuaGetHostMemory(PETSC_COMM_WORLD, &memory));
  const PetscLogDouble needed = (PetscLogDouble)mx * (PetscLogDouble)my * bytes_a_point;
  PetscCheck(needed <= memory, PETSC_COMM_WORLD, PETSC_ERR_USER_INPUT,
             "A grid of %" PetscInt_FMT " x %" PetscInt_FMT " points needs %.1f GB of memory, and there is %.1f GB", mx, my, needed / 1e9,
             memory / 1e9);
  PetscFunctionReturn(PETSC_SUCCESS);
}
