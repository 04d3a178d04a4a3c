#include "mat/mirror/mirror.h"
#include "support/matrices.h"

static void CheckMultiplies(Mat A[SIDES])
{
  const PetscInt64 multiplies = skua_counters.device_multiplies;
  Vec              right[3][SIDES], left[3][SIDES];

  for (int k = 0; k < 3; k++)
    ON_BOTH (s) {
      OK(MatCreateVecs(A[s], &right[k][s], &left[k][s]));
      Randomize(right[k][s], k);
      Randomize(left[k][s], k + 3);
    }
  for (int transposed = 0; transposed < 2; transposed++) {
    Vec *x = transposed ? left[0] : right[0], *z = transposed ? right[1] : left[1], *y = transposed ? right[2] : left[2];

    OK(VecSet(y[SKUA], 1));
    OK(VecScale(y[SKUA], INFINITY));
    OK(VecShift(y[SKUA], -INFINITY));
    ON_BOTH (s) OK((transposed ? MatMultTranspose : MatMult)(A[s], x[s], y[s]));
    ASSERT_TWINS(y);
    ON_BOTH (s) OK((transposed ? MatMultTransposeAdd : MatMultAdd)(A[s], x[s], z[s], y[s]));
    ASSERT_TWINS(y);
    ON_BOTH (s) OK((transposed ? MatMultTransposeAdd : MatMultAdd)(A[s], x[s], z[s], z[s]));
    ASSERT_TWINS(z);
  }
  assert_int_equal(skua_counters.device_multiplies - multiplies, 6);
  if (A[PLAIN]->rmap->N == A[PLAIN]->cmap->N) {
    ON_BOTH (s) OK(MatGetDiagonal(A[s], left[0][s]));
    ASSERT_TWINS(left[0]);
  }
  for (int k = 0; k < 3; k++) DestroyTwins(right[k]);
  for (int k = 0; k < 3; k++) DestroyTwins(left[k]);
}

static skua_layout_summary Summary(Shape shape, skua_encoding encoding)
{
  const skua_encoding usual = skua_settings.encoding;
  Mat                 A     = NewMat(MATAIJSKUA, shape, 1), block;
  skua_layout        *layout;

  OK(MatGetDiagonalBlock(A, &block));
  skua_settings.encoding = encoding;
  OK(SkuaBlockGetLayout(block, &layout));
  skua_settings.encoding            = usual;
  const skua_layout_summary summary = skua_layout_summarize(layout);
  OK(MatDestroy(&A));
  return summary;
}

TEST(every_layout_multiplies_as_aij_does)
{
  const skua_encoding usual   = skua_settings.encoding;
  const PetscInt64    on_host = skua_counters.host_multiplies;

  for (skua_encoding encoding = SKUA_ENCODE_BEST; encoding <= SKUA_ENCODE_COLUMNS; encoding++) {
    FOR_EACH (shape, shapes) {
      Mat A[SIDES];

      skua_settings.encoding = encoding;
      MatTwins(*shape, 1, A);
      CheckMultiplies(A);
      DestroyMatTwins(A);
    }
  }
  skua_settings.encoding = usual;
  assert_int_equal(skua_counters.host_multiplies, on_host);
}

TEST(the_layout_follows_the_matrix_unless_it_is_forced)
{
  const Shape         stencil = {STENCIL, 3000, 3000, 30}, scattered = {SCATTERED, 900, 900, 20};
  skua_layout_summary s;

  s = Summary(stencil, SKUA_ENCODE_BEST);
  assert_int_equal(s.as_patterns, s.entries);
  s = Summary(stencil, SKUA_ENCODE_OFFSETS);
  assert_int_equal(s.as_offsets, s.entries);
  s = Summary(stencil, SKUA_ENCODE_COLUMNS);
  assert_int_equal(s.as_columns, s.entries);
  s = Summary(scattered, SKUA_ENCODE_BEST);
  assert_int_equal(s.as_offsets, s.entries);
  s = Summary(scattered, SKUA_ENCODE_PATTERNS);
  assert_int_equal(s.as_patterns, s.entries);
  for (PetscInt size = 2; size <= 4; size++) {
    const Shape blocks = {BLOCKS, 7200, 7200, size};

    assert_int_equal(Summary(blocks, Ranks() == 1 ? SKUA_ENCODE_BEST : SKUA_ENCODE_BLOCKS).block, size);
    assert_int_equal(Summary(blocks, SKUA_ENCODE_OFFSETS).block, 1);
  }
  s = Summary((Shape){FAR_CORNER, 600, 210000, 5}, SKUA_ENCODE_OFFSETS);
  if (Rank() == 0) assert_true(s.as_offsets > 0 && s.as_columns > 0);
  s = Summary((Shape){HUGE_ROW, 7001, 7001, 0}, SKUA_ENCODE_BEST);
  if (Rank() == Ranks() / 2 && Ranks() != 2) assert_true(s.long_row_segments > 1);
}

TEST(device_memory_stays_within_its_bounds)
{
  const Shape large[] = {{STENCIL, 90000, 90000, 300},
                         {SCATTERED, 30000, 30000, 2},
                         {POWER_LAW, 30000, 30000, 0},
                         {MOSTLY_EMPTY, 30000, 30000, 1},
                         {HUGE_ROW, 1000001, 1000001, 0}};

  SKIP_UNDER_SANITIZERS();
  if (Ranks() > 1) skip(); /* the halo comes on top */
  FOR_EACH (shape, large) {
    Mat     A[SIDES];
    Vec     x, y;
    MatInfo info;

    MatTwins(*shape, 1, A);
    OK(MatGetInfo(A[SKUA], MAT_LOCAL, &info));
    OK(MatCreateVecs(A[SKUA], &x, &y));
    MoveToDevice(x);
    MoveToDevice(y);
    const double csr    = info.nz_used * (sizeof(PetscScalar) + sizeof(PetscInt)) + (shape->rows + 1.0) * sizeof(PetscInt);
    const size_t before = skua_memory_used().now;
    OK(MatMult(A[SKUA], x, y));
    assert_in_range(skua_memory_used().now - before, 0.2 * csr, 1.3 * csr);
    OK(MatMultTranspose(A[SKUA], y, x));
    assert_in_range(skua_memory_used().now - before, 0.4 * csr, 2.6 * csr);
    ASSERT_SAME_ACTION(A);
    DestroyMatTwins(A);
    assert_int_equal(skua_memory_used().now, before);
    OK(VecDestroy(&x));
    OK(VecDestroy(&y));
  }
}

TEST(an_infinite_x_reaches_only_the_rows_that_use_it)
{
  FOR_EACH (shape, shapes) {
    Mat A[SIDES];
    Vec x[SIDES], y[SIDES];

    MatTwins(*shape, 2, A);
    const PetscInt64 multiplies = skua_counters.device_multiplies;
    ON_BOTH (s) {
      OK(MatCreateVecs(A[s], &x[s], &y[s]));
      Randomize(x[s], 1);
      if (x[s]->map->n) OK(VecSetValue(x[s], x[s]->map->rstart, INFINITY, INSERT_VALUES));
      OK(VecAssemblyBegin(x[s]));
      OK(VecAssemblyEnd(x[s]));
      OK(MatMult(A[s], x[s], y[s]));
    }
    assert_int_equal(skua_counters.device_multiplies - multiplies, 1);
    ASSERT_TWINS(y);
    DestroyTwins(x);
    DestroyTwins(y);
    DestroyMatTwins(A);
  }
}

TEST(a_multiply_runs_on_the_host_only_if_both_vectors_are_standard)
{
  const Shape shape = {SCATTERED, 200, 200, 9};
  Mat         A[SIDES];

  MatTwins(shape, 1, A);
  for (int mix = 0; mix < 4; mix++) {
    const PetscInt64 on_host = skua_counters.host_multiplies, on_device = skua_counters.device_multiplies;
    Vec              x[SIDES] = {RandomVec(VECSTANDARD, 200, 1), RandomVec(mix & 1 ? VECSKUA : VECSTANDARD, 200, 1)};
    Vec              y[SIDES] = {RandomVec(VECSTANDARD, 200, 2), RandomVec(mix & 2 ? VECSKUA : VECSTANDARD, 200, 2)};

    ON_BOTH (s) OK(MatMultAdd(A[s], x[s], y[s], y[s]));
    ON_BOTH (s) OK(MatMultTranspose(A[s], y[s], x[s]));
    ASSERT_TWINS(x);
    assert_int_equal(skua_counters.host_multiplies - on_host, mix ? 0 : 2);
    assert_int_equal(skua_counters.device_multiplies - on_device, mix ? 2 : 0);
    DestroyTwins(x);
    DestroyTwins(y);
  }
  DestroyMatTwins(A);
}

TEST(one_core_leaves_a_multiply_to_petsc_unless_the_layout_saves_bytes)
{
  if (skua_settings.separate || Ranks() > 1) skip();
  skua_settings.may_leave_to_petsc = PETSC_TRUE;
  for (PetscInt width = 10; width <= 200; width += 190) {
    const Shape shape    = {STENCIL, width * width, width * width, width};
    Mat         A[SIDES] = {NewMat(MATAIJ, shape, 1), NewMat(MATAIJSKUA, shape, 1)};
    Vec         x, y;

    CheckMultiplies(A);
    OK(MatCreateVecs(A[SKUA], &x, &y));
    Randomize(x, 1);
    OK(SkuaSynchronize());
    const int64_t launches = skua_launches();
    OK(MatMult(A[SKUA], x, y));
    OK(SkuaSynchronize());
    assert_int_equal(skua_launches() > launches, width > 10);
    OK(VecDestroy(&x));
    OK(VecDestroy(&y));
    DestroyMatTwins(A);
  }
}
