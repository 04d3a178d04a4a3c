#include "support/matrices.h"

enum { MOST = 5000 };

typedef struct {
  PetscInt    count, row[MOST], column[MOST];
  PetscScalar value[MOST];
} List;

/* Anywhere in the matrix, so on any rank; a fifth in one row, many twice, and some with a negative index. The last of three ranks has none.
 */
static void RandomList(PetscInt rows, PetscInt columns, PetscInt count, List *list)
{
  list->count = Rank() == 2 ? 0 : count;
  for (PetscInt k = 0; k < list->count; k++) {
    list->row[k]    = k % 17 == 3 ? -1 : k % 5 == 0 ? rows / 2 : (PetscInt)(rows * Hash(Rank(), k));
    list->column[k] = k % 19 == 4 ? -2 : (PetscInt)(columns * Hash(Rank() + 10, k));
    list->value[k]  = Hash(Rank() + 20, k) - 0.5;
  }
}

static Mat EmptyMat(MatType type, PetscInt rows, PetscInt columns)
{
  Mat A;

  OK(MatCreate(PETSC_COMM_WORLD, &A));
  OK(MatSetSizes(A, PETSC_DECIDE, PETSC_DECIDE, rows, columns));
  OK(MatSetType(A, type));
  return A;
}

/* PETSc may reorder the indices, so it gets a copy. */
static PetscErrorCode Preallocate(Mat A, const List *list)
{
  static List copy;

  copy = *list;
  return MatSetPreallocationCOO(A, copy.count, copy.row, copy.column);
}

static void SetFromDevice(Mat A, const List *list, InsertMode mode)
{
  PetscScalar *values;

  OK(SkuaMallocCopy(A, list->count, list->value, &values));
  OK(SkuaMatSetValuesCOODevice(A, values, mode));
  OK(SkuaFree(values));
}

static void AssertSameAssembly(Mat A[SIDES], const List *list)
{
  ON_BOTH (s) OK(Preallocate(A[s], list));
  for (int step = 0; step < 4; step++) {
    const InsertMode mode = step % 2 ? ADD_VALUES : INSERT_VALUES;

    OK(MatSetValuesCOO(A[PLAIN], list->value, mode));
    if (step < 2) OK(MatSetValuesCOO(A[SKUA], list->value, mode));
    else SetFromDevice(A[SKUA], list, mode);
    if (step) assert_int_equal(UploadForMultiply(A[SKUA]), 0);
    ASSERT_SAME_MAT(A);
  }
}

TEST(coo_assembly_equals_petscs)
{
  const PetscInt sizes[][3] = {{60, 45, MOST}, {900, 2000, 3000}, {2, 2, 50}, {30, 30, 0}};
  static List    list;

  FOR_EACH (size, sizes) {
    Mat A[SIDES] = {EmptyMat(MATAIJ, (*size)[0], (*size)[1]), EmptyMat(MATAIJSKUA, (*size)[0], (*size)[1])};

    for (PetscInt count = (*size)[2], round = 0; round < 2; count /= 2, round++) {
      RandomList((*size)[0], (*size)[1], count, &list);
      AssertSameAssembly(A, &list);
    }
    DestroyMatTwins(A);
  }
}

/* Each rank lists a part of its diagonal block, with every third row empty. Then one entry is repeated, dropped, or out of turn. */
TEST(coo_lists_that_are_in_order_or_nearly_so_assemble_as_with_petsc)
{
  enum { OWN = 20, FLAWS = 4 };
  static List list;

  for (int flaw = 0; flaw < FLAWS; flaw++) {
    Mat A[SIDES] = {EmptyMat(MATAIJ, OWN * Ranks(), OWN * Ranks()), EmptyMat(MATAIJSKUA, OWN * Ranks(), OWN * Ranks())};

    list.count = 0;
    for (PetscInt k = 0; k < OWN * OWN; k++) {
      if (k / OWN % 3 == 1 || k / OWN == 0 || k % 7 < 3) continue;
      list.row[list.count]     = OWN * Rank() + k / OWN;
      list.column[list.count]  = OWN * Rank() + k % OWN;
      list.value[list.count++] = Hash(Rank(), k) - 0.5;
    }
    list.column[2] = (PetscInt[FLAWS]){list.column[2], list.column[1], -1, OWN * Rank() + OWN - 1}[flaw];
    AssertSameAssembly(A, &list);
    DestroyMatTwins(A);
  }
}

TEST(a_duplicate_takes_coo_values_too_and_null_for_zeros)
{
  Mat         A[SIDES] = {EmptyMat(MATAIJ, 50, 50), NULL}, original = EmptyMat(MATAIJSKUA, 50, 50);
  static List list;

  RandomList(50, 50, 400, &list);
  OK(Preallocate(A[PLAIN], &list));
  OK(Preallocate(original, &list));
  OK(MatDuplicate(original, MAT_DO_NOT_COPY_VALUES, &A[SKUA]));
  OK(MatDestroy(&original));
  ON_BOTH (s) OK(MatSetValuesCOO(A[s], list.value, INSERT_VALUES));
  ASSERT_SAME_MAT(A);
  OK(MatZeroEntries(A[PLAIN]));
  OK(MatSetValuesCOO(A[SKUA], NULL, INSERT_VALUES));
  ASSERT_SAME_MAT(A);
  DestroyMatTwins(A);
}

TEST(coo_names_an_entry_outside_the_matrix_and_a_changed_pattern)
{
  Mat         A = EmptyMat(MATAIJSKUA, 50, 40);
  static List list;

  list = (List){2, {1, 7}, {2, 40}, {1, 1}};
  FAILS_WITH("Entry 1 is at (7, 40), outside the matrix of 50 by 40", Preallocate(A, &list));
  if (Ranks() == 1) {
    list.column[1] = 3;
    OK(Preallocate(A, &list));
    OK(SkuaMatDropEntries(A, 0));
    FAILS_WITH("pattern has changed", MatSetValuesCOO(A, list.value, INSERT_VALUES));
  }
  OK(MatDestroy(&A));
}
