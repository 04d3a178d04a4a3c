/* The matrix types that skuamg takes, the solvers that it can be a part of, and what it prints. */
#include "amg/skuamg.h"
#include "pc/pc.h"
#include "support/levels.h"

static const Beam beam = {.length = 20, .height = 8, .block_size = 2, .clamp = ROWS_REMOVED};

TEST(skuamg_solves_alike_for_each_sparse_type_with_and_without_the_switch)
{
  const MatType types[] = {MATAIJSKUA, MATAIJ, MATBAIJ, MATSBAIJ};
  Mat           A       = NewBeam(beam), B;
  Vec           x[SIDES];
  KSP           ksp = NewMultigrid(A, "");

  const PetscInt expected = Solve(ksp, &x[PLAIN]);
  DestroySolver(&ksp);
  OK(MatSetOption(A, MAT_SYMMETRIC, PETSC_TRUE));
  FOR_EACH (type, types)
    ON_BOTH (s) {
      OK(MatConvert(A, *type, MAT_INITIAL_MATRIX, &B));
      Switch(s);
      ksp = NewMultigrid(B, "");
      assert_in_range(Solve(ksp, &x[SKUA]), expected - 1, expected + 1);
      ASSERT_SAME_VEC(x[SKUA], x[PLAIN], 1e-7);
      if (s == SKUA || type == types) assert_int_equal(CostOfAnIteration(ksp).vector_entries, 0);
      DestroySolver(&ksp);
      OK(VecDestroy(&x[SKUA]));
      OK(MatDestroy(&B));
    }
  OK(VecDestroy(&x[PLAIN]));
  OK(MatDestroy(&A));
}

TEST(skuamg_takes_a_nest_and_a_dense_matrix)
{
  Mat block = NewDiffusion((Diffusion){.width = 10}), matrices[2];

  OK(MatCreateNest(PETSC_COMM_WORLD, 2, NULL, 2, NULL, (Mat[]){block, NULL, NULL, block}, &matrices[0]));
  OK(MatConvert(block, MATDENSE, MAT_INITIAL_MATRIX, &matrices[1]));
  for (int k = 0; k < 2; OK(MatDestroy(&matrices[k++]))) assert_in_range(ITERATIONS(matrices[k], ""), 2, 16);
  OK(MatDestroy(&block));
}

TEST(skuamg_preconditions_a_shell_from_an_assembled_matrix_and_refuses_it_alone)
{
  Mat A = NewDiffusion((Diffusion){.width = 12}), shell;

  OK(MatConvert(A, MATSHELL, MAT_INITIAL_MATRIX, &shell));
  KSP ksp = NewMultigrid(shell, "");
  FAILS_WITH("needs the entries of its matrix", PCSetUp(PCOf(ksp)));
  OK(KSPSetOperators(ksp, shell, A));
  assert_in_range(CONVERGES(ksp), 2, 16);
  DestroySolver(&ksp);
  OK(MatDestroy(&shell));
  OK(MatDestroy(&A));
}

TEST(skuamg_serves_inside_field_split_schwarz_and_block_jacobi)
{
  const struct {
    const char *outer, *prefixes[2];
  } solvers[] = {{"-pc_type fieldsplit", {"fieldsplit_0", "fieldsplit_1"}},
                 {"-pc_type asm -pc_asm_local_blocks 2", {"sub", "sub"}},
                 {"-pc_type bjacobi -pc_bjacobi_local_blocks 2", {"sub", "sub"}}};
  Mat  A      = NewBeam((Beam){.length = 12, .height = 16, .block_size = 2});
  char options[512];

  FOR_EACH (solver, solvers) {
    const char *const first = solver->prefixes[0], *const second = solver->prefixes[1];
    PetscInt iterations[SIDES];

    snprintf(options, sizeof(options),
             "-ksp_type gmres -ksp_gmres_restart 100 %s -%s_pc_type skuamg -%s_pc_type skuamg -%s_pc_skuamg_coarse_rows 30 "
             "-%s_pc_skuamg_coarse_rows 30",
             solver->outer, first, second, first, second);
    ON_BOTH (s) {
      Switch(s);
      KSP ksp       = NewMultigrid(A, options);
      iterations[s] = CONVERGES(ksp);
      if (s == SKUA) assert_int_equal(CostOfAnIteration(ksp).vector_entries, 0);
      DestroySolver(&ksp);
    }
    assert_in_range(iterations[PLAIN], 2, 80);
    assert_in_range(iterations[SKUA], iterations[PLAIN] - 1, iterations[PLAIN] + 1);
  }
  OK(MatDestroy(&A));
}

TEST(skuamg_as_the_coarse_solver_keeps_geometric_multigrid_on_the_device)
{
  KSP ksp = NewGridSolver(SKUA, 1,
                          "-ksp_type cg -ksp_norm_type unpreconditioned -pc_type mg -pc_mg_levels 2 -pc_mg_galerkin both "
                          "-mg_levels_pc_type jacobi -mg_coarse_pc_type skuamg -mg_coarse_pc_skuamg_coarse_rows 30"),
      coarse;

  assert_in_range(CONVERGES(ksp), 2, 20);
  OK(PCMGGetCoarseSolve(PCOf(ksp), &coarse));
  assert_true(ViewOf(PCOf(coarse)).levels > 1);
  assert_int_equal(CostOfAnIteration(ksp).vector_entries, 0);
  DestroySolver(&ksp);
}

TEST(skuamg_view_lists_the_levels_and_their_complexity)
{
  Mat       A       = NewDiffusion((Diffusion){.width = WIDTH});
  KSP       ksp     = NewMultigrid(A, "");
  long long entries = 0, bytes = -(long long)skua_memory_used().now;

  assert_int_equal(ViewOf(PCOf(ksp)).levels, 0);
  OK(KSPSetUp(ksp));
  bytes += (long long)skua_memory_used().now;
  OK(MPI_Allreduce(MPI_IN_PLACE, &bytes, 1, MPI_LONG_LONG, MPI_SUM, PETSC_COMM_WORLD));
  const View view = ViewOf(PCOf(ksp));
  assert_in_range(view.levels, 3, 6);
  assert_int_equal(view.level[0].rows, WIDTH * WIDTH);
  assert_int_equal(view.level[0].entries, 5 * WIDTH * WIDTH - 4 * WIDTH);
  for (int l = 0; l < view.levels; l++) {
    assert_string_equal(view.level[l].storage, l < view.levels - 1 ? "floats" : "dense");
    if (l) assert_in_range(view.level[l].rows, 1, view.level[l - 1].rows / 2);
    entries += view.level[l].entries;
  }
  ASSERT_CLOSE(view.complexity, (double)entries / (double)view.level[0].entries, 0.005);
  ASSERT_CLOSE((double)view.bytes, (double)bytes, 0.2);
  DestroySolver(&ksp);
  OK(MatDestroy(&A));
}

static const struct {
  const char *name, *bad_values[2];
} options[] = {
    {"threshold", {"-0.1", "1.5"}},       {"interpolation_entries", {"0", "9"}}, {"sweeps", {"0", "1000"}},   {"damping", {"0", "2"}},
    {"thinning", {"-1", "0.6"}},          {"coarse_rows", {"0", "100000"}},      {"rank_rows", {"-7", NULL}}, {"single", {NULL, NULL}},
    {"reuse_interpolation", {NULL, NULL}}};

TEST(skuamg_refuses_an_option_out_of_range_by_name_and_keeps_its_settings)
{
  Mat        A      = NewDiffusion((Diffusion){.width = 12});
  KSP        ksp    = NewMultigrid(A, "");
  const View before = ViewOf(PCOf(ksp));
  char       name[64];

  FOR_EACH (option, options)
    for (int k = 0; k < 2 && option->bad_values[k]; k++) {
      snprintf(name, sizeof(name), "-pc_skuamg_%s", option->name);
      OK(PetscOptionsSetValue(NULL, name, option->bad_values[k]));
      FAILS_WITH(name, PCSetFromOptions(PCOf(ksp)));
      OK(PetscOptionsClearValue(NULL, name));
    }
  assert_string_equal(ViewOf(PCOf(ksp)).text, before.text);
  DestroySolver(&ksp);
  OK(MatDestroy(&A));
}

/* PCSetFromOptions() would also list all types, straight to the screen. */
static PetscErrorCode SetOwnOptions(PC pc)
{
  PetscFunctionBegin;
  PetscOptionsBegin(PETSC_COMM_WORLD, NULL, "skuamg alone", "PC");
  PetscUseTypeMethod(pc, setfromoptions, PetscOptionsObject);
  PetscOptionsEnd();
  PetscFunctionReturn(PETSC_SUCCESS);
}

TEST(skuamg_options_are_all_in_the_help)
{
  static char text[1 << 14];
  FILE *const screen = PETSC_STDOUT;
  KSP         ksp    = NewMultigrid(NULL, "");
  char        name[64];

  OK(PetscOptionsSetValue(NULL, "-help", NULL));
  PETSC_STDOUT               = fmemopen(text, sizeof(text) - 1, "w");
  const PetscErrorCode error = SetOwnOptions(PCOf(ksp));
  fclose(PETSC_STDOUT);
  PETSC_STDOUT = screen;
  OK(error);
  DestroySolver(&ksp);
  FOR_EACH (option, options) {
    snprintf(name, sizeof(name), "-pc_skuamg_%s", option->name);
    if (Rank() == 0) assert_non_null(strstr(text, name));
  }
}
