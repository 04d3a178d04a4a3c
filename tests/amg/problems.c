/* Kinds of matrix that multigrid must solve, each in about the iterations that it needs for the Laplacian. */
#include "amg/skuamg.h"

#include <fenv.h>

static const Diffusion laplacian = {.width = WIDTH};

/* The Laplacian takes about 10. */
enum { FEW = 16 };

static PetscInt IterationsOf(Mat A, const char *options)
{
  const PetscInt iterations = ITERATIONS(A, options);

  OK(MatDestroy(&A));
  return iterations;
}

/* Destroys A, and gives what the solver then looks like. */
static View ViewAfter(Mat A, PetscInt most_iterations)
{
  KSP ksp = NewMultigrid(A, "");

  assert_in_range(CONVERGES(ksp), 1, most_iterations);
  const View view = ViewOf(PCOf(ksp));
  DestroySolver(&ksp);
  OK(MatDestroy(&A));
  return view;
}

static Mat Mapped(Diffusion problem, EntryMap map)
{
  Mat A = NewDiffusion(problem), B = MapEntries(A, map);

  OK(MatDestroy(&A));
  return B;
}

static Mat NewIdentity(PetscInt rows)
{
  Mat A;

  OK(MatCreateAIJ(PETSC_COMM_WORLD, PETSC_DECIDE, PETSC_DECIDE, rows, rows, 1, NULL, 0, NULL, &A));
  for (PetscInt i = A->rmap->rstart; i < A->rmap->rend; i++) OK(MatSetValue(A, i, i, 1, INSERT_VALUES));
  Assemble(A);
  return A;
}

TEST(skuamg_solves_a_large_identity_at_once_with_no_coarse_level)
{
#ifdef SKUA_SIMULATE_GPU
  const PetscInt rows = 3000;
#else
  const PetscInt rows = 100000;
#endif
  const View view = ViewAfter(NewIdentity(rows), 1);

  assert_int_equal(view.levels, 1);
  assert_int_equal(view.level[0].stored, rows);
}

static bool AsMass(PetscInt row, PetscInt column, PetscScalar *value)
{
  *value = row == column ? 0.5 : 0.125 / 2;
  return true;
}

TEST(skuamg_only_smooths_a_mass_matrix)
{
  const View view = ViewAfter(Mapped(laplacian, AsMass), 8);

  assert_int_equal(view.levels, 1);
  assert_int_equal(view.level[0].stored, view.level[0].entries);
}

static bool IsFree(PetscInt row)
{
  return row % WIDTH < 10 && row / WIDTH >= 10 && row / WIDTH < 20;
}

static bool WithDirichletRows(PetscInt row, PetscInt column, PetscScalar *value)
{
  if (!IsFree(row) || !IsFree(column)) *value = row == column;
  return true;
}

TEST(skuamg_keeps_dirichlet_rows_off_the_coarse_levels)
{
  const View view = ViewAfter(Mapped(laplacian, WithDirichletRows), FEW);

  assert_in_range(view.level[1].rows, 1, 50);
}

TEST(skuamg_solves_a_neumann_laplacian_with_and_without_its_null_space)
{
  const PetscReal scales[] = {1, 0.1};
  MatNullSpace    constant;

  OK(MatNullSpaceCreate(PETSC_COMM_WORLD, PETSC_TRUE, 0, NULL, &constant));
  FOR_EACH (scale, scales)
    for (int told = 0; told < 2; told++) {
      Mat A = NewDiffusion((Diffusion){.width = WIDTH, .neumann = true});

      OK(MatScale(A, *scale));
      if (told) OK(MatSetNullSpace(A, constant));
      KSP ksp = NewMultigrid(A, "");
      assert_in_range(ExpectConvergence(ksp, constant, __FILE__, __LINE__), 2, FEW);
      DestroySolver(&ksp);
      OK(MatDestroy(&A));
    }
  OK(MatNullSpaceDestroy(&constant));
}

TEST(skuamg_takes_the_same_iterations_for_any_multiple_of_a_matrix)
{
  const PetscReal scales[] = {-1, BY_PRECISION(1e40, 1e10), BY_PRECISION(1e-40, 1e-10), BY_PRECISION(-1e200, -1e25)};
  const PetscInt  expected = IterationsOf(NewDiffusion(laplacian), "");

  assert_in_range(expected, 2, FEW);
  FOR_EACH (scale, scales) {
    Mat A = NewDiffusion(laplacian);

    OK(MatScale(A, *scale));
    assert_in_range(IterationsOf(A, ""), expected - 2, expected + 2);
  }
}

static bool WithPenalty(PetscInt row, PetscInt column, PetscScalar *value)
{
  if (row == column && (row < WIDTH || row % 97 == 0)) *value += 1e30;
  return true;
}

TEST(skuamg_takes_a_penalty_on_some_diagonals_as_a_dirichlet_condition)
{
  assert_in_range(IterationsOf(Mapped((Diffusion){.width = WIDTH, .neumann = true}, WithPenalty), ""), 2, FEW);
}

/* Rounding in the stiff squares keeps the residual itself from getting small, so these compare with a known solution. */
TEST(skuamg_solves_across_jumps_of_up_to_twelve_orders)
{
  const PetscReal contrasts[] = {BY_PRECISION(1e4, 10), BY_PRECISION(1e8, 100), BY_PRECISION(1e12, 1e3), BY_PRECISION(1e-12, 1e-3)};

  FOR_EACH (contrast, contrasts) {
    Mat      A   = NewDiffusion((Diffusion){.width = WIDTH, .contrast = *contrast, .offset = 2});
    KSP      ksp = NewMultigrid(A, "-ksp_norm_type preconditioned");
    PetscInt iterations;
    Vec      x[SIDES], b;

    OK(MatCreateVecs(A, &x[PLAIN], &b));
    OK(VecDuplicate(b, &x[SKUA]));
    Randomize(x[PLAIN], 1);
    OK(MatMult(A, x[PLAIN], b));
    OK(KSPSolve(ksp, b, x[SKUA]));
    OK(KSPGetIterationNumber(ksp, &iterations));
    assert_in_range(iterations, 2, FEW);
    ASSERT_SAME_VEC(x[SKUA], x[PLAIN], 1e-6 + 1e-14 * *contrast);
    DestroyTwins(x);
    OK(VecDestroy(&b));
    DestroySolver(&ksp);
    OK(MatDestroy(&A));
  }
}

TEST(skuamg_in_floats_leaves_the_residual_of_gmres_true_at_twelve_digits)
{
  const char *const sides[] = {"-ksp_type gmres -ksp_rtol 1e-12", "-ksp_type bcgs -ksp_rtol 1e-12"};
  Mat               A       = NewDiffusion((Diffusion){.width = WIDTH, .contrast = 7.3, .wind = 2.1});

  FOR_EACH (options, sides) {
    KSP ksp = NewMultigrid(A, *options);

    assert_in_range(CONVERGES(ksp), 2, 2 * FEW);
    assert_string_equal(ViewOf(PCOf(ksp)).level[0].storage, "floats");
    DestroySolver(&ksp);
  }
  OK(MatDestroy(&A));
}

TEST(skuamg_converges_as_a_stationary_method)
{
  assert_in_range(IterationsOf(NewDiffusion(laplacian), "-ksp_type richardson"), 2, 3 * FEW);
}

/* One more unknown, tied to all others by springs of this stiffness. */
static Mat NewGridWithHub(PetscReal stiffness)
{
  const PetscInt n = (PetscInt)WIDTH * WIDTH, hub = n / 2;
  Mat            grid = NewDiffusion(laplacian);
  MAPPED_CSR(G)       = RowsOfMat(grid);
  MAPPED_CSR(rows)    = NewCsr(G.rows, n, G.entries + G.rows + n);

  for (PetscInt i = 0, row = grid->rmap->rstart; i < G.rows; EndRow(&rows, i++), row++) {
    for (PetscInt j = 0; row == hub && j < n; j++) Append(&rows, j, j == hub ? stiffness * (n - 1) : -stiffness);
    if (row == hub) continue;
    Append(&rows, hub, -stiffness);
    FOR_EACH_ENTRY (p, G, i)
      if (G.column[p] != hub) Append(&rows, G.column[p], G.value[p] + (G.column[p] == row ? stiffness : 0));
  }
  OK(MatDestroy(&grid));
  return MatOfRows(&rows, rows.rows);
}

TEST(skuamg_stays_sparse_with_a_dense_row_and_column)
{
  const PetscReal stiffnesses[] = {1e-3, 1, 100};

  FOR_EACH (stiffness, stiffnesses) {
    const View view = ViewAfter(NewGridWithHub(*stiffness), FEW);

    assert_true(view.complexity >= 1 && view.complexity < 3);
  }
}

TEST(skuamg_solves_unconnected_pieces)
{
  const PetscInt strips[] = {1, 7};

  FOR_EACH (strip, strips) assert_in_range(IterationsOf(NewDiffusion((Diffusion){.width = WIDTH, .strip = *strip}), ""), 2, FEW);
}

/* There are more pieces than the coarsest level may have rows, so each shrinks to a row that holds only rounding errors. */
TEST(skuamg_solves_unconnected_pieces_that_are_all_singular)
{
  const PetscInt strips[] = {1, 7};

  FOR_EACH (strip, strips) {
    Mat      A = NewDiffusion((Diffusion){.width = WIDTH, .neumann = true, .strip = *strip});
    PetscInt iterations;
    Vec      x, b[SIDES];

    OK(MatScale(A, 0.1));
    KSP ksp = NewMultigrid(A, "-pc_skuamg_coarse_rows 10");
    OK(MatCreateVecs(A, &x, &b[PLAIN]));
    OK(VecDuplicate(x, &b[SKUA]));
    Randomize(x, 1);
    OK(MatMult(A, x, b[PLAIN]));
    OK(KSPSolve(ksp, b[PLAIN], x));
    OK(KSPGetIterationNumber(ksp, &iterations));
    assert_in_range(iterations, 2, FEW);
    OK(MatMult(A, x, b[SKUA]));
    ASSERT_SAME_VEC(b[SKUA], b[PLAIN], 1e-6);
    DestroyTwins(b);
    OK(VecDestroy(&x));
    DestroySolver(&ksp);
    OK(MatDestroy(&A));
  }
}

TEST(skuamg_solves_with_a_rank_that_has_no_rows)
{
  assert_in_range(IterationsOf(NewDiffusion((Diffusion){.width = WIDTH, .idle_rank = true}), ""), 2, FEW);
}

static bool WeakAcross(PetscInt row, PetscInt column, PetscScalar *value)
{
  *value = row == column ? 2.1 : PetscAbsInt(row - column) == 1 ? -1 : -0.05;
  return true;
}

TEST(skuamg_solves_matrices_of_a_few_rows_directly)
{
  const PetscInt    widths[] = {0, 1, 2, 5};
  const char *const options  = "-ksp_type preonly -ksp_rtol 1e-13";

  FOR_EACH (width, widths)
    for (int idle = 0; idle < 2; idle++)
      assert_int_equal(IterationsOf(NewDiffusion((Diffusion){.width = *width, .wind = 0.3, .idle_rank = idle}), options), 1);
  assert_int_equal(IterationsOf(Mapped((Diffusion){.width = 5}, WeakAcross), options), 1);
}

TEST(skuamg_takes_about_one_ranks_iterations_however_its_levels_are_distributed)
{
  const char *const options[] = {"-pc_skuamg_rank_rows 0", "-pc_skuamg_rank_rows 100", "-pc_skuamg_rank_rows 5000"};
  Mat               A         = NewDiffusion((Diffusion){.width = 40, .contrast = 100}), whole;
  KSP               alone;

  OK(MatCreateRedundantMatrix(A, Ranks(), PETSC_COMM_SELF, MAT_INITIAL_MATRIX, &whole));
  KSP holder = NewMultigrid(NULL, ""); /* of the options */
  OK(KSPCreate(PETSC_COMM_SELF, &alone));
  OK(KSPSetOperators(alone, whole, whole));
  OK(KSPSetFromOptions(alone));
  const PetscInt expected = CONVERGES(alone);
  OK(KSPDestroy(&alone));
  DestroySolver(&holder);
  for (int k = 0; k < 3; k++) {
    KSP ksp = NewMultigrid(A, options[k]);

    assert_in_range(CONVERGES(ksp), expected - expected / 4, expected + expected / 4);
    const View view = ViewOf(PCOf(ksp));
    assert_int_equal(view.level[1].ranks, k == 2 ? 1 : Ranks());
    if (k == 0) assert_int_equal(view.level[view.levels - 2].ranks, Ranks());
    else assert_int_equal(view.level[view.levels - 2].ranks, 1);
    assert_int_equal(view.level[view.levels - 1].ranks, 1);
    DestroySolver(&ksp);
  }
  OK(MatDestroy(&whole));
  OK(MatDestroy(&A));
}

#ifndef SKUA_SIMULATE_GPU /* whose spare threads compute with anything, as a GPU's may */
/* Under -fp_trap, any of these would end the program. */
TEST(skuamg_raises_no_floating_point_exception_for_a_sound_matrix)
{
  Mat matrices[] = {NewIdentity(50), NewDiffusion((Diffusion){.width = 12, .neumann = true, .idle_rank = true}),
                    NewDiffusion((Diffusion){.width = 0}), NewBeam((Beam){12, 5, 2, ROWS_ZEROED})};

  for (size_t k = 0; k < PETSC_STATIC_ARRAY_LENGTH(matrices); k++) {
    KSP ksp = NewMultigrid(matrices[k], "-ksp_type preonly");

    feclearexcept(FE_ALL_EXCEPT);
    assert_true(ReasonOfASolve(ksp) > 0);
    assert_int_equal(fetestexcept(FE_DIVBYZERO | FE_INVALID | FE_OVERFLOW), 0);
    DestroySolver(&ksp);
    OK(MatDestroy(&matrices[k]));
  }
}
#endif
