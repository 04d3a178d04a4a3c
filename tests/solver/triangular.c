/* ILU, ICC, SOR, and the preconditioners that hand blocks to them. */
#include "support/levels.h"
#include "support/samples.h"

#include "interop/runtime/runtime.h"
#include "mat/factor/factor.h"
#include "mat/mat.h"

enum { WIDTH = 20, ROWS = WIDTH * WIDTH };

static const Shape grid = {STENCIL, ROWS, ROWS, WIDTH};

/* Unsymmetric in pattern and values, with rows of many lengths. A small `diagonal` needs shifts. */
static void RandomSquareTwins(Shape shape, PetscScalar diagonal, Mat A[SIDES])
{
  MatTwins(shape, 3, A);
  ON_BOTH (s) OK(MatShift(A[s], diagonal));
}

/* Three fields, whose rows have the same columns. */
static void InodeTwins(Mat A[SIDES])
{
  Mat      nodes = NewMat(MATAIJ, grid, 1);
  PetscInt first, end;

  OK(MatGetOwnershipRange(nodes, &first, &end));
  OK(MatCreateAIJ(PETSC_COMM_WORLD, 3 * (end - first), 3 * (end - first), PETSC_DETERMINE, PETSC_DETERMINE, 15, NULL, 15, NULL, &A[PLAIN]));
  for (PetscInt node = first; node < end; node++) {
    const PetscInt    *column;
    const PetscScalar *value;
    PetscInt           count;

    OK(MatGetRow(nodes, node, &count, &column, &value));
    for (PetscInt k = 0; k < 9 * count; k++)
      OK(MatSetValue(A[PLAIN], 3 * node + k % 3, 3 * column[k / 9] + k / 3 % 3, value[k / 9] * (k % 9 % 4 ? Hash(node, k) / 4 : 1),
                     INSERT_VALUES));
    OK(MatRestoreRow(nodes, node, &count, &column, &value));
  }
  Assemble(A[PLAIN]);
  OK(MatConvert(A[PLAIN], MATAIJSKUA, MAT_INITIAL_MATRIX, &A[SKUA]));
  OK(MatDestroy(&nodes));
}

/* Each rank's rows fall in three levels, and have up to `per_row` entries in the other two. */
static void LayeredTwins(PetscInt level_rows, PetscInt per_row, Mat A[SIDES])
{
  const PetscInt n = 3 * level_rows, first = n * Rank();

  OK(MatCreateAIJ(PETSC_COMM_WORLD, n, n, PETSC_DETERMINE, PETSC_DETERMINE, per_row + 1, NULL, 0, NULL, &A[PLAIN]));
  for (PetscInt i = 0; i < n; i++) {
    OK(MatSetValue(A[PLAIN], first + i, first + i, (PetscScalar)per_row, INSERT_VALUES));
    for (PetscInt k = 0; k < per_row; k++) {
      const PetscInt j = ((i / level_rows + 1) * level_rows + (PetscInt)(Hash(i, k) * 2 * level_rows)) % n;

      OK(MatSetValue(A[PLAIN], first + i, first + j, Hash(j, i) - 0.5, INSERT_VALUES));
    }
  }
  Assemble(A[PLAIN]);
  OK(MatConvert(A[PLAIN], MATAIJSKUA, MAT_INITIAL_MATRIX, &A[SKUA]));
}

enum { TRANSPOSED = 1, MAY_COPY = 2, AGAIN = 4 };

/* Where the device is the host, factors and sweeps are PETSc's own, and there is nothing to compare. */
static void NeedSeparateMemory(void)
{
  if (!skua_settings.separate) skip();
}

/* Applies the preconditioner twice to a vector that is on the device. The second time, no vector may cross the bus; with MAY_COPY, this
   tells whether none did. With AGAIN, the matrix changes in between. */
static bool AssertSameAction(Mat A[SIDES], const char *options, int how, double tolerance)
{
  bool           stayed = false;
  PCFailedReason reason[SIDES];
  Vec            x[SIDES], y[SIDES];

  ON_BOTH (s) {
    KSP ksp = NewSolver(A[s], options);
    PC  pc;

    OK(KSPGetPC(ksp, &pc));
    OK(MatCreateVecs(A[s], &x[s], &y[s]));
    Randomize(x[s], 2);
    for (int time = 0; time < 2; time++) {
      if (time && (how & AGAIN)) OK(MatShift(A[s], 0.5));
      OK(KSPSetUp(ksp));
      OK(PCSetUp(pc));
      OK(KSPSetUpOnBlocks(ksp));
      MoveToDevice(x[s]);
      const PetscInt64 moved = skua_counters.vector_entries;
      OK(how & TRANSPOSED ? PCApplyTranspose(pc, x[s], y[s]) : PCApply(pc, x[s], y[s]));
      stayed = skua_counters.vector_entries == moved;
      if (time && !(how & MAY_COPY) && !stayed) fail_msg("vectors are copied with %s", options);
    }
    OK(PCGetFailedReason(pc, &reason[s]));
    DestroySolver(&ksp);
  }
  assert_int_equal(reason[SKUA], reason[PLAIN]);
  PetscBool succeeded = (PetscBool)!reason[PLAIN]; /* each rank has a reason of its own */
  OK(SkuaOnAllRanks(A[PLAIN], &succeeded));
  if (succeeded) ASSERT_SAME_VEC(y[SKUA], y[PLAIN], tolerance);
  DestroyTwins(x);
  DestroyTwins(y);
  return stayed;
}

#define BLOCKS "-pc_type bjacobi "

TEST(incomplete_factors_act_as_petscs)
{
  const char *const factors[] = {BLOCKS "-sub_pc_type ilu", BLOCKS "-sub_pc_type icc",
                                 BLOCKS "-sub_pc_type ilu -sub_pc_factor_mat_ordering_type rcm",
                                 BLOCKS "-sub_pc_type icc -sub_pc_factor_mat_ordering_type nd"};
  Mat               A[3][SIDES];

  NeedSeparateMemory();
  MatTwins(grid, 1, A[0]);
  RandomSquareTwins((Shape){SCATTERED, 3000, 3000, 24}, 12, A[1]);
  InodeTwins(A[2]);
  for (int k = 0; k < 3; k++) {
    /* PETSc's own ICC of a reordered matrix needs a symmetric pattern. */
    for (int f = 0; f < (k == 1 ? 3 : 4); f++) {
      AssertSameAction(A[k], factors[f], AGAIN, 1e-12);
      if (f % 2 == 0) AssertSameAction(A[k], factors[f], TRANSPOSED, 1e-12);
    }
    assert_false(AssertSameAction(A[k], BLOCKS "-sub_pc_factor_mat_solver_type petsc", MAY_COPY, 1e-12)); /* with Skua's vectors */
    DestroyMatTwins(A[k]);
  }
}

TEST(incomplete_factors_with_fill_act_as_petscs)
{
  const char *const factors[] = {BLOCKS "-sub_pc_type ilu -sub_pc_factor_levels 1", BLOCKS "-sub_pc_type icc -sub_pc_factor_levels 1",
                                 BLOCKS "-sub_pc_type ilu -sub_pc_factor_levels 2 -sub_pc_factor_mat_ordering_type rcm",
                                 BLOCKS "-sub_pc_type icc -sub_pc_factor_levels 2 -sub_pc_factor_mat_ordering_type nd"};
  Mat               A[3][SIDES];

  NeedSeparateMemory();
  MatTwins(grid, 1, A[0]);
  RandomSquareTwins((Shape){SCATTERED, 3000, 3000, 6}, 6, A[1]);
  InodeTwins(A[2]);
  for (int k = 0; k < 3; k++) {
    /* PETSc's own ICC of a reordered matrix needs a symmetric pattern. */
    for (int f = 0; f < (k == 1 ? 3 : 4); f++) {
      const int narrow = f == 2 && skua_backend_is_gpu() ? MAY_COPY : 0; /* that order leaves a GPU few rows at a time */

      AssertSameAction(A[k], factors[f], AGAIN | narrow, 1e-12);
      if (f % 2 == 0) AssertSameAction(A[k], factors[f], TRANSPOSED | narrow, 1e-12);
    }
    DestroyMatTwins(A[k]);
  }
}

/* On a GPU, these give a row from 1 to 32 threads, and the first has so many rows that they share warps in the factorisation too. */
TEST(factors_and_sweeps_are_petscs_however_rows_share_a_warp)
{
  const PetscInt sizes[][2] = {{9001, 6}, {701, 12}, {701, 24}, {701, 48}, {701, 96}, {701, 192}};
  Mat            A[SIDES];

  NeedSeparateMemory();
  FOR_EACH (size, sizes) {
    LayeredTwins((*size)[0], (*size)[1], A);
    AssertSameAction(A, BLOCKS "-sub_pc_type ilu", AGAIN, 1e-12);
    AssertSameAction(A, BLOCKS "-sub_pc_type icc", 0, 1e-12);
    AssertSameAction(A, "-pc_type sor", 0, 1e-12);
    DestroyMatTwins(A);
  }
}

TEST(incomplete_factors_shift_as_petscs_do)
{
  const char *const shifts[] = {BLOCKS "-sub_pc_factor_shift_type positive_definite",
                                BLOCKS "-sub_pc_type icc",
                                BLOCKS "-sub_pc_factor_shift_type nonzero -sub_pc_factor_zeropivot 0.5 -sub_pc_factor_shift_amount 0.01",
                                BLOCKS "-sub_pc_factor_shift_type inblocks -sub_pc_factor_zeropivot 1.2 -sub_pc_factor_shift_amount 3",
                                BLOCKS "-sub_pc_factor_shift_type positive_definite -sub_pc_factor_levels 1",
                                BLOCKS "-sub_pc_type icc -sub_pc_factor_levels 1"};
  Mat               A[SIDES];

  NeedSeparateMemory();
  RandomSquareTwins(grid, -2.5, A);
  FOR_EACH (options, shifts) AssertSameAction(A, *options, 0, 1e-7);
  DestroyMatTwins(A);
}

TEST(a_zero_pivot_gets_petscs_report)
{
  PetscReal pivot[SIDES];
  PetscInt  row[SIDES];
  Mat       A[SIDES], F;

  NeedSeparateMemory();
  MatTwins(grid, 1, A);
  ON_BOTH (s) {
    OK(MatSetValue(A[s], 0, 0, 1e-20, INSERT_VALUES));
    Assemble(A[s]);
  }
  AssertSameAction(A, BLOCKS "-sub_pc_factor_shift_type none", MAY_COPY, 0);
  for (int s = PLAIN; s < SIDES && Ranks() == 1; s++) {
    KSP ksp    = NewSolver(A[s], "-pc_type ilu -pc_factor_shift_type none"),
        strict = NewSolver(A[s], "-pc_factor_shift_type none -ksp_error_if_not_converged");
    PCFailedReason  reason;
    SkuaFactorPlace place;
    PC              pc;

    FAILS_WITH("Zero pivot row 0 value 1e-20", KSPSetUp(strict));
    DestroySolver(&strict);
    OK(KSPSetUp(ksp));
    OK(KSPGetPC(ksp, &pc));
    OK(PCGetFailedReason(pc, &reason));
    assert_int_equal(reason, PC_FACTOR_NUMERIC_ZEROPIVOT);
    OK(PCFactorGetMatrix(pc, &F));
    OK(SkuaFactorLocate(F, NULL, &place));
    assert_int_equal(place == SKUA_FACTOR_ON_DEVICE, s == SKUA);
    OK(MatFactorGetErrorZeroPivot(F, &pivot[s], &row[s]));
    assert_true(row[s] == row[PLAIN] && pivot[s] == pivot[PLAIN]);
    DestroySolver(&ksp);
  }
  DestroyMatTwins(A);
}

static PetscBool FactorIsOnDevice(Mat A, const char *options, const char *expected_package)
{
  KSP             ksp = NewSolver(A, options);
  MatSolverType   package;
  SkuaFactorPlace place;
  Mat             F;
  PC              pc;

  OK(KSPSetUp(ksp));
  OK(KSPGetPC(ksp, &pc));
  OK(PCFactorGetMatSolverType(pc, &package));
  assert_string_equal(package, expected_package);
  OK(PCFactorGetMatrix(pc, &F));
  OK(SkuaFactorLocate(F, NULL, &place));
  DestroySolver(&ksp);
  return (PetscBool)(place == SKUA_FACTOR_ON_DEVICE);
}

TEST(skuas_package_is_the_default_for_its_type_and_under_the_switch)
{
  Mat A[SIDES], chain[SIDES];

  if (Ranks() > 1 || !skua_settings.separate) skip();
  MatTwins(grid, 1, A);
  MatTwins((Shape){STENCIL, ROWS, ROWS, ROWS}, 1, chain);
  assert_true(FactorIsOnDevice(A[SKUA], "", "skua"));
  assert_true(FactorIsOnDevice(A[PLAIN], "-pc_type icc -pc_factor_mat_solver_type skua", "skua"));
  assert_false(FactorIsOnDevice(A[SKUA], "-pc_factor_mat_solver_type petsc", "petsc"));
  assert_false(FactorIsOnDevice(A[PLAIN], "", "petsc"));
  assert_false(FactorIsOnDevice(chain[SKUA], "", "skua"));
  assert_false(AssertSameAction(chain, "", MAY_COPY, 1e-13));
  Switch(SKUA);
  assert_true(FactorIsOnDevice(A[PLAIN], "", "petsc"));
  DestroyMatTwins(A);
  DestroyMatTwins(chain);
}

/* Each rank has the block [[0, 1], [1, 2]], with the 0 stored. Swapping its columns gives a triangle, so ILU(0) is exact. */
TEST(ilu_can_reorder_for_a_nonzero_diagonal)
{
  const PetscInt     own[] = {2 * Rank(), 2 * Rank() + 1};
  const PetscScalar *solution;
  Mat                A;
  Vec                x, b;

  NeedSeparateMemory();
  OK(MatCreateAIJ(PETSC_COMM_WORLD, 2, 2, PETSC_DETERMINE, PETSC_DETERMINE, 2, NULL, 0, NULL, &A));
  OK(MatSetValues(A, 2, own, 2, own, (PetscScalar[]){0, 1, 1, 2}, INSERT_VALUES));
  Assemble(A);
  OK(MatCreateVecs(A, &x, &b));
  OK(VecSetValues(b, 2, own, (PetscScalar[]){1, 3}, INSERT_VALUES));
  OK(VecAssemblyBegin(b));
  OK(VecAssemblyEnd(b));
  Switch(SKUA);
  const SkuaCounters before = skua_counters;
  KSP                ksp    = NewSolver(A, BLOCKS "-ksp_max_it 1 -sub_pc_factor_nonzeros_along_diagonal");
  OK(KSPSolve(ksp, b, x));
  assert_true(skua_counters.device_multiplies > before.device_multiplies);
  assert_int_equal(skua_counters.vector_entries - before.vector_entries, HasDrivers() ? 8 : 4); /* b and x, and a trial's */
  OK(VecGetArrayRead(x, &solution));
  for (int i = 0; i < 2; i++) ASSERT_CLOSE(solution[i], 1, 1e-14);
  OK(VecRestoreArrayRead(x, &solution));
  DestroySolver(&ksp);
  OK(VecDestroy(&x));
  OK(VecDestroy(&b));
  OK(MatDestroy(&A));
}

TEST(the_halves_of_icc_are_petscs)
{
  const char *const orderings[] = {"-pc_type icc", "-pc_type icc -pc_factor_mat_ordering_type rcm"};
  Mat               A[SIDES];
  Vec               x[SIDES], y[SIDES];

  NeedSeparateMemory();
  if (Ranks() > 1) skip();
  MatTwins(grid, 1, A);
  FOR_EACH (options, orderings) {
    ON_BOTH (s) {
      KSP ksp = NewSolver(A[s], *options);
      PC  pc;

      OK(KSPGetPC(ksp, &pc));
      OK(MatCreateVecs(A[s], &x[s], &y[s]));
      Randomize(x[s], 1);
      MoveToDevice(x[s]);
      const PetscInt64 moved = skua_counters.vector_entries;
      OK(PCApplySymmetricLeft(pc, x[s], y[s]));
      OK(PCApplySymmetricRight(pc, y[s], x[s]));
      assert_int_equal(skua_counters.vector_entries, moved);
      DestroySolver(&ksp);
    }
    ASSERT_TWINS(y);
    ASSERT_TWINS(x);
    DestroyTwins(x);
    DestroyTwins(y);
  }
  DestroyMatTwins(A);
}

TEST(sweeps_are_petscs_with_and_without_inodes)
{
  const int types[] = {SOR_LOCAL_FORWARD_SWEEP, SOR_LOCAL_BACKWARD_SWEEP, SOR_LOCAL_SYMMETRIC_SWEEP};
  Mat       A[3][SIDES];
  Vec       b[SIDES], x[SIDES];

  NeedSeparateMemory();
  MatTwins(grid, 1, A[0]);
  RandomSquareTwins((Shape){SCATTERED, 3000, 3000, 24}, 12, A[1]);
  InodeTwins(A[2]);
  for (int k = 0; k < 3; k++) {
    for (int variant = 0; variant < 3 * 2 * 2 * 2; variant++) {
      const MatSORType type  = (MatSORType)(types[variant / 8] | (variant & 1 ? SOR_ZERO_INITIAL_GUESS : 0));
      const PetscInt   twice = variant & 2 ? 2 : 1;

      ON_BOTH (s) {
        OK(MatCreateVecs(A[k][s], &x[s], &b[s]));
        Randomize(b[s], 1);
        Randomize(x[s], 2);
        MoveToDevice(b[s]);
        MoveToDevice(x[s]);
        if (variant == 13) OK(MatScale(A[k][s], 1.5));
        const PetscInt64 moved = skua_counters.vector_entries;
        OK(MatSOR(A[k][s], b[s], variant & 4 ? 1.3 : 1, type, 0, twice, twice, x[s]));
        assert_int_equal(skua_counters.vector_entries, moved);
      }
      ASSERT_TWINS(x);
      DestroyTwins(x);
      DestroyTwins(b);
    }
    DestroyMatTwins(A[k]);
  }
}

TEST(a_sweep_with_a_zero_diagonal_or_a_nan_ends)
{
  PetscReal norm;
  Mat       A = NewMat(MATAIJSKUA, grid, 1);
  Vec       b, x;

  OK(MatCreateVecs(A, &x, &b));
  OK(VecSet(b, ((union {
                 int64_t bits;
                 double  value;
               }){-1})
                   .value)); /* the NaN that marks a result as not ready */
  OK(MatSOR(A, b, 1, SOR_LOCAL_SYMMETRIC_SWEEP, 0, 1, 1, x));
  OK(VecNorm(x, NORM_2, &norm));
  assert_true(isnan(norm));
  OK(MatZeroEntries(A));
  FAILS_WITH("Zero diagonal on row 0", MatSOR(A, b, 1, SOR_LOCAL_FORWARD_SWEEP | SOR_ZERO_INITIAL_GUESS, 0, 1, 1, x));
  OK(VecDestroy(&x));
  OK(VecDestroy(&b));
  OK(MatDestroy(&A));
}

#define SPLIT "-pc_type fieldsplit -pc_fieldsplit_block_size 2 -fieldsplit_ksp_type preonly -fieldsplit_1_ksp_type preonly "

static const char *const composites[] = {"-pc_type bjacobi -pc_bjacobi_local_blocks 3",
                                         "-pc_type asm",
                                         "-pc_type asm -pc_asm_overlap 2 -pc_asm_type basic -sub_pc_type sor",
                                         "-pc_type asm -pc_asm_type interpolate -sub_pc_type icc",
                                         SPLIT "-pc_fieldsplit_type additive",
                                         SPLIT "-pc_fieldsplit_type multiplicative",
                                         SPLIT "-pc_fieldsplit_type symmetric_multiplicative",
                                         SPLIT "-pc_fieldsplit_type schur -pc_fieldsplit_schur_precondition selfp"};

/* Even and odd unknowns must not be a rank's whole share, nor coupled only along a line. */
static void SplitTwins(Mat A[SIDES])
{
  RandomSquareTwins((Shape){SCATTERED, 1200, 1200, 8}, 6, A);
  ON_BOTH (s) OK(MatSetBlockSize(A[s], 2));
}

TEST(blocks_and_splits_get_device_vectors)
{
  Mat A[SIDES];

  SplitTwins(A);
  FOR_EACH (options, composites) AssertSameAction(A, *options, AGAIN, 1e-11);
  AssertSameAction(A, composites[0], TRANSPOSED, 1e-12);
  AssertSameAction(A, composites[1], TRANSPOSED, 1e-12);
  AssertSameAction(A, composites[4], TRANSPOSED, 1e-12);
  if (Ranks() == 1) AssertSameAction(A, "-pc_type asm -pc_asm_local_blocks 3 -pc_asm_local_type multiplicative", 0, 1e-12);
  DestroyMatTwins(A);
}

TEST(petscs_defaults_copy_no_vector_in_an_iteration)
{
  Mat A[SIDES];

  SplitTwins(A);
  for (size_t k = 0; k < PETSC_STATIC_ARRAY_LENGTH(composites) + 2; k++) {
    const char *options = k == 0 ? "" : k == 1 ? "-pc_type sor" : composites[k - 2];

    AssertSameSwitchedSolve(A[PLAIN], options);
    ON_BOTH (s) {
      Switch(s == PLAIN ? SKUA : PLAIN);
      KSP                ksp  = NewSolver(A[s], options);
      const SkuaCounters cost = CostOfAnIteration(ksp);

      if (cost.vector_entries || cost.host_multiplies || !cost.device_multiplies)
        fail_msg("the host has work with %s on side %d", options, s);
      DestroySolver(&ksp);
    }
  }
  DestroyMatTwins(A);
}

TEST(multigrid_with_its_default_smoother_moves_only_the_coarsest_level)
{
  for (PetscInt fields = 1; fields <= 3; fields += 2) {
    PetscInt iterations[3];
    Vec      x[3];

    for (int run = 0; run < 3; run++) { /* plain, by types, and by the switch */
      Switch(run == 2 ? SKUA : PLAIN);
      KSP ksp = NewGridSolver(run == 1 ? SKUA : PLAIN, fields, "-pc_type mg -pc_mg_levels 3");

      iterations[run] = Solve(ksp, &x[run]);
      assert_int_equal(iterations[run], iterations[0]);
      ASSERT_SAME_VEC(x[run], x[0], 1e-8);
      if (run) AssertOnlyTheCoarsestLevelMoves(ksp, fields * 49 * 49);
      DestroySolver(&ksp);
    }
    for (int run = 0; run < 3; run++) OK(VecDestroy(&x[run]));
  }
}

TEST(a_triangular_solve_gives_the_same_bits_each_time)
{
  Vec x[2];

  SKIP_UNDER_SANITIZERS();
  for (int run = 0; run < 2; run++) {
    Mat A   = NewMat(MATAIJSKUA, (Shape){TANGLED, 60000, 60000, 40}, 1);
    KSP ksp = NewSolver(A, "-ksp_max_it 3");

    OK(MatShift(A, 9));
    Solve(ksp, &x[run]);
    DestroySolver(&ksp);
    OK(MatDestroy(&A));
  }
  ASSERT_SAME_VEC(x[1], x[0], 0);
  DestroyTwins(x);
}

/* Those that are small enough, and square. Where the diagonal is missing it gets zeros, which the shifts must then deal with. */
TEST(every_sample_is_factored_and_relaxed_as_by_petsc)
{
  PetscInt rows, columns;
  int      tried = 0, on_device = 0;
  Mat      A[SIDES];

  NeedSeparateMemory();
  FOR_EACH_SAMPLE (A) {
    OK(MatGetSize(A[PLAIN], &rows, &columns));
    if (rows != columns || rows > 5000) continue;
    ON_BOTH (s) OK(MatShift(A[s], BY_PRECISION(1e-300, 1e-37)));
    AssertSameAction(A, BLOCKS "-sub_pc_factor_shift_type none", MAY_COPY, 1e-7);
    AssertSameAction(A, BLOCKS "-sub_pc_type icc", MAY_COPY, 1e-7);
    ON_BOTH (s) OK(MatShift(A[s], 4));
    if (rows <= 1000) AssertSameAction(A, BLOCKS "-sub_pc_factor_levels 1", MAY_COPY, 1e-9);
    on_device += AssertSameAction(A, BLOCKS, MAY_COPY | TRANSPOSED, 1e-9);
    on_device += AssertSameAction(A, "-pc_type sor", MAY_COPY, 1e-9);
    tried += 2;
  }
  assert_true(2 * on_device >= tried); /* the others are narrow */
}
