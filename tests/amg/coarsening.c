/* The kernels that choose coarse rows and interpolate from them, against plain loops. */
#include "amg/stages.h"

static const PetscInt hub_length = 50;

static PetscInt KindOf(PetscInt j)
{
  return j % 23 == 0 ? SKUA_AMG_ISOLATED : j % 5 == 0;
}

static skua_csr PlainStrength(const skua_csr *A, PetscReal threshold)
{
  skua_csr S = NewCsr(A->rows, A->columns, A->entries);

  for (PetscInt i = 0; i < A->rows; EndRow(&S, i++)) {
    const bool depends = KindOf(i) != SKUA_AMG_ISOLATED && A->start[i + 1] - A->start[i] <= hub_length;
    PetscReal  sign = 0, largest = 0;

    FOR_EACH_ENTRY (p, *A, i)
      if (A->column[p] == i) sign = A->value[p] > 0 ? -1 : 1;
    FOR_EACH_ENTRY (p, *A, i)
      if (KindOf(A->column[p]) == KindOf(i)) largest = fmax(largest, sign * A->value[p]);
    FOR_EACH_ENTRY (p, *A, i) {
      const PetscInt  j    = A->column[p];
      const PetscReal size = sign * A->value[p];

      if (j == i) Append(&S, j, 0);
      else if (depends && KindOf(j) == KindOf(i) && size > 0 && size >= threshold * largest) Append(&S, j, A->value[p]);
    }
  }
  return S;
}

static void CountInfluence(const skua_csr *S, PetscInt *influence)
{
  for (PetscInt i = 0; i < S->rows; i++)
    FOR_EACH_ENTRY (p, *S, i) influence[S->column[p]] += S->column[p] != i;
}

TEST(amg_strength_keeps_the_large_opposite_entries_of_a_rows_kind)
{
  const PetscReal thresholds[] = {0, 0.25, 1};
  MAPPED_CSR(A)                = NewLevel();
  MAPPED(PetscInt, kind, A.columns);
  MAPPED(PetscInt, influence, A.columns);
  MAPPED(PetscScalar, row_sum, A.rows);

  for (PetscInt j = 0; j < A.columns; j++) kind[j] = KindOf(j);
  FOR_EACH (threshold, thresholds) {
    MAPPED_CSR(expected) = PlainStrength(&A, *threshold);
    MAPPED(PetscInt, dependants, A.columns);
    SKUA_CSR(S);

    RUN(skua_amg_find_strong(&A, kind, *threshold, hub_length, &S, row_sum, influence));
    ASSERT_SAME_CSR(&S, &expected, 0);
    CountInfluence(&expected, dependants);
    assert_memory_equal(influence, dependants, A.columns * sizeof(*influence));
    for (PetscInt i = 0; i < A.rows; i++) {
      PetscScalar sum = 0;

      FOR_EACH_ENTRY (p, A, i) sum += kind[A.column[p]] == kind[i] ? A.value[p] : 0;
      ExpectClose(row_sum[i], sum, 1e-13, 1, __FILE__, __LINE__);
    }
  }
}

static bool DependsOn(const skua_csr *S, PetscInt i, PetscInt j)
{
  FOR_EACH_ENTRY (p, *S, i)
    if (S->column[p] == j) return i != j;
  return false;
}

/* The ghosts stay fine. */
TEST(amg_coarse_rows_are_a_maximal_independent_set_with_the_hubs)
{
  MAPPED_CSR(A) = NewLevel();
  MAPPED_CSR(S) = PlainStrength(&A, 0.25);
  MAPPED(PetscInt, kind, A.columns);
  MAPPED(PetscInt, influence, A.columns);
  MAPPED(PetscInt, states, A.columns);
  MAPPED(PetscInt, beaten, A.columns);
  MAPPED(PetscInt, number, A.rows);
  PetscInt count, coarse = 0;

  CountInfluence(&S, influence);
  for (PetscInt i = 0; i < A.rows; i++) {
    kind[i]   = KindOf(i);
    states[i] = influence[i];
  }
  RUN(skua_amg_prioritize(&A, kind, hub_length, 1000, states));
  for (PetscInt i = 1; i < A.rows; i++)
    if (i != LONG_ROW && i - 1 != LONG_ROW && influence[i] != influence[i - 1])
      assert_true((states[i] > states[i - 1]) == (influence[i] > influence[i - 1]));
  for (PetscInt undecided = 1, rounds = 0; undecided; assert_true(++rounds < 20)) {
    RUN(skua_amg_follow(&S, states));
    RUN(skua_amg_compete(&S, states, beaten));
    RUN(skua_amg_decide(&S, states, beaten, &undecided));
  }
  RUN(skua_amg_number(A.rows, states, number, &count));
  assert_int_equal(states[LONG_ROW], SKUA_AMG_COARSE);
  for (PetscInt i = 0; i < A.rows; i++) {
    const bool is_coarse = states[i] == SKUA_AMG_COARSE;
    bool       follows   = false;

    FOR_EACH_ENTRY (p, S, i) {
      const PetscInt j = S.column[p];

      if (j == i || states[j] != SKUA_AMG_COARSE) continue;
      follows = true;
      assert_false(is_coarse && DependsOn(&S, j, i));
    }
    if (is_coarse) assert_true(influence[i] || i == LONG_ROW);
    else assert_true(states[i] == SKUA_AMG_FINE && (follows || !influence[i]));
    assert_int_equal(number[i], is_coarse ? coarse++ : -1);
  }
  assert_int_equal(count, coarse);
  assert_in_range(count, A.rows / 10, A.rows / 2);
}

/* Any third of the columns. Gives their count. */
static PetscInt NumberSome(PetscInt columns, PetscInt *number)
{
  PetscInt count = 0;

  for (PetscInt j = 0; j < columns; j++) number[j] = Hash(6, j) < 0.33 ? count++ : -1;
  return count;
}

TEST(amg_direct_weights_share_a_row_among_its_coarse_neighbours_and_one_fine)
{
  MAPPED_CSR(A) = NewLevel();
  MAPPED_CSR(S) = PlainStrength(&A, 0.25);
  MAPPED(PetscInt, number, A.columns);
  MAPPED_CSR(expected) = NewCsr(S.rows, NumberSome(A.columns, number), S.entries);
  SKUA_CSR(Z);

  for (PetscInt i = 0; i < S.rows; EndRow(&expected, i++)) {
    PetscScalar to_coarse = 0, to_fine = 0;
    PetscInt    fine = 0;

    if (number[i] >= 0) {
      Append(&expected, number[i], 1);
      continue;
    }
    FOR_EACH_ENTRY (p, S, i) {
      *(number[S.column[p]] >= 0 ? &to_coarse : &to_fine) += S.value[p];
      fine += number[S.column[p]] < 0 && S.column[p] != i;
    }
    FOR_EACH_ENTRY (p, S, i)
      if (number[S.column[p]] >= 0) Append(&expected, number[S.column[p]], S.value[p] / (to_coarse + (fine ? to_fine / fine : 0)));
  }
  RUN(skua_amg_direct_weights(&S, number, expected.columns, &Z));
  ASSERT_SAME_CSR(&Z, &expected, 1e-14);
}

/* Appends the largest of a row of negative entries, and zeroes them. The weights sum to -Σw / (row_sum - Σw), up to 1.5. */
static void TruncateRow(skua_csr *W, PetscInt i, PetscScalar row_sum, int most, skua_csr *P)
{
  PetscScalar whole = 0, kept = 0;

  FOR_EACH_ENTRY (p, *W, i) whole += W->value[p];
  for (PetscInt k = 0; k < PetscMin(most, W->start[i + 1] - W->start[i]); k++) {
    PetscInt best = W->start[i];

    FOR_EACH_ENTRY (p, *W, i)
      if (W->value[p] < W->value[best]) best = p;
    Append(P, W->column[best], W->value[best]);
    kept += W->value[best];
    W->value[best] = 0;
  }
  const PetscScalar sum = row_sum - whole > -whole / 1.5 ? -whole / (row_sum - whole) : 1.5;
  for (PetscInt q = P->start[i]; q < P->entries; q++) P->value[q] *= sum / kept;
}

TEST(amg_truncation_keeps_the_largest_weights_and_the_rows_sum)
{
  for (int most = 1; most <= SKUA_AMG_MOST_WEIGHTS; most++) {
    MAPPED_CSR(W)        = NewLevel();
    MAPPED_CSR(expected) = NewCsr(W.rows, W.columns, W.entries);
    MAPPED(PetscInt, number, W.rows);
    MAPPED(PetscScalar, row_sum, W.rows);
    SKUA_CSR(P);

    NumberSome(W.rows, number);
    for (PetscInt p = 0; p < W.entries; p++) W.value[p] = -ceil(6 * Hash(2, p) + 0.01); /* with ties */
    for (PetscInt i = 0; i < W.rows; i++) row_sum[i] = i % 2 ? 0 : 30 * (Hash(4, i) - 0.5);
    RUN(skua_amg_truncate(&W, number, row_sum, most, &P));
    for (PetscInt i = 0; i < W.rows; EndRow(&expected, i++)) {
      if (number[i] >= 0) Append(&expected, number[i], 1);
      else TruncateRow(&W, i, row_sum[i], most, &expected);
    }
    ASSERT_SAME_CSR(&P, &expected, 1e-14);
  }
}

TEST(amg_rounding_gives_floats_whose_sum_stays_exactly_one)
{
  NEED_DOUBLES();
  MAPPED_CSR(P) = NewLevel();

  for (PetscInt i = 0; i < P.rows; i++) {
    PetscScalar sum = 0;

    FOR_EACH_ENTRY (p, P, i) sum += P.value[p] = Hash(2, p) - (p > P.start[i] && p % 4 == 0 ? 0.5 : -0.5);
    FOR_EACH_ENTRY (p, P, i) P.value[p] /= sum;
  }
  MAPPED_CSR(before) = CopyCsr(&P);
  RUN(skua_amg_round_weights(&P));
  ASSERT_SAME_CSR(&P, &before, 1e-3);
  for (PetscInt i = 0; i < P.rows; i++) {
    PetscScalar sum = 0;

    FOR_EACH_ENTRY (p, P, i) {
      ASSERT_CLOSE(P.value[p], (float)P.value[p], 0);
      ExpectClose(P.value[p], before.value[p], 3e-7 * (P.start[i + 1] - P.start[i]), 1, __FILE__, __LINE__);
      sum += P.value[p];
    }
    ASSERT_CLOSE(sum, 1, 0);
  }
}

/* The modes are 1, x and y. The coarse points are the unit square's corners, then its centre, which is nearly in line with two of them. */
TEST(amg_fit_interpolates_each_mode_that_a_rows_points_leave_room_for)
{
  enum { POINTS = 5, ROWS = 5 };
  const PetscScalar points[POINTS][2] = {{0, 0}, {1, 1}, {1, 0}, {0, 1}, {0.5, 0.5 + 1e-6}};
  const struct {
    PetscInt    count, from[4], met; /* the last counts modes */
    PetscScalar sum, at[2];
  } rows[ROWS]  = {{4, {0, 1, 2, 3}, 3, 1, {0.55, 0.48}},
                   {3, {0, 1, 2}, 3, 0.5, {0.7, 0.3}},
                   {2, {0, 1}, 2, 1, {0.52, 0.9}},
                   {3, {0, 1, 4}, 2, 1, {0.52, 0.9}},
                   {1, {3}, 3, 1, {0, 1}}};
  MAPPED_CSR(P) = NewCsr(ROWS, POINTS, 4 * ROWS);
  MAPPED(PetscInt, number, ROWS);
  MAPPED(PetscScalar, fine, 3 * ROWS);
  MAPPED(PetscScalar, coarse, 3 * POINTS);

  for (PetscInt i = 0; i < ROWS; EndRow(&P, i++)) {
    for (PetscInt k = 0; k < rows[i].count; k++) Append(&P, rows[i].from[k], rows[i].sum / rows[i].count);
    number[i] = rows[i].count == 1 ? rows[i].from[0] : -1;
    for (int m = 0; m < 3; m++) fine[m * ROWS + i] = m ? rows[i].at[m - 1] : 1;
  }
  for (int k = 0; k < 3 * POINTS; k++) coarse[k] = k < POINTS ? 1 : points[k % POINTS][k / POINTS - 1];
  RUN(skua_amg_fit_modes(&P, number, (skua_amg_modes){3, ROWS, fine}, (skua_amg_modes){3, POINTS, coarse}));
  for (PetscInt i = 0; i < ROWS; i++) {
    FOR_EACH_ENTRY (p, P, i) assert_true(P.value[p] > 0 && P.value[p] <= 1);
    for (int m = 0; m < rows[i].met; m++) {
      PetscScalar found = 0;

      FOR_EACH_ENTRY (p, P, i) found += P.value[p] * coarse[m * POINTS + P.column[p]];
      ASSERT_CLOSE(found, rows[i].sum * fine[m * ROWS + i], m ? 1e-5 : 1e-9);
    }
  }
}

TEST(amg_components_follow_the_block_size_or_else_the_first_mode_that_is_not_zero)
{
  enum { N = 6 };
  const PetscScalar given[3][N] = {{1, 0, 0, -2, 0, 0}, {0, 3, 0, 1, 0, 1}, {5, 5, 5, 5, 0, 5}};
  const PetscInt    by_block[N] = {0, 1, 2, 0, 1, 2}, by_mode[N] = {0, 1, 2, 0, 2, 1};
  MAPPED(PetscScalar, modes, 3 * N);
  MAPPED(PetscInt, component, N);

  memcpy(modes, given, sizeof(given));
  RUN(skua_amg_find_components(N, 3, (skua_amg_modes){3, N, modes}, component));
  assert_memory_equal(component, by_block, sizeof(by_block));
  RUN(skua_amg_find_components(N, 1, (skua_amg_modes){3, N, modes}, component));
  assert_memory_equal(component, by_mode, sizeof(by_mode));
}
