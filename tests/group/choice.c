/* Which device a rank gets, and when a solve is worth one. */
#include "group/groups.h"
#include "mat/factor/triangles.h"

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
  const skua_csr pattern = {.rows = 1000000, .entries = 39000000};
  Mat_Skua      *of_A;
  Mat            A;

  OK(MatCreateSeqAIJ(PETSC_COMM_SELF, 1, 1, 1, NULL, &A));
  OK(MatSetType(A, MATSEQAIJSKUA));
  OK(SkuaMatGetState(A, &of_A));
  skua_settings.min_rows = 1;
  for (of_A->joined_ranks = 0; of_A->joined_ranks <= 16; of_A->joined_ranks += 16) {
    assert_false(SkuaScheduleIsNarrow(A, (skua_schedule_summary){true, 426, 426, 2520}, &pattern));
    assert_int_equal(SkuaScheduleIsNarrow(A, (skua_schedule_summary){true, 1344, 1692, 10815}, &pattern), of_A->joined_ranks > 0);
  }
  OK(MatDestroy(&A));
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
