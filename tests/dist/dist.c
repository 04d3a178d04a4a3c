/* The distributed matrix on the device, against PETSc's aij. */
#include "support/csr.h"
#include "support/elliptic.h"

/* Some have fewer rows or columns than there are ranks. */
static const Shape samples[] = {{SCATTERED, 0, 0, 0},   {SCATTERED, 1, 12, 40},   {SCATTERED, 12, 1, 3},       {SCATTERED, 2, 2, 3},
                                {SCATTERED, 40, 40, 0}, {SCATTERED, 301, 97, 12}, {MOSTLY_EMPTY, 300, 300, 6}, {BLOCKS, 216, 216, 3}};

/* Those, and then one whose first rank has no rows. Gives NULL after the last. */
static Mat NewSample(size_t number)
{
  const size_t count = PETSC_STATIC_ARRAY_LENGTH(samples);

  if (number < count) return NewMat(MATAIJ, samples[number], 1);
  return number == count ? NewDiffusion((Diffusion){.width = 9, .wind = 1, .idle_rank = true}) : NULL;
}

#define FOR_EACH_MATRIX(A) for (size_t number_ = 0; ((A) = NewSample(number_)); number_++, OK(MatDestroy(&(A))))

static SkuaDist NewDist(Mat A)
{
  MAPPED_CSR(given) = RowsOfMat(A);
  skua_csr rows     = given;
  SkuaDist D;

  ShuffleRows(&given);
  OK(SkuaMallocCopy(NULL, given.rows + 1, given.start, &rows.start));
  OK(SkuaMallocCopy(NULL, given.entries, given.column, &rows.column));
  OK(SkuaMallocCopy(NULL, given.entries, given.value, &rows.value));
  OK(SkuaDistCreate(A->rmap, A->cmap, &rows, &D));
  return D;
}

/* Destroys `actual`. */
static void AssertSameEntries(Mat actual, Mat expected, double tolerance)
{
  MAPPED_CSR(found)  = RowsOfMat(actual);
  MAPPED_CSR(wanted) = RowsOfMat(expected);

  ASSERT_SAME_CSR(&found, &wanted, tolerance);
  OK(MatDestroy(&actual));
}

static void AssertMultiplies(SkuaDist D, Mat A)
{
  const PetscScalar *in;
  PetscScalar       *out;
  Vec                x, y[SIDES];

  OK(MatCreateVecs(A, &x, &y[PLAIN]));
  OK(VecDuplicate(y[PLAIN], &y[SKUA]));
  Randomize(x, 2);
  OK(MatMult(A, x, y[PLAIN]));
  OK(VecScale(y[PLAIN], 3 - 0.5));
  OK(VecSet(y[SKUA], INFINITY));
  OK(SkuaVecGetDeviceArrayRead(x, &in));
  OK(SkuaVecGetDeviceArray(y[SKUA], &out));
  OK(SkuaDistMultiply(D, 3, in, NULL, out));
  OK(SkuaDistMultiply(D, -0.5, in, out, out));
  OK(SkuaVecRestoreDeviceArray(y[SKUA], &out));
  OK(SkuaVecRestoreDeviceArrayRead(x, &in));
  ASSERT_TWINS(y);
  DestroyTwins(y);
  OK(VecDestroy(&x));
}

TEST(dist_multiplies_as_aij_and_unpacks_to_its_entries)
{
  const size_t before = skua_memory_used().now;
  Mat          A;

  FOR_EACH_MATRIX (A) {
    SkuaDist D = NewDist(A);

    OK(SkuaDistPack(D, &D->rows, (skua_packing){SKUA_ENCODE_BEST, 0, number_ % 2}));
    SkuaDistDropRows(D);
    AssertMultiplies(D, A);
    OK(SkuaDistUnpack(D));
    AssertSameEntries(MatOfDist(D), A, 0);
    OK(SkuaDistDestroy(&D));
  }
  assert_int_equal(skua_memory_used().now, before);
}

TEST(dist_copies_aij_and_aijskua)
{
  Mat A[SIDES];

  FOR_EACH_MATRIX (A[PLAIN]) {
    OK(MatConvert(A[PLAIN], MATAIJSKUA, MAT_INITIAL_MATRIX, &A[SKUA]));
    ON_BOTH (s) {
      SkuaMatTrust on_trust;
      SkuaDist     D;

      OK(SkuaMatCreateDist(A[s], &D, &on_trust));
      AssertSameEntries(MatOfDist(D), A[PLAIN], 0);
      OK(SkuaDistDestroy(&D));
    }
    OK(MatDestroy(&A[SKUA]));
  }
}

TEST(dist_transposes_as_aij)
{
  Mat A, expected;

  FOR_EACH_MATRIX (A) {
    SkuaDist D = NewDist(A), T;

    OK(SkuaDistTranspose(D, &T));
    OK(MatTranspose(A, MAT_INITIAL_MATRIX, &expected));
    AssertSameEntries(MatOfDist(T), expected, 0);
    OK(MatDestroy(&expected));
    OK(SkuaDistDestroy(&D));
    OK(SkuaDistDestroy(&T));
  }
}

/* Takes A B, and gives whether that was within the limit. */
static bool AssertProduct(Mat A, Mat B, PetscInt64 most_entries, SkuaDistPlan *plan)
{
  SkuaDist left = NewDist(A), right = NewDist(B);
  Mat      expected;
  SKUA_CSR(rows);
  SKUA_CSR(C);

  OK(SkuaDistTakeRows(right, &rows));
  OK(SkuaDistProduct(left, &left->rows, &rows, most_entries, plan, &C));
  OK(SkuaDistDestroy(&left));
  OK(SkuaDistDestroy(&right));
  if (!C.start) return false;
  OK(MatMatMult(A, B, MAT_INITIAL_MATRIX, PETSC_DEFAULT, &expected));
  AssertSameEntries(MatOfRows(&C, B->cmap->n), expected, 1e-13);
  OK(MatDestroy(&expected));
  return true;
}

TEST(dist_product_is_aijs)
{
  Mat A, B;

  FOR_EACH_MATRIX (A) {
    SkuaDistPlan plan = {.start = NULL};

    OK(MatTranspose(A, MAT_INITIAL_MATRIX, &B));
    assert_true(AssertProduct(A, B, PETSC_MAX_INT, &plan));
    OK(SkuaFree(plan.start));
    OK(MatDestroy(&B));
  }
}

TEST(dist_product_keeps_a_plan_for_new_values_and_replaces_one_that_fails_on_any_rank)
{
  Mat          A    = NewDiffusion((Diffusion){.width = 9});
  SkuaDistPlan plan = {.start = NULL};

  assert_true(AssertProduct(A, A, PETSC_MAX_INT, &plan));
  SetDiffusion(A, (Diffusion){.width = 9, .wind = 2});
  assert_true(AssertProduct(A, A, 0, &plan)); /* only a new plan is held to the limit */
  if (Rank() == 0) OK(MatSetValue(A, 0, 5, 0.5, INSERT_VALUES));
  Assemble(A);
  assert_true(AssertProduct(A, A, PETSC_MAX_INT, &plan));
  OK(SkuaFree(plan.start));
  OK(MatDestroy(&A));
}

TEST(dist_product_is_left_empty_beyond_a_limit_on_all_ranks_together)
{
  const PetscInt w = 9, entries = w * w + 4 * w * (w - 1) + 4 * w * (w - 2) + 4 * (w - 1) * (w - 1); /* of 13 points */
  Mat            A    = NewDiffusion((Diffusion){.width = w});
  SkuaDistPlan   plan = {.start = NULL};

  assert_false(AssertProduct(A, A, entries - 1, &plan));
  assert_null(plan.start);
  assert_true(AssertProduct(A, A, entries, &plan));
  OK(SkuaFree(plan.start));
  OK(MatDestroy(&A));
}

TEST(dist_shares_owners_entries_with_ghosts_and_collects_them)
{
  Mat A;

  FOR_EACH_MATRIX (A) {
    SkuaDist       D   = NewDist(A);
    const PetscInt own = A->cmap->n, first = A->cmap->rstart;
    MAPPED(PetscInt, holders, A->cmap->N);
    MAPPED(PetscInt, index, D->rows.columns);
    MAPPED(PetscScalar, scalar, D->rows.columns);

    for (PetscInt j = 0; j < own; j++) {
      index[j]  = first + j;
      scalar[j] = (PetscScalar)index[j] / 4;
      holders[first + j]++;
    }
    RUN(SkuaDistShareIndices(D, index));
    RUN(SkuaDistShare(D, scalar));
    for (PetscInt g = 0; g < D->ghost_count; g++) {
      assert_int_equal(index[own + g], D->ghost_columns[g]);
      ASSERT_CLOSE(4 * scalar[own + g], D->ghost_columns[g], 0);
      holders[D->ghost_columns[g]]++;
    }
    OK(MPI_Allreduce(MPI_IN_PLACE, holders, (int)A->cmap->N, MPIU_INT, MPI_SUM, PETSC_COMM_WORLD));
    RUN(SkuaDistCollectIndices(D, index));
    RUN(SkuaDistCollect(D, scalar));
    for (PetscInt j = 0; j < own; j++) {
      assert_int_equal(index[j], holders[first + j] * (first + j));
      ASSERT_CLOSE(4 * scalar[j], index[j], 0);
    }
    OK(SkuaDistDestroy(&D));
  }
}
