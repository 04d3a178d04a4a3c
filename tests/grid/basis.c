#include "support/grids.h"

static const Rule hats = {"localp", 1};

static PetscInt LocalRows(Vec v, PetscInt width)
{
  PetscInt n;

  OK(VecGetLocalSize(v, &n));
  return n / width;
}

static void AssertRowsAreDense(SkuaGrid grid, Vec points, PetscBool sorted)
{
  PetscScalar *dense = DenseBasis(grid, points, AS_DOUBLES), *value;
  PetscInt    *start, *column, dimension, columns;
  SkuaGridCSR  csr;

  OK(SkuaGridGetSizes(grid, &dimension, NULL, &columns));
  OK(SkuaGridCreateCSR(grid, points, &csr));
  assert_int_equal(csr.rows, LocalRows(points, dimension));
  OK(PetscMalloc3(csr.rows + 1, &start, csr.entries, &column, csr.entries, &value));
  OK(SkuaCopyToHost(start, csr.start, (size_t)(csr.rows + 1) * sizeof(*start)));
  OK(SkuaCopyToHost(column, csr.column, (size_t)csr.entries * sizeof(*column)));
  OK(SkuaCopyToHost(value, csr.value, (size_t)csr.entries * sizeof(*value)));
  assert_int_equal(start[csr.rows], csr.entries);
  for (PetscInt row = 0; row < csr.rows; row++)
    for (PetscInt p = start[row]; p < start[row + 1]; p++) {
      assert_true(value[p] != 0 && (!sorted || p == start[row] || column[p] > column[p - 1]));
      ASSERT_CLOSE(value[p], dense[row * columns + column[p]], 1e-15);
      dense[row * columns + column[p]] = 0;
    }
  for (PetscInt i = 0; i < csr.rows * columns; i++) assert_true(dense[i] == 0);
  OK(PetscFree3(start, column, value));
  OK(PetscFree(dense));
  OK(SkuaGridDestroyCSR(&csr));
}

TEST(csr_equals_dense_at_random_points_and_on_nodes_and_edges)
{
  const PetscScalar edges[] = {-1, 1, 0, 0.5, -0.25, 1.0 / 3, -1.0 / 3, 1.0 / 9, -7.0 / 9, -1e-17, 1 - 1e-16, 0.5 - 6e-17};
  enum { EDGES = PETSC_STATIC_ARRAY_LENGTH(edges) };
  PetscScalar pairs[EDGES * EDGES][2];

  for (int i = 0; i < EDGES * EDGES; i++) memcpy(pairs[i], (PetscScalar[]){edges[i / EDGES], edges[i % EDGES]}, sizeof(pairs[i]));
  for (int r = 0; r < LOCAL_RULES; r++) {
    SkuaGrid plane = NewGrid(rules[r], 2, 4), space = NewGrid(rules[r], 4, 3);
    Vec      points[3] = {RowsOf((PetscInt)EDGES * EDGES, 2, pairs[0]), NULL, RandomPoints(rules[r], 4, 37, r)};

    OK(SkuaGridCreateNodes(plane, &points[1]));
    for (int k = 0; k < 3; k++) {
      AssertRowsAreDense(k < 2 ? plane : space, points[k], PETSC_TRUE);
      OK(VecDestroy(&points[k]));
    }
    OK(SkuaGridDestroy(&plane));
    OK(SkuaGridDestroy(&space));
  }
}

TEST(a_basis_has_its_closed_form)
{
  const PetscScalar x[] = {0.25}, of_hats[] = {1, 0, 0.25, 0, 0.5}, of_waves[] = {1, 0, 0, -1, 0, 1};
  SkuaGrid          grid  = NewGrid(hats, 1, 2);
  Vec               point = RowsOf(1, 1, x);

  for (int waves = 0; waves < 2; waves++) {
    PetscScalar *basis = DenseBasis(grid, point, AS_DOUBLES);

    for (int i = 0; i < 5 + waves && Rank() == 0; i++) ExpectClose(basis[i], (waves ? of_waves : of_hats)[i], 1e-15, 1, __FILE__, __LINE__);
    OK(PetscFree(basis));
    OK(SkuaGridSetRule(grid, "fourier", 0));
    OK(SkuaGridSetDepth(grid, 1, 1));
  }
  OK(VecDestroy(&point));
  OK(SkuaGridDestroy(&grid));
}

TEST(every_form_of_the_basis_agrees)
{
  FOR_EACH (rule, rules) {
    SkuaGrid     grid   = NewGrid(*rule, 3, 2);
    Vec          points = RandomPoints(*rule, 3, 21, 1);
    PetscScalar *dense = DenseBasis(grid, points, AS_DOUBLES), *singles = DenseBasis(grid, points, AS_FLOATS), *split, entry;
    PetscInt     nodes, columns, first, end;
    Mat          A;

    OK(SkuaGridGetSizes(grid, NULL, &nodes, &columns));
    split = DenseBasis(grid, points, columns > nodes ? AS_SPLIT : AS_DOUBLES);
    OK(SkuaGridCreateMatrix(grid, points, &A));
    AssertType(A, MATSEQAIJSKUA, MATMPIAIJSKUA);
    OK(MatGetOwnershipRange(A, &first, &end));
    for (PetscInt i = 0; i < (end - first) * columns; i++) {
      OK(MatGetValue(A, first + i / columns, i % columns, &entry));
      ASSERT_CLOSE(entry, dense[i], 1e-15);
      ASSERT_CLOSE(split[i], dense[i], 0);
      ASSERT_CLOSE(singles[i], (float)dense[i], 0);
    }
    OK(MatDestroy(&A));
    OK(PetscFree(dense));
    OK(PetscFree(singles));
    OK(PetscFree(split));
    OK(VecDestroy(&points));
    OK(SkuaGridDestroy(&grid));
  }
}

/* Two thirds of a full grid's multi-indices, backwards; or all of them, where the rule needs whole levels. */
TEST(a_users_multi_indices_get_their_own_columns)
{
  for (int r = 0; r < NESTED_RULES; r++) {
    SkuaGrid        full = NewGrid(rules[r], 2, 4), part = NewGrid(rules[r], 2, 0);
    Vec             points = RandomPoints(rules[r], 2, 30, 2);
    const PetscInt *all;
    PetscInt        nodes, columns, count = 0, *chosen, *source;

    OK(SkuaGridGetSizes(full, NULL, &nodes, &columns));
    OK(SkuaGridGetIndices(full, &all));
    OK(PetscMalloc2(2 * nodes, &chosen, nodes, &source));
    for (PetscInt i = nodes - 1; i >= 0; i--) {
      if (Hash(r, i) < 0.33 && !strstr(rules[r].name, "clenshaw") && !strstr(rules[r].name, "patterson")) continue;
      OK(PetscArraycpy(chosen + 2 * count, all + 2 * i, 2));
      source[count++] = i;
    }
    OK(SkuaGridSetIndices(part, 2, count, chosen));
    PetscScalar   *expected = DenseBasis(full, points, AS_DOUBLES), *actual = DenseBasis(part, points, AS_DOUBLES);
    const PetscInt parts = columns / nodes;
    for (PetscInt i = 0; i < LocalRows(points, 2) * count * parts; i++)
      ASSERT_CLOSE(actual[i], expected[(i / parts / count * nodes + source[i / parts % count]) * parts + i % parts], 1e-14);
    if (r < LOCAL_RULES) AssertRowsAreDense(part, points, PETSC_FALSE);
    OK(PetscFree(expected));
    OK(PetscFree(actual));
    OK(PetscFree2(chosen, source));
    OK(VecDestroy(&points));
    OK(SkuaGridDestroy(&full));
    OK(SkuaGridDestroy(&part));
  }
}

TEST(a_wavelet_grid_outlives_another)
{
  const Rule   wavelets = {"wavelet", 1};
  SkuaGrid     other = NewGrid(wavelets, 2, 4), grid = NewGrid(wavelets, 2, 2);
  Vec          points = RandomPoints(wavelets, 2, 9, 1);
  PetscScalar *before = DenseBasis(grid, points, AS_DOUBLES), *after = DenseBasis(other, points, AS_DOUBLES);
  PetscInt     columns;

  OK(PetscFree(after));
  OK(SkuaGridDestroy(&other));
  OK(SkuaGridGetSizes(grid, NULL, NULL, &columns));
  after = DenseBasis(grid, points, AS_DOUBLES);
  assert_memory_equal(before, after, sizeof(*after) * columns * LocalRows(points, 2));
  OK(PetscFree(before));
  OK(PetscFree(after));
  OK(VecDestroy(&points));
  OK(SkuaGridDestroy(&grid));
}

TEST(a_bad_setting_is_named_and_changes_nothing)
{
  const size_t before = skua_memory_used().now;
  SkuaGrid     grid   = NewGrid(hats, 2, 1);
  PetscInt     nodes;

  FAILS_WITH("no rule 'chebyshev'. The rules are: localp, localp-zero", SkuaGridSetRule(grid, "chebyshev", 1));
  FAILS_WITH("no order 4, only 0 to 3", SkuaGridSetRule(grid, "localp", 4));
  FAILS_WITH("no order 3, only 1", SkuaGridSetRule(grid, "wavelet", 3));
  FAILS_WITH("dimension, 0, is not positive", SkuaGridSetDepth(grid, 0, 1));
  FAILS_WITH("depth, -1, is negative", SkuaGridSetDepth(grid, 2, -1));
  FAILS_WITH("box is empty or not finite: axis 1 goes from 2", SkuaGridSetBox(grid, (PetscReal[]){0, 2}, (PetscReal[]){1, 2}));
  FAILS_WITH("axis 0", SkuaGridSetBox(grid, (PetscReal[]){NAN, 0}, (PetscReal[]){1, 2}));
  FAILS_WITH("Multi-indices 0 and 2 are the same", SkuaGridSetIndices(grid, 1, 3, (PetscInt[]){4, 0, 4}));
  FAILS_WITH("negative number -2", SkuaGridSetIndices(grid, 1, 2, (PetscInt[]){0, -2}));
  OK(SkuaGridGetSizes(grid, NULL, &nodes, NULL));
  assert_int_equal(nodes, 5);

  OK(SkuaGridSetRule(grid, "clenshaw-curtis", 0));
  OK(SkuaGridSetIndices(grid, 1, 2, (PetscInt[]){0, 1}));
  FAILS_WITH("must fill their levels", SkuaGridSetUp(grid));
  OK(SkuaGridSetIndices(grid, 1, 3, (PetscInt[]){0, 3, 4}));
  FAILS_WITH("must leave no level out", SkuaGridSetUp(grid));
  OK(SkuaGridDestroy(&grid));
  assert_int_equal(skua_memory_used().now, before);
}

TEST(a_grid_is_described_in_text_and_a_viewer_that_cannot_take_it_is_refused)
{
  const PetscViewerType others[]  = {PETSCVIEWERVTK, PETSCVIEWERSTRING};
  SkuaGrid              grid      = NewGrid(hats, 2, 1);
  char                  text[512] = "";
  FILE                 *file      = fmemopen(text, sizeof(text), "w");
  PetscViewer           viewer;

  OK(PetscViewerASCIIOpenWithFILE(PETSC_COMM_WORLD, file, &viewer));
  OK(SkuaGridView(grid, viewer));
  OK(PetscViewerDestroy(&viewer));
  assert_int_equal(fclose(file), 0);
  if (Rank() == 0) assert_non_null(strstr(text, "5 nodes in dimension 2"));
  FOR_EACH (type, others) {
    OK(PetscViewerCreate(PETSC_COMM_WORLD, &viewer));
    OK(PetscViewerSetType(viewer, *type));
    FAILS_WITH("cannot be written to a viewer of type", SkuaGridView(grid, viewer));
    FAILS_WITH(*type, PetscObjectView((PetscObject)grid, viewer));
    OK(PetscViewerDestroy(&viewer));
  }
  OK(SkuaGridDestroy(&grid));
}

TEST(a_bad_point_is_named_on_every_rank)
{
  SkuaGrid grid    = NewGrid(hats, 2, 2);
  Vec      outside = RowsOf(3, 2, (PetscScalar[]){0, 0, 1, -1, 0.5, 1.5}), nan = RowsOf(2, 2, (PetscScalar[]){0, 0, NAN, 0});
  Vec      odd = RowsOf(Ranks(), 3, NULL);
  Mat      A;

  FAILS_WITH("Coordinate 1 of point 2 is 1.5, outside the domain of localp", SkuaGridCreateMatrix(grid, outside, &A));
  FAILS_WITH("no multiple of 2", SkuaGridCreateMatrix(grid, odd, &A));
  OK(SkuaGridSetRule(grid, "wavelet", 1));
  FAILS_WITH("outside the domain of wavelet", SkuaGridCreateMatrix(grid, outside, &A));
  FAILS_WITH("is dense",
             SkuaGridSetBox(grid, (PetscReal[]){-1, -1}, (PetscReal[]){2, 2}) || SkuaGridCreateCSR(grid, outside, &(SkuaGridCSR){0}));
  OK(SkuaGridSetRule(grid, "leja", 0));
  FAILS_WITH("Coordinate 0 of point 1 is NaN", SkuaGridCreateMatrix(grid, nan, &A));
  OK(VecDestroy(&outside));
  OK(VecDestroy(&nan));
  OK(VecDestroy(&odd));
  OK(SkuaGridDestroy(&grid));
}
