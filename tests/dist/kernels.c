/* The kernels under the distributed matrix, against plain loops. Each rank tries matrices of its own. */
#include "interop/csr/columns.h"
#include "interop/csr/hashed_product.h"
#include "support/csr.h"

/* Row i has length(i) different columns, in no order. */
static skua_csr NewRandomCsr(PetscInt rows, PetscInt columns, const PetscInt row_lengths[], PetscInt period, int seed)
{
  PetscInt entries = 0;
  MAPPED(PetscInt, last_row, columns);

  seed += 100 * Rank();
  for (PetscInt i = 0; i < rows; i++) entries += row_lengths[i % period];
  skua_csr A = NewCsr(rows, columns, entries);
  for (PetscInt i = 0; i < rows; EndRow(&A, i++))
    for (PetscInt k = 0; k < row_lengths[i % period]; k++) {
      PetscInt j = (PetscInt)(Hash(seed, A.entries) * columns);

      while (last_row[j] == i + 1) j = (j + 1) % columns;
      last_row[j] = i + 1;
      Append(&A, j, 2 * Hash(seed + 1, A.entries) - 1);
    }
  return A;
}

#define RANDOM_CSR(rows, columns, seed, ...) \
  NewRandomCsr(rows, columns, (PetscInt[]){__VA_ARGS__}, sizeof((PetscInt[]){__VA_ARGS__}) / sizeof(PetscInt), seed)

static skua_csr PlainProduct(const skua_csr *A, const skua_csr *B)
{
  PetscInt terms = 0;
  MAPPED(PetscInt, after, B->columns); /* each column's latest place, plus 1 */

  for (PetscInt p = 0; p < A->entries; p++) terms += B->start[A->column[p] + 1] - B->start[A->column[p]];
  skua_csr C = NewCsr(A->rows, B->columns, terms);
  for (PetscInt i = 0; i < A->rows; EndRow(&C, i++))
    FOR_EACH_ENTRY (p, *A, i)
      FOR_EACH_ENTRY (q, *B, A->column[p]) {
        const PetscInt j = B->column[q];

        if (after[j] <= C.start[i]) {
          Append(&C, j, 0);
          after[j] = C.entries;
        }
        C.value[after[j] - 1] += A->value[p] * B->value[q];
      }
  return C;
}

/* Frees A and B. Gives the length of the product's longest row. */
static PetscInt AssertPlainProduct(skua_csr left, skua_csr right)
{
  MAPPED_CSR(A)        = left;
  MAPPED_CSR(B)        = right;
  MAPPED_CSR(expected) = PlainProduct(&A, &B);
  MAPPED(PetscInt, start, A.rows + 1);
  SKUA_CSR(C);
  PetscInt longest = 0;
  int64_t  entries;
  bool     fits;

  RUN(skua_hashed_product_count(&A, &B, start, &entries));
  assert_int_equal(entries, expected.entries);
  RUN(skua_hashed_product_fill(&A, &B, start, expected.entries, &C, &fits));
  assert_true(fits);
  ASSERT_SAME_CSR(&C, &expected, 1e-14);
  for (PetscInt i = 0; i < A.rows; i++) longest = PetscMax(longest, start[i + 1] - start[i]);
  return longest;
}

TEST(hashed_product_is_a_plain_loops_for_empty_rows_and_matrices)
{
  assert_int_equal(AssertPlainProduct(RANDOM_CSR(0, 5, 1, 0), RANDOM_CSR(5, 5, 3, 2)), 0);
  assert_int_equal(AssertPlainProduct(RANDOM_CSR(5, 0, 1, 0), RANDOM_CSR(0, 5, 3, 0)), 0);
  assert_int_equal(AssertPlainProduct(RANDOM_CSR(5, 5, 1, 3), RANDOM_CSR(5, 0, 3, 0)), 0);
  assert_in_range(AssertPlainProduct(RANDOM_CSR(131, 70, 1, 0, 3, 0, 0, 9, 1), RANDOM_CSR(70, 40, 3, 4, 0, 0, 1, 7)), 10, 40);
}

TEST(hashed_product_is_a_plain_loops_for_rows_around_a_warps_length)
{
  const PetscInt columns[] = {1, 3, 100};

  FOR_EACH (n, columns) /* with few, all threads of a warp add to one entry */
    assert_int_equal(
        AssertPlainProduct(RANDOM_CSR(8, 300, 1, 31, 32, 33, 63, 64, 65, 1, 300), RANDOM_CSR(300, *n, 3, 1, 0, PetscMin(*n, 70))), *n);
}

/* A table takes 128 entries, and each later one four times as many. From about 2000 on, it is too large for shared memory. */
TEST(hashed_product_is_a_plain_loops_for_rows_that_fill_or_outgrow_each_table)
{
  assert_int_equal(AssertPlainProduct(RANDOM_CSR(1, 1, 1, 1), RANDOM_CSR(1, 3000, 3, 2049)), 2049);
  assert_in_range(AssertPlainProduct(RANDOM_CSR(40, 8, 1, 1), RANDOM_CSR(8, 3000, 3, 32, 33, 64, 127, 128, 129, 512, 513)), 129, 513);
  assert_in_range(AssertPlainProduct(RANDOM_CSR(12, 300, 1, 2, 6, 300, 0, 20, 90), RANDOM_CSR(300, 20000, 3, 40)), 8193, 12000);
}

TEST(hashed_product_notices_offsets_that_are_another_products)
{
  MAPPED_CSR(A)         = RANDOM_CSR(6, 50, 1, 3, 40, 3, 0, 3, 3);
  MAPPED_CSR(B)         = RANDOM_CSR(50, 900, 3, 20);
  MAPPED_CSR(expected)  = PlainProduct(&A, &B);
  PetscInt *const start = expected.start;
  const struct {
    PetscInt row, start;
  } moves[] = {{1, start[1] - 1}, {1, start[1] + 1}, {2, start[1]}, {4, start[4] + 1}, {1, 0}};

  FOR_EACH (move, moves) {
    const PetscInt right = start[move->row];
    bool           fits  = true;
    SKUA_CSR(C);

    start[move->row] = move->start;
    RUN(skua_hashed_product_fill(&A, &B, start, expected.entries, &C, &fits));
    assert_false(fits);
    assert_null(C.start);
    start[move->row] = right;
  }
}

static skua_csr PlainColumns(const skua_csr *A, PetscInt first, PetscInt end)
{
  skua_csr block = NewCsr(A->rows, end - first, A->entries);

  for (PetscInt i = 0; i < A->rows; EndRow(&block, i++))
    FOR_EACH_ENTRY (p, *A, i)
      if (A->column[p] >= first && A->column[p] < end) Append(&block, A->column[p] - first, A->value[p]);
  return block;
}

TEST(splitting_and_joining_columns_keeps_the_order_within_each_block)
{
  const PetscInt splits[] = {0, 1, 120, 200};
  MAPPED_CSR(A)           = RANDOM_CSR(101, 200, 1, 0, 3, 33, 0, 200, 7, 1);

  FOR_EACH (split, splits) {
    MAPPED_CSR(left)     = PlainColumns(&A, 0, *split);
    MAPPED_CSR(right)    = PlainColumns(&A, *split, A.columns);
    MAPPED_CSR(expected) = NewCsr(A.rows, A.columns, A.entries);
    SKUA_CSR(whole);
    skua_csr blocks[2];

    for (PetscInt i = 0; i < A.rows; EndRow(&expected, i++)) {
      FOR_EACH_ENTRY (p, left, i) Append(&expected, left.column[p], left.value[p]);
      FOR_EACH_ENTRY (p, right, i) Append(&expected, *split + right.column[p], right.value[p]);
    }
    RUN(skua_csr_split(&A, *split, blocks));
    ASSERT_SAME_CSR(&blocks[0], &left, 0);
    ASSERT_SAME_CSR(&blocks[1], &right, 0);
    RUN(skua_csr_join(blocks, &whole));
    ASSERT_SAME_CSR(&whole, &expected, 0);
    for (int b = 0; b < 2; b++) skua_csr_destroy(&blocks[b]);
  }
}

/* Beyond the range of floats, unless the scalars are those. */
static const PetscReal huge = BY_PRECISION(1e40, 1e30), huge_unit = BY_PRECISION(0x1p130, 0x1p97);

static const bool narrows = !SKUA_COMPLEX && sizeof(PetscReal) > sizeof(float);

static void AssertPlainMultiply(const skua_packed *packed, const skua_csr *A)
{
  MAPPED(PetscScalar, x, A->columns);
  MAPPED(PetscScalar, y, A->rows);
  MAPPED(PetscScalar, z, A->rows);

  for (PetscInt j = 0; j < A->columns; j++) x[j] = Hash(4, j);
  for (PetscInt i = 0; i < A->rows; i++) z[i] = huge * Hash(5, i);
  RUN(skua_packed_multiply(packed, -2, x, z, y));
  for (PetscInt i = 0; i < A->rows; i++) {
    PetscScalar expected = z[i];

    FOR_EACH_ENTRY (p, *A, i) expected -= 2 * A->value[p] * x[A->column[p]];
    ExpectClose(y[i], expected, 1e-12, huge, __FILE__, __LINE__);
  }
}

static skua_layout_summary AssertPacks(const skua_csr *A, skua_packing packing)
{
  MAPPED_CSR(expected) = CopyCsr(A);
  SKUA_CSR(unpacked);
  skua_packed *packed;

  for (PetscInt p = 0; narrows && packing.unit && p < A->entries; p++)
    expected.value[p] = packing.unit * (float)(A->value[p] / packing.unit);
  RUN(skua_packed_create(A, packing, &packed));
  AssertPlainMultiply(packed, &expected);
  RUN(skua_packed_unpack(packed, &unpacked));
  ASSERT_SAME_CSR(&unpacked, &expected, 0);
  const skua_layout_summary summary = skua_packed_summarize(packed);
  skua_packed_destroy(&packed);
  return summary;
}

TEST(packed_floats_and_doubles_multiply_and_unpack_in_every_encoding)
{
  const Shape samples[] = {{SCATTERED, 0, 0, 0},        {SCATTERED, 40, 40, 0},      {SCATTERED, 65, 410, 45},
                           {STENCIL, 600, 600, 29},     {MOSTLY_EMPTY, 300, 300, 6}, {HUGE_ROW, 2501, 2501, 0},
                           {FAR_CORNER, 100, 70000, 5}, {BLOCKS, 216, 216, 2},       {BLOCKS, 216, 144, 3}};
  PetscInt    patterns = 0, offsets = 0, columns = 0, segments = 0, blocked = 0;

  if (Ranks() > 1) skip();
  FOR_EACH (shape, samples) {
    Mat matrix    = NewMat(MATAIJ, *shape, 1);
    MAPPED_CSR(A) = RowsOfMat(matrix);

    for (PetscInt p = 0; p < A.entries; p++) A.value[p] *= huge;
    for (skua_encoding encoding = SKUA_ENCODE_PATTERNS; encoding <= SKUA_ENCODE_COLUMNS; encoding++) {
      const skua_layout_summary floats = AssertPacks(&A, (skua_packing){encoding, huge_unit, false});

      assert_true(AssertPacks(&A, (skua_packing){encoding, 0, false}).bytes >= floats.bytes + narrows * A.entries * sizeof(float));
      patterns += floats.as_patterns;
      offsets += floats.as_offsets;
      columns += floats.as_columns;
      segments += floats.long_row_segments;
      blocked += floats.block > 1;
    }
    ShuffleRows(&A);
    for (int plain = 0; plain < 2; plain++) AssertPacks(&A, (skua_packing){SKUA_ENCODE_BEST, huge_unit, plain});
    OK(MatDestroy(&matrix));
  }
  assert_true(patterns && offsets && columns && segments && blocked);
}

/* Columns take 16 bits where the matrix is narrow, or where each row's lie close together. */
TEST(packed_plain_rows_multiply_and_unpack_with_short_and_long_columns)
{
  const PetscInt rows = 90, length = 20, entries = rows * length;
  const struct {
    PetscInt columns, spread, bytes;
  } forms[] = {{1000, 7, 2}, {800000, 7, 2}, {800000, 5000, 4}};

  FOR_EACH (form, forms) {
    MAPPED_CSR(A) = NewCsr(rows, form->columns, entries);

    for (PetscInt i = 0; i < rows; EndRow(&A, i++))
      for (PetscInt k = 0; k < length; k++) Append(&A, i * (form->columns / 200) + k * form->spread, huge * Hash(6, A.entries));
    const skua_layout_summary packed = AssertPacks(&A, (skua_packing){SKUA_ENCODE_OFFSETS, huge_unit, true});
    assert_int_equal(packed.bytes / entries, (narrows ? sizeof(float) : sizeof(PetscScalar)) + (form->bytes == 2 ? 2 : sizeof(PetscInt)));
  }
}
