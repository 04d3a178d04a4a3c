#include "interop/runtime/runtime.h"
#include "support/operations.h"
#include "support/samples.h"

#include <petsc/private/matimpl.h>

static const Shape grid = {STENCIL, 600, 600, 20};

static void AssertSameNorms(Mat A[SIDES])
{
  const NormType types[] = {NORM_1, NORM_FROBENIUS, NORM_INFINITY};
  PetscReal      norm[SIDES];
  Vec            sums[SIDES];

  FOR_EACH (type, types) {
    const int64_t launches = skua_launches();

    if (!skua_settings.separate) break; /* PETSc's own code takes the norm then */
    ON_BOTH (s) OK(MatNorm(A[s], *type, &norm[s]));
    if (norm[PLAIN] > 0 && (Ranks() == 1 || A[PLAIN]->rmap->N > 12))
      assert_true(skua_launches() > launches); /* or a rank may have no entries */
    ASSERT_CLOSE(norm[SKUA], norm[PLAIN], BY_PRECISION(1e-12, 1e-9));
  }
  ON_BOTH (s) OK(MatCreateVecs(A[s], NULL, &sums[s]));
  ON_BOTH (s) OK(MatGetRowSum(A[s], sums[s]));
  ASSERT_SAME_VEC(sums[SKUA], sums[PLAIN], BY_PRECISION(1e-9, 1e-6));
  DestroyTwins(sums);
}

/* The next test shows which of them run on the device. Where the device is the host, PETSc's own code does those that PETSc has, and this
   test shows that the mirror follows. */
TEST(each_edit_equals_petscs_or_a_plain_loop)
{
  Mat sample[SIDES], A[SIDES];
  int seed = 0;

  FOR_EACH_SAMPLE (sample) {
    AssertSameNorms(sample);
    for (int k = 0; k < operation_count; k++) {
      ON_BOTH (s) OK(MatDuplicate(sample[s], MAT_COPY_VALUES, &A[s]));
      UploadForMultiply(A[SKUA]);
      operations[k].apply(A, seed + k);
      ASSERT_SAME_MAT(A);
      DestroyMatTwins(A);
    }
    seed++;
  }
}

TEST(an_edit_on_the_device_and_an_assembly_leave_nothing_to_upload)
{
  if (!skua_settings.separate) skip(); /* there are no uploads then */
  for (int k = 0; k < operation_count; k++) {
    for (int seed = 0; seed < 4 && operations[k].keeps_mirror; seed++) {
      Mat A[SIDES];

      MirroredTwins(grid, 1, A);
      operations[k].apply(A, seed);
      if (seed % 2) Assemble(A[SKUA]);
      if (UploadForMultiply(A[SKUA])) fail_msg("%s with seed %d left the mirror stale", operations[k].name, seed);
      DestroyMatTwins(A);
    }
  }
}

/* PETSc's rise of the state after an edit on the device is let pass. The next must count. */
TEST(every_edit_is_seen_right_after_every_other)
{
  for (int first = 0; first < operation_count; first++) {
    for (int second = 0; second < operation_count; second++) {
      Mat A[SIDES];

      MirroredTwins((Shape){STENCIL, 48, 48, 6}, 1, A);
      operations[first].apply(A, second);
      operations[second].apply(A, first);
      ASSERT_SAME_MAT(A);
      DestroyMatTwins(A);
    }
  }
}

static void OperateOnVectors(Mat A[SIDES], Vec x[SIDES], Vec y[SIDES], int choice)
{
  PetscReal norm;

  ON_BOTH (s) {
    if (choice == 0) OK(MatMultAdd(A[s], x[s], y[s], y[s]));
    if (choice == 1) OK(MatMultTransposeAdd(A[s], y[s], x[s], x[s]));
    if (choice == 2) OK(VecAXPBY(x[s], 0.5, -0.5, y[s]));
    if (choice == 3) Randomize(y[s], 7);
    if (choice == 4) OK(VecSwap(x[s], y[s]));
    if (choice == 5) OK(MatGetDiagonal(A[s], y[s]));
    if (choice == 6) OK(VecNormalize(x[s], &norm));
    if (choice == 7) OK(VecPow(y[s], 1)); /* reads and writes on the host */
  }
}

TEST(random_sequences_of_host_and_device_operations_never_differ)
{
  for (int seed = 0; seed < 6; seed++) {
    Mat A[SIDES];
    Vec x[SIDES], y[SIDES];

    MatTwins(seed % 2 ? (Shape){STENCIL, 90, 90, 9} : (Shape){POWER_LAW, 330, 330, 0}, seed, A);
    ON_BOTH (s) OK(MatCreateVecs(A[s], &x[s], &y[s]));
    for (int step = 0; step < 150; step++) {
      const int choice = (int)((operation_count + 16) * Hash(seed, step));

      if (step % 10 == 0)
        ON_BOTH (s) Randomize(x[s], step);
      if (choice < operation_count) operations[choice].apply(A, step);
      else OperateOnVectors(A, x, y, (choice - operation_count) / 2);
      if (Hash(seed + 100, step) < 0.7) continue; /* a comparison brings both sides up to date, so most steps go without */
      ASSERT_SAME_VEC(x[SKUA], x[PLAIN], 1e-9);
      ASSERT_SAME_VEC(y[SKUA], y[PLAIN], 1e-9);
      ASSERT_SAME_MAT(A);
    }
    DestroyTwins(x);
    DestroyTwins(y);
    DestroyMatTwins(A);
  }
}

TEST(an_edit_of_the_diagonal_moves_only_the_diagonal)
{
  Mat A[SIDES];

  MirroredTwins(grid, 1, A);
  const PetscInt64 before = CopiedBytes();
  OK(MatShift(A[SKUA], 2));
  assert_int_equal(CopiedBytes() - before, skua_settings.separate * A[SKUA]->rmap->n * (sizeof(PetscScalar) + sizeof(PetscInt)));
  DestroyMatTwins(A);
}

TEST(sor_sees_an_edit_on_the_device)
{
  Mat A[SIDES];
  Vec b[SIDES], x[SIDES];

  if (!skua_settings.separate) skip(); /* PETSc's own code edits and sweeps then */
  MirroredTwins(grid, 1, A);
  ON_BOTH (s) {
    OK(MatCreateVecs(A[s], &x[s], &b[s]));
    Randomize(b[s], 1);
    for (int edit = 0; edit < 3; edit++) {
      OK(edit == 1 ? MatScale(A[s], 3) : MatShift(A[s], 1));
      if (s == SKUA) ASSERT_MADE_ON_DEVICE(A[s]);
      const PetscInt64 moved = skua_counters.vector_entries;
      OK(MatSOR(A[s], b[s], 1, SOR_LOCAL_SYMMETRIC_SWEEP, 0, 1, 1, x[s]));
      if (edit) assert_int_equal(skua_counters.vector_entries, moved); /* a sweep on the host would fetch x */
    }
  }
  ASSERT_TWINS(x);
  DestroyTwins(b);
  DestroyTwins(x);
  DestroyMatTwins(A);
}

TEST(a_scaled_multiply_is_added)
{
  Mat A[SIDES];
  Vec x[SIDES], y[SIDES], image;

  FOR_EACH_SAMPLE (A) {
    ON_BOTH (s) {
      OK(MatCreateVecs(A[s], &x[s], &y[s]));
      Randomize(x[s], 1);
      Randomize(y[s], 2);
    }
    OK(VecDuplicate(y[PLAIN], &image));
    OK(MatMult(A[PLAIN], x[PLAIN], image));
    OK(VecAXPY(y[PLAIN], -0.3, image));
    OK(SkuaMatMultAXPY(A[SKUA], -0.3, x[SKUA], y[SKUA]));
    ASSERT_SAME_VEC(y[SKUA], y[PLAIN], 1e-12);
    OK(VecDestroy(&image));
    DestroyTwins(x);
    DestroyTwins(y);
  }
}

TEST(the_inverse_diagonal_names_a_zero_or_missing_pivot)
{
  Mat A[SIDES];
  Vec v[SIDES];

  MatTwins(grid, 1, A);
  ON_BOTH (s) OK(MatCreateVecs(A[s], NULL, &v[s]));
  OK(MatGetDiagonal(A[PLAIN], v[PLAIN]));
  OK(VecReciprocal(v[PLAIN]));
  OK(SkuaMatGetInverseDiagonal(A[SKUA], v[SKUA]));
  ASSERT_TWINS(v);
  OK(MatSetValue(A[SKUA], 590, 590, 0, INSERT_VALUES));
  Assemble(A[SKUA]);
  FAILS_WITH("row 590 is zero", SkuaMatGetInverseDiagonal(A[SKUA], v[SKUA]));
  OK(MatZeroRows(A[SKUA], 1, (PetscInt[]){333}, 0, NULL, NULL));
  FAILS_WITH("row 333 is not stored", SkuaMatGetInverseDiagonal(A[SKUA], v[SKUA]));
  DestroyTwins(v);
  DestroyMatTwins(A);
}

TEST(bad_arguments_are_named_and_change_nothing)
{
  Vec wrong = RandomVec(VECSKUA, 7, 1), right = RandomVec(VECSKUA, 600, 1);
  Mat A[SIDES], B;

  MirroredTwins(grid, 1, A);
  FAILS_WITH("Make it aijskua", SkuaMatScaleDiagonal(A[PLAIN], 2));
  FAILS_WITH("x has 7 entries", SkuaMatMultAXPY(A[SKUA], 1, wrong, right));
  FAILS_WITH("different vectors", SkuaMatMultAXPY(A[SKUA], 1, right, right));
  FAILS_WITH("Column 600 is not in", SkuaMatSetColumnVector(A[SKUA], right, 600));
  FAILS_WITH("tolerance", SkuaMatDropEntries(A[SKUA], NAN));
  FAILS_WITH("no SkuaTriangle", SkuaMatCreateTriangle(A[SKUA], (SkuaTriangle)4, &B));
  FAILS_WITH("MatSetPreallocationCOO() first", SkuaMatSetValuesCOODevice(A[SKUA], NULL, INSERT_VALUES));
  ASSERT_SAME_MAT(A);
  OK(VecDestroy(&wrong));
  OK(VecDestroy(&right));
  DestroyMatTwins(A);
}

/* The limit rises until the operation fits, so each of its allocations gets to fail. */
TEST(a_full_device_is_reported_and_loses_nothing)
{
  char words[128];
  int  failures = 0;
  Mat  A[SIDES];
  Vec  x, y;

  if (Ranks() > 1 || !skua_settings.separate) skip();
  MatTwins(grid, 1, A);
  OK(PetscObjectSetName((PetscObject)A[SKUA], "stiffness"));
  OK(MatCreateVecs(A[SKUA], &x, &y));
  const size_t before = skua_memory_used().now;
  skua_limit_memory(before + 100);
  OK(PetscSNPrintf(words, sizeof(words), "no room for Vec (seqskua): %zu bytes asked for, 100 bytes free", 600 * sizeof(PetscScalar)));
  FAILS_WITH(words, MatMult(A[SKUA], x, y));
  FAILS_WITH("no room for Mat stiffness (seqaijskua)", SkuaMatScaleOffDiagonal(A[SKUA], 2));
  for (size_t room = 0;; room += 1000, failures++) {
    skua_limit_memory(before + room);
    OK(PetscPushErrorHandler(PetscReturnErrorHandler, NULL));
    const PetscErrorCode error = SkuaMatDropEntries(A[SKUA], 0);
    OK(PetscPopErrorHandler());
    skua_limit_memory(SIZE_MAX);
    ASSERT_SAME_MAT(A);
    if (!error) break;
    assert_int_equal(error, PETSC_ERR_MEM);
  }
  assert_true(failures > 10);
  OK(VecDestroy(&x));
  OK(VecDestroy(&y));
  DestroyMatTwins(A);
  assert_int_equal(skua_memory_used().now, before);
}
