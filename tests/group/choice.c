/* Which device a rank gets, and when a solve is worth one. */
#include "group/groups.h"
#include "mat/factor/triangles.h"
#include "pc/joined.h"

TEST(devices_are_dealt_out_evenly_to_runs_of_ranks)
{
  const int of_seven[] = {0, 0, 0, 1, 1, 2, 2};

  for (int rank = 0; rank < 7; rank++) {
    assert_int_equal(SkuaDeal(rank, 7, 3), of_seven[rank]);
    assert_int_equal(SkuaDeal(rank, 7, 8), rank);
    assert_int_equal(SkuaDeal(rank, 7, 1), 0);
  }
}

TEST(ranks_are_split_by_the_whole_of_a_devices_identity)
{
  skua_identity device = {{0}};
  MPI_Comm      alike;
  int           size, rank;

  device.bytes[sizeof(device) - 1] = (char)(Rank() % 2);
  OK(SkuaSplitByKey(PETSC_COMM_WORLD, &device, sizeof(device), &alike));
  OK(MPI_Comm_size(alike, &size));
  OK(MPI_Comm_rank(alike, &rank));
  assert_int_equal(size, (Ranks() + 1 - Rank() % 2) / 2);
  assert_int_equal(rank, Rank() / 2);
  OK(MPI_Comm_free(&alike));
}

TEST(ranks_that_share_a_device_need_more_rows)
{
  Mat              A   = NewMat(MATAIJ, group_grid, 1);
  KSP              ksp = NewSolver(A, "-pc_type jacobi");
  SkuaObstacleKind kind;
  const struct {
    SkuaSharing      sharing;
    SkuaObstacleKind kind;
  } cases[] = {{{4, 1, 1}, SKUA_NO_OBSTACLE},
               {{5, 1, 1}, SKUA_TOO_FEW_ROWS},
               {{1, 16, 1}, SKUA_NO_OBSTACLE},
               {{1, 17, 1}, SKUA_TOO_FEW_ROWS_TO_SHARE},
               {{1, 1, 2}, SKUA_TOO_FEW_ROWS_TO_SHARE}};

  skua_settings.min_rows      = A->rmap->N / 4;
  skua_settings.start_seconds = 0;
  FOR_EACH (c, cases) {
    OK(SkuaJudgeWorth(ksp->pc, 100, c->sharing, &kind));
    assert_int_equal(kind, c->kind);
  }
  DestroySolver(&ksp);
  OK(MatDestroy(&A));
}

TEST(a_schedule_that_beats_one_core_can_be_too_narrow_for_a_group)
{
  const PetscInt64 rows = 1000000, entries = 39000000;

  skua_settings.min_rows = 1;
  for (int ranks = 0; ranks <= 16; ranks += 16) {
    assert_false(SkuaScheduleIsNarrow((skua_schedule_summary){true, 426, 426, 2520}, rows, entries, ranks));
    assert_int_equal(SkuaScheduleIsNarrow((skua_schedule_summary){true, 1344, 1692, 10815}, rows, entries, ranks), ranks > 0);
  }
}

/* Each row is coupled to those `distance` away, so a level has that many rows. */
static Mat NewChains(PetscInt distance)
{
  const PetscInt rows = 1000;
  Mat            A;

  OK(MatCreateSeqAIJ(PETSC_COMM_SELF, rows, rows, 3, NULL, &A));
  for (PetscInt i = 0; i < rows; i++)
    OK(MatSetValues(A, 1, &i, i + distance < rows ? 3 : 2, (PetscInt[]){i - distance, i, i + distance}, (PetscScalar[]){-1, 4, -1},
                    INSERT_VALUES));
  Assemble(A);
  return A;
}

TEST(group_hands_no_narrow_factor_over_and_judges_a_new_pattern_anew)
{
  SkuaJoinedBlocks joined = {.group = NULL};
  SkuaGroup        group;
  KSP              block;
  PC               pc;

  NeedDrivers();
  if (!skua_settings.separate) skip();
  Switch(SKUA);
  skua_settings.min_rows = 1;
  OK(SkuaGroupFind(PETSC_COMM_WORLD, &group));
  OK(KSPCreate(PETSC_COMM_SELF, &block));
  OK(KSPSetType(block, KSPPREONLY));
  OK(KSPGetPC(block, &pc));
  OK(PCSetType(pc, PCILU));
  for (PetscInt distance = 1; distance <= 50; distance += 49) {
    Mat A = NewChains(distance);

    for (int values = 0; values < 2; values++) {
      OK(MatShift(A, 1));
      OK(KSPSetOperators(block, A, A));
      OK(SkuaBlocksJoin(group, 1, &block, &joined));
      assert_int_equal(joined.joining, distance == 1 ? SKUA_JOINS_NARROWLY : SKUA_JOINS);
      assert_int_equal(joined.twin.memory.base != NULL, distance > 1);
    }
    OK(MatDestroy(&A));
  }
  OK(SkuaJoinedBlocksClear(&joined));
  OK(KSPDestroy(&block));
}

static bool SolvesOnDevice(Mat A, const char *options)
{
  const PetscInt64 before = skua_counters.device_multiplies;
  KSP              ksp    = NewSolver(A, options);
  Vec              x;

  Solve(ksp, &x);
  OK(VecDestroy(&x));
  DestroySolver(&ksp);
  return skua_counters.device_multiplies > before;
}

/* It needs a process of its own, which -unstarted leaves without a device. */
TEST(unstarted_device_waits_for_solves_that_are_worth_it_and_only_drivers_start_it)
{
  PetscBool unstarted;
  int       solves = 0;

  OK(PetscOptionsHasName(NULL, NULL, "-unstarted", &unstarted));
  if (!unstarted || !HasDrivers() || SKUA_COMPLEX) skip();
  Mat A = NewMat(MATAIJ, group_grid, 1);
  Switch(SKUA);
  skua_settings.start_seconds = 1e-12;
  assert_false(SolvesOnDevice(A, "-pc_type asm -sub_pc_type lu"));
  assert_false(SolvesOnDevice(A, "-pc_type redundant"));
  assert_true(SkuaDeviceInUse() < 0);

  skua_settings.min_rows = A->rmap->N / 4;
  assert_false(SolvesOnDevice(A, "-sub_ksp_type gmres -sub_ksp_max_it 2 -ksp_type fgmres"));
  assert_true(SkuaDeviceInUse() < 0);

  skua_settings.min_rows      = 0;
  skua_settings.start_seconds = 5e-3; /* a few of these solves, by the estimate */
  skua_settings.substitute    = PETSC_TRUE;
  assert_false(SolvesOnDevice(A, "-pc_type bjacobi"));
  KSP ksp = NewSolver(A, "-ksp_type cg -pc_type gamg");
  for (SkuaChoice choice = SKUA_POSTPONED; choice != SKUA_SUBSTITUTED; solves++) {
    Vec x;

    assert_true(choice == SKUA_POSTPONED && SkuaDeviceInUse() < 0 && solves < 100);
    Solve(ksp, &x);
    assert_true(ksp->reason > 0);
    OK(SkuaPCGetChoice(ksp->pc, &choice));
    OK(VecDestroy(&x));
  }
  DestroySolver(&ksp);
  assert_true(solves > 2);
  skua_settings.start_seconds = 1e9;
  assert_true(SolvesOnDevice(A, "-ksp_type cg -pc_type jacobi"));
  assert_true(SolvesOnDevice(A, "-ksp_type cg -pc_type skuamg"));
  assert_int_equal(SkuaDeviceInUse() < 0, HandsRowsOver());
  OK(MatDestroy(&A));
}
