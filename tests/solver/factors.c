/* Incomplete factors with fill, and those of baij and sbaij, under -skua. The expected values are PETSc's, for the same matrix. */
#include "support/solves.h"

#include "mat/factor/factor.h"
#include "switch/impl.h"

enum { WIDTH = 24, NODES = WIDTH * WIDTH };

typedef struct {
  MatType  type;
  PetscInt fields; /* at each node, which is the block size */
  bool     unsymmetric, idle_rank;
} System;

/* The Laplacian for each field, and weak couplings between all fields of neighbouring nodes. */
static PetscScalar Coupling(System system, PetscInt row, PetscInt column)
{
  const double      noise = system.unsymmetric ? Hash(row, column) : Hash(PetscMin(row, column), PetscMax(row, column));
  const PetscScalar own   = row == column ? 4.3 : (row - column) % system.fields ? 0 : -1;

  return own + 0.3 * (noise - 0.5) / (double)system.fields;
}

static Mat NewSystem(System system)
{
  const PetscInt size = system.fields, idle = system.idle_rank && Ranks() > 1, workers = Ranks() - idle, worker = Rank() - idle;
  const PetscInt nodes = worker < 0 ? 0 : NODES / workers + (worker < NODES % workers);
  PetscInt       first, end;
  Mat            A;

  OK(MatCreate(PETSC_COMM_WORLD, &A));
  OK(MatSetSizes(A, size * nodes, size * nodes, PETSC_DETERMINE, PETSC_DETERMINE));
  OK(MatSetBlockSize(A, size));
  OK(MatSetType(A, system.type));
  OK(MatSeqAIJSetPreallocation(A, 5 * size, NULL));
  OK(MatMPIAIJSetPreallocation(A, 5 * size, NULL, 4 * size, NULL));
  OK(MatSeqBAIJSetPreallocation(A, size, 5, NULL));
  OK(MatMPIBAIJSetPreallocation(A, size, 5, NULL, 4, NULL));
  OK(MatSeqSBAIJSetPreallocation(A, size, 5, NULL));
  OK(MatMPISBAIJSetPreallocation(A, size, 5, NULL, 4, NULL));
  OK(MatGetOwnershipRange(A, &first, &end));
  for (PetscInt row = first; row < end; row++) {
    const PetscInt node         = row / size;
    const PetscInt neighbours[] = {node - WIDTH, node % WIDTH ? node - 1 : -1, node, (node + 1) % WIDTH ? node + 1 : -1, node + WIDTH};

    FOR_EACH (other, neighbours) {
      if (*other < (strcmp(system.type, MATSBAIJ) ? 0 : node) || *other >= NODES) continue;
      for (PetscInt column = *other * size; column < (*other + 1) * size; column++)
        OK(MatSetValue(A, row, column, Coupling(system, row, column), INSERT_VALUES));
    }
  }
  Assemble(A);
  if (!system.unsymmetric) OK(MatSetOption(A, MAT_SYMMETRIC, PETSC_TRUE));
  return A;
}

/* Where the device is the host, the factors are PETSc's own, and there is nothing to compare. */
static void NeedSeparateMemory(void)
{
  if (!skua_settings.separate) skip();
}

static void StopAfterTwoIterations(KSP ksp)
{
  OK(KSPSetTolerances(ksp, 1e-30, 0, PETSC_DEFAULT, 2));
}

static void AssertIterationsStayOnDevice(KSP ksp, const char *options)
{
  const SkuaCounters cost = CostOfAnIteration(ksp);
  SkuaPlacement      placement;

  if (cost.vector_entries || cost.host_multiplies || !cost.device_multiplies) fail_msg("the host has work with %s", options);
  if (Ranks() == 1) assert_int_equal(cost.to_device.copies + cost.to_host.copies, 0);
  OK(SkuaPlaceSolve(ksp, &placement));
  if (HasDrivers() && !placement.group) fail_msg("no driver took the solve with %s", options);
}

/* A solve must take PETSc's iterations to its solution. Then the values change, and two iterations must give PETSc's iterate, which no
   other preconditioner would. `edit` may be NULL. Gives what keeps the next solve from the device, or from the drivers. */
static SkuaObstacleKind CompareWithPetsc(System system, void (*edit)(Mat), const char *options)
{
  KSPConvergedReason reason[SIDES];
  SkuaPlacement      placement;
  PetscInt           iterations[SIDES];
  Vec                x[SIDES], early[SIDES];

  ON_BOTH (s) {
    Mat A = NewSystem(system);

    if (edit) edit(A);
    Switch(s);
    KSP ksp       = NewSolver(A, options);
    iterations[s] = Solve(ksp, &x[s]);
    OK(KSPGetConvergedReason(ksp, &reason[s]));
    OK(MatScale(A, 1.5));
    if (!edit) OK(MatShift(A, 0.5));
    StopAfterTwoIterations(ksp);
    Solve(ksp, &early[s]);
    OK(SkuaPlaceSolve(ksp, &placement));
    if (!placement.obstacle.kind && !placement.to_group.kind) AssertIterationsStayOnDevice(ksp, options);
    DestroySolver(&ksp);
    OK(MatDestroy(&A));
  }
  assert_int_equal(reason[SKUA], reason[PLAIN]);
  assert_true(edit || reason[PLAIN] > 0);
  if (iterations[SKUA] != iterations[PLAIN])
    fail_msg("%d iterations, not %d, with %s for %s of block size %d", (int)iterations[SKUA], (int)iterations[PLAIN], options, system.type,
             (int)system.fields);
  ASSERT_SAME_VEC(x[SKUA], x[PLAIN], 1e-9);
  ASSERT_SAME_VEC(early[SKUA], early[PLAIN], 1e-11);
  DestroyTwins(x);
  DestroyTwins(early);
  return placement.obstacle.kind ? placement.obstacle.kind : placement.to_group.kind;
}

static void AssertOnDevice(System system, const char *options)
{
  const SkuaObstacleKind obstacle = CompareWithPetsc(system, NULL, options);

  if (obstacle) fail_msg("obstacle %d with %s for %s of block size %d", (int)obstacle, options, system.type, (int)system.fields);
}

#define ILU(levels) "-pc_type bjacobi -sub_pc_type ilu -sub_pc_factor_levels " #levels " "
#define ICC(levels) "-ksp_type cg -pc_type bjacobi -sub_pc_type icc -sub_pc_factor_levels " #levels " "
#define SCHWARZ     "-pc_type asm "

TEST(factors_with_fill_take_petscs_iterations_on_the_device)
{
  const char *const unsymmetric[] = {ILU(1), ILU(2) "-sub_pc_factor_mat_ordering_type rcm", ILU(1) "-ksp_type bicg",
                                     ILU(1) "-pc_bjacobi_local_blocks 2", ILU(2) SCHWARZ "-pc_asm_overlap 2"};
  const char *const symmetric[]   = {ICC(1), ICC(2) "-sub_pc_factor_mat_ordering_type nd", ICC(1) SCHWARZ "-pc_asm_type basic"};

  NeedSeparateMemory();
  for (PetscInt fields = 1; fields <= 2; fields++) {
    FOR_EACH (options, unsymmetric) AssertOnDevice((System){MATAIJ, fields, .unsymmetric = true}, *options);
    FOR_EACH (options, symmetric) AssertOnDevice((System){MATAIJ, .fields = fields}, *options);
  }
  if (Ranks() > 1) return;
  AssertOnDevice((System){MATAIJ, 1, .unsymmetric = true}, "-pc_type ilu -pc_factor_levels 3");
  AssertOnDevice((System){MATAIJ, .fields = 1}, "-ksp_type cg -pc_type icc -pc_factor_levels 3");
}

/* PETSc has other code for each block size up to 7. */
TEST(factors_of_blocked_formats_take_petscs_iterations_on_the_device)
{
  NeedSeparateMemory();
  for (PetscInt fields = 1; fields <= 8; fields++) {
    AssertOnDevice((System){MATBAIJ, fields, .unsymmetric = true}, ILU(0));
    AssertOnDevice((System){MATBAIJ, .fields = fields}, ICC(0));
    AssertOnDevice((System){MATSBAIJ, .fields = fields}, ICC(0));
  }
  if (Ranks() > 1) return;
  AssertOnDevice((System){MATBAIJ, 3, .unsymmetric = true}, "");
  AssertOnDevice((System){MATSBAIJ, .fields = 3}, "-ksp_type cg");
}

TEST(factors_of_blocked_formats_have_petscs_fill_orderings_and_subdomains)
{
  const char *const unsymmetric[] = {ILU(1), ILU(2) "-sub_pc_factor_mat_ordering_type rcm", ILU(0) "-ksp_type bicg",
                                     ILU(0) "-pc_bjacobi_local_blocks 2", ILU(1) SCHWARZ};

  NeedSeparateMemory();
  for (PetscInt fields = 1; fields <= 3; fields += 2) {
    FOR_EACH (options, unsymmetric) AssertOnDevice((System){MATBAIJ, fields, .unsymmetric = true}, *options);
    AssertOnDevice((System){MATSBAIJ, .fields = fields}, ICC(0) SCHWARZ "-pc_asm_type basic");
  }
  AssertOnDevice((System){MATSBAIJ, .fields = 1}, ICC(2));
  AssertOnDevice((System){MATBAIJ, 2, .unsymmetric = true, .idle_rank = true}, ILU(1));
}

/* The first solve sends the places of the fill, so it shows what an analysis costs. A group's matrix has the fill as zeros, which are
   sent again with the other values. */
TEST(factors_with_fill_are_not_analysed_again_for_new_values)
{
  const struct {
    System      system;
    const char *options[2];
  } cases[] = {{{MATAIJ, .fields = 1}, {ILU(0), ILU(2)}},
               {{MATAIJ, .fields = 1}, {ICC(0), ICC(2)}},
               {{MATBAIJ, .fields = 2}, {ILU(0), ILU(2)}},
               {{MATSBAIJ, .fields = 1}, {ICC(0), ICC(2)}}};
  Vec x;

  NeedSeparateMemory();
  Switch(SKUA);
  skua_settings.verify = PETSC_FALSE;
  FOR_EACH (c, cases) {
    PetscInt64 sent[2][2];

    for (int filled = 0; filled < 2; filled++) {
      Mat A   = NewSystem(c->system);
      KSP ksp = NewSolver(A, c->options[filled]);

      StopAfterTwoIterations(ksp);
      for (int again = 0; again < 2; again++) {
        const PetscInt64 before = skua_counters.to_device.bytes;

        OK(MatShift(A, 0.5));
        Solve(ksp, &x);
        sent[filled][again] = skua_counters.to_device.bytes - before;
        OK(VecDestroy(&x));
      }
      DestroySolver(&ksp);
      OK(MatDestroy(&A));
    }
    const PetscInt64 first = sent[1][0] - sent[0][0],
                     zeros = HasDrivers() ? first / (PetscInt64)(sizeof(PetscInt) + sizeof(PetscScalar)) : 0;
    assert_true(first > 0 || HandsRowsOver());
    assert_int_equal(sent[1][1], sent[0][1] + zeros * (PetscInt64)sizeof(PetscScalar));
  }
}

static void SetFirstBlock(Mat A, const PetscScalar values[4])
{
  const PetscInt first = 0;

  if (Rank() == 0) OK(MatSetValuesBlocked(A, 1, &first, 1, &first, values, INSERT_VALUES));
  Assemble(A);
}

static void NeedAnExchangeOfRows(Mat A)
{
  SetFirstBlock(A, (PetscScalar[]){0, 5, 5, 1});
}

static void NearlyNeedAnExchangeOfRows(Mat A)
{
  SetFirstBlock(A, (PetscScalar[]){1e-13, 5, 5, 1});
}

static void MakeABlockSingular(Mat A)
{
  SetFirstBlock(A, (PetscScalar[]){4, 4, 4, 4});
}

static void MakeABlockUnsymmetric(Mat A)
{
  SetFirstBlock(A, (PetscScalar[]){5, 1, -1, 5});
}

static void ZeroTheFirstPivot(Mat A)
{
  if (Rank() == 0) OK(MatSetValue(A, 0, 0, 0, INSERT_VALUES));
  Assemble(A);
}

/* The last comparison is there to launch a kernel on each rank. */
TEST(factors_that_the_device_would_not_reproduce_are_left_to_petsc)
{
  const System pairs = {MATBAIJ, 2, .unsymmetric = true}, symmetric_pairs = {MATSBAIJ, .fields = 2};

  NeedSeparateMemory();
  assert_true(CompareWithPetsc(pairs, NeedAnExchangeOfRows, ILU(0)));
  assert_true(CompareWithPetsc(pairs, NearlyNeedAnExchangeOfRows, ILU(1)));
  assert_true(CompareWithPetsc(pairs, MakeABlockSingular, ILU(0) "-sub_pc_factor_shift_type none"));
  assert_true(CompareWithPetsc(symmetric_pairs, NeedAnExchangeOfRows, ICC(0) "-ksp_type gmres"));
  assert_true(CompareWithPetsc((System){MATBAIJ, .fields = 2}, MakeABlockUnsymmetric, ICC(0) "-ksp_type gmres"));
  assert_true(CompareWithPetsc((System){MATBAIJ, .fields = 1}, ZeroTheFirstPivot, ILU(0) "-sub_pc_factor_shift_type none"));
  assert_int_equal(CompareWithPetsc(symmetric_pairs, NULL, ICC(1)), SKUA_FILL);
  assert_int_equal(CompareWithPetsc((System){MATBAIJ, .fields = 1}, NULL, ICC(1)), SKUA_FILL);
  AssertOnDevice(pairs, ILU(0));
}

static SkuaFactorPlace PlaceOfFactor(KSP ksp)
{
  SkuaFactorPlace place;
  Mat             F;

  OK(PCFactorGetMatrix(ksp->pc, &F));
  OK(SkuaFactorLocate(F, NULL, &place));
  return place;
}

/* It starts on the host, is brought to the device by a solve, and goes back for values that need an exchange of rows. */
TEST(factors_of_blocked_formats_change_sides_between_solves)
{
  const struct {
    System      system;
    const char *options;
  } cases[] = {{{MATBAIJ, 2, .unsymmetric = true}, "-pc_type ilu -pc_factor_levels 1"},
               {{MATBAIJ, .fields = 2}, "-pc_type icc"},
               {{MATSBAIJ, .fields = 2}, "-pc_type icc"}};
  Vec x[3][SIDES];

  NeedSeparateMemory();
  if (Ranks() > 1) skip();
  FOR_EACH (c, cases) {
    ON_BOTH (s) {
      Mat A   = NewSystem(c->system);
      KSP ksp = NewSolver(A, c->options);

      StopAfterTwoIterations(ksp);
      for (int round = 0; round < 3; round++) {
        Switch(round ? s : PLAIN);
        if (round == 2) NeedAnExchangeOfRows(A);
        Solve(ksp, &x[round][s]);
        assert_int_equal(PlaceOfFactor(ksp) == SKUA_FACTOR_ON_DEVICE, s == SKUA && round == 1);
      }
      DestroySolver(&ksp);
      OK(MatDestroy(&A));
    }
    for (int round = 0; round < 3; round++) {
      ASSERT_SAME_VEC(x[round][SKUA], x[round][PLAIN], 1e-11);
      DestroyTwins(x[round]);
    }
  }
}

/* The matrix changes after the factorisation, and the halves must still be those of the old values. */
TEST(factors_of_blocked_formats_have_petscs_halves)
{
  const struct {
    System      system;
    const char *options;
  } cases[] = {{{MATBAIJ, 1, .unsymmetric = true}, "-pc_type ilu"},
               {{MATBAIJ, .fields = 2}, "-pc_type icc"},
               {{MATSBAIJ, .fields = 1}, "-pc_type icc -pc_factor_levels 1"},
               {{MATSBAIJ, .fields = 3}, "-pc_type icc"}};
  Vec x[SIDES], y[SIDES];

  NeedSeparateMemory();
  if (Ranks() > 1) skip();
  FOR_EACH (c, cases) {
    ON_BOTH (s) {
      Mat A   = NewSystem(c->system), F;
      KSP ksp = NewSolver(A, c->options);

      Switch(s);
      Solve(ksp, &x[s]);
      assert_int_equal(PlaceOfFactor(ksp) == SKUA_FACTOR_ON_DEVICE, s == SKUA);
      OK(MatShift(A, 1));
      OK(VecDuplicate(x[s], &y[s]));
      Randomize(x[s], 1);
      OK(PCFactorGetMatrix(ksp->pc, &F));
      OK(MatForwardSolve(F, x[s], y[s]));
      OK(MatBackwardSolve(F, y[s], x[s]));
      DestroySolver(&ksp);
      OK(MatDestroy(&A));
    }
    ASSERT_TWINS(y);
    ASSERT_TWINS(x);
    DestroyTwins(x);
    DestroyTwins(y);
  }
}

/* -ksp_view prints these. */
TEST(factors_on_the_device_report_petscs_entries_and_fill)
{
  const struct {
    System      system;
    const char *options;
  } cases[] = {{{MATAIJ, .fields = 1}, "-pc_type ilu -pc_factor_levels 2 -pc_factor_fill 3"},
               {{MATAIJ, .fields = 1}, "-pc_type icc -pc_factor_levels 2"},
               {{MATBAIJ, .fields = 3}, "-pc_type ilu"},
               {{MATBAIJ, .fields = 3}, "-pc_type ilu -pc_factor_levels 1"},
               {{MATBAIJ, .fields = 1}, "-pc_type icc"},
               {{MATBAIJ, .fields = 3}, "-pc_type icc"},
               {{MATSBAIJ, .fields = 1}, "-pc_type icc -pc_factor_levels 1"},
               {{MATSBAIJ, .fields = 3}, "-pc_type icc"}};
  MatInfo info[SIDES];
  Vec     x;

  NeedSeparateMemory();
  if (Ranks() > 1) skip();
  FOR_EACH (c, cases) {
    ON_BOTH (s) {
      Mat A   = NewSystem(c->system), F;
      KSP ksp = NewSolver(A, c->options);

      Switch(s);
      Solve(ksp, &x);
      assert_int_equal(PlaceOfFactor(ksp) == SKUA_FACTOR_ON_DEVICE, s == SKUA);
      OK(PCFactorGetMatrix(ksp->pc, &F));
      OK(MatGetInfo(F, MAT_LOCAL, &info[s]));
      OK(VecDestroy(&x));
      DestroySolver(&ksp);
      OK(MatDestroy(&A));
    }
    ASSERT_CLOSE(info[SKUA].block_size, info[PLAIN].block_size, 0);
    ASSERT_CLOSE(info[SKUA].nz_used, info[PLAIN].nz_used, 0);
    ASSERT_CLOSE(info[SKUA].nz_allocated, info[PLAIN].nz_allocated, 0);
    ASSERT_CLOSE(info[SKUA].fill_ratio_given, info[PLAIN].fill_ratio_given, 0);
    ASSERT_CLOSE(info[SKUA].fill_ratio_needed, info[PLAIN].fill_ratio_needed, 1e-14);
  }
}
