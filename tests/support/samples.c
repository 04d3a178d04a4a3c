#include "support/samples.h"

#include "matrix_file/load.h"

/* Symmetric, unsymmetric, with no diagonal, with long rows, and rectangular both ways. */
static const char *const names[] = {"bcsstk03", "orsirr_1", "west0479", "adder_dcop_05", "plskz362", "Erdos971", "ash219", "lp_e226"};

/* The tests' tolerances are for entries of size 1. */
static Mat Load(MatType type, const char *folder, const char *name)
{
  char      path[PETSC_MAX_PATH_LEN];
  PetscBool filled;
  PetscReal norm;
  Mat       A;

  OK(PetscSNPrintf(path, sizeof(path), "%s/%s.mtx", folder, name));
  OK(MatCreate(PETSC_COMM_WORLD, &A));
  OK(MatSetType(A, type));
  OK(MatFillFromFile(A, path, &filled));
  assert_true(filled);
  OK(MatSetOption(A, MAT_NEW_NONZERO_LOCATION_ERR, PETSC_FALSE));
  OK(MatNorm(A, NORM_INFINITY, &norm));
  OK(MatScale(A, 4 / norm));
  return A;
}

bool SampleTwins(int number, Mat twins[SIDES])
{
  const size_t real   = (size_t)number - PETSC_STATIC_ARRAY_LENGTH(shapes);
  const char  *folder = getenv("SKUA_MATRICES");

  if ((size_t)number < PETSC_STATIC_ARRAY_LENGTH(shapes)) MatTwins(shapes[number], 1, twins);
  else if (folder && *folder && real < PETSC_STATIC_ARRAY_LENGTH(names))
    ON_BOTH (s) twins[s] = Load(s == SKUA ? MATAIJSKUA : MATAIJ, folder, names[real]);
  else return false;
  ASSERT_SAME_ACTION(twins);
  return true;
}
